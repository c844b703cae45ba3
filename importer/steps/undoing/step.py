"""The chunks of an undo: restore what the import changed, delete what it created, then tidy.

A chunk whose task says `again` belongs to a repeated undo, and tries only the records that were kept.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from importer.messages import Message
from importer.steps.runtime.lease import Shift
from importer.steps.runtime.parent_names import parent_noun
from importer.steps.runtime.upload_work import Run
from importer.steps.undoing.closing import UndoReport
from importer.steps.undoing.parents import LINE, PARENT, RETIRED, GroupReversal, RowGroup, entries_of
from importer.steps.undoing.records import Entry, Reversal, among, without
from importer.store import ledgers, missing, uploads
from importer.store import rows as row_store
from importer.store.upload_state import MOST_NOTICES
from importer.targets.reader import comparable
from importer.targets.scoped import Identity


def restore(shift: Shift) -> None:
    """Restore the records that one ledger updated."""
    _take_back_rows(shift, created=False)


def delete(shift: Shift) -> None:
    """Delete the records that one ledger created."""
    _take_back_rows(shift, created=True)


def _take_back_rows(shift: Shift, created: bool) -> None:
    reversal, report, task = Reversal(shift.run), UndoReport(shift), shift.claim.task
    with shift.transaction() as connection:
        were_kept = _kept_rows(shift.run, shift.claim) if task.get("again") else None
        if were_kept is None or were_kept:
            ledger = ledgers.read(connection, task["ledger"])
            entries = reversal.entries(ledger, were_kept)[0 if created else 1]
            kept = reversal.delete(entries) if created else reversal.restore(entries)
            report.add_rows(task["ledger"], entries, kept, were_kept or ())
            if reversal.note_vanished(ledger, among(entries, kept)):
                ledgers.rewrite(connection, task["ledger"], ledger)
        report.close()


def _kept_rows(run: Run, span: Any) -> set[int]:
    return row_store.kept_between(run.connection, run.upload.id, span.first_row, span.last_row)


def take_back_parents(shift: Shift) -> None:
    """Take back the parents of one ledger, each with all its lines."""
    run, report, task = shift.run, UndoReport(shift), shift.claim.task
    with shift.transaction():
        # An undo that release 0.2 began has neither flag, and its other chunks have tried the lines.
        # No upgrade can give it one: those chunks may have committed, and neither flag describes that.
        rows = None if task.get("with_lines") else _kept_rows(run, shift.claim)
        _take_back_groups(run, report, task["ledger"], rows, bool(task.get("again")), missing.RETIRED)
        report.close()


def _take_back_groups(
    run: Run, report: UndoReport, ledger_id: int, rows: set[int] | None, kept_parents: bool, retired: str
) -> dict[int, str]:
    """Take back a ledger's groups, chosen as for `GroupReversal.in_ledger`. Gives the parents that stay."""
    reversal, ledger = GroupReversal(run), ledgers.read(run.connection, ledger_id)
    groups = reversal.in_ledger(ledger, rows, kept_parents=kept_parents, retired=retired)
    kept = reversal.take_back(groups)
    report.add_rows(ledger_id, entries_of(groups, LINE), kept[LINE], rows or ())
    report.add_retired(_listed(groups), kept[RETIRED])
    report.add_parents(entries_of(groups, PARENT), kept[PARENT], kept_parents)
    changed = reversal.lines.note_vanished(ledger, among(entries_of(groups, LINE), kept[LINE]))
    if ledger.parents and reversal.parents:
        staying = among(entries_of(groups, PARENT), kept[PARENT])
        changed |= reversal.parents.note_vanished(ledger.parents, staying)
        changed |= ledger.parents.kept != sorted(kept[PARENT])
        ledger.parents.kept = sorted(kept[PARENT])
    if changed:
        ledgers.rewrite(run.connection, ledger_id, ledger)
    return kept[PARENT]


def _listed(groups: Sequence[RowGroup]) -> list[missing.Listed]:
    return [record for group in groups for record in group.listed]


def reinstate(shift: Shift) -> None:
    """Bring back the records that a sync retired, but for lines that were tried with their parent."""
    reversal, report, claim = GroupReversal(shift.run), UndoReport(shift), shift.claim
    with shift.transaction() as connection:
        listed = missing.between(connection, claim.upload_id, claim.first_row, claim.last_row)
        listed = [record for record in listed if record.outcome == missing.RETIRED]
        if shift.run.upload.has_parents:
            groups = reversal.only_retired(listed, missing.RETIRED)
            report.add_retired(_listed(groups), reversal.take_back(groups)[RETIRED])
        else:
            report.add_retired(listed, reversal.lines.restore(reversal.lines.retirements(listed)))
        report.close()


def tidy(shift: Shift) -> None:
    """Retry records that other records of this import blocked, then delete unused lookup records.

    A record may have been referred to by another of the import's, or have wanted a unique value that one
    still had. Those go round again for as long as any comes free.
    """
    run, report = shift.run, UndoReport(shift)
    with shift.transaction():
        kept_parents = []
        if run.upload.has_parents and (run.upload.kept or run.upload.parents_kept):
            kept_parents = _retry_groups(run, report)
        elif run.upload.kept:
            _retry_rows(run, report)
        _delete_related(run)
        report.close()
        if kept_parents != run.upload.tally.kept_parents:
            tally = replace(run.upload.tally, kept_parents=kept_parents)
            uploads.change(run.connection, run.upload.id, tally=tally)


def _retry_groups(run: Run, report: UndoReport) -> list[str]:
    """Retry the kept groups until none comes free, and give the reasons of the first parents that stay."""
    written = ledgers.listed(run.connection, run.upload.id)
    while True:
        counts_before, reasons = report.counts.copy(), dict[int, str]()
        for batch in reversed(written):
            reasons |= _take_back_groups(run, report, batch.id, _kept_rows(run, batch), True, missing.KEPT)
            reasons = dict(sorted(reasons.items())[:MOST_NOTICES])
        if report.counts == counts_before:
            break
    return [
        Message(
            "The {label} of row {row} was kept. {reason}", label=parent_noun(run), row=number, reason=reason
        )
        for number, reason in reasons.items()
    ]


def _retry_rows(run: Run, report: UndoReport) -> None:
    reversal = Reversal(run)
    by_ledger, gone = _blocked(run, reversal)
    pending = [entry for entries in by_ledger.values() for entry in entries]
    kept: dict[int, str] = {}
    while pending:
        kept = reversal.restore([entry for entry in pending if not entry.is_new])
        kept |= reversal.delete([entry for entry in pending if entry.is_new], gone)
        if len(kept) == len(pending):
            break
        pending = among(pending, kept)
    for ledger_id, entries in by_ledger.items():
        report.add_rows(ledger_id, entries, kept, {entry.number for entry in entries})


def _blocked(run: Run, reversal: Reversal) -> tuple[dict[int, list[Entry]], set[Identity]]:
    """Find the kept records that may yet come free, by ledger, and those that a host's `delete` left."""
    blocked: dict[int, list[Entry]] = {}
    gone: set[Identity] = set()
    refers_to_itself = bool(reversal.referrers.inward)
    for written in reversed(ledgers.listed(run.connection, run.upload.id)):
        kept = _kept_rows(run, written)
        if not (kept or run.resource.delete):
            continue
        new, changed = reversal.entries(ledgers.read(run.connection, written.id))
        if run.resource.delete and refers_to_itself:
            gone.update(comparable(entry.identity) for entry in new if entry.number not in kept)
        for entries in (new if refers_to_itself else [], changed):
            entries = among(entries, kept)
            blocked.setdefault(written.id, []).extend(without(entries, reversal.not_ours(entries)))
    return blocked, gone


def _delete_related(run: Run) -> None:
    lines, parents = Reversal(run), Reversal(run.parent) if run.parent else None
    for written in ledgers.listed(run.connection, run.upload.id) if run.related else ():
        ledger = ledgers.read(run.connection, written.id)
        changed = lines.delete_related(ledger)
        if parents and ledger.parents:
            changed |= parents.delete_related(ledger.parents)
        if changed:
            ledgers.rewrite(run.connection, written.id, ledger)
