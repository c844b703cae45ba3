"""Write many rows in one MySQL statement, and find out which record each insert made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy import Column, Connection, Engine, Table

from importer.db.backends.base import Backend
from importer.db.backends.lists import Columns, Rows, Tuples
from importer.db.backends.stored_values import Stored
from importer.errors import SetupError

Item = TypeVar("Item")

SENT = "importer_sent"  # the execution option that asks for an INSERT to be sent together
_PACKET_CHARACTERS = 500_000


class Sent(NamedTuple):
    """One INSERT statement."""

    first_id: int
    rows: int


def in_packets(
    items: Iterable[Item], size: Callable[[Item], int], most: int = 10_000
) -> Iterator[list[Item]]:
    some: list[Item] = []
    total = 0
    for item in items:
        total += (own := size(item))
        if some and (total > _PACKET_CHARACTERS or len(some) == most):
            yield some
            some, total = [], own
        some.append(item)
    if some:
        yield some


def text_size(values: Sequence[Any]) -> int:
    raws = (each.raw if type(each) is Stored else each for each in values)
    return sum(len(each if isinstance(each, str | bytes) else str(each)) for each in raws)


def watch(engine: Engine) -> None:
    sa.event.listen(engine, "do_executemany", _insert_together)


def insert_columns(connection: Connection, target: str, columns: Sequence[Sequence[Any]]) -> list[Sent]:
    """`target` is a table with its list of columns, and the values are as the driver takes them."""
    sent: list[Sent] = []
    statement = f"INSERT INTO {target} VALUES ({','.join(['%s'] * len(columns))})"
    result = connection.exec_driver_sql(statement, list(zip(*columns, strict=True)), {SENT: sent})
    return sent or [Sent(result.lastrowid, result.rowcount)]


def _insert_together(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """The drivers join rows too, but do not say where each statement began, which the ids follow from."""
    sent: list[Sent] | None = context.execution_options.get(SENT)
    if sent is None:
        return False
    head, _, row = statement.partition(") VALUES ")
    for some in in_packets(_filled_in(cursor, row, parameters), len):
        joined = f"{head.replace('%%', '%')}) VALUES {','.join(some)}"
        if len(joined) > 2 * _PACKET_CHARACTERS:
            _require_room(cursor, len(joined.encode(errors="replace")))
        cursor.execute(joined)
        sent.append(Sent(cursor.lastrowid, cursor.rowcount))
    return True


def _filled_in(cursor: Any, row: str, parameters: Sequence[Any]) -> Iterator[str]:
    """What `mogrify` gives, several times sooner: the driver is asked only where there is a doubt."""

    def literal(value: Any) -> Any:
        kind = type(value)
        if (kind is str and "'" not in value and "\\" not in value) or kind is date:
            return f"'{value}'"
        if kind is int or kind is bool:
            return int(value)
        return "NULL" if value is None else cursor.mogrify("%s", (value,))

    def literals(values: Sequence[Any]) -> Iterable[Any]:
        kinds = set(map(type, values))
        if kinds == {int}:
            return values
        if kinds == {str} and "'" not in (whole := "".join(values)) and "\\" not in whole:
            return [f"'{value}'" for value in values]
        return map(literal, values)

    if isinstance(parameters[0], dict):
        return (row % {name: literal(value) for name, value in each.items()} for each in parameters)
    return map(row.__mod__, zip(*map(literals, zip(*parameters, strict=True)), strict=True))


def _require_room(cursor: Any, size: int) -> None:
    """Sent too much, the server only hangs up."""
    cursor.execute("SELECT @@max_allowed_packet")
    if size >= (most := cursor.fetchone()[0]):
        raise SetupError(f"A row takes {size:,} bytes, and max_allowed_packet is {most:,}. Raise that.")


def update_together(table: Table, by: Columns, changed: Columns, rows: Sequence[Columns]) -> sa.Update:
    """Each row holds the parameters for `by`, then those for `changed`."""
    chosen: Any
    if len(by) == 1:
        subject, tests = by[0], [row[0] for row in rows]
        chosen = by[0].in_(tests)
    else:
        subject = None
        tests = [sa.and_(*(each == value for each, value in zip(by, row, strict=False))) for row in rows]
        chosen = sa.or_(*tests)
    cases = {
        column: sa.case(*((test, row[at]) for test, row in zip(tests, rows, strict=True)), value=subject)
        for at, column in enumerate(changed, len(by))
    }
    return table.update().where(chosen).values(cases)


class Insert:
    def __init__(self, backend: Backend, statement: sa.Insert, identity: Sequence[Column[Any]]) -> None:
        self._backend = backend
        self._connection = backend.connection
        self._statement = statement
        self._table = cast(Table, statement.table)
        self._identity = identity
        self._facts = {each.name: each for each in backend.columns(self._table)} if identity else {}

    def _counts_up(self, column: Column[Any]) -> bool:
        return column.name in self._facts and self._facts[column.name].counts_up

    def _is_given(self, column: Column[Any], rows: Rows) -> bool:
        if column.key in rows[0]:
            return not (self._counts_up(column) and any(row[column.key] is None for row in rows))
        default: Any = column.default
        return default is not None and (default.is_scalar or default.is_callable)

    def can_foretell(self, rows: Rows) -> bool:
        """Whether each part of the identity is what we send, or what the table's counter gives every row."""
        return all(
            (self._is_given(each, rows) or (self._counts_up(each) and each.key not in rows[0]))
            and not self._backend.is_set_by_trigger(each)
            for each in self._identity
        )

    def foretold(self, rows: Rows) -> Tuples:
        sent, stored = self._send(rows)
        parts: list[Sequence[Any]] = []
        for column in self._identity:
            is_given = self._is_given(column, rows)
            parts.append([each[column.key] for each in stored] if is_given else self._counted(sent))
        return list(zip(*parts, strict=True)) if parts else [(1,)] * sum(each.rows for each in sent)

    def plainly(self, columns: Sequence[Column[Any]], tuples: Tuples) -> Tuples | None:
        if (
            len(self._identity) == 1
            and self._counts_up(id := self._identity[0])
            and id not in set(columns)
            and not self._backend.is_set_by_trigger(id)
            and (ready := self._backend.ready_to_load(self._table, columns, tuples))
        ):
            return list(zip(self._counted(insert_columns(self._connection, *ready))))
        return None

    def _send(self, rows: Rows) -> tuple[list[Sent], Sequence[Any]]:
        """The statements that it took, and the rows with their defaults."""
        sent: list[Sent] = []
        result = self._connection.execute(self._statement, rows, execution_options={SENT: sent})
        return sent or [Sent(result.lastrowid, result.rowcount)], result.context.compiled_parameters

    def _counted(self, sent: Sequence[Sent]) -> list[int]:
        """InnoDB reserves the ids of a VALUES list at once. Those of an INSERT ... SELECT need not follow."""
        query = "SELECT LAST_INSERT_ID(), @@auto_increment_increment"
        generated, step = self._connection.exec_driver_sql(query).one()
        if generated != sent[-1].first_id:
            raise SetupError(
                f"A hidden trigger sets the ids of {self._table.name}. Grant TRIGGER on that table."
            )
        return [id for first, count in sent for id in range(first, first + count * step, step)]

    def found_again(self, rows: Rows) -> Tuples:
        """For ids that the database makes in some other way: each record is looked up by a unique index."""
        selected = [each for column in self._identity for each in self._backend.exactly(column)]
        made = {each.name for each in self._identity if not self._is_given(each, rows)}
        made |= {each.name for each in self._table.c if self._backend.is_set_by_trigger(each)}
        named = {each.name: each for each in self._table.c if each.key in rows[0] and each.name not in made}
        indexes = [each for each in self._backend.indexes(self._table) if each.unique and not each.lowered]
        for index in indexes:
            columns = [named[name] for name in index.columns if name in named]
            if len(columns) == len(index.columns) and all(
                row[each.key] is not None for row in rows for each in columns
            ):
                self._send(rows)
                query = sa.select(*selected).where(*(each == sa.bindparam(each.key) for each in columns))
                return [found for row in rows for found in self._connection.execute(query, row)]
        return self._with_ids_made_first(rows)

    def _with_ids_made_first(self, rows: Rows) -> Tuples:
        """A default such as uuid() gives as good a value before the INSERT as in it."""
        rows = [dict(row) for row in rows]
        for column in self._identity:
            default: Any = column.default or column.server_default
            if not self._is_given(column, rows) and isinstance(
                getattr(default, "arg", None), sa.ClauseElement
            ):
                query = sa.select(sa.type_coerce(default.arg, column.type))
                for row in rows:
                    row[column.key] = self._connection.scalar(query)
        if not self.can_foretell(rows):
            raise SetupError(
                f"MySQL does not say which ids it gives to new rows of {self._table.name}. "
                "Give the table a unique index on columns that every row fills."
            )
        return self.foretold(rows)
