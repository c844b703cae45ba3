"""Which rows repeat a key.

One sort finds them. An index on the key would be written at random all through staging, and would make a
large file slower for each row.
"""

from array import array
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, case, false, func, select

from importer.store import rows as row_store
from importer.store.backends import backend_of
from importer.store.tables import rows
from importer.store.upload_state import VALID_BUCKETS


def outdated(
    connection: Connection, upload_id: int, last_wins: bool, keys: Collection[str] | None = None
) -> tuple[Sequence[int], Sequence[int]]:
    """The rows whose `repeats` is wrong, in order, and the row that wins each one's key."""
    backend = backend_of(connection)
    winner = (func.max if last_wins else func.min)(rows.c.number).over(
        partition_by=backend.sortable(rows.c.key)
    )
    claimants = select(rows.c.number, rows.c.repeats, winner.label("winner")).where(
        rows.c.upload_id == upload_id,
        rows.c.key.is_not(None) if keys is None else rows.c.key.in_(keys),
        rows.c.plan.in_(VALID_BUCKETS),
        rows.c.left_out == false(),
        rows.c.stranded == false(),
    )
    if keys is None:
        shared = backend.perhaps_repeated(rows.c.key, rows.c.upload_id == upload_id)
        claimants = claimants.where(rows.c.repeats.is_not(None) | shared)
    ranked = claimants.subquery().c
    query = select(ranked.number, ranked.winner).where(
        func.coalesce(ranked.repeats, ranked.number) != ranked.winner
    )
    numbers, winners = array("i"), array("i")
    for number, won in connection.execute(query.order_by(ranked.number).execution_options(yield_per=10_000)):
        numbers.append(number)
        winners.append(won)
    return numbers, winners


def mark(connection: Connection, upload_id: int, numbers: Sequence[int], winners: Sequence[int]) -> None:
    marks = [
        (number, None if winner == number else winner)
        for number, winner in zip(numbers, winners, strict=True)
    ]
    row_store.update(connection, upload_id, ["repeats"], marks)
    row_store.rebucket(connection, upload_id, numbers)


def tied(connection: Connection, upload_id: int) -> Sequence[Any]:
    """The rows of a file in which rows may name each other."""
    # A row that lost a unique value is invalid, and gives no name, but keeps its ties for when it is mended.
    ties = case((rows.c.plan != "invalid", rows.c.ties)).label("ties")
    query = select(rows.c.number, rows.c.key, rows.c.plan, rows.c.left_out, rows.c.stranded, ties)
    query = query.where(rows.c.upload_id == upload_id, rows.c.ties.is_not(None) | rows.c.stranded)
    return connection.execute(query.order_by(rows.c.number)).all()
