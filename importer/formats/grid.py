"""Collect a sheet's cells into rows as a parser meets them, within the limits.

Merged cells are read as they look. A cell merged down is repeated in each of its rows, and the cells that a
merge hides are dropped.
"""

from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from importer.formats.cells import Cell, Row, link_or_cell, text_of, trim_trailing_blanks
from importer.formats.limits import SHEET_COLUMNS, SHEET_ROWS, Limits
from importer.formats.refusals import (
    Malformed,
    Unreadable,
    cell_too_long,
    damaged,
    parsing,
    row_too_long,
    too_many_columns,
    too_many_rows,
    unpacks_too_large,
)

_ROWS_A_BAND = 256

# XLSX may spell one character with seven, and markup may be indented.
_SPELLED_LENGTH = 7
_INDENTATION = 1024**2


class Merge(NamedTuple):
    """A merged range of cells. Rows and columns count from 1, and the last of each is included."""

    top: int
    left: int
    bottom: int
    right: int


class Grid:
    """Builds rows from a parser's calls: `start_row`, then `put` for each cell, then `end_row`.

    Rows and columns count from 1. `take` hands on the finished rows.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.number = 0
        self._hidden = False
        self.taken_is_hidden = False  # of the row that `take` gave last
        self._cells: list[Cell] = []
        self._characters = self._blank_cells = self._blank_rows = 0
        self._starting: list[Merge] = []
        self._repeated_characters = 0
        self._merges = OpenMerges(limits)
        # Each finished row: its number, how often it is repeated, its cells, the merges that start in it, and
        # whether it is hidden. An entry with a count of 0 only ends the merges above it.
        self._ready: list[tuple[int, int, list[Cell], list[Merge], bool]] = []

    def start_row(self, number: int, hidden: bool = False) -> None:
        if number <= self.number or self._cells:
            raise Malformed
        self.number, self._hidden = number, hidden

    def put(self, column: int, cell: Cell, times: int = 1) -> None:
        """Set a cell. With `times`, repeat it in the columns to its right."""
        limits, cells = self.limits, self._cells
        text = cell if isinstance(cell, str) else cell[1] or text_of(link_or_cell(cell))
        if not text or column + times > limits.columns + 1:
            self._blank_cells += 1
            if text.strip() or self._blank_cells > max(SHEET_COLUMNS, limits.columns):
                raise too_many_columns(limits, self.number)
            return
        if len(text) > limits.cell_characters:
            raise cell_too_long(limits, self.number)
        self._characters += len(text) * times
        if column == len(cells) + 1 and times == 1:
            cells.append(cell)
            return
        cells.extend([""] * (column + times - 1 - len(cells)))
        if column < 1 or cells[column - 1]:  # two values claim one cell
            raise Malformed
        cells[column - 1 : column - 1 + times] = [cell] * times

    def merge(self, column: int, rows: int, columns: int) -> None:
        """Note a merge of this size that starts in the current row, at this column."""
        if column <= self.limits.columns and len(self._starting) < self.limits.columns:
            self._starting.append(Merge(self.number, column, self.number + rows - 1, column + columns - 1))

    def end_row(self, times: int = 1) -> None:
        """Finish the current row, which the sheet repeats `times` times."""
        self.check_length()
        if trim_trailing_blanks(self._cells):
            if times > 1:
                self._check_repeats(times)
            self._ready.append((self.number, times, self._cells, self._starting, self._hidden))
        else:
            self._blank_rows += 1
            if self._blank_rows > max(SHEET_ROWS, self.limits.rows):
                raise too_many_rows(self.limits)
            if self._starting:
                self._ready.append((self.number, 1, [], self._starting, self._hidden))
        self._cells, self._starting = [], []
        self._characters = self._blank_cells = 0
        self.number += times - 1

    def end_merges(self) -> None:
        """End every open merge at the row that has just ended."""
        self._ready.append((self.number, 0, [], [], False))

    def check_length(self) -> None:
        if self._characters > self.limits.row_characters:
            raise row_too_long(self.limits, self.number)

    def check_text(self, text: list[str]) -> None:
        """Refuse a cell whose text so far is too long, without waiting for its end."""
        if sum(map(len, text)) > _SPELLED_LENGTH * self.limits.cell_characters + _INDENTATION:
            raise cell_too_long(self.limits, self.number)

    def take(self) -> Iterator[Row]:
        """Yield the finished rows. A repeated row is copied only as each repeat is needed."""
        ready, self._ready, merges = self._ready, [], self._merges
        for first, times, cells, starting, hidden in ready:
            self.taken_is_hidden = hidden
            if times == 1 and not (starting or merges.open):
                yield first, cells
                continue
            if not times:
                merges.open.clear()
            for offset, number in enumerate(range(first, first + times)):
                for merge in starting:
                    merges.begin(merge._replace(top=number, bottom=merge.bottom + offset), number, cells)
                if shown := merges.apply(number, cells.copy()):
                    yield number, shown

    def _check_repeats(self, times: int) -> None:
        if times > self.limits.rows + 1:
            raise too_many_rows(self.limits)
        self._repeated_characters += (times - 1) * (self._characters + len(self._cells))
        if self._repeated_characters > self.limits.unpacked_bytes:
            raise unpacks_too_large(self.limits)


class StreamedSheet(ABC):
    """A `Source` whose parser fills a `Grid`. A subclass implements `_fill` and `check_row_count`.

    `size` is the total of what `_fill` counts, which is usually bytes.
    """

    counts_blank_rows = True
    reads_links = False  # set it before `rows`, to get each linked cell as a LINK

    def __init__(self, size: int, limits: Limits) -> None:
        self._size = size
        self._limits = limits
        self._done = 0
        self._grid = Grid(limits)

    @abstractmethod
    def _fill(self, grid: Grid) -> Iterator[int]:
        """Parse the sheet, pausing every few kilobytes to yield how many bytes are done."""

    @property
    def row_is_hidden(self) -> bool:
        """Tell whether the row that `rows` yielded last is hidden or filtered out."""
        return self._grid.taken_is_hidden

    def fraction(self) -> float | None:
        return min(1.0, self._done / max(1, self._size))

    def rows(self) -> Iterator[Row]:
        self._grid = grid = Grid(self._limits)
        try:
            with parsing():
                for done in self._fill(grid):
                    self._done = done
                    grid.check_length()
                    yield from grid.take()
        except Unreadable as error:
            yield from grid.take()
            if error.__cause__:
                raise damaged(grid.number) from error.__cause__
            raise


class OpenMerges:
    """Applies merged ranges to a sheet's rows, which must come in order."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # The merges that may reach the next row, and their values, by their first column.
        self.open: dict[int, tuple[Merge, Cell]] = {}

    def begin(self, merge: Merge, number: int, cells: list[Cell]) -> None:
        """Note a merge that starts in this row, or in a blank one above it."""
        if merge.bottom >= number and 0 < merge.left <= self._limits.columns:
            filled = merge.top == number and merge.left <= len(cells)
            self.open[merge.left] = merge, cells[merge.left - 1] if filled else ""

    def apply(self, number: int, cells: list[Cell]) -> list[Cell]:
        """Return the row as it looks with the open merges applied.

        A row with no value of its own stays blank, since it only makes the row above it taller.
        """
        carried: dict[int, Cell] = {}
        for left, (merge, value) in list(self.open.items()):
            if merge.bottom <= number:
                del self.open[left]
            if merge.bottom >= number:
                hidden = slice(left if merge.top == number else left - 1, merge.right)
                cells[hidden] = [""] * len(cells[hidden])
                if merge.top < number and value:
                    carried[left] = value
        if trim_trailing_blanks(cells) and carried:
            cells.extend([""] * (max(carried) - len(cells)))
            for left, value in carried.items():
                cells[left - 1] = value
            if sum(len(text_of(cell)) for cell in trim_trailing_blanks(cells)) > self._limits.row_characters:
                raise row_too_long(self._limits, number)
        return cells


class MergeList:
    """A sheet's merges, for formats that list them apart from the rows and in any order.

    There may be millions, so they are packed into arrays and sorted one band of rows at a time.
    """

    def __init__(self, merges: Iterable[Merge]) -> None:
        self._bands: dict[int, array[int]] = defaultdict(lambda: array("I"))
        for merge in merges:
            self._bands[merge.top // _ROWS_A_BAND].extend(merge)

    def __iter__(self) -> Iterator[Merge]:
        for _, band in sorted(self._bands.items()):
            yield from sorted(map(Merge, band[::4], band[1::4], band[2::4], band[3::4]))

    def applied(self, rows: Iterator[Row], limits: Limits) -> Iterator[Row]:
        """Yield the rows with these merges applied."""
        merges, remaining = OpenMerges(limits), iter(self)
        next_merge = next(remaining, None)
        for number, cells in rows:
            while next_merge and next_merge.top <= number:
                merges.begin(next_merge, number, cells)
                next_merge = next(remaining, None)
            if not merges.open or merges.apply(number, cells):
                yield number, cells
