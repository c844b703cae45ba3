"""Rows of one XLSX sheet. The sheet's own statement of its size is often wrong, and is never used."""

import zipfile
from collections.abc import Callable, Iterator

from openpyxl.utils.cell import column_index_from_string

from importer.reading.cells import ERROR, UNSAVED_FORMULA, Cell, Row
from importer.reading.limits import Limits
from importer.reading.number_formats import Converter, iso_moment, plain_number
from importer.reading.refusals import (
    Malformed,
    Unreadable,
    cell_too_long,
    damaged,
    parsing_workbook,
    row_too_long,
    too_many_columns,
    too_many_rows,
)
from importer.reading.xlsx.parts import ESCAPE_LENGTH, READ_BYTES, Attributes, LocalNames, feed, unescape
from importer.reading.xlsx.shared_strings import SharedStrings

_SMALLEST_ROW = len("<row><c><v>1</v></c></row>")
_BOOLEANS = {"1": "TRUE", "true": "TRUE", "0": "FALSE", "false": "FALSE"}


class _Columns(dict[str, int]):
    def __missing__(self, letters: str) -> int:
        # Excel stops at three letters, but a cell further out is past our limit rather than damaged.
        self[letters] = index = column_index_from_string(letters) if len(letters) <= 3 else 26**4
        return index


class XlsxSheet:
    counts_blank_rows = True

    def __init__(
        self,
        archive: zipfile.ZipFile,
        part: zipfile.ZipInfo,
        strings: SharedStrings,
        converters: dict[str, Converter],
        limits: Limits,
    ) -> None:
        self._archive = archive
        self._part = part
        self._strings = strings
        self._converters = converters
        self._limits = limits
        self._done = 0
        self._number = 0

    def fraction(self) -> float | None:
        return self._done / max(1, self._part.file_size)

    def check_row_count(self, header_row: int) -> None:
        """Count the row ends before the last value, without parsing."""
        if self._part.file_size <= _SMALLEST_ROW * self._limits.rows:
            return
        ends = 0
        with parsing_workbook(), self._archive.open(self._part) as stream:
            while data := stream.read(READ_BYTES):
                # A formula's empty result is a blank, however far down it was filled.
                data = data.replace(b"<v></v>", b"")
                last_value = max(data.rfind(b"</v>"), data.rfind(b"</t>"))
                if (
                    last_value >= 0
                    and ends + data.count(b"</row>", 0, last_value) >= header_row + self._limits.rows
                ):
                    raise too_many_rows(self._limits)
                ends += data.count(b"</row>")

    def rows(self) -> Iterator[Row]:
        ready: list[Row] = []
        pieces: list[str] = []
        start, end = self._handlers(ready, pieces)
        try:
            with parsing_workbook():
                for done in feed(self._archive, self._part, start, end, pieces.append):
                    self._done = done
                    if sum(map(len, pieces)) > ESCAPE_LENGTH * self._limits.cell_characters + READ_BYTES:
                        raise cell_too_long(self._limits, self._number)
                    yield from ready
                    ready.clear()
        except Unreadable as error:
            yield from ready
            if error.__cause__:
                raise damaged(self._number) from error.__cause__
            raise

    def _handlers(
        self, ready: list[Row], pieces: list[str]
    ) -> tuple[Callable[[str, Attributes], None], Callable[[str], None]]:
        """These run several times a cell, so their state is in a closure and their work is inline."""
        limits, shared, converter = self._limits, self._strings.get, self._converters.get
        most_columns, longest, longest_row = limits.columns, limits.cell_characters, limits.row_characters
        names, columns = LocalNames(), _Columns()
        cells: list[Cell] = []
        cell_attributes: Attributes = {}
        value: str | None = None
        column = characters = 0
        formula = phonetic = False

        def start(name: str, attributes: Attributes) -> None:
            nonlocal cell_attributes, value, formula, phonetic, cells, column, characters
            name = names[name]
            pieces.clear()
            if name == "c":
                cell_attributes, value, formula = attributes, None, False
            elif name == "row":
                number = int(attributes["r"]) if "r" in attributes else self._number + 1
                if number <= self._number:
                    raise Malformed
                self._number = number
                cells, column, characters = [], 0, 0
            elif name == "f":
                formula = True
            elif name == "rPh":
                phonetic = True

        def end(name: str) -> None:
            nonlocal value, phonetic, column, characters
            name = names[name]
            if name == "c":
                place = cell_attributes.get("r")
                column = columns[place.rstrip("0123456789")] if place else column + 1
                kind = cell_attributes.get("t", "n")
                cell: Cell
                if not value:
                    if not formula or (value is not None and kind in ("str", "inlineStr")):
                        return
                    cell = [ERROR, UNSAVED_FORMULA]
                elif kind == "n":
                    cell = converter(cell_attributes.get("s", "0"), plain_number)(value)
                elif kind == "s" or kind == "inlineStr" or kind == "str":
                    cell = shared(int(value)) if kind == "s" else unescape(value)
                    if not cell or (column > most_columns and cell.isspace()):
                        return
                    characters += len(cell)
                    if len(cell) > longest:
                        raise cell_too_long(limits, self._number)
                    if characters > longest_row:
                        raise row_too_long(limits, self._number)
                else:
                    cell = _rare_cell(kind, value)
                if column > most_columns:
                    raise too_many_columns(limits, self._number)
                if column == len(cells) + 1:
                    cells.append(cell)
                else:
                    _place(cells, column, cell)
            elif name == "v":
                value = "".join(pieces)
            elif name == "t":
                if not phonetic:
                    value = "".join(pieces) if value is None else value + "".join(pieces)
                    if len(value) > ESCAPE_LENGTH * longest:
                        raise cell_too_long(limits, self._number)
            elif name == "row":
                while cells and isinstance(cells[-1], str) and not cells[-1].strip():
                    cells.pop()
                if cells:
                    ready.append((self._number, cells))
            elif name == "rPh":
                phonetic = False

        return start, end


def _rare_cell(kind: str, value: str) -> Cell:
    if len(value) > 100:
        raise Malformed
    if kind == "b":
        return _BOOLEANS[value.strip().lower()]
    if kind == "e":
        return [ERROR, value]
    if kind == "d":
        return iso_moment(value)
    raise Malformed


def _place(cells: list[Cell], column: int, cell: Cell) -> None:
    cells.extend([""] * (column - len(cells)))
    if cells[column - 1]:  # two values claim one cell
        raise Malformed
    cells[column - 1] = cell
