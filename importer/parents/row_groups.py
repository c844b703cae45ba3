"""Group a file's rows by parent, so that the rows of one parent are all valid or all held back.

A row whose parent's name is blank or unreadable is called nameless here. Exports list an order's lines
together, so a nameless row may belong to the parent of the nearest named row above or below it. Importing
that parent without the row would leave it incomplete, so it is held back too.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import compress, groupby, islice
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection

from importer.db import problems
from importer.db import rows as row_store
from importer.db.row_types import ParentPlan, current_cells
from importer.errors import Refused
from importer.fields.problems import PARENT_DISAGREES, PARENT_INVALID, Problem
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import cells_for
from importer.mapping.options import UploadOptions
from importer.parents import queries as parent_queries
from importer.parents.names import parent_noun
from importer.profiles.matching import pinned_profiles
from importer.services import Transaction
from importer.text import quoted
from importer.uploads.context import UploadContext
from importer.uploads.upload import ProblemGroup, Tally

MOST_LINES = 50_000  # for one parent, because they are written in one transaction

_Pair = tuple[Any, Any]  # a nameless row and a named row beside it, both from `in_file_order`

# Why a row is held back: its number, the `Cause`, the other row's number, and the parent field's index.
# These are plain numbers in an array, so that a file in which every row is held back takes little memory.
_Hold = tuple[int, int, int, int]


class TooManyLines(Refused):
    """One parent has more than `MOST_LINES` rows."""


class Cause(IntEnum):
    """Why a row is held back."""

    NONE = 0  # it no longer is
    OTHER_ROW = 1  # another row of its parent has a problem
    DISAGREES = 2  # another row has a different value for a field of the parent
    LACKS_REQUIRED = 3  # the parent is new, and no row fills one of its required fields
    NAMELESS_ROW = 4  # a nameless row may belong to its parent
    SKIPPED_ROW = 5  # only a row that is left out fills one of the parent's fields


class Damage(IntEnum):
    """Why a row's parent is not known, from the least damage to the most."""

    NAME = 1  # the name is blank, unreadable or in doubt, but the other cells can be trusted
    SHIFTED = 2  # a separator inside a value may have pushed the name into a later column
    ROW = 3  # the whole row is in one cell, or the file stops in the middle of it


_DAMAGE_BY_CODE = {"stray_cell": Damage.SHIFTED, "wrapped_row": Damage.ROW, "cut_off_row": Damage.ROW}


def finalise(ctx: UploadContext, transaction: Transaction, parents: Collection[str] | None) -> bool:
    """Bring the row groups of these parents, or of all, up to date.

    Store each row's group start, and hold back or release rows. Return whether any row is held back or was
    released.
    """
    assert ctx.binding.parent is not None
    fields = ctx.binding.parent.fields
    required = [name for name in fields if ctx.binding.parent.binding.fields[name].required]
    group_starts, holds, nameless = array("i"), array("i"), _nameless_beside(ctx)
    if nameless or _may_have_had_nameless(ctx):  # a change to one row can then affect its neighbours
        parents = None
    skips_hidden = _skips_hidden_rows(ctx.upload.reading)
    for _, members in groupby(
        parent_queries.members(ctx.connection, ctx.upload.id, parents), attrgetter("parent")
    ):
        row_group = list(islice(members, MOST_LINES + 1))
        first = row_group[0].number
        if len(row_group) > MOST_LINES:
            raise _too_many(ctx, first)
        held = _held_within_group([row for row in row_group if not row.left_out], fields, required)
        if skips_hidden and not held:
            held = _held_by_skipped(row_group, fields)
        if nameless and not held:
            held = _held_by_nameless(row_group, nameless)
        for row in row_group:
            if row.group_start != first:
                group_starts.extend((row.number, first))
            if row.number in held or row.blocked:
                holds.extend(held.get(row.number) or (row.number, Cause.NONE, 0, 0))
    for batch in _batches(group_starts, 2, ctx.batch_rows):
        with transaction() as connection:
            row_store.update(connection, ctx.upload.id, ["group_start"], batch)
    for batch in _batches(holds, 4, ctx.batch_rows):
        with transaction() as connection:
            _save(ctx, connection, batch, fields)
    return bool(holds)


def add_to_tally(ctx: UploadContext, tally: Tally) -> None:
    """Count the parents, and the changes to their fields by parent and not by row."""
    assert ctx.binding.parent is not None
    tally.parents = parent_queries.count(ctx.connection, ctx.upload.id)
    if tally.parents["update"]:
        tally.changed.update(
            parent_queries.count_changes(ctx.connection, ctx.upload.id, ctx.binding.parent.fields)
        )


def rows_at_fault(ctx: UploadContext, group: ProblemGroup) -> "array[int]":
    """Return the rows that hold back a group of valid rows: invalid rows of their parents, or nameless."""
    connection, upload_id = ctx.connection, ctx.upload.id
    is_held, is_chosen, is_at_fault = (_zeros_by_row(ctx) for _ in range(3))
    for number, name in parent_queries.held_back_rows(connection, upload_id):
        is_held[number] = 1
        is_chosen[number] = name not in group.besides if group.value is None else name == group.value
    for row in parent_queries.in_file_order(connection, upload_id):
        if is_held[row.number] and is_chosen[row.number]:
            is_chosen[row.group_start] = 1  # the first row stands for the whole row group
    for row in parent_queries.in_file_order(connection, upload_id):
        is_at_fault[row.number] = (
            row.bucket == "invalid" and is_chosen[row.group_start] and not is_held[row.number]
        )
    for number, neighbour in _nameless_with_neighbours(ctx):
        is_at_fault[number] |= is_chosen[neighbour.group_start]
    return array("i", compress(range(len(is_at_fault)), is_at_fault))


def aim_at_faulty_rows(ctx: UploadContext, group: ProblemGroup) -> ProblemGroup:
    """Give a held-back group the count and span of its `rows_at_fault`, on which "Leave out" acts."""
    if group.code != PARENT_INVALID or not (numbers := rows_at_fault(ctx, group)):
        return group
    return replace(group, count=len(numbers), first=numbers[0], last=numbers[-1])


def _held_within_group(
    row_group: Sequence[parent_queries.Member], fields: list[str], required: list[str]
) -> dict[int, _Hold]:
    """Return the rows of one parent to hold back, because they disagree, lack a value or have a bad row."""
    # Most rows of a parent have the same plan, so each distinct one is parsed once.
    plans = {stored: ParentPlan.load(stored) for stored in {row.dependencies for row in row_group}}
    filled = {stored: plan.filled for stored, plan in plans.items()}
    invalid = [row.number for row in row_group if row.plan == "invalid"]
    if len(plans) == 1 and not invalid and filled[row_group[0].dependencies].keys() >= set(required):
        return {}
    held: dict[int, _Hold] = {}
    for index, name in enumerate(fields) if len(plans) > 1 else ():
        texts = {
            row.number: filled[row.dependencies][name]
            for row in row_group
            if name in filled[row.dependencies]
        }
        first, first_text = next(iter(texts.items()), (0, None))
        if differing := next((number for number, text in texts.items() if text != first_text), None):
            for number, text in texts.items():
                other = differing if text == first_text else first
                held.setdefault(number, (number, Cause.DISAGREES, other, index))
    if not (held or invalid) and any(plan.action == "create" for plan in plans.values()):
        first = row_group[0].number
        for name in required:
            if not any(name in values for values in filled.values()):
                held.setdefault(first, (first, Cause.LACKS_REQUIRED, 0, fields.index(name)))
    if culprit := min([*held, *invalid], default=None):
        for row in row_group:
            if row.plan != "invalid":
                held.setdefault(row.number, (row.number, Cause.OTHER_ROW, culprit, 0))
    return held


def _held_by_skipped(row_group: Sequence[parent_queries.Member], fields: list[str]) -> dict[int, _Hold]:
    """Hold back a parent that would lose a value because only a left-out row has it."""
    staying = [row for row in row_group if not row.left_out]
    if len(staying) in (0, len(row_group)) or any(row.plan == "invalid" for row in staying):
        return {}
    first = staying[0].number
    still_filled = {name for row in staying for name in ParentPlan.load(row.dependencies).filled}
    for skipped in (row for row in row_group if row.left_out):
        plan = ParentPlan.load(skipped.dependencies)
        lost = [
            index for index, name in enumerate(fields) if name in plan.filled and name not in still_filled
        ]
        if lost and plan.action != "keep":
            held: dict[int, _Hold] = {row.number: (row.number, Cause.OTHER_ROW, first, 0) for row in staying}
            return held | {first: (first, Cause.SKIPPED_ROW, skipped.number, lost[0])}
    return {}


def _skips_hidden_rows(reading: UploadOptions) -> bool:
    return "skip" in (reading.hidden_rows, *(profile.hidden_rows for profile in pinned_profiles(reading)))


def _held_by_nameless(row_group: Sequence[parent_queries.Member], nameless: "array[int]") -> dict[int, _Hold]:
    """Hold back the valid rows of a parent to which a nameless row may belong."""
    culprit = next(filter(None, (nameless[row.number] for row in row_group)), None)
    return {
        row.number: (row.number, Cause.NAMELESS_ROW, culprit, 0)
        for row in row_group
        if culprit and not row.left_out and row.plan != "invalid"
    }


def _batches(numbers: "array[int]", width: int, size: int) -> Iterator[list[Any]]:
    """Cut a flat array into tuples of `width` numbers, and yield them in sorted batches of `size`."""
    for start in range(0, len(numbers), width * size):
        flat = numbers[start : start + width * size]
        yield sorted(zip(*(flat[offset::width] for offset in range(width)), strict=True))


def _save(ctx: UploadContext, connection: Connection, holds: Sequence[_Hold], fields: list[str]) -> None:
    """Block or release these rows, and replace the problems that other rows caused them."""
    upload_id, numbers = ctx.upload.id, [number for number, *_ in holds]
    changes = [(number, cause != Cause.NONE, None) for number, cause, *_ in holds]
    row_store.update(connection, upload_id, ["blocked", "repeats"], changes)
    row_store.update_buckets(connection, upload_id, numbers)
    problems.clear(connection, upload_id, numbers, problems.FIRST_CROSS_ROW_POSITION)
    lines = [
        current_cells(row.cells, row.edits)
        for row in row_store.rows_by_number(connection, upload_id, numbers)
    ]
    problems_by_row = [
        (number, [_problem(ctx, Cause(cause), other, fields[index] if fields else "", line)])
        for (number, cause, other, index), line in zip(holds, lines, strict=True)
        if cause != Cause.NONE
    ]
    problems.append(connection, upload_id, problems_by_row, first_position=problems.FIRST_CROSS_ROW_POSITION)


def _problem(ctx: UploadContext, cause: Cause, other: int, field: str, line: list[Cell]) -> Problem:
    """Return the problem that explains why a row is held back. `line` holds its cells."""
    assert ctx.binding.parent is not None

    def text(name: str) -> str:
        cells = (cells_for(ctx.upload.mapping, part, [line])[0] for part in ctx.binding.file_fields_of(name))
        return ", ".join(filter(None, (text_of(cell).strip() for cell in cells)))

    name, other = text(ctx.binding.parent.lookup), ctx.upload.file_row(other)
    parent = {"parent": parent_noun(ctx), "name": name[:80]}
    if cause is Cause.OTHER_ROW:
        message = Message(
            "The {parent} '{name}' has a problem in row {row}. Mend that row, or leave it out.",
            row=other,
            **parent,
        )
        return Problem(PARENT_INVALID, message, "", name)
    if cause is Cause.NAMELESS_ROW:
        message = Message(
            "Row {row} names no {parent} that can be read, and may belong to '{name}'. "
            "Mend that row, or leave it out.",
            row=other,
            **parent,
        )
        return Problem(PARENT_INVALID, message, "", name)
    label = ctx.binding.fields[field].label
    if cause is Cause.SKIPPED_ROW:
        message = Message(
            "Row {row} is left out, and no other row of the {parent} '{name}' has {label}. "
            "Bring that row back, or fill it in here.",
            row=other,
            label=label,
            **parent,
        )
        return Problem("required", message, field)
    if cause is Cause.LACKS_REQUIRED:
        message = Message(
            "The {parent} '{name}' is new, so {label} is required. Fill it in on one of its rows.",
            label=label,
            **parent,
        )
        return Problem("required", message, field)
    message = Message(
        "{value} differs from row {row} of the {parent} '{name}'. Make both the same, or clear one.",
        value=quoted(text(field)),  # quoting makes a no-break space visible
        row=other,
        **parent,
    )
    return Problem(PARENT_DISAGREES, message, field, text(field))


def _too_many(ctx: UploadContext, row: int) -> TooManyLines:
    return TooManyLines(
        Message(
            "The {parent} in row {row} has more than {most:,} rows, which is the most that one may have.",
            parent=parent_noun(ctx),
            row=ctx.upload.file_row(row),
            most=MOST_LINES,
        )
    )


# Finding the parents that nameless rows may belong to.


def _may_have_had_nameless(ctx: UploadContext) -> bool:
    """Return whether the file may have had a nameless row when its problems were last counted."""
    fields = _naming_fields(ctx)
    return any(group.field in fields or group.code in _DAMAGE_BY_CODE for group in ctx.upload.tally.groups)


def _nameless_beside(ctx: UploadContext) -> "array[int] | None":
    """Return, by row number, the number of a nameless row beside it or 0. Return None if there are none."""
    beside = None
    for number, neighbour in _nameless_with_neighbours(ctx):
        beside = beside or _zeros_by_row(ctx)
        beside[neighbour.number] = beside[neighbour.number] or number
    return beside


def _nameless_with_neighbours(ctx: UploadContext) -> Iterator[tuple[int, Any]]:
    """Yield each nameless row's number with each named row beside it whose parent it could share."""
    if (damage := _damage_by_row(ctx)) is None:
        return
    pairs = _beside_named_rows(ctx, damage)
    while batch := list(islice(pairs, ctx.batch_rows)):
        by_damage = defaultdict(list)
        for nameless, neighbour in batch:
            by_damage[damage[nameless.number]].append((nameless, neighbour))
        for nameless, neighbour in (
            *_agreeing(ctx, by_damage[Damage.NAME]),
            *_named_further_right(ctx, by_damage[Damage.SHIFTED]),
            *by_damage[Damage.ROW],
        ):
            yield nameless.number, neighbour


def _damage_by_row(ctx: UploadContext) -> "array[int] | None":
    """Return each row's `Damage` or 0, by row number. Return None if no row has any."""
    damage, has_any = _zeros_by_row(ctx), False
    for number, code in parent_queries.problems_hiding_parent(
        ctx.connection, ctx.upload.id, _naming_fields(ctx), list(_DAMAGE_BY_CODE)
    ):
        damage[number], has_any = max(damage[number], _DAMAGE_BY_CODE.get(code, Damage.NAME)), True
    return damage if has_any else None


def _beside_named_rows(ctx: UploadContext, damage: "array[int]") -> Iterator[_Pair]:
    """Pair each nameless row with the nearest named row above it, and then with the nearest below."""
    for upwards in (False, True):
        neighbour = None
        for row in parent_queries.in_file_order(ctx.connection, ctx.upload.id, reverse=upwards):
            if not damage[row.number]:
                neighbour = neighbour if row.parent is None else row
            elif neighbour:
                yield row, neighbour


def _agreeing(ctx: UploadContext, pairs: Sequence[_Pair]) -> Iterator[_Pair]:
    """Keep the pairs that do not give different values for a field of the parent, such as its customer."""
    parents = {neighbour.parent for nameless, neighbour in pairs if _parent_values(nameless)}
    values_by_parent: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for member in parent_queries.members(ctx.connection, ctx.upload.id, parents) if parents else ():
        values_by_parent[member.parent] |= _parent_values(member)
    for nameless, neighbour in pairs:
        if all(
            values_by_parent[neighbour.parent].get(name, value) == value
            for name, value in _parent_values(nameless).items()
        ):
            yield nameless, neighbour


def _named_further_right(ctx: UploadContext, pairs: Sequence[_Pair]) -> Iterator[_Pair]:
    """Keep the pairs in which the nameless row has no name, or seems to have its neighbour's.

    The name may be in its own column, or have been pushed into a later one.
    """
    sources = ctx.upload.mapping.sources
    columns = [column for name in _naming_fields(ctx) for column in sources.get(name, ())]
    numbers = {row.number for pair in pairs for row in pair}
    texts = {
        row.number: [text_of(cell).strip().lower() for cell in current_cells(row.cells, row.edits)]
        for row in row_store.rows_by_number(ctx.connection, ctx.upload.id, numbers)
    }
    for nameless, neighbour in pairs:
        own_texts, neighbour_texts = texts[nameless.number], texts[neighbour.number]
        if nameless.parent is None or all(
            neighbour_texts[column] in own_texts[column:]
            for column in columns
            if column < len(neighbour_texts)
        ):
            yield nameless, neighbour


def _parent_values(row: Any) -> dict[str, str]:
    """Return the values that a staged row has for its parent's fields."""
    return ParentPlan.load(row.dependencies).filled if row.dependencies else {}


def _naming_fields(ctx: UploadContext) -> list[str]:
    assert ctx.binding.parent is not None
    return [ctx.binding.parent.lookup, *ctx.binding.file_fields_of(ctx.binding.parent.lookup)]


def _zeros_by_row(ctx: UploadContext) -> "array[int]":
    """Return an array of zeros, to be indexed by row number. It is far smaller than a dict."""
    return array("i", [0]) * (parent_queries.last_row(ctx.connection, ctx.upload.id) + 1)
