"""Which of an import's records may be taken back, and taking them back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import inspect

from importer.db.backends.stored_values import alike
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.resolve import is_edited, lookup_checksums
from importer.pipeline.savepoints import write_and_list_refused
from importer.sync.queries import Listed
from importer.targets.errors import RowRefused, host_code
from importer.targets.records import Record, record_id
from importer.targets.scoped import TWINS, Identity, comparable
from importer.targets.target import Target, Values
from importer.targets.unmapped_columns import mark
from importer.undo.log import LoggedUpdate, UndoLog
from importer.undo.references import Hold, Referrers
from importer.undo.reused_ids import (
    doubtful_foreign_key_ids,
    doubtful_lookup_ids,
    ids_in,
    reusable_id_columns,
)
from importer.uploads.context import UploadContext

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
    is_new: bool = False  # the import created the record
    has_vanished: bool = False  # undo has already found that it no longer exists
    lost_link: str | None = (
        None  # a lookup or foreign key whose earlier record may have been replaced by another
    )

    @property
    def identity(self) -> Identity:
        return self.written.identity


class Reversal:
    def __init__(self, ctx: UploadContext) -> None:
        assert ctx.target is not None
        self._ctx = ctx
        self._target = ctx.target

    def entries(
        self, undo_log: UndoLog, only: Container[int] | None = None
    ) -> tuple[list[Entry], list[Entry]]:
        """List what a ledger created and what it updated, last written first, in all rows or `only` these."""
        snapshots, outside = self._target.snapshots, set(undo_log.outside)
        created, updated = [], []
        self._ctx.derived.update(set(undo_log.fields) - set(self._ctx.written))  # a transform filled those
        lost = set(undo_log.fields) - snapshots.codecs.keys()
        is_undeclared = bool(lost and lost & self._target.others.besides(self._ctx.written).keys())
        for number, snapshot in reversed(undo_log.created):
            if only is not None and number not in only:
                continue
            record = snapshots.load(snapshot, undo_log.fields)
            marks = dict(zip(undo_log.others, record.extra, strict=False)) if undo_log.is_whole else None
            created.append(Entry(number, record, {}, marks, number in outside, is_undeclared, is_new=True))
        for number, snapshot, dumped in reversed(undo_log.updated):
            if only is None or number in only:
                updated.append(
                    self._update(number, LoggedUpdate(undo_log.fields, snapshot, dumped, number in outside))
                )
        updated = self._with_lost_links(undo_log, updated)
        vanished = set(undo_log.vanished)
        for entries in (created, updated) if vanished else ():
            entries[:] = [entry._replace(has_vanished=entry.number in vanished) for entry in entries]
        return created, updated

    def _with_lost_links(self, undo_log: UndoLog, updated: list[Entry]) -> list[Entry]:
        if not (updated and undo_log.unlinked):
            return updated
        target, related, id_columns = (
            self._target,
            self._ctx.related,
            reusable_id_columns(self._target, undo_log.fields),
        )
        for name, noted in undo_log.unlinked.items():
            if name in related:
                reused = doubtful_lookup_ids(target, related[name], noted)
            elif name in id_columns:
                reused = doubtful_foreign_key_ids(target, id_columns[name], noted)
            else:
                continue
            updated = [
                entry._replace(lost_link=name) if reused & ids_in([entry.before.get(name)]) else entry
                for entry in updated
            ]
        return updated

    def edited_elsewhere(self, undo_log: UndoLog, numbers: Container[int]) -> dict[int, str]:
        """Find which of these updated records were edited since in any column, and say in which."""
        entries, outside = [], set(undo_log.outside)
        for number, snapshot, _ in undo_log.updated:
            if number in numbers:
                record = self._target.snapshots.load(snapshot, undo_log.fields)
                has_marks = undo_log.is_whole and len(record.extra) == len(undo_log.others)
                marks = dict(zip(undo_log.others, record.extra, strict=True)) if has_marks else None
                entries.append(Entry(number, record, {}, marks, number in outside))
        return self.not_ours(entries)

    def vanished(self, entries: Sequence[Entry]) -> set[int]:
        """Find the records that no longer exist, as opposed to those that a filter now hides."""
        known = [entry for entry in entries if entry.identity]
        found = self._target.records.without_filters.by_identity([entry.identity for entry in known], ())
        return {
            entry.number
            for entry, records in zip(known, found, strict=True)
            if entry.has_vanished or not records
        }

    def already_restored(self, entries: Sequence[Entry]) -> set[int]:
        """Find the updated records to which somebody has given back their earlier values."""
        known, fields = [entry for entry in entries if entry.identity], self._ctx.written
        found = self._target.records.by_identity([entry.identity for entry in known], fields)
        return {
            entry.number
            for entry, records in zip(known, found, strict=True)
            if len(records) == 1
            and all(
                name in fields and alike(records[0].values[name], old) for name, old in entry.before.items()
            )
        }

    def retirements(self, listed: Sequence[Listed]) -> list[Entry]:
        """Those that a sync retired, as the updates that they were. They go by their place in its list."""
        return [self._update(each.number, each.written) for each in reversed(listed) if each.written]

    def _update(self, number: int, update: LoggedUpdate) -> Entry:
        fields, snapshot, dumped, is_outside = update
        snapshots = self._target.snapshots
        codecs, record = snapshots.codecs, snapshots.load(snapshot, fields)
        before = {name: codecs[name].load(value) for name, value in dumped.items() if name in codecs}
        watched = record.values.keys() & {*before, *self._ctx.binding.key}
        written = Record(record.identity, {name: record.values[name] for name in watched})
        return Entry(number, written, before, None, is_outside, is_undeclared=bool(dumped and not before))

    def _by_reach(self, entries: Sequence[Entry]) -> Iterator[tuple[Target, list[Entry]]]:
        for target, is_outside in ((self._target, False), (self._target.without_filters, True)):
            if some := [entry for entry in entries if entry.is_outside == is_outside]:
                yield target, some

    def not_ours(self, entries: Sequence[Entry], lock: bool = False) -> dict[int, str]:
        """A created record is ours while all of it is as we left it; an update, while what it changed is."""
        fields, others = self._ctx.written, self._target.others
        # What a transform filled differs from one ledger to the next.
        in_all = [
            name
            for name in fields
            if name not in self._ctx.derived or all(name in each.written.values for each in entries)
        ]
        watched = others.besides(in_all) if any(entry.marks is not None for entry in entries) else {}
        for name in others.learnt() if watched else ():
            watched.pop(name, None)
        texts = [other.text for other in watched.values()]
        # A column that was added since holds somebody's value if it has any, unless that is its default.
        added = {name: None for name, other in watched.items() if not other.facts.has_default}
        derived = watched.keys() - others.besides(fields).keys()
        reasons: dict[int, str] = {
            entry.number: _GONE for entry in entries if entry.has_vanished or not entry.identity
        }
        reasons |= {entry.number: _UNDECLARED for entry in entries if entry.is_undeclared}
        reasons |= {entry.number: self._link_lost(entry.lost_link) for entry in entries if entry.lost_link}
        for target, some in self._by_reach(without(entries, reasons)):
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

    def _link_lost(self, name: str) -> str:
        binding = self._ctx.binding
        link = binding.relations[name].lookup if name in binding.relations else binding.field(name)
        return Message(
            "Its earlier {label} has been renamed, or replaced by another record.",
            label=lowered(link.label),
        )

    def _edited(self, names: Collection[str]) -> str:
        binding = self._ctx.binding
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

    def _referred_from(self, hold: Hold) -> str:
        name = hold.reference.table
        return Message(
            "A record in {table} now refers to it.",
            table=self._table_labels.get(name) or name.replace("_", " "),
        )

    @cached_property
    def _table_labels(self) -> dict[str, str]:
        """Name tables by the label of their first resource, which admins know and which is translated."""
        labels: dict[str, str] = {}
        for resource in self._ctx.services.resources.values():
            table = resource.table if resource.model is None else inspect(resource.model).local_table
            labels.setdefault(getattr(table, "name", str(table)), lowered(resource.label))
        return labels

    def _is_a_field(self, hold: Hold) -> bool:
        """A many-to-many that the import filled is a field of the record, not a reference to it."""
        links = self._target.records.links
        own = [links[name].near for name in self._ctx.fields if name in links]
        return any((near.table.name, (near.name,)) == hold.reference[1:3] for near in own)

    def referred_to(
        self,
        entries: Sequence[Entry],
        *,
        gone: Collection[Identity] = (),
        restored: Sequence[Entry] = (),
        excused: Callable[[Hold], bool] = lambda _: False,
    ) -> dict[int, str]:
        """Find the records that another refers to, and say which table does.

        A reference does not count if its record goes too, if undo points it elsewhere, or if it is `excused`.
        """
        if entries and (reason := self.referrers.why_unknown):
            return {entry.number: reason for entry in entries}
        going = {comparable(entry.identity): entry.number for entry in entries}
        columns = self._ctx.binding.columns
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
                or excused(hold)
                or any((hold.referrer, name) in turned for name in hold.reference.columns)
            ):
                staying.append(hold)
        reasons: dict[int, str] = {}
        while staying:
            hold = staying.pop()
            if hold.record in going and going[hold.record] not in reasons:
                reasons[going[hold.record]] = self._referred_from(hold)
                staying += holds[hold.record]
        return reasons

    def restore(self, entries: Sequence[Entry]) -> dict[int, str]:
        """Restore the updates that are still ours. Gives the rest, with the reason for each."""
        kept = self.not_ours(entries, lock=True)
        return kept | self.restore_checked(without(entries, kept))

    def restore_checked(self, entries: Sequence[Entry]) -> dict[int, str]:
        """Restore records that are locked and known to be ours. Gives those that were refused, and why."""
        with self._ctx.calling_host():
            return {
                entry.number: reason
                for entry, reason in write_and_list_refused(self._ctx, entries, self._restore)
            }

    def _restore(self, entries: Sequence[Entry]) -> None:
        for target, some in self._by_reach(entries):
            identities = target.update([(entry.identity, entry.before) for entry in some])
            # It was in scope before our write. If taking that back does not return it, somebody has moved it.
            if target is not self._target and not all(self._target.records.by_identity(identities, ())):
                raise RowRefused(_GONE)

    def delete(self, entries: Sequence[Entry], gone: Collection[Identity] = ()) -> dict[int, str]:
        """Delete the records that are still ours and that nothing refers to. Gives the rest, and why."""
        kept = self.not_ours(entries, lock=True)
        return kept | self.delete_checked(without(entries, kept), gone)

    def delete_checked(self, entries: Sequence[Entry], gone: Collection[Identity] = ()) -> dict[int, str]:
        """Delete records that are locked and known to be ours, unless something refers to them."""
        kept = self.referred_to(entries, gone=gone)
        with self._ctx.calling_host():
            refused = write_and_list_refused(self._ctx, without(entries, kept), self._delete)
        return kept | {entry.number: reason for entry, reason in refused}

    def _delete(self, entries: Sequence[Entry]) -> None:
        ctx, identities = self._ctx, [entry.identity for entry in entries]
        if ctx.resource.delete:
            with self.referrers.refusing_cascades(len(entries)), host_code():
                ctx.resource.delete([record_id(identity) for identity in identities], ctx.context)
                ctx.session.flush()
            return
        records = self._target.records.without_filters
        links = [records.links[name] for name in ctx.fields if name in records.links]
        for each in links:
            each.set({identity[0]: () for identity in identities})
        # A link that the scope hides is still there. And when a batch is split, so may a referrer be.
        going, pointing = set(map(comparable, identities)), set()
        for hold in self.referrers.holds(identities) if links or self.referrers.inward else ():
            if hold.referrer not in going:
                raise RowRefused(self._referred_from(hold))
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

    def delete_related(self, undo_log: UndoLog) -> bool:
        """Delete the records that lookups created, unless they were edited or something refers to them.

        They leave the ledger too, so that a later undo cannot mistake a new record for one of them.
        Returns whether any did.
        """
        ctx, deleted = self._ctx, set[tuple[str, Any]]()
        for name, related in ctx.related.items():
            made = {related.codec.load(id): stored for field, id, stored in undo_log.related if field == name}
            if made:
                with ctx.calling_host():
                    unused = self._unedited(undo_log, name, related.unused(made))
                    refused = {id for id, _ in write_and_list_refused(ctx, unused, related.delete)}
                deleted |= {(name, id[0]) for id in unused if id not in refused}
        undo_log.related = [
            (name, id, stored)
            for name, id, stored in undo_log.related
            if name not in ctx.related or (name, ctx.related[name].codec.load(id)) not in deleted
        ]
        return bool(deleted)

    def _unedited(self, undo_log: UndoLog, name: str, ids: list[Identity]) -> list[Identity]:
        related = self._ctx.related[name]
        then = {related.codec.load(id): marks for field, id, marks in undo_log.related_marks if field == name}
        now = (
            lookup_checksums(related.relation, self._ctx.context, [id for (id,) in ids])
            if ids and then
            else {}
        )
        return [(id,) for (id,) in ids if not is_edited(then.get(id, {}), now.get(id, {}))]

    def note_vanished(self, undo_log: UndoLog, kept: Sequence[Entry]) -> bool:
        """Note in the ledger which kept records no longer exist, and say whether that changed it.

        A database may give such a record's id to a new one, which a repeated undo must not take for it.
        """
        gone = (self.vanished(kept) if kept else set()) - set(undo_log.vanished)
        undo_log.vanished += sorted(gone)
        return bool(gone)


def without(entries: Sequence[Entry], reasons: Collection[int]) -> list[Entry]:
    return [entry for entry in entries if entry.number not in reasons]


def among(entries: Sequence[Entry], reasons: Collection[int]) -> list[Entry]:
    return [entry for entry in entries if entry.number in reasons]
