"""A batch's rows by parent: whether what Review showed of each parent still holds, and what it is to get."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from importer.messages import Message
from importer.schema.row import Row
from importer.steps.converting import differences
from importer.steps.importing.recheck import Recheck, Upset, Write, converted, gone_since, still_to_write
from importer.steps.runtime.parent_names import parent_noun
from importer.steps.runtime.upload_work import Run
from importer.store import families as family_store
from importer.targets.records import Record
from importer.targets.related import Unresolved
from importer.targets.target import Values

_NEW = family_store.start_of_ties("create")


@dataclass(slots=True, eq=False)
class Family:
    leader: int
    parent: Any  # an id, an Unresolved, or None for a row that has no parent
    was_new: bool = False  # in Review
    rows: list[Row] = field(default_factory=list)
    said: Values = field(default_factory=dict)  # of the parent, by all its rows
    changes: dict[str, Any] = field(default_factory=dict)  # that Review showed in the parent
    lines: list[Write] = field(default_factory=list)
    write: Write | None = None  # of the parent


class Families:
    """Making one groups the rows, which needs no lock."""

    def __init__(self, run: Run, stored: Sequence[Any], recheck: Recheck) -> None:
        assert run.binding.parent and run.parent and run.parent.target
        self._run, self._of_parent, self._target = run, run.parent, run.parent.target
        self._recheck = recheck
        self._lookup = run.binding.parent.lookup
        span = (stored[0].leader, stored[-1].leader) if stored else (0, 0)
        repeated = family_store.duplicates(run.connection, run.upload.id, *span)
        speaking = converted(run, repeated)
        self._names = [name for name in run.binding.parent.fields if name in run.fed]
        self._families: dict[int, Family] = {}
        self.changing: dict[int, int] = {}  # rows that update, and show a change to their parent: by position
        for position, (kept, row) in enumerate(zip(stored, recheck.rows, strict=True)):
            _, _, _, plan, changes, _, _, leader, ties = kept  # several times quicker than by name
            if (family := self._families.get(leader)) is None:
                family = self._families[leader] = Family(leader, row.values[self._lookup])
            family.rows.append(row)
            family.was_new = family.was_new or (ties or "").startswith(_NEW)
            self._hear(family, row)
            changes = orjson.loads(changes) if changes else {}
            if changes and (shown := {name: changes[name] for name in self._names if name in changes}):
                family.changes |= shown
                if plan == "update":
                    self.changing[row.number] = position
        for kept, row in zip(repeated, speaking, strict=True):
            if kept.leader in self._families:
                self._hear(self._families[kept.leader], row)

    def _hear(self, family: Family, row: Row) -> None:
        for name in self._names:
            if family.said.get(name) is None:
                family.said[name] = row.values.get(name)

    def find_parents(self) -> None:
        """Before the lines are matched: somebody may have made one of the new parents since."""
        new = [each for each in self._families.values() if type(each.parent) is Unresolved]
        found = self._run.related[self._lookup].find_again([each.parent for each in new]) if new else {}
        for family in new:
            now = found[family.parent]
            if type(now) is not Unresolved or now.candidates != family.parent.candidates:
                family.parent = now
                for row in family.rows:
                    row.values[self._lookup] = now

    def due(self, writes: Sequence[Write]) -> list[Family]:
        """Those that have something to write. Where one row cannot go, none of its family does."""
        run, upsets = self._run, self._recheck.upsets
        by_number = {each.row.number: each for each in writes}
        records = self._records()
        for family in self._families.values():
            plan = self._plan(family, records.get(family.parent))
            family.write = plan if isinstance(plan, Write) else None
            for row in family.rows:
                if write := by_number.get(row.number) or self._for_the_parent_alone(family, row):
                    family.lines.append(write)
                if isinstance(plan, tuple) and (write or row.number in self.changing):
                    upsets[row.number] = plan
        planned = [each for each in self._families.values() if each.write and each.lines]
        if not run.related.keys().isdisjoint(self._names):
            own = [
                Write(row, _among(row.values, each.write.values))
                for each in planned
                for row in each.rows
                if each.write
            ]
            self._recheck.check_lookups(own, self._names)
        for key in self._of_parent.foreign_keys:
            for at in key.missing([each.write.values for each in planned if each.write]):
                upsets[planned[at].lines[0].row.number] = ("failed", key.problem(planned[at].said).message)
        return [each for each in self._families.values() if each.lines and not self._has_failed(each)]

    def _records(self) -> dict[Any, Record]:
        """Of the parents that are to change, or that were new."""
        ids = [
            each.parent
            for each in self._families.values()
            if type(each.parent) is not Unresolved and (each.changes or each.was_new)
        ]
        column = self._run.related[self._lookup].relation.id
        return self._target.records.by_value(column, ids, self._names, lock=True)

    def _plan(self, family: Family, record: Record | None) -> Write | Upset | None:
        run, said = self._run, Row(family.rows[0].number, family.said)
        if type(family.parent) is Unresolved:
            return (
                Write(said, said.values)
                if family.was_new
                else gone_since(run, self._lookup, family.parent.name)
            )
        if not (family.changes or family.was_new):
            return None
        if record is None:
            return gone_since(run, self._lookup, run.related[self._lookup].display([family.parent])[0])
        differences.keep_present_links(run, said, record.values)
        kept = self._target.validated(said.values)[0] if self._target.has_validators else said.values
        if not family.was_new:
            due = still_to_write(self._of_parent, said, kept, record, family.changes)
            return due if isinstance(due, tuple) else Write(said, due, record) if due else None
        if not differences.of_cells(run, record.values, kept):
            return None
        return "failed", Message(
            "The {label} '{name}' was created after the review, with other values than these.",
            label=self._noun,
            name=run.related[self._lookup].display([family.parent])[0][:80],
        )

    def _for_the_parent_alone(self, family: Family, row: Row) -> Write | None:
        """A row whose own record stays as it is counts as updated, if it changes its parent."""
        upsets = self._recheck.upsets
        if row.number not in self.changing or upsets.get(row.number, ("unchanged",))[0] != "unchanged":
            return None
        if family.write is None:
            upsets[row.number] = ("unchanged", None)
            return None
        upsets.pop(row.number, None)
        return Write(row, {}, self._recheck.matches[self.changing[row.number]][0])

    @property
    def _noun(self) -> str:
        return parent_noun(self._run)

    def _has_failed(self, family: Family) -> bool:
        upsets = self._recheck.upsets
        for row in family.rows if upsets else ():
            outcome, reason = upsets.get(row.number, (None, None))
            if outcome == "failed":
                self.fail(family, row.number, reason)
                return True
        return False

    def fail(self, family: Family, number: int, reason: str | None) -> None:
        upsets = self._recheck.upsets
        upsets[number] = ("failed", reason)
        said = Message(
            "Row {row} of the same {label} failed: {reason}", row=number, label=self._noun, reason=reason
        )
        for line in family.lines:
            upsets.setdefault(line.row.number, ("failed", said))


def _among(values: Values, written: Values) -> Values:
    return {name: values[name] for name in written}
