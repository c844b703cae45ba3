"""Counting an upload's rows for Review."""

from collections import Counter

from sqlalchemy import Connection, false, func, literal, null, select, text

from importer.db import problems
from importer.db.tables import UNUSUAL_BUCKET, rows
from importer.uploads.upload import VALID_BUCKETS, Tally

CLEARED = "-"  # before a field's name in a row's effects
EFFECT_SEPARATOR = "\t"


def verdict_of(plan: str, blocked: bool, bucket: str) -> str:
    """A row that is left out keeps the verdict that it has alone."""
    if plan == "invalid" or blocked:
        return "invalid"
    return "duplicate" if plan == "exists" or bucket == "duplicate" else "valid"


def count(connection: Connection, upload_id: int) -> Tally:
    kind = (rows.c.bucket, rows.c.plan, rows.c.blocked, rows.c.effects)
    counts = (func.count(), func.min(rows.c.number), func.max(rows.c.number), func.count(rows.c.edits))
    ours = rows.c.upload_id == upload_id
    # Rows to create are all alike and usually most of the file, so they are counted without a sort.
    usual = select(literal("create"), literal("create"), false(), null(), *counts)
    found = [
        *(each for each in connection.execute(usual.where(ours, rows.c.bucket == "create")) if each[-2]),
        *connection.execute(select(*kind, *counts).where(ours, text(UNUSUAL_BUCKET)).group_by(*kind)),
    ]
    verdicts: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    cleared: Counter[str] = Counter()
    buckets: dict[str, list[int]] = {}
    for bucket, plan, blocked, effects, number, first, last, _ in found:
        verdicts[verdict_of(plan, blocked, bucket)] += number
        seen = buckets.get(bucket, [0, first, last])
        buckets[bucket] = [seen[0] + number, min(seen[1], first), max(seen[2], last)]
        if effects and bucket in VALID_BUCKETS:
            for effect in effects.split(EFFECT_SEPARATOR):
                (cleared if effect.startswith(CLEARED) else changed)[effect.removeprefix(CLEARED)] += number
    groups, edited = problems.groups(connection, upload_id), sum(each[-1] for each in found)
    return Tally(dict(verdicts), buckets, dict(changed), dict(cleared), groups, edited=edited)


def matched_records(connection: Connection, upload_id: int) -> int:
    query = select(func.count(rows.c.key.distinct())).where(rows.c.upload_id == upload_id, rows.c.matched)
    return connection.execute(query).scalar_one()
