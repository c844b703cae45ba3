"""Importing a chunk: its records, its rows' outcomes and its checkpoint are one transaction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict, cast

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.db.rows import REJECTED, WAITING, RowToImport
from importer.i18n.messages import Message
from importer.lookups import link
from importer.parents import queries as parent_queries
from importer.pipeline.after_commit import AnnounceTask, queue_hook
from importer.pipeline.apply import Applied, Batch
from importer.review.queries import OUTCOME_OF_BUCKET
from importer.sync import queries as sync_queries
from importer.sync import retire
from importer.sync.retire import stop_retiring
from importer.undo import log as undo_logs
from importer.undo.log import UndoLog
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import IMPORTING
from importer.worker import chunks
from importer.worker.chunks import ClaimLost
from importer.worker.session import UploadFailed, WorkerSession, Yielded

# One lost claim is likely a deploy or a crash elsewhere. Two point at the chunk.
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


def import_chunk(worker: WorkerSession) -> None:
    ctx, claim = worker.ctx, worker.claim
    task = cast(ImportTask, claim.task)
    if not revisions.values_hold(ctx):
        raise UploadFailed(revisions.CHANGED_MIDWAY)
    ask_again = ctx.resource.check is not None and not revisions.verdicts_hold(ctx)
    if ctx.resource.atomic:
        _import_all(worker, ask_again)
        return
    # The chunk size may have been lowered since this chunk was planned.
    stored, has_more = _due(ctx, claim.pass_number, claim.first_row, claim.last_row)
    if claim.lost >= SUSPICIOUS_LOSSES and len(places := sorted({_place(ctx, row) for row in stored})) > 1:
        _split(worker, places)
        return
    deadly = claim.lost >= max(SUSPICIOUS_LOSSES, ctx.max_attempts)
    batch = None if deadly else Batch(ctx, stored)
    with worker.transaction() as connection:
        if batch:
            # After a deadlock the chunk has the table to itself, so that it cannot meet another.
            applied = batch.apply(ask_again=ask_again, alone=task.get("alone", False))
        else:
            reason = _IDLED if task.get("idled") else _KILLED
            applied = Applied(UndoLog(ctx.written))
            for row in stored:
                applied.overrides.fail(row.number, reason)
        if applied.last_row is not None:
            stored = [row for row in stored if _place(ctx, row) <= applied.last_row]
        if has_more or applied.last_row is not None:
            chunks.cut_short(connection, claim, _place(ctx, stored[-1]))
        counts = _record(
            worker, connection, stored, applied, claim.pass_number, tries=claim.lost if deadly else 1
        )
        chunks.close(connection, claim)
        if not upload_queries.add_to(connection, claim.upload_id, IMPORTING, **counts):
            raise ClaimLost


def _due(ctx: UploadContext, pass_number: int, first: int, last: int) -> tuple[Sequence[RowToImport], bool]:
    """A chunk's worth of a span's rows, and whether it has more."""
    span = (ctx.connection, ctx.upload.id, pass_number, first, last)
    if ctx.parent:
        return parent_queries.to_import(*span, ctx.chunk_size)
    found = row_store.to_import(*span, ctx.chunk_size + 1)
    return found[: ctx.chunk_size], len(found) > ctx.chunk_size


def _place(ctx: UploadContext, row: RowToImport) -> int:
    """What a span counts a row by."""
    return row.group_start if ctx.upload.has_parents else row.number


def _split(worker: WorkerSession, numbers: list[int]) -> None:
    """Narrow a chunk that kills its workers, so that only the row that does it fails."""
    claim, size = worker.claim, -(-len(numbers) // SPLIT_INTO)
    parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    with worker.transaction() as connection:
        ends = [*(part[-1] for part in parts[:-1]), claim.last_row]
        spans = [(part[0], last, claim.task) for part, last in zip(parts, ends, strict=True)]
        chunks.add(connection, claim.upload_id, "import", spans, pass_number=claim.pass_number)
        chunks.close(connection, claim, "split")


def _record(
    worker: WorkerSession,
    connection: Connection,
    stored: Sequence[RowToImport],
    applied: Applied,
    pass_number: int,
    tries: int = 1,
) -> Counter[str]:
    """Write down what a batch came to, and give the amounts for the upload's counters."""
    ctx, undo_log = worker.ctx, applied.undo_log
    counts: Counter[str] = Counter()
    noted = []
    # On the first pass, a row that did as planned needs no write of its own.
    exceptional = stored
    if pass_number == 1:
        exceptional = [row for row in stored if row.number in applied.overrides] if applied.overrides else []
    for row in exceptional:
        outcome, error = applied.overrides.get(row.number, (OUTCOME_OF_BUCKET[row.plan], None))
        attempts = pass_number if ctx.binding.tree_lookups else (row.attempts or 0) + tries
        # A row of a tree waits for as many passes as its parents take.
        if outcome == WAITING and ctx.resource.handler and attempts % ctx.max_attempts == 0:
            outcome = "failed"
        noted.append((row.number, outcome, attempts, error))
        counts["failed" if outcome == REJECTED else outcome] += 1
    row_store.set_outcomes(connection, ctx.upload.id, noted)
    done = len(stored) - counts.pop(WAITING, 0)
    counts["created"], counts["updated"] = len(undo_log.created), len(undo_log.updated)
    counts["unchanged"] = done - sum(counts[name] for name in ("created", "updated", "skipped", "failed"))
    counts["done"] = done
    if spared := stop_retiring(ctx):
        counts["spared"] = spared
    if parents := undo_log.parents:
        counts["parents_created"], counts["parents_updated"] = len(parents.created), len(parents.updated)
    if undo_log.created or undo_log.updated or counts["parents_created"] or counts["parents_updated"]:
        numbers = [row.number for row in stored]
        span = (min(numbers), max(numbers))
        undo_log_id = undo_logs.add(connection, ctx.upload.id, *span, undo_log)
        if undo_log.links and not ctx.resource.atomic:  # the link chunk queues the hook when it is done
            chunks.add(
                connection, ctx.upload.id, "link", [(*span, dict(link.LinkTask(undo_log=undo_log_id)))]
            )
        elif ctx.resource.after_commit:
            queue_hook(ctx, *span, AnnounceTask(undo_log=undo_log_id))
    return counts


def _import_all(worker: WorkerSession, ask_again: bool) -> None:
    """An atomic import: every batch in the one transaction."""
    ctx, claim = worker.ctx, worker.claim
    totals: Counter[str] = Counter()
    base = ctx.upload.passed_over
    with worker.transaction() as connection:
        for pass_number, stored in _every_batch(ctx, claim.first_row, claim.last_row):
            _look_up_from_work(worker, base + totals["done"])
            applied = Batch(ctx, stored).apply(ask_again=ask_again, alone=True, all_or_none=True)
            overrides = applied.overrides.items()  # in a family, the guilty row is entered first
            for number, (outcome, error) in overrides if ctx.parent else sorted(overrides):
                if outcome not in ("skipped", "unchanged", WAITING) or (
                    outcome == WAITING and ctx.resource.handler
                ):
                    raise _blaming(number, error)
            totals += _record(worker, connection, stored, applied, pass_number)
            worker.end_batch()
        for written in undo_logs.listed(connection, claim.upload_id) if ctx.related else ():
            if unlinked := link.link_rows(ctx, written.id):
                raise _blaming(*min(unlinked.items()))
        for first, last, _ in sync_queries.spans(connection, claim.upload_id, ctx.chunk_size):
            _look_up_from_work(worker, base + totals["done"])
            totals += retire.retire_between(ctx, first, last, alone=True)
        chunks.close(connection, claim)
        # If a cancel has committed meanwhile, this finds no row and everything is rolled back.
        if not upload_queries.add_to(
            connection, claim.upload_id, ["processing"], **totals - Counter(done=totals["done"])
        ):
            raise ClaimLost
        upload_queries.change(connection, claim.upload_id, done=base + totals["done"])


def _every_batch(ctx: UploadContext, first: int, last: int) -> Iterator[tuple[int, Sequence[RowToImport]]]:
    """Give an atomic import's batches, each with its pass. Only a tree's rows wait for a second pass."""
    pass_number = 1
    while pass_number == 1 or row_store.any_with_outcome(ctx.connection, ctx.upload.id, WAITING):
        start = first
        while stored := _due(ctx, pass_number, start, last)[0]:
            yield pass_number, stored
            start = _place(ctx, stored[-1]) + 1
        if not ctx.binding.tree_lookups:
            return
        pass_number += 1


def _blaming(number: int, reason: str | None) -> UploadFailed:
    said = Message(
        "Nothing was imported, because row {number} failed: {reason}", number=number, reason=reason
    )
    return UploadFailed(said, number, reason)


def _look_up_from_work(worker: WorkerSession, done: int) -> None:
    """Report progress and notice a cancel, on a second connection, if there can be one."""
    services = worker.services
    if worker.caller.stopping():
        raise Yielded
    if not services.backend.writes_side_by_side:
        return
    with services.own_session():
        with services.writing() as connection:
            if not upload_queries.change(
                connection, worker.claim.upload_id, upload_queries.in_status("processing"), done=done
            ):
                raise ClaimLost
        services.report_progress(worker.claim.upload_id)
