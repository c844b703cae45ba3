"""Define `Options`, which says how a file is to be read, and `Layout`, which records how it was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Final, TypeAlias

from importer.i18n.messages import Message

# Counts the known fields that a candidate header row names.
Score: TypeAlias = Callable[[Sequence[str]], int]

DELIMITERS: Final = {
    ",": Message("comma"),
    ";": Message("semicolon"),
    "\t": Message("tab"),
    "|": Message("pipe"),
}
QUOTES: Final = {"double": '"', "single": "'", "backslash": '"', "none": ""}
HIDDEN_ROWS: Final = ("skip", "keep")

NO_HEADER: Final = 0  # the `header_row` of a file that has no header

ENCODINGS: Final = {
    "utf-8": Message("Unicode (UTF-8)"),
    "utf-16": Message("Unicode (UTF-16)"),
    "utf-16-le": Message("Unicode (UTF-16 LE)"),
    "utf-16-be": Message("Unicode (UTF-16 BE)"),
    "utf-32": Message("Unicode (UTF-32)"),
    "cp1252": Message("Western European (Windows-1252)"),
    "mac-roman": Message("Western European (Mac Roman)"),
    "cp850": Message("Western European (DOS 850)"),
    "cp1250": Message("Central European (Windows-1250)"),
    "cp1251": Message("Cyrillic (Windows-1251)"),
    "cp1253": Message("Greek (Windows-1253)"),
    "cp1254": Message("Turkish (Windows-1254)"),
    "cp1255": Message("Hebrew (Windows-1255)"),
    "cp1256": Message("Arabic (Windows-1256)"),
    "cp1257": Message("Baltic (Windows-1257)"),
    "cp874": Message("Thai (Windows-874)"),
    "cp932": Message("Japanese (Shift JIS)"),
    "gb18030": Message("Simplified Chinese (GB18030)"),
    "big5hkscs": Message("Traditional Chinese (Big5)"),
    "cp949": Message("Korean (Windows-949)"),
}


def can_separate(delimiter: str) -> bool:
    return len(delimiter) == 1 and delimiter not in '"\r\n'


def delimiter_name(delimiter: str) -> str:
    return DELIMITERS.get(delimiter, repr(delimiter))


def encoding_name(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding)


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


@dataclass(frozen=True)
class Options:
    """A person's choices about how to read a file. Whatever is None is detected."""

    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    quotes: str | None = None  # a key of QUOTES. Giving it also turns off the check for stray quotes.
    hidden_rows: str | None = None  # one of HIDDEN_ROWS. With None, a hidden row is a question.
    # The encoding of earlier files like this one. It breaks a tie, and clear evidence against it raises a
    # question.
    usual_encoding: str | None = None
    others_are_read: bool = False  # the file's other sheets are read too, each as a part of a bundle


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a file was read. It is stored with the upload, so renaming an attribute needs an upgrade step."""

    format: str
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    # The visible sheets that have rows below a header, whichever was read. None in an upload from
    # release 0.1 or 0.2: only reading its file again could tell.
    filled_sheets: list[str] | None = None
    hidden_sheets: list[str] = field(default_factory=list)  # of a bundle's file; `sheets` has them too
    header_row: int
    delimiter: str | None = None
    encoding: str | None = None
    headers: list[str]
    notices: list[str] = field(default_factory=list)
    doubt: str | None = None  # a question that must be answered before the file is imported
    doubt_option: str | None = None  # the attribute of `Options` that answers it
    written_by_us: str | None = None  # "report" or "export", if Importer wrote the file
    source: str | None = None  # the system whose source ids an export has, if that has a name
    # "gzip" or "zip", where the file came in one, and which member of the zip it is.
    container: str | None = None
    member: str | None = None
    headerless: bool = False
    # Whether the header was found by its shape alone, with too few field names to be sure. False if a person
    # chose the row.
    header_guessed: bool = False
    # The header and the lines just above it, which a file made of several pages repeats.
    heading: list[list[str]] = field(default_factory=list)
    # How many cells a row may have. More means that a stray separator has shifted them. With None, as many as
    # there are headers.
    room: int | None = None
    full_rows: bool = False  # a text file's first rows have a cell for each column, as a program writes them
    # These two describe a text file's last row, and are known only after it has been read.
    cut_off: bool = False  # it has too few cells, and no line ending
    ends_its_line: bool | None = None
    accented: list[str] = field(default_factory=list)  # words that show whether the encoding is right
