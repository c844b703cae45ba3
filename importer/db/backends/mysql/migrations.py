"""Adapt our migrations to MySQL, whose plain types are too short, too coarse, and ignore case."""

from typing import Any

import sqlalchemy as sa
from alembic.ddl.base import AddColumn
from sqlalchemy import Column, Connection
from sqlalchemy.dialects import mysql
from sqlalchemy.schema import CreateIndex, CreateTable

_INDEXED_CHARACTERS = 100
# MySQL's JSON would reorder a document's keys.
_TYPES: dict[Any, Any] = {
    sa.Text | sa.JSON: mysql.LONGTEXT(),
    sa.LargeBinary: mysql.LONGBLOB(),
    sa.DateTime: mysql.DATETIME(fsp=6),
}


def adapt_migrations(connection: Connection, collation: str) -> None:
    """Rewrite the DDL that runs on this connection to use wider types and an exact collation.

    MySQL commits each DDL statement, so anything that an interrupted upgrade has already made is skipped.
    """
    prefix, nothing = connection.dialect.name, sa.text("DO 0")

    @sa.event.listens_for(connection, "before_execute", retval=True)
    def adapt(_: Any, statement: Any, many: Any, one: Any, options: Any) -> Any:
        if isinstance(statement, CreateTable):
            statement.if_not_exists = True
            table_options = {"engine": "InnoDB", "charset": "utf8mb4", "collate": collation}
            statement.element.dialect_options[prefix].update(table_options, row_format="DYNAMIC")
            for column in statement.element.columns:
                _widen(column)
        elif isinstance(statement, AddColumn):
            _widen(statement.column)
            if statement.column.name in _types(connection, statement.table_name):
                statement = nothing
        elif isinstance(statement, CreateIndex):
            index: Any = statement.element
            types = _types(connection, index.table.name)
            texts = [
                column.name for column in index.columns if isinstance(types[column.name], mysql.LONGTEXT)
            ]
            index.dialect_options[prefix]["length"] = dict.fromkeys(texts, _INDEXED_CHARACTERS)
            if sa.inspect(connection).has_index(index.table.name, index.name):
                statement = nothing
        return statement, many, one


def _types(connection: Connection, table: str) -> dict[str, Any]:
    return {column["name"]: column["type"] for column in sa.inspect(connection).get_columns(table)}


def _widen(column: Column[Any]) -> None:
    for plain, wide in _TYPES.items():
        if isinstance(column.type, plain):
            column.type = wide
            default: Any = column.server_default
            if default is not None and isinstance(default.arg, str):  # a long type takes only an expression
                default.arg = sa.text(f"('{default.arg}')")
            return
