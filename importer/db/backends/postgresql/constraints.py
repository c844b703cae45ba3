"""Read PostgreSQL's constraints, including the limits that a column's domain brings."""

from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import orjson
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
from importer.db.backends.postgresql.domains import MAY_HAVE_DOMAIN, Domain, domains_of

_COLUMNS = f"""
SELECT attname, format_type(atttypid, atttypmod), CAST(CAST(nullif(attcollation, 0) AS regcollation) AS text),
  pg_get_expr(adbin, adrelid), attidentity <> '', attgenerated <> '', {MAY_HAVE_DOMAIN}
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
  AND has_column_privilege(attrelid, attnum, 'SELECT')
ORDER BY attnum
"""
_CHECKS = """
SELECT conname, pg_get_expr(conbin, conrelid), convalidated FROM pg_constraint
WHERE conrelid = to_regclass(:table) AND contype = 'c'
  AND coalesce(to_jsonb(pg_constraint) ->> 'conenforced', 'true') = 'true'
ORDER BY conname
"""
# Columns that newer versions have added are read through JSON, where an absent one is NULL.
_INDEX_PARTS = """
SELECT CAST(CAST(indexrelid AS regclass) AS text), pg_get_expr(indpred, indrelid),
  coalesce(to_jsonb(pg_index) ->> 'indnullsnotdistinct', 'false') = 'true', NOT indimmediate,
  pg_get_indexdef(indexrelid, place + 1, false),
  CASE WHEN own.attcollation = indcollation[place] THEN own.attname END,
  CAST(CAST(nullif(indcollation[place], 0) AS regcollation) AS text), collisdeterministic IS FALSE,
  (SELECT typname FROM pg_opclass JOIN pg_type ON pg_type.oid = opcintype
    WHERE pg_opclass.oid = indclass[place])
FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) place
LEFT JOIN pg_attribute own ON own.attrelid = indrelid AND own.attnum = indkey[place]
LEFT JOIN pg_collation ON pg_collation.oid = indcollation[place]
WHERE indrelid = to_regclass(:table) AND indisunique AND indisready ORDER BY 1, place
"""
# Row-level BEFORE triggers. One in another language than PL/pgSQL may assign to anything.
_TRIGGERS = """
SELECT tgtype & 4 > 0, tgtype & 16 > 0, CASE WHEN lanname = 'plpgsql' THEN prosrc ELSE 'NEW := ' END
FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid JOIN pg_language ON pg_language.oid = prolang
WHERE tgrelid = to_regclass(:table) AND tgtype & 3 = 3 AND tgenabled <> 'D'
"""
_AS_TEXT = "CAST({} AS text)"
_CANONICAL = {
    "citext": 'lower(CAST({} AS text) COLLATE "default")',
    "numeric": "CAST(trim_scale({}) AS text)",
}
_BY_COLLATION = "CAST(hashtextextended({}, 0) AS text)"  # equal for texts that the collation holds equal


class PostgreSQLConstraints(Constraints):
    errors_abort_transaction = True

    def _read(self, connection: Connection) -> None:
        def ask(query: str) -> Sequence[Any]:
            return connection.execute(sa.text(query), {"table": self.table_sql}).all()

        columns = ask(_COLUMNS)
        is_worth_asking = any(may_have_domain for *_, may_have_domain in columns)
        domains = domains_of(connection, self.table_sql) if is_worth_asking else {}
        self.checks = [Check(self._name_if_chosen(name), *facts) for name, *facts in ask(_CHECKS)]
        for name, kind, collation, default, is_identity, is_generated, _ in columns:
            if domain := domains.get(name):
                kind, default = domain.base + "[]" * domain.is_array, default or domain.default
                self.checks += self._checks_of(domain, self.quote(name))
            generated, default = (default, None) if is_generated else (None, default)
            self.columns[name] = ColumnDefinition(
                name, kind, collation, COUNTER if is_identity else default, generated
            )
        indexes: dict[str, UniqueIndex] = {}
        for name, where, nulls_collide, deferrable, *part in ask(_INDEX_PARTS):
            sql, column, collation, is_loose, kind = part
            sql = f"({sql}) COLLATE {collation}" if collation else f"({sql})"
            canonical = _BY_COLLATION if is_loose else _CANONICAL.get(kind, _AS_TEXT)
            index = indexes.setdefault(name, UniqueIndex(name, [], where, nulls_collide, deferrable))
            index.parts.append(IndexPart(sql, canonical, column))
        self.unique_indexes = list(indexes.values())
        self.triggers = [Trigger(*row) for row in ask(_TRIGGERS)]

    def _name_if_chosen(self, name: str) -> str:
        """Return a constraint's name, or a blank if PostgreSQL generated it."""
        is_made_up = name.startswith(f"{self.table.name}_") and name.rstrip("0123456789").endswith("_check")
        return "" if is_made_up else name

    def _checks_of(self, domain: Domain, column: str) -> list[Check]:
        checks = [Check("", f"{column} IS NOT NULL")] if domain.not_null else []
        for name, condition, is_of_items in domain.checks:
            value = "importer_item" if is_of_items else column
            sql = "".join(
                value if token == "VALUE" else token for token in constraints.tokens(condition, self.syntax)
            )
            if is_of_items:
                sql = f"NOT EXISTS (SELECT FROM unnest({column}) {value} WHERE NOT ({sql}))"
            checks.append(Check(name.removesuffix("_check"), sql))
        return checks

    def unpack(self, columns: Sequence[ColumnDefinition], rows: Sequence[Any]) -> tuple[str, list[str]]:
        picked = [self._cast(f"value ->> {position}", column) for position, column in enumerate(columns, 1)]
        return "jsonb_array_elements(CAST(:importer_rows AS jsonb))", [
            "CAST(value ->> 0 AS integer)",
            *picked,
        ]

    def _cast(self, sql: str, column: ColumnDefinition) -> str:
        return f"CAST({sql} AS {column.type})" + (f" COLLATE {column.collation}" if column.collation else "")

    def exported(self, sql: str, column: ColumnDefinition) -> str:
        return f"CAST(CAST({sql} AS {column.type}) AS text)"

    def encoded(self, value: Any, column: ColumnDefinition) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, int | float | Decimal | UUID | date | time):
            return str(value)
        if isinstance(value, bytes):
            return rf"\x{value.hex()}"
        if isinstance(value, list | tuple):
            return "{" + ",".join(self._array_item(item, column) for item in value) + "}"
        if hasattr(value, "obj") and column.type.startswith("json"):  # psycopg's wrapper
            return orjson.dumps(value.obj).decode()
        raise ValueError(column.name)

    def _array_item(self, value: Any, column: ColumnDefinition) -> str:
        if value is None:
            return "NULL"
        text: str = self.encoded(value, column)
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return text if isinstance(value, list | tuple) else f'"{escaped}"'
