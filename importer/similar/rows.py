"""Give each stored near-duplicate its effect on its row.

- Undecided, the row is invalid.
- *New record* leaves the row as it is, so it creates a record.
- *Same record* gives the row its lookalike's key, so that it updates or duplicates that record like any other
  row. If there is no key to give, or the lookalike is an earlier row, the row is a duplicate.
  With source ids, the row takes the record's. A record that has neither is named by `Row.same_as`, and the
  import links it to the row's source id.
"""

from collections.abc import Collection, Sequence
from typing import Any

import orjson

from importer.db.backends.stored_values import plain
from importer.fields.problems import SIMILAR, Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined
from importer.mapping.field_cells import cells_for
from importer.pipeline.convert import blocking_unless_kept, display_texts
from importer.resources.quoting import quoting
from importer.resources.resource import Row
from importer.similar import queries
from importer.similar.queries import LATE, NEW, SAME, NearDuplicate, digest_of
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.matching import source_id_key_texts
from importer.targets.records import Record
from importer.text import quoted
from importer.uploads.context import UploadContext

SAME_RECORD = "same_record"  # the code of the note on a row that a person has called the same as another
_CURE = Message("Say in Review whether it is the same record or a new one.")
_CREATED_SINCE = Problem(SIMILAR, Message("A record that looks like this row was saved after the review."))
_RECORD_GONE = Problem(
    SIMILAR, Message("The record that was chosen for this row has been deleted, or given another key.")
)


def chosen_keys(ctx: UploadContext, rows: Sequence[Row]) -> dict[Row, dict[str, Any]]:
    """Return the key of each row that a person has said is the same as a stored record.

    Review and the import both call this, so it also blocks the rows whose choice no longer holds.
    """
    if not ctx.resource.similar:
        return {}
    found = queries.of_rows(ctx.connection, ctx.upload.id, [row.number for row in rows])
    same = {number: pair for number, pair in found.items() if _takes_key(ctx, pair)}
    records = load_records(ctx, {pair.record or "" for pair in same.values()}, ctx.binding.key)
    texts = dict(zip(records, key_texts_of_records(ctx, list(records.values())), strict=True))
    source_ids = {}
    if records and ctx.source_links:
        identities = [record.identity for record in records.values()]
        source_ids = ctx.source_links.source_ids_of(identities, exported_too=False)
    keys = {}
    for row in [row for row in rows if row.number in found]:
        pair = found[row.number]
        record, text = records.get(pair.record or ""), texts.get(pair.record or "")
        if pair.choice == LATE:
            row.problems += (_CREATED_SINCE,)
        elif row.number not in same:
            continue
        # An id may have passed to another record, so the key must still be the one that was shown.
        elif record is None or (text is not None and digest_of(text) != pair.digests[1]):
            row.problems += (_RECORD_GONE,)
        else:
            keys[row] = {name: plain(record.values[name]) for name in ctx.binding.key}
            if record.identity in source_ids:
                keys[row][SOURCE_ID] = source_ids[record.identity]
            elif not ctx.binding.key:
                row.same_as = record.identity
    return keys


def _takes_key(ctx: UploadContext, found: NearDuplicate) -> bool:
    return found.choice == SAME and bool(found.record and (ctx.binding.key or ctx.source_links))


def flag(ctx: UploadContext, rows: Sequence[Row], keys: list[str | None]) -> list[int]:
    """Add each near-duplicate's problem or note to its row. Return the positions of the duplicates.

    `keys` holds the rows' key texts. An undecided row gets its lookalike's, so that a sync spares that
    record.
    """
    if not ctx.resource.similar:
        return []
    found = queries.of_rows(ctx.connection, ctx.upload.id, [row.number for row in rows])
    references = {pair.record for pair in found.values() if pair.record and pair.choice != NEW}
    records = load_records(ctx, references, [*ctx.resource.similar, *ctx.binding.key])
    names = dict(zip(records, _quotable_names(ctx, list(records.values())), strict=True))
    texts_of = source_id_key_texts if ctx.source_links else key_texts_of_records
    record_keys = dict(zip(records, texts_of(ctx, list(records.values())), strict=True))
    duplicates = []
    for position, row in enumerate(rows) if found else ():
        if (pair := found.get(row.number)) is None or pair.choice in (NEW, LATE):
            continue
        if pair.choice == SAME:
            row.problems += (
                Problem(SAME_RECORD, _same_as(ctx, pair), value=str(pair.earlier_row or ""), warning=True),
            )
            if not _takes_key(ctx, pair):
                duplicates.append(position)
            continue
        problem = _problem(ctx, row, _looks_like(ctx, pair, names.get(pair.record or "")))
        row.problems += (problem,)
        if not problem.warning:
            keys[position] = record_keys.get(pair.record or "") or keys[position]
    return duplicates


def takes_all_as_new(ctx: UploadContext) -> bool:
    """Say whether the `keep` option lets every near-duplicate through as a new record."""
    return blocking_unless_kept(ctx.upload, Problem(SIMILAR, _CURE, ctx.resource.similar[0])).warning


def _problem(ctx: UploadContext, row: Row, message: str) -> Problem:
    name = ctx.resource.similar[0]
    (cell,) = cells_for(ctx.upload.mapping, name, [row.cells])
    is_kept = takes_all_as_new(ctx)
    return Problem(
        SIMILAR,
        message if is_kept else joined([message, _CURE]),
        name,
        text_of(cell).strip(),
        warning=is_kept,
    )


def _looks_like(ctx: UploadContext, found: NearDuplicate, name: str | None) -> str:
    if found.earlier_row:
        return Message("This looks like row {number}.", number=ctx.upload.file_row(found.earlier_row))
    unquoted = Message("This looks like a record that exists already.")
    return (
        quoting(Message("This looks like the record {name}.", name=quoted(name)), unquoted)
        if name
        else unquoted
    )


def _same_as(ctx: UploadContext, found: NearDuplicate) -> str:
    if found.earlier_row:
        return Message(
            "Taken as the same record as row {number}.", number=ctx.upload.file_row(found.earlier_row)
        )
    return Message("Taken as the same record as the stored one that it looks like.")


def _quotable_names(ctx: UploadContext, records: Sequence[Record]) -> list[str]:
    """Return each record's compared values as one text, without those that a stored message must not hold."""
    names = [name for name in ctx.resource.similar if not ctx.binding.fields[name].sensitive]
    if not (names and ctx.resource.show_records):
        return [""] * len(records)
    columns = [display_texts(ctx, name, [record.values[name] for record in records]) for name in names]
    return [", ".join(filter(None, texts)) for texts in zip(*columns, strict=True)]


# The records that near-duplicates refer to.


def dump_records(ctx: UploadContext, records: Sequence[Record]) -> list[str]:
    """Return the text by which a near-duplicate refers to each of these records."""
    assert ctx.target is not None
    snapshots = ctx.target.snapshots
    if ctx.target.records.identity:
        return snapshots.dump_identities([record.identity for record in records])
    # With neither a primary key nor a key, a record cannot be found again. So its values stand for it.
    return [orjson.dumps(snapshots.dump(record, ctx.resource.similar), str).decode() for record in records]


def load_records(ctx: UploadContext, references: Collection[str], fields: Sequence[str]) -> dict[str, Record]:
    """Read these fields of the records that `dump_records` named. A record that has gone is left out."""
    if not (references and (target := ctx.target)):
        return {}
    if not target.records.identity:
        return {text: target.snapshots.load(orjson.loads(text), ctx.resource.similar) for text in references}
    found = target.records.by_identity(
        target.snapshots.load_identities(references), list(dict.fromkeys(fields))
    )
    return {text: records[0] for text, records in zip(references, found, strict=True) if records}


def key_texts_of_records(ctx: UploadContext, records: Sequence[Record]) -> list[str | None]:
    """Return each record's key as `key_texts_of` would give it for a row, or None if it has no key."""
    if not (records and ctx.target and ctx.binding.key):
        return [None] * len(records)
    keys = [tuple(record.values[name] for name in ctx.binding.key) for record in records]
    return list(ctx.target.records.keys.stored_texts(keys))
