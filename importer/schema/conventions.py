"""Settling a column's date order or decimal mark, from the evidence of all its cells."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from importer.reading.cells import Cell
from importer.schema.fields import Field
from importer.schema.fields.conventional import OPTIONS, Ambiguous, Conventional
from importer.schema.fields.date_spellings import PIVOT, date_readings
from importer.schema.fields.strings import UNSTORABLE, quoted, tidy

__all__ = ["OPTIONS", "Evidence", "Settled", "settle"]

_WAYS = {
    "dmy": "with the day first",
    "mdy": "with the month first",
    "point": "with a decimal point",
    "comma": "with a decimal comma",
}
_QUESTIONS = {
    "date_order": "Say whether the day or the month comes first.",
    "decimal": "Say which is the decimal mark, and which separates thousands.",
}


@dataclasses.dataclass
class Evidence:
    """The first cell of each telling sort, as its row number and quoted text."""

    only: dict[str, list[Any]] = dataclasses.field(default_factory=dict)  # by the one option that reads it
    ambiguous: list[Any] = dataclasses.field(default_factory=list)  # followed by its value under each option
    short_year: bool = False

    def add(self, field: Field, cells: Sequence[Cell], numbers: Sequence[int]) -> None:
        if not isinstance(field, Conventional):
            return
        distinct = dict.fromkeys([cell for cell in cells if isinstance(cell, str)])
        for cell in field.telling(distinct):
            text = tidy(cell)
            if not text or UNSTORABLE.search(text):
                continue
            try:
                options = field.readable_as(text)
            except Ambiguous as doubt:
                self.ambiguous = self.ambiguous or [numbers[cells.index(cell)], quoted(text), doubt.readings]
            except ValueError:
                continue
            else:
                if len(options) == 1 and options[0] not in self.only:
                    self.only[options[0]] = [numbers[cells.index(cell)], quoted(text)]
            if field.convention == "date_order" and not self.short_year:
                with suppress(ValueError):
                    self.short_year = any(moment.short_year for moment in date_readings(text).values())


class Settled(NamedTuple):
    option: str | None
    doubt: str | None = None
    note: str | None = None


def settle(
    field: Field,
    evidence: Evidence,
    *,
    chosen: str | None = None,
    remembered: str | None = None,
    default: str | None = None,
    distrust: bool = False,
) -> Settled:
    """How to read the column, or the question to ask. An option of another convention is passed over."""
    if field.convention is None:
        return Settled(None)
    options = OPTIONS[field.convention]
    if chosen in options:
        return _read(field, evidence, chosen, "as chosen")
    if len(evidence.only) > 1:
        sides = [f"{text} in row {row} is written {_WAYS[way]}" for way, (row, text) in evidence.only.items()]
        return Settled(None, f"In {field.label}, {', but '.join(sides)}. {_QUESTIONS[field.convention]}")
    if not (distrust and evidence.ambiguous):
        for option, (row, text) in evidence.only.items():
            return _read(field, evidence, option, f"as {text} in row {row} shows")
        if not evidence.ambiguous:
            return Settled(None, note=_year_note(field, evidence) or None)
        if remembered in options:
            return _read(field, evidence, remembered, "as it was last time")
        if default in options:
            return _read(field, evidence, default, "as is usual in this kind of file")
    row, text, readings = evidence.ambiguous
    either = " or ".join(f"{value} ({_WAYS[option]})" for option, value in readings.items())
    return Settled(
        None, f"In {field.label}, {text} in row {row} could be {either}. {_QUESTIONS[field.convention]}"
    )


def _read(field: Field, evidence: Evidence, option: str, reason: str) -> Settled:
    note = ""
    # A decimal point that nothing calls in question needs no remark.
    if evidence.ambiguous or set(evidence.only) - {"point"} or (evidence.only and option != "point"):
        note = f"{field.label} was read {_WAYS[option]}, {reason}"
        if evidence.ambiguous:
            note += f": {evidence.ambiguous[1]} is {evidence.ambiguous[2][option]}"
        note += ". "
    return Settled(option, note=(note + _year_note(field, evidence)).strip() or None)


def _year_note(field: Field, evidence: Evidence) -> str:
    if not evidence.short_year:
        return ""
    span = f"{1900 + PIVOT} to {1999 + PIVOT}"
    return f"Two-digit years in {field.label} are taken to come last, and to run from {span}."
