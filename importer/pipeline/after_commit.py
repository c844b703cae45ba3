"""Call the host's `after_commit` for a committed batch, and its `after_undo` for one that was taken back.

Each call is a chunk, added in the batch's own transaction. So it survives a crash, and never follows a
rollback.
"""

from collections.abc import Sequence
from typing import Any

from importer.db import rows as row_store
from importer.db.backends.stored_values import Stored
from importer.db.rows import current_cells
from importer.parents import queries as parent_queries
from importer.pipeline.convert import to_rows
from importer.pipeline.transform import rows_to_write
from importer.resources.resource import Row
from importer.sync import queries as sync_queries
from importer.targets.records import record_id
from importer.undo import log as undo_logs
from importer.uploads import queries as upload_queries
from importer.uploads.context import Run
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.session import Shift

_UNDONE = {"created": "deleted", "updated": "restored", sync_queries.RETIRED: "restored"}


def announce(shift: Shift) -> None:
    """Call the hook. It holds no lock while it runs, and what it writes commits with the chunk."""
    run, claim = shift.run, shift.claim
    if claim.task.get("undone"):
        hook = run.resource.after_undo
    else:  # A call that failed just as an undo began may be retried when its records have gone.
        hook = None if run.upload.deleted or run.upload.restored else run.resource.after_commit
    if hook:
        rows = _retired_rows(run, claim) if claim.task.get("retired") else _written_rows(run, claim)
        _add_parents_fields(run, rows)
        if claim.task.get("undone") and not claim.task.get("retired"):
            _add_deleted_parents_fields(run, rows, claim.task["ledger"])
        for row in rows:
            row.values = dict.fromkeys(run.binding.fields) | row.values
            if claim.task.get("undone"):
                row.outcome = _UNDONE[row.outcome or ""]
        run.session.commit()
        with run.calling_host():
            hook(rows, run.context)
    run.backend.begin_writing()
    chunks.lock(run.connection, claim)
    chunks.close(run.connection, claim)
    upload_queries.change(run.connection, claim.upload_id)
    run.session.commit()


def _written_rows(run: Run, claim: Claim) -> list[Row]:
    ledger = undo_logs.read(run.connection, claim.task["ledger"])
    entries: dict[int, tuple[str, Any, dict[str, Any]]] = {
        number: ("created", snapshot, {}) for number, snapshot in ledger.created
    }
    entries |= {number: ("updated", snapshot, before) for number, snapshot, before in ledger.updated}
    rows = _from_cells(run, claim.task.get("numbers") or sorted(entries))
    for row in rows:
        row.outcome, snapshot, before = entries[row.number]
        if snapshot:
            _add_stored(run, row, snapshot, ledger.fields, before if claim.task.get("undone") else {})
    return rows


def _from_cells(run: Run, numbers: Sequence[int]) -> list[Row]:
    """Convert the rows again for the values that no snapshot holds: virtual fields', or a handler's."""
    has_snapshots = run.target and run.target.records.identity
    virtual = [name for name, field in run.binding.fields.items() if field.is_virtual and name in run.fed]
    if has_snapshots and not virtual:
        return [Row(number, {}) for number in numbers]
    stored = row_store.numbered(run.connection, run.upload.id, numbers)
    numbers, lines = [row.number for row in stored], [current_cells(row.cells, row.edits) for row in stored]
    if not has_snapshots:
        return rows_to_write(run, numbers, lines)
    return [Row(row.number, {name: row[name] for name in virtual}) for row in to_rows(run, numbers, lines)]


def _retired_rows(run: Run, claim: Claim) -> list[Row]:
    """Describe retired records. They stand in no row of the file, so their number is 0."""
    rows, chosen = [], set(claim.task.get("numbers", ()))
    for record in sync_queries.between(run.connection, run.upload.id, claim.first_row, claim.last_row):
        if record.written and (not chosen or record.number in chosen):
            fields, snapshot, before, _ = record.written
            rows.append(row := Row(0, {}, outcome=sync_queries.RETIRED))
            _add_stored(run, row, snapshot, fields, before if claim.task.get("undone") else {})
    return rows


def _add_stored(run: Run, row: Row, snapshot: Any, fields: Sequence[str], restored: dict[str, Any]) -> None:
    """Give a row its record's id and values: those of the snapshot, but for any that undo `restored`."""
    assert run.target is not None
    record, codecs = run.target.snapshots.load(snapshot, fields), run.target.snapshots.codecs
    values = record.values | {
        name: codecs[name].load(old) for name, old in restored.items() if name in fields and name in codecs
    }
    row.record_id = record_id(record.identity)
    row.values |= _for_host(values)


def _add_parents_fields(run: Run, rows: Sequence[Row]) -> None:
    """Give each line the fields of its parent, as that now stands."""
    if not (run.parent and run.parent.target and (parent := run.binding.parent)):
        return
    ids = {row.values.get(parent.lookup) for row in rows} - {None}
    found = run.parent.target.records.by_value(run.related[parent.lookup].relation.id, ids, parent.fields)
    for row in rows:
        if record := found.get(row.values.get(parent.lookup)):
            row.values |= _for_host(record.values)


def _add_deleted_parents_fields(run: Run, rows: Sequence[Row], ledger_id: int) -> None:
    """Give each line of a parent that the import created, and undo has deleted, what that parent held."""
    if not (run.parent and run.parent.target and (parent := run.binding.parent)):
        return
    if not (written := undo_logs.read(run.connection, ledger_id).parents):
        return
    numbers = {*(row.number for row in rows), *(number for number, _ in written.created)}
    names = parent_queries.of_rows(run.connection, run.upload.id, numbers)
    snapshots = {names[number]: snapshot for number, snapshot in written.created}
    for row in rows:
        if snapshot := snapshots.get(names[row.number]):
            held = run.parent.target.snapshots.load(snapshot, written.fields).values
            row.values |= _for_host({name: held.get(name) for name in parent.fields})


def _for_host(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value.value if type(value) is Stored else value for name, value in values.items()}
