"""Read rows and shared strings with regular expressions, which is three times as fast as expat.

The patterns fit only well-formed XML in the spelling that nearly every program uses. A piece with anything
else in it, such as a formula, gives an empty result, and is left whole to the parser.
"""

import re
from functools import lru_cache
from html import unescape as without_entities
from typing import Any

from importer.formats.byte_ranges import Tag
from importer.formats.xml_stream import Attributes, attributes_of

# `|(?!)` changes no match. Without it, Python before 3.11.5 loses its place after a possessive group.
_OTHER_ATTRIBUTES = r'((?: [\w:]++="[\w .:-]*+"|(?!)){0,20}+)'
_CHARACTERS = r"[^<>&\0-\x08\x0b-\x1f\ufffe\uffff]*+"  # a parser turns a CR into a line feed
_ENTITY = "&(?:amp|lt|gt|quot|apos);"
_TEXT = rf'<t(?: xml:space="preserve")?>({_CHARACTERS}(?:{_ENTITY}{_CHARACTERS}|(?!))*+)</t>'
_ANYTHING_ELSE = "(.+)"
_IN_ROWS = re.compile(
    rf'<c r="([A-Z]++)[0-9]++"{_OTHER_ATTRIBUTES}(?:><v>([-+.\w]++)</v></c>|><is>{_TEXT}</is></c>| ?/>)'
    rf'|<row r="([0-9]++)"{_OTHER_ATTRIBUTES}>|</row>|{_ANYTHING_ELSE}',
    re.ASCII | re.DOTALL,
)
_IN_TEXTS = re.compile(rf"<si>{_TEXT}</si>|{_ANYTHING_ELSE}", re.DOTALL)


def row_parts(piece: bytes) -> list[tuple[str, ...]]:
    """Return a tuple for each cell, start of a row and end of a row in the piece.

    It holds: column letters, cell attributes, value, inline text, row number, row attributes, and "".
    """
    parts = _match_whole_piece(_IN_ROWS, piece)
    starts, ends, joints = map(piece.count, (b"<row ", b"</row>", b"</row><row "))
    if not (piece.startswith(b"<row ") and starts == ends == joints + 1):
        return []
    return [(*part[:3], without_entities(part[3]), *part[4:]) for part in parts] if b"&" in piece else parts


def texts(piece: bytes) -> list[str]:
    """Return the shared strings in the piece."""
    strings = [text for text, _ in _match_whole_piece(_IN_TEXTS, piece)]
    return list(map(without_entities, strings)) if b"&" in piece else strings


@lru_cache(maxsize=1024)
def attributes(source: str) -> Attributes:
    """Parse the attributes that follow `r` in a cell's or a row's tag."""
    return attributes_of(Tag("c", False, 0, f'<c r=""{source}>'.encode()))


def _match_whole_piece(pattern: re.Pattern[str], piece: bytes) -> list[Any]:
    try:
        matches = pattern.findall(piece.decode())
    except UnicodeDecodeError:
        return []
    return [] if matches[-1][-1] else matches
