"""Read Excel 97-2003 workbooks, through xlrd.

The format cannot be streamed, but a sheet has at most 65,536 rows.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any

import xlrd
from xlrd.compdoc import SIGNATURE, CompDoc

from importer.formats.cells import ERROR, UNSAVED_FORMULA, Cell, Row, whole_characters
from importer.formats.grid import Grid, Merge, MergeList, StreamedSheet
from importer.formats.layout import Options, Score
from importer.formats.limits import Limits
from importer.formats.links import LinkedArea, with_fragment, with_links
from importer.formats.number_formats import builtin_format, converter_for
from importer.formats.refusals import (
    Malformed,
    has_password,
    not_in_encoding,
    other_format,
    parsing,
    too_large,
)
from importer.formats.sheets import Choice, choose_sheet
from importer.formats.text.encodings import SAMPLE_BYTES, accented_words, choose_encoding
from importer.i18n.messages import Message

_FORMULA, _END_OF_SHEET, _NOT_CALCULATED = 0x0006, 0x000A, 0x005E
_ZERO = bytes(8)
_EMPTY_TEXT = b"\x03\0\0\0\0\0\xff\xff"
# "Always calculate" and "calculate on opening". LibreOffice sets the second on every formula.
_PLEASE_CALCULATE = 0b11
# xlwt stores empty text as a formula's result. Only the author that it gives every workbook identifies it.
_AUTHOR_OF_XLWT = b"\x5c\x00\x70\x00None  "

# The encoding that xlrd uses if the file names no code page. It keeps every byte.
_AS_BYTES = "latin-1"


@contextmanager
def open_xls(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    """Open a workbook and choose its sheet. A file that names no code page needs an encoding chosen too."""
    with closing(XlsBook(file, limits)) as book:
        doubt = None
        if text := book.text_of_unknown_encoding():
            book.encoding, doubt = choose_encoding(text, options, limits)
        choice = choose_sheet(book, options, score)
        choice.encoding_doubt = doubt
        if book.encoding:
            choice.encoding, choice.sample.accented = book.encoding, accented_words(text, book.encoding)
        yield choice


class XlsBook:
    """The `Book` for an Excel 97-2003 workbook."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._limits = limits
        self.encoding: str | None = None
        if file.seek(0, io.SEEK_END) > limits.file_bytes:  # it is held whole, even if it came in an archive
            raise too_large(limits)
        file.seek(0)
        with parsing():
            self._stream = _workbook_stream(file.read())
            try:
                self._book = xlrd.open_workbook(
                    file_contents=self._stream,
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
        return XlsSheet(self._book, self._stream, self._indexes[sheet], self.encoding, self._limits)

    def text_of_unknown_encoding(self) -> bytes:
        """Return a sample of the cells' bytes, if the file predates Unicode and names no code page."""
        sample = bytearray()
        if self._book.codepage is None:
            with parsing():
                for cell in (cell for sheet in self._book for row in sheet for cell in row):
                    if cell.ctype == xlrd.XL_CELL_TEXT:
                        sample += cell.value.encode(_AS_BYTES) + b"\n"
                        if len(sample) > SAMPLE_BYTES:
                            break
        return bytes(sample)

    def close(self) -> None:
        self._book.release_resources()


class XlsSheet(StreamedSheet):
    """The rows of one XLS sheet."""

    def __init__(self, book: Any, stream: bytes, index: int, encoding: str | None, limits: Limits) -> None:
        super().__init__(0, limits)
        self._book = book
        self._stream = stream
        self._index = index
        self._encoding = encoding

    def check_row_count(self, header_row: int) -> None:
        """Do nothing: the format holds too few rows for counting ahead to be worth a second pass."""

    def rows(self) -> Iterator[Row]:
        book = self._book
        with parsing():
            self._sheet = book.sheet_by_index(self._index)
            if book.on_demand:
                book.unload_sheet(self._index)  # so that only the sheet being read is held
            self._size = self._sheet.nrows
            self._unsaved = _uncalculated_formulas(self._stream, book._sh_abs_posn[self._index])
            areas = self._sheet.merged_cells
            merges = MergeList(Merge(top + 1, left + 1, bottom, right) for top, bottom, left, right in areas)
        rows = super().rows()
        if self.reads_links:
            rows = with_links(rows, sorted(self._linked_areas()), self._limits.columns)
        yield from merges.applied(rows, self._limits)

    def _linked_areas(self) -> Iterator[LinkedArea]:
        for link in self._sheet.hyperlink_list:
            if isinstance(link.url_or_path, str):  # the path of a local file may be bytes
                address = whole_characters(with_fragment(link.url_or_path, link.textmark))
                yield LinkedArea(link.frowx + 1, link.fcolx + 1, link.lrowx + 1, link.lcolx + 1, address)

    def _fill(self, grid: Grid) -> Iterator[int]:
        for row in range(self._sheet.nrows):
            row_info = self._sheet.rowinfo_map.get(row)
            grid.start_row(row + 1, hidden=bool(row_info and _is_hidden(row_info)))
            for column, stored in enumerate(self._sheet.row(row)):
                unsaved = (row, column) in self._unsaved
                grid.put(column + 1, [ERROR, UNSAVED_FORMULA] if unsaved else self._cell(stored))
            grid.end_row()
            yield row + 1

    def _cell(self, cell: Any) -> Cell:
        if cell.ctype == xlrd.XL_CELL_TEXT:
            return self._text(cell.value)
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            styles = self._book.xf_list  # a script may write none
            format_id = styles[cell.xf_index].format_key if styles else 0
            known = self._book.format_map.get(format_id)
            code = (known and known.format_str) or builtin_format(format_id)
            return converter_for(whole_characters(code), bool(self._book.datemode))(repr(cell.value))
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return [ERROR, xlrd.error_text_from_code.get(cell.value, "#N/A")]
        return ""

    def _text(self, text: str) -> str:
        try:
            return whole_characters(text.encode(_AS_BYTES).decode(self._encoding) if self._encoding else text)
        except UnicodeError:
            raise not_in_encoding(self._encoding or _AS_BYTES) from None


def _is_hidden(row: Any) -> bool:
    """Tell whether a row is hidden, or was given a height of 0. Scripts leave 0 for the usual height."""
    return bool(row.hidden or (row.height_mismatch and not row.has_default_height and not row.height))


class _CompoundFile(CompDoc):  # type: ignore[misc]
    """The compound file around a workbook, which is a small file system."""

    def _get_stream(
        self,
        mem: bytes,
        base: int,
        sat: list[int],
        sec_size: int,
        start_sid: int,
        size: int | None = None,
        **named: Any,
    ) -> bytes:
        """Follow a chain of sectors as far as the stream's size, as Excel does.

        PHP libraries let chains run on and share sectors, which xlrd refuses. It would also follow a chain
        that loops until memory ran out.
        """
        stream = io.BytesIO()
        seen = bytearray(len(sat))
        sector = start_sid
        while sector >= 0 and (size is None or stream.tell() < size):
            if seen[sector]:
                raise Malformed
            seen[sector] = True
            stream.write(mem[base + sector * sec_size : base + (sector + 1) * sec_size])
            sector = sat[sector]
        stream.truncate(size)
        return stream.getvalue()


def _workbook_stream(data: bytes) -> bytes:
    """Return the workbook's records from a compound file, or say what else the file holds."""
    if not data.startswith(SIGNATURE):
        return data  # the records alone, as Excel 4 and many PHP scripts write them
    container = _CompoundFile(data, logfile=io.StringIO())
    names = {entry.name.lower() for entry in container.dirlist}
    if "encryptedpackage" in names:
        raise has_password()
    for name in ("Workbook", "Book"):
        if stream := container.get_named_stream(name):
            return bytes(stream)
    if "worddocument" in names:
        raise other_format(Message("a Word document"))
    if names & {"workbook", "book"}:
        raise Malformed
    raise other_format(Message("an Office file with no workbook in it"))


def _uncalculated_formulas(stream: bytes, start: int) -> set[tuple[int, int]]:
    """Return the (row, column), from 0, of each formula never calculated in the sheet at `start`.

    xlrd returns the placeholder of such a formula as if it were a result.
    """
    places: set[tuple[int, int]] = set()
    marked, by_xlwt = False, _AUTHOR_OF_XLWT in stream[:200]
    for kind, offset in _records(stream, start):
        marked |= kind == _NOT_CALCULATED
        if kind == _FORMULA:
            row, column, _, result, flags = struct.unpack_from("<HHH8sH", stream, offset)
            asks_to_calculate = marked or flags & _PLEASE_CALCULATE == _PLEASE_CALCULATE
            if (result == _ZERO and asks_to_calculate) or (result == _EMPTY_TEXT and by_xlwt):
                places.add((row, column))
            elif result != _EMPTY_TEXT and not marked:
                return set()  # the program that wrote this does calculate
    return places


def _records(stream: bytes, offset: int) -> Iterator[tuple[int, int]]:
    """Yield the type of each record of a sheet, and the offset of its data."""
    while True:
        kind, size = struct.unpack_from("<HH", stream, offset)
        if kind == _END_OF_SHEET:
            return
        yield kind, offset + 4
        offset += 4 + size
