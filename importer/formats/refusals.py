"""Define the errors that say why a file cannot be read, in words for an admin."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from importer.formats.layout import ENCODINGS
from importer.formats.limits import Limits
from importer.i18n.messages import Message

SAVE_AS = Message("Open the table in a spreadsheet program and save it as XLSX or CSV.")
UNPACK = Message("Unpack it, and upload the file that holds the table.")

# The top-level modules whose exceptions mean that a file is damaged. Add a new format's library here.
_PARSERS = {"builtins", "decimal", "gzip", "struct", "xlrd", "xml", "zipfile", "zlib"}


class Unreadable(Exception):
    """A file cannot be read, and the message tells an admin why.

    `option` names the attribute of `Options` that could make it readable. `sheets` are those to choose from.
    """

    def __init__(self, message: str, option: str | None = None, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.sheets = list(sheets)


class NotATable(Unreadable):
    """The file is empty, or of a kind that holds no table. In a zip, such a member is skipped."""


class NestedArchive(Unreadable):
    """An archive holds another archive. Only one level is unpacked."""

    def __init__(self) -> None:
        super().__init__(
            Message(
                "This archive has another archive inside it. "
                "Unpack both, and upload the file that holds the table."
            )
        )


class Malformed(Exception):
    """A parser met bytes that it could not follow. `parsing` turns this into an `Unreadable`."""


def too_large(limits: Limits) -> Unreadable:
    return Unreadable(
        Message(
            "The file is larger than the size limit of {size} (IMPORTER_MAX_FILE_BYTES). "
            "Split it into smaller files.",
            size=_size(limits.file_bytes),
        )
    )


def unpacks_too_large(limits: Limits) -> Unreadable:
    return Unreadable(
        Message(
            "The file is too large: unpacked, it is over the limit of {size} (IMPORTER_MAX_UNPACKED_BYTES). "
            "Split it into smaller files or, if it is a workbook, save the sheet as CSV.",
            size=_size(limits.unpacked_bytes),
        )
    )


def too_many_rows(limits: Limits) -> Unreadable:
    return Unreadable(
        Message(
            "The file runs past the limit of {limit:,} rows (IMPORTER_MAX_ROWS). "
            "Split it into smaller files, or delete any stray rows far below the table.",
            limit=limits.rows,
        )
    )


def too_many_columns(limits: Limits, row: int) -> Unreadable:
    return Unreadable(
        Message(
            "Row {row} runs past the limit of {limit:,} columns (IMPORTER_MAX_COLUMNS). "
            "Delete the columns that you do not need, and any stray cells far to the right.",
            row=row,
            limit=limits.columns,
        )
    )


def cell_too_long(limits: Limits, row: int) -> Unreadable:
    return Unreadable(
        Message(
            "Row {row} has a cell longer than the limit of {limit:,} characters "
            "(IMPORTER_MAX_CELL_CHARACTERS). Shorten it.",
            row=row,
            limit=limits.cell_characters,
        )
    )


def row_too_long(limits: Limits, row: int) -> Unreadable:
    return Unreadable(
        Message(
            "Row {row} is longer than the limit of {limit:,} characters a row, which follows "
            "from the limit of {cell_limit:,} a cell (IMPORTER_MAX_CELL_CHARACTERS). Shorten it.",
            row=row,
            limit=limits.row_characters,
            cell_limit=limits.cell_characters,
        )
    )


def too_many_merges() -> Unreadable:
    return Unreadable(Message("The sheet has too many merged cells. Unmerge them, or save it as CSV."))


def too_many_sheets() -> Unreadable:
    return Unreadable(
        Message("The file has too many sheets, tables or files in it. Save the one with the data by itself.")
    )


def other_format(name: Message, advice: Message = SAVE_AS) -> Unreadable:
    return NotATable(Message("This is {name}, which cannot be imported. {cure}", name=name, cure=advice))


def empty() -> Unreadable:
    return NotATable(Message("The file is empty. It needs a header row, with rows of data below it."))


def has_password() -> Unreadable:
    return Unreadable(
        Message(
            "This file is protected with a password. Open it, remove the password, "
            "and save it as XLSX or CSV."
        )
    )


def not_in_encoding(encoding: str) -> Unreadable:
    message = Message(
        "The file has characters that are not valid in the encoding {encoding}. "
        "Choose the encoding that it was saved in.",
        encoding=ENCODINGS.get(encoding, encoding),
    )
    return Unreadable(message, "encoding")


def unknown_compression() -> Unreadable:
    return Unreadable(
        Message("This file is zipped in an unusual way that cannot be read. {cure}", cure=UNPACK)
    )


def damaged_archive() -> Unreadable:
    return Unreadable(
        Message(
            "The archive or workbook is damaged or cut off, so nothing was read. Download or save it again."
        )
    )


def damaged(row: int = 0) -> Unreadable:
    advice = Message("Open it in a spreadsheet program and save it again as XLSX or CSV.")
    return Unreadable(
        Message("The workbook is damaged or incomplete at or after row {row}. {cure}", row=row, cure=advice)
        if row
        else Message("The workbook is damaged or incomplete. {cure}", cure=advice)
    )


@contextmanager
def parsing(refusal: Callable[[], Unreadable] = damaged) -> Iterator[None]:
    """Report whatever a parser raises as a damaged file. It may be nearly any built-in exception.

    A failure of the underlying stream, such as a lost database or a full disk, is raised unchanged.
    """
    try:
        yield
    except Exception as error:
        package = type(error).__module__.partition(".")[0]
        is_stream_failure = isinstance(error, OSError | MemoryError) and package == "builtins"
        if is_stream_failure or not (isinstance(error, Malformed) or package in _PARSERS):
            raise
        raise refusal() from error


def _size(count: int) -> str:
    if count >= 1024**3 and count % 1024**3 == 0:
        return Message("{count:,} GB", count=count // 1024**3)
    if count >= 1024**2 and count % 1024**2 == 0:
        return Message("{count:,} MB", count=count // 1024**2)
    return Message("{count:,} bytes", count=count)
