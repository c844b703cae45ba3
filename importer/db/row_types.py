"""Define a staged row, and the forms in which its parts are stored. `db.rows` stores and reads them."""

from collections.abc import Sequence
from itertools import compress
from operator import itemgetter
from typing import Final, Literal, NamedTuple, TypeVar

import orjson

from importer.formats.cells import Cell

Value = TypeVar("Value")

# What a row would do if it were alone in the file. "exists": its key is taken, and the upload only creates.
# "skip": a row rule leaves it out. "remove": a row rule makes it retire or delete its record.
Plan = Literal["create", "update", "unchanged", "exists", "invalid", "skip", "remove"]
# Where Review lists a row. It follows from the plan, the file's other rows, and the admin's choices.
Bucket = Literal["create", "update", "unchanged", "invalid", "duplicate", "left_out", "remove"]
# What the import did with a row. It is stored only if the row did not do as planned on the first pass.
Outcome = Literal["created", "updated", "unchanged", "removed", "skipped", "failed", "waiting", "rejected"]

PAST_LAST_ROW: Final = 2**31 - 1  # a number that no row reaches
# Rows are parsed together, which is quick, but not a whole batch at once: orjson reserves 12 times the text.
ROWS_PER_DOCUMENT: Final = 1250
WAITING: Final = "waiting"  # the row is tried again on the next pass
REJECTED: Final = (
    "rejected"  # the host's handler refused it, or its record stays; it fails, and is not retried
)

BUCKET_OF_PLAN: dict[Plan, Bucket] = {
    "create": "create",
    "update": "update",
    "unchanged": "unchanged",
    "exists": "duplicate",
    "invalid": "invalid",
    "skip": "left_out",
    "remove": "remove",
}


class StagedRow(NamedTuple):
    """One row of a file. `db.tables.rows` explains the columns.

    Rows are named tuples because SQLAlchemy's own rows are several times slower to read by name.
    """

    number: int
    cells: str
    bucket: Bucket
    # The columns of `Validations`.
    plan: Plan
    key: str | None
    matched: bool
    effects: str | None
    changes: str | None
    parsed: int | None
    record: str | None
    checksum: int | None
    claims: str | None
    # Only a loose row has any of the rest.
    dependencies: str | None = None
    parent: str | None = None
    group_start: int | None = None
    # What people and the file's other rows have done to it.
    edits: str | None = None
    fixes: str | None = None
    left_out: bool = False
    blocked: bool = False
    repeats: int | None = None
    # What the import and undo did.
    outcome: Outcome | None = None
    attempts: int | None = None
    error: str | None = None
    error_wording: str | None = None
    kept_because: str | None = None
    kept_wording: str | None = None


class RowToImport(NamedTuple):
    """The columns of a `StagedRow` that the import needs."""

    number: int
    cells: str
    plan: Plan
    changes: str | None
    parsed: int | None
    record: str | None
    checksum: int | None
    edits: str | None
    attempts: int | None
    # These two are read only for a resource with a parent.
    group_start: int = 0
    dependencies: str | None = None


class Validations(NamedTuple):
    """The result of validating each row of a batch alone, as one sequence for each stored column."""

    plan: Sequence[Plan]
    key: Sequence[str | None]
    matched: Sequence[bool]
    effects: Sequence[str | None]
    changes: Sequence[str | None]
    parsed: Sequence[int | None]
    record: Sequence[str | None]
    checksum: Sequence[int | None]
    claims: Sequence[str | None]
    dependencies: Sequence[str | None]
    parent: Sequence[str | None]
    group_start: Sequence[int | None]

    def at(self, indexes: Sequence[int]) -> "Validations":
        """Return the results of the rows at these indexes, which are in ascending order."""
        if len(indexes) == len(self.plan):
            return self
        return Validations._make(pick(column, indexes) for column in self)


# The `dependencies` column says how a row depends on the file's other rows. It holds one of two formats, as
# JSON: a `ParentPlan` if the resource has a parent, and otherwise `References`, if rows can name each other.
ParentAction = Literal["create", "update", "keep"]


class ParentPlan(NamedTuple):
    """What one row would do to its parent. The rows of one parent must agree."""

    action: ParentAction
    filled: dict[str, str]  # for each field of the parent that the row fills: its value, as comparable text

    def dump(self) -> str:
        return orjson.dumps(tuple(self)).decode()

    @classmethod
    def load(cls, stored: str) -> "ParentPlan":
        return cls._make(orjson.loads(stored))

    @staticmethod
    def prefix(action: ParentAction) -> str:
        """Return how every stored plan with this action starts, so that it is recognised without parsing."""
        return f'["{action}"'


RowName = tuple[str, str]  # the field of a lookup or foreign key, and a folded name in that field


class WantedName(NamedTuple):
    """A name by which a row refers to a record, or to another row."""

    name: RowName
    text: str  # as the file spells it
    is_stored: bool  # a stored record has this name already


class References(NamedTuple):
    """The names by which other rows can refer to a row, and the names that the row itself refers to."""

    gives: list[RowName]
    wants: list[WantedName]

    def dump(self) -> str:
        wants = [(*name, text, is_stored) for name, text, is_stored in self.wants]
        return orjson.dumps((self.gives, wants)).decode()

    @classmethod
    def load(cls, stored: str) -> "References":
        gives, wants = orjson.loads(stored)
        return cls(
            [(field, name) for field, name in gives],
            [WantedName((field, name), text, is_stored) for field, name, text, is_stored in wants],
        )


def pick(column: Sequence[Value], indexes: Sequence[int]) -> list[Value]:
    """Return a column's values at these indexes."""
    return list(itemgetter(*indexes)(column)) if len(indexes) > 1 else [column[index] for index in indexes]


def current_cells(cells: str, edits: str | None) -> list[Cell]:
    """Return a row's cells with the admin's edits in place."""
    current: list[Cell] = orjson.loads(cells)
    if edits:
        for column, edited in orjson.loads(edits).items():
            current += [""] * (int(column) + 1 - len(current))
            current[int(column)] = edited
    return current


def current_lines(cells: Sequence[str], edits: Sequence[str | None]) -> list[list[Cell]]:
    """Do as `current_cells` for many rows."""
    lines: list[list[Cell]] = []
    for start in range(0, len(cells), ROWS_PER_DOCUMENT):
        lines += orjson.loads(f"[{','.join(cells[start : start + ROWS_PER_DOCUMENT])}]")
    for index in compress(range(len(edits)), edits):
        lines[index] = current_cells(cells[index], edits[index])
    return lines
