"""Check the foreign keys that a file fills directly, with ids or codes and not through a Lookup."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKeyConstraint

from importer.db.backends.catalog import is_text
from importer.fields.problems import Problem
from importer.i18n.messages import Message, joined
from importer.lookups.inherited_scope import refers_within_tenant, tenant_filters
from importer.lookups.related import Unresolved
from importer.resources.binding import Binding
from importer.resources.context import Context
from importer.resources.scope import Scope
from importer.resources.table_shape import TableShape, is_sensitive
from importer.targets.keys import Key, Keys
from importer.targets.scoped import Reader, Scoped

Values = Mapping[str, Any]

# The columns that name a record, best first. No other column is shown, since it could hold anything.
_NAME_COLUMNS = (
    *(("name",), ("full_name",), ("display_name",), ("first_name", "last_name"), ("title",), ("label",)),
    *(("username",), ("number",), ("code",), ("sku",)),
)


class ForeignKey:
    """One foreign key that plain fields fill, with the records that it may refer to."""

    def __init__(
        self,
        binding: Binding,
        records: Scoped,
        referred: dict[str, Column[Any]],
        field_by_column: Mapping[Column[Any], str],
        name_columns: Sequence[Column[Any]],
    ) -> None:
        self._binding = binding
        self._records = records
        self.referred = referred  # field -> the column that it refers to
        self.name_columns = name_columns  # empty if the records have no name that may be shown
        # For a key into its own table: referring field -> the field of the other row that it must equal.
        self.referenced_fields = {
            name: field_by_column[column] for name, column in referred.items() if column in field_by_column
        }
        # The fields that pick the record. In (tenant, parent) -> (tenant, id), the tenant only has to agree.
        self.referring_fields = [name for name in referred if self.referenced_fields.get(name) != name]

    @property
    def may_refer_within_file(self) -> bool:
        """Say whether the key may refer to other rows of the same file."""
        return len(self.referenced_fields) == len(self.referred) and not self._binding.parent

    @cached_property
    def _keys(self) -> Keys:
        fields = [self._binding.field(name) for name in self.referred]
        return Keys(self._records, fields, list(self.referred.values()))

    def referenced_keys(self, rows: Sequence[Values]) -> list[str | None]:
        """Return the key that each row refers to, as text, or None if any part of it is blank."""
        return self._texts(rows, list(self.referred))

    def own_keys(self, rows: Sequence[Values]) -> list[str | None]:
        """Return the key by which other rows of the file may refer to each row, as text."""
        return self._texts(rows, list(self.referenced_fields.values()))

    def _texts(self, rows: Sequence[Values], names: list[str]) -> list[str | None]:
        keys = [_complete_key(row, names) for row in rows]
        texts = iter(self._keys.texts([key for key in keys if key]))
        return [next(texts) if key else None for key in keys]

    def missing_positions(self, rows: Sequence[Values]) -> list[int]:
        """Return the positions of the rows that refer to a record which does not exist."""
        keys = list(dict.fromkeys(filter(None, (_complete_key(row, list(self.referred)) for row in rows))))
        if not keys:
            return []
        reader = Reader(self._records.backend, list(self.referred.values()))
        records = self._records.read(self._records.select(*reader.selected), self._keys.conditions(keys))
        present = {None, *self._keys.stored_texts(reader.values(records))}
        return [index for index, text in enumerate(self.referenced_keys(rows)) if text not in present]

    def record_names(self, rows: Sequence[Values]) -> list[str | None]:
        """Return the name of the record that each row refers to, or None where there is no name to show."""
        keys = list(dict.fromkeys(filter(None, (_complete_key(row, list(self.referred)) for row in rows))))
        if not (keys and self.name_columns):
            return [None] * len(rows)
        readable = {column.name for column in self._records.backend.columns(self._records.shape.table)}
        if not readable >= {column.name for column in self.name_columns}:
            return [None] * len(rows)
        width = len(self.referred)
        reader = Reader(self._records.backend, [*self.referred.values(), *self.name_columns])
        query = self._records.select(*reader.selected)
        records = list(reader.values(self._records.read(query, self._keys.conditions(keys))))
        names = {
            text: " ".join(part for part in record[width:] if isinstance(part, str) and part)
            for text, record in zip(
                self._keys.stored_texts(row[:width] for row in records), records, strict=True
            )
        }
        return [names.get(text) or None for text in self.referenced_keys(rows)]

    def format_reference(self, row: Values) -> str:
        """Format a row's reference for a message."""
        return ", ".join(self._binding.field(name).format(row[name]) for name in self.referring_fields)

    def problem(self, row: Values) -> Problem:
        """Return the problem of a row that refers to no record."""
        message = Message(
            "{label} is '{value}', but {table} has no such record. Check it, or create that record first.",
            label=joined([self._binding.field(name).label for name in self.referring_fields], ", "),
            value=self.format_reference(row)[:80],
            table=self._records.shape.table.name.replace("_", " "),
        )
        return Problem("not_found", message, self.referring_fields[0], self.format_reference(row))

    def placeholder_values(self, row: Values) -> dict[str, Any]:
        """Return the values that a new record holds until the row that it refers to has been written.

        The reference is NULL if the column allows that. Otherwise the record refers to itself.
        """
        columns = self._binding.columns
        return {
            name: None if columns[name].nullable else row[self.referenced_fields[name]]
            for name in self.referring_fields
        }


def _complete_key(row: Values, names: list[str]) -> Key:
    """Return a row's values for these fields, or () if any is blank or an unresolved lookup."""
    key = tuple([row.get(name) for name in names])
    return () if any(part is None or type(part) is Unresolved for part in key) else key


def plain_foreign_keys(
    binding: Binding,
    shape: TableShape,
    fields: Collection[str],
    stamps: Mapping[Column[Any], Any],
    context: Context,
) -> list[ForeignKey]:
    """List the foreign keys that the file fills directly.

    Every column of such a key is filled by one of `fields` or by `stamps`, and at least one by a field that
    is not a lookup.
    """
    field_by_column = {binding.columns[name]: name for name in fields if name in binding.columns}
    foreign_keys = []
    for constraint in declared_foreign_keys(shape):
        pairs = {element.parent: element.column for element in constraint.elements}
        referred = {field_by_column[own]: theirs for own, theirs in pairs.items() if own in field_by_column}
        fixed = {theirs: stamps.get(own) for own, theirs in pairs.items() if own not in field_by_column}
        if referred.keys() <= binding.relations.keys() or any(value is None for value in fixed.values()):
            continue
        referred_shape = TableShape.of_table(constraint.referred_table)
        scope = Scope(fixed, tenant_filters(binding.resource.scope, shape, referred_shape, context))
        if (records := Scoped(referred_shape, scope, context.session)).backend.can_read(referred_shape.table):
            resource = binding.resource
            may_show = resource.show_records and refers_within_tenant(
                resource.scope, shape, referred_shape, context
            )
            names = naming_columns(referred_shape.table, pairs.values()) if may_show else []
            foreign_keys.append(ForeignKey(binding, records, referred, field_by_column, names))
    return [foreign_key for foreign_key in foreign_keys if foreign_key.referring_fields]


def naming_columns(
    table: sa.Table, referred: Collection[Column[Any]], *, sensitive_too: bool = False
) -> list[Column[Any]]:
    """Choose the columns that name a table's records, other than those in `referred`."""
    referred_names = {column.name for column in referred}
    texts = {
        column.name.lower(): column
        for column in table.c
        if is_text(column)
        and column.name not in referred_names
        and (sensitive_too or not is_sensitive(column))
    }
    table_specific = [(f"{table.name.lower()[:length]}_name",) for length in (None, -1)]  # team_name in teams
    names = next((names for names in (*table_specific, *_NAME_COLUMNS) if texts.keys() >= set(names)), ())
    return [texts[name] for name in names]


def declared_foreign_keys(shape: TableShape) -> list[ForeignKeyConstraint]:
    """List the foreign keys, except an inheriting model's join and any whose other table is undeclared."""
    constraints = []
    for table in shape.tables:
        for constraint in sorted(
            table.foreign_key_constraints, key=lambda foreign_key: list(foreign_key.column_keys)
        ):
            try:
                other = constraint.referred_table
            except sa.exc.NoReferenceError:
                continue
            if (
                other is table
                or other not in shape.tables
                or set(constraint.columns) != set(table.primary_key)
            ):
                constraints.append(constraint)
    return constraints
