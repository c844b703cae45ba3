"""Run the chunks of an undo: restore what the import changed, delete what it created, and then tidy up."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import cast

from importer.db import rows as row_store
from importer.i18n.messages import Message
from importer.parents.names import parent_noun
from importer.parents.undo import LINE, PARENT, RETIRED, GroupReversal, RowGroup, entries_of
from importer.pipeline.after_commit import AnnounceTask, queue_hook
from importer.sync import queries as sync_queries
from importer.sync.queries import Listed
from importer.targets.scoped import Identity, comparable
from importer.undo import log as undo_logs
from importer.undo.log import LogSummary
from importer.undo.planning import UndoTask
from importer.undo.records import Entry, Reversal, among, without
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.upload import MOST_NOTICES
from importer.worker import chunks
from importer.worker.chunks import Claim, ClaimLost
from importer.worker.session import WorkerSession

# Record what a chunk of an undo did, in that chunk's own transaction.


class UndoReport:
    """Saves each record's outcome, queues `after_undo`, and adds up the changes to the upload's counters.

    A record may be tried again after it was kept, so the counters get differences and not totals.
    """

    def __init__(self, worker: WorkerSession) -> None:
        self._ctx, self._claim = worker.ctx, worker.claim
        self.counts: Counter[str] = Counter()

    def add_rows(
        self, undo_log_id: int, entries: Sequence[Entry], kept: Mapping[int, str], were_kept: Collection[int]
    ) -> None:
        """Note that these records of one ledger were tried. `kept` has the reasons of those that stay."""
        reasons: dict[int, str | None] = {}
        for entry in entries:
            self._count(entry.is_new, entry.number in kept, entry.number in were_kept)
            if entry.number in kept or entry.number in were_kept:
                reasons[entry.number] = kept.get(entry.number)
        row_store.set_kept(self._ctx.connection, self._claim.upload_id, reasons)
        self._announce(
            [entry.number for entry in entries if entry.number not in kept],
            AnnounceTask(undo_log=undo_log_id),
        )

    def add_retired(self, listed: Sequence[Listed], kept: Mapping[int, str]) -> None:
        """Note that these records, which a sync retired, were tried."""
        concluded = []
        for record in listed:
            reason = kept.get(record.number)
            self._count(False, bool(reason), record.outcome == sync_queries.KEPT)
            concluded.append(
                record._replace(
                    outcome=sync_queries.KEPT if reason else sync_queries.REINSTATED, reason=reason
                )
            )
        sync_queries.conclude(self._ctx.connection, self._claim.upload_id, concluded)
        self._announce(
            [record.number for record in listed if record.number not in kept], AnnounceTask(retired=True)
        )

    def add_parents(self, entries: Sequence[Entry], kept: Collection[int], were_kept: bool) -> None:
        for entry in entries:
            self._count(entry.is_new, entry.number in kept, were_kept, prefix="parents_")

    def _count(self, is_new: bool, is_kept: bool, was_kept: bool, prefix: str = "") -> None:
        self.counts[prefix + ("kept" if is_kept else "deleted" if is_new else "restored")] += 1
        self.counts[prefix + "kept"] -= was_kept
        if not prefix and self._claim.kind != "tidy":
            self.counts["done"] += 1

    def _announce(self, numbers: list[int], task: AnnounceTask) -> None:
        if numbers and self._ctx.resource.after_undo:
            task = task | AnnounceTask(undone=True, numbers=sorted(numbers))
            queue_hook(self._ctx, min(numbers), max(numbers), task)

    def close(self) -> None:
        """End the chunk. The upload's row is locked last, as in every chunk."""
        chunks.close(self._ctx.connection, self._claim)
        if not upload_queries.add_to(self._ctx.connection, self._claim.upload_id, ["undoing"], **self.counts):
            raise ClaimLost


# The chunks of an undo: restore what the import changed, delete what it created, then tidy.
#
# A chunk whose task says `again` belongs to a repeated undo, and tries only the records that were kept.


def restore(worker: WorkerSession) -> None:
    """Restore the records that one ledger updated."""
    _take_back_rows(worker, created=False)


def delete(worker: WorkerSession) -> None:
    """Delete the records that one ledger created."""
    _take_back_rows(worker, created=True)


def _take_back_rows(worker: WorkerSession, created: bool) -> None:
    reversal, report, task = Reversal(worker.ctx), UndoReport(worker), cast(UndoTask, worker.claim.task)
    with worker.transaction() as connection:
        were_kept = _kept_rows(worker.ctx, worker.claim) if task.get("again") else None
        if were_kept is None or were_kept:
            undo_log = undo_logs.read(connection, task["undo_log"])
            entries = reversal.entries(undo_log, were_kept)[0 if created else 1]
            kept = reversal.delete(entries) if created else reversal.restore(entries)
            report.add_rows(task["undo_log"], entries, kept, were_kept or ())
            if reversal.note_vanished(undo_log, among(entries, kept)):
                undo_logs.rewrite(connection, task["undo_log"], undo_log)
        report.close()


def _kept_rows(ctx: UploadContext, span: Claim | LogSummary) -> set[int]:
    return row_store.kept_between(ctx.connection, ctx.upload.id, span.first_row, span.last_row)


def take_back_parents(worker: WorkerSession) -> None:
    """Take back the parents of one ledger, each with all its lines."""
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
    """Take back a ledger's groups, chosen as for `GroupReversal.in_ledger`. Gives the parents that stay."""
    reversal, undo_log = GroupReversal(ctx), undo_logs.read(ctx.connection, undo_log_id)
    groups = reversal.in_undo_log(undo_log, rows, kept_parents=kept_parents, retired=retired)
    kept = reversal.take_back(groups)
    report.add_rows(undo_log_id, entries_of(groups, LINE), kept[LINE], rows or ())
    report.add_retired(_listed(groups), kept[RETIRED])
    report.add_parents(entries_of(groups, PARENT), kept[PARENT], kept_parents)
    changed = reversal.lines.note_vanished(undo_log, among(entries_of(groups, LINE), kept[LINE]))
    if undo_log.parents and reversal.parents:
        staying = among(entries_of(groups, PARENT), kept[PARENT])
        changed |= reversal.parents.note_vanished(undo_log.parents, staying)
        changed |= undo_log.parents.kept != sorted(kept[PARENT])
        undo_log.parents.kept = sorted(kept[PARENT])
    if changed:
        undo_logs.rewrite(ctx.connection, undo_log_id, undo_log)
    return kept[PARENT]


def _listed(groups: Sequence[RowGroup]) -> list[sync_queries.Listed]:
    return [record for group in groups for record in group.listed]


def reinstate(worker: WorkerSession) -> None:
    """Bring back the records that a sync retired, but for lines that were tried with their parent."""
    reversal, report, claim = GroupReversal(worker.ctx), UndoReport(worker), worker.claim
    with worker.transaction() as connection:
        listed = sync_queries.between(connection, claim.upload_id, claim.first_row, claim.last_row)
        listed = [record for record in listed if record.outcome == sync_queries.RETIRED]
        if worker.ctx.upload.has_parents:
            groups = reversal.only_retired(listed, sync_queries.RETIRED)
            report.add_retired(_listed(groups), reversal.take_back(groups)[RETIRED])
        else:
            report.add_retired(listed, reversal.lines.restore(reversal.lines.retirements(listed)))
        report.close()


def tidy(worker: WorkerSession) -> None:
    """Retry records that other records of this import blocked, then delete unused lookup records.

    A record may have been referred to by another of the import's, or have wanted a unique value that one
    still had. Those go round again for as long as any comes free.
    """
    ctx, report = worker.ctx, UndoReport(worker)
    with worker.transaction():
        kept_parents = []
        if ctx.upload.has_parents and (ctx.upload.kept or ctx.upload.parents_kept):
            kept_parents = _retry_groups(ctx, report)
        elif ctx.upload.kept:
            _retry_rows(ctx, report)
        _delete_related(ctx)
        report.close()
        if kept_parents != ctx.upload.tally.kept_parents:
            tally = replace(ctx.upload.tally, kept_parents=kept_parents)
            upload_queries.change(ctx.connection, ctx.upload.id, tally=tally)


def _retry_groups(ctx: UploadContext, report: UndoReport) -> list[str]:
    """Retry the kept groups until none comes free, and give the reasons of the first parents that stay."""
    written = undo_logs.listed(ctx.connection, ctx.upload.id)
    while True:
        counts_before, reasons = report.counts.copy(), dict[int, str]()
        for batch in reversed(written):
            reasons |= _take_back_groups(
                ctx, report, batch.id, _kept_rows(ctx, batch), True, sync_queries.KEPT
            )
            reasons = dict(sorted(reasons.items())[:MOST_NOTICES])
        if report.counts == counts_before:
            break
    return [
        Message(
            "The {label} of row {row} was kept. {reason}", label=parent_noun(ctx), row=number, reason=reason
        )
        for number, reason in reasons.items()
    ]


def _retry_rows(ctx: UploadContext, report: UndoReport) -> None:
    reversal = Reversal(ctx)
    by_undo_log, gone = _blocked(ctx, reversal)
    pending = [entry for entries in by_undo_log.values() for entry in entries]
    kept: dict[int, str] = {}
    while pending:
        kept = reversal.restore([entry for entry in pending if not entry.is_new])
        kept |= reversal.delete([entry for entry in pending if entry.is_new], gone)
        if len(kept) == len(pending):
            break
        pending = among(pending, kept)
    for undo_log_id, entries in by_undo_log.items():
        report.add_rows(undo_log_id, entries, kept, {entry.number for entry in entries})


def _blocked(ctx: UploadContext, reversal: Reversal) -> tuple[dict[int, list[Entry]], set[Identity]]:
    """Find the kept records that may yet come free, by ledger, and those that a host's `delete` left."""
    blocked: dict[int, list[Entry]] = {}
    gone: set[Identity] = set()
    refers_to_itself = bool(reversal.referrers.inward)
    for written in reversed(undo_logs.listed(ctx.connection, ctx.upload.id)):
        kept = _kept_rows(ctx, written)
        if not (kept or ctx.resource.delete):
            continue
        new, changed = reversal.entries(undo_logs.read(ctx.connection, written.id))
        if ctx.resource.delete and refers_to_itself:
            gone.update(comparable(entry.identity) for entry in new if entry.number not in kept)
        for entries in (new if refers_to_itself else [], changed):
            entries = among(entries, kept)
            blocked.setdefault(written.id, []).extend(without(entries, reversal.not_ours(entries)))
    return blocked, gone


def _delete_related(ctx: UploadContext) -> None:
    lines, parents = Reversal(ctx), Reversal(ctx.parent) if ctx.parent else None
    for written in undo_logs.listed(ctx.connection, ctx.upload.id) if ctx.related else ():
        undo_log = undo_logs.read(ctx.connection, written.id)
        changed = lines.delete_related(undo_log)
        if parents and undo_log.parents:
            changed |= parents.delete_related(undo_log.parents)
        if changed:
            undo_logs.rewrite(ctx.connection, written.id, undo_log)
