"""Finding and changing uploads."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, true

from importer.schema.context import Actor
from importer.store.backends import backend_of
from importer.store.columns import new_id
from importer.store.tables import uploads
from importer.store.upload_state import Upload

LARGEST_ID = 2**31 - 1


def tenant_text(actor: Actor) -> str | None:
    return None if actor.tenant is None else str(actor.tenant)


def visible_to(actor: Actor, resources: Collection[str]) -> ColumnElement[bool]:
    owned = true() if actor.sees_all else uploads.c.owner_id == str(actor.id)
    return and_(uploads.c.tenant == tenant_text(actor), owned, uploads.c.resource.in_(resources))


def in_status(*statuses: str) -> ColumnElement[bool]:
    return uploads.c.status.in_(statuses)


def with_id(ids: Collection[int]) -> ColumnElement[bool]:
    return uploads.c.id.in_(ids)


def at_revision(revision: int) -> ColumnElement[bool]:
    return uploads.c.revision == revision


def create(connection: Connection, **values: Any) -> int:
    now = backend_of(connection).moment()
    statement = uploads.insert().values(status="pending", created_at=now, moved_at=now, **values)
    return new_id(connection.execute(statement))


def find(
    connection: Connection, upload_id: int, *conditions: ColumnElement[bool], lock: bool = False
) -> Upload | None:
    if not 0 < upload_id <= LARGEST_ID:
        return None
    query = uploads.select().where(uploads.c.id == upload_id, *conditions)
    stored = connection.execute(query.with_for_update(key_share=True) if lock else query).mappings().first()
    return Upload.from_row(dict(stored)) if stored else None


def newest(
    connection: Connection,
    *conditions: ColumnElement[bool],
    before: int | None = None,
    limit: int,
    **equal: Any,
) -> list[Upload]:
    query = uploads.select().where(*conditions).filter_by(**equal).order_by(uploads.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(uploads.c.id < max(0, min(before, LARGEST_ID)))
    return [Upload.from_row(dict(stored)) for stored in connection.execute(query).mappings()]


def change(connection: Connection, upload_id: int, *conditions: ColumnElement[bool], **values: Any) -> bool:
    statement = uploads.update().where(uploads.c.id == upload_id, *conditions)
    return bool(
        connection.execute(statement.values(moved_at=backend_of(connection).moment(), **values)).rowcount
    )


def add_to(connection: Connection, upload_id: int, statuses: Collection[str], **amounts: int) -> bool:
    """Raise counters, unless the upload has left `statuses`. It locks the row, so a chunk does it last."""
    values = {name: uploads.c[name] + amount for name, amount in amounts.items() if amount}
    return change(connection, upload_id, in_status(*statuses), **values)


def earlier_import_of(connection: Connection, upload: Upload) -> Upload | None:
    """The latest upload of the same bytes, in the same tenant, that wrote something and still stands."""
    wrote = uploads.c.created + uploads.c.updated + uploads.c.retired > 0
    same: dict[str, Any] = {
        "resource": upload.resource,
        "tenant": upload.tenant,
        "file_hash": upload.file_hash,
    }
    found = newest(
        connection, wrote, uploads.c.status != "undone", uploads.c.id != upload.id, limit=1, **same
    )
    return found[0] if found else None
