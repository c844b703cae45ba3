"""Write rows' records, and add them to the undo log."""

from collections.abc import Collection, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from importer.lookups.resolve import Resolved, marks_of, resolve
from importer.pipeline.recheck import Write
from importer.targets.json_columns import null_mark
from importer.targets.scoped import Identity
from importer.targets.target import Target, Values
from importer.targets.write_checks import written_in_scope
from importer.undo.log import Ledger, as_stored
from importer.undo.reused_ids import checksums_to_note, ids_in, names_to_note, plain_links
from importer.uploads.context import Run

# Writing rows' records, with whatever they name that has to be made first.


class Done(NamedTuple):
    writes: Sequence[Write]
    identities: list[Identity]
    resolved: Resolved
    related_marks: list[Any]

    def note_in(self, ledger: Ledger) -> list[tuple[Write, Identity]]:
        """Add these writes to the ledger. Call it after the savepoint succeeds."""
        ledger.related += self.resolved.related
        ledger.related_marks += self.related_marks
        ledger.links += self.resolved.links
        return list(zip(self.writes, self.identities, strict=True))


def write_records(run: Run, writes: Sequence[Write]) -> Done:
    assert run.target is not None
    resolved = resolve(run, writes)
    marks = _related_marks(run, resolved) if resolved.related else []
    write = partial(_create_or_update, run.target, writes, resolved.values)
    return Done(writes, written_in_scope(run.target.records, write) if writes else [], resolved, marks)


def _create_or_update(target: Target, writes: Sequence[Write], values: list[Values]) -> list[Identity]:
    if not any(map(attrgetter("record"), writes)):
        return target.create(values)
    pairs = list(zip(writes, values, strict=True))
    new = [own for write, own in pairs if write.record is None]
    changes = [(write.record.identity, own) for write, own in pairs if write.record]
    created = iter(target.create(new) if new else ())
    updated = iter(target.update(changes) if changes else ())
    return [next(updated if write.record else created) for write in writes]


def _related_marks(run: Run, resolved: Resolved) -> list[Any]:
    """Mark the new lookup records before anything refers to them, which is how undo will find them."""
    made = as_stored(resolved.related)  # a codec loads what has been through JSON
    return [
        (name, related.codec.dump(id), marks)
        for name, related in run.related.items()
        if (ids := [related.codec.load(id) for field, id, _ in made if field == name])
        for id, marks in marks_of(related.relation, run.context, ids).items()
    ]


# Entering written records in a ledger, as the database now holds them.

Written = Sequence[tuple[Write, Identity]]


def enter(
    target: Target, ledger: Ledger, written: Written, changed_anyhow: Collection[int] = ()
) -> list[int]:
    """Gives the rows whose records kept the values that they had, as a trigger can make them."""
    created = [each for each in written if each[0].record is None]
    ledger.others, ledger.is_whole = list(target.others.besides(ledger.fields)), True
    numbers = [write.row.number for write, _ in created]
    ledger.created += zip(numbers, _snapshots(target, ledger, created, are_new=True), strict=True)

    updated, held, codecs = [each for each in written if each[0].record], [], target.snapshots.codecs
    places = {name: at for at, name in enumerate(ledger.fields, len(target.records.identity))}
    changed_anyhow = {*changed_anyhow, *(number for number, _, _ in ledger.links)}
    for (write, _), snapshot in zip(updated, _snapshots(target, ledger, updated, are_new=False), strict=True):
        assert write.record is not None
        number, was = write.row.number, write.record.values
        before = {name: codecs[name].dump(was[name]) for name in write.values}
        is_held = snapshot and all(_is_same(snapshot[places[name]], old) for name, old in before.items())
        if is_held and number not in changed_anyhow:
            held.append(number)
            continue
        if target.binding.custom:
            marks = map(null_mark, target.records.documents.columns(before))
            before |= {mark: None for mark in marks if mark in was}
        ledger.updated.append((number, snapshot, before))
    _note_unlinked(target, ledger, [write for write, _ in updated])
    return held


def _note_unlinked(target: Target, ledger: Ledger, updates: Sequence[Write]) -> None:
    relations, id_columns = target.binding.relations, plain_links(target, ledger.fields) if updates else {}
    for name in (*relations, *id_columns):
        ids = ids_in(write.record.values[name] for write in updates if write.record and name in write.values)
        if not ids:
            continue
        if name in relations:
            names = names_to_note(relations[name], target.context, ids)
        else:
            names = checksums_to_note(target, id_columns[name], ids)
        if names:
            ledger.unlinked[name] = sorted({*ledger.unlinked.get(name, ()), *names})


def _snapshots(target: Target, ledger: Ledger, written: Written, are_new: bool) -> list[Any]:
    identities = [identity for _, identity in written]
    taken, outside = target.snapshots.take(identities, ledger.fields, whole=True, are_new=are_new)
    ledger.outside += [written[at][0].row.number for at in outside]
    return taken


def _is_same(first: Any, second: Any) -> bool:
    return bool(type(first) is type(second) and first == second)
