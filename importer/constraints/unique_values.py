"""Decide which rows get the unique values that they want, by going through the file in import order."""

from array import array
from collections.abc import Sequence
from typing import Any

from importer.constraints import queries as claim_queries
from importer.constraints.validate import WatchedIndex, labels_of, problem_about, watched_indexes
from importer.db import claims, problems
from importer.db import rows as row_store
from importer.db.row_types import current_cells
from importer.i18n.messages import Message
from importer.services import Transaction
from importer.uploads.context import UploadContext

NOT_UNIQUE = "not_unique"
_INLINE_CONFLICTS = 2000  # with more than this, a background job resolves them again
# `holders` maps a value's digest to the number of the row that has taken it, or to one of these: no row has
# touched it yet, a row has freed it, or a stored record has it.
_AS_STORED, _FREED, _A_RECORD = -2, -1, 0


def has_many_conflicts(ctx: UploadContext) -> bool:
    """Say whether there are too many conflicts to decide again within a request."""
    return (
        sum(group.count for group in ctx.upload.tally.groups if group.code == NOT_UNIQUE) > _INLINE_CONFLICTS
    )


class UniqueValues:
    """Finds the rows of a file that conflict over unique values.

    Call `release_all`, then alternate the file's other checks with `block_conflicts` until it finds none. A
    blocked row can hold back its row group, or let a repeat of its key in, and that changes the claims.
    """

    def __init__(self, ctx: UploadContext, transaction: Transaction) -> None:
        self._ctx, self._transaction = ctx, transaction
        self._watched = watched_indexes(ctx)
        self._rounds = 0
        self.needs_order = False  # a row takes a value that an earlier one frees

    def release_all(self) -> bool:
        """Clear the conflicts that were found before, and say whether there were any."""
        ctx, last = self._ctx, 0
        while self._watched and (
            blocked := claim_queries.blocked_after(ctx.connection, ctx.upload.id, last, ctx.batch_rows)
        ):
            with self._transaction() as connection:
                claim_queries.release(connection, ctx.upload.id, blocked)
            last = blocked[-1].number
        return last > 0

    def block_conflicts(self) -> bool:
        """Invalidate each row whose value would be taken by the time it is imported. Say whether any was."""
        self._rounds += 1
        conflicts, step = self._conflicts() if self._watched else array("i"), 3 * self._ctx.batch_rows
        for start in range(0, len(conflicts), step):
            triples = zip(*[iter(conflicts[start : start + step])] * 3, strict=True)
            self._block({number: (self._watched[slot], holder) for number, slot, holder in triples})
        return bool(conflicts)

    def _conflicts(self) -> "array[int]":
        """Return three numbers for each conflict: the row, the index's slot, and the value's holder."""
        ctx, width = self._ctx, len(self._watched)
        holders = dict.fromkeys(claim_queries.contested(ctx.connection, ctx.upload.id, width), _AS_STORED)
        self._free_deferred(holders)
        self.needs_order, conflicts = False, array("i")
        for row in claim_queries.in_import_order(ctx.connection, ctx.upload.id, width, holders):
            # Each round tries one more repeat of a key. After two rounds all are tried, to keep time linear.
            if row.repeats and self._rounds <= 2:
                continue
            slots = claims.load(row.claims)[:width]
            if conflict := self._conflict(row, slots, holders):
                conflicts.extend((row.number, *conflict))
            elif not row.repeats:
                self._take(row, slots, holders)
        return conflicts

    def _owner(self, row: Any, slot: int) -> int:
        """Return the row number under which a claim is held. The rows of one parent share its claims."""
        return int(row.number if self._watched[slot].ctx is self._ctx else row.group_start or row.number)

    def _conflict(
        self, row: Any, slots: Sequence[claims.Slot], holders: dict[str, int]
    ) -> tuple[int, int] | None:
        """Return the slot and the holder of the first value that the row cannot have, if there is any."""
        for position, slot in enumerate(slots):
            holder = holders.get(slot.takes, _AS_STORED) if slot.takes else _FREED
            if holder == _AS_STORED and slot.is_held:
                return position, _A_RECORD
            if holder > 0 and holder not in (self._owner(row, position), row.repeats):
                return position, holder
        return None

    def _take(self, row: Any, slots: Sequence[claims.Slot], holders: dict[str, int]) -> None:
        """Record in `holders` the values that the row takes and frees."""
        for position, slot in enumerate(slots):
            self.needs_order |= slot.is_held
            if slot.takes in holders:
                holders[slot.takes] = self._owner(row, position)
            if slot.frees and holders.get(slot.frees) == _AS_STORED:
                holders[slot.frees] = _FREED

    def _free_deferred(self, holders: dict[str, int]) -> None:
        """Free a deferrable constraint's values in advance: one chunk's rows may swap them in any order."""
        ctx = self._ctx
        deferred = [
            position
            for position, watched in enumerate(self._watched)
            if watched.unique and watched.unique.definition.deferrable
        ]
        if not (deferred and holders) or (ctx.upload.last_row or 0) > ctx.chunk_size:
            return
        for row in claim_queries.in_import_order(ctx.connection, ctx.upload.id, len(self._watched), holders):
            for position, slot in enumerate(claims.load(row.claims)):
                if position in deferred and slot.frees in holders and not row.repeats:
                    holders[slot.frees] = _FREED

    def _block(self, conflicts: dict[int, tuple[WatchedIndex, int]]) -> None:
        ctx = self._ctx
        with self._transaction() as connection:
            stored = row_store.rows_by_number(connection, ctx.upload.id, list(conflicts))
            claim_queries.block(connection, ctx.upload.id, stored)
            row_problems = []
            for row in stored:
                watched, holder = conflicts[row.number]
                line = current_cells(row.cells, row.edits)
                problem = problem_about(ctx, NOT_UNIQUE, _message(watched, holder), watched.fields, line)
                row_problems.append((row.number, [problem]))
            problems.append(
                connection, ctx.upload.id, row_problems, first_position=claim_queries.PROBLEM_POSITION
            )


def _message(watched: WatchedIndex, holder: int) -> str:
    """Describe a conflict. Name the fields but never the stored record, which may be another tenant's."""
    if not watched.fields:
        return Message("Another record already has this value, which must be unique.")
    fields = labels_of(watched.ctx, watched.fields)
    if holder == _A_RECORD:
        return Message("Another record already has this {fields}, which must be unique.", fields=fields)
    return Message(
        "Row {row} has the same {fields}, which must be unique. Change one of the rows, or leave one out.",
        row=watched.ctx.upload.file_row(holder),
        fields=fields,
    )
