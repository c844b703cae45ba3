"""When each feed is due, who is running it, and which files it has taken.

One process at a time holds a feed, by a token and a lease, as a worker holds a chunk.
"""

import hashlib
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from importer.store import uploads
from importer.store.backends import backend_of
from importer.store.chunks import ClaimLost
from importer.store.columns import dump_sentence, load_sentence
from importer.store.lifecycle import WAITING, WORKING
from importer.store.tables import feed_files, feeds
from importer.store.upload_state import Upload

UNREADABLE, OVERDUE, SETTLING = "unreadable", "overdue", "settling"
ARRIVING = ("pending", "uploading")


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
    trouble: str | None = None
    message: str | None = None
    queued: int = 0

    @property
    def next_at(self) -> float | None:
        return min((each for each in (self.due_at, self.again_at) if each is not None), default=None)

    def is_held(self, now: float) -> bool:
        return self.token is not None and (self.lease_until or 0) >= now

    def is_due(self, now: float) -> bool:
        return self.next_at is not None and self.next_at <= now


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


def claim(connection: Connection, name: str, lease: float) -> str | None:
    token, now = uuid.uuid4().hex, backend_of(connection).clock()
    is_free = feeds.c.token.is_(None) | (feeds.c.lease_until < now)
    return token if change(connection, name, is_free, token=token, lease_until=now + lease) else None


def renew(connection: Connection, name: str, token: str, lease: float) -> None:
    """Also locks the feed for this transaction, so that whoever has been replaced commits nothing."""
    if not change(
        connection, name, feeds.c.token == token, lease_until=backend_of(connection).clock() + lease
    ):
        raise ClaimLost


def release(connection: Connection, name: str, token: str) -> None:
    change(connection, name, feeds.c.token == token, token=None, lease_until=None)


def open_uploads(connection: Connection, name: str) -> list[Upload]:
    """Those that have not ended, oldest first."""
    return uploads.newest(connection, uploads.in_status(*WORKING, *WAITING), limit=100, feed=name)[::-1]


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
