"""Name the record that a source id, or a reference to another part, will point at, for Review to show."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from importer.bundles.earlier_parts import EarlierParts, NamedRow
from importer.db import rows as row_store
from importer.db.row_types import current_cells
from importer.formats.cells import text_of
from importer.lookups.foreign_keys import naming_columns
from importer.lookups.related import Unresolved, as_list
from importer.mapping.field_cells import cells_for
from importer.pipeline.convert import convert_column
from importer.pipeline.transform import earlier_parts_of, rows_to_write
from importer.review.rows import ShownRow
from importer.uploads.context import UploadContext

CellPosition = tuple[int, int]  # a row's number, and a column


def referred_names(ctx: UploadContext, rows: Sequence[ShownRow]) -> Iterator[tuple[CellPosition, str]]:
    """Yield the cells whose ids mean nothing to a reader, each with the name of the record that it means."""
    sources, lines = ctx.upload.mapping.sources, [row.typed_cells for row in rows]
    lookups = [name for name, one in ctx.binding.relations.items() if one.is_by_source_id and name in sources]
    if not (lookups or ctx.upload.bundle_id):
        return
    with ctx.as_step():
        earlier = earlier_parts_of(ctx)
        by_field = {
            name: _names_for_lookup(ctx, earlier, name, convert_column(ctx, name, lines, None)[0])
            for name in lookups
        }
        if earlier and (keys := [key for key in ctx.foreign_keys if key.referring_fields[-1] in sources]):
            values = [row.values for row in rows_to_write(ctx, [row.number for row in rows], lines)]
            for key in keys:
                named = _names_of_rows(earlier, earlier.rows_for_key(key, values))
                missing = key.missing_positions(values)  # a stored record is named by `review.stored_values`
                by_field[key.referring_fields[-1]] = {at: named[at] for at in missing if at in named}
    for name, names in by_field.items():
        yield from (
            ((rows[position].number, sources[name][0]), text) for position, text in names.items() if text
        )


def _names_for_lookup(
    ctx: UploadContext, earlier: EarlierParts | None, name: str, values: Sequence[Any]
) -> dict[int, str]:
    """Name what each row's source ids mean, by the row's position. A row of the file goes before a record."""
    related, source_ids = ctx.related[name], {text for value in values for text in as_list(value)}
    names: dict[Any, str] = {}
    if ctx.services.shows_records(ctx.resource.name) and not related.relation.lookup.sensitive:
        ids = {text: id for text, id in related.find(source_ids).items() if not isinstance(id, Unresolved)}
        stored = related.names_of(set(ids.values()))
        names = {text: stored[id] for text, id in ids.items() if stored.get(id, text) != text}
    if earlier:
        names |= _names_of_rows(earlier, earlier.rows_for_lookup(name, source_ids))
    return {
        position: ", ".join(names[text] for text in as_list(value) if text in names)
        for position, value in enumerate(values)
    }


def _names_of_rows(
    earlier: EarlierParts, rows_by_reference: Mapping[Any, Sequence[NamedRow]]
) -> dict[Any, str]:
    """Name the row that each reference means, from the cells that fill its table's naming columns."""
    meant = {
        reference: min(rows, key=lambda row: not row.is_valid)
        for reference, rows in rows_by_reference.items()
    }
    names: dict[tuple[int, int], str] = {}
    for part, ctx in enumerate(earlier.contexts):
        binding, mapping = ctx.binding, ctx.upload.mapping
        naming = (
            set(naming_columns(binding.shape.primary_key[0].table, ()))
            if binding.shape and binding.shape.primary_key
            else ()
        )
        fields = [
            name
            for name in mapping.sources
            if binding.columns.get(name) in naming and not binding.field(name).sensitive
        ]
        stored = row_store.rows_by_number(
            ctx.connection, ctx.upload.id, {row.number for row in meant.values() if row.part == part}
        )
        lines = [current_cells(row.cells, row.edits) for row in stored]
        for row, *cells in zip(stored, *(cells_for(mapping, name, lines) for name in fields), strict=True):
            names[part, row.number] = " ".join(map(text_of, cells)).strip()
    return {
        reference: name for reference, row in meant.items() if (name := names.get((row.part, row.number)))
    }
