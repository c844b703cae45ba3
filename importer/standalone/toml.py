"""Read resources from a TOML file. A mistake is reported under its heading, like [cities.field.contact]."""

import inspect
import os
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import importer
from importer import Bundle, Feed, Field, Inferred, Lookup, Missing, Param, Resource, SetupError


class ValueType(NamedTuple):
    """The type of value that a TOML key takes: its description for an error message, and its test."""

    wanted: str
    fits: Callable[[Any], bool]


def _all_of(container: type, *types: type) -> Callable[[Any], bool]:
    """Return a test for a list or dict whose items all have one of these types."""

    def fits(value: Any) -> bool:
        items = value.values() if isinstance(value, dict) else value
        return type(value) is container and all(type(item) in types for item in items)

    return fits


TEXT = ValueType("text in quotes", lambda value: type(value) is str)
FLAG = ValueType("true or false, without quotes", lambda value: type(value) is bool)
COUNT = ValueType("a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
NUMBER = ValueType("a number", lambda value: type(value) in (int, float))
TEXTS = ValueType('a list of texts, like ["a", "b"]', _all_of(list, str))
SECTIONS = ValueType("headings of its own, one for each name", _all_of(dict, dict))
VALUES = ValueType('columns with their values, like { status = "new" }', lambda value: type(value) is dict)
CHOICES = ValueType(
    'a list like ["s", "m"], or values with labels like { s = "Small" }',
    lambda value: _all_of(list, str, int)(value) or _all_of(dict, str)(value),
)

RESOURCE_OPTIONS = {
    **dict.fromkeys(["table", "label", "singular", "description", "record_url", "example"], TEXT),
    **dict.fromkeys(["fields", "key", "modes", "similar"], TEXTS),
    **dict.fromkeys(
        ["source_id", "bulk", "allow_invalid", "atomic", "export", "show_records", "approval"], FLAG
    ),
    **dict.fromkeys(["chunk_size", "concurrency", "max_attempts"], COUNT),
    "retention_days": NUMBER,
    **dict.fromkeys(["scope", "defaults"], VALUES),
    **dict.fromkeys(["field", "param", "feed"], SECTIONS),
    "missing": ValueType("a heading of its own, or like { set = { active = false } }", VALUES.fits),
    "can": ValueType(
        'actions with their roles, like { accept = ["manager"] }',
        lambda value: type(value) is dict and all(map(TEXTS.fits, value.values())),
    ),
}
MISSING_OPTIONS = {"set": VALUES, "restore": VALUES, "max_share": NUMBER, "delete": FLAG, "within": TEXTS}
BUNDLE_OPTIONS = {
    "parts": ValueType('sheets with their resources, like { Companies = "companies" }', _all_of(dict, str)),
    **{name: RESOURCE_OPTIONS[name] for name in ("label", "description", "approval", "feed")},
}
FEED_OPTIONS = {
    **dict.fromkeys(["source", "schedule", "timezone", "profile", "mode", "accept"], TEXT),
    **dict.fromkeys(["settle_seconds", "timeout_seconds", "overdue_hours"], NUMBER),
    **dict.fromkeys(
        ["params", "options"], ValueType('names with their values, like { job = "2" }', VALUES.fits)
    ),
    "sync": FLAG,
    "keep": TEXTS,
    "tenant": ValueType("text in quotes, or a whole number", lambda value: type(value) in (str, int)),
    "notify": ValueType("an address, or a list of them", lambda value: TEXT.fits(value) or TEXTS.fits(value)),
}

FIELD_OPTIONS = {
    **dict.fromkeys(["label", "help", "pattern", "timezone", "stored_timezone"], TEXT),
    **dict.fromkeys(["percent", "currency"], TEXT),
    **dict.fromkeys(["table", "column", "through", "separator", "plural", "into"], TEXT),
    "by": ValueType(
        "a column's name, or a list of them", lambda value: TEXT.fits(value) or TEXTS.fits(value)
    ),
    "fields": TEXTS,
    "of": ValueType(
        'a type like "integer", or a field like { type = "choice", … }',
        lambda value: type(value) in (str, dict),
    ),
    "translate": ValueType(
        'texts with what each means, like { "In stock" = "live" }', _all_of(dict, str, int, bool)
    ),
    **dict.fromkeys(["aliases", "empty_words"], TEXTS),
    **dict.fromkeys(["required", "strip_formula", "create", "virtual", "sensitive"], FLAG),
    **dict.fromkeys(["max_length", "precision", "scale"], COUNT),
    **dict.fromkeys(["minimum", "maximum", "max_change"], NUMBER),
    "choices": CHOICES,
    "scope": VALUES,
}


FIELD_TYPES = {
    name.lower(): kind
    for name, kind in inspect.getmembers(importer)
    if isinstance(kind, type) and issubclass(kind, Field) and kind not in (Field, Lookup)
}
# These lambdas, and `_param_reader`'s, enter fingerprints by their code. Rewriting one would send staged
# uploads back to Review.
VARIABLES: dict[str, Callable[[Any], Any] | None] = {
    "$actor": lambda context: context.actor.id,
    "$tenant": lambda context: context.tenant,
    "$null": None,
}


def read_resources(path: Path) -> list[Resource]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read it: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError("It is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"It is not valid TOML: {error}.") from None
    if not document:
        raise SetupError("It has no resources. 'importer scaffold TABLE' prints one for a table.")
    return [_resource(name, options) for name, options in document.items()]


def _resource(name: str, options: Any) -> Resource:
    if not isinstance(options, dict):
        raise SetupError(
            f"{name} is not under a resource's heading. Start each resource with a line like [cities]."
        )
    if "parts" in options:
        return _bundle(name, options)
    check_options(name, options, RESOURCE_OPTIONS)
    if not options.get("fields"):
        raise SetupError(f'[{name}] fields is missing. List the columns to import, like fields = ["name"].')
    params = options.pop("param", {})
    options["fields"] = _fields(name, options, params)
    options["params"] = [_param(f"{name}.param.{param}", param, section) for param, section in params.items()]
    for key in options.keys() & {"scope", "defaults"}:
        options[key] = _values(f"[{name}] {key}", options[key], params)
    if "missing" in options:
        options["missing"] = _missing(f"{name}.missing", options["missing"], params)
    feeds = options.pop("feed", {})
    options["feeds"] = [_feed(f"{name}.feed.{feed}", feed, section) for feed, section in feeds.items()]
    if "record_url" in options:
        options["record_url"] = _record_url(name, options["record_url"])
    options.setdefault("table", name)
    return Resource(name, **options)


def _bundle(name: str, options: dict[str, Any]) -> Bundle:
    check_options(name, options, BUNDLE_OPTIONS)
    feeds = [_feed(f"{name}.feed.{feed}", feed, section) for feed, section in options.pop("feed", {}).items()]
    return Bundle(name, **options, feeds=feeds)


def _fields(heading: str, options: dict[str, Any], params: Collection[str]) -> list[Any]:
    """Build the fields of a resource, or of a lookup's parent record."""
    names, overrides = options.get("fields", []), options.pop("field", {})
    for name in overrides:
        if name not in names:
            raise SetupError(
                f"[{heading}.field.{name}] {name} is not in the fields of [{heading}]. "
                f"Add it there, or mend this heading. {suggestion(name, names)}"
            )
    return [
        _field(f"{heading}.field.{name}", name, overrides[name], params) if name in overrides else name
        for name in names
    ]


def _build_list_item(heading: str, name: str, options: dict[str, Any]) -> None:
    """Replace a list field's option `of`, which names a type or declares a whole field, with that field."""
    if declared := options.get("of"):
        item = {"type": declared} if isinstance(declared, str) else {"type": "text"} | declared
        options["of"] = _field(f"{heading}.of", name, item, ())


def _field(heading: str, name: str, options: dict[str, Any], params: Collection[str]) -> Any:
    if "type" not in options:
        if "by" in options:
            raise SetupError(f'[{heading}] by belongs to a lookup. Add type = "lookup".')
        check_options(heading, options, {"type": TEXT} | options_of(*FIELD_TYPES.values()))
        _build_list_item(heading, name, options)
        return Inferred(name, **options)
    field_class = _field_class(heading, options.pop("type"), {**FIELD_TYPES, "lookup": Lookup})
    check_options(
        heading, options, options_of(field_class) | ({"field": SECTIONS} if field_class is Lookup else {})
    )
    _build_list_item(heading, name, options)
    if field_class is Lookup:
        options["fields"] = _fields(heading, options, params)
    if field_class is Lookup and "by" not in options:
        raise SetupError(f'[{heading}] by is missing. Name the column to find records by, like by = "name".')
    if "scope" in options:
        options["scope"] = _values(f"[{heading}] scope", options["scope"], params)
    with _errors_under(heading):
        return field_class(name, **options)


def _param(heading: str, name: str, options: dict[str, Any]) -> Param:
    if options.keys() <= {"fills"}:
        check_options(heading, options, {"fills": TEXT})
        return Param(name, **options)
    default_type = "choice" if "choices" in options else "text"
    field_class = _field_class(heading, options.pop("type", default_type), FIELD_TYPES)
    check_options(heading, options, {"type": TEXT, "fills": TEXT} | options_of(field_class))
    fills = options.pop("fills", None)
    _build_list_item(heading, name, options)
    with _errors_under(heading):
        return Param(field_class(name, **options), fills=fills)


def _missing(heading: str, options: dict[str, Any], params: Collection[str]) -> Missing:
    check_options(heading, options, MISSING_OPTIONS)
    for key in ("set", "restore"):
        options[key] = _values(f"[{heading}] {key}", options.get(key, {}), params)
    with _errors_under(heading):
        return Missing(**options)


def _feed(heading: str, name: str, options: dict[str, Any]) -> Feed:
    check_options(heading, options, FEED_OPTIONS)
    with _errors_under(heading):
        secrets = {
            key: _from_environment(options.get(key, blank))
            for key, blank in (("source", ""), ("options", {}))
        }
        return Feed(name, **options | secrets)


def _from_environment(value: Any) -> Any:
    """Replace each "$env.NAME" with that environment variable, so that the file need hold no secret."""
    if isinstance(value, dict):
        return {key: _from_environment(item) for key, item in value.items()}
    if not (isinstance(value, str) and value.startswith("$env.")):
        return value
    if not (secret := os.environ.get(name := value.removeprefix("$env."))):
        raise SetupError(f"{name} is not set. Set it in the environment of every process.")
    return secret


def _field_class(heading: str, name: Any, known: Mapping[str, type]) -> type:
    if not isinstance(name, str) or name not in known:
        raise SetupError(f"[{heading}] type cannot be {name!r}. {suggestion(str(name), known)}")
    return known[name]


def _values(where: str, values: dict[str, Any], params: Collection[str]) -> dict[str, Any]:
    """Replace each "$variable" with the function that gives its value for an upload."""
    variables = VARIABLES | {f"$param.{name}": _param_reader(name) for name in params}

    def value_of(column: str, value: Any) -> Any:
        if not isinstance(value, str) or not value.startswith("$"):
            return value
        if value.startswith("$$"):
            return value[1:]
        if value not in variables:
            raise SetupError(
                f"{where}.{column} cannot be {value!r}. Choose from {', '.join(variables)}, "
                "or write $$ for a plain dollar sign."
            )
        return variables[value]

    return {column: value_of(column, value) for column, value in values.items()}


def _param_reader(name: str) -> Callable[[Any], Any]:
    return lambda context: context.params.get(name)


def _record_url(heading: str, pattern: str) -> Callable[[Any], str]:
    if "{id}" not in pattern:
        raise SetupError(f"[{heading}] record_url must contain {{id}}, where the record's primary key goes.")
    return lambda record_id: pattern.replace("{id}", quote(str(record_id), safe=""))


def constructor_keywords(field_class: type) -> list[str]:
    """List the options that a field class takes, including those that it passes on to its base classes."""
    own, *bases = [vars(base)["__init__"] for base in field_class.__mro__[:-1] if "__init__" in vars(base)]
    return [
        name
        for initializer in [own, *bases[-1:]]
        for name, parameter in inspect.signature(initializer).parameters.items()
        if name not in ("self", "name") and parameter.kind is not parameter.VAR_KEYWORD
    ]


def options_of(*field_classes: type) -> dict[str, ValueType]:
    """Return the TOML keys that any of these field classes takes, each with its type of value."""
    names = [name for field_class in field_classes for name in constructor_keywords(field_class)]
    return {name: FIELD_OPTIONS[name] for name in names if name in FIELD_OPTIONS}


def check_options(heading: str, options: Mapping[str, Any], allowed: Mapping[str, ValueType]) -> None:
    """Refuse an unknown key, or a value of the wrong type, under one heading."""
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


@contextmanager
def _errors_under(heading: str) -> Iterator[None]:
    """Prefix a set-up error with its TOML heading."""
    try:
        yield
    except SetupError as error:
        raise SetupError(f"[{heading}] {error}") from error
