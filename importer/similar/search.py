"""Search a staged file for near-duplicates, among the records in scope and the file's own earlier rows.

The search runs in one process, after every row has been validated. So its result does not depend on which
worker validated which rows.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import orjson

from importer.db import rows as row_store
from importer.db.backends.stored_values import plain
from importer.db.row_types import StagedRow, current_lines
from importer.fields import Field
from importer.lookups.related import Unresolved
from importer.pipeline.convert import key_texts_of, keys_of
from importer.pipeline.match import match_rows, validated_values
from importer.pipeline.transform import rows_to_write
from importer.pipeline.validate_file import revalidate
from importer.profiles.saving import profile_of
from importer.services import Transaction
from importer.similar import queries, spelling
from importer.similar.index import Index, Name
from importer.similar.queries import LATE, NearDuplicate, digest_of
from importer.similar.rows import dump_records, key_texts_of_records, load_records, takes_all_as_new
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.matching import key_text
from importer.source_ids.spellings import plain_spelling
from importer.targets.records import Record
from importer.targets.soft_deletes import hidden_among
from importer.targets.target import Target
from importer.uploads.context import UploadContext
from importer.worker import chunks
from importer.worker.session import WorkerSession

_RECORDS_A_BATCH = 5000
_INLINE_NAMES = 5000  # with more rows and records than this, a worker searches


class Searched(NamedTuple):
    """The result of `search`."""

    changed: bool  # some row has been validated again
    checksum: int | None  # of the records that rows were compared with, if any were


def needs_worker(ctx: UploadContext) -> bool:
    """Say whether a search would take too long for a request."""
    if not ctx.resource.similar or ctx.upload.mode == "update":
        return False
    return ctx.upload.total + (ctx.target.records.count() if ctx.target else 0) > _INLINE_NAMES


def depends_on(ctx: UploadContext, fields: Collection[str]) -> bool:
    """Say whether an edit to these fields can change what a search finds."""
    if ctx.resource.transform or ctx.upload.mapping.only or ctx.upload.mapping.remove_when:
        return True
    names = [*ctx.resource.similar, *ctx.binding.key_fields]
    return any(part in fields for name in names for part in ctx.binding.file_fields_of(name))


def depends_on_rows(ctx: UploadContext, numbers: Collection[int]) -> bool:
    """Say whether leaving these rows out can change what a search finds for the others."""
    return bool(ctx.resource.similar) and queries.any_looks_like(ctx.connection, ctx.upload.id, numbers)


def search(ctx: UploadContext, transaction: Transaction) -> Searched:
    """Bring the upload's near-duplicates up to date, and validate again each row whose lookalike has changed.

    A choice stands for as long as the row and its lookalike stay the same pair.
    """
    if not ctx.resource.similar:
        return Searched(False, None)
    upload_id, profile, changed = ctx.upload.id, profile_of(ctx.upload), False
    remembered = profile.near_duplicates if profile else {}
    with closing(Index()) as index:
        checksum = _fill(ctx, index) if ctx.upload.mode != "update" else None
        for before, found in _side_by_side(ctx, _near_duplicates(ctx, index)):
            for number, now in found.items():
                if number in before and before[number].pair == now.pair:
                    found[number] = now._replace(
                        choice=before[number].choice, remember=before[number].remember
                    )
                else:
                    found[number] = now._replace(choice=remembered.get(now.pair))
            if numbers := [
                number for number in sorted(before | found) if before.get(number) != found.get(number)
            ]:
                with transaction() as connection:
                    queries.replace(
                        connection, upload_id, numbers, [found[at] for at in numbers if at in found]
                    )
                    stored = row_store.rows_by_number(connection, upload_id, numbers)
                    revalidate(ctx, stored, [row.edits for row in stored])(connection)
                changed = True
    return Searched(changed, checksum)


def search_again_chunk(worker: WorkerSession) -> None:
    """Hold back the new rows that look like a record saved since Review. This precedes the import."""
    ctx, upload_id = worker.ctx, worker.ctx.upload.id
    if (
        ctx.resource.similar
        and ctx.target
        and not takes_all_as_new(ctx)
        and _records_have_changed(ctx, ctx.target)
    ):
        with closing(Index()) as index:
            _fill(ctx, index)
            for before, found in _side_by_side(ctx, _near_duplicates(ctx, index)):
                late = [
                    now._replace(choice=LATE)
                    for number, now in found.items()
                    if now.record and not (number in before and _is_settled(before[number], now))
                ]
                with worker.transaction() as connection:
                    queries.replace(connection, upload_id, [now.number for now in late], late)
    with worker.transaction() as connection:
        chunks.close(connection, worker.claim)


def _is_settled(reviewed: NearDuplicate, now: NearDuplicate) -> bool:
    """Say whether Review covered a row's lookalike: it showed this one, or the row is not to be created."""
    return reviewed.choice != queries.NEW or (reviewed.pair, reviewed.record) == (now.pair, now.record)


def _records_have_changed(ctx: UploadContext, target: Target) -> bool:
    if ctx.upload.tally.compared_records is None:  # no row was new
        return False
    checksum = 0
    for records in _all_records(ctx, target):
        checksum = _with_checksum_of(records, checksum)
    return checksum != ctx.upload.tally.compared_records


def _side_by_side(
    ctx: UploadContext, found: Iterator[NearDuplicate]
) -> Iterator[tuple[dict[int, NearDuplicate], dict[int, NearDuplicate]]]:
    """Yield the stored near-duplicates and the `found` ones, by row number, a span of rows at a time."""
    after, size = 0, ctx.batch_rows
    waiting: list[NearDuplicate] = []
    while True:
        waiting += islice(found, size - len(waiting))
        stored = queries.listed(ctx.connection, ctx.upload.id, after, size)
        if not (stored or waiting):
            return
        after = min(batch[-1].number for batch in (stored, waiting) if batch)
        yield (
            {before.number: before for before in stored if before.number <= after},
            {now.number: now for now in waiting if now.number <= after},
        )
        waiting = [now for now in waiting if now.number > after]


def _near_duplicates(ctx: UploadContext, index: Index) -> Iterator[NearDuplicate]:
    """Yield the index's pairs in the form in which they are stored."""
    pairs = index.pairs()
    while batch := list(islice(pairs, ctx.batch_rows)):
        keys = _keys_of_records(ctx, {other.reference or "" for _, other in batch if other.number is None})
        for row, other in batch:
            record = other.reference if other.number is None else None
            other_key = keys.get(record) if record else other.reference
            if row.reference is None or row.reference != other_key:  # else the record was created just now
                pair = _digest(row, row.reference) + _digest(other, other_key)
                yield NearDuplicate(row.number or 0, record, other.number, pair)


def _digest(name: Name, key: str | None) -> str:
    return digest_of(name.form if key is None else key)


def _keys_of_records(ctx: UploadContext, references: Collection[str]) -> dict[str, str | None]:
    if not (references and ctx.binding.key):
        return {}
    records = load_records(ctx, references, ctx.binding.key)
    return dict(zip(records, key_texts_of_records(ctx, list(records.values())), strict=True))


# Filling the index.


def _fill(ctx: UploadContext, index: Index) -> int | None:
    """Add the file's rows to the index and, if any is new, the records. Return the records' checksum."""
    names, any_is_new = _compared_fields(ctx), False
    for numbers, values, are_new in _rows_to_compare(ctx) if ctx.resource.similar[0] in names else ():
        keys = _keys_of_rows(ctx, values)
        forms = _forms(ctx, names, values)
        rows = [row for row in zip(numbers, forms, keys, are_new, strict=True) if row[1]]
        index.add_rows(rows)
        any_is_new = any_is_new or any(is_new for *_, is_new in rows)
    if not (any_is_new and ctx.target):
        return None
    checksum = 0
    for records in _all_records(ctx, ctx.target):
        checksum = _with_checksum_of(records, checksum)
        forms = _forms(ctx, names, [record.values for record in records])
        named = [record for record, form in zip(records, forms, strict=True) if form]
        index.add_records(filter(None, forms), dump_records(ctx, named))
    return checksum


def _keys_of_rows(ctx: UploadContext, values: Sequence[dict[str, Any]]) -> Sequence[str | None]:
    """Return the text by which each row is known: its source id, or else its key, if it has either."""
    keys = key_texts_of(ctx, keys_of(ctx, values)) if ctx.binding.key else [None] * len(values)
    if not ctx.source_links:
        return keys
    return [
        key_text(plain_spelling(own[SOURCE_ID])) if own.get(SOURCE_ID) else key
        for own, key in zip(values, keys, strict=True)
    ]


def _compared_fields(ctx: UploadContext) -> list[str]:
    """List the fields of `similar` that the file fills, or that the transform fills for any of its rows."""
    similar = ctx.resource.similar
    ctx.derived_fields.clear()
    if ctx.resource.transform and not set(similar) <= set(ctx.supplied_fields):
        for _ in _rows_to_compare(ctx):
            if set(similar) <= set(ctx.supplied_fields):
                break
    return [name for name in similar if name in ctx.supplied_fields]


def _rows_to_compare(ctx: UploadContext) -> Iterator[tuple[list[int], list[dict[str, Any]], list[bool]]]:
    """Yield, in batches, the numbers and values of the rows that may write, and whether each is new.

    An invalid row counts too, so that mending another of its cells calls for no new search.
    """
    after = 0
    while staged := row_store.rows_after(ctx.connection, ctx.upload.id, after, ctx.batch_rows):
        after = staged[-1].number
        # A choice may have given these rows another key or plan, which says nothing of the rows themselves.
        known = queries.of_rows(ctx.connection, ctx.upload.id, [row.number for row in staged])
        if not (staged := [row for row in staged if _may_write(row, row.number in known)]):
            continue
        numbers = [row.number for row in staged]
        lines = current_lines([row.cells for row in staged], [row.edits for row in staged])
        rows = rows_to_write(ctx, numbers, lines, follows_choices=False)
        values = validated_values(ctx, rows)
        if known and ctx.binding.key_fields:
            matches = match_rows(ctx, rows, values).records
            yield numbers, values, [position not in matches for position in range(len(rows))]
        else:
            yield numbers, values, [not row.matched for row in staged]


def _may_write(row: StagedRow, is_near_duplicate: bool) -> bool:
    writing = ("create", "update", "invalid")
    return not row.left_out and (
        row.plan in writing or (is_near_duplicate and row.plan in ("unchanged", "exists"))
    )


def _all_records(ctx: UploadContext, target: Target) -> Iterator[list[Record]]:
    """Yield in batches the records in scope, without those that the host hides, as it does deleted ones."""
    records, names = target.records, list(ctx.resource.similar)
    if not target.shape.primary_key:
        yield from records.all_in_batches(names, _RECORDS_A_BATCH)
        return
    after = None
    while page := records.page(names, _RECORDS_A_BATCH, after=after):
        after = page[-1].identity
        hidden = hidden_among(records.scoped, records.identity, [record.identity for record in page])
        yield [record for record in page if record.identity not in hidden] if hidden else page


def _with_checksum_of(records: Sequence[Record], so_far: int) -> int:
    return zlib.crc32(orjson.dumps([(record.identity, record.values) for record in records], str), so_far)


def _forms(ctx: UploadContext, names: Sequence[str], values: Sequence[dict[str, Any]]) -> list[str]:
    """Return the form of each row or record. It is "" if the first field is blank, which is like nothing."""
    columns = {name: _texts(ctx, name, [own.get(name) for own in values]) for name in names}
    are_texts = {name: ctx.binding.fields[name].is_text and name not in ctx.related for name in names}
    blanks = [()] * len(values)
    texts, exact = (
        list(zip(*(columns[name] for name in names if are_texts[name] is wanted), strict=True)) or blanks
        for wanted in (True, False)
    )
    return [
        "" if spelling.is_blank(form) or not first.strip() else form
        for first, form in zip(columns[names[0]], map(spelling.form_of, texts, exact), strict=True)
    ]


def _texts(ctx: UploadContext, name: str, values: Sequence[Any]) -> list[str]:
    """Return a field's values as texts that are equal if the values are, in a row or in a record."""
    field = ctx.binding.fields[name]
    if name in ctx.related:
        return [
            ""
            if id is None
            else orjson.dumps(id.folded if type(id) is Unresolved else plain(id), str).decode()
            for id in values
        ]
    return [value if type(value) is str and field.is_text else _text(field, plain(value)) for value in values]


def _text(field: Field, value: Any) -> str:
    try:
        return "" if value is None else field.key_text(value)
    except (TypeError, ValueError, AttributeError, ArithmeticError):  # a stored value of another type
        return str(value)
