"""Codes written so that a spreadsheet program keeps their zeros: '00123 and ="00123"."""

import re
from collections.abc import Iterable, Iterator

from importer.reading.cells import Row

_STARTS = frozenset("'=")
_FORMULA = re.compile(r'="((?:[^"]|"")*+)"')
# With fewer than three digits, as in '99, the apostrophe may be meant. After a zero, letters may follow.
_NUMBER = re.compile(r"'(?=(?:\D*+\d){3})(?:0[\w./-]*+|[-+(]*+\d[\d .,()/:+E-]*+)")
_CODE = re.compile(r"'(?=\D*+\d)[^\s']++")


def guarded_columns(rows: Iterable[Row]) -> set[int]:
    return {
        column
        for _, cells in rows
        for column, cell in enumerate(cells)
        if isinstance(cell, str) and (_NUMBER.fullmatch(cell) or _FORMULA.fullmatch(cell))
    }


def unguarded(rows: Iterator[Row], columns: set[int]) -> Iterator[Row]:
    """In `columns`, known to be guarded, any code loses its apostrophe. Elsewhere only a number does."""
    for row in rows:
        for cell in row[1]:
            if cell and cell[0] in _STARTS:
                cells = row[1]
                cells[:] = [
                    _bare(each, column in columns) if isinstance(each, str) else each
                    for column, each in enumerate(cells)
                ]
                if any(cells):
                    yield row
                break
        else:
            yield row


def _bare(cell: str, in_guarded_column: bool) -> str:
    if formula := _FORMULA.fullmatch(cell):
        return formula[1].replace('""', '"')
    return cell[1:] if _NUMBER.fullmatch(cell) or (in_guarded_column and _CODE.fullmatch(cell)) else cell
