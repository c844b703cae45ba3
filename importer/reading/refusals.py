"""Why a file cannot be read, in words for an admin."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from importer.reading.limits import Limits

SAVE_AS = "Open the table in a spreadsheet program and save it as XLSX or CSV."


class Unreadable(Exception):
    """A message for an admin. `option` names the field of `Options` that could settle it."""

    def __init__(self, message: str, option: str | None = None, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.sheets = list(sheets)


def too_large(limits: Limits) -> Unreadable:
    return Unreadable(
        f"The file is larger than the size limit of {_size(limits.file_bytes)} (IMPORTER_MAX_FILE_BYTES). "
        "Split it into smaller files."
    )


def unpacks_too_large(limits: Limits) -> Unreadable:
    return Unreadable(
        f"The workbook is too large: unpacked, it is over the limit of {_size(limits.unpacked_bytes)} "
        "(IMPORTER_MAX_UNPACKED_BYTES). Save the sheet as CSV, or split it into smaller files."
    )


def too_many_rows(limits: Limits) -> Unreadable:
    return Unreadable(
        f"The file runs past the limit of {limits.rows:,} rows (IMPORTER_MAX_ROWS). "
        "Split it into smaller files, or delete any stray rows far below the table."
    )


def too_many_columns(limits: Limits, row: int) -> Unreadable:
    return Unreadable(
        f"Row {row} runs past the limit of {limits.columns:,} columns (IMPORTER_MAX_COLUMNS). "
        "Delete the columns that you do not need, and any stray cells far to the right."
    )


def cell_too_long(limits: Limits, row: int) -> Unreadable:
    return Unreadable(
        f"Row {row} has a cell longer than the limit of {limits.cell_characters:,} characters "
        "(IMPORTER_MAX_CELL_CHARACTERS). Shorten it."
    )


def row_too_long(limits: Limits, row: int) -> Unreadable:
    return Unreadable(
        f"Row {row} is longer than the limit of {limits.row_characters:,} characters a row, which follows "
        f"from the limit of {limits.cell_characters:,} a cell (IMPORTER_MAX_CELL_CHARACTERS). Shorten it."
    )


def other_format(name: str, cure: str = SAVE_AS) -> Unreadable:
    return Unreadable(f"This is {name}, not a CSV or Excel file that can be imported. {cure}")


def has_password() -> Unreadable:
    return Unreadable(
        "This file is protected with a password. Open it, remove the password, and save it as XLSX or CSV."
    )


def empty() -> Unreadable:
    return Unreadable("The file is empty. It needs a header row, with rows of data below it.")


def damaged(row: int = 0) -> Unreadable:
    place = f" at or after row {row}" if row else ""
    return Unreadable(
        f"The workbook is damaged or incomplete{place}. "
        "Open it in a spreadsheet program and save it again as XLSX or CSV."
    )


class Malformed(Exception):
    """A workbook's parser met bytes that it could not follow."""


@contextmanager
def parsing_workbook() -> Iterator[None]:
    """Blame the workbook for whatever its parsers raise, which may be nearly any built-in exception.

    A failure of the stream underneath, such as a lost database, is not the file's fault and passes.
    """
    try:
        yield
    except Exception as error:
        home = type(error).__module__.partition(".")[0]
        if isinstance(error, OSError | MemoryError) or not (isinstance(error, Malformed) or home in _PARSERS):
            raise
        raise damaged() from error


_PARSERS = {"builtins", "decimal", "defusedxml", "struct", "xlrd", "xml", "zipfile", "zlib"}


def _size(count: int) -> str:
    for unit, name in ((1024**3, "GB"), (1024**2, "MB")):
        if count >= unit and count % unit == 0:
            return f"{count // unit:,} {name}"
    return f"{count:,} bytes"
