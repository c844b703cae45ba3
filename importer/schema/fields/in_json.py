"""A field's values inside a JSON document, which has no dates, decimals or UUIDs."""

import datetime as dt
import enum
import json
from decimal import Decimal
from typing import Any

from importer.reading.cells import NUMBER, Cell
from importer.schema.fields.base import Field
from importer.schema.fields.number_spellings import plain_number
from importer.schema.fields.structured import Json


def to_json(field: Field, value: Any) -> Any:
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, list) and (item := getattr(field, "item", None)):
        return [to_json(item, each) for each in value]
    if value is None or isinstance(value, str | int | float | list | dict):
        return value
    if isinstance(value, Decimal):
        if value == value.to_integral_value() and abs(value) < 2**53:
            return int(value)
        # Most readers of JSON would round a longer number, so that one is kept as text.
        return float(value) if Decimal(repr(float(value))) == value else plain_number(value)
    return value.isoformat() if isinstance(value, dt.date | dt.time) else field.format(value)


def from_json(field: Field, held: Any) -> Any:
    """The field's value for what a document holds, or None if the field would not take that."""
    if held is None or isinstance(field, Json):
        return held
    cell: Cell
    if type(held) in (int, float, Decimal):
        cell = [NUMBER, plain_number(held)]
    else:
        cell = held if isinstance(held, str) else json.dumps(held, ensure_ascii=False)
    reader = field.reading_as("point" if field.convention == "decimal" else None).untranslated()
    reader.validators = ()
    return reader.convert([cell])[0][0]
