"""Foreign keys that a file fills directly, with ids or codes and not through a Lookup."""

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
from importer.resources.table_shape import Shape
from importer.targets.keys import Key, Keys
from importer.targets.scoped import Reader, Scoped

Values = Mapping[str, Any]

# The columns that name a record, best first. No other is shown, since it could hold anything.
_NAME_COLUMNS = (
    *(("name",), ("full_name",), ("display_name",), ("first_name", "last_name"), ("title",), ("label",)),
    *(("username",), ("number",), ("code",), ("sku",)),
)


class ForeignKey:
    def __init__(
        self,
        binding: Binding,
        parents: Scoped,
        referred: dict[str, Column[Any]],
        fed: Mapping[Column[Any], str],
        name_columns: Sequence[Column[Any]],
    ) -> None:
        self._binding = binding
        self._parents = parents
        self.referred = referred  # by our field
        self.name_columns = name_columns  # empty if the records have no name that may be shown
        # For a key into its own table, the field of another row that each of ours names.
        self.named = {name: fed[column] for name, column in referred.items() if column in fed}
        # The fields that point. In (tenant, parent) -> (tenant, id), the tenant only has to agree.
        self.pointers = [name for name in referred if self.named.get(name) != name]

    @property
    def finds_in_file(self) -> bool:
        return len(self.named) == len(self.referred) and not self._binding.parent

    @cached_property
    def _keys(self) -> Keys:
        fields = [self._binding.field(name) for name in self.referred]
        return Keys(self._parents, fields, list(self.referred.values()))

    def wanted(self, rows: Sequence[Values]) -> list[str | None]:
        """What each row refers to, as text. With a blank part it refers to nothing."""
        return self._texts(rows, list(self.referred))

    def given(self, rows: Sequence[Values]) -> list[str | None]:
        """What other rows of the file may call each row."""
        return self._texts(rows, list(self.named.values()))

    def _texts(self, rows: Sequence[Values], names: list[str]) -> list[str | None]:
        keys = [_whole(row, names) for row in rows]
        texts = iter(self._keys.texts([key for key in keys if key]))
        return [next(texts) if key else None for key in keys]

    def missing(self, rows: Sequence[Values]) -> list[int]:
        """The positions of the rows that refer to no record."""
        keys = list(dict.fromkeys(filter(None, (_whole(row, list(self.referred)) for row in rows))))
        if not keys:
            return []
        reader = Reader(self._parents.backend, list(self.referred.values()))
        found = self._parents.read(self._parents.select(*reader.selected), self._keys.conditions(keys))
        present = {None, *self._keys.stored_texts(reader.values(found))}
        return [at for at, text in enumerate(self.wanted(rows)) if text not in present]

    def record_names(self, rows: Sequence[Values]) -> list[str | None]:
        """Give the name of the record that each row refers to, if it has one."""
        keys = list(dict.fromkeys(filter(None, (_whole(row, list(self.referred)) for row in rows))))
        if not (keys and self.name_columns):
            return [None] * len(rows)
        readable = {each.name for each in self._parents.backend.columns(self._parents.shape.table)}
        if not readable >= {each.name for each in self.name_columns}:
            return [None] * len(rows)
        width = len(self.referred)
        reader = Reader(self._parents.backend, [*self.referred.values(), *self.name_columns])
        query = self._parents.select(*reader.selected)
        found = list(reader.values(self._parents.read(query, self._keys.conditions(keys))))
        names = {
            text: " ".join(each for each in record[width:] if isinstance(each, str) and each)
            for text, record in zip(self._keys.stored_texts(row[:width] for row in found), found, strict=True)
        }
        return [names.get(text) or None for text in self.wanted(rows)]

    def shown(self, row: Values) -> str:
        return ", ".join(self._binding.field(name).format(row[name]) for name in self.pointers)

    def problem(self, row: Values) -> Problem:
        message = Message(
            "{label} is '{value}', but {table} has no such record. Check it, or create that record first.",
            label=joined([self._binding.field(name).label for name in self.pointers], ", "),
            value=self.shown(row)[:80],
            table=self._parents.shape.table.name.replace("_", " "),
        )
        return Problem("not_found", message, self.pointers[0], self.shown(row))

    def meanwhile(self, row: Values) -> dict[str, Any]:
        """What a new record holds until the row that it names exists: nothing, or else itself."""
        columns = self._binding.columns
        return {name: None if columns[name].nullable else row[self.named[name]] for name in self.pointers}


def _whole(row: Values, names: list[str]) -> Key:
    key = tuple([row.get(name) for name in names])
    return () if any(part is None or type(part) is Unresolved for part in key) else key


def plain_foreign_keys(
    binding: Binding,
    shape: Shape,
    fields: Collection[str],
    stamps: Mapping[Column[Any], Any],
    context: Context,
) -> list[ForeignKey]:
    """Those whose every column is filled by one of `fields` or by a stamp, and one by a plain field."""
    fed = {binding.columns[name]: name for name in fields if name in binding.columns}
    found = []
    for constraint in declared_foreign_keys(shape):
        pairs = {each.parent: each.column for each in constraint.elements}
        referred = {fed[own]: theirs for own, theirs in pairs.items() if own in fed}
        fixed = {theirs: stamps.get(own) for own, theirs in pairs.items() if own not in fed}
        if referred.keys() <= binding.relations.keys() or any(value is None for value in fixed.values()):
            continue
        parent = Shape.of_table(constraint.referred_table)
        scope = Scope(fixed, tenant_filters(binding.resource.scope, shape, parent, context))
        if (parents := Scoped(parent, scope, context.session)).backend.can_read(parent.table):
            resource = binding.resource
            may_show = resource.show_records and refers_within_tenant(resource.scope, shape, parent, context)
            names = naming_columns(parent.table, pairs.values()) if may_show else []
            found.append(ForeignKey(binding, parents, referred, fed, names))
    return [each for each in found if each.pointers]


def naming_columns(table: sa.Table, referred: Collection[Column[Any]]) -> list[Column[Any]]:
    """Choose the columns that name a table's records, other than those that the file itself gives."""
    given = {column.name for column in referred}
    texts = {each.name.lower(): each for each in table.c if is_text(each) and each.name not in given}
    own = [(f"{table.name.lower()[:length]}_name",) for length in (None, -1)]  # team_name in teams
    names = next((names for names in (*own, *_NAME_COLUMNS) if texts.keys() >= set(names)), ())
    return [texts[name] for name in names]


def declared_foreign_keys(shape: Shape) -> list[ForeignKeyConstraint]:
    """Less the join of an inheriting model, and any whose other end is not declared."""
    found = []
    for table in shape.tables:
        for constraint in sorted(table.foreign_key_constraints, key=lambda each: list(each.column_keys)):
            try:
                other = constraint.referred_table
            except sa.exc.NoReferenceError:
                continue
            if (
                other is table
                or other not in shape.tables
                or set(constraint.columns) != set(table.primary_key)
            ):
                found.append(constraint)
    return found
