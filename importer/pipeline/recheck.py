"""Check that what Review showed for each row still holds, and decide what to write for it.

The table may have changed since Review. A row that would now do something that nobody was shown is not
written: it gets an `OutcomeOverride` in place of a `Write`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import orjson

from importer.db import problems
from importer.db.backends.stored_values import same_stored_value
from importer.db.row_types import Outcome, RowToImport, current_lines
from importer.i18n.messages import Message, lowered
from importer.lookups.problems import lookup_problems
from importer.pipeline import match
from importer.pipeline.convert import findable_keys, key_texts_of, keys_of, parsed_digests
from importer.pipeline.match import match_rows
from importer.pipeline.recheck_stored import recheck_stored
from importer.pipeline.transform import earlier_parts_of, rows_to_write, run_host_check
from importer.resources.resource import Row
from importer.targets.key_search import KeySearch
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Values
from importer.uploads.context import UploadContext

_KEY_TAKEN = Message("A record with this key was created after the review.")
_RECORD_GONE = Message("This row's record was deleted, or given another key, after the review.")
_KEY_SHARED = Message("This row's record now shares its key with another after the review.")
_PARSED_DIFFERENTLY = Message("A cell of this row now reads as another value than it did in the review.")

Changes = dict[str, Any]  # by field that Review showed as changing: its old value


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
    """The values to write for one row: to `record`, or to a new record if that is None."""

    row: Row
    values: Values
    record: Record | None = None

    @property
    def group_start(self) -> int:
        """Return the row's own number: a row without a parent is a row group of one."""
        return self.row.number


def rows_to_recheck(ctx: UploadContext, staged: Sequence[RowToImport]) -> Sequence[RowToImport]:
    """Leave out the rows that change nothing, where the record still holds exactly what Review saw.

    In a weekly file those are most of the rows. Their cells need not even be converted.
    """
    # A transform decides which fields are compared, and a row of a parent counts even if it is unchanged.
    if not (ctx.target and ctx.target.records.is_one_for_each_key) or ctx.resource.transform or ctx.parent:
        return staged
    if ctx.source_links:  # even an unchanged row may have to be linked
        return staged
    if not (unchanged := [row for row in staged if row.plan == "unchanged" and row.checksum is not None]):
        return staged
    identities = ctx.target.snapshots.load_identities([row.record or "" for row in unchanged])
    now = map(ctx.target.records.checksums(identities, ctx.written_fields).get, identities)
    edited = {row.number for row, checksum in zip(unchanged, now, strict=True) if checksum != row.checksum}
    return [row for row in staged if row.plan != "unchanged" or row.checksum is None or row.number in edited]


class Recheck:
    """Repeats Review's checks for one batch, against the table as it is now.

    The constructor converts the rows, which needs no lock. `writes` reads the table.
    """

    def __init__(self, ctx: UploadContext, staged: Sequence[RowToImport]) -> None:
        self._ctx = ctx
        self._staged = staged
        self._reviewed_records = [row.record for row in staged]
        self.rows = convert_staged_rows(ctx, staged)
        # By index in `rows`, for each row that matched a record in Review. Empty for an unchanged record.
        self._changes = {
            index: reviewed_changes(ctx, row.changes)
            for index, row in enumerate(staged)
            if row.plan != "create"
        }
        self.matches: dict[int, list[Record]] = {}  # by index in `rows`
        self.overrides = OutcomeOverrides()
        self._key_search: KeySearch | None = None
        if ctx.parsed_by_host:
            for row, digest in zip(staged, parsed_digests(ctx, self.rows), strict=True):
                if row.parsed not in (None, digest):
                    self.overrides.fail(row.number, _PARSED_DIFFERENTLY)

    def prepare_search(self) -> None:
        """Do ahead of time most of the search for the rows' keys, if every row is new and has a plain key."""
        ctx = self._ctx
        is_plain = ctx.binding.key and not (ctx.source_links or ctx.related or self._changes)
        if ctx.target and is_plain and not ctx.target.validates_key:
            keys = keys_of(ctx, [row.values for row in self.rows])
            self._key_search = KeySearch(
                ctx.target.records, findable_keys(ctx, keys, key_texts_of(ctx, keys))
            )
            if not (ctx.resource.transform or ctx.resource.check):
                self._free_cells()

    def _free_cells(self) -> None:
        for row in self.rows:
            row.cells = ()

    def writes(self, *, rerun_check: bool) -> list[Write]:
        """Return what to write, and add to `overrides` the rows that cannot do as planned.

        Pass `rerun_check` if the host's `check` may have changed since it passed these rows.
        """
        ctx, rows, overrides = self._ctx, self.rows, self.overrides
        validated = [row.values for row in rows]
        # For new rows, the model's validators matter here only if they may change a key.
        if ctx.target and (self._changes or ctx.target.validates_key or self._match_all(validated)):
            validated = match.validated_values(ctx, rows)
            self.matches = self._match_all(validated)
        recheck_stored(ctx, self._staged, rows, self.matches)
        if rerun_check:
            run_host_check(ctx, rows, self.matches)
        for row in [row for row in rows if row.problems and row.blocked]:
            overrides.fail(
                row.number, next(problem.message for problem in row.problems if not problem.warning)
            )
        self._free_cells()  # before the write, when a batch takes the most memory
        writes = self._plan_all(validated)
        self.check_lookups(writes, ctx.record_fields)
        self._check_foreign_keys(writes)
        return [write for write in writes if write.row.number not in overrides] if overrides else writes

    def unchanged_rows(self, writes: Sequence[Write]) -> list[tuple[Row, Record, Identity]]:
        """Return the rows that are imported without a write, each with its record and its identity."""
        written = {write.row.number for write in writes}
        return [
            (row, records[0], records[0].identity)
            for index, records in self.matches.items()
            if (row := self.rows[index]).number not in written
            and self.overrides.outcome_of(row.number) in (None, "unchanged")
        ]

    def key_taken(self) -> OutcomeOverride:
        """Return the result of a new row whose key has been given to another record since Review."""
        return OutcomeOverride("skipped" if self._ctx.upload.mode == "create" else "failed", _KEY_TAKEN)

    def rows_with_taken_keys(self, rows: Sequence[Row]) -> set[int]:
        """Find the refused new rows whose key another import committed while they waited for it."""
        matches = self._match(rows, match.validated_values(self._ctx, rows), range(len(rows)), (), lock=False)
        return {rows[index].number for index in matches}

    def _match_all(self, validated: list[Values]) -> dict[int, list[Record]]:
        """Match every row to its records, and lock only the records that are to change."""
        indexes, fields = range(len(validated)), self._ctx.written_fields
        if self._key_search and self._key_search.proves_absence():
            return {}
        if not self._changes:
            return self._match(self.rows, validated, indexes, (), lock=False)
        changing = [index for index in indexes if self._changes.get(index)]
        others = [index for index in indexes if not self._changes.get(index)]
        matches = self._lock_reviewed_records(validated, changing)
        changing = [index for index in changing if index not in matches]
        matches |= self._match(self.rows, validated, changing, fields, lock=True)
        return matches | self._match(self.rows, validated, others, fields, lock=False)

    def _lock_reviewed_records(
        self, validated: list[Values], indexes: Sequence[int]
    ) -> dict[int, list[Record]]:
        """Lock the records that these rows matched in Review, and return those that have kept their key.

        That is quicker than searching for the keys, and gives the same records where a key cannot repeat.
        """
        ctx, target = self._ctx, self._ctx.target
        known = {index: record for index in indexes if (record := self._reviewed_records[index])}
        if not (known and target and target.records.is_one_for_each_key) or ctx.source_links:
            return {}
        identities = target.snapshots.load_identities(known.values())
        found = target.records.by_identity(identities, target.records.with_key(ctx.written_fields), lock=True)
        key_of = itemgetter(*ctx.binding.key)
        return {
            index: records
            for index, records in zip(known, found, strict=True)
            if records and key_of(records[0].values) == key_of(validated[index])
        }

    def _match(
        self,
        rows: Sequence[Row],
        validated: list[Values],
        indexes: Sequence[int],
        fields: Sequence[str],
        lock: bool,
    ) -> dict[int, list[Record]]:
        """Find the records of the rows at these indexes, and read their `fields`."""
        ctx = self._ctx
        if not ctx.binding.key_fields or not indexes:
            return {}
        chosen, values = [rows[index] for index in indexes], [validated[index] for index in indexes]
        matches = match_rows(ctx, chosen, values, fields, lock=lock).records
        return {indexes[position]: records for position, records in matches.items()}

    def _plan_all(self, validated: list[Values]) -> list[Write]:
        if not (self._changes or self.matches or self.overrides):  # every row was new, and still is
            return [Write(row, row.values) for row in self.rows]
        writes: list[Write] = []
        for index, row in enumerate(self.rows):
            plan = self.overrides.get(row.number) or self._plan_row(index, row, validated[index])
            if isinstance(plan, Write):
                writes.append(plan)
            elif plan:
                self.overrides[row.number] = plan
        return writes

    def _plan_row(self, index: int, row: Row, validated: Values) -> Write | OutcomeOverride | None:
        """Decide what one row does now. Return None if it was unchanged in Review and still is."""
        ctx, records = self._ctx, self.matches.get(index, [])
        if index not in self._changes:
            return self.key_taken() if records else Write(row, row.values)
        if len(records) != 1:
            return OutcomeOverride("failed", _KEY_SHARED if records else _RECORD_GONE)
        record = records[0]
        if ctx.related:
            match.prefer_present_links(ctx, row, record.values)
            validated = validated | {name: row.values[name] for name in ctx.related.keys() & validated.keys()}
        if changes := self._changes[index]:
            values = values_to_update(ctx, row, validated, record, changes)
            if isinstance(values, OutcomeOverride):
                return values
            return Write(row, values, record) if values else OutcomeOverride("unchanged")
        edited = match.record_difference(ctx, record.values, validated)
        return _edited_since_review(ctx, next(iter(edited))) if edited else None

    def check_lookups(self, writes: Sequence[Write], names: Sequence[str]) -> None:
        """Fail the rows whose lookups no longer resolve, or would create a record not shown in Review."""
        ctx = self._ctx
        current = [
            (writes[index].row.number, name, problem)
            for name in names
            if name in ctx.related
            for index, problem in lookup_problems(ctx, name, [write.values.get(name) for write in writes])
        ]
        # A warning says that the lookup will create a record.
        warned = list({number for number, _, problem in current if problem.warning})
        reviewed = problems.problems_of_rows(ctx.connection, ctx.upload.id, warned) if warned else {}
        for number, name, problem in current:
            if not problem.warning:
                self.overrides.fail_unless_overridden(number, problem.message)
                continue
            parts = ctx.binding.file_fields_of(name)
            shown = [(old.code, old.value) for old in reviewed.get(number, ()) if old.field in parts]
            if (problem.code, problems.value_as_stored(problem.value)) not in shown:
                self.overrides.setdefault(number, lookup_record_gone(ctx, name, problem.value))

    def _check_foreign_keys(self, writes: Sequence[Write]) -> None:
        """Fail the rows that refer to a record which no longer exists."""
        earlier = earlier_parts_of(self._ctx)
        for key in self._ctx.foreign_keys:
            in_earlier_parts = (
                earlier.check_key(key, [write.row.values for write in writes]) if earlier else {}
            )
            for index, problem in in_earlier_parts.items():
                self.overrides.fail_unless_overridden(writes[index].row.number, problem and problem.message)
            if key.may_refer_within_file:  # the record may come from a later row; see `lookups.link`
                continue
            rows = [write.row for write in writes if not write.values.keys().isdisjoint(key.referring_fields)]
            for index in key.missing_positions([row.values for row in rows]):
                row = rows[index]
                self.overrides.fail_unless_overridden(row.number, key.problem(row.values).message)


def convert_staged_rows(ctx: UploadContext, staged: Sequence[RowToImport]) -> list[Row]:
    """Convert the rows' cells to values, with the admin's edits in place."""
    if not staged:
        return []
    numbers, cells, edits = (list(map(attrgetter(name), staged)) for name in ("number", "cells", "edits"))
    return rows_to_write(ctx, numbers, current_lines(cells, edits))


def reviewed_changes(ctx: UploadContext, stored: str | None) -> Changes:
    """Read a row's stored `changes`, without those for its parent."""
    if not (stored and ctx.target):
        return {}
    codecs, not_stored = ctx.target.snapshots.codecs, ctx.binding.not_stored
    return {
        name: codecs[name].load(shown[0])
        for name, shown in orjson.loads(stored).items()
        if name not in not_stored
    }


def values_to_update(
    ctx: UploadContext, row: Row, validated: Values, record: Record, changes: Changes
) -> Values | OutcomeOverride:
    """Return the values to write to a record, or a failure if somebody has edited it since Review.

    Only the fields that Review showed may change, and only from the old values that it showed. A field that
    already has its new value is left out.
    """
    values, wanted = {}, row.values
    if ctx.restoration:
        restored = match.restoring_values(ctx, record.values | changes, validated)
        wanted, validated = wanted | restored, validated | restored
    for name, old in changes.items():
        if name in wanted and same_stored_value(record.values[name], old):
            values[name] = wanted[name]
        elif name not in validated or not match.same_value(ctx, name, record.values[name], validated[name]):
            return _edited_since_review(ctx, name)
    return values


def _edited_since_review(ctx: UploadContext, name: str) -> OutcomeOverride:
    reason = Message(
        "{label} was edited by someone else after the review, and was not overwritten.",
        label=ctx.binding.field(name).label,
    )
    return OutcomeOverride("failed", reason)


def lookup_record_gone(ctx: UploadContext, name: str, record_name: str) -> OutcomeOverride:
    """Return the failure of a row whose lookup `name` found a record in Review, and finds none now."""
    reason = Message(
        "The {label} '{name}' was renamed or deleted after the review, and was not created again.",
        label=lowered(ctx.related[name].relation.lookup.label),
        name=record_name[:80],
    )
    return OutcomeOverride("failed", reason)
