"""Store an upload's work as chunks, and let one worker at a time claim each chunk.

A chunk has a kind, which names its step in `worker.loop.STEPS`, a span of rows, and a JSON `task` that holds
the step's arguments and checkpoint.

A worker claims a chunk in a short transaction. It then starts each work transaction by locking the chunk,
provided that the chunk is still running under the worker's token. So a slow worker keeps its chunk, and a
replaced worker can commit nothing. A silent worker loses its chunk when the lease ends, or sooner if the
liveness lock that its token names has been released.

To avoid deadlocks, a chunk's row is locked before its upload's row. Code that already holds the upload's row
skips locked chunks.
"""

import secrets
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Double, Integer, and_, bindparam, case, cast, func, select

from importer.db import documents
from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.db.conditions import unindexed
from importer.db.tables import chunks
from importer.worker.leases import ClaimLost, seconds_from_now

# A worker whose liveness lock is gone may only have lost a connection. It has this long to reconnect and
# renew its lease.
QUIET_SECONDS = 3.0

# These kinds of chunk run last first. Undo reverses the import's order, so that each unique value is free
# again by the time a record needs it back.
LAST_FIRST = ("restore", "delete", "reinstate", "parents")


@dataclass
class Claim:
    """A chunk as its worker claimed it."""

    id: int
    upload_id: int
    kind: str
    pass_number: int
    first_row: int
    last_row: int
    token: str  # the worker's liveness lock in hex, a hyphen, and a random part
    attempts: int  # times claimed
    lost: int  # times that its worker died or stalled, since the last checkpoint
    errors: int  # times that its step raised, since the last checkpoint
    task: dict[str, Any]
    claimed_at: float = field(default_factory=time.monotonic)  # when it was claimed

    @property
    def held(self) -> dict[str, Any]:
        """Return the parameters of `_IS_HELD`."""
        return {"held_id": self.id, "held_token": self.token}


# The chunk is still running under the claim. The state matters too: a commit whose acknowledgement was lost
# must not be replayed.
_IS_HELD = and_(
    chunks.c.id == bindparam("held_id"),
    unindexed(chunks.c.state == "running", chunks.c.token == bindparam("held_token")),
)
_CLAIM_COLUMNS = [chunks.c[name] for name in Claim.__dataclass_fields__ if name != "claimed_at"]
# These run for every chunk, and building a statement takes longer than running it.
_READ_CLAIM = select(*_CLAIM_COLUMNS).where(chunks.c.id == bindparam("id"))
_LOCK = select(chunks.c.id).where(_IS_HELD).with_for_update()
_UPDATE_HELD = chunks.update().where(_IS_HELD)
_COUNT_OPEN = (
    select(chunks.c.state, chunks.c.kind, func.count())
    .where(chunks.c.upload_id == bindparam("upload_id"), chunks.c.state.in_(("waiting", "running")))
    .group_by(chunks.c.state, chunks.c.kind)
)
_FIND_ANY = (
    select(chunks.c.id)
    .where(chunks.c.upload_id == bindparam("upload_id"))
    .where(chunks.c.state.in_(bindparam("states")), chunks.c.kind.in_(bindparam("kinds")))
    .limit(1)
)


class _TimedStatements:
    """The statements for every chunk that read the clock, which each backend spells in its own way."""

    def __init__(self, clock: ColumnElement[float]) -> None:
        lease_end = clock + bindparam("lease")
        due = (
            select(chunks.c.id)
            .filter_by(upload_id=bindparam("upload_id"), state="waiting", kind=bindparam("kind"))
            .where(chunks.c.not_before <= clock)
            .limit(1)
            .with_for_update(skip_locked=True)
        )
        self.first_due = due.order_by(chunks.c.first_row)
        self.last_due = due.order_by(chunks.c.id.desc())
        self.start = (
            chunks.update()
            .where(chunks.c.id == bindparam("due_id"))
            .values(state="running", lease_until=lease_end, attempts=chunks.c.attempts + 1)
        )
        self.checkpoint = _UPDATE_HELD.values(lost=0, errors=0, lease_until=lease_end)
        self.close = _UPDATE_HELD.values(
            token=None,
            seconds=func.coalesce(chunks.c.seconds, 0) + bindparam("elapsed", type_=Double),
            not_before=clock + bindparam("delay"),
            lost=chunks.c.lost + bindparam("more_lost"),
            errors=chunks.c.errors + bindparam("more_errors"),
        )


def _timed(connection: Connection) -> _TimedStatements:
    return _timed_for(type(backend_of(connection)))


@cache
def _timed_for(backend: type[Backend]) -> _TimedStatements:
    return _TimedStatements(backend.clock())


class OpenChunks(NamedTuple):
    """How many of an upload's chunks are unfinished, by kind.

    An expired lease counts as running: a slow worker that still holds its chunk also holds its slot.
    """

    waiting: Counter[str]
    running: Counter[str]

    def has(self, kind: str) -> bool:
        return kind in self.waiting or kind in self.running


def add(
    connection: Connection,
    upload_id: int,
    kind: str,
    spans: Iterable[tuple[int, int, dict[str, Any]]],
    *,
    pass_number: int = 0,
    delay: float = 0,
) -> None:
    """Add a waiting chunk for each (first row, last row, task)."""
    not_before = (
        connection.execute(select(backend_of(connection).clock())).scalar_one() + delay if delay else 0
    )
    shared = {"upload_id": upload_id, "kind": kind, "pass_number": pass_number, "not_before": not_before}
    if values := [
        shared | {"first_row": first, "last_row": last, "task": documents.dump(task)}
        for first, last, task in spans
    ]:
        connection.execute(chunks.insert(), values)


def _change_unlocked(connection: Connection, *conditions: ColumnElement[bool], **values: Any) -> int:
    """Update the matching chunks that no transaction has locked, and return how many there were."""
    unlocked_ids = connection.scalars(
        select(chunks.c.id).where(*conditions).with_for_update(skip_locked=True)
    ).all()
    if not unlocked_ids:
        return 0
    # The conditions are repeated for a connection in autocommit, whose locks have ended.
    return connection.execute(
        chunks.update().where(chunks.c.id.in_(unlocked_ids), unindexed(*conditions)).values(values)
    ).rowcount


def new_liveness_lock() -> int:
    """Choose the number of a database lock that a worker holds for as long as it lives."""
    return secrets.randbits(60)


def _has_lapsed(
    connection: Connection, lease: float, *conditions: ColumnElement[bool]
) -> ColumnElement[bool]:
    """Return the condition that a running chunk's lease has ended, or that its worker is gone."""
    backend = backend_of(connection)
    is_quiet = chunks.c.lease_until < backend.clock() + (lease - QUIET_SECONDS)
    tokens = connection.scalars(
        select(chunks.c.token).where(chunks.c.state == "running", is_quiet, *conditions)
    )
    dead_tokens = [
        token for token in tokens.all() if backend.is_liveness_lock_released(int(token.split("-")[0], 16))
    ]
    has_ended = chunks.c.lease_until < backend.clock()
    return has_ended | chunks.c.token.in_(dead_tokens) if dead_tokens else has_ended


def free_expired(connection: Connection, upload_id: int, lease: float) -> int:
    """Put an upload's chunks whose workers are gone back to waiting, and return how many there were."""
    of_upload = chunks.c.upload_id == upload_id
    expired = (of_upload, chunks.c.state == "running", _has_lapsed(connection, lease, of_upload))
    return _change_unlocked(connection, *expired, state="waiting", token=None, lost=chunks.c.lost + 1)


def expire_worker(connection: Connection, worker: str) -> None:
    """End the leases of a worker that is known to be dead, so that nobody waits for them."""
    _change_unlocked(connection, chunks.c.state == "running", chunks.c.worker == worker, lease_until=0)


def change_state(connection: Connection, upload_id: int, kinds: Collection[str], old: str, new: str) -> int:
    """Change an upload's chunks of these kinds from one state to another, and reset their failure counts."""
    chosen = (chunks.c.upload_id == upload_id, chunks.c.state == old, chunks.c.kind.in_(kinds))
    return _change_unlocked(connection, *chosen, state=new, lost=0, errors=0, not_before=0)


def take_back(connection: Connection, upload_id: int, kind: str) -> None:
    """Drop an upload's unfinished chunks of this kind, after waiting for any that is about to commit.

    The caller must not hold the upload's row, which such a chunk needs.
    """
    is_open = chunks.c.state.in_(("waiting", "running"))
    query = select(chunks.c.id).filter_by(upload_id=upload_id, kind=kind).where(is_open)
    if ids := connection.scalars(query).all():
        still_open = chunks.update().where(chunks.c.id.in_(ids), unindexed(is_open))
        connection.execute(still_open.values(state="dropped", token=None))


def claim(
    connection: Connection, upload_id: int, kind: str, worker: str, lease: float, liveness_lock: int
) -> Claim | None:
    """Claim the next due chunk of this kind, if there is one.

    The caller holds the upload's row lock, and has checked that another chunk may run.
    """
    statements = _timed(connection)
    query = statements.last_due if kind in LAST_FIRST else statements.first_due
    if (chunk_id := connection.scalar(query, {"upload_id": upload_id, "kind": kind})) is None:
        return None
    holder = {"token": f"{liveness_lock:x}-{secrets.token_hex(8)}", "worker": worker}
    connection.execute(statements.start, {"due_id": chunk_id, "lease": lease, **holder})
    claimed = Claim(*connection.execute(_READ_CLAIM, {"id": chunk_id}).one())
    claimed.task = documents.load(documents.TASK, claimed.task or {})
    return claimed


def lock(connection: Connection, claim: Claim) -> None:
    """Lock the claimed chunk for this transaction, or raise ClaimLost."""
    if connection.scalar(_LOCK, claim.held) is None:
        raise ClaimLost


def renew(connection: Connection, claim: Claim, lease: float) -> None:
    """Extend the claim's lease. A chunk that is locked is skipped, since nobody can take it meanwhile."""
    is_held = (chunks.c.id == claim.id, unindexed(chunks.c.state == "running", chunks.c.token == claim.token))
    _change_unlocked(connection, *is_held, lease_until=seconds_from_now(connection, lease))


def checkpoint(connection: Connection, claim: Claim, lease: float) -> None:
    """Save the task's progress and extend the lease. Progress also resets the chunk's failure counts."""
    saved = {"task": documents.dump(claim.task), "lease": lease}
    connection.execute(_timed(connection).checkpoint, claim.held | saved)


def add_to_task(connection: Connection, claim: Claim, **facts: Any) -> None:
    """Add keys to the stored task, for the next attempt to read.

    `claim.task` is not saved, because it may be ahead of what has committed.
    """
    saved = connection.execute(select(chunks.c.task).where(_IS_HELD), claim.held).scalar_one()
    task = documents.load(documents.TASK, saved) | facts
    connection.execute(_UPDATE_HELD, claim.held | {"task": documents.dump(task)})


def cut_short(connection: Connection, claim: Claim, last_row: int) -> None:
    """End the chunk at `last_row`, and add a new chunk for the rest of its span."""
    rest = [(last_row + 1, claim.last_row, claim.task)]
    add(connection, claim.upload_id, claim.kind, rest, pass_number=claim.pass_number)
    connection.execute(_UPDATE_HELD, claim.held | {"last_row": last_row})


def close(
    connection: Connection,
    claim: Claim,
    state: str = "done",
    *,
    delay: float = 0,
    lost: int = 0,
    errors: int = 0,
) -> None:
    """Give up the claim, leaving the chunk done, waiting, split, dropped or failed.

    A waiting chunk is due again after `delay`. `lost` and `errors` are added to the chunk's counts.
    """
    values = {"state": state, "elapsed": time.monotonic() - claim.claimed_at, "delay": delay}
    failures = {"more_lost": lost, "more_errors": errors}
    connection.execute(_timed(connection).close, claim.held | values | failures)


def exist(connection: Connection, upload_id: int, states: Collection[str], kinds: Collection[str]) -> bool:
    """Say whether the upload has a chunk of any of these kinds in any of these states."""
    wanted = {"upload_id": upload_id, "states": list(states), "kinds": list(kinds)}
    return connection.scalar(_FIND_ANY, wanted) is not None


def waiting_spans(connection: Connection, upload_id: int, kind: str) -> list[tuple[int, int]]:
    """List the first and last row of each waiting chunk of this kind, in row order."""
    query = select(chunks.c.first_row, chunks.c.last_row).filter_by(
        upload_id=upload_id, state="waiting", kind=kind
    )
    return [(first, last) for first, last in connection.execute(query.order_by(chunks.c.first_row))]


def count_open(connection: Connection, upload_id: int) -> OpenChunks:
    counts = OpenChunks(Counter(), Counter())
    for state, kind, count in connection.execute(_COUNT_OPEN, {"upload_id": upload_id}):
        (counts.running if state == "running" else counts.waiting)[kind] = count
    return counts


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def count_unfinished(connection: Connection, lease: float) -> Sequence[Any]:
    """Count unfinished chunks by upload and kind: `live` have a live worker, and `due` need one now."""
    now = backend_of(connection).clock()
    live = and_(chunks.c.state == "running", ~_has_lapsed(connection, lease))
    due = and_(~live, chunks.c.not_before <= now)
    counts = (_count(live).label("live"), _count(due).label("due"))
    query = select(chunks.c.upload_id, chunks.c.kind, *counts).where(
        chunks.c.state.in_(("waiting", "running"))
    )
    return connection.execute(query.group_by(chunks.c.upload_id, chunks.c.kind)).all()


def reached_spans(
    connection: Connection, upload_id: int, last_row: int
) -> tuple[list[list[int]], list[list[int]]]:
    """Return the spans of rows that the import's first pass has committed, and the spans that it has not."""
    query = select(chunks.c.first_row, chunks.c.last_row, chunks.c.state == "done")
    query = query.filter_by(upload_id=upload_id, kind="import", pass_number=1).where(
        chunks.c.state != "split"
    )
    spans: dict[bool, list[list[int]]] = {True: [], False: []}
    previous = None
    for first, last, done in connection.execute(query.order_by(chunks.c.first_row)):
        if done == previous:
            spans[done][-1][1] = last
        else:
            spans[done].append([first, last])
        previous = done
    return spans[True], spans[False] if previous is not None else [[0, last_row]]


def list_page(connection: Connection, upload_id: int, after: int, limit: int) -> Sequence[Any]:
    """Return a page of the upload's chunks, starting after the chunk id `after`."""
    query = chunks.select().where(chunks.c.upload_id == upload_id, chunks.c.id > after)
    return connection.execute(query.order_by(chunks.c.id).limit(limit)).all()


def totals_by_pass(connection: Connection, upload_id: int) -> Sequence[Any]:
    """Return the totals of each kind and pass: chunks, chunks done, attempts and seconds."""
    done = _count(chunks.c.state == "done").label("done")
    totals = (
        cast(func.sum(chunks.c.attempts), Integer).label("attempts"),
        func.sum(chunks.c.seconds).label("seconds"),
    )
    query = select(chunks.c.kind, chunks.c.pass_number, func.count().label("chunks"), done, *totals)
    query = query.where(chunks.c.upload_id == upload_id, chunks.c.state != "split")
    return connection.execute(
        query.group_by(chunks.c.kind, chunks.c.pass_number).order_by(func.min(chunks.c.id))
    ).all()
