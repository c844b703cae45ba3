"""Entering written records in a ledger, as the database now holds them."""

from collections.abc import Collection, Sequence
from typing import Any

from importer.steps.importing.recheck import Write
from importer.store.ledgers import Ledger
from importer.targets.documents import null_mark
from importer.targets.reused_ids import checksums_to_note, ids_in, names_to_note, plain_links
from importer.targets.scoped import Identity
from importer.targets.target import Target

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
