"""Run feed polls and send notifications beside the imports.

Both wait on other machines, so they stay out of the imports' queue.
"""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

from importer.db.backends import is_transient
from importer.feeds import schedule
from importer.feeds.poll import poll_feed
from importer.logs import log, log_failure
from importer.notifications import dispatcher
from importer.services import Services

_MOST_FEEDS_AT_ONCE = 4

BackgroundTask = Callable[[], object]


class Runner(Protocol):
    """The thread or process that runs one background task."""

    def is_alive(self) -> bool: ...


class BackgroundTasks:
    """Runs each due feed poll, and each kind of notification, on its own thread.

    The database records what is due and who has claimed it, so starting a task twice does no harm.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._running: dict[str, Runner] = {}

    def due(self) -> dict[str, BackgroundTask]:
        """Return the tasks that are due and not already running here, by name."""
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

    def start(self, tasks: dict[str, BackgroundTask]) -> None:
        for name, task in tasks.items():
            self._running[name] = self._start(name, partial(self._run, name, task))

    def _start(self, name: str, run: BackgroundTask) -> Runner:
        thread = threading.Thread(target=run, name=f"importer {name}")
        thread.start()
        return thread

    def _run(self, name: str, task: BackgroundTask) -> None:
        try:
            with self._services.own_session():
                task()
        except Exception as error:
            if is_transient(error):
                log.warning("The %s lost the database, and will go again.", name)
            else:
                log_failure(None, f"the {name} ended early", error)


class ForkedBackgroundTasks(BackgroundTasks):
    """Runs each task in its own process.

    An RQ worker forks for every job, and must have no other thread at a fork.
    """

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
