"""Decide which of a feed's files is older, by the date or running number in its name, or else by its time.

Names decide where they can, because copying a file changes its modification time.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache, cmp_to_key
from itertools import product, takewhile
from typing import NamedTuple

from importer.feeds.sources.base import Entry
from importer.i18n.languages import language_codes

# The kinds of position, from the one that says most to the one that says least.
DATE, PERIOD, DAY_OF_YEAR, CYCLE, COUNT = KINDS = ("date", "period", "day of year", "cycle", "count")

# Words that label a number that starts again, each with that number's highest value.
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

# Modification times that are closer than this show no order. Files sent together are written in any order.
_SAME_NAME_SECONDS, _OTHER_NAME_SECONDS = 2, 120
# Numbers that are further apart than this are ids, and not a count.
_WIDEST_GAP = 1000
# Where a bare number may start again: months, hours, days, weeks, minutes, and a full set of digits.
_LAST_NUMBERS = {12, 23, 24, 28, 29, 30, 31, 52, 53, 59, 365, 366, 99, 999, 9999}


class Position(NamedTuple):
    """One way to read a name. `north-2026-03-01-v2.csv` is the series {north} at (2026, 3, 1, 2)."""

    series: frozenset[str]
    numbers: tuple[int, ...]
    cycle: int = 0  # where the first number starts again, as a week's does after 53


# A name's positions by kind, and then by layout: 03-04-2026 is a date in both the layouts dmy and mdy.
Positions = dict[str, dict[str, Position]]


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
    """Return every way to read the path as a position in a series. A name with no date or number has none."""
    text = _normalised(path)
    if may_be_slice:
        text = _SLICE.sub(r"\1#\2", text)
    positions: Positions = {}
    for kind, layouts in _LAYOUTS.items():
        for layout, patterns in layouts.items():
            matches = (re.search(rf"(?<!\S)(?:{pattern})(?!\S)", text) for pattern in patterns)
            if (match := next(filter(None, matches), None)) and (position := _position(kind, match)):
                positions.setdefault(kind, {})[layout] = position
    if not positions and "#" in text:
        return {COUNT: {"": Position(frozenset(text.split()), ())}}
    return positions


def _normalised(path: str) -> str:
    """Reduce a path to lower-case words and numbers, with no extension or random id, and March as m3."""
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
        for code in language_codes()
        for names in (get_month_names("wide", locale=code), get_month_names("abbreviated", locale=code))
        for number, name in names.items()
    }


def _position(kind: str, match: re.Match[str]) -> Position | None:
    """Build a position from a layout's match, or return None if its numbers are implausible."""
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


class FeedFile(NamedTuple):
    path: str  # within the feed's source
    modified: float | None


def file_of(entry: Entry) -> FeedFile:
    return FeedFile(entry.name or entry.filename, entry.modified)


def oldest_first(entries: Sequence[Entry], imported: Sequence[FeedFile], *, is_sync: bool) -> list[Entry]:
    """Sort the entries by age. They come in name order, and keep that order where nothing shows another."""
    if len(entries) < 2:
        return list(entries)
    files = list(map(file_of, entries))
    order = _Order(files, imported, is_sync)
    order.wraps = not any(map(order.is_in_mid_cycle, files))  # a whole year's folder starts with January

    def compare(first: Entry, second: Entry) -> int:
        one, other = file_of(first), file_of(second)
        return order.is_older(other, one) - order.is_older(one, other)

    return sorted(entries, key=cmp_to_key(compare))


def newer_import(file: FeedFile, imported: Sequence[FeedFile], *, is_sync: bool) -> FeedFile | None:
    """Return an imported file that is newer than `file`, if any is. `imported` is in the order of import."""
    if not imported:
        return None
    order = _Order([file], imported, is_sync)
    latest: list[FeedFile] = []  # the newest of each series
    seen: set[str] = set()
    for earlier in imported:
        newer = [known for known in latest if order.is_older(earlier, known)]
        # A file that looked older was imported only because a person accepted it. That may show that its
        # number means something else: the count has restarted, or the file is regularly rewritten.
        if newer and all(order.restarts_count(earlier, known) for known in newer):
            latest = [known for known in latest if known not in newer] + [earlier]
        elif not newer:
            latest = [known for known in latest if not order.replaces(earlier, known)] + [earlier]
        elif earlier.path in seen and not is_sync:
            order.refreshed.add(earlier.path)
        seen.add(earlier.path)
    return next((known for known in reversed(latest) if order.is_older(file, known)), None)


class _Order:
    """Compares files by age. In a sync each file is the whole list, so all files belong to one series."""

    def __init__(self, files: Iterable[FeedFile], imported: Sequence[FeedFile], is_sync: bool) -> None:
        self.wraps = True  # week 1 follows week 52
        self.refreshed: set[str] = set()  # paths that are rewritten whatever bare number they have
        self._is_sync = is_sync
        self._imported = {file.path for file in imported}
        paths = self._imported | {file.path for file in files}
        self._positions = {path: positions_in(path, may_be_slice=not is_sync) for path in paths}
        # One name with 25-03-2026 shows that 03-04-2026 has the day first too.
        self._layouts: dict[str, set[str]] = {}
        for positions in self._positions.values():
            for kind, layouts in positions.items():
                self._layouts[kind] = self._layouts.get(kind, set(layouts)) & layouts.keys()

    def is_older(self, file: FeedFile, other: FeedFile) -> bool:
        """Say whether `file` may be older. Where a date has two readings, one is enough."""
        if file.path == other.path:
            return _modified_before(file, other, _SAME_NAME_SECONDS)
        was_modified_before = _modified_before(file, other, _OTHER_NAME_SECONDS)
        kind, pairs = self._readings(file, other)
        if kind and not pairs and not self._is_sync:  # such as north-12 and south-7
            return False
        if kind == COUNT and file.path in self.refreshed:
            return False
        if signs := {self._compare(kind, *pair, was_modified_before) for pair in pairs} - {0}:
            return -1 in signs
        # Outside a sync, a name that comes again holds its own records, as north.csv does beside south.csv.
        return was_modified_before and (self._is_sync or file.path not in self._imported)

    def replaces(self, file: FeedFile, other: FeedFile) -> bool:
        """Say whether `file` takes the place of `other` as the newest of its series."""
        return file.path == other.path or self.is_older(other, file)

    def restarts_count(self, file: FeedFile, other: FeedFile) -> bool:
        """Say whether `file` starts counting again after `other`, as 1 does after 31."""
        kind, pairs = self._readings(file, other)
        return kind == COUNT and any(
            new.numbers[:1] <= (1,) and not _LAST_NUMBERS.isdisjoint(old.numbers[:1]) for new, old in pairs
        )

    def is_in_mid_cycle(self, file: FeedFile) -> bool:
        """Say whether the name's week, month or day lies in the middle half of its cycle."""
        positions = (
            position for layouts in self._positions[file.path].values() for position in layouts.values()
        )
        return any(
            position.cycle / 4 < position.numbers[0] < 3 * position.cycle / 4
            for position in positions
            if position.cycle
        )

    def _readings(self, file: FeedFile, other: FeedFile) -> tuple[str, list[tuple[Position, Position]]]:
        """Return the best kind of position that both names have, and its readings within one series."""
        own, others = self._positions[file.path], self._positions[other.path]
        if not (kind := next((kind for kind in KINDS if kind in own and kind in others), "")):
            return "", []
        shared = own[kind].keys() & others[kind].keys()
        pairs = [
            (own[kind][layout], others[kind][layout]) for layout in shared & self._layouts[kind] or shared
        ]
        return kind, [
            (first, second)
            for first, second in pairs or product(own[kind].values(), others[kind].values())
            if first.cycle == second.cycle
            and (
                (self._is_sync and kind != COUNT)
                or first.series <= second.series
                or first.series >= second.series
            )
        ]

    def _compare(self, kind: str, first: Position, second: Position, was_modified_before: bool) -> int:
        """Return -1 if the first is older, 1 if it is newer, and 0 if the names do not say."""
        if first.numbers == second.numbers or not (first.numbers and second.numbers):
            return 0
        sign = -1 if first.numbers < second.numbers else 1
        gap = abs(first.numbers[0] - second.numbers[0])
        if (
            kind == COUNT
            and gap > _WIDEST_GAP
            and not all(_is_unix_time(position) for position in (first, second))
        ):
            return 0
        if first.cycle and self.wraps and first.cycle - gap <= max(1, first.cycle // 7):
            return -1 if was_modified_before and sign == -1 else -sign
        return sign


def _is_unix_time(position: Position) -> bool:
    return any(unit <= position.numbers[0] < 3 * unit for unit in (10**9, 10**12))


def _modified_before(file: FeedFile, other: FeedFile, margin: float) -> bool:
    return (
        file.modified is not None and other.modified is not None and file.modified < other.modified - margin
    )
