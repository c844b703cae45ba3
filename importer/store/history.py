"""Who did what to an upload, and when."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row

from importer.store.tables import history


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and neither database takes half of a surrogate pair."""
    return text.replace("\0", "␀").encode(errors="replace").decode()


def add(
    connection: Connection,
    upload_id: int,
    action: str,
    *,
    by: str | None = None,
    status: str | None = None,
    detail: str = "",
) -> None:
    line = {"at": datetime.now(UTC), "actor_name": by and storable(by), "action": action, "status": status}
    connection.execute(history.insert(), {"upload_id": upload_id, "detail": storable(detail), **line})


def of(connection: Connection, upload_id: int, limit: int = 500) -> Sequence[Row[Any]]:
    """The latest lines, oldest first."""
    query = history.select().where(history.c.upload_id == upload_id).order_by(history.c.id.desc())
    return connection.execute(query.limit(limit)).all()[::-1]
