"""Keep undo from restoring a link whose id now belongs to a different record.

A SQLite table without AUTOINCREMENT gives a new record the highest id plus one, so ids are reused once the
last records are deleted. An import therefore logs the names of the records that it takes links away from, and
the name of the table's last record. While that last record exists, no id below it can have been reused.
The records of a plain foreign key have no declared name, so a checksum takes the name's place.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Connection, func

from importer.db.backends import backend_of
from importer.db.backends.stored_values import plain
from importer.lookups.foreign_keys import naming_columns
from importer.lookups.related import RelatedRecords
from importer.lookups.relations import Relation
from importer.privacy.keys import SecretKeys
from importer.resources.context import Context
from importer.source_ids.lookups import related_records
from importer.targets.scoped import Scoped
from importer.targets.target import Target
from importer.targets.unmapped_columns import checksum_of
from importer.undo.log import RecordNames


def ids_in(values: Iterable[Any]) -> set[int]:
    """Collect the integer ids in a lookup's values. A many-to-many's value is a list of ids."""
    lists = (value if isinstance(value, list) else [value] for value in map(plain, values))
    return {id for ids in lists for id in ids if type(id) is int}


def names_to_log(
    relation: Relation, context: Context, ids: Collection[int], secret_keys: SecretKeys
) -> RecordNames:
    """Name these records and the table's last record. Return nothing if the table never reuses an id."""
    scoped = Scoped.declared(relation.shape, relation.scope, context)
    if not (relation.id.primary_key and scoped.backend.reuses_ids(relation.shape.table)):
        return []
    last = scoped.backend.connection.scalar(scoped.select(func.max(relation.id)))
    return sorted(related_records(relation, context, secret_keys).names_of({*ids, *ids_in([last])}).items())


def reusable_id_columns(target: Target, fields: Sequence[str]) -> dict[str, Column[Any]]:
    """Return, by field, the id column that a plain foreign key refers to, if its ids can be reused."""
    backend = target.backend
    return {
        name: column
        for key in target.foreign_keys(fields)
        for name, column in key.referred.items()
        if name not in target.binding.relations
        and isinstance(column.type, sa.Integer)
        and list(column.table.primary_key) == [column]
        and backend.reuses_ids(column.table)
    }


def checksums_to_log(target: Target, id_column: Column[Any], ids: Collection[int]) -> RecordNames:
    """Take checksums of these records of a plain foreign key, and of the table's last record."""
    last = target.context.session.connection().scalar(sa.select(func.max(id_column)))
    return sorted(_checksums(target, id_column, {*ids, *ids_in([last])}).items())


def _checksums(target: Target, id_column: Column[Any], ids: Collection[int]) -> dict[int, str]:
    """Take a checksum of what identifies each record: its key or its name, or else all of its columns."""
    table = id_column.table
    key = [
        column for column in target.records.key_columns if column.table is table and column is not id_column
    ]
    columns = key or naming_columns(table, [id_column]) or list(table.c)
    rows = _read(target.context.session.connection(), id_column, ids, columns)
    return {id: str(checksum_of(ascii(values))) for id, *values in rows}


def _read(
    connection: Connection, id_column: Column[Any], ids: Collection[int], columns: Sequence[Column[Any]] = ()
) -> list[Any]:
    """Read records as they are stored, whatever the scope, since an id may have gone to another tenant."""
    query = sa.select(*(sa.type_coerce(column, sa.types.NullType()) for column in (id_column, *columns)))
    conditions = backend_of(connection).matching([id_column], list(zip(ids)))
    return [row for condition in conditions for row in connection.execute(query.where(condition))]


def doubtful_lookup_ids(target: Target, related: RelatedRecords, logged: RecordNames) -> set[int]:
    """Find a lookup's logged ids that now have another name, and may belong to another record."""
    ids = [id for id, _ in logged]
    present = _read(target.context.session.connection(), related.relation.id, ids)
    return _doubtful_ids(logged, {id: "" for (id,) in present} | related.names_of(ids))


def doubtful_foreign_key_ids(target: Target, id_column: Column[Any], logged: RecordNames) -> set[int]:
    """Find a plain foreign key's logged ids that may now belong to another record."""
    return _doubtful_ids(logged, _checksums(target, id_column, [id for id, _ in logged]))


def _doubtful_ids(logged: RecordNames, current: dict[int, str]) -> set[int]:
    """Return the logged ids that exist now, and lie above the last record that is still the same."""
    last_unchanged = max((id for id, name in logged if current.get(id) == name), default=0)
    return {id for id, _ in logged if id > last_unchanged and id in current}
