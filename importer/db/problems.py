"""Store the problems of staged rows, and group them by cause for Review.

A row's problems are kept where the row is: in its block, or for a loose row in `importer_problems`.
"""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, compress, islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, false, func, select

from importer.db import blocks
from importer.db.backends import backend_of
from importer.db.blocks import Block, StoredProblem
from importer.db.column_types import as_own_texts, dump_wording, load_message, storable
from importer.db.tables import problems
from importer.fields.problems import OTHER_PART, PARENT_INVALID, Problem
from importer.uploads.upload import ProblemGroup

MOST_VALUES_NAMED = 8  # values of one cause that get a group each; the other values share one group
# A row's own problems take positions from 0. Problems that other rows cause take positions from here, so
# that they can be replaced without validating the row again.
FIRST_CROSS_ROW_POSITION = 10_000
_LONGEST_VALUE = 300
_STORED_COLUMNS = [problems.c[name] for name in StoredProblem._fields]


def value_as_stored(value: str) -> str:
    """Return a problem's value as it is stored: shortened, and with only characters that can be stored."""
    return storable(value[:_LONGEST_VALUE])


def as_stored(
    connection: Connection, problems_by_row: Iterable[tuple[int, Sequence[Problem]]], first_position: int = 0
) -> list[StoredProblem]:
    """Convert each row's problems to the form in which they are stored."""
    listed = [
        (number, position, problem)
        for number, row_problems in problems_by_row
        for position, problem in enumerate(row_problems, first_position)
    ]
    values = as_own_texts(connection.dialect, [value_as_stored(problem.value) for _, _, problem in listed])
    return [
        StoredProblem(
            number,
            position,
            code,
            field,
            storable(message),
            dump_wording(message),
            value,
            storable(suggestion),
            warning,
        )
        for (number, position, (code, message, field, _, suggestion, warning)), value in zip(
            listed, values, strict=True
        )
    ]


def _from_stored(stored: StoredProblem) -> Problem:
    message = load_message(stored.message, stored.wording)
    return Problem(stored.code, message, stored.field, stored.value, stored.suggestion, stored.warning)


def insert(
    connection: Connection, upload_id: int, stored: Sequence[StoredProblem], left_out: Collection[int] = ()
) -> None:
    """Insert the problems of loose rows. `left_out` holds the numbers of the rows that are left out."""
    if stored:
        columns: dict[str, Sequence[Any]] = dict(
            zip(StoredProblem._fields, zip(*stored, strict=True), strict=True)
        )
        columns["upload_id"] = [upload_id] * len(stored)
        columns["left_out"] = [problem.number in left_out for problem in stored]
        backend_of(connection).append_rows(problems, columns)


def append(
    connection: Connection,
    upload_id: int,
    problems_by_row: Iterable[tuple[int, Sequence[Problem]]],
    *,
    first_position: int,
) -> None:
    """Add the problems that other rows cause to these loose rows, from this position on."""
    insert(connection, upload_id, as_stored(connection, problems_by_row, first_position))


def _of_rows(upload_id: int, numbers: Sequence[int]) -> ColumnElement[bool]:
    span = problems.c.number.between(min(numbers, default=0), max(numbers, default=0))
    return and_(problems.c.upload_id == upload_id, span, problems.c.number.in_(numbers))


def clear(connection: Connection, upload_id: int, numbers: Sequence[int], position: int = 0) -> None:
    """Delete these loose rows' problems, from this position on."""
    connection.execute(problems.delete().where(_of_rows(upload_id, numbers), problems.c.position >= position))


def clear_from(connection: Connection, upload_id: int, position: int) -> None:
    """Delete every loose row's problems, from this position on."""
    connection.execute(
        problems.delete().where(problems.c.upload_id == upload_id, problems.c.position >= position)
    )


def problems_of_rows(
    connection: Connection, upload_id: int, numbers: Sequence[int]
) -> dict[int, list[Problem]]:
    """Return the problems of these rows, by row number."""
    stored: list[StoredProblem] = []
    others = set(numbers)
    for block, positions in blocks.containing(connection, upload_id, numbers, "problems", "messages"):
        stored += block.problems_of(inside := set(block.numbers_at(positions)))
        others -= inside
    if others:
        query = select(*_STORED_COLUMNS).where(_of_rows(upload_id, list(others)))
        stored += map(
            StoredProblem._make, connection.execute(query.order_by(problems.c.number, problems.c.position))
        )
    problems_by_row: dict[int, list[Problem]] = {}
    for problem in stored:
        problems_by_row.setdefault(problem.number, []).append(_from_stored(problem))
    return problems_by_row


def blocking_with_values(
    connection: Connection, upload_id: int, field: str, codes: Sequence[str], values: Sequence[str]
) -> list[Problem]:
    """Return an upload's blocking problems in one field, with these codes: one for each of these values."""
    if not values:
        return []
    wanted = set(values)

    def is_wanted(own_field: str, code: str, value: str, warning: bool) -> bool:
        return own_field == field and code in codes and value in wanted and not warning

    rows_by_value: dict[str, int] = {}
    for block in blocks.scan(connection, upload_id, "problems", with_part="problems"):
        causes = list(map(block.problem_column, ("field", "code", "value", "warning")))
        rows_by_value.update(
            compress(zip(causes[2], block.problem_column("number"), strict=True), map(is_wanted, *causes))
        )
    query = select(problems.c.value, func.min(problems.c.number)).where(
        *(problems.c.upload_id == upload_id, problems.c.field == field, ~problems.c.warning),
        *(problems.c.code.in_(codes), problems.c.value.in_(values)),
    )
    rows_by_value.update(map(tuple, connection.execute(query.group_by(problems.c.value))))
    return [
        problem
        for row_problems in problems_of_rows(connection, upload_id, list(rows_by_value.values())).values()
        for problem in row_problems
        if is_wanted(problem.field, problem.code, problem.value, problem.warning)
    ]


def _is_counted(upload_id: int) -> ColumnElement[bool]:
    """Return the condition for the problems that Review counts: those of rows that are not left out."""
    return and_(problems.c.upload_id == upload_id, problems.c.left_out == false())


def select_group_rows(upload_id: int, group: ProblemGroup, first: int, last: int) -> Select[Any]:
    """Select the numbers of a group's loose rows, from row `first` to row `last`."""
    value = problems.c.value.not_in(group.besides) if group.value is None else problems.c.value == group.value
    cause = (
        problems.c.field == group.field,
        problems.c.code == group.code,
        problems.c.warning == group.warning,
    )
    span = problems.c.number.between(max(first, group.first), min(last, group.last))
    return select(problems.c.number).distinct().where(_is_counted(upload_id), *cause, value, span)


def group_rows_in(block: Block, group: ProblemGroup, first: int, last: int) -> list[int]:
    """Do as `select_group_rows` for a block, which was read with its problems."""
    columns = map(block.problem_column, ("number", "field", "code", "warning", "value"))
    numbers = (
        number
        for number, field, code, warning, value in zip(*columns, strict=True)
        if (field, code, warning) == (group.field, group.code, group.warning)
        and (value not in group.besides if group.value is None else value == group.value)
    )
    first, last = max(first, group.first), min(last, group.last)
    return [number for number in dict.fromkeys(numbers) if first <= number <= last]


def next_group_rows(
    connection: Connection, upload_id: int, group: ProblemGroup, after: int, limit: int
) -> Sequence[int]:
    """Return the numbers of a group's next `limit` rows after row `after`."""
    first, last = max(after + 1, group.first), group.last
    held = blocks.scan(connection, upload_id, "problems", first=first, last=last, with_part="problems")
    numbers = set(
        islice(chain.from_iterable(group_rows_in(block, group, first, last) for block in held), limit)
    )
    query = select_group_rows(upload_id, group, first, last).order_by(problems.c.number)
    with backend_of(connection).in_index_order():
        return sorted(numbers.union(connection.scalars(query.limit(limit))))[:limit]


def _totals_by_value(connection: Connection, upload_id: int) -> Iterator[tuple[Any, ...]]:
    """Yield each distinct field, code, warning and value, commonest first.

    Each has its suggestion, its count, and its first and last row. A file may have a million distinct bad
    values, so they are added up in a temporary database on this machine's disk.
    """
    names = ("field", "code", "warning", "value", "suggestion")
    cause = [problems.c[name] for name in names]
    loose = select(*cause, func.count(), func.min(problems.c.number), func.max(problems.c.number))
    loose = loose.where(_is_counted(upload_id)).group_by(*cause)
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute(f"CREATE TABLE totals ({', '.join(names)}, count, first, last)")
        add = "INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        for block in blocks.scan(connection, upload_id, "problems", with_part="problems"):
            causes = list(zip(*map(block.problem_column, names), strict=True))
            numbers = block.problem_column("number")
            first_rows = dict(zip(causes[::-1], numbers[::-1], strict=True))
            last_rows = dict(zip(causes, numbers, strict=True))
            scratch.executemany(
                add,
                [
                    (*cause, count, first_rows[cause], last_rows[cause])
                    for cause, count in Counter(causes).items()
                ],
            )
        scratch.executemany(add, map(tuple, connection.execute(loose.execution_options(yield_per=5000))))
        yield from scratch.execute(
            "SELECT field, code, warning, value, min(suggestion), sum(count), min(first), max(last) "
            "FROM totals GROUP BY 1, 2, 3, 4 ORDER BY sum(count) DESC, min(first), 1, 2, 3, 4"
        )


def groups(connection: Connection, upload_id: int) -> list[ProblemGroup]:
    """Group an upload's problems by cause, which is a field, a code and whether it is a warning.

    The commonest values of a cause get a group each. The largest groups come first, except that rows which
    are only held back by others follow those with real problems, and warnings come last.
    """
    samples: list[tuple[ProblemGroup, int]] = []  # each group, and the row that supplies its message
    named_by_cause: dict[tuple[str, str, bool], list[ProblemGroup]] = {}
    rest_by_cause: dict[tuple[str, str, bool], ProblemGroup] = {}
    for field, code, warning, value, suggestion, count, first, last in _totals_by_value(
        connection, upload_id
    ):
        if rest := rest_by_cause.get((field, code, warning)):
            rest.count, rest.first, rest.last = (
                rest.count + count,
                min(rest.first, first),
                max(rest.last, last),
            )
            continue
        siblings = named_by_cause.setdefault((field, code, warning), [])
        group = ProblemGroup("", field, code, value, [], "", suggestion, bool(warning), count, first, last)
        samples.append((group, first))
        if len(siblings) < MOST_VALUES_NAMED:
            siblings.append(group)
            continue
        # There are too many values to list, so this group takes the rest, and every value of a single row.
        for single in [sibling for sibling in siblings if sibling.count == 1]:
            siblings.remove(single)
            group.count, group.first = group.count + 1, min(group.first, single.first)
            group.last = max(group.last, single.last)
        group.value, group.suggestion, group.besides = None, "", [sibling.value or "" for sibling in siblings]
        rest_by_cause[field, code, warning] = group
    _set_messages(connection, upload_id, samples)
    all_groups = [
        *(group for siblings in named_by_cause.values() for group in siblings),
        *rest_by_cause.values(),
    ]
    for group in all_groups:
        group.id = hashlib.sha256(
            repr((group.field, group.code, group.warning, group.value)).encode()
        ).hexdigest()[:12]
    return sorted(
        all_groups,
        key=lambda group: (
            group.warning,
            group.code in (PARENT_INVALID, OTHER_PART),
            -group.count,
            group.first,
        ),
    )


def _set_messages(
    connection: Connection, upload_id: int, samples: Sequence[tuple[ProblemGroup, int]]
) -> None:
    """Give each group the message of its problem in its sample row."""
    problems_by_row = (
        problems_of_rows(connection, upload_id, list({number for _, number in samples})) if samples else {}
    )
    for group, number in samples:
        cause = (group.field, group.code, group.warning)
        same_cause = [
            problem
            for problem in problems_by_row[number]
            if (problem.field, problem.code, problem.warning) == cause
        ]
        group.message = next(
            (problem for problem in same_cause if problem.value == group.value), same_cause[0]
        ).message
