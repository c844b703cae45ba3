"""Checking the shaping and the profile's name that a person or program gave."""

from collections import Counter
from collections.abc import Iterable

from importer.errors import Refused
from importer.messages import Message
from importer.schema.fields.strings import quoted
from importer.schema.mapping import NO_PROFILE, Reading
from importer.schema.shaping import Pattern, pattern_of, translation_key

LONGEST_NAME = 100
MOST_TRANSLATIONS = 5000
MOST_NULL_WORDS = 100


def check_profile_name(name: str, option: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME or name == NO_PROFILE or not name.isprintable():
        said = Message(
            "Give the profile a name of up to {most} characters, on one line, other than a dash.",
            most=LONGEST_NAME,
        )
        raise Refused(said, option)


def check_shaping(reading: Reading) -> None:
    for text in reading.join.values():
        checked_pattern(text, "join")
    for text in reading.split.values():
        checked_pattern(text, "split")
    if sum(map(len, reading.translate.values())) > MOST_TRANSLATIONS:
        said = Message("At most {most:,} values can be translated.", most=MOST_TRANSLATIONS)
        raise Refused(said, "translate")


def checked_pattern(text: str, option: str) -> Pattern:
    try:
        pattern = pattern_of(text)
    except Refused as refusal:
        raise Refused(str(refusal), option) from None
    if option == "join" and not all(pattern.names):
        said = Message("The pattern {pattern} has braces that name no column.", pattern=quoted(text))
    elif option == "split" and not all(pattern.around[1:-1]):
        said = Message(
            "The pattern {pattern} needs some text between its names, to split at.", pattern=quoted(text)
        )
    elif option == "split" and max(Counter(filter(None, pattern.names)).values()) > 1:
        said = Message("The pattern {pattern} names a field twice.", pattern=quoted(text))
    else:
        return pattern
    raise Refused(said, option)


def translation_table(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    by_key: dict[str, tuple[str, str]] = {}
    for old, new in pairs:
        if by_key.setdefault(translation_key(old), (old.strip(), new.strip()))[1] != new.strip():
            raise Refused(
                Message("{text} is translated in two ways. Keep one.", text=quoted(old)), "translate"
            )
    return dict(by_key.values())


def null_words(words: Iterable[str]) -> list[str]:
    """Return the words that mean a blank cell, without outer spaces or repeats."""
    found = list(dict.fromkeys(filter(None, map(str.strip, words))))
    if len(found) > MOST_NULL_WORDS:
        raise Refused(Message("At most {most:,} words can mean a blank cell.", most=MOST_NULL_WORDS), "null")
    return found
