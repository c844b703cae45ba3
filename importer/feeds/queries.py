"""When each feed is due, who is running it, and which files it has taken.

One process at a time holds a feed, by a token and a lease, as a worker holds a chunk.
"""

import hashlib
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from importer.db import tables
from importer.db.backends import backend_of
from importer.db.column_types import dump_sentence, load_sentence
from importer.db.tables import feed_files, feeds
from importer.feeds.file_order import FeedFile
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import WAITING
from importer.uploads.upload import WORKING, Upload
from importer.worker.chunks import ClaimLost
from importer.worker.leases import seconds_from_now

UNREADABLE, OVERDUE, SETTLING, HELD_UP = "unreadable", "overdue", "settling", "waiting"
ARRIVING = ("pending", "uploading")
_ROUNDING = 1e-5  # seconds that a time may lose on its way through a datetime
# A new file is compared with the imports of this long before the last, so a misnamed one is forgotten.
_REMEMBERED = timedelta(days=45)
_MOST_REMEMBERED = 200


@dataclass
class FeedState:
    name: str
    timetable: str | None = None
    due_at: float | None = None
    again_at: float | None = None
    token: str | None = None
    lease_until: float | None = None
    run_at: datetime | None = None
    file_at: datetime | None = None
    told_at: datetime | None = None
    error_kind: str | None = None
    message: str | None = None
    queued: int = 0

    @property
    def next_at(self) -> float | None:
        return min((each for each in (self.due_at, self.again_at) if each is not None), default=None)

    def is_held(self, now: float) -> bool:
        return self.token is not None and (self.lease_until or 0) >= now

    def is_due(self, now: float) -> bool:
        return self.next_at is not None and self.next_at <= now + _ROUNDING

    def was_asked(self, now: float) -> bool:
        """Say whether a run outside the schedule has fallen due since the last run."""
        last_run = self.run_at.timestamp() + _ROUNDING if self.run_at else 0
        return self.again_at is not None and last_run < self.again_at <= now + _ROUNDING


class Taken(NamedTuple):
    file_hash: str
    stamp: str | None


def states(connection: Connection, names: Collection[str], *, lock: bool = False) -> dict[str, FeedState]:
    query = feeds.select().where(feeds.c.name.in_(names))
    found = {}
    for row in connection.execute(query.with_for_update() if lock else query).mappings():
        stored = dict(row)
        wording = stored.pop("wording")
        stored["message"] = stored["message"] and load_sentence(stored["message"], wording)
        found[stored["name"]] = FeedState(**stored)
    return found


def add(connection: Connection, name: str) -> None:
    connection.execute(feeds.insert().values(name=name))


def change(connection: Connection, name: str, *conditions: ColumnElement[bool], **values: Any) -> bool:
    if "message" in values:
        values["message"], values["wording"] = dump_sentence(values["message"])
    return bool(
        connection.execute(feeds.update().where(feeds.c.name == name, *conditions).values(values)).rowcount
    )


def claim(connection: Connection, name: str, sharing: Collection[str], lease: float) -> str | None:
    """Return a token for the feed, unless a process holds any of `sharing`: the feeds of its table."""
    # Locked one by one in name order, so that two claims cannot deadlock.
    locked = [states(connection, [other], lock=True).get(other) for other in sorted(sharing)]
    token, now = uuid.uuid4().hex, backend_of(connection).now().timestamp()
    held = [state for state in locked if state and state.token]
    if any(state.is_held(now) for state in held):
        return None
    for state in held:  # its lease has run out, and it must not renew it
        change(connection, state.name, token=None, lease_until=None)
    change(connection, name, token=token, lease_until=now + lease)
    return token


def renew(connection: Connection, name: str, token: str, lease: float) -> None:
    """Also locks the feed for this transaction, so that whoever has been replaced commits nothing."""
    if not change(connection, name, feeds.c.token == token, lease_until=seconds_from_now(connection, lease)):
        raise ClaimLost


def release(connection: Connection, name: str, token: str) -> None:
    change(connection, name, feeds.c.token == token, token=None, lease_until=None)


def open_uploads(connection: Connection, name: str) -> list[Upload]:
    """Those that have not ended, oldest first."""
    return upload_queries.newest(
        connection, upload_queries.in_status(*WORKING, *WAITING), limit=100, feed=name
    )[::-1]


def imported_files(connection: Connection, name: str) -> list[FeedFile]:
    """Return the files that the feed has lately imported, in that order, less those that were undone."""
    upload = tables.uploads.c
    took_effect = upload.created + upload.updated + upload.unchanged + upload.retired > 0
    query = (
        select(upload.feed_path, upload.filename, upload.feed_modified, upload.created_at)
        .where(upload.feed == name, upload.status != "undone", took_effect)
        .order_by(upload.id.desc())
        .limit(_MOST_REMEMBERED)
    )
    rows = connection.execute(query).all()
    return [
        FeedFile(row.feed_path or row.filename, row.feed_modified)
        for row in reversed(rows)
        if rows[0].created_at - row.created_at <= _REMEMBERED
    ]


def key_of(file_name: str) -> str:
    return hashlib.sha256(file_name.encode(errors="surrogatepass")).hexdigest()


def taken(connection: Connection, name: str) -> dict[str, Taken]:
    """By the `key_of` each file's name."""
    query = select(feed_files.c.name_hash, feed_files.c.file_hash, feed_files.c.stamp).filter_by(feed=name)
    return {key: Taken(file_hash, stamp) for key, file_hash, stamp in connection.execute(query)}


def note_taken(connection: Connection, name: str, file_name: str, file: Taken) -> None:
    place = {"feed": name, "name_hash": key_of(file_name)}
    connection.execute(feed_files.delete().filter_by(**place))
    connection.execute(feed_files.insert().values(**place, **file._asdict()))
