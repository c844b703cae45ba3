"""JSON's values as cells. Numbers never pass through a float, so they keep every digit."""

import json
from decimal import Decimal
from typing import Any

from importer.reading.cells import ERROR, NUMBER, Cell, whole_characters

_LONGEST_EXPONENT = len("-999")


class Number(str):
    """As the file spells it."""

    __slots__ = ()


class Record(tuple[tuple[str, Any], ...]):
    """An object's keys and values. A dict would hide a key that is given twice."""

    __slots__ = ()


def cell_of(value: Any) -> Cell:
    if type(value) is str:
        return value if value.isascii() else whole_characters(value)
    if value is None:
        return ""
    if isinstance(value, Number):
        return _number(value[:])
    return whole_characters(_spelled(value))


def _number(text: str) -> Cell:
    if text.isdecimal():
        return [NUMBER, text]
    exponent = text.lower().partition("e")[2]
    if (
        not text[-1].isdecimal() or len(exponent) > _LONGEST_EXPONENT
    ):  # NaN and Infinity are not JSON, but occur
        return [ERROR, "#NUM!"]
    return [NUMBER, f"{Decimal(text):f}" if exponent else text]


def _spelled(value: Any) -> str:
    """A list or an object stays JSON, for a field that takes it."""
    if isinstance(value, Record):
        return "{" + ", ".join([f"{_spelled(key)}: {_spelled(item)}" for key, item in value]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_spelled(item) for item in value]) + "]"
    return value[:] if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
