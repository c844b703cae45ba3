"""Tidy and quote people's text, and compare spellings for matching, suggestions and search."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from importer.i18n.messages import Message, joined

# Every kind of space, and the invisible marks that come along when text is pasted.
_PADDING = (
    " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\u200b\u200e\u200f\u2060\ufeff"
    + "".join(map(chr, [*range(0x2000, 0x200B), *range(0x202A, 0x202F)]))
)
_CONTROL_NAMES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "␀"}
_DIGIT = re.compile(r"\d")

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A whole number as a program may write a code that it took for one. A code that kept its leading zeros was
# not taken for one, and three zeros may be thousands.
WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]*)(?:\.00?)?")
ZERO_DECIMALS = (".0", ".00")

LONGEST_NAME = 200
_EXTENSION = re.compile(r"\.[A-Za-z]{3,6}\Z")
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Unicode does not split these into a letter and an accent.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
# Only these accents are dropped. The marks of other scripts, such as Japanese, are part of the spelling.
_FOLD_TABLE = str.maketrans(dict.fromkeys(map(chr, range(0x300, 0x370)), "") | _PLAIN_LETTERS)

_ACCENTS = re.compile("[\u0300-\u036f]+")  # the same accents as in _FOLD_TABLE
_UNSPLIT_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")


def tidy(text: str) -> str:
    """Strip spaces and invisible marks from both ends of the text, and normalise it to NFC."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.strip(_PADDING))


def json_text(value: Any) -> str:
    """Write JSON for a cell, with escapes only if `tidy` would otherwise change its characters."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if unicodedata.is_normalized("NFC", text) else json.dumps(value, default=str)


def ascii_digits(text: str) -> str:
    """Replace the digits of any script with 0 to 9. Superscripts and fractions are not digits."""
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def show_unstorable(text: str) -> str:
    """Replace NULs and lone surrogates, which a database cannot store, with visible stand-ins."""
    return UNSTORABLE.sub(lambda match: "␀" if match[0] == "\0" else "\ufffd", text)


def shorten_for_message(text: str, limit: int) -> str:
    """Shorten the text to fit a message, and spell out its control characters."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else _CONTROL_NAMES.get(char, f"\\u{ord(char):04x}") for char in text
    )


def quoted(text: str) -> str:
    """Put the text in quotes for a message, shortened if it is long."""
    shown = shorten_for_message(text, 60)  # a column's title or a label is still a Message, unless it was cut
    return Message("'{text}'", text=shown) if isinstance(shown, Message) else f"'{shown}'"


def list_names(names: Sequence[str], most: int) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    first = names[:most]
    shown = joined(first, ", ") if any(isinstance(name, Message) for name in first) else ", ".join(first)
    return (
        Message("{names} and {count:,} more", names=shown, count=len(names) - most) if names[most:] else shown
    )


def fold(text: str) -> str:
    """Return the text without case, spaces, accents or punctuation, so that spellings can be compared."""
    if text.isascii():
        return _NOT_ALPHANUMERIC.sub("", text.lower())
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_FOLD_TABLE)
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LNM")


def names_of_sheet(sheet: str) -> set[str]:
    """Return the folded names that a sheet answers to. A zip's member needs no folder and no extension."""
    base = sheet.rpartition("/")[2]
    return {fold(sheet), fold(base), fold(_EXTENSION.sub("", base))}


# Cached because each bad cell of a column is compared with the same candidates.
_cached_fold = lru_cache(maxsize=8192)(fold)


def closest_spellings(text: str, candidates: Iterable[str], limit: int = 3) -> list[str]:
    """Return the candidates that the text may be a misspelling of, best first."""
    if len(text) > LONGEST_NAME or not fold(text):
        return []
    from rapidfuzz import fuzz, process

    matches = process.extract(
        text,
        list(dict.fromkeys(candidates)),
        scorer=fuzz.ratio,
        processor=_cached_fold,
        limit=limit,
        score_cutoff=65,
    )
    return [candidate for candidate, score, _ in matches if score >= matches[0][1] - 10]


@lru_cache(maxsize=8192)
def _comparable_parts(text: str) -> tuple[str, str, frozenset[str]]:
    """Return the folded text, its digits, and its folded words."""
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).replace("-", ""))
    return fold(text), re.sub(r"\D", "", fold(text)), frozenset(map(fold, words))


def resembles(header: str, name: str) -> bool:
    """Say whether a header is nearly a name: a close spelling, or one has all the words of the other.

    Different digits rule it out, so "Address 1" does not resemble "Address 2".
    """
    (first, first_digits, first_words), (second, second_digits, second_words) = (
        _comparable_parts(header),
        _comparable_parts(name),
    )
    if not second or (first_digits and second_digits and first_digits != second_digits):
        return False
    from rapidfuzz import fuzz
    from rapidfuzz.distance import OSA

    if fuzz.ratio(first, second) >= 80 or (len(second) >= 4 and OSA.distance(first, second) == 1):
        return True
    shorter, longer = sorted((first_words, second_words), key=len)
    return shorter <= longer and len("".join(shorter)) >= 3


def without_accents(text: str) -> str:
    """Return the text in lower case with plain letters, so that a search for "zoe" finds "Zoë".

    Unlike `fold`, this keeps spaces and punctuation.
    """
    if text.isascii():
        return text.lower()
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", text).casefold())
    return unicodedata.normalize("NFC", _UNSPLIT_LETTER.sub(lambda match: _PLAIN_LETTERS[match[0]], letters))
