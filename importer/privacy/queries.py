"""Store how far each ended upload has been scrubbed, and find the uploads that are due."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from importer.db import documents
from importer.db.tables import chunks, scrubs, uploads
from importer.resources.context import Actor
from importer.uploads.upload import ENDED, Upload


class Checkpoint(NamedTuple):
    """An upload's row of `importer_scrubs`, which explains the columns."""

    fields: str
    is_final: bool
    step: str | None = None
    position: int = 0

    def is_due(self, fields: str, is_late: bool) -> bool:
        """Say whether there is work, given the fields that are now sensitive, and if 24 hours have passed."""
        return self.fields != fields or self.step is not None or (is_late and not self.is_final)


_CHECKPOINT_COLUMNS = [scrubs.c[name] for name in Checkpoint._fields]


def checkpoint_of(connection: Connection, upload_id: int) -> Checkpoint | None:
    query = select(*_CHECKPOINT_COLUMNS).filter_by(upload_id=upload_id)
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


class EndedUpload(NamedTuple):
    """What the sweep needs in order to tell whether an upload is due."""

    id: int
    resource: str
    actor: Actor
    moved_at: datetime  # of its bundle, if it is a part
    checkpoint: Checkpoint | None


def ended_uploads(connection: Connection, resources: Collection[str], after: int) -> list[EndedUpload]:
    """List the next uploads of these resources that still have rows, and have ended with any bundle."""
    whole = uploads.alias()
    query = (
        select(uploads.c.id, uploads.c.resource, uploads.c.actor, whole.c.moved_at, *_CHECKPOINT_COLUMNS)
        .join_from(uploads, whole, whole.c.id == func.coalesce(uploads.c.bundle_id, uploads.c.id))
        .outerjoin(scrubs, scrubs.c.upload_id == uploads.c.id)
        .where(uploads.c.resource.in_(resources), uploads.c.purged_at.is_(None), whole.c.status.in_(ENDED))
    )
    listed = connection.execute(query.where(uploads.c.id > after).order_by(uploads.c.id).limit(1000))
    return [
        EndedUpload(
            id, resource, _actor(actor), moved_at, None if stored[0] is None else Checkpoint._make(stored)
        )
        for id, resource, actor, moved_at, *stored in listed
    ]


def _actor(stored: Any) -> Actor:
    try:
        actor: Actor = documents.load(documents.ACTOR, stored)
    except documents.UnreadableDocument:
        return Actor(None, "")
    return actor
