"""Write rows' records, and add them to the undo log."""

from collections.abc import Collection, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from importer.i18n.messages import Message
from importer.lookups.resolve import Resolved, marks_of, resolve
from importer.pipeline.recheck import OutcomeOverride, Write
from importer.targets.json_columns import null_mark
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Target, Values
from importer.targets.write_checks import written_in_scope
from importer.undo.log import LoggedUpdate, LookupChecksumsEntry, UndoLog, as_stored
from importer.undo.reused_ids import checksums_to_note, ids_in, names_to_note, plain_links
from importer.uploads.context import UploadContext

# The result of an update that had no effect, as a trigger can cause.
NO_EFFECT = OutcomeOverride("unchanged", Message("The database kept the values that this record had."))

# Writing rows' records, with whatever they name that has to be made first.


class Done(NamedTuple):
    writes: Sequence[Write]
    identities: list[Identity]
    resolved: Resolved
    related_marks: list[LookupChecksumsEntry]

    def note_in(self, undo_log: UndoLog) -> list[tuple[Write, Identity]]:
        """Add these writes to the ledger. Call it after the savepoint succeeds."""
        undo_log.related += self.resolved.related
        undo_log.related_marks += self.related_marks
        undo_log.links += self.resolved.links
        return list(zip(self.writes, self.identities, strict=True))


def write_records(ctx: UploadContext, writes: Sequence[Write]) -> Done:
    assert ctx.target is not None
    resolved = resolve(ctx, writes)
    marks = _related_marks(ctx, resolved) if resolved.related else []
    write = partial(_create_or_update, ctx.target, writes, resolved.values)
    return Done(writes, written_in_scope(ctx.target.records, write) if writes else [], resolved, marks)


def _create_or_update(target: Target, writes: Sequence[Write], values: list[Values]) -> list[Identity]:
    if not any(map(attrgetter("record"), writes)):
        return target.create(values)
    pairs = list(zip(writes, values, strict=True))
    new = [own for write, own in pairs if write.record is None]
    changes = [(write.record.identity, own) for write, own in pairs if write.record]
    created = iter(target.create(new) if new else ())
    updated = iter(target.update(changes) if changes else ())
    return [next(updated if write.record else created) for write in writes]


def _related_marks(ctx: UploadContext, resolved: Resolved) -> list[LookupChecksumsEntry]:
    """Mark the new lookup records before anything refers to them, which is how undo will find them."""
    made = as_stored(resolved.related)  # a codec loads what has been through JSON
    return [
        (name, related.codec.dump(id), marks)
        for name, related in ctx.related.items()
        if (ids := [related.codec.load(id) for field, id, _ in made if field == name])
        for id, marks in marks_of(related.relation, ctx.context, ids).items()
    ]


# Entering written records in a ledger, as the database now holds them.

Written = Sequence[tuple[Write, Identity]]


def enter(
    target: Target, undo_log: UndoLog, written: Written, changed_anyhow: Collection[int] = ()
) -> list[int]:
    """Gives the rows whose records kept the values that they had, as a trigger can make them."""
    undo_log.others, undo_log.is_whole = list(target.others.besides(undo_log.fields)), True
    _log_created(target, undo_log, [pair for pair in written if pair[0].record is None])
    return _log_updated(target, undo_log, [pair for pair in written if pair[0].record], changed_anyhow)


def _log_created(target: Target, undo_log: UndoLog, created: Written) -> None:
    numbers = [write.row.number for write, _ in created]
    identities = [identity for _, identity in created]
    snapshots, outside = target.snapshots.take(identities, undo_log.fields, whole=True, are_new=True)
    undo_log.created += zip(numbers, snapshots, strict=True)
    undo_log.outside += [numbers[index] for index in outside]


def _log_updated(
    target: Target, undo_log: UndoLog, updated: Written, changed_anyhow: Collection[int]
) -> list[int]:
    writes = [write for write, _ in updated]
    changes = [(identity, write.record, write.values) for write, identity in updated if write.record]
    logged = read_back_updates(target, undo_log.fields, changes, whole=True)
    position = {name: index for index, name in enumerate(undo_log.fields, len(target.records.identity))}
    changed_anyhow = {*changed_anyhow, *(number for number, _, _ in undo_log.links)}
    without_effect = []
    for write, (_, snapshot, before, is_outside) in zip(writes, logged, strict=True):
        assert write.record is not None
        number = write.row.number
        if is_outside:
            undo_log.outside.append(number)
        is_as_before = snapshot and all(
            _is_same(snapshot[position[name]], old) for name, old in before.items()
        )
        if is_as_before and number not in changed_anyhow:
            without_effect.append(number)
            continue
        if target.binding.custom:
            null_marks = map(null_mark, target.records.documents.columns(before))
            before |= {name: None for name in null_marks if name in write.record.values}
        undo_log.updated.append((number, snapshot, before))
    _note_unlinked(target, undo_log, writes)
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
    snapshots, outside = target.snapshots.take([identity for identity, _, _ in updates], fields, whole=whole)
    codecs, outside_indexes = target.snapshots.codecs, set(outside)
    logged = []
    for index, ((_, earlier, names), snapshot) in enumerate(zip(updates, snapshots, strict=True)):
        before = {name: codecs[name].dump(earlier.values[name]) for name in names}
        logged.append(LoggedUpdate(fields, snapshot, before, index in outside_indexes))
    return logged


def _note_unlinked(target: Target, undo_log: UndoLog, updates: Sequence[Write]) -> None:
    relations, id_columns = target.binding.relations, plain_links(target, undo_log.fields) if updates else {}
    for name in (*relations, *id_columns):
        ids = ids_in(write.record.values[name] for write in updates if write.record and name in write.values)
        if not ids:
            continue
        if name in relations:
            names = names_to_note(relations[name], target.context, ids)
        else:
            names = checksums_to_note(target, id_columns[name], ids)
        if names:
            undo_log.unlinked[name] = sorted({*undo_log.unlinked.get(name, ()), *names})


def _is_same(first: Any, second: Any) -> bool:
    return bool(type(first) is type(second) and first == second)
