"""Find what a `Lookup` points at, from the model's relationships or the table's foreign keys."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from sqlalchemy import Column, Table, TypeDecorator
from sqlalchemy.dialects import registry
from sqlalchemy.orm import RelationshipProperty

from importer.db.tables import source_ids
from importer.errors import SetupError
from importer.fields import Field
from importer.fields.inference import infer_field
from importer.lookups.declaration import Lookup
from importer.lookups.inherited_scope import lookup_scope
from importer.resources.resource import Resource
from importer.resources.scope import scope_parts
from importer.resources.table_shape import TableShape
from importer.source_ids.declaration import SOURCE_ID, source_id_field

_SAMPLE_TEXT = "ana@example.com"


def check_findable(column: Column[Any], used_by: str, dialect: str) -> None:
    """Raise SetupError if the column's type stores a value differently each time, as a salted hash does."""
    if not isinstance(column_type := column.type, TypeDecorator):
        return
    try:
        first, second = (
            column_type.process_bind_param(_SAMPLE_TEXT, registry.load(dialect)()) for _ in range(2)
        )
    except Exception:  # the type takes no such text, or needs a running app
        return
    if isinstance(first, str | bytes) and first != second:
        raise SetupError(
            f"{used_by} uses the column '{column.name}', whose type stores the same value differently each "
            "time, so no record could be found by it. Use another column, such as a hash of the value."
        )


@dataclass(frozen=True)
class Through:
    """The link table of a many-to-many: `near` refers to the imported record, `far` to the related record."""

    near: Column[Any]
    far: Column[Any]


class LookupColumn(NamedTuple):
    """One of the `by` columns that together name a related record."""

    name: str  # of the file's field for this column
    column: Column[Any]
    field: Field  # converts a cell to the column's type


@dataclass(frozen=True, eq=False)
class Relation:
    """A lookup, bound to the table that it points at."""

    lookup: Lookup
    shape: TableShape  # of the related table
    id: Column[Any]  # the related column that the foreign key refers to
    parts: list[LookupColumn]  # the last is the lookup's own field
    scope: list[Any]
    column: Column[Any] | None  # the resource's foreign key; a many-to-many or a handler has none
    through: Through | None

    @property
    def by(self) -> Column[Any]:
        return self.parts[-1].column

    @property
    def is_by_source_id(self) -> bool:
        return self.by is source_ids.c.source_id

    @property
    def by_field(self) -> Field:
        return self.parts[-1].field


def bind_lookup(
    lookup: Lookup,
    owner: TableShape | None,
    resource: Resource,
    table_named: Callable[[Any], Table],
    dialect: str,
) -> Relation:
    """Bind a lookup to its related table, or raise SetupError. `owner` is the resource's own table."""
    relationship = owner.mapper.relationships.get(lookup.name) if owner and owner.mapper else None
    model = lookup.model or (relationship.mapper.class_ if relationship is not None else None)
    shape = TableShape.of_model(model, constructed=bool(owner and owner.constructed)) if model else None
    if lookup.table is not None:
        shape = TableShape.of_table(table_named(lookup.table))
    secondary = relationship.secondary if relationship is not None else None
    column, through = None, None
    if owner and (lookup.through is not None or secondary is not None):
        through = _through(
            lookup, owner, table_named(secondary if lookup.through is None else lookup.through)
        )
    elif owner:
        column = _foreign_key(lookup, owner, relationship)
    if owner and bool(through) != bool(lookup.separator):
        cure = "Give it a separator." if through else "Remove its separator, or name its table in through."
        raise SetupError(f"lookup '{lookup.name}' is {'' if through else 'not '}a many-to-many. {cure}")

    pointer = through.far if through else column
    referred = _referred(pointer) if pointer is not None else None
    if shape is None and referred is not None:
        shape = _shape_like(owner, referred.table)
    if shape is None or (referred is None and len(shape.primary_key) != 1):
        raise SetupError(f"lookup '{lookup.name}' has no foreign key to follow. Give it a table or a model.")
    by = _by_columns(lookup, shape)
    if len(set(by)) < len(by):
        raise SetupError(f"lookup '{lookup.name}' names a column twice in by. Remove one.")
    for by_column in by:
        check_findable(by_column, f"lookup '{lookup.name}'", dialect)
    ends = (
        None if column is None or referred is None else (column, shape.column(referred.name, "a foreign key"))
    )
    scope = (
        lookup_scope(resource.scope, lookup.name, owner, shape, ends)
        if lookup.scope is None
        else scope_parts(lookup.scope)
    )
    names = [name for part in scope if isinstance(part, Mapping) for name in part]
    if owner and any(map(callable, scope)):  # which columns a function stamps is known only once it runs
        names += [
            name for name in owner.columns if name not in lookup.by_columns and shape.find(name) is not None
        ]
    stamped = [shape.column(name, f"the scope of lookup '{lookup.name}'") for name in names]
    if lookup.create and not lookup.fields and (unfilled := shape.unfilled_columns([*by, *stamped])):
        raise SetupError(
            f"lookup '{lookup.name}' cannot create a record from its {' and '.join(lookup.by_columns)} "
            f"alone: {shape.table.name} also needs {', '.join(unfilled)}. "
            "Give that a default, list it in the lookup's fields, or turn create off."
        )
    id_column = shape.primary_key[0] if referred is None else shape.column(referred.name, "a foreign key")
    names = [*(f"{lookup.name}.{by_name}" for by_name in lookup.by_columns[:-1]), lookup.name]
    parts = [
        LookupColumn(name, by_column, _field_for(name, by_column, dialect))
        for name, by_column in zip(names, by, strict=True)
    ]
    return Relation(lookup, shape, id_column, parts, scope, column, through)


def _by_columns(lookup: Lookup, shape: TableShape) -> list[Column[Any]]:
    """Find the columns that name a related record. A source id is in a table of Importer's own."""
    if lookup.by_columns != [SOURCE_ID] or shape.find(SOURCE_ID) is not None:
        return [shape.column(name, f"lookup '{lookup.name}'") for name in lookup.by_columns]
    if lookup.create or lookup.fields or not shape.primary_key:
        raise SetupError(
            f"lookup '{lookup.name}' is by source_id, so it can have neither create nor fields, "
            f"and {shape.table.name} needs a primary key."
        )
    return [source_ids.c.source_id]


def _field_for(name: str, by_column: Column[Any], dialect: str) -> Field:
    if by_column is source_ids.c.source_id:
        return source_id_field(required=False)
    return infer_field(name, by_column, dialect)


def _referred(column: Column[Any]) -> Column[Any] | None:
    """Return the column that a foreign-key column refers to, preferring the key with the fewest columns."""
    narrowest = sorted(
        column.foreign_keys, key=lambda key: len(key.constraint.columns) if key.constraint else 1
    )
    return narrowest[0].column if narrowest else None


def _foreign_key(
    lookup: Lookup, owner: TableShape, relationship: RelationshipProperty[Any] | None
) -> Column[Any]:
    """Find the owner's column that a lookup fills."""
    if relationship is not None and not lookup.column:
        if relationship.direction.name != "MANYTOONE" or len(relationship.local_columns) != 1:
            raise SetupError(f"lookup '{lookup.name}' needs one foreign-key column. Name it in column.")
        return cast("Column[Any]", next(iter(relationship.local_columns)))
    suffixed = None if lookup.column else owner.find(f"{lookup.name}_id")
    if suffixed is not None:
        return suffixed
    return owner.column(lookup.column or lookup.name, f"lookup '{lookup.name}'")


def _through(lookup: Lookup, owner: TableShape, table: Table) -> Through:
    """Find the two foreign keys of a many-to-many's link table."""
    relationship = owner.mapper.relationships.get(lookup.name) if owner.mapper else None
    keys = [column for column in table.columns if column.foreign_keys]
    if relationship is not None and lookup.through is None:
        near = [cast("Column[Any]", column) for _, column in relationship.synchronize_pairs]
    else:
        near = [column for column in keys if column.references(owner.primary_key[0])]
    far = [column for column in keys if column not in set(near)]
    if len(near) != 1 or len(far) != 1 or len(owner.primary_key) != 1:
        raise SetupError(f"lookup '{lookup.name}' needs {table.name} to have one foreign key to each side.")
    return Through(near[0], far[0])


def _shape_like(owner: TableShape | None, table: Table) -> TableShape:
    """Return the shape of the table's model, if any, so that creating a record runs the host's hooks."""
    mappers = owner.mapper.registry.mappers if owner and owner.mapper else ()
    mapper = next(
        (candidate for candidate in mappers if candidate.local_table is table and not candidate.single), None
    )
    return (
        TableShape.of_model(mapper.class_, constructed=owner.constructed)
        if owner and mapper
        else TableShape.of_table(table)
    )
