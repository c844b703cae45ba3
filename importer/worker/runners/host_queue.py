"""Run jobs on the host's own queue, such as Celery. As with RQ, a job may safely be lost or run twice."""

import os
from collections.abc import Callable

from importer.logs import log_failure
from importer.services import Services
from importer.worker.loop import work
from importer.worker.session import Caller, process_name
from importer.worker.sweep import Sweeper


class HostsQueue:
    """Queues jobs through the host's `dispatch` function, and runs them when the host calls back."""

    def __init__(self, services: Services, dispatch: Callable[[int], object]) -> None:
        self._services = services
        self._dispatch = dispatch
        self._sweeper = Sweeper(services)
        self._pid = os.getpid()

    def send(self, upload_id: int, jobs: int = 1) -> None:
        """Dispatch jobs for the upload.

        An error is only logged: an unreachable queue must not fail the request, and the sweep sends the job
        again.
        """
        try:
            with self._services.own_session():
                for _ in range(jobs):
                    self._dispatch(upload_id)
        except Exception as error:
            log_failure(upload_id, "dispatch raised, so the job waits for the sweep", error)

    def work(self, upload_id: int) -> None:
        """Work for one time slice, and dispatch another job if work remains.

        We cannot see whether other jobs are waiting, or whether the host's worker wants to stop.
        """
        self._drop_inherited_connections()
        with self._services.own_session():
            unfinished = work(self._services, upload_id, Caller(process_name(), others_waiting=lambda: True))
        if unfinished:
            self.send(upload_id)

    def sweep(self) -> None:
        self._drop_inherited_connections()
        for upload_id, jobs in self._sweeper.sweep().items():
            self.send(upload_id, jobs)

    def _drop_inherited_connections(self) -> None:
        """Forget the parent's database connections, if the host's worker has forked since the last call."""
        if self._pid != os.getpid():
            self._pid = os.getpid()
            self._services.drop_connections(close=False)
