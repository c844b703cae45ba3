"""Read the rows of one HTML table as a browser shows them. Rows and cells need no end tags."""

import codecs
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from unicodedata import category

from importer.formats.byte_ranges import Span, refuse_far_rows
from importer.formats.cells import DATE, ERROR, SHOWN_ERROR, UNCLEAR_DIGITS, Cell
from importer.formats.grid import Grid, StreamedSheet
from importer.formats.html.markup import ENDED_BY_A_SIBLING, VOID, Markup
from importer.formats.html.visibility import Appearance, Names, StyleSheet, names_of
from importer.formats.limits import Limits
from importer.formats.links import linked
from importer.formats.number_formats import as_percentage, converter_for, number_cell, with_unit
from importer.formats.refusals import SAVE_AS, Unreadable, not_in_encoding
from importer.i18n.messages import Message

_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,3})?")
# An amount, with any signs around it: neither a date nor a time, nor a code with leading zeros.
_AMOUNT = re.compile(r"#+|[^\w/:]*(0|[1-9][0-9]{0,2}([ ,.']?[0-9]{3})*)([.,][0-9]+)?(E[-+][0-9]+)?[^\w/:]*")
# LibreOffice: the user's language, the format's, and the format in the words of that language.
_FORMAT = re.compile(r"([0-9]{1,5});(?:([0-9]{1,5});(.*))?", re.DOTALL)
_ENGLISH = 9

Attributes = dict[str, str | None]

_FEED_BYTES = 32 * 1024
_GROUPS = {"thead", "tbody", "tfoot"}
_BLOCKS = {
    *("p", "div", "li", "tr", "table", "h1", "h2", "h3", "h4", "h5", "h6"),
    *("pre", "hr", "ul", "ol", "dl", "dt"),
    *("dd", "address", "article", "aside", "blockquote", "center", "details", "summary", "figure"),
    *("figcaption", "header", "footer", "section"),
}
_STRUCK_OUT = {"del", "s", "strike"}
_TYPED_INPUTS = {"text", "number", "email", "tel", "url", "search", "date", "time", "datetime-local"}
# The last is a cell's comment, in a page saved by LibreOffice.
_NEVER_SHOWN = {"script", "style", "title", "template", "datalist", "rp", "desc", "comment"}
# How many ancestors each part of a table has. Elements nested deeper than the last are not followed.
_TABLE, _GROUP, _ROW, _CELL, _DEEPEST = 0, 1, 2, 3, 50
# The largest that the standard allows.
_MOST_ROWS_SPANNED, _MOST_COLUMNS_SPANNED = 65_534, 1000
# A footnote's mark must not become a digit of the number before it.
_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SPACE = re.compile(r"[ \t\r\n\f]+")
# White space is dropped from the text, which leaves these free to mark a line break and the edge of a block.
_BREAK, _EDGE = "\n", "\f"
# A tab is free too. It marks the edge of an element whose digits may not belong with those beside it.
_SEAM = "\t"
_DIGITS_AT_SEAM = re.compile(r"[0-9]\t++[0-9]")
_EDGES = re.compile(r"\n?[ \f]*\f[ \f]*")
# `|(?!)` changes no match. Without it, Python before 3.11.5 loses its place after a possessive group.
_EARLY_FOOT = re.compile(rb"(?is)<table(?:(?!<table|<tfoot).|(?!))*+(<tfoot(?:(?!<table).)*?)(?=<tbody)")
_LAST_TEXT = re.compile(rb"(?is).*[^>\s;](?=\s*(?:</?t[dr]\b|\Z))")


class HtmlTable(StreamedSheet):
    """The rows of one table. `spans` are its byte ranges, without any large inner tables."""

    def __init__(
        self, spans: list[Span], styles: StyleSheet, outer_elements: list[Names], limits: Limits
    ) -> None:
        super().__init__(sum(span.size for span in spans), limits)
        self._span, *self._later_spans = spans
        self._styles = styles
        self._outer_elements = outer_elements

    def check_row_count(self, header_row: int) -> None:
        # The rows of a table in a cell are not this table's, and cannot be told from them by counting.
        rest = Span(self._span.file, self._span.start + 1, self._span.end)
        if not any(b"<table" in data.lower() for data in rest.blocks()):
            refuse_far_rows(rest, header_row + 1, self._limits, _last_value, _rows_after)

    def _spans_in_shown_order(self) -> list[Span]:
        """Order the table's bytes as a browser shows them, with the foot last.

        Older HTML puts the foot before the body, where it would not be recognised as a row of totals.
        """
        span = self._span
        if not (foot := _EARLY_FOOT.match(span.head(_FEED_BYTES))):
            return [span, *self._later_spans]
        start, end = span.start + foot.start(1), span.start + foot.end(1)
        body = [replace(span, start=end), *self._later_spans]
        return [replace(span, end=start), *body, replace(span, start=start, end=end)]

    def _fill(self, grid: Grid) -> Iterator[int]:
        parser = _Parser(grid, self._styles, self._outer_elements, self.reads_links)
        decoder = codecs.getincrementaldecoder("utf-8")()
        done, waiting = 0, ""
        for data in (data for span in self._spans_in_shown_order() for data in span.blocks(_FEED_BYTES)):
            try:
                waiting += decoder.decode(data)
            except UnicodeError:
                raise not_in_encoding("utf-8") from None
            # An unfinished tag is parsed again, so the feeds double to keep time linear.
            if len(waiting) >= len(parser.rawdata):
                parser.feed(waiting)
                waiting = ""
            grid.check_text([*parser.text, parser.rawdata])
            yield (done := done + len(data))
        parser.feed(f"{waiting}</table>")
        if parser.rawdata:
            raise Unreadable(
                Message(
                    "Row {row} of this web page has a tag that never closes, which hides the rest. {cure}",
                    row=grid.number,
                    cure=SAVE_AS,
                )
            )
        parser.end_row()
        yield done


class _Parser(Markup):
    """Puts one table's visible text into a grid."""

    def __init__(
        self, grid: Grid, styles: StyleSheet, outer_elements: list[Names], reads_links: bool
    ) -> None:
        super().__init__()
        self._reads_links = reads_links
        self._link = ""  # the address of the cell's first visible link to another page
        self._grid = grid
        self._styles = styles
        self.text: list[str] = []
        self._table_depth = 0
        # The open elements as selectors know them: those around the table, its parts, and a cell's contents.
        self._ancestors: list[Names] = outer_elements + [frozenset()] * 4
        self._outer_count = len(outer_elements)
        self._open_in_cell: list[str] = []
        self._closing_marks: list[str] = []  # for each open element, what its end adds to the text
        self._input = ""  # what the cell's first form field shows
        # The depth of the outermost element that hides the current text. 0 if none hides it.
        self._hidden_depth = 0
        self._options_start = 0  # where the text of the latest drop-down starts
        self._in_row = self._group_is_hidden = self._row_is_hidden = False
        # The attributes of the open cell. None between cells.
        self._attributes: Attributes | None = None
        self._column = 0
        # For each cell with a rowspan, by its first column: its last row and its width.
        self._row_spans: dict[int, tuple[int, int]] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._table_depth += tag == "table"
        if tag == "table" and self._table_depth == 1:
            self._enter(_TABLE, tag, dict(attrs))
            self._enter(_GROUP, "tbody", {})
        elif self._table_depth > 1 or not (tag in ("td", "th", "tr") or tag in _GROUPS):
            self._start_inside_cell(tag, dict(attrs))
        elif tag in ("td", "th"):
            self._start_cell(tag, dict(attrs))
        elif tag == "tr":
            self._start_row(dict(attrs))
        else:
            self._end_group()
            self._group_is_hidden = self._enter(_GROUP, tag, dict(attrs)).unseen

    def handle_endtag(self, tag: str) -> None:
        if self._table_depth > 1 or not (tag in ("td", "th", "tr") or tag in _GROUPS):
            self._table_depth -= tag == "table"
            if tag in _BLOCKS or self._table_depth > 1:
                self._mark_edge(tag)
            self._close(tag)
        elif tag in ("td", "th"):
            self._end_cell()
        elif tag == "tr":
            self.end_row()
        else:
            self._end_group()

    def handle_data(self, data: str) -> None:
        if self._attributes is not None and not self._hidden_depth:
            is_raised = "sup" in self._open_in_cell and data.strip().isdecimal()
            self.text.append(_SPACE.sub(" ", data.translate(_SUPERSCRIPT) if is_raised else data))

    def end_row(self) -> None:
        self._end_cell()
        if self._in_row:
            self._grid.end_row()
        self._in_row = False

    def _enter(self, depth: int, tag: str, attributes: Attributes) -> Appearance:
        """Open an element that has `depth` ancestors inside the table, and return how it is shown."""
        del self._ancestors[self._outer_count + depth :]
        appearance = self._styles.appearance(tag, attributes, self._ancestors)
        self._ancestors.append(names_of(tag, attributes))
        return appearance

    def _start_inside_cell(self, tag: str, attributes: Attributes) -> None:
        """Open an element inside a cell, and note whether it hides its text or starts a new line."""
        if self._attributes is None:
            return
        if tag in ENDED_BY_A_SIBLING:
            self._close(tag, within=("table", "ul", "ol", "dl"))
        depth = _CELL + 1 + len(self._open_in_cell)
        appearance = self._enter(depth, tag, attributes)
        hides = appearance.unseen or tag in _NEVER_SHOWN
        if tag == "input" and not (hides or self._hidden_depth):
            self._input = self._input or _input_text(
                attributes, is_heading="th" in self._ancestors[self._outer_count + _CELL]
            )
        elif tag == "a" and self._reads_links and not (hides or self._hidden_depth or self._link):
            address = (attributes.get("href") or "").strip()
            self._link = "" if address.startswith("#") else address
        elif tag == "select":
            self._options_start = len(self.text)
        elif tag == "option" and "selected" in attributes:
            del self.text[self._options_start :]
        elif tag == "option":  # a drop-down shows the selected option, or else the first
            hides |= bool("".join(self.text[self._options_start :]).strip())
        mark = ""
        if not (hides or self._hidden_depth):
            self._mark_edge(tag)
            may_be_hidden = self._styles.is_incomplete and bool(attributes or tag == "span")
            if tag not in VOID and (appearance.is_block or may_be_hidden or tag in _STRUCK_OUT):
                self.text.append(mark := _EDGE if appearance.is_block else _SEAM)
        if tag not in VOID and (depth < _DEEPEST or (hides and not self._hidden_depth)):
            self._open_in_cell.append(tag)
            self._closing_marks.append(mark)
            self._hidden_depth = self._hidden_depth or depth * hides

    def _close(self, tag: str, within: Collection[str] = ()) -> None:
        """End the innermost open element of this name, unless it lies outside one of `within`."""
        for index in reversed(range(len(self._open_in_cell))):
            if self._open_in_cell[index] == tag:
                self.text += filter(None, self._closing_marks[index:])
                del self._open_in_cell[index:], self._closing_marks[index:]
                if self._hidden_depth > _CELL + index:
                    self._hidden_depth = 0
                return
            if self._open_in_cell[index] in within:
                return

    def _mark_edge(self, tag: str) -> None:
        if self._attributes is not None and not self._hidden_depth:
            if tag == "br":
                self.text.append(_BREAK)
            elif tag in _BLOCKS:
                self.text.append(_EDGE)
            elif tag in ("td", "th"):
                self.text.append(" ")

    def _start_row(self, attributes: Attributes) -> None:
        self.end_row()
        self._row_is_hidden = self._enter(_ROW, "tr", attributes).unseen or self._group_is_hidden
        self._grid.start_row(self._grid.number + 1, self._row_is_hidden)
        self._in_row, self._column = True, 1

    def _end_group(self) -> None:
        self.end_row()
        self._row_spans.clear()
        self._grid.end_merges()
        self._group_is_hidden = self._enter(_GROUP, "tbody", {}).unseen

    def _start_cell(self, tag: str, attributes: Attributes) -> None:
        self._end_cell()
        if not self._in_row:
            self._start_row({})
        appearance = self._enter(_CELL, tag, attributes)
        # A hidden row may hide each of its cells too, and must keep them in case it is imported.
        if appearance.gone and not self._row_is_hidden:
            return
        self._hidden_depth = _CELL if appearance.unseen and not self._row_is_hidden else 0
        while (above := self._row_spans.get(self._column)) and above[0] >= self._grid.number:
            self._column += above[1]
        self._attributes = attributes

    def _end_cell(self) -> None:
        if (attributes := self._attributes) is None:
            return
        grid, column = self._grid, self._column
        grid.put(column, linked(self._cell(attributes), self._link))
        rows = columns = 1
        if attributes:
            rows = _span(attributes.get("rowspan"), _MOST_ROWS_SPANNED) or _MOST_ROWS_SPANNED
            columns = _span(attributes.get("colspan"), _MOST_COLUMNS_SPANNED) or 1
        if rows > 1 and column <= grid.limits.columns:
            self._row_spans[column] = grid.number + rows - 1, columns
            grid.merge(column, rows, 1)
        self._column += columns
        self._attributes, self._hidden_depth = None, 0
        self._open_in_cell.clear()
        self._closing_marks.clear()
        self._options_start, self._input, self._link = 0, "", ""
        self.text.clear()

    def _cell(self, attributes: Attributes) -> Cell:
        pieces, is_unclear = self.text, False
        if _SEAM in pieces:
            is_unclear = bool(_DIGITS_AT_SEAM.search("".join(pieces)))
            pieces = [piece for piece in pieces if piece != _SEAM]
        shown = _joined_text(pieces) or self._input
        cell = stated_value(attributes, shown) if attributes and self._hidden_depth != _CELL else shown
        return [ERROR, UNCLEAR_DIGITS] if is_unclear and cell == shown else cell


def stated_value(attributes: Mapping[str, str | None], shown: str) -> Cell:
    """Return a cell's exact value if its attributes state one, or else the text that it shows.

    A page saved by a spreadsheet program states each number beside the rounded text.
    """
    stated = attributes.get("sdval") or attributes.get("x:num") or ""
    if (stated or "x:err" in attributes) and SHOWN_ERROR.fullmatch(shown):
        return [ERROR, shown]
    if not _NUMBER.fullmatch(stated):
        return shown
    match = _FORMAT.fullmatch(attributes.get("sdnum") or "")
    code = match and match[3]
    if code and code.upper() == "BOOLEAN":
        return "TRUE" if float(stated) else "FALSE"
    if (
        match
        and code
        and ((int(match[2]) or int(match[1])) % 1024 == _ENGLISH or "#" in code or code[0] == "0")
    ):
        cell = converter_for(code, False)(stated)
        # The page does not say which calendar it counts in, so a date is believed only if its year is shown.
        return shown if isinstance(cell, list) and cell[0] == DATE and cell[1][2:4] not in shown else cell
    if not _AMOUNT.fullmatch(shown) or _is_day_and_month(shown, stated):
        return shown
    if "%" in shown:
        return as_percentage(number_cell(stated), scaled=_is_scaled(shown, stated))
    return with_unit(number_cell(stated), "".join(sign for sign in shown if category(sign) == "Sc"))


def _is_scaled(shown: str, stated: str) -> bool:
    """Tell whether 19% stands for 0.19, as it usually does, or for a 19 whose format only adds the sign."""
    whole, _, decimals = re.sub(r"[^0-9.,]", "", shown).replace(",", ".").rpartition(".")
    points = float(f"{whole.replace('.', '')}.{decimals}" if whole else decimals)
    return abs(abs(float(stated)) * 100 - points) <= abs(abs(float(stated)) - points) or not points


def _is_day_and_month(shown: str, stated: str) -> bool:
    """Tell whether a text such as 31.01 is a date. Its stated number is then in the tens of thousands."""
    return bool(re.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}\.?", shown)) and float(stated) > 100


def _input_text(attributes: Attributes, is_heading: bool) -> str:
    """Return what a form field shows. A tick box in a heading only selects the rows below it."""
    kind = (attributes.get("type") or "text").lower()
    if kind == "checkbox" and not is_heading:
        return "TRUE" if "checked" in attributes else "FALSE"
    return (attributes.get("value") or "").strip() if kind in _TYPED_INPUTS else ""


def _joined_text(pieces: list[str]) -> str:
    text = pieces[0] if len(pieces) == 1 else re.sub(" {2,}", " ", "".join(pieces))
    if len(pieces) > 1:
        text = re.sub(" ?\n ?", "\n", _EDGES.sub("\n", text))
    return text.replace("\xa0", " ").strip()


def _span(text: str | None, most: int) -> int:
    """Read a rowspan or colspan attribute, up to `most`."""
    match = re.match(r"\s*([0-9]{1,9})", text or "")
    return min(int(match[1]), most) if match else 1


def _last_value(data: bytes) -> int:
    return match.end() if (match := _LAST_TEXT.match(data)) else -1


def _rows_after(started: int, data: bytes) -> int:
    data = data.lower()
    return started + (0 if b"<!--" in data else data.count(b"<tr>") + data.count(b"<tr "))
