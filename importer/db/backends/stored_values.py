"""Values that Python cannot hold exactly as the database does: `infinity`, a JSON document, '' as a date."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.types import TypeEngine

Processor = Callable[[Any], Any]


@dataclass(frozen=True)
class Stored:
    """`raw` goes back into the column unchanged. `value` is the nearest that Python has, if it has any."""

    raw: Any
    value: Any = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.raw.decode(errors="replace") if isinstance(self.raw, bytes) else str(self.raw)


def plain(value: Any) -> Any:
    """The Python value. One that has none stays a Stored, which equals nothing that a file can hold."""
    return value.value if type(value) is Stored and value.value is not None else value


def alike(first: Any, second: Any) -> bool:
    """Whether two readings of a column found the same thing in it."""
    return bool(first == second or (type(first) is not type(second) and plain(first) == plain(second)))


def beneath(kind: TypeEngine[Any], dialect: sa.Dialect) -> TypeEngine[Any]:
    """The type that the database sees, under any of the host's decorators."""
    while isinstance(kind, sa.TypeDecorator) and not isinstance(kind, sa.Interval):
        kind = kind.load_dialect_impl(dialect)
    return kind


def binder(kind: TypeEngine[Any], dialect: sa.Dialect) -> Processor | None:
    return kind.dialect_impl(dialect).bind_processor(dialect)


def passing_stored(process: Processor | None) -> Processor:
    return lambda value: value.raw if type(value) is Stored else process(value) if process else value


class Lenient(sa.types.UserDefinedType[Any]):
    """Stands in for a column's type. What that type cannot read is given as a Stored, and taken as one."""

    cache_ok = True

    def __init__(self, kind: TypeEngine[Any]) -> None:
        self.kind = kind

    def bind_processor(self, dialect: sa.Dialect) -> Processor:
        return passing_stored(binder(self.kind, dialect))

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
        """`read` is the column's own."""
        return read


class JsonText(Lenient):
    """JSON is read from its text, which alone has every digit, and tells null from NULL."""

    cache_ok = True

    def __init__(self, kind: TypeEngine[Any], type_parses: bool = False) -> None:
        """`type_parses` where the driver does not, so that the column's type expects text."""
        super().__init__(kind)
        self.type_parses = type_parses

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor:
        convert = read or (lambda value: value)
        parse = str if self.type_parses else json.loads
        return lambda text: convert(None) if text is None else Stored(text, convert(parse(text)))
