"""An export that is uploaded again. A cell that still says what was exported changes nothing.

A table can hold values that no cell could put there, such as a date of `infinity` or a text that breaks a
newer rule. They must neither be rewritten nor block a change to another cell of their row.
"""

from collections.abc import Sequence
from typing import Any

from importer.reading.cells import text_of
from importer.schema.fields.strings import tidy
from importer.schema.problems import DOUBTS
from importer.schema.row import Row
from importer.steps.converting import differences
from importer.steps.converting.field_cells import Lines, cells_for
from importer.steps.converting.matching import match_rows
from importer.steps.converting.values import display, is_own_export
from importer.steps.runtime.upload_work import Run
from importer.store.backends.stored import Stored, plain


def exported_records(run: Run, rows: Sequence[Row]) -> dict[Row, dict[str, Any]]:
    """Return the stored values of each row's record and its parent. Empty unless the file is an export."""
    if not (is_own_export(run) and run.target and run.binding.key):
        return {}
    found = match_rows(run, rows, [row.values for row in rows], run.written).records
    stored = {rows[position]: records[0].values for position, records in found.items()}
    if (parent := run.binding.parent) and run.parent and run.parent.target:
        ids = {row: plain(values[parent.lookup]) for row, values in stored.items()}
        column = run.related[parent.lookup].relation.id
        parents = run.parent.target.records.by_value(column, set(ids.values()) - {None}, parent.fields)
        stored = {
            row: values | (parents[ids[row]].values if ids[row] in parents else {})
            for row, values in stored.items()
        }
    return stored


def keep_untouched_cells(
    run: Run, rows: Sequence[Row], lines: Lines, stored: dict[Row, dict[str, Any]]
) -> None:
    """Give each untouched cell its stored value, and take away its problems."""
    line_of = dict(zip(rows, lines, strict=True))
    for name in run.upload.mapping.sources:
        if name in run.binding.key_fields or (name in run.related and len(run.binding.parts_of(name)) > 1):
            continue
        suspects = [
            row
            for row, values in stored.items()
            if name in values and _disagrees(run, row, name, values[name])
        ]
        if not suspects:
            continue
        exported = display(run, name, [stored[row][name] for row in suspects])
        cells = cells_for(run.upload.mapping, name, [line_of[row] for row in suspects])
        for row, cell, text in zip(suspects, cells, exported, strict=True):
            if tidy(text_of(cell)) == tidy(text):
                _keep_stored_value(run, row, name, plain(stored[row][name]))
    # Many long codes round to the same one, so a doubtful key passes only where its row changes nothing.
    for row in [row for row in stored if row.problems]:
        if all(each.code in DOUBTS for each in row.problems) and not differences.of_cells(
            run, stored[row], row.values
        ):
            row.problems = ()


def _disagrees(run: Run, row: Row, name: str, stored: Any) -> bool:
    if row.problems and any(problem.field == name for problem in row.problems):
        return True
    return bool(stored != row.values[name]) and not differences.same(run, name, stored, row.values[name])


def _keep_stored_value(run: Run, row: Row, name: str, value: Any) -> None:
    # A blank keeps a value that Python cannot hold, and spares the host's code from meeting one.
    if type(value) is Stored and name not in run.upload.choices.blanks_clear:
        value = None
    row.values[name] = value
    row.problems = tuple(problem for problem in row.problems if problem.field != name)
