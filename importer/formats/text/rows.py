"""Read and count the rows of separated text, a block at a time.

Python's `csv` reads nearly every row. `RowParser` takes the rows that `csv` would refuse or misread.
"""

import csv
import io
import re
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import accumulate, takewhile
from typing import IO, Any

from importer.formats.cells import EMPTY, Row, text_of
from importer.formats.limits import SHEET_COLUMNS, SHEET_ROWS, Limits
from importer.formats.refusals import row_too_long, too_many_rows
from importer.formats.text.dialects import Dialect, RowParser
from importer.formats.text.encodings import Decoder, Undecodable, undecodable_row

_COUNTING_BLOCK_BYTES = 1024**2
_END = "\n\0"

_BLOCK_BYTES = 64 * 1024
_COUNT_BYTES = 1024**2

# Excel obeys this first line and does not show it, so it has no row number.
SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t| ]*(\r\n?|\n|\Z)', re.IGNORECASE)


class TextSource:
    """The `Source` for separated text. The caller sets `width` and `room` once it has found the header."""

    counts_blank_rows = False

    def __init__(self, file: IO[bytes], encoding: str, dialect: Dialect, limits: Limits) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._encoding = encoding
        self._dialect = dialect
        self._limits = limits
        self._parser = RowParser(dialect, limits)
        self._decoder = Decoder(file, encoding)
        self._number = 0
        self._blanks = 0
        self._declares_separator = False
        # How many cells the last row had before its trailing blanks were trimmed.
        self.last_row_width = 0
        # The header's width, once known. It is used to notice a quote that has swallowed whole rows.
        self.width = 0
        # The header's width including unnamed columns. A row that overruns both widths keeps a trailing
        # blank, so that the overrun can still be seen after trimming.
        self.room = SHEET_COLUMNS
        self.marks_empty = False  # yield a quoted "" as an EMPTY cell
        self.quoted_by_us = False  # Importer wrote the file, so its quotes are right
        self._ends_mid_line = False

    def ending(self) -> dict[str, bool]:
        """Return the attributes of `Layout` that describe the last row. Call it after reading every row."""
        return {
            "cut_off": self._ends_mid_line and self.last_row_width < self.width,
            "ends_its_line": not self._ends_mid_line,
        }

    @property
    def bytes_read(self) -> int:
        return self._decoder.position

    def fraction(self) -> float | None:
        return min(1.0, self._decoder.position / self._size)

    def check_row_count(self, header_row: int) -> None:
        limits = self._limits
        # The quick count knows no backslashes, and could count too many. Reading still stops at the limit.
        if self._dialect.backslash or not self._has_more_lines_than(limits.rows):
            return
        again = TextSource(self._file, self._encoding, self._dialect, limits)
        above = (
            sum(1 for _ in takewhile(lambda row: row[0] <= header_row, again.rows()))
            + again._declares_separator
        )
        if has_more_rows_than(
            limits.rows + above, Decoder(self._file, self._encoding), self._dialect, limits
        ):
            raise too_many_rows(limits)

    def rows(self) -> Iterator[Row]:
        """Yield every row that has a filled cell, from the top of the file."""
        return self._unwrapped(self._rows()) if self._dialect.wrapped else self._rows()

    def _unwrapped(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Split each row that is one quoted cell into the cells that it holds."""
        for number, cells in rows:
            line = text_of(cells[0])
            parsed = self._parser.parse(line, 0, number, ended=True) if len(cells) == 1 else None
            if parsed is None or parsed[1] < len(line):
                yield number, cells
                continue
            self.last_row_width = len(parsed[0])
            if self._trim(parsed[0]):
                yield number, list(parsed[0])

    def _rows(self) -> Iterator[Row]:
        """Decode the file a block at a time and yield its rows.

        An unfinished row waits for the next block.
        """
        decoder = self._decoder
        text = ""
        while not decoder.ended:
            first = not decoder.position
            try:
                # A row that outgrows its block is parsed again, so the reads double to keep time linear.
                text += decoder.read(max(_BLOCK_BYTES, len(text)))
            except Undecodable:
                raise undecodable_row(self._encoding, self._number + 1 + text.endswith("\r")) from None
            if first and (declared := SEP_LINE.match(text)):
                text, self._declares_separator = text[declared.end() :], True
            if decoder.ended:
                text = text.rstrip("\x1a")  # the end-of-file mark of DOS programs
                cut = len(text)
                self._ends_mid_line = bool(text[max(text.rfind("\n"), text.rfind("\r")) + 1 :].strip())
            else:
                # A last CR waits, as it may be half of a CRLF.
                cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            used = yield from self._parse_block(text[:cut], decoder.ended)
            text = text[used:]
            if self._blanks > max(self._limits.rows, SHEET_ROWS):
                raise too_many_rows(self._limits)
            if len(text) > _BLOCK_BYTES:
                self._parser.parse(text, 0, self._number + 1, ended=False)  # raises at a limit
                if len(text) > self._limits.row_characters:
                    raise row_too_long(self._limits, self._number + 1)

    def _parse_block(self, text: str, ended: bool) -> Generator[Row, None, int]:
        """Yield the whole rows in `text`, and return how many characters they took.

        `csv` reads each row first. One that it refuses or may have misread goes to the careful parser.
        """
        lines = io.StringIO(text, newline="").readlines()
        needs_care = self._lines_needing_care(text, lines)
        columns, quote = self._limits.columns, self._dialect.quote
        empty = quote * 2 if self.marks_empty and quote * 2 in text else None
        quoting: dict[str, Any] = (
            {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE, "quotechar": None}
        )
        if not (needs_care or empty) and (plain := self._parse_plain_block(lines, quoting)):
            for cells in plain:
                self._number += 1
                self.last_row_width = len(cells)
                if (cells and cells[-1].strip()) or self._trim(cells):
                    yield self._number, cells  # type: ignore[misc]
            return len(text)
        starts = [0, *accumulate(map(len, lines))]
        line = 0
        while line < len(lines):
            first_line = line
            remaining = map(lines.__getitem__, range(line, len(lines)))
            reader = csv.reader(remaining, delimiter=self._dialect.delimiter, strict=True, **quoting)
            with suppress(csv.Error):
                for cells in reader:
                    after = first_line + reader.line_num
                    if line in needs_care or (len(cells) > columns and not _only_padding(cells, columns)):
                        break
                    if after > line + 1:
                        too_long = starts[after] - starts[line] > self._limits.cell_characters
                        if too_long or not needs_care.isdisjoint(range(line, after)):
                            break
                        self._check_quotes(lines[line:after], self._number + 1)
                    began, line = line, after
                    self._number += 1
                    self.last_row_width = len(cells)
                    if empty and empty in (raw := text[starts[began] : starts[after]]):
                        filled = self._trim_keeping_empties(cells, raw)
                    else:
                        filled = bool(cells and cells[-1].strip()) or self._trim(cells)
                    if filled:
                        yield self._number, cells  # type: ignore[misc]  # a cast would cost a call a row
            if line == len(lines):
                break
            parsed = self._parser.parse(text, starts[line], self._number + 1, ended)
            if parsed is None:
                break
            cells, end = parsed
            self._number += 1
            if end - starts[line] > self._limits.row_characters:
                raise row_too_long(self._limits, self._number)
            after = bisect_left(starts, end)
            if after > line + 1:
                self._check_quotes(lines[line:after], self._number)
            line = after
            self.last_row_width = len(cells)
            if self._trim(cells):
                yield self._number, list(cells)
        return starts[line]

    def _parse_plain_block(self, lines: list[str], quoting: dict[str, Any]) -> list[list[str]]:
        """Parse the usual block, in which each line is one ordinary row. For any other block, return []."""
        with suppress(csv.Error):
            rows = list(csv.reader(lines, delimiter=self._dialect.delimiter, strict=True, **quoting))
            if len(rows) == len(lines) and max(map(len, rows), default=0) <= self._limits.columns:
                return rows
        return []

    def _check_quotes(self, lines: list[str], number: int) -> None:
        if not (self._dialect.trusted or self.quoted_by_us):
            self._parser.check_not_swallowing(lines, number, self.width)

    def _lines_needing_care(self, text: str, lines: list[str]) -> set[int]:
        """Find the lines that may hold too long a cell, a quoted cell after a space, or an escape."""
        longest = min(self._limits.cell_characters, _BLOCK_BYTES)
        quote = self._dialect.quote
        padded = bool(quote) and (
            f" {quote}" in text or (self._dialect.delimiter != "\t" and f"\t{quote}" in text)
        )
        escaped = self._dialect.backslash and "\\" in text
        if not (padded or escaped) and max(map(len, lines), default=0) <= longest:
            return set()
        return {
            index
            for index, line in enumerate(lines)
            if len(line) > longest
            or (escaped and "\\" in line)
            or (padded and quote in line and self._parser.finds_padded_quote(line))
        }

    def _trim_keeping_empties(self, cells: list[str], raw: str) -> bool:
        """Trim like `_trim`, but keep a quoted "" in one of the header's columns as an EMPTY cell."""
        empties = self._parser.quoted_empties(cells[: self.width], raw)
        if not self._trim(cells):
            return False
        marked: list[Any] = cells
        for column in empties:
            marked += [""] * (column + 1 - len(marked))
            marked[column] = [EMPTY, ""]
        return True

    def _trim(self, cells: list[str]) -> bool:
        """Remove a row's trailing blanks in place, and tell whether any cell is left."""
        if not any(cells):
            cells.clear()
        del cells[self._limits.columns :]  # known by now to be blank
        while cells and not cells[-1].strip():
            cells.pop()
        if self.last_row_width > self.room >= len(cells) > self.width:
            cells += [""] * (self.room + 1 - len(cells))
        self._blanks += not cells
        return bool(cells)

    def _has_more_lines_than(self, limit: int) -> bool:
        if self._size <= 2 * limit:  # a row takes a character and a line end
            return False
        self._file.seek(0)
        lines = 0
        while lines <= limit and (data := self._file.read(_COUNT_BYTES)):
            lines += data.count(b"\n")
            if b"\r" in data:
                lines += data.count(b"\r") - data.count(b"\r\n")
        return lines > limit


def _only_padding(cells: list[str], columns: int) -> bool:
    return len(cells) <= SHEET_COLUMNS and not any(cells[columns:])


def has_more_rows_than(most: int, decoder: Decoder, dialect: Dialect, limits: Limits) -> bool:
    """Count filled rows without making their cells, so that a file with too many is refused at once.

    When in doubt this counts too few, since reading enforces the limit anyway.
    """
    separator, quote = re.escape(dialect.delimiter), dialect.quote
    # Each pattern starts with the quote itself, which is what makes the search for it fast.
    opens = rf"{quote}(?<=[{separator}\r\n]{quote})"
    blank = re.compile(rf"{opens}[ \t{separator * dialect.wrapped}]*+{quote}(?!{quote})")
    quoted = re.compile(rf"{opens}(?:[^{quote}]++|{quote}{quote})*+{quote}?") if quote else None
    filled = re.compile(rf"[^\s{separator}\x1a][^\r\n]*+")
    count, rest, carried = 0, "", "\n"
    with suppress(Undecodable):
        while not decoder.ended and count <= most and len(rest) <= limits.row_characters:
            text = rest + decoder.read(_COUNTING_BLOCK_BYTES)
            cut = len(text) if decoder.ended else max(text.rfind("\n"), text.rfind("\r")) + 1
            text, rest, carried = carried + text[:cut], text[cut:], "\n"
            if quoted and quote in text:
                text = quoted.sub("x", blank.sub("", _unpadded(text, dialect)) + _END)
                if text.endswith(_END):
                    text = text.removesuffix(_END)
                else:  # a quote is still open, and its row is counted when it ends
                    carried, count = f"\n{quote}x", count - 1
            count += filled.subn("", text)[1]
    return count > most


def _unpadded(text: str, dialect: Dialect) -> str:
    """Remove the spaces between a separator and a quote, since such a quote also opens a cell."""
    pads = " \t".replace(dialect.delimiter, "")
    for pad in pads:
        text = text.replace(dialect.delimiter + pad + dialect.quote, dialect.delimiter + dialect.quote)
    if any(pad + dialect.quote in text for pad in pads):
        text = re.sub(rf"([{re.escape(dialect.delimiter)}\r\n])[{pads}]++(?={dialect.quote})", r"\1", text)
    return text
