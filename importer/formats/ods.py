"""Read OpenDocument spreadsheets, zipped or flat.

All the sheets lie in one XML file, after the styles. A run of blank rows or cells costs nothing to read,
however long it is.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO

from importer.formats.byte_ranges import Span, count_ends, refuse_far_rows, sections
from importer.formats.cells import ERROR, NUMBER, SHOWN_ERROR, UNSAVED_FORMULA, Cell
from importer.formats.grid import Grid, StreamedSheet
from importer.formats.limits import Limits
from importer.formats.links import address_in_formula, linked
from importer.formats.number_formats import NamedStyles, SheetStyles, as_percentage, iso_date_cell, with_unit
from importer.formats.refusals import Malformed, has_password, parsing
from importer.formats.sheets import MOST_SHEETS, distinct_name
from importer.formats.xml_stream import (
    Attributes,
    XmlParser,
    attributes_of,
    elements,
    int_attribute,
    without_prefixes,
    xml_document,
)
from importer.formats.zip_files import ZIP_SIGNATURES, open_zip, opened_member

_DECLARATION = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["'][^"']*:xmlns:(office|table|text|calcext):1\.0["']""")
_REPEATED_ROW = re.compile(rb"""number-rows-repeated=["']([0-9]{1,20})["'][^<>]*?(/?)>""")
_LAST_TEXT = re.compile(rb"""(?s).*(?:[^>\s]</[\w.-]+:p>|value-type=["'][^s])""")
_NUMERIC = ("float", "currency", "percentage")

_NUMBER_FORMATS = ("number-style", "currency-style", "percentage-style", "date-style")
_DATE_PARTS = {"day": "d", "month": "m", "year": "y", "hours": "h"}
_OTHER_FORMATS = ("time-style", "boolean-style", "text-style")
_WITH_TEXT = ("text", "embedded-text", "currency-symbol")
_NOT_WHOLE = ("scientific-number", "fraction")
_MOST_PLACES = 100

_MANIFEST = "META-INF/manifest.xml"
_HEAD_BYTES = 64 * 1024
_CALENDAR_OF_1904 = re.compile(rb"""date-value\s*=\s*["']1904""")


class OdsBook:
    """The `Book` for an OpenDocument spreadsheet."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self.sheets: dict[str, bool] = {}
        self._spans: dict[str, Span] = {}
        self._limits = limits
        with ExitStack() as stack, parsing():
            styles = _Styles()
            content = Span.whole(file)
            if content.head(4) in ZIP_SIGNATURES:
                content = self._unzipped(file, styles, stack)
            content = stack.enter_context(xml_document(content))
            self._names = _AttributeNames(content.head(_HEAD_BYTES))
            self._read_outline(content, styles)
            self._stack = stack.pop_all()

    def source(self, sheet: str) -> "OdsSheet":
        return OdsSheet(self._spans[sheet], self._names, self._styles, self._limits)

    def close(self) -> None:
        self._stack.close()

    def _unzipped(self, file: IO[bytes], styles: "_Styles", stack: ExitStack) -> Span:
        """Read the zip's styles, and return its content.xml. Refuse an encrypted document."""
        archive = stack.enter_context(open_zip(file, self._limits))
        parts = {
            member.filename: stack.enter_context(opened_member(archive, member))
            for member in map(
                archive.getinfo, {_MANIFEST, "styles.xml", "content.xml"} & {*archive.namelist()}
            )
        }
        if "encrypted-package" in archive.namelist() or (
            _MANIFEST in parts and elements(parts[_MANIFEST], "encryption-data")
        ):
            raise has_password()
        if "styles.xml" in parts:
            styles.read(parts["styles.xml"])
        return parts["content.xml"]

    def _read_outline(self, content: Span, styles: "_Styles") -> None:
        """Find the sheets and read the styles before them, without parsing any rows."""
        tables = [
            (without_prefixes(attributes_of(tag)), span)
            for tag, span in islice(sections(content, "table"), MOST_SHEETS + 1)
        ]
        if not tables:
            raise Malformed
        from_1904 = False
        before = replace(content, end=tables[0][1].start)
        for tag, span in list(sections(before, "styles", "automatic-styles", "null-date")):
            if tag.name == "null-date":
                from_1904 = bool(_CALENDAR_OF_1904.search(tag.text))
            else:
                styles.read(span)
        self._styles = styles.named(from_1904)
        # Where there are named sheets, a table with no name is only the cache of a link to another file.
        for attributes, span in [table for table in tables if "name" in table[0]] or tables:
            name = distinct_name(attributes.get("name", "Sheet"), self.sheets)
            self.sheets[name] = attributes.get("style-name") not in styles.hidden_tables
            self._spans[name] = span


class OdsSheet(StreamedSheet):
    """The rows of one OpenDocument sheet."""

    def __init__(self, span: Span, names: "_AttributeNames", styles: NamedStyles, limits: Limits) -> None:
        super().__init__(span.size, limits)
        self._span = span
        self._names = names
        self._styles = styles

    def check_row_count(self, header_row: int) -> None:
        with parsing():
            refuse_far_rows(self._span, header_row, self._limits, _last_value, _rows_after)

    def _fill(self, grid: Grid) -> Iterator[int]:
        cells = _CellHandlers(self._names, SheetStyles(self._styles, self._limits), grid, self.reads_links)
        for done in cells.parser.parse(self._span.blocks()):
            grid.check_text(cells.text + cells.paragraphs)
            yield done


class _AttributeNames:
    """The names of the XML attributes, under the namespace prefixes that this document uses."""

    def __init__(self, head: bytes) -> None:
        declared = {space.decode(): prefix.decode() for prefix, space in _DECLARATION.findall(head)}
        office, table, text, calcext = (
            declared.get(space, space) for space in ("office", "table", "text", "calcext")
        )
        self.office = f"{office}:"
        self.kind = f"{office}:value-type"
        self.finer_kind = f"{calcext}:value-type"
        self.currency = f"{office}:currency"
        self.string = f"{office}:string-value"
        self.formula = f"{table}:formula"
        self.style = f"{table}:style-name"
        self.default_style = f"{table}:default-cell-style-name"
        self.rows_repeated = f"{table}:number-rows-repeated"
        self.columns_repeated = f"{table}:number-columns-repeated"
        self.rows_spanned = f"{table}:number-rows-spanned"
        self.columns_spanned = f"{table}:number-columns-spanned"
        self.visibility = f"{table}:visibility"
        self.display = f"{table}:display"
        self.spaces = f"{text}:c"


class _CellHandlers:
    """The XML parser's handlers for one sheet. They run several times for each cell, so keep them quick."""

    def __init__(self, names: _AttributeNames, styles: SheetStyles, grid: Grid, reads_links: bool) -> None:
        self._reads_links = reads_links
        self._link: str | None = None
        self._names = names
        self._styles = styles
        self._grid = grid
        self.text: list[str] = []
        self.paragraphs: list[str] = []
        self._attributes: Attributes = {}
        self._row_repeats = self._column = self._cell_depth = self._spaces = 0
        self._folded_groups: list[bool] = []
        self.parser: XmlParser = XmlParser(
            {
                "table": self._start_table,
                "table-column": self._start_column,
                "table-row-group": lambda group: self._folded_groups.append(
                    group.get(names.display) == "false"
                ),
                "table-row": self._start_row,
                "table-cell": self._start_cell,
                "covered-table-cell": self._start_cell,
                **dict.fromkeys(("p", "h"), self._start_paragraph),
                "a": self._start_link,
                "s": self._start_spaces,
                "tab": lambda _: self.text.append("\t"),
                "line-break": lambda _: self.text.append("\n"),
                **dict.fromkeys(
                    ("annotation", "note", "ruby-text", "frame", "shapes"), lambda _: self.parser.skip()
                ),
            },
            {
                "table-row-group": self._folded_groups.pop,
                "table-row": lambda: grid.end_row(self._row_repeats),
                "table-cell": self._end_cell,
                "covered-table-cell": self._end_cell,
                **dict.fromkeys(("p", "h"), self._end_paragraph),
            },
            self.text,
        )

    def _start_table(self, attributes: Attributes) -> None:
        if self.parser.depth > 1:
            self.parser.skip()

    def _start_column(self, attributes: Attributes) -> None:
        count = int_attribute(attributes, self._names.columns_repeated)
        self._styles.add_columns(
            self._styles.last_column + 1, count, attributes.get(self._names.default_style)
        )

    def _start_row(self, attributes: Attributes) -> None:
        hidden = attributes.get(self._names.visibility) in ("collapse", "filter") or any(self._folded_groups)
        self._grid.start_row(self._grid.number + 1, hidden)
        self._row_repeats = int_attribute(attributes, self._names.rows_repeated)
        self._styles.row = attributes.get(self._names.default_style)
        self._column = 1
        self.text.clear()

    def _start_cell(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._cell_depth = self.parser.depth
        self._spaces = 0
        self._link = None
        self.paragraphs.clear()

    def _start_link(self, attributes: Attributes) -> None:
        self._link = self._link or without_prefixes(attributes).get("href")

    def _start_paragraph(self, attributes: Attributes) -> None:
        if self.parser.depth == self._cell_depth + 1:
            self.text.clear()
        else:  # the text of a shape that is anchored to the cell
            self.parser.skip()

    def _start_spaces(self, attributes: Attributes) -> None:
        room = self._grid.limits.cell_characters + 1 - self._spaces
        count = min(room, int_attribute(attributes, self._names.spaces))
        self._spaces += count
        if count:
            self.text.append(" " * count)

    def _end_paragraph(self) -> None:
        self.paragraphs.append("".join(self.text) + "\n")

    def _end_cell(self) -> None:
        attributes, names = self._attributes, self._names
        times = int_attribute(attributes, names.columns_repeated)
        cell = self._cell()
        if self._reads_links and cell:
            cell = linked(cell, self._link or address_in_formula(attributes.get(names.formula, "")))
        self._grid.put(self._column, cell, times)
        if names.rows_spanned in attributes or names.columns_spanned in attributes:
            spans = (
                int_attribute(attributes, names.rows_spanned),
                int_attribute(attributes, names.columns_spanned),
            )
            for column in range(self._column, min(self._column + times, self._grid.limits.columns + 1)):
                self._grid.merge(column, *spans)
        self._column += times

    def _cell(self) -> Cell:
        attributes, names = self._attributes, self._names
        kind, shown = attributes.get(names.kind), "".join(self.paragraphs)[:-1]
        computed = names.formula in attributes
        if attributes.get(names.finer_kind) == "error" or (computed and SHOWN_ERROR.fullmatch(shown)):
            return [ERROR, shown or "#N/A"]
        if kind == "string":
            return attributes.get(names.string, shown)
        value = attributes.get(f"{names.office}value" if kind in _NUMERIC else f"{names.office}{kind}-value")
        if not value:
            return [ERROR, UNSAVED_FORMULA] if computed and not self.paragraphs else shown
        if kind == "boolean" or (value, shown) in (("1", "TRUE"), ("0", "FALSE")):
            return "FALSE" if value.lower() in ("false", "0") else "TRUE"
        converter = self._styles.converter(attributes.get(names.style), self._column)
        if kind not in _NUMERIC:
            return iso_date_cell(value, converter)
        if kind == "percentage":
            return as_percentage(converter(value))
        if kind == "currency":
            return with_unit(converter(value), attributes.get(names.currency, "")[:3])
        # Some programs pad a code in the text that they show, and give it no style.
        return (
            [NUMBER, shown]
            if value.isdecimal() and shown == value.zfill(len(shown)) != value
            else converter(value)
        )


def _last_value(data: bytes) -> int:
    return match.end() if (match := _LAST_TEXT.match(data)) else -1


def _rows_after(ended: int, data: bytes) -> int:
    repeats = sum(int(count) - (not empty) for count, empty in _REPEATED_ROW.findall(data))
    return ended + count_ends(b"table-row", data) + repeats


@dataclass
class _NumberFormat:
    """An OpenDocument number style, rebuilt as an Excel format code so that `converter_for` reads both."""

    is_percentage: bool = False
    tokens: list[str] = field(default_factory=list)
    # Where the digits are among the tokens, how many are always shown, and the text between them.
    place: int | None = None
    digits: int = 0
    embedded: dict[int, str] = field(default_factory=dict)
    # A condition, and the format that then applies.
    alternative: tuple[str, str] | None = None

    def add(self, element: str, attributes: Attributes) -> None:
        """Add one child element of the number style."""
        literal = "".join(f"\\{character}" for character in attributes.get("", "")[:_MOST_PLACES])
        if element == "text":
            self.tokens.append(literal.replace("\\%", "%") if self.is_percentage else literal)
        elif element in _DATE_PARTS:
            self.tokens.append(_DATE_PARTS[element])
        elif element == "currency-symbol":
            self.tokens.append(f"[${attributes.get('', '')[:_MOST_PLACES]}]")
        elif element == "embedded-text":
            self.embedded[min(int(attributes["position"]), _MOST_PLACES)] = literal
        elif element == "map":
            condition = attributes.get("condition", "").removeprefix("value()")
            self.alternative = self.alternative or (condition, attributes.get("apply-style-name", ""))
        elif element == "number" and self.place is None and _is_whole(attributes):
            self.place = len(self.tokens)
            self.digits = min(int(attributes.get("min-integer-digits", 0)), _MOST_PLACES)
        else:
            self.tokens.append("#." + "0" * min(int(attributes.get("decimal-places", 0)), _MOST_PLACES))

    @property
    def code(self) -> str:
        if self.place is None:
            return "".join(self.tokens) or "General"
        count = max(1, self.digits, *(position + 1 for position in self.embedded))
        places = [
            ("0" if index < self.digits else "#") + self.embedded.get(index, "") for index in range(count)
        ]
        return "".join([*self.tokens[: self.place], *reversed(places), *self.tokens[self.place :]])


def _is_whole(number: Attributes) -> bool:
    return number.get("decimal-places", "0") == "0" and number.get("grouping") != "true"


class _Styles:
    """What a document's styles say about reading it: which sheets are hidden, and how numbers are shown."""

    def __init__(self) -> None:
        self.hidden_tables: set[str] = set()
        self._formats: dict[str, _NumberFormat] = {}
        self._format_names: dict[str, str] = {}
        self._parents: dict[str, str] = {}

    def read(self, span: Span) -> None:
        names = ("style", "table-properties", "number", "map", *_NUMBER_FORMATS, *_OTHER_FORMATS, *_NOT_WHOLE)
        name, number_format = "", None
        for element, attributes in elements(span, *names, *_DATE_PARTS, with_text=_WITH_TEXT):
            if element.endswith("style"):
                name = attributes.get("name", "")
                number_format = None
                if element in _NUMBER_FORMATS:
                    number_format = self._formats[name] = _NumberFormat(element == "percentage-style")
                elif attributes.get("family") == "table-cell":
                    self._parents[name] = attributes.get("parent-style-name", "")
                    if "data-style-name" in attributes:
                        self._format_names[name] = attributes["data-style-name"]
            elif element == "table-properties":
                if attributes.get("display") == "false":
                    self.hidden_tables.add(name)
            elif number_format:
                number_format.add(element, attributes)

    def named(self, from_1904: bool) -> NamedStyles:
        codes = {style: self._code(name) for style, name in self._format_names.items()}
        return NamedStyles(codes, self._parents, from_1904)

    def _code(self, name: str) -> str:
        own = self._formats.get(name, _NumberFormat())
        if not own.alternative:
            return own.code
        condition, other = own.alternative
        return f"[{condition}]{self._formats.get(other, _NumberFormat()).code};{own.code}"
