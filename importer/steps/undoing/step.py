"""Taking an import back, from its ledgers: restore what it changed, delete what it created, then tidy."""

from importer.steps.runtime.lease import Shift
from importer.steps.runtime.upload_work import Run
from importer.steps.undoing import parents
from importer.steps.undoing.closing import close
from importer.steps.undoing.records import Entry, Reversal
from importer.store import ledgers, missing
from importer.store import rows as row_store
from importer.targets.reader import comparable
from importer.targets.scoped import Identity


def restore(shift: Shift) -> None:
    reversal = Reversal(shift.run)
    with shift.transaction() as connection:
        with parents.watching(shift) as ledger:
            _, entries = reversal.entries(ledger)
            kept = reversal.restore(entries)
        close(shift, connection, kept, restored=len(entries) - len(kept), kept=len(kept), done=len(entries))


def delete(shift: Shift) -> None:
    reversal = Reversal(shift.run)
    with shift.transaction() as connection:
        with parents.watching(shift) as ledger:
            entries, _ = reversal.entries(ledger)
            kept = reversal.delete(entries)
        close(shift, connection, kept, deleted=len(entries) - len(kept), kept=len(kept), done=len(entries))


def reinstate(shift: Shift) -> None:
    """Bring back the records that a sync retired."""
    reversal, claim = Reversal(shift.run), shift.claim
    with shift.transaction() as connection:
        listed = missing.between(connection, claim.upload_id, claim.first_row, claim.last_row)
        kept = reversal.restore(entries := reversal.retirements(listed))
        concluded = []
        for each in listed:
            if each.written:
                reason = kept.get(each.number)
                concluded.append(
                    each._replace(outcome=missing.KEPT if reason else missing.REINSTATED, reason=reason)
                )
        missing.conclude(connection, claim.upload_id, concluded)
        close(shift, connection, {}, restored=len(entries) - len(kept), kept=len(kept), done=len(entries))


def tidy(shift: Shift) -> None:
    """What only the whole import decides.

    A record may have been held by another of its records, or have wanted a unique value that one still had.
    Those go round again for as long as any comes free. Then the records that its lookups made may go.
    """
    run, reversal = shift.run, Reversal(shift.run)
    with shift.transaction() as connection:
        created, updated, gone = _held(run, reversal) if run.upload.kept else ([], [], set())
        reasons: dict[int, str | None] = dict.fromkeys(entry.number for entry in (*created, *updated))
        deleted = restored = 0
        while created or updated:
            kept = reversal.restore(updated) | reversal.delete(created, gone)
            left = [[entry for entry in each if entry.number in kept] for each in (created, updated)]
            deleted, restored = deleted + len(created) - len(left[0]), restored + len(updated) - len(left[1])
            if len(kept) == len(created) + len(updated):
                reasons |= kept
                break
            created, updated = left
        for written in ledgers.listed(connection, run.upload.id) if run.related else ():
            reversal.delete_related(ledgers.read(connection, written.id).related)
        close(shift, connection, reasons, deleted=deleted, restored=restored, kept=-deleted - restored)


def _held(run: Run, reversal: Reversal) -> tuple[list[Entry], list[Entry], set[Identity]]:
    """The kept records that may yet come free, and those that a host's `delete` may have left standing."""
    created: list[Entry] = []
    updated: list[Entry] = []
    gone: set[Identity] = set()
    refers_to_itself = bool(reversal.referrers.inward)
    for written in reversed(ledgers.listed(run.connection, run.upload.id)):
        kept = row_store.kept_between(run.connection, run.upload.id, written.first_row, written.last_row)
        if not (kept or run.resource.delete):
            continue
        new, changed = reversal.entries(ledgers.read(run.connection, written.id))
        if run.resource.delete and refers_to_itself:
            gone.update(comparable(entry.identity) for entry in new if entry.number not in kept)
        for held, entries in ((created, new if refers_to_itself else []), (updated, changed)):
            entries = [entry for entry in entries if entry.number in kept]
            edited = reversal.not_ours(entries)
            held += [entry for entry in entries if entry.number not in edited]
    return created, updated, gone
