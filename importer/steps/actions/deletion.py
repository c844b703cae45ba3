"""Retention, and deleting an upload. Imported records are never touched."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

from importer.errors import Conflict
from importer.steps.runtime.revisions import locked
from importer.steps.runtime.services import Site
from importer.store import chunks, dialect, history, lifecycle, retention, uploads
from importer.store.upload_state import Upload

_EXPIRED = "Nobody finished this upload before its file and rows were past retention."


def purge(site: Site, stopping: Callable[[], bool] = lambda: False) -> int:
    """Delete the files and rows past retention, keeping each summary. Gives the number of uploads."""
    before = datetime.now(UTC) - timedelta(days=site.settings.retention_days)
    purged = 0
    for upload_id in retention.expired(site.connection, before):
        with site.writing() as connection:
            upload = uploads.find(connection, upload_id, lock=True)
            if upload is None or not (upload.purged_at or (upload.moved_at < before and not upload.working)):
                continue
            _close(site, upload, _EXPIRED)
        if not _empty(site, upload_id, stopping):
            break
        purged += 1
    return purged


def remove(site: Site, upload: Upload) -> None:
    with site.writing() as connection:
        upload = locked(connection, upload)
        if upload.working or chunks.exist(connection, upload.id, ["running"], ["announce"]):
            raise Conflict(f"This upload is {upload.status}. Wait for it, or cancel it first.")
        _close(site, upload, "")
    _empty(site, upload.id, lambda: False)
    with site.writing() as connection:
        retention.forget(connection, upload.id)


def _close(site: Site, upload: Upload, message: str) -> None:
    """Once this commits nothing can start again, so the rest can go in batches."""
    if upload.purged_at:
        return
    connection = site.connection
    for name in ("discard", "cancel", "finish_cancelling"):
        lifecycle.move(connection, upload.id, name, message=message)
    # Problem groups, column summaries and notices quote cells.
    tally = asdict(replace(upload.tally, groups=[], columns={}))
    uploads.change(
        connection, upload.id, purged_at=datetime.now(UTC), tally=tally, questions=None, notices=None
    )
    history.add(connection, upload.id, "purge")


def _empty(site: Site, upload_id: int, stopping: Callable[[], bool]) -> bool:
    while not stopping():
        with site.writing() as connection:
            if not retention.delete_some(connection, upload_id, retention.HELD):
                return True
        if dialect.has_one_writer(site.engine):
            time.sleep(0.02)  # a gap for other writers
    return False
