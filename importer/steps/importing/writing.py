"""Writing rows' records, with whatever they name that has to be made first."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from importer.steps.importing.recheck import Write
from importer.steps.importing.resolving import Resolved, resolve
from importer.steps.runtime.upload_work import Run
from importer.store.ledgers import Ledger, as_stored
from importer.targets.lookup_marks import marks_of
from importer.targets.scoped import Identity
from importer.targets.target import Target, Values
from importer.targets.write_check import written_in_scope


class Done(NamedTuple):
    writes: Sequence[Write]
    identities: list[Identity]
    resolved: Resolved
    related_marks: list[Any]

    def note_in(self, ledger: Ledger) -> list[tuple[Write, Identity]]:
        """Add these writes to the ledger. Call it after the savepoint succeeds."""
        ledger.related += self.resolved.related
        ledger.related_marks += self.related_marks
        ledger.links += self.resolved.links
        return list(zip(self.writes, self.identities, strict=True))


def write_records(run: Run, writes: Sequence[Write]) -> Done:
    assert run.target is not None
    resolved = resolve(run, writes)
    marks = _related_marks(run, resolved) if resolved.related else []
    write = partial(_create_or_update, run.target, writes, resolved.values)
    return Done(writes, written_in_scope(run.target.records, write) if writes else [], resolved, marks)


def _create_or_update(target: Target, writes: Sequence[Write], values: list[Values]) -> list[Identity]:
    if not any(map(attrgetter("record"), writes)):
        return target.create(values)
    pairs = list(zip(writes, values, strict=True))
    new = [own for write, own in pairs if write.record is None]
    changes = [(write.record.identity, own) for write, own in pairs if write.record]
    created = iter(target.create(new) if new else ())
    updated = iter(target.update(changes) if changes else ())
    return [next(updated if write.record else created) for write in writes]


def _related_marks(run: Run, resolved: Resolved) -> list[Any]:
    """Mark the new lookup records before anything refers to them, which is how undo will find them."""
    made = as_stored(resolved.related)  # a codec loads what has been through JSON
    return [
        (name, related.codec.dump(id), marks)
        for name, related in run.related.items()
        if (ids := [related.codec.load(id) for field, id, _ in made if field == name])
        for id, marks in marks_of(related.relation, run.context, ids).items()
    ]
