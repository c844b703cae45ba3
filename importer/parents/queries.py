"""Query staged rows by their parent.

The rows of one parent are a row group, which is identified by `group_start`, the number of its first row. A
chunk's span is then a range of `group_start`, so that a row group is imported whole, wherever its rows are in
the file. Such rows are all loose, so these queries read no blocks.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, func, select, text

from importer.db import rows as row_store
from importer.db.backends import backend_of
from importer.db.row_types import REJECTED, WAITING, ParentAction, ParentPlan, Plan, RowToImport
from importer.db.tables import IN_ROW_GROUP, OWN_OUTCOME, UNUSUAL_BUCKET, problems, rows
from importer.db.tallies import EFFECT_SEPARATOR
from importer.fields.problems import DOUBTS, PARENT_INVALID
from importer.uploads.upload import VALID_BUCKETS

_IMPORT_COLUMNS = [rows.c[name] for name in RowToImport._fields]
_BATCH_ROWS = 5000
_LONGEST_UNHASHED = 40
_NOT_IMPORTED = ("failed", REJECTED, WAITING)


class Member(NamedTuple):
    """The columns of a staged row that decide whether its row group is valid."""

    parent: str
    number: int
    group_start: int
    plan: Plan
    left_out: bool
    blocked: bool
    dependencies: str  # a `ParentPlan`


def parent_key(name: str) -> str:
    """Turn a parent's folded name into ASCII that sorts and compares alike in every database."""
    if len(name) <= _LONGEST_UNHASHED and name.isascii():
        return f"{name}."
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()


def members(connection: Connection, upload_id: int, parents: Collection[str] | None) -> Iterator[Member]:
    """Yield the rows of these parents, or of all, one row group after another.

    The connection is busy until the last row has been read.
    """
    query = select(*(rows.c[name] for name in Member._fields))
    query = query.where(
        rows.c.upload_id == upload_id,
        rows.c.parent.is_not(None) if parents is None else rows.c.parent.in_(parents),
    )
    with connection.execute(
        query.order_by(rows.c.parent, rows.c.number).execution_options(yield_per=_BATCH_ROWS)
    ) as result:
        for batch in result.partitions():
            yield from map(Member._make, batch)


def last_row(connection: Connection, upload_id: int) -> int:
    return connection.scalar(select(func.max(rows.c.number)).filter_by(upload_id=upload_id)) or 0


def in_file_order(connection: Connection, upload_id: int, *, reverse: bool = False) -> Iterator[Any]:
    """Yield each row's number, parent, group start, bucket and dependencies, reading a batch at a time."""
    names = ("number", "parent", "group_start", "bucket", "dependencies")
    query = select(*(rows.c[name] for name in names)).filter_by(upload_id=upload_id).order_by(rows.c.number)
    starts = range(0, last_row(connection, upload_id) + 1, _BATCH_ROWS)
    for start in reversed(starts) if reverse else starts:
        batch = connection.execute(query.where(rows.c.number.between(start, start + _BATCH_ROWS - 1))).all()
        yield from reversed(batch) if reverse else batch


def problems_hiding_parent(
    connection: Connection, upload_id: int, fields: Sequence[str], codes: Collection[str]
) -> Iterator[Any]:
    """Yield a row's number and a problem's code wherever that problem puts the row's parent in doubt.

    Such a problem has one of these `codes`. Or it is in one of these `fields`, and either is a doubt or
    leaves the row with no parent.
    """
    same_row = (rows.c.upload_id == problems.c.upload_id) & (rows.c.number == problems.c.number)
    is_unknown = rows.c.parent.is_(None) | problems.c.code.in_(DOUBTS)
    query = (
        select(problems.c.number, problems.c.code)
        .join(rows, same_row)
        .where(
            problems.c.upload_id == upload_id,
            ~problems.c.warning,
            ~problems.c.left_out,
            (problems.c.field.in_(fields) & is_unknown) | problems.c.code.in_(codes),
        )
    )
    yield from connection.execute(query.execution_options(yield_per=_BATCH_ROWS))


def held_back_rows(connection: Connection, upload_id: int) -> Iterator[Any]:
    """Yield the number of each row that only its row group makes invalid, and its parent's name."""
    query = select(problems.c.number, problems.c.value).filter_by(upload_id=upload_id, code=PARENT_INVALID)
    yield from connection.execute(query.execution_options(yield_per=_BATCH_ROWS))


def _plans_to(action: ParentAction) -> ColumnElement[bool]:
    return rows.c.dependencies.startswith(ParentPlan.prefix(action))


def count_changes(connection: Connection, upload_id: int, fields: Collection[str]) -> Counter[str]:
    """Count the parents in which each of these fields changes, however many rows say so."""
    query = select(rows.c.group_start, rows.c.effects).where(
        rows.c.upload_id == upload_id,
        rows.c.bucket.in_(VALID_BUCKETS),
        _plans_to("update"),
    )
    result = connection.execute(
        query.distinct().order_by(rows.c.group_start).execution_options(yield_per=_BATCH_ROWS)
    )
    counts: Counter[str] = Counter()
    for _, row_group in groupby(result, lambda row: row.group_start):
        effects = {name for row in row_group for name in (row.effects or "").split(EFFECT_SEPARATOR)}
        counts.update(effects.intersection(fields))
    return counts


def count(connection: Connection, upload_id: int) -> dict[str, int]:
    """Count the parents of the rows that would be imported: in total, to create and to update."""
    counted = {"total": rows.c.group_start} | {
        "create": case((_plans_to("create"), rows.c.group_start)),
        "update": case((_plans_to("update"), rows.c.group_start)),
    }
    query = select(*(func.count(column.distinct()) for column in counted.values())).where(
        rows.c.upload_id == upload_id, rows.c.parent.is_not(None), rows.c.bucket.in_(VALID_BUCKETS)
    )
    return dict(zip(counted, connection.execute(query).one(), strict=True))


def select_refused_in_review(upload_id: int) -> Select[Any]:
    """Select the parents that the file has, but of which no row is to be imported."""
    query = select(rows.c.parent).where(rows.c.upload_id == upload_id, rows.c.parent.is_not(None))
    valid = func.count(case((rows.c.bucket.in_(VALID_BUCKETS), 1)))
    # The derived table makes MySQL group once, and not again for each row that is compared with it.
    return select(query.group_by(rows.c.parent).having(valid == 0).subquery().c.parent)


def refused_parents(
    connection: Connection, upload_id: int, parents: set[str], *, in_review: bool
) -> set[str]:
    """Return those of these parents that have a row which was not imported.

    With `in_review`, also return those of which Review passed no row.
    """
    failed = select(rows.c.parent).where(
        rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome.in_(_NOT_IMPORTED)
    )
    queries = [failed.distinct(), select_refused_in_review(upload_id)] if in_review else [failed.distinct()]
    return {
        parent
        for query in (queries if parents else ())
        for parent in connection.scalars(query.execution_options(yield_per=_BATCH_ROWS))
        if parent in parents
    }


def parents_of_rows(
    connection: Connection, upload_id: int, numbers: Collection[int]
) -> dict[int, str | None]:
    """Map each of these rows to its parent."""
    query = select(rows.c.number, rows.c.parent).where(rows.c.upload_id == upload_id)
    conditions = backend_of(connection).matching([rows.c.number], list(zip(numbers)))
    return {row[0]: row[1] for among in conditions for row in connection.execute(query.where(among)).all()}


def spans_to_import(
    connection: Connection, upload_id: int, pass_number: int, size: int
) -> list[tuple[int, int]]:
    """Divide the rows that this pass has to try into spans of `group_start`, of about `size` rows each."""
    query = select(rows.c.group_start).where(
        *row_store.due_conditions(upload_id, pass_number),
        text(IN_ROW_GROUP),
        rows.c.group_start > bindparam("last"),
    )
    (start,) = query.order_by(rows.c.group_start).limit(size).subquery().c
    ends = select(func.min(start), func.max(start))
    spans: list[tuple[int, int]] = []
    with backend_of(connection).in_index_order():
        while (span := connection.execute(ends, {"last": spans[-1][1] if spans else 0}).one())[0] is not None:
            spans.append((span[0], span[1]))
    return spans


def to_import(
    connection: Connection, upload_id: int, pass_number: int, first: int, last: int, size: int
) -> tuple[list[RowToImport], bool]:
    """Return whole row groups of about `size` rows in all, and whether the span holds more."""
    query = select(*_IMPORT_COLUMNS).where(
        *row_store.due_conditions(upload_id, pass_number), text(IN_ROW_GROUP)
    )
    query = query.order_by(rows.c.group_start, rows.c.number)
    with backend_of(connection).in_index_order():
        batch = _read(connection, query.where(rows.c.group_start.between(first, last)).limit(size))
        if len(batch) < size:
            return batch, False
        last_read = batch[-1]
        # With an equality in place of this range, SQLite would read every row to the end of the file.
        rest_of_group = (
            rows.c.group_start.between(last_read.group_start, last_read.group_start),
            rows.c.number > last_read.number,
        )
        batch += _read(connection, query.where(*rest_of_group))
        more = connection.execute(
            query.where(rows.c.group_start.between(last_read.group_start + 1, last)).limit(1)
        ).first()
    return batch, more is not None


def duplicate_rows(connection: Connection, upload_id: int, first: int, last: int) -> list[RowToImport]:
    """Return the duplicate rows in a span. They are not imported, but their values for the parent count."""
    query = select(*_IMPORT_COLUMNS).where(
        *(rows.c.upload_id == upload_id, text(IN_ROW_GROUP), rows.c.group_start.between(first, last)),
        *(text(UNUSUAL_BUCKET), rows.c.bucket == "duplicate"),
    )
    return _read(connection, query.order_by(rows.c.group_start, rows.c.number))


def _read(connection: Connection, query: Select[Any]) -> list[RowToImport]:
    return list(map(RowToImport._make, connection.execute(query).all()))
