"""Import a spreadsheet from an admin's browser into a database, and account for every row.

The names here, and `importer.testing`, are the public API. The "host" is the Flask app that uses them.
"""

from importer.db.backends import sqlite_engine_setup
from importer.db.migrate import include_name
from importer.errors import Doubtful, Invalid, Refused, Rejected, SetupError
from importer.extension import Importer
from importer.feeds.declaration import Feed
from importer.fields import (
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
from importer.lookups.declaration import Lookup
from importer.resources.context import Actor, Context, current_import
from importer.resources.resource import Inferred, Param, Resource, Row
from importer.sync.declaration import Missing
from importer.worker.signals import progressed, status_changed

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
