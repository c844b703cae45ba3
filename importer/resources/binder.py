"""Bind a resource to its table: complete its fields, key and parameters, and refuse mistakes."""

import copy
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sqlalchemy import Column, Table

from importer.errors import SetupError
from importer.fields import Field, Text
from importer.fields.column_types import is_required, storage_of
from importer.fields.inference import infer, infer_type
from importer.i18n.messages import Message, lowered
from importer.lookups.declaration import Lookup
from importer.lookups.relations import Relation, check_findable, relate
from importer.resources.binding import Binding, Custom, Parent
from importer.resources.resource import Inferred, Param, Resource
from importer.resources.scope import parts_of
from importer.resources.table_shape import Shape
from importer.sync.declaration import as_value_of
from importer.text import fold

# The mistakes in a declaration that show only once all its fields are bound.

_FILL_IT = "fields, or give it a value in defaults (None if the model fills it itself)"


def check_names(binding: Binding) -> None:
    owners: dict[str, str] = {}
    for each in binding.fields.values():
        for name in (each.name, each.label, *each.aliases):
            if (other := owners.setdefault(fold(name), each.name)) != each.name:
                raise SetupError(
                    f"fields '{other}' and '{each.name}' both answer to '{name}'. Change a label or alias."
                )


def check_columns(binding: Binding, shape: Shape, cure: str = _FILL_IT) -> None:
    resource = binding.resource
    if shape.table.metadata.info.get("bind_key"):
        raise SetupError(
            "its table is on another bind. Rows and progress must commit in the default database."
        )
    if resource.bulk and shape.source is not shape.table:
        raise SetupError("its model spans several tables, which bulk cannot write. Turn bulk off.")
    parts, stamped = parts_of(resource.scope), binding.stamped
    for name, column in binding.columns.items():
        if column in stamped:
            raise SetupError(f"'{name}' is filled by the scope or a parameter. Remove it from fields.")
    documents = {each.column for each in binding.custom.values()}
    for name, column in binding.columns.items():
        if column in documents:
            raise SetupError(f"'{name}' is a field, and other fields go into it. Remove it from fields.")
    defaulted = [shape.column(name, "defaults") for name in resource.defaults]
    unfilled = shape.unfilled([*binding.columns.values(), *documents, *stamped, *defaulted])
    # What a scope function stamps, or a transform fills, is known only once it runs.
    if unfilled and resource.modes != ["update"] and not (resource.transform or any(map(callable, parts))):
        raise SetupError(
            f"{shape.table.name} requires {', '.join(unfilled)}, which no field fills. Add it to {cure}."
        )


# Fields that belong to a related record. A file names them as in `order.customer`.

AnyField = TypeVar("AnyField", bound=Field)


class _NamePart(Field):
    """It is read as text, like a lookup's own cell. Finding the record gives it its type."""

    _fingerprint_name = "_NamePart"

    def describe(self) -> str:
        return Message("Part of the name by which a record is found")


def _label_within(lookup: Lookup, label: str) -> str:
    return Message("{record} {field}", record=lookup.label, field=lowered(label))


def part_fields(relation: Relation) -> dict[str, Field]:
    """A lookup's fields: itself, after one for each other column that it finds records by."""
    lookup = relation.lookup
    if len(relation.parts) == 1 and not lookup.fields:
        return {lookup.name: lookup}
    *labels, last = (_label_within(lookup, each.replace("_", " ")) for each in lookup.by_columns)
    own = copy.copy(lookup)
    own.aliases = (*lookup.aliases, f"{lookup.name}.{lookup.by_columns[-1]}")
    own.label = last if labels else lookup.label
    parts = [_NamePart(part.name, label=label) for part, label in zip(relation.parts, labels, strict=False)]
    return {each.name: each for each in (*parts, own)}


def dotted(parent: Binding, relation: Relation, taken: Collection[str]) -> Binding:
    """The parent's binding, under the names that its fields have in the lines' file.

    A header may also leave the parent's name out, where that is not `taken` by a field of the line.
    """
    lookup, folded = relation.lookup, set(map(fold, taken))
    names = {name: f"{lookup.name}.{name}" for name in parent.fields}
    names[lookup.by_columns[-1]] = lookup.name

    def renamed(field: AnyField) -> AnyField:
        twin = copy.copy(field)
        twin.name, twin.label = names[field.name], _label_within(lookup, field.label)
        twin.aliases = tuple(
            each for each in (field.name, field.label, *field.aliases) if fold(each) not in folded
        )
        return twin

    def related(inner: Relation) -> Relation:
        noun = copy.copy(inner.lookup)
        noun.name = names[noun.name]
        return replace(
            inner, lookup=noun, parts=[part._replace(name=names[part.name]) for part in inner.parts]
        )

    resource = copy.copy(parent.resource)
    resource.key = [names[name] for name in parent.key]
    return Binding(
        resource,
        parent.shape,
        fields={names[name]: renamed(each) for name, each in parent.fields.items()},
        columns={names[name]: each for name, each in parent.columns.items()},
        custom={names[name]: each for name, each in parent.custom.items()},
        relations={names[name]: related(each) for name, each in parent.relations.items()},
        beside={names[name] for name in parent.beside},
    )


# Joining each declared field to its column, its JSON document or its related table.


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


# Joining a resource to its table: its fields, key and parameters, and what a sync or transform writes.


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
