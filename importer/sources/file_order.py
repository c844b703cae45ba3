"""Decide which of a feed's files is the older one.

Names decide where they can, because copying a file changes its modification time. That time decides the rest.
"""

from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from itertools import product
from typing import NamedTuple

from importer.sources.base import Entry
from importer.sources.file_names import COUNT, KINDS, Position, positions_in

# Modification times that are closer than this show no order. Files sent together are written in any order.
_SAME_NAME_SECONDS, _OTHER_NAME_SECONDS = 2, 120
# Numbers that are further apart than this are ids, and not a count.
_WIDEST_GAP = 1000
# Where a bare number may start again: months, hours, days, weeks, minutes, and a full set of digits.
_LAST_NUMBERS = {12, 23, 24, 28, 29, 30, 31, 52, 53, 59, 365, 366, 99, 999, 9999}


class FeedFile(NamedTuple):
    path: str  # within the feed's source
    modified: float | None


def file_of(entry: Entry) -> FeedFile:
    return FeedFile(entry.name or entry.filename, entry.modified)


def oldest_first(entries: Sequence[Entry], imported: Sequence[FeedFile], *, is_sync: bool) -> list[Entry]:
    """Sort the entries, which come in name order. They keep that order where nothing shows another."""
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
        # If it was late, a person accepted it, which may show that its number means something else.
        if newer and all(order.restarts_count(earlier, known) for known in newer):
            latest = [known for known in latest if known not in newer] + [earlier]
        elif not newer:
            latest = [known for known in latest if not order.replaces(earlier, known)] + [earlier]
        elif earlier.path in seen and not is_sync:
            order.refreshed.add(earlier.path)
        seen.add(earlier.path)
    return next((known for known in reversed(latest) if order.is_older(file, known)), None)


class _Order:
    """Compares files. In a sync each file is the whole list, so all belong to one series."""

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
        return file.path == other.path or self.is_older(other, file)

    def restarts_count(self, file: FeedFile, other: FeedFile) -> bool:
        kind, pairs = self._readings(file, other)
        return kind == COUNT and any(
            new.numbers[:1] <= (1,) and not _LAST_NUMBERS.isdisjoint(old.numbers[:1]) for new, old in pairs
        )

    def is_in_mid_cycle(self, file: FeedFile) -> bool:
        positions = (each for layouts in self._positions[file.path].values() for each in layouts.values())
        return any(each.cycle / 4 < each.numbers[0] < 3 * each.cycle / 4 for each in positions if each.cycle)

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
        if kind == COUNT and gap > _WIDEST_GAP and not all(_is_unix_time(each) for each in (first, second)):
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
