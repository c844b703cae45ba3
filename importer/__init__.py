"""Takes a spreadsheet from an admin's browser into a database and accounts for every row.

The names here, and `importer.testing`, are the public API.
"""

from importer.errors import Doubtful, Invalid, Refused, Rejected, SetupError
from importer.extension import Importer
from importer.jobs.signals import progressed, status_changed
from importer.schema.context import Actor, Context, current_import
from importer.schema.feed import Feed
from importer.schema.fields import (
    Boolean,
    Choice,
    Date,
    DateTime,
    Email,
    Field,
    Integer,
    Json,
    List,
    Number,
    Text,
    Time,
    Uuid,
)
from importer.schema.lookup import Lookup
from importer.schema.missing import Missing
from importer.schema.resource import Inferred, Param, Resource
from importer.schema.row import Row
from importer.store.backends import sqlite_engine_setup
from importer.store.migrate import include_name

__all__ = [
    "Actor",
    "Boolean",
    "Choice",
    "Context",
    "Date",
    "DateTime",
    "Doubtful",
    "Email",
    "Feed",
    "Field",
    "Importer",
    "Inferred",
    "Integer",
    "Invalid",
    "Json",
    "List",
    "Lookup",
    "Missing",
    "Number",
    "Param",
    "Refused",
    "Rejected",
    "Resource",
    "Row",
    "SetupError",
    "Text",
    "Time",
    "Uuid",
    "current_import",
    "include_name",
    "progressed",
    "sqlite_engine_setup",
    "status_changed",
]
