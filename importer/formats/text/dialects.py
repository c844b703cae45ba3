"""Describe how a text file separates and quotes its cells, and read the rows that `csv` cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from importer.formats.layout import DELIMITERS
from importer.formats.limits import SHEET_COLUMNS, Limits
from importer.formats.refusals import Unreadable, cell_too_long, too_many_columns
from importer.i18n.messages import Message, joined

_MOST_UNUSUAL = 6
# These stand inside names and values too often to be taken for a separator on shape alone.
COMMON_IN_VALUES = " _-./@()'&+:"

LINE_END = re.compile(r"\r\n?|\n")
_ENDS_IN_A_SIZE = re.compile(r"(?<![0-9])[0-9]{1,3}\Z")


@dataclass(frozen=True)
class Dialect:
    """How a text file separates and quotes its cells."""

    delimiter: str
    quote: str = '"'  # blank where quotes are ordinary characters
    trusted: bool = False  # a person said that the quotes are right
    wrapped: bool = False  # a whole line may be quoted as if it were one cell
    backslash: bool = False  # a backslash escapes a quote, a separator, a line break or itself


def usual_delimiters(head: str) -> list[str]:
    """List the usual separators worth trying. A tab that is always beside another separator is padding."""
    delimiters = [delimiter for delimiter in DELIMITERS if delimiter == "," or delimiter in head]
    if any(
        "\t" not in head.replace(f"{delimiter}\t", "").replace(f"\t{delimiter}", "") for delimiter in ",;|"
    ):
        return [delimiter for delimiter in delimiters if delimiter != "\t"]
    return delimiters


def unusual_delimiters(text: str) -> list[str]:
    """List the commonest other punctuation in a text, which might be its separator."""
    counts = Counter(
        character
        for character in text
        if not character.isalnum() and character not in (*DELIMITERS, *'"\r\n')
    )
    return [character for character, _ in counts.most_common(_MOST_UNUSUAL)]


def is_single_quoted(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether single quotes enclose the whole header, or all the text in a table of several columns."""

    def enclosed(text: str) -> bool:
        return len(text) > 1 and text[0] == text[-1] == "'"

    if header and enclosed(header[0] + header[-1]) and (len(header) == 1 or any(map(enclosed, header))):
        return True
    quoted = [[cell for cell in row if re.search(r"[^\W\d]|'", cell) and cell != "NULL"] for row in rows]
    # A separator inside the quotes has cut such a cell in two.
    return (
        len(header) > 1
        and any(len(row) > 1 and enclosed(row[0]) for row in quoted)
        and all(cell[0] == "'" or cell[-1] == "'" for row in quoted for cell in row)
    )


def quotes_mean_empty(head: str, dialect: Dialect) -> bool:
    """Tell whether "" means empty text, as opposed to a blank.

    It does not in a file from a program that quotes every cell, or all text.
    """
    if not dialect.quote or dialect.wrapped:
        return False
    quote, separator = dialect.quote, re.escape(dialect.delimiter)
    needless = re.search(
        rf"(?:^|{separator}){quote}[^{quote}{separator}\r\n]++{quote}(?:{separator}|\r|$)", head, re.MULTILINE
    )
    beside_blank = re.search(
        rf"\w{quote}{separator}(?:{separator}|\r|$)|{separator}{separator}{quote}\w", head, re.MULTILINE
    )
    return not needless or bool(beside_blank)


class RowParser:
    """Parses one row slowly and carefully, for the quoting that `csv` would refuse or silently change."""

    def __init__(self, dialect: Dialect, limits: Limits) -> None:
        self._delimiter, self._quote = dialect.delimiter, dialect.quote
        self._limits = limits
        separator, quote = re.escape(dialect.delimiter), dialect.quote
        rest = rf"[^{separator}\r\n]*+"
        padding = "[{}]".format(" \t".replace(dialect.delimiter, ""))
        inside = rf"[^{quote}]++|{quote}{quote}"
        self._escape = None
        if dialect.backslash:
            # Before any other character a backslash is text, as in C:\temp.
            escape = rf'\\(\r\n|[\\"{separator}\r\n])'
            self._escape = re.compile(escape), re.compile(rf'{escape}|"(")')
            rest = rf"(?:[^{separator}\r\n\\]++|\\\r\n|\\(?s:.)?)*+"
            inside = r'[^"\\]++|""|\\(?s:.)?'
        quoted = rf"{padding}*+{quote}((?:{inside})*+)({quote}?)({rest})" if quote else "(?!)()()()"
        self._cell = re.compile(f"{quoted}|{rest}")
        self.finds_padded_quote = re.compile(rf"(?:^|{separator}){padding}++{quote}").search

    def parse(self, text: str, start: int, number: int, ended: bool) -> tuple[list[str], int] | None:
        """Return the cells of the row at `start` and where the next begins, or None if it needs more text."""
        limits, quote = self._limits, self._quote
        cells: list[str] = []
        while True:
            match = self._cell.match(text, start)
            assert match  # the pattern matches the empty string
            quoted, closed, tail = match.groups()
            start = match.end()
            as_typed = quoted is None or tail.strip()
            if self._escape:
                cell = self._escape[not as_typed].sub(_unescaped_character, match[0] if as_typed else quoted)
            else:
                cell = match[0] if as_typed else quoted.replace(quote * 2, quote)
            if len(cell) > limits.cell_characters:
                if quoted and not closed and LINE_END.search(quoted):
                    raise _never_closes(number, quote, limits)
                raise cell_too_long(limits, number)
            if start == len(text) and not ended:
                return None
            if quoted is not None and not closed:
                self._refuse_backslash_quote(match[0], number)
                raise _never_closes(number, quote)
            if tail and tail.strip():
                self._refuse_backslash_quote(match[0], number)
                self._check_as_typed(quoted, tail, number)
            cells.append(cell)
            if len(cells) > limits.columns and (cell.strip() or len(cells) > SHEET_COLUMNS):
                raise too_many_columns(limits, number)
            if not text.startswith(self._delimiter, start):
                line_end = LINE_END.match(text, start)
                return cells, line_end.end() if line_end else start
            start += 1

    def _refuse_backslash_quote(self, cell: str, number: int) -> None:
        """Name the likely cause of a quoted cell that does not end where it should."""
        if not self._escape and self._quote == '"' and '\\"' in cell:
            message = Message(
                'Row {row} has a quote behind a backslash (\\"), so it is unclear where the cell ends. '
                "If that is how this file writes a quote inside a cell, choose backslash for its quotes.",
                row=number,
            )
            raise Unreadable(message, "quotes")

    def _check_as_typed(self, quoted: str, tail: str, number: int) -> None:
        """Check a cell that has text after its closing quote.

        `"Ace" bolt` is one cell whose quotes are part of its text. Anything less clear is refused.
        """
        quote = self._quote
        if LINE_END.search(quoted):
            raise Unreadable(
                joined([_swallows_rows(number, quote), Message("Close the quote or remove it.")])
            )
        more_pairs = tail[0] == " " and tail.count(quote) % 2 == 0 and self._delimiter not in quoted
        if quote in tail and not more_pairs:
            message = Message(
                "Row {row} has a quote ({mark}) inside a quoted cell, so it is unclear where the cell ends. "
                "Write each quote inside a cell twice ({mark}{mark}), or remove it.",
                row=number,
                mark=quote,
            )
            raise Unreadable(message)

    def check_not_swallowing(self, lines: list[str], number: int, width: int) -> None:
        """Refuse a row of several lines when each line is a whole row by itself.

        That is what a stray quote looks like once a later row's inch mark has closed it.
        """
        if not width or not (self._is_whole_row(lines[-1], width) and self._is_whole_row(lines[0], width)):
            return
        parts = "".join(lines).split(self._quote)
        if len(parts) != 3:  # further quotes come from a program that knows how to quote
            return
        whole = [self._is_whole_row(line, width) for line in lines if line.strip("\r\n")]
        if width == 1:  # any line is a whole row, so only an apparent inch mark is evidence
            is_suspect = bool(_ENDS_IN_A_SIZE.search(parts[1][-10:]))
        else:
            is_suspect = width > 2 or len(whole) > 2 or parts[1][-1:].isdigit()
        if is_suspect and 3 * sum(whole) >= 2 * len(whole):
            advice = Message(
                "Close the quote or remove it. If those lines really are one cell, "
                "say that the quotes are right."
            )
            raise Unreadable(joined([_swallows_rows(number, self._quote), advice]), "quotes")

    def quoted_empties(self, cells: list[str], text: str) -> list[int]:
        """Return the indexes of the cells that `csv` read from this text as a quoted "", and not a blank."""
        columns, start = [], 0
        for column, cell in enumerate(cells):
            if text.startswith(self._quote, start):
                start += 2 + cell.count(self._quote)
                if not cell:
                    columns.append(column)
            start += len(cell) + 1
        return columns

    def _is_whole_row(self, line: str, width: int) -> bool:
        # In prose, such as an address, a space follows the comma.
        return line.count(self._delimiter) - line.count(self._delimiter + " ") + 1 >= width


def _unescaped_character(match: re.Match[str]) -> str:
    return match[1] or '"'


def _never_closes(number: int, quote: str, limits: Limits | None = None) -> Unreadable:
    fault = Message("Row {row} opens a quote ({mark}) that never closes.", row=number, mark=quote)
    if limits:
        fault = Message(
            "Row {row} opens a quote ({mark}) that does not close within the limit of {most:,} characters "
            "a cell (IMPORTER_MAX_CELL_CHARACTERS).",
            row=number,
            mark=quote,
            most=limits.cell_characters,
        )
    return Unreadable(joined([fault, Message("Close the quote or remove it.")]))


def _swallows_rows(number: int, quote: str) -> Message:
    return Message(
        "Row {row} opens a quote ({mark}) that only closes on a later line, "
        "and seems to swallow the rows between.",
        row=number,
        mark=quote,
    )
