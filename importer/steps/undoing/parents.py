"""Taking back the parents of an import's lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from sqlalchemy import Connection

from importer.messages import Message, lowered
from importer.steps.runtime.lease import Shift
from importer.steps.runtime.upload_work import Run
from importer.steps.undoing.closing import close
from importer.steps.undoing.records import Reversal
from importer.store import ledgers, uploads
from importer.store import rows as row_store
from importer.store.ledgers import Ledger
from importer.store.upload_state import MOST_NOTICES


@contextmanager
def watching(shift: Shift) -> Iterator[Ledger]:
    """The chunk's ledger, for taking its lines back.

    What that does to a new parent, as a trigger does to an order's total, is no edit by somebody else.
    """
    run, ledger_id = shift.run, shift.claim.task["ledger"]
    ledger = ledgers.read(run.connection, ledger_id)
    if not (run.parent and run.parent.target and ledger.parents and ledger.parents.created):
        yield ledger
        return
    reversal, target = Reversal(run.parent), run.parent.target
    created, _ = reversal.entries(ledger.parents)
    edited = reversal.not_ours(created, lock=True)
    ours = {each.number: each.identity for each in created if each.number not in edited}
    yield ledger
    taken, _ = target.snapshots.take(list(ours.values()), ledger.parents.fields, whole=True)
    if ledger.parents.others == list(target.others.besides(ledger.parents.fields)):
        now = dict(zip(ours, taken, strict=True))
        ledger.parents.created = [(number, now.get(number) or was) for number, was in ledger.parents.created]
        ledgers.rewrite(run.connection, ledger_id, ledger)


def take_back(shift: Shift) -> None:
    """Once the lines have gone, under the same rules."""
    run = shift.run
    with shift.transaction() as connection:
        ledger, counts = ledgers.read(connection, shift.claim.task["ledger"]), dict[str, int]()
        reasons: dict[int, str | None] = {}
        if run.parent and ledger.parents:
            reversal = Reversal(run.parent)
            created, updated = reversal.entries(ledger.parents)
            unrestored, undeleted = reversal.restore(updated), reversal.delete(created)
            reversal.delete_related(ledger.parents.related)
            kept = _note_kept_parents(run, connection, unrestored | undeleted)
            # A row that changed nothing else was counted as restored before its parent was tried.
            held = row_store.kept_between(
                connection, run.upload.id, shift.claim.first_row, shift.claim.last_row
            )
            reasons = {
                row: kept[parent]
                for row, parent in ledger.through_parent
                if parent in kept and row not in held
            }
            counts = {
                "parents_deleted": len(created) - len(undeleted),
                "parents_restored": len(updated) - len(unrestored),
                "parents_kept": len(kept),
            }
        close(shift, connection, reasons, restored=-len(reasons), kept=len(reasons), **counts)


def _note_kept_parents(run: Run, connection: Connection, reasons: dict[int, str]) -> dict[int, str]:
    assert run.binding.parent is not None
    label = lowered(run.binding.relations[run.binding.parent.lookup].lookup.label)
    said: dict[int, str] = {
        number: Message("The {label} of row {row} was kept. {reason}", label=label, row=number, reason=reason)
        for number, reason in sorted(reasons.items())
    }
    if said and (upload := uploads.find(connection, run.upload.id, lock=True)):
        upload.tally.kept_parents = [*said.values(), *upload.tally.kept_parents][:MOST_NOTICES]
        uploads.change(connection, upload.id, tally=asdict(upload.tally))
    return said
