"""Checking what a person or program chose for an upload."""

from collections.abc import Iterable, Mapping
from typing import Any

from importer.reading import DELIMITERS
from importer.schema.binding import Binding
from importer.schema.conventions import OPTIONS
from importer.schema.mapping import EVERY_COLUMN, Reading
from importer.schema.resource import TUNING_LIMITS
from importer.steps.site import Refused

_DELIMITER_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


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


def parse_reading(
    *,
    sheet: str | None = None,
    header_row: int | str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    map: Iterable[str] = (),
    fixed: Iterable[str] = (),
    date_order: Iterable[str] = (),
    decimal: Iterable[str] = (),
) -> Reading:
    """A Reading from the words of the command line and the API."""
    return Reading(
        sheet=sheet or None,
        header_row=None if header_row in (None, "") else whole_number(header_row, "header_row", 2_000_000),
        delimiter=_DELIMITER_WORDS.get((delimiter or "").lower(), delimiter or None),
        encoding=encoding or None,
        columns={each.rpartition("=")[0]: each.rpartition("=")[2].strip() for each in _paired(map, "map", "COLUMN=FIELD")},
        fixed=split_pairs(fixed, "fixed", "FIELD=VALUE"),
        date_order=_by_column(date_order),
        decimal=_by_column(decimal),
    )


def split_pairs(pairs: Iterable[str], option: str, form: str) -> dict[str, str]:
    return {each.partition("=")[0]: each.partition("=")[2] for each in _paired(pairs, option, form)}


def _paired(pairs: Iterable[str], option: str, form: str) -> list[str]:
    pairs = list(pairs)
    for pair in pairs:
        if "=" not in pair[1:]:
            raise Refused(f"{option} takes {form}, not {pair!r}.", option)
    return pairs


def _by_column(choices: Iterable[str]) -> dict[str, str]:
    return {each.rpartition("=")[0] or EVERY_COLUMN: each.rpartition("=")[2].lower() for each in choices if each}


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
