"""Store the problems of staged rows, and group them by cause for Review."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, false, func, select

from importer.db.backends import backend_of
from importer.db.column_types import dump_message, load_message, storable
from importer.db.tables import problems
from importer.fields.problems import PARENT_INVALID, Problem
from importer.uploads.upload import ProblemGroup

MOST_VALUES_NAMED = 8  # values of one cause that get a group each; the other values share one group
# A row's own problems take positions from 0. Problems that other rows cause take positions from here, so
# that they can be replaced without validating the row again.
FIRST_CROSS_ROW_POSITION = 10_000
_LONGEST_VALUE = 300
_COLUMNS = (
    *("upload_id", "number", "position", "code", "field", "message", "wording"),
    *("value", "suggestion", "warning", "left_out"),
)


def value_as_stored(value: str) -> str:
    """Return a problem's value as it is stored: shortened, and with only characters that can be stored."""
    return storable(value[:_LONGEST_VALUE])


def append(
    connection: Connection,
    upload_id: int,
    problems_by_row: Iterable[tuple[int, Sequence[Problem]]],
    left_out: Collection[int] = (),
    first_position: int = 0,
) -> None:
    """Insert each row's problems. `left_out` holds the numbers of the rows that are left out."""
    tuples = [
        (
            *(upload_id, number, position, problem.code, problem.field, *dump_message(problem.message)),
            *(
                value_as_stored(problem.value),
                storable(problem.suggestion),
                problem.warning,
                number in left_out,
            ),
        )
        for number, row_problems in problems_by_row
        for position, problem in enumerate(row_problems, first_position)
    ]
    if tuples:
        backend_of(connection).append_rows(
            problems, dict(zip(_COLUMNS, zip(*tuples, strict=True), strict=True))
        )


def _of_rows(upload_id: int, numbers: Sequence[int]) -> ColumnElement[bool]:
    span = problems.c.number.between(min(numbers, default=0), max(numbers, default=0))
    return and_(problems.c.upload_id == upload_id, span, problems.c.number.in_(numbers))


def clear(connection: Connection, upload_id: int, numbers: Sequence[int], position: int = 0) -> None:
    """Delete these rows' problems, from this position on."""
    connection.execute(problems.delete().where(_of_rows(upload_id, numbers), problems.c.position >= position))


def clear_from(connection: Connection, upload_id: int, position: int) -> None:
    """Delete every row's problems, from this position on."""
    connection.execute(
        problems.delete().where(problems.c.upload_id == upload_id, problems.c.position >= position)
    )


def problems_of_rows(
    connection: Connection, upload_id: int, numbers: Sequence[int]
) -> dict[int, list[Problem]]:
    """Return the problems of these rows, by row number."""
    query = select(problems.c.number, problems.c.wording, *(problems.c[name] for name in Problem._fields))
    query = query.where(_of_rows(upload_id, numbers)).order_by(problems.c.number, problems.c.position)
    problems_by_row: dict[int, list[Problem]] = {}
    for number, wording, code, message, *rest in connection.execute(query):
        problems_by_row.setdefault(number, []).append(Problem(code, load_message(message, wording), *rest))
    return problems_by_row


def blocking_with_values(
    connection: Connection, upload_id: int, field: str, codes: Sequence[str], values: Sequence[str]
) -> list[Problem]:
    """Return an upload's distinct blocking problems in one field, with these codes and values."""
    query = select(problems.c.code, problems.c.message, problems.c.wording, problems.c.value).where(
        *(problems.c.upload_id == upload_id, problems.c.field == field, ~problems.c.warning),
        *(problems.c.code.in_(codes), problems.c.value.in_(values)),
    )
    stored = connection.execute(query.distinct()).all() if values else []
    return [Problem(code, load_message(text, wording), field, value) for code, text, wording, value in stored]


def _is_counted(upload_id: int) -> ColumnElement[bool]:
    """Return the condition for the problems that Review counts: those of rows that are not left out."""
    return and_(problems.c.upload_id == upload_id, problems.c.left_out == false())


def select_group_rows(upload_id: int, group: ProblemGroup, first: int, last: int) -> Select[Any]:
    """Select the numbers of a group's rows, from row `first` to row `last`."""
    value = problems.c.value.not_in(group.besides) if group.value is None else problems.c.value == group.value
    cause = (
        problems.c.field == group.field,
        problems.c.code == group.code,
        problems.c.warning == group.warning,
    )
    span = problems.c.number.between(max(first, group.first), min(last, group.last))
    return select(problems.c.number).distinct().where(_is_counted(upload_id), *cause, value, span)


def next_group_rows(
    connection: Connection, upload_id: int, group: ProblemGroup, after: int, limit: int
) -> Sequence[int]:
    """Return the numbers of a group's next `limit` rows after row `after`."""
    query = select_group_rows(upload_id, group, after + 1, group.last).order_by(problems.c.number)
    with backend_of(connection).in_index_order():
        return connection.scalars(query.limit(limit)).all()


def groups(connection: Connection, upload_id: int) -> list[ProblemGroup]:
    """Group an upload's problems by cause, which is a field, a code and whether it is a warning.

    The commonest values of a cause get a group each. The largest groups come first, except that rows which
    are only held back by others follow those with real problems, and warnings come last.
    """
    cause = (problems.c.field, problems.c.code, problems.c.warning)
    totals = (func.min(problems.c.suggestion), func.count())
    span = (func.min(problems.c.number), func.max(problems.c.number))
    by_value = select(*cause, problems.c.value, *totals, *span).where(_is_counted(upload_id))
    by_value = by_value.group_by(*cause, problems.c.value).order_by(func.count().desc(), span[0])
    samples: list[tuple[ProblemGroup, int]] = []  # each group, and the row that supplies its message
    named_by_cause: dict[tuple[str, str, bool], list[ProblemGroup]] = {}
    rest_by_cause: dict[tuple[str, str, bool], ProblemGroup] = {}
    for field, code, warning, value, suggestion, count, first, last in connection.execute(
        by_value.execution_options(yield_per=5000)
    ):
        if rest := rest_by_cause.get((field, code, warning)):
            rest.count, rest.first, rest.last = (
                rest.count + count,
                min(rest.first, first),
                max(rest.last, last),
            )
            continue
        siblings = named_by_cause.setdefault((field, code, warning), [])
        group = ProblemGroup("", field, code, value, [], "", suggestion, warning, count, first, last)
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
        all_groups, key=lambda group: (group.warning, group.code == PARENT_INVALID, -group.count, group.first)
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
