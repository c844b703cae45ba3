"""Work with records that the host hides from its own ORM queries, as it does for a soft delete.

Importer reads with plain SQL, which a `do_orm_execute` listener never sees, so it has to ask.
"""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import make_transient_to_detached
from sqlalchemy.orm.attributes import set_committed_value

from importer.store.backends.lists import Columns
from importer.targets.reader import comparable
from importer.targets.scoped import Identity, Scoped


def may_hide_records(scoped: Scoped) -> bool:
    """Say whether the host has a listener on the queries for a model that is written through the ORM."""
    return scoped.shape.constructed and bool(scoped.session.dispatch.do_orm_execute)


def hidden_among(
    scoped: Scoped, columns: Sequence[Column[Any]], identities: Collection[Identity]
) -> set[Identity]:
    """Give those of the records, named by these unique columns, that the host's queries do not show."""
    if not (identities and may_hide_records(scoped)):
        return set()
    assert scoped.shape.mapper is not None
    mapper = scoped.shape.mapper
    attributes = [getattr(mapper.class_, mapper.get_property_by_column(each).key) for each in columns]
    query = scoped.instances().with_only_columns(*attributes)
    try:
        shown = {
            comparable(row)
            for condition in scoped.backend.matching(columns, list(identities))
            for row in scoped.session.execute(query.where(condition))
        }
    except SQLAlchemyError:
        raise
    except (RuntimeError, AttributeError, LookupError):
        return set()  # the listener needs a request, which a job lacks, so it has no say here
    return {identity for identity in identities if comparable(identity) not in shown}


def load_hidden(scoped: Scoped, finders: Columns, identities: Sequence[Identity]) -> list[Any]:
    """Put these records in the session without an ORM query. They must still be within the scope."""
    assert scoped.shape.mapper is not None
    mapper, columns = scoped.shape.mapper, scoped.shape.columns
    kind = sa.null() if mapper.polymorphic_on is None else mapper.polymorphic_on
    instances = []
    for identity, *values in scoped.read_among(scoped.select(kind, *columns.values()), finders, identities):
        instance = mapper.polymorphic_map.get(identity, mapper).class_manager.new_instance()
        for name, value in zip(columns, values, strict=True):
            set_committed_value(instance, name, value)
        make_transient_to_detached(instance)
        instances.append(scoped.session.merge(instance, load=False))
    return instances
