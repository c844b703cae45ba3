"""How a file is to be read, and how it was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Final, TypeAlias

# How many known fields a candidate header row names.
Score: TypeAlias = Callable[[Sequence[str]], int]

DELIMITERS: Final = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}

ENCODINGS: Final = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "utf-16-le": "Unicode (UTF-16 LE)",
    "utf-16-be": "Unicode (UTF-16 BE)",
    "utf-32": "Unicode (UTF-32)",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac Roman)",
    "cp850": "Western European (DOS 850)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}


def can_separate(delimiter: str) -> bool:
    return len(delimiter) == 1 and delimiter not in '"\r\n'


def delimiter_name(delimiter: str) -> str:
    return DELIMITERS.get(delimiter, repr(delimiter))


@dataclass(frozen=True)
class Options:
    """What a person has settled. None means detect."""

    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    format: str
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    header_row: int
    delimiter: str | None = None
    encoding: str | None = None
    headers: list[str]
    notices: list[str] = field(default_factory=list)
    doubt: str | None = None
    doubt_option: str | None = None
    written_by_us: str | None = None
    # "gzip" or "zip", where the file came in one, and which member of the zip it is.
    container: str | None = None
    member: str | None = None
