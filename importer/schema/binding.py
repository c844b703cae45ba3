"""A resource joined to its table: every field complete, and every set-up mistake found."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Column, Table

from importer.errors import SetupError
from importer.schema.fields import Field, Text
from importer.schema.fields.storage import is_required
from importer.schema.inference import infer, infer_type
from importer.schema.lookup import Lookup
from importer.schema.matching import fold
from importer.schema.missing import Missing, as_value_of
from importer.schema.relations import Relation, relate
from importer.schema.resource import Inferred, Param, Resource
from importer.schema.scope import parts_of
from importer.schema.shapes import Shape


@dataclass(eq=False)
class Binding:
    resource: Resource
    shape: Shape | None  # a handler has none
    fields: dict[str, Field] = field(default_factory=dict)
    columns: dict[str, Column[Any]] = field(default_factory=dict)  # a many-to-many has none
    relations: dict[str, Relation] = field(default_factory=dict)
    params: list[tuple[Param, Field]] = field(default_factory=list)
    unlisted: dict[str, Field] = field(default_factory=dict)  # written, but never read from a file
    missing: Missing | None = None  # by the names here, and in the columns' types

    def field(self, name: str) -> Field:
        return self.fields.get(name) or self.unlisted[name]

    @property
    def stored(self) -> list[str]:
        """Every field that a record has."""
        return [*self.fields, *self.unlisted]

    @property
    def key(self) -> list[str]:
        return list(self.resource.key)

    @property
    def uses_orm(self) -> bool:
        return self.resource.model is not None and not self.resource.bulk

    @property
    def chunk_size(self) -> int:
        return self.resource.chunk_size or (100 if self.shape is None else 1000 if self.uses_orm else 5000)

    def can_clear(self, name: str) -> bool:
        nullable = name not in self.columns or self.columns[name].nullable
        return bool(nullable and not self.fields[name].required and name not in self.key)

    def finds_in_file(self, name: str) -> str | None:
        """For a lookup on the resource's own table, the field by which other rows of the file are named."""
        relation = self.relations[name]
        if relation.column is None or not relation.column.nullable or name in self.key:
            return None
        return next((other for other, column in self.columns.items() if column is relation.by), None)


def bind(resource: Resource, reflect: Callable[[str], Table], dialect: str) -> Binding:
    def table_named(table: Table | str) -> Table:
        return reflect(table) if isinstance(table, str) else table

    try:
        shape = Shape.of_model(resource.model, constructed=not resource.bulk) if resource.model else None
        if resource.table is not None:
            shape = Shape.of_table(table_named(resource.table))
        binding = Binding(resource, shape)
        for declared in resource.fields:
            if isinstance(declared, Lookup):
                _add_lookup(binding, relate(declared, shape, resource, table_named, dialect))
            else:
                _add_field(binding, Inferred(declared) if isinstance(declared, str) else declared, dialect)
        for name in binding.key:
            _require_key(binding, name)
        for param in resource.params:
            _add_param(binding, param if isinstance(param, Param) else Param(param), dialect)
        _check_names(binding)
        if shape:
            _check_columns(binding, shape)
        if shape and resource.missing:
            marks = (resource.missing.set, resource.missing.restore)
            retiring, restoring = (_marks(binding, shape, each, dialect) for each in marks)
            binding.missing = replace(resource.missing, set=retiring, restore=restoring)
    except SetupError as error:
        raise resource.mistake(str(error)) from None
    return binding


def _add_field(binding: Binding, declared: Field | Inferred, dialect: str) -> None:
    name, shape = declared.name, binding.shape
    if shape is None:
        own = Text(name, **declared.options) if isinstance(declared, Inferred) else copy.copy(declared)
        binding.fields[name] = own
        return
    if shape.mapper and shape.find(name) is None and name in shape.mapper.relationships:
        raise SetupError(f"'{name}' is a relationship. Declare it as Lookup('{name}', by=...).")
    column = binding.columns[name] = shape.column(name, "fields")
    if column.computed is not None:
        raise SetupError(f"fields names '{name}', which the database computes. Remove it.")
    if isinstance(declared, Inferred):
        kind = infer_type(name, column, dialect)
        try:
            declared = kind(name, **declared.options)
        except TypeError as error:
            option = str(error).rpartition(" ")[2]
            raise SetupError(
                f"its column makes '{name}' a {kind.__name__} field, which has no option {option}."
            ) from None
    binding.fields[name] = declared.fit(column, dialect)
    binding.fields[name].required = _is_required(binding, column, declared.required)


def _is_required(binding: Binding, column: Column[Any], declared: bool | None) -> bool:
    """As declared, or else if the column needs a value. Never if `defaults` gives it one."""
    assert binding.shape is not None
    if column in {binding.shape.column(each, "defaults") for each in binding.resource.defaults}:
        return False
    return is_required(column) and not binding.shape.fills_itself(column) if declared is None else declared


def _add_lookup(binding: Binding, relation: Relation) -> None:
    lookup = copy.copy(relation.lookup)
    if (column := relation.column) is not None:
        binding.columns[lookup.name] = column
        lookup.required = _is_required(binding, column, lookup.required)
    binding.fields[lookup.name] = lookup
    binding.relations[lookup.name] = replace(relation, lookup=lookup)


def _require_key(binding: Binding, name: str) -> None:
    if name in binding.relations and binding.relations[name].lookup.separator:
        raise SetupError(f"key names '{name}', which is a list. Choose other fields for the key.")
    if binding.key == [name] and isinstance(text := binding.fields[name], Text):
        text.takes_empty = False
    column = binding.columns.get(name)
    optional = binding.fields[name].required is False if column is None else column.nullable
    if not optional or len(binding.key) == 1:
        binding.fields[name].required = True


def _add_param(binding: Binding, param: Param, dialect: str) -> None:
    column = binding.shape.column(param.fills, "a parameter") if binding.shape and param.fills else None
    if not isinstance(param.field, str):
        typed = (
            copy.copy(param.field) if column is None or param.resolve else param.field.fit(column, dialect)
        )
    else:
        typed = Text(param.name) if column is None else infer(param.name, column, dialect)
    typed.required = isinstance(param.field, str) or param.field.required is not False
    binding.params.append((param, typed))


def _marks(binding: Binding, shape: Shape, values: Mapping[str, Any], dialect: str) -> dict[str, Any]:
    """What a sync writes, by field. A column that no field fills gets an unlisted one."""
    marks = {}
    for declared, value in values.items():
        column = shape.column(declared, "missing")
        name = next((name for name, each in binding.columns.items() if each is column), declared)
        if name in binding.key or column.primary_key or column in set(_stamped(binding, shape)):
            raise SetupError(
                f"missing writes '{declared}', by which a record is found. Choose another column."
            )
        if value is None and not column.nullable:
            raise SetupError(f"missing clears '{declared}', which needs a value. Give it one.")
        typed = infer(name, column, dialect)
        if name not in binding.columns:
            binding.columns[name], binding.unlisted[name] = column, typed
        marks[name] = as_value_of(typed, value)
    return marks


def _stamped(binding: Binding, shape: Shape) -> list[Column[Any]]:
    parts = parts_of(binding.resource.scope)
    stamped = [shape.column(name, "scope") for part in parts if isinstance(part, Mapping) for name in part]
    return stamped + [shape.column(param.fills, "a parameter") for param, _ in binding.params if param.fills]


def _check_names(binding: Binding) -> None:
    owners: dict[str, str] = {}
    for each in binding.fields.values():
        for name in (each.name, each.label, *each.aliases):
            if (other := owners.setdefault(fold(name), each.name)) != each.name:
                raise SetupError(
                    f"fields '{other}' and '{each.name}' both answer to '{name}'. Change a label or alias."
                )


def _check_columns(binding: Binding, shape: Shape) -> None:
    resource = binding.resource
    if shape.table.metadata.info.get("bind_key"):
        raise SetupError(
            "its table is on another bind. Rows and progress must commit in the default database."
        )
    if resource.bulk and shape.source is not shape.table:
        raise SetupError("its model spans several tables, which bulk cannot write. Turn bulk off.")
    parts, stamped = parts_of(resource.scope), _stamped(binding, shape)
    for name, column in binding.columns.items():
        if column in set(stamped):
            raise SetupError(f"'{name}' is filled by the scope or a parameter. Remove it from fields.")
    defaulted = [shape.column(name, "defaults") for name in resource.defaults]
    unfilled = shape.unfilled([*binding.columns.values(), *stamped, *defaulted])
    # What a scope function stamps is known only once it has a context.
    if unfilled and resource.modes != ["update"] and not any(map(callable, parts)):
        raise SetupError(
            f"{shape.table.name} requires {', '.join(unfilled)}, which no field fills. "
            "Add it to fields, or give it a value in defaults (None if the model fills it itself)."
        )
