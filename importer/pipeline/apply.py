"""Write one batch of accepted rows, inside its chunk's transaction.

`Batch.apply` takes the table lock, rechecks the rows, writes them, and fills the batch's undo log.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from sqlalchemy.exc import DBAPIError

from importer.db.backends import error_kind_of, is_transient
from importer.db.backends.facts import ErrorKind
from importer.db.row_types import REJECTED, WAITING, RowToImport
from importer.errors import Rejected
from importer.lookups.resolve import Resolved, resolve
from importer.lookups.trees import parents_first
from importer.parents.apply import RowGroup, RowGroups, RowGroupWriter
from importer.pipeline.recheck import OutcomeOverride, OutcomeOverrides, Recheck, Write, rows_to_recheck
from importer.pipeline.savepoints import (
    explain_row_error,
    in_savepoint,
    is_row_error,
    write_isolating_failures,
)
from importer.pipeline.write import NO_EFFECT, WriteResult, log_writes, write_records
from importer.privacy.host_queries import watching_queries
from importer.source_ids.matching import link_rows
from importer.targets.errors import HostFault, host_code
from importer.targets.scoped import Identity
from importer.undo.log import UndoLog
from importer.uploads.context import EndedTransaction, UploadContext

# A batch that is still isolating refused rows after this long commits what it has, so that Cancel is noticed.
ISOLATING_SECONDS = 2.0

Group = TypeVar("Group", Write, RowGroup)
Result = TypeVar("Result")


@dataclass
class BatchResult:
    """What a batch wrote, and which of its rows did not do as planned."""

    undo_log: UndoLog
    overrides: OutcomeOverrides = field(default_factory=OutcomeOverrides)
    last_row: int | None = None  # if the batch stopped early: the first row of the last group that it tried


class GroupWriter(Protocol[Group, Result]):
    """How to write one kind of row group. The rows of a group are all written, or none is.

    `_SingleRowWriter` takes each plain row as a group of one. `RowGroupWriter` takes a parent with its lines.
    """

    groups: Sequence[Group]  # in row order
    writes_in_row_order: bool

    def levels(self) -> Iterable[Sequence[Group]]:
        """Divide the groups into levels. Each level must be written before the next is asked for."""

    def write(self, groups: Sequence[Group]) -> Result:
        """Write these groups. This runs in a savepoint, which may be rolled back."""

    def note_written(self, result: Result) -> None:
        """Remember a result of `write`, once its savepoint has succeeded."""

    def note_refused(self, group: Group, reason: str) -> None:
        """Fail a group that the database or the host refused."""

    def is_failure(self, group: Group) -> bool:
        """Say whether a refused group is sure to end as failed, so that an atomic import can stop."""

    def finish(self) -> None:
        """Complete the undo log and the outcome overrides."""


class _SingleRowWriter:
    """The `GroupWriter` for rows without a parent. A `Write` is its own group, so grouping costs nothing."""

    def __init__(
        self, ctx: UploadContext, recheck: Recheck, writes: Sequence[Write], undo_log: UndoLog
    ) -> None:
        assert ctx.target is not None
        self._ctx, self._target, self._recheck, self._undo_log = ctx, ctx.target, recheck, undo_log
        self.groups = writes
        self.writes_in_row_order = not ctx.binding.tree_lookups
        self._written: list[tuple[Write, Identity]] = []
        self._refused: list[Write] = []

    def levels(self) -> Iterable[Sequence[Write]]:
        return parents_first(self._ctx, self.groups, self._recheck.overrides)

    def write(self, groups: Sequence[Write]) -> WriteResult:
        return write_records(self._ctx, groups)

    def note_written(self, result: WriteResult) -> None:
        self._written += result.add_to_log(self._undo_log)

    def note_refused(self, group: Write, reason: str) -> None:
        self._refused.append(group)
        self._recheck.overrides.fail(group.row.number, reason)

    def is_failure(self, group: Write) -> bool:
        return not self._recheck.rows_with_taken_keys([group.row])

    def finish(self) -> None:
        recheck = self._recheck
        refused_new_rows = [write.row for write in self._refused if not write.record]
        for number in recheck.rows_with_taken_keys(refused_new_rows):
            recheck.overrides[number] = recheck.key_taken()
        for number in log_writes(self._ctx, self._target, self._undo_log, self._written):
            recheck.overrides[number] = NO_EFFECT


class Batch:
    """One batch of rows to import. The constructor converts them, which needs no lock.

    `rerun_check` calls the host's `check` again.
    """

    def __init__(self, ctx: UploadContext, staged: Sequence[RowToImport], *, rerun_check: bool) -> None:
        self._ctx = ctx
        self._rerun_check = rerun_check
        staged = staged if rerun_check else rows_to_recheck(ctx, staged)
        self._recheck = Recheck(ctx, staged)
        self._row_groups = RowGroups(ctx, staged, self._recheck) if ctx.parent else None
        self._result = BatchResult(UndoLog(ctx.written_fields), self._recheck.overrides)

    def prepare(self) -> None:
        """Do more before the lock. That takes extra queries, so it pays only while another process writes."""
        self._recheck.prepare_search()

    def apply(self, *, alone: bool = False, all_or_none: bool = False) -> BatchResult:
        """Recheck the rows, and write them to the table or give them to the resource's handler.

        `alone` makes other imports into the table wait. `all_or_none` stops at the first failure.
        """
        ctx, target, undo_log = self._ctx, self._ctx.target, self._result.undo_log
        with ctx.calling_host():
            if target:
                # Two chunks that moved one sequence at once could move it back.
                moves_sequence = not target.sequences.keys().isdisjoint(ctx.record_fields)
                alone = alone or moves_sequence or not target.records.key_is_enforced
                alone = alone or ctx.source_links is not None  # two uploads may bring the same source id
                ctx.backend.lock_table(target.shape.table, exclusive=alone)
            if self._row_groups:
                self._row_groups.find_parents()
            writes = self._recheck.writes(rerun_check=self._rerun_check)
            if ctx.source_links:
                link_rows(ctx, self._recheck.unchanged_rows(writes))
            if target and self._row_groups:
                self._write_groups(RowGroupWriter(ctx, self._row_groups, writes, undo_log), all_or_none)
            elif target:
                self._write_groups(_SingleRowWriter(ctx, self._recheck, writes, undo_log), all_or_none)
            else:
                for write in writes:
                    if not self._call_handler(write) and all_or_none:
                        break
        return self._result

    def _write_groups(self, writer: GroupWriter[Group, Result], all_or_none: bool) -> None:
        """Write as many groups at once as possible, and fail only those that are refused."""
        deadline = time.monotonic() + ISOLATING_SECONDS
        # Stopping early leaves the later rows to another chunk, which works only in row order.
        may_stop_early = writer.writes_in_row_order and not all_or_none
        attempts = (
            attempt
            for level in writer.levels()
            for attempt in write_isolating_failures(self._ctx, level, writer.write)
        )
        for groups, result, refusal in attempts:
            if result is not None:
                writer.note_written(result)
            else:
                writer.note_refused(groups[0], refusal or "")
                if all_or_none and writer.is_failure(groups[0]):
                    break
            if may_stop_early and groups[-1] is not writer.groups[-1] and time.monotonic() > deadline:
                self._result.last_row = groups[-1].group_start
                break
        writer.finish()

    def _call_handler(self, write: Write) -> bool:
        """Give one row to the resource's handler, and say whether the handler took it."""
        ctx = self._ctx
        transaction = ctx.session.get_transaction()

        def handle() -> Resolved:
            assert ctx.resource.handler is not None
            resolved = resolve(ctx, [write])
            with host_code():
                ctx.resource.handler(dict.fromkeys(ctx.binding.fields) | resolved.values[0], ctx.host_context)
            return resolved

        try:
            with watching_queries(ctx.services, ctx.binding) as queries:
                self._result.undo_log.related += in_savepoint(ctx, handle).related
        except Exception as error:
            if not self._is_handler_error(error):
                raise
            if ctx.session.get_transaction() is not transaction or not ctx.session.is_active:
                raise EndedTransaction from error
            is_rejected = isinstance(error, HostFault) and isinstance(error.error, Rejected)
            self._result.overrides[write.row.number] = OutcomeOverride(
                REJECTED if is_rejected else WAITING,
                queries.marked(explain_row_error(ctx, error)),
            )
            return False
        self._result.undo_log.created.append((write.row.number, ()))
        return True

    def _is_handler_error(self, error: Exception) -> bool:
        """Say whether an error fails only the handler's row, and not the whole chunk.

        A deadlock, or the loss of our connection, is no row's fault. A transient error from another
        database that the handler uses does count as the handler's.
        """
        if is_transient(error):
            return error_kind_of(error) is not ErrorKind.CONTENTION and not self._ctx.connection.invalidated
        return isinstance(error, DBAPIError) or is_row_error(error)
