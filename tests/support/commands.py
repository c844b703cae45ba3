"""Fixtures that run the standalone `importer` command, and look at its database."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from importer.standalone.cli import main
from tests.support.spelling import spelt_for

# Click 8.1 mixes the two streams unless told not to.
STDERR_APART = {"mix_stderr": False} if "mix_stderr" in inspect.signature(CliRunner).parameters else {}


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `importer ...` in this process, in an empty folder. Keywords are environment variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, input=None, **environ):
        environ = {"IMPORTER_HOME": str(tmp_path / "home")} | environ
        return CliRunner(**STDERR_APART).invoke(
            main, list(map(str, arguments)), input, environ, catch_exceptions=False
        )

    return run


@pytest.fixture
def upgraded(tmp_path, sqlite_template):
    """Spare a test the migrations: `database_url` and the home folder's database have Importer's tables."""
    (tmp_path / "home").mkdir(mode=0o700)
    shutil.copyfile(sqlite_template, tmp_path / "home" / "importer.sqlite3")


@pytest.fixture
def environ(tmp_path):
    """For a real process: the installed commands first on PATH, and a home folder of its own."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return os.environ | {"PATH": path, "IMPORTER_HOME": str(tmp_path / "home")}


@pytest.fixture
def shell(environ, tmp_path):
    def run(*command, input="", cwd=tmp_path, **extra):
        options = {"env": environ | extra, "cwd": cwd, "input": input, "timeout": 180}
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)

    return run


def run_sql(url, *statements):
    """Commit the statements, and give the last one's rows."""
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(spelt_for(connection.dialect.name, statement))
        return [tuple(row) for row in result] if result.returns_rows else None
