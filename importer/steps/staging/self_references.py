"""Rows that name other rows of the same file, such as a person and their manager.

A row is stranded, and so invalid, if the row that it names will not be imported. That can strand the rows
that name it in turn, so this is worked out for the whole file, in memory.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.messages import Message, joined, lowered
from importer.reading.cells import text_of
from importer.schema.problems import Problem
from importer.schema.row import Row
from importer.steps.converting.field_cells import Lines, cells_for
from importer.steps.converting.lookup_problems import did_you_mean, may_suggest
from importer.steps.runtime.upload_work import Run
from importer.store import problems, repeats
from importer.store import rows as row_store
from importer.targets.foreign_keys import ForeignKey
from importer.targets.related import Unresolved

Name = tuple[str, str]  # a lookup's or foreign key's field, and a folded name


def self_lookups(run: Run) -> dict[str, str]:
    """Each lookup that may name a row of the file, and the field that names rows."""
    names = (name for name in run.fields if name in run.related)
    return {name: by for name in names if (by := run.binding.finds_in_file(name))}


def are_possible(run: Run) -> bool:
    lookups = any(map(run.binding.finds_in_file, run.binding.relations))
    return lookups or any(key.finds_in_file for key in run.foreign_keys)


def of_rows(
    run: Run,
    rows: list[Row],
    lines: Lines,
    plans: list[str],
    changed: Mapping[int, Any],
    awaiting: Mapping[ForeignKey, list[int]],
) -> list[str | None]:
    """For each row, as JSON: the names that it gives, and the names that it wants."""
    lookups = self_lookups(run)
    if not (lookups or awaiting):
        return [None] * len(rows)
    texts = {name: cells_for(run.upload.mapping, name, lines) for name in lookups}
    values = [row.values for row in rows]
    by_key = {key: (key.given(values), key.wanted(values), set(waiting)) for key, waiting in awaiting.items()}
    tied: list[str | None] = []
    for position, (row, plan) in enumerate(zip(rows, plans, strict=True)):
        gives, wants = [], []
        for name, by in lookups.items():
            related, value = run.related[name], row.values[name]
            if row.values.get(by) is not None and (plan == "create" or by in changed.get(position, ())):
                gives.append((name, related.fold(row.values[by])))
            if isinstance(value, Unresolved):
                wants.append((name, value.folded, value.name, False))
            elif value is not None and (plan == "create" or name in changed.get(position, ())):
                text = text_of(texts[name][position]).strip()
                wants.append((name, related.fold_name(text), text, True))
        for key, (given, wanted, waiting) in by_key.items():
            is_new = plan == "create" or not changed.get(position, {}).keys().isdisjoint(key.named.values())
            if is_new and (own := given[position]) is not None:
                gives.append((key.pointers[0], own))
            if position in waiting:
                wants.append((key.pointers[0], wanted[position] or "", key.shown(row.values), False))
        tied.append(None if plan == "invalid" else orjson.dumps((gives, wants)).decode())
    return tied


@dataclass(slots=True)
class _Tied:
    key: str | int
    gives: list[Name]
    wants: list[tuple[Name, str, bool]]  # with its text, and whether a stored record has that name


def settle(run: Run, connection: Connection) -> None:
    stored = repeats.tied(connection, run.upload.id)
    alive = {}
    for row in reversed(stored) if run.upload.choices.last_wins else stored:
        if row.ties and not row.left_out:
            gives, wants = orjson.loads(row.ties)
            wanted = [((field, name), text, known) for field, name, text, known in wants]
            alive[row.number] = _Tied(row.key or row.number, [(field, name) for field, name in gives], wanted)
    stranded = _strand(run, alive)
    # A row that is left out keeps no verdict that depends on other rows.
    flipped = [
        (row.number, not row.stranded, None) for row in stored if row.stranded != (row.number in stranded)
    ]
    row_store.update(connection, run.upload.id, ["stranded", "repeats"], flipped)
    row_store.rebucket(connection, run.upload.id, [number for number, *_ in flipped])
    problems.clear_from(connection, run.upload.id, problems.OF_THE_FILE)
    found: list[tuple[int, Sequence[Problem]]] = [(number, [stranded[number]]) for number in sorted(stranded)]
    problems.append(connection, run.upload.id, found, first_position=problems.OF_THE_FILE)


def _strand(run: Run, alive: dict[int, _Tied]) -> dict[int, Problem]:
    """`alive` is in winning order."""
    givers = Counter(name for row in alive.values() for name in row.gives)
    wanters: defaultdict[Name, list[tuple[int, str]]] = defaultdict(list)
    for number, row in alive.items():
        for name, text, known in row.wants:
            if not known:
                wanters[name].append((number, text))
    stranded: dict[int, Problem] = {}
    doomed = [
        (number, name, text, 0) for name, rows in wanters.items() if not givers[name] for number, text in rows
    ]
    while True:
        while doomed:
            number, name, text, matches = doomed.pop()
            if number in alive:
                stranded[number] = _problem(run, name[0], text, matches)
                for given in alive.pop(number).gives:
                    givers[given] -= 1
                    if not givers[given]:
                        doomed += [(wanter, given, said, 0) for wanter, said in wanters[given]]
        # Only now is it known which row wins each key, and a repeat gives no name.
        winners = {row.key: row for row in reversed(alive.values())}
        given_by = Counter(name for row in winners.values() for name in row.gives)
        for number, row in alive.items():
            for name, text, known in row.wants:
                if given_by[name] + known != 1:
                    doomed.append((number, name, text, given_by[name] + known))
        if not doomed:
            return stranded


def _problem(run: Run, field: str, text: str, matches: int) -> Problem:
    label, shown = lowered(run.binding.field(field).label), text[:80]
    if matches:
        message = Message(
            "'{name}' matches {count} records and rows, so it cannot say which {label} is meant.",
            name=shown,
            count=matches,
            label=label,
        )
        return Problem("ambiguous", message, field, text)
    near = run.related[field].nearest(text) if field in run.related and may_suggest(run, field) else ""
    said = Message("No record, and no valid row of this file, is '{name}'.", name=shown)
    cure = did_you_mean(near) or Message("Check the spelling, or mend that row.")
    return Problem("not_found", joined([said, cure]), field, text, near)
