"""Validate a command's large file on a second core, in a forked process.

The child runs the same `validate` chunks as any other worker, and nothing else. It is disposable: whatever
goes wrong in it, the command validates that batch itself, and reports any error as usual.
"""

import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from importer.db.backends import has_one_connection
from importer.fields.base import is_built_in
from importer.pipeline.validate_chunk import validate_chunk
from importer.services import Services
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.loop import POLL_SECONDS, claim_next_chunk
from importer.worker.runners.inline import process_name
from importer.worker.session import Caller, WorkerSession

SMALLEST_FILE_BYTES = 1_000_000  # a smaller file is validated before a second process would pay for itself


@contextmanager
def forked_helper(services: Services, upload: Upload) -> Iterator[None]:
    """Have a child process help to validate the upload during the block, if that is safe and worthwhile."""
    if not (upload.file_size >= SMALLEST_FILE_BYTES and _can_fork(services) and _may_share(services, upload)):
        yield
        return
    services.session().commit()
    services.drop_connections()
    watched_end, open_end = os.pipe()  # the child also ends when this process closes its end, or dies
    try:
        child = os.fork()
    except OSError:  # the machine is short of memory or of processes
        child = None
    if child == 0:
        try:
            os.close(open_end)
            _help(services, upload, watched_end)
        finally:
            os._exit(0)
    os.close(watched_end)
    try:
        yield
    finally:
        os.close(open_end)
        if child:
            with suppress(ChildProcessError):  # the host may reap its children itself
                os.waitpid(child, 0)


def _can_fork(services: Services) -> bool:
    """Say whether there is a core to spare, and no other thread, whose locks a child would inherit."""
    if sys.platform != "linux":
        return False
    is_alone = threading.active_count() == 1 and not has_one_connection(services.engine)
    return is_alone and len(os.sched_getaffinity(0)) > 1


def _may_share(services: Services, upload: Upload) -> bool:
    """Say whether the resource allows a helper, and has no function of the host's that validates rows.

    Such a function may use a connection that the host opened earlier, which two processes must not share.
    """
    binding = services.binding_for_upload(upload)
    resource, fields = binding.resource, binding.fields.values()
    shapes = [binding.shape, binding.parent and binding.parent.binding.shape] if binding.uses_orm else []
    return resource.concurrency > 1 and not (
        resource.check
        or resource.transform
        or any(field.validators or not is_built_in(type(field)) for field in fields)
        or any(shape and shape.mapper and shape.mapper.validators for shape in shapes)
    )


def _help(services: Services, upload: Upload, watched_end: int) -> None:
    """Validate the batches that the command hands over, until staging is over or anything goes wrong."""
    worker = WorkerSession(UploadContext(services, upload), Caller(process_name()))
    claim = None
    try:
        while not select.select([watched_end], [], [], 0 if claim else POLL_SECONDS)[0]:
            unfinished = chunks.count_open(services.connection, upload.id)
            services.session().rollback()
            if not unfinished.has("stage"):
                return
            claim = claim_next_chunk(worker, only="validate") if unfinished.waiting["validate"] else None
            if claim:
                with worker.holding(claim), worker.ctx.as_step():
                    validate_chunk(worker)
                worker.end_batch()
    finally:
        worker.heartbeat.stop()
        services.session().close()
        if claim:
            with services.write_transaction() as connection:
                chunks.close(connection, claim, "waiting")  # this does nothing to a chunk that is done
        services.drop_connections()
