"""Read a host's table as one scope sees it, whatever its columns hold."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Connection, Select, Table, type_coerce
from sqlalchemy.orm import Session
from sqlalchemy.types import NullType

from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.db.backends.lists import Columns, Condition, Tuples, by_blanks
from importer.db.backends.stored_values import Stored, plain
from importer.fields import Field
from importer.i18n.messages import Message
from importer.resources.context import Context
from importer.resources.scope import Scope, scope_for
from importer.resources.table_shape import Shape
from importer.targets.errors import NOT_CHANGED, NOT_DELETED, RowRefused

Identity = tuple[Any, ...]
Change = tuple[Identity, dict[Column[Any], Any]]

TWINS = Message("Another record has the same key, and the table has no primary key to tell them apart.")


class Scoped:
    def __init__(self, shape: Shape, scope: Scope, session: Session) -> None:
        self.shape = shape
        self.scope = scope
        self.session = session

    @classmethod
    def declared(cls, shape: Shape, scope: Any, context: Context) -> "Scoped":
        """Work out a declared scope for one upload. A subclass sees only its own records."""
        worked_out = scope_for(scope, shape, context)
        worked_out.filters.extend(shape.class_filters)
        return cls(shape, worked_out, context.session)

    @property
    def connection(self) -> Connection:
        """Get the session's connection anew each time, because a commit may replace it."""
        return self.session.connection()

    @property
    def backend(self) -> Backend:
        return backend_of(self.connection)

    def without_filters(self) -> "Scoped":
        """For records that our own write has moved out of a filter. The stamped columns still hold."""
        return Scoped(self.shape, Scope(self.scope.stamps, []), self.session)

    def as_index_sees(self, columns: Collection[str]) -> "Scoped":
        """The rows that a unique index on these columns holds against ours. Only their keys may be read."""
        stamps = {column: value for column, value in self.scope.stamps.items() if column.name in columns}
        return Scoped(self.shape, Scope(stamps, []), self.session)

    def select(self, *columns: Any) -> Select[Any]:
        labelled = (column.label(None) for column in columns)
        return sa.select(*labelled).select_from(self.shape.source).where(*self.scope.conditions)

    def instances(self) -> Select[Any]:
        assert self.shape.mapper is not None
        return sa.select(self.shape.mapper).where(*self.scope.conditions)

    def read(self, query: Select[Any], conditions: Iterable[Condition]) -> list[Any]:
        connection = self.connection
        return [row for each in conditions for row in connection.execute(query.where(each)).all()]

    def read_among(self, query: Select[Any], columns: Columns, tuples: Tuples) -> list[Any]:
        return self.read(query, self.backend.matching(columns, tuples))

    def update(self, by: Columns, changes: Sequence[Change]) -> None:
        """Raises RowRefused unless each change touches one row."""
        groups: dict[tuple[Table, tuple[Column[Any], ...]], list[Sequence[Any]]] = {}
        for identity, values in changes:
            for table in self.shape.tables:
                if own := {column: value for column, value in values.items() if column.table is table}:
                    groups.setdefault((table, tuple(own)), []).append((*identity, *own.values()))
        for (table, columns), tuples in groups.items():
            for filled, blank, some in by_blanks(by, tuples):
                within = [*self._joins, *self.scope.conditions, *(column.is_(None) for column in blank)]
                touched = self.backend.update_rows(table, filled, columns, some, *within)
                _expect(len(some), touched, NOT_CHANGED)

    @property
    def _joins(self) -> list[Condition]:
        """What ties the tables of an inheriting model together."""
        mappers = self.shape.mapper.iterate_to_root() if self.shape.mapper else ()
        return [each.inherit_condition for each in mappers if each.inherit_condition is not None]

    def delete(self, by: Columns, identities: Tuples) -> None:
        """Raises RowRefused unless each identity is one row's."""
        statement, backend = self.shape.table.delete().where(*self.scope.conditions), self.backend
        results = [
            backend.connection.execute(statement.where(each)) for each in backend.matching(by, identities)
        ]
        _expect(len(identities), sum(result.rowcount for result in results), NOT_DELETED)


def _expect(wanted: int, touched: int, passed_over: str) -> None:
    if touched != wanted:
        raise RowRefused(passed_over if touched < wanted else TWINS)


class Reader:
    def __init__(self, backend: Backend, columns: Sequence[Any], *, by_column: bool = False) -> None:
        """`by_column` is quicker for many rows, but only `values` can then read what is `selected`."""
        self._readers = [backend.column_reader(column) if by_column else None for column in columns]
        self._parts = [
            [type_coerce(column, NullType())] if reader else backend.exactly(column)
            for column, reader in zip(columns, self._readers, strict=True)
        ]
        self.selected = [each for part in self._parts for each in part]

    def values(self, rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """A value for each column, from rows that begin with `selected`. What follows in a row is kept."""
        if len(self.selected) == len(self._parts) and not any(self._readers):
            return list(map(tuple, rows))
        if not (found := list(zip(*rows, strict=True))):
            return []
        merged, rest = [], iter(found)
        for part, reader in zip(self._parts, self._readers, strict=True):
            values: Sequence[Any] = reader(next(rest)) if reader else next(rest)
            if len(part) > 1 and (raws := next(rest)).count(None) < len(raws):
                values = list(map(_with_raw, values, raws))
            merged.append(values)
        return list(zip(*merged, *rest, strict=True))


def _with_raw(value: Any, raw: Any) -> Any:
    return value if raw is None else Stored(raw, None if type(value) is Stored else value)


def comparable(identity: Sequence[Any]) -> tuple[Any, ...]:
    """An identity that is equal whether it was read from the table or from a model's instance."""
    if len(identity) == 1 and type(identity[0]) is int:
        return tuple(identity)
    return tuple([part.rstrip(" ") if type(part) is str else plain(part) for part in identity])


def all_comparable(identities: Sequence[tuple[Any, ...]]) -> Sequence[tuple[Any, ...]]:
    """Whole numbers, as most ids are, need no call each."""
    is_plain = set(map(type, chain.from_iterable(identities))) <= {int}
    return list(map(tuple if is_plain else comparable, identities))


def format_stored(field: Field, value: Any) -> str:
    """What Python cannot read is shown as the database has it."""
    value = plain(value)
    return str(value) if type(value) is Stored else field.format(value)
