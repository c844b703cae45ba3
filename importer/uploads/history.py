"""Who did what to an upload, and when."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from importer.db.backends import backend_of
from importer.db.column_types import dump_sentence, load_sentence, storable
from importer.db.tables import history


class Line(NamedTuple):
    at: datetime
    actor_name: str | None
    action: str
    status: str | None
    detail: str
    id: int


def add(
    connection: Connection,
    upload_id: int,
    action: str,
    *,
    by: str | None = None,
    status: str | None = None,
    detail: str = "",
    actor_id: str | None = None,
    revision: int | None = None,
) -> None:
    """`actor_id` and `revision` mark a person's change to what the upload would import."""
    line = {"upload_id": upload_id, "actor_name": by and storable(by), "action": action, "status": status}
    line["detail"], line["wording"] = dump_sentence(detail)
    change = {"actor_id": actor_id, "revision": revision}
    connection.execute(history.insert().values(at=backend_of(connection).moment(), **line, **change))


def of(connection: Connection, upload_id: int, limit: int = 500) -> list[Line]:
    """The latest lines, oldest first."""
    return _latest(connection, limit, history.c.upload_id == upload_id)


def by_people(
    connection: Connection, upload_id: int, *, after_line: int | None = None, after_revision: int = 0
) -> list[Line]:
    """List what people did after a line, or failing that, what they changed after a revision.

    A worker's sending the upload back to Review counts too, because it may change the verdicts.
    """
    since = history.c.revision > after_revision if after_line is None else history.c.id > after_line
    ours = (
        history.c.upload_id == upload_id,
        history.c.actor_name.is_not(None) | (history.c.action == "reconsider"),
    )
    return _latest(connection, None, *ours, since)


def changers(connection: Connection, upload_id: int) -> set[tuple[str, str]]:
    """The id and name of each person who has changed the upload's rows, options or reading."""
    query = select(history.c.actor_id, history.c.actor_name).where(
        history.c.upload_id == upload_id, history.c.actor_id.is_not(None)
    )
    return {(id, name) for id, name in connection.execute(query.distinct())}


def last_as_of(connection: Connection, upload_id: int, revision: int, status: str) -> int:
    """The id of the last line that fits an upload as it was read. Another may have been added since."""
    fits = (
        func.coalesce(history.c.revision, 0) <= revision,
        func.coalesce(history.c.status, status) == status,
    )
    return (
        connection.scalar(select(func.max(history.c.id)).where(history.c.upload_id == upload_id, *fits)) or 0
    )


def _latest(connection: Connection, limit: int | None, *conditions: Any) -> list[Line]:
    query = history.select().where(*conditions).order_by(history.c.id.desc())
    return [
        Line(
            line.at,
            line.actor_name,
            line.action,
            line.status,
            load_sentence(line.detail, line.wording),
            line.id,
        )
        for line in connection.execute(query.limit(limit)).all()[::-1]
    ]


def forget_causes(connection: Connection, upload_id: int) -> None:
    """Why an upload failed, or was sent back, may quote a cell."""
    failures = history.update().where(
        history.c.upload_id == upload_id, history.c.action.in_(("fail", "send_back"))
    )
    connection.execute(failures.values(detail="", wording=None))
