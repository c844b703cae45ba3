"""How far into an upload's history each person has been shown."""

import hashlib

from sqlalchemy import ColumnElement, Connection, select

from importer.schema.context import Actor
from importer.store.tables import reviewers


def last_shown(connection: Connection, upload_id: int, actor: Actor) -> int | None:
    """Give the id of a history line, or None if this person has never opened the upload's Review."""
    line: int | None = connection.scalar(select(reviewers.c.history_id).where(_of(upload_id, actor)))
    return line


def record(connection: Connection, upload_id: int, actor: Actor, history_id: int) -> None:
    """Store the last history line that this person was shown. The caller holds the upload's row."""
    if last_shown(connection, upload_id, actor) is None:
        values = {"upload_id": upload_id, "actor_hash": _hash(actor), "history_id": history_id}
        connection.execute(reviewers.insert().values(values))
    else:
        connection.execute(reviewers.update().where(_of(upload_id, actor)).values(history_id=history_id))


def _of(upload_id: int, actor: Actor) -> ColumnElement[bool]:
    return (reviewers.c.upload_id == upload_id) & (reviewers.c.actor_hash == _hash(actor))


def _hash(actor: Actor) -> str:
    """Shorten an id, which may be of any length, to fit a primary key."""
    return hashlib.sha256(str(actor.id).encode(errors="replace")).hexdigest()
