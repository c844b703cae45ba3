"""Undo an import of parents and their lines, such as orders. Each is taken back whole, or kept whole.

A row group is one parent, the lines that the import wrote to it, and the lines that a sync retired from it.
An import commits a parent with all its rows, so one undo log holds them, and one chunk takes them back.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import func

from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message
from importer.parents import queries as parent_queries
from importer.parents.names import parent_noun
from importer.sync import queries as sync_queries
from importer.sync.queries import MissingRecord
from importer.targets.scoped import comparable
from importer.undo.later_parts import LaterParts
from importer.undo.log import UndoLog
from importer.undo.records import RecordUndoer, UndoEntry, among, without
from importer.undo.references import IncomingReference
from importer.uploads.context import UploadContext

# The kinds of record in a group. Each kind is numbered separately: see `UndoEntry.number`.
PARENT, LINE, RETIRED = KINDS = ("parent", "line", "retired")

Reasons = dict[str, dict[int, str]]  # why records are kept, by kind and then by number


@dataclass
class UndoGroup:
    """The records of one row group, which are taken back together."""

    entries: defaultdict[str, list[UndoEntry]] = field(default_factory=lambda: defaultdict(list))  # by kind
    listed: list[MissingRecord] = field(default_factory=list)  # the retired lines, as the sync listed them


def entries_of(groups: Iterable[UndoGroup], kind: str) -> list[UndoEntry]:
    return [entry for group in groups for entry in group.entries[kind]]


def _created_and_updated(entries: Sequence[UndoEntry]) -> tuple[list[UndoEntry], list[UndoEntry]]:
    """Divide entries into the created and the updated."""
    return [entry for entry in entries if entry.is_new], [entry for entry in entries if not entry.is_new]


class GroupUndoer:
    """Takes back row groups, through one `RecordUndoer` for the lines and one for the parents."""

    def __init__(self, ctx: UploadContext, later_parts: LaterParts | None = None) -> None:
        self._ctx = ctx
        self.lines = RecordUndoer(ctx, later_parts)
        self.parents = RecordUndoer(ctx.parent, later_parts) if ctx.parent else None

    def logged_groups(
        self, undo_log: UndoLog, rows: Container[int] | None, *, kept_parents: bool, retired: str
    ) -> list[UndoGroup]:
        """Group the records of an undo log by parent.

        `rows` limits the lines to these row numbers. `kept_parents` limits the parents to those that an
        earlier try kept. Each group also gets its retired lines whose outcome is `retired`.
        """
        created, updated = self.lines.entries(undo_log, rows)
        by_kind = {LINE: created + updated, PARENT: self._parents_in(undo_log, rows, kept_parents)}
        connection, upload = self._ctx.connection, self._ctx.upload
        numbers = {entry.number for entries in by_kind.values() for entry in entries}
        parents = parent_queries.parents_of_rows(connection, upload.id, numbers)
        groups: defaultdict[str | int, UndoGroup] = defaultdict(UndoGroup)
        for kind, entries in by_kind.items():
            for entry in entries:
                groups[parents.get(entry.number) or entry.number].entries[kind].append(entry)
        if upload.retired:
            names = set(filter(None, parents.values()))
            self._add_retired(groups, sync_queries.of_parents(connection, upload.id, names, retired))
        return list(groups.values())

    def _parents_in(self, undo_log: UndoLog, rows: Container[int] | None, only_kept: bool) -> list[UndoEntry]:
        if not (self.parents and undo_log.parents):
            return []
        created, updated = self.parents.entries(undo_log.parents)
        if not only_kept:
            return created + updated
        if undo_log.parents.kept is not None:
            kept = set(undo_log.parents.kept)
        else:
            # Release 0.2 did the undo, and did not log which parents it kept. Only the host's table
            # can tell, so no upgrade can fill that in.
            kept = {entry.number for entry in created} - self.parents.vanished(created)
            kept |= {parent for row, parent in undo_log.through_parent if rows and row in rows}
        return [entry for entry in created + updated if entry.number in kept]

    def retired_groups(self, listed: Sequence[MissingRecord], outcome: str) -> list[UndoGroup]:
        """Group retired lines by parent, together with that parent's other lines that have this outcome."""
        names = {record.parent for record in listed if record.parent}
        others = sync_queries.of_parents(self._ctx.connection, self._ctx.upload.id, names, outcome)
        groups: defaultdict[str | int, UndoGroup] = defaultdict(UndoGroup)
        self._add_retired(groups, [*others, *(record for record in listed if not record.parent)])
        return list(groups.values())

    def _add_retired(
        self, groups: defaultdict[str | int, UndoGroup], listed: Sequence[MissingRecord]
    ) -> None:
        entries = {entry.number: entry for entry in self.lines.retired_entries(listed)}
        for record in reversed(listed):
            group = groups[record.parent or record.number]
            group.entries[RETIRED].append(entries[record.number])
            group.listed.append(record)

    def predict(self, groups: Sequence[UndoGroup], *, lock: bool = False) -> Reasons:
        """Find the records that undo would keep, without writing anything."""
        lines, retired, parents = (entries_of(groups, kind) for kind in (LINE, RETIRED, PARENT))
        kept: Reasons = {kind: {} for kind in KINDS}
        gone: dict[str, set[int]] = {kind: set() for kind in KINDS}
        # Parents are locked before their lines, as the import locks them.
        for kind, entries in ((PARENT, parents), (LINE, lines), (RETIRED, retired)):
            if entries and (undoer := self.parents if kind == PARENT else self.lines):
                for batch in _created_and_updated(entries):
                    kept[kind] |= undoer.reasons_to_keep(batch, lock)
                gone[kind] = undoer.vanished(among(entries, kept[kind]))
        gone[RETIRED] |= self.lines.already_restored(among(retired, kept[RETIRED]))
        created, updated = _created_and_updated(without(lines, kept[LINE]))
        kept[LINE] |= self.lines.referred_to(created, restored=updated)
        if self.parents:
            leaving = without(lines, gone[LINE])
            kept[PARENT] |= self._parents_referred_to(
                self.parents, _created_and_updated(without(parents, kept[PARENT]))[0], leaving
            )
        # A record that somebody has deleted, or has brought back already, does not keep its group.
        causes = {
            kind: {number: reason for number, reason in kept[kind].items() if number not in gone[kind]}
            for kind in KINDS
        }
        self._keep_whole_groups(groups, causes, kept)
        return kept

    def _parents_referred_to(
        self, undoer: RecordUndoer, parents: list[UndoEntry], lines: list[UndoEntry]
    ) -> dict[int, str]:
        """Find the new parents that something will still refer to once these lines have been taken back."""
        ctx = self._ctx
        assert ctx.binding.parent and ctx.target and ctx.parent and ctx.parent.target
        lookup = ctx.binding.parent.lookup
        column, referred = ctx.binding.columns[lookup], ctx.related[lookup].relation.id
        leaving = Counter(
            plain(line.written.values.get(lookup)) for line in lines if line.is_new or lookup in line.before
        )
        identities = [entry.identity for entry in parents]
        matches = ctx.parent.target.records.without_filters.by_identity(identities, (), [referred])
        ids = {comparable(record.identity): record.extra[0] for records in matches for record in records}
        scoped = ctx.target.records.without_filters.scoped
        counting = scoped.select(column, func.count()).group_by(column)
        line_counts = dict(map(tuple, scoped.read_among(counting, [column], list(zip(ids.values())))))

        def is_from_leaving_lines(incoming: IncomingReference) -> bool:
            """Say whether the reference comes from the parent's lines, all of which undo takes away."""
            id = ids.get(incoming.record)
            is_lines = (incoming.reference.table, incoming.reference.columns) == (
                column.table.name,
                (column.name,),
            )
            return is_lines and 0 < line_counts.get(id, 0) <= leaving[id]

        return undoer.referred_to(parents, excused=is_from_leaving_lines)

    def take_back(self, groups: Sequence[UndoGroup]) -> Reasons:
        """Take back every group that can go whole, and return the records that stay, with their reasons.

        The database or the host may refuse a write that `predict` allowed. The attempt is then rolled back,
        and made again without the groups that were refused.
        """
        kept = self.predict(groups, lock=True)
        while True:
            to_write = {kind: without(entries_of(groups, kind), kept[kind]) for kind in KINDS}
            if not any(to_write.values()):
                return kept
            with self._ctx.session.begin_nested() as attempt:
                refused = self._write(to_write)
                if not any(refused.values()):
                    return kept
                attempt.rollback()
            for kind in KINDS:
                kept[kind] |= refused[kind]
            self._keep_whole_groups(groups, refused, kept)

    def _write(self, to_write: dict[str, list[UndoEntry]]) -> Reasons:
        """Take these records back, and return those that were refused.

        They are not checked again: a trigger may now change an order's total, and that is nobody's edit.
        """
        refused: Reasons = {kind: {} for kind in KINDS}
        refused[LINE] = _restore_and_delete(self.lines, to_write[LINE])
        refused[RETIRED] = self.lines.restore_checked(to_write[RETIRED])
        if self.parents and not any(refused.values()):
            # The host's own `delete` may have removed a parent with its last line.
            gone = self.parents.vanished(to_write[PARENT]) if self._ctx.resource.delete else ()
            refused[PARENT] = _restore_and_delete(self.parents, without(to_write[PARENT], gone))
        return refused

    def _keep_whole_groups(self, groups: Sequence[UndoGroup], causes: Reasons, kept: Reasons) -> None:
        """Add to `kept` the other records of each group that has one of these causes."""
        for group in groups if any(causes.values()) else ():
            if cause := _first_cause(self._ctx, group, causes):
                message = Message(
                    "The whole {label} is kept. {reason}", label=parent_noun(self._ctx), reason=cause
                )
                for kind, entries in group.entries.items():
                    for entry in entries:
                        kept[kind].setdefault(entry.number, cause if kind == PARENT else message)


def _restore_and_delete(undoer: RecordUndoer, entries: Sequence[UndoEntry]) -> dict[int, str]:
    created, updated = _created_and_updated(entries)
    unrestored, undeleted = undoer.restore_checked(updated), undoer.delete_checked(created)
    if unrestored and created:  # A record that is now deleted may have held a unique value.
        unrestored = undoer.restore_checked(among(updated, unrestored))
    return unrestored | undeleted


def _first_cause(ctx: UploadContext, group: UndoGroup, causes: Reasons) -> str | None:
    """Return the first reason for keeping one of a group's records, saying which record it concerns."""
    for kind in (LINE, RETIRED, PARENT):
        if numbers := [entry.number for entry in group.entries[kind] if entry.number in causes[kind]]:
            reason = causes[kind][min(numbers)]
            if kind == LINE:
                return Message("Row {row}: {reason}", row=ctx.upload.file_row(min(numbers)), reason=reason)
            return Message("A line that was removed: {reason}", reason=reason) if kind == RETIRED else reason
    return None
