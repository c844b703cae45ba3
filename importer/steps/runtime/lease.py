"""A worker's hold on one chunk: its work transactions, and the heartbeat that keeps its lease."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from importer.steps.runtime.collecting import collect_batch
from importer.steps.runtime.heartbeat import Heartbeat
from importer.steps.runtime.upload_work import Run
from importer.store import chunks
from importer.store.backends import backend_of
from importer.store.chunks import Claim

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


class Shift:
    def __init__(self, run: Run, caller: Caller) -> None:
        self.run = run
        self.site = run.site
        self.caller = caller
        self.claim: Claim
        self.heartbeat = Heartbeat(run.site.engine, run.site.settings.lease_seconds)
        self._turn_ends = time.monotonic() + run.site.settings.turn_seconds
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
        if not self.site.backend.writes_side_by_side:
            self._leave_gap()
        with self.site.writing() as connection:
            began = time.monotonic()
            backend_of(connection).guard_work(self.site.settings.idle_transaction_seconds)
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
