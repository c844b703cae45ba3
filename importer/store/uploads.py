"""Finding and changing uploads."""

from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, true

from importer.schema.context import Actor
from importer.schema.mapping import Mapping, Reading
from importer.store import documents, tagged
from importer.store.backends import backend_of
from importer.store.columns import load_sentence, new_id
from importer.store.tables import uploads
from importer.store.upload_state import DAMAGED, Choices, Tally, Upload

LARGEST_ID = 2**31 - 1
# What stands in for a JSON column that is NULL or unreadable. For `layout` and `declaration` it is None.
_BLANKS: dict[str, Callable[[], Any]] = {
    "reading": Reading,
    "mapping": Mapping,
    "choices": Choices,
    "tally": Tally,
    **dict.fromkeys(("questions", "fixes", "notices"), list),
    **dict.fromkeys(("params", "param_texts", "param_labels"), dict),
}
_UNVERSIONED: dict[str, Callable[[Any], Any]] = {
    "params": lambda stored: {**tagged.load(stored)},
    "param_texts": lambda stored: {**stored},
    "param_labels": lambda stored: {**stored},
    "notices": list,
}


def _from_row(row: dict[str, Any]) -> Upload:
    """Build an upload from its row. This never raises, or one upload would stop every list that holds it."""
    row["message"] = load_sentence(row["message"], row.pop("wording"))
    for name in (*_UNVERSIONED, *documents.UPLOAD_COLUMNS):
        stored, row[name] = row[name], None
        try:
            if name in _UNVERSIONED:
                row[name] = _UNVERSIONED[name](stored) if stored else None
            elif stored or name == "actor":
                row[name] = documents.load(documents.UPLOAD_COLUMNS[name], stored)
        except documents.NewerDocument:
            row["why_unreadable"] = documents.FROM_NEWER_RELEASE
        except (documents.UnreadableDocument, *documents.SHAPE_ERRORS):
            row.setdefault("why_unreadable", DAMAGED)
        if row[name] is None and name in _BLANKS:
            row[name] = _BLANKS[name]()
    row["actor"] = row["actor"] or Actor(row["owner_id"], row["owner_name"], row["tenant"])
    return Upload(**row)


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
    now, values = backend_of(connection).moment(), documents.dump_upload_columns(values)
    statement = uploads.insert().values(status="pending", created_at=now, moved_at=now, **values)
    return new_id(connection.execute(statement))


def find(
    connection: Connection, upload_id: int, *conditions: ColumnElement[bool], lock: bool = False
) -> Upload | None:
    if not 0 < upload_id <= LARGEST_ID:
        return None
    query = uploads.select().where(uploads.c.id == upload_id, *conditions)
    stored = connection.execute(query.with_for_update(key_share=True) if lock else query).mappings().first()
    return _from_row(dict(stored)) if stored else None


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
    return [_from_row(dict(stored)) for stored in connection.execute(query).mappings()]


def change(connection: Connection, upload_id: int, *conditions: ColumnElement[bool], **values: Any) -> bool:
    statement = uploads.update().where(uploads.c.id == upload_id, *conditions)
    values = documents.dump_upload_columns(values)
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
