"""Define the field types, which turn a column's cells into values, or into problems that say what to fix.

Start with `base.py`, which explains how a field works and how to add a type.
"""

from importer.fields.base import Field
from importer.fields.choices import Boolean, Choice
from importer.fields.dates import Date, DateTime, Time
from importer.fields.lists import List
from importer.fields.numbers import Integer, Number
from importer.fields.structured import Json, Uuid
from importer.fields.text import Email, Text
from importer.fields.urls import Url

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
    "Url",
    "Uuid",
]
