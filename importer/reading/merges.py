"""Merged cells, read as they look: one merged down stands in each of its rows, and what it hides is gone."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from importer.reading.cells import Cell, Row, text_of, trimmed
from importer.reading.limits import Limits
from importer.reading.refusals import row_too_long

_ROWS_A_BAND = 256


class Merge(NamedTuple):
    """Rows and columns count from 1, and the last of each is included."""

    top: int
    left: int
    bottom: int
    right: int


class Merges:
    """Takes a sheet's rows in order."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # The merges that may reach the next row, and their values, by their first column.
        self.open: dict[int, tuple[Merge, Cell]] = {}

    def begin(self, merge: Merge, number: int, cells: list[Cell]) -> None:
        """Note a merge that starts in this row, or in a blank one above it."""
        if merge.bottom >= number and 0 < merge.left <= self._limits.columns:
            filled = merge.top == number and merge.left <= len(cells)
            self.open[merge.left] = merge, cells[merge.left - 1] if filled else ""

    def shown(self, number: int, cells: list[Cell]) -> list[Cell]:
        """A row with nothing of its own stays blank: it only makes the row above it taller."""
        carried: dict[int, Cell] = {}
        for left, (merge, value) in list(self.open.items()):
            if merge.bottom <= number:
                del self.open[left]
            if merge.bottom >= number:
                hidden = slice(left if merge.top == number else left - 1, merge.right)
                cells[hidden] = [""] * len(cells[hidden])
                if merge.top < number and value:
                    carried[left] = value
        if trimmed(cells) and carried:
            cells.extend([""] * (max(carried) - len(cells)))
            for left, value in carried.items():
                cells[left - 1] = value
            if sum(len(text_of(cell)) for cell in trimmed(cells)) > self._limits.row_characters:
                raise row_too_long(self._limits, number)
        return cells


class MergeList:
    """For formats that list a sheet's merges apart from its rows, in any order. There may be millions."""

    def __init__(self, merges: Iterable[Merge]) -> None:
        self._bands: dict[int, array[int]] = defaultdict(lambda: array("I"))
        for merge in merges:
            self._bands[merge.top // _ROWS_A_BAND].extend(merge)

    def __iter__(self) -> Iterator[Merge]:
        for _, band in sorted(self._bands.items()):
            yield from sorted(map(Merge, band[::4], band[1::4], band[2::4], band[3::4]))

    def applied(self, rows: Iterator[Row], limits: Limits) -> Iterator[Row]:
        merges, ahead = Merges(limits), iter(self)
        coming = next(ahead, None)
        for number, cells in rows:
            while coming and coming.top <= number:
                merges.begin(coming, number, cells)
                coming = next(ahead, None)
            if not merges.open or merges.shown(number, cells):
                yield number, cells
