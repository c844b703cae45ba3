"""Count an upload's rows for Review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, false, func, literal, null, select, text

from importer.db import blocks, problems
from importer.db.row_types import BUCKET_OF_PLAN
from importer.db.tables import UNUSUAL_BUCKET, rows
from importer.uploads.upload import VALID_BUCKETS, Tally

# A row's `effects` lists the fields that it changes. This prefix marks a field that it clears.
CLEARED = "-"
LEFT_OUT_BY = "="  # starts the `effects` of a row that a rule leaves out; the rest is its `Ruling.name`
EFFECT_SEPARATOR = "\t"


def verdict_of(plan: str, blocked: bool, bucket: str) -> str:
    """Return a row's verdict. A row that is left out keeps the verdict that it would have alone."""
    if plan == "invalid" or blocked:
        return "invalid"
    return "duplicate" if plan == "exists" or bucket == "duplicate" else "valid"


def count(connection: Connection, upload_id: int) -> Tally:
    """Count the rows by verdict, by bucket and by changed field, and group their problems."""
    grouping = (rows.c.bucket, rows.c.plan, rows.c.blocked, rows.c.effects)
    counts = (func.count(), func.min(rows.c.number), func.max(rows.c.number), func.count(rows.c.edits))
    of_upload = rows.c.upload_id == upload_id
    # Loose rows to create are all alike, and may be most of the file, so they are counted without a sort.
    creating = select(literal("create"), literal("create"), false(), null(), *counts)
    others = select(*grouping, *counts).where(of_upload, text(UNUSUAL_BUCKET)).group_by(*grouping)
    totals: list[Sequence[Any]] = [
        *_totals_in_blocks(connection, upload_id),
        *connection.execute(creating.where(of_upload, rows.c.bucket == "create")),
        *connection.execute(others),
    ]
    verdicts: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    cleared: Counter[str] = Counter()
    left_out_by: Counter[str] = Counter()
    buckets: dict[str, list[int]] = {}  # the count, the first row and the last row
    edited = 0
    for bucket, plan, blocked, effects, row_count, first, last, edited_count in totals:
        if not row_count:  # there are no rows to create
            continue
        edited += edited_count
        verdicts[verdict_of(plan, blocked, bucket)] += row_count
        so_far, lowest, highest = buckets.get(bucket, [0, first, last])
        buckets[bucket] = [so_far + row_count, min(lowest, first), max(highest, last)]
        if plan == "skip":
            left_out_by[effects.removeprefix(LEFT_OUT_BY)] += row_count
        elif effects and bucket in VALID_BUCKETS:
            for effect in effects.split(EFFECT_SEPARATOR):
                (cleared if effect.startswith(CLEARED) else changed)[effect.removeprefix(CLEARED)] += (
                    row_count
                )
    groups = problems.groups(connection, upload_id)
    return Tally(
        dict(verdicts),
        buckets,
        dict(changed),
        dict(cleared),
        groups,
        edited=edited,
        left_out_by=dict(left_out_by),
    )


def _totals_in_blocks(connection: Connection, upload_id: int) -> Iterator[tuple[Any, ...]]:
    """Yield the totals of the rows that are in blocks, in the form that `count` selects for loose rows."""
    for block in blocks.scan(connection, upload_id):
        for plan, bucket in BUCKET_OF_PLAN.items():
            if (letter := blocks.LETTER_OF_PLAN[plan]) in block.plans:
                span = block.numbers_at([block.plans.index(letter), block.plans.rindex(letter)])
                by_effects = {None: block.plans.count(letter)}
                if plan in ("update", "skip"):
                    by_effects = {
                        effects: count
                        for effects, count in block.summary["effects"].items()
                        if effects.startswith(LEFT_OUT_BY) == (plan == "skip")
                    }
                yield from (
                    (bucket, plan, False, effects, count, *span, 0) for effects, count in by_effects.items()
                )


def matched_records(connection: Connection, upload_id: int) -> int:
    """Count the stored records that some row of the file matches. Only loose rows can share a key."""
    in_blocks: int = sum(block.summary["matched"] for block in blocks.scan(connection, upload_id))
    query = select(func.count(rows.c.key.distinct())).where(rows.c.upload_id == upload_id, rows.c.matched)
    return in_blocks + connection.execute(query).scalar_one()
