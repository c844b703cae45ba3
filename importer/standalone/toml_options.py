"""The keys that a resources file may have, and what each may hold."""

import inspect
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from importer import SetupError


class Kind(NamedTuple):
    wanted: str
    fits: Callable[[Any], bool]


def _all_of(container: type, *types: type) -> Callable[[Any], bool]:
    def fits(value: Any) -> bool:
        items = value.values() if isinstance(value, dict) else value
        return type(value) is container and all(type(item) in types for item in items)

    return fits


TEXT = Kind("text in quotes", lambda value: type(value) is str)
FLAG = Kind("true or false, without quotes", lambda value: type(value) is bool)
COUNT = Kind("a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
NUMBER = Kind("a number", lambda value: type(value) in (int, float))
TEXTS = Kind('a list of texts, like ["a", "b"]', _all_of(list, str))
SECTIONS = Kind("headings of its own, one for each name", _all_of(dict, dict))
VALUES = Kind('columns with their values, like { status = "new" }', lambda value: type(value) is dict)
CHOICES = Kind(
    'a list like ["s", "m"], or values with labels like { s = "Small" }',
    lambda value: _all_of(list, str, int)(value) or _all_of(dict, str)(value),
)

RESOURCE_OPTIONS = {
    **dict.fromkeys(["table", "label", "singular", "description", "record_url", "example"], TEXT),
    **dict.fromkeys(["fields", "key", "modes"], TEXTS),
    **dict.fromkeys(["bulk", "allow_invalid", "atomic", "export", "show_records", "approval"], FLAG),
    **dict.fromkeys(["chunk_size", "concurrency", "max_attempts"], COUNT),
    **dict.fromkeys(["scope", "defaults"], VALUES),
    **dict.fromkeys(["field", "param", "feed"], SECTIONS),
    "missing": Kind("a heading of its own, or like { set = { active = false } }", VALUES.fits),
}
MISSING_OPTIONS = {"set": VALUES, "restore": VALUES, "max_share": NUMBER}
FEED_OPTIONS = {
    **dict.fromkeys(["source", "schedule", "timezone", "profile", "mode", "accept"], TEXT),
    **dict.fromkeys(["settle_seconds", "timeout_seconds", "overdue_hours"], NUMBER),
    **dict.fromkeys(["params", "options"], Kind('names with their values, like { job = "2" }', VALUES.fits)),
    "sync": FLAG,
    "keep": TEXTS,
    "tenant": Kind("text in quotes, or a whole number", lambda value: type(value) in (str, int)),
    "notify": Kind("an address, or a list of them", lambda value: TEXT.fits(value) or TEXTS.fits(value)),
}

FIELD_OPTIONS = {
    **dict.fromkeys(["label", "help", "pattern", "timezone", "stored_timezone"], TEXT),
    **dict.fromkeys(["percent", "currency"], TEXT),
    **dict.fromkeys(["table", "column", "through", "separator", "plural", "into"], TEXT),
    "by": Kind("a column's name, or a list of them", lambda value: TEXT.fits(value) or TEXTS.fits(value)),
    "fields": TEXTS,
    "of": Kind(
        'a type like "integer", or a field like { type = "choice", … }',
        lambda value: type(value) in (str, dict),
    ),
    "translate": Kind(
        'texts with what each means, like { "In stock" = "live" }', _all_of(dict, str, int, bool)
    ),
    **dict.fromkeys(["aliases", "empty_words"], TEXTS),
    **dict.fromkeys(["required", "strip_formula", "create", "virtual"], FLAG),
    **dict.fromkeys(["max_length", "precision", "scale"], COUNT),
    **dict.fromkeys(["minimum", "maximum"], NUMBER),
    "choices": CHOICES,
    "scope": VALUES,
}


def keywords_of(field_class: type) -> list[str]:
    """The options that a field class takes, with those that it passes on to its base classes."""
    own, *bases = [vars(each)["__init__"] for each in field_class.__mro__[:-1] if "__init__" in vars(each)]
    return [
        name
        for initializer in [own, *bases[-1:]]
        for name, parameter in inspect.signature(initializer).parameters.items()
        if name not in ("self", "name") and parameter.kind is not parameter.VAR_KEYWORD
    ]


def options_of(*field_classes: type) -> dict[str, Kind]:
    names = [name for field_class in field_classes for name in keywords_of(field_class)]
    return {name: FIELD_OPTIONS[name] for name in names if name in FIELD_OPTIONS}


def check_options(heading: str, options: Mapping[str, Any], allowed: Mapping[str, Kind]) -> None:
    for key, value in options.items():
        if key not in allowed:
            raise SetupError(f"[{heading}] {key} is not an option here. {suggestion(key, allowed)}")
        if not allowed[key].fits(value):
            hint = ""
            if key == "fields" and isinstance(value, dict):
                hint = f" A field's options go under [{heading}.field.NAME]."
            raise SetupError(f"[{heading}] {key} must be {allowed[key].wanted}.{hint}")


def suggestion(word: str, known: Collection[str]) -> str:
    if near := get_close_matches(word.lower(), known, n=1, cutoff=0.7):
        return f"Did you mean {near[0]}?"
    return f"Choose from {', '.join(sorted(known))}."
