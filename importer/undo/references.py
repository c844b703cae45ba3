"""Find what refers to a table's records, so that a deletion never cascades."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, Table

from importer.db.backends.facts import Reference
from importer.db.backends.lists import Columns
from importer.i18n.messages import Message, lowered
from importer.resources.resource import Resource
from importer.targets.errors import RowRefused
from importer.targets.scoped import Identity, Reader, Scoped, comparable

_UNSEEN = Message("Records that are hidden from this import may refer to it.")


class IncomingReference(NamedTuple):
    """One record's reference to a record that undo would delete. All identities are `comparable`."""

    record: Identity  # the record that is referred to
    reference: Reference  # the foreign key
    referrer: Identity | None  # the referring record, if it is in the same table and scope
    from_record: Identity  # the referring record, if its table is the same or is among `identify_by`


class Referrers:
    """Follows the foreign keys that point at one target."""

    def __init__(self, scoped: Scoped, identity: Sequence[Column[Any]], finders: Columns) -> None:
        self._scoped = scoped
        self._identity = identity
        self._finders = finders

    @cached_property
    def _references(self) -> list[tuple[Table, Reference]]:
        """List the foreign keys into the target's tables, with those that only the models declare."""
        tables, references = self._scoped.shape.tables, []
        for table in tables:
            stored = self._scoped.backend.references_to(table)
            known = {(schema, key.table, key.columns) for key in stored for schema in (key.schema, None)}
            declared = [
                key
                for key in _declared_references_to(table)
                if (key.schema, key.table, key.columns) not in known
            ]
            # The keys that join the tables of an inheriting model are parts of one record.
            inheritance_joins = {
                (other.name, frozenset(other.primary_key.columns.keys()))
                for other in tables
                if other is not table
            }
            references += [
                (table, key)
                for key in stored + declared
                if (key.table, frozenset(key.columns)) not in inheritance_joins
            ]
        return sorted(references, key=lambda pair: (pair[1].table, pair[1].columns))

    @property
    def self_referring_columns(self) -> list[Column[Any]]:
        """List the columns by which the table refers to itself."""
        return [
            column
            for table, reference in self._references
            for column in table.c
            if reference.is_own and column.name in reference.columns
        ]

    def incoming_references(
        self, identities: Sequence[Identity], identify_by: Mapping[str, Sequence[Column[Any]]] | None = None
    ) -> Iterator[IncomingReference]:
        """Yield the references to these records, as far as a query can show them.

        `identify_by` gives the identifying columns of other tables, by name, whose referring records the
        caller wants to tell apart.
        """
        for table, reference in self._references if identities else ():
            if reference.readable:
                columns = identify_by.get(reference.table, ()) if identify_by else ()
                yield from self._references_through(table, reference, identities, columns)

    def _references_through(
        self,
        table: Table,
        reference: Reference,
        identities: Sequence[Identity],
        identify_by: Sequence[Column[Any]],
    ) -> Iterator[IncomingReference]:
        """Yield the references to these records through one foreign key."""
        scoped, backend = self._scoped, self._scoped.backend
        is_own = reference.is_own and self._identity[0].table is table
        referrer_identity = self._identity if is_own else identify_by
        stamps = {
            column: value for column, value in scoped.scope.stamps.items() if is_own and column.table is table
        }
        source_columns: dict[str, Any] = {name: sa.column(name) for name in reference.columns}
        source_columns |= {
            column.name: sa.column(column.name, column.type) for column in (*referrer_identity, *stamps)
        }
        source = sa.table(reference.table, *source_columns.values(), schema=reference.schema).alias()
        referred_columns: Columns = [sa.column(name, _selectable=table) for name in reference.referred]
        width = len(self._identity)
        for condition in backend.matching(self._finders, identities):
            referred = list(scoped.select(*self._identity, *referred_columns).where(condition).subquery().c)
            reader = Reader(
                backend, [*referred[:width], *(source.c[column.name] for column in referrer_identity)]
            )
            is_in_scope = sa.and_(
                sa.true(), *(source.c[column.name] == value for column, value in stamps.items())
            )
            selected = [*reader.selected, sa.case((is_in_scope, 1))]
            join = (
                source.c[name] == end for name, end in zip(reference.columns, referred[width:], strict=True)
            )
            query = sa.select(*(column.label(None) for column in selected)).where(*join).distinct()
            for *row, in_scope in reader.values(backend.connection.execute(query).all()):
                record, referrer = comparable(row[:width]), comparable(row[width:])
                yield IncomingReference(
                    record, reference, referrer if is_own and in_scope else None, referrer
                )

    @cached_property
    def why_delete_is_unsafe(self) -> str | None:
        """Say why nothing may be deleted, if the database could cascade to a table without our knowing."""
        backend = self._scoped.backend
        return next(filter(None, map(backend.why_delete_is_unsafe, self._scoped.shape.tables)), None)

    @property
    def _hidden_references(self) -> list[Reference]:
        return [reference for _, reference in self._references if reference.blind_spot is not None]

    @property
    def may_be_hidden(self) -> bool:
        """Say whether references may exist that no query of ours can see."""
        return bool(self._hidden_references) or not all(
            reference.readable for _, reference in self._references
        )

    @contextmanager
    def refusing_cascades(self, count: int) -> Iterator[None]:
        """Wrap the deletion of `count` records, and refuse it if it changed a row that we cannot see.

        Use this inside a savepoint, so that the refusal rolls the deletion back.
        """
        if self.why_delete_is_unsafe:
            raise RowRefused(self.why_delete_is_unsafe)
        if not (hidden := self._hidden_references):
            yield
            return
        if (before := self._scoped.backend.rows_changed(hidden)) is None:
            raise RowRefused(_UNSEEN)
        yield
        expected = before + (count if any(reference.is_own for reference in hidden) else 0)
        if (self._scoped.backend.rows_changed(hidden) or 0) > expected:
            raise RowRefused(_UNSEEN)


def table_labels(resources: Iterable[Resource]) -> dict[str, str]:
    """Name tables by the label of their first resource, which admins know and which is translated."""
    labels: dict[str, str] = {}
    for resource in resources:
        table = resource.table if resource.model is None else sa.inspect(resource.model).local_table
        labels.setdefault(getattr(table, "name", str(table)), lowered(resource.label))
    return labels


def _declared_references_to(table: Table) -> Iterator[Reference]:
    for source in table.metadata.tables.values():
        for key in source.foreign_key_constraints:
            with suppress(sa.exc.NoReferenceError):
                if key.referred_table is table:
                    columns = tuple(element.parent.name for element in key.elements)
                    referred = tuple(element.column.name for element in key.elements)
                    yield Reference(source.schema, source.name, columns, referred, is_own=source is table)
