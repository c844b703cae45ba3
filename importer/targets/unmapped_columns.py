"""Watch the columns that an import does not fill, because an edit there also makes undo keep a record."""

import zlib
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, select

from importer.db.backends.facts import ColumnFacts
from importer.db.tables import bookkeeping
from importer.resources.table_shape import Shape
from importer.targets.records import Records
from importer.targets.scoped import Identity

_WATCHED_RECORDS = 20


def of(connection: Connection, table: str) -> set[str]:
    return set(connection.scalars(select(bookkeeping.c.column_name).filter_by(table_name=table)))


def note(connection: Connection, table: str, columns: Collection[str]) -> None:
    """Two chunks may both add a column. That is harmless, where a unique index would make one wait."""
    if new := set(columns) - of(connection, table):
        connection.execute(bookkeeping.insert(), [{"table_name": table, "column_name": name} for name in new])


class Other(NamedTuple):
    facts: ColumnFacts
    text: sa.ColumnElement[str]


def mark(text: str | None) -> int | None:
    """Enough to notice a change, without a copy of what may be large or secret."""
    return None if text is None else zlib.crc32(text.encode())


def kept_up_columns(shape: Shape) -> list[sa.Column[Any]]:
    """List the columns that are declared to change on every update, such as `updated_at` or a version."""
    return [
        column
        for table in shape.tables
        for column in table.c
        if column.onupdate is not None
        or column.server_onupdate is not None
        or (shape.mapper and column is shape.mapper.version_id_col)
    ]


class Others:
    """A bookkeeping column, such as `updated_at`, changes on our own writes, so it is no sign of an edit."""

    def __init__(self, records: Records) -> None:
        self._records = records

    @cached_property
    def _all(self) -> dict[str, Other]:
        """As the database has them, since a model need not map every column."""
        records, backend = self._records, self._records.backend
        kept_up = kept_up_columns(records.shape)
        known = {
            (column.table, column.name) for column in (*records.identity, *records.scope.stamps, *kept_up)
        }
        return {
            name if table is records.shape.table else f"{table.name}.{name}": Other(
                facts, backend.as_text(sa.column(name, _selectable=table), facts)
            )
            for (table, name), facts in records.facts.items()
            if (table, name) not in known and not facts.generated
        }

    def besides(self, fields: Collection[str]) -> dict[str, Other]:
        columns, table = self._records.binding.columns, self._records.shape.table
        filled = {
            column.name if column.table is table else f"{column.table.name}.{column.name}"
            for column in (columns[name] for name in fields if name in columns)
        }
        return {name: other for name, other in self._all.items() if name not in filled}

    def learnt(self) -> set[str]:
        return of(self._records.connection, self._records.shape.table.fullname)

    def watch(
        self, identities: Sequence[Identity], written: Collection[str]
    ) -> Callable[[Sequence[Identity]], None]:
        """No catalog says what a trigger or an ORM event keeps up, so look before an update of ours.

        Call the result after it, with the identities as they then are.
        """
        records = self._records.without_filters
        unlisted = self.besides([*records.binding.stored, *written])
        documents = {each.column.name for each in records.binding.custom.values()}
        watched = {
            name: other
            for name, other in unlisted.items()
            if other.facts.kind != "other" and other.facts.name not in documents
        }
        texts = [other.text for other in watched.values()]

        def look(identities: Sequence[Identity]) -> list[Any]:
            return records.by_identity(identities[:_WATCHED_RECORDS], (), texts) if watched else []

        before = look(identities)

        def learn(identities: Sequence[Identity]) -> None:
            ticked = {
                name
                for was, now in zip(before, look(identities), strict=True)
                if len(was) == len(now) == 1
                for (name, other), old, new in zip(watched.items(), was[0].extra, now[0].extra, strict=True)
                if _ticked(other.facts, old, new)
            }
            if ticked:
                note(records.connection, records.shape.table.fullname, ticked)

        return learn


def _ticked(facts: ColumnFacts, old: str | None, new: str | None) -> bool:
    """A new time or token, or a count raised by one. Any other change may be a rule about real data."""
    if new is None or new == old:
        return False
    return facts.kind != "integer" or ((old or "0").isdecimal() and new == str(int(old or 0) + 1))
