"""Rows that name other rows of the same file, such as a person and their manager.

A row is stranded, and so invalid, if the row that it names will not be imported. That can strand the rows
that name it in turn, so this is worked out for the whole file, in memory.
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
from importer.lookups.problems import did_you_mean, problem_of
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines, cells_for
from importer.resources.resource import Row
from importer.uploads.context import UploadContext


def self_lookups(ctx: UploadContext) -> dict[str, str]:
    """Each lookup that may name a row of the file, and the field that names rows."""
    names = (name for name in ctx.fields if name in ctx.related)
    return {name: by for name in names if (by := ctx.binding.finds_in_file(name))}


def are_possible(ctx: UploadContext) -> bool:
    lookups = any(map(ctx.binding.finds_in_file, ctx.binding.relations))
    return lookups or any(key.finds_in_file for key in ctx.foreign_keys)


def of_rows(
    ctx: UploadContext,
    rows: list[Row],
    lines: Lines,
    plans: Sequence[Plan],
    changed: Mapping[int, Any],
    awaiting: Mapping[ForeignKey, list[int]],
) -> list[str | None]:
    """For each row, as JSON: the names that it gives, and the names that it wants."""
    lookups = self_lookups(ctx)
    if not (lookups or awaiting):
        return [None] * len(rows)
    texts = {name: cells_for(ctx.upload.mapping, name, lines) for name in lookups}
    values = [row.values for row in rows]
    by_key = {key: (key.given(values), key.wanted(values), set(waiting)) for key, waiting in awaiting.items()}
    tied: list[str | None] = []
    for position, (row, plan) in enumerate(zip(rows, plans, strict=True)):
        gives, wants = [], []
        for name, by in lookups.items():
            related, value = ctx.related[name], row.values[name]
            if row.values.get(by) is not None and (
                plan in ("create", "invalid") or by in changed.get(position, ())
            ):
                gives.append((name, related.fold(row.values[by])))
            if isinstance(value, Unresolved):
                wants.append(WantedName((name, value.folded), value.name, False))
            elif value is not None and (plan == "create" or name in changed.get(position, ())):
                text = text_of(texts[name][position]).strip()
                wants.append(WantedName((name, related.fold_name(text)), text, True))
        for key, (given, wanted, waiting) in by_key.items():
            is_new = plan == "create" or not changed.get(position, {}).keys().isdisjoint(key.named.values())
            if is_new and (own := given[position]) is not None:
                gives.append((key.pointers[0], own))
            if position in waiting:
                wants.append(
                    WantedName((key.pointers[0], wanted[position] or ""), key.shown(row.values), False)
                )
        # An invalid row of a tree keeps its name, or a lookup would create a record in its place.
        tied.append(
            None if plan == "invalid" and not ctx.binding.tree_lookups else References(gives, wants).dump()
        )
    return tied


@dataclass(slots=True)
class _Tied:
    key: str | int
    gives: list[RowName]
    wants: list[WantedName]


def settle(ctx: UploadContext, connection: Connection) -> None:
    stored = row_store.tied(connection, ctx.upload.id)
    alive, offered = {}, set[RowName]()
    for row in reversed(stored) if ctx.upload.choices.last_wins else stored:
        gives, wants = References.load(row.dependencies) if row.dependencies else ([], [])
        offered.update(gives)
        if row.dependencies and row.plan != "invalid" and not row.left_out:
            alive[row.number] = _Tied(row.key or row.number, gives, wants)
    created = _create_parents(ctx, alive, offered)
    blocked = _strand(ctx, alive, {n: each[-1] for n, each in created.items() if not each[-1].warning})
    # A row that is left out keeps no verdict that depends on other rows.
    flipped = [
        (row.number, not row.blocked, None) for row in stored if row.blocked != (row.number in blocked)
    ]
    row_store.update(connection, ctx.upload.id, ["blocked", "repeats"], flipped)
    row_store.rebucket(connection, ctx.upload.id, [number for number, *_ in flipped])
    problems.clear_from(connection, ctx.upload.id, problems.OF_THE_FILE)
    found: dict[int, Sequence[Problem]] = created | {number: [each] for number, each in blocked.items()}
    problems.append(connection, ctx.upload.id, sorted(found.items()), first_position=problems.OF_THE_FILE)


def _create_parents(
    ctx: UploadContext, alive: dict[int, _Tied], offered: set[RowName]
) -> dict[int, Sequence[Problem]]:
    """Leave the parents that no row of a tree offers to a lookup that may create them.

    Those are taken out of the rows' wants. Give each such row's warnings, and last any name that is unfit.
    """
    creating = {name for name in ctx.binding.tree_lookups if ctx.related[name].relation.lookup.create}
    described = cache(lambda name, text: problem_of(ctx, name[0], Unresolved(name[1], text)))
    found: dict[int, Sequence[Problem]] = {}
    for number, row in alive.items() if creating else ():
        if new := [
            each for each in row.wants if each[0][0] in creating and not (each[2] or each[0] in offered)
        ]:
            row.wants = [each for each in row.wants if each not in new]
            found[number] = sorted(
                (described(name, text) for name, text, _ in new), key=lambda each: not each.warning
            )
    return found


def _strand(ctx: UploadContext, alive: dict[int, _Tied], doomed: dict[int, Problem]) -> dict[int, Problem]:
    """Give the rows that cannot be imported, starting with the `doomed`. `alive` is in winning order."""
    givers = Counter(name for row in alive.values() for name in row.gives)
    wanters: defaultdict[RowName, list[tuple[int, str]]] = defaultdict(list)
    for number, row in alive.items():
        for name, text, known in row.wants:
            if not known:
                wanters[name].append((number, text))

    def lacking(name: RowName) -> dict[int, Problem]:
        return {number: _problem(ctx, name[0], text, 0) for number, text in wanters[name] if number in alive}

    blocked: dict[int, Problem] = {}
    for name in [name for name in wanters if not givers[name]]:
        doomed |= lacking(name)
    while True:
        while doomed:
            number, blocked[number] = doomed.popitem()
            for given in alive.pop(number).gives:
                givers[given] -= 1
                if not givers[given]:
                    doomed |= {row: problem for row, problem in lacking(given).items() if row not in doomed}
        # Only now is it known which row wins each key, and a repeat gives no name.
        winners = {row.key: row for row in reversed(alive.values())}
        given_by = Counter(name for row in winners.values() for name in row.gives)
        for number, row in alive.items():
            for name, text, known in row.wants:
                if given_by[name] + known != 1:
                    doomed[number] = _problem(ctx, name[0], text, given_by[name] + known)
        if not (doomed := doomed or _without_a_root(ctx, alive)):
            return blocked


def _without_a_root(ctx: UploadContext, alive: dict[int, _Tied]) -> dict[int, Problem]:
    """Give the rows of a tree whose parents lead round in a circle, so that none could be written first."""
    lookups = ctx.binding.tree_lookups
    if not lookups:
        return {}
    needs = {
        number: {name: text for name, text, known in row.wants if name[0] in lookups and not known}
        for number, row in alive.items()
    }
    children: defaultdict[RowName, list[int]] = defaultdict(list)
    for number, names in needs.items():
        for name in names:
            children[name].append(number)
    ready = [number for number, names in needs.items() if not names]
    while ready:
        for name in alive[ready.pop()].gives:
            for child in children.pop(name, ()):
                del needs[child][name]
                ready += [] if needs[child] else [child]
    circle = Message("The rows that this one is under name each other in a circle. Mend one of them.")
    return {
        number: Problem("circular", circle, field, text)
        for number, names in needs.items()
        for (field, _), text in names.items()
    }


def _problem(ctx: UploadContext, field: str, text: str, matches: int) -> Problem:
    label, shown = lowered(ctx.binding.field(field).label), text[:80]
    if matches:
        message = Message(
            "'{name}' matches {count} records and rows, so it cannot say which {label} is meant.",
            name=shown,
            count=matches,
            label=label,
        )
        return Problem("ambiguous", message, field, text)
    near = ctx.related[field].nearest(text) if field in ctx.related and ctx.resource.show_records else ""
    said = Message("No record, and no valid row of this file, is '{name}'.", name=shown)
    cure = did_you_mean(near) or Message("Check the spelling, or mend that row.")
    return Problem("not_found", joined([said, cure]), field, text, near)
