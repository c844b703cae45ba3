"""When two spellings are the same word, and which word a slip was meant for."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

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
