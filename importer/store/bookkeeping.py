"""The columns of a host's tables that have been seen to change by themselves, such as `updated_at`."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from importer.store.tables import bookkeeping


def of(connection: Connection, table: str) -> set[str]:
    return set(connection.scalars(select(bookkeeping.c.column_name).filter_by(table_name=table)))


def note(connection: Connection, table: str, columns: Collection[str]) -> None:
    """Two chunks may both add a column. That is harmless, where a unique index would make one wait."""
    if new := set(columns) - of(connection, table):
        connection.execute(bookkeeping.insert(), [{"table_name": table, "column_name": name} for name in new])
