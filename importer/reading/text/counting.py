"""Counts a text file's filled rows without making their cells, so that too many are refused at once."""

import re
from contextlib import suppress

from importer.reading.limits import Limits
from importer.reading.text.decoding import Decoder, Undecodable
from importer.reading.text.dialects import Dialect

_BLOCK_BYTES = 1024**2
_END = "\n\0"


def has_more_rows_than(most: int, decoder: Decoder, dialect: Dialect, limits: Limits) -> bool:
    """In doubt it counts too few, and leaves the refusal to the reading."""
    gap, mark = re.escape(dialect.delimiter), dialect.quote
    # Each pattern starts with the quote itself, which is what makes the search for it fast.
    opens = rf"{mark}(?<=[{gap}\r\n]{mark})"
    blank = re.compile(rf"{opens}[ \t{gap * dialect.wrapped}]*+{mark}(?!{mark})")
    quoted = re.compile(rf"{opens}(?:[^{mark}]++|{mark}{mark})*+{mark}?") if mark else None
    filled = re.compile(rf"[^\s{gap}\x1a][^\r\n]*+")
    count, rest, carried = 0, "", "\n"
    with suppress(Undecodable):
        while not decoder.ended and count <= most and len(rest) <= limits.row_characters:
            text = rest + decoder.read(_BLOCK_BYTES)
            cut = len(text) if decoder.ended else max(text.rfind("\n"), text.rfind("\r")) + 1
            text, rest, carried = carried + text[:cut], text[cut:], "\n"
            if quoted and mark in text:
                text = quoted.sub("x", blank.sub("", _unpadded(text, dialect)) + _END)
                if text.endswith(_END):
                    text = text.removesuffix(_END)
                else:  # a quote is still open, and its row is counted when it ends
                    carried, count = f"\n{mark}x", count - 1
            count += filled.subn("", text)[1]
    return count > most


def _unpadded(text: str, dialect: Dialect) -> str:
    """A quote after a separator and spaces opens a cell too."""
    pads = " \t".replace(dialect.delimiter, "")
    for pad in pads:
        text = text.replace(dialect.delimiter + pad + dialect.quote, dialect.delimiter + dialect.quote)
    if any(pad + dialect.quote in text for pad in pads):
        text = re.sub(rf"([{re.escape(dialect.delimiter)}\r\n])[{pads}]++(?={dialect.quote})", r"\1", text)
    return text
