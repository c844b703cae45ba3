"""Validate rows that name other rows of the same file, such as a person and their manager.

A row is blocked, and so invalid, if the row that it names will not be imported. That can block the rows that
name it in turn, so this is worked out for the whole file. `lookups.name_store` holds the names, and
`lookups.name_graph` follows them.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from importer.db import problems
from importer.db import rows as row_store
from importer.db.row_types import Plan, References, WantedName
from importer.fields.problems import Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.name_graph import CIRCLE
from importer.lookups.name_store import Finding, NameStore, NewParent, Reason
from importer.lookups.problems import did_you_mean, unresolved_problem
from importer.lookups.queries import naming_rows
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines, cells_for
from importer.resources.resource import Row
from importer.services import Transaction
from importer.source_ids.declaration import SOURCE_ID
from importer.uploads.context import UploadContext

_ROWS_PER_TRANSACTION = 1000  # fewer than a batch, because a problem takes far more memory than a row
_CHECK_SPELLING = Message("Check the spelling, or mend that row.")
_CIRCLE = Message("The rows that this one is under name each other in a circle. Mend one of them.")


def are_possible(ctx: UploadContext) -> bool:
    """Return whether a lookup or a foreign key of the resource can name another row of the file."""
    lookups = any(map(ctx.binding.self_reference_field, ctx.binding.relations))
    # Another worker may have validated the rows, so this one cannot know which fields a transform has filled.
    fields = [*ctx.record_fields, *ctx.binding.columns] if ctx.resource.transform else ctx.record_fields
    keys = ctx.target.foreign_keys(list(dict.fromkeys(fields))) if ctx.target else []
    return lookups or any(key.may_refer_within_file for key in keys)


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
    newly_linked = {name: _with_new_source_ids(ctx, name, rows) for name in lookups}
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
                plan in ("create", "invalid")
                or naming_field in changed.get(position, ())
                or (position in newly_linked[name] and plan != "exists")
            ):
                gives.append((name, related.fold(row.values[naming_field])))
            if isinstance(value, Unresolved) and value.is_in_earlier_part:
                continue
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


def _with_new_source_ids(ctx: UploadContext, name: str, rows: Sequence[Row]) -> set[int]:
    """Return the positions of the rows whose source id a lookup cannot find yet, if it is by source id."""
    if not ctx.related[name].relation.is_by_source_id:
        return set()
    source_ids = [row.values[SOURCE_ID] for row in rows]
    ids = ctx.related[name].find(set(source_ids) - {None})
    return {position for position, text in enumerate(source_ids) if isinstance(ids.get(text), Unresolved)}


def finalise(ctx: UploadContext, transaction: Transaction) -> None:
    """Work out which rows of the file are blocked, and store that with their problems."""

    @lru_cache(ctx.batch_rows)
    def describe(parent: NewParent) -> Problem:
        return unresolved_problem(ctx, parent.field, Unresolved(parent.folded, parent.text))

    with closing(NameStore(ctx.binding.tree_lookups)) as store:
        # In this order, the first row with a key is the one that wins it.
        for rows in naming_rows(
            ctx.connection, ctx.upload.id, ctx.batch_rows, reverse=ctx.upload.choices.last_wins
        ):
            store.add(rows)
        _find_faults(ctx, store, describe)
        # Only so many names get a suggestion. Ask for the misspelt names first, and then for the names of the
        # rows that they block.
        for field, text in store.names_not_found():
            _nearest(ctx, field, text)
        with transaction() as connection:
            problems.clear_from(connection, ctx.upload.id, problems.FIRST_CROSS_ROW_POSITION)
        findings = store.findings()
        while batch := list(islice(findings, min(ctx.batch_rows, _ROWS_PER_TRANSACTION))):
            row_problems = [_problems_of(ctx, finding, describe) for finding in batch]
            with transaction() as connection:
                _save(connection, ctx.upload.id, batch, row_problems)


def _find_faults(ctx: UploadContext, store: NameStore, describe: Callable[[NewParent], Problem]) -> None:
    """Add the rows' faults to the store. A parent that a lookup can create is no fault."""
    for name in ctx.binding.tree_lookups:
        if ctx.related[name].relation.lookup.create:
            store.leave_parents_to_lookup(name)
    graph = store.build_graph()
    for row, parent in store.new_parents():
        if not describe(parent).warning:
            graph.block(row)
    store.add_faults(graph.faults())


def _problems_of(
    ctx: UploadContext, finding: Finding, describe: Callable[[NewParent], Problem]
) -> list[Problem]:
    """Return the one error that blocks a row, or else a warning for each parent that will be created."""
    if finding.reason:
        return [_problem(ctx, finding.reason)]
    of_parents = list(map(describe, finding.new_parents))
    return [problem for problem in of_parents if not problem.warning][-1:] or of_parents


def _save(
    connection: Connection, upload_id: int, findings: Sequence[Finding], row_problems: Sequence[list[Problem]]
) -> None:
    """Store these rows' problems. Block the rows that have an error, and release the others."""
    changes, problems_by_row = [], []
    for finding, of_row in zip(findings, row_problems, strict=True):
        problems_by_row.append((finding.number, of_row))
        if (is_blocked := any(not problem.warning for problem in of_row)) != finding.was_blocked:
            changes.append((finding.number, is_blocked, None))
    row_store.update(connection, upload_id, ["blocked", "repeats"], changes)
    row_store.update_buckets(connection, upload_id, [number for number, *_ in changes])
    problems.append(connection, upload_id, problems_by_row, first_position=problems.FIRST_CROSS_ROW_POSITION)


def _nearest(ctx: UploadContext, field: str, text: str) -> str:
    """Return the stored name to suggest for a name that was not found, or a blank."""
    return ctx.related[field].nearest(text) if field in ctx.related and ctx.resource.show_records else ""


def _problem(ctx: UploadContext, reason: Reason) -> Problem:
    """Return the problem of a name that leads into a circle, or means several records and rows, or none."""
    field, text, matches = reason
    if matches == CIRCLE:
        return Problem("circular", _CIRCLE, field, text)
    if matches:
        message = Message(
            "'{name}' matches {count} records and rows, so it cannot say which {label} is meant.",
            name=text[:80],
            count=matches,
            label=lowered(ctx.binding.field(field).label),
        )
        return Problem("ambiguous", message, field, text)
    nearest = _nearest(ctx, field, text)
    message = Message("No record, and no valid row of this file, is '{name}'.", name=text[:80])
    cure = did_you_mean(nearest, _CHECK_SPELLING) or _CHECK_SPELLING
    return Problem("not_found", joined([message, cure]), field, text, nearest)
