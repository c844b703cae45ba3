"""Recheck and write parents with their lines. A parent is written with all of its lines, or not at all."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from importer.db.backends.stored_values import plain
from importer.db.rows import RowToImport
from importer.i18n.messages import Message
from importer.lookups.related import Unresolved
from importer.parents import queries as parent_queries
from importer.parents.names import parent_noun
from importer.pipeline import match
from importer.pipeline.recheck import OutcomeOverride, Recheck, Write, converted, gone_since, still_to_write
from importer.pipeline.savepoints import write_isolating_failures
from importer.pipeline.write import NO_EFFECT, Done, enter, write_records
from importer.resources.resource import Row
from importer.targets.errors import PASSED_OVER, RowRefused
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Values
from importer.undo.log import UndoLog
from importer.uploads.context import UploadContext

# A batch's rows by parent: whether what Review showed of each parent still holds, and what it is to get.

_NEW = parent_queries.start_of_dependencies("create")


@dataclass(slots=True, eq=False)
class RowGroup:
    group_start: int
    parent: Any  # an id, an Unresolved, or None for a row that has no parent
    was_new: bool = False  # in Review
    rows: list[Row] = field(default_factory=list)
    said: Values = field(default_factory=dict)  # of the parent, by all its rows
    changes: dict[str, Any] = field(default_factory=dict)  # that Review showed in the parent
    lines: list[Write] = field(default_factory=list)
    write: Write | None = None  # of the parent


class RowGroups:
    """Making one groups the rows, which needs no lock."""

    def __init__(self, ctx: UploadContext, stored: Sequence[RowToImport], recheck: Recheck) -> None:
        assert ctx.binding.parent and ctx.parent and ctx.parent.target
        self._ctx, self._of_parent, self._target = ctx, ctx.parent, ctx.parent.target
        self._recheck, self.overrides = recheck, recheck.overrides
        self._lookup = ctx.binding.parent.lookup
        span = (stored[0].group_start, stored[-1].group_start) if stored else (0, 0)
        repeated = parent_queries.duplicates(ctx.connection, ctx.upload.id, *span)
        speaking = converted(ctx, repeated)
        self._names = [name for name in ctx.binding.parent.fields if name in ctx.fed]
        self._row_groups: dict[int, RowGroup] = {}
        self.changing: dict[int, int] = {}  # rows that update, and show a change to their parent: by position
        for position, (kept, row) in enumerate(zip(stored, recheck.rows, strict=True)):
            group_start = kept.group_start
            if (row_group := self._row_groups.get(group_start)) is None:
                row_group = self._row_groups[group_start] = RowGroup(group_start, row.values[self._lookup])
            row_group.rows.append(row)
            row_group.was_new = row_group.was_new or (kept.dependencies or "").startswith(_NEW)
            self._hear(row_group, row)
            changes = orjson.loads(kept.changes) if kept.changes else {}
            if changes and (shown := {name: changes[name] for name in self._names if name in changes}):
                row_group.changes |= shown
                if kept.plan == "update":
                    self.changing[row.number] = position
        for kept, row in zip(repeated, speaking, strict=True):
            if kept.group_start in self._row_groups:
                self._hear(self._row_groups[kept.group_start], row)

    def _hear(self, row_group: RowGroup, row: Row) -> None:
        for name in self._names:
            if row_group.said.get(name) is None:
                row_group.said[name] = row.values.get(name)

    def find_parents(self) -> None:
        """Before the lines are matched: somebody may have made one of the new parents since."""
        new = [each for each in self._row_groups.values() if type(each.parent) is Unresolved]
        found = self._ctx.related[self._lookup].find_again([each.parent for each in new]) if new else {}
        for row_group in new:
            now = found[row_group.parent]
            if type(now) is not Unresolved or now.candidates != row_group.parent.candidates:
                row_group.parent = now
                for row in row_group.rows:
                    row.values[self._lookup] = now

    def due(self, writes: Sequence[Write]) -> list[RowGroup]:
        """Those that have something to write. Where one row cannot go, none of its family does."""
        ctx, overrides = self._ctx, self._recheck.overrides
        by_number = {each.row.number: each for each in writes}
        records = self._records()
        for row_group in self._row_groups.values():
            plan = self._plan(row_group, records.get(row_group.parent))
            row_group.write = plan if isinstance(plan, Write) else None
            for row in row_group.rows:
                if write := by_number.get(row.number) or self._for_the_parent_alone(row_group, row):
                    row_group.lines.append(write)
                if isinstance(plan, OutcomeOverride) and (write or row.number in self.changing):
                    overrides[row.number] = plan
        planned = [each for each in self._row_groups.values() if each.write and each.lines]
        if not ctx.related.keys().isdisjoint(self._names):
            own = [
                Write(row, _among(row.values, each.write.values))
                for each in planned
                for row in each.rows
                if each.write
            ]
            self._recheck.check_lookups(own, self._names)
        for key in self._of_parent.foreign_keys:
            for at in key.missing([each.write.values for each in planned if each.write]):
                overrides.fail(planned[at].lines[0].row.number, key.problem(planned[at].said).message)
        return [each for each in self._row_groups.values() if each.lines and not self._has_failed(each)]

    def _records(self) -> dict[Any, Record]:
        """Of the parents that are to change, or that were new."""
        ids = [
            each.parent
            for each in self._row_groups.values()
            if type(each.parent) is not Unresolved and (each.changes or each.was_new)
        ]
        column = self._ctx.related[self._lookup].relation.id
        return self._target.records.by_value(column, ids, self._names, lock=True)

    def _plan(self, row_group: RowGroup, record: Record | None) -> Write | OutcomeOverride | None:
        ctx, said = self._ctx, Row(row_group.rows[0].number, row_group.said)
        if type(row_group.parent) is Unresolved:
            return (
                Write(said, said.values)
                if row_group.was_new
                else gone_since(ctx, self._lookup, row_group.parent.name)
            )
        if not (row_group.changes or row_group.was_new):
            return None
        if record is None:
            return gone_since(ctx, self._lookup, ctx.related[self._lookup].display([row_group.parent])[0])
        match.keep_present_links(ctx, said, record.values)
        kept = self._target.validated(said.values)[0] if self._target.has_validators else said.values
        if not row_group.was_new:
            due = still_to_write(self._of_parent, said, kept, record, row_group.changes)
            return due if isinstance(due, OutcomeOverride) else Write(said, due, record) if due else None
        if not match.of_cells(ctx, record.values, kept):
            return None
        reason = Message(
            "The {label} '{name}' was created after the review, with other values than these.",
            label=self._noun,
            name=ctx.related[self._lookup].display([row_group.parent])[0][:80],
        )
        return OutcomeOverride("failed", reason)

    def _for_the_parent_alone(self, row_group: RowGroup, row: Row) -> Write | None:
        """A row whose own record stays as it is counts as updated, if it changes its parent."""
        overrides = self._recheck.overrides
        if row.number not in self.changing or overrides.outcome_of(row.number) not in (None, "unchanged"):
            return None
        if row_group.write is None:
            overrides[row.number] = OutcomeOverride("unchanged")
            return None
        overrides.pop(row.number, None)
        return Write(row, {}, self._recheck.matches[self.changing[row.number]][0])

    @property
    def _noun(self) -> str:
        return parent_noun(self._ctx)

    def _has_failed(self, row_group: RowGroup) -> bool:
        overrides = self._recheck.overrides
        for row in row_group.rows if overrides else ():
            if overrides.outcome_of(row.number) == "failed":
                self.fail(row_group, row.number, overrides[row.number].reason)
                return True
        return False

    def fail(self, row_group: RowGroup, number: int, reason: str | None) -> None:
        overrides = self._recheck.overrides
        overrides.fail(number, reason)
        said = Message(
            "Row {row} of the same {label} failed: {reason}", row=number, label=self._noun, reason=reason
        )
        for line in row_group.lines:
            overrides.fail_unless_overridden(line.row.number, said)


def _among(values: Values, written: Values) -> Values:
    return {name: values[name] for name in written}


class RowGroupWriter:
    """The `pipeline.apply.GroupWriter` for parents with their lines."""

    writes_in_row_order = True

    def __init__(
        self, ctx: UploadContext, row_groups: RowGroups, writes: Sequence[Write], undo_log: UndoLog
    ) -> None:
        assert ctx.parent
        self._ctx, self._row_groups = ctx, row_groups
        self.groups: Sequence[RowGroup] = row_groups.due(writes)
        self._line_log = undo_log
        self._parent_log = undo_log.parents = UndoLog(ctx.parent.written)
        self._parents: list[tuple[Write, Identity]] = []
        self._lines: list[tuple[Write, Identity]] = []

    def levels(self) -> Iterable[Sequence[RowGroup]]:
        return [self.groups]

    def write(self, groups: Sequence[RowGroup]) -> tuple[Done, Done]:
        return write_row_groups(self._ctx, groups)

    def note_written(self, result: tuple[Done, Done]) -> None:
        parents, lines = result
        self._parents += parents.note_in(self._parent_log)
        self._lines += lines.note_in(self._line_log)

    def note_refused(self, group: RowGroup, reason: str) -> None:
        self._row_groups.fail(group, *first_refused(self._ctx, group, reason))

    def is_failure(self, group: RowGroup) -> bool:
        return True

    def finish(self) -> None:
        ctx = self._ctx
        assert ctx.target and ctx.parent and ctx.parent.target
        enter(ctx.parent.target, self._parent_log, self._parents)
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
        changed_parent = self._row_groups.changing.keys() & {line.row.number for line, _ in lines_of_updated}
        for number in enter(ctx.target, self._line_log, self._lines, changed_parent):
            self._row_groups.overrides[number] = NO_EFFECT


def write_row_groups(ctx: UploadContext, row_groups: Sequence[RowGroup]) -> tuple[Done, Done]:
    """The parents, and then their lines."""
    assert ctx.parent and ctx.binding.parent
    lookup, key = ctx.binding.parent.lookup, ctx.parent.binding.key
    writing = [each for each in row_groups if each.write]
    new = [each for each in writing if type(each.parent) is Unresolved]
    names = dict(zip(new, ctx.related[lookup].typed([each.parent.given for each in new]), strict=True))
    parents = write_records(ctx.parent, [_of_parent(each, key, names.get(each, ())) for each in writing])
    made = [identity for each, identity in zip(writing, parents.identities, strict=True) if each in names]
    pointing = {each: {lookup: id} for each, id in zip(new, _ids(ctx, made), strict=True)}
    lines = [
        Write(line.row, line.values | pointing[each], line.record)
        if lookup in line.values and each in pointing
        else line
        for each in row_groups
        for line in each.lines
    ]
    return parents, write_records(ctx, lines)


def _of_parent(row_group: RowGroup, key: Sequence[str], name: Sequence[Any]) -> Write:
    assert row_group.write
    values = row_group.write.values | dict(zip(key, name, strict=False))
    return Write(Row(row_group.lines[0].row.number, values), values, row_group.write.record)


def _ids(ctx: UploadContext, identities: Sequence[Identity]) -> list[Any]:
    """What the lines' foreign key takes, which need not be the primary key."""
    assert ctx.parent and ctx.parent.target and ctx.binding.parent
    records, column = (
        ctx.parent.target.records.without_filters,
        ctx.related[ctx.binding.parent.lookup].relation.id,
    )
    if set(records.identity) == {column}:
        return [plain(id) for (id,) in identities]
    found = records.by_identity(identities, (), [column])
    if not all(found):
        raise RowRefused(PASSED_OVER)
    return [each[0].extra[0] for each in found]


def first_refused(ctx: UploadContext, row_group: RowGroup, reason: str) -> tuple[int, str]:
    """The row to blame for a family that was refused, and why. Nothing that this tries stays."""
    reasons = {len(row_group.lines): reason}

    def is_refused(count: int) -> bool:
        trial, part = ctx.session.begin_nested(), replace(row_group, lines=row_group.lines[:count])
        (tried,) = write_isolating_failures(ctx, [part], lambda some: write_row_groups(ctx, some))
        trial.rollback()
        reasons[count] = tried.refusal or ""
        return bool(tried.refusal)

    count = bisect_left(range(1, len(row_group.lines)), True, key=is_refused) + 1
    return row_group.lines[count - 1].row.number, reasons[count]
