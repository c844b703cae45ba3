"""Read the constraints of MySQL and MariaDB."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy import Connection

from importer.db.backends import constraints
from importer.db.backends.constraints import (
    COUNTER,
    Check,
    ColumnDefinition,
    Constraints,
    IndexPart,
    Trigger,
    UniqueIndex,
)

THE_TABLE = "table_schema = :schema AND table_name = :table"
_COLUMNS = f"""
SELECT column_name, column_type, collation_name, column_default, extra, generation_expression
FROM information_schema.columns WHERE {THE_TABLE} ORDER BY ordinal_position
"""
_INDEX_PARTS = f"""
SELECT index_name, index_type = 'HASH', column_name, sub_part, {{expression}}
FROM information_schema.statistics WHERE {THE_TABLE} AND non_unique = 0 ORDER BY index_name, seq_in_index
"""
_TRIGGERS = """
SELECT event_manipulation = 'INSERT', event_manipulation = 'UPDATE', action_statement
FROM information_schema.triggers
WHERE event_object_schema = :schema AND event_object_table = :table AND action_timing = 'BEFORE'
"""
_BYTES = re.compile(r"(var)?binary|\w*blob")


class MySQLConstraints(Constraints):
    syntax = constraints.MYSQL
    _index_expression = "expression"
    _checks = f"""
    SELECT constraint_name, check_clause FROM information_schema.table_constraints
    JOIN information_schema.check_constraints USING (constraint_schema, constraint_name)
    WHERE {THE_TABLE} AND constraint_type = 'CHECK' AND enforced = 'YES' ORDER BY 1
    """

    def _read(self, connection: Connection) -> None:
        def ask(query: str) -> list[list[Any]]:
            return query_catalog(connection, query, self.table)

        for name, kind, collation, default, extra, generated in ask(_COLUMNS):
            default = COUNTER if "auto_increment" in extra else self._default(default, extra)
            generated = self._expression(generated) if generated else None
            self.columns[name] = ColumnDefinition(
                name, kind, collation, default, generated, "on update" in extra.lower()
            )
        for name, clause in ask(self._checks):
            is_made_up = name in self.columns or re.fullmatch(r"CONSTRAINT_\d+|.*_chk_\d+", name)
            self.checks.append(Check("" if is_made_up else name, self._expression(clause)))
        indexes: dict[str, UniqueIndex] = {}
        for name, is_hash, *part in ask(_INDEX_PARTS.format(expression=self._index_expression)):
            index = indexes.setdefault(name, UniqueIndex(name, []))
            index.parts.append(self._part(*part))
            if is_hash or part[1]:
                indexes[name] = index._replace(searchable=False)
        self.unique_indexes = list(indexes.values())
        # A user who may not change triggers is not shown their code, which may then assign to anything.
        self.triggers = [
            Trigger(insert, update, code or "NEW := ") for insert, update, code in ask(_TRIGGERS)
        ]

    def _expression(self, reported: str) -> str:
        """Remove the backslash that MySQL puts before each quote and backslash in a reported expression."""
        return re.sub(r"\\(['\\])", r"\1", reported)

    def _default(self, reported: str | None, extra: str) -> str | None:
        """Return a default as SQL. MySQL reports a constant without its quotes."""
        if reported is None or "DEFAULT_GENERATED" in extra or reported.startswith("b'"):
            return reported
        return "'" + reported.replace("\\", "\\\\").replace("'", "''") + "'"

    def _part(self, name: str | None, prefix: int | None, expression: str | None) -> IndexPart:
        if name is None:
            canonical = _hashed("coalesce(WEIGHT_STRING({0}), CONCAT({0}))")
            return IndexPart(f"({self._expression(expression or '')})", canonical)
        canonical = _hashed("CONCAT({})")
        if collation := self.columns[name].collation:
            pads = not re.search("nopad|_0900_", collation)
            canonical = _hashed("WEIGHT_STRING(RTRIM({}))" if pads else "WEIGHT_STRING({})")
        if prefix:
            return IndexPart(f"LEFT({self.quote(name)}, {prefix})", canonical)
        return IndexPart(self.quote(name), canonical, name)

    def unpack(self, columns: Sequence[ColumnDefinition], rows: Sequence[Any]) -> tuple[str, list[str]]:
        declared, picked = ["c0 INTEGER PATH '$[0]'"], ["c0"]
        for position, column in enumerate(columns, 1):
            kind, sql = column.type, f"c{position}"
            if _BYTES.match(kind):
                kind, sql = "longtext", f"UNHEX({sql})"
            elif kind.startswith(("uuid", "inet", "json")):
                kind, sql = "longtext", f"CAST({sql} AS {kind})"
            elif kind.startswith(("enum", "set")):
                kind = "varchar(1000)"
            elif kind.startswith("bit"):
                kind = "bigint unsigned"
            if column.collation:
                kind += f" CHARACTER SET {column.collation.partition('_')[0]} COLLATE {column.collation}"
            declared.append(f"c{position} {kind} PATH '$[{position}]'")
            picked.append(sql)
        return f"JSON_TABLE(:importer_rows, '$[*]' COLUMNS ({', '.join(declared)})) AS importer_items", picked

    def exported(self, sql: str, column: ColumnDefinition) -> str:
        if _BYTES.match(column.type):
            return f"HEX({sql})"
        is_shortened = column.type.startswith(("bit", "float"))  # as text, it would be bytes or six digits
        return f"CAST({sql} + 0 AS CHAR)" if is_shortened else f"CAST({sql} AS CHAR)"

    def encoded(self, value: Any, column: ColumnDefinition) -> Any:
        if isinstance(value, bytes | str) and _BYTES.match(column.type):
            return (value.encode() if isinstance(value, str) else value).hex()
        if isinstance(value, int):
            return str(int(value))
        if isinstance(value, datetime):
            return str(value.replace(tzinfo=None))  # as the drivers send it
        if isinstance(value, str | float | Decimal | UUID | date | time):
            return str(value)
        raise ValueError(column.name)


class MariaDBConstraints(MySQLConstraints):
    _index_expression = "NULL"
    # Only this view has the checks that are declared on a column.
    _checks = """
    SELECT constraint_name, check_clause FROM information_schema.check_constraints
    WHERE constraint_schema = :schema AND table_name = :table ORDER BY 1
    """

    def _expression(self, reported: str) -> str:
        return reported

    def _default(self, reported: str | None, extra: str) -> str | None:
        return reported


def query_catalog(connection: Connection, query: str, table: sa.Table) -> list[list[Any]]:
    """Run a query on information_schema that takes a table's `:schema` and `:table`."""
    named = {"schema": table.schema or connection.dialect.default_schema_name, "table": table.name}
    rows = connection.execute(sa.text(query), named)
    # Some versions send some of these columns as bytes.
    return [[value.decode() if type(value) is bytes else value for value in row] for row in rows]


def _hashed(sql: str) -> str:
    """Return SQL for a hash of a value. MySQL 9.6 no longer has MD5."""
    return f"SHA2({sql}, 224)"
