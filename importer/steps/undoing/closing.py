"""Ending a chunk of an undo."""

from collections.abc import Mapping

from sqlalchemy import Connection

from importer.steps.runtime.lease import Shift
from importer.store import chunks, uploads
from importer.store import rows as row_store
from importer.store.chunks import ClaimLost


def close(shift: Shift, connection: Connection, reasons: Mapping[int, str | None], /, **counts: int) -> None:
    row_store.set_kept(connection, shift.claim.upload_id, reasons)
    chunks.close(connection, shift.claim)
    if not uploads.add_to(connection, shift.claim.upload_id, ["undoing"], **counts):
        raise ClaimLost
