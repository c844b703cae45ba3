"""Beginning, guarding and locking."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Engine,
    StaticPool,
    Table,
    event,
    func,
    literal_column,
    select,
)

SUPPORTED = ("sqlite", "postgresql")
_LOCK_NAMESPACE = 0x696D70


def has_one_writer(bind: Connection | Engine) -> bool:
    return bind.dialect.name == "sqlite"


def has_one_connection(engine: Engine) -> bool:
    """An in-memory SQLite database, which a second thread must leave alone."""
    return isinstance(engine.pool, StaticPool)


def sqlite_engine_setup(engine: Engine) -> None:
    """Give a SQLite engine WAL, a patient busy timeout and foreign keys. Other engines are left alone."""
    if not has_one_writer(engine):
        return

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA page_size=8192")  # for a new file: half the reads and writes
        # With WAL, NORMAL survives any crash. A power cut may undo whole commits, never half of one.
        for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")
        # Each chunk writes all over the target's indexes: keep those pages, and copy the log back less often.
        for pragma in ("cache_size=-8000", "wal_autocheckpoint=6000", "journal_size_limit=67108864"):
            connection.execute(f"PRAGMA {pragma}")


def clock(connection: Connection) -> ColumnElement[float]:
    if has_one_writer(connection):
        return literal_column("((julianday('now') - 2440587.5) * 86400.0)", Double())
    return literal_column("extract(epoch FROM clock_timestamp())::float8", Double())


def begin_writing(connection: Connection) -> None:
    """On SQLite, take the write lock now: a read followed by a write fails if another writer came between."""
    if not has_one_writer(connection):
        return
    driver: Any = connection.connection.driver_connection
    if driver.in_transaction:  # the host's engine has said BEGIN itself
        connection.exec_driver_sql("UPDATE importer_uploads SET revision = 0 WHERE 0")
    else:
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def guard_work(connection: Connection, idle_seconds: float) -> None:
    """Have PostgreSQL end this transaction soon if its worker freezes or dies."""
    if has_one_writer(connection):
        return
    settings = {
        "idle_in_transaction_session_timeout": str(int(idle_seconds * 1000)),
        "client_connection_check_interval": "1000",
        "tcp_keepalives_idle": "10",
        "tcp_keepalives_interval": "3",
        "tcp_keepalives_count": "3",
        # A plan cached while a table was small would scan all of it once it has grown.
        "plan_cache_mode": "force_custom_plan",
        "jit": "off",
    }
    connection.execute(select(*(func.set_config(name, value, True) for name, value in settings.items())))


@contextmanager
def in_index_order(connection: Connection) -> Iterator[None]:
    """For `ORDER BY ... LIMIT` on an upload's rows. They are too new to have statistics, so PostgreSQL may
    expect a few, and sort a million to return fifty."""
    if not has_one_writer(connection):
        connection.exec_driver_sql("SET LOCAL enable_sort = off; SET LOCAL jit = off")
    yield
    if not has_one_writer(connection):
        connection.exec_driver_sql("SET LOCAL enable_sort TO DEFAULT")


def lock_table(connection: Connection, table: Table, *, alone: bool) -> None:
    """Make other imports into the table wait until this transaction ends. The host's own writes go on."""
    if not has_one_writer(connection):
        lock = func.pg_advisory_xact_lock if alone else func.pg_advisory_xact_lock_shared
        connection.execute(select(lock(_LOCK_NAMESPACE, zlib.crc32(table.name.encode()) >> 1)))


def check_deferred_constraints(connection: Connection) -> None:
    """Raise now what PostgreSQL would otherwise raise at commit, too late to find the guilty row."""
    if not has_one_writer(connection):
        connection.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")


def defers_foreign_keys(connection: Connection, table: Table) -> bool:
    """SQLite cannot be asked to check early, so the caller has to."""
    query = "SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE '%INITIALLY DEFERRED%'"
    return has_one_writer(connection) and connection.exec_driver_sql(query, (table.name,)).first() is not None
