"""Store how far each ended upload has been scrubbed, and find the uploads that are due."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, or_, select

from importer.db.tables import chunks, scrubs, uploads
from importer.uploads.upload import ENDED, Upload


class Checkpoint(NamedTuple):
    """An upload's row of `importer_scrubs`, which explains the columns."""

    fields: str
    is_final: bool
    step: str | None = None
    position: int = 0


def checkpoint_of(connection: Connection, upload_id: int) -> Checkpoint | None:
    query = select(*(scrubs.c[name] for name in Checkpoint._fields)).filter_by(upload_id=upload_id)
    stored = connection.execute(query).first()
    return Checkpoint._make(stored) if stored else None


def save(connection: Connection, upload_id: int, checkpoint: Checkpoint) -> None:
    """Store an upload's checkpoint. The caller holds the upload's row lock."""
    if not connection.execute(scrubs.update().filter_by(upload_id=upload_id), checkpoint._asdict()).rowcount:
        connection.execute(scrubs.insert(), checkpoint._asdict() | {"upload_id": upload_id})


def is_too_late_to_retry(connection: Connection, upload: Upload) -> bool:
    """Say whether cells that a retry would import may have been removed. An undo needs none of them."""
    if not upload.ended or upload.status == "undone" or upload.failed_step == "undo":
        return False
    checkpoint = checkpoint_of(connection, upload.id)
    return bool(checkpoint and checkpoint.is_final)


def unfinished_spans(connection: Connection, upload_id: int, kinds: Collection[str]) -> list[Sequence[int]]:
    """List the first and last rows of an upload's chunks of these kinds that may still run."""
    query = select(chunks.c.first_row, chunks.c.last_row).where(
        chunks.c.upload_id == upload_id,
        chunks.c.kind.in_(kinds),
        chunks.c.state.in_(("waiting", "running", "failed")),
    )
    return list(connection.execute(query))


def ended_uploads(
    connection: Connection, resources: Collection[str], due_if_ended_before: datetime | None
) -> Sequence[int]:
    """List the ended uploads of these resources that still have their rows.

    With a time, list only those whose scrub is not begun, is unfinished, or kept values back until then.
    """
    query = select(uploads.c.id).where(
        uploads.c.resource.in_(resources), uploads.c.status.in_(ENDED), uploads.c.purged_at.is_(None)
    )
    if due_if_ended_before:
        has_expired = (
            (scrubs.c.fields != "") & ~scrubs.c.is_final & (uploads.c.moved_at < due_if_ended_before)
        )
        query = query.outerjoin(scrubs, scrubs.c.upload_id == uploads.c.id).where(
            or_(scrubs.c.upload_id.is_(None), scrubs.c.step.is_not(None), has_expired)
        )
    return connection.scalars(query.order_by(uploads.c.id)).all()
