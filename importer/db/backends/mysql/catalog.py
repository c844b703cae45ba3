"""Query MySQL's information_schema, where the Inspector would parse one SHOW CREATE TABLE for every table."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Table

from importer.db.backends.catalog import Catalog, is_text
from importer.db.backends.facts import ColumnFacts, Comparison, IndexFacts, Reference, indexes_from_rows
from importer.db.backends.mysql import collations, visibility
from importer.db.backends.mysql.constraints import (
    THE_TABLE,
    MariaDBConstraints,
    MySQLConstraints,
    query_catalog,
)
from importer.db.backends.mysql.errors import ACCESS_DENIED
from importer.db.backends.mysql.values import single
from importer.errors import SetupError
from importer.i18n.messages import Message

_COLUMNS = f"""
SELECT column_name, column_type, collation_name, is_nullable = 'YES',
  coalesce(column_default, 'NULL') <> 'NULL', extra, data_type
FROM information_schema.columns WHERE {THE_TABLE} ORDER BY ordinal_position
"""
_INDEXES = f"""
SELECT index_name, non_unique = 0, column_name, {{expression}}
FROM information_schema.statistics WHERE {THE_TABLE} ORDER BY index_name, seq_in_index
"""
_REFERENCES = """
SELECT table_schema, table_name, constraint_name, column_name, referenced_column_name
FROM information_schema.key_column_usage
WHERE referenced_table_schema = :schema AND referenced_table_name = :table
ORDER BY table_schema, table_name, constraint_name, ordinal_position
"""
_INSERT_TRIGGERS = """
SELECT action_statement FROM information_schema.triggers
WHERE event_object_schema = :schema AND event_object_table = :table
  AND event_manipulation = 'INSERT' AND action_timing = 'BEFORE'
"""
_ENGINE_WITHOUT_TRANSACTIONS = f"""
SELECT engine FROM information_schema.tables WHERE {THE_TABLE}
  AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'NO')
"""
_DEFAULTS = f"""
SELECT column_name, column_default FROM information_schema.columns
WHERE {THE_TABLE} AND column_default <> 'NULL'
"""
_CHECKS = """
SELECT check_clause FROM information_schema.check_constraints
WHERE constraint_schema = :schema AND table_name = :table
"""
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint"), "integer"),
    **{"date": "moment", "datetime": "moment", "timestamp": "instant", "uuid": "uuid"},
}


class MySQLCatalog(Catalog):
    index_expression = "expression"

    def _ask(self, query: str, table: Table) -> list[list[Any]]:
        return query_catalog(self.connection, query, table)

    def constraints(self, table: Table) -> MySQLConstraints:
        return MySQLConstraints(self.connection, table)

    def indexes(self, table: Table) -> list[IndexFacts]:
        parts = self._ask(_INDEXES.format(expression=self.index_expression), table)
        definitions = {
            name: " ".join(part[3] or "" for part in parts if part[0] == name) for name, *_ in parts
        }
        return indexes_from_rows((name, definitions[name], unique, part) for name, unique, part, _ in parts)

    def columns(self, table: Table) -> list[ColumnFacts]:
        return [
            ColumnFacts(
                name,
                f"{declared} {collation or ''}".strip(),
                bool(nullable),
                has_default=bool(has_default) or "auto_increment" in extra,
                generated=bool(re.search("(VIRTUAL|STORED) GENERATED", extra)),
                kind=_KINDS.get(kind, "other"),
                counts_up="auto_increment" in extra,
            )
            for name, declared, collation, nullable, has_default, extra, kind in self._ask(_COLUMNS, table)
        ]

    def references_to(self, table: Table) -> list[Reference]:
        references, default = [], self.dialect.default_schema_name
        for (schema, name, _), parts in groupby(self._ask(_REFERENCES, table), lambda row: row[:3]):
            columns, referred = zip(*(part[3:] for part in parts), strict=True)
            is_own = (schema, name) == (table.schema or default, table.name)
            readable = self.can_read(Table(name, sa.MetaData(), schema=schema))
            references.append(Reference(schema, name, columns, referred, is_own, readable))
        return references

    def why_delete_is_unsafe(self, table: Table) -> str | None:
        unreadable = [(key.schema or "", key.table) for key in self.references_to(table) if not key.readable]
        return visibility.why_delete_is_unsafe(self.connection, table, unreadable)

    def can_read(self, table: Table) -> bool:
        try:
            self.connection.execute(sa.select(1).select_from(table).where(sa.false()))
        except sa.exc.DBAPIError as error:
            if error.orig is None or error.orig.args[0] not in ACCESS_DENIED:
                raise
            return False
        return True

    def insert_triggers(self, table: Table) -> list[str]:
        return [code for (code,) in self._ask(_INSERT_TRIGGERS, table) if code]

    def check_transactions(self, table: Table) -> None:
        for (engine,) in self._ask(_ENGINE_WITHOUT_TRANSACTIONS, table):
            message = Message(
                "The table {table} is stored by {engine}, which has no transactions, so a failed import "
                "could leave half its rows. Have it converted: ALTER TABLE {table} ENGINE=InnoDB.",
                table=table.name,
                engine=engine,
            )
            raise SetupError(message)

    def correct_types(self, table: Table) -> None:
        for column in table.columns:
            if isinstance(column.type, sa.Float):
                column.type.asdecimal = False  # or a DOUBLE is read to ten decimals

    def _character_set(self, column: sa.ColumnElement[Any]) -> Sequence[str]:
        """Return the names of the column's character set and collation. This works on a view too."""
        nothing = sa.func.max(column)
        query = sa.select(sa.func.charset(nothing), sa.func.collation(nothing)).where(sa.false())
        return self.connection.execute(query).one()

    def comparison(self, column: Column[Any]) -> Comparison:
        if isinstance(column.type, sa.Float):
            return Comparison(column, spellings=lambda value: {value, single(value)})
        if not is_text(column):
            return Comparison(column)
        charset, name = self._character_set(column)
        if charset == "binary":
            return Comparison(column)
        return Comparison(column, fold=collations.collation_named(self.connection, charset, name).fold)

    def unstorable_text_test(self, column: sa.ColumnElement[Any]) -> Callable[[str], bool] | None:
        lacking = (
            collations.lacking(self.connection, self._character_set(column)[0]) if is_text(column) else None
        )
        return (lambda text: bool(lacking.search(text))) if lacking else None


class MariaDBCatalog(MySQLCatalog):
    index_expression = "NULL"

    def constraints(self, table: Table) -> MariaDBConstraints:
        return MariaDBConstraints(self.connection, table)

    def correct_types(self, table: Table) -> None:
        """Also recognise JSON columns, which MariaDB stores as LONGTEXT with a check."""
        super().correct_types(table)
        checks = {clause for (clause,) in self._ask(_CHECKS, table)}
        for column in table.columns:
            if f"json_valid(`{column.name}`)" in checks:
                column.type = sa.JSON()
        # SQLAlchemy does not reflect a default that calls a function with arguments.
        for name, default in self._ask(_DEFAULTS, table):
            if (defaulted := table.columns.get(name)) is not None and defaulted.server_default is None:
                defaulted.server_default = sa.DefaultClause(sa.text(default.replace(":", r"\:")))
