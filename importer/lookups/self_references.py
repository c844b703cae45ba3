"""Validate rows that name other rows of the same file, such as a person and their manager.

A row is blocked, and so invalid, if the row that it names will not be imported. That can block the rows that
name it in turn, so this is worked out for the whole file, in memory.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection

from importer.db import problems
from importer.db import rows as row_store
from importer.db.rows import Plan, References, RowName, WantedName
from importer.fields.problems import Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.problems import did_you_mean, unresolved_problem
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines, cells_for
from importer.resources.resource import Row
from importer.uploads.context import UploadContext


@dataclass(slots=True)
class _Candidate:
    """A row that will be imported, unless it turns out to be blocked."""

    key: str | int  # its number, if it has no key
    gives: list[RowName]
    wants: list[WantedName]


def are_possible(ctx: UploadContext) -> bool:
    """Return whether a lookup or a foreign key of the resource can name another row of the file."""
    lookups = any(map(ctx.binding.self_reference_field, ctx.binding.relations))
    return lookups or any(key.may_refer_within_file for key in ctx.foreign_keys)


def self_lookups(ctx: UploadContext) -> dict[str, str]:
    """Map each lookup that may name a row of the file to the field by which rows are named."""
    names = (name for name in ctx.record_fields if name in ctx.related)
    return {name: naming_field for name in names if (naming_field := ctx.binding.self_reference_field(name))}


def references_of(
    ctx: UploadContext,
    rows: list[Row],
    lines: Lines,
    plans: Sequence[Plan],
    changed: Mapping[int, Any],
    awaiting: Mapping[ForeignKey, list[int]],
) -> list[str | None]:
    """Return each row's `References`, as they are stored.

    `changed` holds the rows' differences from their records, by position. `awaiting` holds, for each foreign
    key, the positions of the rows whose value no stored record has.
    """
    lookups = self_lookups(ctx)
    if not (lookups or awaiting):
        return [None] * len(rows)
    texts = {name: cells_for(ctx.upload.mapping, name, lines) for name in lookups}
    values = [row.values for row in rows]
    by_key = {
        key: (key.own_keys(values), key.referenced_keys(values), set(waiting))
        for key, waiting in awaiting.items()
    }
    references: list[str | None] = []
    for position, (row, plan) in enumerate(zip(rows, plans, strict=True)):
        gives, wants = [], []
        for name, naming_field in lookups.items():
            related, value = ctx.related[name], row.values[name]
            if row.values.get(naming_field) is not None and (
                plan in ("create", "invalid") or naming_field in changed.get(position, ())
            ):
                gives.append((name, related.fold(row.values[naming_field])))
            if isinstance(value, Unresolved):
                wants.append(WantedName((name, value.folded), value.name, False))
            elif value is not None and (plan == "create" or name in changed.get(position, ())):
                text = text_of(texts[name][position]).strip()
                wants.append(WantedName((name, related.fold_name(text)), text, True))
        for key, (given_names, wanted_names, waiting) in by_key.items():
            is_new = plan == "create" or not changed.get(position, {}).keys().isdisjoint(
                key.referenced_fields.values()
            )
            if is_new and (own_name := given_names[position]) is not None:
                gives.append((key.referring_fields[0], own_name))
            if position in waiting:
                wants.append(
                    WantedName(
                        (key.referring_fields[0], wanted_names[position] or ""),
                        key.format_reference(row.values),
                        False,
                    )
                )
        # An invalid row of a tree keeps its name, or a lookup would create a record in its place.
        references.append(
            None if plan == "invalid" and not ctx.binding.tree_lookups else References(gives, wants).dump()
        )
    return references


def finalise(ctx: UploadContext, connection: Connection) -> None:
    """Work out which rows of the file are blocked, and store that with their problems."""
    stored = row_store.with_references(connection, ctx.upload.id)
    candidates, offered = {}, set[RowName]()
    # In this order, the first row with a key is the one that wins it.
    for row in reversed(stored) if ctx.upload.choices.last_wins else stored:
        gives, wants = References.load(row.dependencies) if row.dependencies else ([], [])
        offered.update(gives)
        # An invalid row has references if it is in a tree, or if it lost a unique value to another row.
        if row.dependencies and row.plan != "invalid" and not row.left_out:
            candidates[row.number] = _Candidate(row.key or row.number, gives, wants)
    new_parent_problems = _leave_parents_to_lookups(ctx, candidates, offered)
    unfit = {number: last for number, (*_, last) in new_parent_problems.items() if not last.warning}
    blocked = _find_blocked(ctx, candidates, unfit)
    # A row that is left out keeps no verdict that depends on other rows.
    changes = [
        (row.number, not row.blocked, None) for row in stored if row.blocked != (row.number in blocked)
    ]
    row_store.update(connection, ctx.upload.id, ["blocked", "repeats"], changes)
    row_store.update_buckets(connection, ctx.upload.id, [number for number, *_ in changes])
    problems.clear_from(connection, ctx.upload.id, problems.FIRST_CROSS_ROW_POSITION)
    problems_by_row: dict[int, Sequence[Problem]] = new_parent_problems | {
        number: [problem] for number, problem in blocked.items()
    }
    problems.append(
        connection,
        ctx.upload.id,
        sorted(problems_by_row.items()),
        first_position=problems.FIRST_CROSS_ROW_POSITION,
    )


def _leave_parents_to_lookups(
    ctx: UploadContext, candidates: dict[int, _Candidate], offered: set[RowName]
) -> dict[int, Sequence[Problem]]:
    """Leave the parents that no row of a tree offers to a lookup that may create them.

    Their names are removed from the rows' `wants`. Return each such row's problems: first the warnings that a
    record will be created, and last any error about a name that cannot be created.
    """
    creating = {name for name in ctx.binding.tree_lookups if ctx.related[name].relation.lookup.create}
    describe = cache(lambda name, text: unresolved_problem(ctx, name[0], Unresolved(name[1], text)))

    def is_new(wanted: WantedName) -> bool:
        field, _ = wanted.name
        return field in creating and not wanted.is_stored and wanted.name not in offered

    problems_by_row: dict[int, Sequence[Problem]] = {}
    for number, row in candidates.items() if creating else ():
        if new := [wanted for wanted in row.wants if is_new(wanted)]:
            row.wants = [wanted for wanted in row.wants if wanted not in new]
            problems_by_row[number] = sorted(
                (describe(name, text) for name, text, _ in new), key=lambda problem: not problem.warning
            )
    return problems_by_row


def _find_blocked(
    ctx: UploadContext, candidates: dict[int, _Candidate], to_block: dict[int, Problem]
) -> dict[int, Problem]:
    """Return the rows that cannot be imported, each with its problem, and remove them from `candidates`.

    `to_block` holds the rows that are known to be blocked at the start. In `candidates`, the row that wins a
    key comes before the rows that repeat it.
    """
    giver_counts = Counter(name for row in candidates.values() for name in row.gives)
    wanted_by: defaultdict[RowName, list[tuple[int, str]]] = defaultdict(list)
    for number, row in candidates.items():
        for name, text, is_stored in row.wants:
            if not is_stored:
                wanted_by[name].append((number, text))

    def rows_wanting(name: RowName) -> dict[int, Problem]:
        return {
            number: _problem(ctx, name[0], text, 0)
            for number, text in wanted_by[name]
            if number in candidates
        }

    blocked: dict[int, Problem] = {}
    for name in [name for name in wanted_by if not giver_counts[name]]:
        to_block |= rows_wanting(name)
    while True:
        while to_block:
            number, blocked[number] = to_block.popitem()
            for given_name in candidates.pop(number).gives:
                giver_counts[given_name] -= 1
                if not giver_counts[given_name]:
                    to_block |= {
                        row: problem
                        for row, problem in rows_wanting(given_name).items()
                        if row not in to_block
                    }
        # Only now is it known which row wins each key, and a duplicate row gives no name.
        winners = {row.key: row for row in reversed(candidates.values())}
        given_by = Counter(name for row in winners.values() for name in row.gives)
        for number, row in candidates.items():
            for name, text, is_stored in row.wants:
                if given_by[name] + is_stored != 1:
                    to_block[number] = _problem(ctx, name[0], text, given_by[name] + is_stored)
        if not (to_block := to_block or _find_circles(ctx, candidates)):
            return blocked


def _find_circles(ctx: UploadContext, candidates: dict[int, _Candidate]) -> dict[int, Problem]:
    """Return the rows of a tree whose parents lead round in a circle, so none could be written first."""
    lookups = ctx.binding.tree_lookups
    if not lookups:
        return {}
    needs = {
        number: {name: text for name, text, is_stored in row.wants if name[0] in lookups and not is_stored}
        for number, row in candidates.items()
    }
    children: defaultdict[RowName, list[int]] = defaultdict(list)
    for number, names in needs.items():
        for name in names:
            children[name].append(number)
    ready = [number for number, names in needs.items() if not names]
    while ready:
        for name in candidates[ready.pop()].gives:
            for child in children.pop(name, ()):
                del needs[child][name]
                if not needs[child]:
                    ready.append(child)
    circle = Message("The rows that this one is under name each other in a circle. Mend one of them.")
    return {
        number: Problem("circular", circle, field, text)
        for number, names in needs.items()
        for (field, _), text in names.items()
    }


def _problem(ctx: UploadContext, field: str, text: str, matches: int) -> Problem:
    """Return the problem of a name that means several records and rows, or none."""
    label, shown = lowered(ctx.binding.field(field).label), text[:80]
    if matches:
        message = Message(
            "'{name}' matches {count} records and rows, so it cannot say which {label} is meant.",
            name=shown,
            count=matches,
            label=label,
        )
        return Problem("ambiguous", message, field, text)
    nearest = ctx.related[field].nearest(text) if field in ctx.related and ctx.resource.show_records else ""
    message = Message("No record, and no valid row of this file, is '{name}'.", name=shown)
    cure = did_you_mean(nearest) or Message("Check the spelling, or mend that row.")
    return Problem("not_found", joined([message, cure]), field, text, nearest)
