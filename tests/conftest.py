"""The real services that tests run against."""

import os
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.services import MissingProgram, Postgres, Redis

pytest_plugins = ["tests.support.commands", "tests.support.fixtures", "tests.support.people"]


@contextmanager
def available(service):
    """Enter `service()`. If its program is missing, skip the test, or in CI fail it."""
    with ExitStack() as stack:
        try:
            entered = stack.enter_context(service())
        except MissingProgram as missing:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(missing))
        yield entered


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """Keep the developer's own database and settings away from the tests and the processes they start."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("IMPORTER_") or name in ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "PORT"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def postgres():
    with available(Postgres) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    url = postgres.create_database()
    yield url
    postgres.start()  # The test may have stopped it.
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.sqlite3'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def redis_server():
    with available(Redis) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture(scope="session")
def browser():
    from tests.support.browser import launch_chromium

    with available(launch_chromium) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    from tests.support.browser import watched_page

    with watched_page(browser) as watched:
        yield watched
