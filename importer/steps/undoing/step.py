"""Taking an import back, from its ledgers: restore what it changed, delete what it created, then tidy."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from importer.steps.runtime.lease import Shift
from importer.steps.runtime.savepoints import split_until_found
from importer.steps.runtime.upload_work import Run
from importer.steps.undoing.records import Entry, Reversal
from importer.store import chunks, ledgers, uploads
from importer.store import rows as row_store
from importer.store.chunks import ClaimLost
from importer.store.history import storable


def restore(shift: Shift) -> None:
    run, reversal = shift.run, Reversal(shift.run)
    with shift.transaction() as connection:
        _, entries = reversal.entries(ledgers.read(connection, shift.claim.task["ledger"]))
        kept = reversal.not_ours(entries, lock=True)
        with run.calling_host():
            ours = [entry for entry in entries if entry.number not in kept]
            split_until_found(
                run, ours, reversal.restore, lambda entry, why: kept.update({entry.number: why})
            )
        _close(shift, connection, kept, restored=len(entries) - len(kept), kept=len(kept), done=len(entries))


def delete(shift: Shift) -> None:
    reversal = Reversal(shift.run)
    with shift.transaction() as connection:
        entries, _ = reversal.entries(ledgers.read(connection, shift.claim.task["ledger"]))
        kept = _delete(shift.run, reversal, entries, [])
        _close(shift, connection, kept, deleted=len(entries) - len(kept), kept=len(kept), done=len(entries))


def _delete(run: Run, reversal: Reversal, entries: Sequence[Entry], gone: Sequence[Entry]) -> dict[int, str]:
    kept = reversal.undeletable(entries, gone=gone, lock=True)
    with run.calling_host():
        free = [entry for entry in entries if entry.number not in kept]
        split_until_found(run, free, reversal.delete, lambda entry, why: kept.update({entry.number: why}))
    return kept


def tidy(shift: Shift) -> None:
    """What only the whole import decides: records held by its other records, and those its lookups made."""
    run, reversal = shift.run, Reversal(shift.run)
    with shift.transaction() as connection:
        was_kept = row_store.kept_for(connection, run.upload.id) if reversal.refers_to_itself else {}
        held: list[Entry] = []
        gone: list[Entry] = []
        related = []
        for written in ledgers.listed(connection, run.upload.id) if was_kept or run.related else ():
            ledger = ledgers.read(connection, written.id)
            related += ledger.related
            for entry in reversal.entries(ledger)[0] if was_kept else ():
                (held if entry.number in was_kept else gone).append(entry)
        kept = _delete(run, reversal, held, gone)
        with run.calling_host():
            reversal.delete_related(related)
        freed = len(held) - len(kept)
        _close(
            shift,
            connection,
            {entry.number: kept.get(entry.number) for entry in held},
            deleted=freed,
            kept=-freed,
        )


def _close(shift: Shift, connection: Connection, reasons: Mapping[int, str | None], /, **counts: int) -> None:
    noted = [(number, reason and storable(reason)) for number, reason in sorted(reasons.items())]
    row_store.update(connection, shift.claim.upload_id, ["kept_because"], noted)
    chunks.close(connection, shift.claim)
    if not uploads.add_to(connection, shift.claim.upload_id, ["undoing"], **counts):
        raise ClaimLost
