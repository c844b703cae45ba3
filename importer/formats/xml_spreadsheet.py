"""Read XML Spreadsheet 2003: a workbook as one XML file, which is often named .xls."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from importer.formats.byte_ranges import PREFIX, Span, count_ends, refuse_far_rows, sections
from importer.formats.cells import ERROR, UNSAVED_FORMULA, Cell
from importer.formats.grid import Grid, StreamedSheet
from importer.formats.limits import Limits
from importer.formats.links import address_in_formula, linked
from importer.formats.number_formats import EXCEL_DAY_ZERO, NamedStyles, SheetStyles, iso_date_cell
from importer.formats.refusals import parsing
from importer.formats.sheets import distinct_name
from importer.formats.xml_stream import (
    Attributes,
    XmlParser,
    attributes_of,
    elements,
    int_attribute,
    without_prefixes,
    xml_document,
)

_NAMED_FORMATS = {
    **dict.fromkeys(("General Date", "Long Date", "Medium Date", "Short Date"), "yyyy-mm-dd"),
    **dict.fromkeys(("Long Time", "Medium Time", "Short Time"), "h:mm:ss"),
    **dict.fromkeys(("General Number", "Fixed", "Standard"), "General"),
    **dict.fromkeys(("Scientific", "Yes/No", "True/False", "On/Off"), "General"),
    "Percent": "0.00%",
    "Currency": "$0.00",
    "Euro Currency": "€0.00",
}
_LAST_VALUE = re.compile(rb"(?s).*[^>\s]</%bData>" % PREFIX)
_LAST_INDEX = re.compile(rb"""(?s).*<%bRow\s[^<>]*?Index=["']([0-9]{1,20})""" % PREFIX)


class XmlBook:
    """The `Book` for an XML Spreadsheet 2003 file."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self.sheets: dict[str, bool] = {}
        self._spans: dict[str, Span] = {}
        self._limits = limits
        with ExitStack() as stack, parsing():
            self._read_outline(stack.enter_context(xml_document(Span.whole(file))))
            self._stack = stack.pop_all()

    def source(self, sheet: str) -> "XmlSheet":
        return XmlSheet(self._spans[sheet], self._styles, self._limits)

    def close(self) -> None:
        self._stack.close()

    def _read_outline(self, document: Span) -> None:
        """Find the sheets and read the styles, without parsing any rows."""
        codes: dict[str, str] = {}
        parents: dict[str, str] = {}
        from_1904 = hidden = False
        for tag, span in sections(document, "Workbook", "Date1904", "Styles", "Worksheet", "Visible"):
            if tag.name == "Date1904":
                from_1904 = True
            elif tag.name == "Visible":  # sections come as they end, so this precedes its own sheet
                hidden = b"Hidden" in span.head(200)
            elif tag.name == "Worksheet":
                name = distinct_name(without_prefixes(attributes_of(tag)).get("Name", "Sheet"), self.sheets)
                self.sheets[name], self._spans[name], hidden = not hidden, span, False
            elif tag.name == "Styles":
                style = ""
                for element, attributes in elements(span, "Style", "NumberFormat"):
                    if element == "Style":
                        style = attributes.get("ID", "")
                        parents[style] = attributes.get("Parent", "")
                    else:
                        code = attributes.get("Format", "General")
                        codes[style] = _NAMED_FORMATS.get(code, code)
        self._styles = NamedStyles(codes, parents, from_1904)


class XmlSheet(StreamedSheet):
    """The rows of one sheet."""

    def __init__(self, span: Span, styles: NamedStyles, limits: Limits) -> None:
        super().__init__(span.size, limits)
        self._span = span
        self._styles = styles

    def check_row_count(self, header_row: int) -> None:
        refuse_far_rows(self._span, header_row, self._limits, _last_value, _rows_after)

    def _fill(self, grid: Grid) -> Iterator[int]:
        cells = _CellHandlers(SheetStyles(self._styles, self._limits), grid, self.reads_links)
        for done in cells.parser.parse(self._span.blocks()):
            grid.check_text(cells.text)
            yield done


class _CellHandlers:
    """The XML parser's handlers for one sheet, which put its cells into the grid."""

    def __init__(self, styles: SheetStyles, grid: Grid, reads_links: bool) -> None:
        self._reads_links = reads_links
        self._styles = styles
        self._grid = grid
        self.text: list[str] = []
        self._attributes: Attributes = {}
        self._kind = ""
        self._value: str | None = None
        self._row_repeats = self._column = 0
        self.parser: XmlParser = XmlParser(
            {
                "Column": self._start_column,
                "Row": self._start_row,
                "Cell": self._start_cell,
                "Data": self._start_data,
                **dict.fromkeys(
                    ("Comment", "PhoneticText", "WorksheetOptions", "PivotTable"),
                    lambda _: self.parser.skip(),
                ),
            },
            {"Row": lambda: grid.end_row(self._row_repeats), "Cell": self._end_cell, "Data": self._end_data},
            self.text,
        )

    def _start_column(self, attributes: Attributes) -> None:
        attributes = without_prefixes(attributes)
        first = int_attribute(attributes, "Index", self._styles.last_column + 1)
        self._styles.add_columns(first, 1 + int_attribute(attributes, "Span", 0), attributes.get("StyleID"))

    def _start_row(self, attributes: Attributes) -> None:
        attributes = without_prefixes(attributes)
        has_no_height = attributes.get("Height") == "0" and attributes.get("AutoFitHeight") == "0"
        hidden = attributes.get("Hidden") in ("1", "true") or has_no_height
        self._grid.start_row(int_attribute(attributes, "Index", self._grid.number + 1), hidden)
        self._row_repeats = 1 + int_attribute(attributes, "Span", 0)
        self._styles.row = attributes.get("StyleID")
        self._column = 0
        self.text.clear()

    def _start_cell(self, attributes: Attributes) -> None:
        self._attributes = attributes and without_prefixes(attributes)
        self._column = int_attribute(self._attributes, "Index", self._column + 1)
        self._value = None

    def _start_data(self, attributes: Attributes) -> None:
        self._kind = attributes.get("ss:Type") or without_prefixes(attributes).get("Type", "String")
        self.text.clear()

    def _end_data(self) -> None:
        self._value = "".join(self.text)

    def _end_cell(self) -> None:
        cell, attributes = self._cell(), self._attributes
        if self._reads_links and cell:
            cell = linked(cell, attributes.get("HRef") or address_in_formula(attributes.get("Formula", "")))
        self._grid.put(self._column, cell)
        if attributes:
            down, across = (
                int_attribute(attributes, "MergeDown", 0),
                int_attribute(attributes, "MergeAcross", 0),
            )
            if down or across:
                self._grid.merge(self._column, 1 + down, 1 + across)
                self._column += across

    def _cell(self) -> Cell:
        if self._value is not None and self._kind == "String":
            return self._value
        if not (value := (self._value or "").strip()):
            return [ERROR, UNSAVED_FORMULA] if self._attributes.get("Formula") else ""
        if self._kind == "Error":
            return [ERROR, value]
        if self._kind == "Boolean":
            return "FALSE" if value.lower() in ("0", "false") else "TRUE"
        converter = self._styles.converter(self._attributes.get("StyleID"), self._column)
        if self._kind == "DateTime":
            return iso_date_cell(value, converter, EXCEL_DAY_ZERO)
        try:
            # A report made from a template calls anything a number, even a code with leading zeros.
            return value if re.match("0[0-9]", value) else converter(value)
        except ValueError:
            return value


def _last_value(data: bytes) -> int:
    """Return the offset of a block's last value, or -1. See `refuse_far_rows`."""
    return match.end() if (match := _LAST_VALUE.match(data)) else -1


def _rows_after(ended: int, data: bytes) -> int:
    """Return how many rows have ended after this block. See `refuse_far_rows`."""
    if b"Index=" in data and (match := _LAST_INDEX.match(data)):
        return int(match[1]) - 1 + count_ends(b"Row", data[match.end() :])
    return ended + count_ends(b"Row", data)
