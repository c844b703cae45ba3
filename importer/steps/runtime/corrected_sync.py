"""Tell whether an upload of corrected rows mends a sync, and so restores the retired records in it."""

from sqlalchemy import Connection

from importer.store import uploads
from importer.store.upload_state import Upload

_RECENT_UPLOADS = 50


def corrects_a_sync(connection: Connection, upload: Upload) -> bool:
    """Follow corrections of corrections back to the first file, and say whether that was a sync."""
    current: Upload | None = upload
    while current and current.is_corrections and not current.choices.sync:
        current = _corrected_by(connection, current)
    return bool(current and current.choices.sync)


def _corrected_by(connection: Connection, upload: Upload) -> Upload | None:
    """Find the upload whose rows these are.

    An error report that is uploaded like any other file does not name its upload. It is then the latest one
    that had the same fields, and rows to report.
    """
    if upload.parent_id is not None:
        return uploads.find(connection, upload.parent_id)
    recent = uploads.newest(
        connection, before=upload.id, limit=_RECENT_UPLOADS, resource=upload.resource, tenant=upload.tenant
    )
    for earlier in recent:
        has_report = earlier.counts["invalid"] or earlier.counts["failed"]
        if has_report and set(earlier.mapping.fed) == set(upload.mapping.fed):
            return earlier
    return None
