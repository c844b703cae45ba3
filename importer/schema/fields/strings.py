"""Tidying a cell's text, and quoting it in a message."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from importer.messages import Message, joined

# Every kind of space, and the invisible marks that come along when text is pasted.
_PADDING = (
    " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\u200b\u200e\u200f\u2060\ufeff"
    + "".join(map(chr, [*range(0x2000, 0x200B), *range(0x202A, 0x202F)]))
)
_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "␀"}
_DIGIT = re.compile(r"\d")

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def tidy(text: str) -> str:
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.strip(_PADDING))


def json_text(value: Any) -> str:
    """Write JSON for a cell, with escapes only if `tidy` would otherwise change its characters."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if unicodedata.is_normalized("NFC", text) else json.dumps(value, default=str)


def ascii_digits(text: str) -> str:
    """Digits of any script as 0 to 9. Superscripts and fractions are not digits."""
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def storable(text: str) -> str:
    return UNSTORABLE.sub(lambda found: "␀" if found[0] == "\0" else "\ufffd", text)


def visible(text: str, limit: int) -> str:
    """Shortened to fit a message, with control characters spelled out."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _NAMED.get(c, f"\\u{ord(c):04x}") for c in text)


def quoted(text: str) -> str:
    shown = visible(text, 60)  # a column's title or a label is still a Message, unless it was cut
    return Message("'{text}'", text=shown) if isinstance(shown, Message) else f"'{shown}'"


def listed(names: Sequence[str], most: int) -> str:
    first = names[:most]
    shown = joined(first, ", ") if any(isinstance(name, Message) for name in first) else ", ".join(first)
    return (
        Message("{names} and {count:,} more", names=shown, count=len(names) - most) if names[most:] else shown
    )
