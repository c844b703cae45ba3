"""Whether what Review showed of each row still holds, and so what is to be written for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import orjson

from importer.db import problems
from importer.db.backends.stored_values import alike
from importer.db.rows import Outcome, RowToImport, current_cells
from importer.i18n.messages import Message, lowered
from importer.lookups.problems import lookup_problems
from importer.pipeline import match
from importer.pipeline.convert import parsed_digests
from importer.pipeline.match import match_rows
from importer.pipeline.transform import ask_host, rows_to_write
from importer.resources.resource import Row
from importer.targets.records import Record
from importer.targets.target import Target, Values
from importer.uploads.context import UploadContext

_TAKEN = Message("A record with this key was created after the review.")
_GONE = Message("This row's record was deleted, or given another key, after the review.")
_SHARED = Message("This row's record now shares its key with another after the review.")
_PARSED_OTHERWISE = Message("A cell of this row now reads as another value than it did in the review.")


class OutcomeOverride(NamedTuple):
    """The result of a row that did not do what Review planned for it."""

    outcome: Outcome
    reason: str | None = None


class OutcomeOverrides(dict[int, OutcomeOverride]):
    """A batch's overrides by row number, in the order in which they arose. Other rows did as planned."""

    def fail(self, number: int, reason: str | None) -> None:
        self[number] = OutcomeOverride("failed", reason)

    def fail_unless_overridden(self, number: int, reason: str | None) -> None:
        """Fail a row, unless it has an override already: the first reason is the one to show."""
        self.setdefault(number, OutcomeOverride("failed", reason))

    def outcome_of(self, number: int) -> Outcome | None:
        return self[number].outcome if number in self else None


@dataclass(slots=True, eq=False)
class Write:
    row: Row
    values: Values
    record: Record | None = None  # the one to update

    @property
    def group_start(self) -> int:
        """Return the row's own number: a row without a parent is a row group of one."""
        return self.row.number


def converted(ctx: UploadContext, stored: Sequence[RowToImport]) -> list[Row]:
    if not stored:
        return []
    numbers, cells, edits, *_ = zip(*stored, strict=True)
    lines = orjson.loads(f"[{','.join(cells)}]")
    for position in compress(range(len(edits)), edits):
        lines[position] = current_cells(cells[position], edits[position])
    return rows_to_write(ctx, numbers, lines)


def changes_shown(ctx: UploadContext, row: RowToImport) -> dict[str, Any]:
    """Of a stored row's changes, those to the record and not to its parent."""
    changes: dict[str, Any] = orjson.loads(row.changes) if row.changes else {}
    if changes and ctx.binding.beside:
        return {name: each for name, each in changes.items() if name not in ctx.binding.beside}
    return changes


def still_to_write(
    ctx: UploadContext, row: Row, kept: Values, record: Record, changes: dict[str, Any]
) -> Values | OutcomeOverride:
    """Only the fields that Review showed change, and only from the values shown."""
    assert ctx.target is not None
    values = {}
    was = {name: ctx.target.snapshots.codecs[name].load(old) for name, (old, *_) in changes.items()}
    restored = match.restoring(ctx, record.values | was, kept) if ctx.restoration else {}
    wanted, kept = row.values | restored, kept | restored
    for name, old in was.items():
        if name in wanted and alike(record.values[name], old):
            values[name] = wanted[name]
        elif name not in kept or not match.same(ctx, name, record.values[name], kept[name]):
            return _edited(ctx, name)
    return values


def _edited(ctx: UploadContext, name: str) -> OutcomeOverride:
    reason = Message(
        "{label} was edited by someone else after the review, and was not overwritten.",
        label=ctx.binding.field(name).label,
    )
    return OutcomeOverride("failed", reason)


def gone_since(ctx: UploadContext, name: str, shown: str) -> OutcomeOverride:
    reason = Message(
        "The {label} '{name}' was renamed or deleted after the review, and was not created again.",
        label=lowered(ctx.related[name].relation.lookup.label),
        name=shown[:80],
    )
    return OutcomeOverride("failed", reason)


class Recheck:
    """Making one converts the rows, which needs no lock. `writes` looks at the table."""

    def __init__(self, ctx: UploadContext, stored: Sequence[RowToImport]) -> None:
        self._ctx = ctx
        self.rows = converted(ctx, stored)
        # What Review showed changing in each row's record, by position. Empty for an unchanged one.
        self._changes = {at: changes_shown(ctx, row) for at, row in enumerate(stored) if row.plan != "create"}
        self.matches: dict[int, list[Record]] = {}
        self.overrides = OutcomeOverrides()
        if ctx.parsed_by_host:
            for row, digest in zip(stored, parsed_digests(ctx, self.rows), strict=True):
                if row.parsed not in (None, digest):
                    self.overrides.fail(row.number, _PARSED_OTHERWISE)

    def writes(self, *, ask_again: bool) -> list[Write]:
        """`ask_again` if the host's check may not be the one that passed the rows. It fills `upsets`."""
        ctx, rows, target = self._ctx, self.rows, self._ctx.target
        kept = self._as_kept(rows)
        matches = self.matches = self._matches(kept) if target else {}
        if ask_again:
            ask_host(ctx, rows, matches)
        for row in [row for row in rows if row.problems and row.blocked]:
            self.overrides.fail(row.number, next(each.message for each in row.problems if not each.warning))
        writes = self._planned(kept)
        self.check_lookups(writes, ctx.fields)
        self._check_foreign_keys(writes)
        return (
            [each for each in writes if each.row.number not in self.overrides] if self.overrides else writes
        )

    def key_taken(self) -> OutcomeOverride:
        return OutcomeOverride("skipped" if self._ctx.upload.mode == "create" else "failed", _TAKEN)

    def now_taken(self, target: Target, rows: Sequence[Row]) -> set[int]:
        """Of refused new rows, those whose key another import committed while they waited."""
        found = self._find(rows, self._as_kept(rows), range(len(rows)), (), lock=False)
        return {rows[at].number for at in found}

    def _as_kept(self, rows: Sequence[Row]) -> list[Values]:
        """As the model's validators leave them, which is how Review matched and compared them."""
        target = self._ctx.target
        if target and target.has_validators:
            return [target.validated(row.values)[0] for row in rows]
        return [row.values for row in rows]

    def _matches(self, kept: list[Values]) -> dict[int, list[Record]]:
        everyone, fields = range(len(kept)), self._ctx.written
        if not self._changes:
            return self._find(self.rows, kept, everyone, (), lock=False)
        changing = [at for at in everyone if self._changes.get(at)]
        others = [at for at in everyone if not self._changes.get(at)]
        locked = self._find(self.rows, kept, changing, fields, lock=True)
        return locked | self._find(self.rows, kept, others, fields, lock=False)

    def _find(
        self,
        rows: Sequence[Row],
        kept: list[Values],
        positions: Sequence[int],
        fields: Sequence[str],
        lock: bool,
    ) -> dict[int, list[Record]]:
        ctx = self._ctx
        if not ctx.binding.key or not positions:
            return {}
        some, values = [rows[at] for at in positions], [kept[at] for at in positions]
        found = match_rows(ctx, some, values, fields, lock=lock).records
        return {positions[at]: records for at, records in found.items()}

    def _planned(self, kept: list[Values]) -> list[Write]:
        if not (self._changes or self.matches or self.overrides):  # all are new, and stay so
            return [Write(row, row.values) for row in self.rows]
        writes: list[Write] = []
        for at, row in enumerate(self.rows):
            plan = self.overrides.get(row.number) or self._plan(at, row, kept[at], self.matches.get(at, []))
            if isinstance(plan, Write):
                writes.append(plan)
            elif plan:
                self.overrides[row.number] = plan
        return writes

    def _plan(
        self, position: int, row: Row, kept: Values, records: list[Record]
    ) -> Write | OutcomeOverride | None:
        """None for a row that is still unchanged."""
        ctx = self._ctx
        if position not in self._changes:
            return self.key_taken() if records else Write(row, row.values)
        if len(records) != 1:
            return OutcomeOverride("failed", _SHARED if records else _GONE)
        if ctx.related:
            match.keep_present_links(ctx, row, records[0].values)
            kept = kept | {name: row.values[name] for name in ctx.related.keys() & kept.keys()}
        if changes := self._changes[position]:
            due = still_to_write(ctx, row, kept, records[0], changes)
            if isinstance(due, OutcomeOverride):
                return due
            return Write(row, due, records[0]) if due else OutcomeOverride("unchanged")
        edited = match.between(ctx, records[0].values, kept)
        return _edited(ctx, next(iter(edited))) if edited else None

    def check_lookups(self, writes: Sequence[Write], names: Sequence[str]) -> None:
        """A lookup creates only the records that Review said it would."""
        ctx = self._ctx
        found = [
            (writes[at].row.number, name, problem)
            for name in names
            if name in ctx.related
            for at, problem in lookup_problems(ctx, name, [write.values.get(name) for write in writes])
        ]
        numbers = list({number for number, _, problem in found if problem.warning})
        shown = problems.of(ctx.connection, ctx.upload.id, numbers) if numbers else {}
        for number, name, problem in found:
            new, parts = (problem.code, problems.as_kept(problem.value)), ctx.binding.parts_of(name)
            if not problem.warning:
                self.overrides.fail_unless_overridden(number, problem.message)
            elif new not in [
                (each.code, each.value) for each in shown.get(number, ()) if each.field in parts
            ]:
                self.overrides.setdefault(number, gone_since(ctx, name, problem.value))

    def _check_foreign_keys(self, writes: Sequence[Write]) -> None:
        for key in self._ctx.foreign_keys:
            pointing = [each.row for each in writes if not each.values.keys().isdisjoint(key.pointers)]
            for at in () if key.finds_in_file else key.missing([row.values for row in pointing]):
                self.overrides.fail_unless_overridden(
                    pointing[at].number, key.problem(pointing[at].values).message
                )
