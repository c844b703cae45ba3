"""Joining a resource to its table, and finding every mistake in how it is declared."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Column, Table

from importer.errors import SetupError
from importer.schema.binding import Binding, Custom, Parent
from importer.schema.dotted import dotted, part_fields
from importer.schema.fields import Field, Text
from importer.schema.fields.storage import is_required, storage_of
from importer.schema.inference import infer, infer_type
from importer.schema.lookup import Lookup
from importer.schema.missing import as_value_of
from importer.schema.relations import Relation, relate
from importer.schema.resource import Inferred, Param, Resource
from importer.schema.scope import parts_of
from importer.schema.shapes import Shape
from importer.schema.similarity import fold

_FILL_IT = "fields, or give it a value in defaults (None if the model fills it itself)"


def bind(resource: Resource, reflect: Callable[[str], Table], dialect: str) -> Binding:
    def table_named(table: Table | str) -> Table:
        return reflect(table) if isinstance(table, str) else table

    try:
        shape = Shape.of_model(resource.model, constructed=not resource.bulk) if resource.model else None
        if resource.table is not None:
            shape = Shape.of_table(table_named(resource.table))
        binding = Binding(resource, shape)
        _add_fields(binding, table_named, dialect)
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
        if shape and resource.transform:
            _add_derivable(binding, shape, dialect)
    except SetupError as error:
        raise resource.mistake(str(error)) from None
    return binding


def _add_fields(binding: Binding, table_named: Callable[[Any], Table], dialect: str) -> None:
    for declared in binding.resource.declared:
        if not isinstance(declared, Lookup):
            _add_field(binding, Inferred(declared) if isinstance(declared, str) else declared, dialect)
            continue
        relation = relate(declared, binding.shape, binding.resource, table_named, dialect)
        _add_lookup(binding, relation)
        if declared.fields:
            _add_parent(binding, relation, table_named, dialect)


def _add_field(binding: Binding, declared: Field | Inferred, dialect: str) -> None:
    name, shape = declared.name, binding.shape
    options = declared.options if isinstance(declared, Inferred) else {}
    is_apart = options.get("into") or options.get("virtual")
    if (
        shape is None
        or is_apart
        or (isinstance(declared, Field) and (declared.goes_into or declared.is_virtual))
    ):
        own = _inferred(Text, declared) if isinstance(declared, Inferred) else copy.copy(declared)
        _add_columnless(binding, own, dialect)
        return
    if shape.mapper and shape.find(name) is None and name in shape.mapper.relationships:
        raise SetupError(f"'{name}' is a relationship. Declare it as Lookup('{name}', by=...).")
    column = binding.columns[name] = shape.column(name, "fields")
    if column.computed is not None:
        raise SetupError(f"fields names '{name}', which the database computes. Remove it.")
    if isinstance(declared, Inferred):
        declared = _inferred(infer_type(name, column, dialect), declared)
    binding.fields[name] = declared.fit(column, dialect)
    binding.fields[name].required = _is_required(binding, column, declared.required)


def _inferred(kind: type[Field], declared: Inferred) -> Field:
    try:
        return kind(declared.name, **declared.options)
    except TypeError as error:
        option = str(error).rpartition(" ")[2]
        raise SetupError(
            f"its column makes '{declared.name}' a {kind.__name__} field, which has no option {option}."
        ) from None


def _add_columnless(binding: Binding, field: Field, dialect: str) -> None:
    name, shape = field.name, binding.shape
    binding.fields[name] = field
    if name in binding.key and (field.is_virtual or field.goes_into):
        raise SetupError(f"key names '{name}', which has no column of its own. Choose other fields for it.")
    if field.is_virtual:
        binding.beside.add(name)
    if not field.goes_into:
        return
    if shape is None:
        raise SetupError(f"'{name}' has into, but a handler stores its values itself. Remove into.")
    column = shape.column(field.goes_into, f"the into of '{name}'")
    if storage_of(column, dialect).kind != "json":
        raise SetupError(
            f"'{name}' goes into '{field.goes_into}', which is not a JSON column. Name one that is."
        )
    binding.custom[name] = Custom(column, name)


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
    binding.relations[lookup.name] = relation = replace(relation, lookup=lookup)
    binding.fields |= part_fields(relation)
    binding.beside.update(part.name for part in relation.parts[:-1])


def _add_parent(
    binding: Binding, relation: Relation, table_named: Callable[[Any], Table], dialect: str
) -> None:
    lookup, shape, resource = relation.lookup, relation.shape, binding.resource
    if binding.shape is None or binding.shape.table is shape.table or not shape.primary_key:
        raise SetupError(
            f"lookup '{lookup.name}' has fields, which needs a model or table for the lines, "
            "and another with a primary key for their parent."
        )
    if binding.parent:
        raise SetupError(
            f"lookups '{binding.parent.lookup}' and '{lookup.name}' both have fields. "
            "A row has one parent: import the other records first, and remove that lookup's fields."
        )
    for each in lookup.fields:
        name = each if isinstance(each, str) else each.name
        if name in lookup.by_columns:
            raise SetupError(f"lookup '{lookup.name}' has '{name}' in both by and fields. Keep it in by.")
        if isinstance(each, Lookup) and (each.fields or each.separator):
            raise SetupError(f"'{name}' of lookup '{lookup.name}' can have neither fields nor a separator.")
    where: dict[str, Any] = {"model": shape.mapper.class_} if shape.mapper else {"table": shape.table}
    try:
        own = Resource(
            resource.name,
            fields=[*lookup.by_columns, *lookup.fields],
            key=lookup.by_columns,
            scope=relation.scope,
            bulk=not binding.uses_orm,
            modes=["upsert" if lookup.create else "update"],
            **where,
        )
        _add_fields(parent := Binding(own, shape), table_named, dialect)
        _check_columns(parent, shape, "the lookup's fields, or give its column a default")
    except SetupError as error:
        said = str(error).removeprefix(f"Resource '{resource.name}': ")
        raise SetupError(f"in lookup '{lookup.name}', {said}") from None
    taken = {*resource.field_names, *(each.label for each in resource.declared if isinstance(each, Field))}
    binding.parent = Parent(lookup.name, parent := dotted(parent, relation, taken))
    for name in [name for name in parent.fields if name not in parent.key]:
        binding.fields[name] = optional = copy.copy(parent.fields[name])
        optional.required = False  # of each row. One row of a new parent has to fill it.
        binding.beside.add(name)
    binding.relations |= parent.relations


def _add_derivable(binding: Binding, shape: Shape, dialect: str) -> None:
    taken = {
        *binding.columns.values(),
        *_stamped(binding, shape),
        *(each.column for each in binding.custom.values()),
    }
    for name, column in zip(map(str, shape.columns), shape.columns.values(), strict=True):
        if column not in taken and column.computed is None and name not in binding.fields:
            with suppress(SetupError):  # no field reads its type
                binding.derivable[name] = typed = infer(name, column, dialect)
                binding.columns[name] = column
                typed.required = name in shape.unfilled([]) and _is_required(binding, column, None)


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
        if name in binding.fields and name not in binding.columns:
            raise SetupError(
                f"missing writes the column '{declared}', and another field has that name. Rename it."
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


def _check_columns(binding: Binding, shape: Shape, cure: str = _FILL_IT) -> None:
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
    documents = {each.column for each in binding.custom.values()}
    for name in [name for name, column in binding.columns.items() if column in documents]:
        raise SetupError(f"'{name}' is a field, and other fields go into it. Remove it from fields.")
    defaulted = [shape.column(name, "defaults") for name in resource.defaults]
    unfilled = shape.unfilled([*binding.columns.values(), *documents, *stamped, *defaulted])
    # What a scope function stamps, or a transform fills, is known only once it runs.
    if unfilled and resource.modes != ["update"] and not (resource.transform or any(map(callable, parts))):
        raise SetupError(
            f"{shape.table.name} requires {', '.join(unfilled)}, which no field fills. Add it to {cure}."
        )
