"""Define the fields for dates and times: `Date`, `DateTime` and `Time`."""

import copy
import datetime as dt
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self, Unpack
from zoneinfo import ZoneInfo

from importer.errors import Doubtful, Invalid, SetupError
from importer.fields.base import Field, FieldOptions, checks_option_types, lower_of
from importer.fields.column_types import Storage
from importer.fields.conventional import YEAR_FIRST, ConventionField
from importer.fields.date_spellings import (
    LAST_SHORT_YEAR,
    MIDNIGHT,
    ParsedDate,
    date_readings,
    english_month,
    read_time,
)
from importer.fields.problems import Problem
from importer.formats.cells import Cell, as_date
from importer.i18n.messages import Message, counted, joined, spoken_day
from importer.text import quoted

_YEARS_AHEAD = 10  # how far ahead a two-digit year may land without a question
_ISO_DATETIME = re.compile(r"(?!00)[0-9]{4}-[0-9]{2}-[0-9]{2}[ T](?:[01][0-9]|2[0-3]):[0-9]{2}(?::[0-9]{2})?")


class BaseDateField(ConventionField):
    """The base of `Date` and `DateTime`, which handles the order of day and month, and two-digit years."""

    convention = "date_order"
    _ambiguity_advice = Message(
        "Choose whether the day or the month comes first, or write it like 2024-01-31."
    )

    def convert(self, cells: Sequence[Cell]) -> tuple[list[Any], dict[int, Problem]]:
        return super().convert([cell if type(cell) is str else as_date(cell) for cell in cells])

    @property
    def last_short_year(self) -> int:
        """Return the last of the hundred years in which a two-digit year falls."""
        if self._facts.two_digit_years is None:
            return LAST_SHORT_YEAR
        return self._facts.year if self._facts.two_digit_years == "past" else 2099

    def is_far_ahead(self, moment: ParsedDate) -> bool:
        """Tell whether a two-digit year lands so far ahead that a person has to choose its century."""
        century_is_open = moment.short_year and not self._facts.two_digit_years
        return century_is_open and moment.date.year > self._facts.year + _YEARS_AHEAD

    def _doubt(self, text: str) -> Doubtful | None:
        """Catch a year that staging did not ask about, such as one that was typed in Review."""
        if len(text) <= 10 and text[-4:].isdigit():  # the commonest spelling, with its year in full
            return None
        try:
            moment = self._parse_date(text)
        except ValueError:  # a host's own `parse` has read it
            return None
        if not self.is_far_ahead(moment):
            return None
        message = Message(
            "{text} could be in {past} or in {future}. It was read as {future}. Write the year in full.",
            text=quoted(text),
            past=moment.date.year - 100,
            future=moment.date.year,
        )
        return Doubtful(message, code="two_digit_year")

    def _parse_date(self, text: str) -> ParsedDate:
        if self.reading != YEAR_FIRST:
            return self._pick_reading(text, self._readings(text))
        readings = date_readings(text, True, self.last_short_year)
        if len(readings) > 1 and readings["dmy"] == readings["mdy"]:
            return readings["dmy"]
        return self._pick_reading(text, readings)

    def _possible_evidence(self, texts: Iterable[str]) -> Iterable[str]:
        return [text for text in texts if not (text[4:5] == "-" and text[:4].isdigit())]

    def _readings(self, text: str) -> dict[str, ParsedDate]:
        return date_readings(text, False, self.last_short_year)

    def _in_words(self, value: Any) -> str:
        day = value.date
        return spoken_day(day, f"{day.day} {english_month(day.month)} {day.year}")


class _HasSeconds(Field):
    """The base of `DateTime` and `Time`, whose columns may limit the decimals of a second."""

    _second_digits: int | None = None

    def with_decimals(self, most: int) -> Self:
        """Return a copy that refuses a time with more decimals of a second than this."""
        field = copy.copy(self)
        field._second_digits = lower_of(self._second_digits, most)
        return field


class Date(BaseDateField):
    """A calendar date. A time of day other than midnight is refused, since it would be lost."""

    _fingerprint_name = "Date"

    input_type = "date"
    _column_kinds = ("date",)

    def parse(self, text: str) -> Any:
        moment = self._parse_date(text)
        if moment.time.replace(tzinfo=None) != MIDNIGHT:
            raise _time_lost_error(text, moment.date)
        return moment.date

    def describe(self) -> str:
        return Message("A date, such as 2024-01-31")

    def _fast_path(self, texts: list[str]) -> list[Any]:
        values: list[dt.date | None] = []
        read = dt.date.fromisoformat
        if set(map(len, texts)) == {10} and set("".join(texts)[7::10]) == {"-"} and min(texts) > "01":
            with suppress(ValueError):
                return list(map(read, texts))
        for text in texts:
            try:
                values.append(read(text) if len(text) == 10 and text[7] == "-" and text > "01" else None)
            except ValueError:
                values.append(None)
        return values


class DateTime(BaseDateField, _HasSeconds):
    """A date and time.

    Text with no offset is in `timezone`; a column with no zone holds `stored_timezone`.
    """

    _fingerprint_name = "DateTime"
    _fingerprint_keys: ClassVar = {
        "timezone": "timezone",
        "stored_timezone": "stored_timezone",
        "_zone": "_zone",
        "_stored_zone": "_stored_zone",
        "_aware": "_aware",
        "_second_digits": "_second_digits",
    }

    input_type = "datetime-local"
    _column_kinds = ("datetime",)
    _aware = True
    _midnight_only = False
    _span: tuple[dt.datetime, dt.datetime] | None = None

    @checks_option_types
    def __init__(
        self,
        name: str,
        *,
        timezone: str = "UTC",
        stored_timezone: str = "UTC",
        **options: Unpack[FieldOptions],
    ) -> None:
        super().__init__(name, **options)
        self.timezone = timezone
        self.stored_timezone = stored_timezone
        self._zone = _zone_named(timezone, name)
        self._stored_zone = _zone_named(stored_timezone, name)

    def parse(self, text: str) -> Any:
        moment = self._parse_date(text)
        value = dt.datetime.combine(moment.date, moment.time)
        if value.tzinfo is None:
            value = value.replace(tzinfo=self._zone)
            if shift := _clock_change(value):
                arguments = {"text": quoted(text), "zone": self.timezone}
                if shift > dt.timedelta():
                    fault = Message("{text} never came in {zone}, because the clocks changed.", **arguments)
                else:
                    fault = Message("{text} came twice in {zone}, because the clocks changed.", **arguments)
                advice = Message("Check it, and add an offset such as +01:00.")
                raise Invalid(joined([fault, advice]), code="time_zone")
        try:
            return value.astimezone(dt.UTC)
        except OverflowError:  # the first or last day of the calendar, which a local column may still hold
            return value

    def format(self, value: Any) -> str:
        if not isinstance(value, dt.datetime):
            return super().format(value)
        try:
            local = self._with_zone(value).astimezone(self._zone)
        except OverflowError:  # the first or last day of the calendar, used for "never"
            return self._with_zone(value).isoformat(" ")
        return (local if _clock_change(local) else local.replace(tzinfo=None)).isoformat(" ")

    def describe(self) -> str:
        return Message("A date and time, such as 2024-01-31 09:30 ({zone})", zone=self.timezone)

    def key_text(self, value: Any) -> str:
        if not isinstance(value, dt.datetime):
            return super().key_text(value)
        try:
            return self._with_zone(value).astimezone(dt.UTC).isoformat()
        except OverflowError:
            return value.isoformat()

    def _with_zone(self, value: dt.datetime) -> dt.datetime:
        # SQLite returns a naive datetime in UTC for a column that has a zone.
        return value if value.tzinfo else value.replace(tzinfo=dt.UTC if self._aware else self._stored_zone)

    def _apply_column_limits(self, storage: Storage) -> None:
        self._aware, self._second_digits = storage.aware, storage.precision
        if storage.span:
            self._span = storage.span

    def at_midnight_only(self) -> Self:
        """Return a copy for a column that keeps only the date."""
        field = copy.copy(self)
        field._midnight_only = True
        return field

    def _check_and_cast(self, value: Any, text: str) -> Any:
        if not isinstance(value, dt.datetime):
            return super()._check_and_cast(value, text)
        _check_fraction(value.microsecond, self._second_digits, text)
        value = value if value.tzinfo else value.replace(tzinfo=self._zone)
        if self._span and not self._span[0] <= value <= self._span[1]:
            message = Message("{text} is too early or too late for this column to hold.", text=quoted(text))
            raise Invalid(message, code="out_of_range")
        stored = self._in_stored_zone(value)
        if self._midnight_only and stored.time() != MIDNIGHT:
            raise _time_lost_error(text, value.date())
        return stored

    def _in_stored_zone(self, value: dt.datetime) -> dt.datetime:
        if self._aware:
            return value.astimezone(dt.UTC)
        local = value.replace(tzinfo=None)
        if value.year in (dt.MINYEAR, dt.MAXYEAR) and value.utcoffset() == self._stored_zone.utcoffset(local):
            return local  # converting goes through UTC, which may be outside the calendar
        return value.astimezone(self._stored_zone).replace(tzinfo=None)

    def _fast_path(self, texts: list[str]) -> list[Any]:
        if self._zone is not dt.UTC or self._stored_zone is not dt.UTC or self._midnight_only or self._span:
            return super()._fast_path(texts)
        values: list[dt.datetime | None] = []
        read, offset = dt.datetime.fromisoformat, "Z" if self._aware else ""
        for text in texts:
            try:
                values.append(read(text + offset) if _ISO_DATETIME.fullmatch(text) else None)
            except ValueError:
                values.append(None)
        return values


class Time(_HasSeconds):
    """A time of day, with no time zone."""

    _fingerprint_name = "Time"
    _fingerprint_keys: ClassVar = {"_second_digits": "_second_digits"}

    input_type = "time"
    _column_kinds = ("time",)

    def parse(self, text: str) -> Any:
        time = read_time(text)
        if time.tzinfo:
            raise Invalid(
                Message("{text} has a time zone, which would be lost. Leave it out.", text=quoted(text)),
                code="time_zone",
            )
        _check_fraction(time.microsecond, self._second_digits, text)
        return time

    def describe(self) -> str:
        return Message("A time of day, such as 09:30")

    def _apply_column_limits(self, storage: Storage) -> None:
        self._second_digits = storage.precision


def _time_lost_error(text: str, day: dt.date) -> Invalid:
    message = Message(
        "{text} has a time of day, which would be lost. Give the date alone.", text=quoted(text)
    )
    return Invalid(message, code="time_lost", suggestion=day.isoformat())


def _zone_named(zone: str, field: str) -> dt.tzinfo:
    try:
        return dt.UTC if zone == "UTC" else ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise SetupError(
            f"The field {field!r} names an unknown time zone, {zone!r}. Use a name such as 'Europe/Berlin'."
        ) from None


def _clock_change(local: dt.datetime) -> dt.timedelta:
    """Return how far the clocks moved at this local time: positive if skipped, negative if repeated."""
    before, after = (local.replace(fold=fold).utcoffset() or dt.timedelta() for fold in (0, 1))
    return after - before


def _check_fraction(microsecond: int, digits: int | None, text: str) -> None:
    if digits is not None and microsecond % 10 ** max(6 - digits, 0):
        advice = Message("Round it to whole seconds.")
        if digits:
            advice = counted(
                digits,
                "Round it to {count} decimal of a second.",
                "Round it to {count} decimals of a second.",
            )
        fault = Message("{text} is finer than can be stored.", text=quoted(text))
        raise Invalid(joined([fault, advice]), code="too_precise")
