"""What the forkserver of `forks.py` does once, so that no process forked from it has to."""

import gc
from importlib import import_module

import pytest

from importer.worker.runners.dispatch import preload
from tests.support import shortcuts

# Not gunicorn, which notes the current folder when it is imported.
for name in (
    *("alembic.command", "psycopg", "pymysql"),
    *(f"sqlalchemy.dialects.{dialect}" for dialect in ("mysql", "postgresql", "sqlite")),
    *("importer.standalone.serve", "importer.standalone.commands", "importer.standalone.pages"),
    *("importer.cli.operations", "importer.web", "importer.worker.runners.rq_worker", "tests.recovery.app"),
):
    import_module(name)
preload()
shortcuts.take(pytest.MonkeyPatch())
gc.freeze()
