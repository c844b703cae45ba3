"""Copy MySQL's rows as text: bytes in hexadecimal, and a TIMESTAMP as its instant."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ColumnElement

from importer.db.backends.copies import RowCopier
from importer.db.backends.facts import ColumnFacts
from importer.db.backends.mysql import timestamps, values
from importer.db.backends.mysql.constraints import query_catalog

_TRIGGERS = """
SELECT event_manipulation, action_statement FROM information_schema.triggers
WHERE event_object_schema = :schema AND event_object_table = :table
"""
_HOLDS_BYTES = re.compile(r"\w*(?:blob|binary|bit|vector|geom\w*|point|linestring|polygon)\b")


class MySQLRowCopier(RowCopier):
    def reading(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[Any]:
        if facts.kind == "instant":
            return timestamps.as_utc_text(column)
        if _HOLDS_BYTES.match(facts.type):
            return sa.func.hex(sa.cast(column, sa.BINARY), type_=sa.Text)
        return sa.cast(values.as_double(column) if facts.type.startswith("float") else column, sa.CHAR)

    def triggers(self, event: str) -> list[str]:
        triggers = query_catalog(self.catalog.connection, _TRIGGERS, self.table)
        return [code or "" for own_event, code in triggers if own_event == event]

    def writing(self, parameter: str, facts: ColumnFacts) -> str:
        return f"UNHEX({parameter})" if _HOLDS_BYTES.match(facts.type) else parameter

    @contextmanager
    def bound(self, columns: Sequence[ColumnFacts], rows: list[list[Any]]) -> Iterator[Sequence[Any]]:
        positions = [position for position, facts in enumerate(columns) if facts.kind == "instant"]
        for row in rows:
            for position in positions:
                if (row[position] or "").endswith("+00:00"):  # the zero timestamp stays text
                    row[position] = datetime.fromisoformat(row[position])
        with timestamps.in_session_zone(self.catalog.connection, positions, rows) as local:
            yield local
