"""The unique values that staged rows take and free, kept as digests in each row's `claims`.

The text starts with the plan that the row had before a conflict made it invalid, or a dot. A slot of fixed
width follows for each unique index, so that SQL can find the digests that stand twice.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, false, func, or_, select, text, union_all

from importer.db import problems
from importer.db import rows as row_store
from importer.db.tables import UNUSUAL_BUCKET, rows
from importer.uploads.upload import VALID_BUCKETS

PROBLEM_POSITION = problems.OF_THE_FILE - 1
_DIGEST = 16
_SLOT = 1 + 2 * _DIGEST
_NOTHING = "." * _DIGEST
_HELD = "h"  # which no digest contains
_LETTER_OF_PLAN = {"create": "C", "update": "U", "unchanged": "N"}
_PLAN_OF_LETTER = {letter: plan for plan, letter in _LETTER_OF_PLAN.items()}
_MOST_LISTED = 300

EMPTY_SLOT = "." * _SLOT


class Slot(NamedTuple):
    takes: str | None
    is_held: bool
    frees: str | None


def slot(index: str, takes: str | None, is_held: bool, frees: str | None) -> str:
    def digest(entry: str | None) -> str:
        if entry is None:
            return _NOTHING
        return hashlib.blake2b(f"{index} {entry}".encode(), digest_size=_DIGEST // 2).hexdigest()

    return (_HELD if is_held else ".") + digest(takes) + digest(frees)


def dump(slots: Sequence[str]) -> str | None:
    return "." + "".join(slots) if slots.count(EMPTY_SLOT) < len(slots) else None


def load(claims: str) -> list[Slot]:
    slots = []
    for start in range(1, len(claims), _SLOT):
        takes, frees = claims[start + 1 : start + 1 + _DIGEST], claims[start + 1 + _DIGEST : start + _SLOT]
        slots.append(
            Slot(
                None if takes == _NOTHING else takes,
                claims[start] == _HELD,
                None if frees == _NOTHING else frees,
            )
        )
    return slots


def _digests(slots: int) -> list[ColumnElement[str]]:
    starts = (3 + at * _SLOT + half * _DIGEST for at in range(slots) for half in (0, 1))
    return [func.substr(rows.c.claims, start, _DIGEST) for start in starts]


def _would_be_imported(upload_id: int) -> list[ColumnElement[bool]]:
    is_live = (rows.c.plan.in_(VALID_BUCKETS), rows.c.left_out == false(), rows.c.blocked == false())
    return [rows.c.upload_id == upload_id, rows.c.claims.is_not(None), *is_live]


def contested(connection: Connection, upload_id: int, slots: int) -> Iterator[str]:
    """Give the digests that more than one row takes or frees."""
    ours = _would_be_imported(upload_id)
    listed = union_all(
        *(select(each.label("digest")).where(*ours, each != _NOTHING) for each in _digests(slots))
    )
    digest = listed.subquery().c.digest
    query = select(digest).group_by(digest).having(func.count() > 1)
    yield from connection.scalars(query.execution_options(yield_per=10_000))


def in_import_order(
    connection: Connection, upload_id: int, slots: int, among: Collection[str]
) -> Iterator[Any]:
    """Give at least the rows that claim one of these digests, or a value that a record holds."""
    query = select(rows.c.number, rows.c.group_start, rows.c.repeats, rows.c.claims).where(
        *_would_be_imported(upload_id)
    )
    if len(among) * slots <= _MOST_LISTED:
        listed = [each.in_(list(among)) for each in _digests(slots)] if among else []
        query = query.where(or_(rows.c.claims.contains(_HELD), *listed))
    yield from connection.execute(
        query.order_by(rows.c.group_start, rows.c.number).execution_options(yield_per=10_000)
    )


def block(connection: Connection, upload_id: int, stored: Sequence[Any]) -> None:
    """Make these rows invalid, remembering their plans."""
    marks = [(row.number, "invalid", _LETTER_OF_PLAN[row.plan] + row.claims[1:], None) for row in stored]
    row_store.update(connection, upload_id, ["plan", "claims", "repeats"], marks)
    row_store.rebucket(connection, upload_id, [row.number for row in stored])


def blocked_after(connection: Connection, upload_id: int, number: int, limit: int) -> Sequence[Any]:
    query = select(rows.c.number, rows.c.claims).where(
        *(rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket.in_(("invalid", "left_out"))),
        *(rows.c.number > number, func.substr(rows.c.claims, 1, 1) != "."),
    )
    return connection.execute(query.order_by(rows.c.number).limit(limit)).all()


def release(connection: Connection, upload_id: int, blocked: Sequence[Any]) -> None:
    """Give blocked rows their plans back."""
    marks = [(number, _PLAN_OF_LETTER[claims[0]], "." + claims[1:]) for number, claims in blocked]
    row_store.update(connection, upload_id, ["plan", "claims"], marks)
    numbers = [number for number, _ in blocked]
    row_store.rebucket(connection, upload_id, numbers)
    problems.clear(connection, upload_id, numbers, PROBLEM_POSITION)
