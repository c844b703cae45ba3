"""Hold a chunk while working on it: its transactions, and the heartbeat that renews its lease."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from importer.db.backends import backend_of, has_one_connection
from importer.uploads.context import UploadContext
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.gc_tuning import collect_batch

# A job's signs of life: a lease that it renews, and a presence that ends with its process.
#
# A process can be too busy to renew, but not to be present. So a chunk is taken early only when both are
# gone.

_SECONDS_TO_WAIT = 1.0


class Heartbeat:
    def __init__(self, engine: Engine, lease: float) -> None:
        self.liveness_lock = chunks.new_liveness_lock()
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
                    stack.enter_context(backend_of(connection).holding_liveness_lock(self.liveness_lock))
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


# A worker's hold on one chunk: its work transactions, and the heartbeat that keeps its lease.

# SQLite's waiting writers look every 100 ms, so after this much writing they get a gap that they cannot miss.
STINT_SECONDS, GAP_SECONDS = 1.0, 0.11


@dataclass(frozen=True)
class Caller:
    """Who is running the steps, and when they want their time back."""

    name: str
    stopping: Callable[[], bool] = lambda: False
    others_waiting: Callable[[], bool] = lambda: False
    has_spare_thread: bool = False


class Yielded(Exception):
    """The chunk has saved its progress, and will go on in a later turn."""


class UploadFailed(Exception):
    """Roll back, and fail the upload with this message. One row may be to blame."""

    def __init__(self, message: str, number: int | None = None, reason: str | None = None) -> None:
        super().__init__(message)
        self.number = number
        self.reason = reason


class WorkerSession:
    def __init__(self, ctx: UploadContext, caller: Caller) -> None:
        self.ctx = ctx
        self.services = ctx.services
        self.caller = caller
        self.claim: Claim
        self.heartbeat = Heartbeat(ctx.services.engine, ctx.settings.lease_seconds)
        self._turn_ends = time.monotonic() + ctx.settings.turn_seconds
        self._stint = 0.0
        self._committed_at = 0.0

    def should_yield(self) -> bool:
        return self.caller.stopping() or (time.monotonic() > self._turn_ends and self.caller.others_waiting())

    def end_batch(self) -> None:
        """SQLAlchemy's statements are cycles, and hold their batch until they are collected.

        Call it once the batch's rows are gone, or the collector walks them all.
        """
        collect_batch()

    def extend_turn(self, seconds: float) -> None:
        self._turn_ends += seconds

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction that can commit only while the chunk is still ours."""
        if not self.services.backend.writes_side_by_side:
            self._leave_gap()
        with self.services.writing() as connection:
            began = time.monotonic()
            backend_of(connection).guard_work(self.ctx.settings.idle_transaction_seconds)
            chunks.lock(connection, self.claim)
            yield connection
        self._committed_at = time.monotonic()
        self._stint += self._committed_at - began

    def _leave_gap(self) -> None:
        lacking = self._committed_at + GAP_SECONDS - time.monotonic()
        if lacking <= 0 or self._stint >= STINT_SECONDS:
            time.sleep(max(0, lacking))
            self._stint = 0

    @contextmanager
    def holding(self, claim: Claim) -> Iterator[None]:
        """The lease is renewed meanwhile, for the stretches of a chunk's work that hold no lock."""
        self.claim = self.heartbeat.claim = claim
        self.heartbeat.start()
        try:
            yield
        finally:
            self.heartbeat.claim = None
