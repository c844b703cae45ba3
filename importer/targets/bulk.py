"""Writing a table in batches, without the ORM."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from sqlalchemy import Column, ColumnElement, Connection, DefaultClause, Table, func, literal, select, text
from sqlalchemy.orm import Session

from importer.schema.shapes import counts_up, has_default
from importer.store import dialect

Identity = tuple[Any, ...]
Tuples = Sequence[Sequence[Any]]


class BulkWriter:
    def __init__(self, table: Table, identity: Sequence[Column[Any]], session: Session) -> None:
        self._table = table
        self._identity = identity
        self._session = session

    @property
    def _connection(self) -> Connection:
        return self._session.connection()

    def create(
        self, columns: Sequence[Column[Any]], tuples: Tuples, kept_blank: Collection[Column[Any]]
    ) -> list[Identity]:
        """Insert the tuples, giving their identities in order. None takes the default but in `kept_blank`."""
        defaulted = {
            position
            for position, column in enumerate(columns)
            if (has_default(column) or column.type.should_evaluate_none)  # JSON would store None as 'null'
            and column not in set(kept_blank)
            and any(each[position] is None for each in tuples)
        }
        identities = self._create_in_one(columns, tuples, defaulted)
        if identities is None:
            identities = self._create_by_blanks(columns, tuples, defaulted)
        if len(identities) != len(tuples):
            raise ValueError("The database passed over this row without storing it.")
        return identities

    def _create_in_one(
        self, columns: Sequence[Column[Any]], tuples: Tuples, defaulted: set[int]
    ) -> list[Identity] | None:
        """One INSERT ... SELECT, if every default is SQL and the identities can be put in order."""
        given = {column: position for position, column in enumerate(columns)}
        fallbacks = {position: _default_expression(columns[position]) for position in defaulted}
        in_python = any(
            column.default is not None and column.default.is_callable
            for column in set(self._table.c) - given.keys()
        )
        supplied = all(column in given and given[column] not in defaulted for column in self._identity)
        counted = len(self._identity) == 1 and counts_up(self._identity[0]) and self._identity[0] not in given
        if in_python or any(each is None for each in fallbacks.values()) or not (supplied or counted):
            return None
        if (listed := dialect.as_table(self._connection, columns, tuples)) is None:
            return None
        values = [
            func.coalesce(each, fallbacks[at]) if at in fallbacks else each
            for at, each in enumerate(listed.c)
        ]
        statement = self._table.insert().from_select(columns, select(*values))
        if counted:
            return list(zip(dialect.insert_counted(self._connection, statement, self._identity[0])))
        stored = len(self._connection.execute(statement.returning(literal(1))).all())
        return [tuple(each[given[column]] for column in self._identity) for each in tuples[:stored]]

    def _create_by_blanks(
        self, columns: Sequence[Column[Any]], tuples: Tuples, defaulted: set[int]
    ) -> list[Identity]:
        """A column takes its default only if a statement leaves it out, so rows are grouped by blanks."""
        groups: dict[frozenset[int], list[int]] = {}
        for index, each in enumerate(tuples):
            groups.setdefault(frozenset(at for at in defaulted if each[at] is None), []).append(index)
        identities: dict[int, Identity] = {}
        for blanks, indexes in groups.items():
            kept = [(at, column.key) for at, column in enumerate(columns) if at not in blanks]
            rows = [{name: tuples[index][at] for at, name in kept} for index in indexes]
            identities.update(zip(indexes, self._insert(rows), strict=False))
        return [identities[index] for index in sorted(identities)]

    def _insert(self, rows: list[dict[str, Any]]) -> list[Identity]:
        if all(column.key in rows[0] for column in self._identity):
            stored = len(self._connection.execute(self._table.insert().returning(literal(1)), rows).all())
            return [tuple(row[column.key] for column in self._identity) for row in rows[:stored]]
        # Rising ids give the order. Asking SQLAlchemy for it would make SQLite insert one row at a time.
        counted = len(self._identity) == 1 and counts_up(self._identity[0])
        statement = self._table.insert().returning(*self._identity, sort_by_parameter_order=not counted)
        identities = [tuple(each) for each in self._connection.execute(statement, rows)]
        return sorted(identities) if counted else identities

    def update(self, changes: Sequence[tuple[Identity, dict[Column[Any], Any]]]) -> None:
        groups: dict[tuple[Column[Any], ...], list[Sequence[Any]]] = {}
        for identity, values in changes:
            groups.setdefault(tuple(values), []).append((*identity, *values.values()))
        for columns, tuples in groups.items():
            dialect.update_rows(self._connection, self._table, self._identity, columns, tuples)

    def delete(self, identities: Sequence[Identity]) -> None:
        self._connection.execute(
            self._table.delete().where(dialect.among(self._connection, self._identity, identities))
        )


def _default_expression(column: Column[Any]) -> ColumnElement[Any] | None:
    default: Any = column.default
    if default is not None:
        if default.is_scalar:
            return literal(default.arg, column.type)
        return default.arg if default.is_clause_element else None
    if not isinstance(column.server_default, DefaultClause) or counts_up(column):
        return None
    declared: Any = column.server_default.arg
    if isinstance(declared, str):
        # Written out rather than bound, so that the database gives it the column's type.
        declared = text("'" + declared.replace("'", "''").replace(":", r"\:") + "'")
    return cast("ColumnElement[Any]", declared)
