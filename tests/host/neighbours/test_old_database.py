"""A database that is too old. The real one stands in for it, under a floor that is raised past it."""

import re

import pytest

from importer.db.backends import backend_of
from tests.support.host import Host

NEEDS = r"The database is \w+ \d+\.\d+[.\d]*\. Importer needs 999\.1 or newer\."


@pytest.fixture
def too_old(database_url, monkeypatch, tmp_path):
    with Host(database_url, REDIS_URL=f"unix://{tmp_path}/none") as host:
        monkeypatch.setattr(type(backend_of(host.mount().services.connection)), "oldest", (999, 1))
        yield host


def test_every_command_says_which_version_is_needed(too_old):
    for command in ("upgrade", "worker", "purge"):
        result = too_old.app.test_cli_runner().invoke(args=["importer", command])
        assert result.exit_code == 1
        assert re.search(NEEDS, result.output)
    health = too_old.client().get("/imports/health")
    assert (health.status_code, health.json["database"]) == (503, "too old")


def test_the_standalone_app_does_not_start(cli, monkeypatch):
    monkeypatch.setattr("importer.db.backends.sqlite.backend.SQLite.oldest", (999, 1))
    result = cli("serve", "--port", "0")
    assert result.exit_code == 1
    assert re.search(NEEDS, result.stderr)
