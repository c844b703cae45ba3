"""Spare PostgreSQL and MySQL the tests that would send them no SQL that other tests do not.

Most tests run once on each database, though many are about pages or Python logic. `sqlite_only.txt` lists
those that run on SQLite alone. `make sqlite-only` writes it, by recording the SQL that each test sends. A
test is listed only if each of its statements, with the same kinds of odd value and the same errors, is also
sent by a test that stays on every database.

A new, renamed or edited test is not in the list, so it runs everywhere. `--every-database` ignores the list.
"""

import inspect
import re
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
import sqlalchemy as sa

LIST = Path(__file__).with_suffix(".txt")
SERVERS = ("postgresql", "mysql")
# What these check is how a database answers, which may differ even for the same SQL. They are never listed.
ABOUT_DATABASES = re.compile(
    r"tests/(constraints|db|fields|host|model_based|monitoring|recovery|released|targets|worker)/"
    r"|test_(many_workers|markers|matched_records|meanwhile|missing_indexes|only_ours|properties|refusals)\.py"
    r"|::.*(accent|_case|collat|decimal|long|race|sort|spell|time|zone)"
)
ASKS_WHICH_DATABASE = re.compile(
    r"postgres|mysql|maria|dialect|engine\.name|database_url|thread|trigger", re.I
)
ODD_VALUES = {
    "not ASCII": lambda text: not text.isascii(),
    "long": lambda text: len(text) > 10_000,
    "padded": lambda text: text != text.strip(),
    "empty": lambda text: not text,
}


def pytest_addoption(parser):
    parser.addoption("--every-database", action="store_true", help="Ignore tests/support/sqlite_only.txt.")
    parser.addoption("--write-sqlite-only", action="store_true", help="Run tests to rewrite that list.")


def pytest_configure(config):
    if config.getoption("write_sqlite_only"):
        config.pluginmanager.register(Recorder())


def pytest_collection_modifyitems(config, items):
    if config.getoption("write_sqlite_only"):
        on_servers = {_entry(item) for item in items if _database(item) in SERVERS}
        dropped = {item for item in items if not (_may_be_listed(item) and _entry(item) in on_servers)}
    elif config.getoption("every_database") or config.getoption("postgres_through") != "postgres":
        return
    else:
        listed = set(LIST.read_text().splitlines())
        dropped = {item for item in items if _database(item) in SERVERS and _entry(item) in listed}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def _database(item):
    return item.callspec.params.get("database_url") if hasattr(item, "callspec") else None


@cache
def _source(function):
    return inspect.getsource(function)


def _entry(item):
    """Name a test without its database, and with a checksum of its code."""
    name = re.sub(rf"\b{_database(item)}\b", "*", item.nodeid, count=1)
    return f"{name} {zlib.crc32(_source(item.function).encode()):08x}"


def _may_be_listed(item):
    return (
        _database(item) == "sqlite"
        and not item.get_closest_marker("slow")
        and not ABOUT_DATABASES.search(item.nodeid)
        and not ASKS_WHICH_DATABASE.search(_source(item.function))
    )


class Recorder:
    """Records what each test sends to SQLite, and then writes the list."""

    def __init__(self):
        self.sent, self.running, self.failed = defaultdict(set), None, set()
        sa.event.listen(sa.Engine, "before_cursor_execute", self._note_statement)
        sa.event.listen(sa.Engine, "handle_error", self._note_error)

    def _note_statement(self, connection, cursor, statement, parameters, context, many):
        rows = parameters if isinstance(parameters, list) else [parameters]
        texts = [value for row in rows if isinstance(row, tuple) for value in row if isinstance(value, str)]
        oddities = [name for name, is_odd in ODD_VALUES.items() if any(map(is_odd, texts))]
        shape = _shape(statement)
        self.sent[self.running].update((shape, oddity) for oddity in ("", *oddities))

    def _note_error(self, context):
        self.sent[self.running].add((_shape(context.statement or ""), str(context.original_exception)))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        self.running = _entry(item)

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.failed.add(self.running)

    def pytest_sessionfinish(self):
        """Keep tests on every database, those with the most new SQL first, until no statement is left."""
        spare = {name: sent for name, sent in self.sent.items() if name and name not in self.failed}
        uncovered = set().union(*spare.values())
        while uncovered:
            uncovered -= spare.pop(max(spare, key=lambda name: len(spare[name] & uncovered)))
        LIST.write_text("".join(f"{name}\n" for name in sorted(spare)))


def _shape(statement):
    """Take out what only says how many values there are, or which."""
    statement = re.sub(r"\b\d+\b|(?<=savepoint_)\d+|'[^']*'", "?", statement)
    statement = re.sub(r"\?(, \?)+", "?", statement)
    return re.sub(r"\(\?\)(, \(\?\))+", "(?)", statement)
