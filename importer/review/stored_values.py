"""Explain what a cell does not show: a tidied value, a blank's default, or the record that an id names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlalchemy import Column

from importer.bundles.names import referred_names
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined
from importer.mapping.field_cells import cells_for
from importer.pipeline.convert import display_texts
from importer.pipeline.transform import rows_to_write
from importer.privacy.masks import MASK
from importer.privacy.viewing import hidden_cells, hidden_fields
from importer.review.rows import ShownRow
from importer.text import tidy
from importer.uploads import revisions
from importer.uploads.context import UploadContext

_SQL_CONSTANT = re.compile(r"'(?P<text>[^']*)'(::[\w .\"]+)?|(?P<bare>-?[\d.]+|true|false)", re.IGNORECASE)
_UNKNOWN_DEFAULT = Message("Gets its default")


def remarks(ctx: UploadContext, rows: Sequence[ShownRow]) -> dict[tuple[int, int | None], str]:
    """Return the remarks to show under cells, by row number and column.

    The column is None for a field that only a transform fills. A row that updates a record already shows its
    changes, so it gets a remark on a value only where a column option, such as a split, changed the text.
    """
    if not rows or not revisions.values_still_hold(ctx):
        return {}
    rows = [replace(row, typed_cells=row.unmasked_cells or row.typed_cells) for row in rows]
    hidden = hidden_cells(ctx.services, ctx.upload)
    mapping, records = ctx.upload.mapping, _new_records(ctx, rows)
    remarks_by_cell: dict[tuple[int, int | None], list[str]] = {}
    changeable = set(ctx.binding.changeable_fields)
    rows = [row for row in rows if row.left_out or row.bucket not in ("left_out", "remove")]  # not imported
    for name in mapping.sources:
        default = _default(ctx, name)
        for row, mapped_cell in zip(
            rows, cells_for(mapping, name, [row.typed_cells for row in rows]), strict=True
        ):
            column = mapping.columns_in(name, row.typed_cells)[0]
            text, remark = tidy(text_of(mapped_cell)), None
            if (
                row.number in records
                and name in changeable
                and not any(problem.field == name and not problem.warning for problem in row.problems)
            ):
                remark = _remark(ctx, name, text, records[row.number][name], default)
            if not remark and text != tidy(text_of(next(iter(row.typed_cells[column:]), ""))):
                remark = Message("Read as “{text}”", text=text[:160]) if text else Message("Read as a blank")
            if remark and len(mapping.fields_of(column)) > 1:
                remark = Message("{label}: {remark}", label=ctx.binding.fields[name].label, remark=remark)
            if remark:
                remarks_by_cell.setdefault((row.number, column), []).append(remark)
    for name in [
        name for name in ctx.supplied_fields if name in ctx.derived_fields and name not in mapping.sources
    ]:
        filled = {number: values[name] for number, values in records.items() if values.get(name) is not None}
        for number, text in zip(filled, display_texts(ctx, name, list(filled.values())), strict=True):
            stored_as = _stored_as(MASK if name in hidden_fields(ctx.services, ctx.binding) else text)
            remark = Message("{label}: {remark}", label=ctx.binding.field(name).label, remark=stored_as)
            remarks_by_cell.setdefault((number, None), []).append(remark)
    shows_records = ctx.services.shows_records(ctx.upload.resource)
    for cell, record_name in (
        *(_record_names(ctx, rows) if shows_records else ()),
        *referred_names(ctx, rows),
    ):
        remarks_by_cell.setdefault(cell, []).append(Message("Refers to “{name}”", name=record_name[:160]))
    return {
        (number, column): joined(texts, ". ")
        for (number, column), texts in remarks_by_cell.items()
        if not (hidden and column is not None and hidden.covers(column))
    }


def _record_names(ctx: UploadContext, rows: Sequence[ShownRow]) -> Iterator[tuple[tuple[int, int], str]]:
    """Name the records that plain foreign keys point to, each with the row and column of its id."""
    sources, columns = ctx.upload.mapping.sources, ctx.binding.columns
    if not any(
        columns[name].foreign_keys for name in sources.keys() & columns.keys() - ctx.binding.relations.keys()
    ):
        return
    with ctx.as_step():
        keys = [key for key in ctx.foreign_keys if key.name_columns and key.referring_fields[-1] in sources]
        if not keys:
            return
        converted = rows_to_write(ctx, [row.number for row in rows], [row.typed_cells for row in rows])
        names = [key.record_names([row.values for row in converted]) for key in keys]
    for key, key_names in zip(keys, names, strict=True):
        column = sources[key.referring_fields[-1]][0]
        yield from (((row.number, column), name) for row, name in zip(rows, key_names, strict=True) if name)


def _new_records(ctx: UploadContext, rows: Sequence[ShownRow]) -> dict[int, dict[str, Any]]:
    """Return the values that each row would store in its new record, by row number."""
    creating = ("create", "invalid") if ctx.upload.mode == "create" else ("create",)
    if not (rows := [row for row in rows if row.bucket in creating]):
        return {}
    with ctx.as_step():
        converted = rows_to_write(ctx, [row.number for row in rows], [row.typed_cells for row in rows])
        if ctx.target and ctx.target.has_validators:
            return {row.number: ctx.target.apply_validators(row.values)[0] for row in converted}
    return {row.number: row.values for row in converted}


def _remark(ctx: UploadContext, name: str, text: str, value: Any, default: str | None) -> str | None:
    """Describe how the value to be stored differs from the cell's text, or return None if it does not."""
    if value is None:
        return default or (Message("Stored as a blank") if text else None)
    if (name in ctx.related and name not in ctx.derived_fields) or _is_same_number(text, value):
        return None
    (stored,) = display_texts(ctx, name, [value])
    return None if stored == text else _stored_as(stored)


def _stored_as(text: str) -> str:
    return Message("Stored as “{text}”", text=text[:160])


def _is_same_number(text: str, value: Any) -> bool:
    with suppress(ArithmeticError):
        return type(value) in (int, float, Decimal) and Decimal(text) == Decimal(str(value))
    return False


def _default(ctx: UploadContext, name: str) -> str | None:
    """Describe the default that a blank gets.

    A default that is computed for each record is not called here.
    """
    shape, column = ctx.binding.shape, ctx.binding.columns.get(name)
    if shape is None or column is None:
        return None
    declared = {
        shape.column(column_name, "defaults"): value for column_name, value in ctx.resource.defaults.items()
    }
    value = declared.get(column)
    if value is None:
        if name in ctx.binding.key or not (column in declared or shape.fills_itself(column)):
            return None
        value = _constant_default(column)
    if value is None or callable(value):
        return _UNKNOWN_DEFAULT
    text = value if type(value) is str else display_texts(ctx, name, [value])[0]
    return Message("Gets the default, “{text}”", text=text[:160]) if text else None


def _constant_default(column: Column[Any]) -> Any:
    """Return the column's default if it is a constant, in Python or in SQL, or else None."""
    if column.default is not None:
        return getattr(column.default, "arg", None) if column.default.is_scalar else None
    expression = getattr(column.server_default, "arg", None)
    if expression is None or isinstance(expression, str):
        return expression
    constant = _SQL_CONSTANT.fullmatch(getattr(expression, "text", ""))
    return constant and (constant["bare"] or constant["text"])
