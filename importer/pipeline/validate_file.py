"""Finish validation across the whole file: repeated keys, rows that name each other, and the totals."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection

from importer.constraints.unique_values import UniqueValues
from importer.db import problems, tallies
from importer.db import rows as row_store
from importer.db.rows import Validations, current_cells
from importer.formats.cells import text_of
from importer.lookups import self_references
from importer.mapping.field_cells import cells_for
from importer.parents import row_groups
from importer.pipeline.validate import judge
from importer.sync import missing_records
from importer.sync.missing_records import Transaction
from importer.uploads.context import UploadContext
from importer.uploads.upload import Tally

MARKED_AT_ONCE = 20_000
SAMPLE_ROWS, SAMPLE_SLICES = 2000, 4
_judgement_of = attrgetter(*Validations._fields)


def rejudge(
    ctx: UploadContext,
    stored: Sequence[Any],
    edits: Sequence[str | None],
    conventions: dict[str, str | None] | None = None,
) -> Callable[[Connection], set[str]]:
    """Judge rows again with these edits. The result saves that, giving the keys and parents touched."""
    numbers = [row.number for row in stored]
    lines = [current_cells(row.cells, edited) for row, edited in zip(stored, edits, strict=True)]
    validations, found = judge(ctx, numbers, lines, conventions)
    changed = [
        (row, edited, judgement)
        for row, edited, judgement in zip(stored, edits, zip(*validations, strict=True), strict=True)
        if edited != row.edits or judgement != _judgement_of(row)
    ]

    def save(connection: Connection) -> set[str]:
        upload_id = ctx.upload.id
        tuples = [(row.number, edited, None, False, *judgement) for row, edited, judgement in changed]
        row_store.update(connection, upload_id, ["edits", "repeats", "blocked", *Validations._fields], tuples)
        row_store.rebucket(connection, upload_id, [row.number for row, _, _ in changed])
        problems.clear(connection, upload_id, numbers)
        problems.append(connection, upload_id, found, {row.number for row in stored if row.left_out})
        were = [each for row in stored for each in (row.key, row.parent)]
        return {each for each in (*were, *validations.key, *validations.parent) if each is not None}

    return save


def settle(
    ctx: UploadContext,
    transaction: Transaction,
    keys: Collection[str] | None = None,
    *,
    same_keys: bool = False,
) -> Tally:
    """Bring the file's verdicts up to date, for all keys and parents or just these, and count them.

    `same_keys` says that no row's key has changed since this was last done.
    """
    upload, unique_values = ctx.upload, UniqueValues(ctx, transaction)
    _settle_between_rows(ctx, transaction, None if unique_values.release_all() else keys)
    while unique_values.block_conflicts():
        _settle_between_rows(ctx, transaction, None)
    tally = tallies.count(ctx.connection, upload.id)
    tally.in_order = unique_values.needs_order
    if ctx.target and upload.mode != "create":
        tally.absent = max(0, ctx.target.records.count() - tallies.matched_records(ctx.connection, upload.id))
    if ctx.parent:
        row_groups.add_to_tally(ctx, tally)
    tally.missing = missing_records.settle(ctx, transaction, relist=not same_keys)
    _summarise_columns(ctx, tally)
    return tally


def _settle_between_rows(ctx: UploadContext, transaction: Transaction, keys: Collection[str] | None) -> None:
    """Settle rows that name each other, the lines of one parent, and rows that repeat a key."""
    upload = ctx.upload
    if self_references.are_possible(ctx):
        keys = None
        with transaction() as connection:
            self_references.settle(ctx, connection)
    if ctx.parent and row_groups.settle(ctx, transaction, keys):
        keys = None
    if ctx.binding.key and (keys is None or keys):
        numbers, winners = row_store.outdated(ctx.connection, upload.id, upload.choices.last_wins, keys)
        for start in range(0, len(numbers), MARKED_AT_ONCE):
            batch = slice(start, start + MARKED_AT_ONCE)
            with transaction() as connection:
                row_store.mark(connection, upload.id, numbers[batch], winners[batch])


def _summarise_columns(ctx: UploadContext, tally: Tally) -> None:
    """The share invalid is exact. The share filled and the commonest values come from across the file."""
    upload, total = ctx.upload, sum(tally.verdicts.values())
    wanted = min(SAMPLE_ROWS, ctx.batch_rows)
    slices = 1 if total <= wanted else SAMPLE_SLICES
    sample = {
        row.number: current_cells(row.cells, row.edits)
        for part in range(slices)
        for row in row_store.after(
            ctx.connection, upload.id, (upload.last_row or 0) * part // slices, -(-wanted // slices)
        )
    }
    tally.sampled = len(sample)
    for name in upload.mapping.fed:
        texts = Counter(
            text_of(cell).strip()[:60] for cell in cells_for(upload.mapping, name, list(sample.values()))
        )
        blank = texts.pop("", 0)
        invalid = sum(group.count for group in tally.groups if group.field == name and not group.warning)
        shares = {"filled": 1 - blank / len(sample), "invalid": min(1, invalid / total)}
        tally.columns[name] = shares | {"common": texts.most_common(3)}
