"""Parse and check an upload's options, as a flag, a request or a Python call gave them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from typing import Any

from importer.errors import Refused
from importer.fields.conventional import OPTIONS
from importer.fields.problems import DOUBTS, split_keep_word
from importer.formats.layout import HIDDEN_ROWS, NO_HEADER, QUOTES, can_separate
from importer.i18n.messages import Message, joined
from importer.mapping.options import (
    EVERY_COLUMN,
    LAYOUT_OPTIONS,
    NO_PROFILE,
    Reading,
    columns_named,
    one_field_only,
)
from importer.mapping.transforms import Pattern, pattern_of, translation_key, with_translations
from importer.resources.binding import Binding
from importer.text import UNSTORABLE, quoted

# Texts and numbers, from whatever form a flag, a request or a call gave them in.


def whole_number(given: Any, name: str, most: int, least: int = 1) -> int:
    text = str(given).strip()
    if not (text.isascii() and text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise Refused(
            Message(
                "{name} must be a whole number from {least} to {most:,}.", name=name, least=least, most=most
            ),
            name,
        )
    return int(text)


def one_text(value: Any, option: str) -> str:
    """One value as a person would type it."""
    if isinstance(value, Mapping | list | tuple | set | bytes):
        raise Refused(
            Message("{option} takes text or a number here, not a list or an object.", option=option), option
        )
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    text = "" if value is None else value.name if isinstance(value, Enum) else str(value)
    if UNSTORABLE.search(text):
        raise Refused(
            Message("{option} has a hidden character that cannot be stored. Type it again.", option=option),
            option,
        )
    return text


def words_of(given: Any, option: str) -> list[str]:
    words = [given] if isinstance(given, str) else [] if given is None else given
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise Refused(Message("{option} takes text, a list of texts, or an object.", option=option), option)
    return [one_text(word, option) for word in words if word]


def named_values(given: Any, option: str) -> dict[str, str]:
    """From a mapping, or from words of the form NAME=VALUE."""
    if isinstance(given, Mapping):
        return {one_text(name, option): one_text(value, option) for name, value in given.items()}
    for word in (words := words_of(given, option)):
        if "=" not in word[1:]:
            raise Refused(
                Message("{option} takes NAME=VALUE, not {word}.", option=option, word=repr(word)), option
            )
    return {word.partition("=")[0]: word.partition("=")[2] for word in words}


# Checking the shaping and the profile's name that a person or program gave.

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


# Parsing and checking the options that say how a file is read.

REPEATABLE_OPTIONS = (
    "map",
    "fixed",
    "date_order",
    "decimal",
    "translate",
    "split",
    "join",
    "fill_down",
    "null",
    "keep",
)
_SINGLE_OPTIONS = (*LAYOUT_OPTIONS, "two_digit_years", "profile", "save_profile")
READING_OPTIONS = (*_SINGLE_OPTIONS, *REPEATABLE_OPTIONS)
_ALLOWED_WORDS = {
    "quotes": list(QUOTES),
    "hidden_rows": list(HIDDEN_ROWS),
    "two_digit_years": ["past", "future"],
}
_DELIMITER_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


def parse_reading(
    given: Mapping[str, Any], onto: Reading | None = None, headers: Sequence[str] = ()
) -> Reading:
    """A Reading from the words of the command line, the API and Python.

    The rest stays as in `onto`. With `headers`, a choice for a column replaces one under its other name.
    """
    for name in given.keys() - READING_OPTIONS:
        raise Refused(
            Message(
                "There is no option {name}. The reading options are {known}.",
                name=repr(name),
                known=", ".join(READING_OPTIONS),
            ),
            name,
        )
    was = onto or Reading()
    single = given.keys() & _SINGLE_OPTIONS
    text = {name: one_text(given[name], name) for name in single if given[name] not in (None, "")}
    # A header row belongs to the sheet that it was chosen for.
    header_row = None if was.sheet and text.get("sheet", was.sheet) != was.sheet else was.header_row
    if "header_row" in text:
        header_row = whole_number(text["header_row"], "header_row", 2_000_000, least=NO_HEADER)
    delimiter = text.get("delimiter")
    anew = Reading(
        columns=_by_column(given.get("map"), "map"),
        split=_patterns(given.get("split"), "split"),
        join=_patterns(given.get("join"), "join"),
    )
    was = _making_room(was, anew, headers)
    profile = text.get("profile", "").strip() or None
    if profile or (text.keys() & LAYOUT_OPTIONS):
        was = replace(was, seen=None, pinned=was.pinned if was.profile and not profile else None)
    translate = _translations(given.get("translate"))
    words: dict[str, Any] = {name: text[name].lower() for name in _ALLOWED_WORDS if name in text}
    return replace(
        was,
        **words,
        null=null_words(words_of(given["null"], "null")) if "null" in given else was.null,
        keep=words_of(given["keep"], "keep") if "keep" in given else was.keep,
        sheet=text.get("sheet", was.sheet),
        header_row=header_row,
        delimiter=_DELIMITER_WORDS.get(delimiter.lower(), delimiter) if delimiter else was.delimiter,
        encoding=text.get("encoding", was.encoding),
        columns=was.columns | anew.columns,
        fixed=was.fixed | named_values(given.get("fixed"), "fixed"),
        date_order=was.date_order | _by_column(given.get("date_order"), "date_order"),
        decimal=was.decimal | _by_column(given.get("decimal"), "decimal"),
        split=was.split | anew.split,
        join=was.join | anew.join,
        translate=was.translate
        | {name: with_translations(was.translate.get(name, {}), table) for name, table in translate.items()},
        fill_down=words_of(given["fill_down"], "fill_down") if "fill_down" in given else was.fill_down,
        profile=profile or was.profile,
        save_profile=text["save_profile"].strip() if "save_profile" in text else was.save_profile,
        complete=was.complete and not profile,
    )


def _making_room(was: Reading, anew: Reading, headers: Sequence[str]) -> Reading:
    """Without the earlier choices that new ones replace, for a column or for a field."""
    check_shaping(anew)
    decided = {column for name in (*anew.columns, *anew.split) for column in columns_named(name, headers)}
    shaped, fed = replace(anew, columns={}).fed, anew.fed

    def stands(column: str) -> bool:
        return decided.isdisjoint(columns_named(column, headers))

    return replace(
        was,
        columns={
            column: name for column, name in was.columns.items() if stands(column) and name not in shaped
        },
        split={
            column: text
            for column, text in was.split.items()
            if stands(column) and fed.isdisjoint(pattern_of(text).names)
        },
        join={name: text for name, text in was.join.items() if name not in fed},
    )


def _by_column(given: Any, option: str) -> dict[str, str]:
    """A column's name may hold '=', so these split at the last one. With none, a word is for every column."""
    if isinstance(given, Mapping):
        return named_values(given, option)
    chosen: dict[str, str] = {}
    for word in words_of(given, option):
        column, _, value = word.rpartition("=")
        if option == "map" and not column:
            raise Refused(Message("map takes COLUMN=FIELD, not {word}.", word=repr(word)), option)
        if option == "map" and chosen.get(column, value.strip()) != value.strip():
            raise Refused(one_field_only(column, chosen[column], value.strip()), option)
        chosen[column or EVERY_COLUMN] = value.strip() if option == "map" else value.lower()
    return chosen


def _translations(given: Any) -> dict[str, dict[str, str]]:
    """From a mapping for each field, or from words, which split at the last '=': a cell may hold one."""
    pairs: dict[str, list[tuple[str, str]]] = {}
    if isinstance(given, Mapping):
        for name, table in given.items():
            if not isinstance(table, Mapping):
                raise Refused(
                    Message("translate takes an object of FROM and TO for each field."), "translate"
                )
            pairs[one_text(name, "translate")] = list(named_values(table, "translate").items())
    else:
        for word in words_of(given, "translate"):
            name, _, change = word.partition(":")
            old, equals, new = change.rpartition("=")
            if not equals:
                raise Refused(
                    Message("translate takes FIELD:FROM=TO, not {word}.", word=repr(word)), "translate"
                )
            pairs.setdefault(name.strip(), []).append((old, new))
    return {name: translation_table(each) for name, each in pairs.items()}


def _patterns(given: Any, option: str) -> dict[str, str]:
    patterns = named_values(given, option)
    if not isinstance(given, Mapping) and len(set(words_of(given, option))) > len(patterns):
        raise Refused(Message("{option} has two patterns for one name. Keep one.", option=option), option)
    return patterns


def check_reading(binding: Binding, reading: Reading) -> None:
    """A lookup's last column may be named in full, as `category.name`. That becomes the field's name."""
    check_shaping(reading)
    in_full = {f"{name}.{each.lookup.by_columns[-1]}": name for name, each in binding.relations.items()}
    if in_full.keys() & _fields_named(reading) - binding.fields.keys():
        reading.rename_fields(in_full)
    if reading.save_profile is not None:
        check_profile_name(reading.save_profile, "save_profile")
    for _, doubt in map(split_keep_word, reading.keep):
        if doubt not in DOUBTS:
            raise _not_among("keep", list(DOUBTS), doubt)
    for name in sorted(_fields_named(reading)):
        if name not in binding.fields:
            raise Refused(
                Message(
                    "There is no field {name}. The fields are {known}.",
                    name=repr(name),
                    known=", ".join(binding.fields),
                ),
                "map",
            )
    for convention, options in OPTIONS.items():
        for option in getattr(reading, convention).values():
            if option not in options:
                raise _not_among(convention, list(options), option)
    for name, allowed in _ALLOWED_WORDS.items():
        if getattr(reading, name) not in (None, *allowed):
            raise _not_among(name, allowed, getattr(reading, name))
    if reading.delimiter is not None and not can_separate(reading.delimiter):
        message = Message(
            "The delimiter must be one character other than a quote, or comma, semicolon, tab or pipe."
        )
        raise Refused(message, "delimiter")
    try:
        "".encode(reading.encoding or "utf-8")
    except (LookupError, ValueError):
        raise Refused(
            Message("There is no encoding called {name}.", name=repr(reading.encoding)), "encoding"
        ) from None


def _fields_named(reading: Reading) -> set[str]:
    kept = [name for name, _ in map(split_keep_word, reading.keep) if name]
    return {*reading.fed, *reading.translate, *kept}


def _not_among(option: str, allowed: Sequence[str], given: str) -> Refused:
    message = Message(
        "{option} must be {allowed}, not {given}.",
        option=option,
        allowed=joined(allowed, " or "),
        given=repr(given),
    )
    return Refused(message, option)
