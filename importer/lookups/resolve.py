"""Resolve values that name a record which does not exist yet: create it, or link to it later."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from importer.db.backends.stored_values import plain
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.related import Unresolved
from importer.lookups.relations import Relation
from importer.pipeline.convert import unresolved_among
from importer.pipeline.recheck import Write
from importer.resources.context import Context
from importer.targets import unmapped_columns
from importer.targets.scoped import Reader, Scoped
from importer.targets.target import Values
from importer.targets.unmapped_columns import kept_up_columns, mark
from importer.undo.log import Checksums, LinkEntry, LookupEntry
from importer.uploads.context import UploadContext

# Values that name a record which does not exist yet: one to create, or a later row of the file.


@dataclass
class Resolved:
    """The values to write now, and what the ledger is to gain if they stand."""

    values: list[Values]
    related: list[LookupEntry] = field(default_factory=list)
    links: list[LinkEntry] = field(default_factory=list)

    def put_off(self, position: int, write: Write, name: str, later: Any, meanwhile: Any) -> None:
        """A record that exists keeps what it has until the link is made."""
        self.links.append((write.row.number, name, later))
        rest = {other: value for other, value in self.values[position].items() if other != name}
        self.values[position] = rest if write.record else self.values[position] | {name: meanwhile}


def resolve(ctx: UploadContext, writes: Sequence[Write]) -> Resolved:
    resolved = Resolved([write.values for write in writes])
    for name, related in [(name, ctx.related[name]) for name in ctx.fields if name in ctx.related]:
        unknown = unresolved_among([held.get(name) for held in resolved.values])
        if unknown and ctx.binding.finds_in_file(name) and name not in ctx.binding.key:
            for at, missing in unknown:
                resolved.put_off(at, writes[at], name, missing.name, None)
        elif unknown:
            ids, made = related.create({each: None for _, each in unknown}, ctx.binding.uses_orm)
            resolved.related += [(name, related.codec.dump(id), stored) for id, stored in made]
            for at in dict(unknown):
                resolved.values[at] = resolved.values[at] | {name: _with_ids(resolved.values[at][name], ids)}
    for key in ctx.foreign_keys:
        if key.finds_in_file:
            _put_off_later_rows(ctx, key, writes, resolved)
    return resolved


def _put_off_later_rows(
    ctx: UploadContext, key: ForeignKey, writes: Sequence[Write], resolved: Resolved
) -> None:
    assert ctx.target is not None
    rows = [write.row.values for write in writes]
    missing = set(key.missing(rows))
    earlier: set[str | None] = set()
    for at, (write, given, wanted) in enumerate(zip(writes, key.given(rows), key.wanted(rows), strict=True)):
        if write.record is None:  # new records are written first
            earlier.add(given)
        if at in missing and wanted not in earlier:
            for name, meanwhile in key.meanwhile(rows[at]).items():
                if name in write.values:
                    later = ctx.target.snapshots.codecs[name].dump(rows[at][name])
                    resolved.put_off(at, write, name, later, meanwhile)


def _with_ids(value: Any, ids: dict[Unresolved, Any]) -> Any:
    if isinstance(value, list):
        return [_with_ids(each, ids) for each in value]
    return ids[value] if isinstance(value, Unresolved) else value


# Take checksums of the records that a lookup created, so that undo keeps one that somebody has edited.


def marks_of(relation: Relation, context: Context, ids: Collection[Any]) -> dict[Any, Checksums]:
    """Give, by id, a checksum of each column that neither the database nor the ORM keeps up."""
    shape = relation.shape
    scoped = Scoped.declared(shape, relation.scope, context)
    backend, learnt = scoped.backend, unmapped_columns.of(context.session.connection(), shape.table.fullname)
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


def is_edited(then: Checksums, now: Checksums) -> bool:
    return any(now.get(name, checksum) != checksum for name, checksum in then.items())
