"""Rewrite an upload's stored rows and their problems, in blocks and loose, without changing any verdict."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select

from importer.db import blocks, problems
from importer.db import rows as row_store
from importer.db.backends import backend_of
from importer.db.blocks import Block, StoredProblem
from importer.db.column_types import dump_message, load_message
from importer.db.row_types import StagedRow, pick
from importer.db.tables import problems as problems_table
from importer.db.tables import rows as rows_table
from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.privacy.masks import MASK, without_values

LOOSE_BATCH = 2000
NO_CELLS = "[]"  # no row of a file has none, so this is a row that has been blanked whole
ERASED = Message("This row was erased.")
# What validation works out from a row's cells for the import's use. It quotes them, or is a plain hash.
NO_WORKING_DATA: dict[str, Any] = dict.fromkeys(("parsed", "checksum", "claims", "dependencies", "fixes"))


class StoredRow(NamedTuple):
    """A row with its problems, as they are stored."""

    row: StagedRow
    problems: list[StoredProblem]


Change = Callable[[StoredRow], StoredRow]


def changed_problem(stored: StoredProblem, change: Callable[[Problem], Problem]) -> StoredProblem:
    """Apply a change of a `Problem` to a problem in its stored form."""
    message = load_message(stored.message, stored.wording)
    new = change(Problem(stored.code, message, stored.field, stored.value, stored.suggestion, stored.warning))
    text, wording = (stored.message, stored.wording) if new.message is message else dump_message(new.message)
    return stored._replace(message=text or "", wording=wording, value=new.value, suggestion=new.suggestion)


def without_any_value(problem: Problem) -> Problem:
    """Return a problem with all of the cells that it quotes masked. A host's sentence is masked whole."""
    message = without_values(problem.message) if isinstance(problem.message, Message) else MASK
    return problem._replace(message=message, value="", suggestion="")


def with_reasons_changed(row: StagedRow, change: Callable[[str], str]) -> StagedRow:
    """Apply a change to why a row failed, and to why undo kept its record."""
    if row.error:
        error, wording = dump_message(change(load_message(row.error, row.error_wording)))
        row = row._replace(error=error, error_wording=wording)
    if row.kept_because:
        reason, wording = dump_message(change(load_message(row.kept_because, row.kept_wording)))
        row = row._replace(kept_because=reason, kept_wording=wording)
    return row


def _with_problems(rows: Sequence[StagedRow], stored: Sequence[StoredProblem]) -> list[StoredRow]:
    by_number = {row.number: StoredRow(row, []) for row in rows}
    for problem in stored:
        by_number[problem.number].problems.append(problem)
    return list(by_number.values())


def block_after(connection: Connection, upload_id: int, number: int) -> Block | None:
    """Return the first block that ends after this row, with all its parts."""
    return next(blocks.scan(connection, upload_id, *blocks.PARTS, first=number + 1), None)


def text_of_block(block: Block) -> str:
    """Return, as JSON, all the text that a block holds."""
    problem_columns = [block.problem_column(name) for name in ("message", "value", "suggestion")]
    return (block.text + orjson.dumps([block.results, problem_columns])).decode()


def rows_of_block(connection: Connection, block: Block) -> list[StoredRow]:
    """Return the rows that are still in a block."""
    numbers = block.numbers_at(block.positions())
    rows = row_store.rows_by_number(connection, block.upload_id, numbers)
    return _with_problems(rows, block.problems_of(set(numbers)))


def rewrite_block(connection: Connection, block: Block, change: Change) -> None:
    """Store a block afresh, with `change` applied to each row.

    That also drops the copies that a block keeps of its loose rows, and its digests. Only validation reads
    those, and it makes them again.
    """
    positions, changed = block.positions(), list(map(change, rows_of_block(connection, block)))
    lines = [NO_CELLS] * len(block.plans)
    for position, (row, _) in zip(positions, changed, strict=True):
        lines[position] = row.cells
    cells = bytearray("\n".join([*lines, ""]).encode())
    columns = blocks.new(block.upload_id, block.numbers, cells) | {"plans": block.plans}
    results = {name: [getattr(row, name) for row, _ in changed] for name in block.results}
    own_problems = [problem for stored in changed for problem in stored.problems]
    letters = pick(block.plans, positions)
    columns |= blocks.with_validations(Block(columns), positions, letters, results, own_problems, [])
    blocks.update(connection, block, columns)


def loose_rows_after(connection: Connection, upload_id: int, number: int) -> list[StoredRow]:
    """Return the next batch of loose rows."""
    columns = (rows_table.c[name] for name in StagedRow._fields)
    query = select(*columns).where(rows_table.c.upload_id == upload_id, rows_table.c.number > number)
    with backend_of(connection).in_index_order():
        stored = connection.execute(query.order_by(rows_table.c.number).limit(LOOSE_BATCH)).all()
    if not (rows := list(map(StagedRow._make, stored))):
        return []
    own = problems_table.c
    found = select(*(own[name] for name in StoredProblem._fields)).where(
        own.upload_id == upload_id, own.number.between(rows[0].number, rows[-1].number)
    )
    listed = map(StoredProblem._make, connection.execute(found.order_by(own.number, own.position)))
    return _with_problems(rows, list(listed))


def rewrite_loose(connection: Connection, upload_id: int, batch: Sequence[StoredRow], change: Change) -> None:
    """Apply `change` to these loose rows, and store what differs."""
    pairs = [(old, new) for old in batch if (new := change(old)) != old]
    names = [
        name
        for at, name in enumerate(StagedRow._fields)
        if any(old.row[at] != new.row[at] for old, new in pairs)
    ]
    if names:
        values_of = attrgetter("number", *names)
        row_store.update(connection, upload_id, names, [values_of(new.row) for _, new in pairs])
    if reworded := [new for old, new in pairs if new.problems != old.problems]:
        problems.clear(connection, upload_id, [row.number for row, _ in reworded])
        left_out = {row.number for row, _ in reworded if row.left_out}
        problems.insert(
            connection, upload_id, [problem for stored in reworded for problem in stored.problems], left_out
        )
