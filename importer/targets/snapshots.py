"""Records as the database holds them after a write, for the ledger, and the same read back from one."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, Date

from importer.db.backends.lists import Columns, unpacked
from importer.targets.codecs import Codec, codec_for, list_codec
from importer.targets.records import Record, Records
from importer.targets.scoped import Identity
from importer.targets.unmapped_columns import Others, mark

Snapshot = Sequence[Any]  # empty for a record that cannot be found again


class Snapshots:
    def __init__(self, records: Records, others: Others) -> None:
        self._records = records
        self._others = others

    @cached_property
    def codecs(self) -> dict[str, Codec]:
        found = {name: self._codec(column) for name, column in self._records.binding.columns.items()}
        found |= self._records.documents.codecs
        return found | {name: list_codec(self._codec(each.far)) for name, each in self._records.links.items()}

    @cached_property
    def _identity_codecs(self) -> list[Codec]:
        return [self._codec(column) for column in self._records.identity]

    def _codec(self, column: Column[Any]) -> Codec:
        backend = self._records.backend
        codec = codec_for(column.type, backend.dialect)
        if backend.session_zone_positions([column]):
            # An undo log from before these columns were read as instants holds the session's local times.
            return Codec(codec.dumper, lambda dumped: backend.as_instant(codec.load(dumped)))
        return codec

    def take(
        self, identities: Sequence[Identity], fields: Sequence[str], *, whole: bool, are_new: bool = False
    ) -> tuple[list[Snapshot], list[int]]:
        """Take each record's snapshot, and give the positions of those that are now outside a filter.

        With `whole`, a snapshot has a mark for every other column. `are_new` allows a faster way to read.
        """
        records = self._records
        if not records.identity or not identities:
            return [()] * len(identities), []
        texts = [other.text for other in self._others.besides(fields).values()] if whole else []
        taken = (are_new and self._at_once(identities, fields, texts)) or self._one_by_one(
            records, identities, fields, texts
        )
        lost = [at for at, each in enumerate(taken) if not each] if records.scope.filters else []
        if lost:
            again = self._one_by_one(records.without_filters, [identities[at] for at in lost], fields, texts)
            for at, snapshot in zip(lost, again, strict=True):
                taken[at] = snapshot
        return taken, lost

    def _one_by_one(
        self, records: Records, identities: Sequence[Identity], fields: Sequence[str], texts: Columns
    ) -> list[Snapshot]:
        found = records.by_identity(identities, fields, texts)
        dumped = iter(self._dump_all([each[0] for each in found if len(each) == 1], fields))
        return [next(dumped) if len(each) == 1 else () for each in found]

    def _dump_all(self, records: Sequence[Record], fields: Sequence[str]) -> list[Snapshot]:
        """What `dump` gives for each, a column at a time."""
        identities = zip(*(each.identity for each in records), strict=True)
        columns = [
            *map(Codec.dump_all, self._identity_codecs, identities),
            *(self.codecs[name].dump_all([each.values[name] for each in records]) for name in fields),
            *(list(map(mark, texts)) for texts in zip(*(each.extra for each in records), strict=True)),
        ]
        return list(map(list, zip(*columns, strict=True)))

    def dump_identities(self, identities: Iterable[Identity]) -> Iterable[Snapshot]:
        return zip(*map(Codec.dump_all, self._identity_codecs, zip(*identities, strict=True)), strict=True)

    def dump(self, record: Record, fields: Sequence[str]) -> Snapshot:
        codecs, values = self.codecs, record.values
        return [
            *map(Codec.dump, self._identity_codecs, record.identity),
            *[codecs[name].dump(values[name]) for name in fields],
            *map(mark, record.extra),
        ]

    def _at_once(
        self, identities: Sequence[Identity], fields: Sequence[str], texts: Columns
    ) -> list[Snapshot] | None:
        """New records with plain columns, which the database can write as JSON far faster than we can."""
        records, backend = self._records, self._records.backend
        if not records.binding.columns.keys() >= set(fields) or any(
            isinstance(each.type, Date) for each in records.identity
        ):
            return None
        columns = [*records.identity, *(records.binding.columns[name] for name in fields)]
        if (query := backend.packed(records.scoped.select(*columns, *texts))) is None:
            return None
        documents = records.scoped.read_among(query, records.finders, identities)
        rows = unpacked(document for (document,) in documents)
        for at in range(len(columns), len(columns) + len(texts)):
            for row in rows:
                row[at] = mark(row[at])
        width = len(records.identity)
        found = list(zip(*(map(itemgetter(at), rows) for at in range(width)), strict=True))
        if found == identities:
            return list(rows)
        stored = dict(zip(found, rows, strict=True))
        taken: list[Snapshot] = [stored.get(identity, ()) for identity in identities]
        return taken if len(rows) == len(identities) and all(taken) else None

    def load(self, snapshot: Snapshot, fields: Sequence[str]) -> Record:
        """Its `extra` holds the marks. A field that the resource no longer has is left out."""
        identity = tuple(map(Codec.load, self._identity_codecs, snapshot))
        dumped = zip(fields, snapshot[len(identity) :], strict=False)
        values = {name: self.codecs[name].load(value) for name, value in dumped if name in self.codecs}
        return Record(identity, values, snapshot[len(identity) + len(fields) :])
