"""TIMESTAMP columns, which hold an instant but are read and written in the session's time zone.

Setting that zone to UTC would also change NOW() in DATETIME columns and triggers, so each value is converted
instead. A value with a zone is an instant. One without is the host's, and goes to the server as it is.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, TypeGuard

import orjson
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection

from importer.db.backends.lists import Columns, Condition, Tuples
from importer.db.backends.mysql import sessions
from importer.db.backends.stored_values import beneath, binder

_EPOCH = datetime(1970, 1, 1)
_HOUR = 3600
_LAST_SECOND = 2**31 - 1  # that every version can store
_AROUND = timedelta(days=2)  # further than any zone is from UTC
_ASKED_AT_ONCE = 2000
_MATCHED_AT_ONCE = 200


def is_timestamp(column: ColumnElement[Any], dialect: sa.Dialect) -> bool:
    """Say whether a column is a TIMESTAMP whose values no type of the host's converts."""
    kind = column.type.dialect_impl(dialect)
    return isinstance(beneath(kind, dialect), sa.TIMESTAMP) and binder(column.type, dialect) is None


def as_utc_text(column: ColumnElement[Any]) -> ColumnElement[str]:
    """Select the instant with its offset. The zero timestamp is no instant, and keeps its own text."""
    seconds = sa.func.unix_timestamp(column)
    utc = sa.func.timestampadd(sa.text("MICROSECOND"), seconds * 1_000_000, "1970-01-01 00:00:00")
    return sa.case((seconds > 0, sa.func.concat(utc, "+00:00")), else_=sa.func.concat(column))


def as_instant(connection: Connection, local: datetime) -> datetime:
    """Give the instant that a time in the session's zone stands for."""
    seconds = connection.execute(sa.select(sa.func.unix_timestamp(local.replace(microsecond=0)))).scalar()
    return (
        datetime.fromtimestamp(int(seconds), UTC).replace(microsecond=local.microsecond) if seconds else local
    )


def is_session_in_utc(connection: Connection) -> bool:
    """Say whether the session's zone agrees with UTC in every season."""
    now = int(datetime.now(UTC).timestamp())
    return not any(_ask_offsets(connection, [now - days * 24 * _HOUR for days in range(0, 366, 30)]).values())


@contextmanager
def in_session_zone(connection: Connection, positions: Sequence[int], tuples: Tuples) -> Iterator[Tuples]:
    """Give the tuples with the instants at these positions as local times, to be written inside the block.

    A local time cannot name the second of the two hours that a clock change repeats. So for values near a
    change the session is held at its present offset, which has no such hour and leaves NOW() as it was.
    """
    offsets = _offsets(connection, positions, tuples)
    if None not in offsets.values():
        yield _as_local(positions, tuples, lambda hour: offsets[hour] or 0)
        return
    offset = connection.exec_driver_sql("SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())").scalar_one()
    hours, minutes = divmod(abs(offset) // 60, 60)
    sessions.borrow(connection, time_zone=f"'{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}'")
    try:
        yield _as_local(positions, tuples, lambda hour: offset)
    finally:
        sessions.give_back(connection, "time_zone")


def local_times(connection: Connection, values: Sequence[Any], unclear: Any) -> list[Any]:
    """Give each instant as the session's clock shows it, or `unclear` for one near a clock change."""
    offsets = _offsets(connection, [0], tuples := list(zip(values)))
    local = _as_local([0], tuples, lambda hour: offsets[hour] or 0)
    return [
        unclear if _is_instant(value) and offsets[_hour(value)] is None else time
        for value, (time,) in zip(values, local, strict=True)
    ]


def matching(
    connection: Connection,
    columns: Columns,
    positions: Sequence[int],
    tuples: Tuples,
    plainly: Callable[[Columns, Tuples], Iterator[Condition]],
) -> Iterator[Condition]:
    """Choose the rows that hold one of the tuples. `plainly` does so for values that need no converting."""
    offsets = _offsets(connection, positions, tuples)
    ordinary: list[Sequence[Any]] = []
    near_change: list[Sequence[Any]] = []
    for each in tuples:
        is_near = any(_is_instant(each[at]) and offsets[_hour(each[at])] is None for at in positions)
        (near_change if is_near else ordinary).append(each)
    if ordinary:
        yield from plainly(columns, _as_local(positions, ordinary, lambda hour: offsets[hour] or 0))
    for start in range(0, len(near_change), _MATCHED_AT_ONCE):
        yield sa.or_(
            *(
                sa.and_(
                    *(
                        _is_at(column, value) if at in positions and _is_instant(value) else column == value
                        for at, (column, value) in enumerate(zip(columns, each, strict=True))
                    )
                )
                for each in near_change[start : start + _MATCHED_AT_ONCE]
            )
        )


def _is_at(column: ColumnElement[Any], instant: datetime) -> Condition:
    """Compare the instants themselves, within a range that lets an index be used."""
    utc = instant.astimezone(UTC).replace(tzinfo=None)
    seconds = sa.literal_column(
        f"{(utc - _EPOCH) // timedelta(seconds=1)}.{utc.microsecond:06}", sa.Numeric()
    )
    return sa.and_(column.between(utc - _AROUND, utc + _AROUND), sa.func.unix_timestamp(column) == seconds)


def _is_instant(value: Any) -> TypeGuard[datetime]:
    return isinstance(value, datetime) and value.tzinfo is not None


def _hour(instant: datetime) -> int:
    return int(instant.timestamp() // _HOUR)


def _as_local(positions: Sequence[int], tuples: Tuples, offset_at: Callable[[int], int]) -> Tuples:
    def local(value: Any) -> Any:
        if not _is_instant(value):
            return value
        try:
            return value.astimezone(UTC).replace(tzinfo=None) + timedelta(seconds=offset_at(_hour(value)))
        except OverflowError:  # far outside the type's range, so the server refuses it
            return value.replace(tzinfo=None)

    by_column: list[Sequence[Any]] = list(zip(*tuples, strict=True))
    for at in positions if tuples else ():
        by_column[at] = list(map(local, by_column[at]))
    return list(zip(*by_column, strict=True))


def _offsets(connection: Connection, positions: Sequence[int], tuples: Tuples) -> dict[int, int | None]:
    """Give the session's offset, in seconds, for the hour of each instant. None is near a clock change."""
    hours = {_hour(each[at]) for at in positions for each in tuples if _is_instant(each[at])}
    ends = {hour: (max((hour - 3) * _HOUR, 1), max((hour + 4) * _HOUR, 1)) for hour in hours}
    found = _ask_offsets(connection, {second for pair in ends.values() for second in pair})
    return {
        hour: found[first] if found[first] == found[last] else None for hour, (first, last) in ends.items()
    }


def _ask_offsets(connection: Connection, seconds: Collection[int]) -> dict[int, int]:
    """Ask the server, since its zone may be its machine's, which has no name that Python could look up."""

    def offset(second: int) -> str:
        asked = f"TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME({second})) - {second}"
        return asked if second <= _LAST_SECOND else f"IFNULL({asked}, {offset(_LAST_SECOND)})"

    wanted, found = list(seconds), dict[int, int]()
    for start in range(0, len(wanted), _ASKED_AT_ONCE):
        some = wanted[start : start + _ASKED_AT_ONCE]
        listed = connection.exec_driver_sql(f"SELECT JSON_ARRAY({', '.join(map(offset, some))})").scalar_one()
        found.update(zip(some, orjson.loads(listed), strict=True))
    return found
