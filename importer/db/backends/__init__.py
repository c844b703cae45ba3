"""Everything that differs by database: one class for each, behind the interface in `base.py`."""

from sqlalchemy import Connection, Engine, StaticPool
from sqlalchemy.exc import DBAPIError, TimeoutError

from importer.db.backends.base import Backend
from importer.db.backends.facts import ErrorKind
from importer.db.backends.mysql import MariaDB, MySQL
from importer.db.backends.postgresql.backend import PostgreSQL
from importer.db.backends.sqlite.backend import SQLite
from importer.errors import SetupError

BACKENDS: dict[str, type[Backend]] = {
    "sqlite": SQLite,
    "postgresql": PostgreSQL,
    "mysql": MySQL,
    "mariadb": MariaDB,
}


def backend_of(connection: Connection) -> Backend:
    is_mariadb = getattr(connection.dialect, "is_mariadb", False)  # a mysql:// URL may lead to one
    return BACKENDS["mariadb" if is_mariadb else connection.dialect.name](connection)


def backend_class(engine: Engine) -> type[Backend]:
    """For what needs no connection."""
    if engine.dialect.name not in BACKENDS:
        known = ", ".join(sorted(each.title for each in BACKENDS.values()))
        raise SetupError(f"The database is {engine.dialect.name}. Importer works with these only: {known}.")
    return BACKENDS[engine.dialect.name]


def sqlite_engine_setup(engine: Engine) -> None:
    """Give a SQLite engine WAL, a patient busy timeout and foreign keys. Other engines are left alone."""
    if BACKENDS.get(engine.dialect.name) is SQLite:
        SQLite.tune(engine)


def has_one_connection(engine: Engine) -> bool:
    """An in-memory database, which a second thread must leave alone."""
    return isinstance(engine.pool, StaticPool)


def error_kind_of(error: BaseException) -> ErrorKind | None:
    """What an error means. A handler may use a second database, so each backend is asked."""
    if not isinstance(error, DBAPIError):
        return ErrorKind.LOST if isinstance(error, TimeoutError) else None
    found = next(filter(None, (each.error_kind(error) for each in BACKENDS.values())), None)
    return ErrorKind.LOST if error.connection_invalidated and found is not ErrorKind.IDLE else found


def is_transient(error: BaseException) -> bool:
    """Whether the same work may well succeed if it simply goes again."""
    return error_kind_of(error) in (ErrorKind.CONTENTION, ErrorKind.LOST, ErrorKind.IDLE)
