"""Store when each feed is due, which process is polling it, and which files it has taken.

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
from importer.db.column_types import dump_message, load_message
from importer.db.tables import feed_files, feeds
from importer.feeds.file_order import FeedFile
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import WAITING
from importer.uploads.upload import WORKING, Upload
from importer.worker.leases import ClaimLost, seconds_from_now

# The reasons that a poll took no file. SETTLING means that the next file is still being written.
UNREADABLE, OVERDUE, SETTLING, HELD_UP = "unreadable", "overdue", "settling", "waiting"
ARRIVING = ("pending", "uploading")
_ROUNDING = 1e-5  # seconds that a time may lose on its way through a datetime
# A new file is compared only with the imports of this period before the latest one, so that a file with a
# misleading name is eventually forgotten.
_REMEMBERED = timedelta(days=45)
_MOST_REMEMBERED = 200


@dataclass
class FeedState:
    """A feed's row in the database. Float times are seconds since 1970, on the database's clock."""

    name: str
    timetable: str | None = None  # the schedule that `due_at` was computed from
    due_at: float | None = None  # the next scheduled poll
    again_at: float | None = None  # an extra poll: a retry, the next file, or a person's request
    token: str | None = None
    lease_until: float | None = None
    run_at: datetime | None = None  # the last poll
    file_at: datetime | None = None  # the last file taken
    told_at: datetime | None = None  # the last notification of an error
    error_kind: str | None = None
    message: str | None = None
    queued: int = 0  # new files that were seen and not taken

    @property
    def next_at(self) -> float | None:
        return min((time for time in (self.due_at, self.again_at) if time is not None), default=None)

    def is_held(self, now: float) -> bool:
        return self.token is not None and (self.lease_until or 0) >= now

    def is_due(self, now: float) -> bool:
        return self.next_at is not None and self.next_at <= now + _ROUNDING

    def was_asked(self, now: float) -> bool:
        """Say whether a run outside the schedule has fallen due since the last run."""
        last_run = self.run_at.timestamp() + _ROUNDING if self.run_at else 0
        return self.again_at is not None and last_run < self.again_at <= now + _ROUNDING


class TakenFile(NamedTuple):
    """The file that a feed last took under one name.

    `stamp` is its `Entry.stamp`, if that could be trusted.
    """

    file_hash: str
    stamp: str | None


def states(connection: Connection, names: Collection[str], *, lock: bool = False) -> dict[str, FeedState]:
    query = feeds.select().where(feeds.c.name.in_(names))
    by_name = {}
    for row in connection.execute(query.with_for_update() if lock else query).mappings():
        stored = dict(row)
        wording = stored.pop("wording")
        stored["message"] = stored["message"] and load_message(stored["message"], wording)
        by_name[stored["name"]] = FeedState(**stored)
    return by_name


def add(connection: Connection, name: str) -> None:
    connection.execute(feeds.insert().values(name=name))


def change(connection: Connection, name: str, *conditions: ColumnElement[bool], **values: Any) -> bool:
    if "message" in values:
        values["message"], values["wording"] = dump_message(values["message"])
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
    for state in held:  # the lease has ended, and its old holder must not be able to renew it
        change(connection, state.name, token=None, lease_until=None)
    change(connection, name, token=token, lease_until=now + lease)
    return token


def renew(connection: Connection, name: str, token: str, lease: float) -> None:
    """Extend the lease, or raise ClaimLost.

    This also locks the feed's row for the transaction, so a process that has been replaced commits nothing.
    """
    if not change(connection, name, feeds.c.token == token, lease_until=seconds_from_now(connection, lease)):
        raise ClaimLost


def release(connection: Connection, name: str, token: str) -> None:
    change(connection, name, feeds.c.token == token, token=None, lease_until=None)


def open_uploads(connection: Connection, name: str) -> list[Upload]:
    """List the feed's uploads that have not ended, oldest first."""
    return upload_queries.newest(
        connection, upload_queries.in_status(*WORKING, *WAITING), limit=100, feed=name
    )[::-1]


def imported_files(connection: Connection, name: str) -> list[FeedFile]:
    """List the files that the feed has lately imported, in that order, except those that were undone."""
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


def hash_of_name(file_name: str) -> str:
    """Hash a file's name, which may be of any length, to fit a primary key."""
    return hashlib.sha256(file_name.encode(errors="surrogatepass")).hexdigest()


def taken_files(connection: Connection, name: str) -> dict[str, TakenFile]:
    """Return the files that the feed has taken, by the hash of each file's name."""
    query = select(feed_files.c.name_hash, feed_files.c.file_hash, feed_files.c.stamp).filter_by(feed=name)
    return {key: TakenFile(file_hash, stamp) for key, file_hash, stamp in connection.execute(query)}


def record_taken(connection: Connection, name: str, file_name: str, file: TakenFile) -> None:
    key = {"feed": name, "name_hash": hash_of_name(file_name)}
    connection.execute(feed_files.delete().filter_by(**key))
    connection.execute(feed_files.insert().values(**key, **file._asdict()))
