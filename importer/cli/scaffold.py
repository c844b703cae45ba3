"""`scaffold`: TOML for existing tables."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

import click
from sqlalchemy import Column, Connection, Enum, MetaData, String, Table, inspect
from sqlalchemy.exc import NoSuchTableError, SAWarning

from importer.cli.terminal import in_app
from importer.mount import mount
from importer.schema.inference import infer
from importer.schema.matching import fold, nearest
from importer.schema.problems import SetupError
from importer.schema.shapes import counts_up, has_default
from importer.store import dialect

_NAMING_COLUMNS = ("name", "title", "code", "email", "slug")


@click.command()
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@in_app
def scaffold(tables: tuple[str, ...]) -> None:
    """Print TOML for existing tables, with keys from unique indexes and lookups from foreign keys."""
    connection = mount().site.connection
    drafts = [_Draft(connection, _reflect(connection, name)) for name in dict.fromkeys(tables)]
    click.echo("\n\n".join("\n".join(draft.lines()) for draft in drafts))


def _reflect(connection: Connection, name: str) -> Table:
    schema, _, table = name.rpartition(".")
    try:
        with warnings.catch_warnings(action="ignore", category=SAWarning):
            return Table(table, MetaData(), schema=schema or None, autoload_with=connection)
    except NoSuchTableError:
        close = nearest(table, inspect(connection).get_table_names(), 1)
        raise SetupError(
            f"The database has no table {name!r}." + "".join(f" Did you mean {each!r}?" for each in close)
        ) from None


class _Draft:
    def __init__(self, connection: Connection, table: Table) -> None:
        self._connection = connection
        self._table = table
        self._name = re.sub(r"[^\w-]", "_", table.fullname)[:100]
        self._fields: dict[str, str] = {}  # by column
        self._lookups: dict[str, dict[str, str]] = {}
        self._unreadable: list[str] = []
        for column in table.columns:
            if not _is_generated(column):
                self._add(column)

    def _add(self, column: Column[Any]) -> None:
        if by := self._natural_column(column):
            short = column.name.removesuffix("_id")
            is_free = short and fold(short) not in {fold(each.name) for each in self._table.columns}
            self._fields[column.name] = name = short if is_free else column.name
            self._lookups[name] = {"type": "lookup", "by": by}
            return
        try:
            infer(column.name, column, self._connection.dialect.name)
        except SetupError:
            self._unreadable.append(column.name)
        else:
            self._fields[column.name] = column.name

    def _natural_column(self, column: Column[Any]) -> str | None:
        """The related table's column by which a person names a record, unless the foreign key holds it."""
        keys = [
            key
            for key in column.foreign_keys
            if key.constraint is not None and len(key.constraint.columns) == 1
        ]
        if not keys or isinstance(keys[0].column.type, String):
            return None
        related = keys[0].column.table
        texts = [
            each.name
            for each in related.columns
            if isinstance(each.type, String) and not isinstance(each.type, Enum)
        ]
        unique = [name for name in texts if {name} in self._unique_sets(related)]
        ranked = sorted(texts, key=lambda name: (name not in unique, name not in _NAMING_COLUMNS))
        return next((name for name in ranked if name in unique or name in _NAMING_COLUMNS), None)

    def _unique_sets(self, table: Table) -> list[frozenset[str]]:
        return [index.columns for index in dialect.stored_indexes(self._connection, table) if index.unique]

    def _key(self) -> list[str]:
        """Of the unique indexes that a file can fill: with no optional part, narrowest, leftmost."""
        order = list(self._fields)
        usable = [
            sorted(each, key=order.index) for each in self._unique_sets(self._table) if each <= set(order)
        ]

        def rank(names: list[str]) -> tuple[bool, int, int]:
            columns = [self._table.c[name] for name in names]
            return (
                any(each.nullable and not each.primary_key for each in columns),
                len(names),
                order.index(names[0]),
            )

        return [self._fields[name] for name in min(usable, key=rank, default=[])]

    def lines(self) -> Iterator[str]:
        heading = _bare(self._name)
        yield f"[{heading}]"
        yield f"table = {_toml(self._table.fullname)}"
        key = self._key()
        yield (
            f"key = {_toml(key)}"
            if key
            else "# No unique index suggests a key. Without one, no row is a duplicate."
        )
        yield f"fields = {_toml(list(self._fields.values()))}"
        if key:
            yield 'modes = ["create", "update", "upsert"]'
        if self._unreadable:
            yield f"# A file cannot fill these, because of their types: {_toml(self._unreadable)}"
        for column, name in self._fields.items():
            is_email = re.search(r"(^|_)e_?mail(_address)?$", name.lower()) and isinstance(
                self._table.c[column].type, String
            )
            if options := self._lookups.get(name, {"type": "email"} if is_email else {}):
                yield f"\n[{heading}.field.{_bare(name)}]"
                yield from (f"{option} = {_toml(value)}" for option, value in options.items())


def _is_generated(column: Column[Any]) -> bool:
    generated_id = (
        column.primary_key and not column.foreign_keys and (counts_up(column) or has_default(column))
    )
    return generated_id or column.computed is not None or column.identity is not None


def _toml(value: str | list[str]) -> str:
    """JSON's strings and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _bare(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)
