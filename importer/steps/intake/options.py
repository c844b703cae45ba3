"""Checking what a person or program chose for an upload."""

from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from importer.errors import Refused
from importer.reading import DELIMITERS
from importer.schema.binding import Binding
from importer.schema.context import Actor
from importer.schema.conventions import OPTIONS
from importer.schema.fields.strings import UNSTORABLE
from importer.schema.mapping import EVERY_COLUMN, Reading
from importer.schema.resource import TUNING_LIMITS
from importer.steps.runtime.services import Site

READING_OPTIONS = ("sheet", "header_row", "delimiter", "encoding", "map", "fixed", "date_order", "decimal")
_DELIMITER_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


def check_resource(site: Site, name: str, actor: Actor | None = None) -> None:
    """With an actor, it must also be one that they may use."""
    known = site.resources_for(actor) if actor else site.resources
    if name not in known:
        raise Refused(f"There is no resource {name!r}. Choose from: {', '.join(known)}.", "resource_type")


def check_mode(binding: Binding, mode: str | None) -> str:
    modes = binding.resource.modes
    if mode and mode not in modes:
        raise Refused(f"{binding.resource.label} has no mode {mode!r}. Choose {' or '.join(modes)}.", "mode")
    return mode or modes[0]


def check_tuning(binding: Binding, tuning: Mapping[str, Any]) -> dict[str, int]:
    """Concurrency may be lowered for an upload, never raised."""
    checked = {}
    for name, most in TUNING_LIMITS.items():
        if tuning.get(name) not in (None, ""):
            checked[name] = whole_number(tuning[name], name, most)
    if "concurrency" in checked:
        checked["concurrency"] = min(checked["concurrency"], binding.resource.concurrency)
    return checked


def whole_number(given: Any, name: str, most: int, least: int = 1) -> int:
    text = str(given).strip()
    if not (text.isascii() and text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise Refused(f"{name} must be a whole number from {least} to {most:,}.", name)
    return int(text)


def parse_reading(given: Mapping[str, Any], onto: Reading | None = None) -> Reading:
    """A Reading from the words of the command line, the API and Python. The rest stays as in `onto`."""
    for name in given.keys() - READING_OPTIONS:
        raise Refused(
            f"There is no option {name!r}. The reading options are {', '.join(READING_OPTIONS)}.", name
        )
    was = onto or Reading()
    single = given.keys() & {"sheet", "header_row", "delimiter", "encoding"}
    text = {name: one_text(given[name], name) for name in single if given[name] not in (None, "")}
    header_row = whole_number(text["header_row"], "header_row", 2_000_000) if "header_row" in text else None
    delimiter = text.get("delimiter")
    return Reading(
        sheet=text.get("sheet", was.sheet),
        header_row=header_row or was.header_row,
        delimiter=_DELIMITER_WORDS.get(delimiter.lower(), delimiter) if delimiter else was.delimiter,
        encoding=text.get("encoding", was.encoding),
        columns=was.columns | _by_column(given.get("map"), "map"),
        fixed=was.fixed | named_values(given.get("fixed"), "fixed"),
        date_order=was.date_order | _by_column(given.get("date_order"), "date_order"),
        decimal=was.decimal | _by_column(given.get("decimal"), "decimal"),
    )


def one_text(value: Any, option: str) -> str:
    """One value as a person would type it."""
    if isinstance(value, Mapping | list | tuple | set | bytes):
        raise Refused(f"{option} takes text or a number here, not a list or an object.", option)
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    text = "" if value is None else value.name if isinstance(value, Enum) else str(value)
    if UNSTORABLE.search(text):
        raise Refused(f"{option} has a hidden character that cannot be stored. Type it again.", option)
    return text


def _words(given: Any, option: str) -> list[str]:
    words = [given] if isinstance(given, str) else [] if given is None else given
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise Refused(f"{option} takes text, a list of texts, or an object.", option)
    return [one_text(word, option) for word in words if word]


def named_values(given: Any, option: str) -> dict[str, str]:
    """From a mapping, or from words of the form NAME=VALUE."""
    if isinstance(given, Mapping):
        return {one_text(name, option): one_text(value, option) for name, value in given.items()}
    for word in (words := _words(given, option)):
        if "=" not in word[1:]:
            raise Refused(f"{option} takes NAME=VALUE, not {word!r}.", option)
    return {word.partition("=")[0]: word.partition("=")[2] for word in words}


def _by_column(given: Any, option: str) -> dict[str, str]:
    """A column's name may hold '=', so these split at the last one. With none, a word is for every column."""
    if isinstance(given, Mapping):
        return named_values(given, option)
    chosen = {}
    for word in _words(given, option):
        column, _, value = word.rpartition("=")
        if option == "map" and not column:
            raise Refused(f"map takes COLUMN=FIELD, not {word!r}.", option)
        chosen[column or EVERY_COLUMN] = value.strip() if option == "map" else value.lower()
    return chosen


def check_reading(binding: Binding, reading: Reading) -> None:
    for name in (*filter(None, reading.columns.values()), *reading.fixed):
        if name not in binding.fields:
            raise Refused(f"There is no field {name!r}. The fields are {', '.join(binding.fields)}.", "map")
    for convention, options in OPTIONS.items():
        for option in getattr(reading, convention).values():
            if option not in options:
                raise Refused(f"{convention} must be {' or '.join(options)}, not {option!r}.", convention)
    if reading.delimiter is not None and reading.delimiter not in DELIMITERS:
        raise Refused("The delimiter must be a comma, semicolon, tab or pipe.", "delimiter")
    try:
        "".encode(reading.encoding or "utf-8")
    except (LookupError, ValueError):
        raise Refused(f"There is no encoding called {reading.encoding!r}.", "encoding") from None
