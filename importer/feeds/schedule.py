"""Work out when each feed is due, and report its last poll, its next poll and what it waits for.

A scheduled time that was missed leads to one poll, however many times were missed.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy.exc import IntegrityError

from importer.db.backends import backend_of
from importer.feeds import queries as feed_queries
from importer.feeds.declaration import Feed
from importer.feeds.queries import FeedState
from importer.feeds.shared_table import blocking_upload, feeds_sharing
from importer.i18n.messages import Message, counted, joined
from importer.resources.resource import Resource
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads.acceptance import why_it_waits
from importer.uploads.summary import message
from importer.uploads.upload import Upload

_RECENT_UPLOADS = 5


def next_due(services: Services, feed: Feed) -> float | None:
    moment = feed.run_after(backend_of(services.connection).now())
    return moment.timestamp() if moment else None


def ensure_registered(services: Services, feed: Feed, state: FeedState | None = None) -> FeedState:
    """Make sure that the feed has a row, with a due time from its current schedule, and return its state."""
    if not (state or feed_queries.states(services.connection, [feed.name])):
        with (
            suppress(IntegrityError),
            services.write_transaction() as connection,
        ):  # another process came first
            feed_queries.add(connection, feed.name)
    state = state or feed_queries.states(services.connection, [feed.name])[feed.name]
    if state.timetable != feed.timetable:
        with services.write_transaction() as connection:
            state = feed_queries.states(connection, [feed.name], lock=True)[feed.name]
            if state.timetable != feed.timetable:
                state.timetable, state.due_at = feed.timetable, next_due(services, feed)
                feed_queries.change(connection, feed.name, timetable=state.timetable, due_at=state.due_at)
    return state


def due(services: Services) -> list[str]:
    """Return the feeds to poll now. Of the feeds that share a table, only the longest overdue is chosen."""
    if not services.feeds:
        return []
    known = feed_queries.states(services.connection, services.feeds)
    now = backend_of(services.connection).now().timestamp()
    states = [
        ensure_registered(services, feed, known.get(name)) for name, (_, feed) in services.feeds.items()
    ]
    busy, chosen = {state.name for state in states if state.is_held(now)}, []
    for state in sorted(states, key=lambda state: state.next_at or 0):
        if state.is_due(now) and busy.isdisjoint(feeds_sharing(services, state.name)):
            earlier = blocking_upload(services, state.name)
            if not earlier or (not earlier.working and should_count_queue(services, state, now)):
                chosen.append(state.name)
                busy.add(state.name)
    return chosen


def should_count_queue(services: Services, state: FeedState, now: float) -> bool:
    """Say whether a feed that is held up has been asked or scheduled to poll since it last did."""
    if state.run_at is None or state.was_asked(now):
        return True
    scheduled = services.feeds[state.name][1].run_after(state.run_at)
    return scheduled is not None and scheduled.timestamp() <= now


def ask_for_a_run(services: Services, feed: Feed) -> None:
    """Make the feed due now, outside its schedule."""
    ensure_registered(services, feed)
    with services.write_transaction() as connection:
        feed_queries.change(connection, feed.name, again_at=backend_of(connection).clock())


@dataclass
class FeedStatus:
    """A feed's status, as the Feeds page and the commands show it."""

    resource: Resource
    feed: Feed
    state: FeedState
    next_run: datetime | None
    is_busy: bool  # its status will change without a person's action
    is_held_up: bool  # by an upload that waits for a person
    waiting: Upload | None  # that upload
    why: str
    recent: list[Upload]


def feed_status(services: Services, name: str) -> FeedStatus:
    (resource, feed), connection = services.feeds[name], services.connection
    state = feed_queries.states(connection, [name]).get(name) or FeedState(name)
    now = backend_of(connection).now()
    if state.timetable != feed.timetable:  # no worker has seen this schedule yet
        following = feed.run_after(now)
        state.due_at = following.timestamp() if following else None
    own: dict[str, Any] = {"feed": name, "resource": resource.name, "tenant": feed.tenant_text}
    earlier = blocking_upload(services, name)
    is_held_up = earlier is not None and not earlier.working
    # Another tenant's upload can hold up a feed of a shared table, but may not be shown.
    waiting = earlier if is_held_up and earlier and earlier.tenant == feed.tenant_text else None
    seconds = now.timestamp()
    is_running = state.is_held(seconds) or (
        state.was_asked(seconds)
        if is_held_up
        else state.is_due(seconds) or bool(earlier and earlier.feed == name)
    )
    return FeedStatus(
        resource,
        feed,
        state,
        next_run=None if state.next_at is None else datetime.fromtimestamp(state.next_at, UTC),
        is_busy=is_running,
        is_held_up=is_held_up,
        waiting=waiting,
        why=joined([_why_held_up(services, name, waiting), describe_queue(state.queued)])
        if is_held_up
        else "",
        recent=upload_queries.newest(connection, limit=_RECENT_UPLOADS, **own),
    )


def _why_held_up(services: Services, name: str, waiting: Upload | None) -> str:
    if waiting is None or waiting.feed != name:
        return Message("Another feed of the same table has a file that waits, and the two take turns.")
    return joined(
        [why_it_waits(services, waiting) or message(waiting), Message("Later files wait for this one.")]
    )


def describe_queue(count: int) -> str:
    if not count:
        return ""
    return counted(count, "{count:,} file is queued behind it.", "{count:,} files are queued behind it.")
