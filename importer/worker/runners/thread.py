"""Run jobs on one thread of the web process, for an app without Redis."""

import atexit
import threading

from importer.logs import log, log_failure
from importer.services import Services
from importer.worker.loop import work
from importer.worker.session import Caller, process_name
from importer.worker.sweep import Sweeper

_SECONDS_TO_STOP = 10


class JobThread:
    """The thread that sweeps, and gives each upload that needs work a time slice."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._woken = threading.Event()
        self._stopping = False
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Start the thread unless it is running.

        A thread does not survive a fork, so this is called often.
        """
        with self._lock:
            if not self._stopping and not (self._thread and self._thread.is_alive()):
                log.info("There is no Redis, so imports run on a thread of this process.")
                self._thread = threading.Thread(target=self._run, name="importer-jobs", daemon=True)
                self._thread.start()
                atexit.register(self.stop)

    def wake(self) -> None:
        self.start()
        self._woken.set()

    def stop(self) -> None:
        """Stop the thread after its current chunk."""
        self._stopping = True
        self._woken.set()
        atexit.unregister(self.stop)
        if self._thread and self._thread.is_alive():
            self._thread.join(_SECONDS_TO_STOP)

    def _run(self) -> None:
        sweeper = Sweeper(self._services)
        while not self._stopping:
            self._woken.clear()
            newest_first = list(reversed(sweeper.sweep()))
            unfinished = [
                upload_id for upload_id in newest_first if self._run_time_slice(upload_id, len(newest_first))
            ]
            if not unfinished:
                self._woken.wait(self._services.settings.sweep_seconds)

    def _run_time_slice(self, upload_id: int, waiting: int) -> bool:
        """Work on one of the `waiting` uploads, and return True if it has work left."""
        caller = Caller(process_name(), lambda: self._stopping, lambda: waiting > 1 or self._woken.is_set())
        try:
            with self._services.own_session():
                return work(self._services, upload_id, caller)
        except Exception as error:
            log_failure(upload_id, "a job ended early", error)
            return False
