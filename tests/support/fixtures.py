"""Fixtures that need the product itself."""

import pytest

from tests.support.host import Host


@pytest.fixture
def host(database_url):
    """Once on each database."""
    with Host(database_url) as host:
        yield host


@pytest.fixture
def sqlite_host(sqlite_url):
    """For what does not depend on the database."""
    with Host(sqlite_url) as host:
        yield host


@pytest.fixture
def mysql_host(mysql_url):
    with Host(mysql_url) as host:
        yield host
