"""Work that every test would repeat, done once or done cheaply."""

import gc
import math
from functools import cache, partial
from pathlib import Path

import pytest
import sqlalchemy as sa
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from sqlalchemy.util import LRUCache
from werkzeug.routing import Rule
from werkzeug.security import generate_password_hash

from importer.db import migrate
from importer.db.column_types import encoding_of
from importer.standalone.admins import accounts
from importer.worker import gc_tuning

_COMPILED_TEMPLATES = Path(__file__).parent / "__pycache__"


def pytest_collection_finish():
    """Keep the garbage collector from walking thousands of collected tests and modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 500)  # a full collection about every hundred tests


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    """In this process, and those of `forks.py`. A command that a test starts in any other way takes none."""
    with pytest.MonkeyPatch.context() as patch:
        take(patch)
        # A command that runs in this process would thaw all that was frozen above, for every later test.
        patch.setattr(gc, "freeze", lambda: None)
        patch.setattr(gc, "unfreeze", lambda: None)
        # With nothing newly frozen, each of its full collections would walk all that earlier tests have left.
        patch.setattr(gc_tuning, "_BATCHES_BETWEEN_FULL_COLLECTIONS", math.inf)
        yield


def take(patch):
    _COMPILED_TEMPLATES.mkdir(exist_ok=True)  # Jinja compiles a template again if its source has changed
    patch.setattr(Flask, "jinja_options", {"bytecode_cache": FileSystemBytecodeCache(_COMPILED_TEMPLATES)})
    patch.setattr(
        accounts, "generate_password_hash", partial(generate_password_hash, method="scrypt:256:8:1")
    )
    patch.setattr(Rule, "_compile_builder", _on_first_use(Rule._compile_builder))
    shared = _CompiledStatements()
    patch.setattr(sa.Engine, "_compiled_cache", property(lambda _: shared, lambda *_: None), raising=False)


class _CompiledStatements(LRUCache):
    """SQLAlchemy's cache of compiled statements, shared by the tests' engines as by an app's requests."""

    def __init__(self):
        super().__init__(capacity=1500)

    def get(self, key, default=None):
        return super().get(self._shared(key), default)

    def __setitem__(self, key, compiled):
        super().__setitem__(self._shared(key), compiled)

    @staticmethod
    def _shared(key):
        """Replace the engine's dialect, which starts the key, by what decides how it writes SQL."""
        dialect, *rest = key
        settings = ("server_version_info", "_server_ansiquotes", "_backslash_escapes", "_json_serializer")
        return (
            type(dialect),
            encoding_of(dialect),
            *(getattr(dialect, name, None) for name in settings),
            *rest,
        )


def _on_first_use(compile_builder):
    """Put off compiling the two functions that build each route's URL. A test uses few, or none."""

    def compile_later(rule, append_unknown):
        compiled = cache(lambda: compile_builder(rule, append_unknown))
        return lambda *arguments, **values: compiled()(*arguments, **values)

    return compile_later


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """A file with the importer's tables, to be copied."""
    path = tmp_path_factory.mktemp("template") / "template.sqlite3"
    _upgrade(f"sqlite:///{path}")
    return path


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return _upgrade(postgres.create_database())


@pytest.fixture(scope="session")
def mysql_template(mysql):
    yield (url := _upgrade(mysql.create_database()))
    mysql.start()
    mysql.drop_database(url)


def _upgrade(url):
    migrate.upgrade(sa.create_engine(url, poolclass=sa.NullPool))
    return url
