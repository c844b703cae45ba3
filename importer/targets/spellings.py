"""Matching a column ignoring case, while still using its index."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, func

from importer.schema.shapes import counts_up
from importer.store.backends.catalog import lower_ascii
from importer.store.backends.lists import Condition
from importer.targets.scoped import Scoped

MOST_KEPT = 100_000
Found = dict[str, set[str]]  # by their lower case


class Spellings:
    """`lower(email) IN (...)` reads the whole table for every chunk. Instead the table is read once for its
    few values that are not in lower case, and each chunk asks for those spellings as well.
    """

    def __init__(self, scoped: Scoped, column: Column[Any], has_lowered_index: bool) -> None:
        self._scoped = scoped
        self._column = column
        self.lowered: ColumnElement[Any] = func.lower(column, type_=column.type)
        self._has_lowered_index = has_lowered_index
        self._kept: Found | None = None if has_lowered_index else {}  # None once there are too many
        self._count = 0
        self._id = next((each for each in column.table.primary_key if counts_up(each)), None)
        self._read_up_to: int | None = None
        self._beyond_ascii = False  # looking for such values takes twice as long, so it waits for a need

    def of(self, lowered: Collection[str]) -> Found:
        """What to ask for besides these lower-case values. With an index, that is for `lowered`."""
        is_ascii = "".join(lowered).isascii()
        if self._kept is not None and not (is_ascii or self._beyond_ascii):
            self._beyond_ascii, self._kept, self._count, self._read_up_to = True, {}, 0, None
        if self._kept is not None:
            self._keep_up(self._kept)
        if self._kept is not None:
            return self._kept
        backend, found = self._scoped.backend, Found()
        wanted = [] if self._has_lowered_index else list(backend.matching([self.lowered], list(zip(lowered))))
        if not is_ascii:
            wanted.append(backend.has_non_ascii(self._column))
        for stored in self._stream(wanted):
            if stored.lower() in lowered:
                found.setdefault(stored.lower(), set()).add(
                    lower_ascii(stored) if self._has_lowered_index else stored
                )
        return found

    def _keep_up(self, kept: Found) -> None:
        """Read the records added since last time. Without a rising id, the table is read once a job."""
        if self._read_up_to is not None and self._id is None:
            return
        backend, newest = self._scoped.backend, 0
        unusual = backend.has_capitals(self._column)
        if self._beyond_ascii:
            unusual |= backend.has_non_ascii(self._column)
        if self._id is not None:
            newest = self._scoped.session.connection().scalar(self._scoped.select(func.max(self._id))) or 0
            if self._read_up_to is not None:
                unusual &= self._id.between(self._read_up_to + 1, newest)
        self._read_up_to = newest
        for stored in self._stream([unusual], MOST_KEPT + 1 - self._count):
            kept.setdefault(stored.lower(), set()).add(stored)
            self._count += 1
        if self._count > MOST_KEPT:
            self._kept = None

    def _stream(self, conditions: Iterable[Condition], limit: int | None = None) -> Iterator[str]:
        query = self._scoped.select(self._column).limit(limit)
        for condition in conditions:
            found = self._scoped.session.connection().scalars(
                query.where(condition).execution_options(yield_per=5000)
            )
            yield from map(str, found)
