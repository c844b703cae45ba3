"""Retire the records that Review listed as missing, unless they have changed since."""

from collections import Counter
from collections.abc import Sequence

from importer.db.backends.stored_values import alike
from importer.i18n.messages import Message
from importer.parents import names as parent_names
from importer.parents import queries as parent_queries
from importer.pipeline.savepoints import each_that_stands
from importer.sync import queries as sync_queries
from importer.sync.queries import RETIRED, SPARED, Listed
from importer.targets.errors import NOT_CHANGED
from importer.targets.records import Record
from importer.targets.scoped import TWINS, Identity
from importer.undo import log as undo_logs
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.context import Run
from importer.uploads.lifecycle import IMPORTING
from importer.worker import chunks
from importer.worker.chunks import ClaimLost
from importer.worker.session import Shift, UploadFailed

# A sync's last step: retiring the records that Review listed as missing, if they are as it saw them.

_GONE = Message("It was deleted, or left the scope, after the review.")
_CHANGED = Message("It was changed after the review.")


def retire(shift: Shift) -> None:
    run, claim = shift.run, shift.claim
    with shift.transaction() as connection:
        alone, again = claim.task.get("alone", False), claim.task.get("again", False)
        counts = retire_between(run, claim.first_row, claim.last_row, alone=alone, again=again)
        chunks.close(connection, claim)
        if not upload_queries.add_to(connection, claim.upload_id, IMPORTING, **counts):
            raise ClaimLost


def retire_between(run: Run, first: int, last: int, *, alone: bool, again: bool = False) -> Counter[str]:
    """Retire a span of the list, or `again` what was spared in it, and give the changes to the counters.

    An atomic import fails if the database refuses a record.
    """
    target, retirement = run.target, run.retirement
    if target is None or retirement is None or not revisions.values_hold(run):
        raise UploadFailed(revisions.CHANGED_MIDWAY)
    listed = sync_queries.between(run.connection, run.upload.id, first, last)
    listed = [each for each in listed if each.outcome == (SPARED if again else None)]
    concluded: list[Listed] = []
    due: list[tuple[Listed, Record]] = []

    def write(some: Sequence[tuple[Listed, Record]]) -> list[Identity]:
        return target.update([(record.identity, retirement.retiring(record.values)) for _, record in some])

    with run.calling_host():
        run.backend.take_turn(target.shape.table, alone=alone)
        identities = [target.snapshots.load(each.identity, ()).identity for each in listed]
        for each, found in zip(listed, retirement.whole(identities, lock=True), strict=True):
            if len(found) == 1 and retirement.digest(found[0]) == each.digest:
                due.append((each, found[0]))
            else:
                reason = TWINS if found[1:] else _CHANGED if found else _GONE
                concluded.append(each._replace(outcome=SPARED, reason=reason))
        if run.parent:
            refused = _of_refused_parents(run, due, again)
            why = parent_names.parent_refused(run)
            concluded += [each._replace(outcome=SPARED, reason=why) for each in refused.values()]
            due = [(each, record) for each, record in due if each.number not in refused]
        for some, written, refusal in each_that_stands(run, due, write):
            if refusal and run.resource.atomic:
                raise UploadFailed(_blaming(run, some[0][0], refusal))
            spared = [each._replace(outcome=SPARED, reason=refusal) for each, _ in some]
            concluded += _entered(run, some, written) if written else spared
    sync_queries.conclude(run.connection, run.upload.id, concluded)
    retired = sorted(each.number for each in concluded if each.outcome == RETIRED)
    if retired and run.resource.after_commit:
        task = {"retired": True, "numbers": retired}
        chunks.add(run.connection, run.upload.id, "announce", [(first, last, task)])
    return Counter(retired=len(retired), spared=(0 if again else len(concluded)) - len(retired))


def _of_refused_parents(run: Run, due: Sequence[tuple[Listed, Record]], again: bool) -> dict[int, Listed]:
    """Find the lines whose parent is in the file but was not imported, by their number in the list."""
    # A list that release 0.2 made names no parents, and Review has spared nothing in it. The names come from
    # the host's records and resource, which a migration cannot reach.
    unnamed = [(each, record) for each, record in due if each.parent is None]
    parents = {each.number: each.parent for each, _ in due}
    found = parent_names.parents_of(run, [record for _, record in unnamed])
    parents.update(zip([each.number for each, _ in unnamed], found, strict=True))
    named = set(filter(None, parents.values()))
    refused = parent_queries.refused(run.connection, run.upload.id, named, in_review=again or any(found))
    return {each.number: each for each, _ in due if parents[each.number] in refused}


def _entered(run: Run, some: Sequence[tuple[Listed, Record]], identities: Sequence[Identity]) -> list[Listed]:
    """With what undo needs, as the database now has it."""
    assert run.target is not None and run.binding.missing is not None
    snapshots, names = run.target.snapshots, list(run.binding.missing.set)
    fields = [*run.binding.key, *names]
    taken, outside = snapshots.take(identities, fields, whole=False)
    taken = undo_logs.as_stored(taken)
    left_scope, entered = set(outside), []
    for at, ((each, was), snapshot) in enumerate(zip(some, taken, strict=True)):
        now = snapshots.load(snapshot, fields).values
        if snapshot and all(alike(now[name], was.values[name]) for name in names):  # a trigger's doing
            entered.append(each._replace(outcome=SPARED, reason=NOT_CHANGED))
            continue
        before = {name: snapshots.codecs[name].dump(was.values[name]) for name in names}
        written = [fields, snapshot, before, at in left_scope]
        entered.append(each._replace(outcome=RETIRED, reason=None, written=written))
    return entered


def _blaming(run: Run, record: Listed, reason: str) -> str:
    if not run.resource.show_records:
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


def stop_retiring(run: Run) -> int:
    """Spare every missing record once a row's key has turned into a stored one. Give how many are spared.

    Review matched the keys as the file has them, so its list of missing records cannot be trusted.
    """
    if run.target and run.retirement and run.target.rewritten_keys.met_a_record():
        return sync_queries.spare_all(run.connection, run.upload.id, _UNCERTAIN)
    return 0
