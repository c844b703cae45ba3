"""The checkpoint of staging: what a `stage` chunk keeps in its `task`, so that any worker can resume it.

The keys are a storage format. To rename or remove one, add a step to `db.documents.UPGRADES`.
"""

from typing import Any, Literal, Required, TypedDict

from importer.formats.cells import Cell
from importer.mapping.conventions import ColumnCounts, Evidence

# Staging starts in any of these phases except "closing_rows", and always ends with "finalise".
Phase = Literal[
    "read",  # map the columns, then validate the file's rows, or the stored rows if there are any
    "closing_rows",  # validate the last rows again, once the file's end is known
    "validate",  # validate every stored row again
    "fix",  # apply a fix to a group of rows, or take it back
    "finalise",  # compare the rows with each other, and count them for Review
]


class ColumnState(TypedDict, total=False):
    """What `ColumnEvidence` has learnt from the rows so far."""

    evidence: dict[str, Evidence]  # by field: signs of its date order or decimal mark
    column_counts: dict[str, ColumnCounts]  # by field: counts of its currencies, dates and codes
    conventions_used: dict[str, list[str | None]]  # by field: the conventions that rows were validated under
    findings_used: dict[str, list[dict[str, Any]]]  # by field: the findings that affected validated rows
    width: int  # the number of cells in the longest row
    examples: dict[str, str]  # by column index: a value from each unused column that has one


class EditsDownState(TypedDict):
    """How far `EditsDown` has walked."""

    cursor: int
    above: dict[str, Cell]


class Checkpoint(ColumnState, total=False):
    """The task of a `stage` chunk. A key is absent until it has a value."""

    # The request, which is set when the chunk is added.
    phase: Required[Phase]
    revision: int  # of the upload; the chunk is dropped if the upload moves on to another revision
    because: str  # why the rows are validated again, which becomes the upload's message
    remember: bool  # a person chose the columns, so the profile should learn them
    fix: Any  # a `Fix` or a `FixReversal`; once stored, it is loaded as a dict of its attributes
    edited: bool  # edits have changed, so filled-down cells may be out of date

    # The progress within the phase.
    cursor: int  # the number of the last row done; in "read", absent until the columns are mapped
    rows_done: int
    batch_limit: int  # the rows that fit in a batch, if the file's rows are large
    values_above: dict[str, Cell]  # by column index: the latest value of each filled-down column
    edits_down: EditsDownState
