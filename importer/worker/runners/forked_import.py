"""Import a command's large file on two cores, with a forked helper.

On a database server, both simply claim chunks, as any two workers do. Where the database has one writer at a
time, they take the chunks in turn. Each reads and converts its next chunk while the other writes. It claims
that chunk only when its turn comes, so chunks still run one at a time and in row order.

At anything unusual the sharing stops, and the command's ordinary loop goes on from there.
"""

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple
from socket import socket

from sqlalchemy import TypeDecorator

from importer.errors import SetupError
from importer.pipeline.import_chunk import Prepared, import_chunk, prepare
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.loop import Step, claim_next_chunk, run_step
from importer.worker.planning import advance, concurrency_limit
from importer.worker.runners import fork
from importer.worker.session import WorkerSession, WritePacer

Span = tuple[int, int]  # a chunk's first and last row
_TURN = struct.Struct("dd")  # passing the turn also passes the `WritePacer`, so that both pause as one
_FEWEST_CHUNKS = 4  # with fewer, the helper would not pay for its start


def is_possible(services: Services, upload: Upload) -> bool:
    """Say whether `share_import` would have a helper for this upload, given enough chunks."""
    try:
        return (
            not upload.pass_number and fork.can_fork(services) and _may_share(UploadContext(services, upload))
        )
    except SetupError:  # the ordinary loop will meet it too, and report it
        return False


def share_import(worker: WorkerSession) -> None:
    """Import the upload's chunks together with a helper, if the first of them is due."""
    ctx, services = worker.ctx, worker.services
    if not (_is_about_to_begin(ctx.upload) and _may_share(ctx)):
        return
    worker.restart_heartbeat()  # its thread must not cross the fork
    if not fork.can_fork(services) or len(spans := _plan(ctx)) < _FEWEST_CHUNKS:
        return
    if not services.backend.allows_concurrent_writers:
        _import_in_turns(worker, spans)
    elif concurrency_limit(services, ctx.upload) > 1:
        with fork.helper(services, ctx.upload, _take_import_chunks):
            _take_any_chunks(worker)


def _import_in_turns(worker: WorkerSession, spans: Sequence[Span]) -> None:
    def job(helper: WorkerSession, pipe: socket) -> None:
        _Turns(helper, pipe, has_turn=False).take(spans[1::2], fork.run_step)

    with fork.helper(worker.services, worker.ctx.upload, job) as pipe:
        _Turns(worker, pipe, has_turn=True).take(spans[::2], run_step)


def _is_about_to_begin(upload: Upload) -> bool:
    is_first_pass = upload.status in ("accepted", "processing") and upload.pass_number <= 1
    return is_first_pass and upload.done == upload.untried_rows


def _plan(ctx: UploadContext) -> list[Span]:
    """Start the import if it has been accepted, and list the spans of its chunks if they may run now."""
    with ctx.services.write_transaction() as connection:
        if (upload := upload_queries.find(connection, ctx.upload.id, lock=True)) is None:
            return []
        ctx.upload = upload
        return chunks.waiting_spans(connection, upload.id, "import") if advance(ctx).kind == "import" else []


def _take_import_chunks(helper: WorkerSession, pipe: socket) -> None:
    """Import whichever chunk is next, until none is due or the command has stopped."""
    while not fork.is_closed(pipe) and (claim := claim_next_chunk(helper, only="import")):
        fork.run_step(helper, claim, import_chunk)


def _take_any_chunks(worker: WorkerSession) -> None:
    """Run chunks of every kind, so that `after_commit` does not have to wait for the import's end."""
    while not worker.caller.stopping() and (claim := claim_next_chunk(worker)):
        run_step(worker, claim)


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
