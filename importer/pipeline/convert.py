"""Convert cells to values.

Staging and the import both use this module, so a row is imported exactly as it was validated.

A doubt is a problem that makes its row invalid until a person, or the `keep` option, keeps the value as it
is. After that it is a warning.
"""

import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import compress
from operator import itemgetter
from typing import Any

from sqlalchemy import TypeDecorator

from importer.bundles.earlier_parts import EarlierParts
from importer.db import problems as problem_store
from importer.db.backends.stored_values import Stored
from importer.fields import DateTime, Field, Number, Time
from importer.fields.column_types import YEAR_SPAN
from importer.fields.damaged_codes import is_short_date_text
from importer.fields.problems import DOUBTS, Problem, format_keep_option
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.lookups.related import Unresolved, as_list
from importer.mapping.field_cells import Lines, cells_for, field_for, split_problems
from importer.mapping.options import ColumnMapping
from importer.privacy.host_queries import watching_queries
from importer.privacy.sensitive import refuse_masks
from importer.resources.resource import Row
from importer.targets.json_columns import stored_text
from importer.targets.keys import Key, key_texts
from importer.targets.records import dicts_from_columns
from importer.text import tidy
from importer.uploads.context import UploadContext
from importer.uploads.upload import AppliedFix, Upload

# Finds the number of decimals in the name of a column's type.
_DECIMALS = re.compile(
    r"(?:numeric|decimal|float|double)\(\d+, ?(\d+)\)|(?:timestamp|datetime|time)\((\d)\)", re.IGNORECASE
)
# As PostgreSQL and MySQL name them. SQLite, which rounds nothing, has its types in capitals.
_SINGLE_FLOATS = ("real", "float", "float unsigned")
_WHOLE_SECONDS = ("datetime", "timestamp", "time")

KEEP = "keep"  # the action in Review that keeps a doubtful value
# These doubts rest on how a workbook held the cell, or on the rest of its column. An error report shows
# neither, so a file of corrections takes them over from the first upload.
_WORKBOOK_DOUBTS = ("date_in_text", "lost_digits")

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # in an object's default repr; it differs between runs


def convert_rows(
    ctx: UploadContext,
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
    earlier_parts: EarlierParts | None = None,
) -> list[Row]:
    """Convert a batch of lines to rows, with their values and problems. It works a column at a time.

    A lookup's value is an id, an `Unresolved`, or a list of those. In a part of a bundle, it may name a row
    of the `earlier_parts`.
    """
    mapping, names = ctx.upload.mapping, ctx.supplied_fields
    conventions = mapping.conventions if conventions is None else conventions
    values_by_field, problems_by_field = {}, {}
    for name in names:
        values_by_field[name], problems_by_field[name] = convert_column(
            ctx, name, lines, conventions.get(name)
        )
        if ctx.upload.parent_id:
            _doubt_again(
                ctx, name, cells_for(mapping, name, lines), values_by_field[name], problems_by_field[name]
            )
        if unholdable := ctx.target and ctx.target.unstorable_text_tests.get(name):
            _refuse_characters(name, unholdable, values_by_field[name], problems_by_field[name])
    for name in ctx.related.keys() & values_by_field.keys():
        parts = ctx.binding.file_fields_of(name)
        unreadable = {
            position
            for part in parts
            for position, problem in problems_by_field.get(part, {}).items()
            if not problem.warning
        }
        typed = [
            as_typed(mapping, part, lines, values_by_field.get(part) or [None] * len(numbers))
            for part in parts
        ]
        lookup_names = full_names(ctx, name, typed, unreadable)
        values_by_field[name], held_back = _look_up(ctx, name, lookup_names, earlier_parts)
        problems_by_field[name] |= held_back
    rows = list(map(Row, numbers, dicts_from_columns(names, values_by_field.values(), len(numbers))))
    for row, line in zip(rows, lines, strict=True):
        row.cells = line
    for problems in problems_by_field.values():
        for position, problem in problems.items():
            # Only a warning can be a doubt. An error leaves no value to keep, whatever its code.
            rows[position].problems += (
                blocking_unless_kept(ctx.upload, problem) if problem.warning else problem,
            )
    for position, problem in split_problems(mapping, lines, ctx.binding.key_fields):
        rows[position].problems += (blocking_unless_kept(ctx.upload, problem),)
    return rows


def convert_column(
    ctx: UploadContext, name: str, lines: Lines, convention: str | None
) -> tuple[list[Any], dict[int, Problem]]:
    """Convert one field's cells. Return the values, and the problems by position."""
    field = field_for(ctx.upload, _with_actual_decimals(ctx, name, ctx.binding.field(name)), convention)
    with watching_queries(ctx.services, ctx.binding) as queries:  # those of the field's validators
        values, problems = field.convert(cells := cells_for(ctx.upload.mapping, name, lines))
    if queries.read_sensitive:
        problems = {position: queries.marked_problem(problem) for position, problem in problems.items()}
    if field.sensitive:
        refuse_masks(field, cells, values, problems)
    return values, problems


def _with_actual_decimals(ctx: UploadContext, name: str, field: Field) -> Field:
    """Return the field, or a copy that refuses what the database's column would round.

    A model may declare a finer column than the database has. A value that is too long or too large fails its
    row by itself, but surplus decimals would be rounded silently.
    """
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
    decimals = _DECIMALS.match(facts.type)
    return field.with_decimals(int(decimals[1] or decimals[2])) if decimals else field


def _refuse_characters(
    name: str, unholdable: Callable[[str], bool], values: list[Any], problems: dict[int, Problem]
) -> None:
    """Replace each value that the column's character set cannot hold with a problem."""
    for position, value in enumerate(values):
        if isinstance(value, str | list | dict) and unholdable(text := str(value)):
            message = Message(
                "'{text}' has the character {character}, which the database cannot store here. "
                "Type it another way.",
                text=text[:80],
                character=next(filter(unholdable, text)),
            )
            values[position], problems[position] = None, Problem("bad_character", message, name, text)


def full_names(
    ctx: UploadContext, name: str, parts: list[list[Any]], unreadable: Collection[int]
) -> list[Any]:
    """Return each row's name, list of names or None, for one lookup.

    `parts` holds a column of values for each part of the name. `unreadable` holds the positions of the rows
    in which a part has an error.
    """
    if len(parts) == 1:
        return parts[0]
    names = (tuple([text or "" for text in texts]) for texts in zip(*parts, strict=True))
    # A value that is fixed for every row does not by itself name a record.
    identifies = [part not in ctx.upload.mapping.fixed for part in ctx.binding.file_fields_of(name)]
    identifies = identifies if any(identifies) else [True] * len(identifies)
    return [
        full_name if any(compress(full_name, identifies)) and position not in unreadable else None
        for position, full_name in enumerate(names)
    ]


def _look_up(
    ctx: UploadContext, name: str, values: list[Any], earlier_parts: EarlierParts | None
) -> tuple[list[Any], dict[int, Problem]]:
    """Return each row's id, `Unresolved` or list of those, given the `full_names` of one lookup.

    Also return, by position, the problem of each row that names a row which is not imported.
    """
    related = ctx.related[name]
    is_list = bool(related.relation.lookup.separator)
    ids = related.find(
        {item for names in values if names for item in names} if is_list else set(values) - {None}
    )
    refused = earlier_parts.resolve(name, ids) if earlier_parts else {}
    held_back = {
        position: refused[item]
        for position, value in (enumerate(values) if refused else ())
        for item in reversed(as_list(value))
        if item in refused
    }
    if not is_list:
        return list(map(ids.get, values)), held_back
    return [names and list(dict.fromkeys(ids[item] for item in names)) for names in values], held_back


def as_typed(mapping: ColumnMapping, name: str, lines: Lines, values: Sequence[Any]) -> list[Any]:
    """Return a field's values with the outer spaces and Unicode form that their cells had.

    They decide among records whose keys or names differ only in spelling.
    """
    if (cells := cells_for(mapping, name, lines)) == values:
        return list(values)
    return [
        cell if isinstance(cell, str) and value and cell != value and tidy(cell) == value else value
        for cell, value in zip(cells, values, strict=True)
    ]


def blocking_unless_kept(upload: Upload, problem: Problem) -> Problem:
    """Return a doubt as a warning if it has been kept, and otherwise as a problem that blocks its row.

    A problem whose code is not in DOUBTS is returned unchanged.
    """
    if problem.code not in DOUBTS:
        return problem
    by_option = not {problem.code, format_keep_option(problem.field, problem.code)}.isdisjoint(
        upload.mapping.keep
    )
    is_kept = by_option or any(fix.action == KEEP and _covers(fix, problem) for fix in upload.fixes)
    return problem._replace(warning=is_kept)


def _covers(fix: AppliedFix, problem: Problem) -> bool:
    """Return whether a group fix applies to this problem."""
    if (fix.field, fix.code) != (problem.field, problem.code):
        return False
    value = problem_store.value_as_stored(problem.value)
    return value not in fix.besides if fix.value is None else value == fix.value


def _doubt_again(
    ctx: UploadContext, name: str, cells: Sequence[Cell], values: list[Any], problems: dict[int, Problem]
) -> None:
    """Add the doubts about cells that a file of corrections has left as they were."""
    texts = [text_of(cell).strip() for cell in cells]
    doubts = _doubts_of_first_upload(ctx, name, texts)
    problems |= {
        position: doubts[text]
        for position, text in enumerate(texts)
        if text in doubts and values[position] is not None
    }


def _doubts_of_first_upload(ctx: UploadContext, name: str, texts: Sequence[str]) -> dict[str, Problem]:
    """Return, by text, the doubts that the upload being corrected had about any of these texts."""
    candidates = sorted(
        {
            text
            for text in texts
            if (len(text) < 40 and text[:4].isdecimal() and text.isascii() and text.isprintable())
            or is_short_date_text(text)
        }
    )
    assert ctx.upload.parent_id is not None
    doubts = problem_store.blocking_with_values(
        ctx.connection, ctx.upload.parent_id, name, _WORKBOOK_DOUBTS, candidates
    )
    return {problem.value: problem._replace(warning=True) for problem in doubts}


def parsed_digests(ctx: UploadContext, rows: Sequence[Row]) -> list[int | None]:
    """Return, for each row, a checksum of the values that the host's own fields parsed.

    The import converts the cells again. Built-in fields give the same values then, but a host's field may
    not, and the checksum shows that.
    """
    fields = [ctx.binding.field(name) for name in ctx.parsed_by_host if name not in ctx.related]
    if not fields:
        return [None] * len(rows)
    if ctx.resource.transform:
        # A batch's fields depend on what the transform returned for its other rows, so blanks are left out.
        texts = [
            repr(
                [
                    (field.name, _stable_form(field, value))
                    for field in fields
                    if (value := row.values[field.name]) is not None
                ]
            )
            for row in rows
        ]
    else:
        texts = [repr([_stable_form(field, row.values[field.name]) for field in fields]) for row in rows]
    return [zlib.crc32(_ADDRESS.sub("", text).encode()) >> 1 for text in texts]


def _stable_form(field: Field, value: Any) -> Any:
    """Return a value in a form that is the same in every process. A set's order is not."""
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else field.format(value)


def is_own_export(ctx: UploadContext) -> bool:
    """Return whether the file is one of Importer's exports. A program's dicts only share the format."""
    upload = ctx.upload
    return bool(upload.layout and upload.layout.written_by_us == "export" and not upload.reading.from_dicts)


def unresolved_in(value: Any) -> list[Unresolved]:
    """Return the names in one lookup value that mean no record, or several."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Unresolved)]


def unresolved_among(values: Sequence[Any]) -> list[tuple[int, Unresolved]]:
    """Return each unresolved name in a column of lookup values, with its position."""
    kinds = set(map(type, values))
    if kinds.isdisjoint((list, Unresolved)):  # the usual case, which must stay quick
        return []
    if list in kinds:
        return [(position, item) for position, value in enumerate(values) for item in unresolved_in(value)]
    return [(position, value) for position, value in enumerate(values) if type(value) is Unresolved]


def keys_of(ctx: UploadContext, values: Sequence[Mapping[str, Any]]) -> list[Key]:
    """Return each row's key, as a tuple of its key fields' values."""
    key = ctx.binding.key
    return list(zip(*(map(itemgetter(name), values) for name in key), strict=True))


def key_texts_of(ctx: UploadContext, keys: Sequence[Key]) -> list[str | None]:
    """Return one text for each key, equal exactly when the keys are. A wholly blank key gives None."""
    if ctx.target:
        return ctx.target.records.keys.texts(keys)
    return key_texts([ctx.binding.field(name) for name in ctx.binding.key], keys)


def findable_keys(ctx: UploadContext, keys: Sequence[Key], texts: Sequence[str | None]) -> list[Key]:
    """Return the keys that a record could have: not blank, and naming nothing yet to be created."""
    keys = [key for key, text in zip(keys, texts, strict=True) if text is not None]
    if ctx.related.keys().isdisjoint(ctx.binding.key):
        return keys
    return [key for key in keys if Unresolved not in map(type, key)]


def display_texts(ctx: UploadContext, name: str, values: Sequence[Any]) -> list[str]:
    """Return a field's values as the texts that a file would hold."""
    if name in ctx.related:
        return ctx.related[name].display(values)
    field = ctx.binding.field(name)
    return list(
        map(partial(stored_text, field) if Stored in set(map(type, values)) else field.format, values)
    )
