"""Holding an upload at the revision that a person saw, and starting its next one."""

from typing import Any

from sqlalchemy import Connection

from importer.errors import Conflict
from importer.messages import Message
from importer.steps.runtime.services import DELETED
from importer.store import chunks, uploads
from importer.store.lifecycle import move
from importer.store.upload_state import Upload


def locked(connection: Connection, upload: Upload, revision: int | None = None) -> Upload:
    current = uploads.find(connection, upload.id, lock=True)
    if current is None:
        raise Conflict(DELETED)
    check_revision(current, revision)
    return current


def check_revision(upload: Upload, seen: int | None) -> None:
    if seen is not None and seen != upload.revision:
        raise Conflict(
            Message(
                "This upload has changed since you last saw it, perhaps in another tab. Look it over again."
            )
        )


def restage(
    connection: Connection, upload: Upload, by: str | None, task: dict[str, Any], **values: Any
) -> None:
    revision = upload.revision + 1
    values = {"done": 0, "goal": upload.total or upload.goal, "tally": None, "revision": revision} | values
    move(connection, upload.id, "reconsider" if upload.status == "accepted" else "restage", by=by, **values)
    chunks.add(connection, upload.id, "stage", [(0, 0, task | {"revision": revision})])
