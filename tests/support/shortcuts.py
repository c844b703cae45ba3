"""Work that every test would repeat, done once or done cheaply."""

import gc
from functools import partial

import pytest
import sqlalchemy as sa
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from werkzeug.security import generate_password_hash

from importer.db import migrate
from importer.standalone.admins import accounts


def pytest_collection_finish():
    """Keep the garbage collector from walking thousands of collected tests and modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 20)


@pytest.fixture(scope="session", autouse=True)
def _shortcuts(tmp_path_factory):
    """In this process only. The commands and servers that tests start take none."""
    compiled = FileSystemBytecodeCache(str(tmp_path_factory.mktemp("jinja")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Flask, "jinja_options", {"bytecode_cache": compiled})
        patch.setattr(
            accounts, "generate_password_hash", partial(generate_password_hash, method="scrypt:256:8:1")
        )
        yield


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
