"""Convert cells to values, with the same code for Review and for the import."""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

from sqlalchemy import TypeDecorator

from importer.db import problems as problem_store
from importer.fields import DateTime, Field, Number, Time
from importer.fields.column_types import YEAR_SPAN
from importer.fields.damaged_codes import is_short_date_text
from importer.fields.problems import DOUBTS, Problem, keep_word
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines, cells_for, field_for, split_problems
from importer.mapping.options import ColumnMapping
from importer.resources.resource import Row
from importer.targets.json_columns import stored_text
from importer.targets.keys import Key, key_texts
from importer.text import tidy
from importer.uploads.context import UploadContext
from importer.uploads.upload import MadeFix, Upload

# Holding a field to the column that the database has, where a model declares a finer one.
#
# A value that is too long or too large fails its row by itself. Surplus decimals would be rounded silently.

_DECIMALS = re.compile(
    r"(?:numeric|decimal|float|double)\(\d+, ?(\d+)\)|(?:timestamp|datetime|time)\((\d)\)", re.IGNORECASE
)
# As PostgreSQL and MySQL name them. SQLite, which rounds nothing, has its types in capitals.
_SINGLE_FLOATS = ("real", "float", "float unsigned")
_WHOLE_SECONDS = ("datetime", "timestamp", "time")


def with_actual_decimals(ctx: UploadContext, name: str, field: Field) -> Field:
    """Return the field, or a copy that refuses what the database's column would round."""
    if not isinstance(field, Number | DateTime | Time):
        return field
    owner = ctx.parent if ctx.parent and name in ctx.parent.binding.columns else ctx
    column = owner.binding.columns.get(name)
    if owner.target is None or column is None or isinstance(column.type, TypeDecorator):
        return field
    facts = owner.target.records.facts.get((column.table, column.name))
    if facts is None:
        return field
    if isinstance(field, Number) and facts.type.startswith("year"):
        return field.with_span(YEAR_SPAN)
    if facts.kind == "integer" or (facts.type in _WHOLE_SECONDS and not isinstance(field, Number)):
        return field.with_decimals(0)
    if isinstance(field, Number) and facts.type in _SINGLE_FLOATS:
        return field.in_single_float()
    if isinstance(field, DateTime) and facts.type == "date":
        return field.at_midnight_only()
    found = _DECIMALS.match(facts.type)
    return field.with_decimals(int(found[1] or found[2])) if found else field


# Doubts: values that make their row invalid until a person, or the `keep` option, keeps them as they are.

KEEP = "keep"  # the action in Review
# These rest on how a workbook held the cell, or on the rest of its column. An error report shows neither.
_OF_WORKBOOK_CELLS = ("date_in_text", "lost_digits")


def blocking_unless_kept(upload: Upload, problem: Problem) -> Problem:
    """Return a doubt as a warning if it has been kept, and otherwise as a problem that blocks its row.

    A problem whose code is not in DOUBTS is returned unchanged.
    """
    if problem.code not in DOUBTS:
        return problem
    by_option = not {problem.code, keep_word(problem.field, problem.code)}.isdisjoint(upload.mapping.keep)
    is_kept = by_option or any(fix.action == KEEP and _covers(fix, problem) for fix in upload.fixes)
    return problem._replace(warning=is_kept)


def doubts_of_first_upload(ctx: UploadContext, name: str, texts: Sequence[str]) -> dict[str, Problem]:
    """Return, by text, the doubts that the file which this one corrects had about any of these texts."""
    short = sorted(
        {
            text
            for text in texts
            if (len(text) < 40 and text[:4].isdecimal() and text.isascii() and text.isprintable())
            or is_short_date_text(text)
        }
    )
    assert ctx.upload.parent_id is not None
    found = problem_store.blocking_with_values(
        ctx.connection, ctx.upload.parent_id, name, _OF_WORKBOOK_CELLS, short
    )
    return {problem.value: problem._replace(warning=True) for problem in found}


def _covers(fix: MadeFix, problem: Problem) -> bool:
    if (fix.field, fix.code) != (problem.field, problem.code):
        return False
    value = problem_store.as_kept(problem.value)
    return value not in fix.besides if fix.value is None else value == fix.value


# Recover how a cell was typed, to choose among records whose keys or names differ only in spelling.


def as_typed(mapping: ColumnMapping, name: str, lines: Lines, values: Sequence[Any]) -> list[Any]:
    """Give a field's values with the outer spaces and Unicode form that their cells had."""
    if (cells := cells_for(mapping, name, lines)) == values:
        return list(values)
    return [
        cell if isinstance(cell, str) and value and cell != value and tidy(cell) == value else value
        for cell, value in zip(cells, values, strict=True)
    ]


# Cells to values. Staging and importing share this, so a row is imported exactly as it was judged.

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # in the text of an object that has none of its own


def to_rows(
    ctx: UploadContext,
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
) -> list[Row]:
    """A lookup's value is an id, an Unresolved, or a list of those."""
    mapping, names = ctx.upload.mapping, ctx.fed
    conventions = mapping.conventions if conventions is None else conventions
    by_field, found = {}, {}
    for name in names:
        field = with_actual_decimals(ctx, name, ctx.binding.field(name))
        field = field_for(ctx.upload, field, conventions.get(name))
        by_field[name], found[name] = field.convert(cells_for(mapping, name, lines))
        if ctx.upload.parent_id:
            _doubt_again(ctx, name, cells_for(mapping, name, lines), by_field[name], found[name])
        if unholdable := ctx.target and ctx.target.unholdable.get(name):
            _refuse_characters(name, unholdable, by_field[name], found[name])
    for name in ctx.related.keys() & by_field.keys():
        parts = ctx.binding.parts_of(name)
        unread = {at for part in parts for at, each in found.get(part, {}).items() if not each.warning}
        typed = [
            as_typed(mapping, part, lines, by_field.get(part) or [None] * len(numbers)) for part in parts
        ]
        by_field[name] = _look_up(ctx, name, typed, unread)
    blank = dict.fromkeys(names)
    records = [blank.copy() for _ in numbers]
    for name, values in by_field.items():
        for record, value in zip(records, values, strict=True):
            record[name] = value
    rows = list(map(Row, numbers, records))
    for row, line in zip(rows, lines, strict=True):
        row.cells = line
    for problems in found.values():
        for position, problem in problems.items():
            # Only a warning comes with a value that could be kept, whatever code a host's field gives.
            rows[position].problems += (
                blocking_unless_kept(ctx.upload, problem) if problem.warning else problem,
            )
    for position, problem in split_problems(mapping, lines, ctx.binding.key_fields):
        rows[position].problems += (blocking_unless_kept(ctx.upload, problem),)
    return rows


def is_own_export(ctx: UploadContext) -> bool:
    """Tell whether the file is one of Importer's exports. A program's dicts are only written like one."""
    upload = ctx.upload
    return bool(upload.layout and upload.layout.written_by_us == "export" and not upload.reading.from_dicts)


def _doubt_again(
    ctx: UploadContext, name: str, cells: Sequence[Cell], values: list[Any], problems: dict[int, Problem]
) -> None:
    """Add the doubts about cells that a file of corrections has left as they were."""
    texts = [text_of(cell).strip() for cell in cells]
    doubts = doubts_of_first_upload(ctx, name, texts)
    problems |= {
        at: doubts[text] for at, text in enumerate(texts) if text in doubts and values[at] is not None
    }


def _refuse_characters(
    name: str, unholdable: Callable[[str], bool], values: list[Any], problems: dict[int, Problem]
) -> None:
    for position, value in enumerate(values):
        if isinstance(value, str | list | dict) and unholdable(text := str(value)):
            message = Message(
                "'{text}' has the character {character}, which the database cannot store here. "
                "Type it another way.",
                text=text[:80],
                character=next(filter(unholdable, text)),
            )
            values[position], problems[position] = None, Problem("bad_character", message, name, text)


def parsed_digests(ctx: UploadContext, rows: Sequence[Row]) -> list[int | None]:
    """The import converts cells again. Our fields give the same values then, and a host's may not."""
    fields = [ctx.binding.field(name) for name in ctx.parsed_by_host if name not in ctx.related]
    if not fields:
        return [None] * len(rows)
    if ctx.resource.transform:  # which fields a batch has depends on what it gave for the other rows
        texts = [
            repr(
                [
                    (each.name, _spelt(each, value))
                    for each in fields
                    if (value := row.values[each.name]) is not None
                ]
            )
            for row in rows
        ]
    else:
        texts = [repr([_spelt(field, row.values[field.name]) for field in fields]) for row in rows]
    return [zlib.crc32(_ADDRESS.sub("", text).encode()) >> 1 for text in texts]


def _spelt(field: Field, value: Any) -> Any:
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else field.format(value)


def _look_up(ctx: UploadContext, name: str, parts: list[list[Any]], unread: set[int]) -> list[Any]:
    related, values = ctx.related[name], parts[0]
    if len(parts) > 1:
        named = (tuple([text or "" for text in texts]) for texts in zip(*parts, strict=True))
        # A value that is fixed for every row does not by itself name a record.
        own = [part not in ctx.upload.mapping.fixed for part in ctx.binding.parts_of(name)]
        own = own if any(own) else [True] * len(own)
        values = [
            each if any(compress(each, own)) and at not in unread else None for at, each in enumerate(named)
        ]
    if not related.relation.lookup.separator:
        ids = related.find(set(values) - {None})
        return list(map(ids.get, values))
    ids = related.find({each for names in values if names for each in names})
    return [names and list(dict.fromkeys(ids[each] for each in names)) for names in values]


def unresolved_in(value: Any) -> list[Unresolved]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Unresolved)]


def unresolved_among(values: Sequence[Any]) -> list[tuple[int, Unresolved]]:
    """`unresolved_in` for a whole column, with the positions."""
    kinds = set(map(type, values))
    if list in kinds:
        return [(at, each) for at, value in enumerate(values) for each in unresolved_in(value)]
    return [each for each in enumerate(values) if type(each[1]) is Unresolved] if Unresolved in kinds else []


def keys_of(ctx: UploadContext, values: Sequence[Mapping[str, Any]]) -> list[Key]:
    key = ctx.binding.key
    return list(zip(*(map(itemgetter(name), values) for name in key), strict=True))


def texts_of(ctx: UploadContext, keys: Sequence[Key]) -> list[str | None]:
    """One text for each key, equal exactly when the keys are. A wholly blank key has none."""
    if ctx.target:
        return ctx.target.records.keys.texts(keys)
    return key_texts([ctx.binding.field(name) for name in ctx.binding.key], keys)


def findable(ctx: UploadContext, keys: Sequence[Key], texts: Sequence[str | None]) -> list[Key]:
    """The keys that a record could hold: not blank, and naming nothing that has yet to be created."""
    keys = [key for key, text in zip(keys, texts, strict=True) if text is not None]
    if ctx.related.keys().isdisjoint(ctx.binding.key):
        return keys
    return [key for key in keys if Unresolved not in map(type, key)]


def display(ctx: UploadContext, name: str, values: Sequence[Any]) -> list[str]:
    """Values as a file would hold them."""
    return (
        ctx.related[name].display(values)
        if name in ctx.related
        else [stored_text(ctx.binding.field(name), value) for value in values]
    )
