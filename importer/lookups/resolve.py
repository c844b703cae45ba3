"""Resolve the values that name a record which does not exist yet.

A lookup creates the record. If a later row of the file will create it, the link is postponed, and
`lookups.link` makes it. The records that lookups create get checksums, so that undo can keep an edited one.
"""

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
from importer.targets.unmapped_columns import auto_updated_columns, checksum_of
from importer.undo.log import Checksums, LinkEntry, LookupEntry
from importer.uploads.context import UploadContext


@dataclass
class Resolved:
    """The values to write now, for each write, and the entries for the undo log if they are written."""

    values: list[Values]
    related: list[LookupEntry] = field(default_factory=list)
    links: list[LinkEntry] = field(default_factory=list)

    def postpone_link(self, index: int, write: Write, name: str, later: Any, meanwhile: Any) -> None:
        """Note that a field is to point at `later`, a row that is not imported yet.

        Until then a new record has the value `meanwhile`, and an existing record keeps the value that it has.
        """
        self.links.append((write.row.number, name, later))
        values = self.values[index]
        if write.record:
            self.values[index] = {other: value for other, value in values.items() if other != name}
        else:
            self.values[index] = values | {name: meanwhile}


def resolve(ctx: UploadContext, writes: Sequence[Write]) -> Resolved:
    """Create the lookup records that these writes name, and postpone their links to later rows."""
    resolved = Resolved([write.values for write in writes])
    for name, related in [(name, ctx.related[name]) for name in ctx.record_fields if name in ctx.related]:
        unknown = unresolved_among([values.get(name) for values in resolved.values])
        if unknown and ctx.binding.self_reference_field(name) and name not in ctx.binding.key:
            for index, missing in unknown:
                resolved.postpone_link(index, writes[index], name, missing.name, None)
        elif unknown:
            ids, created = related.create({missing: None for _, missing in unknown}, ctx.binding.uses_orm)
            resolved.related += [(name, related.codec.dump(id), stored) for id, stored in created]
            for index in dict(unknown):
                resolved.values[index] = resolved.values[index] | {
                    name: _with_ids(resolved.values[index][name], ids)
                }
    for key in ctx.foreign_keys:
        if key.may_refer_within_file:
            _postpone_links_to_later_rows(ctx, key, writes, resolved)
    return resolved


def _postpone_links_to_later_rows(
    ctx: UploadContext, key: ForeignKey, writes: Sequence[Write], resolved: Resolved
) -> None:
    """Postpone a plain foreign key wherever neither the table nor an earlier write has its record."""
    assert ctx.target is not None
    rows = [write.row.values for write in writes]
    missing = set(key.missing_positions(rows))
    inserted_keys: set[str | None] = set()
    for index, (write, offered, wanted) in enumerate(
        zip(writes, key.own_keys(rows), key.referenced_keys(rows), strict=True)
    ):
        if write.record is None:  # new records are written first
            inserted_keys.add(offered)
        if index in missing and wanted not in inserted_keys:
            for name, placeholder in key.placeholder_values(rows[index]).items():
                if name in write.values:
                    later = ctx.target.snapshots.codecs[name].dump(rows[index][name])
                    resolved.postpone_link(index, write, name, later, placeholder)


def _with_ids(value: Any, ids: dict[Unresolved, Any]) -> Any:
    """Replace the unresolved names in a value with the ids of their new records."""
    if isinstance(value, list):
        return [_with_ids(item, ids) for item in value]
    return ids[value] if isinstance(value, Unresolved) else value


def lookup_checksums(relation: Relation, context: Context, ids: Collection[Any]) -> dict[Any, Checksums]:
    """Return, by id, a checksum of each column that neither the database nor the ORM updates by itself."""
    shape = relation.shape
    scoped = Scoped.declared(shape, relation.scope, context)
    backend, learnt_columns = (
        scoped.backend,
        unmapped_columns.bookkeeping_columns(context.session.connection(), shape.table.fullname),
    )
    kept_up = {(column.table, column.name) for column in auto_updated_columns(shape)}
    texts = {
        f"{table.name}.{facts.name}": backend.as_text(sa.column(facts.name, _selectable=table), facts)
        for table in shape.tables
        for facts in backend.columns(table)
        if not (facts.generated or facts.name in learnt_columns or (table, facts.name) in kept_up)
    }
    reader = Reader(backend, [relation.id])
    rows = scoped.read_among(scoped.select(*reader.selected, *texts.values()), [relation.id], list(zip(ids)))
    return {
        plain(id): dict(zip(texts, map(checksum_of, rest), strict=True)) for id, *rest in reader.values(rows)
    }


def is_edited(earlier: Checksums, current: Checksums) -> bool:
    """Say whether any column's checksum has changed. A column that has been dropped does not count."""
    return any(current.get(name, checksum) != checksum for name, checksum in earlier.items())
