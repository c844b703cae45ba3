"""Which feeds are due. A time that was missed comes once, however often it was missed."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from importer.schema.feed import Feed
from importer.steps.runtime.services import Site
from importer.store import feeds
from importer.store.backends import backend_of
from importer.store.feeds import ARRIVING, FeedState
from importer.store.upload_state import Upload


def next_due(site: Site, feed: Feed) -> float | None:
    moment = feed.run_after(backend_of(site.connection).now())
    return moment.timestamp() if moment else None


def enrol(site: Site, feed: Feed, state: FeedState | None = None) -> FeedState:
    """See that the feed has its row, and a time that follows from its present schedule."""
    if not (state or feeds.states(site.connection, [feed.name])):
        with suppress(IntegrityError), site.writing() as connection:  # another process came first
            feeds.add(connection, feed.name)
    state = state or feeds.states(site.connection, [feed.name])[feed.name]
    if state.timetable != feed.timetable:
        with site.writing() as connection:
            state = feeds.states(connection, [feed.name], lock=True)[feed.name]
            if state.timetable != feed.timetable:
                state.timetable, state.due_at = feed.timetable, next_due(site, feed)
                feeds.change(connection, feed.name, timetable=state.timetable, due_at=state.due_at)
    return state


def holding_up(site: Site, name: str) -> Upload | None:
    """The upload that must end first, so that each file is judged against what the one before it wrote."""
    return next(
        (each for each in feeds.open_uploads(site.connection, name) if each.status not in ARRIVING), None
    )


def due(site: Site) -> list[str]:
    if not site.feeds:
        return []
    known, now = feeds.states(site.connection, site.feeds), backend_of(site.connection).now().timestamp()
    states = [enrol(site, feed, known.get(name)) for name, (_, feed) in site.feeds.items()]
    return [
        state.name
        for state in states
        if state.is_due(now) and not state.is_held(now) and not holding_up(site, state.name)
    ]


def ask_for_a_run(site: Site, feed: Feed) -> None:
    enrol(site, feed)
    with site.writing() as connection:
        feeds.change(connection, feed.name, again_at=backend_of(connection).clock())
