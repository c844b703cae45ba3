"""Remove what was added to a file's cells to protect them from a spreadsheet program.

- Importer's own reports and exports come back as uploads, with added columns and escaped formulas.
- Other programs *guard* a code so that it keeps its zeros, by writing '00123 or ="00123".
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from importer.formats.cells import ERROR, UNCLEAR_DIGITS, UNSAVED_FORMULA, Cell, Row, text_of

# A spreadsheet runs a cell that starts with one of these as a formula, so our CSV files put a ' before it.
ESCAPED_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
SOURCE_COLUMN = "import_source"  # of an export whose source ids are those of a named system

_ESCAPES = tuple("'" + start for start in ESCAPED_STARTS)
_ADDED_COLUMNS = {"import_row", "import_status", "import_problems", "import_record_id", SOURCE_COLUMN}
_ERROR_TEXTS = {
    *("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#GETTING_DATA", "#SPILL!"),
    *("#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#ERROR!"),
    *(UNSAVED_FORMULA, UNCLEAR_DIGITS),
}

_GUARD_STARTS = frozenset("'=")
_GUARD_FORMULA = re.compile(r'="((?:[^"]|"")*+)"')
# With fewer than three digits, as in '99, the apostrophe may be part of the value. After a leading zero,
# letters may follow.
_GUARDED_NUMBER = re.compile(r"'(?=(?:\D*+\d){3})(?:0[\w./-]*+|[-+(]*+\d[\d .,()/:+E-]*+)")
_GUARDED_CODE = re.compile(r"'(?=\D*+\d)[^\s']++")


def written_by_us(headers: Sequence[str]) -> str | None:
    """Return "report" or "export" if Importer wrote the file that has these headers. Otherwise None."""
    if "import_row" not in headers:
        return None
    return "report" if "import_problems" in headers else "export"


class OwnFileRestorer:
    """Restores the original cells of a report or export that Importer wrote."""

    def __init__(self, headers: Sequence[str], escaped: bool) -> None:
        self._added = [index for index, name in enumerate(headers) if name in _ADDED_COLUMNS][::-1]
        self._source_index = headers.index(SOURCE_COLUMN) if SOURCE_COLUMN in headers else None
        self._escaped = escaped
        self._errors = _ERROR_TEXTS if written_by_us(headers) == "report" else set()

    def cells(self, cells: list[Cell]) -> list[Cell]:
        """Remove the added columns and the escapes from a row, in place, and mark its error cells again."""
        # Trim the row only if it ends in an added column. Other trailing blanks were kept on purpose, to show
        # that a stray separator shifted the cells.
        ends_in_added_column = len(cells) - 1 in self._added
        for index in self._added:
            del cells[index : index + 1]
        for index, cell in enumerate(cells):
            if isinstance(cell, str):
                if self._escaped and cell.startswith(_ESCAPES):
                    cells[index] = cell[1:]
                elif cell in self._errors:
                    cells[index] = [ERROR, cell]
        while ends_in_added_column and cells and not text_of(cells[-1]).strip():
            cells.pop()
        return cells

    def source_named_in(self, rows: Iterable[Row]) -> str | None:
        """Return the first name in the source column of these rows, which must not be restored yet."""
        if (index := self._source_index) is None:
            return None
        names = (text_of(cells[index]).strip() for _, cells in rows if index < len(cells))
        name = next(filter(None, names), "")
        return (name[1:] if self._escaped and name.startswith(_ESCAPES) else name) or None

    def rows(self, rows: Iterator[Row]) -> Iterator[Row]:
        return (row for row in rows if any(self.cells(row[1])))


def guarded_columns(rows: Iterable[Row]) -> set[int]:
    """Return the indexes of the columns in which any of these rows has a guarded number."""
    return {
        column
        for _, cells in rows
        for column, cell in enumerate(cells)
        if isinstance(cell, str) and (_GUARDED_NUMBER.fullmatch(cell) or _GUARD_FORMULA.fullmatch(cell))
    }


def remove_guards(rows: Iterator[Row], columns: set[int]) -> Iterator[Row]:
    """Remove the guards from each row's cells.

    In `columns`, which are known to be guarded, any code loses its apostrophe. Elsewhere only a number does.
    """
    for row in rows:
        for cell in row[1]:
            if cell and cell[0] in _GUARD_STARTS:
                cells = row[1]
                cells[:] = [
                    _without_guard(other, column in columns) if isinstance(other, str) else other
                    for column, other in enumerate(cells)
                ]
                if any(cells):
                    yield row
                break
        else:
            yield row


def _without_guard(cell: str, in_guarded_column: bool) -> str:
    if formula := _GUARD_FORMULA.fullmatch(cell):
        return formula[1].replace('""', '"')
    return (
        cell[1:]
        if _GUARDED_NUMBER.fullmatch(cell) or (in_guarded_column and _GUARDED_CODE.fullmatch(cell))
        else cell
    )
