"""Writing one batch of accepted rows, inside its chunk's transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy.exc import DBAPIError

from importer.db.backends import error_kind_of, is_transient
from importer.db.backends.facts import ErrorKind
from importer.db.rows import REJECTED, WAITING
from importer.errors import Rejected
from importer.i18n.messages import Message
from importer.lookups.resolve import Resolved, resolve
from importer.lookups.trees import parents_first
from importer.parents.apply import RowGroups, first_refused, write_row_groups
from importer.pipeline.recheck import OutcomeOverride, OutcomeOverrides, Recheck, Write
from importer.pipeline.savepoints import (
    in_plain_words,
    in_savepoint,
    is_a_rows_fault,
    write_isolating_failures,
)
from importer.pipeline.write import enter, write_records
from importer.targets.errors import HostFault, host_code
from importer.targets.scoped import Identity
from importer.targets.target import Target
from importer.undo.log import UndoLog
from importer.uploads.context import EndedTransaction, UploadContext

# A batch that is still sorting out refusals after this long commits what it has, so that Cancel is heard.
SORTING_SECONDS = 2.0
_HELD = Message("The database kept the values that this record had.")


@dataclass
class Applied:
    undo_log: UndoLog
    overrides: OutcomeOverrides = field(default_factory=OutcomeOverrides)
    last_row: int | None = None  # set if the batch stopped short, after this row or this leader's family


class Batch:
    """Making one converts the rows, which needs no lock. `apply` writes them."""

    def __init__(self, ctx: UploadContext, stored: Sequence[Any]) -> None:
        self._ctx = ctx
        self._recheck = Recheck(ctx, stored)
        self._row_groups = RowGroups(ctx, stored, self._recheck) if ctx.parent else None
        self._applied = Applied(UndoLog(ctx.written), self._recheck.overrides)

    def apply(self, *, ask_again: bool, alone: bool = False, all_or_none: bool = False) -> Applied:
        """`alone` makes other imports into the table wait. `all_or_none` stops at the first failure."""
        ctx, target, applied = self._ctx, self._ctx.target, self._applied
        with ctx.calling_host():
            if target:
                # Two chunks that moved one sequence at once could move it back.
                moves_sequence = not target.sequences.keys().isdisjoint(ctx.fields)
                alone = alone or moves_sequence or not target.records.key_is_enforced
                ctx.backend.lock_table(target.shape.table, alone=alone)
            if self._row_groups:
                self._row_groups.find_parents()
            writes = self._recheck.writes(ask_again=ask_again)
            if target and self._row_groups:
                self._write_row_groups(target, self._row_groups, writes, all_or_none)
            elif target:
                self._write_all(target, writes, all_or_none)
            else:
                for write in writes:
                    if not self._hand_over(write) and all_or_none:
                        break
        return applied

    def _write_all(self, target: Target, writes: list[Write], all_or_none: bool) -> None:
        applied, until = self._applied, time.monotonic() + SORTING_SECONDS
        written: list[tuple[Write, Identity]] = []
        refused: list[Write] = []
        # Stopping short leaves the later rows for another chunk, but a tree is not written in row order.
        may_stop = not (all_or_none or self._ctx.binding.tree_lookups)
        attempts = (
            tried
            for level in parents_first(self._ctx, writes, applied.overrides)
            for tried in write_isolating_failures(self._ctx, level, partial(write_records, self._ctx))
        )
        for some, done, refusal in attempts:
            if done:
                written += done.note_in(applied.undo_log)
            else:
                refused += some
                applied.overrides.fail(some[0].row.number, refusal)
                if all_or_none and not self._recheck.now_taken(target, [some[0].row]):
                    break
            if may_stop and some[-1] is not writes[-1] and time.monotonic() > until:
                applied.last_row = some[-1].row.number
                break
        for number in self._recheck.now_taken(target, [each.row for each in refused if not each.record]):
            applied.overrides[number] = self._recheck.key_taken()
        applied.overrides.update(
            dict.fromkeys(enter(target, applied.undo_log, written), OutcomeOverride("unchanged", _HELD))
        )

    def _write_row_groups(
        self, target: Target, row_groups: RowGroups, writes: list[Write], all_or_none: bool
    ) -> None:
        ctx, applied, until = self._ctx, self._applied, time.monotonic() + SORTING_SECONDS
        assert ctx.parent and ctx.parent.target
        undo_log, due = applied.undo_log, row_groups.due(writes)
        undo_log.parents = UndoLog(ctx.parent.written)
        parents: list[tuple[Write, Identity]] = []
        lines: list[tuple[Write, Identity]] = []
        for some, done, refusal in write_isolating_failures(ctx, due, partial(write_row_groups, ctx)):
            if done:
                parents += done[0].note_in(undo_log.parents)
                lines += done[1].note_in(undo_log)
            else:
                row_groups.fail(some[0], *first_refused(ctx, some[0], refusal or ""))
            if all_or_none and refusal:
                break
            if not all_or_none and some[-1] is not due[-1] and time.monotonic() > until:
                applied.last_row = some[-1].group_start
                break
        enter(ctx.parent.target, undo_log.parents, parents)
        changed = {number for number, *_ in undo_log.parents.updated}
        undo_log.through_parent = [
            (line.row.number, each.lines[0].row.number)
            for each in due
            if each.lines[0].row.number in changed
            for line in each.lines
            if not line.values
        ]
        moving = [line for each in due if each.lines[0].row.number in changed for line in each.lines]
        held = enter(
            target, undo_log, lines, row_groups.changing.keys() & {each.row.number for each in moving}
        )
        applied.overrides.update(dict.fromkeys(held, OutcomeOverride("unchanged", _HELD)))

    def _hand_over(self, write: Write) -> bool:
        """Whether the handler took the row."""
        ctx = self._ctx
        transaction = ctx.session.get_transaction()

        def handle() -> Resolved:
            assert ctx.resource.handler is not None
            resolved = resolve(ctx, [write])
            with host_code():
                ctx.resource.handler(dict.fromkeys(ctx.binding.fields) | resolved.values[0], ctx.context)
            return resolved

        try:
            self._applied.undo_log.related += in_savepoint(ctx, handle).related
        except Exception as error:
            if not self._is_the_handlers(error):
                raise
            if ctx.session.get_transaction() is not transaction or not ctx.session.is_active:
                raise EndedTransaction from error
            is_final = isinstance(error, HostFault) and isinstance(error.error, Rejected)
            self._applied.overrides[write.row.number] = OutcomeOverride(
                REJECTED if is_final else WAITING,
                in_plain_words(ctx, error),
            )
            return False
        self._applied.undo_log.created.append((write.row.number, ()))
        return True

    def _is_the_handlers(self, error: Exception) -> bool:
        """A deadlock or a lost connection is no row's fault. Another database's trouble is the handler's."""
        if is_transient(error):
            return error_kind_of(error) is not ErrorKind.CONTENTION and not self._ctx.connection.invalidated
        return isinstance(error, DBAPIError) or is_a_rows_fault(error)
