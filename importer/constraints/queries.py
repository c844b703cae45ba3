"""Query the unique values that staged rows take and free. `db.claims` has their format.

Only loose rows are read. Every row that could conflict has been taken out of its
block: see `db.repeats.rows_that_share`.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, false, func, or_, select, text, union_all

from importer.db import problems
from importer.db import rows as row_store
from importer.db.claims import DIGEST_WIDTH, HELD, NO_DIGEST, digest_offsets
from importer.db.tables import UNUSUAL_BUCKET, rows
from importer.uploads.upload import VALID_BUCKETS

PROBLEM_POSITION = problems.FIRST_CROSS_ROW_POSITION - 1
_LETTER_OF_PLAN = {"create": "C", "update": "U", "unchanged": "N"}
_PLAN_OF_LETTER = {letter: plan for plan, letter in _LETTER_OF_PLAN.items()}
_MOST_LISTED = 300


def _digests(slots: int) -> list[ColumnElement[str]]:
    """Return SQL for the two digests in each slot."""
    return [func.substr(rows.c.claims, offset + 1, DIGEST_WIDTH) for offset in digest_offsets(slots)]


def _would_be_imported(upload_id: int) -> list[ColumnElement[bool]]:
    is_live = (rows.c.plan.in_(VALID_BUCKETS), rows.c.left_out == false(), rows.c.blocked == false())
    return [rows.c.upload_id == upload_id, rows.c.claims.is_not(None), *is_live]


def contested(connection: Connection, upload_id: int, slots: int) -> Iterator[str]:
    """Yield the digests that more than one row takes or frees."""
    conditions = _would_be_imported(upload_id)
    listed = union_all(
        *(
            select(digest.label("digest")).where(*conditions, digest != NO_DIGEST)
            for digest in _digests(slots)
        )
    )
    digest = listed.subquery().c.digest
    query = select(digest).group_by(digest).having(func.count() > 1)
    yield from connection.scalars(query.execution_options(yield_per=10_000))


def in_import_order(
    connection: Connection, upload_id: int, slots: int, among: Collection[str]
) -> Iterator[Any]:
    """Yield the rows that claim one of these digests or a stored record's value, and perhaps other rows."""
    query = select(rows.c.number, rows.c.group_start, rows.c.repeats, rows.c.claims).where(
        *_would_be_imported(upload_id)
    )
    if len(among) * slots <= _MOST_LISTED:
        listed = [digest.in_(list(among)) for digest in _digests(slots)] if among else []
        query = query.where(or_(rows.c.claims.contains(HELD), *listed))
    yield from connection.execute(
        query.order_by(rows.c.group_start, rows.c.number).execution_options(yield_per=10_000)
    )


def block(connection: Connection, upload_id: int, stored: Sequence[Any]) -> None:
    """Make these rows invalid, remembering their plans."""
    updates = [(row.number, "invalid", _LETTER_OF_PLAN[row.plan] + row.claims[1:], None) for row in stored]
    row_store.update(connection, upload_id, ["plan", "claims", "repeats"], updates)
    row_store.update_buckets(connection, upload_id, [row.number for row in stored])


def blocked_after(connection: Connection, upload_id: int, number: int, limit: int) -> Sequence[Any]:
    """Return the next rows after row `number` that a conflict has made invalid."""
    query = select(rows.c.number, rows.c.claims).where(
        *(rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket.in_(("invalid", "left_out"))),
        *(rows.c.number > number, func.substr(rows.c.claims, 1, 1) != "."),
    )
    return connection.execute(query.order_by(rows.c.number).limit(limit)).all()


def release(connection: Connection, upload_id: int, blocked: Sequence[Any]) -> None:
    """Give blocked rows their plans back, and clear their conflict problems."""
    updates = [(number, _PLAN_OF_LETTER[claims[0]], "." + claims[1:]) for number, claims in blocked]
    row_store.update(connection, upload_id, ["plan", "claims"], updates)
    numbers = [number for number, _ in blocked]
    row_store.update_buckets(connection, upload_id, numbers)
    problems.clear(connection, upload_id, numbers, PROBLEM_POSITION)
