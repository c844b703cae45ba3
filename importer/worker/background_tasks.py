"""Run the periodic work beside the imports: the sweep, feed polls and notifications."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

from importer.db import migrate
from importer.db.backends import is_transient
from importer.feeds import schedule
from importer.feeds.poll import poll_feed
from importer.logs import log, log_failure
from importer.notifications import dispatcher
from importer.services import Services
from importer.uploads.deletion import purge
from importer.worker.sweep import wanting_workers

# Fetching and delivering wait on other machines, so they run beside the imports and not in their queue.

_MOST_FEEDS_AT_ONCE = 4

BackgroundTask = Callable[[], object]


class Runner(Protocol):
    def is_alive(self) -> bool: ...


class BackgroundTasks:
    """Each on a thread. What is due, and who has it, is in SQL, so one too many does no harm."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._running: dict[str, Runner] = {}

    def due(self) -> dict[str, BackgroundTask]:
        services = self._services
        self._running = {name: runner for name, runner in self._running.items() if runner.is_alive()}
        room = _MOST_FEEDS_AT_ONCE - sum(name.startswith("feed ") for name in self._running)
        feeds = [name for name in schedule.due(services) if f"feed {name}" not in self._running][:room]
        return {
            **{f"feed {name}": partial(poll_feed, services, name) for name in feeds},
            **{
                kind: partial(dispatcher.send_due, services, kind)
                for kind in dispatcher.kinds_due(services)
                if kind not in self._running
            },
        }

    def start(self, background_tasks: dict[str, BackgroundTask]) -> None:
        for name, background_task in background_tasks.items():
            self._running[name] = self._start(name, partial(self._run, name, background_task))

    def _start(self, name: str, run: BackgroundTask) -> Runner:
        thread = threading.Thread(target=run, name=f"importer {name}")
        thread.start()
        return thread

    def _run(self, name: str, background_task: BackgroundTask) -> None:
        try:
            with self._services.own_session():
                background_task()
        except Exception as error:
            if is_transient(error):
                log.warning("The %s lost the database, and will go again.", name)
            else:
                log_failure(None, f"the {name} ended early", error)


class ForkedBackgroundTasks(BackgroundTasks):
    """Each in a process, for an RQ worker: it forks for every job, and a fork must find no other thread."""

    def _start(self, name: str, run: BackgroundTask) -> Runner:
        def in_child() -> None:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            run()
            self._services.drop_connections()

        self._services.drop_connections()
        process = multiprocessing.get_context("fork").Process(target=in_child, name=name, daemon=True)
        process.start()
        return process


# The sweep's timing, for whatever runs jobs.

_PURGE_EVERY, _PURGE_FOR = 60.0, 1.0


class Sweeper:
    def __init__(self, services: Services, background_tasks: type[BackgroundTasks] = BackgroundTasks) -> None:
        self._services = services
        self._background_tasks = background_tasks(services)
        self._purge_due = 0.0
        self._upgraded = False
        self._error_kind: str | None = None

    def sweep(self) -> dict[int, int]:
        """Start the errands, and say how many workers each upload wants. Errors wait for the next sweep."""
        try:
            with self._services.own_session():
                self._upgraded = self._upgraded or migrate.is_upgraded(self._services.connection)
                if not self._upgraded:
                    self._mention(
                        "The importer's tables are not up to date. Jobs wait for its 'upgrade' command."
                    )
                    return {}
                self._purge()
                wanted, background_tasks = wanting_workers(self._services), self._background_tasks.due()
            self._background_tasks.start(background_tasks)
        except Exception as error:
            if is_transient(error):
                self._mention("The database is busy or out of reach. Jobs wait until it answers.")
            else:
                log_failure(None, "the sweep failed", error)
            return {}
        if self._error_kind:
            log.info("The database is ready, and jobs go on.")
        self._error_kind = None
        return wanted

    def _purge(self) -> None:
        """A little at a time, so that a large deletion holds up no import."""
        if time.monotonic() >= self._purge_due:
            until = time.monotonic() + _PURGE_FOR
            self._purge_due = time.monotonic() + _PURGE_EVERY
            purge(self._services, lambda: time.monotonic() > until)
            if time.monotonic() > until:
                self._purge_due = 0

    def _mention(self, error_kind: str) -> None:
        if error_kind != self._error_kind:
            log.warning(error_kind)
        self._error_kind = error_kind
