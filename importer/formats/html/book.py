"""Open a web page in the encoding that it names, and offer its tables as sheets."""

import codecs
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO

import webencodings

from importer.formats.byte_ranges import Span, as_utf8, tags
from importer.formats.html.markup import Markup, ancestors_at
from importer.formats.html.table import HtmlTable
from importer.formats.html.visibility import Names, StyleSheet
from importer.formats.layout import Options, Score
from importer.formats.limits import Limits
from importer.formats.refusals import (
    SAVE_AS,
    Malformed,
    NotATable,
    Unreadable,
    not_in_encoding,
    too_many_sheets,
)
from importer.formats.sheets import MOST_SHEETS, TABLE_WORDING, Choice, choose_sheet
from importer.formats.text.encodings import SAMPLE_BYTES, Undecodable, accented_words, choose_encoding
from importer.i18n.messages import Message

_IN_CONTENT = re.compile(r"""(?i)charset\s*=\s*["']?\s*([^\s"';]+)""")
_IN_DECLARATION = re.compile(r"""xml\s[^<>]*?encoding\s*=\s*["']([^"']+)""")
# The codecs to use for some labels. A page whose label could be read as ASCII is not in UTF-16, and a browser
# reads GBK with its superset.
_READ_AS = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "cp1252", "gbk": "gb18030"}
_NEVER_READ = ("replacement", "iso-2022-kr", "hz-gb-2312")

_HEAD_BYTES = 64 * 1024
# If a table has more inner tables than this, they only lay out its cells, and are not offered as sheets.
_MOST_INNER_TABLES = 20
_DEEPEST = 100
# Older releases of webencodings give Python's codecs of these names, which lack characters.
_READ_AS |= {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}


@contextmanager
def open_html(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    """Decode a web page, and choose one of its tables."""
    whole = Span.whole(file)
    start, declared = whole.head(SAMPLE_BYTES), declared_encoding(whole.head(_HEAD_BYTES))
    encoding, doubt = choose_encoding(start, options, limits, declared, whole.blocks)
    with ExitStack() as stack:
        try:
            page = stack.enter_context(as_utf8(whole, encoding))
        except Undecodable:
            raise not_in_encoding(encoding) from None
        choice = choose_sheet(HtmlBook(page, limits), options, score, TABLE_WORDING)
        choice.encoding, choice.encoding_doubt = encoding, doubt
        # A page's label comes from its template, and may be wrong for the data in it.
        choice.sample.accented = accented_words(start, encoding)
        yield choice


@dataclass
class _Table:
    """Where one table lies in the page."""

    start: int
    # Where its end tag starts, and ends.
    end: int = 0
    after: int = 0
    inner: list["_Table"] = field(default_factory=list)
    ancestors: list[Names] = field(default_factory=list)


class HtmlBook:
    """The `Book` for a web page, whose sheets are its tables: "Table 1", "Table 2" and so on."""

    def __init__(self, page: Span, limits: Limits) -> None:
        self._limits = limits
        try:
            tables = list(_tables_to_offer(_find_tables(page)))
        except Malformed:
            raise too_many_sheets() from None
        if not tables:
            raise NotATable(Message("This is a web page (HTML) with no table in it. {cure}", cure=SAVE_AS))
        self._page = page
        head = page.head(SAMPLE_BYTES)
        self._styles = StyleSheet(head.decode(errors="replace"))
        if self._styles.has_nested_selectors:
            starts = [table.start - page.start for table in tables]
            for table, ancestors in zip(tables, ancestors_at(head, starts), strict=True):
                table.ancestors = ancestors
        self._tables = {f"Table {number}": table for number, table in enumerate(tables, 1)}
        self.sheets = dict.fromkeys(self._tables, True)

    def source(self, sheet: str) -> HtmlTable:
        """Return a table's rows, leaving out any inner table that is too large to be a cell.

        The outer table is then only the page's frame.
        """
        table = self._tables[sheet]
        large = [
            inner
            for inner in _inner_tables_to_offer(table)
            if inner.end - inner.start > self._limits.cell_characters
        ]
        starts, ends = (
            [table.start, *(min(inner.after, table.end) for inner in large)],
            [*(inner.start for inner in large), table.end],
        )
        spans = list(map(partial(Span, self._page.file), starts, ends))
        return HtmlTable(spans, self._styles, table.ancestors, self._limits)

    def close(self) -> None:
        """Do nothing: `open_html` closes the page."""


def _find_tables(page: Span) -> list[_Table]:
    """Find the page's outermost tables, each with the tables inside it."""
    opened = [whole := _Table(0)]
    for tag in tags(page, ("table", "body", "html"), html=True):
        if tag.name == "table" and not tag.closing:
            table = _Table(tag.start)
            opened[-1].inner.append(table)
            opened.append(table)
            if len(opened) > _DEEPEST or len(whole.inner) > MOST_SHEETS:
                raise Malformed
        elif tag.closing:
            for table in opened[1:][-1 if tag.name == "table" else 0 :]:
                table.end, table.after = tag.start, tag.end
                opened.pop()
    if len(opened) > 1:
        raise Unreadable(
            Message(
                "This web page (HTML) ends in the middle of a table, so rows may be missing. "
                "Download it again. If it is whole, open it in a spreadsheet program and save it as XLSX."
            )
        )
    return whole.inner


def _tables_to_offer(tables: list[_Table]) -> Iterator[_Table]:
    for table in tables:
        yield table
        yield from _tables_to_offer(_inner_tables_to_offer(table))


def _inner_tables_to_offer(table: _Table) -> list[_Table]:
    return table.inner if len(table.inner) <= _MOST_INNER_TABLES else []


def declared_encoding(head: bytes) -> str | None:
    """Return the codec for the first label that a browser knows. A byte order mark overrules them all."""
    if head.startswith(codecs.BOM_UTF8):
        return None
    labels = _EncodingLabels()
    # No label needs a character reference, and the parser fails on a very long one.
    labels.feed(head.decode("latin-1").replace("&", " "))
    for encoding in filter(None, map(webencodings.lookup, labels.in_meta + labels.in_declaration)):
        if encoding.name not in _NEVER_READ:
            return _READ_AS.get(encoding.name) or codecs.lookup(encoding.codec_info.name).name
    return None


class _EncodingLabels(Markup):
    """Collects the encodings that a page names. Labels in comments and scripts never reach its handlers."""

    def __init__(self) -> None:
        super().__init__()
        self.in_meta: list[str] = []
        self.in_declaration: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "meta":
            return
        attributes = {name: value or "" for name, value in attrs}
        if "charset" in attributes:
            self.in_meta.append(attributes["charset"].strip("\"'/;"))
        elif attributes.get("http-equiv", "").strip().lower() == "content-type":
            self.in_meta += _IN_CONTENT.findall(attributes.get("content", ""))

    def handle_pi(self, data: str) -> None:
        self.in_declaration += _IN_DECLARATION.findall(data)
