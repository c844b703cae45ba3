"""Staged rows: storing them, reading them in batches, and recording what becomes of them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, bindparam, case, func, select, text

from importer.reading.cells import Cell
from importer.store import dialect
from importer.store.tables import OWN_OUTCOME, UNUSUAL_BUCKET, problems, rows
from importer.store.upload_state import VALID_BUCKETS

# A row's own outcome may also be one of these. A waiting row goes round again; a rejected one never does.
WAITING, REJECTED = "waiting", "rejected"

BUCKET = case(
    (rows.c.left_out, "left_out"),
    ((rows.c.plan == "invalid") | rows.c.stranded, "invalid"),
    ((rows.c.plan == "exists") | rows.c.repeats.is_not(None), "duplicate"),
    else_=rows.c.plan,
)
_BUCKET_OF_PLAN = {plan: plan for plan in (*VALID_BUCKETS, "invalid")} | {"exists": "duplicate"}


class Judgements(NamedTuple):
    """What judging each row of a batch alone comes to, by column. `changes` and `ties` are JSON."""

    plan: Sequence[str]
    key: Sequence[str | None]
    matched: Sequence[bool]
    effects: Sequence[str | None]
    changes: Sequence[str | None]
    ties: Sequence[str | None]


def current_cells(cells: str, edits: str | None) -> list[Cell]:
    """A row's cells with the admin's edits in place."""
    current: list[Cell] = orjson.loads(cells)
    if edits:
        for column, edited in orjson.loads(edits).items():
            current += [""] * (int(column) + 1 - len(current))
            current[int(column)] = edited
    return current


def append(
    connection: Connection,
    upload_id: int,
    numbers: Sequence[int],
    cells: Sequence[str],
    judgements: Judgements,
) -> None:
    placed = {"upload_id": [upload_id] * len(numbers), "number": numbers, "cells": cells}
    buckets = [_BUCKET_OF_PLAN[plan] for plan in judgements.plan]
    dialect.append_rows(connection, rows, {**placed, **judgements._asdict(), "bucket": buckets})


def update(
    connection: Connection, upload_id: int, names: Sequence[str], tuples: Sequence[Sequence[Any]]
) -> None:
    """Each tuple holds a row's number, then the named columns."""
    if tuples:
        span = _among(upload_id, [each[0] for each in tuples], exactly=False)
        dialect.update_rows(connection, rows, [rows.c.number], [rows.c[name] for name in names], tuples, span)


def rebucket(connection: Connection, upload_id: int, numbers: Collection[int]) -> None:
    if numbers:
        # SQLite seeks a few rows faster than it scans their range. PostgreSQL might not seek.
        span = _among(upload_id, numbers, exactly=dialect.has_one_writer(connection) and len(numbers) <= 5000)
        connection.execute(rows.update().where(span, rows.c.bucket != BUCKET).values(bucket=BUCKET))


def set_left_out(connection: Connection, upload_id: int, numbers: Collection[int], left_out: bool) -> None:
    connection.execute(
        rows.update().where(_among(upload_id, numbers)).values(left_out=left_out, repeats=None)
    )
    chosen = (problems.c.upload_id == upload_id, problems.c.number.in_(numbers))
    connection.execute(problems.update().where(*chosen).values(left_out=left_out))
    rebucket(connection, upload_id, numbers)


def _among(upload_id: int, numbers: Collection[int], exactly: bool = True) -> ColumnElement[bool]:
    chosen = rows.c.number.in_(numbers) if exactly else rows.c.number.between(min(numbers), max(numbers))
    return (rows.c.upload_id == upload_id) & chosen


def numbered(connection: Connection, upload_id: int, numbers: Collection[int]) -> Sequence[Any]:
    return connection.execute(rows.select().where(_among(upload_id, numbers)).order_by(rows.c.number)).all()


def after(connection: Connection, upload_id: int, number: int, limit: int) -> Sequence[Any]:
    query = rows.select().where(rows.c.upload_id == upload_id, rows.c.number > number)
    with dialect.in_index_order(connection):
        return connection.execute(query.order_by(rows.c.number).limit(limit)).all()


def _to_import(upload_id: int, pass_number: int) -> list[Any]:
    if pass_number > 1:
        return [rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == WAITING]
    # Written so that no index on the bucket can tempt a planner away from the range of numbers.
    return [rows.c.upload_id == upload_id, rows.c.bucket.not_in(("invalid", "duplicate", "left_out"))]


def to_import(
    connection: Connection, upload_id: int, pass_number: int, first: int, last: int, limit: int | None = None
) -> Sequence[Any]:
    query = select(
        rows.c.number, rows.c.cells, rows.c.edits, rows.c.plan, rows.c.changes, rows.c.attempts, rows.c.error
    )
    query = query.where(*_to_import(upload_id, pass_number), rows.c.number.between(first, last))
    with dialect.in_index_order(connection):
        return connection.execute(query.order_by(rows.c.number).limit(limit)).all()


def spans_to_import(
    connection: Connection, upload_id: int, pass_number: int, size: int
) -> list[tuple[int, int]]:
    """The first and last number of each run of `size` rows that this pass has to import."""
    query = select(rows.c.number).where(
        *_to_import(upload_id, pass_number), rows.c.number > bindparam("last")
    )
    some = query.order_by(rows.c.number).limit(size).subquery()
    ends = select(func.min(some.c.number), func.max(some.c.number))
    spans: list[tuple[int, int]] = []
    with dialect.in_index_order(connection):
        while (span := connection.execute(ends, {"last": spans[-1][1] if spans else 0}).one())[0] is not None:
            spans.append((span[0], span[1]))
    return spans


def any_with_outcome(connection: Connection, upload_id: int, outcome: str) -> bool:
    query = select(rows.c.number).where(
        rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == outcome
    )
    return connection.scalar(query.order_by(rows.c.number).limit(1)) is not None


def _change_failed(connection: Connection, upload_id: int, **values: Any) -> int:
    failed = (rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == "failed")
    return connection.execute(rows.update().where(*failed).values(**values)).rowcount


def send_failed_round_again(connection: Connection, upload_id: int) -> int:
    return _change_failed(connection, upload_id, outcome=WAITING)


def forget_failures(connection: Connection, upload_id: int) -> None:
    _change_failed(connection, upload_id, outcome=None, attempts=None, error=None)


def kept_for(connection: Connection, upload_id: int) -> dict[int, str]:
    """The rows whose records undo has kept so far, and why."""
    query = select(rows.c.number, rows.c.kept_because)
    query = query.where(rows.c.upload_id == upload_id, rows.c.kept_because.is_not(None))
    return dict(connection.execute(query).all())


def bring_all_back(connection: Connection, upload_id: int) -> None:
    left_out = (rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket == "left_out")
    connection.execute(rows.update().where(*left_out).values(left_out=False))
    connection.execute(rows.update().where(*left_out).values(bucket=BUCKET))
    connection.execute(
        problems.update().where(problems.c.upload_id == upload_id, problems.c.left_out).values(left_out=False)
    )
