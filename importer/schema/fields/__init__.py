"""Fields turn a column's cells into values, or into problems that say how to mend them."""

from importer.schema.fields.base import Field
from importer.schema.fields.choices import Boolean, Choice
from importer.schema.fields.dates import Date, DateTime, Time
from importer.schema.fields.email import Email
from importer.schema.fields.lists import List
from importer.schema.fields.numbers import Integer, Number
from importer.schema.fields.structured import Json, Uuid
from importer.schema.fields.text import Text

__all__ = [
    "Boolean",
    "Choice",
    "Date",
    "DateTime",
    "Email",
    "Field",
    "Integer",
    "Json",
    "List",
    "Number",
    "Text",
    "Time",
    "Uuid",
]
