"""Tell whether an upload of corrected rows mends a sync, and so restores the retired records in it."""

from sqlalchemy import Connection

from importer.store import uploads
from importer.store.upload_state import Upload


def corrects_a_sync(connection: Connection, upload: Upload) -> bool:
    """Follow corrections of corrections back to the first file, and say whether that was a sync."""
    current: Upload | None = upload
    while current and current.parent_id is not None and not current.choices.sync:
        current = uploads.find(connection, current.parent_id)
    return bool(current and current.choices.sync)
