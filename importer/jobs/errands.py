"""Fetching and delivering wait on other machines, so they run beside the imports and not in their queue."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

from importer.logs import log, log_failure
from importer.steps.feeding import schedule
from importer.steps.feeding.turn import take_turn
from importer.steps.notifying import courier
from importer.steps.runtime.services import Site
from importer.store.backends import is_passing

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
                kind: partial(courier.send_due, site, kind)
                for kind in courier.kinds_due(site)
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
