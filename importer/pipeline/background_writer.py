"""Storing a batch on a second thread, while the first, with the host's code, goes on to the next."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from importer.worker.session import WorkerSession


@contextmanager
def writing_behind(worker: WorkerSession) -> Iterator[Callable[[Callable[[], None]], None]]:
    """Gives a function that takes a write. The writes are made in order, and none after one has failed."""
    services = worker.services
    if not (worker.caller.has_spare_thread and services.backend.writes_side_by_side):
        yield lambda write: write()
        return
    pending: list[Future[None]] = []

    def wait() -> None:
        services.session().commit()  # frees its connection for the write, and lets it see what that commits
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
