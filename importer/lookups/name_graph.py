"""Work out which rows are blocked, from the names that the rows give and want.

A row *gives* the names by which other rows can refer to it, and *wants* the names that it refers to. Here
rows and names are only numbers in arrays, which take a few bytes for each row of the file.
`lookups.name_store` keeps their texts on disk.

Rows are numbered from 0, and the row that wins a key comes before the rows that repeat it. Every row has
`width` slots for the names that it gives, and as many for those that it wants. Its first is `row * width`.
"""

from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import merge
from typing import Final, NamedTuple

# The ways in which a row mentions a name.
GIVES: Final = 0
WANTS_ROW: Final = 1  # no stored record has the name, so a row must give it
WANTS_PARENT: Final = 2  # the same, in a tree, where that row must be written first
WANTS_RECORD: Final = 3  # a stored record has the name, so no row may give it too

CIRCLE: Final = -1  # in place of a fault's `matches`

_NONE: Final = -1  # in place of a row, a slot or a name
# A blocked row is queued at first, and is removed when the names that it gives have been taken away.
_VALID, _QUEUED, _REMOVED = range(3)
_SEVERAL = 2  # any higher count of a name's givers has the same effect, and this one fits in a byte
_SORTED_AT_ONCE = 10_000


class Fault(NamedTuple):
    """A wanted name that does not lead to exactly one record or valid row."""

    row: int
    place: int  # among the names that the row wants
    matches: int  # how many records and rows have the name, or CIRCLE
    is_reason: bool = True  # it is why the row is blocked, in place of any earlier fault of the row


class NameGraph:
    """The rows of one file, joined by their names. Add every name and repeated key, then call `faults`."""

    def __init__(self, rows: int, width: int) -> None:
        self._width = width
        # By row.
        self._state = bytearray(rows)
        self._is_duplicate = bytearray(rows)
        # By slot. The slots that want one name are a linked list, in ascending order.
        self._given = array("i", [_NONE]) * (rows * width)
        self._wanted = array("i", [_NONE]) * (rows * width)
        self._kind = bytearray(rows * width)
        self._next_want = array("i", [_NONE]) * (rows * width)
        # By name.
        self._first_want = array("i")
        self._givers = array("i")  # how many rows give it, of those that have not been removed
        self._winning_givers = array("i")  # how many of those are not duplicates

        self._queue = array("i")
        self._recounted = array("i")  # the names whose winning givers changed since they were last checked

    @cached_property
    def _next_with_key(self) -> "array[int]":
        """Return, by row, the next row with its key. Most files never need this array."""
        return array("i", [_NONE]) * len(self._state)

    def add_name(self, mentions: Iterable[tuple[int, int, int]]) -> None:
        """Add one name, with the row, the place in that row and the kind of each mention, last row first."""
        name, first_want, givers = len(self._first_want), _NONE, 0
        for row, place, kind in mentions:
            slot = row * self._width + place
            if kind == GIVES:
                self._given[slot] = name
                givers += 1
            else:
                self._wanted[slot], self._kind[slot], self._next_want[slot] = name, kind, first_want
                first_want = slot
        self._first_want.append(first_want)
        self._givers.append(givers)
        self._winning_givers.append(givers)

    def add_repeat(self, earlier: int, row: int) -> None:
        """Note that a row is the next after `earlier` to have its key. Add the names first."""
        self._next_with_key[earlier], self._is_duplicate[row] = row, True
        for name in self._names_given_by(row):
            self._winning_givers[name] -= 1

    def block(self, row: int) -> None:
        """Block a row that has not been removed yet."""
        if self._state[row] == _VALID:
            self._state[row] = _QUEUED
            self._queue.append(row)

    def faults(self) -> Iterator[Fault]:
        """Block every row that cannot be imported, and yield each fault as it is found."""
        yield from self._block_for_names_never_given()
        yield from self._remove_queued()
        # Only now is it known which row wins each key, and a duplicate row gives no name.
        checked_counts = bytes(min(count, _SEVERAL) for count in self._winning_givers)
        del self._recounted[:]
        yield from self._block_unless_one_match(range(len(self._wanted)))
        while True:
            if not self._queue:
                yield from self._block_circles()
            if not self._queue:
                return
            yield from self._remove_queued()
            yield from self._block_unless_one_match(self._take_outdated_wants(checked_counts))

    def _names_given_by(self, row: int) -> list[int]:
        return [name for name in self._given[row * self._width : (row + 1) * self._width] if name != _NONE]

    def _wants_of(self, name: int) -> Iterator[int]:
        """Yield the slots that want a name, in the rows that have not been removed."""
        slot = self._first_want[name]
        while slot != _NONE:
            if self._state[slot // self._width] != _REMOVED:
                yield slot
            slot = self._next_want[slot]

    def _block_for(self, slot: int, matches: int, is_reason: bool = True) -> Fault:
        row, place = divmod(slot, self._width)
        self.block(row)
        return Fault(row, place, matches, is_reason)

    def _block_for_names_never_given(self) -> Iterator[Fault]:
        """Block the rows that want a name which neither a record nor a row has."""
        is_done = bytearray(len(self._givers))
        for name, kind in zip(self._wanted, self._kind, strict=True):
            if name != _NONE and kind != WANTS_RECORD and not self._givers[name] and not is_done[name]:
                is_done[name] = True
                for slot in self._wants_of(name):
                    if self._kind[slot] != WANTS_RECORD:
                        yield self._block_for(slot, 0)

    def _remove_queued(self) -> Iterator[Fault]:
        """Remove the blocked rows. If a name loses its last giver, block and remove the rows that want it."""
        while self._queue:
            row = self._queue.pop()
            self._state[row] = _REMOVED
            if not self._is_duplicate[row]:
                self._pass_key_on(row)
            for name in self._names_given_by(row):
                self._givers[name] -= 1
                for slot in () if self._givers[name] else self._wants_of(name):
                    if self._kind[slot] != WANTS_RECORD:
                        yield self._block_for(slot, 0, is_reason=self._state[slot // self._width] == _VALID)

    def _pass_key_on(self, winner: int) -> None:
        """Let the next row with the key of a removed winner win it."""
        self._count_winner(winner, -1)
        heir = self._next_with_key[winner]
        while heir != _NONE and self._state[heir] == _REMOVED:
            heir = self._next_with_key[heir]
        if heir != _NONE:
            self._is_duplicate[heir] = False
            self._count_winner(heir, +1)

    def _count_winner(self, row: int, change: int) -> None:
        for name in self._names_given_by(row):
            self._winning_givers[name] += change
            self._recounted.append(name)

    def _block_unless_one_match(self, slots: Iterable[int]) -> Iterator[Fault]:
        """Block the row of each slot whose name means several records and winning rows, or none."""
        for slot in slots:
            if (name := self._wanted[slot]) != _NONE and self._state[slot // self._width] != _REMOVED:
                matches = self._winning_givers[name] + (self._kind[slot] == WANTS_RECORD)
                if matches != 1:
                    yield self._block_for(slot, matches)

    def _take_outdated_wants(self, checked_counts: bytes) -> Iterator[int]:
        """Return, in order, the slots whose names have gained or lost winning givers since the first check.

        Each had exactly one match then, so each has a fault now. A name's slots are therefore taken only
        once, which keeps time linear however often a key changes hands.
        """
        slots = array("i")
        while self._recounted:
            name = self._recounted.pop()
            if min(self._winning_givers[name], _SEVERAL) != checked_counts[name]:
                slots.extend(self._wants_of(name))
                self._first_want[name] = _NONE
        return _sorted_compactly(slots)

    def _block_circles(self) -> Iterator[Fault]:
        """Block the rows of a tree whose parents lead round in a circle, so none could be written first."""
        if WANTS_PARENT not in self._kind:
            return
        is_written = self._writable_names()
        for slot, kind in enumerate(self._kind):
            if (
                kind == WANTS_PARENT
                and not is_written[self._wanted[slot]]
                and self._state[slot // self._width] != _REMOVED
            ):
                yield self._block_for(slot, CIRCLE)

    def _writable_names(self) -> bytearray:
        """Return, by name, whether a row that gives it can be written, with parents going first."""
        width, is_written = self._width, bytearray(len(self._givers))
        parents_to_come = bytearray(
            self._kind.count(WANTS_PARENT, row * width, (row + 1) * width) for row in range(len(self._state))
        )
        ready = array(
            "i",
            (row for row, state in enumerate(self._state) if state == _VALID and not parents_to_come[row]),
        )
        while ready:
            for name in self._names_given_by(ready.pop()):
                for slot in () if is_written[name] else self._wants_of(name):
                    if self._kind[slot] == WANTS_PARENT:
                        child = slot // width
                        parents_to_come[child] -= 1
                        if not parents_to_come[child]:
                            ready.append(child)
                is_written[name] = True
        return is_written


def _sorted_compactly(numbers: "array[int]") -> Iterator[int]:
    """Sort numbers in pieces and merge those, because a list of them all would take ten times the memory."""
    starts = range(0, len(numbers), _SORTED_AT_ONCE)
    return merge(*(array("i", sorted(numbers[start : start + _SORTED_AT_ONCE])) for start in starts))
