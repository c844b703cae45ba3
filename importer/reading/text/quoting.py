"""The careful reading of one row, for the quoting that `csv` would refuse or silently change."""

import re

from importer.reading.limits import SHEET_COLUMNS, Limits
from importer.reading.refusals import Unreadable, cell_too_long, too_many_columns

LINE_END = re.compile(r"\r\n?|\n")


class RowParser:
    def __init__(self, delimiter: str, limits: Limits) -> None:
        self._delimiter = delimiter
        self._limits = limits
        rest = rf"[^{re.escape(delimiter)}\r\n]*+"
        padding = "" if delimiter == " " else " *+"
        self._cell = re.compile(rf'{padding}"((?:[^"]++|"")*+)("?)({rest})|{rest}')

    def parse(self, text: str, start: int, number: int, ended: bool) -> tuple[list[str], int] | None:
        """Return the cells of the row at `start` and where the next begins, or None if it needs more text."""
        limits = self._limits
        cells: list[str] = []
        while True:
            found = self._cell.match(text, start)
            assert found  # the pattern matches the empty string
            quoted, closed, tail = found.groups()
            start = found.end()
            cell = found[0] if quoted is None or tail.strip() else quoted.replace('""', '"')
            if len(cell) > limits.cell_characters:
                if quoted and not closed and LINE_END.search(quoted):
                    raise _never_closes(number, limits)
                raise cell_too_long(limits, number)
            if start == len(text) and not ended:
                return None
            if quoted is not None and not closed:
                raise _never_closes(number)
            if tail and tail.strip():
                self._check_as_typed(quoted, tail, number)
            cells.append(cell)
            if len(cells) > limits.columns and (cell.strip() or len(cells) > SHEET_COLUMNS):
                raise too_many_columns(limits, number)
            if not text.startswith(self._delimiter, start):
                line_end = LINE_END.match(text, start)
                return cells, line_end.end() if line_end else start
            start += 1

    def _check_as_typed(self, quoted: str, tail: str, number: int) -> None:
        """`"Ace" bolt` is one cell whose quotes are part of its text. Anything murkier stops the file."""
        if LINE_END.search(quoted):
            raise _swallows_rows(number)
        more_pairs = tail[0] == " " and tail.count('"') % 2 == 0 and self._delimiter not in quoted
        if '"' in tail and not more_pairs:
            raise Unreadable(
                f'Row {number} has a quote (") inside a quoted cell, so it is unclear where the cell ends. '
                'Write each quote inside a cell twice (""), or remove it.'
            )

    def check_not_swallowing(self, lines: list[str], number: int, width: int) -> None:
        """Refuse a row of several lines when each line is a whole row by itself.

        That is what a stray quote looks like once a later row's inch mark has closed it.
        """
        if width < 2 or not (self._is_whole(lines[-1], width) and self._is_whole(lines[0], width)):
            return
        parts = "".join(lines).split('"')
        if len(parts) != 3:  # further quotes come from a program that knows how to quote
            return
        whole = [self._is_whole(line, width) for line in lines if line.strip("\r\n")]
        telling = width > 2 or len(whole) > 2 or parts[1][-1].isdigit()
        if telling and 3 * sum(whole) >= 2 * len(whole):
            raise _swallows_rows(number)

    def _is_whole(self, line: str, width: int) -> bool:
        # In prose, such as an address, a space follows the comma.
        return line.count(self._delimiter) - line.count(self._delimiter + " ") + 1 >= width


def _never_closes(number: int, limits: Limits | None = None) -> Unreadable:
    how = "never closes"
    if limits:
        how = (
            f"does not close within the limit of {limits.cell_characters:,} characters a cell "
            "(IMPORTER_MAX_CELL_CHARACTERS)"
        )
    return Unreadable(f'Row {number} opens a quote (") that {how}. Close the quote or remove it.')


def _swallows_rows(number: int) -> Unreadable:
    return Unreadable(
        f'Row {number} opens a quote (") that only closes on a later line, and seems to swallow the rows '
        "between. Close the quote or remove it. If those lines really are one cell, save the file as XLSX."
    )
