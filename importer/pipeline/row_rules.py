"""Validate a batch under the upload's row rules. `mapping.row_rules` says which rows they single out.

A row that a rule leaves out gets the plan "skip", and is not checked. A row that flags its record gets the
plan "remove", and only its key is read. `pipeline.validate` takes the others.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from importer.db.row_types import Validations, pick
from importer.db.tallies import LEFT_OUT_BY
from importer.fields.problems import Problem
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import Lines, column_cells
from importer.mapping.options import column_title, filled_among
from importer.mapping.row_rules import Ruling, rulings
from importer.pipeline import stray_lines
from importer.pipeline.validate import validate_rows
from importer.resources.resource import Row
from importer.sync import flagged_rows
from importer.uploads.context import UploadContext

RowProblems = list[tuple[int, Sequence[Problem]]]


def validate_under_rules(
    ctx: UploadContext,
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
) -> tuple[Validations, RowProblems]:
    """Do as `validate_rows`, but apply the upload's row rules first."""
    if not ctx.upload.mapping.has_row_rules:
        return validate_rows(ctx, numbers, lines, conventions)
    ruled, results = _trusted_rulings(ctx, numbers, lines), _Results(len(numbers))
    if plain := [position for position in range(len(numbers)) if position not in ruled]:
        validations, results.problems = validate_rows(
            ctx, pick(numbers, plain), pick(lines, plain), conventions
        )
        for position, values in zip(plain, zip(*validations, strict=True), strict=True):
            results.rows[position] = values
    if flagged := sorted(position for position, ruling in ruled.items() if ruling.kind == "remove"):
        removals = flagged_rows.find_records(ctx, pick(numbers, flagged), pick(lines, flagged), conventions)
        for position, removal in zip(flagged, removals, strict=True):
            if removal.problems:
                results.problems.append((numbers[position], removal.problems))
            if removal.problems or removal.record:
                plan = "invalid" if removal.problems else "remove"
                results.set(
                    position,
                    plan,
                    removal.key,
                    matched=bool(removal.record),
                    record=removal.record,
                    checksum=removal.checksum,
                )
            else:
                ruled[position] = Ruling("no_record")
    for position, ruling in ruled.items():
        if ruling.kind == "unclear":
            results.set(position, "invalid")
            results.problems.append((numbers[position], [_unclear(ctx, ruling, lines[position])]))
        elif ruling.kind != "remove":
            results.set(position, "skip", effects=LEFT_OUT_BY + ruling.name)
    problems = sorted(results.problems, key=lambda pair: pair[0])
    if ctx.upload.mapping.unpivoted:
        problems = _naming_own_columns(ctx, problems, dict(zip(numbers, lines, strict=True)))
    return Validations._make(map(list, zip(*results.rows, strict=True))), problems


class _Results:
    """A batch's results so far: a tuple of the columns of `Validations` for each row, and the problems."""

    def __init__(self, count: int) -> None:
        self.rows: list[tuple[Any, ...]] = [()] * count
        self.problems: RowProblems = []

    def set(self, position: int, plan: str, key: str | None = None, **columns: Any) -> None:
        values = {"plan": plan, "key": key, "matched": False} | columns
        self.rows[position] = tuple(map(values.get, Validations._fields))


def _trusted_rulings(ctx: UploadContext, numbers: Sequence[int], lines: Lines) -> dict[int, Ruling]:
    """Return the rulings, except on rows whose cells may be in the wrong columns, or cut off.

    Such a row is validated, and so found invalid. Left out, it would cost its record in a sync.
    """
    ruled = dict(sorted(rulings(ctx.upload.mapping, lines).items()))
    rows, own_lines = [Row(numbers[position], {}) for position in ruled], pick(lines, list(ruled))
    if rows:
        stray_lines.flag_cells_past_header(ctx, rows, own_lines)
        stray_lines.flag_non_records(ctx, rows, own_lines)
    return {
        position: ruling
        for (position, ruling), row in zip(ruled.items(), rows, strict=True)
        if not any(problem.code in stray_lines.MISALIGNED_CODES for problem in row.problems)
    }


def _unclear(ctx: UploadContext, ruling: Ruling, line: Sequence[Cell]) -> Problem:
    assert ruling.column is not None
    (cell,) = column_cells(ctx.upload.mapping, ruling.column, [line])
    message = Message(
        "{column} holds the error {text}, so nobody can tell what to do with this row. Type its value.",
        column=column_title(ctx.upload.headers, ruling.column),
        text=text_of(cell),
    )
    return Problem("unclear_rule", message, "", text_of(cell))


def _naming_own_columns(
    ctx: UploadContext, problems: RowProblems, lines: Mapping[int, Sequence[Cell]]
) -> RowProblems:
    """Put its column's name before each problem of an unpivoted cell, since the field's name is not that."""
    mapping = ctx.upload.mapping

    def named(problem: Problem, line: Sequence[Cell]) -> Problem:
        if (
            problem.field not in mapping.unpivot_fields
            or len(filled := filled_among(mapping.unpivoted, line)) != 1
        ):
            return problem
        title = column_title(ctx.upload.headers, filled[0])
        return problem._replace(
            message=Message("Column {column}: {problem}", column=title, problem=problem.message)
        )

    return [(number, [named(problem, lines[number]) for problem in of_row]) for number, of_row in problems]
