"""Copy SQLite's rows by the driver's own values, since any column may hold a value of any type."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement

from importer.db.backends.copies import RowCopier
from importer.db.backends.facts import ColumnFacts


class SQLiteRowCopier(RowCopier):
    def reading(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[Any]:
        """Hide the column in an expression, so that the driver applies none of the host's converters."""
        return sa.func.ifnull(column, sa.null(), type_=sa.types.NullType())

    def triggers(self, event: str) -> list[str]:
        query = "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE"
        codes = self.catalog.connection.exec_driver_sql(query, (self.table.name,)).scalars()
        return [code for code in codes if re.search(rf"\b{event}\s+ON\b", code, re.IGNORECASE)]

    def dump(self, value: Any) -> Any:
        if isinstance(value, bytes):
            return {"blob": base64.b64encode(value).decode()}
        return {"real": value.hex()} if isinstance(value, float) else value  # JSON has no infinity

    @contextmanager
    def bound(self, columns: Sequence[ColumnFacts], rows: list[list[Any]]) -> Iterator[Sequence[Any]]:
        yield [list(map(_load, row)) for row in rows]


def _load(dumped: Any) -> Any:
    if not isinstance(dumped, dict):
        return dumped
    return base64.b64decode(dumped["blob"]) if "blob" in dumped else float.fromhex(dumped["real"])
