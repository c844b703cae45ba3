"""Group a file's rows by parent, so that the rows of one parent are all valid or all held back."""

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
from importer.db.rows import ParentPlan, current_cells
from importer.errors import Refused
from importer.fields.problems import DISAGREES, HELD_BACK, Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import cells_for
from importer.mapping.options import Reading
from importer.parents import queries as parent_queries
from importer.parents.names import parent_noun
from importer.profiles.matching import pinned_in
from importer.sync.missing_records import Transaction
from importer.text import quoted
from importer.uploads.context import UploadContext
from importer.uploads.upload import Group, Tally

# Find the parents that a line may belong to when its parent's name is blank or cannot be read.
#
# Exports list an order's lines together, so the candidates are the nearest named rows above and below it.
# Importing such an order without that line would leave it incomplete.

Pair = tuple[Any, Any]  # a nameless line, and a named row beside it


class Damage(IntEnum):
    """Why a line's parent is not known, from the least damage to the most."""

    NAME = 1  # the name is blank, unreadable or in doubt, but the other cells can be trusted
    SHIFTED = 2  # a separator inside a value may have pushed the name into a later column
    ROW = 3  # the whole row is in one cell, or the file stops in the middle of it


_DAMAGE = {"stray_cell": Damage.SHIFTED, "wrapped_row": Damage.ROW, "cut_off_row": Damage.ROW}


def by_row(ctx: UploadContext) -> "array[int]":
    """Make a table with one number for each row of the file, which is far smaller than a dict."""
    return array("i", [0]) * (parent_queries.last_row(ctx.connection, ctx.upload.id) + 1)


def _naming_fields(ctx: UploadContext) -> list[str]:
    assert ctx.binding.parent is not None
    return [ctx.binding.parent.lookup, *ctx.binding.parts_of(ctx.binding.parent.lookup)]


def were_possible(ctx: UploadContext) -> bool:
    """Say whether the file may have had such a line when its problems were last counted."""
    fields = _naming_fields(ctx)
    return any(group.field in fields or group.code in _DAMAGE for group in ctx.upload.tally.groups)


def with_neighbours(ctx: UploadContext) -> Iterator[tuple[int, Any]]:
    """Yield each nameless line's number with each named row beside it whose parent it could share."""
    if (damage := _damage_by_row(ctx)) is None:
        return
    pairs = _beside_named_rows(ctx, damage)
    while batch := list(islice(pairs, ctx.batch_rows)):
        by_damage = defaultdict(list)
        for line, neighbour in batch:
            by_damage[damage[line.number]].append((line, neighbour))
        for line, neighbour in (
            *_agreeing(ctx, by_damage[Damage.NAME]),
            *_named_further_right(ctx, by_damage[Damage.SHIFTED]),
            *by_damage[Damage.ROW],
        ):
            yield line.number, neighbour


def _damage_by_row(ctx: UploadContext) -> "array[int] | None":
    """Give each row's `Damage`, or 0. Returns None if no row has any."""
    damage, found = by_row(ctx), False
    for number, code in parent_queries.nameless(
        ctx.connection, ctx.upload.id, _naming_fields(ctx), list(_DAMAGE)
    ):
        damage[number], found = max(damage[number], _DAMAGE.get(code, Damage.NAME)), True
    return damage if found else None


def _beside_named_rows(ctx: UploadContext, damage: "array[int]") -> Iterator[Pair]:
    for upwards in (False, True):
        neighbour = None
        for row in parent_queries.in_file_order(ctx.connection, ctx.upload.id, reverse=upwards):
            if not damage[row.number]:
                neighbour = neighbour if row.parent is None else row
            elif neighbour:
                yield row, neighbour


def _agreeing(ctx: UploadContext, pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Keep the pairs that do not give different values for a field of the parent, such as its customer."""
    parents = {neighbour.parent for line, neighbour in pairs if _said(line)}
    said: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for member in parent_queries.members(ctx.connection, ctx.upload.id, parents) if parents else ():
        said[member.parent] |= _said(member)
    for line, neighbour in pairs:
        if all(said[neighbour.parent].get(name, value) == value for name, value in _said(line).items()):
            yield line, neighbour


def _named_further_right(ctx: UploadContext, pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Keep the pairs in which the line has no name, or has its neighbour's in that column or a later one."""
    sources = ctx.upload.mapping.sources
    columns = [column for name in _naming_fields(ctx) for column in sources.get(name, ())]
    numbers = {row.number for pair in pairs for row in pair}
    texts = {
        row.number: [text_of(cell).strip().lower() for cell in row_store.current_cells(row.cells, row.edits)]
        for row in row_store.numbered(ctx.connection, ctx.upload.id, numbers)
    }
    for line, neighbour in pairs:
        own, named = texts[line.number], texts[neighbour.number]
        if line.parent is None or all(named[at] in own[at:] for at in columns if at < len(named)):
            yield line, neighbour


def _said(row: Any) -> dict[str, str]:
    """Give the values that a stored row has for its parent's fields."""
    return ParentPlan.load(row.dependencies).filled if row.dependencies else {}


# The rows of one parent stand or fall together, wherever they are in the file.

MOST_LINES = 50_000  # of one parent, which are written in one transaction


class TooManyLines(Refused):
    pass


class Cause(IntEnum):
    NONE = 0
    OTHER_ROW = 1
    DISAGREES = 2
    LACKS = 3
    NAMELESS_ROW = 4
    SKIPPED_ROW = 5


# Four numbers, so that a file in which every row is held back takes little memory.
Verdict = tuple[int, int, int, int]  # a row's number, its Cause, the other row, and the field by its position


def settle(ctx: UploadContext, transaction: Transaction, parents: Collection[str] | None) -> bool:
    """Bring these families up to date, or all. Says whether any row was held back or let go."""
    assert ctx.binding.parent is not None
    fields = ctx.binding.parent.fields
    required = [name for name in fields if ctx.binding.parent.binding.fields[name].required]
    group_starts, verdicts, nameless = array("i"), array("i"), _nameless_beside(ctx)
    if nameless or were_possible(ctx):  # a change to one row can then affect its neighbours
        parents = None
    skips_hidden = _skips_hidden_rows(ctx.upload.reading)
    for _, members in groupby(
        parent_queries.members(ctx.connection, ctx.upload.id, parents), attrgetter("parent")
    ):
        row_group = list(islice(members, MOST_LINES + 1))
        first = row_group[0].number
        if len(row_group) > MOST_LINES:
            raise _too_many(ctx, first)
        held = _held_back([row for row in row_group if not row.left_out], fields, required)
        if skips_hidden and not held:
            held = _held_by_skipped(row_group, fields)
        if nameless and not held:
            held = _held_by_nameless(row_group, nameless)
        for row in row_group:
            if row.group_start != first:
                group_starts.extend((row.number, first))
            if row.number in held or row.blocked:
                verdicts.extend(held.get(row.number) or (row.number, Cause.NONE, 0, 0))
    for batch in _batches(group_starts, 2, ctx.batch_rows):
        with transaction() as connection:
            row_store.update(connection, ctx.upload.id, ["group_start"], batch)
    for batch in _batches(verdicts, 4, ctx.batch_rows):
        with transaction() as connection:
            _save(ctx, connection, batch, fields)
    return bool(verdicts)


def _skips_hidden_rows(reading: Reading) -> bool:
    return "skip" in (reading.hidden_rows, *(profile.hidden_rows for profile in pinned_in(reading)))


def _held_by_skipped(row_group: Sequence[parent_queries.Member], fields: list[str]) -> dict[int, Verdict]:
    """Hold back a parent that would lose a value of its own, which only a left-out row has."""
    staying = [row for row in row_group if not row.left_out]
    if len(staying) in (0, len(row_group)) or any(row.plan == "invalid" for row in staying):
        return {}
    first, said = (
        staying[0].number,
        {name for row in staying for name in ParentPlan.load(row.dependencies).filled},
    )
    for skipped in (row for row in row_group if row.left_out):
        plan, filled = ParentPlan.load(skipped.dependencies)
        if plan != "keep" and (
            lost := [at for at, name in enumerate(fields) if name in filled.keys() - said]
        ):
            held: dict[int, Verdict] = {
                row.number: (row.number, Cause.OTHER_ROW, first, 0) for row in staying
            }
            return held | {first: (first, Cause.SKIPPED_ROW, skipped.number, lost[0])}
    return {}


def _nameless_beside(ctx: UploadContext) -> "array[int] | None":
    """Give, for each row, the number of a nameless line beside it or 0. None if no row has one."""
    beside = None
    for number, neighbour in with_neighbours(ctx):
        beside = beside or by_row(ctx)
        beside[neighbour.number] = beside[neighbour.number] or number
    return beside


def _held_by_nameless(
    row_group: Sequence[parent_queries.Member], nameless: "array[int]"
) -> dict[int, Verdict]:
    culprit = next(filter(None, (nameless[row.number] for row in row_group)), None)
    return {
        row.number: (row.number, Cause.NAMELESS_ROW, culprit, 0)
        for row in row_group
        if culprit and not row.left_out and row.plan != "invalid"
    }


def rows_at_fault(ctx: UploadContext, group: Group) -> "array[int]":
    """List the rows that hold back a group of good rows: their parents' bad lines, and nameless ones."""
    connection, upload_id = ctx.connection, ctx.upload.id
    is_held, is_chosen, is_at_fault = (by_row(ctx) for _ in range(3))
    for number, name in parent_queries.held_back(connection, upload_id):
        is_held[number] = 1
        is_chosen[number] = name not in group.besides if group.value is None else name == group.value
    for row in parent_queries.in_file_order(connection, upload_id):
        if is_held[row.number] and is_chosen[row.number]:
            is_chosen[row.group_start] = 1  # which then stands for the whole parent
    for row in parent_queries.in_file_order(connection, upload_id):
        is_at_fault[row.number] = (
            row.bucket == "invalid" and is_chosen[row.group_start] and not is_held[row.number]
        )
    for number, neighbour in with_neighbours(ctx):
        is_at_fault[number] |= is_chosen[neighbour.group_start]
    return array("i", compress(range(len(is_at_fault)), is_at_fault))


def aimed_at_fault(ctx: UploadContext, group: Group) -> Group:
    """Give a held-back group the count and span of its `rows_at_fault`, on which "Leave out" then acts."""
    if group.code != HELD_BACK or not (numbers := rows_at_fault(ctx, group)):
        return group
    return replace(group, count=len(numbers), first=numbers[0], last=numbers[-1])


def add_to_tally(ctx: UploadContext, tally: Tally) -> None:
    """Count the parents, and the changes to their fields by parent and not by row."""
    assert ctx.binding.parent is not None
    tally.parents = parent_queries.count(ctx.connection, ctx.upload.id)
    if tally.parents["update"]:
        tally.changed.update(
            parent_queries.count_changes(ctx.connection, ctx.upload.id, ctx.binding.parent.fields)
        )


def _batches(numbers: "array[int]", width: int, size: int) -> Iterator[list[Any]]:
    for start in range(0, len(numbers), width * size):
        yield sorted(zip(*[iter(numbers[start : start + width * size])] * width, strict=True))


def _held_back(
    row_group: Sequence[parent_queries.Member], fields: list[str], required: list[str]
) -> dict[int, Verdict]:
    tied = {
        dependencies: ParentPlan.load(dependencies)
        for dependencies in {row.dependencies for row in row_group}
    }
    invalid = [row.number for row in row_group if row.plan == "invalid"]
    says = {dependencies: filled for dependencies, (_, filled) in tied.items()}
    if len(tied) == 1 and not invalid and says[row_group[0].dependencies].keys() >= set(required):
        return {}
    held: dict[int, Verdict] = {}
    for at, name in enumerate(fields) if len(tied) > 1 else ():
        saying = {
            row.number: says[row.dependencies][name] for row in row_group if name in says[row.dependencies]
        }
        first, said = next(iter(saying.items()), (0, None))
        if other := next((number for number, text in saying.items() if text != said), None):
            for number, text in saying.items():
                held.setdefault(number, (number, Cause.DISAGREES, other if text == said else first, at))
    if not (held or invalid) and any(plan == "create" for plan, _ in tied.values()):
        for name in required:
            if not any(name in filled for filled in says.values()):
                held.setdefault(first := row_group[0].number, (first, Cause.LACKS, 0, fields.index(name)))
    if culprit := min([*held, *invalid], default=None):
        for row in row_group:
            if row.plan != "invalid":
                held.setdefault(row.number, (row.number, Cause.OTHER_ROW, culprit, 0))
    return held


def _save(ctx: UploadContext, connection: Connection, verdicts: Sequence[Verdict], fields: list[str]) -> None:
    upload_id, numbers = ctx.upload.id, [number for number, *_ in verdicts]
    marks = [(number, cause != Cause.NONE, None) for number, cause, *_ in verdicts]
    row_store.update(connection, upload_id, ["blocked", "repeats"], marks)
    row_store.rebucket(connection, upload_id, numbers)
    problems.clear(connection, upload_id, numbers, problems.OF_THE_FILE)
    lines = [
        current_cells(row.cells, row.edits) for row in row_store.numbered(connection, upload_id, numbers)
    ]
    found = [
        (number, [_problem(ctx, Cause(cause), other, fields[at] if fields else "", line)])
        for (number, cause, other, at), line in zip(verdicts, lines, strict=True)
        if cause != Cause.NONE
    ]
    problems.append(connection, upload_id, found, first_position=problems.OF_THE_FILE)


def _problem(ctx: UploadContext, cause: Cause, other: int, field: str, line: Any) -> Problem:
    assert ctx.binding.parent is not None

    def text(name: str) -> str:
        return ", ".join(
            filter(
                None,
                (
                    text_of(cells_for(ctx.upload.mapping, part, [line])[0]).strip()
                    for part in ctx.binding.parts_of(name)
                ),
            )
        )

    name = text(ctx.binding.parent.lookup)
    parent = {"parent": parent_noun(ctx), "name": name[:80]}
    if cause is Cause.OTHER_ROW:
        said = Message(
            "The {parent} '{name}' has a problem in row {row}. Mend that row, or leave it out.",
            row=other,
            **parent,
        )
        return Problem(HELD_BACK, said, "", name)
    if cause is Cause.NAMELESS_ROW:
        said = Message(
            "Row {row} names no {parent} that can be read, and may belong to '{name}'. "
            "Mend that row, or leave it out.",
            row=other,
            **parent,
        )
        return Problem(HELD_BACK, said, "", name)
    label = ctx.binding.fields[field].label
    if cause is Cause.SKIPPED_ROW:
        said = Message(
            "Row {row} is left out, and no other row of the {parent} '{name}' has {label}. "
            "Bring that row back, or fill it in here.",
            row=other,
            label=label,
            **parent,
        )
        return Problem("required", said, field)
    if cause is Cause.LACKS:
        said = Message(
            "The {parent} '{name}' is new, so {label} is required. Fill it in on one of its rows.",
            label=label,
            **parent,
        )
        return Problem("required", said, field)
    said = Message(
        "{value} differs from row {row} of the {parent} '{name}'. Make both the same, or clear one.",
        value=quoted(text(field)),  # which shows a no-break space
        row=other,
        **parent,
    )
    return Problem(DISAGREES, said, field, text(field))


def _too_many(ctx: UploadContext, row: int) -> TooManyLines:
    return TooManyLines(
        Message(
            "The {parent} in row {row} has more than {most:,} rows, which is the most that one may have.",
            parent=parent_noun(ctx),
            row=row,
            most=MOST_LINES,
        )
    )
