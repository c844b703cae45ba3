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
    ruled, results = _trusted_rulings(ctx, numbers, lines), _Results(numbers)
    unclear = {position: ruling for position, ruling in ruled.items() if ruling.kind == "unclear"}
    if checked := [
        position for position in range(len(numbers)) if position not in ruled or position in unclear
    ]:
        results.add(checked, *validate_rows(ctx, pick(numbers, checked), pick(lines, checked), conventions))
    for position, ruling in unclear.items():
        results.make_invalid(position, _unclear(ctx, ruling, lines[position]))
    if flagged := [position for position, ruling in ruled.items() if ruling.kind == "remove"]:
        removals = flagged_rows.find_records(ctx, pick(numbers, flagged), pick(lines, flagged), conventions)
        for position, removal in zip(flagged, removals, strict=True):
            results.add_removal(position, removal)
    for position, ruling in ruled.items():
        if ruling.kind in ("filtered", "blank"):
            results.skip(position, ruling)
    problems: RowProblems = sorted(results.problems.items())
    if ctx.upload.mapping.unpivoted:
        problems = _naming_own_columns(ctx, problems, dict(zip(numbers, lines, strict=True)))
    return Validations(**results.columns), problems


class _Results:
    """A batch's results so far: the columns of `Validations` by position, and the problems by row number."""

    def __init__(self, numbers: Sequence[int]) -> None:
        self._numbers = numbers
        self.columns: dict[str, list[Any]] = {name: [None] * len(numbers) for name in Validations._fields}
        self.columns["matched"] = [False] * len(numbers)
        self.problems: dict[int, Sequence[Problem]] = {}

    def _set(self, position: int, **values: Any) -> None:
        for name, value in values.items():
            self.columns[name][position] = value

    def add(self, positions: Sequence[int], validations: Validations, problems: RowProblems) -> None:
        """Add the results of the rows that were validated as usual."""
        for column, values in zip(self.columns.values(), validations, strict=True):
            for position, value in zip(positions, values, strict=True):
                column[position] = value
        self.problems.update(problems)

    def make_invalid(self, position: int, problem: Problem) -> None:
        self._set(position, plan="invalid", effects=None, changes=None, checksum=None, claims=None)
        number = self._numbers[position]
        self.problems[number] = [problem, *self.problems.get(number, ())]

    def skip(self, position: int, ruling: Ruling) -> None:
        self._set(position, plan="skip", effects=LEFT_OUT_BY + ruling.name)

    def add_removal(self, position: int, removal: flagged_rows.Removal) -> None:
        key, record, checksum, problems = removal
        if not (record or problems):
            self.skip(position, Ruling("no_record"))
            return
        self._set(position, plan="remove", key=key, matched=bool(record), record=record, checksum=checksum)
        for problem in reversed(problems):
            self.make_invalid(position, problem)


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
