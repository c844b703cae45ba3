"""Fixtures that need the product itself."""

import pytest

from tests.support.host import Host


@pytest.fixture
def host(database_url):
    """Once on each database."""
    with Host(database_url) as host:
        yield host


@pytest.fixture
def sqlite_host(tmp_path):
    """For what does not depend on the database."""
    with Host(f"sqlite:///{tmp_path / 'test.sqlite3'}") as host:
        yield host
