"""Validate stored rows again, and finalise the whole file's verdicts.

`pipeline.validate` looks at each row alone. What depends on other rows is decided here: repeated keys and
unique values, rows that name each other, and the rows of one parent. Then the rows are counted.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from math import ceil

from sqlalchemy import Connection

from importer.constraints.unique_values import UniqueValues
from importer.db import repeats, tallies
from importer.db import rows as row_store
from importer.db.row_types import StagedRow, current_lines
from importer.formats.cells import Cell, text_of
from importer.lookups import self_references
from importer.mapping.field_cells import cells_for
from importer.mapping.row_rules import rulings
from importer.parents import row_groups
from importer.pipeline.row_rules import validate_under_rules
from importer.privacy.summaries import remove_values_from_tally
from importer.services import Transaction
from importer.sync import flagged_rows, missing_records
from importer.uploads.context import UploadContext
from importer.uploads.upload import Tally

REPEATS_PER_TRANSACTION = 20_000
# The summary of the columns samples this many rows, from this many places in the file.
SAMPLE_ROWS, SAMPLE_SLICES = 2000, 4
_MOST_KEYS_LOOKED_UP = 200  # with more, comparing all the hashes is quicker than finding each in every block


def revalidate(
    ctx: UploadContext, stored: Sequence[StagedRow], edits: Sequence[str | None]
) -> Callable[[Connection], set[str]]:
    """Validate stored rows again with these edits, and return the function that saves both.

    That function returns the keys and parents that the rows had or now have, for `finalise_verdicts`.
    """
    if not stored:  # a part of a bundle may have no rows
        return lambda connection: set()
    numbers = [row.number for row in stored]
    validations, row_problems = validate_under_rules(
        ctx, numbers, current_lines([row.cells for row in stored], edits)
    )
    new_edits = [
        (row.number, edited) for row, edited in zip(stored, edits, strict=True) if edited != row.edits
    ]

    def save(connection: Connection) -> set[str]:
        row_store.update(connection, ctx.upload.id, ["edits"], new_edits)
        row_store.save_validations(connection, ctx.upload.id, numbers, validations, row_problems)
        previous = [key for row in stored for key in (row.key, row.parent)]
        return {key for key in (*previous, *validations.key, *validations.parent) if key is not None}

    return save


def finalise_verdicts(
    ctx: UploadContext,
    transaction: Transaction,
    keys: Collection[str] | None = None,
    *,
    same_keys: bool = False,
    loosen: Callable[[list[int]], None] | None = None,
) -> Tally:
    """Bring the file's verdicts up to date, and count them.

    `keys` limits the work to the rows with these keys or parents. `same_keys` says that no row's key has
    changed since the last call. `loosen` replaces `loosen_rows`, for a caller that can share that work.
    """
    upload, unique_values = ctx.upload, UniqueValues(ctx, transaction)
    for numbers in _rows_that_share(ctx, keys):
        (loosen or partial(loosen_rows, ctx, transaction))(numbers)
    _compare_rows(ctx, transaction, None if unique_values.release_all() else keys)
    while unique_values.block_conflicts():
        _compare_rows(ctx, transaction, None)
    if upload.mapping.remove_when:
        flagged_rows.finalise(ctx, transaction)
    tally = tallies.count(ctx.connection, upload.id)
    tally.in_order = unique_values.needs_order
    if ctx.target and upload.mode != "create":
        tally.absent = max(0, ctx.target.records.count() - tallies.matched_records(ctx.connection, upload.id))
    if ctx.parent:
        row_groups.add_to_tally(ctx, tally)
    tally.missing = missing_records.update_missing_list(ctx, transaction, same_keys=same_keys)
    _summarise_columns(ctx, tally)
    remove_values_from_tally(ctx, tally)
    return tally


def _rows_that_share(ctx: UploadContext, keys: Collection[str] | None) -> Iterable[list[int]]:
    """Find, in batches, the rows that may share a key or a unique value. SQL compares them once loose."""
    if keys and len(keys) <= _MOST_KEYS_LOOKED_UP:
        return [repeats.rows_that_share_with(ctx.connection, ctx.upload.id, keys)]
    return repeats.rows_that_share(ctx.connection, ctx.upload.id, ctx.batch_rows)


def loosen_rows(ctx: UploadContext, transaction: Transaction, numbers: list[int]) -> None:
    with transaction() as connection:
        row_store.loosen(connection, ctx.upload.id, numbers)


def _compare_rows(ctx: UploadContext, transaction: Transaction, keys: Collection[str] | None) -> None:
    """Decide the verdicts of rows that name each other, share a parent, or repeat a key."""
    upload = ctx.upload
    # Blocking or releasing a row can change who wins any key, so `keys` then no longer limits the work.
    if self_references.are_possible(ctx):
        keys = None
        self_references.finalise(ctx, transaction)
    if ctx.parent and row_groups.finalise(ctx, transaction, keys):
        keys = None
    if ctx.binding.key_fields and (keys is None or keys):
        numbers, winners = repeats.find_outdated_repeats(
            ctx.connection, upload.id, upload.choices.last_wins, keys
        )
        for start in range(0, len(numbers), REPEATS_PER_TRANSACTION):
            batch = slice(start, start + REPEATS_PER_TRANSACTION)
            with transaction() as connection:
                repeats.set_repeats(connection, upload.id, numbers[batch], winners[batch])


def _summarise_columns(ctx: UploadContext, tally: Tally) -> None:
    """Add to the tally each column's share of filled and of invalid cells, and its commonest values.

    The share of invalid cells is exact. The others come from a sample across the file.
    """
    upload, total = ctx.upload, sum(tally.verdicts.values())
    sample_size = min(SAMPLE_ROWS, ctx.batch_rows)
    slices = 1 if total <= sample_size else SAMPLE_SLICES
    slice_size, last = ceil(sample_size / slices), upload.last_row or 0
    sample: dict[int, list[Cell]] = {}
    for part in range(slices):
        first = last * part // slices + 1
        numbers, lines = row_store.lines_between(ctx.connection, upload.id, first, last, slice_size)
        sample.update(zip(numbers, lines, strict=True))
    ruled = rulings(upload.mapping, list(sample.values()))
    sample = {number: line for at, (number, line) in enumerate(sample.items()) if at not in ruled} or sample
    tally.sampled = len(sample)
    for name in upload.mapping.filled_fields if sample else ():
        texts = Counter(
            text_of(cell).strip()[:60] for cell in cells_for(upload.mapping, name, list(sample.values()))
        )
        blank = texts.pop("", 0)
        invalid = sum(group.count for group in tally.groups if group.field == name and not group.warning)
        shares = {"filled": 1 - blank / len(sample), "invalid": min(1, invalid / total)}
        tally.columns[name] = shares | {"common": texts.most_common(3)}
