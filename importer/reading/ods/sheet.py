"""Rows of one OpenDocument sheet. A run of blank rows or cells costs nothing, however long it is."""

import re
from collections.abc import Iterator

from importer.reading.amounts import as_percentage, with_unit
from importer.reading.cells import ERROR, NUMBER, SHOWN_ERROR, UNSAVED_FORMULA, Cell
from importer.reading.grid import Grid, StreamedSheet
from importer.reading.limits import Limits
from importer.reading.number_formats import spelled_moment
from importer.reading.outline import count_ends, refuse_far_rows
from importer.reading.refusals import parsing
from importer.reading.spans import Span
from importer.reading.styles import NamedStyles, SheetStyles
from importer.reading.xml_stream import Attributes, XmlParser, count_in

_DECLARATION = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["'][^"']*:xmlns:(office|table|text|calcext):1\.0["']""")
_REPEATED_ROW = re.compile(rb"""number-rows-repeated=["']([0-9]{1,20})["'][^<>]*?(/?)>""")
_LAST_TEXT = re.compile(rb"""(?s).*(?:[^>\s]</[\w.-]+:p>|value-type=["'][^s])""")
_NUMERIC = ("float", "currency", "percentage")


class Names:
    """The attributes' names, under the prefixes that this document gives them."""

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


class OdsSheet(StreamedSheet):
    def __init__(self, span: Span, names: Names, styles: NamedStyles, limits: Limits) -> None:
        super().__init__(span.size, limits)
        self._span = span
        self._names = names
        self._styles = styles

    def check_row_count(self, header_row: int) -> None:
        with parsing():
            refuse_far_rows(self._span, header_row, self._limits, _last_value, _rows_after)

    def _fill(self, grid: Grid) -> Iterator[int]:
        cells = _Cells(self._names, SheetStyles(self._styles, self._limits), grid)
        for done in cells.parser.parse(self._span.blocks()):
            grid.check_text(cells.text + cells.paragraphs)
            yield done


class _Cells:
    """The parser's handlers. They run several times a cell."""

    def __init__(self, names: Names, styles: SheetStyles, grid: Grid) -> None:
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
        count = count_in(attributes, self._names.columns_repeated)
        self._styles.add_columns(
            self._styles.last_column + 1, count, attributes.get(self._names.default_style)
        )

    def _start_row(self, attributes: Attributes) -> None:
        hidden = attributes.get(self._names.visibility) in ("collapse", "filter") or any(self._folded_groups)
        self._grid.start_row(self._grid.number + 1, hidden)
        self._row_repeats = count_in(attributes, self._names.rows_repeated)
        self._styles.row = attributes.get(self._names.default_style)
        self._column = 1
        self.text.clear()

    def _start_cell(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._cell_depth = self.parser.depth
        self._spaces = 0
        self.paragraphs.clear()

    def _start_paragraph(self, attributes: Attributes) -> None:
        if self.parser.depth == self._cell_depth + 1:
            self.text.clear()
        else:  # the text of a shape that is anchored to the cell
            self.parser.skip()

    def _start_spaces(self, attributes: Attributes) -> None:
        room = self._grid.limits.cell_characters + 1 - self._spaces
        count = min(room, count_in(attributes, self._names.spaces))
        self._spaces += count
        if count:
            self.text.append(" " * count)

    def _end_paragraph(self) -> None:
        self.paragraphs.append("".join(self.text) + "\n")

    def _end_cell(self) -> None:
        attributes, names = self._attributes, self._names
        times = count_in(attributes, names.columns_repeated)
        self._grid.put(self._column, self._cell(), times)
        if names.rows_spanned in attributes or names.columns_spanned in attributes:
            spans = count_in(attributes, names.rows_spanned), count_in(attributes, names.columns_spanned)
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
            return spelled_moment(value, converter)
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
    return found.end() if (found := _LAST_TEXT.match(data)) else -1


def _rows_after(ended: int, data: bytes) -> int:
    repeats = sum(int(count) - (not empty) for count, empty in _REPEATED_ROW.findall(data))
    return ended + count_ends(b"table-row", data) + repeats
