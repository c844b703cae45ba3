"""Find the parents that a line may belong to when its parent's name is blank or cannot be read.

Exports list an order's lines together, so the candidates are the nearest named rows above and below it.
Importing such an order without that line would leave it incomplete.
"""

from array import array
from collections.abc import Iterator
from typing import Any

import orjson

from importer.steps.runtime.upload_work import Run
from importer.store import families

_WRAPPED_ROW = "wrapped_row"  # the whole row is in one cell


def by_row(run: Run) -> "array[int]":
    """Make a table with one number for each row of the file, which is far smaller than a dict."""
    return array("i", [0]) * (families.last_row(run.connection, run.upload.id) + 1)


def _naming_fields(run: Run) -> list[str]:
    assert run.binding.parent is not None
    return [run.binding.parent.lookup, *run.binding.parts_of(run.binding.parent.lookup)]


def were_possible(run: Run) -> bool:
    """Say whether the file may have had such a line when its problems were last counted."""
    fields = _naming_fields(run)
    return any(group.field in fields or group.code == _WRAPPED_ROW for group in run.upload.tally.groups)


def with_neighbours(run: Run) -> Iterator[tuple[int, Any]]:
    """Yield each nameless line's number with each named row beside it whose parent it could share."""
    nameless = None
    for number in families.nameless(run.connection, run.upload.id, _naming_fields(run), _WRAPPED_ROW):
        nameless = nameless or by_row(run)
        nameless[number] = 1
    for upwards in (False, True) if nameless else ():
        neighbour = None
        for row in families.in_file_order(run.connection, run.upload.id, reverse=upwards):
            if nameless and nameless[row.number]:
                if neighbour and not _contradict(row.ties, neighbour.ties):
                    yield row.number, neighbour
            elif row.parent is not None:
                neighbour = row


def _contradict(ties: str | None, other: str | None) -> bool:
    """Say whether two rows give different values for a field of their parent, such as its customer."""
    if not (ties and other):
        return False
    ours, theirs = orjson.loads(ties)[1], orjson.loads(other)[1]
    return any(theirs.get(name, value) != value for name, value in ours.items())
