"""Read the rows of one XLSX sheet. The size that a sheet states for itself is often wrong, and is ignored.

A program that cannot calculate stores 0 as each formula's result. Such a cell is read as an error.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

from importer.formats.byte_ranges import PREFIX, Span, count_ends, refuse_far_rows, sections
from importer.formats.cells import ERROR, UNSAVED_FORMULA, Cell, Row
from importer.formats.grid import Grid, Merge, MergeList, StreamedSheet
from importer.formats.limits import Limits
from importer.formats.links import LinkedArea, address_in_formula, linked, with_links
from importer.formats.number_formats import Converter, iso_date_cell
from importer.formats.refusals import Malformed, parsing, too_many_merges
from importer.formats.xlsx import fast_path
from importer.formats.xlsx.links import linked_areas
from importer.formats.xlsx.strings import READ_BYTES, SharedStrings, opened_part, unescape
from importer.formats.xml_stream import Attributes, FastPath, XmlParser

# Libraries that write XLSX state the version of Excel 2007's calculator.
_LIBRARY_CALC_ID = "124519"
_NONZERO_RESULT = re.compile(
    rb"""<%bc r=["']([A-Z]{1,3})[0-9][^<>]*+>\s*+<%bf\b[^<]*+(?:</%bf>\s*+)?<%bv>[-0.]*+[^<]"""
    % ((PREFIX,) * 4)
)

_BOOLEANS = {"1": "TRUE", "true": "TRUE", "0": "FALSE", "false": "FALSE"}
_TRUE = ("1", "true")
_MOST_MERGES = 2_000_000
_RANGE = re.compile(r"\$?([A-Za-z]+)\$?([0-9]+):\$?([A-Za-z]+)\$?([0-9]+)")
_ROW_NUMBER = re.compile(rb""".*<%brow\s+r=["']([0-9]{1,20})""" % PREFIX, re.DOTALL)
# A formula's empty result is a blank, however far down it was filled.
_LAST_VALUE = re.compile(rb".*([^>\s])</%b[vt]>" % PREFIX, re.DOTALL)


@dataclass
class Workbook:
    """What the sheets of a workbook share."""

    archive: zipfile.ZipFile
    strings: SharedStrings
    # By style index, for the styles whose converter is not `plain`.
    converters: dict[str, Converter]
    plain: Converter
    # Whether the workbook asks to be calculated when opened, as it does if its writer could not calculate.
    uncalculated: bool
    # Caches by the sheet's part, since finding each takes a pass over the sheet.
    merges: dict[str, MergeList] = field(default_factory=dict)
    _calculated: dict[str, set[int]] = field(default_factory=dict)

    def reader(self, kind: str, style: str) -> Converter:
        """Return the function that makes a cell from a stored value of this type and style."""
        if kind == "s":
            return self.strings.get
        if kind == "inlineStr" or kind == "str":
            return unescape
        converter = self.converters.get(style, self.plain)
        return converter if kind == "n" else partial(_rare_cell, kind, converter)

    def has_results(self, part: zipfile.ZipInfo, column: int) -> bool:
        """Tell whether any formula in this column of a sheet has a result other than 0."""
        if part.filename not in self._calculated:
            with opened_part(self.archive, part) as sheet:
                self._calculated[part.filename] = set(map(_column_index, calculated_columns(sheet)))
        return column in self._calculated[part.filename]


class XlsxSheet(StreamedSheet):
    """The rows of one XLSX sheet."""

    def __init__(
        self, book: Workbook, part: zipfile.ZipInfo, relations: zipfile.ZipInfo | None, limits: Limits
    ) -> None:
        super().__init__(part.file_size, limits)
        self._book = book
        self._part = part
        self._relations = relations  # the part that has the addresses of its links

    def check_row_count(self, header_row: int) -> None:
        with parsing(), opened_part(self._book.archive, self._part) as sheet:
            refuse_far_rows(sheet, header_row, self._limits, _last_value, _rows_after)

    def rows(self) -> Iterator[Row]:
        known, name = self._book.merges, self._part.filename
        if name not in known:
            with parsing(), opened_part(self._book.archive, self._part) as sheet:
                known[name] = MergeList(_merges(sheet))
        rows = super().rows()
        if self.reads_links and self._relations:
            rows = with_links(rows, self._linked_areas(self._relations), self._limits.columns)
        yield from known[name].applied(rows, self._limits)

    def _linked_areas(self, relations: zipfile.ZipInfo) -> Iterator[LinkedArea]:
        archive = self._book.archive
        with parsing(), opened_part(archive, self._part) as sheet, opened_part(archive, relations) as targets:
            yield from linked_areas(sheet, targets, _area)

    def _fill(self, grid: Grid) -> Iterator[int]:
        cells = _CellHandlers(self._book, self._part, grid, self.reads_links)
        with opened_part(self._book.archive, self._part) as sheet:
            for done in cells.parser.parse(sheet.blocks(READ_BYTES), FastPath("row", cells.take_fast_path)):
                grid.check_text([*cells.text, cells.inline or ""])
                yield done


class _CellHandlers:
    """The XML parser's handlers for one sheet. They run several times for each cell, so keep them quick."""

    def __init__(self, book: Workbook, part: zipfile.ZipInfo, grid: Grid, reads_links: bool) -> None:
        self._book = book
        self._part = part
        self._grid = grid
        self.text: list[str] = []
        self.inline: str | None = None
        self._attributes: Attributes = {}
        self._value: str | None = None
        self._formula = False
        self._link: str | None = None
        self._column = 0
        # The last row of an array formula, by column. Only its first cell says that it is a formula.
        self._arrays: dict[int, int] = {}
        self.parser: XmlParser = XmlParser(
            {
                "row": self._start_row,
                "c": self._start_cell,
                "f": self._start_formula,
                "v": self._start_text,
                "t": self._start_text,
                "rPh": lambda _: self.parser.skip(),  # a guide to pronunciation, no part of the text
                "extLst": lambda _: self.parser.skip(),
            },
            {"row": grid.end_row, "c": self._end_cell, "v": self._end_value, "t": self._end_inline}
            | ({"f": self._end_formula} if reads_links else {}),
            self.text,
        )

    def take_fast_path(self, piece: bytes) -> bool:
        """Read a piece of whole rows without the parser. Return False if the piece needs the parser."""
        if self._arrays or not (parts := fast_path.row_parts(piece)):
            return False
        grid, readers = self._grid, cache(self._reader)
        for letters, attributes, value, text, number, row_attributes, _ in parts:
            if value:
                grid.put(_column_index(letters), readers(attributes)(value))
            elif letters:
                fast_path.attributes(attributes)
                grid.put(_column_index(letters), unescape(text))
            elif number:
                grid.start_row(int(number), _is_hidden(fast_path.attributes(row_attributes)))
            else:
                grid.end_row()
        return True

    def _reader(self, source: str) -> Converter:
        attributes = fast_path.attributes(source)
        return self._book.reader(attributes.get("t", "n"), attributes.get("s", "0"))

    def _start_row(self, attributes: Attributes) -> None:
        number = int(attributes["r"]) if "r" in attributes else self._grid.number + 1
        self._grid.start_row(number, _is_hidden(attributes))
        self._column = 0
        self.text.clear()

    def _start_cell(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._value = self.inline = self._link = None
        self._formula = False

    def _start_formula(self, attributes: Attributes) -> None:
        self._formula = True
        self.text.clear()
        if attributes.get("t") == "array" and (area := _area(attributes.get("ref", ""))):
            columns = range(area.left, min(area.right, self._grid.limits.columns) + 1)
            self._arrays.update(dict.fromkeys(columns, area.bottom))

    def _end_formula(self) -> None:
        self._link = address_in_formula("".join(self.text))

    def _start_text(self, attributes: Attributes) -> None:
        self.text.clear()

    def _end_value(self) -> None:
        self._value = "".join(self.text)

    def _end_inline(self) -> None:
        self.inline = (self.inline or "") + "".join(self.text)

    def _end_cell(self) -> None:
        attributes, value, book = self._attributes, self._value, self._book
        place = attributes.get("r")
        self._column = column = _column_index(place.rstrip("0123456789")) if place else self._column + 1
        kind = attributes.get("t", "n")
        if self.inline is not None and (kind == "inlineStr" or not value):
            kind, value = "inlineStr", self.inline
        cell: Cell
        if not value:
            unsaved = self._formula and (value is None or kind not in ("str", "inlineStr"))
            cell = [ERROR, UNSAVED_FORMULA] if unsaved else ""
        elif kind == "n" and (self._formula or self._arrays) and self._is_placeholder(value):
            cell = [ERROR, UNSAVED_FORMULA]
        else:
            cell = book.reader(kind, attributes.get("s", "0"))(value)
        self._grid.put(column, linked(cell, self._link) if self._link else cell)

    def _is_placeholder(self, value: str) -> bool:
        """Tell whether this value is the 0 of a formula that was never calculated."""
        computed = self._formula or self._arrays.get(self._column, 0) >= self._grid.number
        doubted = self._book.uncalculated and computed and not float(value)
        return doubted and not self._book.has_results(self._part, self._column)


def asks_to_be_calculated(calculation: Attributes) -> bool:
    """Tell from a workbook's `calcPr` element whether its formulas were saved without being calculated."""
    left_undone = (
        calculation.get("calcOnSave") in ("0", "false") and calculation.get("calcId") == _LIBRARY_CALC_ID
    )
    return left_undone or calculation.get("fullCalcOnLoad") in ("1", "true")


def calculated_columns(sheet: Span) -> set[str]:
    """Return the letters of the columns where a formula has a result other than 0. A 0 there is real too.

    A cell that lies across two blocks is missed, which errs towards doubting the 0.
    """
    return {letters.decode() for data in sheet.blocks() for letters in _NONZERO_RESULT.findall(data)}


def _is_hidden(row: Attributes) -> bool:
    """Tell whether a row is hidden, as a filter or a folded group also leaves it, or was given no height."""
    if row.get("hidden") in _TRUE:
        return True
    return row.get("ht") in ("0", "0.0") and row.get("customHeight") in _TRUE


def _rare_cell(kind: str, converter: Converter, value: str) -> Cell:
    if len(value) > 100:
        raise Malformed
    if kind == "b":
        return _BOOLEANS[value.strip().lower()]
    if kind == "e":
        return [ERROR, value]
    if kind == "d":
        return iso_date_cell(value, converter)
    raise Malformed


@lru_cache(maxsize=2048)
def _column_index(letters: str) -> int:
    if not (letters.isalpha() and letters.isascii()):
        raise Malformed
    index = 0
    # Excel stops at three letters, but a cell further out is past our limit rather than damaged.
    for letter in letters[:5].upper():
        index = 26 * index + ord(letter) - ord("A") + 1
    return index


def _area(reference: str) -> Merge | None:
    if not (match := _RANGE.fullmatch(reference)):
        return None
    top, bottom = sorted((int(match[2]), int(match[4])))
    left, right = sorted((_column_index(match[1]), _column_index(match[3])))
    return Merge(top, left, bottom, right)


def _merges(sheet: Span) -> Iterator[Merge]:
    """Yield a sheet's merged ranges, which are listed after its rows."""
    pending: list[Attributes] = []
    for _, listing in list(sections(sheet, "mergeCells"))[:1]:
        if listing.size > _MOST_MERGES * len('<mergeCell ref="A1000000:B1000000"/>'):
            raise too_many_merges()
        for _ in XmlParser({"mergeCell": pending.append}, {}, None).parse(listing.blocks()):
            yield from filter(None, (_area(merge.get("ref", "")) for merge in pending))
            pending.clear()


def _last_value(data: bytes) -> int:
    return match.end(1) if (match := _LAST_VALUE.match(data)) else -1


def _rows_after(ended: int, data: bytes) -> int:
    counted = ended + count_ends(b"row", data)
    # A row that states its number shows the blank rows that were left out above it.
    return (
        max(counted, int(match[1]) - 1) if b"r=" in data and (match := _ROW_NUMBER.match(data)) else counted
    )
