"""Find the parents that a line may belong to when its parent's name is blank or cannot be read.

Exports list an order's lines together, so the candidates are the nearest named rows above and below it.
Importing such an order without that line would leave it incomplete.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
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
    """Yield each nameless line's number with each named row beside it whose parent it could share.

    It could not if the two give different values for a field of the parent, such as its customer.
    """
    pairs = _beside_named_rows(run)
    while batch := list(islice(pairs, run.batch_rows)):
        parents = {neighbour.parent for line, neighbour in batch if _said(line)}
        said: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for member in families.members(run.connection, run.upload.id, parents) if parents else ():
            said[member.parent] |= _said(member)
        for line, neighbour in batch:
            if all(said[neighbour.parent].get(name, value) == value for name, value in _said(line).items()):
                yield line.number, neighbour


def _beside_named_rows(run: Run) -> Iterator[tuple[Any, Any]]:
    numbers = families.nameless(run.connection, run.upload.id, _naming_fields(run), _WRAPPED_ROW)
    if not numbers:
        return
    is_nameless = by_row(run)
    for number in numbers:
        is_nameless[number] = 1
    for upwards in (False, True):
        neighbour = None
        for row in families.in_file_order(run.connection, run.upload.id, reverse=upwards):
            if not is_nameless[row.number]:
                neighbour = neighbour if row.parent is None else row
            elif neighbour:
                yield row, neighbour


def _said(row: Any) -> dict[str, str]:
    """Give the values that a stored row has for its parent's fields."""
    return orjson.loads(row.ties)[1] if row.ties else {}
