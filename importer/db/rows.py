"""Store staged rows, read them in batches, and record their outcomes.

A row is either in a block (`db.blocks`) or loose, as a row of `importer_rows`. The functions here hide which.
A row is loose if it was edited or left out, depends on or repeats another row, removes its record, or has an
outcome of its own. So a query for any of those reads `importer_rows` alone. Review's pages are read by
`review.queries`.
"""

from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain, compress, count, repeat, starmap
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, func, select, text

from importer.db import blocks, digests, problems
from importer.db.backends import backend_of
from importer.db.blocks import LETTER_OF_PLAN, LOOSE, Block, StoredProblem
from importer.db.claims import HELD
from importer.db.column_types import as_own_texts, dump_message, load_message
from importer.db.row_types import (
    BUCKET_OF_PLAN,
    PAST_LAST_ROW,
    REJECTED,
    WAITING,
    Outcome,
    RowToImport,
    StagedRow,
    Validations,
    current_lines,
    pick,
)
from importer.db.tables import OWN_OUTCOME, UNUSUAL_BUCKET, rows
from importer.db.tables import problems as problems_table
from importer.fields.problems import MATCHING_CODES, Problem
from importer.formats.cells import Cell
from importer.uploads.upload import VALID_BUCKETS

RowProblems = Sequence[tuple[int, Sequence[Problem]]]  # the number and the problems of each row that has any
Numbered = TypeVar("Numbered", bound=Sequence[Any])  # a row of any kind that starts with its number

# The bucket that a row belongs in, as SQL. `update_buckets` stores it in the `bucket` column.
_COMPUTED_BUCKET = case(
    (rows.c.left_out | (rows.c.plan == "skip"), "left_out"),
    ((rows.c.plan == "invalid") | rows.c.blocked, "invalid"),
    ((rows.c.plan == "exists") | rows.c.repeats.is_not(None), "duplicate"),
    else_=rows.c.plan,
)
_STAGED_COLUMNS = [rows.c[name] for name in StagedRow._fields]
_IMPORT_COLUMNS = [rows.c[name] for name in RowToImport._fields if name not in RowToImport._field_defaults]
# The columns of `Validations` that a block keeps. A row with `dependencies` is loose, and only such a row has
# a `parent` or a `group_start`.
_BLOCK_RESULTS = [name for name in Validations._fields if name not in ("plan", *StagedRow._field_defaults)]
_VALID_LETTERS = "".join(LETTER_OF_PLAN[plan] for plan in VALID_BUCKETS)
_WHOLE_ROW = ("cells", "results", "review_results")  # the parts of a block that make up a `StagedRow`
_stored_validation = attrgetter(*Validations._fields)


# Writing.


def append(
    connection: Connection,
    upload_id: int,
    numbers: Sequence[int],
    cells: bytearray,
    validated: tuple[Validations, RowProblems] | None = None,
) -> None:
    """Store a batch of the file's rows, which may be validated later. `cells` has a line of JSON a row."""
    columns = blocks.new(upload_id, numbers, cells)
    if validated:
        validations, row_problems = validated
        stored_problems = problems.as_stored(connection, row_problems)
        columns |= _place(connection, Block(columns), range(len(numbers)), validations, stored_problems)
    blocks.insert(connection, columns)


def save_validations(
    connection: Connection,
    upload_id: int,
    numbers: Sequence[int],
    validations: Validations,
    row_problems: RowProblems,
) -> None:
    """Replace the validations and the problems of stored rows. `numbers` are in ascending order."""
    index_of = dict(zip(numbers, count()))
    stored_problems = problems.as_stored(connection, row_problems)
    for block, positions in blocks.containing(connection, upload_id, numbers, *blocks.PARTS, lock=True):
        if len(positions) == len(numbers):  # one block has them all, as it has a helper's batch
            blocks.update(
                connection, block, _place(connection, block, positions, validations, stored_problems)
            )
            return
        indexes = {number: index_of.pop(number) for number in block.numbers_at(positions)}
        own_problems = [problem for problem in stored_problems if problem.number in indexes]
        own = validations.at(list(indexes.values()))
        blocks.update(connection, block, _place(connection, block, positions, own, own_problems))
    if not index_of:
        return
    loose = _loose_by_number(connection, upload_id, list(index_of))
    results = zip(*validations.at([index_of[row.number] for row in loose]), strict=True)
    changed: list[tuple[Any, ...]] = [
        (row.number, None, False, *result)
        for row, result in zip(loose, results, strict=True)
        if result != _stored_validation(row)
    ]
    update(connection, upload_id, ["repeats", "blocked", *Validations._fields], changed)
    update_buckets(connection, upload_id, [values[0] for values in changed])
    problems.clear(connection, upload_id, list(index_of))
    own_problems = [problem for problem in stored_problems if problem.number in index_of]
    problems.insert(connection, upload_id, own_problems, {row.number for row in loose if row.left_out})


def _place(
    connection: Connection,
    block: Block,
    positions: Sequence[int],
    validations: Validations,
    row_problems: Sequence[StoredProblem],
) -> dict[str, Any]:
    """Decide where newly validated rows of a block belong.

    Insert those that must be loose, and return the block's changed columns, which hold the others.
    """
    numbers = block.numbers_at(positions)
    validations = validations._replace(key=as_own_texts(connection.dialect, validations.key))
    leaving, entries = set(compress(numbers, validations.dependencies)), []
    if "remove" in validations.plan:
        leaving.update(compress(numbers, map("remove".__eq__, validations.plan)))
    if len(leaving) < len(numbers):
        entries = digests.of_rows(numbers, validations.key, validations.claims)
        leaving |= digests.sharing_rows(entries)
        leaving |= {
            number
            for number, claims in zip(numbers, validations.claims, strict=True)
            if claims and HELD in claims
        }
    letters = list(map(LETTER_OF_PLAN.__getitem__, validations.plan))
    if leaving:
        indexes = list(compress(count(), map(leaving.__contains__, numbers)))
        own_problems = [problem for problem in row_problems if problem.number in leaving]
        own, own_positions = validations.at(indexes), pick(positions, indexes)
        columns: dict[str, Sequence[Any]] = own._asdict() | {
            "number": block.numbers_at(own_positions),
            "cells": block.cells_at(own_positions),
            "bucket": list(map(BUCKET_OF_PLAN.__getitem__, own.plan)),
        }
        _insert_loose(connection, block.upload_id, columns, own_problems)
        for index in indexes:
            letters[index] = LOOSE
        row_problems = [problem for problem in row_problems if problem.number not in leaving]
        entries = digests.without(entries, leaving)
    results = {name: getattr(validations, name) for name in _BLOCK_RESULTS}
    return blocks.with_validations(block, positions, letters, results, row_problems, entries)


def loosen(connection: Connection, upload_id: int, numbers: Collection[int]) -> None:
    """Move these rows, with their problems, out of their blocks, unless they are loose already."""
    # Looking first spares the locks, and the reading of large parts, where every row is loose already.
    inside = [
        number
        for block, positions in blocks.containing(connection, upload_id, numbers)
        for number in block.numbers_at(positions)
    ]
    loose_rows, row_problems = [], []
    for block, positions in blocks.containing(
        connection, upload_id, inside, *_WHOLE_ROW, "problems", "messages", lock=True
    ):
        loose_rows += _rows_in(block, positions)
        row_problems += block.problems_of(set(block.numbers_at(positions)))
        blocks.update(connection, block, blocks.with_rows_loosened(block, positions))
    if loose_rows:
        columns = dict(zip(StagedRow._fields, zip(*loose_rows, strict=True), strict=True))
        _insert_loose(connection, upload_id, columns, row_problems)


def _insert_loose(
    connection: Connection,
    upload_id: int,
    columns: Mapping[str, Sequence[Any]],
    row_problems: Sequence[StoredProblem],
) -> None:
    backend_of(connection).append_rows(rows, {"upload_id": [upload_id] * len(columns["number"]), **columns})
    problems.insert(connection, upload_id, row_problems)


def _validations_in(block: Block, positions: Sequence[int]) -> Validations:
    results = {name: block.results_at(name, positions) for name in Validations._fields}
    return Validations(
        **results | {"plan": block.plans_at(positions), "matched": list(map(bool, results["matched"]))}
    )


def update(
    connection: Connection, upload_id: int, names: Sequence[str], tuples: Sequence[Sequence[Any]]
) -> None:
    """Set the columns in `names` for many rows. Each tuple holds a row's number, then its new values."""
    if tuples:
        loosen(connection, upload_id, numbers := [values[0] for values in tuples])
        span = _among(upload_id, numbers, exactly=False)
        backend_of(connection).update_new_rows(
            rows, [rows.c.number], [rows.c[name] for name in names], tuples, span
        )


def update_buckets(connection: Connection, upload_id: int, numbers: Collection[int]) -> None:
    """Store the bucket that these rows now belong in. Call it after an `update` that may change it."""
    if numbers:
        span = (rows.c.upload_id == upload_id) & backend_of(connection).covering_numbers(
            rows.c.number, list(numbers)
        )
        connection.execute(
            rows.update().where(span, rows.c.bucket != _COMPUTED_BUCKET).values(bucket=_COMPUTED_BUCKET)
        )


def set_left_out(connection: Connection, upload_id: int, numbers: Collection[int], left_out: bool) -> None:
    """Leave rows out of the import, or bring them back, together with their problems."""
    loosen(connection, upload_id, numbers)
    connection.execute(
        rows.update().where(_among(upload_id, numbers)).values(left_out=left_out, repeats=None)
    )
    of_rows = (problems_table.c.upload_id == upload_id, problems_table.c.number.in_(numbers))
    connection.execute(problems_table.update().where(*of_rows).values(left_out=left_out))
    update_buckets(connection, upload_id, numbers)


def bring_all_back(connection: Connection, upload_id: int) -> None:
    """Bring back every row that was left out."""
    left_out = (rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket == "left_out")
    connection.execute(rows.update().where(*left_out).values(left_out=False))
    connection.execute(rows.update().where(*left_out).values(bucket=_COMPUTED_BUCKET))
    connection.execute(
        problems_table.update()
        .where(problems_table.c.upload_id == upload_id, problems_table.c.left_out)
        .values(left_out=False)
    )


def _among(upload_id: int, numbers: Collection[int], exactly: bool = True) -> ColumnElement[bool]:
    """Return the condition for these rows or, unless `exactly`, for the whole span that they lie in."""
    chosen = rows.c.number.in_(numbers) if exactly else rows.c.number.between(min(numbers), max(numbers))
    return (rows.c.upload_id == upload_id) & chosen


# Reading.


class _Span(NamedTuple):
    """The first `limit` rows among those from `first` to `last`."""

    first: int
    last: int
    limit: int

    @property
    def is_whole(self) -> bool:
        """Say whether the limit is sure to let in every row."""
        return self.last - self.first < self.limit


def _rows_in(block: Block, positions: Sequence[int]) -> list[StagedRow]:
    """Return the rows at these positions of a block, which was read with its cells and results."""
    validations = _validations_in(block, positions)
    buckets = map(BUCKET_OF_PLAN.__getitem__, validations.plan)
    return list(map(StagedRow, block.numbers_at(positions), block.cells_at(positions), buckets, *validations))


def _merged(in_blocks: list[Numbered], loose: list[Numbered]) -> list[Numbered]:
    """Merge two lists of rows by number. A row that is in both became loose between the two reads."""
    if not (in_blocks and loose):
        return in_blocks or loose
    if not (loose_numbers := set(map(itemgetter(0), loose))).isdisjoint(map(itemgetter(0), in_blocks)):
        in_blocks = [row for row in in_blocks if row[0] not in loose_numbers]
    return sorted(in_blocks + loose, key=itemgetter(0))


def _first_in_blocks(
    connection: Connection, upload_id: int, span: _Span, *parts: str, due_in_pass: int | None = None
) -> Iterator[tuple[Block, list[int]]]:
    """Yield the blocks and positions of the rows that may be among the span's first.

    With `due_in_pass`, only the rows that this pass of the import has to try are counted.
    """
    first, last, limit = span
    if due_in_pass and due_in_pass > 1:  # a row that waits for a later pass is loose
        return
    # Where most rows are loose, the blocks would otherwise be read far ahead, again for each batch.
    if not span.is_whole:
        conditions = (
            due_conditions(upload_id, due_in_pass) if due_in_pass else [rows.c.upload_id == upload_id]
        )
        query = select(rows.c.number).where(*conditions).offset(limit - 1)
        (last,) = next(iter(_first_loose(connection, query, span._replace(limit=1))), (last,))
    for block in blocks.scan(connection, upload_id, *parts, first=first, last=last):
        letters = _VALID_LETTERS if due_in_pass else blocks.IN_BLOCK
        yield block, (positions := block.positions(letters, first, last)[:limit])
        if not (limit := limit - len(positions)):
            return


def _first_loose(connection: Connection, query: Select[Any], span: _Span) -> Sequence[Any]:
    """Run a query on the span's first loose rows."""
    query = query.where(rows.c.number.between(span.first, span.last)).order_by(rows.c.number)
    with nullcontext() if span.is_whole else backend_of(connection).in_index_order():
        return connection.execute(query.limit(span.limit)).all()


def _loose_by_number(connection: Connection, upload_id: int, numbers: Collection[int]) -> list[StagedRow]:
    query = select(*_STAGED_COLUMNS).where(_among(upload_id, numbers)).order_by(rows.c.number)
    return list(map(StagedRow._make, connection.execute(query).all())) if numbers else []


def rows_by_number(connection: Connection, upload_id: int, numbers: Collection[int]) -> list[StagedRow]:
    """Return the rows with these numbers, in order."""
    held = blocks.containing(connection, upload_id, numbers, *_WHOLE_ROW)
    in_blocks = list(chain.from_iterable(starmap(_rows_in, held)))
    others = set(numbers).difference(row.number for row in in_blocks)
    return _merged(in_blocks, _loose_by_number(connection, upload_id, others))


def rows_after(
    connection: Connection, upload_id: int, number: int, limit: int, last: int = PAST_LAST_ROW
) -> list[StagedRow]:
    """Return the next `limit` rows after this row number, in order, and none after the row `last`."""
    span = _Span(number + 1, last, limit)
    held = _first_in_blocks(connection, upload_id, span, *_WHOLE_ROW)
    in_blocks = list(chain.from_iterable(starmap(_rows_in, held)))
    loose = _first_loose(connection, select(*_STAGED_COLUMNS).filter_by(upload_id=upload_id), span)
    return _merged(in_blocks, list(map(StagedRow._make, loose)))[:limit]


def numbers_after(connection: Connection, upload_id: int, number: int, limit: int) -> list[int]:
    """Do as `rows_after`, but return only the rows' numbers."""
    span = _Span(number + 1, PAST_LAST_ROW, limit)
    numbers = set(
        chain.from_iterable(starmap(Block.numbers_at, _first_in_blocks(connection, upload_id, span)))
    )
    loose = _first_loose(connection, select(rows.c.number).filter_by(upload_id=upload_id), span)
    return sorted(numbers.union(row.number for row in loose))[:limit]


def lines_between(
    connection: Connection, upload_id: int, first: int, last: int, limit: int
) -> tuple[Sequence[int], list[list[Cell]]]:
    """Return the numbers of the first `limit` rows from `first` to `last`, and their cells as edited."""
    span = _Span(first, last, limit)
    numbers: list[int] = []
    lines: list[list[Cell]] = []
    for block, positions in _first_in_blocks(connection, upload_id, span, "cells"):
        numbers += block.numbers_at(positions)
        lines += current_lines(block.cells_at(positions), ())
    if len(numbers) > last - first:  # the span has no room for a loose row
        return numbers, lines
    query = select(rows.c.number, rows.c.cells, rows.c.edits).filter_by(upload_id=upload_id)
    if not (loose := _first_loose(connection, query, span)):
        return numbers, lines
    loose_numbers, cells, edits = zip(*loose, strict=True)
    loose_lines = zip(loose_numbers, current_lines(cells, edits), strict=True)
    merged = _merged(list(zip(numbers, lines, strict=True)), list(loose_lines))[:limit]
    return [number for number, _ in merged], [line for _, line in merged]


def next_with_fix(
    connection: Connection, upload_id: int, fix_key: str, first: int, last: int, limit: int
) -> Sequence[int]:
    """Return the numbers of the first `limit` rows, from `first` to `last`, that a group fix changed."""
    was_fixed = (rows.c.number.between(first, last), rows.c.fixes.contains(f'"{fix_key}":'))
    query = select(rows.c.number).where(rows.c.upload_id == upload_id, *was_fixed)
    with backend_of(connection).in_index_order():
        return connection.scalars(query.order_by(rows.c.number).limit(limit)).all()


def keys_in_batches(connection: Connection, upload_id: int, size: int = 20_000) -> Iterator[list[str]]:
    """Yield the key of every row that has one, whatever its verdict."""
    for block in blocks.scan(connection, upload_id, "review_results"):
        yield [key for key in block.results_at("key", block.positions()) if key is not None]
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
    doubtful = select(problems_table.c.number).where(
        problems_table.c.upload_id == upload_id,
        ~problems_table.c.warning,
        (problems_table.c.field.in_(key) & problems_table.c.code.not_in(MATCHING_CODES))
        | problems_table.c.code.in_(codes),
    )
    query = select(func.count(), func.min(rows.c.number)).where(
        *(rows.c.upload_id == upload_id, text(UNUSUAL_BUCKET), rows.c.bucket == "invalid"),
        rows.c.key.is_(None) | rows.c.number.in_(doubtful),
    )
    total, first = connection.execute(query).one()
    invalid = LETTER_OF_PLAN["invalid"]
    for block in blocks.scan(connection, upload_id, "review_results", "problems", letters=invalid):
        columns = map(block.problem_column, ("number", "field", "code", "warning"))
        in_doubt = {
            number
            for number, field, code, warning in zip(*columns, strict=True)
            if not warning and ((field in key and code not in MATCHING_CODES) or code in codes)
        }
        positions = block.positions(invalid)
        keys = zip(block.numbers_at(positions), block.results_at("key", positions), strict=True)
        if numbers := [number for number, row_key in keys if row_key is None or number in in_doubt]:
            total, first = total + len(numbers), min(first or PAST_LAST_ROW, numbers[0])
    return total, first


# The import and undo.


def due_conditions(upload_id: int, pass_number: int) -> list[Any]:
    """Return the conditions for the loose rows that this pass of the import has to try."""
    if pass_number > 1:
        return [rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome == WAITING]
    # Written so that no index on the bucket can tempt a planner away from the range of numbers.
    return [
        rows.c.upload_id == upload_id,
        rows.c.bucket.not_in(("invalid", "duplicate", "left_out", "remove")),
    ]


def to_import(
    connection: Connection, upload_id: int, pass_number: int, first: int, last: int, limit: int
) -> list[RowToImport]:
    """Return the first `limit` rows from `first` to `last` that this pass has to try, in order."""
    in_blocks: list[RowToImport] = []
    span = _Span(first, last, limit)
    for block, positions in _first_in_blocks(
        connection, upload_id, span, "cells", "results", due_in_pass=pass_number
    ):
        results = (block.results_at(name, positions) for name in ("changes", "parsed", "record", "checksum"))
        columns: tuple[Iterable[Any], ...] = (
            block.numbers_at(positions),
            block.cells_at(positions),
            block.plans_at(positions),
            *results,
        )
        blanks = (repeat(None), repeat(None), *map(repeat, RowToImport._field_defaults.values()))
        # A named tuple's own constructor is written in Python, and takes three times as long.
        in_blocks += map(tuple.__new__, repeat(RowToImport), zip(*columns, *blanks, strict=False))
    query = select(*_IMPORT_COLUMNS).where(
        *due_conditions(upload_id, pass_number), rows.c.number.between(first, last)
    )
    backend = backend_of(connection)
    with nullcontext() if span.is_whole else backend.in_index_order():
        loose = list(starmap(RowToImport, backend.read_in_order(query.order_by(rows.c.number).limit(limit))))
    return _merged(in_blocks, loose)[:limit]


def spans_to_import(
    connection: Connection, upload_id: int, pass_number: int, size: int
) -> list[tuple[int, int]]:
    """Divide the rows that this pass has to try into spans of `size`. Return their first and last rows."""
    query = select(rows.c.number).where(*due_conditions(upload_id, pass_number)).order_by(rows.c.number)
    loose = array("i", connection.scalars(query.execution_options(yield_per=10_000)))
    numbers, taken = array("i"), 0
    for block in blocks.scan(connection, upload_id) if pass_number == 1 else ():
        start, taken = taken, bisect_right(loose, block.last_row)
        numbers.extend(sorted([*block.numbers_at(block.positions(_VALID_LETTERS)), *loose[start:taken]]))
    numbers += loose[taken:]
    return [(numbers[at], numbers[min(at + size, len(numbers)) - 1]) for at in range(0, len(numbers), size)]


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


def failed_after(connection: Connection, upload_id: int, number: int, limit: int) -> list[StagedRow]:
    """Return the next `limit` rows that failed at import, after this row number."""
    failed = (rows.c.upload_id == upload_id, text(OWN_OUTCOME), rows.c.outcome.in_(("failed", REJECTED)))
    query = select(*_STAGED_COLUMNS).where(*failed, rows.c.number > number).order_by(rows.c.number)
    return list(map(StagedRow._make, connection.execute(query.limit(limit))))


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
