"""Find uploads whose work has no live worker. A queued job can be lost, and the sweep then replaces it."""

from datetime import timedelta

from importer.db.backends import backend_of
from importer.i18n.messages import Message
from importer.services import Services
from importer.uploads import lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.upload import WORKING, Upload
from importer.worker import chunks
from importer.worker.planning import PHASES, slots

ARRIVAL_PATIENCE = timedelta(minutes=5)
_MOST_UPLOADS = 1000
_NEVER_ARRIVED = Message(
    "The file did not arrive whole, because the server stopped while storing it. Upload it again."
)


def wanting_workers(services: Services) -> dict[int, int]:
    """Return how many more workers each upload could use now, oldest upload first.

    This waits for no worker's lock. It also fails uploads whose files stopped arriving.
    """
    connection = services.connection
    work = chunks.open_work(connection, services.settings.lease_seconds)
    with_hooks_to_run = {counts.upload_id for counts in work if counts.kind == "announce"}
    busy = upload_queries.in_status(*WORKING) | upload_queries.with_id(with_hooks_to_run)
    wanted = {}
    for upload in reversed(upload_queries.newest(connection, busy, limit=_MOST_UPLOADS)):
        if upload.status in ("pending", "uploading"):
            _fail_if_abandoned(services, upload)
        elif upload.resource in services.resources and not upload.purged_at:
            own = [counts for counts in work if counts.upload_id == upload.id]
            allowed_kinds = ("announce", *PHASES.get(upload.status, ()))
            runnable = [counts for counts in own if counts.kind in allowed_kinds]
            live, due = sum(counts.live for counts in own), sum(counts.due for counts in runnable)
            # With nothing open, a worker is needed to plan the next pass or to close the upload.
            needs_planning = upload.working and not live and (not runnable or upload.status != "processing")
            if (workers := min(max(due, needs_planning), slots(services, upload) - live)) > 0:
                wanted[upload.id] = workers
    services.session().rollback()
    return wanted


def _fail_if_abandoned(services: Services, upload: Upload) -> None:
    """Fail an upload whose file has stopped arriving, because the process that was storing it died."""
    if backend_of(services.connection).now() - upload.moved_at > ARRIVAL_PATIENCE:
        with services.writing() as connection:
            if upload_queries.find(
                connection, upload.id, upload_queries.in_status("pending", "uploading"), lock=True
            ):
                lifecycle.move(connection, upload.id, "fail", message=_NEVER_ARRIVED, failed_step="receiving")
