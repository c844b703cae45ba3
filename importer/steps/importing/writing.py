"""Writing rows' records, with whatever they name that has to be made first."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from importer.steps.importing.recheck import Write
from importer.steps.importing.resolving import Resolved, resolve
from importer.steps.runtime.upload_work import Run
from importer.store.ledgers import Ledger
from importer.targets.lookup_marks import marks_of
from importer.targets.scoped import Identity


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
    if not any(map(attrgetter("record"), writes)):
        return Done(writes, run.target.create(resolved.values) if writes else [], resolved, marks)
    pairs = list(zip(writes, resolved.values, strict=True))
    new = [values for write, values in pairs if write.record is None]
    changes = [(write.record.identity, values) for write, values in pairs if write.record]
    created = iter(run.target.create(new) if new else ())
    updated = iter(run.target.update(changes) if changes else ())
    return Done(writes, [next(updated if write.record else created) for write in writes], resolved, marks)


def _related_marks(run: Run, resolved: Resolved) -> list[Any]:
    """Mark the new lookup records before anything refers to them, which is how undo will find them."""
    return [
        (name, related.codec.dump(id), marks)
        for name, related in run.related.items()
        if (ids := [related.codec.load(id) for field, id, _ in resolved.related if field == name])
        for id, marks in marks_of(related.relation, run.context, ids).items()
    ]
