"""Write a table in batches, without the ORM."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, cast

from sqlalchemy import (
    Column,
    ColumnElement,
    DefaultClause,
    Insert,
    func,
    literal,
    select,
    text,
)

from importer.db.backends.lists import Columns, Rows, Tuples, has_none
from importer.db.backends.stored_values import plain
from importer.resources.table_shape import has_default, is_autoincrement
from importer.targets.errors import NOT_STORED, RowRefused, host_code
from importer.targets.scoped import Change, Identity, Reader, Scoped, comparable
from importer.targets.soft_deletes import HIDDEN, hidden_among
from importer.targets.writer import Writer


class BulkWriter(Writer):
    """Writes with plain SQL, so a model's validators and events do not run."""

    def __init__(self, scoped: Scoped, identity: Sequence[Column[Any]], finders: Columns) -> None:
        self._scoped = scoped
        self._table = scoped.shape.table
        self._identity = identity
        self._finders = finders

    def create(
        self, columns: Sequence[Column[Any]], tuples: Tuples, kept_blank: Collection[Column[Any]]
    ) -> list[Identity]:
        """Insert the tuples by the first of three ways that applies, and return the identities in order.

        1. `Backend.insert_via_driver` is the fast way on SQLite and MySQL. It needs a generated id, and no
           blank that takes a default.
        2. `_insert_from_json` is the fast way on PostgreSQL, and on SQLite where the first does not apply. It
           copes with any kind of id, and with defaults that are SQL, but not with every type.
        3. `_insert_grouped_by_blanks` takes any type and any default, but is three times slower.
        """
        columns, tuples = self._with_model_columns(columns, tuples)
        defaulted = {
            position
            for position, column in enumerate(columns)
            if (has_default(column) or column.type.should_evaluate_none)  # JSON would store None as 'null'
            and column not in set(kept_blank)
            and has_none(map(itemgetter(position), tuples))
        }
        backend = self._scoped.backend
        if (
            not defaulted
            and (stored := backend.insert_via_driver(self._table, columns, tuples, self._identity))
            is not None
        ):
            return self._identities(stored, len(tuples))
        identities = self._insert_from_json(columns, tuples, defaulted)
        if identities is None:
            identities = self._insert_grouped_by_blanks(columns, tuples, defaulted)
        return identities

    def _with_model_columns(
        self, columns: Sequence[Column[Any]], tuples: Tuples
    ) -> tuple[Sequence[Column[Any]], Tuples]:
        """Fill the blanks that the ORM would: a model's discriminator, and its first version."""
        shape, makers = self._scoped.shape, dict[Column[Any], Callable[[], Any]]()
        if shape.mapper and shape.discriminator is not None:
            makers[shape.discriminator] = partial(getattr, shape.mapper, "polymorphic_identity")
        if versioning := shape.versioning:
            makers[versioning[0]] = partial(versioning[1], None)
        if not makers:
            return columns, tuples
        by_column = dict(zip(columns, zip(*tuples, strict=True), strict=True))
        for column, make in makers.items():
            values = by_column.get(column, [None] * len(tuples))
            with host_code():
                by_column[column] = tuple([make() if value is None else value for value in values])
        return list(by_column), list(zip(*by_column.values(), strict=True))

    def _insert_from_json(
        self, columns: Sequence[Column[Any]], tuples: Tuples, defaulted: set[int]
    ) -> list[Identity] | None:
        """Send all the rows as one JSON parameter of an INSERT ... SELECT.

        Returns None, having written nothing, if a default is not SQL or a type cannot be sent as JSON.
        """
        fallbacks = {position: _default_expression(columns[position]) for position in defaulted}
        has_python_default = any(
            column.default is not None and column.default.is_callable
            for column in set(self._table.c) - set(columns)
        )
        if has_python_default or any(fallback is None for fallback in fallbacks.values()):
            return None
        if (source := self._scoped.backend.as_table(columns, tuples)) is None:
            return None
        values = [
            func.coalesce(value, fallbacks[position]) if position in fallbacks else value
            for position, value in enumerate(source.c)
        ]
        return self._insert(
            self._table.insert().from_select(columns, select(*values)), None, columns, len(tuples)
        )

    def _insert_grouped_by_blanks(
        self, columns: Sequence[Column[Any]], tuples: Tuples, defaulted: set[int]
    ) -> list[Identity]:
        """Insert through SQLAlchemy, with one statement for each pattern of blanks.

        A column takes its default only if the statement leaves the column out.
        """
        groups: dict[frozenset[int], list[int]] = {}
        for index, values in enumerate(tuples):
            groups.setdefault(
                frozenset(position for position in defaulted if values[position] is None), []
            ).append(index)
        identities: dict[int, Identity] = {}
        for blanks, indexes in groups.items():
            kept = {position: column for position, column in enumerate(columns) if position not in blanks}
            rows = [
                {column.key: tuples[index][position] for position, column in kept.items()}
                for index in indexes
            ]
            stored = self._insert(self._table.insert(), rows, list(kept.values()), len(rows))
            identities.update(zip(indexes, stored, strict=True))
        return [identities[index] for index in sorted(identities)]

    def _insert(self, statement: Insert, rows: Rows | None, given: Columns, count: int) -> list[Identity]:
        return self._identities(self._scoped.backend.insert(statement, rows, self._identity, given), count)

    def _identities(self, stored: Tuples, count: int) -> list[Identity]:
        """Read the identities that an insert returned. Raise RowRefused if the database skipped a row."""
        if len(stored) != count:
            raise RowRefused(NOT_STORED)
        return Reader(self._scoped.backend, self._identity).values(stored) if self._identity else [()] * count

    def update(self, changes: Sequence[Change]) -> None:
        hidden = hidden_among(self._scoped, self._identity, [identity for identity, _ in changes])
        self._scoped.update(self._finders, self._with_next_versions(changes))
        # A record that the host hides, as a soft delete does, takes only a change that brings it back.
        if hidden_among(self._scoped, self._identity, hidden):
            raise RowRefused(HIDDEN)

    def _with_next_versions(self, changes: Sequence[Change]) -> Sequence[Change]:
        """Advance a model's version column, so that whoever read the record earlier sees a conflict."""
        scoped = self._scoped
        if (versioning := scoped.shape.versioning) is None:
            return changes
        column, next_version = versioning
        reader = Reader(scoped.backend, [*self._identity, column])
        query = scoped.backend.locking(scoped.select(*reader.selected), self._identity)
        stored = reader.values(scoped.read_among(query, self._finders, [identity for identity, _ in changes]))
        versions = {comparable(identity): plain(version) for *identity, version in stored}
        with host_code():
            return [
                (id, {column: next_version(versions.get(comparable(id)))} | values) for id, values in changes
            ]

    def delete(self, identities: Sequence[Identity]) -> None:
        self._scoped.delete(self._finders, identities)


def _default_expression(column: Column[Any]) -> ColumnElement[Any] | None:
    """Return the column's default as SQL, or None if it has no such form."""
    default: Any = column.default
    if default is not None:
        if default.is_scalar:
            return literal(default.arg, column.type)
        return default.arg if default.is_clause_element else None
    if not isinstance(column.server_default, DefaultClause) or is_autoincrement(column):
        return None
    declared: Any = column.server_default.arg
    if isinstance(declared, str):
        # Written out rather than bound, so that the database gives it the column's type.
        declared = text("'" + declared.replace("'", "''").replace(":", r"\:") + "'")
    return cast("ColumnElement[Any]", declared)
