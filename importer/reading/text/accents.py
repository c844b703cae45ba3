"""The words by which a person can tell whether a file was read in the right encoding."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from importer.reading.layout import is_unicode

_MOST_WORDS = 6
_MOST_LOOKED_AT = 20_000
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,12}")
_LETTERS_BEFORE = re.compile(r"[A-Za-z]*\Z")
_REST_OF_WORD = re.compile(r"[A-Za-z\x80-\U0010ffff]{0,8}")


def accented_words(sample: bytes, encoding: str) -> list[str]:
    """Each has a character that those before it lack, since two encodings may differ in a single one."""
    if is_unicode(encoding):
        return []
    text = sample.decode(encoding, "ignore")
    words: list[str] = []
    seen: set[str] = set()
    for count, found in enumerate(_NOT_ASCII.finditer(text)):
        if len(words) == _MOST_WORDS or count == _MOST_LOOKED_AT:
            break
        if not seen.issuperset(found[0]):
            before = _LETTERS_BEFORE.search(text[max(0, found.start() - 12) : found.start()])
            after = _REST_OF_WORD.match(text, found.end())
            assert before and after  # both match the empty string
            words.append(before[0] + found[0] + after[0])
            seen.update(words[-1])
    return words


def read_in(texts: Sequence[str], was: str, encoding: str) -> list[str] | None:
    """The same bytes in another encoding, if it can read them."""
    with suppress(UnicodeError, LookupError):
        return [text.encode(was).decode(encoding) for text in texts]
    return None


def other_readings(words: Sequence[str], was: str, encodings: Iterable[str]) -> dict[str, list[str]]:
    """The first encoding for each other way that the words could read. Those that give letters come first."""
    readings: dict[str, list[str]] = {}
    for encoding in encodings:
        read = None if is_unicode(encoding) else read_in(words, was, encoding)
        if read and read != list(words) and read not in readings.values():
            readings[encoding] = read
    return dict(sorted(readings.items(), key=lambda each: sum(not word.isalpha() for word in each[1])))
