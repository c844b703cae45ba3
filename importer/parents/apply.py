"""Recheck and write parents with their lines. A parent is written with all of its lines, or not at all."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message
from importer.lookups.related import Unresolved
from importer.parents import queries as parent_queries
from importer.parents.names import parent_noun
from importer.pipeline import match
from importer.pipeline.recheck import Recheck, Upset, Write, converted, gone_since, still_to_write
from importer.pipeline.savepoints import each_that_stands
from importer.pipeline.write import Done, write_records
from importer.resources.resource import Row
from importer.targets.errors import PASSED_OVER, RowRefused
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Values
from importer.uploads.context import Run

# A batch's rows by parent: whether what Review showed of each parent still holds, and what it is to get.

_NEW = parent_queries.start_of_ties("create")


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
        repeated = parent_queries.duplicates(run.connection, run.upload.id, *span)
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
        match.keep_present_links(run, said, record.values)
        kept = self._target.validated(said.values)[0] if self._target.has_validators else said.values
        if not family.was_new:
            due = still_to_write(self._of_parent, said, kept, record, family.changes)
            return due if isinstance(due, tuple) else Write(said, due, record) if due else None
        if not match.of_cells(run, record.values, kept):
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


# Writing parents with their lines. Each parent stands or falls with all of its own.


def write_families(run: Run, families: Sequence[Family]) -> tuple[Done, Done]:
    """The parents, and then their lines."""
    assert run.parent and run.binding.parent
    lookup, key = run.binding.parent.lookup, run.parent.binding.key
    writing = [each for each in families if each.write]
    new = [each for each in writing if type(each.parent) is Unresolved]
    names = dict(zip(new, run.related[lookup].typed([each.parent.given for each in new]), strict=True))
    parents = write_records(run.parent, [_of_parent(each, key, names.get(each, ())) for each in writing])
    made = [identity for each, identity in zip(writing, parents.identities, strict=True) if each in names]
    pointing = {each: {lookup: id} for each, id in zip(new, _ids(run, made), strict=True)}
    lines = [
        Write(line.row, line.values | pointing[each], line.record)
        if lookup in line.values and each in pointing
        else line
        for each in families
        for line in each.lines
    ]
    return parents, write_records(run, lines)


def _of_parent(family: Family, key: Sequence[str], name: Sequence[Any]) -> Write:
    assert family.write
    values = family.write.values | dict(zip(key, name, strict=False))
    return Write(Row(family.lines[0].row.number, values), values, family.write.record)


def _ids(run: Run, identities: Sequence[Identity]) -> list[Any]:
    """What the lines' foreign key takes, which need not be the primary key."""
    assert run.parent and run.parent.target and run.binding.parent
    records, column = (
        run.parent.target.records.without_filters,
        run.related[run.binding.parent.lookup].relation.id,
    )
    if set(records.identity) == {column}:
        return [plain(id) for (id,) in identities]
    found = records.by_identity(identities, (), [column])
    if not all(found):
        raise RowRefused(PASSED_OVER)
    return [each[0].extra[0] for each in found]


def first_refused(run: Run, family: Family, reason: str) -> tuple[int, str]:
    """The row to blame for a family that was refused, and why. Nothing that this tries stays."""
    reasons = {len(family.lines): reason}

    def is_refused(count: int) -> bool:
        trial, part = run.session.begin_nested(), replace(family, lines=family.lines[:count])
        (tried,) = each_that_stands(run, [part], lambda some: write_families(run, some))
        trial.rollback()
        reasons[count] = tried.refusal or ""
        return bool(tried.refusal)

    count = bisect_left(range(1, len(family.lines)), True, key=is_refused) + 1
    return family.lines[count - 1].row.number, reasons[count]
