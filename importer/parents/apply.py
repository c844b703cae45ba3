"""Recheck and write parents with their lines. A parent is written with all of its lines, or not at all."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from importer.db.backends.stored_values import plain
from importer.db.row_types import ParentPlan, RowToImport
from importer.i18n.messages import Message
from importer.lookups.related import Unresolved
from importer.parents import queries as parent_queries
from importer.parents.names import parent_noun
from importer.pipeline import match
from importer.pipeline.recheck import (
    Changes,
    OutcomeOverride,
    Recheck,
    Write,
    convert_staged_rows,
    lookup_record_gone,
    values_to_update,
)
from importer.pipeline.savepoints import write_isolating_failures
from importer.pipeline.write import NO_EFFECT, WriteResult, log_writes, write_records
from importer.resources.resource import Row
from importer.targets.errors import NOT_STORED, RowRefused
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Values
from importer.undo.log import UndoLog
from importer.uploads.context import UploadContext

_NEW_PARENT_PREFIX = ParentPlan.prefix("create")


@dataclass(slots=True, eq=False)
class RowGroup:
    """One parent, with its rows in this batch."""

    group_start: int  # the number of its first row
    parent: Any  # an id, an Unresolved, or None for a row that has no parent
    was_new: bool = False  # Review said that the parent would be created
    rows: list[Row] = field(default_factory=list)
    parent_values: Values = field(default_factory=dict)  # merged from all its rows
    parent_changes: Changes = field(default_factory=dict)  # as Review showed them
    lines: list[Write] = field(default_factory=list)
    parent_write: Write | None = None


class RowGroups:
    """Groups a batch's rows by parent, and does for the parents what `Recheck` does for the rows.

    The constructor only groups the rows, which needs no lock.
    """

    def __init__(self, ctx: UploadContext, staged: Sequence[RowToImport], recheck: Recheck) -> None:
        assert ctx.binding.parent and ctx.parent and ctx.parent.target
        self._ctx, self._parent_ctx, self._parent_target = ctx, ctx.parent, ctx.parent.target
        self._recheck, self.overrides = recheck, recheck.overrides
        self._lookup = ctx.binding.parent.lookup
        span = (staged[0].group_start, staged[-1].group_start) if staged else (0, 0)
        # Duplicate rows are not imported, but the values that they give for their parent count.
        duplicates = parent_queries.duplicate_rows(ctx.connection, ctx.upload.id, *span)
        duplicate_rows = convert_staged_rows(ctx, duplicates)
        self._parent_fields = [name for name in ctx.binding.parent.fields if name in ctx.supplied_fields]
        self._groups: dict[int, RowGroup] = {}  # by `group_start`
        # The updates for which Review showed a change to the parent: each row's index, by its number.
        self.rows_changing_parent: dict[int, int] = {}
        for index, (staged_row, row) in enumerate(zip(staged, recheck.rows, strict=True)):
            start = staged_row.group_start
            if (group := self._groups.get(start)) is None:
                group = self._groups[start] = RowGroup(start, row.values[self._lookup])
            group.rows.append(row)
            group.was_new = group.was_new or (staged_row.dependencies or "").startswith(_NEW_PARENT_PREFIX)
            self._merge_parent_values(group, row)
            changes = orjson.loads(staged_row.changes) if staged_row.changes else {}
            if shown := [name for name in self._parent_fields if name in changes]:
                codecs = self._parent_target.snapshots.codecs
                group.parent_changes |= {name: codecs[name].load(changes[name][0]) for name in shown}
                if staged_row.plan == "update":
                    self.rows_changing_parent[row.number] = index
        for staged_row, row in zip(duplicates, duplicate_rows, strict=True):
            if staged_row.group_start in self._groups:
                self._merge_parent_values(self._groups[staged_row.group_start], row)

    def _merge_parent_values(self, group: RowGroup, row: Row) -> None:
        """Take from a row the parent's values that earlier rows left blank."""
        for name in self._parent_fields:
            if group.parent_values.get(name) is None:
                group.parent_values[name] = row.values.get(name)

    def find_parents(self) -> None:
        """Look up the new parents again, which somebody may have created. Call this before matching lines."""
        new = [group for group in self._groups.values() if type(group.parent) is Unresolved]
        current = (
            self._ctx.related[self._lookup].lock_and_find([group.parent for group in new]) if new else {}
        )
        for group in new:
            parent = current[group.parent]
            if type(parent) is not Unresolved or parent.candidates != group.parent.candidates:
                group.parent = parent
                for row in group.rows:
                    row.values[self._lookup] = parent

    def groups_to_write(self, writes: Sequence[Write]) -> list[RowGroup]:
        """Recheck the parents, and return the groups that have something to write and no failed row."""
        write_of_row = {write.row.number: write for write in writes}
        records = self._lock_parent_records()
        for group in self._groups.values():
            plan = self._plan_parent(group, records.get(group.parent))
            group.parent_write = plan if isinstance(plan, Write) else None
            for row in group.rows:
                if write := write_of_row.get(row.number) or self._write_for_parent_only(group, row):
                    group.lines.append(write)
                if isinstance(plan, OutcomeOverride) and (write or row.number in self.rows_changing_parent):
                    self.overrides[row.number] = plan
        self._check_references()
        return [group for group in self._groups.values() if group.lines and not self._spread_failure(group)]

    def _check_references(self) -> None:
        """Recheck the lookups and foreign keys of the parents that are to be written."""
        planned = [
            (group, group.parent_write.values)
            for group in self._groups.values()
            if group.parent_write and group.lines
        ]
        if not self._ctx.related.keys().isdisjoint(self._parent_fields):
            writes = [
                Write(row, {name: row.values[name] for name in values})
                for group, values in planned
                for row in group.rows
            ]
            self._recheck.check_lookups(writes, self._parent_fields)
        for key in self._parent_ctx.foreign_keys:
            for index in key.missing_positions([values for _, values in planned]):
                group, _ = planned[index]
                self.overrides.fail(group.lines[0].row.number, key.problem(group.parent_values).message)

    def _lock_parent_records(self) -> dict[Any, Record]:
        """Read and lock, by id, the parents that are to change, and those that were new but exist now."""
        ids = [
            group.parent
            for group in self._groups.values()
            if type(group.parent) is not Unresolved and (group.parent_changes or group.was_new)
        ]
        column = self._ctx.related[self._lookup].relation.id
        return self._parent_target.records.by_value(column, ids, self._parent_fields, lock=True)

    def _plan_parent(self, group: RowGroup, record: Record | None) -> Write | OutcomeOverride | None:
        """Decide what to write to a group's parent. Return None if it needs no write."""
        ctx, target = self._ctx, self._parent_target
        row = Row(group.rows[0].number, group.parent_values)
        if type(group.parent) is Unresolved:
            if group.was_new:
                return Write(row, row.values)
            return lookup_record_gone(ctx, self._lookup, group.parent.name)
        if not (group.parent_changes or group.was_new):
            return None
        if record is None:
            return lookup_record_gone(ctx, self._lookup, self._parent_name(group))
        match.prefer_present_links(ctx, row, record.values)
        validated = target.apply_validators(row.values)[0] if target.has_validators else row.values
        if not group.was_new:
            values = values_to_update(self._parent_ctx, row, validated, record, group.parent_changes)
            if isinstance(values, OutcomeOverride):
                return values
            return Write(row, values, record) if values else None
        # Somebody has created the parent since Review. It will do if it has the values that the file gives.
        if not match.cell_difference(ctx, record.values, validated):
            return None
        reason = Message(
            "The {label} '{name}' was created after the review, with other values than these.",
            label=parent_noun(ctx),
            name=self._parent_name(group)[:80],
        )
        return OutcomeOverride("failed", reason)

    def _parent_name(self, group: RowGroup) -> str:
        return self._ctx.related[self._lookup].display([group.parent])[0]

    def _write_for_parent_only(self, group: RowGroup, row: Row) -> Write | None:
        """Return an empty write for a row that changes only its parent, so that the row counts as updated."""
        index = self.rows_changing_parent.get(row.number)
        if index is None or self.overrides.outcome_of(row.number) not in (None, "unchanged"):
            return None
        if group.parent_write is None:
            self.overrides[row.number] = OutcomeOverride("unchanged")
            return None
        self.overrides.pop(row.number, None)
        return Write(row, {}, self._recheck.matches[index][0])

    def _spread_failure(self, group: RowGroup) -> bool:
        """Fail the whole group if one of its rows has failed, and say whether that is so."""
        for row in group.rows if self.overrides else ():
            if self.overrides.outcome_of(row.number) == "failed":
                self.fail(group, row.number, self.overrides[row.number].reason)
                return True
        return False

    def fail(self, group: RowGroup, number: int, reason: str | None) -> None:
        """Fail one row for this reason, and the group's other lines because of that row."""
        self.overrides.fail(number, reason)
        label = parent_noun(self._ctx)
        message = Message(
            "Row {row} of the same {label} failed: {reason}",
            row=self._ctx.upload.file_row(number),
            label=label,
            reason=reason,
        )
        for line in group.lines:
            self.overrides.fail_unless_overridden(line.row.number, message)


class RowGroupWriter:
    """The `pipeline.apply.GroupWriter` for parents with their lines."""

    writes_in_row_order = True

    def __init__(
        self, ctx: UploadContext, row_groups: RowGroups, writes: Sequence[Write], undo_log: UndoLog
    ) -> None:
        assert ctx.parent
        self._ctx, self._row_groups = ctx, row_groups
        self.groups: Sequence[RowGroup] = row_groups.groups_to_write(writes)
        self._line_log = undo_log
        self._parent_log = undo_log.parents = UndoLog(ctx.parent.written_fields)
        self._parents: list[tuple[Write, Identity]] = []
        self._lines: list[tuple[Write, Identity]] = []

    def levels(self) -> Iterable[Sequence[RowGroup]]:
        return [self.groups]

    def write(self, groups: Sequence[RowGroup]) -> tuple[WriteResult, WriteResult]:
        return _write_row_groups(self._ctx, groups)

    def note_written(self, result: tuple[WriteResult, WriteResult]) -> None:
        parents, lines = result
        self._parents += parents.add_to_log(self._parent_log)
        self._lines += lines.add_to_log(self._line_log)

    def note_refused(self, group: RowGroup, reason: str) -> None:
        self._row_groups.fail(group, *_find_refused_line(self._ctx, group, reason))

    def is_failure(self, group: RowGroup) -> bool:
        return True

    def finish(self) -> None:
        ctx = self._ctx
        assert ctx.target and ctx.parent and ctx.parent.target
        log_writes(ctx, ctx.parent.target, self._parent_log, self._parents)
        updated_parents = {number for number, _, _ in self._parent_log.updated}
        lines_of_updated = [
            (line, group.lines[0].row.number)
            for group in self.groups
            if group.lines[0].row.number in updated_parents
            for line in group.lines
        ]
        self._line_log.through_parent = [
            (line.row.number, parent_number) for line, parent_number in lines_of_updated if not line.values
        ]
        # A row that changed its parent counts as updated, even if its own record stayed as it was.
        changed_parent = self._row_groups.rows_changing_parent.keys() & {
            line.row.number for line, _ in lines_of_updated
        }
        for number in log_writes(ctx, ctx.target, self._line_log, self._lines, changed_parent):
            self._row_groups.overrides[number] = NO_EFFECT


def _write_row_groups(ctx: UploadContext, groups: Sequence[RowGroup]) -> tuple[WriteResult, WriteResult]:
    """Write the parents, and then their lines, and return the two results in that order."""
    assert ctx.parent and ctx.binding.parent
    lookup, key = ctx.binding.parent.lookup, ctx.parent.binding.key
    writing = [group for group in groups if group.parent_write]
    new = [group for group in writing if type(group.parent) is Unresolved]
    new_keys = dict(
        zip(new, ctx.related[lookup].convert_names([group.parent.given for group in new]), strict=True)
    )
    parents = write_records(
        ctx.parent, [_parent_write(group, key, new_keys.get(group, ())) for group in writing]
    )
    created = [
        identity for group, identity in zip(writing, parents.identities, strict=True) if group in new_keys
    ]
    new_links = {group: {lookup: id} for group, id in zip(new, _referred_ids(ctx, created), strict=True)}
    lines = [
        Write(line.row, line.values | new_links[group], line.record)
        if lookup in line.values and group in new_links
        else line
        for group in groups
        for line in group.lines
    ]
    return parents, write_records(ctx, lines)


def _parent_write(group: RowGroup, key: Sequence[str], key_values: Sequence[Any]) -> Write:
    """Return the parent's write, under the number of its first line. Only a new parent has `key_values`."""
    assert group.parent_write
    values = group.parent_write.values | dict(zip(key, key_values, strict=False))
    return Write(Row(group.lines[0].row.number, values), values, group.parent_write.record)


def _referred_ids(ctx: UploadContext, identities: Sequence[Identity]) -> list[Any]:
    """Return each parent's value for the lines' foreign key, which need not refer to the primary key."""
    assert ctx.parent and ctx.parent.target and ctx.binding.parent
    records = ctx.parent.target.records.without_filters
    column = ctx.related[ctx.binding.parent.lookup].relation.id
    if set(records.identity) == {column}:
        return [plain(id) for (id,) in identities]
    matches = records.by_identity(identities, (), [column])
    if not all(matches):
        raise RowRefused(NOT_STORED)
    return [parents[0].extra[0] for parents in matches]


def _find_refused_line(ctx: UploadContext, group: RowGroup, reason: str) -> tuple[int, str]:
    """Find the row that caused a group's refusal, and return its number and the reason.

    This bisects for the fewest lines with which the group is refused. Every trial is rolled back.
    """
    reasons = {len(group.lines): reason}  # by the number of lines tried

    def is_refused(count: int) -> bool:
        trial, shortened = ctx.session.begin_nested(), replace(group, lines=group.lines[:count])
        (attempt,) = write_isolating_failures(ctx, [shortened], lambda groups: _write_row_groups(ctx, groups))
        trial.rollback()
        reasons[count] = attempt.refusal or ""
        return bool(attempt.refusal)

    count = bisect_left(range(1, len(group.lines)), True, key=is_refused) + 1
    return group.lines[count - 1].row.number, reasons[count]
