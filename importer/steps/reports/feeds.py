"""How each feed stands: its last and next run, and what it is waiting for."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from importer.messages import Message, counted, joined
from importer.schema.feed import Feed
from importer.schema.resource import Resource
from importer.steps.reports.status_message import message
from importer.steps.runtime.acceptance import why_it_waits
from importer.steps.runtime.feed_turns import holding_up
from importer.steps.runtime.services import Site
from importer.store import feeds, uploads
from importer.store.backends import backend_of
from importer.store.feeds import FeedState
from importer.store.upload_state import Upload

_RECENT = 5


@dataclass
class Standing:
    resource: Resource
    feed: Feed
    state: FeedState
    next_run: datetime | None
    is_busy: bool  # it will change without a person's doing
    is_held_up: bool  # by an upload that waits for a person
    waiting: Upload | None  # that upload
    why: str
    recent: list[Upload]


def standing(site: Site, name: str) -> Standing:
    (resource, feed), connection = site.feeds[name], site.connection
    state, now = feeds.states(connection, [name]).get(name) or FeedState(name), backend_of(connection).now()
    if state.timetable != feed.timetable:  # no worker has seen this schedule yet
        following = feed.run_after(now)
        state.due_at = following.timestamp() if following else None
    own: dict[str, Any] = {"feed": name, "resource": resource.name, "tenant": feed.tenant_text}
    earlier = holding_up(site, name)
    is_held_up = earlier is not None and not earlier.working
    # Another tenant's upload can hold up a feed of a shared table, but may not be shown.
    waiting = earlier if is_held_up and earlier and earlier.tenant == feed.tenant_text else None
    seconds = now.timestamp()
    is_running = state.is_held(seconds) or (
        state.was_asked(seconds)
        if is_held_up
        else state.is_due(seconds) or bool(earlier and earlier.feed == name)
    )
    return Standing(
        resource,
        feed,
        state,
        next_run=None if state.next_at is None else datetime.fromtimestamp(state.next_at, UTC),
        is_busy=is_running,
        is_held_up=is_held_up,
        waiting=waiting,
        why=joined([_why(site, name, waiting), describe_queue(state.queued)]) if is_held_up else "",
        recent=uploads.newest(connection, limit=_RECENT, **own),
    )


def _why(site: Site, name: str, waiting: Upload | None) -> str:
    if waiting is None or waiting.feed != name:
        return Message("Another feed of the same table has a file that waits, and the two take turns.")
    return joined(
        [why_it_waits(site, waiting) or message(waiting), Message("Later files wait for this one.")]
    )


def describe_queue(count: int) -> str:
    if not count:
        return ""
    return counted(count, "{count:,} file is queued behind it.", "{count:,} files are queued behind it.")
