"""`scaffold`: TOML for existing tables."""

import json
import re
from collections.abc import Iterator
from typing import Any

import click
from sqlalchemy import Column, Connection, Enum, MetaData, String, Table
from sqlalchemy.exc import NoSuchTableError

from importer.cli.terminal import UNPRINTABLE, in_app
from importer.errors import SetupError
from importer.mount import mount
from importer.registry import no_such_table, reflect
from importer.schema.fields import Text
from importer.schema.inference import infer
from importer.schema.matching import fold
from importer.schema.resource import MODES
from importer.schema.shapes import Shape, counts_up, has_default
from importer.store.backends import backend_of

_NAMING_COLUMNS = ("name", "title", "code", "email", "slug")


@click.command()
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@in_app
def scaffold(tables: tuple[str, ...]) -> None:
    """Print TOML for existing tables, with keys from unique indexes and lookups from foreign keys."""
    site, names = mount().site, set[str]()
    try:
        found = [reflect(name, MetaData(), site.engine) for name in dict.fromkeys(tables)]
    except NoSuchTableError as missing:
        raise SetupError(f"The database has {no_such_table(missing, site.engine)}") from None
    drafts = ["\n".join(_Draft(site.connection, table).lines(_free_name(table, names))) for table in found]
    click.echo("\n\n".join(drafts).encode())  # TOML is UTF-8, whatever the terminal is


def _free_name(table: Table, taken: set[str]) -> str:
    name = stem = re.sub(r"[^\w-]", "_", table.fullname)[:90]
    while name in taken:
        name = f"{stem}_{len(taken) + 1}" if name == stem else f"{name}_"
    taken.add(name)
    return name


class _Draft:
    def __init__(self, connection: Connection, table: Table) -> None:
        self._connection = connection
        self._table = table
        self._fields: dict[str, str] = {}  # by column
        self._options: dict[str, dict[str, str]] = {}  # by field
        self._left_out: dict[str, str] = {}  # why, by column
        for column in table.columns:
            if not _is_generated(column):
                self._add(column)
        if not self._fields:
            raise SetupError(f"The table {table.fullname!r} has no column that a file could fill.")

    def _add(self, column: Column[Any]) -> None:
        name, options = column.name, {}
        if by := self._natural_column(column):
            short = name.removesuffix("_id")
            if short and fold(short) not in {fold(each.name) for each in self._table.columns}:
                name = short
            options = {"type": "lookup", "by": by}
            if f"{name}_id" != column.name and f"{name}_id" in self._table.columns:
                options["column"] = column.name
        else:
            try:
                field = infer(name, column, self._connection.dialect.name)
            except SetupError:
                self._left_out[name] = "no field reads its type"
                return
            if type(field) is Text and re.search(r"(^|[_ ])e[_-]?mail([_ ]address)?$", name.lower()):
                options = {"type": "email"}
        if fold(name) in map(fold, self._fields.values()):
            self._left_out[column.name] = "a header could not tell it from another column"
            return
        self._fields[column.name], self._options[name] = name, options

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
        return [index.columns for index in backend_of(self._connection).indexes(table) if index.unique]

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

    def lines(self, resource: str) -> Iterator[str]:
        heading, key = _bare(resource), self._key()
        unfilled = Shape.of_table(self._table).unfilled([self._table.c[name] for name in self._fields])
        yield f"[{heading}]"
        yield f"table = {_toml(self._table.fullname)}"
        yield (
            f"key = {_toml(key)}"
            if key
            else "# No unique index suggests a key. Without one, no row is a duplicate."
        )
        yield f"fields = {_toml(list(self._fields.values()))}"
        if key:
            yield f"modes = {_toml(['update'] if unfilled else list(MODES))}"
        for name, reason in self._left_out.items():
            cure = " To create records, give it a value in defaults." * (name in unfilled)
            yield f"# {_toml(name)} is left out: {reason}.{cure}"
        for name, options in self._options.items():
            if options:
                yield f"\n[{heading}.field.{_bare(name)}]"
                yield from (f"{option} = {_toml(value)}" for option, value in options.items())


def _is_generated(column: Column[Any]) -> bool:
    is_whole_id = list(column.table.primary_key.columns.keys()) == [column.key] and not column.foreign_keys
    made = counts_up(column) or column.computed is not None or column.identity is not None
    return made or (is_whole_id and has_default(column))


def _toml(value: str | list[str]) -> str:
    """JSON's strings and arrays are TOML's too."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _bare(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)
