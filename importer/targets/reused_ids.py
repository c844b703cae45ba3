"""Keep undo from pointing a lookup at a stranger that has since been given the id of its earlier record.

A SQLite table without AUTOINCREMENT gives a new record the highest id plus one, so ids return once the last
records are deleted. An import therefore notes the names of the records that it takes links away from, and of
the table's last record. While that last record stands, no id below it can have been given again.
"""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import func

from importer.schema.context import Context
from importer.schema.relations import Relation
from importer.store.backends.stored import plain
from importer.targets.related import Related
from importer.targets.scoped import Scoped

Names = list[tuple[int, str]]  # ids in ascending order, each with its record's name


def ids_in(values: Iterable[Any]) -> set[int]:
    """Collect the integer ids in a lookup's values. A many-to-many's value is a list of ids."""
    lists = (value if isinstance(value, list) else [value] for value in map(plain, values))
    return {id for ids in lists for id in ids if type(id) is int}


def names_to_note(relation: Relation, context: Context, ids: Collection[int]) -> Names:
    """Name these records and the table's last one. Gives nothing for a table that never reuses an id."""
    scoped = Scoped.declared(relation.shape, relation.scope, context)
    if not (relation.id.primary_key and scoped.backend.reuses_ids(relation.shape.table)):
        return []
    last = scoped.backend.connection.scalar(scoped.select(func.max(relation.id)))
    return sorted(Related(relation, context).names_of({*ids, *ids_in([last])}).items())


def perhaps_reused(related: Related, noted: Names) -> set[int]:
    """Find the noted ids that now have another name, and may belong to another record."""
    now = related.names_of([id for id, _ in noted])
    last_standing = max((id for id, name in noted if now.get(id) == name), default=0)
    return {id for id, _ in noted if id > last_standing and id in now}
