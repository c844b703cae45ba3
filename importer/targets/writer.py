"""Define the interface of the two ways to write a host's table: in bulk, and through the ORM."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Column

from importer.db.backends.lists import Tuples
from importer.targets.scoped import Change, Identity


class Writer(ABC):
    """Creates, updates and deletes records, given values by column. See `BulkWriter` and `ModelWriter`.

    A writer never commits, and updates or deletes only records within its scope. Call it inside a savepoint,
    because a batch that fails may be partly written. A row's fault is raised as `RowRefused`, `HostFault` or
    the database's own error, and a row that the database silently skipped is a `RowRefused` too.
    """

    @abstractmethod
    def create(
        self, columns: Sequence[Column[Any]], tuples: Tuples, kept_blank: Collection[Column[Any]]
    ) -> list[Identity]:
        """Insert a record for each tuple, and return the identities in the same order.

        None takes the column's default, except in the `kept_blank` columns, where it is stored as NULL.
        """

    @abstractmethod
    def update(self, changes: Sequence[Change]) -> None:
        """Write each change to its record. A soft-deleted record takes only a change that restores it."""

    @abstractmethod
    def delete(self, identities: Sequence[Identity]) -> None:
        """Delete the records with these identities."""
