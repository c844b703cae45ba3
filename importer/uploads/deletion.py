"""Delete an upload's file and rows, when retention ends or a person asks.

The summary and the history stay, as the record of who imported and who approved. Imported records are never
touched.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from importer.db import retention
from importer.db.backends import backend_of
from importer.db.column_types import dump_message, storable
from importer.errors import Conflict
from importer.i18n.messages import Message, joined
from importer.mapping.options import UploadOptions
from importer.privacy.scrub import scrub_due
from importer.resources.context import Actor
from importer.services import Services
from importer.uploads import acceptance, available_actions, history, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.revisions import lock_upload
from importer.uploads.upload import Upload
from importer.worker import chunks

_EXPIRED = Message("Nobody finished this upload before its file and rows were past retention.")
_STILL_AT_WORK = Message("Wait until the work on it has ended, or cancel it first.")
_LAYOUT_KEPT = ("format", "container", "member", "sheet", "header_row", "delimiter", "encoding", "headers")
_CAUSE_DELETED = Message("It failed. The reason was deleted with its file and rows.")


def purge(services: Services, stopping: Callable[[], bool] = lambda: False) -> int:
    """Delete the files and rows of uploads past retention, and return how many uploads were emptied.

    Then remove the sensitive values that are due, as `scrub_due` does.
    """
    now, purged = backend_of(services.connection).now(), 0
    usual = now - timedelta(days=services.settings.retention_days)
    by_resource = {
        name: now - timedelta(days=resource.retention_days)
        for name, resource in services.resources.items()
        if resource.retention_days is not None
    }
    for upload_id in retention.expired(services.connection, usual, by_resource):
        with services.write_transaction() as connection:
            upload = upload_queries.find(connection, upload_id, lock=True)
            if upload is None:
                continue
            is_idle = upload.moved_at < by_resource.get(upload.resource, usual) and not upload.working
            if not (upload.purged_at or is_idle):
                continue
            _mark_deleted(services, upload, _EXPIRED, deleted_by=None)
        if not _delete_rows_and_file(services, upload_id, stopping):
            break
        purged += 1
    scrub_due(services, stopping)
    return purged


def remove(services: Services, upload: Upload, actor: Actor) -> None:
    """Delete the file and rows now. An upload in review is discarded first, and a paused import cancelled."""
    if upload.bundle_id:
        available_actions.require(services, upload, "delete")
    with services.write_transaction() as connection:
        upload = lock_upload(connection, upload)
        if upload.accepted_at:
            acceptance.check_may_undo_or_delete(services, upload, actor)
        hooks = (
            chunks.exist(connection, one.id, ["running"], ["announce"])
            for one in upload_queries.with_parts(connection, upload)
        )
        if upload.working or any(hooks):
            raise Conflict(
                joined([available_actions.why_unavailable(connection, upload, "delete"), _STILL_AT_WORK])
            )
        reason = Message("It was paused, and deleting it ended it.") if upload.status == "paused" else ""
        _mark_deleted(services, upload, reason, deleted_by=storable(actor.name))
    _delete_rows_and_file(services, upload.id, lambda: False)


def _mark_deleted(services: Services, upload: Upload, message: str, deleted_by: str | None) -> None:
    """End the upload and mark it as deleted.

    No work can then start, so its rows can be deleted in batches.
    """
    if upload.purged_at:
        return
    connection = services.connection
    for part in upload_queries.parts_of(connection, upload.id, skipped_too=True):
        _mark_deleted(services, part, message, deleted_by)
    for name in ("discard", "cancel"):
        lifecycle.transition(connection, upload.id, name, by=deleted_by, message=message)
    lifecycle.transition(connection, upload.id, "finish_cancelling", message=message)
    # All of these may quote cells. The headers stay, as the summary's columns.
    cleared: dict[str, Any] = {
        "tally": replace(upload.tally, groups=[], columns={}, kept_parents=[]),
        "layout": upload.layout and {name: getattr(upload.layout, name) for name in _LAYOUT_KEPT},
        "reading": UploadOptions(skip_part=upload.reading.skip_part) if upload.is_bundle else None,
        "mapping": replace(upload.mapping, translations={}, fixed={}, offered_fixed={}),
        "questions": None,
        "notices": None,
        "fixes": None,
        "returned": None,
        "deleted_by": deleted_by,
    }
    if upload.status == "failed":
        cleared["message"], cleared["wording"] = dump_message(_CAUSE_DELETED)
    upload_queries.change(connection, upload.id, purged_at=backend_of(connection).moment(), **cleared)
    history.forget_causes(connection, upload.id)
    history.add(connection, upload.id, "delete" if deleted_by is not None else "purge", by=deleted_by)


def _delete_rows_and_file(services: Services, upload_id: int, stopping: Callable[[], bool]) -> bool:
    """Delete the upload's stored data in short transactions. Return False if `stopping` cut that short."""
    for part in upload_queries.parts_of(services.connection, upload_id, skipped_too=True):
        if not _delete_rows_and_file(services, part.id, stopping):
            return False
    while not stopping():
        with services.write_transaction() as connection:
            if not retention.delete_batch(connection, upload_id, retention.ALL_PARTS):
                return True
        if not services.backend.allows_concurrent_writers:
            time.sleep(0.02)  # a gap for other writers
    return False
