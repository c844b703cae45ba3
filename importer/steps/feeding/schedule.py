"""Which feeds are due. A time that was missed comes once, however often it was missed."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from importer.schema.feed import Feed
from importer.steps.runtime.feed_turns import feeds_sharing, holding_up
from importer.steps.runtime.services import Site
from importer.store import feeds
from importer.store.backends import backend_of
from importer.store.feeds import FeedState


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


def due(site: Site) -> list[str]:
    """Return the feeds to run now. Of those that share a table, it is the one that has been due longest."""
    if not site.feeds:
        return []
    known, now = feeds.states(site.connection, site.feeds), backend_of(site.connection).now().timestamp()
    states = [enrol(site, feed, known.get(name)) for name, (_, feed) in site.feeds.items()]
    busy, chosen = {state.name for state in states if state.is_held(now)}, []
    for state in sorted(states, key=lambda state: state.next_at or 0):
        if state.is_due(now) and busy.isdisjoint(feeds_sharing(site, state.name)):
            earlier = holding_up(site, state.name)
            if not earlier or (not earlier.working and should_count_queue(site, state, now)):
                chosen.append(state.name)
                busy.add(state.name)
    return chosen


def should_count_queue(site: Site, state: FeedState, now: float) -> bool:
    """Say whether a feed that is held up has been asked or scheduled to run since it last looked."""
    if state.run_at is None or state.was_asked(now):
        return True
    scheduled = site.feeds[state.name][1].run_after(state.run_at)
    return scheduled is not None and scheduled.timestamp() <= now


def ask_for_a_run(site: Site, feed: Feed) -> None:
    enrol(site, feed)
    with site.writing() as connection:
        feeds.change(connection, feed.name, again_at=backend_of(connection).clock())
