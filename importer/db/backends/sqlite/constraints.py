"""Read SQLite's constraints, most of which it reports only in the text of their CREATE statements."""

import math
import re
from collections.abc import Sequence
from typing import Any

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

_STATEMENTS = "SELECT type, name, sql FROM sqlite_master WHERE tbl_name = :table COLLATE NOCASE"
_COLUMNS = "SELECT name, type, dflt_value, pk FROM pragma_table_xinfo(:table)"
_INDEX_PARTS = """
SELECT list.name, list.origin, info.seqno, info.name, info.coll
FROM pragma_index_list(:table) list JOIN pragma_index_xinfo(list.name) info
WHERE list."unique" AND info."key" ORDER BY list.name, info.seqno
"""
_CANONICAL = {"NOCASE": "lower(quote({}))", "RTRIM": "quote(rtrim({}))"}
_AFFINITIES = {"INT": "NUMERIC", "CHAR|CLOB|TEXT": "TEXT", "BLOB|^$|^ANY$": "", "REAL|FLOA|DOUB": "REAL"}
_BEFORE_THE_BODY = re.compile(r"\b(INSERT|UPDATE|DELETE)\b.*?\bON\b", re.IGNORECASE | re.DOTALL)


class SQLiteConstraints(Constraints):
    syntax = constraints.SQLITE

    def _read(self, connection: Connection) -> None:
        def ask(query: str) -> Sequence[Any]:
            return connection.execute(sa.text(query), {"table": self.table.name}).all()

        statements = [] if self.table.schema else ask(_STATEMENTS)
        created = next((sql for kind, _, sql in statements if kind == "table"), None)
        if created is None:
            return
        columns = ask(_COLUMNS)
        definitions = [constraints.terms(item, self.syntax) for item in self._first_list(created)]
        by_name = {constraints.unquoted(words[0]).lower(): words for words in reversed(definitions) if words}
        for name, declared, default, _ in columns:
            words = by_name.get(name.lower(), [])
            affinity = next(
                (kind for pattern, kind in _AFFINITIES.items() if re.search(pattern, declared, re.I)),
                "NUMERIC",
            )
            collation = constraints.unquoted(_after(words, "COLLATE") or "BINARY").upper()
            self.columns[name] = ColumnDefinition(name, affinity, collation, default, _after(words, "AS"))
        self.checks = [
            Check(
                constraints.unquoted(words[position - 1])
                if _after(words[:position][-2:], "CONSTRAINT")
                else "",
                condition,
            )
            for words in definitions
            for position, condition in enumerate(words[1:])
            if words[position].upper() == "CHECK"
        ]
        parts = ask(_INDEX_PARTS)
        self._read_indexes(parts, {name: sql for kind, name, sql in statements if kind == "index"})
        primary_key = [name for name, *_, position in columns if position]
        if primary_key and not any(origin == "pk" for _, origin, *_ in parts):  # it is the rowid
            (name,) = primary_key
            self.columns[name] = self.columns[name]._replace(default=COUNTER)
            self.unique_indexes.append(UniqueIndex("", [IndexPart(self.quote(name), "quote({})", name)]))
        for kind, _, sql in statements:
            if kind == "trigger" and (head := _BEFORE_THE_BODY.search(sql)):
                event, runs_first = head[1].upper(), "AFTER" not in sql[: head.start()].upper().split()
                self.triggers.append(Trigger(event == "INSERT", event == "UPDATE", sql, runs_first))

    def _first_list(self, statement: str) -> list[str]:
        """Return the items of the statement's first list in round brackets."""
        bracketed = next((term for term in constraints.terms(statement, self.syntax) if term[0] == "("), "()")
        return constraints.items(bracketed, self.syntax)

    def _read_indexes(self, parts: Sequence[Any], statements: dict[str, str | None]) -> None:
        indexes: dict[str, UniqueIndex] = {}
        for name, _, position, column, collation in parts:
            statement = statements.get(name) or ""
            if name not in indexes:
                words = constraints.tokens(statement, self.syntax)
                start = next(
                    (position for position, word in enumerate(words) if word.upper() == "WHERE"), None
                )
                indexes[name] = UniqueIndex(name, [], "".join(words[start + 1 :]) if start else None)
            sql = self.quote(column) if column else self._first_list(statement)[position]
            sql = re.sub(r"\b(ASC|DESC)$", "", sql, flags=re.IGNORECASE)
            is_whole = column and self.columns[column].collation == collation.upper()
            indexes[name].parts.append(
                IndexPart(
                    f"({sql}) COLLATE {self.quote(collation)}",
                    _CANONICAL.get(collation.upper(), "quote({})"),
                    column if is_whole else None,
                )
            )
        self.unique_indexes += indexes.values()

    def unpack(self, columns: Sequence[ColumnDefinition], rows: Sequence[Any]) -> tuple[str, list[str]]:
        picked = ["json_extract(value, '$[0]')"]
        for position, column in enumerate(columns, 1):
            sql = f"json_extract(value, '$[{position}]')"
            cast = f"CAST({sql} AS {column.type})" if column.type else sql
            # A column of numbers keeps other text, such as a date, as it is. A cast alone would not.
            keeps_text = column.type in ("NUMERIC", "REAL") and any(
                type(row[position]) is str for row in rows
            )
            sql = f"CASE WHEN {cast} = {sql} THEN {cast} ELSE {sql} END" if keeps_text else cast
            picked.append(f"{sql} COLLATE {self.quote(column.collation or 'BINARY')}")
        return "json_each(:importer_rows)", picked

    def exported(self, sql: str, column: ColumnDefinition) -> str:
        return sql

    def encoded(self, value: Any, column: ColumnDefinition) -> Any:
        if isinstance(value, float) and math.isfinite(value):
            return (
                int(value)
                if column.type == "NUMERIC" and value.is_integer() and abs(value) < 2**53
                else value
            )
        if isinstance(value, str | int):
            return value
        raise ValueError(column.name)

    def trigger_sets(self, code: str, column: str) -> bool:
        """Look for an UPDATE of the column, because a trigger in SQLite cannot assign to NEW."""
        assignment = rf'(?:\bset|,)\s*["`\[]?{re.escape(column)}["`\]]?\s*='
        update = rf'\bupdate\s+["`\[]?{re.escape(self.table.name)}\b'
        return bool(re.search(update, code, re.IGNORECASE)) and bool(
            re.search(assignment, code, re.IGNORECASE)
        )


def _after(words: list[str], keyword: str) -> str | None:
    """Return the word that follows a keyword, if the keyword is present."""
    return next((word for position, word in enumerate(words[1:]) if words[position].upper() == keyword), None)
