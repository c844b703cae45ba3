"""Copy the records that an import deletes, and put them back with their ids and every column.

A copy goes back by plain SQL, since a model's defaults, validators and events would change it. The host's
own `delete` may only mark a record as deleted. Such a record gets all its old values back instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy as shallow_copy
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, Integer, Table

from importer.db.backends.copies import RowCopier, RowCopy
from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message
from importer.lookups.foreign_keys import declared_foreign_keys
from importer.sync import queries as sync_queries
from importer.targets.errors import NOT_STORED, RowRefused
from importer.targets.records import Record, Records
from importer.targets.scoped import Identity
from importer.targets.snapshots import Snapshot
from importer.targets.unmapped_columns import checksum_of
from importer.undo.log import RecordNames
from importer.undo.reused_ids import checksums_to_log, doubtful_foreign_key_ids
from importer.uploads.context import UploadContext

COPIED_AT_ONCE = 500  # a copy holds every column, and some may be large

_ID_TAKEN = Message("Another record has taken its id since it was deleted.")
KEY_TAKEN = Message("Another record has taken its key since it was deleted.")
_EDITED = Message("It has been changed since the application marked it as deleted.")
_ERASED = Message("Its copy has been erased.")
_LOST_LINK = Message("A record that it referred to has been renamed, or replaced by another record.")

Tables = dict[str, RowCopy]  # a record's row in each of its tables, by the table's name


class RecordCopy(NamedTuple):
    """All that undo needs to put one record back. The attribute names are the keys of the stored JSON."""

    tables: Tables
    key: list[str]
    snapshot: Snapshot  # of its identity and those fields
    # By column: checksums of the records that it refers to, where ids can be reused. See `undo.reused_ids`.
    links: dict[str, RecordNames]
    source_id: str | None
    remains: int | None = None  # if the record is only marked as deleted: a checksum of it in that state

    def dump(self) -> str:
        return orjson.dumps(self._asdict(), default=str).decode()


class DeletedRecords:
    """Takes and restores the copies of one target's records. A `number` is a place in the upload's list."""

    def __init__(self, ctx: UploadContext) -> None:
        assert ctx.target is not None
        self._ctx, self._target = ctx, ctx.target

    @cached_property
    def _tables(self) -> list[Table]:
        """List the record's tables, with an inheriting model's base table first."""
        shape = self._target.shape
        mappers = reversed(list(shape.mapper.iterate_to_root())) if shape.mapper else ()
        tables = [mapper.local_table for mapper in mappers]
        return sorted(shape.tables, key=lambda table: tables.index(table) if table in tables else 0)

    @cached_property
    def _copiers(self) -> list[RowCopier]:
        return list(map(self._ctx.backend.row_copier, self._tables))

    def read_tables(self, identities: Sequence[Identity]) -> list[Tables | None]:
        """Read each record's rows exactly, or None if there is no such record."""
        selected = [column for copier in self._copiers for column in copier.selected]
        found: list[Tables | None] = []
        for records in self._target.records.without_filters.by_identity(identities, (), selected):
            values = iter(records[0].extra if records else ())
            tables = (
                (str(copier.table.name), copier.copy_of(list(islice(values, len(copier.columns)))))
                for copier in self._copiers
            )
            found.append(dict(tables) if records else None)
        return found

    def take_copies(self, records: Sequence[Record]) -> list[RecordCopy]:
        """Copy records that are about to be deleted. Each must have been read with its key."""
        identities, key = [record.identity for record in records], self._ctx.binding.key
        dump = self._target.snapshots.dump
        links = self._ctx.source_links
        source_ids = links.source_ids_of(identities, exported_too=True) if links else {}
        copies = [
            RecordCopy(
                tables or {},
                key,
                dump(Record(record.identity, record.values), key),
                {},
                source_ids.get(record.identity),
            )
            for record, tables in zip(records, self.read_tables(identities), strict=True)
        ]
        for column, referred in self._reusable_links.items():
            ids = [record.tables[column.table.name].get(column.name) for record in copies]
            logged = checksums_to_log(self._target, referred, {id for id in ids if type(id) is int})
            by_id = dict(logged)
            for record, id in zip(copies, ids, strict=True):
                if id in by_id:
                    record.links[str(column.name)] = [(id, by_id[id]), logged[-1]]
        return copies

    @cached_property
    def _reusable_links(self) -> dict[Column[Any], Column[Any]]:
        """Map each foreign key's column to the id that it refers to, if that table can reuse an id."""
        return {
            link.parent: link.column
            for key in declared_foreign_keys(self._target.shape)
            for link in key.elements
            if isinstance(link.column.type, Integer)
            and list(link.column.table.primary_key) == [link.column]
            and self._ctx.backend.reuses_ids(link.column.table)
        }

    def with_remains(self, identities: Sequence[Identity], copies: Sequence[RecordCopy]) -> list[RecordCopy]:
        """Add to each copy what is left of its record, now that it has been deleted."""
        checksums = self._checksums(identities)
        return [record._replace(remains=left) for record, left in zip(copies, checksums, strict=True)]

    def _checksums(self, identities: Sequence[Identity]) -> list[int | None]:
        texts = [column.text for column in self._target.unmapped_columns.not_filled_by(()).values()]
        matches = self._target.records.without_filters.by_identity(identities, (), texts)
        return [checksum_of(ascii(tuple(records[0].extra))) if records else None for records in matches]

    def write_back(self, identities: Sequence[Identity], copies: Sequence[RecordCopy]) -> bool:
        """Write copies back, and say whether the records are now exactly as they were."""
        gone = [record.tables for record in copies if record.remains is None]
        for copier in self._copiers if gone else ():
            copier.insert([tables[copier.table.name] for tables in gone])
        current = self.read_tables(identities)
        if None in current:
            raise RowRefused(NOT_STORED)
        # These were only marked as deleted, or a trigger changed them as they were inserted.
        differing = [
            record.tables for record, now in zip(copies, current, strict=True) if now != record.tables
        ]
        for copier in self._copiers if differing else ():
            by = [column.name for column in list(copier.table.primary_key) or self._target.records.identity]
            copier.overwrite([tables[copier.table.name] for tables in differing], by)
        self._target.check_foreign_keys(identities)
        return not differing or self.read_tables(identities) == [record.tables for record in copies]

    def _stored_copies(self, numbers: Sequence[int]) -> Iterator[dict[int, RecordCopy]]:
        """Yield these records' copies, a batch at a time. A copy that has been erased is left out."""
        for start in range(0, len(numbers), COPIED_AT_ONCE):
            batch = numbers[start : start + COPIED_AT_ONCE]
            if stored := sync_queries.copies(self._ctx.connection, self._ctx.upload.id, batch):
                yield {number: RecordCopy(**orjson.loads(text)) for number, text in stored.items()}

    def _record(self, copy: RecordCopy) -> Record:
        return self._target.snapshots.load(copy.snapshot, copy.key)

    def put_back(self, numbers: Sequence[int]) -> None:
        """Put back records that `reasons_to_keep` has passed. Call it in a savepoint."""
        for copies in self._stored_copies(numbers):
            self.write_back([self._record(copy).identity for copy in copies.values()], list(copies.values()))

    def reasons_to_keep(self, numbers: Sequence[int]) -> dict[int, str]:
        """Find the records that cannot be put back, each with the reason."""
        reasons: dict[int, str | None] = dict.fromkeys(numbers, _ERASED)
        for copies in self._stored_copies(numbers):
            identities = [self._record(copy).identity for copy in copies.values()]
            holders, checksums = self._whole_table.by_identity(identities, ()), self._checksums(identities)
            key_taken, lost_link = self._with_key_taken(copies), set(self._with_lost_links(copies))
            for (number, copy), holder, checksum in zip(copies.items(), holders, checksums, strict=True):
                if number in key_taken:
                    reasons[number] = KEY_TAKEN
                elif copy.remains is None and holder:
                    reasons[number] = _ID_TAKEN
                elif copy.remains != checksum:
                    reasons[number] = _EDITED
                else:
                    reasons[number] = _LOST_LINK if number in lost_link else None
        return {number: reason for number, reason in reasons.items() if reason}

    @cached_property
    def _whole_table(self) -> Records:
        """Return a reader that sees every tenant's records. Use it only to learn whether an id is free."""
        records = shallow_copy(self._target.records)
        if records.shape.primary_key:
            records.scoped = records.scoped.as_index_sees(())
        return records

    def _with_key_taken(self, copies: Mapping[int, RecordCopy]) -> set[int]:
        """Find the deleted records whose key or source id has gone to another record."""
        ctx, target = self._ctx, self._target
        records = {number: self._record(copy) for number, copy in copies.items()}
        source_ids = {copy.source_id for copy in copies.values() if copy.source_id}
        linked = ctx.source_links.find(source_ids).identities if ctx.source_links else {}
        taken = {
            number
            for number, copy in copies.items()
            if linked.get(copy.source_id or "") not in (None, records[number].identity)
        }
        keys = {
            number: tuple([plain(records[number].values[name]) for name in copy.key])
            for number, copy in copies.items()
            if copy.key and copy.key == ctx.binding.key
        }
        if not (holders := target.records.by_key(list(keys.values()))):
            return taken
        others = []
        for number, text in zip(keys, target.records.keys.stored_texts(keys.values()), strict=True):
            for holder in holders.get(text or "", ()):
                if holder.identity != records[number].identity:
                    dumped = target.snapshots.dump(Record(holder.identity, {}), ())
                    others.append((number, sync_queries.identity_text(dumped)))
                elif copies[number].remains is None:  # otherwise the holder is the record itself
                    taken.add(number)
        # Without a unique index, a key may have had several records all along. Those were listed too.
        listed = sync_queries.listed_among(ctx.connection, ctx.upload.id, {text for _, text in others})
        return taken | {number for number, text in others if text not in listed}

    def _with_lost_links(self, copies: Mapping[int, RecordCopy]) -> Iterator[int]:
        """Yield the records that refer to an id which may now belong to another record."""
        for column, referred in self._reusable_links.items():
            links = {
                number: record.links[column.name]
                for number, record in copies.items()
                if column.name in record.links
            }
            logged = sorted({(id, name) for pairs in links.values() for id, name in pairs})
            doubtful = doubtful_foreign_key_ids(self._target, referred, logged) if logged else set()
            yield from (number for number, ((id, _), _) in links.items() if id in doubtful)
