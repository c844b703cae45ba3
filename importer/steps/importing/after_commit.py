"""Telling the host's `after_commit` of a committed batch.

It is a chunk, added in the batch's own transaction. So it survives a crash, and never follows a rollback.
"""

from importer.schema.row import Row
from importer.steps.converting.transforming import rows_to_write
from importer.steps.runtime.lease import Shift
from importer.steps.runtime.upload_work import Run
from importer.store import chunks, ledgers, missing, uploads
from importer.store import rows as row_store
from importer.store.backends.stored import Stored
from importer.store.chunks import Claim
from importer.store.rows import current_cells
from importer.targets.records import Record, record_id


def announce(shift: Shift) -> None:
    """Call `after_commit`. It holds no lock while it runs, and what it writes commits with the chunk."""
    run, claim = shift.run, shift.claim
    if run.resource.after_commit:
        is_retired = claim.task.get("retired")
        rows = _retired(run, claim) if is_retired else _committed_rows(run, claim.task["ledger"])
        run.session.commit()
        with run.calling_host():
            run.resource.after_commit(rows, run.context)
    run.backend.begin_writing()
    chunks.lock(run.connection, claim)
    chunks.close(run.connection, claim)
    uploads.change(run.connection, claim.upload_id)
    run.session.commit()


def _committed_rows(run: Run, ledger_id: int) -> list[Row]:
    ledger = ledgers.read(run.connection, ledger_id)
    entries = {
        entry[0]: (outcome, entry[1])
        for outcome in ("created", "updated")
        for entry in getattr(ledger, outcome)
    }
    if run.target and run.target.records.identity:
        rows = [Row(number, {}) for number in sorted(entries)]
    else:
        stored = row_store.numbered(run.connection, run.upload.id, entries)
        rows = rows_to_write(
            run, [row.number for row in stored], [current_cells(row.cells, row.edits) for row in stored]
        )
    for row in rows:
        row.outcome, snapshot = entries[row.number]
        if run.target and snapshot:
            _describe(row, run.target.snapshots.load(snapshot, ledger.fields))
        row.values = dict.fromkeys(run.binding.fields) | row.values
    return rows


def _retired(run: Run, claim: Claim) -> list[Row]:
    """They stand in no row of the file, so their number is 0."""
    rows = []
    for each in missing.between(run.connection, run.upload.id, claim.first_row, claim.last_row):
        if run.target and each.written:
            fields, snapshot, *_ = each.written
            rows.append(row := Row(0, {}, outcome=missing.RETIRED))
            _describe(row, run.target.snapshots.load(snapshot, fields))
            row.values = dict.fromkeys(run.binding.fields) | row.values
    return rows


def _describe(row: Row, record: Record) -> None:
    row.record_id = record_id(record.identity)
    row.values = {name: each.value if type(each) is Stored else each for name, each in record.values.items()}
