"""Define the part of the backend interface that handles many rows in one statement.

Binding thousands of parameters costs more than the database's own work, so where the columns' types allow it
a list is sent as one JSON parameter.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, ClassVar

import orjson
import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, Subquery, Table
from sqlalchemy.types import TypeEngine

from importer.db.backends.stored_values import (
    Lenient,
    Processor,
    Stored,
    bind_processor_of,
    passing_stored,
    underlying_type,
)

Columns = Sequence[ColumnElement[Any]]
Tuples = Sequence[Sequence[Any]]
Rows = list[dict[str, Any]]
Condition = ColumnElement[bool]
ColumnReader = Callable[[Sequence[Any]], Sequence[Any]]

TEXT_TYPES = (sa.String, sa.Text, sa.Unicode, sa.UnicodeText, sa.VARCHAR, sa.TEXT)
EXACT_IN_JSON = (sa.Integer, sa.Boolean, sa.Date, sa.DateTime, sa.Enum, sa.Uuid)
_DECIMAL_TYPES = (sa.Numeric, sa.NUMERIC, sa.DECIMAL)
_MOST_ARGUMENTS = 100  # of an SQL function
# In one IN. From 1,000, MariaDB makes a temporary table, and a long list of tuples can overflow a stack.
_MOST_PARAMETERS = 999
DAYS_REMEMBERED = 8192  # by the functions that turn dates into text and back


def unpacked(documents: Iterable[str | None]) -> list[list[Any]]:
    """Parse the rows that `pack` put in these documents.

    The result is empty if a document was cut short, so the caller must check the number of rows.
    """
    try:
        return [row for document in documents for row in orjson.loads(document or "[]")]
    except orjson.JSONDecodeError:
        return []


class BulkOperations(ABC):
    """The part of a backend that finds, reads and changes many rows at once."""

    packs_decimals: ClassVar[bool] = True  # as text, with every digit

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.dialect = connection.dialect

    def travels_as_json(self, kind: TypeEngine[Any]) -> bool:
        """Say whether values of this type can be sent as JSON without loss."""
        return type(kind) in TEXT_TYPES or isinstance(kind, EXACT_IN_JSON) or hasattr(kind, "travels_as_json")

    def unpack(self, document: str, kinds: Sequence[TypeEngine[Any]]) -> Subquery:
        """Return a subquery over a JSON list of rows, in order. With one type, the list holds bare values."""
        raise NotImplementedError

    def pack(self, columns: Columns) -> ColumnElement[str]:
        """Return an aggregate that gives every row's columns as one JSON list of lists."""
        raise NotImplementedError

    def as_table(self, columns: Columns, tuples: Tuples) -> Subquery | None:
        """Return the tuples as a subquery shaped like `columns`, or None if a type cannot be sent as JSON."""
        kinds = [column.type for column in columns]
        if not all(map(self.travels_as_json, kinds)):
            return None
        processors = [self._processor(kind) for kind in kinds]
        if tuples and any(processors):
            by_column = zip(processors, zip(*tuples, strict=True), strict=True)
            processed = (map(process, values) if process else values for process, values in by_column)
            tuples = list(zip(*processed, strict=True))
        items = list(map(itemgetter(0), tuples)) if len(columns) == 1 else tuples
        document = orjson.dumps(items, default=_json_value, option=orjson.OPT_PASSTHROUGH_DATACLASS)
        return self.unpack(document.decode(), kinds)

    def _processor(self, kind: TypeEngine[Any]) -> Processor | None:
        if (bind := bind_processor_of(kind, self.dialect)) is None:
            return None
        process = passing_stored(bind)
        if self._is_iso_date(kind):
            return lambda value: value if type(value) is date else process(value)
        return cache(process) if isinstance(kind, sa.Enum) else process

    def _is_iso_date(self, kind: TypeEngine[Any]) -> bool:
        """Say whether the type stores dates as JSON writes them. A host may have chosen another format."""
        process = bind_processor_of(kind, self.dialect) or str
        return isinstance(kind, sa.Date) and process(date(2001, 2, 3)) == "2001-02-03"

    def packed(self, query: sa.Select[Any]) -> sa.Select[Any] | None:
        """Rewrite the query to give one JSON document in place of its rows. Return None if that is lossy."""
        columns = list(query.selected_columns)
        is_plain = len(columns) <= _MOST_ARGUMENTS and all(
            type(kind) in TEXT_TYPES
            or isinstance(kind, sa.Integer)
            or (isinstance(kind, sa.Enum) and not kind.enum_class)
            or self._is_iso_date(kind)
            or (self.packs_decimals and type(kind) in _DECIMAL_TYPES and getattr(kind, "asdecimal", False))
            for kind in (column.type for column in columns)
        )
        return query.with_only_columns(self.pack(columns)) if is_plain else None

    def matching(
        self,
        columns: Columns,
        tuples: Tuples,
        is_blank: Callable[[ColumnElement[Any]], Condition] = lambda column: column.is_(None),
    ) -> Iterator[Condition]:
        """Yield conditions, for a statement each, that together select the rows holding one of the tuples."""
        for filled, blank, batch in by_blanks(columns, tuples):
            for condition in self._among(filled, batch) if filled else [sa.true()]:
                yield sa.and_(condition, *map(is_blank, blank))

    def _among(self, columns: Columns, tuples: Tuples) -> Iterator[Condition]:
        """Implement `matching` for tuples that have no blanks."""
        kinds = set(map(type, chain.from_iterable(tuples)))
        if len(columns) == 1 and kinds == {int} and isinstance(columns[0].type, sa.Integer):
            ids = set(chain.from_iterable(tuples))
            if max(ids) - min(ids) + 1 == len(ids):  # consecutive, as for records that were created together
                first, last = (sa.literal(end(ids), sa.BigInteger) for end in (min, max))
                yield columns[0].between(first, last)
                return
        if len(columns) == 1 and kinds == {str}:
            tuples = sorted(tuples, key=itemgetter(0))  # the index is then read in order
        if (source := self.as_table(columns, tuples)) is not None:
            yield (columns[0] if len(columns) == 1 else sa.tuple_(*columns)).in_(source.select())
            return
        if Stored in kinds:
            columns = [sa.type_coerce(column, Lenient(column.type)) for column in columns]
        step = _MOST_PARAMETERS // len(columns)
        for batch in (tuples[start : start + step] for start in range(0, len(tuples), step)):
            if len(columns) == 1:
                yield self.is_in(columns[0], [values[0] for values in batch])
            else:
                yield sa.tuple_(*columns).in_(batch)

    def is_in(self, column: ColumnElement[Any], values: list[Any]) -> Condition:
        return column.in_(values)

    def has_irregular_text(self, column: ColumnElement[str]) -> Condition:
        """Select text with outer or doubled spaces, or with any character beyond printable ASCII."""
        return column.regexp_match("[^ -~]|^ | $|  ")

    def joined_as_bytes(self, column: ColumnElement[Any]) -> ColumnElement[bytes] | None:
        """Return an aggregate that joins a column's texts with spaces, if testing that beats testing each."""
        return None

    def read_in_order(self, query: sa.Select[Any]) -> Sequence[Any]:
        """Read many rows of numbers and texts from our own tables, each as a plain sequence.

        The query must be ordered by its first column, which must be unique.
        """
        return self.connection.execute(query).all()

    def update_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> int:
        """Update many rows, and return how many changed.

        Each tuple holds the values of `by`, which find the row, and then the new values of `changed`.
        """
        columns = [*by, *changed]
        names = [f"new{position}" for position in range(len(columns))]
        values = [
            sa.bindparam(name, type_=self._parameter_type(column.type, column_values))
            for name, column, column_values in zip(names, columns, zip(*tuples, strict=True), strict=True)
        ]
        statement = update_statement(table, by, changed, values).where(*conditions)
        return self.execute_for_each(statement, names, tuples)

    def execute_for_each(self, statement: sa.Update, names: Sequence[str], tuples: Tuples) -> int:
        """Run an UPDATE for each tuple, whose values are the named parameters. Count the rows changed."""
        return self.connection.execute(
            statement, [dict(zip(names, row, strict=True)) for row in tuples]
        ).rowcount

    def _parameter_type(self, kind: TypeEngine[Any], values: Sequence[Any]) -> TypeEngine[Any]:
        """Choose the type with which to bind these values for a column of type `kind`."""
        if isinstance(kind, sa.JSON):
            kind = type(kind)(none_as_null=True)  # or it would store None as the document 'null'
        return Lenient(kind) if Stored in set(map(type, values)) else kind

    def update_new_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> None:
        """Do as `update_rows`, in one of our own tables, whose rows are too new to have statistics."""
        self.update_rows(table, by, changed, tuples, *conditions)

    def append_rows(self, table: Table, columns: Mapping[str, Sequence[Any]]) -> None:
        """Insert plain values, given by column, into one of our own tables, as fast as the driver can."""
        sent = {}
        for name, values in columns.items():
            kind = table.c[name].type
            # Our flags default to false, and the rest to NULL. Sending that costs as much as a full column.
            default = False if isinstance(kind, sa.Boolean) else None
            if values[0] is not default or values.count(default) < len(values):
                is_text = isinstance(underlying_type(kind, self.dialect), sa.String)
                process = bind_processor_of(kind, self.dialect) if is_text else None
                sent[name] = list(map(process, values)) if process else values
        quote = self.dialect.identifier_preparer.quote
        target = f"{table.name} ({', '.join(map(quote, sent))})"
        self.load_rows(target, list(sent.values()))

    def prepare_driver_insert(
        self, table: Table, columns: Sequence[Column[Any]], tuples: Tuples
    ) -> tuple[str, list[Sequence[Any]]] | None:
        """Prepare the arguments of `load_rows` for a host's table.

        Returns None if SQLAlchemy has something to add to the INSERT, such as a default. Otherwise it is
        worth bypassing, because it takes as long over each row as the database does.
        """
        written, kinds = set(columns), [column.type.dialect_impl(self.dialect) for column in columns]
        if (
            not columns
            or any(column.default is not None for column in table.c if column not in written)
            or any(kind.bind_expression(sa.bindparam(None)) is not None for kind in kinds)
            or self.connection.get_execution_options().get("schema_translate_map")
        ):
            return None
        try:
            by_column = zip(columns, zip(*tuples, strict=True), strict=True)
            values = [self._for_driver(column.type, column_values) for column, column_values in by_column]
        except Exception:  # SQLAlchemy will meet it too, and raise it as a row's fault
            return None
        preparer = self.dialect.identifier_preparer
        return f"{preparer.format_table(table)} ({', '.join(map(preparer.format_column, columns))})", values

    def _for_driver(self, kind: TypeEngine[Any], values: Sequence[Any]) -> Sequence[Any]:
        """Convert a column of values as its type would, but more quickly for the commonest types."""
        bind, kinds = bind_processor_of(kind, self.dialect), set(map(type, values))
        if Stored in kinds:
            return list(map(passing_stored(bind), values))
        if bind is None:
            return values
        if self._is_iso_date(kind) and kinds <= {date, NoneType}:
            return list(map(_iso_text, values))
        return list(map(cache(bind) if isinstance(kind, sa.Enum) else bind, values))

    @abstractmethod
    def load_rows(self, target: str, columns: Sequence[Sequence[Any]]) -> None:
        """Insert values, given by column, through the driver. `target` is SQL such as `users (id, name)`."""


@lru_cache(maxsize=DAYS_REMEMBERED)
def _iso_text(day: date | None) -> str | None:
    return None if day is None else day.isoformat()


def has_none(values: Iterable[Any]) -> bool:
    """Say whether any value is None. This is quicker than a loop, and unlike `in` it calls no `__eq__`."""
    return NoneType in set(map(type, values))


def by_blanks(columns: Columns, tuples: Tuples) -> Iterator[tuple[Columns, Columns, Tuples]]:
    """Group tuples by which columns are blank. NULL equals nothing in SQL, so each group needs a statement.

    Yields the filled columns, the blank columns, and the tuples without those blanks. A tuple may have
    further values after those for `columns`, and they are kept.
    """
    width = len(columns)
    if not any(has_none(map(itemgetter(position), tuples)) for position in range(width)):
        yield from [(columns, (), tuples)] if tuples else ()
        return
    groups: dict[frozenset[int], list[Sequence[Any]]] = {}
    for values in tuples:
        blanks = frozenset(position for position in range(width) if values[position] is None)
        groups.setdefault(blanks, []).append(
            tuple(part for position, part in enumerate(values) if position not in blanks)
        )
    for blanks, batch in groups.items():
        filled = [column for position, column in enumerate(columns) if position not in blanks]
        yield filled, [columns[position] for position in sorted(blanks)], batch


def update_statement(table: Table, by: Columns, changed: Columns, values: Columns) -> sa.Update:
    """Build an UPDATE. `values` holds the expressions for `by`, and then those for `changed`."""
    conditions = (column == value for column, value in zip(by, values, strict=False))
    return table.update().where(*conditions).values(dict(zip(changed, values[len(by) :], strict=True)))


def _json_value(value: Any) -> Any:
    return value.raw if type(value) is Stored else str(value)
