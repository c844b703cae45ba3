"""A job's signs of life: a lease that it renews, and a presence that ends with its process.

A process can be too busy to renew, but not to be present. So a chunk is taken early only when both are gone.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from importer.store import chunks
from importer.store.backends import backend_of, has_one_connection
from importer.store.chunks import Claim

_SECONDS_TO_WAIT = 1.0


class Heartbeat:
    def __init__(self, engine: Engine, lease: float) -> None:
        self.presence = chunks.new_presence()
        self.claim: Claim | None = None
        self._engine = engine
        self._lease = lease
        self._interval = min(lease, chunks.QUIET_SECONDS) / 3
        self._tried = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="importer-lease", daemon=True)

    def start(self) -> None:
        if not (self._thread.ident or has_one_connection(self._engine)):
            self._thread.start()
            self._tried.wait(_SECONDS_TO_WAIT)

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join(_SECONDS_TO_WAIT)

    def _run(self) -> None:
        while not self._stopped.is_set():
            with suppress(SQLAlchemyError), self._engine.connect() as connection, ExitStack() as stack:
                connection.detach()  # it is kept for the whole job, so it must not count against the pool
                # So that a frozen process cannot be left holding the chunk's lock.
                driver: Any = connection.connection.dbapi_connection
                with suppress(connection.dialect.loaded_dbapi.Error):  # it is lost, as its first use will say
                    connection.dialect.set_isolation_level(driver, "AUTOCOMMIT")
                with _attempt(connection):
                    stack.enter_context(backend_of(connection).showing_presence(self.presence))
                self._tried.set()
                self._beat(connection)
            self._tried.set()
            self._stopped.wait(self._interval / 4)

    def _beat(self, connection: Connection) -> None:
        while not self._stopped.is_set():
            if (claim := self.claim) and time.monotonic() - claim.since > self._interval / 2:
                with _attempt(connection):
                    chunks.renew(connection, claim, self._lease)
            self._stopped.wait(self._interval)


@contextmanager
def _attempt(connection: Connection) -> Iterator[None]:
    """Only a lost connection is raised. A host's engine may say BEGIN even in autocommit."""
    try:
        with connection.begin():
            yield
    except SQLAlchemyError:
        if connection.invalidated:
            raise
