"""Run the periodic work beside the imports: the sweep, feed polls and notifications."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

from importer.db import migrate
from importer.db.backends import is_passing
from importer.feeds import schedule
from importer.feeds.poll import take_turn
from importer.logs import log, log_failure
from importer.notifications import dispatcher
from importer.services import Site
from importer.uploads.deletion import purge
from importer.worker.sweep import wanting_workers

# Fetching and delivering wait on other machines, so they run beside the imports and not in their queue.

_MOST_FEEDS_AT_ONCE = 4

Errand = Callable[[], object]


class Runner(Protocol):
    def is_alive(self) -> bool: ...


class Errands:
    """Each on a thread. What is due, and who has it, is in SQL, so one too many does no harm."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._running: dict[str, Runner] = {}

    def due(self) -> dict[str, Errand]:
        site = self._site
        self._running = {name: runner for name, runner in self._running.items() if runner.is_alive()}
        room = _MOST_FEEDS_AT_ONCE - sum(name.startswith("feed ") for name in self._running)
        feeds = [name for name in schedule.due(site) if f"feed {name}" not in self._running][:room]
        return {
            **{f"feed {name}": partial(take_turn, site, name) for name in feeds},
            **{
                kind: partial(dispatcher.send_due, site, kind)
                for kind in dispatcher.kinds_due(site)
                if kind not in self._running
            },
        }

    def start(self, errands: dict[str, Errand]) -> None:
        for name, errand in errands.items():
            self._running[name] = self._start(name, partial(self._run, name, errand))

    def _start(self, name: str, run: Errand) -> Runner:
        thread = threading.Thread(target=run, name=f"importer {name}")
        thread.start()
        return thread

    def _run(self, name: str, errand: Errand) -> None:
        try:
            with self._site.own_session():
                errand()
        except Exception as error:
            if is_passing(error):
                log.warning("The %s lost the database, and will go again.", name)
            else:
                log_failure(None, f"the {name} ended early", error)


class ForkedErrands(Errands):
    """Each in a process, for an RQ worker: it forks for every job, and a fork must find no other thread."""

    def _start(self, name: str, run: Errand) -> Runner:
        def in_child() -> None:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            run()
            self._site.drop_connections()

        self._site.drop_connections()
        process = multiprocessing.get_context("fork").Process(target=in_child, name=name, daemon=True)
        process.start()
        return process


# The sweep's timing, for whatever runs jobs.

_PURGE_EVERY, _PURGE_FOR = 60.0, 1.0


class Sweeper:
    def __init__(self, site: Site, errands: type[Errands] = Errands) -> None:
        self._site = site
        self._errands = errands(site)
        self._purge_due = 0.0
        self._upgraded = False
        self._trouble: str | None = None

    def sweep(self) -> dict[int, int]:
        """Start the errands, and say how many workers each upload wants. Errors wait for the next sweep."""
        try:
            with self._site.own_session():
                self._upgraded = self._upgraded or migrate.is_upgraded(self._site.connection)
                if not self._upgraded:
                    self._mention(
                        "The importer's tables are not up to date. Jobs wait for its 'upgrade' command."
                    )
                    return {}
                self._purge()
                wanted, errands = wanting_workers(self._site), self._errands.due()
            self._errands.start(errands)
        except Exception as error:
            if is_passing(error):
                self._mention("The database is busy or out of reach. Jobs wait until it answers.")
            else:
                log_failure(None, "the sweep failed", error)
            return {}
        if self._trouble:
            log.info("The database is ready, and jobs go on.")
        self._trouble = None
        return wanted

    def _purge(self) -> None:
        """A little at a time, so that a large deletion holds up no import."""
        if time.monotonic() >= self._purge_due:
            until = time.monotonic() + _PURGE_FOR
            self._purge_due = time.monotonic() + _PURGE_EVERY
            purge(self._site, lambda: time.monotonic() > until)
            if time.monotonic() > until:
                self._purge_due = 0

    def _mention(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning(trouble)
        self._trouble = trouble
