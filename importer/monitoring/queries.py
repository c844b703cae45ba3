"""Read the installation's figures from Importer's tables. Nothing here writes, or waits for a lock."""

import math
from collections import Counter
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, case, func, select

from importer.db.backends import backend_of
from importer.db.tables import chunks, deliveries, uploads
from importer.notifications.queries import SENT
from importer.uploads import queries as upload_queries
from importer.uploads.queries import IS_NO_PART
from importer.uploads.upload import ROW_OUTCOMES, WORKING
from importer.worker.planning import PHASES

_NEEDING_A_WORKER = [status for status in WORKING if status not in ("pending", "uploading")]
_RANGE = 250  # the upload ids that are added up together
# For each range of ids, by its first id: the state that its uploads were in, and their rows by outcome.
_range_totals = WeakKeyDictionary[Engine, dict[int, tuple[object, Counter[str]]]]()


def uploads_by_status(connection: Connection) -> Counter[str]:
    query = select(uploads.c.status, func.count()).where(IS_NO_PART).group_by(uploads.c.status)
    return Counter({row[0]: row[1] for row in connection.execute(query)})


def rows_by_outcome(connection: Connection) -> Counter[str]:
    """Add up the outcomes of all uploads, as their summaries give them.

    That needs each upload's tally, which is slow to load. So the totals of each range of ids are cached, and
    loaded again only when the database shows that one of those uploads has changed.
    """
    cached, current = _range_totals.get(connection.engine, {}), {}
    for first_id, state in _range_states(connection).items():
        if first_id in cached and cached[first_id][0] == state:
            current[first_id] = cached[first_id]
        else:
            current[first_id] = state, _add_up_range(connection, first_id)
    _range_totals[connection.engine] = current
    return sum((totals for _, totals in current.values()), Counter())


def _range_states(connection: Connection) -> dict[int, set[tuple[object, ...]]]:
    """Describe each range of uploads by figures that change whenever one of its uploads does."""
    counters = [uploads.c[name] for name in ("id", "revision", *ROW_OUTCOMES)]
    first_id = (uploads.c.id - uploads.c.id % _RANGE).label("first_id")
    listed = select(first_id, uploads.c.status, uploads.c.moved_at, *counters).subquery().c
    figures = [func.max(listed.moved_at), *(func.sum(listed[counter.name]) for counter in counters)]
    query = select(listed.first_id, listed.status, *figures).group_by(listed.first_id, listed.status)
    states: dict[int, set[tuple[object, ...]]] = {}
    for row in connection.execute(query):
        states.setdefault(row.first_id, set()).add(tuple(row))
    return states


def _add_up_range(connection: Connection, first_id: int) -> Counter[str]:
    totals = Counter[str]()
    in_range = uploads.c.id.between(first_id, first_id + _RANGE - 1)
    for upload in upload_queries.newest(connection, in_range, IS_NO_PART, limit=_RANGE):
        counts = upload.counts
        totals.update({outcome: counts.get(outcome, 0) for outcome in ROW_OUTCOMES})
    return totals


def longest_wait(connection: Connection) -> float:
    """Return the seconds for which the oldest waiting chunk has waited, or 0 if none waits.

    A chunk waits from when it fell due, when its worker's lease ended, or when its upload last advanced,
    whichever is latest. So a long import that is advancing does not count as a long wait, and neither does a
    paused one. An upload that needs a worker to plan its chunks waits too.
    """
    due_times = _due_times(connection)
    has_work = uploads.c.status.in_(_NEEDING_A_WORKER) | uploads.c.id.in_(due_times)
    query = select(uploads.c.id, uploads.c.bundle_id, uploads.c.status, uploads.c.moved_at).where(has_work)
    # A bundle's parts take turns, so they wait as one, and not at all while the bundle is paused.
    listed = connection.execute(query).all()
    active = {upload.id for upload in listed if upload.bundle_id is None}
    wholes: dict[int, list[Any]] = {}
    for upload in listed:
        if (whole_id := upload.bundle_id or upload.id) in active or upload.status not in WORKING:
            wholes.setdefault(whole_id, []).append(upload)
    waiting_since = [
        max(
            min((due_times[upload.id] for upload in whole if upload.id in due_times), default=0),
            *(upload.moved_at.timestamp() for upload in whole),
        )
        for whole in wholes.values()
    ]
    now = backend_of(connection).now().timestamp()
    return max(0.0, now - min(waiting_since, default=now))


def _due_times(connection: Connection) -> dict[int, float]:
    """Return the earliest time from which a worker may take one of each upload's chunks, by upload id."""
    due_at = case((chunks.c.state == "running", chunks.c.lease_until), else_=chunks.c.not_before)
    query = (
        select(uploads.c.id, uploads.c.status, chunks.c.kind, func.min(due_at))
        .join_from(chunks, uploads, chunks.c.upload_id == uploads.c.id)
        .where(chunks.c.state.in_(("waiting", "running")), uploads.c.purged_at.is_(None))
        .group_by(uploads.c.id, uploads.c.status, chunks.c.kind)
    )
    earliest: dict[int, float] = {}
    for upload_id, status, kind, time in connection.execute(query):
        if kind in ("announce", *PHASES.get(status, ())):
            earliest[upload_id] = min(time or 0, earliest.get(upload_id, math.inf))
    return earliest


def last_feed_imports(connection: Connection) -> dict[str, datetime]:
    """Return when each feed's latest import began, among those that finished and were not all failures."""
    took_effect = uploads.c.created + uploads.c.updated + uploads.c.unchanged + uploads.c.retired > 0
    query = (
        select(uploads.c.feed, func.max(uploads.c.accepted_at))
        .where(uploads.c.feed.is_not(None), uploads.c.status == "processed", took_effect)
        .group_by(uploads.c.feed)
    )
    return {row[0]: row[1] for row in connection.execute(query)}


def undelivered_notifications(connection: Connection) -> Counter[tuple[str, str]]:
    """Count the notifications that have not been sent, by their kind and state."""
    groups = (deliveries.c.kind, deliveries.c.state)
    query = select(*groups, func.count()).where(deliveries.c.state != SENT).group_by(*groups)
    return Counter({(kind, state): count for kind, state, count in connection.execute(query)})
