"""Keep undo from pointing a link at a stranger that has since been given the id of its earlier record.

A SQLite table without AUTOINCREMENT gives a new record the highest id plus one, so ids return once the last
records are deleted. An import therefore notes the names of the records that it takes links away from, and of
the table's last record. While that last record stands, no id below it can have been given again.
A plain foreign key's records have no declared name, so a checksum stands for it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Connection, func

from importer.db.backends import backend_of
from importer.db.backends.stored_values import plain
from importer.lookups.foreign_keys import naming_columns
from importer.lookups.related import Related
from importer.lookups.relations import Relation
from importer.resources.context import Context
from importer.targets.scoped import Scoped
from importer.targets.target import Target
from importer.targets.unmapped_columns import mark
from importer.undo.log import RecordNames


def ids_in(values: Iterable[Any]) -> set[int]:
    """Collect the integer ids in a lookup's values. A many-to-many's value is a list of ids."""
    lists = (value if isinstance(value, list) else [value] for value in map(plain, values))
    return {id for ids in lists for id in ids if type(id) is int}


def names_to_note(relation: Relation, context: Context, ids: Collection[int]) -> RecordNames:
    """Name these records and the table's last one. Gives nothing for a table that never reuses an id."""
    scoped = Scoped.declared(relation.shape, relation.scope, context)
    if not (relation.id.primary_key and scoped.backend.reuses_ids(relation.shape.table)):
        return []
    last = scoped.backend.connection.scalar(scoped.select(func.max(relation.id)))
    return sorted(Related(relation, context).names_of({*ids, *ids_in([last])}).items())


def reusable_id_columns(target: Target, fields: Sequence[str]) -> dict[str, Column[Any]]:
    """Give the id column that each plain foreign key among the fields refers to, if ids there can return."""
    backend = target.records.scoped.backend
    return {
        name: column
        for key in target.foreign_keys(fields)
        for name, column in key.referred.items()
        if name not in target.binding.relations
        and isinstance(column.type, sa.Integer)
        and list(column.table.primary_key) == [column]
        and backend.reuses_ids(column.table)
    }


def checksums_to_note(target: Target, id_column: Column[Any], ids: Collection[int]) -> RecordNames:
    """Take checksums of these records of a plain foreign key, and of the table's last one."""
    last = target.context.session.connection().scalar(sa.select(func.max(id_column)))
    return sorted(_checksums(target, id_column, {*ids, *ids_in([last])}).items())


def _checksums(target: Target, id_column: Column[Any], ids: Collection[int]) -> dict[int, str]:
    """Sum up what tells each record from others: its key or its name, or else all of its columns."""
    table = id_column.table
    key = [each for each in target.records.key_columns if each.table is table and each is not id_column]
    columns = key or naming_columns(table, [id_column]) or list(table.c)
    found = _read(target.context.session.connection(), id_column, ids, columns)
    return {id: str(mark(ascii(values))) for id, *values in found}


def _read(
    connection: Connection, id_column: Column[Any], ids: Collection[int], columns: Sequence[Column[Any]] = ()
) -> list[Any]:
    """Read records as they are stored, whatever the scope, since an id may have gone to another tenant."""
    query = sa.select(*(sa.type_coerce(each, sa.types.NullType()) for each in (id_column, *columns)))
    conditions = backend_of(connection).matching([id_column], list(zip(ids)))
    return [row for each in conditions for row in connection.execute(query.where(each))]


def doubtful_lookup_ids(target: Target, related: Related, noted: RecordNames) -> set[int]:
    """Find a lookup's noted ids that now have another name, and may belong to another record."""
    ids = [id for id, _ in noted]
    present = _read(target.context.session.connection(), related.relation.id, ids)
    return _in_doubt(noted, {id: "" for (id,) in present} | related.names_of(ids))


def doubtful_foreign_key_ids(target: Target, id_column: Column[Any], noted: RecordNames) -> set[int]:
    """Find a plain foreign key's noted ids that may now belong to another record."""
    return _in_doubt(noted, _checksums(target, id_column, [id for id, _ in noted]))


def _in_doubt(noted: RecordNames, now: dict[int, str]) -> set[int]:
    last_standing = max((id for id, name in noted if now.get(id) == name), default=0)
    return {id for id, _ in noted if id > last_standing and id in now}
