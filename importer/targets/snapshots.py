"""Take snapshots of records after a write, for the undo log, and load records from snapshots."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, Date

from importer.db.backends.lists import Columns, unpacked
from importer.targets.codecs import Codec, codec_for, dump_tuples, list_codec, load_tuples
from importer.targets.records import Record, Records
from importer.targets.scoped import Identity
from importer.targets.unmapped_columns import UnmappedColumns, checksum_of

# A record as JSON values: its identity, its fields, and then a checksum for each unmapped column.
# It is empty for a record that cannot be found again.
Snapshot = Sequence[Any]


class Snapshots:
    """Converts a target's records to snapshots and back."""

    def __init__(self, records: Records, others: UnmappedColumns) -> None:
        self._records = records
        self._others = others

    @cached_property
    def codecs(self) -> dict[str, Codec]:
        by_field = {name: self._codec(column) for name, column in self._records.binding.columns.items()}
        by_field |= self._records.json_columns.codecs
        return by_field | {
            name: list_codec(self._codec(links.far)) for name, links in self._records.links.items()
        }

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
        self, identities: Sequence[Identity], fields: Sequence[str], *, whole: bool, are_plain: bool = False
    ) -> tuple[list[Snapshot], list[int]]:
        """Return each record's snapshot, and the positions of the records that are now outside a filter.

        With `whole`, a snapshot has a checksum for every unmapped column. `are_plain` says that every
        value has its column's type, as in a new record, which allows `_read_as_json`.
        """
        records = self._records
        if not records.identity or not identities:
            return [()] * len(identities), []
        texts = [unmapped.text for unmapped in self._others.not_filled_by(fields).values()] if whole else []
        snapshots = (are_plain and self._read_as_json(identities, fields, texts)) or self._read_as_records(
            records, identities, fields, texts
        )
        outside = (
            [position for position, snapshot in enumerate(snapshots) if not snapshot]
            if records.scope.filters
            else []
        )
        if outside:
            retaken = self._read_as_records(
                records.without_filters, [identities[position] for position in outside], fields, texts
            )
            for position, snapshot in zip(outside, retaken, strict=True):
                snapshots[position] = snapshot
        return snapshots, outside

    def _read_as_records(
        self, records: Records, identities: Sequence[Identity], fields: Sequence[str], texts: Columns
    ) -> list[Snapshot]:
        """Read the records in the ordinary way, which suits any field and any column type."""
        by_identity = records.by_identity(identities, fields, texts)
        dumped = iter(self._dump_all([matches[0] for matches in by_identity if len(matches) == 1], fields))
        return [next(dumped) if len(matches) == 1 else () for matches in by_identity]

    def _dump_all(self, records: Sequence[Record], fields: Sequence[str]) -> list[Snapshot]:
        """Do the work of `dump` for many records, a column at a time."""
        identities = zip(*(record.identity for record in records), strict=True)
        columns = [
            *map(Codec.dump_all, self._identity_codecs, identities),
            *(self.codecs[name].dump_all([record.values[name] for record in records]) for name in fields),
            *(
                list(map(checksum_of, texts))
                for texts in zip(*(record.extra for record in records), strict=True)
            ),
        ]
        return list(map(list, zip(*columns, strict=True)))

    def dump_identities(self, identities: Iterable[Identity]) -> list[str]:
        """Write each identity as JSON."""
        return dump_tuples(self._identity_codecs, identities)

    def load_identities(self, texts: Iterable[str]) -> list[Identity]:
        """Read the results of `dump_identities`."""
        return load_tuples(self._identity_codecs, texts)

    def dump(self, record: Record, fields: Sequence[str], *, repeatably: bool = False) -> Snapshot:
        """Take a record's snapshot. Taken `repeatably`, it is for a checksum, and cannot be loaded."""
        codecs, values = self.codecs, record.values
        dump = Codec.dump_repeatably if repeatably else Codec.dump
        return [
            *map(Codec.dump, self._identity_codecs, record.identity),
            *[dump(codecs[name], values[name]) for name in fields],
            *map(checksum_of, record.extra),
        ]

    def _read_as_json(
        self, identities: Sequence[Identity], fields: Sequence[str], texts: Columns
    ) -> list[Snapshot] | None:
        """Have the database write the snapshots as JSON. Return None unless all columns have plain types.

        This is three times quicker than `_read_as_records`: 26 ms of CPU time against 78 ms, for 20,000
        records of four fields on SQLite.
        """
        records, backend = self._records, self._records.backend
        if not records.binding.columns.keys() >= set(fields) or any(
            isinstance(column.type, Date) for column in records.identity
        ):
            return None
        columns = [*records.identity, *(records.binding.columns[name] for name in fields)]
        if (query := backend.packed(records.scoped.select(*columns, *texts))) is None:
            return None
        documents = records.scoped.read_among(query, records.identity_probes, identities)
        rows = unpacked(document for (document,) in documents)
        for position in range(len(columns), len(columns) + len(texts)):
            for row in rows:
                row[position] = checksum_of(row[position])
        width = len(records.identity)
        stored_identities = list(
            zip(*(map(itemgetter(position), rows) for position in range(width)), strict=True)
        )
        if stored_identities == identities:
            return list(rows)
        stored = dict(zip(stored_identities, rows, strict=True))
        snapshots: list[Snapshot] = [stored.get(identity, ()) for identity in identities]
        return snapshots if len(rows) == len(identities) and all(snapshots) else None

    def load(self, snapshot: Snapshot, fields: Sequence[str]) -> Record:
        """Rebuild a record, with the checksums in `extra`. A field that the resource has lost is left out."""
        identity = tuple(map(Codec.load, self._identity_codecs, snapshot))
        dumped = zip(fields, snapshot[len(identity) :], strict=False)
        values = {name: self.codecs[name].load(value) for name, value in dumped if name in self.codecs}
        return Record(identity, values, snapshot[len(identity) + len(fields) :])
