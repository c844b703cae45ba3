"""Write rows' records, and add them to the undo log.

`write_records` runs in a savepoint, perhaps several times for one batch. `log_writes` runs once, afterwards.
"""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from importer.db.backends.stored_values import Stored
from importer.i18n.messages import Message
from importer.lookups.resolve import Resolved, lookup_checksums, resolve
from importer.pipeline.recheck import OutcomeOverride, Write
from importer.source_ids.matching import link_rows
from importer.targets.json_columns import null_document_key
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Target, Values
from importer.targets.write_checks import written_in_scope
from importer.undo.log import LoggedUpdate, LookupChecksumsEntry, UndoLog, as_stored
from importer.undo.reused_ids import checksums_to_log, ids_in, names_to_log, reusable_id_columns
from importer.uploads.context import UploadContext

# The result of an update that had no effect, as a trigger can cause.
NO_EFFECT = OutcomeOverride("unchanged", Message("The database kept the values that this record had."))

Written = Sequence[tuple[Write, Identity]]  # each write, with the identity that its record now has


class WriteResult(NamedTuple):
    """What one call of `write_records` did."""

    writes: Sequence[Write]
    identities: list[Identity]
    resolved: Resolved
    lookup_checksums: list[LookupChecksumsEntry]

    def add_to_log(self, undo_log: UndoLog) -> Written:
        """Log the new lookup records and the postponed links. Call this after the savepoint succeeds.

        Return the writes, for `log_writes`.
        """
        undo_log.related += self.resolved.related
        undo_log.related_marks += self.lookup_checksums
        undo_log.links += self.resolved.links
        return list(zip(self.writes, self.identities, strict=True))


def write_records(ctx: UploadContext, writes: Sequence[Write]) -> WriteResult:
    """Create the lookup records that these rows need, and then create or update the rows' own records."""
    assert ctx.target is not None
    resolved = resolve(ctx, writes)
    checksums = _checksum_new_lookup_records(ctx, resolved) if resolved.related else []
    write = partial(_create_or_update, ctx.target, writes, resolved.values)
    identities = written_in_scope(ctx.target.records, write) if writes else []
    link_rows(ctx, ((write.row, write.record, id) for write, id in zip(writes, identities, strict=True)))
    return WriteResult(writes, identities, resolved, checksums)


def _create_or_update(target: Target, writes: Sequence[Write], values: list[Values]) -> list[Identity]:
    """Write the records, the new ones first, and return their identities in the order of `writes`."""
    if not any(map(attrgetter("record"), writes)):
        return target.create(values)
    pairs = list(zip(writes, values, strict=True))
    new = [row_values for write, row_values in pairs if write.record is None]
    changes = [(write.record.identity, row_values) for write, row_values in pairs if write.record]
    created = iter(target.create(new) if new else ())
    updated = iter(target.update(changes) if changes else ())
    return [next(updated if write.record else created) for write in writes]


def _checksum_new_lookup_records(ctx: UploadContext, resolved: Resolved) -> list[LookupChecksumsEntry]:
    """Take the checksums before anything refers to the records, since undo compares them in that state."""
    created = as_stored(resolved.related)  # a codec loads only values that have been through JSON
    return [
        (name, related.codec.dump(id), checksums)
        for name, related in ctx.related.items()
        if (ids := [related.codec.load(id) for field, id, _ in created if field == name])
        for id, checksums in lookup_checksums(related.relation, ctx.host_context, ids).items()
    ]


def log_writes(
    ctx: UploadContext,
    target: Target,
    undo_log: UndoLog,
    written: Written,
    count_as_updated: Collection[int] = (),
) -> list[int]:
    """Add the written records of `target`, which may be the parents' table, to the undo log as they now are.

    Return the numbers of the rows whose update had no effect, as a trigger can cause. These are not logged.
    A row in `count_as_updated` is logged even so, and so is a row with a postponed link.
    """
    undo_log.others, undo_log.is_whole = list(target.unmapped_columns.not_filled_by(undo_log.fields)), True
    undo_log.id_width = len(target.records.identity)
    _log_created(target, undo_log, [pair for pair in written if pair[0].record is None])
    updated = [pair for pair in written if pair[0].record]
    without_effect = _log_updated(target, undo_log, updated, count_as_updated)
    _log_unlinked(ctx, target, undo_log, [write for write, _ in updated])
    return without_effect


def _log_created(target: Target, undo_log: UndoLog, created: Written) -> None:
    numbers = [write.row.number for write, _ in created]
    identities = [identity for _, identity in created]
    snapshots, outside = target.snapshots.take(identities, undo_log.fields, whole=True, are_plain=True)
    undo_log.created += zip(numbers, snapshots, strict=True)
    undo_log.outside += [numbers[index] for index in outside]


def _log_updated(
    target: Target, undo_log: UndoLog, updated: Written, count_as_updated: Collection[int]
) -> list[int]:
    writes = [write for write, _ in updated]
    changes = [(identity, write.record, write.values) for write, identity in updated if write.record]
    logged = read_back_updates(target, undo_log.fields, changes, whole=True)
    position = {name: index for index, name in enumerate(undo_log.fields, len(target.records.identity))}
    count_as_updated = {*count_as_updated, *(number for number, _, _ in undo_log.links)}
    without_effect = []
    for write, (_, snapshot, before, is_outside) in zip(writes, logged, strict=True):
        assert write.record is not None
        number = write.row.number
        if is_outside:
            undo_log.outside.append(number)
        is_as_before = snapshot and all(
            _is_same(snapshot[position[name]], old) for name, old in before.items()
        )
        if is_as_before and number not in count_as_updated:
            without_effect.append(number)
            continue
        if target.binding.custom:
            null_marks = map(null_document_key, target.records.json_columns.columns(before))
            before |= {name: None for name in null_marks if name in write.record.values}
        undo_log.updated.append((number, snapshot, before))
    return without_effect


def read_back_updates(
    target: Target,
    fields: list[str],
    updates: Sequence[tuple[Identity, Record, Collection[str]]],
    *,
    whole: bool,
) -> list[LoggedUpdate]:
    """Read updated records as the database now holds them, and return what undo needs for each.

    Each of `updates` has the record's present identity, the record as it was, and the fields that were
    written. With `whole`, the snapshots have checksums of the other columns too.
    """
    are_plain = _holds_plain_values([record for _, record, _ in updates], fields)
    identities = [identity for identity, _, _ in updates]
    snapshots, outside = target.snapshots.take(identities, fields, whole=whole, are_plain=are_plain)
    codecs, outside_indexes = target.snapshots.codecs, set(outside)
    logged = []
    for index, ((_, old_record, names), snapshot) in enumerate(zip(updates, snapshots, strict=True)):
        before = {name: codecs[name].dump(old_record.values[name]) for name in names}
        logged.append(LoggedUpdate(fields, snapshot, before, index in outside_indexes))
    return logged


def _holds_plain_values(records: Sequence[Record], fields: Sequence[str]) -> bool:
    """Say whether the database would write these fields of the records as JSON without any loss.

    SQLite lets any column hold anything, and writes only 15 digits of a float.
    """
    if not records or not records[0].values.keys() >= set(fields):
        return False
    values = chain.from_iterable(record.values.values() for record in records)
    return {Stored, float}.isdisjoint(map(type, values))


def _log_unlinked(ctx: UploadContext, target: Target, undo_log: UndoLog, updates: Sequence[Write]) -> None:
    """Log the records that these updates took links away from. `undo.reused_ids` explains why."""
    relations = target.binding.relations
    id_columns = reusable_id_columns(target, undo_log.fields) if updates else {}
    for name in (*relations, *id_columns):
        ids = ids_in(write.record.values[name] for write in updates if write.record and name in write.values)
        if not ids:
            continue
        if name in relations:
            names = names_to_log(relations[name], target.context, ids, ctx.services.secret_keys)
        else:
            names = checksums_to_log(target, id_columns[name], ids)
        if names:
            undo_log.unlinked[name] = sorted({*undo_log.unlinked.get(name, ()), *names})


def _is_same(first: Any, second: Any) -> bool:
    """Compare two dumped values. A snapshot that the database wrote has text where Python's has a date."""
    if type(first) is not type(second):
        first, second = as_stored([first, second])
    return bool(type(first) is type(second) and first == second)
