"""Bind a resource to its table: complete its fields, key and parameters, and refuse mistakes."""

import copy
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sqlalchemy import Column, Table

from importer.errors import SetupError
from importer.fields import Field, Json, List, Number, Text
from importer.fields.column_types import is_required, storage_of
from importer.fields.inference import infer_field, infer_field_class
from importer.i18n.messages import Message, lowered
from importer.lookups.declaration import Lookup
from importer.lookups.relations import Relation, bind_lookup, check_findable
from importer.resources.binding import Binding, CustomFieldLocation, Parent
from importer.resources.resource import Inferred, Param, Resource
from importer.resources.scope import scope_parts
from importer.resources.table_shape import TableShape, mark_sensitive
from importer.source_ids.declaration import SOURCE_ID, source_id_field
from importer.sync.checks import check_declaration
from importer.sync.declaration import convert_declared_value
from importer.text import fold

_UNFILLED_COLUMN_CURE = "fields, or give it a value in defaults (None if the model fills it itself)"
AnyField = TypeVar("AnyField", bound=Field)


def bind(resource: Resource, reflect: Callable[[str], Table], dialect: str) -> Binding:
    """Bind a resource to its table, or raise SetupError. `reflect` returns the table of a given name."""

    def table_named(table: Table | str) -> Table:
        return reflect(table) if isinstance(table, str) else table

    try:
        shape = TableShape.of_model(resource.model, constructed=not resource.bulk) if resource.model else None
        if resource.table is not None:
            shape = TableShape.of_table(table_named(resource.table))
        binding = Binding(resource, shape)
        add_fields(binding, table_named, dialect)
        for name, column in binding.columns.items():
            if name in binding.fields and binding.fields[name].sensitive:
                mark_sensitive(column)
        if resource.source_id:
            _add_source_id(binding)
        for name in binding.key:
            _require_key(binding, name)
            if name in binding.columns:
                check_findable(binding.columns[name], "key", dialect)
        for param in resource.params:
            _add_param(binding, param if isinstance(param, Param) else Param(param), dialect)
        check_names(binding)
        _check_row_rules(binding)
        if shape:
            check_columns(binding, shape)
        if shape and resource.missing:
            declared_values = (resource.missing.set, resource.missing.restore)
            retiring, restoring = (
                _sync_values(binding, shape, values, dialect) for values in declared_values
            )
            binding.missing = replace(resource.missing, set=retiring, restore=restoring)
            check_declaration(binding)
        if shape and resource.transform:
            _add_derivable(binding, shape, dialect)
    except SetupError as error:
        raise resource.setup_error(str(error)) from None
    return binding


def add_fields(binding: Binding, table_named: Callable[[Any], Table], dialect: str) -> None:
    """Bind each declared field to its column, its JSON column or its related table."""
    for declared in binding.resource.declared:
        if not isinstance(declared, Lookup):
            _add_field(binding, Inferred(declared) if isinstance(declared, str) else declared, dialect)
            continue
        relation = bind_lookup(declared, binding.shape, binding.resource, table_named, dialect)
        _add_lookup(binding, relation)
        if declared.fields:
            _add_parent(binding, relation, table_named, dialect)


def _add_field(binding: Binding, declared: Field | Inferred, dialect: str) -> None:
    name, shape = declared.name, binding.shape
    if shape is None or _is_columnless(declared):
        field = _build_inferred(Text, declared) if isinstance(declared, Inferred) else copy.copy(declared)
        _add_columnless(binding, field, dialect)
        return
    if shape.mapper and shape.find(name) is None and name in shape.mapper.relationships:
        raise SetupError(f"'{name}' is a relationship. Declare it as Lookup('{name}', by=...).")
    column = binding.columns[name] = shape.column(name, "fields")
    if column.computed is not None:
        raise SetupError(f"fields names '{name}', which the database computes. Remove it.")
    if isinstance(declared, Inferred):
        declared = _build_inferred(infer_field_class(name, column, dialect), declared)
    binding.fields[name] = declared.fit(column, dialect)
    binding.fields[name].required = needs_a_value(binding, column, declared.required)


def _add_source_id(binding: Binding) -> None:
    """Add the field `source_id` ahead of the others. It is required unless a key can find the record."""
    if binding.shape is None or not binding.shape.primary_key:
        raise SetupError("source_id needs a model or a table with a primary key, for its links to point at.")
    if SOURCE_ID in binding.fields:
        raise SetupError("source_id adds a field of that name. Remove it from fields, or make it the key.")
    taken = {
        fold(name) for field in binding.fields.values() for name in (field.name, field.label, *field.aliases)
    }
    binding.fields = {SOURCE_ID: source_id_field(required=not binding.key, taken=taken)} | binding.fields
    binding.not_stored.add(SOURCE_ID)


def _is_columnless(declared: Field | Inferred) -> bool:
    if isinstance(declared, Inferred):
        return bool(declared.options.get("into") or declared.options.get("virtual"))
    return bool(declared.goes_into or declared.is_virtual)


def _build_inferred(field_type: type[Field], declared: Inferred) -> Field:
    try:
        return field_type(declared.name, **declared.options)
    except TypeError as error:
        option = str(error).rpartition(" ")[2]
        raise SetupError(
            f"its column makes '{declared.name}' a {field_type.__name__} field, which has no option {option}."
        ) from None


def _add_columnless(binding: Binding, field: Field, dialect: str) -> None:
    """Add a field with no column of its own: a virtual field, a JSON column's key, or a handler's."""
    name, shape = field.name, binding.shape
    binding.fields[name] = field
    if name in binding.key and (field.is_virtual or field.goes_into):
        raise SetupError(f"key names '{name}', which has no column of its own. Choose other fields for it.")
    if field.is_virtual:
        binding.not_stored.add(name)
    if not field.goes_into:
        return
    if shape is None:
        raise SetupError(f"'{name}' has into, but a handler stores its values itself. Remove into.")
    column = shape.column(field.goes_into, f"the into of '{name}'")
    if storage_of(column, dialect).kind != "json":
        raise SetupError(
            f"'{name}' goes into '{field.goes_into}', which is not a JSON column. Name one that is."
        )
    binding.custom[name] = CustomFieldLocation(column, name)


def needs_a_value(binding: Binding, column: Column[Any], declared: bool | None) -> bool:
    """Say whether a column's field is required: as declared, or else if the column needs a value.

    It is never required if the resource's `defaults` fill the column.
    """
    assert binding.shape is not None
    if column in {binding.shape.column(name, "defaults") for name in binding.resource.defaults}:
        return False
    return is_required(column) and not binding.shape.fills_itself(column) if declared is None else declared


def _add_lookup(binding: Binding, relation: Relation) -> None:
    lookup = copy.copy(relation.lookup)
    if (column := relation.column) is not None:
        binding.columns[lookup.name] = column
        lookup.required = needs_a_value(binding, column, lookup.required)
    binding.relations[lookup.name] = relation = replace(relation, lookup=lookup)
    binding.fields |= part_fields(relation)
    binding.not_stored.update(part.name for part in relation.parts[:-1])


def _add_parent(
    binding: Binding, relation: Relation, table_named: Callable[[Any], Table], dialect: str
) -> None:
    """Bind the `fields` of a lookup as a resource of their own, the parent, and add them to the binding."""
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
    for declared in lookup.fields:
        name = declared if isinstance(declared, str) else declared.name
        if name in lookup.by_columns:
            raise SetupError(f"lookup '{lookup.name}' has '{name}' in both by and fields. Keep it in by.")
        if isinstance(declared, Lookup) and (declared.fields or declared.separator):
            raise SetupError(f"'{name}' of lookup '{lookup.name}' can have neither fields nor a separator.")
    target: dict[str, Any] = {"model": shape.mapper.class_} if shape.mapper else {"table": shape.table}
    try:
        parent_resource = Resource(
            resource.name,
            fields=[*lookup.by_columns, *lookup.fields],
            key=lookup.by_columns,
            scope=relation.scope,
            bulk=not binding.uses_orm,
            show_records=resource.show_records,
            modes=["upsert" if lookup.create else "update"],
            **target,
        )
        add_fields(parent := Binding(parent_resource, shape), table_named, dialect)
        check_columns(parent, shape, "the lookup's fields, or give its column a default")
    except SetupError as error:
        message = str(error).removeprefix(f"Resource '{resource.name}': ")
        raise SetupError(f"in lookup '{lookup.name}', {message}") from None
    taken = {*resource.field_names, *(field.label for field in resource.declared if isinstance(field, Field))}
    binding.parent = Parent(lookup.name, parent := _with_dotted_names(parent, relation, taken))
    for name in [name for name in parent.fields if name not in parent.key]:
        binding.fields[name] = optional = copy.copy(parent.fields[name])
        optional.required = False  # Only one of a new parent's rows has to fill it.
        binding.not_stored.add(name)
    binding.relations |= parent.relations


class _NamePart(Field):
    """A lookup's extra `by` column. It is read as text, and converted when the record is looked up."""

    _fingerprint_name = "_NamePart"

    def describe(self) -> str:
        return Message("Part of the name by which a record is found")


def _label_within(lookup: Lookup, label: str) -> str:
    """Return the label of a related record's field, such as "Order customer"."""
    return Message("{record} {field}", record=lookup.label, field=lowered(label))


def part_fields(relation: Relation) -> dict[str, Field]:
    """Return a lookup's fields: one for each `by` column but the last, and then the lookup itself."""
    lookup = relation.lookup
    if len(relation.parts) == 1 and not lookup.fields:
        return {lookup.name: lookup}
    *labels, last = (_label_within(lookup, column.replace("_", " ")) for column in lookup.by_columns)
    lookup_field = copy.copy(lookup)
    lookup_field.aliases = (*lookup.aliases, f"{lookup.name}.{lookup.by_columns[-1]}")
    lookup_field.label = last if labels else lookup.label
    parts = [
        _NamePart(part.name, label=label, sensitive=lookup.sensitive)
        for part, label in zip(relation.parts, labels, strict=False)
    ]
    return {field.name: field for field in (*parts, lookup_field)}


def _with_dotted_names(parent: Binding, relation: Relation, taken: Collection[str]) -> Binding:
    """Return the parent's binding with its fields named as in the file of lines, such as `order.date`.

    A header may also leave the parent's name out, unless that shorter name is `taken` by a field of the line.
    """
    lookup, folded = relation.lookup, set(map(fold, taken))
    names = {name: f"{lookup.name}.{name}" for name in parent.fields}
    names[lookup.by_columns[-1]] = lookup.name

    def renamed(field: AnyField) -> AnyField:
        clone = copy.copy(field)
        clone.name, clone.label = names[field.name], _label_within(lookup, field.label)
        clone.aliases = tuple(
            alias for alias in (field.name, field.label, *field.aliases) if fold(alias) not in folded
        )
        return clone

    def related(inner: Relation) -> Relation:
        inner_lookup = copy.copy(inner.lookup)
        inner_lookup.name = names[inner_lookup.name]
        return replace(
            inner, lookup=inner_lookup, parts=[part._replace(name=names[part.name]) for part in inner.parts]
        )

    resource = copy.copy(parent.resource)
    resource.key = [names[name] for name in parent.key]
    return Binding(
        resource,
        parent.shape,
        fields={names[name]: renamed(field) for name, field in parent.fields.items()},
        columns={names[name]: column for name, column in parent.columns.items()},
        custom={names[name]: custom for name, custom in parent.custom.items()},
        relations={names[name]: related(inner) for name, inner in parent.relations.items()},
        not_stored={names[name] for name in parent.not_stored},
    )


def _add_derivable(binding: Binding, shape: TableShape, dialect: str) -> None:
    """Add a field for each remaining column, so that the resource's `transform` can fill it."""
    taken = {
        *binding.columns.values(),
        *binding.stamped_columns,
        *(custom.column for custom in binding.custom.values()),
    }
    for name, column in zip(map(str, shape.columns), shape.columns.values(), strict=True):
        if column not in taken and column.computed is None and name not in binding.fields:
            with suppress(SetupError):  # no field reads its type
                binding.derivable[name] = field = infer_field(name, column, dialect)
                binding.columns[name] = column
                field.required = name in shape.unfilled_columns([]) and needs_a_value(binding, column, None)


def _require_key(binding: Binding, name: str) -> None:
    """Make a key field required, unless it is an optional part of a key of several fields."""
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
        field = (
            copy.copy(param.field) if column is None or param.resolve else param.field.fit(column, dialect)
        )
    else:
        field = Text(param.name) if column is None else infer_field(param.name, column, dialect)
    field.required = isinstance(param.field, str) or param.field.required is not False
    binding.params.append((param, field))


def _sync_values(
    binding: Binding, shape: TableShape, values: Mapping[str, Any], dialect: str
) -> dict[str, Any]:
    """Convert the values that a sync writes, by field. A column with no field gets an unlisted field."""
    by_field = {}
    for declared, value in values.items():
        column = shape.column(declared, "missing")
        name = next((name for name, bound in binding.columns.items() if bound is column), declared)
        if name in binding.key or column.primary_key or column in binding.stamped_columns:
            raise SetupError(
                f"missing writes '{declared}', by which a record is found. Choose another column."
            )
        if name in binding.fields and name not in binding.columns:
            raise SetupError(
                f"missing writes the column '{declared}', and another field has that name. Rename it."
            )
        if value is None and not column.nullable:
            raise SetupError(f"missing clears '{declared}', which needs a value. Give it one.")
        field = infer_field(name, column, dialect)
        if name not in binding.columns:
            binding.columns[name], binding.sync_only_fields[name] = column, field
        by_field[name] = convert_declared_value(field, value)
    return by_field


def _check_row_rules(binding: Binding) -> None:
    """Raise SetupError for a `similar` or a `max_change` that has nothing to compare."""
    for name in binding.resource.similar:
        field = binding.fields[name]
        if field.is_virtual and binding.shape:
            raise SetupError(f"similar names '{name}', which no record stores. Choose other fields.")
        if isinstance(field, List | Json) or (isinstance(field, Lookup) and field.separator):
            raise SetupError(f"similar names '{name}', which holds several values. Choose other fields.")
    for name, field in binding.fields.items():
        if (
            isinstance(field, Number)
            and field.max_change is not None
            and (field.is_virtual or not binding.shape)
        ):
            raise SetupError(
                f"'{name}' has max_change, but no stored value to compare with. Remove max_change."
            )


def check_names(binding: Binding) -> None:
    """Raise SetupError if a header could name two fields, by their names, labels or aliases."""
    owners: dict[str, str] = {}
    for field in binding.fields.values():
        for name in (field.name, field.label, *field.aliases):
            if (other := owners.setdefault(fold(name), field.name)) != field.name:
                raise SetupError(
                    f"fields '{other}' and '{field.name}' both answer to '{name}'. Change a label or alias."
                )


def check_columns(binding: Binding, shape: TableShape, cure: str = _UNFILLED_COLUMN_CURE) -> None:
    """Raise SetupError if the table cannot be written, or a column is filled twice or not at all."""
    resource = binding.resource
    if shape.table.metadata.info.get("bind_key"):
        raise SetupError(
            "its table is on another bind. Rows and progress must commit in the default database."
        )
    if resource.bulk and shape.source is not shape.table:
        raise SetupError("its model spans several tables, which bulk cannot write. Turn bulk off.")
    parts, stamped = scope_parts(resource.scope), binding.stamped_columns
    for name, column in binding.columns.items():
        if column in stamped:
            raise SetupError(f"'{name}' is filled by the scope or a parameter. Remove it from fields.")
    json_columns = {custom.column for custom in binding.custom.values()}
    for name, column in binding.columns.items():
        if column in json_columns:
            raise SetupError(f"'{name}' is a field, and other fields go into it. Remove it from fields.")
    defaulted = [shape.column(name, "defaults") for name in resource.defaults]
    unfilled = shape.unfilled_columns([*binding.columns.values(), *json_columns, *stamped, *defaulted])
    # What a scope function stamps, or a transform fills, is known only once it runs.
    if unfilled and resource.modes != ["update"] and not (resource.transform or any(map(callable, parts))):
        raise SetupError(
            f"{shape.table.name} requires {', '.join(unfilled)}, which no field fills. Add it to {cure}."
        )
