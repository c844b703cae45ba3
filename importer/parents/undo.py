"""Undo an import of parents and their lines, such as orders. Each is taken back whole, or kept whole.

A row group is one parent, the lines that the import wrote to it, and the lines that a sync retired from it.
An import commits a parent with all its rows, so one ledger holds them, and one chunk takes them back.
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
from importer.sync.queries import Listed
from importer.targets.scoped import comparable
from importer.undo.log import UndoLog
from importer.undo.records import Entry, Reversal, among, without
from importer.undo.references import Hold
from importer.uploads.context import UploadContext

# What a record is to its group. Each kind has numbers of its own: see `Entry.number`.
PARENT, LINE, RETIRED = KINDS = ("parent", "line", "retired")

Reasons = dict[str, dict[int, str]]  # why records are kept, by kind and then by number


@dataclass
class RowGroup:
    entries: defaultdict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))  # by kind
    listed: list[Listed] = field(default_factory=list)  # the retired lines, as the sync listed them


def entries_of(groups: Iterable[RowGroup], kind: str) -> list[Entry]:
    return [entry for group in groups for entry in group.entries[kind]]


def _split(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Divide entries into the created and the updated."""
    return [entry for entry in entries if entry.is_new], [entry for entry in entries if not entry.is_new]


class GroupReversal:
    def __init__(self, ctx: UploadContext) -> None:
        self._ctx = ctx
        self.lines = Reversal(ctx)
        self.parents = Reversal(ctx.parent) if ctx.parent else None

    def in_undo_log(
        self, undo_log: UndoLog, rows: Container[int] | None, *, kept_parents: bool, retired: str
    ) -> list[RowGroup]:
        """Group what a ledger wrote: all its rows or these, and all its parents or the `kept_parents`.

        Each group is joined by those of its retired lines that have the outcome `retired`.
        """
        created, updated = self.lines.entries(undo_log, rows)
        found = {LINE: created + updated, PARENT: self._parents_in(undo_log, rows, kept_parents)}
        connection, upload = self._ctx.connection, self._ctx.upload
        numbers = {entry.number for entries in found.values() for entry in entries}
        parents = parent_queries.of_rows(connection, upload.id, numbers)
        groups: defaultdict[str | int, RowGroup] = defaultdict(RowGroup)
        for kind, entries in found.items():
            for entry in entries:
                groups[parents.get(entry.number) or entry.number].entries[kind].append(entry)
        if upload.retired:
            names = set(filter(None, parents.values()))
            self._add_retired(groups, sync_queries.of_parents(connection, upload.id, names, retired))
        return list(groups.values())

    def _parents_in(self, undo_log: UndoLog, rows: Container[int] | None, only_kept: bool) -> list[Entry]:
        if not (self.parents and undo_log.parents):
            return []
        created, updated = self.parents.entries(undo_log.parents)
        if not only_kept:
            return created + updated
        if undo_log.parents.kept is not None:
            kept = set(undo_log.parents.kept)
        else:
            # Release 0.2 did the undo, and did not note which parents it kept. Only the host's table
            # can tell, so no upgrade can fill that in.
            kept = {entry.number for entry in created} - self.parents.vanished(created)
            kept |= {parent for row, parent in undo_log.through_parent if rows and row in rows}
        return [entry for entry in created + updated if entry.number in kept]

    def only_retired(self, listed: Sequence[Listed], outcome: str) -> list[RowGroup]:
        """Group retired lines by parent, together with that parent's other lines that have this outcome."""
        names = {record.parent for record in listed if record.parent}
        others = sync_queries.of_parents(self._ctx.connection, self._ctx.upload.id, names, outcome)
        groups: defaultdict[str | int, RowGroup] = defaultdict(RowGroup)
        self._add_retired(groups, [*others, *(record for record in listed if not record.parent)])
        return list(groups.values())

    def _add_retired(self, groups: defaultdict[str | int, RowGroup], listed: Sequence[Listed]) -> None:
        entries = {entry.number: entry for entry in self.lines.retirements(listed)}
        for record in reversed(listed):
            group = groups[record.parent or record.number]
            group.entries[RETIRED].append(entries[record.number])
            group.listed.append(record)

    def predict(self, groups: Sequence[RowGroup], *, lock: bool = False) -> Reasons:
        """Find the records that undo would keep, without writing anything."""
        lines, retired, parents = (entries_of(groups, kind) for kind in (LINE, RETIRED, PARENT))
        kept: Reasons = {kind: {} for kind in KINDS}
        gone: dict[str, set[int]] = {kind: set() for kind in KINDS}
        # Parents are locked before their lines, as the import locks them.
        for kind, entries in ((PARENT, parents), (LINE, lines), (RETIRED, retired)):
            if entries and (reversal := self.parents if kind == PARENT else self.lines):
                for some in _split(entries):
                    kept[kind] |= reversal.not_ours(some, lock)
                gone[kind] = reversal.vanished(among(entries, kept[kind]))
        gone[RETIRED] |= self.lines.already_restored(among(retired, kept[RETIRED]))
        created, updated = _split(without(lines, kept[LINE]))
        kept[LINE] |= self.lines.referred_to(created, restored=updated)
        if self.parents:
            leaving = without(lines, gone[LINE])
            kept[PARENT] |= self._referred_to(
                self.parents, _split(without(parents, kept[PARENT]))[0], leaving
            )
        # A record that somebody has deleted, or has brought back already, does not keep its group.
        causes = {
            kind: {number: reason for number, reason in kept[kind].items() if number not in gone[kind]}
            for kind in KINDS
        }
        self._keep_whole(groups, causes, kept)
        return kept

    def _referred_to(self, reversal: Reversal, parents: list[Entry], lines: list[Entry]) -> dict[int, str]:
        """Find the new parents that something will still refer to once these lines have been taken back."""
        ctx = self._ctx
        assert ctx.binding.parent and ctx.target and ctx.parent and ctx.parent.target
        lookup = ctx.binding.parent.lookup
        column, referred = ctx.binding.columns[lookup], ctx.related[lookup].relation.id
        leaving = Counter(
            plain(line.written.values.get(lookup)) for line in lines if line.is_new or lookup in line.before
        )
        identities = [entry.identity for entry in parents]
        found = ctx.parent.target.records.without_filters.by_identity(identities, (), [referred])
        ids = {comparable(record.identity): record.extra[0] for records in found for record in records}
        scoped = ctx.target.records.without_filters.scoped
        counting = scoped.select(column, func.count()).group_by(column)
        present = dict(map(tuple, scoped.read_among(counting, [column], list(zip(ids.values())))))

        def is_from_leaving_lines(hold: Hold) -> bool:
            id = ids.get(hold.record)
            is_lines = (hold.reference.table, hold.reference.columns) == (column.table.name, (column.name,))
            return is_lines and 0 < present.get(id, 0) <= leaving[id]

        return reversal.referred_to(parents, excused=is_from_leaving_lines)

    def take_back(self, groups: Sequence[RowGroup]) -> Reasons:
        """Take back every group that can go whole, and give the records that stay, with their reasons.

        The database or the host may refuse what no query foretold. Then the attempt is rolled back, and made
        again without the groups that were refused.
        """
        kept = self.predict(groups, lock=True)
        while True:
            due = {kind: without(entries_of(groups, kind), kept[kind]) for kind in KINDS}
            if not any(due.values()):
                return kept
            with self._ctx.session.begin_nested() as attempt:
                refused = self._write(due)
                if not any(refused.values()):
                    return kept
                attempt.rollback()
            for kind in KINDS:
                kept[kind] |= refused[kind]
            self._keep_whole(groups, refused, kept)

    def _write(self, due: dict[str, list[Entry]]) -> Reasons:
        """Write without comparing again: what a trigger now does to an order's total is nobody's edit."""
        refused: Reasons = {kind: {} for kind in KINDS}
        refused[LINE] = _restore_and_delete(self.lines, due[LINE])
        refused[RETIRED] = self.lines.restore_checked(due[RETIRED])
        if self.parents and not any(refused.values()):
            # The host's own `delete` may have removed a parent with its last line.
            gone = self.parents.vanished(due[PARENT]) if self._ctx.resource.delete else ()
            refused[PARENT] = _restore_and_delete(self.parents, without(due[PARENT], gone))
        return refused

    def _keep_whole(self, groups: Sequence[RowGroup], causes: Reasons, kept: Reasons) -> None:
        """Add to `kept` the other records of each group that has one of these causes."""
        for group in groups if any(causes.values()) else ():
            if cause := _first_cause(group, causes):
                whole = Message(
                    "The whole {label} is kept. {reason}", label=parent_noun(self._ctx), reason=cause
                )
                for kind, entries in group.entries.items():
                    for entry in entries:
                        kept[kind].setdefault(entry.number, cause if kind == PARENT else whole)


def _restore_and_delete(reversal: Reversal, entries: Sequence[Entry]) -> dict[int, str]:
    created, updated = _split(entries)
    unrestored, undeleted = reversal.restore_checked(updated), reversal.delete_checked(created)
    if unrestored and created:  # A record that is now deleted may have held a unique value.
        unrestored = reversal.restore_checked(among(updated, unrestored))
    return unrestored | undeleted


def _first_cause(group: RowGroup, causes: Reasons) -> str | None:
    for kind in (LINE, RETIRED, PARENT):
        if numbers := [entry.number for entry in group.entries[kind] if entry.number in causes[kind]]:
            reason = causes[kind][min(numbers)]
            if kind == LINE:
                return Message("Row {row}: {reason}", row=min(numbers), reason=reason)
            return Message("A line that was retired: {reason}", reason=reason) if kind == RETIRED else reason
    return None
