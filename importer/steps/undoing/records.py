"""Which of an import's records may be taken back, and taking them back."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from importer.steps.runtime.savepoints import split_until_found
from importer.steps.runtime.upload_work import Run
from importer.store.ledgers import Ledger
from importer.targets.records import Identity, Record
from importer.targets.references import Reference, references_to, referrers
from importer.targets.target import Values, record_id


class Entry(NamedTuple):
    number: int
    written: Record
    before: Values


class Reversal:
    def __init__(self, run: Run) -> None:
        assert run.target is not None
        self._run = run
        self._target = run.target
        self._records = run.target.records

    def entries(self, ledger: Ledger) -> tuple[list[Entry], list[Entry]]:
        """What a ledger created, and what it updated."""

        def entry(number: int, snapshot: Any, before: Values | None = None) -> Entry:
            codecs = self._target.codecs
            old = {name: codecs[name].load(value) for name, value in (before or {}).items() if name in codecs}
            return Entry(number, self._target.from_snapshot(snapshot, ledger.fields), old)

        return [entry(*each) for each in ledger.created], [entry(*each) for each in ledger.updated]

    def not_ours(self, entries: Sequence[Entry], lock: bool = False) -> dict[int, str]:
        """A record is ours only while its id, its key and its imported fields are all as we left them."""
        binding = self._run.binding
        identities = [entry.written.identity for entry in entries if entry.written.identity]
        current = self._records.by_identity(identities, self._run.fields, lock)
        reasons = {}
        for number, (identity, written), _ in entries:
            if identity not in current:
                reasons[number] = "Its record has been deleted since, or can no longer be found."
            elif edited := [
                name for name, value in written.items() if current[identity].values[name] != value
            ]:
                labels = ", ".join(binding.fields[name].label for name in edited)
                another = not set(edited).isdisjoint(binding.key)
                reasons[number] = (
                    "The record with this id has another key now."
                    if another
                    else f"Edited since the import: {labels}."
                )
        return reasons

    @cached_property
    def _references(self) -> list[Reference]:
        """A many-to-many that the import filled is a field of the record, not a reference to it."""
        relations = self._run.binding.relations
        own = [
            through.near
            for name in self._run.fields
            if name in relations and (through := relations[name].through)
        ]
        return [
            reference
            for reference in references_to(self._run.connection, self._target.shape)
            if not any(reference.comes_from(near.table) and reference.columns == (near.name,) for near in own)
        ]

    @property
    def refers_to_itself(self) -> bool:
        return any(reference.comes_from(self._target.shape.table) for reference in self._references)

    def undeletable(
        self,
        entries: Sequence[Entry],
        *,
        gone: Sequence[Entry] = (),
        restored: Sequence[Entry] = (),
        lock: bool = False,
    ) -> dict[int, str]:
        """References count unless they come from records that go too, or that undo points elsewhere."""
        reasons = self.not_ours(entries, lock)
        going = {entry.written.identity: entry.number for entry in entries if entry.number not in reasons}
        removed = {entry.written.identity for entry in gone}
        staying: list[tuple[Identity, str]] = []
        holds: defaultdict[Identity, list[tuple[Identity, str]]] = defaultdict(list)
        for reference in self._references if going else ():
            names = [
                name for name, column in self._run.binding.columns.items() if column.name in reference.columns
            ]
            turned = {entry.written.identity for entry in restored if entry.before.keys() & names}
            reason = f"A record in {reference.table.replace('_', ' ')} now refers to it."
            for referred, referrer in referrers(
                self._run.connection, reference, self._target.shape, self._records.identity, list(going)
            ):
                if referrer in going:
                    holds[referrer].append((referred, reason))
                elif referrer not in removed and referrer not in turned:
                    staying.append((referred, reason))
        while staying:
            identity, reason = staying.pop()
            if going[identity] not in reasons:
                reasons[going[identity]] = reason
                staying += holds[identity]
        return reasons

    def restore(self, entries: Sequence[Entry]) -> None:
        self._target.update([(entry.written.identity, entry.before) for entry in entries])

    def delete(self, entries: Sequence[Entry]) -> None:
        run, target, identities = self._run, self._target, [entry.written.identity for entry in entries]
        if run.resource.delete:
            run.resource.delete([record_id(identity) for identity in identities], run.context)
            return
        # When a refused batch is halved, a record can lose the referrer that was to go with it.
        if self.refers_to_itself and (held := self.undeletable(entries)):
            raise ValueError(next(iter(held.values())))
        unlinked = {name: None for name in run.fields if name not in run.binding.columns}
        target.update([(identity, unlinked) for identity in identities if unlinked])
        table = target.shape.table
        inward = [name for each in self._references if each.comes_from(table) for name in each.columns]
        if loosened := {column: None for column in table.c if column.name in inward and column.nullable}:
            run.connection.execute(table.update().where(self._records.among(identities)).values(loosened))
        target.writer.delete(identities)

    def delete_related(self, created: Sequence[Any]) -> None:
        """Delete the records that lookups created, where they keep their name and nothing refers to them."""
        run = self._run
        for name, related in run.related.items():
            if made := {related.codec.load(id): stored for each, id, stored in created if each == name}:
                split_until_found(run, related.unused(made), related.delete, lambda id, reason: None)
