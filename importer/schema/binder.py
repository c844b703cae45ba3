"""Joining a resource to its table: its fields, key and parameters, and what a sync or transform writes."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Table

from importer.errors import SetupError
from importer.schema.binding import Binding
from importer.schema.binding_checks import check_columns, check_names
from importer.schema.field_binder import add_fields, needs_a_value
from importer.schema.fields import Text
from importer.schema.inference import infer
from importer.schema.key_types import check_findable
from importer.schema.missing import as_value_of
from importer.schema.resource import Param, Resource
from importer.schema.shapes import Shape


def bind(resource: Resource, reflect: Callable[[str], Table], dialect: str) -> Binding:
    def table_named(table: Table | str) -> Table:
        return reflect(table) if isinstance(table, str) else table

    try:
        shape = Shape.of_model(resource.model, constructed=not resource.bulk) if resource.model else None
        if resource.table is not None:
            shape = Shape.of_table(table_named(resource.table))
        binding = Binding(resource, shape)
        add_fields(binding, table_named, dialect)
        for name in binding.key:
            _require_key(binding, name)
            if name in binding.columns:
                check_findable(binding.columns[name], "key", dialect)
        for param in resource.params:
            _add_param(binding, param if isinstance(param, Param) else Param(param), dialect)
        check_names(binding)
        if shape:
            check_columns(binding, shape)
        if shape and resource.missing:
            marks = (resource.missing.set, resource.missing.restore)
            retiring, restoring = (_marks(binding, shape, each, dialect) for each in marks)
            binding.missing = replace(resource.missing, set=retiring, restore=restoring)
        if shape and resource.transform:
            _add_derivable(binding, shape, dialect)
    except SetupError as error:
        raise resource.mistake(str(error)) from None
    return binding


def _add_derivable(binding: Binding, shape: Shape, dialect: str) -> None:
    taken = {*binding.columns.values(), *binding.stamped, *(each.column for each in binding.custom.values())}
    for name, column in zip(map(str, shape.columns), shape.columns.values(), strict=True):
        if column not in taken and column.computed is None and name not in binding.fields:
            with suppress(SetupError):  # no field reads its type
                binding.derivable[name] = typed = infer(name, column, dialect)
                binding.columns[name] = column
                typed.required = name in shape.unfilled([]) and needs_a_value(binding, column, None)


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
        if name in binding.key or column.primary_key or column in binding.stamped:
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
