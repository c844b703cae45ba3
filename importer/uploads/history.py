"""Record who did what to an upload, and when."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from importer.db.backends import backend_of
from importer.db.column_types import dump_message, load_message, storable
from importer.db.tables import history


class HistoryEntry(NamedTuple):
    """One entry in an upload's history."""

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
    """Add an entry. Give `actor_id` and `revision` when a person changes what the upload would import."""
    entry = {"upload_id": upload_id, "actor_name": by and storable(by), "action": action, "status": status}
    entry["detail"], entry["wording"] = dump_message(detail)
    change = {"actor_id": actor_id, "revision": revision}
    connection.execute(history.insert().values(at=backend_of(connection).moment()), entry | change)


def latest_entries(connection: Connection, upload_id: int, limit: int = 500) -> list[HistoryEntry]:
    """Return the upload's latest entries, oldest first."""
    return _latest(connection, limit, history.c.upload_id == upload_id)


def by_people(
    connection: Connection, upload_id: int, *, after_line: int | None = None, after_revision: int = 0
) -> list[HistoryEntry]:
    """List people's actions after the entry `after_line`, or else their changes after `after_revision`.

    An entry for a worker that sent the upload back to Review is included, because the verdicts may have
    changed.
    """
    since = history.c.revision > after_revision if after_line is None else history.c.id > after_line
    relevant = (
        history.c.upload_id == upload_id,
        history.c.actor_name.is_not(None) | (history.c.action == "reconsider"),
    )
    return _latest(connection, None, *relevant, since)


def people_who_changed(connection: Connection, upload_id: int) -> set[tuple[str, str]]:
    """Return the id and name of each person who has changed the upload's rows, options or reading."""
    query = select(history.c.actor_id, history.c.actor_name).where(
        history.c.upload_id == upload_id, history.c.actor_id.is_not(None)
    )
    return {(id, name) for id, name in connection.execute(query.distinct())}


def last_entry_as_of(connection: Connection, upload_id: int, revision: int, status: str) -> int:
    """Return the id of the last entry that matches this revision and status.

    A page reads the upload before its history, so a later entry may have been added in between.
    """
    fits = (
        func.coalesce(history.c.revision, 0) <= revision,
        func.coalesce(history.c.status, status) == status,
    )
    return (
        connection.scalar(select(func.max(history.c.id)).where(history.c.upload_id == upload_id, *fits)) or 0
    )


def _latest(connection: Connection, limit: int | None, *conditions: Any) -> list[HistoryEntry]:
    query = history.select().where(*conditions).order_by(history.c.id.desc())
    return [
        HistoryEntry(
            entry.at,
            entry.actor_name,
            entry.action,
            entry.status,
            load_message(entry.detail, entry.wording),
            entry.id,
        )
        for entry in connection.execute(query.limit(limit)).all()[::-1]
    ]


def forget_causes(connection: Connection, upload_id: int) -> None:
    """Blank the reasons that the upload failed or was sent back, since they may quote a cell."""
    failures = history.update().where(
        history.c.upload_id == upload_id, history.c.action.in_(("fail", "send_back"))
    )
    connection.execute(failures.values(detail="", wording=None))
