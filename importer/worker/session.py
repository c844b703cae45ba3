"""Define `WorkerSession`, a worker's hold on a chunk, and the heartbeat that renews the chunk's lease."""

import os
import socket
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
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.gc_tuning import collect_batch

_THREAD_WAIT_SECONDS = 1.0

# A writer that waits for SQLite's lock tries again every 100 ms. So after each burst of writing, a worker
# leaves a gap that is too long to miss. Usually the writer has hit one of the short gaps between chunks by
# then.
_WRITE_BURST_SECONDS, _GAP_SECONDS = 2.0, 0.11


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


@dataclass(frozen=True)
class Caller:
    """The runner that called `work`: its name, and how to ask whether it wants control back."""

    name: str  # stored with each claim
    stopping: Callable[[], bool] = lambda: False  # the process is shutting down
    others_waiting: Callable[[], bool] = lambda: False  # another upload needs this worker
    before_claim: Callable[["WorkerSession"], None] = lambda worker: None  # it may run chunks itself


@dataclass
class WritePacer:
    """Leaves gaps for other writers, on a database that allows only one at a time."""

    seconds_writing: float = 0  # since the last long gap
    committed_at: float = 0

    def let_others_in(self) -> None:
        """Pause if a burst of writing has gone on for long enough."""
        gap_left = self.committed_at + _GAP_SECONDS - time.monotonic()
        if gap_left <= 0 or self.seconds_writing >= _WRITE_BURST_SECONDS:
            time.sleep(max(0, gap_left))
            self.seconds_writing = 0

    def note_commit(self, began: float) -> None:
        self.committed_at = time.monotonic()
        self.seconds_writing += self.committed_at - began


class Yielded(Exception):
    """Raised by a step that has saved its progress, and will continue in a later time slice."""


class UploadFailed(Exception):
    """Raised by a step to roll back and fail the upload with this message.

    If one row is to blame, `number` is that row and `reason` is its error.
    """

    def __init__(self, message: str, number: int | None = None, reason: str | None = None) -> None:
        super().__init__(message)
        self.number = number
        self.reason = reason
        self.upload: Upload | None = None  # at fault, which in an atomic bundle may not be the chunk's own


class WorkerSession:
    """One worker's work on one upload. Each step receives it as `worker`.

    A step finds its upload in `ctx` and its chunk in `claim`. It writes inside `transaction()`, and a long
    step asks `should_yield()` between batches.
    """

    def __init__(self, ctx: UploadContext, caller: Caller) -> None:
        self.ctx = ctx
        self.services = ctx.services
        self.caller = caller
        self.claim: Claim  # set by `holding`, before each step runs
        self.heartbeat = Heartbeat(ctx.services.engine, ctx.settings.lease_seconds)
        self._time_slice_ends = time.monotonic() + ctx.settings.turn_seconds
        self.pacer = WritePacer()

    def restart_heartbeat(self) -> None:
        """End the heartbeat's thread, between two chunks. The next chunk starts another."""
        self.heartbeat.stop()
        self.heartbeat = Heartbeat(self.services.engine, self.ctx.settings.lease_seconds)

    def should_yield(self) -> bool:
        """Say whether to stop: the runner is shutting down, or the time slice is over and others wait."""
        return self.caller.stopping() or (
            time.monotonic() > self._time_slice_ends and self.caller.others_waiting()
        )

    def end_batch(self) -> None:
        """Free a finished batch's memory. SQLAlchemy's statements form cycles, which hold the batch.

        Call this after dropping the batch's rows, or the collector walks them all.
        """
        collect_batch()

    def extend_time_slice(self, seconds: float) -> None:
        """Lengthen the time slice, for a step that was costly to start or resume."""
        self._time_slice_ends += seconds

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Run a write transaction that locks the chunk first. Raise ClaimLost if another worker has it."""
        if not self.services.backend.allows_concurrent_writers:
            self.pacer.let_others_in()
        with self.services.write_transaction() as connection:
            began = time.monotonic()
            backend_of(connection).limit_idle_time(self.ctx.settings.idle_transaction_seconds)
            chunks.lock(connection, self.claim)
            yield connection
        self.pacer.note_commit(began)

    @contextmanager
    def holding(self, claim: Claim) -> Iterator[None]:
        """Make `claim` the current chunk, and keep renewing its lease during the block.

        The lease protects the chunk between transactions, when its row is not locked.
        """
        self.claim = self.heartbeat.claim = claim
        self.heartbeat.start()
        try:
            yield
        finally:
            self.heartbeat.claim = None


class Heartbeat:
    """A thread that shows that a job is alive, by renewing its lease and by holding its liveness lock.

    The database releases the lock when the process ends. A process can be too busy to renew its lease, but it
    still holds the lock. So a chunk is taken before its lease ends only if both signs of life are gone.
    """

    def __init__(self, engine: Engine, lease: float) -> None:
        self.liveness_lock = chunks.new_liveness_lock()
        self.claim: Claim | None = None
        self._engine = engine
        self._lease = lease
        self._interval = min(lease, chunks.QUIET_SECONDS) / 3
        self._first_attempt_made = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="importer-lease", daemon=True)

    def start(self) -> None:
        """Start the thread, once, and wait briefly for it to take the liveness lock.

        An engine with a single connection has none to spare, and gets no heartbeat.
        """
        if not (self._thread.ident or has_one_connection(self._engine)):
            self._thread.start()
            self._first_attempt_made.wait(_THREAD_WAIT_SECONDS)

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join(_THREAD_WAIT_SECONDS)

    def _run(self) -> None:
        """Connect, take the liveness lock and renew the lease, reconnecting after a lost connection."""
        while not self._stopped.is_set():
            with suppress(SQLAlchemyError), self._engine.connect() as connection, ExitStack() as stack:
                connection.detach()  # it is kept for the whole job, so it must not count against the pool
                # Use autocommit, so that a frozen process cannot be left holding the chunk's row lock.
                driver: Any = connection.connection.dbapi_connection
                # A lost connection raises again at its first use.
                with suppress(connection.dialect.loaded_dbapi.Error):
                    connection.dialect.set_isolation_level(driver, "AUTOCOMMIT")
                with _best_effort_transaction(connection):
                    stack.enter_context(backend_of(connection).holding_liveness_lock(self.liveness_lock))
                self._first_attempt_made.set()
                self._renew_until_stopped(connection)
            self._first_attempt_made.set()
            self._stopped.wait(self._interval / 4)

    def _renew_until_stopped(self, connection: Connection) -> None:
        while not self._stopped.is_set():
            if (claim := self.claim) and time.monotonic() - claim.claimed_at > self._interval / 2:
                with _best_effort_transaction(connection):
                    chunks.renew(connection, claim, self._lease)
            self._stopped.wait(self._interval)


@contextmanager
def _best_effort_transaction(connection: Connection) -> Iterator[None]:
    """Run the block in a transaction, and ignore any database error except a lost connection.

    The transaction is explicit because a host's engine may send BEGIN even in autocommit.
    """
    try:
        with connection.begin():
            yield
    except SQLAlchemyError:
        if connection.invalidated:
            raise
