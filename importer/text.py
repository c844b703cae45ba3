"""Tidy, quote and compare people's text."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from importer.i18n.messages import Message, joined

# Tidying a cell's text, and quoting it in a message.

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


# When two spellings are the same word, and which word a slip was meant for.

LONGEST_NAME = 200
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Accents, and the letters that Unicode does not take apart. Other scripts' marks are spelling.
_PLAIN_LETTERS = str.maketrans(
    dict.fromkeys(map(chr, range(0x300, 0x370)), "")
    | {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)


def fold(text: str) -> str:
    """The text without its case, spaces, accents and punctuation."""
    if text.isascii():
        return _NOT_ALPHANUMERIC.sub("", text.lower())
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LNM")


# Each bad cell of a column is held against the same candidates.
_cached_fold = lru_cache(maxsize=8192)(fold)


def nearest(text: str, candidates: Iterable[str], limit: int = 3) -> list[str]:
    """The candidates that the text may be a slip for, best first."""
    if len(text) > LONGEST_NAME or not fold(text):
        return []
    from rapidfuzz import fuzz, process

    found = process.extract(
        text,
        list(dict.fromkeys(candidates)),
        scorer=fuzz.ratio,
        processor=_cached_fold,
        limit=limit,
        score_cutoff=65,
    )
    return [candidate for candidate, score, _ in found if score >= found[0][1] - 10]


@lru_cache(maxsize=8192)
def _parts(text: str) -> tuple[str, str, frozenset[str]]:
    """The text folded, its digits, and its words."""
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).replace("-", ""))
    return fold(text), re.sub(r"\D", "", fold(text)), frozenset(map(fold, words))


def resembles(header: str, name: str) -> bool:
    (first, first_digits, first_words), (second, second_digits, second_words) = _parts(header), _parts(name)
    if not second or (first_digits and second_digits and first_digits != second_digits):
        return False
    from rapidfuzz import fuzz
    from rapidfuzz.distance import OSA

    if fuzz.ratio(first, second) >= 80 or (len(second) >= 4 and OSA.distance(first, second) == 1):
        return True
    shorter, longer = sorted((first_words, second_words), key=len)
    return shorter <= longer and len("".join(shorter)) >= 3


# Fold case and accents away, so that a search for "zoe" finds "Zoë".

_ACCENTS = re.compile("[\u0300-\u036f]+")  # the marks of other scripts, such as Japanese, are spelling
# Unicode does not split these into a letter and an accent.
_SEARCH_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_UNSPLIT_LETTER = re.compile(f"[{''.join(_SEARCH_LETTERS)}]")


def without_accents(text: str) -> str:
    """Return the text in lower case, with plain letters for accented ones. Spaces and punctuation stay."""
    if text.isascii():
        return text.lower()
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", text).casefold())
    return unicodedata.normalize("NFC", _UNSPLIT_LETTER.sub(lambda found: _SEARCH_LETTERS[found[0]], letters))
