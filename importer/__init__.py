"""Import a spreadsheet from an admin's browser into a database, and account for every row.

The names here, and `importer.testing`, are the public API. The "host" is the Flask app that uses them.

Each name is imported on first use. That lets the `importer` command pause the garbage collector before
anything large is loaded.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importer.bundles.declaration import Bundle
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
        Url,
        Uuid,
    )
    from importer.lookups.declaration import Lookup
    from importer.resources.context import Actor, Context, current_import
    from importer.resources.resource import Inferred, Param, Resource, Row
    from importer.standalone.resources import load_resources
    from importer.sync.declaration import Missing
    from importer.worker.signals import progressed, status_changed

__all__ = [
    "Actor",
    "Boolean",
    "Bundle",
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
    "Url",
    "Uuid",
    "current_import",
    "include_name",
    "load_resources",
    "progressed",
    "sqlite_engine_setup",
    "status_changed",
]

_NAMES_BY_MODULE = {
    "db.backends": "sqlite_engine_setup",
    "db.migrate": "include_name",
    "errors": "Doubtful Invalid Refused Rejected SetupError",
    "extension": "Importer",
    "feeds.declaration": "Feed",
    "fields": "Boolean Choice Date DateTime Email Field Integer Json List Number Text Time Url Uuid",
    "lookups.declaration": "Lookup",
    "resources.context": "Actor Context current_import",
    "bundles.declaration": "Bundle",
    "resources.resource": "Inferred Param Resource Row",
    "standalone.resources": "load_resources",
    "sync.declaration": "Missing",
    "worker.signals": "progressed status_changed",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                globals()[name] = value = getattr(import_module(f"importer.{module}"), name)
                return value
        raise AttributeError(f"module 'importer' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
