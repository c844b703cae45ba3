"""Give a command a second core, by forking a helper process.

The helper is disposable: whatever goes wrong in it, the command does that work itself, and reports any error
as usual.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from select import select
from socket import socket, socketpair

from importer.db.backends import has_one_connection
from importer.fields.base import is_built_in
from importer.resources.binding import Binding
from importer.services import Services
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.loop import Step
from importer.worker.session import Caller, WorkerSession, process_name

SMALLEST_FILE_BYTES = 1_000_000  # a smaller file is done before a second process would pay for itself


def is_worth_sharing(upload: Upload, binding: Binding) -> bool:
    """Say whether an upload is large, its resource allows a helper, and no function of the host's reads rows.

    Such a function may use a connection that the host opened earlier, which two processes must not share.
    """
    resource, fields = binding.resource, binding.fields.values()
    shapes = [binding.shape, binding.parent and binding.parent.binding.shape] if binding.uses_orm else []
    calls_host = (
        resource.check
        or resource.transform
        or any(field.validators or not is_built_in(type(field)) for field in fields)
        or any(shape and shape.mapper and shape.mapper.validators for shape in shapes)
    )
    return upload.file_size >= SMALLEST_FILE_BYTES and resource.concurrency > 1 and not calls_host


def can_fork(services: Services) -> bool:
    """Say whether there is a core to spare, and no other thread, whose locks a child would inherit."""
    if sys.platform != "linux":
        return False
    is_alone = threading.active_count() == 1 and not has_one_connection(services.engine)
    return is_alone and len(os.sched_getaffinity(0)) > 1


@contextmanager
def helper(
    services: Services, upload: Upload, job: Callable[[WorkerSession, socket], None]
) -> Iterator[socket]:
    """Run `job` in a child process, and wait for it at the end of the block.

    The job and the block each get one end of a pipe. An end is closed when its side finishes or dies, which
    tells the other side to stop.
    """
    services.session().commit()
    services.drop_connections()
    own_end, child_end = socketpair()
    try:
        child = os.fork()
    except OSError:  # the machine is short of memory or of processes
        child = None
    if child == 0:
        try:
            own_end.close()
            _run_job(services, upload, job, child_end)
        finally:
            os._exit(0)
    child_end.close()
    try:
        yield own_end
    finally:
        own_end.close()
        if child:
            with suppress(ChildProcessError):  # the host may reap its children itself
                os.waitpid(child, 0)


def is_closed(pipe: socket, wait: float = 0) -> bool:
    """Say whether the other side has closed a pipe on which it sends nothing, waiting so many seconds."""
    return bool(select([pipe], [], [], wait)[0])


def run_step(worker: WorkerSession, claim: Claim, step: Step) -> None:
    """Run a step in the helper, without reporting progress or errors, which is left to the command."""
    with worker.holding(claim), worker.ctx.as_step():
        step(worker)
    worker.end_batch()


def _run_job(
    services: Services, upload: Upload, job: Callable[[WorkerSession, socket], None], pipe: socket
) -> None:
    """Run the helper's job as a worker of its own, and give back any chunk that it leaves unfinished."""
    worker = WorkerSession(UploadContext(services, upload), Caller(process_name()))
    try:
        job(worker, pipe)
    except BaseException:
        services.session().close()
        if claim := getattr(worker, "claim", None):
            with services.write_transaction() as connection:
                chunks.close(connection, claim, "waiting")  # this does nothing to a chunk that is done
    finally:
        worker.heartbeat.stop()
        services.session().close()
        services.drop_connections()
