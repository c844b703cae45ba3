"""Jobs on a queue of the host's, such as Celery. As with RQ, a job may be lost or doubled."""

import os
from collections.abc import Callable

from importer.logs import log_failure
from importer.services import Services
from importer.worker.background_tasks import Sweeper
from importer.worker.loop import work
from importer.worker.runners.inline import process_name
from importer.worker.session import Caller


class HostsQueue:
    def __init__(self, services: Services, dispatch: Callable[[int], object]) -> None:
        self._services = services
        self._dispatch = dispatch
        self._sweeper = Sweeper(services)
        self._pid = os.getpid()

    def send(self, upload_id: int, jobs: int = 1) -> None:
        """A queue that is away must not fail the request. The sweep sends the job again."""
        try:
            with self._services.own_session():
                for _ in range(jobs):
                    self._dispatch(upload_id)
        except Exception as error:
            log_failure(upload_id, "dispatch raised, so the job waits for the sweep", error)

    def work(self, upload_id: int) -> None:
        """One turn, since we cannot see whether other jobs wait, or when the worker wants to stop."""
        self._leave_parents_connections()
        with self._services.own_session():
            unfinished = work(self._services, upload_id, Caller(process_name(), others_waiting=lambda: True))
        if unfinished:
            self.send(upload_id)

    def sweep(self) -> None:
        self._leave_parents_connections()
        for upload_id, jobs in self._sweeper.sweep().items():
            self.send(upload_id, jobs)

    def _leave_parents_connections(self) -> None:
        if self._pid != os.getpid():
            self._pid = os.getpid()
            self._services.drop_connections(close=False)
