"""Copy PostgreSQL's rows as text, which every type can write and read back, as it does for a dump."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Table

from importer.db.backends.catalog import Catalog
from importer.db.backends.constraints import without_parameters
from importer.db.backends.copies import RowCopier
from importer.db.backends.facts import ColumnFacts

_IDENTITY_COLUMNS = (
    "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(:table) AND attidentity <> ''"
)
# A partition has no columns of its own, but a table that inherits may.
_HEIRS = """
SELECT relname FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid
WHERE inhparent = to_regclass(:table) AND NOT relispartition
"""
_TRIGGERS = """
SELECT prosrc FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgrelid = to_regclass(:table) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & :event <> 0
"""
_EVENT_BITS = {"INSERT": 4, "DELETE": 8}


class PostgreSQLRowCopier(RowCopier):
    insert_clause = "OVERRIDING SYSTEM VALUE"  # or a GENERATED ALWAYS id could not be given back

    def __init__(self, catalog: Catalog, table: Table) -> None:
        self._named = {"table": catalog.quoted(table.schema, table.name)}
        self._identity_columns = set(catalog.connection.scalars(sa.text(_IDENTITY_COLUMNS), self._named))
        super().__init__(catalog, table)

    def is_stored(self, facts: ColumnFacts) -> bool:
        return not facts.generated or facts.name in self._identity_columns

    def reading(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[Any]:
        return sa.cast(column, sa.Text)

    def writing(self, parameter: str, facts: ColumnFacts) -> str:
        return f"CAST(CAST({parameter} AS text) AS {without_parameters(facts.type)})"

    def triggers(self, event: str) -> list[str]:
        named = self._named | {"event": _EVENT_BITS[event]}
        return list(self.catalog.connection.scalars(sa.text(_TRIGGERS), named))

    def why_incomplete(self) -> str | None:
        if heir := self.catalog.connection.scalar(sa.text(_HEIRS), self._named):
            return f"{heir} inherits from {self.table.name}, and its records have more columns."
        return super().why_incomplete()
