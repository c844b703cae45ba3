"""Take checksums of the records that a lookup created, so that undo keeps one that somebody has edited."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from importer.schema.context import Context
from importer.schema.relations import Relation
from importer.store import bookkeeping
from importer.store.backends.stored import plain
from importer.targets.others import kept_up_columns, mark
from importer.targets.reader import Reader
from importer.targets.scoped import Scoped

Marks = dict[str, int | None]  # by column


def marks_of(relation: Relation, context: Context, ids: Collection[Any]) -> dict[Any, Marks]:
    """Give, by id, a checksum of each column that neither the database nor the ORM keeps up."""
    shape = relation.shape
    scoped = Scoped.declared(shape, relation.scope, context)
    backend, learnt = scoped.backend, bookkeeping.of(context.session.connection(), shape.table.fullname)
    kept_up = {(column.table, column.name) for column in kept_up_columns(shape)}
    texts = {
        f"{table.name}.{facts.name}": backend.as_text(sa.column(facts.name, _selectable=table), facts)
        for table in shape.tables
        for facts in backend.columns(table)
        if not (facts.generated or facts.name in learnt or (table, facts.name) in kept_up)
    }
    reader = Reader(backend, [relation.id])
    found = scoped.read_among(scoped.select(*reader.selected, *texts.values()), [relation.id], list(zip(ids)))
    return {plain(id): dict(zip(texts, map(mark, rest), strict=True)) for id, *rest in reader.values(found)}


def is_edited(then: Marks, now: Marks) -> bool:
    return any(now.get(name, checksum) != checksum for name, checksum in then.items())
