"""Work out what undo would do now, without writing anything."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from importer.db import rows as row_store
from importer.parents.undo import LINE, PARENT, RETIRED, GroupUndoer, UndoGroup, entries_of
from importer.services import Services
from importer.sync import queries as sync_queries
from importer.undo import log as undo_logs
from importer.undo.later_parts import LaterParts
from importer.undo.log import UndoLog
from importer.undo.missing_indexes import slowing_undo
from importer.undo.planning import can_undo
from importer.undo.records import RecordUndoer, UndoEntry, without
from importer.uploads import queries as upload_queries
from importer.uploads.available_actions import why_no_undo
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload

PREVIEWED_RECORDS = 20_000

ExaminedLogs = list[tuple[UndoLog, set[int] | None]]  # each log, with the rows to try, or None for all


@dataclass
class Preview:
    """What undo would do now. In a large import only the first records are examined, and `exact` is false.

    The lists hold the records that were examined: by row number, or by place in a sync's list.
    """

    deleted: int = 0
    restored: int = 0
    reinstated: int = 0  # of the records that a sync retired
    kept: dict[int, str] = field(default_factory=dict)  # the reasons, by row number
    not_reinstated: dict[int, str] = field(default_factory=dict)
    deleted_rows: list[int] = field(default_factory=list)
    restored_rows: list[int] = field(default_factory=list)
    reinstated_records: list[int] = field(default_factory=list)
    edited_elsewhere: dict[int, str] = field(default_factory=dict)  # restored, though edited in other fields
    parents_deleted: int = 0
    parents_restored: int = 0
    parents_kept: int = 0
    exact: bool = True
    may_keep_more: bool = False  # some referrers are hidden from a query, and show only when undo runs
    index_statements: list[str] = field(default_factory=list)  # without these indexes, undo will be slow


def preview(services: Services, upload: Upload) -> Preview:
    """Count what undo would delete and restore, and find the records that it would keep."""
    later_parts = LaterParts()
    for part in _parts_to_undo(services, upload.bundle_id):
        if part.id > upload.id:
            _preview(services, part, later_parts)
    return _preview(services, upload, later_parts)


def preview_parts(services: Services, bundle: Upload) -> dict[int, Preview]:
    """Preview each part of a bundle that undo would work on, by the part's id."""
    later_parts = LaterParts()
    return {part.id: _preview(services, part, later_parts) for part in _parts_to_undo(services, bundle.id)}


def _parts_to_undo(services: Services, bundle_id: int | None) -> Iterator[Upload]:
    """Yield a bundle's parts in the order in which undo takes them back."""
    for part in reversed(upload_queries.parts_of(services.connection, bundle_id) if bundle_id else []):
        if part.records_written and can_undo(part) and not why_no_undo(services, part):
            yield part


def _preview(services: Services, upload: Upload, later_parts: LaterParts) -> Preview:
    """Preview the undo of an upload that follows that of `later_parts`. If it is a part, add it to those."""
    ctx, result = UploadContext(services, upload), Preview()
    with ctx.as_step():
        undoer = RecordUndoer(ctx, later_parts)
        examined = _count_and_choose_logs(ctx, result)
        outcome = sync_queries.KEPT if upload.status == "undone" else sync_queries.RETIRED
        listed = sync_queries.after(ctx.connection, upload.id, 0, PREVIEWED_RECORDS, [outcome])
        result.reinstated = sync_queries.count_outcomes(ctx.connection, upload.id).get(outcome, 0)
        if upload.has_parents:
            entries, retired = _predict_groups(ctx, examined, listed, outcome, later_parts, result)
        else:
            entries, retired = _predict_rows(undoer, examined, listed, result)
        result.exact = len(entries) + len(retired) == result.deleted + result.restored + result.reinstated
        taken_back = without(entries, result.kept)
        result.deleted_rows = sorted(entry.number for entry in taken_back if entry.is_new)
        result.restored_rows = sorted(entry.number for entry in taken_back if not entry.is_new)
        result.reinstated_records = sorted(entry.number for entry in without(retired, result.not_reinstated))
        for undo_log, _ in examined:
            result.edited_elsewhere |= undoer.edited_elsewhere(undo_log, set(result.restored_rows))
        result.may_keep_more = bool(result.deleted_rows) and (
            undoer.referrers.may_be_hidden or not later_parts.is_complete
        )
        if upload.bundle_id:
            is_complete = len(entries) == result.deleted + result.restored
            later_parts.add(ctx, entries, result.kept, is_complete=is_complete)
        result.deleted -= sum(entry.is_new for entry in entries if entry.number in result.kept)
        result.restored -= sum(not entry.is_new for entry in entries if entry.number in result.kept)
        result.reinstated -= len(result.not_reinstated)
        result.index_statements = slowing_undo(ctx, result.deleted, result.restored)
    return result


def _count_and_choose_logs(ctx: UploadContext, result: Preview) -> ExaminedLogs:
    """Count the records that undo would try, and choose the first undo logs to examine."""
    upload, examined = ctx.upload, ExaminedLogs()
    for summary in undo_logs.list_summaries(ctx.connection, upload.id):
        has_room = result.deleted + result.restored < PREVIEWED_RECORDS
        if upload.status != "undone":
            result.deleted += summary.created
            result.restored += summary.updated
            if has_room:
                examined.append((undo_logs.read(ctx.connection, summary.id), None))
            continue
        # A repeated undo tries only the records that were kept.
        kept = row_store.kept_between(ctx.connection, upload.id, summary.first_row, summary.last_row)
        if not (kept or upload.parents_kept):
            continue
        undo_log = undo_logs.read(ctx.connection, summary.id)
        undo_log.created = [(number, snapshot) for number, snapshot in undo_log.created if number in kept]
        undo_log.updated = [
            (number, snapshot, before) for number, snapshot, before in undo_log.updated if number in kept
        ]
        result.deleted += len(undo_log.created)
        result.restored += len(undo_log.updated)
        if has_room and (kept or (undo_log.parents and undo_log.parents.kept != [])):
            examined.append((undo_log, kept))
    return examined


def _predict_rows(
    undoer: RecordUndoer,
    examined: ExaminedLogs,
    listed: list[sync_queries.MissingRecord],
    result: Preview,
) -> tuple[list[UndoEntry], list[UndoEntry]]:
    """Note in `result` the records that would be kept. Return the examined entries: rows, then retired."""
    created: list[UndoEntry] = []
    updated: list[UndoEntry] = []
    for undo_log, rows in examined:
        new, changed = undoer.entries(undo_log, rows)
        created += new
        updated += changed
    kept = undoer.reasons_to_keep(updated) | undoer.reasons_to_keep(created)
    result.kept = kept | undoer.referred_to(without(created, kept), restored=without(updated, kept))
    retired = undoer.retired_entries(listed)
    result.not_reinstated = undoer.reasons_to_keep(retired)
    return created + updated, retired


def _predict_groups(
    ctx: UploadContext,
    examined: ExaminedLogs,
    listed: list[sync_queries.MissingRecord],
    outcome: str,
    later_parts: LaterParts,
    result: Preview,
) -> tuple[list[UndoEntry], list[UndoEntry]]:
    """Do what `_predict_rows` does, for an import with parents, and count the parents too."""
    undoer, groups = GroupUndoer(ctx, later_parts), list[UndoGroup]()
    for undo_log, rows in examined:
        groups += undoer.logged_groups(undo_log, rows, kept_parents=rows is not None, retired=outcome)
    grouped = {entry.number for entry in entries_of(groups, RETIRED)}
    groups += undoer.retired_groups([record for record in listed if record.number not in grouped], outcome)
    kept = undoer.predict(groups)
    result.kept, result.not_reinstated, result.parents_kept = kept[LINE], kept[RETIRED], len(kept[PARENT])
    taken_back = without(entries_of(groups, PARENT), kept[PARENT])
    result.parents_deleted = sum(entry.is_new for entry in taken_back)
    result.parents_restored = len(taken_back) - result.parents_deleted
    if ctx.upload.bundle_id and ctx.parent:
        is_complete = len(entries_of(groups, LINE)) == result.deleted + result.restored
        later_parts.add(ctx.parent, entries_of(groups, PARENT), kept[PARENT], is_complete=is_complete)
    return entries_of(groups, LINE), entries_of(groups, RETIRED)
