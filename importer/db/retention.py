"""Delete an upload's data, a batch at a time so that no other writer waits long."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection, Table, exists, or_, select

from importer.db.tables import (
    blocks,
    chunks,
    deliveries,
    file_parts,
    history,
    missing,
    near_duplicates,
    problems,
    record_index,
    reviewers,
    rows,
    scrubs,
    undo_logs,
    uploads,
)
from importer.uploads.upload import WORKING

# Each table, the column that orders an upload's part of it, and how many to delete at once.
NEAR_DUPLICATES = ((near_duplicates, "number", 20_000),)
STAGED = ((blocks, "last_row", 20), (rows, "number", 20_000), (problems, "number", 20_000), *NEAR_DUPLICATES)
MISSING = ((missing, "number", 20_000),)
FILE = ((file_parts, "position", 20),)
ALL_PARTS = (
    *STAGED,
    *MISSING,
    (undo_logs, "id", 100),
    (record_index, "undo_log_id", 1000),
    (reviewers, "history_id", 1000),
    (scrubs, "position", 1),
    (chunks, "id", 5000),
    *FILE,
)
Parts = Sequence[tuple[Table, str, int]]


def has_any(connection: Connection, upload_id: int, parts: Parts) -> bool:
    """Say whether any of these tables has a row of the upload."""
    tests = (exists().where(table.c.upload_id == upload_id) for table, _, _ in parts)
    return any(connection.execute(select(*tests)).one())


def delete_batch(connection: Connection, upload_id: int, parts: Parts) -> bool:
    """Delete one batch from the first of these tables that has any rows left. Say whether one had."""
    for table, column, size in parts:
        of_upload, order = table.c.upload_id == upload_id, table.c[column]
        last = connection.scalar(select(order).where(of_upload).order_by(order).offset(size).limit(1))
        batch = (
            table.delete().where(of_upload)
            if last is None
            else table.delete().where(of_upload, order <= last)
        )
        if connection.execute(batch).rowcount:
            return True
    return False


def expired(connection: Connection, before: datetime, by_resource: Mapping[str, datetime]) -> Sequence[int]:
    """List the uploads that have been idle since `before`, and those whose deletion is unfinished.

    `by_resource` has another time for the resources with a retention of their own. The chunks and the file
    are deleted last, so a purged upload that still has either is unfinished.
    """
    is_idle = or_(
        uploads.c.resource.not_in(by_resource) & (uploads.c.moved_at < before),
        *((uploads.c.resource == name) & (uploads.c.moved_at < own) for name, own in by_resource.items()),
    )
    overdue = uploads.c.purged_at.is_(None) & uploads.c.status.not_in(WORKING) & is_idle
    has_parts = or_(*(exists().where(table.c.upload_id == uploads.c.id) for table in (chunks, file_parts)))
    query = select(uploads.c.id).where(overdue | (uploads.c.purged_at.is_not(None) & has_parts))
    query = query.where(uploads.c.bundle_id.is_(None))  # a part goes with its bundle
    return connection.scalars(query.order_by(uploads.c.id)).all()


def delete_unreceived(connection: Connection, upload_id: int) -> None:
    """Remove every trace of an upload whose file never arrived whole."""
    for table in (history, deliveries):
        connection.execute(table.delete().where(table.c.upload_id == upload_id))
    connection.execute(uploads.delete().where(uploads.c.id == upload_id))
