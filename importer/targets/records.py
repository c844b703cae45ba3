"""Read a resource's records, within its scope."""

import copy
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from typing import Any

import orjson
from sqlalchemy import Column, ColumnElement, Connection, func, literal, true, tuple_

from importer.db.backends.base import Backend
from importer.db.backends.facts import ColumnFacts, IndexFacts
from importer.db.backends.lists import Columns, Condition
from importer.db.backends.stored_values import Lenient, Stored, plain
from importer.lookups.many_to_many import Links
from importer.resources.binding import Binding
from importer.resources.context import Context
from importer.resources.table_shape import TableShape
from importer.targets.json_columns import JsonColumns
from importer.targets.keys import Key, RecordKeys
from importer.targets.scoped import Identity, Reader, Scoped, all_comparable


@dataclass(slots=True)
class Record:
    """A stored record's identity, and its values by field. A value may be a `Stored`."""

    identity: Identity
    values: dict[str, Any]
    extra: Sequence[Any] = ()  # the values of the `extra` columns that the caller asked for
    checksum: int | None = None  # of the values that were read, if the caller asked for it


def record_id(identity: Identity) -> Any:
    """Convert an identity to the id that a host expects: a single value, or a tuple if it is composite."""
    return plain(identity[0]) if len(identity) == 1 else tuple(map(plain, identity)) or None


def dicts_from_columns(
    names: Sequence[str], columns: Iterable[Sequence[Any]], count: int
) -> list[dict[str, Any]]:
    """Turn columns of `count` values into a dict for each row. Filling copies is the quickest way."""
    blank = dict.fromkeys(names)
    dicts = [blank.copy() for _ in range(count)]
    for name, values in zip(names, columns, strict=True):
        for row_values, value in zip(dicts, values, strict=True):
            row_values[name] = value
    return dicts


def _checksums(rows: Sequence[Any]) -> Sequence[int | None]:
    """Return a checksum of each row of a query. All are None if a value has no exact form in JSON."""
    try:
        return list(map(zlib.crc32, map(orjson.dumps, map(tuple, rows), repeat(Decimal.__str__))))
    except TypeError:
        return [None] * len(rows)


def _grouped(names: Sequence[Any], records: Sequence[Record]) -> dict[Any, list[Record]]:
    groups = {name: [record] for name, record in zip(names, records, strict=True)}
    if len(groups) == len(records):
        return groups
    groups = {}
    for name, record in zip(names, records, strict=True):
        groups.setdefault(name, []).append(record)
    return groups


class Records:
    """Finds and reads one resource's records.

    `identity` lists the columns that identify a record: the primary key, or the resource's key if the table
    has no primary key.
    """

    def __init__(self, binding: Binding, shape: TableShape, context: Context) -> None:
        self.binding = binding
        self.shape = shape
        self.scoped = Scoped.declared(shape, binding.resource.scope, context)
        self.scope = self.scoped.scope
        self.key_columns = [binding.columns[name] for name in binding.key]
        self.identity = shape.primary_key or self.key_columns
        self.json_columns = JsonColumns(binding)
        self._has_had_records = False
        self.links = {
            name: Links(relation, context) for name, relation in binding.relations.items() if relation.through
        }

    @property
    def connection(self) -> Connection:
        return self.scoped.connection

    @property
    def backend(self) -> Backend:
        return self.scoped.backend

    @cached_property
    def without_filters(self) -> "Records":
        """Return a copy whose queries ignore the scope's filters, but keep its fixed column values."""
        unfiltered = copy.copy(self)
        unfiltered.scoped = self.scoped.without_filters()
        return unfiltered

    @cached_property
    def facts(self) -> dict[tuple[Any, str], ColumnFacts]:
        """Return the database's description of each column, by table and column name."""
        backend = self.backend
        return {
            (table, column.name): column for table in self.shape.tables for column in backend.columns(table)
        }

    def is_generated(self, column: Column[Any]) -> bool:
        return (facts := self.facts.get((column.table, column.name))) is not None and facts.generated

    @cached_property
    def indexes(self) -> list[IndexFacts]:
        return self.backend.indexes(self.key_columns[0].table if self.key_columns else self.shape.table)

    @cached_property
    def _key_indexes(self) -> list[IndexFacts]:
        """List the unique indexes that use only the key's and the scope's columns."""
        covered = {column.name for column in (*self.key_columns, *self.scope.stamps)}
        return [index for index in self.indexes if index.unique and index.columns <= covered]

    @property
    def key_is_enforced(self) -> bool:
        """Say whether the database would refuse a second record with the same key.

        An index on a column that may be blank does not count, because NULLs may repeat.
        """
        blankable = {
            self.binding.columns[name].name
            for name in self.binding.key
            if not self.binding.fields[name].required
        }
        blankable |= {column.name for column, value in self.scope.stamps.items() if value is None}
        return not self.key_columns or any(not index.columns & blankable for index in self._key_indexes)

    @cached_property
    def keys(self) -> RecordKeys:
        fields = [self.binding.fields[name] for name in self.binding.key]
        return RecordKeys(self.scoped, fields, self.key_columns, self.indexes)

    @cached_property
    def identity_probes(self) -> Columns:
        """Return the expressions to compare when finding records by identity."""
        return [self.backend.comparison(column).probe for column in self.identity]

    @property
    def is_one_for_each_key(self) -> bool:
        """Say whether a record that is found by its primary key is the only record with its key."""
        return bool(self.shape.primary_key and self.key_columns and self.key_is_enforced)

    def is_empty(self) -> bool:
        """Say whether the scope has no records. Once it has had one, this no longer asks."""
        self._has_had_records = self._has_had_records or not self.scoped.is_empty()
        return not self._has_had_records

    def with_key(self, fields: Sequence[str]) -> list[str]:
        """List the key's fields, and then the others of these."""
        return [*self.binding.key, *(name for name in fields if name not in self.binding.key)]

    def by_key(
        self, keys: Sequence[Key], fields: Sequence[str] = (), lock: bool = False, checksums: bool = False
    ) -> dict[str, list[Record]]:
        """Find the records that have these keys, grouped by the text that `keys.texts` gives each key."""
        if not keys:
            return {}
        key = self.binding.key
        records = self._read(
            self.with_key(fields), list(self.keys.conditions(keys)), lock=lock, checksums=checksums
        )
        stored = self.keys.stored_texts(
            zip(*([record.values[name] for record in records] for name in key), strict=True)
        )
        by_text = _grouped([text or "" for text in stored], records)
        if len(by_text) < len(records) and self.shape.primary_key:
            # Two spellings of a key, asked for in two statements, may have found one record twice.
            return {
                text: list({record.identity: record for record in matches}.values())
                for text, matches in by_text.items()
            }
        return by_text

    def hidden_keys(self, keys: Sequence[Key]) -> set[str | None]:
        """Find the keys that a unique index reserves for a record outside the scope. Return their texts.

        Pass only keys that no record in scope has.
        """
        names = {column.name for column in self.key_columns}
        reader, hidden = Reader(self.backend, self.key_columns), set[str | None]()
        for index in self._key_indexes if keys else ():
            wider = self.scoped.as_index_sees(index.columns)
            if names <= index.columns and len(wider.scope.conditions) < len(self.scope.conditions):
                rows = wider.read(wider.select(*reader.selected), self.keys.conditions(keys))
                hidden.update(self.keys.stored_texts(reader.values(rows)))
        return hidden - {None}

    def by_identity(
        self, identities: Sequence[Identity], fields: Sequence[str], extra: Columns = (), lock: bool = False
    ) -> list[list[Record]]:
        """Return a list of records for each identity. Only a table with no primary key can give several."""
        conditions = list(self.backend.matching(self.identity_probes, identities))
        records = self._read(fields, conditions, extra=extra, lock=lock)
        groups = _grouped(all_comparable([record.identity for record in records]), records)
        matches = [groups.get(identity, []) for identity in all_comparable(identities)]
        if len(groups) < len(records):  # where trailing spaces count, 'A' and 'A ' are two records
            return [
                [record for record in group if record.identity == identity] or group
                for identity, group in zip(identities, matches, strict=True)
            ]
        return matches

    def checksums(self, identities: Sequence[Identity], fields: Sequence[str]) -> dict[Identity, int | None]:
        """Return the checksum that `by_key` would now give each of these records, without building them."""
        query = self.scoped.select(*self._reader(self.with_key(fields)).selected)
        if not (rows := self.scoped.read_among(query, self.identity_probes, identities)):
            return {}
        stored = Reader(self.backend, self.identity, by_column=True).columns(rows)[: len(self.identity)]
        return dict(zip(zip(*stored, strict=True), _checksums(rows), strict=True))

    def by_value(
        self, column: Column[Any], values: Collection[Any], fields: Sequence[str], lock: bool = False
    ) -> dict[Any, Record]:
        """Find records by a unique column, such as the column that a foreign key refers to."""
        conditions = list(self.backend.matching([column], list(zip(values))))
        return {
            record.extra[0]: record for record in self._read(fields, conditions, extra=[column], lock=lock)
        }

    def count(self) -> int:
        return int(self.connection.execute(self.scoped.select(func.count())).scalar_one())

    def page(
        self, fields: Sequence[str], limit: int, *, after: Identity | None = None, offset: int = 0
    ) -> list[Record]:
        """Read up to `limit` records in primary key order, starting after an identity or at an offset."""
        window = (offset, offset + limit)
        if after is None:
            return self._read(fields, [true()], window=window)
        with self.backend.in_session_zone(self.identity, [after]) as (last,):
            later = tuple_(*self.identity) > tuple_(*map(_bound, self.identity, last))
            return self._read(fields, [later], window=window)

    def all_in_batches(self, fields: Sequence[str], size: int) -> Iterator[list[Record]]:
        """Yield all records in batches, from one query.

        Many-to-many links are not read, because the connection is busy until the last batch.
        """
        reader = self._reader(fields)
        query = self.scoped.select(*reader.selected).order_by(*self.shape.primary_key)
        with self.connection.execute(query.execution_options(yield_per=size)) as result:
            for rows in result.partitions():
                yield self._as_records(fields, reader.columns(rows))

    def _reader(self, fields: Sequence[str]) -> Reader:
        own = [self.binding.columns[name] for name in fields if name in self.binding.columns]
        return Reader(
            self.backend, [*self.identity, *own, *self.json_columns.columns(fields)], by_column=True
        )

    def _as_records(
        self,
        fields: Sequence[str],
        columns: Sequence[Sequence[Any]],
        checksums: Iterable[int | None] | None = None,
    ) -> list[Record]:
        """Build records from columns laid out as: identity, fields, JSON columns, extra columns."""
        if not columns:
            return []
        names = [name for name in fields if name in self.binding.columns]
        documents = self.json_columns.columns(fields)
        width, end = len(self.identity), len(self.identity) + len(names)
        identities, extras = (
            zip(*part, strict=True) if part else repeat(())
            for part in (columns[:width], columns[end + len(documents) :])
        )
        by_field = dicts_from_columns(names, columns[width:end], len(columns[0]))
        records = list(map(Record, identities, by_field, extras, checksums or repeat(None)))
        for column, values in zip(documents, columns[end:], strict=False):
            for record, value in zip(records, values, strict=True):
                record.values.update(self.json_columns.read(column, value, fields))
        return records

    def _read(
        self,
        fields: Sequence[str],
        conditions: Sequence[Condition],
        *,
        extra: Columns = (),
        lock: bool = False,
        window: tuple[int, int] | None = None,
        checksums: bool = False,
    ) -> list[Record]:
        reader = self._reader(fields)
        query = self.scoped.select(*reader.selected, *extra)
        if lock:
            query = self.backend.locking(query, self.identity)
        if window:
            query = query.order_by(*self.shape.primary_key).slice(*window)
        rows = self.scoped.read(query, conditions)
        sums = _checksums(rows) if checksums and self.links.keys().isdisjoint(fields) else None
        records = self._as_records(fields, reader.columns(rows), sums)
        for name in [name for name in fields if name in self.links] if records else ():
            linked = self.links[name].linked_ids([record.identity[0] for record in records])
            for record in records:
                record.values[name] = sorted(linked.get(record.identity[0], ())) or None
        return records


def _bound(column: Column[Any], value: Any) -> ColumnElement[Any]:
    return literal(value, Lenient(column.type) if type(value) is Stored else column.type)
