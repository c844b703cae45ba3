"""Read exactly the values that MySQL's drivers would alter: zero dates, times beyond a day, and floats."""

import struct
from datetime import date, datetime, time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement

from importer.db.backends.mysql import timestamps
from importer.db.backends.stored_values import JsonText, Lenient, Processor, Stored, underlying_type
from importer.fields.column_types import is_single_on_mysql


def as_stored(column: ColumnElement[Any], dialect: sa.Dialect) -> ColumnElement[Any]:
    """Return the expression that reads the column without loss."""
    kind = underlying_type(column.type, dialect)
    if isinstance(kind, sa.JSON):
        return sa.type_coerce(column, JsonText(column.type, type_parses=True))
    if timestamps.is_timestamp(column, dialect):
        return sa.type_coerce(timestamps.as_utc_text(column), _FromText(column.type))
    if isinstance(kind, sa.Date | sa.DateTime | sa.Time):
        return sa.type_coerce(sa.func.concat(column), _FromText(column.type))
    if isinstance(kind, sa.Float):
        return sa.type_coerce(as_double(column), _Float(column.type))
    return sa.type_coerce(column, (_Flag if isinstance(kind, sa.Boolean) else Lenient)(column.type))


def as_double(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """Select a FLOAT as a double, because the server sends only six digits of a FLOAT."""
    return sa.type_coerce(column, sa.types.NullType()).op("+")(sa.literal_column("0e0"))


def single(number: float) -> float:
    """Round a number to single precision, as a FLOAT column does."""
    return float(struct.unpack("<f", struct.pack("<f", number))[0])


class _FromText(Lenient):
    """Reads a date or a time from its text, so that an invalid value becomes a Stored."""

    cache_ok = True

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor:
        kind = underlying_type(self.kind, dialect)

        def parse(text: str) -> Any:
            if isinstance(kind, sa.Time):  # the drivers give a span, which the column's type expects
                return datetime.combine(date.min, time.fromisoformat(text)) - datetime.min
            return (date if isinstance(kind, sa.Date) and len(text) == 10 else datetime).fromisoformat(text)

        convert = read or (lambda value: value)
        return lambda text: convert(None if text is None else parse(text))


class _Float(Lenient):
    """Reads a float with the fewest digits that give the stored value."""

    cache_ok = True

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor:
        kind: Any = underlying_type(self.kind, dialect)
        is_single = is_single_on_mysql(kind)

        def exact(raw: float | None) -> Any:
            if raw is not None and is_single:
                spellings = (float(f"{raw:.{digits}g}") for digits in range(6, 10))
                raw = next((number for number in spellings if single(number) == raw), raw)
            value: Any = read(raw) if read else raw
            is_rounded = kind.asdecimal and raw is not None and float(value) != raw
            return Stored(raw, value) if is_rounded else value

        return exact


class _Flag(Lenient):
    """Reads a BOOLEAN, which is a TINYINT and so may hold 2."""

    cache_ok = True

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor:
        convert = read or (lambda value: value)
        return lambda raw: convert(raw) if raw in (None, 0, 1) else Stored(raw, convert(raw))
