"""Work with records that the host hides from its own ORM queries, as it does for a soft delete.

Importer reads with plain SQL, which a `do_orm_execute` listener never sees. So these functions run ORM
queries to learn which records the listener hides.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import make_transient_to_detached
from sqlalchemy.orm.attributes import set_committed_value

from importer.db.backends.lists import Columns
from importer.i18n.messages import Message
from importer.targets.scoped import Identity, Scoped, comparable

HIDDEN = Message("The application no longer shows this record.")


def may_hide_records(scoped: Scoped) -> bool:
    """Say whether the records are a model's, and the host has a listener on its ORM queries."""
    return scoped.shape.mapper is not None and bool(scoped.session.dispatch.do_orm_execute)


def _selecting(scoped: Scoped, columns: Sequence[Column[Any]]) -> sa.Select[Any]:
    """Select the columns as the model's attributes, so that the host's criteria apply."""
    assert scoped.shape.mapper is not None
    mapper = scoped.shape.mapper
    attributes = [getattr(mapper.class_, mapper.get_property_by_column(column).key) for column in columns]
    return scoped.instances().with_only_columns(*attributes)


def _ask_host(scoped: Scoped, queries: Iterable[sa.Select[Any]]) -> list[Any] | None:
    """Run the queries through the host's listener. Return None if it needs a request, which a job lacks."""
    try:
        return [row for query in queries for row in scoped.session.execute(query)]
    except SQLAlchemyError:
        raise
    except (RuntimeError, AttributeError, LookupError):
        return None


def hidden_among(
    scoped: Scoped, columns: Sequence[Column[Any]], identities: Collection[Identity]
) -> set[Identity]:
    """Return the identities, in these unique columns, of the records that the host's queries hide."""
    if not (identities and may_hide_records(scoped)):
        return set()
    conditions = scoped.backend.matching(columns, list(identities))
    if (rows := _ask_host(scoped, map(_selecting(scoped, columns).where, conditions))) is None:
        return set()
    shown = set(map(comparable, rows))
    return {identity for identity in identities if comparable(identity) not in shown}


def count_shown(scoped: Scoped) -> int | None:
    """Count the records that the host's queries show. Return None if the host cannot be hiding any."""
    if not may_hide_records(scoped):
        return None
    shown = _selecting(scoped, scoped.shape.primary_key).subquery()
    rows = _ask_host(scoped, [sa.select(sa.func.count()).select_from(shown)])
    return int(rows[0][0]) if rows else None


def page_of_shown(scoped: Scoped, offset: int, limit: int) -> list[Identity] | None:
    """Return a page of the identities that the host's queries show, or None if it cannot be hiding any."""
    if not may_hide_records(scoped):
        return None
    columns = scoped.shape.primary_key
    rows = _ask_host(scoped, [_selecting(scoped, columns).order_by(*columns).slice(offset, offset + limit)])
    return rows and list(map(tuple, rows))


def load_hidden(scoped: Scoped, finders: Columns, identities: Sequence[Identity]) -> list[Any]:
    """Put these records in the session without an ORM query. They must still be within the scope."""
    assert scoped.shape.mapper is not None
    mapper, columns = scoped.shape.mapper, scoped.shape.columns
    kind = sa.null() if mapper.polymorphic_on is None else mapper.polymorphic_on
    instances = []
    for discriminator, *values in scoped.read_among(
        scoped.select(kind, *columns.values()), finders, identities
    ):
        instance = mapper.polymorphic_map.get(discriminator, mapper).class_manager.new_instance()
        for name, value in zip(columns, values, strict=True):
            set_committed_value(instance, name, value)
        make_transient_to_detached(instance)
        instances.append(scoped.session.merge(instance, load=False))
    return instances
