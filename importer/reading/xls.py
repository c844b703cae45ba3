"""Excel 97-2003 workbooks, through xlrd. The format cannot be streamed, but a sheet stops at 65,536 rows."""

import io
from collections.abc import Iterator
from typing import IO, Any

import xlrd
from xlrd.compdoc import CompDoc

from importer.reading.cells import ERROR, Cell, Row, text_of
from importer.reading.limits import Limits
from importer.reading.number_formats import builtin_format, converter_for
from importer.reading.refusals import (
    Malformed,
    cell_too_long,
    has_password,
    other_format,
    parsing_workbook,
    too_many_columns,
)
from importer.reading.xlsx.parts import whole_characters


class _Container(CompDoc):  # type: ignore[misc]
    def _get_stream(
        self, mem: bytes, base: int, sat: list[int], size: int, start: int, *rest: Any, **named: Any
    ) -> Any:
        # xlrd would follow a chain of sectors that loops until memory ran out.
        sector = start
        for _ in range(len(sat) + 1):
            if sector < 0:
                return super()._get_stream(mem, base, sat, size, start, *rest, **named)
            sector = sat[sector]
        raise Malformed


def _workbook_stream(data: bytes) -> bytes:
    container = _Container(data, logfile=io.StringIO())
    names = {entry.name.lower() for entry in container.dirlist}
    if "encryptedpackage" in names:
        raise has_password()
    for name in ("Workbook", "Book"):
        if stream := container.get_named_stream(name):
            return bytes(stream)
    if "worddocument" in names:
        raise other_format("a Word document")
    if names & {"workbook", "book"}:
        raise Malformed
    raise other_format("an Office file with no workbook in it")


class XlsBook:
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._limits = limits
        file.seek(0)
        data = file.read()
        with parsing_workbook():
            try:
                self._book = xlrd.open_workbook(
                    file_contents=_workbook_stream(data),
                    logfile=io.StringIO(),
                    formatting_info=True,
                    on_demand=True,
                    ragged_rows=True,
                )
            except xlrd.XLRDError as error:
                if "encrypted" in str(error):
                    raise has_password() from None
                raise
            # The public way to ask whether a sheet is hidden loads all its cells.
            hidden = self._book._sheet_visibility
            titles = [whole_characters(name).replace("\0", "") for name in self._book.sheet_names()]
            self._indexes = {title: index for index, title in enumerate(titles)}
            self.sheets = {title: not hidden[index] for title, index in self._indexes.items()}

    def source(self, sheet: str) -> "XlsSheet":
        return XlsSheet(self._book, self._indexes[sheet], self._limits)

    def close(self) -> None:
        self._book.release_resources()


class XlsSheet:
    counts_blank_rows = True

    def __init__(self, book: Any, index: int, limits: Limits) -> None:
        self._book = book
        self._index = index
        self._limits = limits
        self._fraction = 0.0

    def fraction(self) -> float | None:
        return self._fraction

    def check_row_count(self, header_row: int) -> None:
        """The format holds too few rows for counting ahead to be worth a second pass."""

    def rows(self) -> Iterator[Row]:
        with parsing_workbook():
            sheet = self._book.sheet_by_index(self._index)
            self._book.unload_sheet(self._index)  # so that only the sheet being read is held
            for index in range(sheet.nrows):
                self._fraction = (index + 1) / sheet.nrows
                cells = [self._cell(cell) for cell in sheet.row(index)]
                while cells and not text_of(cells[-1]).strip():
                    cells.pop()
                if len(cells) > self._limits.columns:
                    raise too_many_columns(self._limits, index + 1)
                if any(len(text_of(cell)) > self._limits.cell_characters for cell in cells):
                    raise cell_too_long(self._limits, index + 1)
                if cells:
                    yield index + 1, cells

    def _cell(self, cell: Any) -> Cell:
        if cell.ctype == xlrd.XL_CELL_TEXT:
            return whole_characters(cell.value)
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            format_id = self._book.xf_list[cell.xf_index].format_key
            known = self._book.format_map.get(format_id)
            code = (known and known.format_str) or builtin_format(format_id)
            return converter_for(whole_characters(code), bool(self._book.datemode))(repr(cell.value))
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return [ERROR, xlrd.error_text_from_code.get(cell.value, "#N/A")]
        return ""
