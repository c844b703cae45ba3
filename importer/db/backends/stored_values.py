"""Carry values that Python cannot hold exactly as the database does, such as `infinity` or '' as a date."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.types import TypeEngine

Processor = Callable[[Any], Any]


@dataclass(frozen=True)
class Stored:
    """A value in the database's own form, such as the text of a JSON document.

    `raw` goes back into the column unchanged. `value` is the nearest Python value, if there is any.
    """

    raw: Any
    value: Any = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.raw.decode(errors="replace") if isinstance(self.raw, bytes) else str(self.raw)


def plain(value: Any) -> Any:
    """Unwrap a Stored to its Python value. Without one it stays a Stored, which equals nothing in a file."""
    return value.value if type(value) is Stored and value.value is not None else value


def same_stored_value(first: Any, second: Any) -> bool:
    """Say whether two readings of a column found the same value."""
    return bool(first == second or (type(first) is not type(second) and plain(first) == plain(second)))


def underlying_type(kind: TypeEngine[Any], dialect: sa.Dialect) -> TypeEngine[Any]:
    """Return the type that the database sees, under any of the host's TypeDecorators."""
    while isinstance(kind, sa.TypeDecorator) and not isinstance(kind, sa.Interval):
        kind = kind.load_dialect_impl(dialect)
    return kind


def bind_processor_of(kind: TypeEngine[Any], dialect: sa.Dialect) -> Processor | None:
    """Return the function with which the type converts values for the driver, if it has any."""
    return kind.dialect_impl(dialect).bind_processor(dialect)


def passing_stored(process: Processor | None) -> Processor:
    """Wrap a bind processor so that a Stored's raw form goes to the driver unchanged."""
    return lambda value: value.raw if type(value) is Stored else process(value) if process else value


class Lenient(sa.types.UserDefinedType[Any]):
    """Wraps a column's type, so that a value which the type cannot read is read and written as a Stored."""

    cache_ok = True

    def __init__(self, kind: TypeEngine[Any]) -> None:
        self.kind = kind

    def bind_processor(self, dialect: sa.Dialect) -> Processor:
        return passing_stored(bind_processor_of(self.kind, dialect))

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Processor | None:
        read = self.reader(self.kind.dialect_impl(dialect).result_processor(dialect, coltype), dialect)
        if read is None:
            return None

        def lenient(raw: Any) -> Any:
            try:
                return read(raw)
            except Exception:  # a host's type may refuse a value in any way
                return Stored(raw)

        return lenient

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor | None:
        """Return the function that reads a raw value.

        Subclasses wrap `read`, which is the column type's own.
        """
        return read


class JsonText(Lenient):
    """Reads JSON from its text, because only the text has every digit and tells null from NULL."""

    cache_ok = True

    def __init__(self, kind: TypeEngine[Any], type_parses: bool = False) -> None:
        """Wrap a JSON type. Set `type_parses` if the driver does not parse JSON, so the type expects text."""
        super().__init__(kind)
        self.type_parses = type_parses

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor:
        convert = read or (lambda value: value)
        parse = str if self.type_parses else json.loads
        return lambda text: convert(None) if text is None else Stored(text, convert(parse(text)))
