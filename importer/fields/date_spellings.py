"""Parse dates and times as people write them: day first, month first or year first.

Months and weekdays may be named in the common European languages, in full or by their first letters.
"""

import datetime as dt
import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from importer.errors import Invalid
from importer.fields.conventional import YEAR_FIRST
from importer.i18n.messages import Message
from importer.text import ascii_digits, fold, quoted

# English is tried first, since loading the others takes six times as long. Finnish, Czech and Croatian are
# left out: "mar" is November in Finnish, and the other two disagree about "listopad".
_LANGUAGES = (("en",), ("de", "de_AT", "fr", "es", "it", "pt", "nl", "da", "sv", "nb", "pl", "ru", "tr"))
_NOT_IN_CLDR = {"months": {"feber": 2, "maerz": 3, "mrz": 3}, "days": {"weds": 2}}
_SHORTEST_PREFIX = {"months": 3, "days": 2}

LAST_SHORT_YEAR = 2049  # unless a person chooses otherwise, two-digit years fill the century that ends here
MIDNIGHT = dt.time()

_MAX_TEXT_LENGTH = 100
_SERIAL_EPOCH = dt.datetime(1899, 12, 30)
_SERIALS = range(18264, 73051)  # 1950 to 2099

_VARIANTS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | {"’": "'", "／": "/", "：": ":", "\u200e": ""})
_CLOCK = (
    r"(?P<hour>[0-9]{1,2})"
    r"(?:[:h](?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?|(?= ?[ap]\.? ?m\b))"
    r"(?: ?(?P<half>[ap])\.? ?m\b\.?| ?uhr| ?h)?"
    r"(?: ?(?P<utc>z|utc|gmt))?(?: ?(?P<sign>[-+])(?P<hours>[0-9]{1,2})(?::?(?P<minutes>[0-5][0-9]))?)?"
    r"(?: (?P<zone>[a-z]{2,4}t))?(?(sign)(?: \([a-z ]+\))?)"
)
_TIME = re.compile(_CLOCK)
_DATE_AND_TIME = re.compile(rf"(?P<date>.+?)(?:,? (?:at |um |à |om |- )?|(?<=[0-9])t){_CLOCK}")
_COMPACT = re.compile(r"((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})(?:t?([0-9]{2})([0-9]{2})([0-9]{2})(z?))?")
_YEAR_AFTER_TIME = re.compile(r" ([0-9]{2}:[0-9]{2}:[0-9]{2}(?: [a-z]{3,4}| [-+][0-9]{4})?) ([0-9]{4})$")
_PLAIN = re.compile(r"(0?[1-9]|1[0-9]|2[0-8])[-/.](0?[1-9]|1[0-9]|2[0-8])[-/.]([12][0-9]{3})")
_SERIAL = re.compile(r"([0-9]{5})(?:[.,]([0-9]+))?")
_ORDINAL = re.compile(r"(?<=[0-9])(?:st|nd|rd|th|er|º|°)(?![^\W\d_])")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|[^-/., ']")
_FILLERS = frozenset({"of", "the", "de", "del", "den", "le", "feira", "г", "r"})
_EAST_ASIAN = re.compile(r"([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일]")


class ParsedDate(NamedTuple):
    """A date and a time of day, as read from a text. `short_year` says that the year had two digits."""

    date: dt.date
    time: dt.time  # with a tzinfo when the text gave an offset
    short_year: bool = False


def date_readings(
    text: str, year_first: bool = False, last_year: int = LAST_SHORT_YEAR
) -> dict[str, ParsedDate]:
    """Return the date under each order that can read the text. Raise Invalid if no order can.

    With `year_first`, that is the only order for a text that could start with a two-digit year. A two-digit
    year falls in the hundred years that end with `last_year`.
    """
    if len(text) > _MAX_TEXT_LENGTH:
        raise _not_a_date(text)
    return _readings(text, year_first, last_year)


def read_time(text: str) -> dt.time:
    if len(text) > _MAX_TEXT_LENGTH or not (match := _TIME.fullmatch(_simplified(text))):
        raise Invalid(Message("{text} is not a time. Write it like 09:30.", text=quoted(text)), code="time")
    return _time_from_match(match, text)


def _simplified(text: str) -> str:
    if not text.isascii():
        text = _EAST_ASIAN.sub(r"\1-\2-\3", ascii_digits(text.translate(_VARIANTS)))
    return " ".join(text.lower().split())


@lru_cache(maxsize=4096)
def _readings(text: str, year_first: bool, last_year: int) -> dict[str, ParsedDate]:
    """Do the work of `date_readings`. It is cached, since a column often repeats its dates."""
    if (plain := _PLAIN.fullmatch(text)) and (quick := _plain_readings(*map(int, plain.groups()))):
        return quick
    simple = _simplified(text)
    if serial := _SERIAL.fullmatch(simple):
        return dict.fromkeys(("dmy", "mdy"), _from_serial(serial, text))
    if compact := _COMPACT.fullmatch(simple):
        simple = compact.expand(r"\1-\2-\3 \4:\5:\6\7" if compact[4] else r"\1-\2-\3")
    simple, time = _YEAR_AFTER_TIME.sub(r" \2 \1", simple), MIDNIGHT
    if match := _DATE_AND_TIME.fullmatch(simple):
        simple, time = match["date"], _time_from_match(match, text)
    tokens = [token for token in _TOKEN.findall(_ORDINAL.sub(" ", simple)) if token not in _FILLERS]
    weekdays = weekdays_named(tokens.pop(0)) if len(tokens) == 4 else None
    if len(tokens) != 3 or weekdays == set():
        raise _not_a_date(text)
    readings = {}
    for option, (year, month, day) in _arrangements(tokens, text, year_first).items():
        short = len(year) == 2
        full_year = last_year - (last_year - int(year)) % 100 if short else int(year)
        try:
            readings[option] = ParsedDate(dt.date(full_year, int(month), int(day)), time, short)
        except ValueError:
            continue
    if not readings:
        raise Invalid(
            Message("{text} is not a day in the calendar. Check the day and the month.", text=quoted(text)),
            code="date",
        )
    for moment in readings.values():
        if moment.date.year < 100 and moment.date != dt.date.min:  # which some programs write for "never"
            message = Message(
                "{text} is in the year {year}. Write the year in full.",
                text=quoted(text),
                year=moment.date.year,
            )
            raise Invalid(message, code="date")
    if weekdays:
        readings = {
            option: moment for option, moment in readings.items() if moment.date.weekday() in weekdays
        }
    if not readings:
        raise Invalid(
            Message("{text} does not fall on that weekday. Check the date.", text=quoted(text)), code="date"
        )
    return readings


def _plain_readings(first: int, second: int, year: int) -> dict[str, ParsedDate]:
    """Read the commonest spelling quickly. `_PLAIN` matches only the days that every month has."""
    orders = (("dmy", second, first), ("mdy", first, second))
    return {
        order: ParsedDate(dt.date(year, month, day), MIDNIGHT) for order, month, day in orders if month <= 12
    }


def _arrangements(tokens: list[str], text: str, year_first: bool) -> dict[str, tuple[str, str, str]]:
    """Return (year, month, day) under each order. Without `year_first`, a leading year needs four digits."""
    first, second, third = tokens
    # One letter for each token: d is one digit, n is two digits, y is four digits, and w is a word.
    shape = "".join(
        {1: "d", 2: "n", 4: "y"}.get(len(token), "?") if token.isascii() and token.isdigit() else "w"
        for token in tokens
    )
    orders: tuple[str, ...] = ("dmy", "mdy")
    if year_first and re.fullmatch("n[dnw][dn]", shape):
        year, month, day, orders = first, second, third, (YEAR_FIRST,)
    elif re.fullmatch("[dn][dn][ny]", shape):
        return {"dmy": (third, second, first), "mdy": (third, first, second)}
    elif re.fullmatch("y[dnw][dn]", shape):
        year, month, day = first, second, third
    elif re.fullmatch("[dn]w[ny]", shape):
        year, month, day = third, second, first
    elif re.fullmatch("w[dn][ny]", shape):
        year, month, day = third, first, second
    else:
        raise _not_a_date(text)
    if "w" in shape:
        if (number := month_named(month)) is None:
            raise _not_a_date(text)
        month = str(number)
    return dict.fromkeys(orders, (year, month, day))


def _from_serial(serial: re.Match[str], text: str) -> ParsedDate:
    """Read a spreadsheet's serial date, which counts days since 1899."""
    if int(serial[1]) not in _SERIALS:
        raise _not_a_date(text)
    seconds = round(Decimal(f"0.{serial[2] or 0}") * 86400)
    moment = _SERIAL_EPOCH + dt.timedelta(days=int(serial[1]), seconds=seconds)
    return ParsedDate(moment.date(), moment.time())


def _time_from_match(match: re.Match[str], text: str) -> dt.time:
    if match["zone"]:
        raise Invalid(
            Message(
                "{text} names a time zone by letters, which differ from country to country. "
                "Give an offset such as +01:00.",
                text=quoted(text),
            ),
            code="time_zone",
        )
    fraction = (match["fraction"] or "").rstrip("0")
    if len(fraction) > 6:
        raise Invalid(
            Message("{text} has too many decimals of a second. Keep six.", text=quoted(text)),
            code="too_precise",
        )
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    if match["half"] == "a" and hour > 12:
        raise _no_such_time(text)
    try:
        zone = dt.UTC if match["utc"] else None
        if match["sign"]:
            offset = dt.timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
            zone = dt.timezone(-offset if match["sign"] == "-" else offset)
        minute, second = int(match["minute"] or 0), int(match["second"] or 0)
        return dt.time(hour, minute, second, int(fraction.ljust(6, "0")), zone)
    except ValueError:
        raise _no_such_time(text) from None


def _no_such_time(text: str) -> Invalid:
    return Invalid(
        Message("{text} has a time that does not exist. Write it like 17:30.", text=quoted(text)), code="time"
    )


def _not_a_date(text: str) -> Invalid:
    return Invalid(
        Message("{text} is not a date. Give the year, month and day, like 2024-01-31.", text=quoted(text)),
        code="date",
    )


def month_named(word: str) -> int | None:
    """Return the month that a word names, or None if it names none or could name several."""
    months = _numbers_named("months", word)
    return next(iter(months)) if len(months) == 1 else None


def weekdays_named(word: str) -> set[int]:
    """Return the weekdays that a word may name. Monday is 0.

    There may be several: "Do" is Thursday in German and Sunday in Spanish.
    """
    return _numbers_named("days", word)


@cache
def english_month(number: int) -> str:
    from babel import Locale

    return str(Locale("en").months["format"]["wide"][number])


@cache
def _numbers_by_prefix(unit: str, languages: tuple[str, ...]) -> dict[str, set[int]]:
    """Map every prefix of a name to the numbers that it may mean. `unit` is "months" or "days"."""
    from babel import Locale

    names = list(_NOT_IN_CLDR[unit].items())
    for language in languages:
        forms = getattr(Locale.parse(language), unit)
        for context, width in (("format", "wide"), ("format", "abbreviated"), ("stand-alone", "wide")):
            # Portuguese often leaves out the "-feira" of a weekday.
            names += [
                (fold(name.partition("-")[0]), number) for number, name in forms[context][width].items()
            ]
    numbers: dict[str, set[int]] = {}
    for name, number in names:
        for length in range(_SHORTEST_PREFIX[unit], len(name) + 1):
            numbers.setdefault(name[:length], set()).add(number)
    return numbers


def _numbers_named(unit: str, word: str) -> set[int]:
    folded = fold(word)
    return next(
        filter(None, (_numbers_by_prefix(unit, languages).get(folded) for languages in _LANGUAGES)), set()
    )
