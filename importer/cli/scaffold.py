"""Define the command `scaffold`, which prints a resources file in TOML for existing tables."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import click
from sqlalchemy import Column, Enum, MetaData, String, Table
from sqlalchemy.exc import NoSuchTableError

from importer.cli.terminal import UNPRINTABLE, in_app, printable
from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.errors import SetupError
from importer.fields import Text
from importer.fields.inference import infer_field
from importer.mount import mount
from importer.resources.registry import no_such_table, reflect
from importer.resources.resource import MODES
from importer.resources.table_shape import TableShape, has_default, is_autoincrement
from importer.source_ids.declaration import SOURCE_ID
from importer.text import fold

# Columns that usually identify a record to a person, even with no unique index.
_NAMING_COLUMNS = ("name", "title", "code", "email", "slug")


@click.command()
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@click.option(
    "--keep-ids", is_flag=True, help="List primary keys too, for tables that refer to each other by id."
)
@click.option(
    "--bundle",
    is_flag=True,
    help="Add a bundle of these tables, whose rows refer to each other by source id.",
)
@in_app
def scaffold(tables: tuple[str, ...], keep_ids: bool, bundle: bool) -> None:
    """Print TOML for existing tables, with keys from unique indexes and lookups from foreign keys."""
    if bundle and keep_ids:
        raise click.UsageError("Give --bundle or --keep-ids. With a bundle, records get new ids.")
    services, taken = mount().services, set[str]()
    try:
        reflected = [reflect(name, MetaData(), services.engine) for name in dict.fromkeys(tables)]
    except NoSuchTableError as missing:
        raise SetupError(f"The database has {no_such_table(missing, services.engine)}") from None
    bundled = {table.fullname for table in reflected if bundle and _takes_source_ids(table)}
    drafts = [_Draft(backend_of(services.connection), table, keep_ids, bundled) for table in reflected]
    names = [_unused_name(table.fullname, taken) for table in reflected]
    texts = ["\n".join(draft.lines(name)) for draft, name in zip(drafts, names, strict=True)]
    if bundle:
        texts.append(_bundle(_unused_name("workbook", taken), names))
    click.echo("\n\n".join(texts).encode())  # TOML is UTF-8, whatever the terminal is
    for draft in drafts:
        for warning in draft.warnings:
            click.echo(printable(f"Warning: {warning}"), err=True)


def _takes_source_ids(table: Table) -> bool:
    """Say whether a table's records need source ids. Those of a link table are known by what they link."""
    primary_key = list(table.primary_key)
    has_own_id = any(_is_generated(column) for column in primary_key)
    return has_own_id and SOURCE_ID not in table.columns


def _bundle(name: str, resources: list[str]) -> str:
    """Write the bundle of these resources. Each part is named like its resource, as a sheet can be."""
    parts: dict[str, str] = {}
    for resource in resources:
        part = resource.replace("_", " ").strip(" ").capitalize()[:31].strip() or "Sheet"
        if fold(part) in map(fold, parts):
            part = f"{part[:27].strip()} {len(parts) + 1}"
        parts[part] = resource
    listed = ", ".join(f"{_toml_key(part)} = {_toml_value(resource)}" for part, resource in parts.items())
    return f"[{_toml_key(name)}]\nparts = {{ {listed} }}"


def _unused_name(wanted: str, taken: set[str]) -> str:
    """Make a resource name that is like `wanted` and not in `taken`, and add it there."""
    name = stem = re.sub(r"[^\w-]", "_", wanted)[:90]
    while name in taken:
        name = f"{stem}_{len(taken) + 1}" if name == stem else f"{name}_"
    taken.add(name)
    return name


class _Draft:
    """The resource that `scaffold` proposes for one table."""

    def __init__(self, backend: Backend, table: Table, keep_ids: bool, bundled: Collection[str]) -> None:
        """Draft the resource. `bundled` names the tables whose records are known by source id."""
        self._bundled = bundled
        self._backend = backend
        self._table = table
        self._keep_ids = keep_ids
        self.warnings: list[str] = []
        self._fields: dict[str, str] = {}  # the field's name, by column
        self._options: dict[str, dict[str, str | bool | list[str]]] = {}  # by field
        self._left_out: dict[str, str] = {}  # the reason, by column
        for column in table.columns:
            if not _is_generated(column) or (keep_ids and column.primary_key):
                self._add(column)
        if not self._fields:
            raise SetupError(f"The table {table.fullname!r} has no column that a file could fill.")

    def _add(self, column: Column[Any]) -> None:
        """Add a column as a field or a lookup, or record why it is left out."""
        name, options = column.name, dict[str, str | bool | list[str]]()
        if not self._keep_ids and (by := self._natural_column(column)):
            short = name.removesuffix("_id")
            if short and fold(short) not in {fold(other.name) for other in self._table.columns}:
                name = short
            options = {"type": "lookup", "by": by}
            if by == SOURCE_ID and name != column.name:
                options["aliases"] = [column.name]
            if f"{name}_id" != column.name and f"{name}_id" in self._table.columns:
                options["column"] = column.name
        else:
            try:
                field = infer_field(name, column, self._backend.dialect.name)
            except SetupError:
                self._left_out[name] = "no field reads its type"
                return
            if type(field) is Text and re.search(r"(^|[_ ])e[_-]?mail([_ ]address)?$", name.lower()):
                options = {"type": "email"}
            self._warn_of_ids(column)
        if not (column.nullable or has_default(column)) and self._backend.is_set_by_trigger(column):
            options["required"] = False
        if fold(name) in map(fold, self._fields.values()):
            self._left_out[column.name] = "a header could not tell it from another column"
            return
        self._fields[column.name], self._options[name] = name, options

    def _warn_of_ids(self, column: Column[Any]) -> None:
        """Warn if a column takes ids that would be refused, or would be wrong in this database."""
        where = f"{self._table.fullname}.{column.name}"
        if column.identity is not None and column.identity.always:
            self.warnings.append(
                f"{where} is GENERATED ALWAYS, and takes no id from a file. "
                "Alter it to GENERATED BY DEFAULT first."
            )
        for key in () if self._keep_ids else column.foreign_keys:
            if _is_generated(key.column):
                self.warnings.append(
                    f"{where} takes the ids of {key.column.table.fullname} as they are here, "
                    "and records imported there get new ones. "
                    "To move both tables from another database, use --keep-ids."
                )

    def _natural_column(self, column: Column[Any]) -> str | None:
        """Choose the column of the related table by which a person would name a record.

        Return None if there is none, or if the foreign key is text and so is already such a name.
        """
        keys = [
            key
            for key in column.foreign_keys
            if key.constraint is not None and len(key.constraint.columns) == 1
        ]
        if not keys or isinstance(keys[0].column.type, String):
            return None
        related = keys[0].column.table
        if related.fullname in self._bundled:
            return SOURCE_ID
        text_columns = [
            candidate.name
            for candidate in related.columns
            if isinstance(candidate.type, String) and not isinstance(candidate.type, Enum)
        ]
        unique = [name for name in text_columns if {name} in self._unique_sets(related)]
        ranked = sorted(text_columns, key=lambda name: (name not in unique, name not in _NAMING_COLUMNS))
        return next((name for name in ranked if name in unique or name in _NAMING_COLUMNS), None)

    def _unique_sets(self, table: Table) -> list[frozenset[str]]:
        return [index.columns for index in self._backend.indexes(table) if index.unique]

    def _key(self) -> list[str]:
        """Choose the key's fields from the unique indexes that a file can fill.

        In order, prefer the primary key if ids are kept, no nullable column, fewer columns, and the leftmost.
        """
        order = [column for column, name in self._fields.items() if self._options[name].get("required", True)]
        usable = [
            sorted(unique_set, key=order.index)
            for unique_set in self._unique_sets(self._table)
            if unique_set <= set(order)
        ]

        def rank(names: list[str]) -> tuple[bool, bool, int, int]:
            columns = [self._table.c[name] for name in names]
            return (
                self._keep_ids and not all(column.primary_key for column in columns),
                any(column.nullable and not column.primary_key for column in columns),
                len(names),
                order.index(names[0]),
            )

        return [self._fields[name] for name in min(usable, key=rank, default=[])]

    def lines(self, resource: str) -> Iterator[str]:
        """Yield the lines of TOML for this table, under the heading `resource`."""
        heading, key = _toml_key(resource), self._key()
        unfilled = TableShape.of_table(self._table).unfilled_columns(
            [self._table.c[name] for name in self._fields]
        )
        # A trigger may fill what no field can. With no key there is nothing to do but create.
        may_create = not (unfilled and key) or bool(self._backend.insert_triggers(self._table))
        yield f"[{heading}]"
        yield f"table = {_toml_value(self._table.fullname)}"
        if has_source_id := self._table.fullname in self._bundled:
            yield "source_id = true"
        if key:
            yield f"key = {_toml_value(key)}"
        elif not has_source_id:
            yield "# No unique index suggests a key. Without one, no row is a duplicate."
        yield f"fields = {_toml_value(list(self._fields.values()))}"
        if key or has_source_id:
            # A bundle comes again, fresher, so its parts update what the first file made.
            modes = ["upsert", "create", "update"] if self._bundled else list(MODES)
            yield f"modes = {_toml_value(modes if may_create else ['update'])}"
        if unfilled and may_create:
            yield f"""defaults = {{ {", ".join(f'{_toml_key(name)} = "$null"' for name in unfilled)} }}"""
        for name, reason in self._left_out.items():
            comment = f"# {_toml_value(name)} is left out: {reason}."
            if name in unfilled:
                comment += " Unless a trigger fills it, give it a value in defaults to create records."
            yield comment
        yield from (f"# {printable(warning)}" for warning in self.warnings)
        for name, options in self._options.items():
            if options:
                yield f"\n[{heading}.field.{_toml_key(name)}]"
                yield from (f"{option} = {_toml_value(value)}" for option, value in options.items())


def _is_generated(column: Column[Any]) -> bool:
    """Tell whether the database makes this column's value, so that a file need not have it."""
    is_whole_id = list(column.table.primary_key.columns.keys()) == [column.key] and not column.foreign_keys
    is_database_made = is_autoincrement(column) or column.computed is not None or column.identity is not None
    return is_database_made or (is_whole_id and has_default(column))


def _toml_value(value: str | bool | list[str]) -> str:
    """Write a value as TOML. JSON's strings and arrays are valid TOML too."""
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def _toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml_value(key)
