"""Run jobs in an RQ worker. A job only names an upload: the database says what to do, and who may do it.

RQ forks a child process for each job, and calls that child the "work-horse".
"""

import logging
import math
import os
import signal
import time
from contextlib import suppress
from types import FrameType
from typing import Any

from redis import RedisError
from rq import Worker
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer

from importer.logs import log, log_failure
from importer.services import Services
from importer.worker import chunks
from importer.worker.background_tasks import ForkedBackgroundTasks
from importer.worker.gc_tuning import tuned_for_imports
from importer.worker.loop import work
from importer.worker.runners.broker import Broker, connect
from importer.worker.runners.dispatch import preload
from importer.worker.session import Caller, process_name
from importer.worker.sweep import Sweeper

_REGISTRY_CLEANING_SECONDS = 600


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Filter out RQ's reports that Redis is down, which come every second. The broker logs that once."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, RedisError) and "could not connect" not in str(record.msg)


class WorkerProcess:
    """One worker process. RQ's loop ends on any error, even a lost Redis, so this restarts the loop."""

    def __init__(self, services: Services, broker: Broker) -> None:
        self.services = services
        self.name = process_name()
        self.stopping = False
        self._pid = os.getpid()
        self._broker = broker
        self._sweeper = Sweeper(services, ForkedBackgroundTasks)
        self._sweep_due = 0.0

    def run(self) -> None:
        Broker.job_handler = self.run_job
        self.services.backend.before_forking()
        preload()  # or every work-horse would load it anew
        logging.getLogger("rq.worker").addFilter(_is_worth_logging)
        # The registry would log a killed worker's job as failed, long after the sweep had finished its
        # upload.
        logging.getLogger("rq.registry").setLevel(logging.ERROR)
        log.info("Worker %s is taking jobs from the queue '%s'.", self.name, self.services.settings.queue)
        while not self.stopping:
            with suppress(RedisError, StopRequested):
                self._handle_stop_signals()
                _Worker(self).work(logging_level="ERROR")
            self._handle_stop_signals()
            if not self.stopping:
                self.sweep()
                time.sleep(1)
        self._broker.unregister_worker(self.name)
        log.info("Worker %s has stopped.", self.name)

    def _handle_stop_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.stop)

    def stop(self, *_: object) -> None:
        self.stopping = True

    def sweep(self) -> None:
        """Sign in with the broker, and queue jobs for uploads that need workers, if a sweep is due."""
        if time.monotonic() >= self._sweep_due and not self.stopping:
            self._sweep_due = time.monotonic() + self.services.settings.sweep_seconds / 2
            self._broker.register_worker(self.name)
            for upload_id, workers in self._sweeper.sweep().items():
                self._broker.enqueue(upload_id, workers)

    def run_job(self, upload_id: int) -> None:
        """Work on an upload, in the work-horse.

        If the parent is killed, this stops too, since nobody is left to tell it to.
        """
        caller = Caller(
            self.name,
            stopping=lambda: self.stopping or os.getppid() != self._pid,
            others_waiting=lambda: self._broker.others_waiting(upload_id),
        )
        try:
            with self.services.own_session():
                if work(self.services, upload_id, caller):
                    self._broker.enqueue(upload_id, 1)
        except Exception as error:
            log_failure(upload_id, "a job ended early", error)
        finally:
            self.services.drop_connections()

    def free_chunks(self, job: Any, *_: object) -> None:
        """End the leases of a work-horse that is known to be dead, so that nobody waits for them."""
        log.warning("upload=%s lost its work-horse", job.args[0])
        with (
            suppress(Exception),
            self.services.own_session(),
            self.services.write_transaction() as connection,
        ):
            chunks.expire_worker(connection, self.name)
        self._sweep_due = 0


class _Worker(Worker):
    """RQ's worker, changed to sweep regularly, to outlast a Redis outage, and to stop between chunks."""

    max_connection_wait_time = 1

    def __init__(self, service: WorkerProcess) -> None:
        settings = service.services.settings
        self._service = service
        self._interval = max(1, math.ceil(settings.sweep_seconds))
        self._cleaning_due = 0.0
        connection: Any = connect(settings.redis_url or "")
        # RQ asks only to learn its own address, and RQ 2.6 and 2.7 never start if an ACL forbids that.
        connection.client_list = lambda: []
        super().__init__(
            settings.queue,
            connection=connection,
            serializer=JSONSerializer,
            maintenance_interval=0,
            job_monitoring_interval=self._interval,
            work_horse_killed_handler=service.free_chunks,
        )

    @property
    def dequeue_timeout(self) -> int:
        return self._interval

    def run_maintenance_tasks(self) -> None:
        if time.monotonic() >= self._cleaning_due:
            self._cleaning_due = time.monotonic() + _REGISTRY_CLEANING_SECONDS
            super().run_maintenance_tasks()  # type: ignore[no-untyped-call]

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """Stop or sweep here, because it is the only call that RQ makes between jobs while Redis is down."""
        if pipeline is None and not (self.horse_pid or self.is_horse):
            if self._service.stopping:
                raise StopRequested
            self._service.sweep()
        super().heartbeat(timeout, pipeline)

    def maintain_heartbeats(self, *args: Any, **options: Any) -> None:
        """Keep sweeping while a work-horse runs.

        The work-horse needs no Redis, so Redis errors are ignored.
        """
        with suppress(RedisError):
            super().maintain_heartbeats(*args, **options)
        self._service.sweep()
        self._stop_work_horse()

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """Ask the work-horse to stop after its chunk.

        RQ's own method raises into whatever code is running, needs Redis, and lets a job run to its end.
        """
        self._service.stop()
        self._stop_work_horse()

    def _stop_work_horse(self) -> None:
        if self._service.stopping and self.horse_pid:
            with suppress(ProcessLookupError):
                os.kill(self.horse_pid, signal.SIGTERM)

    def setup_work_horse_signals(self) -> None:
        """Leave `request_stop` as the work-horse's signal handler, so that it stops after its chunk."""

    def fork_work_horse(self, *args: Any, **options: Any) -> None:
        # With SQLite even an unused connection that crossed the fork would break the child's locking.
        self._service.services.drop_connections()
        with tuned_for_imports():  # the horse never leaves this block
            super().fork_work_horse(*args, **options)

    def subscribe(self) -> None:
        """Skip RQ's remote commands. We do not use them, and their thread can delay a stop by a minute."""
