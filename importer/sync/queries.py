"""Store and read the list of records that a sync's file lacks or that rows flag, and the outcome of each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Select, func, or_, select, true

from importer.db.backends import backend_of
from importer.db.column_types import dump_message, load_message
from importer.db.tables import missing
from importer.parents import queries as parent_queries
from importer.undo.log import LoggedUpdate

# The outcomes of a missing record. It has none until the import reaches it.
RETIRED = "retired"  # or deleted, if that is what the upload does
IN_USE = "in_use"  # Review found that another record refers to it, so it is never tried
SPARED = "spared"  # it was not retired after all
REINSTATED = "reinstated"  # undo brought it back
KEPT = "kept"  # it was retired, and undo could not bring it back


class MissingRecord(NamedTuple):
    """One record that the file lacks, as Review listed it."""

    number: int  # its place in the list
    identity: Any  # a snapshot with no fields
    digest: int  # of the whole record, as Review saw it
    shown: dict[str, str]  # the texts to show, by field
    outcome: str | None = None
    reason: str | None = None
    written: LoggedUpdate | None = None  # the update that retired it, for undo
    parent: str | None = None  # if the record is a line: its parent, as `rows.parent` names it
    removed_by: int | None = None  # the row that flags it, or None if the file lacks it


_LISTED = select(*(column for column in missing.c if column.name != "copy"))  # a copy may be large


def _json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()


def identity_text(identity: Any) -> str:
    """Return a dumped identity as the list stores it."""
    return _json(identity)


def append(connection: Connection, upload_id: int, records: Sequence[MissingRecord]) -> None:
    tuples = [
        (
            *(upload_id, record.number, identity_text(record.identity), record.digest, _json(record.shown)),
            *(record.parent, record.removed_by, record.outcome, *dump_message(record.reason)),
        )
        for record in records
    ]
    if tuples:
        names = (
            "upload_id",
            "number",
            "identity",
            "digest",
            "shown",
            "parent",
            "removed_by",
            "outcome",
            "reason",
            "wording",
        )
        backend_of(connection).append_rows(missing, dict(zip(names, zip(*tuples, strict=True), strict=True)))


def _in_span(upload_id: int, first: int, last: int) -> ColumnElement[bool]:
    return (missing.c.upload_id == upload_id) & missing.c.number.between(first, last)


def between(connection: Connection, upload_id: int, first: int, last: int) -> list[MissingRecord]:
    return _read(connection, _LISTED.where(_in_span(upload_id, first, last)))


def numbered(connection: Connection, upload_id: int, numbers: Sequence[int]) -> list[MissingRecord]:
    chosen = (missing.c.upload_id == upload_id, missing.c.number.in_(numbers))
    return _read(connection, _LISTED.where(*chosen))


def of_parents(
    connection: Connection, upload_id: int, parents: Collection[str], outcome: str
) -> list[MissingRecord]:
    """List the lines of these parents that have this outcome."""
    backend, query = backend_of(connection), _LISTED.filter_by(upload_id=upload_id, outcome=outcome)
    conditions = backend.matching([missing.c.parent], list(zip(parents)))
    records = [
        _from_row(row) for condition in conditions for row in connection.execute(query.where(condition)).all()
    ]
    return sorted(records, key=lambda record: record.number)


def after(
    connection: Connection, upload_id: int, number: int, limit: int, outcomes: Sequence[str | None] = ()
) -> list[MissingRecord]:
    """List the records that follow this number, with any outcome or with one of `outcomes`."""
    query = _LISTED.where(missing.c.upload_id == upload_id, missing.c.number > number).limit(limit)
    chosen = or_(*(missing.c.outcome == outcome for outcome in outcomes)) if outcomes else true()
    return _read(connection, query.where(chosen))


def _read(connection: Connection, query: Select[Any]) -> list[MissingRecord]:
    with backend_of(connection).in_index_order():
        rows = connection.execute(query.order_by(missing.c.number)).all()
    return list(map(_from_row, rows))


def _from_row(row: Any) -> MissingRecord:
    return MissingRecord(
        number=row.number,
        identity=orjson.loads(row.identity),
        digest=row.digest,
        shown=orjson.loads(row.shown),
        outcome=row.outcome,
        reason=row.reason and load_message(row.reason, row.wording),
        written=LoggedUpdate(*orjson.loads(row.written)) if row.written else None,
        parent=row.parent,
        removed_by=row.removed_by,
    )


def save_outcomes(connection: Connection, upload_id: int, records: Iterable[MissingRecord]) -> None:
    """Save each record's `outcome`, `reason` and `written`."""
    tuples = [
        (
            record.number,
            record.outcome,
            *dump_message(record.reason),
            record.written and _json(list(record.written)),
        )
        for record in sorted(records, key=lambda record: record.number)
    ]
    if tuples:
        changed = [missing.c[name] for name in ("outcome", "reason", "wording", "written")]
        span = _in_span(upload_id, tuples[0][0], tuples[-1][0])
        backend_of(connection).update_new_rows(missing, [missing.c.number], changed, tuples, span)


def save_copies(connection: Connection, upload_id: int, copies: Mapping[int, str]) -> None:
    """Store the copies of deleted records, by their numbers in the list."""
    span = _in_span(upload_id, min(copies), max(copies))
    backend_of(connection).update_new_rows(
        missing, [missing.c.number], [missing.c["copy"]], sorted(copies.items()), span
    )


def copies(connection: Connection, upload_id: int, numbers: Sequence[int]) -> dict[int, str]:
    """Return the stored copies of these records, by number, in order."""
    query = select(missing.c.number, missing.c["copy"]).order_by(missing.c.number)
    query = query.where(missing.c.upload_id == upload_id, missing.c.number.in_(numbers))
    return {number: copy for number, copy in connection.execute(query) if copy}


def listed_among(connection: Connection, upload_id: int, wanted: Collection[str]) -> set[str]:
    """Return those of these results of `identity_text` that the list has."""
    query = select(missing.c.identity).filter_by(upload_id=upload_id)
    conditions = backend_of(connection).matching([missing.c.identity], list(zip(wanted)))
    return {text for among in conditions for text in connection.scalars(query.where(among))}


def count_outcomes(connection: Connection, upload_id: int) -> dict[str | None, int]:
    query = select(missing.c.outcome, func.count().label("records"))
    query = query.filter_by(upload_id=upload_id).group_by(missing.c.outcome)
    return {row.outcome: row.records for row in connection.execute(query)}


def mark_kept_as_retired(connection: Connection, upload_id: int) -> int:
    """Mark the records that undo kept as retired, so that it tries them again. Return how many."""
    kept = missing.update().filter_by(upload_id=upload_id, outcome=KEPT)
    return connection.execute(kept.values(outcome=RETIRED, reason=None, wording=None)).rowcount


def spare_all(connection: Connection, upload_id: int, reason: str) -> int:
    """Spare the records that are still to be retired. Return how many."""
    text, wording = dump_message(reason)
    pending = missing.update().filter_by(upload_id=upload_id, outcome=None)
    return connection.execute(pending.values(outcome=SPARED, reason=text, wording=wording)).rowcount


def spare_refused_lines(connection: Connection, upload_id: int, reason: str) -> int:
    """Spare the lines of each parent that the file has but will not import, and only those.

    Call it in Review, whenever verdicts have changed. Return how many records are left to retire.
    """
    of_upload = missing.update().filter_by(upload_id=upload_id)
    connection.execute(of_upload.filter_by(outcome=SPARED).values(outcome=None, reason=None, wording=None))
    text, wording = dump_message(reason)
    refused = missing.c.parent.in_(parent_queries.select_refused_in_review(upload_id))
    connection.execute(
        of_upload.where(refused).filter_by(outcome=None).values(outcome=SPARED, reason=text, wording=wording)
    )
    return count_outcomes(connection, upload_id).get(None, 0)


def spans(connection: Connection, upload_id: int, size: int) -> list[tuple[int, int, dict[str, Any]]]:
    """Divide the list into spans of `size` records, each with an empty task, ready for `chunks.add`."""
    count = connection.scalar(select(func.max(missing.c.number)).filter_by(upload_id=upload_id)) or 0
    return [(first, min(first + size - 1, count), {}) for first in range(1, count + 1, size)]
