"""What a table's indexes enforce."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Column, Connection, PrimaryKeyConstraint, Table, UniqueConstraint, text

from importer.store.dialect.transactions import has_one_writer

_LOWERED = re.compile(r"lower\(+(?:\w+\.)?[\"`]?([^\"`()]+)", re.IGNORECASE)

_SQLITE = """
SELECT list.name, list."unique", list.partial, info.name, master.sql
FROM pragma_index_list(:name) list JOIN pragma_index_info(list.name) info
LEFT JOIN sqlite_master master ON master.name = list.name ORDER BY list.seq, info.seqno
"""
_POSTGRESQL = """
SELECT class.relname, indisunique AND indisvalid, indpred IS NOT NULL, attname, pg_get_indexdef(indexrelid)
FROM pg_index JOIN pg_class class ON class.oid = indexrelid
CROSS JOIN generate_series(0, indnkeyatts - 1) place
LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]
WHERE indrelid = to_regclass(:name) ORDER BY class.relname, place
"""


class IndexFacts(NamedTuple):
    name: str
    columns: frozenset[str]
    lowered: frozenset[str]  # those of its columns that it holds as lower(column)
    unique: bool  # over the whole table


def _facts(name: str, parts: Iterable[str | None], definition: str, unique: bool) -> IndexFacts:
    """A part is a column's name, or None for an expression."""
    parts = list(parts)
    lowered = frozenset(_LOWERED.findall(definition)) if None in parts else frozenset()
    understood = parts.count(None) == len(lowered)
    return IndexFacts(name, frozenset(filter(None, parts)) | lowered, lowered, unique and understood)


def declared_indexes(table: Table) -> list[IndexFacts]:
    """By the table's declaration, for when the database is not to be asked."""
    found = [
        _facts(str(each.name), [column.name for column in each.columns], "", True)
        for each in table.constraints
        if isinstance(each, PrimaryKeyConstraint | UniqueConstraint) and each.columns
    ]
    for index in table.indexes:
        parts = [each.name if isinstance(each, Column) else None for each in index.expressions]
        found.append(
            _facts(str(index.name), parts, " ".join(map(str, index.expressions)), bool(index.unique))
        )
    return found


def stored_indexes(connection: Connection, table: Table) -> list[IndexFacts]:
    sqlite = has_one_writer(connection)
    table_name = table.name if sqlite else connection.dialect.identifier_preparer.format_table(table)
    parts: dict[tuple[str, str, bool], list[str | None]] = {}
    for name, unique, partial, column, definition in connection.execute(
        text(_SQLITE if sqlite else _POSTGRESQL), {"name": table_name}
    ):
        parts.setdefault((name, definition or "", bool(unique and not partial)), []).append(column)
    found = [
        _facts(name, columns, definition, unique) for (name, definition, unique), columns in parts.items()
    ]
    if sqlite and table.primary_key.columns:  # a rowid key has no index of its own
        found.append(_facts("", [column.name for column in table.primary_key], "", True))
    return found
