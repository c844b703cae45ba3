"""Many rows in one statement, and no statement larger than the server takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa
from sqlalchemy import Connection, Engine, Table

from importer.errors import SetupError
from importer.store.backends.lists import Columns
from importer.store.backends.stored import Stored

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
