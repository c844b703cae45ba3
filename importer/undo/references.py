"""Who refers to a table's records, so that undo never cascades."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, Table

from importer.db.backends.facts import Reference
from importer.db.backends.lists import Columns
from importer.i18n.messages import Message
from importer.targets.errors import RowRefused
from importer.targets.scoped import Identity, Reader, Scoped, comparable

_UNSEEN = Message("Records that are hidden from this import may refer to it.")


class Hold(NamedTuple):
    """Identities are `comparable`."""

    record: Identity
    reference: Reference
    referrer: Identity | None  # where that is a record of the same table and scope


class Referrers:
    def __init__(self, scoped: Scoped, identity: Sequence[Column[Any]], finders: Columns) -> None:
        self._scoped = scoped
        self._identity = identity
        self._finders = finders

    @cached_property
    def _references(self) -> list[tuple[Table, Reference]]:
        """Every foreign key into the shape: those in the database, and those that only the models declare."""
        tables, found = self._scoped.shape.tables, []
        for table in tables:
            stored = self._scoped.backend.references_to(table)
            known = {(schema, each.table, each.columns) for each in stored for schema in (each.schema, None)}
            declared = [each for each in _declared_into(table) if each[:3] not in known]
            joins = {
                (each.name, frozenset(each.primary_key.columns.keys()))
                for each in tables
                if each is not table
            }
            found += [
                (table, each)
                for each in stored + declared
                if (each.table, frozenset(each.columns)) not in joins
            ]
        return sorted(found, key=lambda each: (each[1].table, each[1].columns))

    @property
    def inward(self) -> list[Column[Any]]:
        """The columns by which the table refers to itself."""
        return [
            column
            for table, reference in self._references
            for column in table.c
            if reference.is_own and column.name in reference.columns
        ]

    def holds(self, identities: Sequence[Identity]) -> Iterator[Hold]:
        """The references to these records that a query can show."""
        for table, reference in self._references if identities else ():
            if reference.readable:
                yield from self._holds(table, reference, identities)

    def _holds(self, table: Table, reference: Reference, identities: Sequence[Identity]) -> Iterator[Hold]:
        scoped, backend = self._scoped, self._scoped.backend
        own = list(self._identity) if reference.is_own and self._identity[0].table is table else []
        stamps = {
            column: value for column, value in scoped.scope.stamps.items() if own and column.table is table
        }
        named: dict[str, Any] = {name: sa.column(name) for name in reference.columns}
        named |= {each.name: sa.column(each.name, each.type) for each in (*own, *stamps)}
        source = sa.table(reference.table, *named.values(), schema=reference.schema).alias()
        ends: Columns = [sa.column(name, _selectable=table) for name in reference.referred]
        width = len(self._identity)
        for condition in backend.matching(self._finders, identities):
            ours = list(scoped.select(*self._identity, *ends).where(condition).subquery().c)
            reader = Reader(backend, [*ours[:width], *(source.c[each.name] for each in own)])
            is_in_scope = sa.and_(
                sa.true(), *(source.c[each.name] == value for each, value in stamps.items())
            )
            selected = [*reader.selected, sa.case((is_in_scope, 1))]
            joined = (
                source.c[name] == end for name, end in zip(reference.columns, ours[width:], strict=True)
            )
            query = sa.select(*(each.label(None) for each in selected)).where(*joined).distinct()
            for *row, in_scope in reader.values(backend.connection.execute(query).all()):
                yield Hold(
                    comparable(row[:width]), reference, comparable(row[width:]) if own and in_scope else None
                )

    @cached_property
    def why_unknown(self) -> str | None:
        """Say why nothing may be deleted, if the database could cascade to a table without our knowing."""
        backend = self._scoped.backend
        return next(filter(None, map(backend.why_delete_is_unsafe, self._scoped.shape.tables)), None)

    @property
    def _blind(self) -> list[Reference]:
        return [reference for _, reference in self._references if reference.blind_spot is not None]

    @property
    def may_be_hidden(self) -> bool:
        return bool(self._blind) or not all(reference.readable for _, reference in self._references)

    @contextmanager
    def refusing_cascades(self, count: int) -> Iterator[None]:
        """Around the deletion of `count` records, in a savepoint. Refuses one that touched a hidden row."""
        if self.why_unknown:
            raise RowRefused(self.why_unknown)
        if not (blind := self._blind):
            yield
            return
        if (before := self._scoped.backend.rows_changed(blind)) is None:
            raise RowRefused(_UNSEEN)
        yield
        expected = before + (count if any(each.is_own for each in blind) else 0)
        if (self._scoped.backend.rows_changed(blind) or 0) > expected:
            raise RowRefused(_UNSEEN)


def _declared_into(table: Table) -> Iterator[Reference]:
    for source in table.metadata.tables.values():
        for key in source.foreign_key_constraints:
            with suppress(sa.exc.NoReferenceError):
                if key.referred_table is table:
                    columns = tuple(each.parent.name for each in key.elements)
                    referred = tuple(each.column.name for each in key.elements)
                    yield Reference(source.schema, source.name, columns, referred, is_own=source is table)
