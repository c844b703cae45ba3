"""Run the chunks of an undo: restore what the import changed, delete what it created, and then tidy up.

An import with parents has "parents" chunks in place of "restore" and "delete", and a sync adds "reinstate"
chunks. `undo.planning` adds them all.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import cast

from importer.db import rows as row_store
from importer.i18n.messages import Message
from importer.parents.names import parent_noun
from importer.parents.undo import LINE, PARENT, RETIRED, GroupUndoer, UndoGroup, entries_of
from importer.pipeline.after_commit import AnnounceTask, queue_hook
from importer.sync import queries as sync_queries
from importer.sync.queries import MissingRecord
from importer.targets.scoped import Identity, comparable
from importer.undo import log as undo_logs
from importer.undo.log import LogSummary
from importer.undo.planning import UndoTask
from importer.undo.records import RecordUndoer, UndoEntry, among, without
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.upload import MOST_NOTICES
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.leases import ClaimLost
from importer.worker.session import WorkerSession


class UndoReport:
    """Saves each record's outcome, queues `after_undo`, and adds up the changes to the upload's counters.

    A record may be tried again after it was kept, so the counters get differences and not totals.
    """

    def __init__(self, worker: WorkerSession) -> None:
        self._ctx, self._claim = worker.ctx, worker.claim
        self.counts: Counter[str] = Counter()

    def add_rows(
        self,
        undo_log_id: int,
        entries: Sequence[UndoEntry],
        kept: Mapping[int, str],
        were_kept: Collection[int],
    ) -> None:
        """Record that these entries of one log were tried. `kept` has the reasons for those that stay."""
        reasons: dict[int, str | None] = {}
        for entry in entries:
            self._count(entry.is_new, entry.number in kept, entry.number in were_kept)
            if entry.number in kept or entry.number in were_kept:
                reasons[entry.number] = kept.get(entry.number)
        row_store.set_kept(self._ctx.connection, self._claim.upload_id, reasons)
        self._queue_after_undo(
            [entry.number for entry in entries if entry.number not in kept],
            AnnounceTask(undo_log=undo_log_id),
        )

    def add_retired(self, listed: Sequence[MissingRecord], kept: Mapping[int, str]) -> None:
        """Record that these records, which a sync retired, were tried."""
        decided = []
        for record in listed:
            reason = kept.get(record.number)
            self._count(False, bool(reason), record.outcome == sync_queries.KEPT)
            outcome = sync_queries.KEPT if reason else sync_queries.REINSTATED
            decided.append(record._replace(outcome=outcome, reason=reason))
        sync_queries.save_outcomes(self._ctx.connection, self._claim.upload_id, decided)
        self._queue_after_undo(
            [record.number for record in listed if record.number not in kept], AnnounceTask(retired=True)
        )

    def add_parents(self, entries: Sequence[UndoEntry], kept: Collection[int], were_kept: bool) -> None:
        """Count these parents. Their outcomes are stored in the undo log, not here."""
        for entry in entries:
            self._count(entry.is_new, entry.number in kept, were_kept, prefix="parents_")

    def _count(self, is_new: bool, is_kept: bool, was_kept: bool, prefix: str = "") -> None:
        self.counts[prefix + ("kept" if is_kept else "deleted" if is_new else "restored")] += 1
        self.counts[prefix + "kept"] -= was_kept
        if not prefix and self._claim.kind != "tidy":
            self.counts["done"] += 1

    def _queue_after_undo(self, numbers: list[int], task: AnnounceTask) -> None:
        if numbers and self._ctx.resource.after_undo:
            task = task | AnnounceTask(undone=True, numbers=sorted(numbers))
            queue_hook(self._ctx, min(numbers), max(numbers), task)

    def close(self) -> None:
        """End the chunk. The upload's row is locked last, as in every chunk."""
        chunks.close(self._ctx.connection, self._claim)
        if not upload_queries.add_to_counters(
            self._ctx.connection, self._claim.upload_id, ["undoing"], **self.counts
        ):
            raise ClaimLost


def run_restore_chunk(worker: WorkerSession) -> None:
    """Restore the records that one batch updated."""
    _take_back_rows(worker, created=False)


def run_delete_chunk(worker: WorkerSession) -> None:
    """Delete the records that one batch created."""
    _take_back_rows(worker, created=True)


def _take_back_rows(worker: WorkerSession, created: bool) -> None:
    undoer, report, task = RecordUndoer(worker.ctx), UndoReport(worker), cast(UndoTask, worker.claim.task)
    with worker.transaction() as connection:
        were_kept = _kept_rows(worker.ctx, worker.claim) if task.get("again") else None
        if were_kept is None or were_kept:
            undo_log = undo_logs.read(connection, task["undo_log"])
            new, updated = undoer.entries(undo_log, were_kept)
            entries = new if created else updated
            kept = undoer.delete(entries) if created else undoer.restore(entries)
            report.add_rows(task["undo_log"], entries, kept, were_kept or ())
            if undoer.log_vanished(undo_log, among(entries, kept)):
                undo_logs.rewrite(connection, task["undo_log"], undo_log)
        report.close()


def _kept_rows(ctx: UploadContext, span: Claim | LogSummary) -> set[int]:
    return row_store.kept_between(ctx.connection, ctx.upload.id, span.first_row, span.last_row)


def run_parents_chunk(worker: WorkerSession) -> None:
    """Take back the parents of one batch, each with all its lines."""
    ctx, report, task = worker.ctx, UndoReport(worker), cast(UndoTask, worker.claim.task)
    with worker.transaction():
        # An undo that release 0.2 began has neither flag, and its other chunks have tried the lines.
        # No upgrade can give it one: those chunks may have committed, and neither flag describes that.
        rows = None if task.get("with_lines") else _kept_rows(ctx, worker.claim)
        _take_back_groups(ctx, report, task["undo_log"], rows, bool(task.get("again")), sync_queries.RETIRED)
        report.close()


def _take_back_groups(
    ctx: UploadContext,
    report: UndoReport,
    undo_log_id: int,
    rows: set[int] | None,
    kept_parents: bool,
    retired: str,
) -> dict[int, str]:
    """Take back a log's groups, chosen as in `GroupUndoer.logged_groups`. Return why parents were kept."""
    undoer, undo_log = GroupUndoer(ctx), undo_logs.read(ctx.connection, undo_log_id)
    groups = undoer.logged_groups(undo_log, rows, kept_parents=kept_parents, retired=retired)
    kept = undoer.take_back(groups)
    report.add_rows(undo_log_id, entries_of(groups, LINE), kept[LINE], rows or ())
    report.add_retired(_retired_lines(groups), kept[RETIRED])
    report.add_parents(entries_of(groups, PARENT), kept[PARENT], kept_parents)
    changed = undoer.lines.log_vanished(undo_log, among(entries_of(groups, LINE), kept[LINE]))
    if undo_log.parents and undoer.parents:
        staying = among(entries_of(groups, PARENT), kept[PARENT])
        changed |= undoer.parents.log_vanished(undo_log.parents, staying)
        changed |= undo_log.parents.kept != sorted(kept[PARENT])
        undo_log.parents.kept = sorted(kept[PARENT])
    if changed:
        undo_logs.rewrite(ctx.connection, undo_log_id, undo_log)
    return kept[PARENT]


def _retired_lines(groups: Sequence[UndoGroup]) -> list[MissingRecord]:
    return [record for group in groups for record in group.listed]


def run_reinstate_chunk(worker: WorkerSession) -> None:
    """Bring back the retired or deleted records, except lines that were already tried with their parent."""
    undoer, report, claim = GroupUndoer(worker.ctx), UndoReport(worker), worker.claim
    with worker.transaction() as connection:
        listed = sync_queries.between(connection, claim.upload_id, claim.first_row, claim.last_row)
        listed = [record for record in listed if record.outcome == sync_queries.RETIRED]
        if worker.ctx.upload.has_parents:
            groups = undoer.retired_groups(listed, sync_queries.RETIRED)
            report.add_retired(_retired_lines(groups), undoer.take_back(groups)[RETIRED])
        else:
            report.add_retired(listed, undoer.lines.restore(undoer.lines.retired_entries(listed)))
        report.close()


def run_tidy_chunk(worker: WorkerSession) -> None:
    """Retry records that other records of this import blocked, then delete unused lookup records.

    Another record of the import may have referred to a record, or held a unique value that it needed back.
    Such records are tried again and again, for as long as any of them is taken back.
    """
    ctx, report = worker.ctx, UndoReport(worker)
    with worker.transaction():
        kept_parents = []
        if ctx.upload.has_parents and (ctx.upload.kept or ctx.upload.parents_kept):
            kept_parents = _retry_groups(ctx, report)
        elif ctx.upload.kept:
            _retry_rows(ctx, report)
        _delete_related(ctx)
        if ctx.source_links:
            ctx.source_links.unlink_undone()
        report.close()
        if kept_parents != ctx.upload.tally.kept_parents:
            tally = replace(ctx.upload.tally, kept_parents=kept_parents)
            upload_queries.change(ctx.connection, ctx.upload.id, tally=tally)


def _retry_groups(ctx: UploadContext, report: UndoReport) -> list[str]:
    """Retry the kept groups until no more are taken back. Return the reasons for the first kept parents."""
    logs = undo_logs.list_summaries(ctx.connection, ctx.upload.id)
    while True:
        counts_before, reasons = report.counts.copy(), dict[int, str]()
        for log in reversed(logs):
            reasons |= _take_back_groups(
                ctx, report, log.id, _kept_rows(ctx, log), kept_parents=True, retired=sync_queries.KEPT
            )
            reasons = dict(sorted(reasons.items())[:MOST_NOTICES])
        if report.counts == counts_before:
            break
    return [
        Message(
            "The {label} of row {row} was kept. {reason}",
            label=parent_noun(ctx),
            row=ctx.upload.file_row(number),
            reason=reason,
        )
        for number, reason in reasons.items()
    ]


def _retry_rows(ctx: UploadContext, report: UndoReport) -> None:
    """Retry the kept records until no more are taken back."""
    undoer = RecordUndoer(ctx)
    by_undo_log, gone = _retryable_entries(ctx, undoer)
    pending = [entry for entries in by_undo_log.values() for entry in entries]
    kept: dict[int, str] = {}
    while pending:
        kept = undoer.restore([entry for entry in pending if not entry.is_new])
        kept |= undoer.delete([entry for entry in pending if entry.is_new], gone)
        if len(kept) == len(pending):
            break
        pending = among(pending, kept)
    for undo_log_id, entries in by_undo_log.items():
        report.add_rows(undo_log_id, entries, kept, {entry.number for entry in entries})


def _retryable_entries(
    ctx: UploadContext, undoer: RecordUndoer
) -> tuple[dict[int, list[UndoEntry]], set[Identity]]:
    """Find, by undo log id, the kept records that another try may take back.

    Also return the records that the host's own `delete` has dealt with. They may still be in the table, but
    their references no longer count.
    """
    retryable: dict[int, list[UndoEntry]] = {}
    gone: set[Identity] = set()
    refers_to_itself = bool(undoer.referrers.self_referring_columns)
    for log in reversed(undo_logs.list_summaries(ctx.connection, ctx.upload.id)):
        kept = _kept_rows(ctx, log)
        if not (kept or ctx.resource.delete):
            continue
        new, changed = undoer.entries(undo_logs.read(ctx.connection, log.id))
        if ctx.resource.delete and refers_to_itself:
            gone.update(comparable(entry.identity) for entry in new if entry.number not in kept)
        for entries in (new if refers_to_itself else [], changed):
            entries = among(entries, kept)
            retryable.setdefault(log.id, []).extend(without(entries, undoer.reasons_to_keep(entries)))
    return retryable, gone


def _delete_related(ctx: UploadContext) -> None:
    """Delete the unused records that the lookups of the rows and of their parents created."""
    lines, parents = RecordUndoer(ctx), RecordUndoer(ctx.parent) if ctx.parent else None
    for log in undo_logs.list_summaries(ctx.connection, ctx.upload.id) if ctx.related else ():
        undo_log = undo_logs.read(ctx.connection, log.id)
        changed = lines.delete_related(undo_log)
        if parents and undo_log.parents:
            changed |= parents.delete_related(undo_log.parents)
        if changed:
            undo_logs.rewrite(ctx.connection, log.id, undo_log)
