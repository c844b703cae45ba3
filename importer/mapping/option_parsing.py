"""Parse and check an upload's options, as a flag, a request or a Python call gave them."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from typing import Any

from importer.errors import Refused
from importer.fields.conventional import CONVENTION_OPTIONS
from importer.fields.problems import DOUBTS, parse_keep_option
from importer.formats.layout import HIDDEN_ROWS, NO_HEADER, QUOTES, can_separate
from importer.i18n.messages import Message, joined
from importer.mapping.options import (
    EVERY_COLUMN,
    LAYOUT_OPTIONS,
    NO_PROFILE,
    UploadOptions,
    column_used_twice_message,
    columns_named,
)
from importer.mapping.transforms import Pattern, merge_translations, parse_pattern, translation_key
from importer.resources.binding import Binding
from importer.text import UNSTORABLE, quoted

LONGEST_PROFILE_NAME = 100
MOST_TRANSLATIONS = 5000
MOST_NULL_WORDS = 100
MOST_RULE_VALUES = 5000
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
    "only",
    "remove_when",
    "unpivot",
    "skip_part",  # `bundles.options` parses it
)
_SINGLE_OPTIONS = (*LAYOUT_OPTIONS, "two_digit_years", "source", "profile", "save_profile")
UPLOAD_OPTION_NAMES = (*_SINGLE_OPTIONS, *REPEATABLE_OPTIONS)
ALLOWED_WORDS = {
    "quotes": list(QUOTES),
    "hidden_rows": list(HIDDEN_ROWS),
    "two_digit_years": ["past", "future"],
}
_DELIMITER_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


def parse_whole_number(value: Any, name: str, most: int, least: int = 1) -> int:
    """Parse an option as a whole number from `least` to `most`, or raise Refused."""
    text = str(value).strip()
    if not (text.isascii() and text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise Refused(
            Message(
                "{name} must be a whole number from {least} to {most:,}.", name=name, least=least, most=most
            ),
            name,
        )
    return int(text)


def parse_text(value: Any, option: str) -> str:
    """Return a single value as the text that a person would type. Raise Refused for a list or an object."""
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


def parse_text_list(value: Any, option: str) -> list[str]:
    """Return a repeatable option's non-blank texts. It may be given as a text, a list of texts or None."""
    words = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise Refused(Message("{option} takes text, a list of texts, or an object.", option=option), option)
    return [parse_text(word, option) for word in words if word]


def parse_named_values(pairs: Any, option: str) -> dict[str, str]:
    """Parse names and their values, from a mapping or from words of the form NAME=VALUE."""
    if isinstance(pairs, Mapping):
        return {parse_text(name, option): parse_text(value, option) for name, value in pairs.items()}
    for word in (words := parse_text_list(pairs, option)):
        if "=" not in word[1:]:
            raise Refused(
                Message("{option} takes NAME=VALUE, not {word}.", option=option, word=repr(word)), option
            )
    return {word.partition("=")[0]: word.partition("=")[2] for word in words}


def check_profile_name(name: str, option: str) -> None:
    if not 0 < len(name) <= LONGEST_PROFILE_NAME or name == NO_PROFILE or not name.isprintable():
        message = Message(
            "Give the profile a name of up to {most} characters, on one line, other than a dash.",
            most=LONGEST_PROFILE_NAME,
        )
        raise Refused(message, option)


def check_column_transforms(reading: UploadOptions) -> None:
    """Raise Refused for an invalid split or join pattern, or for too many translations."""
    for text in reading.join.values():
        checked_pattern(text, "join")
    for text in reading.split.values():
        checked_pattern(text, "split")
    if sum(map(len, reading.translate.values())) > MOST_TRANSLATIONS:
        message = Message("At most {most:,} values can be translated.", most=MOST_TRANSLATIONS)
        raise Refused(message, "translate")


def checked_pattern(text: str, option: str) -> Pattern:
    """Parse a pattern for the option "split" or "join". Raise Refused if that option cannot use it."""
    try:
        pattern = parse_pattern(text)
    except Refused as refusal:
        raise Refused(str(refusal), option) from None
    if option == "join" and not all(pattern.names):
        message = Message("The pattern {pattern} has braces that name no column.", pattern=quoted(text))
    elif option == "split" and not all(pattern.around[1:-1]):
        message = Message(
            "The pattern {pattern} needs some text between its names, to split at.", pattern=quoted(text)
        )
    elif option == "split" and max(Counter(filter(None, pattern.names)).values()) > 1:
        message = Message("The pattern {pattern} names a field twice.", pattern=quoted(text))
    else:
        return pattern
    raise Refused(message, option)


def translation_table(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Build a table from (old, new) pairs. Raise Refused if a text is translated in two ways."""
    by_key: dict[str, tuple[str, str]] = {}
    for old, new in pairs:
        if by_key.setdefault(translation_key(old), (old.strip(), new.strip()))[1] != new.strip():
            raise Refused(
                Message("{text} is translated in two ways. Keep one.", text=quoted(old)), "translate"
            )
    return dict(by_key.values())


def null_words(words: Iterable[str]) -> list[str]:
    """Return the words that mean a blank cell, without outer spaces or repeats."""
    distinct = list(dict.fromkeys(filter(None, map(str.strip, words))))
    if len(distinct) > MOST_NULL_WORDS:
        raise Refused(Message("At most {most:,} words can mean a blank cell.", most=MOST_NULL_WORDS), "null")
    return distinct


def parse_upload_options(
    raw: Mapping[str, Any], onto: UploadOptions | None = None, headers: Sequence[str] = ()
) -> UploadOptions:
    """Parse the options of a command, an API request or a Python call.

    An option that is not given stays as it is in `onto`. With `headers`, a choice for a column also replaces
    an earlier choice that named the same column in another way, such as "#3" for "Email".
    """
    for name in raw.keys() - UPLOAD_OPTION_NAMES:
        raise Refused(
            Message(
                "There is no option {name}. The reading options are {known}.",
                name=repr(name),
                known=", ".join(UPLOAD_OPTION_NAMES),
            ),
            name,
        )
    previous = onto or UploadOptions()
    single = raw.keys() & _SINGLE_OPTIONS
    texts = {name: parse_text(raw[name], name) for name in single if raw[name] not in (None, "")}
    # A header row belongs to the sheet that it was chosen for.
    header_row = (
        None
        if previous.sheet and texts.get("sheet", previous.sheet) != previous.sheet
        else previous.header_row
    )
    if "header_row" in texts:
        header_row = parse_whole_number(texts["header_row"], "header_row", 2_000_000, least=NO_HEADER)
    delimiter = texts.get("delimiter")
    new = UploadOptions(
        columns=_values_by_column(raw.get("map"), "map"),
        split=_patterns(raw.get("split"), "split"),
        join=_patterns(raw.get("join"), "join"),
    )
    previous = _without_replaced_choices(previous, new, headers)
    profile = texts.get("profile", "").strip() or None
    if profile or (texts.keys() & LAYOUT_OPTIONS):
        previous = replace(
            previous, seen=None, pinned=previous.pinned if previous.profile and not profile else None
        )
    translate = _translations(raw.get("translate"))
    words: dict[str, Any] = {name: texts[name].lower() for name in ALLOWED_WORDS if name in texts}
    return replace(
        previous,
        **words,
        null=null_words(parse_text_list(raw["null"], "null")) if "null" in raw else previous.null,
        keep=parse_text_list(raw["keep"], "keep") if "keep" in raw else previous.keep,
        source=texts["source"].strip() if "source" in texts else previous.source,
        sheet=texts.get("sheet", previous.sheet),
        header_row=header_row,
        delimiter=_DELIMITER_WORDS.get(delimiter.lower(), delimiter) if delimiter else previous.delimiter,
        encoding=texts.get("encoding", previous.encoding),
        columns=previous.columns | new.columns,
        fixed=previous.fixed | parse_named_values(raw.get("fixed"), "fixed"),
        date_order=previous.date_order | _values_by_column(raw.get("date_order"), "date_order"),
        decimal=previous.decimal | _values_by_column(raw.get("decimal"), "decimal"),
        split=previous.split | new.split,
        join=previous.join | new.join,
        translate=previous.translate
        | {
            name: merge_translations(previous.translate.get(name, {}), table)
            for name, table in translate.items()
        },
        fill_down=parse_text_list(raw["fill_down"], "fill_down")
        if "fill_down" in raw
        else previous.fill_down,
        **_row_rules(raw),
        profile=profile or previous.profile,
        save_profile=texts["save_profile"].strip() if "save_profile" in texts else previous.save_profile,
        complete=previous.complete and not profile,
    )


def _row_rules(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Parse the row rules that are given. Each replaces the earlier rule of its kind."""
    rules: dict[str, Any] = {
        option: _conditions(raw[option], option) for option in ("only", "remove_when") if option in raw
    }
    if "unpivot" in raw:
        rules["unpivot"], rules["unpivot_fields"] = _unpivot(raw["unpivot"])
    return rules


def _conditions(raw: Any, option: str) -> dict[str, list[str]]:
    """Parse the values that columns must have, from COLUMN=VALUE words or from a value or list for each.

    Words are split at the first '='. A column whose name has that character is named by its position.
    """
    conditions: dict[str, list[str]] = {}
    if isinstance(raw, Mapping):
        for column, given in raw.items():
            values = given if isinstance(given, list | tuple) and given else [given]
            conditions[parse_text(column, option)] = [parse_text(value, option).strip() for value in values]
    else:
        for word in parse_text_list(raw, option):
            ((column, value),) = parse_named_values(word, option).items()
            conditions.setdefault(column.strip(), []).append(value.strip())
    return conditions


def _unpivot(raw: Any) -> tuple[list[str], list[str]]:
    """Parse words of the form A,B=FIELD:FIELD into the columns and the two fields.

    The columns are a line of CSV, so a name that has a comma goes in quotes.
    """
    columns: list[str] = []
    fields: list[str] = []
    for word in parse_text_list(raw, "unpivot"):
        listed, _, targets = word.rpartition("=")
        names = next(csv.reader([" ".join(listed.splitlines())], skipinitialspace=True), [])
        pair = [name.strip() for name in targets.split(":")]
        if not (names and all(map(str.strip, names)) and len(pair) == 2 and all(pair)):
            message = Message("unpivot takes COLUMN,COLUMN=FIELD:FIELD, not {word}.", word=repr(word))
            raise Refused(message, "unpivot")
        if fields not in ([], pair):
            raise Refused(Message("All unpivoted columns must go into the same two fields."), "unpivot")
        columns, fields = columns + [name.strip() for name in names], pair
    return columns, fields


def check_row_rules(binding: Binding, reading: UploadOptions) -> None:
    """Raise Refused for a row rule that the resource cannot follow, or that is too large."""
    if reading.remove_when and not binding.missing:
        message = Message(
            "{label} cannot remove records: it does not say what becomes of missing records.",
            label=binding.resource.label,
        )
        raise Refused(message, "remove_when")
    if len(set(reading.unpivot_fields)) == 1:
        raise Refused(Message("The header and the cell need two different fields."), "unpivot")
    for option in ("only", "remove_when"):
        if sum(map(len, getattr(reading, option).values())) > MOST_RULE_VALUES:
            raise Refused(Message("A rule has at most {most:,} values.", most=MOST_RULE_VALUES), option)


def _without_replaced_choices(
    previous: UploadOptions, new: UploadOptions, headers: Sequence[str]
) -> UploadOptions:
    """Return the previous options without the choices for a column or field that `new` replaces."""
    check_column_transforms(new)
    decided = {column for name in (*new.columns, *new.split) for column in columns_named(name, headers)}
    transformed, filled = replace(new, columns={}).filled_fields, new.filled_fields

    def is_unaffected(column: str) -> bool:
        return decided.isdisjoint(columns_named(column, headers))

    return replace(
        previous,
        columns={
            column: name
            for column, name in previous.columns.items()
            if is_unaffected(column) and name not in transformed
        },
        split={
            column: text
            for column, text in previous.split.items()
            if is_unaffected(column) and filled.isdisjoint(parse_pattern(text).names)
        },
        join={name: text for name, text in previous.join.items() if name not in filled},
    )


def _values_by_column(raw: Any, option: str) -> dict[str, str]:
    """Parse COLUMN=VALUE words. A word with no '=' applies to every column.

    Words are split at the last '=', because a column's name may contain that character.
    """
    if isinstance(raw, Mapping):
        return parse_named_values(raw, option)
    chosen: dict[str, str] = {}
    for word in parse_text_list(raw, option):
        column, _, value = word.rpartition("=")
        if option == "map" and not column:
            raise Refused(Message("map takes COLUMN=FIELD, not {word}.", word=repr(word)), option)
        if option == "map" and chosen.get(column, value.strip()) != value.strip():
            raise Refused(column_used_twice_message(column, chosen[column], value.strip()), option)
        chosen[column or EVERY_COLUMN] = value.strip() if option == "map" else value.lower()
    return chosen


def _translations(raw: Any) -> dict[str, dict[str, str]]:
    """Parse translations, from a mapping for each field or from FIELD:FROM=TO words.

    Words are split at the last '=', because a cell may contain that character.
    """
    pairs: dict[str, list[tuple[str, str]]] = {}
    if isinstance(raw, Mapping):
        for name, table in raw.items():
            if not isinstance(table, Mapping):
                raise Refused(
                    Message("translate takes an object of FROM and TO for each field."), "translate"
                )
            pairs[parse_text(name, "translate")] = list(parse_named_values(table, "translate").items())
    else:
        for word in parse_text_list(raw, "translate"):
            name, _, change = word.partition(":")
            old, equals, new = change.rpartition("=")
            if not equals:
                raise Refused(
                    Message("translate takes FIELD:FROM=TO, not {word}.", word=repr(word)), "translate"
                )
            pairs.setdefault(name.strip(), []).append((old, new))
    return {name: translation_table(field_pairs) for name, field_pairs in pairs.items()}


def _patterns(raw: Any, option: str) -> dict[str, str]:
    patterns = parse_named_values(raw, option)
    if not isinstance(raw, Mapping) and len(set(parse_text_list(raw, option))) > len(patterns):
        raise Refused(Message("{option} has two patterns for one name. Keep one.", option=option), option)
    return patterns


def check_upload_options(binding: Binding, reading: UploadOptions) -> None:
    """Check the options against the resource, and raise Refused for the first mistake.

    This may change the options in place: a lookup's last column may be named in full, as `category.name`, and
    that is replaced by the field's name.
    """
    check_column_transforms(reading)
    check_row_rules(binding, reading)
    full_names = {
        f"{name}.{relation.lookup.by_columns[-1]}": name for name, relation in binding.relations.items()
    }
    if full_names.keys() & _fields_named(reading) - binding.fields.keys():
        reading.rename_fields(full_names)
    if reading.save_profile is not None:
        check_profile_name(reading.save_profile, "save_profile")
    for _, doubt in map(parse_keep_option, reading.keep):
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
    for convention, options in CONVENTION_OPTIONS.items():
        for option in getattr(reading, convention).values():
            if option not in options:
                raise _not_among(convention, list(options), option)
    for name, allowed in ALLOWED_WORDS.items():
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


def _fields_named(reading: UploadOptions) -> set[str]:
    kept = [name for name, _ in map(parse_keep_option, reading.keep) if name]
    return {*reading.filled_fields, *reading.translate, *kept}


def _not_among(option: str, allowed: Sequence[str], value: str) -> Refused:
    message = Message(
        "{option} must be {allowed}, not {given}.",
        option=option,
        allowed=joined(allowed, " or "),
        given=repr(value),
    )
    return Refused(message, option)
