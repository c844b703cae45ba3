"""Read and change a host's table within one scope, whatever its columns hold.

Every statement that reads, changes or deletes the table's rows is built here, so none can lack the scope.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, groupby
from operator import add, itemgetter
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
from importer.resources.scope import Scope, evaluate_scope
from importer.resources.table_shape import TableShape
from importer.targets.errors import NOT_CHANGED, NOT_DELETED, RowRefused

Identity = tuple[Any, ...]
Change = tuple[Identity, dict[Column[Any], Any]]

AMBIGUOUS_KEY = Message(
    "Another record has the same key, and the table has no primary key to tell them apart."
)


class Scoped:
    """A host's table together with the scope that restricts every statement on it."""

    def __init__(self, shape: TableShape, scope: Scope, session: Session) -> None:
        self.shape = shape
        self.scope = scope
        self.session = session

    @classmethod
    def declared(cls, shape: TableShape, scope: Any, context: Context) -> "Scoped":
        """Resolve a declared scope for one upload. A model's subclass sees only its own records."""
        resolved = evaluate_scope(scope, shape, context)
        resolved.filters.extend(shape.class_filters)
        return cls(shape, resolved, context.session)

    @property
    def connection(self) -> Connection:
        """Get the session's connection anew each time, because a commit may replace it."""
        return self.session.connection()

    @property
    def backend(self) -> Backend:
        return backend_of(self.connection)

    def without_filters(self) -> "Scoped":
        """Drop the scope's filters, to reach records that our own write has moved out of them.

        The scope's fixed column values still apply.
        """
        return Scoped(self.shape, Scope(self.scope.stamps, []), self.session)

    def as_index_sees(self, columns: Collection[str]) -> "Scoped":
        """Widen the scope to the rows that can collide with ours in a unique index on these columns.

        Those rows may be another tenant's, so read only their keys.
        """
        stamps = {column: value for column, value in self.scope.stamps.items() if column.name in columns}
        return Scoped(self.shape, Scope(stamps, []), self.session)

    def select(self, *columns: Any) -> Select[Any]:
        labelled = (column.label(None) for column in columns)
        return sa.select(*labelled).select_from(self.shape.source).where(*self.scope.conditions)

    def instances(self) -> Select[Any]:
        assert self.shape.mapper is not None
        return sa.select(self.shape.mapper).where(*self.scope.conditions)

    def read(self, query: Select[Any], conditions: Iterable[Condition]) -> list[Any]:
        """Run the query once for each condition, and return all the rows."""
        connection = self.connection
        results = (connection.execute(query.where(condition)).all() for condition in conditions)
        return list(chain.from_iterable(results))

    def is_empty(self) -> bool:
        """Say whether the scope has no records."""
        return self.connection.execute(self.select(sa.literal(1)).limit(1)).first() is None

    def read_among(self, query: Select[Any], columns: Columns, tuples: Tuples) -> list[Any]:
        """Run the query on the rows whose `columns` hold one of the tuples."""
        return self.read(query, self.backend.matching(columns, tuples))

    def update(self, by: Columns, changes: Sequence[Change]) -> None:
        """Apply each change to the row found `by` its identity.

        Raise RowRefused unless it touches one row.
        """
        groups: dict[tuple[Table, tuple[Column[Any], ...]], list[Sequence[Any]]] = {}
        for changed, alike in groupby(changes, lambda change: tuple(change[1])):
            identities, values = zip(*alike, strict=True)
            for table in self.shape.tables:
                if columns := tuple([column for column in changed if column.table is table]):
                    new = zip(*(map(itemgetter(column), values) for column in columns), strict=True)
                    tuples = map(add, map(tuple, identities), new)
                    groups.setdefault((table, columns), []).extend(tuples)
        for (table, columns), group in groups.items():
            for filled, blank, batch in by_blanks(by, group):
                within = [*self._joins, *self.scope.conditions, *(column.is_(None) for column in blank)]
                touched = self.backend.update_rows(table, filled, columns, batch, *within)
                _expect(len(batch), touched, NOT_CHANGED)

    @property
    def _joins(self) -> list[Condition]:
        """Return the conditions that join the tables of an inheriting model."""
        mappers = self.shape.mapper.iterate_to_root() if self.shape.mapper else ()
        return [mapper.inherit_condition for mapper in mappers if mapper.inherit_condition is not None]

    def delete(self, by: Columns, identities: Tuples) -> None:
        """Delete the rows found `by` these identities.

        Raise RowRefused unless each identity matches one row.
        """
        statement, backend = self.shape.table.delete().where(*self.scope.conditions), self.backend
        results = [
            backend.connection.execute(statement.where(condition))
            for condition in backend.matching(by, identities)
        ]
        _expect(len(identities), sum(result.rowcount for result in results), NOT_DELETED)


def _expect(wanted: int, touched: int, skipped_message: str) -> None:
    if touched != wanted:
        raise RowRefused(skipped_message if touched < wanted else AMBIGUOUS_KEY)


class Reader:
    """Reads columns whatever they hold. A value that Python cannot hold exactly comes back as a `Stored`.

    Put `selected` in a query, and pass its rows to `values`.
    """

    def __init__(self, backend: Backend, columns: Sequence[Any], *, by_column: bool = False) -> None:
        """Prepare to read the columns. `by_column` is quicker for many rows, but makes `values` essential.

        With it, `selected` gives the driver's raw values, which only `values` converts.
        """
        self._readers = [backend.column_reader(column) if by_column else None for column in columns]
        self._parts = [
            [type_coerce(column, NullType())] if reader else backend.exactly(column)
            for column, reader in zip(columns, self._readers, strict=True)
        ]
        self.selected = [expression for part in self._parts for expression in part]

    def values(self, rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """Return one value for each column, from rows that begin with `selected`. Later items are kept."""
        if len(self.selected) == len(self._parts) and not any(self._readers):
            return list(map(tuple, rows))
        return list(zip(*self.columns(rows), strict=True))

    def columns(self, rows: Iterable[Sequence[Any]]) -> list[Sequence[Any]]:
        """Do as `values`, but return a sequence for each column. With no rows there are no columns."""
        if not (by_column := list(zip(*rows, strict=True))):
            return []
        merged, rest = [], iter(by_column)
        for part, reader in zip(self._parts, self._readers, strict=True):
            values: Sequence[Any] = reader(next(rest)) if reader else next(rest)
            if len(part) > 1 and (raws := next(rest)).count(None) < len(raws):
                values = list(map(_with_raw, values, raws))
            merged.append(values)
        return [*merged, *rest]


def _with_raw(value: Any, raw: Any) -> Any:
    return value if raw is None else Stored(raw, None if type(value) is Stored else value)


def comparable(identity: Sequence[Any]) -> tuple[Any, ...]:
    """Normalise an identity, so that it is equal whether it came from the table or a model's instance."""
    if len(identity) == 1 and type(identity[0]) is int:
        return tuple(identity)
    return tuple([part.rstrip(" ") if type(part) is str else plain(part) for part in identity])


def all_comparable(identities: Sequence[tuple[Any, ...]]) -> Sequence[tuple[Any, ...]]:
    """Apply `comparable` to many identities, skipping the calls if all are integers, as most ids are."""
    is_plain = set(map(type, chain.from_iterable(identities))) <= {int}
    return list(map(tuple if is_plain else comparable, identities))


def format_stored(field: Field, value: Any) -> str:
    """Format a stored value for display. A value that Python cannot read is shown as the database has it."""
    value = plain(value)
    return str(value) if type(value) is Stored else field.format(value)
