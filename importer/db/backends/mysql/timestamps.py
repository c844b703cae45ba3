"""Convert values for TIMESTAMP columns, which hold an instant but use the session's time zone.

Setting that zone to UTC would also change NOW() in DATETIME columns and triggers, so each value is converted
instead. A value with a zone is an instant. A value without a zone is the host's, and is sent unchanged.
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
from importer.db.backends.stored_values import bind_processor_of, underlying_type

_EPOCH = datetime(1970, 1, 1)
_HOUR = 3600
_LAST_SECOND = 2**31 - 1  # that every version can store
_AROUND = timedelta(days=2)  # further than any zone is from UTC
_ASKED_AT_ONCE = 2000
_MATCHED_AT_ONCE = 200


def is_timestamp(column: ColumnElement[Any], dialect: sa.Dialect) -> bool:
    """Say whether a column is a TIMESTAMP whose values no type of the host's converts."""
    kind = column.type.dialect_impl(dialect)
    return (
        isinstance(underlying_type(kind, dialect), sa.TIMESTAMP)
        and bind_processor_of(column.type, dialect) is None
    )


def as_utc_text(column: ColumnElement[Any]) -> ColumnElement[str]:
    """Select the instant with its offset. The zero timestamp is no instant, and keeps its own text."""
    seconds = sa.func.unix_timestamp(column)
    utc = sa.func.timestampadd(sa.text("MICROSECOND"), seconds * 1_000_000, "1970-01-01 00:00:00")
    return sa.case((seconds > 0, sa.func.concat(utc, "+00:00")), else_=sa.func.concat(column))


def as_instant(connection: Connection, local: datetime) -> datetime:
    """Return the instant that a time in the session's zone stands for."""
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
    """Yield the tuples with the instants at these positions as local times, to be written inside the block.

    A local time cannot name the second of the two hours that a clock change repeats. So for values near a
    change the session is held at its present offset, which has no such hour and leaves NOW() as it was.
    """
    offsets = _offsets(connection, positions, tuples)
    if None not in offsets.values():
        yield _as_local(positions, tuples, lambda hour: offsets[hour] or 0)
        return
    offset = connection.exec_driver_sql("SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())").scalar_one()
    hours, minutes = divmod(abs(offset) // 60, 60)
    sessions.set_variables(connection, time_zone=f"'{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}'")
    try:
        yield _as_local(positions, tuples, lambda hour: offset)
    finally:
        sessions.restore_variable(connection, "time_zone")


def local_times(connection: Connection, values: Sequence[Any], unclear: Any) -> list[Any]:
    """Return each instant as the session's clock shows it, or `unclear` if it is near a clock change."""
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
    match_local: Callable[[Columns, Tuples], Iterator[Condition]],
) -> Iterator[Condition]:
    """Yield conditions for the rows that hold one of the tuples. `match_local` does that for local times."""
    offsets = _offsets(connection, positions, tuples)
    ordinary: list[Sequence[Any]] = []
    near_change: list[Sequence[Any]] = []
    for values in tuples:
        is_near = any(
            _is_instant(values[position]) and offsets[_hour(values[position])] is None
            for position in positions
        )
        (near_change if is_near else ordinary).append(values)
    if ordinary:
        yield from match_local(columns, _as_local(positions, ordinary, lambda hour: offsets[hour] or 0))
    for start in range(0, len(near_change), _MATCHED_AT_ONCE):
        yield sa.or_(
            *(
                sa.and_(
                    *(
                        _is_at(column, value)
                        if position in positions and _is_instant(value)
                        else column == value
                        for position, (column, value) in enumerate(zip(columns, values, strict=True))
                    )
                )
                for values in near_change[start : start + _MATCHED_AT_ONCE]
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
    for position in positions if tuples else ():
        by_column[position] = list(map(local, by_column[position]))
    return list(zip(*by_column, strict=True))


def _offsets(connection: Connection, positions: Sequence[int], tuples: Tuples) -> dict[int, int | None]:
    """Return the session's offset in seconds for each instant's hour, or None near a clock change."""
    hours = {
        _hour(values[position])
        for position in positions
        for values in tuples
        if _is_instant(values[position])
    }
    ends = {hour: (max((hour - 3) * _HOUR, 1), max((hour + 4) * _HOUR, 1)) for hour in hours}
    by_second = _ask_offsets(connection, {second for pair in ends.values() for second in pair})
    return {
        hour: by_second[first] if by_second[first] == by_second[last] else None
        for hour, (first, last) in ends.items()
    }


def _ask_offsets(connection: Connection, seconds: Collection[int]) -> dict[int, int]:
    """Ask the server for its offsets.

    Its zone may be its machine's, with no name that Python could look up.
    """

    def offset(second: int) -> str:
        asked = f"TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME({second})) - {second}"
        return asked if second <= _LAST_SECOND else f"IFNULL({asked}, {offset(_LAST_SECOND)})"

    wanted, offsets = list(seconds), dict[int, int]()
    for start in range(0, len(wanted), _ASKED_AT_ONCE):
        batch = wanted[start : start + _ASKED_AT_ONCE]
        listed = connection.exec_driver_sql(
            f"SELECT JSON_ARRAY({', '.join(map(offset, batch))})"
        ).scalar_one()
        offsets.update(zip(batch, orjson.loads(listed), strict=True))
    return offsets
