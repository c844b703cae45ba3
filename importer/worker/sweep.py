"""Finding work that has no live owner. Jobs can be lost; this is why uploads are not."""

from collections import Counter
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
_MOST_AT_ONCE = 1000
_NEVER_ARRIVED = Message(
    "The file did not arrive whole, because the server stopped while storing it. Upload it again."
)


def wanting_workers(services: Services) -> dict[int, int]:
    """How many more workers each upload could use now, oldest first. It waits for no worker's lock."""
    connection = services.connection
    work = chunks.open_work(connection, services.settings.lease_seconds)
    owed = {each.upload_id for each in work if each.kind == "announce"}
    busy = upload_queries.in_status(*WORKING) | upload_queries.with_id(owed)
    wanted = {}
    for upload in reversed(upload_queries.newest(connection, busy, limit=_MOST_AT_ONCE)):
        if upload.status in ("pending", "uploading"):
            _fail_if_abandoned(services, upload)
        elif upload.resource in services.resources and not upload.purged_at:
            own = [each for each in work if each.upload_id == upload.id]
            runnable = [each for each in own if each.kind in ("announce", *PHASES.get(upload.status, ()))]
            counts = sum(
                (Counter(due=each.due) for each in runnable), Counter(live=sum(each.live for each in own))
            )
            # With nothing open, a worker is needed to plan the next pass or to close the upload.
            idle = upload.working and not counts["live"] and (not runnable or upload.status != "processing")
            if (workers := min(max(counts["due"], idle), slots(services, upload) - counts["live"])) > 0:
                wanted[upload.id] = workers
    services.session().rollback()
    return wanted


def _fail_if_abandoned(services: Services, upload: Upload) -> None:
    if backend_of(services.connection).now() - upload.moved_at > ARRIVAL_PATIENCE:
        with services.writing() as connection:
            if upload_queries.find(
                connection, upload.id, upload_queries.in_status("pending", "uploading"), lock=True
            ):
                lifecycle.move(connection, upload.id, "fail", message=_NEVER_ARRIVED, failed_step="receiving")
