"""The resource's `transform`: from the values that a row holds to those that are written."""

import copy
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from importer.messages import Message
from importer.reading.cells import NUMBER, Cell
from importer.schema.fields import Field, Json, Number
from importer.schema.problems import Problem
from importer.schema.row import Row
from importer.steps.converting import differences
from importer.steps.converting.field_cells import Lines
from importer.steps.converting.values import findable, keys_of, texts_of, to_rows, unresolved_in
from importer.steps.runtime.reasons import in_plain_words
from importer.steps.runtime.upload_work import Run
from importer.targets.faults import HostFault, host_code

REFUSED = "transform"  # the code of a problem that the transform raised
_EVERY_DIGIT = Context(prec=1000, rounding=ROUND_HALF_UP)


def rows_to_write(
    run: Run, numbers: Sequence[int], lines: Lines, conventions: Mapping[str, str | None] | None = None
) -> list[Row]:
    rows = to_rows(run, numbers, lines, conventions)
    if run.resource.transform is None:
        return rows
    _require_virtual(run, rows)
    exported = _as_exported(run, rows)
    with run.calling_host():
        savepoint = run.session.begin_nested()
        for row in [row for row in rows if not row.blocked and row.number not in exported]:
            _transform(run, row)
        savepoint.rollback()  # it only reads
    blank = dict.fromkeys(run.fed)
    for row in rows:
        row.values = blank | row.values
    return rows


def _require_virtual(run: Run, rows: Sequence[Row]) -> None:
    """Even where the row updates, since the transform counts on it."""
    for name in run.upload.mapping.fed:
        if (field := run.binding.fields[name])._virtual and field.required:
            said = Problem("required", Message("{label} is required. Fill it in.", label=field.label), name)
            for row in rows:
                if row.values[name] is None and not any(each.field == name for each in row.problems):
                    row.problems += (said,)


def _as_exported(run: Run, rows: Sequence[Row]) -> set[int]:
    """The rows of an export that still say what their records hold. Those values were transformed before."""
    upload, target = run.upload, run.target
    is_export = upload.layout and upload.layout.written_by_us == "export" and not upload.reading.from_dicts
    if not (is_export and target and run.binding.key) or set(upload.mapping.fed) - set(run.binding.exported):
        return set()
    keys = keys_of(run, [row.values for row in rows])
    texts = texts_of(run, keys)
    found = target.records.by_key(findable(run, keys, texts), run.written)
    return {
        row.number
        for row, text in zip(rows, texts, strict=True)
        if text in found and not differences.of_cells(run, found[text][0].values, row.values)
    }


def _transform(run: Run, row: Row) -> None:
    assert run.resource.transform is not None
    # A related record that does not exist yet has no id to show.
    given = dict.fromkeys(run.binding.fields) | row.values
    given |= {name: None for name in run.related if unresolved_in(given[name])}
    given = {name: given[name] for name in run.binding.fields}
    try:
        with host_code():
            result = run.resource.transform(copy.deepcopy(given), run.context)
    except HostFault as fault:
        said = in_plain_words(run, fault)
        row.problems += (Problem(REFUSED, said, "", said),)
        return
    _check_result(run, result)
    for name in {**given, **result}:
        value, was = result.get(name), given.get(name)
        is_read_only = name in run.binding.fields and run.binding.fields[name]._virtual
        if is_read_only or (type(value) is type(was) and value == was):
            continue
        run.derived.add(name)
        row.values[name] = value if name in run.related else _admitted(run.binding.field(name), value, row)


def _check_result(run: Run, result: Any) -> None:
    binding = run.binding
    if not isinstance(result, Mapping):
        raise run.resource.mistake(f"transform returned {type(result).__name__}. Return a dict of values.")
    for name in result.keys() - binding.fields.keys():
        if name not in binding.derivable or (run.target and binding.columns[name] in set(run.target.stamps)):
            raise run.resource.mistake(
                f"transform returned '{name}', which is no field, nor a column that it may fill. "
                "Add it to fields, or leave it out."
            )


def _admitted(field: Field, value: Any, row: Row) -> Any:
    """It is held to its field's rules as a cell would be, but that a number is rounded to fit."""
    if value is None:
        return None
    cell: Cell
    if isinstance(field, Number) and type(value) in (int, float, Decimal):
        number = Decimal(str(value))
        if field.scale is not None and number.is_finite():
            number = number.quantize(Decimal(1).scaleb(-field.scale), context=_EVERY_DIGIT)
        cell = [NUMBER, f"{number:f}"]
    else:
        cell = value if isinstance(value, str) and not isinstance(field, Json) else field.format(value)
    reader = field.reading_as(None)
    reader._translations = {}
    (admitted,), problems = reader.convert([cell])
    # No cell holds this value, so none is marked.
    said = [
        (each, Message("{label}: {remark}", label=field.label, remark=each.message))
        for each in problems.values()
    ]
    row.problems += tuple(Problem(REFUSED, text, "", each.value, warning=each.warning) for each, text in said)
    return admitted
