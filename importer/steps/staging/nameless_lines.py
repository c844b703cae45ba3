"""Find the parents that a line may belong to when its parent's name is blank or cannot be read.

Exports list an order's lines together, so the candidates are the nearest named rows above and below it.
Importing such an order without that line would leave it incomplete.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any

import orjson

from importer.reading.cells import text_of
from importer.steps.runtime.upload_work import Run
from importer.store import families
from importer.store import rows as row_store

Pair = tuple[Any, Any]  # a nameless line, and a named row beside it


class Damage(IntEnum):
    """Why a line's parent is not known, from the least damage to the most."""

    NAME = 1  # the name is blank, unreadable or in doubt, but the other cells can be trusted
    SHIFTED = 2  # a separator inside a value may have pushed the name into a later column
    ROW = 3  # the whole row is in one cell, or the file stops in the middle of it


_DAMAGE = {"stray_cell": Damage.SHIFTED, "wrapped_row": Damage.ROW, "cut_off_row": Damage.ROW}


def by_row(run: Run) -> "array[int]":
    """Make a table with one number for each row of the file, which is far smaller than a dict."""
    return array("i", [0]) * (families.last_row(run.connection, run.upload.id) + 1)


def _naming_fields(run: Run) -> list[str]:
    assert run.binding.parent is not None
    return [run.binding.parent.lookup, *run.binding.parts_of(run.binding.parent.lookup)]


def were_possible(run: Run) -> bool:
    """Say whether the file may have had such a line when its problems were last counted."""
    fields = _naming_fields(run)
    return any(group.field in fields or group.code in _DAMAGE for group in run.upload.tally.groups)


def with_neighbours(run: Run) -> Iterator[tuple[int, Any]]:
    """Yield each nameless line's number with each named row beside it whose parent it could share."""
    if (damage := _damage_by_row(run)) is None:
        return
    pairs = _beside_named_rows(run, damage)
    while batch := list(islice(pairs, run.batch_rows)):
        by_damage = defaultdict(list)
        for line, neighbour in batch:
            by_damage[damage[line.number]].append((line, neighbour))
        for line, neighbour in (
            *_agreeing(run, by_damage[Damage.NAME]),
            *_named_further_right(run, by_damage[Damage.SHIFTED]),
            *by_damage[Damage.ROW],
        ):
            yield line.number, neighbour


def _damage_by_row(run: Run) -> "array[int] | None":
    """Give each row's `Damage`, or 0. Returns None if no row has any."""
    damage, found = by_row(run), False
    for number, code in families.nameless(run.connection, run.upload.id, _naming_fields(run), list(_DAMAGE)):
        damage[number], found = max(damage[number], _DAMAGE.get(code, Damage.NAME)), True
    return damage if found else None


def _beside_named_rows(run: Run, damage: "array[int]") -> Iterator[Pair]:
    for upwards in (False, True):
        neighbour = None
        for row in families.in_file_order(run.connection, run.upload.id, reverse=upwards):
            if not damage[row.number]:
                neighbour = neighbour if row.parent is None else row
            elif neighbour:
                yield row, neighbour


def _agreeing(run: Run, pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Keep the pairs that do not give different values for a field of the parent, such as its customer."""
    parents = {neighbour.parent for line, neighbour in pairs if _said(line)}
    said: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for member in families.members(run.connection, run.upload.id, parents) if parents else ():
        said[member.parent] |= _said(member)
    for line, neighbour in pairs:
        if all(said[neighbour.parent].get(name, value) == value for name, value in _said(line).items()):
            yield line, neighbour


def _named_further_right(run: Run, pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Keep the pairs in which the line has no name, or has its neighbour's in that column or a later one."""
    sources = run.upload.mapping.sources
    columns = [column for name in _naming_fields(run) for column in sources.get(name, ())]
    numbers = {row.number for pair in pairs for row in pair}
    texts = {
        row.number: [text_of(cell).strip().lower() for cell in row_store.current_cells(row.cells, row.edits)]
        for row in row_store.numbered(run.connection, run.upload.id, numbers)
    }
    for line, neighbour in pairs:
        own, named = texts[line.number], texts[neighbour.number]
        if line.parent is None or all(named[at] in own[at:] for at in columns if at < len(named)):
            yield line, neighbour


def _said(row: Any) -> dict[str, str]:
    """Give the values that a stored row has for its parent's fields."""
    return orjson.loads(row.ties)[1] if row.ties else {}
