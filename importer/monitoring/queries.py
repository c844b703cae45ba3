"""Read the installation's figures from Importer's tables. Nothing here writes, or waits for a lock."""

from collections import Counter
from datetime import datetime
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, case, func, select

from importer.db.backends import backend_of
from importer.db.tables import chunks, deliveries, uploads
from importer.notifications.queries import SENT
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads.upload import OUTCOMES, WORKING
from importer.worker.planning import PHASES

_RANGE = 250  # the upload ids that are added up together
# For each range of ids, by its first id: the state that its uploads were in, and their rows by outcome.
_range_totals = WeakKeyDictionary[Engine, dict[int, tuple[object, Counter[str]]]]()


def uploads_by_status(connection: Connection) -> Counter[str]:
    query = select(uploads.c.status, func.count()).group_by(uploads.c.status)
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
    counters = [uploads.c[name] for name in ("id", "revision", *OUTCOMES)]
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
    for upload in upload_queries.newest(connection, in_range, limit=_RANGE):
        counts = upload.counts
        totals.update({outcome: counts[outcome] for outcome in OUTCOMES})
    return totals


def longest_wait(services: Services) -> float:
    """Return the seconds for which the oldest waiting chunk has waited, or 0 if none waits.

    A chunk waits from when it fell due, when its worker's lease ended, or when its upload last advanced,
    whichever is latest. So a long import that is advancing does not count as a long wait, and neither does a
    paused one. An upload that needs a worker to plan its chunks waits too.
    """
    connection = services.connection
    free_at = case((chunks.c.state == "running", chunks.c.lease_until), else_=chunks.c.not_before)
    open_chunks = (
        select(uploads.c.id, uploads.c.status, uploads.c.moved_at, chunks.c.kind, func.min(free_at))
        .join_from(chunks, uploads, chunks.c.upload_id == uploads.c.id)
        .where(chunks.c.state.in_(("waiting", "running")), uploads.c.purged_at.is_(None))
        .group_by(uploads.c.id, uploads.c.status, uploads.c.moved_at, chunks.c.kind)
    )
    waiting_since, with_chunks = [], set()
    for upload_id, status, moved_at, kind, due_at in connection.execute(open_chunks):
        if kind in ("announce", *PHASES.get(status, ())):
            with_chunks.add(upload_id)
            waiting_since.append(max(moved_at.timestamp(), due_at or 0))
    needs_worker = uploads.c.status.in_(
        [status for status in WORKING if status not in ("pending", "uploading")]
    )
    for upload_id, moved_at in connection.execute(
        select(uploads.c.id, uploads.c.moved_at).where(needs_worker)
    ):
        if upload_id not in with_chunks:
            waiting_since.append(moved_at.timestamp())
    now = backend_of(connection).now().timestamp()
    return max(0.0, now - min(waiting_since, default=now))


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
