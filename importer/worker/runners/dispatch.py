"""Choose where an app's jobs run, and pass news of their changes to its open pages.

Each runner is imported only when it is used, because a command that does its own work needs none of them.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from importer.db.backends import has_one_connection
from importer.fields.number_spellings import currency_patterns
from importer.services import Services
from importer.uploads.lifecycle import StatusChange
from importer.uploads.upload import Upload
from importer.worker.change_events import Changes
from importer.worker.runners.inline import work_until_idle
from importer.worker.session import process_name
from importer.worker.signals import Signals

if TYPE_CHECKING:
    from importer.worker.runners.broker import Broker
    from importer.worker.runners.host_queue import HostsQueue
    from importer.worker.runners.thread import JobThread

# Slow to import. A command loads them only when it needs them.
_SLOW_MODULES = ("chardet", "rapidfuzz.process", "importer.formats.xlsx.book")


def preload() -> None:
    """Import the slow modules now, so that a long-lived process does not load them while somebody waits."""
    for name in _SLOW_MODULES:
        import_module(name)
    currency_patterns()


@dataclass(frozen=True)
class JobsState:
    """Which runner an app uses, and how that runner is doing."""

    runner: str  # "rq", "thread", "host", or "elsewhere" where this process can see no worker
    reachable: bool  # false while Redis is not answering
    workers: list[str]
    queued: int


class Jobs(Signals):
    """An app's listener. It sends work to the host's queue, RQ or the job thread, and wakes event streams."""

    def __init__(
        self, services: Services, sender: object, dispatch: Callable[[int], object] | None = None
    ) -> None:
        super().__init__(sender)
        self._services = services
        settings = services.settings
        self.hosts_queue: HostsQueue | None = None
        if dispatch:
            from importer.worker.runners import host_queue

            self.hosts_queue = host_queue.HostsQueue(services, dispatch)
        self._uses_thread = settings.job_thread and not (settings.redis_url or dispatch)
        self._job_thread: JobThread | None = None
        self._lock = threading.Lock()
        self.changes = Changes(settings.max_streams, self._listen if settings.redis_url else None)
        self.changes.live = self._uses_thread

    @property
    def _thread(self) -> "JobThread":
        from importer.worker.runners.thread import JobThread

        with self._lock:  # two requests may be the first at once
            self._job_thread = self._job_thread or JobThread(self._services)
            return self._job_thread

    @cached_property
    def broker(self) -> "Broker | None":
        if not (url := self._services.settings.redis_url):
            return None
        from importer.worker.runners.broker import Broker

        return Broker(url, self._services.settings)

    def _listen(self, changes: Changes) -> None:
        assert self.broker is not None
        self.broker.listen(changes)

    def check(self) -> None:
        """Raise SetupError now for a Redis URL that could never work, before any upload is stored."""
        _ = self.broker

    def preload(self) -> None:
        preload()

    def start(self) -> None:
        """Start the job thread, if this app uses one."""
        if self._uses_thread and not has_one_connection(self._services.engine):
            self._thread.start()

    def stop(self) -> None:
        self.changes.close()
        self._thread.stop()

    def state(self) -> JobsState:
        if self.hosts_queue:
            return JobsState("host", True, [], 0)
        if self.broker:
            workers = self.broker.workers()
            return JobsState("rq", workers is not None, workers or [], self.broker.depth() or 0)
        if self._uses_thread:
            return JobsState("thread", True, [process_name()], 0)
        return JobsState("elsewhere", True, [], 0)

    def wake(self, upload_id: int, workers: int = 1) -> None:
        if self.hosts_queue:
            self.hosts_queue.send(upload_id, workers)
        elif self.broker:
            # Somebody is watching this upload, so it goes ahead of the next time slices of long imports.
            self.broker.enqueue(upload_id, workers, at_front=True)
        elif self._uses_thread and has_one_connection(self._services.engine):
            work_until_idle(self._services, upload_id)
        elif self._uses_thread:
            self._thread.wake()

    def status_changed(self, change: StatusChange) -> None:
        self._wake_streams(change.id)
        super().status_changed(change)

    def progressed(self, upload: Upload) -> None:
        self._wake_streams(upload.id)
        super().progressed(upload)

    def _wake_streams(self, upload_id: int) -> None:
        if self.broker:
            self.broker.publish(upload_id)
        else:
            self.changes.wake_streams(upload_id)
