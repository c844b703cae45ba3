"""Which of an import's records may be taken back, and taking them back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from importer.messages import Message, joined
from importer.steps.runtime.savepoints import refusals
from importer.steps.runtime.upload_work import Run
from importer.store.backends.stored import alike
from importer.store.ledgers import Ledger
from importer.store.missing import Listed
from importer.targets.faults import RowRefused, host_code
from importer.targets.others import mark
from importer.targets.reader import comparable
from importer.targets.records import Record, record_id
from importer.targets.references import Hold, Referrers
from importer.targets.scoped import TWINS, Identity
from importer.targets.target import Target, Values

_GONE = Message("Its record has been deleted since, or can no longer be found.")
_OTHER_KEY = Message("The record with this id has another key now.")
_UNDECLARED = Message("What was written to it is no longer among this resource's fields.")


class Entry(NamedTuple):
    number: int
    written: Record  # of an update, only the key and the fields that it changed
    before: Values  # empty for a record that was created
    marks: dict[str, int | None] | None  # of a created record's other columns, if they were kept
    is_outside: bool  # of the scope's filters, by this import's own write
    is_undeclared: bool = False  # for want of a field that the resource has lost, it cannot be compared

    @property
    def identity(self) -> Identity:
        return self.written.identity


class Reversal:
    def __init__(self, run: Run) -> None:
        assert run.target is not None
        self._run = run
        self._target = run.target

    def entries(self, ledger: Ledger) -> tuple[list[Entry], list[Entry]]:
        """What a ledger created, and what it updated, each with the last written first."""
        snapshots, outside = self._target.snapshots, set(ledger.outside)
        created, updated = [], []
        self._run.derived.update(set(ledger.fields) - set(self._run.written))  # a transform filled those
        lost = set(ledger.fields) - snapshots.codecs.keys()
        is_undeclared = bool(lost and lost & self._target.others.besides(self._run.written).keys())
        for number, snapshot in reversed(ledger.created):
            record = snapshots.load(snapshot, ledger.fields)
            marks = dict(zip(ledger.others, record.extra, strict=False)) if ledger.is_whole else None
            created.append(Entry(number, record, {}, marks, number in outside, is_undeclared))
        for number, snapshot, dumped in reversed(ledger.updated):
            updated.append(self._update(number, ledger.fields, snapshot, dumped, number in outside))
        return created, updated

    def retirements(self, listed: Sequence[Listed]) -> list[Entry]:
        """Those that a sync retired, as the updates that they were. They go by their place in its list."""
        return [self._update(each.number, *each.written) for each in reversed(listed) if each.written]

    def _update(
        self, number: int, fields: Sequence[str], snapshot: Any, dumped: Values, is_outside: bool
    ) -> Entry:
        snapshots = self._target.snapshots
        codecs, record = snapshots.codecs, snapshots.load(snapshot, fields)
        before = {name: codecs[name].load(value) for name, value in dumped.items() if name in codecs}
        watched = record.values.keys() & {*before, *self._run.binding.key}
        written = Record(record.identity, {name: record.values[name] for name in watched})
        return Entry(number, written, before, None, is_outside, is_undeclared=bool(dumped and not before))

    def _by_reach(self, entries: Sequence[Entry]) -> Iterator[tuple[Target, list[Entry]]]:
        for target, is_outside in ((self._target, False), (self._target.without_filters, True)):
            if some := [entry for entry in entries if entry.is_outside == is_outside]:
                yield target, some

    def not_ours(self, entries: Sequence[Entry], lock: bool = False) -> dict[int, str]:
        """A created record is ours while all of it is as we left it; an update, while what it changed is."""
        fields, others = self._run.written, self._target.others
        # What a transform filled differs from one ledger to the next.
        in_all = [
            name
            for name in fields
            if name not in self._run.derived or all(name in each.written.values for each in entries)
        ]
        watched = others.besides(in_all) if any(entry.marks is not None for entry in entries) else {}
        for name in others.learnt() if watched else ():
            watched.pop(name, None)
        texts = [other.text for other in watched.values()]
        # A column that was added since holds somebody's value if it has any, unless that is its default.
        added = {name: None for name, other in watched.items() if not other.facts.has_default}
        derived = watched.keys() - others.besides(fields).keys()
        reasons: dict[int, str] = {entry.number: _GONE for entry in entries if not entry.identity}
        reasons |= {entry.number: _UNDECLARED for entry in entries if entry.is_undeclared}
        for target, some in self._by_reach(_without(entries, reasons)):
            found = target.records.by_identity([entry.identity for entry in some], fields, texts, lock)
            for entry, records in zip(some, found, strict=True):
                if len(records) != 1:
                    reasons[entry.number] = TWINS if records else _GONE
                    continue
                now = records[0].values
                edited = [
                    name for name, was in entry.written.values.items() if not alike(now.get(name, was), was)
                ]
                for name, text in (
                    zip(watched, records[0].extra, strict=True) if entry.marks is not None else ()
                ):
                    expected = entry.marks if entry.marks and name in entry.marks else added
                    if expected is added and name in derived:
                        continue
                    if name in expected and expected[name] != mark(text):
                        edited.append(name)
                if edited:
                    reasons[entry.number] = self._edited(edited)
        return reasons

    def _edited(self, names: Collection[str]) -> str:
        binding = self._run.binding
        if not set(names).isdisjoint(binding.key):
            return _OTHER_KEY
        labels = {column.name: binding.field(name).label for name, column in binding.columns.items()}
        labels |= {name: binding.field(name).label for name in binding.stored}
        named = sorted(labels.get(name) or name.replace("_", " ").capitalize() for name in names)
        return Message("Edited since the import: {labels}.", labels=joined(named, ", "))

    @cached_property
    def referrers(self) -> Referrers:
        """Asked only about records that have been found to be ours."""
        records = self._target.records
        return Referrers(records.without_filters.scoped, records.identity, records.finders)

    def _is_a_field(self, hold: Hold) -> bool:
        """A many-to-many that the import filled is a field of the record, not a reference to it."""
        links = self._target.records.links
        own = [links[name].near for name in self._run.fields if name in links]
        return any((near.table.name, (near.name,)) == hold.reference[1:3] for near in own)

    def referred_to(
        self, entries: Sequence[Entry], *, gone: Collection[Identity] = (), restored: Sequence[Entry] = ()
    ) -> dict[int, str]:
        """References count unless they come from records that go too, or that undo points elsewhere."""
        going = {comparable(entry.identity): entry.number for entry in entries}
        columns = self._run.binding.columns
        turned = {
            (comparable(entry.identity), columns[name].name)
            for entry in restored
            for name in entry.before.keys() & columns.keys()
        }
        staying: list[Hold] = []
        holds: defaultdict[Identity, list[Hold]] = defaultdict(list)
        for hold in self.referrers.holds([entry.identity for entry in entries]):
            if hold.referrer in going:
                holds[hold.referrer or ()].append(hold)
            elif not (
                hold.referrer in gone
                or self._is_a_field(hold)
                or any((hold.referrer, name) in turned for name in hold.reference.columns)
            ):
                staying.append(hold)
        reasons: dict[int, str] = {}
        while staying:
            hold = staying.pop()
            if hold.record in going and going[hold.record] not in reasons:
                reasons[going[hold.record]] = hold.reason
                staying += holds[hold.record]
        return reasons

    def restore(self, entries: Sequence[Entry]) -> dict[int, str]:
        """Restore the updates that are still ours. Gives the rest, with the reason for each."""
        kept = self.not_ours(entries, lock=True)
        with self._run.calling_host():
            refused = refusals(self._run, _without(entries, kept), self._restore)
        return kept | {entry.number: reason for entry, reason in refused}

    def _restore(self, entries: Sequence[Entry]) -> None:
        for target, some in self._by_reach(entries):
            identities = target.update([(entry.identity, entry.before) for entry in some])
            # It was in scope before our write. If taking that back does not return it, somebody has moved it.
            if target is not self._target and not all(self._target.records.by_identity(identities, ())):
                raise RowRefused(_GONE)

    def delete(self, entries: Sequence[Entry], gone: Collection[Identity] = ()) -> dict[int, str]:
        """Delete the records that are still ours and that nothing refers to. Gives the rest, and why."""
        kept = self.not_ours(entries, lock=True)
        kept |= self.referred_to(_without(entries, kept), gone=gone)
        with self._run.calling_host():
            refused = refusals(self._run, _without(entries, kept), self._delete)
        return kept | {entry.number: reason for entry, reason in refused}

    def _delete(self, entries: Sequence[Entry]) -> None:
        run, identities = self._run, [entry.identity for entry in entries]
        if run.resource.delete:
            with self.referrers.refusing_cascades(len(entries)), host_code():
                run.resource.delete([record_id(identity) for identity in identities], run.context)
                run.session.flush()
            return
        records = self._target.records.without_filters
        links = [records.links[name] for name in run.fields if name in records.links]
        for each in links:
            each.set({identity[0]: () for identity in identities})
        # A link that the scope hides is still there. And when a batch is split, so may a referrer be.
        going, pointing = set(map(comparable, identities)), set()
        for hold in self.referrers.holds(identities) if links or self.referrers.inward else ():
            if hold.referrer not in going:
                raise RowRefused(hold.reason)
            pointing.add(hold.referrer)
        loosened = {column: None for column in self.referrers.inward if column.nullable}
        if loosened.keys().isdisjoint(records.identity):
            records.scoped.update(
                records.finders, [(id, loosened) for id in identities if comparable(id) in pointing]
            )
        with self.referrers.refusing_cascades(len(entries)):
            for target, some in self._by_reach(entries):
                # Loosening may have moved a record out of a filter, after it was found to be ours.
                (target.without_filters if pointing else target).writer.delete(
                    [each.identity for each in some]
                )

    def delete_related(self, created: Sequence[Any]) -> None:
        """Delete the records that lookups created, where they keep their name and nothing refers to them."""
        run = self._run
        for name, related in run.related.items():
            if made := {related.codec.load(id): stored for each, id, stored in created if each == name}:
                with run.calling_host():
                    refusals(run, related.unused(made), related.delete)


def _without(entries: Sequence[Entry], reasons: Collection[int]) -> list[Entry]:
    return [entry for entry in entries if entry.number not in reasons]
