"""Predict what a host's column type makes of a value, so that a key is compared as it will be stored."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, TypeDecorator


def round_trip(column: Column[Any], dialect: sa.Dialect) -> Callable[[Any], Any] | None:
    """Give a function from a value to what is read back once it is stored. None if that is the same."""
    layers: list[TypeDecorator[Any]] = []
    kind = column.type
    while isinstance(kind, TypeDecorator):
        layers.append(kind)
        kind = kind.load_dialect_impl(dialect)
    writes = [each.process_bind_param for each in layers if _overrides(each, "process_bind_param")]
    reads = [each.process_result_value for each in layers[::-1] if _overrides(each, "process_result_value")]
    if not (writes or reads):
        return None

    def read_back(value: Any) -> Any:
        stored = value
        try:
            for step in (*writes, *reads) if value is not None else ():
                stored = step(stored, dialect)
        except Exception:  # a host's type may refuse a value in any way, and the write will report that
            return value
        return stored

    return read_back


def _overrides(kind: TypeDecorator[Any], method: str) -> bool:
    return getattr(type(kind), method) is not getattr(TypeDecorator, method)
