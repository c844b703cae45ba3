"""Validate a command's large file on two cores. A forked helper runs `validate` chunks, as any worker may."""

from collections.abc import Iterator
from contextlib import contextmanager
from socket import socket

from importer.pipeline.validate_chunk import validate_chunk
from importer.services import Services
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.loop import POLL_SECONDS, claim_next_chunk
from importer.worker.runners import fork
from importer.worker.session import WorkerSession


@contextmanager
def validation_helper(services: Services, upload: Upload) -> Iterator[None]:
    """Have a child process help to validate the upload during the block, if that is safe and worthwhile."""
    if fork.can_fork(services) and fork.is_worth_sharing(upload, services.binding_for_upload(upload)):
        with fork.helper(services, upload, _validate_batches):
            yield
    else:
        yield


def _validate_batches(worker: WorkerSession, pipe: socket) -> None:
    """Validate the batches that the command hands over, until staging is over or the pipe is closed."""
    services, claim = worker.services, None
    while not fork.is_closed(pipe, 0 if claim else POLL_SECONDS):
        unfinished = chunks.count_open(services.connection, worker.ctx.upload.id)
        services.session().rollback()
        if not unfinished.has("stage"):
            return
        claim = claim_next_chunk(worker, only="validate") if unfinished.waiting["validate"] else None
        if claim:
            fork.run_step(worker, claim, validate_chunk)
