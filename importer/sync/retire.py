"""Retire or delete the records that Review listed. This is the last step of an import.

A record that has changed since Review is spared.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict, cast

from importer.db import rows as row_store
from importer.db.backends.stored_values import same_stored_value
from importer.db.row_types import REJECTED
from importer.i18n.messages import Message
from importer.parents import names as parent_names
from importer.parents import queries as parent_queries
from importer.pipeline.after_commit import AnnounceTask, queue_hook
from importer.pipeline.savepoints import write_isolating_failures
from importer.pipeline.write import read_back_updates
from importer.resources.quoting import quoting, unnamed_removal_failure
from importer.sync import queries as sync_queries
from importer.sync.deletion import Deleter
from importer.sync.queries import IN_USE, RETIRED, SPARED, MissingRecord
from importer.targets.errors import NOT_CHANGED
from importer.targets.records import Record
from importer.targets.scoped import AMBIGUOUS_KEY, Identity
from importer.undo import log as undo_logs
from importer.undo.deleted_records import COPIED_AT_ONCE
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import IMPORTING
from importer.worker import chunks
from importer.worker.leases import ClaimLost
from importer.worker.session import UploadFailed, WorkerSession

_GONE = Message("It was deleted, or left the scope, after the review.")
_CHANGED = Message("It was changed after the review.")
_UNCERTAIN = Message(
    "The application changes some of this file's keys as it stores them, so the file may name this record."
)

Candidate = tuple[MissingRecord, Record]  # an entry of the list, with its record as it is now


class RetireTask(TypedDict, total=False):
    """The stored `task` of a retire chunk."""

    alone: bool  # it met a deadlock, so it now takes the table lock for itself
    again: bool  # try the records that were spared: their parents may have been imported on a retry


def run_retire_chunk(worker: WorkerSession) -> None:
    """Run a retire chunk."""
    ctx, claim = worker.ctx, worker.claim
    task = cast(RetireTask, claim.task)
    with worker.transaction() as connection:
        alone, again = task.get("alone", False), task.get("again", False)
        counts = retire_span(ctx, claim.first_row, claim.last_row, alone=alone, again=again)
        chunks.close(connection, claim)
        if not upload_queries.add_to_counters(connection, claim.upload_id, IMPORTING, **counts):
            raise ClaimLost


def retire_span(
    ctx: UploadContext, first: int, last: int, *, alone: bool, again: bool = False
) -> Counter[str]:
    """Retire a span of the list, and return the amounts to add to the upload's counters.

    See `RetireTask` for `alone` and `again`. An atomic import fails if the database refuses a record.
    """
    target, retirement = ctx.target, ctx.retirement
    if target is None or retirement is None or not revisions.values_still_hold(ctx):
        raise UploadFailed(revisions.CHANGED_MIDWAY)
    listed = sync_queries.between(ctx.connection, ctx.upload.id, first, last)
    # Review has already decided against these. Their rows, if they have any, fail now.
    decided_before = [] if again else [missing for missing in listed if missing.outcome in (SPARED, IN_USE)]
    listed = [missing for missing in listed if missing.outcome == (SPARED if again else None)]
    decided: list[MissingRecord] = []
    candidates: list[Candidate] = []
    deleter = Deleter(ctx) if retirement.deletes else None

    def write(batch: Sequence[Candidate]) -> list[MissingRecord]:
        if deleter:
            return _delete(ctx, deleter, batch)
        changes = [(record.identity, retirement.retiring_values(record.values)) for _, record in batch]
        return _log_retired(ctx, batch, target.update(changes))

    with ctx.calling_host():
        ctx.backend.lock_table(target.shape.table, exclusive=alone)
        identities = [target.snapshots.load(missing.identity, ()).identity for missing in listed]
        for missing, records in zip(listed, retirement.read_whole(identities, lock=True), strict=True):
            if len(records) == 1 and retirement.digest(records[0]) == missing.digest:
                candidates.append((missing, records[0]))
            else:
                decided.append(
                    _spared(missing, AMBIGUOUS_KEY if len(records) > 1 else _CHANGED if records else _GONE)
                )
        if ctx.parent:
            refused = _lines_of_refused_parents(ctx, candidates, again)
            reason = parent_names.parent_refused_message(ctx)
            decided += [_spared(missing, reason) for missing in refused.values()]
            candidates = [
                (missing, record) for missing, record in candidates if missing.number not in refused
            ]
        for batch, written, refusal in write_isolating_failures(ctx, candidates, write):
            if written:
                decided += written
                continue
            missing, _ = batch[0]
            if refusal and ctx.resource.atomic:
                raise UploadFailed(_atomic_failure(ctx, missing, refusal))
            decided.append(_spared(missing, refusal))
    sync_queries.save_outcomes(ctx.connection, ctx.upload.id, decided)
    counts = _save_row_outcomes(ctx, [*decided_before, *decided], again)
    retired = sorted(missing.number for missing in decided if missing.outcome == RETIRED)
    if retired and ctx.resource.after_commit:
        queue_hook(ctx, first, last, AnnounceTask(retired=True, numbers=retired))
    # On a retry every record already counts as spared, so that count only falls.
    return Counter(retired=len(retired), spared=(0 if again else len(decided)) - len(retired), **counts)


def _delete(ctx: UploadContext, deleter: Deleter, batch: Sequence[Candidate]) -> list[MissingRecord]:
    """Delete the records that nothing refers to, and give each record its outcome."""
    assert ctx.target is not None
    fields, decided = ctx.binding.stored_fields, []
    for start in range(0, len(batch), COPIED_AT_ONCE):
        part = batch[start : start + COPIED_AT_ONCE]
        in_use = deleter.in_use([record.identity for _, record in part])
        if free := {missing.number: record for missing, record in part if record.identity not in in_use}:
            deleter.delete(free)
        for missing, record in part:
            if missing.number in free:
                snapshot = ctx.target.snapshots.dump(Record(record.identity, record.values), fields)
                written = undo_logs.LoggedUpdate(fields, snapshot, {}, False)
                decided.append(missing._replace(outcome=RETIRED, reason=None, written=written))
            else:
                decided.append(_spared(missing, in_use[record.identity]))
    return decided


def _save_row_outcomes(ctx: UploadContext, decided: Sequence[MissingRecord], again: bool) -> dict[str, int]:
    """Give the rows that flagged these records their outcomes. Return the changes to the counters."""
    flagged = {missing.removed_by: missing for missing in decided if missing.removed_by}
    outcomes = [
        (number, "removed" if missing.outcome == RETIRED else REJECTED, 1, missing.reason)
        for number, missing in sorted(flagged.items())
    ]
    row_store.set_outcomes(ctx.connection, ctx.upload.id, outcomes)
    staying = [missing for missing in flagged.values() if missing.outcome != RETIRED]
    if staying and ctx.resource.atomic:
        raise UploadFailed(_atomic_failure(ctx, staying[0], staying[0].reason or ""))
    removed = len(flagged) - len(staying)
    return {"removed": removed, "failed": -removed if again else len(staying)}


def _spared(missing: MissingRecord, reason: str | None) -> MissingRecord:
    return missing._replace(outcome=SPARED, reason=reason)


def _lines_of_refused_parents(
    ctx: UploadContext, candidates: Sequence[Candidate], again: bool
) -> dict[int, MissingRecord]:
    """Find the lines whose parent is in the file but was not imported, by their number in the list."""
    parents = {missing.number: missing.parent for missing, _ in candidates}
    # A list that release 0.2 made names no parents, and Review has spared nothing in it. The names come from
    # the host's records and resource, which a migration cannot reach.
    unnamed = {missing.number: record for missing, record in candidates if missing.parent is None}
    late_names = parent_names.parent_keys_of(ctx, list(unnamed.values()))
    parents.update(zip(unnamed, late_names, strict=True))
    names = set(filter(None, parents.values()))
    refused = parent_queries.refused_parents(
        ctx.connection, ctx.upload.id, names, in_review=again or any(late_names)
    )
    return {missing.number: missing for missing, _ in candidates if parents[missing.number] in refused}


def _log_retired(
    ctx: UploadContext, batch: Sequence[Candidate], identities: Sequence[Identity]
) -> list[MissingRecord]:
    """Give each written record its outcome, and what undo needs to bring it back."""
    assert ctx.target is not None and ctx.binding.missing is not None
    names = list(ctx.binding.missing.set)
    updates = [
        (identity, old_record, names) for identity, (_, old_record) in zip(identities, batch, strict=True)
    ]
    logged = read_back_updates(ctx.target, [*ctx.binding.key, *names], updates, whole=False)
    decided = []
    for (missing, old_record), update in zip(batch, logged, strict=True):
        current = ctx.target.snapshots.load(undo_logs.as_stored(update.snapshot), update.fields).values
        if update.snapshot and all(
            same_stored_value(current[name], old_record.values[name]) for name in names
        ):
            decided.append(_spared(missing, NOT_CHANGED))  # a trigger kept the old values
        else:
            decided.append(missing._replace(outcome=RETIRED, reason=None, written=update))
    return decided


def _atomic_failure(ctx: UploadContext, missing: MissingRecord, reason: str) -> str:
    unnamed = unnamed_removal_failure(reason)
    if not ctx.resource.show_records:
        return unnamed
    named = Message(
        "Nothing was imported, because {record} could not be removed: {reason}",
        record=next(iter(missing.shown.values())),
        reason=reason,
    )
    return quoting(named, otherwise=unnamed)


def spare_all_if_keys_rewritten(ctx: UploadContext) -> int:
    """Spare every missing record if the host has rewritten a row's key into that of a stored record.

    Review matched the keys as the file has them, so its list of missing records can then not be trusted.
    Return how many records were spared.
    """
    if ctx.target and ctx.retirement and ctx.target.rewritten_keys.collided_with_record():
        return sync_queries.spare_all(ctx.connection, ctx.upload.id, _UNCERTAIN)
    return 0
