"""The real services that tests run against."""

import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest

from importer.logs import log
from tests.support.mysql import mysql_server
from tests.support.services import MissingProgram, PgBouncer, Postgres, Redis, memory_folder

pytest_plugins = [
    "tests.support.commands",
    "tests.support.fixtures",
    "tests.support.people",
    "tests.support.real_tables",
    "tests.support.receivers",
    "tests.support.shortcuts",
]

# A test that uses one of these starts processes or a browser.
SLOW_FIXTURES = {"browser", "environ", "from_wheel", "redis_server"}
# A test that uses one of these finds the importer's tables in its database. Any other finds it empty.
HOST_FIXTURES = {"host", "sqlite_host", "cluster", "postgres_cluster", "mysql_host", "upgraded"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgres-through",
        choices=["postgres", "psycopg2", "pgbouncer"],
        default="postgres",
        help="How the tests on every database reach PostgreSQL. By default directly, with psycopg 3.",
    )


def pytest_configure():
    if folder := memory_folder():  # so that SQLite never waits for a disk
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(folder))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark tests by what they use, before `-m` selects among them."""
    for item in items:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        if params.get("database_url", "sqlite") != "sqlite" or {"postgres", "mysql"} & set(item.fixturenames):
            item.add_marker("server")
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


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


@pytest.fixture(autouse=True)
def _own_log_level():
    """Keep a command that sets the log's level from setting it for later tests."""
    level = log.level
    yield
    log.setLevel(level)


@pytest.fixture(scope="session")
def postgres():
    with available(Postgres) as server:
        yield server


@pytest.fixture
def postgres_url(request, postgres):
    url = postgres.create_database(_template(request, "postgres_template"))
    yield url
    postgres.start()  # The test may have stopped it.
    postgres.drop_database(url)


@pytest.fixture
def psycopg2_url(postgres_url):
    return postgres_url.replace("+psycopg", "+psycopg2")


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    with available(lambda: PgBouncer(postgres)) as server:
        yield server


@pytest.fixture
def pgbouncer_url(pgbouncer, postgres_url):
    return pgbouncer.url_for(postgres_url)


@pytest.fixture(scope="session")
def mysql():
    """MariaDB, unless TEST_MYSQL names another."""
    with available(mysql_server) as server:
        yield server


@pytest.fixture
def mysql_url(request, mysql):
    url = mysql.create_database(_template(request, "mysql_template"))
    yield url
    mysql.start()
    mysql.drop_database(url)


@pytest.fixture
def sqlite_url(request, tmp_path):
    path = tmp_path / "test.sqlite3"
    if template := _template(request, "sqlite_template"):
        shutil.copyfile(template, path)
    return f"sqlite:///{path}"


def _template(request, fixture):
    return request.getfixturevalue(fixture) if HOST_FIXTURES.intersection(request.fixturenames) else None


@pytest.fixture(params=["sqlite", "postgresql", "mysql"])
def database_url(request):
    kind = request.config.getoption("postgres_through") if request.param == "postgresql" else request.param
    return request.getfixturevalue(f"{kind}_url")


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
