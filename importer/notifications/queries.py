"""Store and claim deliveries: webhooks and mails, each queued with the change that it reports."""

import uuid
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from importer.db.backends import backend_of
from importer.db.column_types import new_id
from importer.db.conditions import unindexed
from importer.db.tables import deliveries
from importer.worker.leases import seconds_from_now

WAITING, SENT, FAILED = "waiting", "sent", "failed"
WEBHOOK, MAIL = "webhook", "mail"


def add(connection: Connection, kind: str, event: str, *, delay: float = 0, **content: Any) -> int:
    """Queue a delivery that is due after `delay` seconds, and return its id."""
    backend = backend_of(connection)
    fresh = {"state": WAITING, "message_id": f"msg_{uuid.uuid4().hex}", "created_at": backend.moment()}
    statement = deliveries.insert().values(
        kind=kind, event=event, not_before=seconds_from_now(connection, delay), **fresh, **content
    )
    return new_id(connection.execute(statement))


def withdraw(connection: Connection, ids: Collection[int]) -> None:
    """Delete these deliveries, except any that a process has already tried to send."""
    connection.execute(deliveries.delete().where(deliveries.c.id.in_(ids), deliveries.c.attempts == 0))


def _due(connection: Connection) -> ColumnElement[bool]:
    return (deliveries.c.state == WAITING) & (deliveries.c.not_before <= backend_of(connection).clock())


def kinds_due(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(deliveries.c.kind).where(_due(connection)).distinct()).all()


def next_due(connection: Connection, kind: str) -> Any:
    """Return the due delivery of this kind that has had the fewest attempts, or None."""
    query = deliveries.select().where(_due(connection), deliveries.c.kind == kind)
    return connection.execute(query.order_by(deliveries.c.attempts, deliveries.c.id).limit(1)).first()


def untried(connection: Connection, ids: Collection[int]) -> Sequence[Any]:
    query = deliveries.select().where(deliveries.c.id.in_(ids), deliveries.c.attempts == 0)
    return connection.execute(query.order_by(deliveries.c.id)).all()


def _update_at_attempt(delivery: Any, tries: int) -> Any:
    """Start an UPDATE that matches only while the delivery is waiting, with exactly this many attempts."""
    same = unindexed(deliveries.c.state == WAITING, deliveries.c.attempts == tries)
    return deliveries.update().where(deliveries.c.id == delivery.id, same)


def claim(connection: Connection, delivery: Any, lease: float) -> bool:
    """Count an attempt, and return False if another process did so first.

    If the sender dies, the delivery is due again once `lease` has passed.
    """
    tried = {"attempts": delivery.attempts + 1, "not_before": seconds_from_now(connection, lease)}
    return bool(connection.execute(_update_at_attempt(delivery, delivery.attempts).values(tried)).rowcount)


def record_attempt(
    connection: Connection, delivery: Any, state: str, error: str | None, delay: float
) -> None:
    """Record the result of the claimed attempt. A delivery that is still waiting is due after `delay`."""
    values = {"state": state, "error": error, "not_before": seconds_from_now(connection, delay)}
    connection.execute(_update_at_attempt(delivery, delivery.attempts + 1).values(values))


def postpone(connection: Connection, kind: str, seconds: float) -> None:
    """Hold back every waiting delivery of this kind, because their receiver asked for a pause."""
    until = seconds_from_now(connection, seconds)
    sooner = (deliveries.c.state == WAITING, deliveries.c.kind == kind, deliveries.c.not_before < until)
    connection.execute(deliveries.update().where(*sooner).values(not_before=until))


def split_off_sent(connection: Connection, delivery: Any, reached: str, unreached: str) -> None:
    """Record a mail as sent to some recipients, and leave `delivery` for the others."""
    tries = delivery.attempts + 1
    if connection.execute(_update_at_attempt(delivery, tries).values(recipient=unreached)).rowcount:
        copied = {name: value for name, value in delivery._mapping.items() if name != "id"}
        sent = {"recipient": reached, "state": SENT, "attempts": tries, "error": None}
        connection.execute(deliveries.insert().values(copied | sent))


def list_for_upload(connection: Connection, upload_id: int) -> Sequence[Any]:
    """List an upload's latest deliveries, oldest first."""
    query = deliveries.select().where(deliveries.c.upload_id == upload_id)
    return connection.execute(query.order_by(deliveries.c.id.desc()).limit(100)).all()[::-1]


def delete_old_feed_deliveries(connection: Connection, before: datetime) -> None:
    """Delete old, finished deliveries about feeds.

    They belong to no upload, so no upload's retention does.
    """
    old = (deliveries.c.upload_id.is_(None), deliveries.c.state != WAITING, deliveries.c.created_at < before)
    connection.execute(deliveries.delete().where(*old))
