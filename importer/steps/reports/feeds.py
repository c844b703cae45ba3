"""How each feed stands: its last and next run, and what it is waiting for."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from importer.messages import Message, joined
from importer.schema.feed import Feed
from importer.schema.resource import Resource
from importer.steps.reports.status_message import message
from importer.steps.runtime.acceptance import why_it_waits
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
    waiting: Upload | None
    why: str
    recent: list[Upload]


def standing(site: Site, name: str) -> Standing:
    (resource, feed), connection = site.feeds[name], site.connection
    state, now = feeds.states(connection, [name]).get(name) or FeedState(name), backend_of(connection).now()
    if state.timetable != feed.timetable:  # no worker has seen this schedule yet
        following = feed.run_after(now)
        state.due_at = following.timestamp() if following else None
    own: dict[str, Any] = {"feed": name, "resource": resource.name, "tenant": feed.tenant_text}
    unfinished = [each for each in feeds.open_uploads(connection, name) if each.tenant == feed.tenant_text]
    waiting = next((each for each in unfinished if not each.working), None)
    is_running = bool(unfinished) or state.is_held(now.timestamp()) or state.is_due(now.timestamp())
    return Standing(
        resource,
        feed,
        state,
        next_run=None if state.next_at is None else datetime.fromtimestamp(state.next_at, UTC),
        is_busy=is_running and not waiting,
        waiting=waiting,
        why=_why(site, waiting) if waiting else "",
        recent=uploads.newest(connection, limit=_RECENT, **own),
    )


def _why(site: Site, upload: Upload) -> str:
    return joined([why_it_waits(site, upload) or message(upload), Message("Later files wait for this one.")])
