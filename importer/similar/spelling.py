"""Say when two names look alike.

A name is first reduced to its *form*: the parts that must be equal, and then its words. Two forms look alike
if those parts are equal, and the words differ only by their order, by spaces, or by one typo.
"""

import re
import unicodedata
from collections.abc import Iterable

from importer.text import ascii_digits, without_accents

# A typo counts in a word of this many letters, and in a name of this many. "Size S" is not "Size M".
_SHORTEST_WORD, _SHORTEST_NAME = 4, 5
_LONGEST_WORD = 40
# Numbers with this many digits in all are compared without their grouping, as phone numbers must be.
_GROUPED_DIGITS = 7
_DIVIDER = "\n"  # between a form's exact parts and its words

_IGNORED_WORDS = frozenset(
    [
        "the",
        "and",
        "ltd",
        "limited",
        "inc",
        "incorporated",
        "corp",
        "corporation",
        "company",
        "llc",
        "llp",
        "plc",
        "gmbh",
        "mbh",
        "sarl",
        "srl",
        "pty",
        "pte",
        "pvt",
        "ltda",
        "ооо",
    ]
)
# These also have other meanings, so they are ignored only at the end of a name.
_SHORT_SUFFIXES = frozenset(
    ["co", "lp", "ag", "kg", "ug", "se", "sa", "sas", "sl", "spa", "bv", "nv", "oy", "ab", "as", "aps", "kk"]
)
# Chinese and Japanese put no space before them.
_ATTACHED_SUFFIXES = re.compile(r"株式会社|有限会社|合同会社|\([株有]\)|(?:股份)?有限公司|주식회사")
# One letter changes the meaning of a Roman numeral, a clothing size, or a word in ideographs or Hangul.
_TAKES_NO_TYPO = re.compile(r"x{0,3}(?:ix|iv|v?i{0,3})|x+[sl]|.*[\u3400-\u9fff\uac00-\ud7a3].*")

_DOT_AFTER_INITIAL = re.compile(r"\.(?<=\b[^\W\d]\.)(?=[^\W\d]\b)")  # as in "S.A."
_LOOSE_SIGNS = re.compile(r"(?<![a-z+#])[+#]+|[+#]+(?=\w)")  # those of "C++" and "C#" stay
_NUMBER = re.compile(r"[0-9]+")
_WORD = re.compile(r"[a-z+#\x80-\U0010ffff]+")  # beyond ASCII, `_plain` has left only letters and marks


def form_of(texts: Iterable[str], exact: Iterable[str] = ()) -> str:
    """Return the form of a name that is made of these texts. `exact` holds values that must be equal."""
    words: list[str] = []
    parts = list(exact)
    for text in texts:
        own_words, numbers = _words_and_numbers(text)
        words += own_words
        parts.append(numbers)
    return f"{'|'.join(parts).strip('|')}{_DIVIDER}{' '.join(words)}"


def split_form(form: str) -> tuple[str, list[str]]:
    """Return what must be equal in a form, and its words."""
    exact, _, words = form.rpartition(_DIVIDER)
    return exact, words.split()


def is_blank(form: str) -> bool:
    """Say whether a form has nothing to compare, as that of "-" has not."""
    return form == _DIVIDER


def _words_and_numbers(text: str) -> tuple[list[str], str]:
    """Split a text into the words that count, and one text for its numbers in their order."""
    text = text.lower() if text.isascii() else _plain(text)
    if "." in text:
        text = _DOT_AFTER_INITIAL.sub("", text)
    if "+" in text or "#" in text:
        text = _LOOSE_SIGNS.sub(" ", text)
    words, runs = _WORD.findall(text.replace("'", "")), _NUMBER.findall(text)
    digits = "".join(runs)
    numbers = digits if len(digits) >= _GROUPED_DIGITS else " ".join(runs)
    if not _IGNORED_WORDS.isdisjoint(words):
        words = [word for word in words if word not in _IGNORED_WORDS] or words
    while len(words) > 1 and words[-1] in _SHORT_SUFFIXES:
        words.pop()
    return words, numbers


def _plain(text: str) -> str:
    """Drop a text's case and accents, and put a space for each sign that ASCII lacks."""
    text = without_accents(unicodedata.normalize("NFKC", text.replace("’", "'").replace("™", " ")))
    if text.isascii():
        return text
    return "".join(
        character if character.isascii() or unicodedata.category(character)[0] in "LNM" else " "
        for character in ascii_digits(_ATTACHED_SUFFIXES.sub(" ", text))
    )


def takes_typo(word: str) -> bool:
    """Say whether a word may be the longer of two that differ by a typo."""
    return _SHORTEST_WORD <= len(word) <= _LONGEST_WORD and not _TAKES_NO_TYPO.fullmatch(word)


def typos_between(first: str, second: str) -> int | None:
    """Return how many typos lie between two forms that look alike, 0 or 1. Return None if they do not."""
    from rapidfuzz.distance import OSA

    (exact, words), (other_exact, other_words) = split_form(first), split_form(second)
    if exact != other_exact:
        return None
    own, others = set(words).difference(other_words), set(other_words).difference(words)
    if not (own or others) or "".join(words) == "".join(other_words):
        return 0
    if (
        not len(own) == len(others) == 1
        or max(len("".join(words)), len("".join(other_words))) < _SHORTEST_NAME
    ):
        return None
    pair = (*own, *others)
    longest = max(map(len, pair))
    is_typo = all(takes_typo(word) for word in pair if len(word) == longest) and OSA.distance(*pair) == 1
    return 1 if is_typo else None
