"""Store a staged batch on a second thread, while the first thread validates the next batch.

The host's code stays on the first thread.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from importer.worker.session import WorkerSession


@contextmanager
def background_writer(worker: WorkerSession) -> Iterator[Callable[[Callable[[], None]], None]]:
    """Yield a function that starts a write in the background.

    Writes run in order, and none runs after one has failed. They run at once, on this thread, if the runner
    has no spare thread or the database allows only one writer.
    """
    services = worker.services
    if not (worker.caller.has_spare_thread and services.backend.allows_concurrent_writers):
        yield lambda write: write()
        return
    pending: list[Future[None]] = []

    def wait() -> None:
        # Committing frees this thread's connection for the write, and lets this thread see what it stores.
        services.session().commit()
        while pending:
            pending.pop().result()

    def in_own_session(write: Callable[[], None]) -> None:
        with services.own_session():
            write()

    def start(write: Callable[[], None]) -> None:
        wait()
        pending.append(pool.submit(in_own_session, write))

    with ThreadPoolExecutor(1, "importer-writing") as pool:
        try:
            yield start
        except BaseException:
            services.session().rollback()
            raise
        finally:
            wait()
