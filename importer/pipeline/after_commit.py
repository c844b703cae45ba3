"""Call the host's `after_commit` for a committed batch, and its `after_undo` for an undone batch.

Each call is a chunk of the kind "announce", added in the batch's own transaction. So the call survives a
crash, and never follows a rollback.
"""

from collections.abc import Sequence
from typing import Any, TypedDict, cast

from importer.db import rows as row_store
from importer.db.backends.stored_values import Stored
from importer.db.row_types import current_cells
from importer.parents import queries as parent_queries
from importer.pipeline.convert import convert_rows
from importer.pipeline.transform import rows_to_write
from importer.resources.resource import Row
from importer.sync import queries as sync_queries
from importer.targets.records import record_id
from importer.targets.snapshots import Snapshot
from importer.undo import log as undo_logs
from importer.undo.log import EarlierValues
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.session import WorkerSession

_OUTCOME_AFTER_UNDO = {
    "created": "deleted",
    "updated": "restored",
    sync_queries.RETIRED: "restored",
    "deleted": "restored",
}


class AnnounceTask(TypedDict, total=False):
    """The stored `task` of an announce chunk. It has either `undo_log` or `retired`."""

    undo_log: int  # the id of the log that holds the records
    retired: bool  # the records are in a sync's list of missing records
    numbers: list[int]  # only these rows, or these places in the sync's list
    undone: bool  # call `after_undo`, not `after_commit`


def queue_hook(ctx: UploadContext, first: int, last: int, task: AnnounceTask) -> None:
    """Add the chunk that will call the hook. Call this in the transaction that writes the records."""
    chunks.add(ctx.connection, ctx.upload.id, "announce", [(first, last, dict(task))])


def run_hook_chunk(worker: WorkerSession) -> None:
    """Run an announce chunk. No lock is held while the hook runs, and its writes commit with the chunk."""
    ctx, claim = worker.ctx, worker.claim
    task = cast(AnnounceTask, claim.task)
    if task.get("undone"):
        hook = ctx.resource.after_undo
    else:  # A call that failed just as an undo began can be retried after its records have gone. Skip it.
        hook = None if ctx.upload.deleted or ctx.upload.restored else ctx.resource.after_commit
    if hook:
        rows = _retired_rows(ctx, claim, task) if task.get("retired") else _written_rows(ctx, task)
        _add_parents_fields(ctx, rows)
        if task.get("undone") and not task.get("retired"):
            _add_deleted_parents_fields(ctx, rows, task["undo_log"])
        for row in rows:
            row.number = ctx.upload.file_row(row.number)
            row.values = dict.fromkeys(ctx.binding.fields) | row.values
            if task.get("undone"):
                row.outcome = _OUTCOME_AFTER_UNDO[row.outcome or ""]
        ctx.session.commit()
        with ctx.calling_host():
            hook(rows, ctx.host_context)
    ctx.backend.begin_writing()
    chunks.lock(ctx.connection, claim)
    chunks.close(ctx.connection, claim)
    upload_queries.change(ctx.connection, claim.upload_id)
    ctx.session.commit()


def _written_rows(ctx: UploadContext, task: AnnounceTask) -> list[Row]:
    """Describe the records of an undo log as the rows that the hook receives."""
    undo_log = undo_logs.read(ctx.connection, task["undo_log"])
    entries: dict[int, tuple[str, Snapshot, EarlierValues]] = {
        number: ("created", snapshot, {}) for number, snapshot in undo_log.created
    }
    entries |= {number: ("updated", snapshot, before) for number, snapshot, before in undo_log.updated}
    rows = _rows_from_cells(ctx, task.get("numbers") or sorted(entries))
    for row in rows:
        row.outcome, snapshot, before = entries[row.number]
        if snapshot:
            _add_record_values(ctx, row, snapshot, undo_log.fields, before if task.get("undone") else {})
    return rows


def _rows_from_cells(ctx: UploadContext, numbers: Sequence[int]) -> list[Row]:
    """Convert the rows again for the values that no snapshot holds: virtual fields, or all of a handler's."""
    has_snapshots = ctx.target and ctx.target.records.identity
    virtual = [
        name for name, field in ctx.binding.fields.items() if field.is_virtual and name in ctx.supplied_fields
    ]
    if has_snapshots and not virtual:
        return [Row(number, {}) for number in numbers]
    staged = row_store.rows_by_number(ctx.connection, ctx.upload.id, numbers)
    numbers, lines = [row.number for row in staged], [current_cells(row.cells, row.edits) for row in staged]
    if not has_snapshots:
        return rows_to_write(ctx, numbers, lines)
    return [
        Row(row.number, {name: row[name] for name in virtual}) for row in convert_rows(ctx, numbers, lines)
    ]


def _retired_rows(ctx: UploadContext, claim: Claim, task: AnnounceTask) -> list[Row]:
    """Describe retired or deleted records as rows. One that is not in the file has the row number 0."""
    rows, chosen = [], set(task.get("numbers", ()))
    for record in sync_queries.between(ctx.connection, ctx.upload.id, claim.first_row, claim.last_row):
        if record.written and (not chosen or record.number in chosen):
            fields, snapshot, before, _ = record.written
            outcome = "deleted" if ctx.upload.deletes else sync_queries.RETIRED
            rows.append(row := Row(record.removed_by or 0, {}, outcome=outcome))
            _add_record_values(ctx, row, snapshot, fields, before if task.get("undone") else {})
    return rows


def _add_record_values(
    ctx: UploadContext, row: Row, snapshot: Snapshot, fields: Sequence[str], restored: EarlierValues
) -> None:
    """Give a row its record's id and values from the snapshot. Values that undo `restored` take priority."""
    assert ctx.target is not None
    record, codecs = ctx.target.snapshots.load(snapshot, fields), ctx.target.snapshots.codecs
    values = record.values | {
        name: codecs[name].load(old) for name, old in restored.items() if name in fields and name in codecs
    }
    row.record_id = record_id(record.identity)
    row.values |= _plain_values(values)


def _add_parents_fields(ctx: UploadContext, rows: Sequence[Row]) -> None:
    """Give each line the fields of its parent, as the database now holds them."""
    if not (ctx.parent and ctx.parent.target and (parent := ctx.binding.parent)):
        return
    ids = {row.values.get(parent.lookup) for row in rows} - {None}
    parents = ctx.parent.target.records.by_value(ctx.related[parent.lookup].relation.id, ids, parent.fields)
    for row in rows:
        if record := parents.get(row.values.get(parent.lookup)):
            row.values |= _plain_values(record.values)


def _add_deleted_parents_fields(ctx: UploadContext, rows: Sequence[Row], undo_log_id: int) -> None:
    """Give each line the fields of its parent from the undo log, if undo has deleted that parent."""
    if not (ctx.parent and ctx.parent.target and (parent := ctx.binding.parent)):
        return
    if not (parent_log := undo_logs.read(ctx.connection, undo_log_id).parents):
        return
    numbers = {*(row.number for row in rows), *(number for number, _ in parent_log.created)}
    parent_of_row = parent_queries.parents_of_rows(ctx.connection, ctx.upload.id, numbers)
    snapshots = {parent_of_row[number]: snapshot for number, snapshot in parent_log.created}
    for row in rows:
        if snapshot := snapshots.get(parent_of_row[row.number]):
            values = ctx.parent.target.snapshots.load(snapshot, parent_log.fields).values
            row.values |= _plain_values({name: values.get(name) for name in parent.fields})


def _plain_values(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value.value if type(value) is Stored else value for name, value in values.items()}
