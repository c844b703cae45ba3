"""Decide what only a whole column shows: its date order, decimal mark and currency.

A field's *convention* is its date order or its decimal mark, and an *option* is one answer, such as "dmy" or
"comma". Staging adds each batch of cells to an `Evidence`, from which `decide_convention` picks the option or
asks a question. `ColumnCounts` does the same for a column's currency, and for dates that stand among codes.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from importer.fields import Field, List, Number, Text
from importer.fields.conventional import CONVENTION_OPTIONS, YEAR_FIRST, Ambiguous, ConventionField
from importer.fields.damaged_codes import short_date_texts
from importer.fields.date_spellings import date_readings
from importer.fields.dates import BaseDateField
from importer.fields.number_spellings import signs_by_position, usual_and_odd_signs
from importer.formats.cells import DATE, Cell, text_of
from importer.i18n.messages import Message, joined
from importer.lookups.declaration import Lookup
from importer.text import UNSTORABLE, quoted, tidy

CONVENTION_PHRASES = {
    "dmy": Message("with the day first"),
    "mdy": Message("with the month first"),
    "ymd": Message("with the year first"),
    "point": Message("with a decimal point"),
    "comma": Message("with a decimal comma"),
}
_QUESTIONS = {
    "date_order": Message("Say whether the day or the month comes first."),
    "decimal": Message("Say which is the decimal mark, and which separates thousands."),
}
_MOST_SIGNS = 50  # a workbook may show any text as a unit, and these counts are saved with every batch
_has_digit = re.compile(r"\d").search


@dataclass
class Evidence:
    """What a column's cells have shown so far about its convention. It is saved in staging's checkpoint.

    Only the first cell of each kind is kept, as its row number and quoted text.
    """

    only: dict[str, list[Any]] = field(default_factory=dict)  # option -> a cell that no other option reads
    # A cell that the options read differently: its row, its text, and its value under each option.
    ambiguous: list[Any] = field(default_factory=list)
    short_year: bool = False  # some date has a two-digit year
    year_last: bool = False  # some date cannot be read with the year first
    # The lowest and highest two-digit year, if years come "first" and if they come "last".
    # They are collected only until `year_last` is set.
    years: dict[str, list[int]] = field(default_factory=dict)
    # The first two-digit year that lands far ahead, if years come "first" and if they come "last".
    far_ahead: dict[str, list[Any]] = field(default_factory=dict)  # its row, text and year

    def add(self, field: Field, cells: Sequence[Cell], numbers: Sequence[int]) -> None:
        """Add the evidence of a batch of cells. `numbers` are their row numbers."""
        if isinstance(field, List):
            items = [
                (number, item or "")
                for number, cell_items in zip(numbers, field.items_in(cells), strict=True)
                for item in cell_items
            ]
            field, cells, numbers = (
                field.item_reader(None),
                [item for _, item in items],
                [number for number, _ in items],
            )
        if not isinstance(field, ConventionField):
            return
        distinct = dict.fromkeys([cell for cell in cells if isinstance(cell, str)])
        for cell in field.evidence_texts(distinct):
            text = tidy(cell)
            if not text or UNSTORABLE.search(text):
                continue
            if isinstance(field, BaseDateField):
                for place, year in _years_far_ahead(field, text, self.far_ahead):
                    self.far_ahead[place] = [numbers[cells.index(cell)], quoted(text), year]
            try:
                options = field.readable_as(text)
            except Ambiguous as doubt:
                self.ambiguous = self.ambiguous or [numbers[cells.index(cell)], quoted(text), doubt.readings]
            except ValueError:
                continue
            else:
                if len(options) == 1 and options[0] not in self.only:
                    self.only[options[0]] = [numbers[cells.index(cell)], quoted(text)]
            if field.convention == "date_order" and not (self.short_year and self.year_last):
                with suppress(ValueError):
                    self._add_year(text)

    def _add_year(self, text: str) -> None:
        """Record what a date shows about whether two-digit years come first or last."""
        readings = date_readings(text)
        usual = next(iter(readings.values()))
        self.short_year |= usual.short_year
        if self.year_last:
            return
        try:
            year_first = date_readings(text, year_first=True).get(YEAR_FIRST)
        except ValueError:
            self.year_last = True
            return
        if year_first is None:
            self.year_last = len(readings) == 1 or readings["dmy"] != readings["mdy"]
            return
        for place, moment in (("first", year_first), ("last", usual)):
            seen = [*self.years.get(place, ()), moment.date.year]
            self.years[place] = [min(seen), max(seen)]

    @property
    def suggests_year_first(self) -> bool:
        """Say whether the dates' first numbers hardly vary, like years, while the last scatter, like days."""
        if self.year_last or not self.years:
            return False
        first, last = (self.years[place][1] - self.years[place][0] for place in ("first", "last"))
        return first <= 1 and last >= 7


def _years_far_ahead(field: BaseDateField, text: str, known: Collection[str]) -> Iterator[tuple[str, int]]:
    """Yield each place in which the text may have a two-digit year that lands far ahead, with that year."""
    if text[-4:].isdigit() and len(text) <= 10:
        return
    for place in ("last", "first"):
        if place not in known:
            with suppress(ValueError):
                moment = next(iter(date_readings(text, place == "first", field.last_short_year).values()))
                if not moment.short_year:
                    return
                if field.is_far_ahead(moment):
                    yield place, moment.date.year


def century_question(field: Field, evidence: Evidence, option: str | None) -> str | None:
    """Return the question about a two-digit year that lands far ahead under this date order, if any does."""
    if not (example := evidence.far_ahead.get("first" if option == YEAR_FIRST else "last")):
        return None
    row, text, year = example
    return Message(
        "In {label}, {text} in row {row} could be in {past} or in {future}. "
        "Say whether two-digit years are in the past or in the future.",
        label=field.label,
        text=text,
        row=row,
        past=year - 100,
        future=year,
    )


class ConventionDecision(NamedTuple):
    """The decision about a column's convention."""

    option: str | None  # None if there is a question, or if the choice makes no difference
    question: str | None = None  # the question to ask
    note: str | None = None  # tells people how the column was read, and why


def decide_convention(
    field: Field,
    evidence: Evidence,
    *,
    chosen: str | None = None,
    remembered: str | None = None,
    default: str | None = None,
    distrust: bool = False,
) -> ConventionDecision:
    """Decide how to read a column, or which question to ask.

    A person's choice comes first, then what the cells prove, then the profile's `remembered` option, then the
    format's `default`. With `distrust`, an ambiguous cell is a question whatever the other cells prove. An
    option that belongs to another convention is ignored.
    """
    if field.convention is None:
        return ConventionDecision(None)
    options = CONVENTION_OPTIONS[field.convention]
    if chosen in options:
        return _decided(field, evidence, chosen, Message("as chosen"))
    if remembered == YEAR_FIRST:
        if remembered in options and not evidence.year_last:
            return _decided(field, evidence, remembered, Message("as it was last time"))
        remembered = None
    if evidence.suggests_year_first and not remembered:
        return ConventionDecision(None, _year_first_question(field, evidence))
    if len(evidence.only) > 1:
        first, second = (
            Message("{text} in row {row} is written {way}", text=text, row=row, way=CONVENTION_PHRASES[way])
            for way, (row, text) in evidence.only.items()
        )
        doubt = Message("In {label}, {first}, but {second}.", label=field.label, first=first, second=second)
        return ConventionDecision(None, joined([doubt, _QUESTIONS[field.convention]]))
    if not (distrust and evidence.ambiguous):
        for option, (row, text) in evidence.only.items():
            return _decided(
                field, evidence, option, Message("as {text} in row {row} shows", text=text, row=row)
            )
        if not evidence.ambiguous:
            return ConventionDecision(None, note=_year_note(field, evidence, None))
        if remembered in options:
            return _decided(field, evidence, remembered, Message("as it was last time"))
        if default in options:
            return _decided(field, evidence, default, Message("as is usual in this kind of file"))
    row, text, readings = evidence.ambiguous
    first, second = (
        Message("{value} ({way})", value=value, way=CONVENTION_PHRASES[option])
        for option, value in readings.items()
    )
    doubt = Message(
        "In {label}, {text} in row {row} could be {first} or {second}.",
        label=field.label,
        text=text,
        row=row,
        first=first,
        second=second,
    )
    return ConventionDecision(None, joined([doubt, _QUESTIONS[field.convention]]))


def _decided(field: Field, evidence: Evidence, option: str, reason: str) -> ConventionDecision:
    """Return the decision for this option, with a note that gives the reason where a reader could wonder."""
    note, details = None, {"label": field.label, "way": CONVENTION_PHRASES[option], "reason": reason}
    if evidence.ambiguous and option in evidence.ambiguous[2]:
        _, text, values = evidence.ambiguous
        note = Message(
            "{label} was read {way}, {reason}: {text} is {value}.", **details, text=text, value=values[option]
        )
    # A decimal point that nothing calls in question needs no remark.
    elif set(evidence.only) - {"point"} or (option != "point" and (evidence.only or evidence.years)):
        note = Message("{label} was read {way}, {reason}.", **details)
    return ConventionDecision(option, note=joined([note, _year_note(field, evidence, option)]) or None)


def _year_note(field: Field, evidence: Evidence, option: str | None) -> str | None:
    dated = field.item_reader(None) if isinstance(field, List) else field
    if not (evidence.short_year and isinstance(dated, BaseDateField)):
        return None
    details = {"label": field.label, "first": dated.last_short_year - 99, "last": dated.last_short_year}
    if option == YEAR_FIRST:
        return Message("Two-digit years in {label} are taken to run from {first} to {last}.", **details)
    return Message(
        "Two-digit years in {label} are taken to come last, and to run from {first} to {last}.", **details
    )


def _year_first_question(field: Field, evidence: Evidence) -> str:
    earliest, latest = evidence.years["last"]
    return Message(
        "In {label}, the year may come first: if it comes last, the dates run from {earliest} to {latest}. "
        "Say whether the day (dmy), the month (mdy) or the year (ymd) comes first.",
        label=field.label,
        earliest=earliest,
        latest=latest,
    )


@dataclass
class ColumnCounts:
    """Counts that grow with each batch of rows. They are saved in staging's checkpoint."""

    signs: dict[str, int] = field(default_factory=dict)
    dates: int = 0  # cells that a workbook holds as dates, or that are written like 4-Mar
    words: int = 0  # filled cells with no digit, such as "XL" or "unknown"
    has_codes: bool = False  # some cell has a digit and is not a date

    @staticmethod
    def applies_to(field: Field) -> bool:
        return isinstance(field, Number | Text | Lookup | List)

    def add(self, field: Field, cells: Sequence[Cell], has_typed_dates: bool) -> bool:
        """Count a batch's cells. Return whether the findings bear on any of them."""
        if isinstance(field, List) and isinstance(field.item, Number):
            return self._add_signs([item or "" for items in field.items_in(cells) for item in items])
        if isinstance(field, Number):
            return self._add_signs(cells)
        return isinstance(field, Text | Lookup | List) and self._add_dates(cells, has_typed_dates)

    def _add_signs(self, cells: Sequence[Cell]) -> bool:
        signs = signs_by_position(cells)
        for sign in signs.values():
            if sign in self.signs or len(self.signs) < _MOST_SIGNS:
                self.signs[sign] = self.signs.get(sign, 0) + 1
        return bool(signs)

    def _add_dates(self, cells: Sequence[Cell], has_typed_dates: bool) -> bool:
        try:
            date_like = short_date_texts(cast(Sequence[str], cells))
        except TypeError:  # some cells are not plain text
            date_like = short_date_texts(list(map(text_of, cells)))
        if not (date_like or has_typed_dates):  # the usual batch of a text file, which must stay quick
            self.words += len(cells) - cells.count("")
            return False
        others = [
            cell
            for position, cell in enumerate(cells)
            if position not in date_like and (isinstance(cell, str) or cell[0] != DATE)
        ]
        self.dates += len(cells) - len(others)
        if not self.has_codes:
            texts = list(filter(None, map(str.strip, map(text_of, others))))
            self.words += sum(not _has_digit(text) for text in texts)
            self.has_codes = any(_has_digit(text) and not _is_date(text) for text in texts)
        return len(others) < len(cells)

    @property
    def findings(self) -> dict[str, Any]:
        """Return the `ColumnFacts` that differ from their defaults.

        A column of dates with an occasional "unknown" is still a column of dates.
        """
        currency, odd = usual_and_odd_signs(self.signs)
        holds_codes = self.dates > 0 and (self.has_codes or self.words >= self.dates)
        facts = {"currency": currency, "odd_currencies": odd, "holds_codes": holds_codes}
        return {name: value for name, value in facts.items() if value}


def _is_date(text: str) -> bool:
    try:
        return not text.isdigit() and bool(date_readings(text))  # 45322 is more likely a code than a day
    except ValueError:
        return False
