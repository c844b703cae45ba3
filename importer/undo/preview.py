"""Work out what undo would do now, without writing anything."""

from dataclasses import dataclass, field

from importer.db import rows as row_store
from importer.parents.undo import LINE, PARENT, RETIRED, GroupReversal, RowGroup, entries_of
from importer.services import Services
from importer.sync import queries as sync_queries
from importer.undo import log as undo_logs
from importer.undo.log import UndoLog
from importer.undo.records import Entry, Reversal, without
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload

PREVIEWED_RECORDS = 20_000


@dataclass
class Preview:
    """What undo would do now. Of a large import only the first records are examined, and `exact` is false.

    The lists hold the records that were examined: by row number, or by place in a sync's list.
    """

    deleted: int = 0
    restored: int = 0
    reinstated: int = 0  # of the records that a sync retired
    kept: dict[int, str] = field(default_factory=dict)  # with the reason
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


def preview(services: Services, upload: Upload) -> Preview:
    ctx, result = UploadContext(services, upload), Preview()
    with ctx.as_step():
        reversal = Reversal(ctx)
        examined = _count_and_choose(ctx, result)
        outcome = sync_queries.KEPT if upload.status == "undone" else sync_queries.RETIRED
        listed = sync_queries.after(ctx.connection, upload.id, 0, PREVIEWED_RECORDS, [outcome])
        result.reinstated = sync_queries.count_outcomes(ctx.connection, upload.id).get(outcome, 0)
        if upload.has_parents:
            entries, retired = _predict_groups(ctx, examined, listed, outcome, result)
        else:
            entries, retired = _predict_rows(reversal, examined, listed, result)
        result.exact = len(entries) + len(retired) == result.deleted + result.restored + result.reinstated
        going = without(entries, result.kept)
        result.deleted_rows = sorted(entry.number for entry in going if entry.is_new)
        result.restored_rows = sorted(entry.number for entry in going if not entry.is_new)
        result.reinstated_records = sorted(entry.number for entry in without(retired, result.not_reinstated))
        for undo_log, _ in examined:
            result.edited_elsewhere |= reversal.edited_elsewhere(undo_log, set(result.restored_rows))
        result.may_keep_more = bool(result.deleted_rows) and reversal.referrers.may_be_hidden
    result.deleted -= sum(entry.is_new for entry in entries if entry.number in result.kept)
    result.restored -= sum(not entry.is_new for entry in entries if entry.number in result.kept)
    result.reinstated -= len(result.not_reinstated)
    return result


Examined = list[tuple[UndoLog, set[int] | None]]  # each ledger, with the rows to try if not all


def _count_and_choose(ctx: UploadContext, result: Preview) -> Examined:
    """Count the records that undo would try, and choose the first ledgers to examine."""
    upload, examined = ctx.upload, Examined()
    for written in undo_logs.listed(ctx.connection, upload.id):
        has_room = result.deleted + result.restored < PREVIEWED_RECORDS
        if upload.status != "undone":
            result.deleted += written.created
            result.restored += written.updated
            if has_room:
                examined.append((undo_logs.read(ctx.connection, written.id), None))
            continue
        kept = row_store.kept_between(ctx.connection, upload.id, written.first_row, written.last_row)
        if not (kept or upload.parents_kept):
            continue
        undo_log = undo_logs.read(ctx.connection, written.id)
        undo_log.created = [entry for entry in undo_log.created if entry[0] in kept]
        undo_log.updated = [entry for entry in undo_log.updated if entry[0] in kept]
        result.deleted += len(undo_log.created)
        result.restored += len(undo_log.updated)
        if has_room and (kept or (undo_log.parents and undo_log.parents.kept != [])):
            examined.append((undo_log, kept))
    return examined


def _predict_rows(
    reversal: Reversal, examined: Examined, listed: list[sync_queries.Listed], result: Preview
) -> tuple[list[Entry], list[Entry]]:
    created: list[Entry] = []
    updated: list[Entry] = []
    for undo_log, rows in examined:
        new, changed = reversal.entries(undo_log, rows)
        created += new
        updated += changed
    kept = reversal.not_ours(updated) | reversal.not_ours(created)
    result.kept = kept | reversal.referred_to(without(created, kept), restored=without(updated, kept))
    retired = reversal.retirements(listed)
    result.not_reinstated = reversal.not_ours(retired)
    return created + updated, retired


def _predict_groups(
    ctx: UploadContext, examined: Examined, listed: list[sync_queries.Listed], outcome: str, result: Preview
) -> tuple[list[Entry], list[Entry]]:
    reversal, groups = GroupReversal(ctx), list[RowGroup]()
    for undo_log, rows in examined:
        groups += reversal.in_undo_log(undo_log, rows, kept_parents=rows is not None, retired=outcome)
    grouped = {entry.number for entry in entries_of(groups, RETIRED)}
    groups += reversal.only_retired([record for record in listed if record.number not in grouped], outcome)
    kept = reversal.predict(groups)
    result.kept, result.not_reinstated, result.parents_kept = kept[LINE], kept[RETIRED], len(kept[PARENT])
    going = without(entries_of(groups, PARENT), kept[PARENT])
    result.parents_deleted = sum(entry.is_new for entry in going)
    result.parents_restored = len(going) - result.parents_deleted
    return entries_of(groups, LINE), entries_of(groups, RETIRED)
