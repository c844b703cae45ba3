"""Choose the backend for a database, and classify database errors. `base.py` says how to add a backend."""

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
    """Return the engine's backend class, for work that needs no connection.

    Raise SetupError if it has none.
    """
    if engine.dialect.name not in BACKENDS:
        known = ", ".join(sorted(backend.title for backend in BACKENDS.values()))
        raise SetupError(f"The database is {engine.dialect.name}. Importer works with these only: {known}.")
    return BACKENDS[engine.dialect.name]


def sqlite_engine_setup(engine: Engine) -> None:
    """Give a SQLite engine WAL, a patient busy timeout and foreign keys. Other engines are left alone."""
    if BACKENDS.get(engine.dialect.name) is SQLite:
        SQLite.tune(engine)


def has_one_connection(engine: Engine) -> bool:
    """Say whether the engine shares one connection, as in-memory SQLite does. No second thread may use it."""
    return isinstance(engine.pool, StaticPool)


def error_kind_of(error: BaseException) -> ErrorKind | None:
    """Classify an error. Every backend is asked, because a handler may use a second database."""
    if not isinstance(error, DBAPIError):
        return ErrorKind.LOST if isinstance(error, TimeoutError) else None
    kind = next(filter(None, (backend.error_kind(error) for backend in BACKENDS.values())), None)
    return ErrorKind.LOST if error.connection_invalidated and kind is not ErrorKind.IDLE else kind


def is_transient(error: BaseException) -> bool:
    """Say whether the same work may well succeed if it is simply retried."""
    return error_kind_of(error) in (ErrorKind.CONTENTION, ErrorKind.LOST, ErrorKind.IDLE)
