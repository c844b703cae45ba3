"""Describe a model or a table in one way: its columns, its primary key, and what an insert must fill."""

import dataclasses
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import Column, ColumnElement, FromClause, Integer, Table, inspect
from sqlalchemy.exc import SAWarning
from sqlalchemy.orm import Mapper

from importer.errors import SetupError
from importer.text import closest_spellings

_SENSITIVE = "importer_sensitive"


@dataclass(frozen=True, eq=False)
class TableShape:
    """The structure of a model or a table. `mapper` is None for a plain table."""

    table: Table
    source: FromClause  # the table, or the join behind an inheriting model
    columns: dict[str, Column[Any]]  # by attribute name for a model
    primary_key: list[Column[Any]]
    mapper: Mapper[Any] | None = None
    constructed: bool = False  # new records go through the model's constructor

    @classmethod
    def of_table(cls, table: Table) -> "TableShape":
        return cls(table, table, {column.key: column for column in table.columns}, list(table.primary_key))

    @classmethod
    def of_model(cls, model: type[Any], *, constructed: bool) -> "TableShape":
        mapper = inspect(model, raiseerr=False)
        if not isinstance(mapper, Mapper):
            raise SetupError(f"model is {model!r}, not a mapped class. For a table, use table=.")
        columns = {name: column for name, column in mapper.columns.items() if isinstance(column, Column)}
        primary_key = cast("list[Column[Any]]", list(mapper.primary_key))
        return cls(
            cast(Table, mapper.local_table),
            mapper.persist_selectable,
            columns,
            primary_key,
            mapper,
            constructed,
        )

    @property
    def tables(self) -> list[Table]:
        return cast("list[Table]", list(self.mapper.tables)) if self.mapper else [self.table]

    @property
    def discriminator(self) -> Column[Any] | None:
        """Return the column that says which class of an inheriting model a record is."""
        column = self.mapper.polymorphic_on if self.mapper else None
        return column if isinstance(column, Column) else None

    @property
    def versioning(self) -> tuple[Column[Any], Callable[[Any], Any]] | None:
        """Return a model's version column and its next-version function, if Python counts the versions."""
        if self.mapper is None or not isinstance(column := self.mapper.version_id_col, Column):
            return None
        generator = self.mapper.version_id_generator
        return (column, generator) if generator else None

    @property
    def class_filters(self) -> list[ColumnElement[bool]]:
        """Return the filters that tell the model's records from those of other classes in its table."""
        if not (self.mapper and self.mapper.single and self.mapper.polymorphic_on is not None):
            return []
        identities = [mapper.polymorphic_identity for mapper in self.mapper.self_and_descendants]
        return [self.mapper.polymorphic_on.in_([identity for identity in identities if identity is not None])]

    def includes(self, other: "TableShape", filled: Collection[Column[Any]]) -> bool:
        """Say whether a record that is made through `other`, with these columns, may be of this class."""
        if self.mapper is None or other.mapper is None:
            return True
        return other.mapper.isa(self.mapper) or other.discriminator in set(filled)

    def find(self, name: str) -> Column[Any] | None:
        """Find a column by its attribute name, or else by its name in the database."""
        if name in self.columns:
            return self.columns[name]
        return next((column for column in self.columns.values() if column.name == name), None)

    def column(self, name: str, used_by: str) -> Column[Any]:
        """Find a column, or raise a SetupError that says which option, `used_by`, named it."""
        if (column := self.find(name)) is not None:
            return column
        close = closest_spellings(name, list(self.columns), 1)
        cure = f"Did you mean '{close[0]}'?" if close else f"Its columns are {', '.join(self.columns)}."
        raise SetupError(f"{used_by} names '{name}', but {self.table.name} has no such column. {cure}")

    def attribute(self, column: Column[Any]) -> str:
        """Return the name under which the model or table holds this column."""
        return next(name for name, candidate in self.columns.items() if candidate is column)

    def fills_itself(self, column: Column[Any]) -> bool:
        """Say whether a column gets a value unasked, from its default or a dataclass's factory."""
        model = self.mapper.class_ if self.mapper and self.constructed else None
        fields = dataclasses.fields(model) if model and dataclasses.is_dataclass(model) else ()
        return has_default(column) or any(
            self.columns.get(field.name) is column and field.default_factory is not dataclasses.MISSING
            for field in fields
        )

    def unfilled_columns(self, filled: Collection[Column[Any]]) -> list[str]:
        """List the columns that an insert needs besides the `filled` columns."""
        managed_by_orm = (self.mapper.polymorphic_on, self.mapper.version_id_col) if self.mapper else ()
        return [
            name
            for name, column in self.columns.items()
            if not (column.nullable or self.fills_itself(column) or column in {*filled, *managed_by_orm})
            and not (self.mapper and self.mapper.inherits and column.primary_key)
        ]


def mark_sensitive(column: Column[Any]) -> None:
    """Note that a sensitive field fills this column, for the resources that only refer to its table."""
    column.info[_SENSITIVE] = True


def is_sensitive(column: Column[Any]) -> bool:
    return _SENSITIVE in column.info


def has_default(column: Column[Any]) -> bool:
    return column.default is not None or column.server_default is not None or is_autoincrement(column)


def is_autoincrement(column: Column[Any]) -> bool:
    """Say whether this is its table's auto-incrementing integer column."""
    with warnings.catch_warnings(action="ignore", category=SAWarning):
        return column is column.table.autoincrement_column and isinstance(column.type, Integer)
