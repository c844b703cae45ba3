"""Retire the records that Review listed as missing, unless they have changed since."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict, cast

from importer.db.backends.stored_values import alike
from importer.i18n.messages import Message
from importer.parents import names as parent_names
from importer.parents import queries as parent_queries
from importer.pipeline.after_commit import AnnounceTask, queue_hook
from importer.pipeline.savepoints import write_isolating_failures
from importer.pipeline.write import read_back_updates
from importer.sync import queries as sync_queries
from importer.sync.queries import RETIRED, SPARED, Listed
from importer.targets.errors import NOT_CHANGED
from importer.targets.records import Record
from importer.targets.scoped import TWINS, Identity
from importer.undo import log as undo_logs
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import IMPORTING
from importer.worker import chunks
from importer.worker.chunks import ClaimLost
from importer.worker.session import UploadFailed, WorkerSession

# A sync's last step: retiring the records that Review listed as missing, if they are as it saw them.

_GONE = Message("It was deleted, or left the scope, after the review.")
_CHANGED = Message("It was changed after the review.")


class RetireTask(TypedDict, total=False):
    """The stored `task` of a retire chunk."""

    alone: bool  # it met a deadlock, so it now takes the table lock for itself
    again: bool  # try the records that were spared: their parents may have been imported on a retry


def retire(worker: WorkerSession) -> None:
    ctx, claim = worker.ctx, worker.claim
    task = cast(RetireTask, claim.task)
    with worker.transaction() as connection:
        alone, again = task.get("alone", False), task.get("again", False)
        counts = retire_between(ctx, claim.first_row, claim.last_row, alone=alone, again=again)
        chunks.close(connection, claim)
        if not upload_queries.add_to(connection, claim.upload_id, IMPORTING, **counts):
            raise ClaimLost


def retire_between(
    ctx: UploadContext, first: int, last: int, *, alone: bool, again: bool = False
) -> Counter[str]:
    """Retire a span of the list, or `again` what was spared in it, and give the changes to the counters.

    An atomic import fails if the database refuses a record.
    """
    target, retirement = ctx.target, ctx.retirement
    if target is None or retirement is None or not revisions.values_hold(ctx):
        raise UploadFailed(revisions.CHANGED_MIDWAY)
    listed = sync_queries.between(ctx.connection, ctx.upload.id, first, last)
    listed = [each for each in listed if each.outcome == (SPARED if again else None)]
    concluded: list[Listed] = []
    due: list[tuple[Listed, Record]] = []

    def write(some: Sequence[tuple[Listed, Record]]) -> list[Identity]:
        return target.update([(record.identity, retirement.retiring(record.values)) for _, record in some])

    with ctx.calling_host():
        ctx.backend.lock_table(target.shape.table, alone=alone)
        identities = [target.snapshots.load(each.identity, ()).identity for each in listed]
        for each, found in zip(listed, retirement.whole(identities, lock=True), strict=True):
            if len(found) == 1 and retirement.digest(found[0]) == each.digest:
                due.append((each, found[0]))
            else:
                reason = TWINS if found[1:] else _CHANGED if found else _GONE
                concluded.append(each._replace(outcome=SPARED, reason=reason))
        if ctx.parent:
            refused = _of_refused_parents(ctx, due, again)
            why = parent_names.parent_refused(ctx)
            concluded += [each._replace(outcome=SPARED, reason=why) for each in refused.values()]
            due = [(each, record) for each, record in due if each.number not in refused]
        for some, written, refusal in write_isolating_failures(ctx, due, write):
            if refusal and ctx.resource.atomic:
                raise UploadFailed(_blaming(ctx, some[0][0], refusal))
            spared = [each._replace(outcome=SPARED, reason=refusal) for each, _ in some]
            concluded += _entered(ctx, some, written) if written else spared
    sync_queries.conclude(ctx.connection, ctx.upload.id, concluded)
    retired = sorted(each.number for each in concluded if each.outcome == RETIRED)
    if retired and ctx.resource.after_commit:
        queue_hook(ctx, first, last, AnnounceTask(retired=True, numbers=retired))
    return Counter(retired=len(retired), spared=(0 if again else len(concluded)) - len(retired))


def _of_refused_parents(
    ctx: UploadContext, due: Sequence[tuple[Listed, Record]], again: bool
) -> dict[int, Listed]:
    """Find the lines whose parent is in the file but was not imported, by their number in the list."""
    # A list that release 0.2 made names no parents, and Review has spared nothing in it. The names come from
    # the host's records and resource, which a migration cannot reach.
    unnamed = [(each, record) for each, record in due if each.parent is None]
    parents = {each.number: each.parent for each, _ in due}
    found = parent_names.parents_of(ctx, [record for _, record in unnamed])
    parents.update(zip([each.number for each, _ in unnamed], found, strict=True))
    named = set(filter(None, parents.values()))
    refused = parent_queries.refused(ctx.connection, ctx.upload.id, named, in_review=again or any(found))
    return {each.number: each for each, _ in due if parents[each.number] in refused}


def _entered(
    ctx: UploadContext, some: Sequence[tuple[Listed, Record]], identities: Sequence[Identity]
) -> list[Listed]:
    """With what undo needs, as the database now has it."""
    assert ctx.target is not None and ctx.binding.missing is not None
    names = list(ctx.binding.missing.set)
    updates = [(identity, was, names) for identity, (_, was) in zip(identities, some, strict=True)]
    logged = read_back_updates(ctx.target, [*ctx.binding.key, *names], updates, whole=False)
    entered = []
    for (each, was), update in zip(some, logged, strict=True):
        now = ctx.target.snapshots.load(undo_logs.as_stored(update.snapshot), update.fields).values
        if update.snapshot and all(alike(now[name], was.values[name]) for name in names):  # a trigger's doing
            entered.append(each._replace(outcome=SPARED, reason=NOT_CHANGED))
        else:
            entered.append(each._replace(outcome=RETIRED, reason=None, written=update))
    return entered


def _blaming(ctx: UploadContext, record: Listed, reason: str) -> str:
    if not ctx.resource.show_records:
        return Message("Nothing was imported, because a record could not be retired: {reason}", reason=reason)
    return Message(
        "Nothing was imported, because {record} could not be retired: {reason}",
        record=next(iter(record.shown.values())),
        reason=reason,
    )


# Keep a sync from retiring records that the file names by keys that the host rewrites.

_UNCERTAIN = Message(
    "The application changes some of this file's keys as it stores them, so the file may name this record."
)


def spare_all_if_keys_rewritten(ctx: UploadContext) -> int:
    """Spare every missing record once a row's key has turned into a stored one. Give how many are spared.

    Review matched the keys as the file has them, so its list of missing records cannot be trusted.
    """
    if ctx.target and ctx.retirement and ctx.target.rewritten_keys.met_a_record():
        return sync_queries.spare_all(ctx.connection, ctx.upload.id, _UNCERTAIN)
    return 0
