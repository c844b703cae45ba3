"""Watch the columns that an import does not fill, because an edit there also makes undo keep a record.

A bookkeeping column, such as `updated_at`, changes on our own writes, so a change in it is no sign of an
edit. Such columns are either declared (`auto_updated_columns`) or observed (`bookkeeping_columns`).
"""

import zlib
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, select

from importer.db.backends.facts import ColumnFacts
from importer.db.tables import bookkeeping
from importer.resources.table_shape import TableShape
from importer.targets.records import Records
from importer.targets.scoped import Identity

_WATCHED_RECORDS = 20


def bookkeeping_columns(connection: Connection, table: str) -> set[str]:
    """Return the table's columns that have been seen to change by themselves."""
    return set(connection.scalars(select(bookkeeping.c.column_name).filter_by(table_name=table)))


def _save_bookkeeping_columns(connection: Connection, table: str, columns: Collection[str]) -> None:
    """Remember that these columns change by themselves.

    Two chunks may both add the same column. That is harmless, whereas a unique index would make one chunk
    wait.
    """
    if new := set(columns) - bookkeeping_columns(connection, table):
        connection.execute(bookkeeping.insert(), [{"table_name": table, "column_name": name} for name in new])


class UnmappedColumn(NamedTuple):
    """A column that the import does not fill, with the SQL that reads it as text."""

    facts: ColumnFacts
    text: sa.ColumnElement[str]


def checksum_of(text: str | None) -> int | None:
    """Compute a checksum, which reveals a change without keeping a copy of a large or secret value."""
    return None if text is None else zlib.crc32(text.encode())


def auto_updated_columns(shape: TableShape) -> list[sa.Column[Any]]:
    """List the columns that are declared to change on every update, such as `updated_at` or a version."""
    return [
        column
        for table in shape.tables
        for column in table.c
        if column.onupdate is not None
        or column.server_onupdate is not None
        or (shape.mapper and column is shape.mapper.version_id_col)
    ]


class UnmappedColumns:
    """The columns of a target that an import does not fill."""

    def __init__(self, records: Records) -> None:
        self._records = records

    @cached_property
    def _all(self) -> dict[str, UnmappedColumn]:
        """Return the columns worth watching.

        They come from the database, since a model need not map them all.
        """
        records, backend = self._records, self._records.backend
        auto_updated = auto_updated_columns(records.shape)
        excluded = {
            (column.table, column.name)
            for column in (*records.identity, *records.scope.stamps, *auto_updated)
        }
        return {
            name if table is records.shape.table else f"{table.name}.{name}": UnmappedColumn(
                facts, backend.as_text(sa.column(name, _selectable=table), facts)
            )
            for (table, name), facts in records.facts.items()
            if (table, name) not in excluded and not facts.generated
        }

    def not_filled_by(self, fields: Collection[str]) -> dict[str, UnmappedColumn]:
        """Return, by name, the watched columns that these fields do not fill."""
        columns, table = self._records.binding.columns, self._records.shape.table
        filled = {
            column.name if column.table is table else f"{column.table.name}.{column.name}"
            for column in (columns[name] for name in fields if name in columns)
        }
        return {name: unmapped for name, unmapped in self._all.items() if name not in filled}

    def observed_bookkeeping(self) -> set[str]:
        """Return the names of the target's columns that have been seen to change by themselves."""
        return bookkeeping_columns(self._records.connection, self._records.shape.table.fullname)

    def watch(
        self, identities: Sequence[Identity], written: Collection[str]
    ) -> Callable[[Sequence[Identity]], None]:
        """Sample some records before our update, to learn which columns change by themselves.

        No catalog says which columns a trigger or an ORM event maintains. Call the returned function after
        the update, with the records' new identities.
        """
        records = self._records.without_filters
        unlisted = self.not_filled_by([*records.binding.stored_fields, *written])
        documents = {custom.column.name for custom in records.binding.custom.values()}
        watched = {
            name: column
            for name, column in unlisted.items()
            if column.facts.kind != "other" and column.facts.name not in documents
        }
        texts = [column.text for column in watched.values()]

        def look(identities: Sequence[Identity]) -> list[Any]:
            return records.by_identity(identities[:_WATCHED_RECORDS], (), texts) if watched else []

        before = look(identities)

        def learn(identities: Sequence[Identity]) -> None:
            changed = {
                name
                for old_records, new_records in zip(before, look(identities), strict=True)
                if len(old_records) == len(new_records) == 1
                for (name, column), old, new in zip(
                    watched.items(), old_records[0].extra, new_records[0].extra, strict=True
                )
                if _looks_like_bookkeeping(column.facts, old, new)
            }
            if changed:
                _save_bookkeeping_columns(records.connection, records.shape.table.fullname, changed)

        return learn


def _looks_like_bookkeeping(facts: ColumnFacts, old: str | None, new: str | None) -> bool:
    """Say whether a change is a new time or token, or a count raised by one.

    Any other change may come from a rule about real data.
    """
    if new is None or new == old:
        return False
    return facts.kind != "integer" or ((old or "0").isdecimal() and new == str(int(old or 0) + 1))
