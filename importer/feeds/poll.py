"""Poll a feed: claim it, look at its source, and take the first new file."""

import hashlib
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BufferedIOBase
from typing import IO, Any, BinaryIO, cast

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from importer.db import retention
from importer.db.backends import backend_of, is_transient
from importer.db.column_types import storable
from importer.errors import Refused, SetupError
from importer.feeds import queries as feed_queries
from importer.feeds import schedule
from importer.feeds.declaration import ACCEPTS
from importer.feeds.file_order import file_of, oldest_first
from importer.feeds.queries import HELD_UP, OVERDUE, SETTLING, UNREADABLE, Taken
from importer.feeds.shared_table import feeds_sharing, holding_up
from importer.feeds.sources import Changing, Entry, Source, Unreachable, source_at
from importer.formats import too_large
from importer.i18n.messages import Message, joined
from importer.logs import log, log_failure
from importer.mapping.option_parsing import named_values, parse_reading
from importer.services import Services
from importer.text import quoted
from importer.uploads.receive import Escort, Submission, receive, turn_away
from importer.uploads.upload import Upload
from importer.worker.chunks import ClaimLost

_RETRY_SECONDS = 300
_REMINDER = timedelta(days=1)
# A file can change twice within one tick of a coarse clock, so a younger stamp than this proves nothing.
_COARSEST_CLOCK = 2
_UNEXPECTED = Message("The application met an error. Its log has the details.")


@contextmanager
def holding(services: Services, name: str) -> Iterator[str | None]:
    """Yield the token, or None if another process has the feed, or another feed of its table."""
    lease, sharing = services.settings.lease_seconds, feeds_sharing(services, name)
    with services.writing() as connection:
        token = feed_queries.claim(connection, name, sharing, lease)
    if token is None:
        yield None
        return
    ended = threading.Event()

    def keep_alive() -> None:
        while not ended.wait(lease / 3):
            with suppress(SQLAlchemyError, ClaimLost), services.engine.begin() as connection:
                feed_queries.renew(connection, name, token, lease)

    heart = threading.Thread(target=keep_alive, name="importer-feed-lease", daemon=True)
    heart.start()
    try:
        _clear_up(services, name, token)
        yield token
    finally:
        ended.set()
        services.session().rollback()
        heart.join()
        with services.writing() as connection:
            feed_queries.release(connection, name, token)


def _clear_up(services: Services, name: str, token: str) -> None:
    """A holder that died may have stored half a file. It was not noted as taken, so it will come again."""
    while True:
        with services.writing() as connection:
            feed_queries.renew(connection, name, token, services.settings.lease_seconds)
            halves = [
                each
                for each in feed_queries.open_uploads(connection, name)
                if each.status in feed_queries.ARRIVING
            ]
            if not halves:
                return
            if not retention.delete_some(connection, halves[0].id, retention.HELD):
                retention.forget(connection, halves[0].id)


@dataclass
class Outcome:
    upload: Upload | None = None
    entry: Entry | None = None  # the file that it was made from
    has_more: bool = False
    error_kind: str | None = None
    message: str = ""
    waits_for: Upload | None = None  # an earlier upload, so no file was taken
    queued: int = 0  # new files that were seen and not taken


def poll_feed(
    services: Services, name: str, *, by_hand: bool = False, passed: Collection[str] = ()
) -> Outcome | None:
    """Take the feed's oldest new file, leaving out the names in `passed`.

    Return None if another process has the feed. A turn `by_hand` leaves the schedule alone.
    """
    for other in feeds_sharing(services, name):  # claiming locks their rows
        schedule.enrol(services, services.feeds[other][1])
    with suppress(ClaimLost), holding(services, name) as token:
        return _Turn(services, name, token, by_hand).take(passed) if token else None
    return None


class _Turn(Escort):
    def __init__(self, services: Services, name: str, token: str, by_hand: bool) -> None:
        self._services, self._token, self._by_hand = services, token, by_hand
        self._resource, self._feed = services.feeds[name]
        self._was = feed_queries.states(services.connection, [name])[name]
        self._began = backend_of(services.connection).now()
        self._is_scheduled = not by_hand and (self._was.due_at or float("inf")) <= self._began.timestamp()
        self._earlier = holding_up(services, name)
        self._outcome = Outcome(waits_for=self._earlier)
        self._taking: tuple[str, Taken] | None = None

    def take(self, passed: Collection[str]) -> Outcome:
        feed = self._feed
        if self._earlier and self._earlier.working:
            return self._outcome
        if not (self._by_hand or self._was.is_due(self._began.timestamp())):
            return self._outcome  # another worker has just had this turn
        try:
            with closing(
                source_at(feed.scheme, str(feed.source), feed.options, feed.timeout_seconds)
            ) as source:
                if not self._earlier:
                    self._look(source, passed)
                elif source.has_listing:
                    self._count_queue(source)
        except Unreachable as error:
            self._fall_short(UNREADABLE, joined([Message("The source cannot be read."), str(error)]))
        except (Refused, SetupError) as error:
            self._fall_short(UNREADABLE, joined([Message("A file could not be taken."), str(error)]))
        except Exception as error:
            if isinstance(error, ClaimLost) or is_transient(error):
                raise
            log_failure(None, f"the feed {feed.name} failed", error)
            self._fall_short(UNREADABLE, _UNEXPECTED)
        if self._outcome.upload is None:
            self._services.session().rollback()
            with self._services.writing() as connection:
                self.alongside(connection)
                self._conclude(connection)
        return self._outcome

    def _fall_short(self, error_kind: str, message: str) -> None:
        self._outcome = Outcome(error_kind=error_kind, message=message, waits_for=self._earlier)
        self._taking = None

    def _candidates(self, source: Source) -> list[tuple[Entry, Taken | None]]:
        """List the files that may be new, oldest first, each with what was last taken under its name."""
        known = feed_queries.taken(self._services.connection, self._feed.name)
        imported = feed_queries.imported_files(self._services.connection, self._feed.name)
        self._services.session().rollback()  # a fetch may be long
        taken = {entry: known.get(feed_queries.key_of(entry.name)) for entry in source.entries()}
        unproved = [
            entry for entry, was in taken.items() if not (was and was.stamp and was.stamp == entry.stamp)
        ]
        return [(entry, taken[entry]) for entry in oldest_first(unproved, imported, is_sync=self._feed.sync)]

    def _count_queue(self, source: Source) -> None:
        for entry, was in self._candidates(source):
            with tempfile.TemporaryFile() as copy, suppress(Changing):
                if was and was.file_hash == self._fetch(source, entry, copy)[0]:
                    continue
            self._outcome.queued += 1

    def _look(self, source: Source, passed: Collection[str]) -> None:
        listed_at = time.time()
        candidates = [(entry, was) for entry, was in self._candidates(source) if entry.name not in passed]
        # A file that was taken too young for a stamp has most likely not changed, so it is not counted.
        queued = sum(not was or bool(was.stamp) for _, was in candidates)
        for position, (entry, was) in enumerate(candidates, 1):
            queued -= not was or bool(was.stamp)
            self._outcome = Outcome(entry=entry, has_more=position < len(candidates), queued=queued)
            age = float("inf") if entry.modified is None else listed_at - entry.modified
            try:
                if self._feed.settle_seconds and age < self._feed.settle_seconds:
                    raise Changing
                if self._take(source, entry, was, entry.stamp if age > _COARSEST_CLOCK else None):
                    return
            except Changing:  # the files after it wait too, to keep their order
                said = Message(
                    "{name} has only just changed, so it is left for next time.", name=quoted(entry.filename)
                )
                self._fall_short(SETTLING, said)
                return
        self._outcome = Outcome()
        if self._is_overdue():
            self._fall_short(OVERDUE, Message("No new file has come."))

    def _fetch(self, source: Source, entry: Entry, copy: IO[bytes]) -> tuple[str, int]:
        """Copy the file unless it is too large, and return its digest and size."""
        most_bytes = self._services.settings.limits.file_bytes
        if (size := entry.size or 0) <= most_bytes:
            source.copy(entry, copy, most_bytes)
            size = copy.tell()
        copy.seek(0)
        if size > most_bytes:
            return f"{entry.size} bytes", size
        return hashlib.file_digest(cast(BufferedIOBase, copy), "sha256").hexdigest(), size

    def _take(self, source: Source, entry: Entry, was: Taken | None, stamp: str | None) -> bool:
        services, limits = self._services, self._services.settings.limits
        with tempfile.TemporaryFile() as copy:
            digest, size = self._fetch(source, entry, copy)
            if was and was.file_hash == digest:
                with services.writing() as connection:
                    self.alongside(connection)
                    feed_queries.note_taken(connection, self._feed.name, entry.name, Taken(digest, stamp))
                return False
            self._taking, submission = (entry.name, Taken(digest, stamp)), self._submission(entry)
            try:
                if size > limits.file_bytes:
                    raise Refused(str(too_large(limits)), "file")
                self._outcome.upload = receive(services, submission, cast(BinaryIO, copy), self)
            except Refused as refusal:
                if refusal.field != "file":
                    raise
                self._outcome.upload = turn_away(services, submission, size, str(refusal), self)
        return True

    def _submission(self, entry: Entry) -> Submission:
        feed = self._feed
        return Submission(
            self._resource.name,
            feed.actor,
            entry.filename,
            channel="feed",
            mode=feed.mode,
            params=named_values(feed.params, "params"),
            reading=parse_reading({"profile": feed.profile, "keep": feed.keep}),
            auto_accept=ACCEPTS[feed.accept],
            sync=feed.sync,
            feed=feed.name,
            feed_path=storable(file_of(entry).path),
            feed_modified=entry.modified,
        )

    def _is_overdue(self) -> bool:
        """A file that came in the later half of the time between two runs was this run's."""
        if not (self._is_scheduled and self._was.due_at):
            return self._was.error_kind == OVERDUE
        due = datetime.fromtimestamp(self._was.due_at, UTC)
        patience = max(
            (due - (self._feed.run_before(due) or due)) / 2, timedelta(hours=self._feed.overdue_hours)
        )
        return self._was.file_at is None or self._began - self._was.file_at > patience

    def alongside(self, connection: Connection) -> None:
        feed_queries.renew(connection, self._feed.name, self._token, self._services.settings.lease_seconds)

    def on_arrival(self, connection: Connection) -> None:
        """With the upload's last part, so that a kill leaves the file either taken or not."""
        assert self._taking is not None
        feed_queries.note_taken(connection, self._feed.name, *self._taking)
        self._conclude(connection)

    def _conclude(self, connection: Connection) -> None:
        feed, was, outcome, now = self._feed, self._was, self._outcome, backend_of(connection).now()
        values: dict[str, Any] = {"run_at": now, "error_kind": outcome.error_kind, "message": outcome.message}
        if outcome.error_kind != UNREADABLE:
            values["queued"] = outcome.queued
        if self._taking:
            values["file_at"] = now
        if self._earlier:  # the run stays due, and is made once that upload has ended
            feed_queries.change(connection, feed.name, **values, **self._remind_of(self._earlier, now))
            return
        if self._is_scheduled:
            values["due_at"] = schedule.next_due(self._services, feed)
        asked_meanwhile = feed_queries.states(connection, [feed.name])[feed.name].again_at != was.again_at
        if not (self._by_hand or asked_meanwhile):
            delay = self._seconds_until_again()
            values["again_at"] = None if delay is None else now.timestamp() + delay
        is_news = outcome.error_kind != was.error_kind or not was.told_at or now - was.told_at > _REMINDER
        if outcome.error_kind in (UNREADABLE, OVERDUE) and is_news:
            log.warning("feed=%s %s", feed.name, outcome.message)
            self._services.outbox.queue_feed_error(self._services, feed, outcome.error_kind, outcome.message)
            values["told_at"] = now
        feed_queries.change(connection, feed.name, **values)

    def _remind_of(self, earlier: Upload, now: datetime) -> dict[str, datetime]:
        """Notify once a day that a forgotten upload holds up this feed. Return the change to its state."""
        if now - max(earlier.moved_at, self._was.told_at or earlier.moved_at) <= _REMINDER:
            return {}
        said = Message("An upload has waited for a person for more than a day, so no later file is taken.")
        log.warning("feed=%s %s", self._feed.name, said)
        self._services.outbox.queue_feed_error(self._services, self._feed, HELD_UP, said)
        return {"told_at": now}

    def _seconds_until_again(self) -> float | None:
        if self._outcome.error_kind == SETTLING:
            return max(1, self._feed.settle_seconds)
        if self._outcome.error_kind == UNREADABLE and self._feed.schedule:
            return _RETRY_SECONDS
        return 0 if self._outcome.has_more else None
