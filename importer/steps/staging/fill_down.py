"""Filling down. A blank cell is stored with the value above it, so that each row can be judged alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from importer.reading import Layout
from importer.reading.cells import ABOVE, Cell, text_of, trimmed
from importer.schema.shaping import carrying, is_carried
from importer.steps.staging.table_checks import lines_apart

_CARRIED = f'["{ABOVE}",'  # as it stands in a stored row


class FillDown:
    """It keeps the last value of each column in `task`, to go on from a checkpoint."""

    def __init__(self, layout: Layout, columns: Sequence[int], task: dict[str, Any]) -> None:
        self._layout, self._columns = layout, columns
        self._above: dict[str, Cell] = task.setdefault("above", {})

    def fill(self, lines: Sequence[list[Cell]]) -> None:
        """In place. A repeated header or a subtotal hands nothing down."""
        apart = dict(lines_apart(self._layout, lines)) if self._columns else {}
        for column in self._columns:
            for position, line in enumerate(lines):
                cell = line[column] if column < len(line) else ""
                if text_of(cell).strip():
                    if position not in apart:
                        self._above[str(column)] = cell
                elif above := self._above.get(str(column)):
                    line += [""] * (column + 1 - len(line))
                    line[column] = carrying(above)

    def refill(self, stored: Iterable[Any]) -> list[tuple[int, str]]:
        """The number and new cells of each stored row that was filled otherwise, or not at all."""
        rows = [row for row in stored if self._columns or _CARRIED in row.cells]
        lines = [without_copies(orjson.loads(row.cells)) for row in rows]
        self.fill(lines)
        dumped = (orjson.dumps(line).decode() for line in lines)
        return [(row.number, text) for row, text in zip(rows, dumped, strict=True) if text != row.cells]


def without_copies(line: list[Cell]) -> list[Cell]:
    """Give a stored row's cells as the file had them."""
    bare = ["" if is_carried(cell) else cell for cell in line]
    return trimmed(bare) if line and is_carried(line[-1]) else bare
