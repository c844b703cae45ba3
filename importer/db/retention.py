"""Delete an upload's data, a batch at a time so that no other writer waits long."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, Table, select

from importer.db.tables import (
    blocks,
    chunks,
    deliveries,
    file_parts,
    history,
    missing,
    problems,
    reviewers,
    rows,
    undo_logs,
    uploads,
)
from importer.uploads.upload import WORKING

# Each table, the column that orders an upload's part of it, and how many to delete at once.
STAGED = ((blocks, "last_row", 20), (rows, "number", 20_000), (problems, "number", 20_000))
MISSING = ((missing, "number", 20_000),)
ALL_PARTS = (
    *STAGED,
    *MISSING,
    (undo_logs, "id", 100),
    (chunks, "id", 5000),
    (reviewers, "history_id", 1000),
    (file_parts, "position", 20),
)
Parts = Sequence[tuple[Table, str, int]]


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


def expired(connection: Connection, before: datetime, limit: int | None = None) -> Sequence[int]:
    """List the uploads that have been idle since `before`, and those whose deletion is unfinished.

    The file is deleted last, so a purged upload that still has its file is unfinished.
    """
    has_file = select(file_parts.c.upload_id).where(file_parts.c.upload_id == uploads.c.id).exists()
    overdue = uploads.c.purged_at.is_(None) & uploads.c.status.not_in(WORKING) & (uploads.c.moved_at < before)
    query = select(uploads.c.id).where(overdue | (uploads.c.purged_at.is_not(None) & has_file))
    return connection.scalars(query.order_by(uploads.c.id).limit(limit)).all()


def delete_unreceived(connection: Connection, upload_id: int) -> None:
    """Remove every trace of an upload whose file never arrived whole."""
    for table in (history, deliveries):
        connection.execute(table.delete().where(table.c.upload_id == upload_id))
    connection.execute(uploads.delete().where(uploads.c.id == upload_id))
