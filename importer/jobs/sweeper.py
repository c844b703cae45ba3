"""The sweep's timing, for whatever runs jobs."""

import time

from importer.jobs.errands import Errands
from importer.logs import log, log_failure
from importer.steps.actions.deletion import purge
from importer.steps.runtime.services import Site
from importer.steps.worker.sweep import wanting_workers
from importer.store import migrate
from importer.store.backends import is_passing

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
