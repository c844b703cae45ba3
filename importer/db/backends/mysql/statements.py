"""Write many rows in one MySQL statement, and find out which record each inserted row became."""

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
    """The result of one INSERT statement."""

    first_id: int
    rows: int


def in_packets(
    items: Iterable[Item], size: Callable[[Item], int], most: int = 10_000
) -> Iterator[list[Item]]:
    """Split items into batches that are small enough for one statement."""
    batch: list[Item] = []
    total = 0
    for item in items:
        total += (item_size := size(item))
        if batch and (total > _PACKET_CHARACTERS or len(batch) == most):
            yield batch
            batch, total = [], item_size
        batch.append(item)
    if batch:
        yield batch


def text_size(values: Sequence[Any]) -> int:
    """Estimate how many characters these values take in a statement."""
    raws = (value.raw if type(value) is Stored else value for value in values)
    return sum(len(raw if isinstance(raw, str | bytes) else str(raw)) for raw in raws)


def watch(engine: Engine) -> None:
    """Take over the engine's `executemany` for the statements that have the SENT option."""
    sa.event.listen(engine, "do_executemany", _insert_together)


def insert_columns(connection: Connection, target: str, columns: Sequence[Sequence[Any]]) -> list[Sent]:
    """Insert driver-ready values, given by column. `target` is SQL such as `users (id, name)`."""
    sent: list[Sent] = []
    statement = f"INSERT INTO {target} VALUES ({','.join(['%s'] * len(columns))})"
    result = connection.exec_driver_sql(statement, list(zip(*columns, strict=True)), {SENT: sent})
    return sent or [Sent(result.lastrowid, result.rowcount)]


def _insert_together(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """Join rows into multi-row INSERTs, noting the first id of each.

    The drivers join rows too, but do not say where each statement began, and the ids follow from that.
    """
    sent: list[Sent] | None = context.execution_options.get(SENT)
    if sent is None:
        return False
    head, _, row = statement.partition(") VALUES ")
    for batch in in_packets(_format_rows(cursor, row, parameters), len):
        joined = f"{head.replace('%%', '%')}) VALUES {','.join(batch)}"
        if len(joined) > 2 * _PACKET_CHARACTERS:
            _require_room(cursor, len(joined.encode(errors="replace")))
        cursor.execute(joined)
        sent.append(Sent(cursor.lastrowid, cursor.rowcount))
    return True


def _format_rows(cursor: Any, row: str, parameters: Sequence[Any]) -> Iterator[str]:
    """Format rows as `mogrify` does, several times faster: the driver is asked only about doubtful values."""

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
        if kinds == {str} and "'" not in (joined := "".join(values)) and "\\" not in joined:
            return [f"'{value}'" for value in values]
        return map(literal, values)

    if isinstance(parameters[0], dict):
        return (row % {name: literal(value) for name, value in values.items()} for values in parameters)
    return map(row.__mod__, zip(*map(literals, zip(*parameters, strict=True)), strict=True))


def _require_room(cursor: Any, size: int) -> None:
    """Raise SetupError if a statement is too large. The server would only hang up, without saying why."""
    cursor.execute("SELECT @@max_allowed_packet")
    if size >= (limit := cursor.fetchone()[0]):
        raise SetupError(f"A row takes {size:,} bytes, and max_allowed_packet is {limit:,}. Raise that.")


def update_together(table: Table, by: Columns, changed: Columns, rows: Sequence[Columns]) -> sa.Update:
    """Build one UPDATE for many rows. Each row holds the parameters for `by`, then those for `changed`."""
    chosen: Any
    if len(by) == 1:
        subject, tests = by[0], [row[0] for row in rows]
        chosen = by[0].in_(tests)
    else:
        subject = None
        tests = [sa.and_(*(column == value for column, value in zip(by, row, strict=False))) for row in rows]
        chosen = sa.or_(*tests)
    cases = {
        column: sa.case(
            *((test, row[position]) for test, row in zip(tests, rows, strict=True)), value=subject
        )
        for position, column in enumerate(changed, len(by))
    }
    return table.update().where(chosen).values(cases)


class Insert:
    """Inserts rows without RETURNING, and still works out each new record's identity."""

    def __init__(self, backend: Backend, statement: sa.Insert, identity: Sequence[Column[Any]]) -> None:
        self._backend = backend
        self._connection = backend.connection
        self._statement = statement
        self._table = cast(Table, statement.table)
        self._identity = identity
        self._facts = {facts.name: facts for facts in backend.columns(self._table)} if identity else {}

    def _counts_up(self, column: Column[Any]) -> bool:
        return column.name in self._facts and self._facts[column.name].counts_up

    def _is_given(self, column: Column[Any], rows: Rows) -> bool:
        if column.key in rows[0]:
            return not (self._counts_up(column) and any(row[column.key] is None for row in rows))
        default: Any = column.default
        return default is not None and (default.is_scalar or default.is_callable)

    def can_predict_identities(self, rows: Rows) -> bool:
        """Say whether each part of the identity is either a value that we send or the AUTO_INCREMENT id."""
        return all(
            (self._is_given(column, rows) or (self._counts_up(column) and column.key not in rows[0]))
            and not self._backend.is_set_by_trigger(column)
            for column in self._identity
        )

    def insert_and_predict(self, rows: Rows) -> Tuples:
        """Insert the rows, and derive their identities from the values sent and the first generated id."""
        sent, stored = self._send(rows)
        parts: list[Sequence[Any]] = []
        for column in self._identity:
            is_given = self._is_given(column, rows)
            parts.append([row[column.key] for row in stored] if is_given else self._generated_ids(sent))
        return list(zip(*parts, strict=True)) if parts else [(1,)] * sum(statement.rows for statement in sent)

    def via_driver(self, columns: Sequence[Column[Any]], tuples: Tuples) -> Tuples | None:
        """Insert without SQLAlchemy.

        Return None, writing nothing, unless AUTO_INCREMENT gives the identity.
        """
        if (
            len(self._identity) == 1
            and self._counts_up(id := self._identity[0])
            and id not in set(columns)
            and not self._backend.is_set_by_trigger(id)
            and (ready := self._backend.prepare_driver_insert(self._table, columns, tuples))
        ):
            return list(zip(self._generated_ids(insert_columns(self._connection, *ready))))
        return None

    def _send(self, rows: Rows) -> tuple[list[Sent], Sequence[Any]]:
        """Run the INSERT. Return the statements that it took, and the rows with their defaults filled in."""
        sent: list[Sent] = []
        result = self._connection.execute(self._statement, rows, execution_options={SENT: sent})
        return sent or [Sent(result.lastrowid, result.rowcount)], result.context.compiled_parameters

    def _generated_ids(self, sent: Sequence[Sent]) -> list[int]:
        """Compute the ids that these statements generated.

        InnoDB reserves consecutive ids for a VALUES list, though not for an INSERT ... SELECT.
        """
        query = "SELECT LAST_INSERT_ID(), @@auto_increment_increment"
        generated, step = self._connection.exec_driver_sql(query).one()
        if generated != sent[-1].first_id:
            raise SetupError(
                f"A hidden trigger sets the ids of {self._table.name}. Grant TRIGGER on that table."
            )
        return [id for first, count in sent for id in range(first, first + count * step, step)]

    def insert_and_look_up(self, rows: Rows) -> Tuples:
        """Insert rows whose ids the database makes in some other way, and look each up by a unique index."""
        selected = [expression for column in self._identity for expression in self._backend.exactly(column)]
        generated = {column.name for column in self._identity if not self._is_given(column, rows)}
        generated |= {column.name for column in self._table.c if self._backend.is_set_by_trigger(column)}
        named = {
            column.name: column
            for column in self._table.c
            if column.key in rows[0] and column.name not in generated
        }
        indexes = [
            index for index in self._backend.indexes(self._table) if index.unique and not index.lowered
        ]
        for index in indexes:
            columns = [named[name] for name in index.columns if name in named]
            if len(columns) == len(index.columns) and all(
                row[column.key] is not None for row in rows for column in columns
            ):
                self._send(rows)
                query = sa.select(*selected).where(
                    *(column == sa.bindparam(column.key) for column in columns)
                )
                return [identity for row in rows for identity in self._connection.execute(query, row)]
        return self._insert_with_default_ids(rows)

    def _insert_with_default_ids(self, rows: Rows) -> Tuples:
        """Evaluate a default such as uuid() before the INSERT, where it gives as good an id as inside it."""
        rows = [dict(row) for row in rows]
        for column in self._identity:
            default: Any = column.default or column.server_default
            if not self._is_given(column, rows) and isinstance(
                getattr(default, "arg", None), sa.ClauseElement
            ):
                query = sa.select(sa.type_coerce(default.arg, column.type))
                for row in rows:
                    row[column.key] = self._connection.scalar(query)
        if not self.can_predict_identities(rows):
            raise SetupError(
                f"MySQL does not say which ids it gives to new rows of {self._table.name}. "
                "Give the table a unique index on columns that every row fills."
            )
        return self.insert_and_predict(rows)
