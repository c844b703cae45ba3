"""Joining each declared field to its column, its JSON document or its related table."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import Column, Table

from importer.errors import SetupError
from importer.schema.binding import Binding, Custom, Parent
from importer.schema.binding_checks import check_columns
from importer.schema.dotted import dotted, part_fields
from importer.schema.fields import Field, Text
from importer.schema.fields.storage import is_required, storage_of
from importer.schema.inference import infer_type
from importer.schema.lookup import Lookup
from importer.schema.relations import Relation, relate
from importer.schema.resource import Inferred, Resource


def add_fields(binding: Binding, table_named: Callable[[Any], Table], dialect: str) -> None:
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
    if shape is None or _is_columnless(declared):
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
    binding.fields[name].required = needs_a_value(binding, column, declared.required)


def _is_columnless(declared: Field | Inferred) -> bool:
    if isinstance(declared, Inferred):
        return bool(declared.options.get("into") or declared.options.get("virtual"))
    return bool(declared.goes_into or declared.is_virtual)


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


def needs_a_value(binding: Binding, column: Column[Any], declared: bool | None) -> bool:
    """As declared, or else if the column needs a value. Never if `defaults` gives it one."""
    assert binding.shape is not None
    if column in {binding.shape.column(each, "defaults") for each in binding.resource.defaults}:
        return False
    return is_required(column) and not binding.shape.fills_itself(column) if declared is None else declared


def _add_lookup(binding: Binding, relation: Relation) -> None:
    lookup = copy.copy(relation.lookup)
    if (column := relation.column) is not None:
        binding.columns[lookup.name] = column
        lookup.required = needs_a_value(binding, column, lookup.required)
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
            show_records=resource.show_records,
            modes=["upsert" if lookup.create else "update"],
            **where,
        )
        add_fields(parent := Binding(own, shape), table_named, dialect)
        check_columns(parent, shape, "the lookup's fields, or give its column a default")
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
