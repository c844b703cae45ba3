"""Read the date or the running number in a file's name, which says where the file stands in its series."""

import re
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from importer.languages import codes


class Position(NamedTuple):
    """One way to read a name. `north-2026-03-01-v2.csv` is the series {north} at (2026, 3, 1, 2)."""

    series: frozenset[str]
    numbers: tuple[int, ...]
    cycle: int = 0  # where the first number starts again, as a week's does after 53


# The kinds of position, from the one that says most to the one that says least.
DATE, PERIOD, DAY_OF_YEAR, CYCLE, COUNT = KINDS = ("date", "period", "day of year", "cycle", "count")
# By kind, and then by layout: 03-04-2026 is a date in both the layouts dmy and mdy.
Positions = dict[str, dict[str, Position]]

_CYCLES = {
    **dict.fromkeys(("week", "wk", "w", "cw", "kw", "woche", "semaine", "semana"), 53),
    **dict.fromkeys(("month", "monat", "mois", "mes"), 12),
    **dict.fromkeys(("quarter", "q"), 4),
    **dict.fromkeys(("day", "tag", "jour", "dia"), 31),
}
# A number after one of these continues the position: a time of day, or a version.
_CONTINUING = {"t", "at", "h", "v", "ver", "version", "rev", "revision"}
# A number after one of these says which slice of the data a file holds, and not when it was made.
_SLICE = re.compile(
    r"\b(store|shop|branch|site|office|region|warehouse|dept|department|part|page) (\d{1,4})\b(?! \d)"
)
_RANDOM_ID = re.compile(
    r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?<![a-z\d])(?=\d*[a-f]+\d+[a-f]|[a-f]*\d+[a-f]+\d)[\da-f]{6,}(?![a-z\d])",
    re.IGNORECASE,
)

# The layouts are matched against a name's words and numbers, joined by spaces, with March written as m3.
_SPACED = {
    "Y": r"(?P<year>199\d|20\d\d)",
    "y": r"(?P<year>\d\d)",
    "m": r"m?(?P<month>0?[1-9]|1[0-2])",
    "d": r"(?P<day>0?[1-9]|[12]\d|3[01])",
}
_PACKED = _SPACED | {"m": r"(?P<month>0[1-9]|1[0-2])", "d": r"(?P<day>0[1-9]|[12]\d|3[01])"}
_LABEL = "|".join(_CYCLES)


def _date_patterns(layout: str) -> list[str]:
    time = r"(?P<time>\d{0,12})" if "Y" in layout else ""
    return [" ".join(map(_SPACED.__getitem__, layout)), "".join(map(_PACKED.__getitem__, layout)) + time]


_LAYOUTS: dict[str, dict[str, list[str]]] = {
    DATE: {layout: _date_patterns(layout) for layout in ("Ymd", "dmY", "mdY", "ymd", "dmy", "mdy")},
    PERIOD: {
        "year first": [
            rf"{_SPACED['Y']} (?:(?:{_LABEL}) |m)?(?P<number>\d{{1,3}})",
            _PACKED["Y"] + _PACKED["m"],
        ],
        "year last": [rf"m?(?P<number>\d{{1,3}}) {_SPACED['Y']}(?! \d)", _PACKED["m"] + _PACKED["Y"]],
    },
    DAY_OF_YEAR: {
        "md": [rf"m(?P<month>\d+) {_SPACED['d']}", f"{_PACKED['m']} {_PACKED['d']}"],
        "dm": [rf"{_SPACED['d']} m(?P<month>\d+)", f"{_PACKED['d']} {_PACKED['m']}"],
    },
    CYCLE: {"": [rf"(?P<label>{_LABEL}) (?P<number>\d\d?)", r"m(?P<number>\d+)"]},
    COUNT: {"": [rf"(?P<number>\d+)(?=(?: (?:\d+|{'|'.join(_CONTINUING)}))*(?: [^\d ]\S*)*$)"]},
}


def positions_in(path: str, *, may_be_slice: bool) -> Positions:
    """Return every reading of the path. It is empty for a name with no date or number."""
    text = _normalised(path)
    if may_be_slice:
        text = _SLICE.sub(r"\1#\2", text)
    found: Positions = {}
    for kind, layouts in _LAYOUTS.items():
        for layout, patterns in layouts.items():
            matches = (re.search(rf"(?<!\S)(?:{pattern})(?!\S)", text) for pattern in patterns)
            if (match := next(filter(None, matches), None)) and (position := _position(kind, match)):
                found.setdefault(kind, {})[layout] = position
    if not found and "#" in text:
        return {COUNT: {"": Position(frozenset(text.split()), ())}}
    return found


def _normalised(path: str) -> str:
    stem = _RANDOM_ID.sub(" ", re.sub(r"(\.[A-Za-z]\w{0,3})+$", "", path))
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?:st|nd|rd|th)(?![a-z])", " ", stem)
    months = _month_numbers()
    words = re.findall(r"[0-9]{1,30}|[^\W\d_]+", stem.casefold())
    return " ".join(f"m{months[word]}" if word in months else word for word in words)


@cache
def _month_numbers() -> dict[str, int]:
    from babel.dates import get_month_names  # slow to load

    return {"sept": 9} | {
        name.casefold().rstrip("."): number
        for code in codes()
        for names in (get_month_names("wide", locale=code), get_month_names("abbreviated", locale=code))
        for number, name in names.items()
    }


def _position(kind: str, match: re.Match[str]) -> Position | None:
    parts = match.groupdict()
    numbers = [int(parts[name]) for name in ("year", "month", "day", "number", "time") if parts.get(name)]
    if len(parts.get("year", "")) == 2:
        numbers[0] += 2000
        if not -10 <= numbers[0] - datetime.now(UTC).year <= 1:  # 26-12-31 is not in 2031
            return None
    cycle = 0
    if kind == DAY_OF_YEAR:
        numbers, cycle = [31 * (numbers[0] - 1) + numbers[1]], 31 * 12
    elif kind == CYCLE:
        cycle = _CYCLES[parts.get("label", "month")]
        if numbers[0] > cycle:
            return None
    before, after = match.string[: match.start()].split(), match.string[match.end() :].split()
    continued = list(takewhile(lambda word: word.isdigit() or word in _CONTINUING, after))
    numbers += [int(word) for word in continued if word.isdigit()]
    series = frozenset(before + after[len(continued) :]) - _CYCLES.keys() - _CONTINUING
    return Position(series, tuple(numbers), cycle)
