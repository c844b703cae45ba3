"""Decide which rows get the unique values that they want, by going through the file in import order."""

from array import array
from collections.abc import Sequence
from typing import Any

from importer.constraints import queries as claims
from importer.constraints.validate import WatchedIndex, labels_of, problem_about, watched_indexes
from importer.db import problems
from importer.db import rows as row_store
from importer.db.rows import current_cells
from importer.i18n.messages import Message
from importer.sync.missing_records import Transaction
from importer.uploads.context import UploadContext

NOT_UNIQUE = "not_unique"
_INLINE_CONFLICTS = 2000  # to decide more than this again is a job
# In place of the number of the row that has taken a value.
_AS_STORED, _FREED, _A_RECORD = -2, -1, 0


def take_long(ctx: UploadContext) -> bool:
    """Say whether there are too many conflicts to decide again within a request."""
    return (
        sum(group.count for group in ctx.upload.tally.groups if group.code == NOT_UNIQUE) > _INLINE_CONFLICTS
    )


class UniqueValues:
    """Call `release_all`, then settle the file's other verdicts until `block_conflicts` finds none.

    A blocked row can hold back its order, or let a repeat of its key in, and that changes who claims what.
    """

    def __init__(self, ctx: UploadContext, transaction: Transaction) -> None:
        self._ctx, self._transaction = ctx, transaction
        self._watched = watched_indexes(ctx)
        self._rounds = 0
        self.needs_order = False  # a row takes a value that an earlier one frees

    def release_all(self) -> bool:
        """Forget the conflicts that were found before. Says whether there were any."""
        ctx, last = self._ctx, 0
        while self._watched and (
            blocked := claims.blocked_after(ctx.connection, ctx.upload.id, last, ctx.batch_rows)
        ):
            with self._transaction() as connection:
                claims.release(connection, ctx.upload.id, blocked)
            last = blocked[-1].number
        return last > 0

    def block_conflicts(self) -> bool:
        """Make invalid each row that wants a value which is taken when its turn comes."""
        self._rounds += 1
        conflicts, step = self._conflicts() if self._watched else array("i"), 3 * self._ctx.batch_rows
        for start in range(0, len(conflicts), step):
            triples = zip(*[iter(conflicts[start : start + step])] * 3, strict=True)
            self._block({number: (self._watched[slot], holder) for number, slot, holder in triples})
        return bool(conflicts)

    def _conflicts(self) -> "array[int]":
        """Give three numbers for each conflict: the row, the index's slot, and the row that has the value."""
        ctx, width = self._ctx, len(self._watched)
        holders = dict.fromkeys(claims.contested(ctx.connection, ctx.upload.id, width), _AS_STORED)
        self._free_deferred(holders)
        self.needs_order, conflicts = False, array("i")
        for row in claims.in_import_order(ctx.connection, ctx.upload.id, width, holders):
            # Repeats of a key get their turn one by one. After two, all are tried, so that time stays linear.
            if row.repeats and self._rounds <= 2:
                continue
            slots = claims.load(row.claims)[:width]
            if conflict := self._conflict(row, slots, holders):
                conflicts.extend((row.number, *conflict))
            elif not row.repeats:
                self._take(row, slots, holders)
        return conflicts

    def _owner(self, row: Any, slot: int) -> int:
        """All the rows of one parent claim the parent's values together."""
        return int(row.number if self._watched[slot].ctx is self._ctx else row.group_start or row.number)

    def _conflict(
        self, row: Any, slots: Sequence[claims.Slot], holders: dict[str, int]
    ) -> tuple[int, int] | None:
        for at, slot in enumerate(slots):
            holder = holders.get(slot.takes, _AS_STORED) if slot.takes else _FREED
            if holder == _AS_STORED and slot.is_held:
                return at, _A_RECORD
            if holder > 0 and holder not in (self._owner(row, at), row.repeats):
                return at, holder
        return None

    def _take(self, row: Any, slots: Sequence[claims.Slot], holders: dict[str, int]) -> None:
        for at, slot in enumerate(slots):
            self.needs_order |= slot.is_held
            if slot.takes in holders:
                holders[slot.takes] = self._owner(row, at)
            if slot.frees and holders.get(slot.frees) == _AS_STORED:
                holders[slot.frees] = _FREED

    def _free_deferred(self, holders: dict[str, int]) -> None:
        """A deferrable constraint lets the rows of one chunk swap their values, whichever comes first."""
        ctx = self._ctx
        deferred = [at for at, each in enumerate(self._watched) if each.unique.definition.deferrable]
        if not (deferred and holders) or (ctx.upload.last_row or 0) > ctx.chunk_size:
            return
        for row in claims.in_import_order(ctx.connection, ctx.upload.id, len(self._watched), holders):
            for at, slot in enumerate(claims.load(row.claims)):
                if at in deferred and slot.frees in holders and not row.repeats:
                    holders[slot.frees] = _FREED

    def _block(self, conflicts: dict[int, tuple[WatchedIndex, int]]) -> None:
        ctx = self._ctx
        with self._transaction() as connection:
            stored = row_store.numbered(connection, ctx.upload.id, list(conflicts))
            claims.block(connection, ctx.upload.id, stored)
            found = []
            for row in stored:
                watched, holder = conflicts[row.number]
                line = current_cells(row.cells, row.edits)
                problem = problem_about(ctx, NOT_UNIQUE, _message(watched, holder), watched.fields, line)
                found.append((row.number, [problem]))
            problems.append(connection, ctx.upload.id, found, first_position=claims.PROBLEM_POSITION)


def _message(watched: WatchedIndex, holder: int) -> str:
    """Name the fields, and never the stored record, which may be another tenant's."""
    if not watched.fields:
        return Message("Another record already has this value, which must be unique.")
    fields = labels_of(watched.ctx, watched.fields)
    if holder == _A_RECORD:
        return Message("Another record already has this {fields}, which must be unique.", fields=fields)
    return Message(
        "Row {row} has the same {fields}, which must be unique. Change one of the rows, or leave one out.",
        row=holder,
        fields=fields,
    )
