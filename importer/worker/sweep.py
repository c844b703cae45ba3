"""Sweep every few seconds: find uploads whose work has no live worker, and start the periodic work.

A queued job can be lost, and the sweep then replaces it.
"""

import time
from collections.abc import Iterator
from datetime import timedelta

from importer.bundles.planning import current_part
from importer.db import migrate
from importer.db.backends import backend_of, is_transient
from importer.i18n.messages import Message
from importer.logs import log, log_failure
from importer.services import Services
from importer.uploads import lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.deletion import purge
from importer.uploads.upload import WORKING, Upload
from importer.worker import chunks
from importer.worker.background_tasks import BackgroundTasks
from importer.worker.planning import PHASES, concurrency_limit

ARRIVAL_PATIENCE = timedelta(minutes=5)
_MOST_UPLOADS = 1000
_PURGE_EVERY_SECONDS, _PURGE_FOR_SECONDS = 60.0, 1.0
_NEVER_ARRIVED = Message(
    "The file did not arrive whole, because the server stopped while storing it. Upload it again."
)


class Sweeper:
    """Does a runner's periodic work: retention, background tasks, and finding uploads that need workers."""

    def __init__(self, services: Services, tasks_class: type[BackgroundTasks] = BackgroundTasks) -> None:
        self._services = services
        self._background_tasks = tasks_class(services)
        self._purge_due = 0.0
        self._upgraded = False
        self._last_warning: str | None = None

    def sweep(self) -> dict[int, int]:
        """Start the due background tasks, and return how many workers each upload needs, by its id.

        An error is logged and not raised, since the next sweep tries again.
        """
        try:
            with self._services.own_session():
                self._upgraded = self._upgraded or migrate.is_upgraded(self._services.connection)
                if not self._upgraded:
                    self._warn_once(
                        "The importer's tables are not up to date. Jobs wait for its 'upgrade' command."
                    )
                    return {}
                self._purge()
                wanted, due_tasks = workers_needed(self._services), self._background_tasks.due()
            self._background_tasks.start(due_tasks)
        except Exception as error:
            if is_transient(error):
                self._warn_once("The database is busy or out of reach. Jobs wait until it answers.")
            else:
                log_failure(None, "the sweep failed", error)
            return {}
        if self._last_warning:
            log.info("The database is ready, and jobs go on.")
        self._last_warning = None
        return wanted

    def _purge(self) -> None:
        """Delete expired uploads and sensitive values a little at a time, so as to hold up no import."""
        if time.monotonic() >= self._purge_due:
            until = time.monotonic() + _PURGE_FOR_SECONDS
            self._purge_due = time.monotonic() + _PURGE_EVERY_SECONDS
            purge(self._services, lambda: time.monotonic() > until)
            if time.monotonic() > until:
                self._purge_due = 0

    def _warn_once(self, warning: str) -> None:
        if warning != self._last_warning:
            log.warning(warning)
        self._last_warning = warning


def workers_needed(services: Services) -> dict[int, int]:
    """Return how many more workers each upload could use now, oldest upload first.

    This waits for no worker's lock. It also fails uploads whose files stopped arriving.
    """
    connection = services.connection
    work = chunks.count_unfinished(connection, services.settings.lease_seconds)
    with_hooks_to_run = {counts.upload_id for counts in work if counts.kind == "announce"}
    busy = upload_queries.in_status(*WORKING) | upload_queries.with_id(with_hooks_to_run)
    wanted = {}
    for upload in _at_work(upload_queries.newest(connection, busy, limit=_MOST_UPLOADS)[::-1]):
        if upload.status in ("pending", "uploading"):
            _fail_if_abandoned(services, upload)
        elif upload.resource in services.resources and not upload.purged_at:
            own = [counts for counts in work if counts.upload_id == upload.id]
            allowed_kinds = ("announce", *PHASES.get(upload.status, ()))
            runnable = [counts for counts in own if counts.kind in allowed_kinds]
            live, due = sum(counts.live for counts in own), sum(counts.due for counts in runnable)
            # With nothing open, a worker is needed to plan the next pass or to close the upload.
            needs_planning = upload.working and not live and (not runnable or upload.status != "processing")
            if (workers := min(max(due, needs_planning), concurrency_limit(services, upload) - live)) > 0:
                wanted[upload.id] = workers
    services.session().rollback()
    return wanted


def _at_work(busy: list[Upload]) -> Iterator[Upload]:
    """Leave out the parts whose turn has not come, and the bundles for which a part stands."""
    current = {
        bundle.id: current_part(bundle, [part for part in busy if part.bundle_id == bundle.id])
        for bundle in busy
        if bundle.is_bundle
    }
    for upload in busy:
        is_waiting = upload.bundle_id and upload.working and current.get(upload.bundle_id) is not upload
        if not (is_waiting or current.get(upload.id)):
            yield upload


def _fail_if_abandoned(services: Services, upload: Upload) -> None:
    """Fail an upload whose file has stopped arriving, because the process that was storing it died."""
    if backend_of(services.connection).now() - upload.moved_at > ARRIVAL_PATIENCE:
        with services.write_transaction() as connection:
            if upload_queries.find(
                connection, upload.id, upload_queries.in_status("pending", "uploading"), lock=True
            ):
                lifecycle.transition(
                    connection, upload.id, "fail", message=_NEVER_ARRIVED, failed_step="receiving"
                )
