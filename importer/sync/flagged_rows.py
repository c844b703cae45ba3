"""Validate the rows that a `remove_when` rule flags, and read back those that will remove a record.

Such a row has the plan "remove", and is always loose. The import does not try it. Its record joins the list
of missing records, and the chunk that removes the record gives the row its outcome.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import case, false, func, select, text

from importer.db import problems
from importer.db import rows as row_store
from importer.db.tables import UNUSUAL_BUCKET, rows
from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.lookups.problems import lookup_problems
from importer.mapping.field_cells import Lines
from importer.pipeline.match import match_rows
from importer.pipeline.zeros_in_codes import check_zeros_in_keys
from importer.resources.resource import Row
from importer.services import Transaction
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.matching import source_id_key_texts
from importer.sync.deletion import Deleter
from importer.sync.partial_rows import read_fields, unreadable
from importer.targets.records import Record
from importer.targets.soft_deletes import hidden_among
from importer.targets.unmapped_columns import checksum_of
from importer.uploads.context import BATCH_ROWS, UploadContext

_CANNOT_REMOVE = Problem(
    "cannot_remove",
    Message(
        "This row asks to remove its record, which takes a mode that updates, and a resource that removes."
    ),
)
_SEVERAL_MATCHES = Problem(
    "several_matches", Message("Several records have this row's key, so it cannot say which to remove.")
)
_NO_KEY = Problem(
    "blank_key", Message("This row asks to remove its record, but lacks the key to find it by.")
)


class Removal(NamedTuple):
    """What one flagged row would remove. With neither a record nor a problem, there is nothing to remove."""

    key: str | None
    record: str | None  # its identity, as JSON
    checksum: int | None  # see `key_checksums`
    problems: Sequence[Problem]


def find_records(
    ctx: UploadContext, numbers: Sequence[int], lines: Lines, conventions: Mapping[str, str | None] | None
) -> list[Removal]:
    """Find the record that each of these flagged rows would remove."""
    target, retirement = ctx.target, ctx.retirement
    if target is None or retirement is None:
        return [Removal(None, None, None, [_CANNOT_REMOVE])] * len(numbers)
    flagged, values = read_fields(ctx, ctx.binding.key_fields, numbers, lines, conventions)
    bad_keys = [
        position for position, row in enumerate(flagged) if unreadable(ctx, row, ctx.binding.key_fields)
    ]
    matches = match_rows(ctx, flagged, values, retirement.fields, bad_keys=bad_keys)
    if ctx.binding.key:
        check_zeros_in_keys(ctx, flagged, values, matches)
    for name in [name for name in ctx.binding.key if name in ctx.related]:
        for position, problem in lookup_problems(ctx, name, [row.values[name] for row in flagged]):
            if problem.code == "ambiguous":  # an unknown name only means that there is no record
                flagged[position].problems += (problem,)
    identities = {record.identity for records in matches.records.values() for record in records}
    hidden = hidden_among(target.records.scoped, target.records.identity, identities)
    found = {}
    for position, (row, key) in enumerate(zip(flagged, matches.key_texts, strict=True)):
        records = [
            record
            for record in matches.records.get(position, ())
            if record.identity not in hidden and not retirement.is_retired(record.values)
        ]
        if not row.blocked and len(records) > 1:
            row.problems += (_SEVERAL_MATCHES,)
        elif not (row.blocked or records) and (key is None or _lacks_part_of_key(ctx, row)):
            row.problems += (_NO_KEY,)
        if records and not row.blocked:
            found[position] = records[0]
    chosen = [record.identity for record in found.values()]
    in_use = Deleter(ctx).in_use(chosen) if retirement.deletes else {}
    for position, record in found.items():
        if reason := in_use.get(record.identity):
            flagged[position].problems += (Problem("in_use", reason, value=reason),)
    dumped = dict(zip(found, target.snapshots.dump_identities(chosen), strict=True))
    checksums = dict(zip(found, key_checksums(ctx, list(found.values())), strict=True))
    return [
        Removal(
            key,
            dumped.get(position),
            checksums.get(position),
            [problem for problem in row.problems if not problem.warning],
        )
        for position, (row, key) in enumerate(zip(flagged, matches.key_texts, strict=True))
    ]


def _lacks_part_of_key(ctx: UploadContext, row: Row) -> bool:
    """Say whether a row with no source id leaves a required field of its key blank."""
    if ctx.source_links and row.values.get(SOURCE_ID) is not None:
        return False
    return any(row.values.get(name) is None and ctx.binding.fields[name].required for name in ctx.binding.key)


def key_checksums(ctx: UploadContext, records: Sequence[Record]) -> list[int | None]:
    """Take a checksum of what a row finds each record by: its key, and its source id."""
    assert ctx.target is not None
    source_ids = source_id_key_texts(ctx, records) if ctx.source_links else [None] * len(records)
    keys = (
        ctx.target.snapshots.dump(Record((), record.values), ctx.binding.key, repeatably=True)
        for record in records
    )
    return [checksum_of(ascii(pair)) for pair in zip(source_ids, keys, strict=True)]


def finalise(ctx: UploadContext, transaction: Transaction) -> None:
    """Compare the flagged rows with the other rows that have their keys.

    A record is removed once, so a second flag is a duplicate. A record that another row imports is not
    removed at all: whichever row won, a person would have to know.
    """
    changed = [
        (number, importing, None if importing or first == number else first)
        for number, was_blocked, repeated, first, importing in _flagged_with_first_rows(ctx)
        if importing or was_blocked or (repeated or number) != first
    ]
    for start in range(0, len(changed), BATCH_ROWS):
        batch, upload_id = changed[start : start + BATCH_ROWS], ctx.upload.id
        numbers = [number for number, _, _ in batch]
        conflicts = [(number, [_also_imported(ctx, other)]) for number, other, _ in batch if other]
        with transaction() as connection:
            changes = [(number, bool(other), first) for number, other, first in batch]
            row_store.update(connection, upload_id, ["blocked", "repeats"], changes)
            row_store.update_buckets(connection, upload_id, numbers)
            problems.clear(connection, upload_id, numbers, problems.FIRST_CROSS_ROW_POSITION)
            problems.append(
                connection, upload_id, conflicts, first_position=problems.FIRST_CROSS_ROW_POSITION
            )


def _flagged_with_first_rows(ctx: UploadContext) -> Iterator[Any]:
    """Yield each flagged row, with the first row that flags its key and the first that imports it."""
    is_flagged, by_key = rows.c.plan == "remove", ctx.backend.sortable(rows.c.key)
    firsts = [
        func.min(case((condition, rows.c.number))).over(partition_by=by_key).label(None)
        for condition in (is_flagged, ~is_flagged)
    ]
    ranked = (
        select(rows.c.plan, rows.c.number, rows.c.blocked, rows.c.repeats, *firsts)
        .where(rows.c.upload_id == ctx.upload.id, rows.c.key.is_not(None), rows.c.left_out == false())
        .subquery()
    )
    query = select(*list(ranked.c)[1:]).where(ranked.c.plan == "remove").order_by(ranked.c.number)
    yield from ctx.connection.execute(query.execution_options(yield_per=BATCH_ROWS))


def _also_imported(ctx: UploadContext, other: int) -> Problem:
    message = Message(
        "This row removes a record that row {row} imports. Leave one of the two out.",
        row=ctx.upload.file_row(other),
    )
    return Problem("also_imported", message)


def removals_in_batches(ctx: UploadContext) -> Iterator[Sequence[Any]]:
    """Yield the `number`, `record` and `checksum` of the rows that will remove their record, in order."""
    query = select(rows.c.number, rows.c.record, rows.c.checksum).order_by(rows.c.number).limit(BATCH_ROWS)
    query = query.where(rows.c.upload_id == ctx.upload.id, text(UNUSUAL_BUCKET), rows.c.bucket == "remove")
    last = 0
    while True:
        with ctx.backend.in_index_order():
            batch = ctx.connection.execute(query.where(rows.c.number > last)).all()
        if not batch:
            return
        yield batch
        last = batch[-1].number
