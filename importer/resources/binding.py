"""Define a binding: a resource joined to its table, with every field complete."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Column

from importer.errors import SetupError
from importer.fields import Field
from importer.i18n.messages import Message
from importer.lookups.relations import Relation
from importer.resources.context import Actor
from importer.resources.resource import Param, Resource
from importer.resources.scope import scope_parts
from importer.resources.table_shape import TableShape
from importer.source_ids.declaration import SOURCE_ID
from importer.sync.declaration import Missing


class CustomFieldLocation(NamedTuple):
    """Where a custom field is kept: under a key of a JSON column."""

    column: Column[Any]
    key: str


class Parent(NamedTuple):
    """The parent record of which a file's rows are the lines, such as an order.

    `lookup` is the name of the lookup that finds it. Its `binding` names fields as the file does.
    """

    lookup: str
    binding: "Binding"

    @property
    def fields(self) -> list[str]:
        """List the parent's stored fields, except those by which it is found."""
        return [name for name in self.binding.stored_fields if name not in self.binding.key]


@dataclass(eq=False)
class Binding:
    """A resource joined to its table, with every field complete. `binder.bind` makes it."""

    resource: Resource
    shape: TableShape | None  # a handler has none
    fields: dict[str, Field] = field(default_factory=dict)  # every field that a file may fill
    columns: dict[str, Column[Any]] = field(default_factory=dict)  # by field; a many-to-many has none
    custom: dict[str, CustomFieldLocation] = field(default_factory=dict)
    relations: dict[str, Relation] = field(default_factory=dict)  # by lookup, including the parent's
    parent: Parent | None = None
    # The fields that the record lacks: virtual ones, the parent's, and a lookup's first parts.
    not_stored: set[str] = field(default_factory=set)
    params: list[tuple[Param, Field]] = field(default_factory=list)
    sync_only_fields: dict[str, Field] = field(default_factory=dict)  # a sync writes them, and no file does
    derivable: dict[str, Field] = field(default_factory=dict)  # the other columns, which a transform may fill
    missing: Missing | None = None  # the resource's, keyed by field and converted to the columns' types
    parts: dict[str, "Binding"] = field(
        default_factory=dict
    )  # only a bundle has any; they are in import order

    def field(self, name: str) -> Field:
        """Return a field by name, including the fields that no file fills."""
        return self.fields.get(name) or self.sync_only_fields.get(name) or self.derivable[name]

    @property
    def stored_fields(self) -> list[str]:
        """List the fields that a record stores."""
        return [*(name for name in self.fields if name not in self.not_stored), *self.sync_only_fields]

    @property
    def changeable_fields(self) -> list[str]:
        """List the fields in which Review may show a change."""
        return [*self.stored_fields, *self.derivable, *(self.parent.fields if self.parent else ())]

    @property
    def exported_fields(self) -> list[str]:
        return [name for name, field in self.fields.items() if not field.is_virtual]

    @property
    def stamped_columns(self) -> set[Column[Any]]:
        """Return the columns that a parameter or the scope fills, except those of a scope function."""
        assert self.shape is not None
        mappings = [part for part in scope_parts(self.resource.scope) if isinstance(part, Mapping)]
        scoped = {self.shape.column(name, "scope") for part in mappings for name in part}
        return scoped | {
            self.shape.column(param.fills, "a parameter") for param, _ in self.params if param.fills
        }

    @property
    def key(self) -> list[str]:
        return list(self.resource.key)

    @cached_property
    def key_fields(self) -> list[str]:
        """List the file's fields by which a record is found: its source id, and those of its key."""
        source_id = [SOURCE_ID] if self.resource.source_id else []
        return [*source_id, *(part for name in self.key for part in self.file_fields_of(name))]

    @property
    def uses_source_ids(self) -> bool:
        """Say whether a file may have source ids: its rows' own, or those of related records."""
        return (
            any(part.uses_source_ids for part in self.parts.values())
            or self.resource.source_id
            or any(relation.is_by_source_id for relation in self.relations.values())
        )

    def file_fields_of(self, name: str) -> list[str]:
        """List the file's fields that together give this field's value. Only a lookup can have several."""
        return [part.name for part in self.relations[name].parts] if name in self.relations else [name]

    @property
    def uses_orm(self) -> bool:
        return self.resource.model is not None and not self.resource.bulk

    @cached_property
    def sensitive_column_names(self) -> set[str]:
        """Name, in lower case, the columns with sensitive values. A handler's are named after its fields."""
        holders = [
            *self.columns.items(),
            *((name, custom.column) for name, custom in self.custom.items()),
            *((part.name, part.column) for relation in self.relations.values() for part in relation.parts),
        ]
        sensitive = {name for name, field in self.fields.items() if field.sensitive}
        names = {column.name for name, column in holders if name in sensitive}
        names |= sensitive.difference(name for name, _ in holders)
        of_parent = self.parent.binding.sensitive_column_names if self.parent else set()
        return set(map(str.lower, names)) | of_parent

    def can_clear(self, name: str) -> bool:
        """Say whether an update may make this field blank."""
        nullable = name not in self.columns or self.columns[name].nullable
        return bool(nullable and not self.fields[name].required and name not in {*self.key, *self.not_stored})

    @cached_property
    def tree_lookups(self) -> dict[str, str]:
        """Return the key's lookups that may name other rows of the file, each with the field naming rows."""
        return {
            name: by
            for name in self.key
            if name in self.relations and (by := self.self_reference_field(name))
        }

    def self_reference_field(self, name: str) -> str | None:
        """Return the field by which a lookup on the resource's own table names other rows of the file.

        Return None if this lookup cannot name a row of the file.
        """
        relation = self.relations[name]
        if relation.column is None or not (relation.column.nullable or name in self.key):
            return None
        if self.shape is None or not relation.shape.includes(self.shape, self.columns.values()):
            return None
        if self.parent or len(relation.parts) > 1:
            return None
        if relation.is_by_source_id:
            is_own_table = relation.shape.primary_key[0] is next(iter(self.shape.primary_key), None)
            return SOURCE_ID if is_own_table and self.resource.source_id else None
        return next((other for other in self.fields if self.columns.get(other) is relation.by), None)


def require_scope(binding: Binding, actor: Actor) -> None:
    """Raise SetupError if the actor has a tenant and the resource reaches a table with no stated scope."""
    resource = binding.resource
    for part in binding.parts.values():
        require_scope(part, actor)
    if actor.tenant is None or resource.scope is not None:
        return
    if binding.shape is not None:
        raise SetupError(
            Message(
                "Resource '{resource}' has no scope, so a tenant cannot use it. Give it a scope that names "
                "the tenant's column, or scope = {empty} if all tenants share its records.",
                resource=resource.name,
                empty="{}",
            )
        )
    for name, relation in binding.relations.items():
        if relation.lookup.scope is None:
            raise SetupError(
                Message(
                    "Resource '{resource}' and its lookup '{lookup}' have no scope, so a tenant cannot use "
                    "them. Give the lookup a scope, or scope = {empty} if all tenants share its table.",
                    resource=resource.name,
                    lookup=name,
                    empty="{}",
                )
            )
