"""JSON's values as cells. Numbers never pass through a float, so they keep every digit."""

import json
from decimal import Decimal
from typing import Any, TypeAlias

from importer.reading.cells import ERROR, NUMBER, Cell, whole_characters

_LONGEST_NUMBER = 400
_LONGEST_EXPONENT = len("-999")

# A number is the bytes that spell it. An object is a tuple of pairs, as a dict would hide a repeated key.
PARSER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=str.encode,
    parse_int=str.encode,
    parse_constant=str.encode,
    strict=False,
)
Record: TypeAlias = tuple[tuple[str, Any], ...]


def cell_of(value: Any) -> Cell:
    if type(value) is str:
        return value if value.isascii() else whole_characters(value)
    if value is None:
        return ""
    if isinstance(value, bytes):
        return _number(value.decode()) if len(value) < _LONGEST_NUMBER else value.decode()
    return whole_characters(_spelled(value))


def _number(text: str) -> Cell:
    if text.isdecimal():
        return [NUMBER, text]
    # NaN and Infinity are not JSON, but some programs write them.
    exponent = text.lower().partition("e")[2]
    if not text[-1].isdecimal() or len(exponent) > _LONGEST_EXPONENT:
        return [ERROR, "#NUM!"]
    return [NUMBER, f"{Decimal(text):f}" if exponent else text]


def _spelled(value: Any) -> str:
    """A list or an object stays JSON, for a field that takes it."""
    if isinstance(value, tuple):
        return "{" + ", ".join([f"{_spelled(key)}: {_spelled(item)}" for key, item in value]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_spelled(item) for item in value]) + "]"
    return value.decode() if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False)
