"""Poll a feed: claim it, list its source, and take the first new file as an upload."""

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
from importer.feeds.queries import HELD_UP, OVERDUE, SETTLING, UNREADABLE, TakenFile
from importer.feeds.shared_table import blocking_upload, feeds_sharing
from importer.feeds.sources import Changing, Entry, FeedSource, Unreachable, source_at
from importer.formats import too_large
from importer.i18n.messages import Message, joined
from importer.logs import log, log_failure
from importer.mapping.option_parsing import parse_named_values, parse_upload_options
from importer.services import Services
from importer.text import quoted
from importer.uploads.receive import StorageHooks, receive, record_refused_file
from importer.uploads.submission import Submission
from importer.uploads.upload import Upload
from importer.worker.leases import ClaimLost

_RETRY_SECONDS = 300
_REMINDER_INTERVAL = timedelta(days=1)
# A file can change twice within one tick of a coarse clock. So the stamp of a file younger than this does not
# prove later that the file is unchanged.
_COARSEST_CLOCK_SECONDS = 2
_UNEXPECTED = Message("The application met an error. Its log has the details.")


@contextmanager
def claiming_feed(services: Services, name: str) -> Iterator[str | None]:
    """Claim the feed, and renew its lease during the block.

    Yield the claim's token, or None if another process holds this feed or another feed of the same table.
    """
    lease, sharing = services.settings.lease_seconds, feeds_sharing(services, name)
    with services.write_transaction() as connection:
        token = feed_queries.claim(connection, name, sharing, lease)
    if token is None:
        yield None
        return
    ended = threading.Event()

    def keep_alive() -> None:
        while not ended.wait(lease / 3):
            with suppress(SQLAlchemyError, ClaimLost), services.engine.begin() as connection:
                feed_queries.renew(connection, name, token, lease)

    heartbeat = threading.Thread(target=keep_alive, name="importer-feed-lease", daemon=True)
    heartbeat.start()
    try:
        _delete_partial_uploads(services, name, token)
        yield token
    finally:
        ended.set()
        services.session().rollback()
        heartbeat.join()
        with services.write_transaction() as connection:
            feed_queries.release(connection, name, token)


def _delete_partial_uploads(services: Services, name: str, token: str) -> None:
    """Delete any half-stored file that a dead process left.

    It was not recorded as taken, so it comes again.
    """
    while True:
        with services.write_transaction() as connection:
            feed_queries.renew(connection, name, token, services.settings.lease_seconds)
            partial_uploads = [
                upload
                for upload in feed_queries.open_uploads(connection, name)
                if upload.status in feed_queries.ARRIVING
            ]
            if not partial_uploads:
                return
            if not retention.delete_batch(connection, partial_uploads[0].id, retention.ALL_PARTS):
                retention.delete_unreceived(connection, partial_uploads[0].id)


@dataclass
class PollResult:
    """The result of one poll."""

    upload: Upload | None = None
    entry: Entry | None = None  # the file that the upload was made from
    has_more: bool = False
    error_kind: str | None = None
    message: str = ""
    waits_for: Upload | None = None  # an unfinished upload, because of which no file was taken
    queued: int = 0  # new files that were seen and not taken


def poll_feed(
    services: Services, name: str, *, by_hand: bool = False, passed: Collection[str] = ()
) -> PollResult | None:
    """Take the feed's oldest new file, leaving out the names in `passed`.

    Return None if another process holds the feed. A poll `by_hand` leaves the schedule alone.
    """
    for other in feeds_sharing(services, name):  # claiming locks their rows
        schedule.ensure_registered(services, services.feeds[other][1])
    with suppress(ClaimLost), claiming_feed(services, name) as token:
        return _Poll(services, name, token, by_hand).run(passed) if token else None
    return None


class _Poll(StorageHooks):
    """One poll of a claimed feed. It is also the hooks that `receive` calls while it stores the file."""

    def __init__(self, services: Services, name: str, token: str, by_hand: bool) -> None:
        self._services, self._token, self._by_hand = services, token, by_hand
        self._resource, self._feed = services.feeds[name]
        self._state_before = feed_queries.states(services.connection, [name])[name]
        self._began = backend_of(services.connection).now()
        self._is_scheduled = (
            not by_hand and (self._state_before.due_at or float("inf")) <= self._began.timestamp()
        )
        self._blocking_upload = blocking_upload(services, name)
        self._outcome = PollResult(waits_for=self._blocking_upload)
        self._taking: tuple[str, TakenFile] | None = None

    def run(self, passed: Collection[str]) -> PollResult:
        feed = self._feed
        if self._blocking_upload and self._blocking_upload.working:
            return self._outcome
        if not (self._by_hand or self._state_before.is_due(self._began.timestamp())):
            return self._outcome  # another worker has just made this poll
        try:
            with closing(
                source_at(feed.scheme, str(feed.source), feed.options, feed.timeout_seconds)
            ) as source:
                if not self._blocking_upload:
                    self._take_first_new_file(source, passed)
                elif source.has_listing:
                    self._count_queue(source)
        except Unreachable as error:
            self._record_error(UNREADABLE, joined([Message("The source cannot be read."), str(error)]))
        except (Refused, SetupError) as error:
            self._record_error(UNREADABLE, joined([Message("A file could not be taken."), str(error)]))
        except Exception as error:
            if isinstance(error, ClaimLost) or is_transient(error):
                raise
            log_failure(None, f"the feed {feed.name} failed", error)
            self._record_error(UNREADABLE, _UNEXPECTED)
        if self._outcome.upload is None:
            self._services.session().rollback()
            with self._services.write_transaction() as connection:
                self.in_each_transaction(connection)
                self._save_outcome(connection)
        return self._outcome

    def _record_error(self, error_kind: str, message: str) -> None:
        self._outcome = PollResult(error_kind=error_kind, message=message, waits_for=self._blocking_upload)
        self._taking = None

    def _candidates(self, source: FeedSource) -> list[tuple[Entry, TakenFile | None]]:
        """List the files that may be new, oldest first, each with what was last taken under its name."""
        known = feed_queries.taken_files(self._services.connection, self._feed.name)
        imported = feed_queries.imported_files(self._services.connection, self._feed.name)
        self._services.session().rollback()  # a fetch may be long
        taken = {entry: known.get(feed_queries.hash_of_name(entry.name)) for entry in source.entries()}
        maybe_new = [
            entry
            for entry, previous in taken.items()
            if not (previous and previous.stamp and previous.stamp == entry.stamp)
        ]
        return [(entry, taken[entry]) for entry in oldest_first(maybe_new, imported, is_sync=self._feed.sync)]

    def _count_queue(self, source: FeedSource) -> None:
        """Count the new files that wait behind the unfinished upload, without taking any."""
        for entry, previous in self._candidates(source):
            with tempfile.TemporaryFile() as copy, suppress(Changing):
                if previous and previous.file_hash == self._fetch(source, entry, copy)[0]:
                    continue
            self._outcome.queued += 1

    def _take_first_new_file(self, source: FeedSource, passed: Collection[str]) -> None:
        """Take the oldest file whose bytes are new. If there is none, check whether a file is overdue."""
        listed_at = time.time()
        candidates = [
            (entry, previous) for entry, previous in self._candidates(source) if entry.name not in passed
        ]
        # A file that was taken too young for a stamp has most likely not changed, so it is not counted.
        queued = sum(not previous or bool(previous.stamp) for _, previous in candidates)
        for position, (entry, previous) in enumerate(candidates, 1):
            queued -= not previous or bool(previous.stamp)
            self._outcome = PollResult(entry=entry, has_more=position < len(candidates), queued=queued)
            age = float("inf") if entry.modified is None else listed_at - entry.modified
            try:
                if self._feed.settle_seconds and age < self._feed.settle_seconds:
                    raise Changing
                if self._take_if_new(
                    source, entry, previous, entry.stamp if age > _COARSEST_CLOCK_SECONDS else None
                ):
                    return
            except Changing:  # the files after it wait too, to keep their order
                message = Message(
                    "{name} has only just changed, so it is left for next time.", name=quoted(entry.filename)
                )
                self._record_error(SETTLING, message)
                return
        self._outcome = PollResult()
        if self._is_overdue():
            self._record_error(OVERDUE, Message("No new file has come."))

    def _fetch(self, source: FeedSource, entry: Entry, copy: IO[bytes]) -> tuple[str, int]:
        """Copy the file unless it is too large, and return its digest and size."""
        most_bytes = self._services.settings.limits.file_bytes
        if (size := entry.size or 0) <= most_bytes:
            source.copy(entry, copy, most_bytes)
            size = copy.tell()
        copy.seek(0)
        if size > most_bytes:
            return f"{entry.size} bytes", size
        return hashlib.file_digest(cast(BufferedIOBase, copy), "sha256").hexdigest(), size

    def _take_if_new(
        self, source: FeedSource, entry: Entry, previous: TakenFile | None, stamp: str | None
    ) -> bool:
        """Fetch a file and store it as an upload.

        Return False if its bytes were already taken under this name.
        """
        services, limits = self._services, self._services.settings.limits
        with tempfile.TemporaryFile() as copy:
            digest, size = self._fetch(source, entry, copy)
            if previous and previous.file_hash == digest:
                with services.write_transaction() as connection:
                    self.in_each_transaction(connection)
                    feed_queries.record_taken(
                        connection, self._feed.name, entry.name, TakenFile(digest, stamp)
                    )
                return False
            self._taking, submission = (entry.name, TakenFile(digest, stamp)), self._submission(entry)
            try:
                if size > limits.file_bytes:
                    raise Refused(str(too_large(limits)), "file")
                self._outcome.upload = receive(services, submission, cast(BinaryIO, copy), self)
            except Refused as refusal:
                if refusal.field != "file":
                    raise
                self._outcome.upload = record_refused_file(services, submission, size, str(refusal), self)
        return True

    def _submission(self, entry: Entry) -> Submission:
        feed = self._feed
        return Submission(
            self._resource.name,
            feed.actor,
            entry.filename,
            channel="feed",
            mode=feed.mode,
            params=parse_named_values(feed.params, "params"),
            reading=parse_upload_options({"profile": feed.profile, "keep": feed.keep}),
            auto_accept=ACCEPTS[feed.accept],
            sync=feed.sync,
            feed=feed.name,
            feed_path=storable(file_of(entry).path),
            feed_modified=entry.modified,
        )

    def _is_overdue(self) -> bool:
        """Say whether a scheduled poll should have found a file by now.

        A file that came in the later half of the time between two scheduled polls counts for this poll.
        """
        if not (self._is_scheduled and self._state_before.due_at):
            return self._state_before.error_kind == OVERDUE
        due = datetime.fromtimestamp(self._state_before.due_at, UTC)
        patience = max(
            (due - (self._feed.run_before(due) or due)) / 2, timedelta(hours=self._feed.overdue_hours)
        )
        return self._state_before.file_at is None or self._began - self._state_before.file_at > patience

    def in_each_transaction(self, connection: Connection) -> None:
        """Renew the lease, which raises ClaimLost if another process has taken the feed."""
        feed_queries.renew(connection, self._feed.name, self._token, self._services.settings.lease_seconds)

    def on_stored(self, connection: Connection) -> None:
        """Record the file as taken, in the transaction that completes its upload.

        A crash then leaves the file either taken and stored, or neither.
        """
        assert self._taking is not None
        feed_queries.record_taken(connection, self._feed.name, *self._taking)
        self._save_outcome(connection)

    def _save_outcome(self, connection: Connection) -> None:
        """Store the poll's result and the time of the next poll, and queue a notification of a new error."""
        feed, before, outcome, now = (
            self._feed,
            self._state_before,
            self._outcome,
            backend_of(connection).now(),
        )
        values: dict[str, Any] = {"run_at": now, "error_kind": outcome.error_kind, "message": outcome.message}
        if outcome.error_kind != UNREADABLE:
            values["queued"] = outcome.queued
        if self._taking:
            values["file_at"] = now
        if self._blocking_upload:  # the poll stays due, and is made once that upload has ended
            feed_queries.change(
                connection, feed.name, **values, **self._remind_of(self._blocking_upload, now)
            )
            return
        if self._is_scheduled:
            values["due_at"] = schedule.next_due(self._services, feed)
        asked_meanwhile = feed_queries.states(connection, [feed.name])[feed.name].again_at != before.again_at
        if not (self._by_hand or asked_meanwhile):
            delay = self._seconds_until_next_poll()
            values["again_at"] = None if delay is None else now.timestamp() + delay
        should_notify = (
            outcome.error_kind != before.error_kind
            or not before.told_at
            or now - before.told_at > _REMINDER_INTERVAL
        )
        if outcome.error_kind in (UNREADABLE, OVERDUE) and should_notify:
            log.warning("feed=%s %s", feed.name, outcome.message)
            self._services.outbox.queue_feed_error(self._services, feed, outcome.error_kind, outcome.message)
            values["told_at"] = now
        feed_queries.change(connection, feed.name, **values)

    def _remind_of(self, earlier: Upload, now: datetime) -> dict[str, datetime]:
        """Notify once a day that a forgotten upload holds up this feed. Return the change to its state."""
        if now - max(earlier.moved_at, self._state_before.told_at or earlier.moved_at) <= _REMINDER_INTERVAL:
            return {}
        message = Message("An upload has waited for a person for more than a day, so no later file is taken.")
        log.warning("feed=%s %s", self._feed.name, message)
        self._services.outbox.queue_feed_error(self._services, self._feed, HELD_UP, message)
        return {"told_at": now}

    def _seconds_until_next_poll(self) -> float | None:
        """Return the delay before an extra poll, outside the schedule, or None if none is needed."""
        if self._outcome.error_kind == SETTLING:
            return max(1, self._feed.settle_seconds)
        if self._outcome.error_kind == UNREADABLE and self._feed.schedule:
            return _RETRY_SECONDS
        return 0 if self._outcome.has_more else None
