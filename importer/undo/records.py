"""Decide which of an import's records undo may take back, and delete or restore them.

A record is kept, with a reason, if somebody has edited it since or if something refers to it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement

from importer.db.backends.stored_values import same_stored_value
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.resolve import is_edited, lookup_checksums
from importer.pipeline.savepoints import write_and_list_refused
from importer.privacy.checksums import unseal, unsealed_names
from importer.sync.queries import MissingRecord
from importer.targets.errors import RowRefused, host_code
from importer.targets.records import Record, record_id
from importer.targets.scoped import AMBIGUOUS_KEY, Identity, comparable
from importer.targets.target import Target, Values
from importer.targets.unmapped_columns import checksum_of
from importer.undo.deleted_records import KEY_TAKEN, DeletedRecords
from importer.undo.log import Checksums, LoggedUpdate, UndoLog
from importer.undo.references import IncomingReference, Referrers, table_labels
from importer.undo.reused_ids import (
    doubtful_foreign_key_ids,
    doubtful_lookup_ids,
    ids_in,
    reusable_id_columns,
)
from importer.uploads.context import UploadContext

if TYPE_CHECKING:
    from importer.undo.later_parts import LaterParts

_GONE = Message("Its record has been deleted since, or can no longer be found.")
_OTHER_KEY = Message("The record with this id has another key now.")
_ERASED = Message("Its row was erased, and with it what undo needs.")
_UNDECLARED = Message("What was written to it is no longer among this resource's fields.")


class UndoEntry(NamedTuple):
    """One record to take back, loaded from an undo log or from a sync's list."""

    number: int  # the row's number, or the record's place in a sync's list
    written: Record  # as the import left it. For an update, only the key and the fields that changed.
    before: Values  # the values to restore. Empty for a record that was created.
    checksums: Checksums | None  # of the record's other columns, if those are to be compared
    is_outside: bool  # the import's own write left the record outside one of the scope's filters
    is_undeclared: bool = False  # it cannot be compared, because the resource has lost a field
    is_new: bool = False  # the import created the record
    has_vanished: bool = False  # undo has already found that the record no longer exists
    # A lookup or foreign key whose earlier id may now belong to another record.
    lost_link: str | None = None
    is_deleted: bool = False  # the import deleted the record, and only its copy describes it
    is_erased: bool = False

    @property
    def identity(self) -> Identity:
        return self.written.identity


class _WatchedColumns(NamedTuple):
    """The columns, other than the logged fields, that are compared by checksum."""

    names: list[str]
    texts: list[ColumnElement[Any]]  # for each name, the SQL that reads the column as text
    # A column that was added since the import has no logged checksum. Any value in it is somebody's edit,
    # unless it could be a default. These are the columns that must therefore be NULL, if they have none.
    null_if_unlogged: set[str]


class RecordUndoer:
    """Checks, restores and deletes the records of one target.

    Methods that return `dict[int, str]` return the records that are kept: the reason, by entry number.
    The preview of a bundle's part gives `later_parts`, whose records are not yet taken back.
    """

    def __init__(self, ctx: UploadContext, later_parts: "LaterParts | None" = None) -> None:
        assert ctx.target is not None
        self._ctx = ctx
        self._target = ctx.target
        self._later_parts = later_parts
        self._deleted = DeletedRecords(ctx)
        self._new_identities: dict[Identity, Identity] = {}  # of records whose primary key is being restored

    def entries(
        self, undo_log: UndoLog, only: Container[int] | None = None
    ) -> tuple[list[UndoEntry], list[UndoEntry]]:
        """List a log's created and updated records, last written first, for all rows or `only` these."""
        snapshots, outside = self._target.snapshots, set(undo_log.outside)
        created, updated = [], []
        self._ctx.derived_fields.update(
            set(undo_log.fields) - set(self._ctx.written_fields)
        )  # a transform filled those
        lost_fields = set(undo_log.fields) - snapshots.codecs.keys()
        is_undeclared = bool(
            lost_fields
            and lost_fields & self._target.unmapped_columns.not_filled_by(self._ctx.written_fields).keys()
        )
        for number, snapshot in reversed(undo_log.created):
            if only is not None and number not in only:
                continue
            record = snapshots.load(snapshot, undo_log.fields)
            checksums = dict(zip(undo_log.others, record.extra, strict=False)) if undo_log.is_whole else None
            created.append(
                UndoEntry(number, record, {}, checksums, number in outside, is_undeclared, is_new=True)
            )
        for number, snapshot, dumped in reversed(undo_log.updated):
            if only is None or number in only:
                updated.append(
                    self._update_entry(
                        number, LoggedUpdate(undo_log.fields, snapshot, dumped, number in outside)
                    )
                )
        unseal(self._ctx, [*created, *updated])
        updated = self._with_lost_links(undo_log, updated)
        vanished, erased = set(undo_log.vanished), set(undo_log.erased)
        for entries in (created, updated) if vanished or erased else ():
            entries[:] = [
                entry._replace(has_vanished=entry.number in vanished, is_erased=entry.number in erased)
                for entry in entries
            ]
        return created, updated

    def _with_lost_links(self, undo_log: UndoLog, updated: list[UndoEntry]) -> list[UndoEntry]:
        """Flag the updates that would restore a link to an id which may have been reused."""
        if not (updated and undo_log.unlinked):
            return updated
        target, related = self._target, self._ctx.related
        id_columns = reusable_id_columns(target, undo_log.fields)
        for name, logged in undo_log.unlinked.items():
            if name in related:
                reused = doubtful_lookup_ids(target, related[name], unsealed_names(self._ctx, name, logged))
            elif name in id_columns:
                reused = doubtful_foreign_key_ids(target, id_columns[name], logged)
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
                has_checksums = undo_log.is_whole and len(record.extra) == len(undo_log.others)
                checksums = dict(zip(undo_log.others, record.extra, strict=True)) if has_checksums else None
                entries.append(UndoEntry(number, record, {}, checksums, number in outside))
        unseal(self._ctx, entries)
        return self.reasons_to_keep(entries)

    def vanished(self, entries: Sequence[UndoEntry]) -> set[int]:
        """Find the records that no longer exist, as opposed to those that a filter now hides."""
        known = [entry for entry in entries if entry.identity]
        matches = self._target.records.without_filters.by_identity([entry.identity for entry in known], ())
        return {
            entry.number
            for entry, records in zip(known, matches, strict=True)
            if entry.has_vanished or not records
        }

    def already_restored(self, entries: Sequence[UndoEntry]) -> set[int]:
        """Find the updated records to which somebody has given back their earlier values.

        A deleted record counts too, if somebody has made another with its key.
        """
        if deleted := _deleted_among(entries):
            return {
                number for number, why in self._deleted.reasons_to_keep(deleted).items() if why is KEY_TAKEN
            }
        known, fields = [entry for entry in entries if entry.identity], self._ctx.written_fields
        matches = self._target.records.by_identity([entry.identity for entry in known], fields)
        return {
            entry.number
            for entry, records in zip(known, matches, strict=True)
            if len(records) == 1
            and all(
                name in fields and same_stored_value(records[0].values[name], old)
                for name, old in entry.before.items()
            )
        }

    def retired_entries(self, listed: Sequence[MissingRecord]) -> list[UndoEntry]:
        """List the records that a sync retired or deleted, numbered by their place in its list."""
        removed = [(record.number, record.written) for record in reversed(listed) if record.written]
        if self._ctx.upload.deletes:
            return [
                UndoEntry(number, Record((), {}), {}, None, False, is_deleted=True) for number, _ in removed
            ]
        entries = [self._update_entry(number, written) for number, written in removed]
        unseal(self._ctx, entries)
        return entries

    def _update_entry(self, number: int, update: LoggedUpdate) -> UndoEntry:
        fields, snapshot, dumped, is_outside = update
        snapshots = self._target.snapshots
        codecs, record = snapshots.codecs, snapshots.load(snapshot, fields)
        before = {name: codecs[name].load(value) for name, value in dumped.items() if name in codecs}
        watched = record.values.keys() & {*before, *self._ctx.binding.key}
        written = Record(record.identity, {name: record.values[name] for name in watched})
        return UndoEntry(number, written, before, None, is_outside, is_undeclared=bool(dumped and not before))

    def _split_by_filters(self, entries: Sequence[UndoEntry]) -> Iterator[tuple[Target, list[UndoEntry]]]:
        """Pair entries with a target that can see them: without filters, if the import left them outside."""
        for target, is_outside in ((self._target, False), (self._target.without_filters, True)):
            if batch := [entry for entry in entries if entry.is_outside == is_outside]:
                yield target, batch

    def reasons_to_keep(self, entries: Sequence[UndoEntry], lock: bool = False) -> dict[int, str]:
        """Find the records that are no longer as the import left them.

        For a created record every column counts. For an update, only its key and the fields that it changed.
        A list has either only deleted records, or none.
        """
        if deleted := _deleted_among(entries):
            return self._deleted.reasons_to_keep(deleted)
        fields, watched = self._ctx.written_fields, self._watched_columns(entries)
        reasons: dict[int, str] = {
            entry.number: _GONE for entry in entries if entry.has_vanished or not entry.identity
        }
        reasons |= {entry.number: _ERASED for entry in entries if entry.is_erased}
        reasons |= {entry.number: _UNDECLARED for entry in entries if entry.is_undeclared}
        reasons |= {
            entry.number: self._lost_link_reason(entry.lost_link) for entry in entries if entry.lost_link
        }
        for target, batch in self._split_by_filters(without(entries, reasons)):
            matches = target.records.by_identity(
                [entry.identity for entry in batch], fields, watched.texts, lock
            )
            for entry, records in zip(batch, matches, strict=True):
                if len(records) != 1:
                    reasons[entry.number] = AMBIGUOUS_KEY if records else _GONE
                elif edited := _edited_columns(entry, records[0], watched):
                    reasons[entry.number] = self._edited_reason(edited)
        return reasons

    def _watched_columns(self, entries: Sequence[UndoEntry]) -> _WatchedColumns:
        """Choose the columns in which a checksum would show an edit to one of these records."""
        fields, others = self._ctx.written_fields, self._target.unmapped_columns
        # The fields that a transform filled differ from one undo log to the next.
        in_every_snapshot = [
            name
            for name in fields
            if name not in self._ctx.derived_fields or all(name in entry.written.values for entry in entries)
        ]
        has_checksums = any(entry.checksums is not None for entry in entries)
        columns = others.not_filled_by(in_every_snapshot) if has_checksums else {}
        for name in (
            others.observed_bookkeeping() if columns else ()
        ):  # these are known to change by themselves
            columns.pop(name, None)
        derived = columns.keys() - others.not_filled_by(fields).keys()
        without_default = {name for name, column in columns.items() if not column.facts.has_default}
        return _WatchedColumns(
            list(columns), [column.text for column in columns.values()], without_default - derived
        )

    def _lost_link_reason(self, name: str) -> str:
        binding = self._ctx.binding
        link = binding.relations[name].lookup if name in binding.relations else binding.field(name)
        return Message(
            "Its earlier {label} has been renamed, or replaced by another record.",
            label=lowered(link.label),
        )

    def _edited_reason(self, names: Collection[str]) -> str:
        binding = self._ctx.binding
        if not set(names).isdisjoint(binding.key):
            return _OTHER_KEY
        labels = {column.name: binding.field(name).label for name, column in binding.columns.items()}
        labels |= {name: binding.field(name).label for name in binding.stored_fields}
        shown = sorted(labels.get(name) or name.replace("_", " ").capitalize() for name in names)
        return Message("Edited since the import: {labels}.", labels=joined(shown, ", "))

    @cached_property
    def referrers(self) -> Referrers:
        """Return the finder of references. It ignores filters, so ask it only about checked records."""
        records = self._target.records
        return Referrers(records.without_filters.scoped, records.identity, records.identity_probes)

    def _referred_reason(self, incoming: IncomingReference) -> str:
        name = incoming.reference.table
        return Message(
            "A record in {table} now refers to it.",
            table=self._table_labels.get(name) or name.replace("_", " "),
        )

    @cached_property
    def _table_labels(self) -> dict[str, str]:
        return table_labels(self._ctx.services.resources.values())

    def _is_own_link(self, incoming: IncomingReference) -> bool:
        """Say whether a reference is a many-to-many link that the import wrote as a field of the record."""
        links = self._target.records.links
        own = [links[name].near for name in self._ctx.record_fields if name in links]
        source = (incoming.reference.table, incoming.reference.columns)
        return any((near.table.name, (near.name,)) == source for near in own)

    def referred_to(
        self,
        entries: Sequence[UndoEntry],
        *,
        gone: Collection[Identity] = (),
        restored: Sequence[UndoEntry] = (),
        excused: Callable[[IncomingReference], bool] = lambda _: False,
    ) -> dict[int, str]:
        """Find the records that another refers to, and say which table does.

        A reference does not count if the referring record is deleted too or is already `gone`, if it is
        `restored` to point elsewhere, if a later part takes it away, or if the reference is `excused`.
        """
        if entries and (reason := self.referrers.why_delete_is_unsafe):
            return {entry.number: reason for entry in entries}
        deleting = {comparable(entry.identity): entry.number for entry in entries}
        columns = self._ctx.binding.columns
        repointed = {
            (comparable(entry.identity), columns[name].name)
            for entry in restored
            for name in entry.before.keys() & columns.keys()
        }
        staying: list[IncomingReference] = []
        by_referrer: defaultdict[Identity, list[IncomingReference]] = defaultdict(list)
        later, identities = self._later_parts, [entry.identity for entry in entries]
        for incoming in self.referrers.incoming_references(
            identities, later.identity_columns if later else None
        ):
            if incoming.referrer in deleting:
                by_referrer[incoming.referrer or ()].append(incoming)
            elif not (
                incoming.referrer in gone
                or self._is_own_link(incoming)
                or excused(incoming)
                or (later and later.removes(incoming))
                or any((incoming.referrer, name) in repointed for name in incoming.reference.columns)
            ):
                staying.append(incoming)
        # A record that is kept also keeps the records that it refers to.
        reasons: dict[int, str] = {}
        while staying:
            incoming = staying.pop()
            if incoming.record in deleting and deleting[incoming.record] not in reasons:
                reasons[deleting[incoming.record]] = self._referred_reason(incoming)
                staying += by_referrer[incoming.record]
        return reasons

    def restore(self, entries: Sequence[UndoEntry]) -> dict[int, str]:
        """Lock and check updated records, and restore those that nobody has edited since."""
        kept = self.reasons_to_keep(entries, lock=True)
        return kept | self.restore_checked(without(entries, kept))

    def restore_checked(self, entries: Sequence[UndoEntry]) -> dict[int, str]:
        """Restore records that are already locked and checked. The database or the host may refuse some."""
        links, self._new_identities = self._ctx.source_links, {}
        identities = [entry.identity for entry in entries]
        with links.keeping_links(identities, self._new_identities) if links else nullcontext():
            with self._ctx.calling_host():
                refused = write_and_list_refused(self._ctx, entries, self._restore)
            for entry, _ in refused:
                self._new_identities.pop(entry.identity, None)
        return {entry.number: reason for entry, reason in refused}

    def _restore(self, entries: Sequence[UndoEntry]) -> None:
        if deleted := _deleted_among(entries):
            self._deleted.put_back(deleted)
            return
        for target, batch in self._split_by_filters(entries):
            identities = target.update([(entry.identity, entry.before) for entry in batch])
            self._new_identities |= {
                entry.identity: identity
                for entry, identity in zip(batch, identities, strict=True)
                if identity != entry.identity
            }
            # The record was in scope before the import. If it is not back in scope now, somebody moved it.
            if target is not self._target and not all(self._target.records.by_identity(identities, ())):
                raise RowRefused(_GONE)

    def delete(self, entries: Sequence[UndoEntry], gone: Collection[Identity] = ()) -> dict[int, str]:
        """Lock and check created records, and delete those that are unedited and that nothing refers to."""
        kept = self.reasons_to_keep(entries, lock=True)
        return kept | self.delete_checked(without(entries, kept), gone)

    def delete_checked(self, entries: Sequence[UndoEntry], gone: Collection[Identity] = ()) -> dict[int, str]:
        """Delete records that are already locked and checked, unless something refers to them."""
        kept = self.referred_to(entries, gone=gone)
        with self._ctx.calling_host():
            refused = write_and_list_refused(self._ctx, without(entries, kept), self._delete)
        return kept | {entry.number: reason for entry, reason in refused}

    def _delete(self, entries: Sequence[UndoEntry]) -> None:
        ctx, identities = self._ctx, [entry.identity for entry in entries]
        if ctx.resource.delete:
            with self.referrers.refusing_cascades(len(entries)), host_code():
                ctx.resource.delete([record_id(identity) for identity in identities], ctx.host_context)
                ctx.session.flush()
            return
        records = self._target.records.without_filters
        links = [records.links[name] for name in ctx.record_fields if name in records.links]
        for link in links:
            link.set({identity[0]: () for identity in identities})
        # Look for references again. A link that the scope hides has not been removed, and if the batch was
        # split, a referring record may be in another part.
        deleting, referrers = set(map(comparable, identities)), set()
        for incoming in (
            self.referrers.incoming_references(identities)
            if links or self.referrers.self_referring_columns
            else ()
        ):
            if incoming.referrer not in deleting:
                raise RowRefused(self._referred_reason(incoming))
            referrers.add(incoming.referrer)
        # Records that refer to each other are unlinked first, so that they can be deleted in any order.
        cleared = {column: None for column in self.referrers.self_referring_columns if column.nullable}
        if cleared.keys().isdisjoint(records.identity):
            records.scoped.update(
                records.identity_probes, [(id, cleared) for id in identities if comparable(id) in referrers]
            )
        with self.referrers.refusing_cascades(len(entries)):
            for target, batch in self._split_by_filters(entries):
                # Unlinking may have moved a record out of a filter since it was checked.
                writer = (target.without_filters if referrers else target).writer
                writer.delete([entry.identity for entry in batch])

    def delete_related(self, undo_log: UndoLog) -> bool:
        """Delete the records that lookups created, unless they were edited or something refers to them.

        They are removed from the log too, so that a later undo cannot mistake a new record for one of them.
        Return whether any were deleted.
        """
        ctx, deleted = self._ctx, set[tuple[str, Any]]()
        for name, related in ctx.related.items():
            created = {
                related.codec.load(id): stored for field, id, stored in undo_log.related if field == name
            }
            if created:
                with ctx.calling_host():
                    unused = self._unedited(
                        undo_log, name, related.lock_unused(dict(unsealed_names(ctx, name, created.items())))
                    )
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
        logged = {
            related.codec.load(id): checksums
            for field, id, checksums in undo_log.related_marks
            if field == name
        }
        current = (
            lookup_checksums(related.relation, self._ctx.host_context, [id for (id,) in ids])
            if ids and logged
            else {}
        )
        return [(id,) for (id,) in ids if not is_edited(logged.get(id, {}), current.get(id, {}))]

    def log_vanished(self, undo_log: UndoLog, kept: Sequence[UndoEntry]) -> bool:
        """Log which kept records no longer exist, and say whether that changed the log.

        A database may give such a record's id to a new one, which a repeated undo must leave alone.
        """
        gone = (self.vanished(kept) if kept else set()) - set(undo_log.vanished)
        undo_log.vanished += sorted(gone)
        return bool(gone)


def _edited_columns(entry: UndoEntry, current: Record, watched: _WatchedColumns) -> list[str]:
    """Name the fields and other columns in which a record differs from what the import left."""
    edited = [
        name
        for name, written in entry.written.values.items()
        if not same_stored_value(current.values.get(name, written), written)
    ]
    if entry.checksums is not None:
        for name, text in zip(watched.names, current.extra, strict=True):
            is_compared = name in entry.checksums or name in watched.null_if_unlogged
            if is_compared and entry.checksums.get(name) != checksum_of(text):
                edited.append(name)
    return edited


def _deleted_among(entries: Sequence[UndoEntry]) -> list[int]:
    return [entry.number for entry in entries if entry.is_deleted]


def without(entries: Sequence[UndoEntry], numbers: Collection[int]) -> list[UndoEntry]:
    """Return the entries that have none of these numbers."""
    return [entry for entry in entries if entry.number not in numbers]


def among(entries: Sequence[UndoEntry], numbers: Collection[int]) -> list[UndoEntry]:
    """Return the entries that have one of these numbers."""
    return [entry for entry in entries if entry.number in numbers]
