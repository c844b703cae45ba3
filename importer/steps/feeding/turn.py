"""One turn of a feed: look at its source, and take the first new file."""

import hashlib
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, BinaryIO, cast

from sqlalchemy import Connection

from importer.errors import Refused, SetupError
from importer.logs import log, log_failure
from importer.messages import Message, joined
from importer.reading import too_large
from importer.schema.feed import ACCEPTS
from importer.schema.fields.strings import quoted
from importer.sources import Changing, Entry, Source, Unreachable, source_at
from importer.steps.feeding import schedule
from importer.steps.feeding.holding import holding
from importer.steps.intake.given import named_values
from importer.steps.intake.reading_options import parse_reading
from importer.steps.intake.receive import Escort, Submission, receive, turn_away
from importer.steps.runtime.services import Site
from importer.store import feeds
from importer.store.backends import backend_of, is_passing
from importer.store.chunks import ClaimLost
from importer.store.feeds import OVERDUE, SETTLING, UNREADABLE, Taken
from importer.store.upload_state import Upload

_RETRY_SECONDS = 300
_REMINDER = timedelta(days=1)
# A file can change twice within one tick of a coarse clock, so a younger stamp than this proves nothing.
_COARSEST_CLOCK = 2
_UNEXPECTED = Message("The application met an error. Its log has the details.")


@dataclass
class Outcome:
    upload: Upload | None = None
    entry: Entry | None = None  # the file that it was made from
    has_more: bool = False
    trouble: str | None = None
    message: str = ""
    waits_for: Upload | None = None  # an earlier upload, so the source was not looked at


def take_turn(site: Site, name: str, *, by_hand: bool = False, after: Entry | None = None) -> Outcome | None:
    """None if another process has the feed. A turn `by_hand` leaves the schedule alone."""
    schedule.enrol(site, site.feeds[name][1])
    with suppress(ClaimLost), holding(site, name) as token:
        return _Turn(site, name, token, by_hand).take(after) if token else None
    return None


class _Turn(Escort):
    def __init__(self, site: Site, name: str, token: str, by_hand: bool) -> None:
        self._site, self._token, self._by_hand = site, token, by_hand
        self._resource, self._feed = site.feeds[name]
        self._was = feeds.states(site.connection, [name])[name]
        self._began = backend_of(site.connection).now()
        self._is_scheduled = not by_hand and (self._was.due_at or float("inf")) <= self._began.timestamp()
        self._outcome = Outcome()
        self._taking: tuple[str, Taken] | None = None

    def take(self, after: Entry | None) -> Outcome:
        feed = self._feed
        if earlier := schedule.holding_up(self._site, feed.name):
            return Outcome(waits_for=earlier)
        if not (self._by_hand or self._was.is_due(self._began.timestamp())):
            return Outcome()  # another worker has just had this turn
        try:
            with closing(
                source_at(feed.scheme, str(feed.source), feed.options, feed.timeout_seconds)
            ) as source:
                self._look(source, after)
        except Unreachable as error:
            self._fall_short(UNREADABLE, joined([Message("The source cannot be read."), str(error)]))
        except (Refused, SetupError) as error:
            self._fall_short(UNREADABLE, joined([Message("A file could not be taken."), str(error)]))
        except Exception as error:
            if isinstance(error, ClaimLost) or is_passing(error):
                raise
            log_failure(None, f"the feed {feed.name} failed", error)
            self._fall_short(UNREADABLE, _UNEXPECTED)
        if self._outcome.upload is None:
            self._site.session().rollback()
            with self._site.writing() as connection:
                self.alongside(connection)
                self._conclude(connection)
        return self._outcome

    def _fall_short(self, trouble: str, message: str) -> None:
        self._outcome, self._taking = Outcome(trouble=trouble, message=message), None

    def _look(self, source: Source, after: Entry | None) -> None:
        known = feeds.taken(self._site.connection, self._feed.name)
        self._site.session().rollback()  # a fetch may be long
        listed_at = time.time()
        unproved = []
        for entry in source.entries():
            was = known.get(feeds.key_of(entry.name))
            is_unchanged = was and was.stamp and was.stamp == entry.stamp
            if not is_unchanged and (after is None or entry.place > after.place):
                unproved.append((entry, was))
        for position, (entry, was) in enumerate(unproved, 1):
            self._outcome = Outcome(entry=entry, has_more=position < len(unproved))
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

    def _take(self, source: Source, entry: Entry, was: Taken | None, stamp: str | None) -> bool:
        site, limits = self._site, self._site.settings.limits
        with tempfile.TemporaryFile() as copy:
            if (size := entry.size or 0) <= limits.file_bytes:
                source.copy(entry, copy, limits.file_bytes)
                size = copy.tell()
            copy.seek(0)
            is_too_large = size > limits.file_bytes
            digest = (
                f"{entry.size} bytes" if is_too_large else hashlib.file_digest(copy, "sha256").hexdigest()
            )
            if was and was.file_hash == digest:
                with site.writing() as connection:
                    self.alongside(connection)
                    feeds.note_taken(connection, self._feed.name, entry.name, Taken(digest, stamp))
                return False
            self._taking, submission = (entry.name, Taken(digest, stamp)), self._submission(entry)
            try:
                if is_too_large:
                    raise Refused(str(too_large(limits)), "file")
                self._outcome.upload = receive(site, submission, cast(BinaryIO, copy), self)
            except Refused as refusal:
                if refusal.field != "file":
                    raise
                self._outcome.upload = turn_away(site, submission, size, str(refusal), self)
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
            reading=parse_reading({"profile": feed.profile}),
            auto_accept=ACCEPTS[feed.accept],
            sync=feed.sync,
            feed=feed.name,
        )

    def _is_overdue(self) -> bool:
        """A file that came in the later half of the time between two runs was this run's."""
        if not (self._is_scheduled and self._was.due_at):
            return self._was.trouble == OVERDUE
        due = datetime.fromtimestamp(self._was.due_at, UTC)
        patience = max(
            (due - (self._feed.run_before(due) or due)) / 2, timedelta(hours=self._feed.overdue_hours)
        )
        return self._was.file_at is None or self._began - self._was.file_at > patience

    def alongside(self, connection: Connection) -> None:
        feeds.renew(connection, self._feed.name, self._token, self._site.settings.lease_seconds)

    def on_arrival(self, connection: Connection) -> None:
        """With the upload's last part, so that a kill leaves the file either taken or not."""
        assert self._taking is not None
        feeds.note_taken(connection, self._feed.name, *self._taking)
        self._conclude(connection)

    def _conclude(self, connection: Connection) -> None:
        feed, was, outcome, now = self._feed, self._was, self._outcome, backend_of(connection).now()
        values: dict[str, Any] = {"run_at": now, "trouble": outcome.trouble, "message": outcome.message}
        if self._taking:
            values["file_at"] = now
        if self._is_scheduled:
            values["due_at"] = schedule.next_due(self._site, feed)
        asked_meanwhile = feeds.states(connection, [feed.name])[feed.name].again_at != was.again_at
        if not (self._by_hand or asked_meanwhile):
            delay = self._seconds_until_again()
            values["again_at"] = None if delay is None else now.timestamp() + delay
        is_news = outcome.trouble != was.trouble or not was.told_at or now - was.told_at > _REMINDER
        if outcome.trouble in (UNREADABLE, OVERDUE) and is_news:
            log.warning("feed=%s %s", feed.name, outcome.message)
            self._site.outbox.note_trouble(self._site, feed, outcome.trouble, outcome.message)
            values["told_at"] = now
        feeds.change(connection, feed.name, **values)

    def _seconds_until_again(self) -> float | None:
        if self._outcome.trouble == SETTLING:
            return max(1, self._feed.settle_seconds)
        if self._outcome.trouble == UNREADABLE and self._feed.schedule:
            return _RETRY_SECONDS
        return 0 if self._outcome.has_more else None
