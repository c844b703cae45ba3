"""Turn cells into the values to write, and call the host's `transform` and `check` on them.

If the file is an export that is uploaded again, a cell that still says what was exported changes nothing. A
table can hold values that no cell could put there, such as a date of `infinity` or a text that breaks a newer
rule. They must neither be rewritten nor block a change to another cell of their row.
"""

import copy
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any

from importer.bundles.earlier_parts import EarlierParts
from importer.db.backends.stored_values import Stored, plain
from importer.db.row_types import StagedRow, current_lines
from importer.errors import Rejected
from importer.fields import Field, Json, Number
from importer.fields.problems import DOUBTS, Problem
from importer.formats.cells import NUMBER, Cell, text_of
from importer.i18n.messages import Message, lowered
from importer.mapping.field_cells import Lines, cells_for
from importer.pipeline import match
from importer.pipeline.convert import (
    convert_column,
    convert_rows,
    display_texts,
    is_own_export,
    unresolved_in,
)
from importer.pipeline.match import match_rows
from importer.pipeline.savepoints import explain_row_error
from importer.pipeline.stored_records import StoredRecords, stored_for
from importer.privacy.host_queries import watching_queries
from importer.resources.resource import Row
from importer.resources.scope import as_type_of
from importer.similar.rows import chosen_keys
from importer.targets.errors import HostFault, host_code
from importer.targets.records import Record, record_id
from importer.targets.target import Values
from importer.text import tidy
from importer.uploads.context import UploadContext

REFUSED = "transform"  # the code of a problem that the transform raised
_EVERY_DIGIT = Context(prec=1000, rounding=ROUND_HALF_UP)  # so that only surplus decimals are rounded


def rows_to_write(
    ctx: UploadContext,
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
    *,
    follows_choices: bool = True,
) -> list[Row]:
    """Convert a batch of lines to rows, and run the resource's `transform` on each valid row.

    A near-duplicate that a person has called the same record gets that record's key, if `follows_choices`.
    """
    rows = convert_rows(ctx, numbers, lines, conventions, earlier_parts_of(ctx))
    keys = chosen_keys(ctx, rows) if follows_choices else {}
    for row, key in keys.items():
        row.values |= key
    if stored := _exported_records(ctx, rows):
        _keep_untouched_cells(ctx, rows, lines, stored)
    if ctx.resource.transform is None:
        return rows
    untouched = _untouched_rows(ctx, stored)
    to_transform = [row for row in rows if row.number not in untouched]
    _require_virtual(ctx, to_transform)
    changed = _transform_all(ctx, [row for row in to_transform if not row.blocked], keys)
    for name in ctx.related:
        _check_ids(
            ctx,
            name,
            [row for row, names in changed.items() if name in names and row.values[name] is not None],
        )
    blank = dict.fromkeys(ctx.supplied_fields)
    for row in rows:
        row.values = blank | row.values
    return rows


def earlier_parts_of(ctx: UploadContext) -> EarlierParts | None:
    """Return the earlier parts of the upload's bundle, or None if the upload is no part of one."""
    if ctx.upload.bundle_id and not (ctx.earlier_parts and ctx.earlier_parts.is_current):
        ctx.earlier_parts = EarlierParts(ctx, _values_to_write)
    return ctx.earlier_parts


def _values_to_write(
    ctx: UploadContext, rows: Sequence[StagedRow], fields: Sequence[str]
) -> list[tuple[Any, ...]]:
    """Return what staged rows would write to these fields. Only a transform needs the other fields too."""
    lines = current_lines([row.cells for row in rows], [row.edits for row in rows])
    if ctx.resource.transform:
        converted = rows_to_write(ctx, [row.number for row in rows], lines)
        return [tuple(map(row.values.get, fields)) for row in converted]
    conventions = ctx.upload.mapping.conventions
    return list(
        zip(*(convert_column(ctx, name, lines, conventions.get(name))[0] for name in fields), strict=True)
    )


def run_host_check(
    ctx: UploadContext, rows: Sequence[Row], matches: Mapping[int, Sequence[Record]]
) -> dict[int, Values]:
    """Run the resource's `check` on the rows that are valid so far, and add the problems that it finds.

    `matches` holds the rows' stored records, by position. Return the fields of those that the check read.
    """
    if ctx.resource.check is None:
        return {}
    copies, stored = {}, StoredRecords(ctx, matches)
    for position, row in enumerate(rows):
        if not row.blocked:
            # A related record that does not exist yet has no id to show.
            values = row.values | {name: None for name in ctx.related if unresolved_in(row.values.get(name))}
            matched = record_id(matches[position][0].identity) if position in matches else None
            copies[position] = Row(
                ctx.upload.file_row(row.number), dict.fromkeys(ctx.binding.fields) | values, record_id=matched
            )
            if position in matches:
                copies[position].read_stored = partial(stored.get, position)
    if not copies:
        return {}
    with ctx.calling_host(), watching_queries(ctx.services, ctx.binding) as queries:
        savepoint = ctx.session.begin_nested()
        ctx.resource.check(list(copies.values()), ctx.host_context)
        savepoint.rollback()  # a check only reads
    queries.read_sensitive |= bool(stored.given and ctx.binding.sensitive_column_names)
    for position, row in copies.items():
        rows[position].problems += tuple(map(queries.marked_problem, row.problems))
    return stored.given


# The resource's transform.


def _require_virtual(ctx: UploadContext, rows: Sequence[Row]) -> None:
    """Flag blank required virtual fields, even in rows that update, since the transform needs them."""
    for name, field in ctx.binding.fields.items():
        if field.is_virtual and field.required:
            message = Message("{label} is required. Fill it in.", label=field.label)
            if name not in ctx.upload.mapping.filled_fields:
                message = Message(
                    "{label} is required, and no column of the file is matched to it.", label=field.label
                )
            for row in rows:
                if row.values.get(name) is None and not any(
                    problem.field == name for problem in row.problems
                ):
                    row.problems += (Problem("required", message, name),)


def _transform_all(
    ctx: UploadContext, rows: Sequence[Row], keys: Mapping[Row, Values]
) -> dict[Row, list[str]]:
    """Run the transform on each row, and return the fields that it changed. `keys` outranks its keys."""
    if not ctx.resource.transform_takes_stored:
        return _run_transform(ctx, dict.fromkeys(rows, ()), keys)
    before = {row: (dict(row.values), row.problems) for row in rows}
    stored = stored_for(ctx, rows)
    changed = _run_transform(ctx, {row: (stored.get(row),) for row in rows}, keys)
    # A transform that changes the key has met the wrong record. So it runs again, with the right one.
    rekeyed = [row for row in rows if not set(changed[row]).isdisjoint(ctx.binding.key_fields)]
    found = stored_for(ctx, [row for row in rekeyed if not row.blocked])
    again = [row for row in rekeyed if found.get(row) != stored.get(row)]
    for row in again:
        row.values, row.problems = before[row]
    changed |= _run_transform(ctx, {row: (found.get(row),) for row in again}, keys)
    for row, values in (stored | {row: found.get(row) for row in again}).items():
        row.read_stored = partial(copy.copy, values)
    return changed


def _run_transform(
    ctx: UploadContext, arguments: Mapping[Row, Sequence[Values | None]], keys: Mapping[Row, Values]
) -> dict[Row, list[str]]:
    """Call the transform for each of these rows, with what it takes after `values` and `context`."""
    if not arguments:
        return {}
    with ctx.calling_host(), watching_queries(ctx.services, ctx.binding) as queries:
        savepoint = ctx.session.begin_nested()
        changed = {row: _transform(ctx, row, *more) for row, more in arguments.items()}
        savepoint.rollback()  # a transform only reads
    for row in arguments if queries.read_sensitive else ():
        row.problems = tuple(
            queries.marked_problem(problem) if problem.code == REFUSED else problem
            for problem in row.problems
        )
    for row in keys.keys() & arguments.keys():
        row.values |= keys[row]
    return changed


def _transform(ctx: UploadContext, row: Row, *stored: Values | None) -> list[str]:
    """Run the transform on one row, put the result in its values, and return the fields that changed."""
    assert ctx.resource.transform is not None
    # A related record that does not exist yet has no id to show.
    inputs = dict.fromkeys(ctx.binding.fields) | row.values
    inputs |= {name: None for name in ctx.related if unresolved_in(inputs[name])}
    inputs = {name: inputs[name] for name in ctx.binding.fields}
    try:
        with host_code():
            result = ctx.resource.transform(
                copy.deepcopy(inputs), ctx.host_context, *map(copy.deepcopy, stored)
            )
    except HostFault as fault:
        message = explain_row_error(ctx, fault)
        row.problems += (Problem(REFUSED, message, "", message),)
        return []
    _check_result(ctx, result)
    changed = []
    for name in {**inputs, **result}:
        value, before = result.get(name), inputs.get(name)
        if name in result and type(value) is type(before) and value == before:
            continue
        if _is_input_only(ctx, name):
            if name in result and not ctx.binding.fields[name].is_virtual:
                raise ctx.resource.setup_error(
                    f"transform changed '{name}', by which a record is found. Leave it as it is."
                )
        elif value is not None or row.values.get(name) is not None:
            ctx.derived_fields.add(name)
            changed.append(name)
            row.values[name] = (
                value if name in ctx.related else _checked_value(ctx.binding.field(name), value, row)
            )
    return changed


def _check_result(ctx: UploadContext, result: Any) -> None:
    """Raise a set-up error unless the transform returned a dict of fields that it may fill."""
    binding = ctx.binding
    if not isinstance(result, Mapping):
        raise ctx.resource.setup_error(
            f"transform returned {type(result).__name__}. Return a dict of values."
        )
    for name in result.keys() - binding.fields.keys() - binding.sync_only_fields.keys():
        if name not in binding.derivable or (ctx.target and binding.columns[name] in set(ctx.target.stamps)):
            raise ctx.resource.setup_error(
                f"transform returned '{name}', which is no field, nor a column that it may fill. "
                "Add it to fields, or leave it out."
            )


def _is_input_only(ctx: UploadContext, name: str) -> bool:
    """Return whether a field is not written itself: it is virtual, or serves to find a record."""
    binding = ctx.binding
    naming = [part.name for relation in binding.relations.values() for part in relation.parts[:-1]]
    is_parent = binding.parent is not None and name == binding.parent.lookup
    return is_parent or name in naming or binding.field(name).is_virtual


def _checked_value(field: Field, value: Any, row: Row) -> Any:
    """Check a value from the transform by its field's rules, as if it were a cell, and return it.

    Unlike a cell, a number is rounded to fit. Problems are added to `row`.
    """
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
    (converted,), problems = field.reading_as(None).untranslated().convert([cell])
    # No cell holds this value, so the problem names no field, and Review marks no cell.
    for problem in problems.values():
        message = Message("{label}: {remark}", label=field.label, remark=problem.message)
        row.problems += (Problem(REFUSED, message, "", problem.value, warning=problem.warning),)
    return converted


def _check_ids(ctx: UploadContext, name: str, rows: Sequence[Row]) -> None:
    """Flag each id from the transform that is not of a record which the lookup could have found."""
    related = ctx.related[name]

    def ids_in(row: Row) -> list[Any]:
        items = row.values[name] if isinstance(row.values[name], list) else [row.values[name]]
        try:
            return [as_type_of(related.relation.id, item) for item in items]
        except Rejected:
            return [None]

    ids_by_row = {row: ids_in(row) for row in rows}
    known = related.ids_among({id for ids in ids_by_row.values() for id in ids} - {None})
    for row, ids in ids_by_row.items():
        if all(id in known for id in ids):
            row.values[name] = ids if related.relation.through else ids[0]
        else:
            shown = str(row.values[name])[:80]
            message = Message(
                "There is no {label} '{name}'.", label=lowered(related.relation.lookup.label), name=shown
            )
            row.values[name], row.problems = None, (*row.problems, Problem(REFUSED, message, "", shown))


# An export that is uploaded again.


def _exported_records(ctx: UploadContext, rows: Sequence[Row]) -> dict[Row, dict[str, Any]]:
    """Return the stored values of each row's record and its parent. Empty unless the file is an export."""
    if not (is_own_export(ctx) and ctx.target and ctx.binding.key_fields):
        return {}
    matches = match_rows(ctx, rows, [row.values for row in rows], ctx.written_fields).records
    stored = {rows[position]: records[0].values for position, records in matches.items()}
    if (parent := ctx.binding.parent) and ctx.parent and ctx.parent.target:
        ids = {row: plain(values[parent.lookup]) for row, values in stored.items()}
        column = ctx.related[parent.lookup].relation.id
        parents = ctx.parent.target.records.by_value(column, set(ids.values()) - {None}, parent.fields)
        stored = {
            row: values | (parents[ids[row]].values if ids[row] in parents else {})
            for row, values in stored.items()
        }
    return stored


def _keep_untouched_cells(
    ctx: UploadContext, rows: Sequence[Row], lines: Lines, stored: dict[Row, dict[str, Any]]
) -> None:
    """Give each untouched cell its stored value, and take away its problems."""
    line_of = dict(zip(rows, lines, strict=True))
    for name in ctx.upload.mapping.sources:
        if name in ctx.binding.key_fields or (
            name in ctx.related and len(ctx.binding.file_fields_of(name)) > 1
        ):
            continue
        differing = [
            row
            for row, values in stored.items()
            if name in values and _disagrees(ctx, row, name, values[name])
        ]
        if not differing:
            continue
        exported = display_texts(ctx, name, [stored[row][name] for row in differing])
        cells = cells_for(ctx.upload.mapping, name, [line_of[row] for row in differing])
        for row, cell, text in zip(differing, cells, exported, strict=True):
            if tidy(text_of(cell)) == tidy(text):
                _keep_stored_value(ctx, row, name, plain(stored[row][name]))
    # Many long codes round to the same one, so a doubtful key passes only where its row changes nothing.
    for row in [row for row in stored if row.problems]:
        if all(problem.code in DOUBTS for problem in row.problems) and not match.cell_difference(
            ctx, stored[row], row.values
        ):
            row.problems = ()


def _disagrees(ctx: UploadContext, row: Row, name: str, stored: Any) -> bool:
    """Return whether a row's cell has a problem, or converts to another value than the stored one."""
    if row.problems and any(problem.field == name for problem in row.problems):
        return True
    return bool(stored != row.values[name]) and not match.same_value(ctx, name, stored, row.values[name])


def _keep_stored_value(ctx: UploadContext, row: Row, name: str, value: Any) -> None:
    # A blank keeps a value that Python cannot hold, and spares the host's code from meeting one.
    if type(value) is Stored and name not in ctx.upload.choices.blanks_clear:
        value = None
    row.values[name] = value
    row.problems = tuple(problem for problem in row.problems if problem.field != name)


def _untouched_rows(ctx: UploadContext, stored: dict[Row, dict[str, Any]]) -> set[int]:
    """Return the numbers of an export's untouched rows. Their stored values were transformed already."""
    if set(ctx.upload.mapping.filled_fields) - set(ctx.binding.exported_fields):
        return set()
    return {
        row.number for row, values in stored.items() if not match.cell_difference(ctx, values, row.values)
    }
