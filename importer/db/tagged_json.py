"""Convert actors and parameters to JSON and back, keeping their Python types."""

from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

_TYPES: dict[str, tuple[type, Callable[[str], Any]]] = {
    "datetime": (datetime, datetime.fromisoformat),
    "date": (date, date.fromisoformat),
    "time": (time, time.fromisoformat),
    "decimal": (Decimal, Decimal),
    "uuid": (UUID, UUID),
}


def dump(value: Any) -> Any:
    """Convert a value to JSON, wrapping each type that JSON lacks as `{tag: content}`."""
    if isinstance(value, Enum):
        return value.name  # which is also what an Enum column stores and accepts
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [dump(item) for item in value]
    if isinstance(value, dict):
        return {"dict": {name: dump(item) for name, item in value.items()}}
    for tag, (kind, _) in _TYPES.items():
        if isinstance(value, kind):
            return {tag: str(value)}
    raise TypeError(f"An upload cannot keep a {type(value).__name__}. Keep a plain value, such as its id.")


def load(stored: Any) -> Any:
    if isinstance(stored, list):
        return [load(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((tag, content),) = stored.items()
    return {name: load(item) for name, item in content.items()} if tag == "dict" else _TYPES[tag][1](content)
