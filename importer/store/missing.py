"""The records that a sync's file lacks, as Review listed them, and what became of each."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, func, select

from importer.store.backends import backend_of
from importer.store.columns import dump_sentence, load_sentence
from importer.store.tables import missing

# A spared record was not retired after all. A kept one stayed retired through undo.
RETIRED, SPARED, REINSTATED, KEPT = "retired", "spared", "reinstated", "kept"


class Listed(NamedTuple):
    number: int  # its place in the list
    identity: Any  # a snapshot with no fields
    digest: int  # of the whole record, as Review saw it
    shown: dict[str, str]  # by field
    outcome: str | None = None
    reason: str | None = None
    written: Any = None  # the ledger of its retirement


def _json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()


def append(connection: Connection, upload_id: int, records: Sequence[Listed]) -> None:
    tuples = [
        (upload_id, each.number, _json(each.identity), each.digest, _json(each.shown)) for each in records
    ]
    if tuples:
        names = ("upload_id", "number", "identity", "digest", "shown")
        backend_of(connection).append_rows(missing, dict(zip(names, zip(*tuples, strict=True), strict=True)))


def _between(upload_id: int, first: int, last: int) -> ColumnElement[bool]:
    return (missing.c.upload_id == upload_id) & missing.c.number.between(first, last)


def between(connection: Connection, upload_id: int, first: int, last: int) -> list[Listed]:
    return _read(connection, missing.select().where(_between(upload_id, first, last)))


def numbered(connection: Connection, upload_id: int, numbers: Sequence[int]) -> list[Listed]:
    chosen = (missing.c.upload_id == upload_id, missing.c.number.in_(numbers))
    return _read(connection, missing.select().where(*chosen))


def after(
    connection: Connection, upload_id: int, number: int, limit: int, outcomes: Sequence[str] = ()
) -> list[Listed]:
    query = missing.select().where(missing.c.upload_id == upload_id, missing.c.number > number).limit(limit)
    return _read(connection, query.where(missing.c.outcome.in_(outcomes)) if outcomes else query)


def _read(connection: Connection, query: Any) -> list[Listed]:
    with backend_of(connection).in_index_order():
        found = connection.execute(query.order_by(missing.c.number)).all()
    return [
        Listed(
            *(row.number, orjson.loads(row.identity), row.digest, orjson.loads(row.shown), row.outcome),
            row.reason and load_sentence(row.reason, row.wording),
            row.written and orjson.loads(row.written),
        )
        for row in found
    ]


def conclude(connection: Connection, upload_id: int, records: Iterable[Listed]) -> None:
    """Save their outcomes."""
    tuples = [
        (each.number, each.outcome, *dump_sentence(each.reason), each.written and _json(each.written))
        for each in sorted(records, key=lambda each: each.number)
    ]
    if tuples:
        changed = [missing.c[name] for name in ("outcome", "reason", "wording", "written")]
        span = _between(upload_id, tuples[0][0], tuples[-1][0])
        backend_of(connection).update_new_rows(missing, [missing.c.number], changed, tuples, span)


def count_outcomes(connection: Connection, upload_id: int) -> dict[str | None, int]:
    query = select(missing.c.outcome, func.count()).filter_by(upload_id=upload_id).group_by(missing.c.outcome)
    return {row[0]: row[1] for row in connection.execute(query)}


def spans(count: int, size: int) -> list[tuple[int, int, dict[str, Any]]]:
    """The list in chunks."""
    return [(first, min(first + size - 1, count), {}) for first in range(1, count + 1, size)]
