"""The field for a column that a resource lists by its bare name."""

from typing import Any

import sqlalchemy as sa

from importer.errors import SetupError
from importer.schema import fields
from importer.schema.fields.storage import storage_of

FIELD_TYPES: dict[str, type[fields.Field]] = {
    "text": fields.Text,
    "email": fields.Email,
    "integer": fields.Integer,
    "number": fields.Number,
    "boolean": fields.Boolean,
    "date": fields.Date,
    "datetime": fields.DateTime,
    "time": fields.Time,
    "choice": fields.Choice,
    "uuid": fields.Uuid,
    "json": fields.Json,
    "array": fields.List,
}


def infer(name: str, column: sa.Column[Any], dialect: str) -> fields.Field:
    return infer_type(name, column, dialect)(name).fit(column, dialect)


def infer_type(name: str, column: sa.Column[Any], dialect: str) -> type[fields.Field]:
    storage = storage_of(column, dialect)
    if storage.kind == "integer" and (
        set(storage.choices) == {0, 1} or (storage.flag and not storage.choices)
    ):
        return fields.Boolean
    if storage.choices:
        return fields.Choice
    if storage.kind == "untyped":
        return fields.Text
    if storage.item and (storage.item.kind == "json" or (getattr(column.type, "dimensions", None) or 1) > 1):
        return fields.Json
    if storage.kind not in FIELD_TYPES:
        raise SetupError(
            f"The column of {name!r} has the type {type(column.type).__name__}, which no field reads. "
            "Leave it out of the fields, or subclass Field with a parse method that returns its values."
        )
    return FIELD_TYPES[storage.kind]
