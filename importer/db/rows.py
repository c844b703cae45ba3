"""Store staged rows, read them in batches, find repeated keys, and record outcomes.

This module holds the types and the queries of `importer_rows`. Review's pages are read by `review.queries`.
"""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, Final, Literal, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, false, func, select, text

from importer.db.backends import backend_of
from importer.db.column_types import dump_message, load_message
from importer.db.tables import OWN_OUTCOME, UNUSUAL_BUCKET, problems, rows
from importer.fields.problems import MATCHING_CODES
from importer.formats.cells import Cell
from importer.uploads.upload import VALID_BUCKETS

# What a row would do if it were alone in the file. "exists": its key is taken, and the upload only creates.
Plan = Literal["create", "update", "unchanged", "exists", "invalid"]
# Where Review lists a row. It follows from the plan, the file's other rows, and the admin's choices.
Bucket = Literal["create", "update", "unchanged", "invalid", "duplicate", "left_out"]
# What the import did with a row. It is stored only if the row did not do as planned on the first pass.
Outcome = Literal["created", "updated", "unchanged", "skipped", "failed", "waiting", "rejected"]

WAITING: Final = "waiting"  # the row is tried again on the next pass
REJECTED: Final = "rejected"  # the host's handler refused the row for good; it counts as failed

# The bucket that a row belongs in, as SQL. `update_buckets` stores it in the `bucket` column.
_COMPUTED_BUCKET = case(
    (rows.c.left_out, "left_out"),
    ((rows.c.plan == "invalid") | rows.c.blocked, "invalid"),
    ((rows.c.plan == "exists") | rows.c.repeats.is_not(None), "duplicate"),
    else_=rows.c.plan,
)
_BUCKET_OF_PLAN = {plan: plan for plan in (*VALID_BUCKETS, "invalid")} | {"exists": "duplicate"}


class StagedRow(NamedTuple):
    """One row of a file, as `importer_rows` holds it. `db.tables` explains the columns.

    Rows are named tuples because SQLAlchemy's own rows are several times slower to read by name.
    """

    number: int
    cells: str
    edits: str | None
    fixes: str | None
    bucket: Bucket
    left_out: bool
    blocked: bool
    repeats: int | None
    # The columns of `Validations`.
    plan: Plan
    key: str | None
    matched: bool
    effects: str | None
    changes: str | None
    dependencies: str | None
    parsed: int | None
    record: str | None
    parent: str | None
    group_start: int | None
    claims: str | None
    # What the import and undo did.
    outcome: Outcome | None
    attempts: int | None
    error: str | None
    error_wording: str | None
    kept_because: str | None
    kept_wording: str | None


class RowToImport(NamedTuple):
    """The columns of a `StagedRow` that the import needs."""

    number: int
    cells: str
    edits: str | None
    plan: Plan
    changes: str | None
    parsed: int | None
    attempts: int | None
    # These two are read only for a resource with a parent.
    group_start: int = 0
    dependencies: str | None = None


_STAGED_COLUMNS = [rows.c[name] for name in StagedRow._fields]
_IMPORT_COLUMNS = [rows.c[name] for name in RowToImport._fields if name not in RowToImport._field_defaults]


class Validations(NamedTuple):
    """The result of validating each row of a batch alone, as one sequence for each stored column."""

    plan: Sequence[Plan]
    key: Sequence[str | None]
    matched: Sequence[bool]
    effects: Sequence[str | None]
    changes: Sequence[str | None]
    dependencies: Sequence[str | None]
    parsed: Sequence[int | None]
    record: Sequence[str | None]
    parent: Sequence[str | None]
    group_start: Sequence[int | None]
    claims: Sequence[str | None]


# The `dependencies` column says how a row depends on the file's other rows. It holds one of two formats, as
# JSON: a `ParentPlan` if the resource has a parent, and otherwise `References`, if rows can name each other.
ParentAction = Literal["create", "update", "keep"]


class ParentPlan(NamedTuple):
    """What one row would do to its parent. The rows of one parent must agree."""

    action: ParentAction
    filled: dict[str, str]  # for each field of the parent that the row fills: its value, as comparable text

    def dump(self) -> str:
        return orjson.dumps(tuple(self)).decode()

    @classmethod
    def load(cls, stored: str) -> "ParentPlan":
        return cls._make(orjson.loads(stored))

    @staticmethod
    def prefix(action: ParentAction) -> str:
        """Return how every stored plan with this action starts, so that it is recognised without parsing."""
        return f'["{action}"'


RowName = tuple[str, str]  # the field of a lookup or foreign key, and a folded name in that field


class WantedName(NamedTuple):
    """A name by which a row refers to a record, or to another row."""

    name: RowName
    text: str  # as the file spells it
    is_stored: bool  # a stored record has this name already


class References(NamedTuple):
    """The names by which other rows can refer to a row, and the names that the row itself refers to."""

    gives: list[RowName]
    wants: list[WantedName]

    def dump(self) -> str:
        wants = [(*name, text, is_stored) for name, text, is_stored in self.wants]
        return orjson.dumps((self.gives, wants)).decode()

    @classmethod
    def load(cls, stored: str) -> "References":
        gives, wants = orjson.loads(stored)
        return cls(
            [(field, name) for field, name in gives],
            [WantedName((field, name), text, is_stored) for field, name, text, is_stored in wants],
        )


def current_cells(cells: str, edits: str | None) -> list[Cell]:
    """Return a row's cells with the admin's edits in place."""
    current: list[Cell] = orjson.loads(cells)
    if edits:
        for column, edited in orjson.loads(edits).items():
            current += [""] * (int(column) + 1 - len(current))
            current[int(column)] = edited
    return current


# Writing and reading staged rows.


def append(
    connection: Connection,
    upload_id: int,
    numbers: Sequence[int],
    cells: Sequence[str],
    validations: Validations,
) -> None:
    """Insert a batch of newly validated rows. `cells` holds each row's cells as JSON."""
    columns = {"upload_id": [upload_id] * len(numbers), "number": numbers, "cells": cells}
    buckets = [_BUCKET_OF_PLAN[plan] for plan in validations.plan]
    backend_of(connection).append_rows(rows, {**columns, **validations._asdict(), "bucket": buckets})


def update(
    connection: Connection, upload_id: int, names: Sequence[str], tuples: Sequence[Sequence[Any]]
) -> None:
    """Set the columns in `names` for many rows. Each tuple holds a row's number, then its new values."""
    if tuples:
        span = _among(upload_id, [values[0] for values in tuples], exactly=False)
        backend_of(connection).update_new_rows(
            rows, [rows.c.number], [rows.c[name] for name in names], tuples, span
        )


def update_buckets(connection: Connection, upload_id: int, numbers: Collection[int]) -> None:
    """Store the bucket that these rows now belong in. Call it after changing a column that decides it."""
    if numbers:
        span = (rows.c.upload_id == upload_id) & backend_of(connection).covering_numbers(
            rows.c.number, list(numbers)
        )
        connection.execute(
            rows.update().where(span, rows.c.bucket != _COMPUTED_BUCKET).values(bucket=_COMPUTED_BUCKET)
        )


def set_left_out(connection: Connection, upload_id: int, numbers: Collection[int], left_out: bool) -> None:
    """Leave rows out of the import, or bring them back, together with their problems."""
    connection.execute(
        rows.update().where(_among(upload_id, numbers)).values(left_out=left_out, repeats=None)
    )
    of_rows = (problems.c.upload_id == upload_id, problems.c.number.in_(numbers))
    connection.execute(problems.update().where(*of_rows).values(left_out=left_out))
    update_buckets(connection, upload_id, numbers)


def bring_all_back(connection: Connection, upload_id: int) -> None:
    """Bring back every row that was left out."""
    left_out = (rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket == "left_out")
    connection.execute(rows.update().where(*left_out).values(left_out=False))
    connection.execute(rows.update().where(*left_out).values(bucket=_COMPUTED_BUCKET))
    connection.execute(
        problems.update().where(problems.c.upload_id == upload_id, problems.c.left_out).values(left_out=False)
    )


def _among(upload_id: int, numbers: Collection[int], exactly: bool = True) -> ColumnElement[bool]:
    """Return the condition for these rows or, unless `exactly`, for the whole span that they lie in."""
    chosen = rows.c.number.in_(numbers) if exactly else rows.c.number.between(min(numbers), max(numbers))
    return (rows.c.upload_id == upload_id) & chosen


def rows_by_number(connection: Connection, upload_id: int, numbers: Collection[int]) -> list[StagedRow]:
    """Return the rows with these numbers, in order."""
    query = select(*_STAGED_COLUMNS).where(_among(upload_id, numbers)).order_by(rows.c.number)
    return list(map(StagedRow._make, connection.execute(query).all()))


def rows_after(connection: Connection, upload_id: int, number: int, limit: int) -> list[StagedRow]:
    """Return the next `limit` rows after this row number, in order."""
    query = select(*_STAGED_COLUMNS).where(rows.c.upload_id == upload_id, rows.c.number > number)
    with backend_of(connection).in_index_order():
        return list(
            map(StagedRow._make, connection.execute(query.order_by(rows.c.number).limit(limit)).all())
        )


def next_with_fix(
    connection: Connection, upload_id: int, fix_key: str, first: int, last: int, limit: int
) -> Sequence[int]:
    """Return the numbers of the first `limit` rows, from `first` to `last`, that a group fix changed."""
    was_fixed = (rows.c.number.between(first, last), rows.c.fixes.contains(f'"{fix_key}":'))
    query = select(rows.c.number).where(rows.c.upload_id == upload_id, *was_fixed)
    with backend_of(connection).in_index_order():
        return connection.scalars(query.order_by(rows.c.number).limit(limit)).all()


def with_references(connection: Connection, upload_id: int) -> Sequence[Any]:
    """Return the rows that have `References`, or are blocked, in a file whose rows may name each other."""
    names = ("number", "key", "plan", "left_out", "blocked", "dependencies")
    query = select(*(rows.c[name] for name in names))
    query = query.where(rows.c.upload_id == upload_id, rows.c.dependencies.is_not(None) | rows.c.blocked)
    return connection.execute(query.order_by(rows.c.number)).all()


def keys_in_batches(connection: Connection, upload_id: int, size: int = 20_000) -> Iterator[list[str]]:
    """Yield the key of every row that has one, whatever its verdict."""
    query = select(rows.c.number, rows.c.key).where(
        rows.c.upload_id == upload_id, rows.c.number > bindparam("last"), rows.c.key.is_not(None)
    )
    batch: Sequence[Any] = [(0,)]
    while batch:
        with backend_of(connection).in_index_order():
            batch = connection.execute(
                query.order_by(rows.c.number).limit(size), {"last": batch[-1][0]}
            ).all()
        yield [key for _, key in batch]


def count_without_key(
    connection: Connection, upload_id: int, key: Sequence[str], codes: Sequence[str]
) -> tuple[int, int | None]:
    """Count the invalid rows whose key is not known for sure, and return the first one's number too.

    Such a row has no key, a problem in one of the `key` fields, or a problem with one of these `codes`.
    """
    doubtful = select(problems.c.number).where(
        problems.c.upload_id == upload_id,
        ~problems.c.warning,
        (problems.c.field.in_(key) & problems.c.code.not_in(MATCHING_CODES)) | problems.c.code.in_(codes),
    )
    query = select(func.count(), func.min(rows.c.number)).where(
        *(rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket == "invalid"),
        rows.c.key.is_(None) | rows.c.number.in_(doubtful),
    )
    count, first = connection.execute(query).one()
    return count, first


# Rows that repeat a key.


def find_outdated_repeats(
    connection: Connection, upload_id: int, last_wins: bool, keys: Collection[str] | None = None
) -> tuple[Sequence[int], Sequence[int]]:
    """Return the numbers of the rows whose `repeats` is wrong, in order, and the row that wins each key.

    One sort finds the repeated keys. An index on the key would be written at random all through staging, and
    would make each row of a large file slower. Give `keys` to look at only those keys.
    """
    backend = backend_of(connection)
    winner = (func.max if last_wins else func.min)(rows.c.number).over(
        partition_by=backend.sortable(rows.c.key)
    )
    candidates = select(rows.c.number, rows.c.repeats, winner.label("winner")).where(
        rows.c.upload_id == upload_id,
        rows.c.key.is_not(None) if keys is None else rows.c.key.in_(keys),
        rows.c.plan.in_(VALID_BUCKETS),
        rows.c.left_out == false(),
        rows.c.blocked == false(),
    )
    if keys is None:
        shared = backend.perhaps_repeated(rows.c.key, rows.c.upload_id == upload_id)
        candidates = candidates.where(rows.c.repeats.is_not(None) | shared)
    ranked = candidates.subquery().c
    query = select(ranked.number, ranked.winner).where(
        func.coalesce(ranked.repeats, ranked.number) != ranked.winner
    )
    numbers, winners = array("i"), array("i")
    for number, winning_number in connection.execute(
        query.order_by(ranked.number).execution_options(yield_per=10_000)
    ):
        numbers.append(number)
        winners.append(winning_number)
    return numbers, winners


def set_repeats(
    connection: Connection, upload_id: int, numbers: Sequence[int], winners: Sequence[int]
) -> None:
    """Point each row at the row that wins its key. A row that is its own winner repeats nothing."""
    repeats = [
        (number, None if winner == number else winner)
        for number, winner in zip(numbers, winners, strict=True)
    ]
    update(connection, upload_id, ["repeats"], repeats)
    update_buckets(connection, upload_id, numbers)


# The import and undo.


def due_conditions(upload_id: int, pass_number: int) -> list[Any]:
    """Return the conditions for the rows that this pass of the import has to try."""
    if pass_number > 1:
        return [rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == WAITING]
    # Written so that no index on the bucket can tempt a planner away from the range of numbers.
    return [rows.c.upload_id == upload_id, rows.c.bucket.not_in(("invalid", "duplicate", "left_out"))]


def to_import(
    connection: Connection, upload_id: int, pass_number: int, first: int, last: int, limit: int | None = None
) -> list[RowToImport]:
    """Return the rows from `first` to `last` that this pass has to try, in order."""
    query = select(*_IMPORT_COLUMNS).where(
        *due_conditions(upload_id, pass_number), rows.c.number.between(first, last)
    )
    with (backend := backend_of(connection)).in_index_order():
        return list(starmap(RowToImport, backend.read_in_order(query.order_by(rows.c.number).limit(limit))))


def spans_to_import(
    connection: Connection, upload_id: int, pass_number: int, size: int
) -> list[tuple[int, int]]:
    """Divide the rows that this pass has to try into spans of `size`. Return their first and last rows."""
    query = select(rows.c.number).where(
        *due_conditions(upload_id, pass_number), rows.c.number > bindparam("last")
    )
    return split_into_spans(connection, query, size)


def split_into_spans(connection: Connection, query: Select[Any], size: int) -> list[tuple[int, int]]:
    """Return the first and last of each `size` numbers that the query selects, in ascending order.

    The query has one column, and selects only the numbers above the bound parameter `last`.
    """
    (number,) = query.order_by(*query.selected_columns).limit(size).subquery().c
    ends = select(func.min(number), func.max(number))
    spans: list[tuple[int, int]] = []
    with backend_of(connection).in_index_order():
        while (span := connection.execute(ends, {"last": spans[-1][1] if spans else 0}).one())[0] is not None:
            spans.append((span[0], span[1]))
    return spans


def set_outcomes(
    connection: Connection, upload_id: int, outcomes: Iterable[tuple[int, str, int, str | None]]
) -> None:
    """Store outcomes. Each is a tuple of a row's number, outcome, attempts and reason."""
    tuples = [(*facts, *dump_message(reason)) for *facts, reason in outcomes]
    update(connection, upload_id, ["outcome", "attempts", "error", "error_wording"], tuples)


def set_errors(connection: Connection, upload_id: int, reasons: Mapping[int, str]) -> None:
    """Store a reason for each of these row numbers, and leave the outcomes as they are."""
    tuples = [(number, *dump_message(reason)) for number, reason in sorted(reasons.items())]
    update(connection, upload_id, ["error", "error_wording"], tuples)


def any_with_outcome(connection: Connection, upload_id: int, outcome: Outcome) -> bool:
    query = select(rows.c.number).where(
        rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == outcome
    )
    return connection.scalar(query.order_by(rows.c.number).limit(1)) is not None


def failure_reasons(connection: Connection, upload_id: int, limit: int) -> list[tuple[str, int, int]]:
    """Return why rows failed at import, commonest first: the reason, its count and its first row."""
    first = func.min(rows.c.number)
    query = select(rows.c.error, func.min(rows.c.error_wording), func.count(), first).where(
        rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome.in_(("failed", REJECTED))
    )
    reasons = connection.execute(
        query.group_by(rows.c.error).order_by(func.count().desc(), first).limit(limit)
    )
    return [(load_message(error or "", wording), count, row) for error, wording, count, row in reasons]


def retry_failed(connection: Connection, upload_id: int) -> int:
    """Make the failed rows wait for another pass, and return how many there are."""
    return _change_failed(connection, upload_id, outcome=WAITING)


def clear_failures(connection: Connection, upload_id: int) -> None:
    """Clear the outcome, attempts and error of every failed row."""
    _change_failed(connection, upload_id, outcome=None, attempts=None, error=None, error_wording=None)


def _change_failed(connection: Connection, upload_id: int, **values: Any) -> int:
    failed = (rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == "failed")
    return connection.execute(rows.update().where(*failed).values(**values)).rowcount


def set_kept(connection: Connection, upload_id: int, reasons: Mapping[int, str | None]) -> None:
    """Store why undo kept each row's record. None clears the reason."""
    tuples = [(number, *dump_message(reasons[number])) for number in sorted(reasons)]
    update(connection, upload_id, ["kept_because", "kept_wording"], tuples)


def kept_between(connection: Connection, upload_id: int, first: int, last: int) -> set[int]:
    """Return the numbers of the rows whose records undo has kept so far."""
    kept = (
        rows.c.upload_id == upload_id,
        rows.c.number.between(first, last),
        rows.c.kept_because.is_not(None),
    )
    return set(connection.scalars(select(rows.c.number).where(*kept)))
