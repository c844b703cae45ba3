"""Holding an upload at the revision that a person saw, and starting its next one."""

from typing import Any, NamedTuple

from sqlalchemy import Connection

from importer.errors import Conflict
from importer.messages import Message
from importer.schema.context import Actor
from importer.steps.runtime.services import DELETED
from importer.store import chunks, history, uploads
from importer.store.lifecycle import move
from importer.store.upload_state import Upload


class Seen(NamedTuple):
    """What a person had before them when they decided. None holds them to nothing."""

    revision: int | None = None
    line: int | None = None  # of the history, which also tells of moves that make no revision


ANYTHING = Seen()


class Unseen(Conflict):
    def __init__(self, changes: list[history.Line]) -> None:
        super().__init__(
            Message(
                "This upload has changed since you last saw it, perhaps in another tab. Look it over again."
            )
        )
        self.changes = changes


def locked(connection: Connection, upload: Upload) -> Upload:
    current = uploads.find(connection, upload.id, lock=True)
    if current is None:
        raise Conflict(DELETED)
    return current


def check_seen(connection: Connection, upload: Upload, seen: Seen) -> None:
    """Raise Unseen if anything has happened to the upload since the person saw it."""
    if seen.line is not None and (missed := history.by_people(connection, upload.id, after_line=seen.line)):
        raise Unseen(missed)
    if seen.revision not in (None, upload.revision):
        raise Unseen(history.by_people(connection, upload.id, after_revision=seen.revision or 0))


def check_same_reading(connection: Connection, upload: Upload, seen: Seen) -> None:
    """Raise Unseen if the file has been read another way since a page showed it, so rows may have moved.

    Any other change may go unseen, because Accept lists it. That takes a page, which gives its `line`.
    """
    if seen.line is None or seen.revision is None:
        check_seen(connection, upload, seen)
        return
    missed = history.by_people(connection, upload.id, after_revision=seen.revision)
    if any(line.action == "choose_reading" for line in missed):
        raise Unseen(missed)


def record_change(
    connection: Connection, upload: Upload, actor: Actor, action: str, detail: str = ""
) -> None:
    """For each change that a person makes to what a locked upload would import, before it is made."""
    change: dict[str, Any] = {"actor_id": str(actor.id), "revision": upload.revision + 1}
    history.add(connection, upload.id, action, by=actor.name, detail=detail, **change)


def restage(
    connection: Connection, upload: Upload, by: str | None, task: dict[str, Any], **values: Any
) -> None:
    revision = upload.revision + 1
    values = {"done": 0, "goal": upload.total or upload.goal, "tally": None, "revision": revision} | values
    move(connection, upload.id, "reconsider" if upload.status == "accepted" else "restage", by=by, **values)
    chunks.add(connection, upload.id, "stage", [(0, 0, task | {"revision": revision})])
