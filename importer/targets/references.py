"""Who refers to a table's records, so that undo never cascades."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, Connection, Table

from importer.schema.shapes import Shape
from importer.store import dialect


class Reference(NamedTuple):
    schema: str | None
    table: str
    columns: tuple[str, ...]
    referred: tuple[Column[Any], ...]

    def comes_from(self, table: Table) -> bool:
        return (self.schema, self.table) == (table.schema, table.name)


def references_to(connection: Connection, shape: Shape) -> list[Reference]:
    """Every foreign key into the shape: those in the database, and those that only the models declare."""
    own = list(shape.mapper.tables) if shape.mapper else [shape.table]
    inspector = sa.inspect(connection)
    default = inspector.default_schema_name

    def place(schema: str | None, name: str) -> tuple[str | None, str]:
        return schema or default, name.lower()

    targets: dict[tuple[str | None, str], Any] = {place(table.schema, table.name): table for table in own}
    found = set()
    for schema, name, columns, into_schema, into, referred in _foreign_keys(inspector, shape.table.metadata):
        if (target := targets.get(place(into_schema, into))) is None:
            continue
        source = targets.get(place(schema, name))
        if (
            source is not None
            and source is not target
            and set(columns) == {each.name for each in source.primary_key}
        ):
            continue  # the join of an inheriting model
        by_name = {column.name.lower(): column for column in target.columns}
        ends = tuple(by_name[each.lower()] for each in referred) or tuple(target.primary_key)
        where = (
            (source.schema, source.name)
            if source is not None
            else (None if schema == default else schema, name)
        )
        found.add(Reference(*where, tuple(columns), ends))
    return sorted(found, key=lambda each: (each.table, each.columns))


def _foreign_keys(inspector: sa.Inspector, metadata: sa.MetaData) -> Iterator[tuple[Any, ...]]:
    for schema in set(inspector.get_schema_names()) - {"information_schema"}:
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
            stored = inspector.get_multi_foreign_keys(schema)
        for (_, name), keys in stored.items():
            for key in keys:
                into = (key["referred_schema"], key["referred_table"], key["referred_columns"])
                yield schema, name, key["constrained_columns"], *into
    for table in metadata.tables.values():
        for declared in table.foreign_key_constraints:
            into = (
                declared.referred_table.schema,
                declared.referred_table.name,
                [k.column.name for k in declared.elements],
            )
            yield table.schema, table.name, [key.parent.name for key in declared.elements], *into


def referrers(
    connection: Connection,
    reference: Reference,
    shape: Shape,
    identity: Sequence[Column[Any]],
    identities: Sequence[tuple[Any, ...]],
) -> list[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """Each referred record's identity, with its referrer's where that is in the same table."""
    own = identity if reference.comes_from(shape.table) else ()
    names: dict[str, sa.ColumnClause[Any]] = {name: sa.column(name) for name in reference.columns}
    names |= {each.name: sa.column(each.name, each.type) for each in own}
    source = sa.table(reference.table, *names.values(), schema=reference.schema).alias()
    joined = [
        source.c[name] == column for name, column in zip(reference.columns, reference.referred, strict=True)
    ]
    query = sa.select(*(each.label(None) for each in (*identity, *(source.c[column.name] for column in own))))
    query = query.select_from(shape.source.join(source, sa.and_(*joined))).distinct()
    found = connection.execute(query.where(dialect.among(connection, identity, identities)))
    return [(row[: len(identity)], row[len(identity) :]) for row in found]
