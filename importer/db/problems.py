"""Rows' problems, and the groups that they fall into."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, false, func, select

from importer.db.backends import backend_of
from importer.db.column_types import dump_sentence, load_sentence, storable
from importer.db.tables import problems
from importer.fields.problems import HELD_BACK, Problem
from importer.uploads.upload import Group

VALUES_NAMED = 8  # for one cause; the rest make one group
OF_THE_FILE = 10_000  # the first position of those that other rows cause, after any that a row has alone
_LONGEST_VALUE = 300
_COLUMNS = (
    *("upload_id", "number", "position", "code", "field", "message", "wording"),
    *("value", "suggestion", "warning", "left_out"),
)


def as_kept(value: str) -> str:
    return storable(value[:_LONGEST_VALUE])


def append(
    connection: Connection,
    upload_id: int,
    found: Iterable[tuple[int, Sequence[Problem]]],
    left_out: Collection[int] = (),
    first_position: int = 0,
) -> None:
    tuples = [
        (
            *(upload_id, number, position, each.code, each.field, *dump_sentence(each.message)),
            *(as_kept(each.value), storable(each.suggestion), each.warning, number in left_out),
        )
        for number, row_problems in found
        for position, each in enumerate(row_problems, first_position)
    ]
    if tuples:
        backend_of(connection).append_rows(
            problems, dict(zip(_COLUMNS, zip(*tuples, strict=True), strict=True))
        )


def _of_rows(upload_id: int, numbers: Sequence[int]) -> ColumnElement[bool]:
    span = problems.c.number.between(min(numbers, default=0), max(numbers, default=0))
    return and_(problems.c.upload_id == upload_id, span, problems.c.number.in_(numbers))


def clear(connection: Connection, upload_id: int, numbers: Sequence[int], position: int = 0) -> None:
    connection.execute(problems.delete().where(_of_rows(upload_id, numbers), problems.c.position >= position))


def clear_from(connection: Connection, upload_id: int, position: int) -> None:
    connection.execute(
        problems.delete().where(problems.c.upload_id == upload_id, problems.c.position >= position)
    )


def of(connection: Connection, upload_id: int, numbers: Sequence[int]) -> dict[int, list[Problem]]:
    query = select(problems.c.number, problems.c.wording, *(problems.c[name] for name in Problem._fields))
    query = query.where(_of_rows(upload_id, numbers)).order_by(problems.c.number, problems.c.position)
    found: dict[int, list[Problem]] = {}
    for number, wording, code, message, *rest in connection.execute(query):
        found.setdefault(number, []).append(Problem(code, load_sentence(message, wording), *rest))
    return found


def blocking_with_values(
    connection: Connection, upload_id: int, field: str, codes: Sequence[str], values: Sequence[str]
) -> list[Problem]:
    """Return an upload's distinct blocking problems in one field, with these codes and values."""
    query = select(problems.c.code, problems.c.message, problems.c.wording, problems.c.value).where(
        *(problems.c.upload_id == upload_id, problems.c.field == field, ~problems.c.warning),
        *(problems.c.code.in_(codes), problems.c.value.in_(values)),
    )
    found = connection.execute(query.distinct()).all() if values else []
    return [Problem(code, load_sentence(text, wording), field, value) for code, text, wording, value in found]


def _counted(upload_id: int) -> ColumnElement[bool]:
    return and_(problems.c.upload_id == upload_id, problems.c.left_out == false())


def members(upload_id: int, group: Group, first: int, last: int) -> Select[Any]:
    """The numbers of a group's rows, between two."""
    value = problems.c.value.not_in(group.besides) if group.value is None else problems.c.value == group.value
    cause = (
        problems.c.field == group.field,
        problems.c.code == group.code,
        problems.c.warning == group.warning,
    )
    span = problems.c.number.between(max(first, group.first), min(last, group.last))
    return select(problems.c.number).distinct().where(_counted(upload_id), *cause, value, span)


def next_members(
    connection: Connection, upload_id: int, group: Group, after: int, limit: int
) -> Sequence[int]:
    query = members(upload_id, group, after + 1, group.last).order_by(problems.c.number)
    with backend_of(connection).in_index_order():
        return connection.scalars(query.limit(limit)).all()


def groups(connection: Connection, upload_id: int) -> list[Group]:
    """By cause, largest first but for mere consequences. Values that many rows share get a group each."""
    cause = (problems.c.field, problems.c.code, problems.c.warning)
    facts = (func.min(problems.c.suggestion), func.count())
    span = (func.min(problems.c.number), func.max(problems.c.number))
    by_value = select(*cause, problems.c.value, *facts, *span).where(_counted(upload_id))
    by_value = by_value.group_by(*cause, problems.c.value).order_by(func.count().desc(), span[0])
    quoting: list[tuple[Group, int]] = []  # each group, and the row whose sentence it takes
    named: dict[tuple[str, str, bool], list[Group]] = {}
    rests: dict[tuple[str, str, bool], Group] = {}
    for field, code, warning, value, suggestion, count, first, last in connection.execute(
        by_value.execution_options(yield_per=5000)
    ):
        if rest := rests.get((field, code, warning)):
            rest.count, rest.first, rest.last = (
                rest.count + count,
                min(rest.first, first),
                max(rest.last, last),
            )
            continue
        siblings = named.setdefault((field, code, warning), [])
        group = Group("", field, code, value, [], "", suggestion, warning, count, first, last)
        quoting.append((group, first))
        if len(siblings) < VALUES_NAMED:
            siblings.append(group)
            continue
        # There are too many values to list, so those that only one row has join the rest.
        for single in [each for each in siblings if each.count == 1]:
            siblings.remove(single)
            group.count, group.first = group.count + 1, min(group.first, single.first)
            group.last = max(group.last, single.last)
        group.value, group.suggestion, group.besides = None, "", [each.value or "" for each in siblings]
        rests[field, code, warning] = group
    _give_sentences(connection, upload_id, quoting)
    found = [*(group for siblings in named.values() for group in siblings), *rests.values()]
    for group in found:
        group.id = hashlib.sha256(
            repr((group.field, group.code, group.warning, group.value)).encode()
        ).hexdigest()[:12]
    return sorted(
        found, key=lambda group: (group.warning, group.code == HELD_BACK, -group.count, group.first)
    )


def _give_sentences(connection: Connection, upload_id: int, quoting: Sequence[tuple[Group, int]]) -> None:
    found = of(connection, upload_id, list({number for _, number in quoting})) if quoting else {}
    for group, number in quoting:
        cause = (group.field, group.code, group.warning)
        alike = [each for each in found[number] if (each.field, each.code, each.warning) == cause]
        group.message = next((each for each in alike if each.value == group.value), alike[0]).message
