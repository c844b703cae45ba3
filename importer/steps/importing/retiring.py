"""A sync's last step: retiring the records that Review listed as missing, if they are as it saw them."""

from collections import Counter
from collections.abc import Sequence

from importer.messages import Message
from importer.steps.runtime import declarations
from importer.steps.runtime.lease import Shift, UploadFailed
from importer.steps.runtime.savepoints import each_that_stands
from importer.steps.runtime.upload_work import Run
from importer.store import chunks, ledgers, missing, uploads
from importer.store.backends.stored import alike
from importer.store.chunks import ClaimLost
from importer.store.lifecycle import IMPORTING
from importer.store.missing import RETIRED, SPARED, Listed
from importer.targets.faults import NOT_CHANGED
from importer.targets.records import Record
from importer.targets.scoped import TWINS, Identity

_GONE = Message("It was deleted, or left the scope, after the review.")
_CHANGED = Message("It was changed after the review.")


def retire(shift: Shift) -> None:
    run, claim = shift.run, shift.claim
    with shift.transaction() as connection:
        counts = retire_between(run, claim.first_row, claim.last_row, alone=claim.task.get("alone", False))
        chunks.close(connection, claim)
        if not uploads.add_to(connection, claim.upload_id, IMPORTING, **counts):
            raise ClaimLost


def retire_between(run: Run, first: int, last: int, *, alone: bool) -> Counter[str]:
    """Gives the amounts for the upload's counters. An atomic import fails if the database refuses one."""
    target, retirement = run.target, run.retirement
    if target is None or retirement is None or not declarations.values_hold(run):
        raise UploadFailed(declarations.CHANGED_MIDWAY)
    listed = missing.between(run.connection, run.upload.id, first, last)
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
        for some, written, refusal in each_that_stands(run, due, write):
            if refusal and run.resource.atomic:
                raise UploadFailed(_blaming(some[0][0], refusal))
            spared = [each._replace(outcome=SPARED, reason=refusal) for each, _ in some]
            concluded += _entered(run, some, written) if written else spared
    missing.conclude(run.connection, run.upload.id, concluded)
    retired = sum(each.outcome == RETIRED for each in concluded)
    if retired and run.resource.after_commit:
        chunks.add(run.connection, run.upload.id, "announce", [(first, last, {"retired": True})])
    return Counter(retired=retired, spared=len(concluded) - retired)


def _entered(run: Run, some: Sequence[tuple[Listed, Record]], identities: Sequence[Identity]) -> list[Listed]:
    """With what undo needs, as the database now has it."""
    assert run.target is not None and run.binding.missing is not None
    snapshots, names = run.target.snapshots, list(run.binding.missing.set)
    fields = [*run.binding.key, *names]
    taken, outside = snapshots.take(identities, fields, whole=False)
    taken = ledgers.as_stored(taken)
    left_scope, entered = set(outside), []
    for at, ((each, was), snapshot) in enumerate(zip(some, taken, strict=True)):
        now = snapshots.load(snapshot, fields).values
        if snapshot and all(alike(now[name], was.values[name]) for name in names):  # a trigger's doing
            entered.append(each._replace(outcome=SPARED, reason=NOT_CHANGED))
            continue
        before = {name: snapshots.codecs[name].dump(was.values[name]) for name in names}
        entered.append(each._replace(outcome=RETIRED, written=[fields, snapshot, before, at in left_scope]))
    return entered


def _blaming(record: Listed, reason: str) -> str:
    return Message(
        "Nothing was imported, because {record} could not be retired: {reason}",
        record=next(iter(record.shown.values())),
        reason=reason,
    )
