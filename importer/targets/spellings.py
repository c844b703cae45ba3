"""Matching a column ignoring case, while still using its index."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, func, select

from importer.schema.shapes import counts_up
from importer.store.dialect import may_differ_in_case

MOST_KEPT = 100_000


class Spellings:
    """`lower(email) IN (...)` reads the whole table for every chunk. Instead the table is read once for its
    few values that are not in lower case, and each chunk asks for those spellings as well.
    """

    def __init__(self, column: Column[Any], has_lowered_index: bool) -> None:
        self._column = column
        self._lowered = has_lowered_index
        self._unusual: dict[str, set[str]] = {}
        self._id = next((each for each in column.table.primary_key if counts_up(each)), None)
        self._read_up_to: int | None = None

    @property
    def probe(self) -> ColumnElement[Any]:
        return func.lower(self._column, type_=self._column.type) if self._lowered else self._column

    def of(self, value: str) -> Iterable[str]:
        return (value, *self._unusual.get(value, ()))

    @property
    def any_unusual(self) -> bool:
        return bool(self._unusual)

    def refresh(self, connection: Connection) -> None:
        """Read the records added since last time. Without a rising id, the table is read once a job."""
        if self._lowered or (self._read_up_to is not None and self._id is None):
            return
        column = self._column
        query = select(column).where(may_differ_in_case(connection, column))
        newest = 0
        if self._id is not None:
            newest = connection.scalar(select(func.max(self._id))) or 0
            if self._read_up_to is not None:
                query = query.where(self._id > self._read_up_to, self._id <= newest)
        self._read_up_to = newest
        for stored in connection.scalars(query.limit(MOST_KEPT + 1)):
            self._unusual.setdefault(str(stored).lower(), set()).add(stored)
        if len(self._unusual) >= MOST_KEPT:
            self._lowered, self._unusual = True, {}
