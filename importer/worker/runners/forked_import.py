"""Import a command's large file on two cores, where the database has one writer at a time.

The command and a forked helper take the chunks in turn. Each reads and converts its next chunk while the
other writes. It claims that chunk only when its turn comes, so chunks still run one at a time and in row
order. At anything unusual both stop, and the command's ordinary loop goes on from there.
"""

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple
from socket import socket

from sqlalchemy import TypeDecorator

from importer.pipeline.import_chunk import Prepared, import_chunk, prepare
from importer.uploads.context import UploadContext
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.loop import Step, claim_next_chunk, run_step
from importer.worker.runners import fork
from importer.worker.session import WorkerSession, WritePacer

Span = tuple[int, int]  # a chunk's first and last row
_TURN = struct.Struct("dd")  # passing the turn also passes the `WritePacer`, so that both pause as one
_FEWEST_CHUNKS = 4  # with fewer, the helper would not pay for its start


def import_in_turns(worker: WorkerSession) -> None:
    """Share the remaining chunks with a helper, if the worker has just run the import's first chunk."""
    ctx, services, claim = worker.ctx, worker.services, worker.claim
    is_first = (
        claim.kind == "import" and claim.pass_number == 1 and ctx.upload.done == ctx.upload.untried_rows
    )
    if not is_first or services.backend.allows_concurrent_writers or not _may_share(ctx):
        return
    spans = chunks.waiting_spans(ctx.connection, ctx.upload.id, "import")
    if len(spans) < _FEWEST_CHUNKS:
        return
    worker.restart_heartbeat()  # its thread must not cross the fork

    def job(helper: WorkerSession, pipe: socket) -> None:
        _Turns(helper, pipe, has_turn=False).take(spans[1::2], fork.run_step)

    if fork.can_fork(services):
        with fork.helper(services, ctx.upload, job) as pipe:
            _Turns(worker, pipe, has_turn=True).take(spans[::2], run_step)


def _may_share(ctx: UploadContext) -> bool:
    """Say whether a chunk can be converted before the one before it is written, and by another process.

    A function of the host's may count in memory, as a generator of ids does, and a fork would repeat its
    count.
    """
    binding = ctx.binding
    if binding.shape is None or binding.uses_orm or binding.relations or ctx.upload.bundle_id:
        return False
    columns = [column for table in binding.shape.tables for column in table.c]
    defaults = [default for column in columns for default in (column.default, column.onupdate) if default]
    calls_host = (
        binding.shape.versioning
        or any(map(callable, binding.resource.defaults.values()))
        or any(default.is_callable for default in defaults)
        or any(isinstance(column.type, TypeDecorator) for column in columns)
    )
    return not calls_host and fork.is_worth_sharing(ctx.upload, binding)


class _Turns:
    """One process's side of taking turns."""

    def __init__(self, worker: WorkerSession, pipe: socket, has_turn: bool) -> None:
        self._worker = worker
        self._pipe = pipe
        self._has_turn = has_turn
        self._prepared: Prepared | None = None

    def take(self, spans: Sequence[Span], run: Callable[[WorkerSession, Claim, Step], None]) -> None:
        """Import a chunk for each of these spans, by calling `run`, unless either side stops sooner."""
        worker = self._worker
        for span in spans:
            if not self._prepare_and_wait(span) or worker.caller.stopping():
                return
            if claim := claim_next_chunk(worker, only="import"):
                run(worker, claim, self._import_and_pass_turn)
            if self._has_turn:  # there was no chunk to claim, or it failed
                return

    def _prepare_and_wait(self, span: Span) -> bool:
        """Convert a span's rows, and wait for the turn. Return False if either cannot be done."""
        ctx = self._worker.ctx
        try:
            with ctx.as_step():
                self._prepared = prepare(ctx, *span)
        except Exception:  # the ordinary loop will meet this error too, and report it
            return False
        finally:
            ctx.session.rollback()
        if not self._has_turn:
            with suppress(OSError, struct.error):  # the other side has stopped
                self._worker.pacer = WritePacer(*_TURN.unpack(self._pipe.recv(_TURN.size)))
                self._has_turn = True
        return self._has_turn

    def _import_and_pass_turn(self, worker: WorkerSession) -> None:
        import_chunk(worker, self._prepared)
        self._has_turn = False
        with suppress(OSError):  # the other side has stopped
            self._pipe.sendall(_TURN.pack(*astuple(worker.pacer)))
        self._prepared = None  # freeing the rows takes a while, so it comes last
