"""Refusing a write that leaves its record outside the scope, as PostgreSQL's WITH CHECK does.

The records are looked for after the write, so whatever a default, an event or a trigger did to them counts.
"""

from collections.abc import Callable

from sqlalchemy import func

from importer.messages import Message
from importer.targets.faults import RowRefused
from importer.targets.records import Records
from importer.targets.scoped import Identity

OUTSIDE_SCOPE = Message("This row would be outside the records that you may import.")


def counts_records(records: Records) -> bool:
    """Say whether `written_in_scope` has to count the scope's records, having no way to find new ones."""
    return bool(records.scope.filters) and not records.identity


def written_in_scope(records: Records, write: Callable[[], list[Identity]]) -> list[Identity]:
    """Call `write` and give its identities, or raise RowRefused. The caller must be in a savepoint."""
    scoped = records.scoped
    if counts_records(records):
        scoped.backend.take_turn(records.shape.table, alone=True)
        before, identities = records.count(), write()
        is_inside = records.count() - before >= len(identities)
    else:
        identities, is_inside = write(), True
        if records.scope.conditions and records.identity:
            distinct = list(dict.fromkeys(identities))
            counts = scoped.read_among(scoped.select(func.count()), records.finders, distinct)
            is_inside = sum(count for (count,) in counts) >= len(distinct)
    if not is_inside:
        raise RowRefused(OUTSIDE_SCOPE)
    return identities
