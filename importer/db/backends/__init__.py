"""Choose the backend for a database, and classify database errors. `base.py` says how to add a backend."""

from functools import cache
from pkgutil import resolve_name

from sqlalchemy import Connection, Engine, StaticPool
from sqlalchemy.exc import DBAPIError, TimeoutError

from importer.db.backends.base import Backend
from importer.db.backends.facts import ErrorKind
from importer.errors import SetupError

# Each backend's "module:Class" in this folder. A process imports only the backends that it uses.
BACKENDS = {
    "sqlite": "sqlite.backend:SQLite",
    "postgresql": "postgresql.backend:PostgreSQL",
    "mysql": "mysql.backend:MySQL",
    "mariadb": "mysql.backend:MariaDB",
}


@cache
def _load(dialect: str) -> type[Backend]:
    backend: type[Backend] = resolve_name(f"{__name__}.{BACKENDS[dialect]}")
    return backend


def backend_of(connection: Connection) -> Backend:
    is_mariadb = getattr(connection.dialect, "is_mariadb", False)  # a mysql:// URL may lead to one
    return _load("mariadb" if is_mariadb else connection.dialect.name)(connection)


def backend_class(engine: Engine) -> type[Backend]:
    """Return the engine's backend class, for work that needs no connection.

    Raise SetupError if it has none.
    """
    if engine.dialect.name not in BACKENDS:
        known = ", ".join(sorted(backend.title for backend in map(_load, BACKENDS)))
        raise SetupError(f"The database is {engine.dialect.name}. Importer works with these only: {known}.")
    return _load(engine.dialect.name)


def sqlite_engine_setup(engine: Engine) -> None:
    """Give a SQLite engine WAL, a patient busy timeout and foreign keys. Other engines are left alone."""
    if engine.dialect.name == "sqlite":
        from importer.db.backends.sqlite.backend import SQLite

        SQLite.tune(engine)


def has_one_connection(engine: Engine) -> bool:
    """Say whether the engine shares one connection, as in-memory SQLite does. No second thread may use it."""
    return isinstance(engine.pool, StaticPool)


def error_kind_of(error: BaseException) -> ErrorKind | None:
    """Classify an error. Every backend is asked, because a handler may use a second database."""
    if not isinstance(error, DBAPIError):
        return ErrorKind.LOST if isinstance(error, TimeoutError) else None
    kind = next(filter(None, (backend.error_kind(error) for backend in map(_load, BACKENDS))), None)
    return ErrorKind.LOST if error.connection_invalidated and kind is not ErrorKind.IDLE else kind


def is_transient(error: BaseException) -> bool:
    """Say whether the same work may well succeed if it is simply retried."""
    return error_kind_of(error) in (ErrorKind.CONTENTION, ErrorKind.LOST, ErrorKind.IDLE)
