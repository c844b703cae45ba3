"""Choose the class of field that reads a column's type."""

from typing import Any

import sqlalchemy as sa

from importer.errors import SetupError
from importer.fields.base import Field
from importer.fields.choices import Boolean, Choice
from importer.fields.column_types import storage_of
from importer.fields.dates import Date, DateTime, Time
from importer.fields.numbers import Integer, Number
from importer.fields.structured import Json, Uuid
from importer.fields.text import Email, Text

_FIELD_CLASSES: dict[str, type[Field]] = {
    "text": Text,
    "email": Email,
    "integer": Integer,
    "number": Number,
    "boolean": Boolean,
    "date": Date,
    "datetime": DateTime,
    "time": Time,
    "choice": Choice,
    "uuid": Uuid,
    "json": Json,
}


def field_class_for(
    name: str, column: sa.Column[Any], dialect: str, *, for_arrays: type[Field]
) -> type[Field]:
    """Return the class of field that reads this column.

    The caller passes `List` as `for_arrays`. It cannot be imported here, since it calls this for its items.
    """
    storage = storage_of(column, dialect)
    if storage.kind == "integer" and (
        set(storage.choices) == {0, 1} or (storage.flag and not storage.choices)
    ):
        return Boolean
    if storage.choices:
        return Choice
    if storage.kind == "untyped":
        return Text
    if storage.item and (storage.item.kind == "json" or (getattr(column.type, "dimensions", None) or 1) > 1):
        return Json
    if storage.kind == "array":
        return for_arrays
    if storage.kind not in _FIELD_CLASSES:
        raise SetupError(
            f"The column of {name!r} has the type {type(column.type).__name__}, which no field reads. "
            "Leave it out of the fields, or subclass Field with a parse method that returns its values."
        )
    return _FIELD_CLASSES[storage.kind]
