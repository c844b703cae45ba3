"""Import one chunk of rows. Its records, its rows' outcomes and its checkpoint commit together."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict, cast

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.db.row_types import PAST_LAST_ROW, REJECTED, WAITING, RowToImport
from importer.i18n.messages import Message
from importer.lookups import link
from importer.parents import queries as parent_queries
from importer.pipeline.after_commit import AnnounceTask, queue_hook
from importer.pipeline.apply import Batch, BatchResult
from importer.pipeline.recheck import OutcomeOverrides
from importer.review.queries import OUTCOME_OF_BUCKET
from importer.sync import queries as sync_queries
from importer.sync import retire
from importer.sync.retire import spare_all_if_keys_rewritten
from importer.undo import log as undo_logs
from importer.undo.log import UndoLog
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import IMPORTING
from importer.worker import chunks
from importer.worker.leases import ClaimLost
from importer.worker.session import UploadFailed, WorkerSession, Yielded

# One lost claim is probably a deploy, or a crash with another cause. Two suggest that the chunk is the cause.
SUSPICIOUS_LOSSES = 2
SPLIT_INTO = 10
_KILLED = Message("This row stopped the worker each time that it was tried.")
_IDLED = Message(
    "This row took longer than the database lets a transaction wait, each time that it was tried."
)


class ImportTask(TypedDict, total=False):
    """The stored `task` of an import chunk: what `worker.loop` noted about its earlier attempts."""

    alone: bool  # it met a deadlock, so it now takes the table lock for itself and cannot meet another
    idled: bool  # the database ended its transaction for being idle too long


class Prepared(NamedTuple):
    """A chunk's rows, read and converted before the chunk is claimed."""

    made_for: tuple[int, int, int, int]  # the pass, the first and the last row, and the chunk size
    staged: Sequence[RowToImport]
    has_more: bool
    batch: Batch


def prepare(ctx: UploadContext, first: int, last: int) -> Prepared:
    """Do the work that needs no lock, for a chunk of the first pass."""
    staged, has_more = _read_batch(ctx, 1, first, last)
    batch = Batch(ctx, staged, rerun_check=_must_rerun_check(ctx))
    batch.prepare()
    return Prepared((1, first, last, ctx.chunk_size), staged, has_more, batch)


def import_chunk(worker: WorkerSession, prepared: Prepared | None = None) -> None:
    """Import one batch of the claimed span, and leave any further rows to a new chunk.

    `prepared` is used only if it was made for this very chunk.
    """
    ctx, claim = worker.ctx, worker.claim
    task = cast(ImportTask, claim.task)
    if ctx.resource.atomic:
        _import_atomically(worker)
        return
    rerun_check = _must_rerun_check(ctx)
    span, batch = (claim.pass_number, claim.first_row, claim.last_row), None
    if prepared and prepared.made_for == (*span, ctx.chunk_size):
        _, staged, has_more, batch = prepared
    else:
        # The chunk size may have been lowered since this chunk was planned.
        staged, has_more = _read_batch(ctx, *span)
    if (
        claim.lost >= SUSPICIOUS_LOSSES
        and len(positions := sorted({_span_position(ctx, row) for row in staged})) > 1
    ):
        _split(worker, positions)
        return
    # The chunk is down to one row or row group, and has lost too many workers: fail it without trying.
    gives_up = claim.lost >= max(SUSPICIOUS_LOSSES, ctx.max_attempts)
    batch = None if gives_up else batch or Batch(ctx, staged, rerun_check=rerun_check)
    with worker.transaction() as connection:
        if batch:
            result = batch.apply(alone=task.get("alone", False))
        else:
            reason = _IDLED if task.get("idled") else _KILLED
            result = BatchResult(UndoLog(ctx.written_fields))
            for row in staged:
                result.overrides.fail(row.number, reason)
        if result.last_row is not None:
            staged = [row for row in staged if _span_position(ctx, row) <= result.last_row]
        if has_more or result.last_row is not None:
            chunks.cut_short(connection, claim, _span_position(ctx, staged[-1]))
        counts = _save_result(
            ctx, connection, staged, result, claim.pass_number, tries=claim.lost if gives_up else 1
        )
        chunks.close(connection, claim)
        if not upload_queries.add_to_counters(connection, claim.upload_id, IMPORTING, **counts):
            raise ClaimLost


def _must_rerun_check(ctx: UploadContext) -> bool:
    """Say whether the host's `check` may have changed since Review. Fail if the rows' values may have."""
    if not revisions.values_still_hold(ctx):
        raise UploadFailed(revisions.CHANGED_MIDWAY)
    return ctx.resource.check is not None and not revisions.verdicts_still_hold(ctx)


def _read_batch(
    ctx: UploadContext, pass_number: int, first: int, last: int
) -> tuple[Sequence[RowToImport], bool]:
    """Read up to a chunk's worth of the rows in a span, and say whether the span has more."""
    span = (ctx.connection, ctx.upload.id, pass_number, first, last)
    if ctx.parent:
        return parent_queries.to_import(*span, ctx.chunk_size)
    rows = row_store.to_import(*span, ctx.chunk_size + 1)
    return rows[: ctx.chunk_size], len(rows) > ctx.chunk_size


def _span_position(ctx: UploadContext, row: RowToImport) -> int:
    """Return the number by which a row falls into a span. All rows of a row group share it."""
    return row.group_start if ctx.upload.has_parents else row.number


def _split(worker: WorkerSession, numbers: list[int]) -> None:
    """Split a chunk that kills its workers, so that in the end only the row that causes it fails."""
    claim, size = worker.claim, math.ceil(len(numbers) / SPLIT_INTO)
    parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    with worker.transaction() as connection:
        ends = [*(part[-1] for part in parts[:-1]), claim.last_row]
        spans = [(part[0], last, claim.task) for part, last in zip(parts, ends, strict=True)]
        chunks.add(connection, claim.upload_id, "import", spans, pass_number=claim.pass_number)
        chunks.close(connection, claim, "split")


def _save_result(
    ctx: UploadContext,
    connection: Connection,
    staged: Sequence[RowToImport],
    result: BatchResult,
    pass_number: int,
    tries: int = 1,
) -> Counter[str]:
    """Save a batch's outcomes and its undo log, and return the amounts to add to the upload's counters."""
    undo_log = result.undo_log
    counts = _save_outcomes(ctx, connection, staged, result.overrides, pass_number, tries)
    done = len(staged) - counts.pop(WAITING, 0)
    counts["created"], counts["updated"] = len(undo_log.created), len(undo_log.updated)
    counts["unchanged"] = done - sum(counts[name] for name in ("created", "updated", "skipped", "failed"))
    counts["done"] = done
    if spared := spare_all_if_keys_rewritten(ctx):
        counts["spared"] = spared
    if parents := undo_log.parents:
        counts["parents_created"], counts["parents_updated"] = len(parents.created), len(parents.updated)
    if undo_log.created or undo_log.updated or counts["parents_created"] or counts["parents_updated"]:
        numbers = [row.number for row in staged]
        _save_undo_log(ctx, connection, undo_log, min(numbers), max(numbers))
    return counts


def _save_outcomes(
    ctx: UploadContext,
    connection: Connection,
    staged: Sequence[RowToImport],
    overrides: OutcomeOverrides,
    pass_number: int,
    tries: int,
) -> Counter[str]:
    """Store the outcomes that do not follow from the rows' plans, and count them by outcome."""
    if pass_number == 1:  # a row that did as planned on the first pass needs no update of its own
        staged = [row for row in staged if row.number in overrides] if overrides else []
    counts: Counter[str] = Counter()
    outcomes = []
    for row in staged:
        outcome, reason = overrides.get(row.number) or (OUTCOME_OF_BUCKET[row.plan], None)
        # A row of a tree waits for as many passes as its parents take, so it counts passes and not tries.
        attempts = pass_number if ctx.binding.tree_lookups else (row.attempts or 0) + tries
        if outcome == WAITING and ctx.resource.handler and attempts % ctx.max_attempts == 0:
            outcome = "failed"
        outcomes.append((row.number, outcome, attempts, reason))
        counts["failed" if outcome == REJECTED else outcome] += 1
    row_store.set_outcomes(connection, ctx.upload.id, outcomes)
    return counts


def _save_undo_log(
    ctx: UploadContext, connection: Connection, undo_log: UndoLog, first: int, last: int
) -> None:
    """Store a batch's undo log, and add the chunk that makes its postponed links or calls `after_commit`."""
    undo_log_id = undo_logs.add(connection, ctx.upload.id, first, last, undo_log)
    if undo_log.links and not ctx.resource.atomic:  # the link chunk queues the hook when it is done
        task = link.LinkTask(undo_log=undo_log_id)
        chunks.add(connection, ctx.upload.id, "link", [(first, last, dict(task))])
    elif ctx.resource.after_commit:
        queue_hook(ctx, first, last, AnnounceTask(undo_log=undo_log_id))


def _import_atomically(worker: WorkerSession) -> None:
    """Import every batch in one transaction, or import nothing. In an atomic bundle, import every part."""
    with worker.transaction() as connection:
        totals = {worker.ctx: _import_whole_upload(worker, worker.ctx)}
        for ctx in _later_parts(worker.ctx):
            with ctx.as_step():
                totals[ctx] = _import_whole_upload(worker, ctx)
            chunks.change_state(connection, ctx.upload.id, ["import"], "waiting", "done")
        chunks.close(connection, worker.claim)
        for ctx, counts in totals.items():
            done = ctx.upload.untried_rows + counts.pop("done", 0)
            # If a cancel has committed meanwhile, this finds no row and everything is rolled back.
            if not upload_queries.add_to_counters(connection, ctx.upload.id, ["processing"], **counts):
                raise ClaimLost
            upload_queries.change(connection, ctx.upload.id, done=done)


def _later_parts(ctx: UploadContext) -> list[UploadContext]:
    """List the parts that go into the same transaction as this one, if it is a part of an atomic bundle."""
    services, upload = ctx.services, ctx.upload
    parts = upload_queries.parts_of(ctx.connection, upload.whole_id) if ctx.is_in_atomic_bundle else []
    return [
        UploadContext(services, part) for part in parts if part.id > upload.id and part.status != "processed"
    ]


def _import_whole_upload(worker: WorkerSession, ctx: UploadContext) -> Counter[str]:
    """Import all of an upload's rows, its links and a sync's last step. Return its counts."""
    connection, upload, totals = ctx.connection, ctx.upload, Counter[str]()
    try:
        rerun_check = _must_rerun_check(ctx)
        for pass_number, staged in _all_batches(ctx):
            _report_progress(worker, upload.id, upload.untried_rows + totals["done"])
            result = Batch(ctx, staged, rerun_check=rerun_check).apply(alone=True, all_or_none=True)
            _raise_first_failure(ctx, result.overrides)
            totals += _save_result(ctx, connection, staged, result, pass_number)
            worker.end_batch()
        for summary in undo_logs.list_summaries(connection, upload.id) if ctx.related else ():
            if unlinked := link.link_rows(ctx, summary.id):
                raise _atomic_failure(ctx, *min(unlinked.items()))
        for first, last, _ in sync_queries.spans(connection, upload.id, ctx.chunk_size):
            _report_progress(worker, upload.id, upload.untried_rows + totals["done"])
            totals += retire.retire_span(ctx, first, last, alone=True)
    except UploadFailed as failure:
        failure.upload = upload
        raise
    return totals


def _raise_first_failure(ctx: UploadContext, overrides: OutcomeOverrides) -> None:
    """End an atomic import if a row failed. Nothing can wait for a handler's retry, so that fails too."""
    # In a row group, the row that caused the failure gets its override first, whatever its number.
    for number in overrides if ctx.parent else sorted(overrides):
        outcome, reason = overrides[number]
        waits_for_parent = outcome == WAITING and not ctx.resource.handler
        if outcome not in ("skipped", "unchanged") and not waits_for_parent:
            raise _atomic_failure(ctx, number, reason)


def _all_batches(ctx: UploadContext) -> Iterator[tuple[int, Sequence[RowToImport]]]:
    """Yield an atomic import's batches, each with its pass. Only a tree's rows wait for a second pass."""
    pass_number = 1
    while pass_number == 1 or row_store.any_with_outcome(ctx.connection, ctx.upload.id, WAITING):
        start = 0
        while staged := _read_batch(ctx, pass_number, start, PAST_LAST_ROW)[0]:
            yield pass_number, staged
            start = _span_position(ctx, staged[-1]) + 1
        if not ctx.binding.tree_lookups:
            return
        pass_number += 1


def _atomic_failure(ctx: UploadContext, number: int, reason: str | None) -> UploadFailed:
    message = Message(
        "Nothing was imported, because row {number} failed: {reason}",
        number=ctx.upload.file_row(number),
        reason=reason,
    )
    return UploadFailed(message, number, reason)


def _report_progress(worker: WorkerSession, upload_id: int, done: int) -> None:
    """Report an atomic import's progress and notice a cancel, if the database allows a second writer."""
    services = worker.services
    if worker.caller.stopping():
        raise Yielded
    if not services.backend.allows_concurrent_writers:
        return
    with services.own_session():
        with services.write_transaction() as connection:
            if not upload_queries.change(
                connection, upload_id, upload_queries.in_status("processing"), done=done
            ):
                raise ClaimLost
        services.report_progress(upload_id)
