"""The records that a sync's file lacks, as Review listed them, and what became of each."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, func, or_, select, true

from importer.db.backends import backend_of
from importer.db.column_types import dump_sentence, load_sentence
from importer.db.tables import missing
from importer.parents import queries as parent_queries
from importer.undo.log import LoggedUpdate

# A spared record is not retired after all. A kept one was retired, and undo left it as it found it.
RETIRED, SPARED, REINSTATED, KEPT = "retired", "spared", "reinstated", "kept"


class Listed(NamedTuple):
    number: int  # its place in the list
    identity: Any  # a snapshot with no fields
    digest: int  # of the whole record, as Review saw it
    shown: dict[str, str]  # by field
    outcome: str | None = None
    reason: str | None = None
    written: LoggedUpdate | None = None  # the ledger of its retirement
    parent: str | None = None  # where it is a line: its parent, as `rows.parent` names it


def _json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()


def append(connection: Connection, upload_id: int, records: Sequence[Listed]) -> None:
    tuples = [
        (upload_id, each.number, _json(each.identity), each.digest, _json(each.shown), each.parent)
        for each in records
    ]
    if tuples:
        names = ("upload_id", "number", "identity", "digest", "shown", "parent")
        backend_of(connection).append_rows(missing, dict(zip(names, zip(*tuples, strict=True), strict=True)))


def _between(upload_id: int, first: int, last: int) -> ColumnElement[bool]:
    return (missing.c.upload_id == upload_id) & missing.c.number.between(first, last)


def between(connection: Connection, upload_id: int, first: int, last: int) -> list[Listed]:
    return _read(connection, missing.select().where(_between(upload_id, first, last)))


def numbered(connection: Connection, upload_id: int, numbers: Sequence[int]) -> list[Listed]:
    chosen = (missing.c.upload_id == upload_id, missing.c.number.in_(numbers))
    return _read(connection, missing.select().where(*chosen))


def of_parents(
    connection: Connection, upload_id: int, parents: Collection[str], outcome: str
) -> list[Listed]:
    """List the lines of these parents that have this outcome."""
    backend, query = backend_of(connection), missing.select().filter_by(upload_id=upload_id, outcome=outcome)
    conditions = backend.matching([missing.c.parent], list(zip(parents)))
    found = [_listed(row) for among in conditions for row in connection.execute(query.where(among)).all()]
    return sorted(found, key=lambda record: record.number)


def after(
    connection: Connection, upload_id: int, number: int, limit: int, outcomes: Sequence[str | None] = ()
) -> list[Listed]:
    query = missing.select().where(missing.c.upload_id == upload_id, missing.c.number > number).limit(limit)
    chosen = or_(*(missing.c.outcome == outcome for outcome in outcomes)) if outcomes else true()
    return _read(connection, query.where(chosen))


def _read(connection: Connection, query: Any) -> list[Listed]:
    with backend_of(connection).in_index_order():
        found = connection.execute(query.order_by(missing.c.number)).all()
    return list(map(_listed, found))


def _listed(row: Any) -> Listed:
    return Listed(
        *(row.number, orjson.loads(row.identity), row.digest, orjson.loads(row.shown), row.outcome),
        row.reason and load_sentence(row.reason, row.wording),
        LoggedUpdate(*orjson.loads(row.written)) if row.written else None,
        row.parent,
    )


def conclude(connection: Connection, upload_id: int, records: Iterable[Listed]) -> None:
    """Save their outcomes."""
    tuples = [
        (each.number, each.outcome, *dump_sentence(each.reason), each.written and _json(list(each.written)))
        for each in sorted(records, key=lambda each: each.number)
    ]
    if tuples:
        changed = [missing.c[name] for name in ("outcome", "reason", "wording", "written")]
        span = _between(upload_id, tuples[0][0], tuples[-1][0])
        backend_of(connection).update_new_rows(missing, [missing.c.number], changed, tuples, span)


def count_outcomes(connection: Connection, upload_id: int) -> dict[str | None, int]:
    query = select(missing.c.outcome, func.count()).filter_by(upload_id=upload_id).group_by(missing.c.outcome)
    return {row[0]: row[1] for row in connection.execute(query)}


def reopen_kept(connection: Connection, upload_id: int) -> int:
    """Mark the records that undo kept as retired, so that it tries them again. Returns how many."""
    kept = missing.update().filter_by(upload_id=upload_id, outcome=KEPT)
    return connection.execute(kept.values(outcome=RETIRED, reason=None, wording=None)).rowcount


def spare_all(connection: Connection, upload_id: int, reason: str) -> int:
    """Spare the records that are still to be retired. Returns how many those are."""
    text, wording = dump_sentence(reason)
    due = missing.update().filter_by(upload_id=upload_id, outcome=None)
    return connection.execute(due.values(outcome=SPARED, reason=text, wording=wording)).rowcount


def spare_refused_lines(connection: Connection, upload_id: int, reason: str) -> int:
    """Spare the lines of each parent that the file has but will not import, and only those.

    Call it in Review, whenever verdicts have changed. Returns how many records are left to retire.
    """
    ours = missing.update().filter_by(upload_id=upload_id)
    connection.execute(ours.filter_by(outcome=SPARED).values(outcome=None, reason=None, wording=None))
    text, wording = dump_sentence(reason)
    refused = missing.c.parent.in_(parent_queries.refused_in_review(upload_id))
    connection.execute(ours.where(refused).values(outcome=SPARED, reason=text, wording=wording))
    return count_outcomes(connection, upload_id).get(None, 0)


def spans(connection: Connection, upload_id: int, size: int) -> list[tuple[int, int, dict[str, Any]]]:
    """Divide the list into chunks."""
    count = connection.scalar(select(func.max(missing.c.number)).filter_by(upload_id=upload_id)) or 0
    return [(first, min(first + size - 1, count), {}) for first in range(1, count + 1, size)]
