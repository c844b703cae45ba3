"""Store the near-duplicates of an upload, each with what a person chose for it."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from importer.db.backends import backend_of
from importer.db.tables import near_duplicates, rows

SAME: Final = "same"
NEW: Final = "new"
# Not a person's choice: the lookalike appeared after Review, so the row must not be imported.
LATE: Final = "late"
_DIGEST_LENGTH = 16


class NearDuplicate(NamedTuple):
    """A new row, and the record or the earlier row that it looks like."""

    number: int
    record: str | None  # the record's identity, as JSON. If it has none, the values that were compared
    earlier_row: int | None
    pair: str  # the `digest_of` the row, and then that of its lookalike. A profile remembers a choice by this
    choice: str | None = None
    remember: bool = False

    @property
    def digests(self) -> tuple[str, str]:
        return self.pair[:_DIGEST_LENGTH], self.pair[_DIGEST_LENGTH:]


_COLUMNS = [near_duplicates.c[name] for name in NearDuplicate._fields]


def digest_of(text: str) -> str:
    """Digest what a row or a record is known by: its key, or its form if it has no key."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]


def _read(
    connection: Connection, upload_id: int, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[NearDuplicate]:
    query = select(*_COLUMNS).where(near_duplicates.c.upload_id == upload_id, *conditions)
    return list(
        map(NearDuplicate._make, connection.execute(query.order_by(near_duplicates.c.number).limit(limit)))
    )


def _is_counted() -> ColumnElement[bool]:
    """Return the condition for the near-duplicates that Review lists: those of rows that are not left out."""
    same_row = (rows.c.upload_id == near_duplicates.c.upload_id, rows.c.number == near_duplicates.c.number)
    return ~select(rows.c.number).where(*same_row, rows.c.left_out).exists()


def of_rows(connection: Connection, upload_id: int, numbers: Collection[int]) -> dict[int, NearDuplicate]:
    """Return the near-duplicates among these rows, by row number."""
    if not numbers:
        return {}
    span: ColumnElement[bool] = near_duplicates.c.number.between(min(numbers), max(numbers))
    if max(numbers) - min(numbers) > 2 * len(numbers):
        span &= near_duplicates.c.number.in_(numbers)
    wanted = set(numbers)
    return {found.number: found for found in _read(connection, upload_id, span) if found.number in wanted}


def listed(
    connection: Connection, upload_id: int, after: int, limit: int, *, decided: bool | None = None
) -> list[NearDuplicate]:
    """Return the near-duplicates after a row number: all, or only the decided or the undecided ones."""
    conditions = [near_duplicates.c.number > after, _is_counted()]
    if decided is not None:
        conditions.append(
            near_duplicates.c.choice.is_not(None) if decided else near_duplicates.c.choice.is_(None)
        )
    return _read(connection, upload_id, *conditions, limit=limit)


def counts(connection: Connection, upload_id: int) -> tuple[int, int]:
    """Count the undecided and the decided near-duplicates."""
    query = select(func.count(), func.count(near_duplicates.c.choice))
    total, decided = connection.execute(
        query.where(near_duplicates.c.upload_id == upload_id, _is_counted())
    ).one()
    return total - decided, decided


def any_looks_like(connection: Connection, upload_id: int, numbers: Collection[int]) -> bool:
    """Say whether any row is a near-duplicate of one of these rows."""
    return bool(_read(connection, upload_id, near_duplicates.c.earlier_row.in_(numbers), limit=1))


def replace(
    connection: Connection, upload_id: int, numbers: Collection[int], found: Sequence[NearDuplicate]
) -> None:
    """Delete the near-duplicates of these rows, and store those in `found`."""
    connection.execute(
        near_duplicates.delete().where(
            near_duplicates.c.upload_id == upload_id, near_duplicates.c.number.in_(numbers)
        )
    )
    if found:
        columns = dict(zip(NearDuplicate._fields, zip(*found, strict=True), strict=True))
        backend_of(connection).append_rows(
            near_duplicates, {"upload_id": [upload_id] * len(found), **columns}
        )


def choose_for_undecided(connection: Connection, upload_id: int, choice: str) -> None:
    """Make one choice for every undecided near-duplicate that Review lists."""
    undecided = (near_duplicates.c.upload_id == upload_id, near_duplicates.c.choice.is_(None), _is_counted())
    connection.execute(near_duplicates.update().where(*undecided).values(choice=choice))


def to_remember(connection: Connection, upload_id: int) -> dict[str, str]:
    """Return the choices that the upload's profile is to remember, by pair."""
    marked = _read(connection, upload_id, near_duplicates.c.remember, _is_counted())
    # With no key, a row that equals its lookalike could not be told from the record that it then creates.
    return {
        found.pair: found.choice
        for found in marked
        if found.choice == SAME or (found.choice == NEW and len(set(found.digests)) > 1)
    }
