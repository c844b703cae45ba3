"""The sheets of an XLS workbook. The format cannot be streamed, but a sheet stops at 65,536 rows."""

import io
from collections.abc import Iterator
from typing import IO, Any

import xlrd

from importer.reading.cells import ERROR, UNSAVED_FORMULA, Cell, Row, whole_characters
from importer.reading.grid import Grid, StreamedSheet
from importer.reading.limits import Limits
from importer.reading.merges import Merge, MergeList
from importer.reading.number_formats import builtin_format, converter_for
from importer.reading.refusals import has_password, parsing, too_large
from importer.reading.xls.container import workbook_stream
from importer.reading.xls.formulas import uncalculated


class XlsBook:
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._limits = limits
        if file.seek(0, io.SEEK_END) > limits.file_bytes:  # it is held whole, even if it came in an archive
            raise too_large(limits)
        file.seek(0)
        with parsing():
            try:
                self._book = xlrd.open_workbook(
                    file_contents=workbook_stream(file.read()),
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


class XlsSheet(StreamedSheet):
    def __init__(self, book: Any, index: int, limits: Limits) -> None:
        super().__init__(0, limits)
        self._book = book
        self._index = index

    def check_row_count(self, header_row: int) -> None:
        """The format holds too few rows for counting ahead to be worth a second pass."""

    def rows(self) -> Iterator[Row]:
        book = self._book
        with parsing():
            self._sheet = book.sheet_by_index(self._index)
            book.unload_sheet(self._index)  # so that only the sheet being read is held
            self._size = self._sheet.nrows
            self._unsaved = uncalculated(book.mem, book._sh_abs_posn[self._index])
            areas = self._sheet.merged_cells
            merges = MergeList(Merge(top + 1, left + 1, bottom, right) for top, bottom, left, right in areas)
        yield from merges.applied(super().rows(), self._limits)

    def _fill(self, grid: Grid) -> Iterator[int]:
        for row in range(self._sheet.nrows):
            grid.start_row(row + 1)
            for column, stored in enumerate(self._sheet.row(row)):
                unsaved = (row, column) in self._unsaved
                grid.put(column + 1, [ERROR, UNSAVED_FORMULA] if unsaved else self._cell(stored))
            grid.end_row()
            yield row + 1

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
