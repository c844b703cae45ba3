"""Fold case and accents away, so that a search for "zoe" finds "Zoë"."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]+")  # the marks of other scripts, such as Japanese, are spelling
# Unicode does not split these into a letter and an accent.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_UNSPLIT_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")


def without_accents(text: str) -> str:
    """Return the text in lower case, with plain letters for accented ones. Spaces and punctuation stay."""
    if text.isascii():
        return text.lower()
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", text).casefold())
    return unicodedata.normalize("NFC", _UNSPLIT_LETTER.sub(lambda found: _PLAIN_LETTERS[found[0]], letters))
