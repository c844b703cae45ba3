"""Who did what to an upload, and when."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from importer.store.backends import backend_of
from importer.store.columns import dump_sentence, load_sentence, storable
from importer.store.tables import history


class Line(NamedTuple):
    at: datetime
    actor_name: str | None
    action: str
    status: str | None
    detail: str


def add(
    connection: Connection,
    upload_id: int,
    action: str,
    *,
    by: str | None = None,
    status: str | None = None,
    detail: str = "",
) -> None:
    line = {"upload_id": upload_id, "actor_name": by and storable(by), "action": action, "status": status}
    line["detail"], line["wording"] = dump_sentence(detail)
    connection.execute(history.insert().values(at=backend_of(connection).moment(), **line))


def of(connection: Connection, upload_id: int, limit: int = 500) -> list[Line]:
    """The latest lines, oldest first."""
    query = history.select().where(history.c.upload_id == upload_id).order_by(history.c.id.desc())
    return [
        Line(line.at, line.actor_name, line.action, line.status, load_sentence(line.detail, line.wording))
        for line in connection.execute(query.limit(limit)).all()[::-1]
    ]


def forget_causes(connection: Connection, upload_id: int) -> None:
    """Why an upload failed may quote a cell."""
    failures = history.update().where(history.c.upload_id == upload_id, history.c.action == "fail")
    connection.execute(failures.values(detail="", wording=None))
