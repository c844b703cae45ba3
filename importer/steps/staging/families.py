"""The rows of one parent stand or fall together, wherever they are in the file."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.errors import Refused
from importer.messages import Message, lowered
from importer.reading.cells import text_of
from importer.schema.fields.strings import quoted
from importer.schema.problems import DISAGREES, HELD_BACK, Problem
from importer.steps.converting.field_cells import cells_for
from importer.steps.runtime.upload_work import Run
from importer.steps.staging.missing_records import Transaction
from importer.store import families, problems
from importer.store import rows as row_store
from importer.store.rows import current_cells

MOST_LINES = 50_000  # of one parent, which are written in one transaction


class TooManyLines(Refused):
    pass


class Cause(IntEnum):
    NONE = 0
    OTHER_ROW = 1
    DISAGREES = 2
    LACKS = 3


# Four numbers, so that a file in which every row is held back takes little memory.
Verdict = tuple[int, int, int, int]  # a row's number, its Cause, the other row, and the field by its position


def settle(run: Run, transaction: Transaction, parents: Collection[str] | None) -> bool:
    """Bring these families up to date, or all. Says whether any row was held back or let go."""
    assert run.binding.parent is not None
    fields = run.binding.parent.fields
    required = [name for name in fields if run.binding.parent.binding.fields[name].required]
    leaders, verdicts = array("i"), array("i")
    for _, members in groupby(families.members(run.connection, run.upload.id, parents), attrgetter("parent")):
        family = list(islice(members, MOST_LINES + 1))
        first = family[0].number
        if len(family) > MOST_LINES:
            raise _too_many(run, first)
        held = _held_back([row for row in family if not row.left_out], fields, required)
        for row in family:
            if row.leader != first:
                leaders.extend((row.number, first))
            if row.number in held or row.stranded:
                verdicts.extend(held.get(row.number) or (row.number, Cause.NONE, 0, 0))
    for batch in _batches(leaders, 2, run.batch_rows):
        with transaction() as connection:
            row_store.update(connection, run.upload.id, ["leader"], batch)
    for batch in _batches(verdicts, 4, run.batch_rows):
        with transaction() as connection:
            _save(run, connection, batch, fields)
    return bool(verdicts)


def _batches(numbers: "array[int]", width: int, size: int) -> Iterator[list[Any]]:
    for start in range(0, len(numbers), width * size):
        yield sorted(zip(*[iter(numbers[start : start + width * size])] * width, strict=True))


def _held_back(
    family: Sequence[families.Member], fields: list[str], required: list[str]
) -> dict[int, Verdict]:
    tied = {ties: orjson.loads(ties) for ties in {row.ties for row in family}}
    invalid = [row.number for row in family if row.plan == "invalid"]
    says = {ties: filled for ties, (_, filled) in tied.items()}
    if len(tied) == 1 and not invalid and says[family[0].ties].keys() >= set(required):
        return {}
    held: dict[int, Verdict] = {}
    for at, name in enumerate(fields) if len(tied) > 1 else ():
        saying = {row.number: says[row.ties][name] for row in family if name in says[row.ties]}
        first, said = next(iter(saying.items()), (0, None))
        if other := next((number for number, text in saying.items() if text != said), None):
            for number, text in saying.items():
                held.setdefault(number, (number, Cause.DISAGREES, other if text == said else first, at))
    if not (held or invalid) and any(plan == "create" for plan, _ in tied.values()):
        for name in required:
            if not any(name in filled for filled in says.values()):
                held.setdefault(first := family[0].number, (first, Cause.LACKS, 0, fields.index(name)))
    if culprit := min([*held, *invalid], default=None):
        for row in family:
            if row.plan != "invalid":
                held.setdefault(row.number, (row.number, Cause.OTHER_ROW, culprit, 0))
    return held


def _save(run: Run, connection: Connection, verdicts: Sequence[Verdict], fields: list[str]) -> None:
    upload_id, numbers = run.upload.id, [number for number, *_ in verdicts]
    marks = [(number, cause != Cause.NONE, None) for number, cause, *_ in verdicts]
    row_store.update(connection, upload_id, ["stranded", "repeats"], marks)
    row_store.rebucket(connection, upload_id, numbers)
    problems.clear(connection, upload_id, numbers, problems.OF_THE_FILE)
    lines = [
        current_cells(row.cells, row.edits) for row in row_store.numbered(connection, upload_id, numbers)
    ]
    found = [
        (number, [_problem(run, Cause(cause), other, fields[at] if fields else "", line)])
        for (number, cause, other, at), line in zip(verdicts, lines, strict=True)
        if cause != Cause.NONE
    ]
    problems.append(connection, upload_id, found, first_position=problems.OF_THE_FILE)


def _problem(run: Run, cause: Cause, other: int, field: str, line: Any) -> Problem:
    assert run.binding.parent is not None

    def text(name: str) -> str:
        return ", ".join(
            filter(
                None,
                (
                    text_of(cells_for(run.upload.mapping, part, [line])[0]).strip()
                    for part in run.binding.parts_of(name)
                ),
            )
        )

    name = text(run.binding.parent.lookup)
    parent = {"parent": _noun(run), "name": name[:80]}
    if cause is Cause.OTHER_ROW:
        said = Message(
            "The {parent} '{name}' has a problem in row {row}. Mend that row, or leave it out.",
            row=other,
            **parent,
        )
        return Problem(HELD_BACK, said, "", name)
    label = run.binding.fields[field].label
    if cause is Cause.LACKS:
        said = Message(
            "The {parent} '{name}' is new, so {label} is required. Fill it in on one of its rows.",
            label=label,
            **parent,
        )
        return Problem("required", said, field)
    said = Message(
        "{value} differs from row {row} of the {parent} '{name}'. Make both the same, or clear one.",
        value=quoted(text(field)),  # which shows a no-break space
        row=other,
        **parent,
    )
    return Problem(DISAGREES, said, field, text(field))


def _noun(run: Run) -> str:
    assert run.binding.parent is not None
    return lowered(run.binding.relations[run.binding.parent.lookup].lookup.label)


def _too_many(run: Run, row: int) -> TooManyLines:
    return TooManyLines(
        Message(
            "The {parent} in row {row} has more than {most:,} rows, which is the most that one may have.",
            parent=_noun(run),
            row=row,
            most=MOST_LINES,
        )
    )
