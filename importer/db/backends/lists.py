"""Many values in one statement.

Binding thousands of parameters costs more than the database's own work, so where the columns' types allow
it a list travels as one JSON parameter.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, ClassVar

import orjson
import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, Subquery, Table
from sqlalchemy.types import TypeEngine

from importer.db.backends.stored_values import Lenient, Processor, Stored, beneath, binder, passing_stored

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


def unpacked(documents: Iterable[str | None]) -> list[list[Any]]:
    """The rows that `pack` put in these, or none if one was cut short. Whoever asks must count them."""
    try:
        return [row for document in documents for row in orjson.loads(document or "[]")]
    except orjson.JSONDecodeError:
        return []


class Lists(ABC):
    """The part of a backend that finds, reads and changes many rows at once."""

    packs_decimals: ClassVar[bool] = True  # as text, with every digit

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.dialect = connection.dialect

    def travels_as_json(self, kind: TypeEngine[Any]) -> bool:
        return type(kind) in TEXT_TYPES or isinstance(kind, EXACT_IN_JSON) or hasattr(kind, "travels_as_json")

    def unpack(self, document: str, kinds: Sequence[TypeEngine[Any]]) -> Subquery:
        """The rows of a JSON list of lists, in its order. With one kind, the list holds bare values."""
        raise NotImplementedError

    def pack(self, columns: Columns) -> ColumnElement[str]:
        """An aggregate: every row's columns, as a JSON list of lists."""
        raise NotImplementedError

    def as_table(self, columns: Columns, tuples: Tuples) -> Subquery | None:
        """The tuples as a subquery with a column for each of `columns`, or None if a type rules that out."""
        kinds = [column.type for column in columns]
        if not all(map(self.travels_as_json, kinds)):
            return None
        processors = [self._processor(kind) for kind in kinds]
        if tuples and any(processors):
            by_column = zip(processors, zip(*tuples, strict=True), strict=True)
            processed = (map(process, values) if process else values for process, values in by_column)
            tuples = list(zip(*processed, strict=True))
        listed = list(map(itemgetter(0), tuples)) if len(columns) == 1 else tuples
        document = orjson.dumps(listed, default=_json_value, option=orjson.OPT_PASSTHROUGH_DATACLASS)
        return self.unpack(document.decode(), kinds)

    def _processor(self, kind: TypeEngine[Any]) -> Processor | None:
        if (own := binder(kind, self.dialect)) is None:
            return None
        process = passing_stored(own)
        if self._is_iso_date(kind):
            return lambda value: value if type(value) is date else process(value)
        return cache(process) if isinstance(kind, sa.Enum) else process

    def _is_iso_date(self, kind: TypeEngine[Any]) -> bool:
        """JSON writes a date just as the database takes it, unless the host has chosen another format."""
        process = binder(kind, self.dialect) or str
        return isinstance(kind, sa.Date) and process(date(2001, 2, 3)) == "2001-02-03"

    def packed(self, query: sa.Select[Any]) -> sa.Select[Any] | None:
        """The query giving one JSON document in place of its rows, if that loses nothing."""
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
        """Conditions, for a statement each, that together choose the rows holding one of the tuples."""
        for filled, blank, some in by_blanks(columns, tuples):
            for condition in self._among(filled, some) if filled else [sa.true()]:
                yield sa.and_(condition, *map(is_blank, blank))

    def _among(self, columns: Columns, tuples: Tuples) -> Iterator[Condition]:
        kinds = set(map(type, chain.from_iterable(tuples)))
        if len(columns) == 1 and kinds == {int} and isinstance(columns[0].type, sa.Integer):
            ids = set(chain.from_iterable(tuples))
            if max(ids) - min(ids) + 1 == len(ids):  # those of records that were created together
                first, last = (sa.literal(end(ids), sa.BigInteger) for end in (min, max))
                yield columns[0].between(first, last)
                return
        if len(columns) == 1 and kinds == {str}:
            tuples = sorted(tuples, key=itemgetter(0))  # the index is then read in order
        if (listed := self.as_table(columns, tuples)) is not None:
            yield (columns[0] if len(columns) == 1 else sa.tuple_(*columns)).in_(listed.select())
            return
        if Stored in kinds:
            columns = [sa.type_coerce(column, Lenient(column.type)) for column in columns]
        step = _MOST_PARAMETERS // len(columns)
        for some in (tuples[start : start + step] for start in range(0, len(tuples), step)):
            if len(columns) == 1:
                yield self.is_in(columns[0], [each[0] for each in some])
            else:
                yield sa.tuple_(*columns).in_(some)

    def is_in(self, column: ColumnElement[Any], values: list[Any]) -> Condition:
        return column.in_(values)

    def has_irregular_text(self, column: ColumnElement[str]) -> Condition:
        """Choose text with outer or doubled spaces, or with any character beyond printable ASCII."""
        return column.regexp_match("[^ -~]|^ | $|  ")

    def read_in_order(self, query: sa.Select[Any]) -> Sequence[Any]:
        """For many rows of our own numbers and texts, ordered by their first column, which is unique."""
        return self.connection.execute(query).all()

    def update_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> int:
        """Each tuple holds a row's `by` columns, then the new values of `changed`. Gives the rows changed."""
        columns = [*by, *changed]
        names = [f"new{position}" for position in range(len(columns))]
        values = [
            sa.bindparam(name, type_=self._taking(column.type, given))
            for name, column, given in zip(names, columns, zip(*tuples, strict=True), strict=True)
        ]
        statement = update_statement(table, by, changed, values).where(*conditions)
        rows = [dict(zip(names, each, strict=True)) for each in tuples]
        return self.connection.execute(statement, rows).rowcount

    def _taking(self, kind: TypeEngine[Any], values: Sequence[Any]) -> TypeEngine[Any]:
        if isinstance(kind, sa.JSON):
            kind = type(kind)(none_as_null=True)  # or it would store None as the document 'null'
        return Lenient(kind) if Stored in set(map(type, values)) else kind

    def update_new_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> None:
        """As `update_rows`, in one of our own tables, whose rows are too new to have statistics."""
        self.update_rows(table, by, changed, tuples, *conditions)

    def append_rows(self, table: Table, columns: Mapping[str, Sequence[Any]]) -> None:
        """Insert plain values, given by column, into one of our own tables, as fast as the driver can."""
        sent = {}
        for name, values in columns.items():
            kind = table.c[name].type
            # Our flags default to false, and the rest to NULL. Sending that costs as much as a full column.
            default = False if isinstance(kind, sa.Boolean) else None
            if values[0] is not default or values.count(default) < len(values):
                is_text = isinstance(beneath(kind, self.dialect), sa.String)
                process = binder(kind, self.dialect) if is_text else None
                sent[name] = list(map(process, values)) if process else values
        quote = self.dialect.identifier_preparer.quote
        target = f"{table.name} ({', '.join(map(quote, sent))})"
        self.load_rows(target, list(sent.values()))

    def ready_to_load(
        self, table: Table, columns: Sequence[Column[Any]], tuples: Tuples
    ) -> tuple[str, list[Sequence[Any]]] | None:
        """What `load_rows` takes for a host's table, if SQLAlchemy would add nothing to the INSERT.

        It takes as long over each row as the database does.
        """
        given, kinds = set(columns), [each.type.dialect_impl(self.dialect) for each in columns]
        if (
            not columns
            or any(each.default is not None for each in table.c if each not in given)
            or any(kind.bind_expression(sa.bindparam(None)) is not None for kind in kinds)
            or self.connection.get_execution_options().get("schema_translate_map")
        ):
            return None
        binders = [binder(each.type, self.dialect) for each in columns]
        try:
            values: list[Sequence[Any]] = [
                list(map(bind, each)) if bind else each
                for bind, each in zip(binders, zip(*tuples, strict=True), strict=True)
            ]
        except Exception:  # SQLAlchemy will meet it too, and raise it as a row's fault
            return None
        spelt = self.dialect.identifier_preparer
        return f"{spelt.format_table(table)} ({', '.join(map(spelt.format_column, columns))})", values

    @abstractmethod
    def load_rows(self, target: str, columns: Sequence[Sequence[Any]]) -> None:
        """`target` is a table with its list of columns, as an INSERT names them."""


def has_none(values: Iterable[Any]) -> bool:
    """Quicker than a loop, and unlike `in` it asks no value to compare itself."""
    return NoneType in set(map(type, values))


def by_blanks(columns: Columns, tuples: Tuples) -> Iterator[tuple[Columns, Columns, Tuples]]:
    """NULL equals nothing in SQL, so each pattern of blanks needs a statement of its own.

    Gives the filled columns, the blank ones, and the tuples less those blanks. They may go on past `columns`.
    """
    width = len(columns)
    if not any(has_none(map(itemgetter(at), tuples)) for at in range(width)):
        yield from [(columns, (), tuples)] if tuples else ()
        return
    groups: dict[frozenset[int], list[Sequence[Any]]] = {}
    for each in tuples:
        blanks = frozenset(at for at in range(width) if each[at] is None)
        groups.setdefault(blanks, []).append(tuple(part for at, part in enumerate(each) if at not in blanks))
    for blanks, some in groups.items():
        filled = [column for at, column in enumerate(columns) if at not in blanks]
        yield filled, [columns[at] for at in sorted(blanks)], some


def update_statement(table: Table, by: Columns, changed: Columns, values: Columns) -> sa.Update:
    found = (column == value for column, value in zip(by, values, strict=False))
    return table.update().where(*found).values(dict(zip(changed, values[len(by) :], strict=True)))


def _json_value(value: Any) -> Any:
    return value.raw if type(value) is Stored else str(value)
