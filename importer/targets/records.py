"""Reading a resource's records, within its scope."""

import copy
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, func, literal, true, tuple_

from importer.db.backends.base import Backend
from importer.db.backends.facts import ColumnFacts, IndexFacts
from importer.db.backends.lists import Columns, Condition
from importer.db.backends.stored_values import Lenient, Stored, plain
from importer.lookups.many_to_many import Links
from importer.resources.binding import Binding
from importer.resources.context import Context
from importer.resources.table_shape import Shape
from importer.targets.json_columns import Documents
from importer.targets.keys import Key, RecordKeys
from importer.targets.scoped import Identity, Reader, Scoped, all_comparable


@dataclass(slots=True)
class Record:
    """A value may be a Stored."""

    identity: Identity
    values: dict[str, Any]
    extra: Sequence[Any] = ()  # whatever else was asked for


def record_id(identity: Identity) -> Any:
    """An identity as a host thinks of it: the id itself, or a tuple for a composite one."""
    return plain(identity[0]) if len(identity) == 1 else tuple(map(plain, identity)) or None


def _grouped(names: Sequence[Any], records: Sequence[Record]) -> dict[Any, list[Record]]:
    found: dict[Any, list[Record]] = {}
    for name, record in zip(names, records, strict=True):
        found.setdefault(name, []).append(record)
    return found


class Records:
    def __init__(self, binding: Binding, shape: Shape, context: Context) -> None:
        self.binding = binding
        self.shape = shape
        self.scoped = Scoped.declared(shape, binding.resource.scope, context)
        self.scope = self.scoped.scope
        self.key_columns = [binding.columns[name] for name in binding.key]
        self.identity = shape.primary_key or self.key_columns
        self.documents = Documents(binding)
        self.links = {name: Links(each, context) for name, each in binding.relations.items() if each.through}

    @property
    def connection(self) -> Connection:
        return self.scoped.connection

    @property
    def backend(self) -> Backend:
        return self.scoped.backend

    @cached_property
    def without_filters(self) -> "Records":
        twin = copy.copy(self)
        twin.scoped = self.scoped.without_filters()
        return twin

    @cached_property
    def facts(self) -> dict[tuple[Any, str], ColumnFacts]:
        """By table and column name."""
        backend = self.backend
        return {(table, each.name): each for table in self.shape.tables for each in backend.columns(table)}

    def is_generated(self, column: Column[Any]) -> bool:
        return (facts := self.facts.get((column.table, column.name))) is not None and facts.generated

    @cached_property
    def indexes(self) -> list[IndexFacts]:
        return self.backend.indexes(self.key_columns[0].table if self.key_columns else self.shape.table)

    @cached_property
    def _key_indexes(self) -> list[IndexFacts]:
        covered = {column.name for column in (*self.key_columns, *self.scope.stamps)}
        return [index for index in self.indexes if index.unique and index.columns <= covered]

    @property
    def key_is_enforced(self) -> bool:
        """Whether the database would refuse a second record with a key. It lets NULLs repeat."""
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
    def finders(self) -> Columns:
        """The identity's columns, as a statement compares them."""
        return [self.backend.comparison(column).probe for column in self.identity]

    def by_key(
        self, keys: Sequence[Key], fields: Sequence[str] = (), lock: bool = False
    ) -> dict[str, list[Record]]:
        """The records that hold these keys, by `keys.texts`."""
        if not keys:
            return {}
        key = self.binding.key
        fields = [*key, *(name for name in fields if name not in key)]
        records = self._read(fields, list(self.keys.conditions(keys)), lock=lock)
        stored = self.keys.stored_texts(
            zip(*([each.values[name] for each in records] for name in key), strict=True)
        )
        found = _grouped([text or "" for text in stored], records)
        if len(found) < len(records) and self.shape.primary_key:
            # Two spellings of a key, asked for in two statements, may have found one record twice.
            return {
                text: list({each.identity: each for each in some}.values()) for text, some in found.items()
            }
        return found

    def hidden_keys(self, keys: Sequence[Key]) -> set[str | None]:
        """Of keys that no record in scope holds, those that a unique index gives to one outside it."""
        names = {column.name for column in self.key_columns}
        reader, hidden = Reader(self.backend, self.key_columns), set[str | None]()
        for index in self._key_indexes if keys else ():
            wider = self.scoped.as_index_sees(index.columns)
            if names <= index.columns and len(wider.scope.conditions) < len(self.scope.conditions):
                found = wider.read(wider.select(*reader.selected), self.keys.conditions(keys))
                hidden.update(self.keys.stored_texts(reader.values(found)))
        return hidden - {None}

    def by_identity(
        self, identities: Sequence[Identity], fields: Sequence[str], extra: Columns = (), lock: bool = False
    ) -> list[list[Record]]:
        """The records with each identity: one or none, or with no primary key perhaps several."""
        conditions = list(self.backend.matching(self.finders, identities))
        records = self._read(fields, conditions, extra=extra, lock=lock)
        found = _grouped(all_comparable([each.identity for each in records]), records)
        matches = [found.get(identity, []) for identity in all_comparable(identities)]
        if len(found) < len(records):  # where trailing spaces count, 'A' and 'A ' are two records
            return [
                [each for each in some if each.identity == identity] or some
                for identity, some in zip(identities, matches, strict=True)
            ]
        return matches

    def by_value(
        self, column: Column[Any], values: Collection[Any], fields: Sequence[str], lock: bool = False
    ) -> dict[Any, Record]:
        """By a unique column, such as the one that a foreign key refers to."""
        conditions = list(self.backend.matching([column], list(zip(values))))
        return {each.extra[0]: each for each in self._read(fields, conditions, extra=[column], lock=lock)}

    def count(self) -> int:
        return int(self.connection.execute(self.scoped.select(func.count())).scalar_one())

    def page(
        self, fields: Sequence[str], limit: int, *, after: Identity | None = None, offset: int = 0
    ) -> list[Record]:
        window = (offset, offset + limit)
        if after is None:
            return self._read(fields, [true()], window=window)
        with self.backend.in_session_zone(self.identity, [after]) as (last,):
            later = tuple_(*self.identity) > tuple_(*map(_bound, self.identity, last))
            return self._read(fields, [later], window=window)

    def every(self, fields: Sequence[str], size: int) -> Iterator[list[Record]]:
        """In batches, from one query. The connection is busy until the last, so links are not among them."""
        reader = self._reader(fields)
        query = self.scoped.select(*reader.selected).order_by(*self.shape.primary_key)
        with self.connection.execute(query.execution_options(yield_per=size)) as result:
            for rows in result.partitions():
                yield self._as_records(fields, reader.values(rows))

    def _reader(self, fields: Sequence[str]) -> Reader:
        own = [self.binding.columns[name] for name in fields if name in self.binding.columns]
        return Reader(self.backend, [*self.identity, *own, *self.documents.columns(fields)], by_column=True)

    def _as_records(self, fields: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> list[Record]:
        names, documents = (
            [name for name in fields if name in self.binding.columns],
            self.documents.columns(fields),
        )
        width, end = len(self.identity), len(self.identity) + len(names)
        rest = end + len(documents)
        identities, own, extras = (
            map(itemgetter(part), rows) for part in (slice(width), slice(width, end), slice(rest, None))
        )
        records = list(map(Record, identities, map(dict, map(zip, repeat(names), own)), extras))
        for at, column in enumerate(documents, end):
            for record, row in zip(records, rows, strict=True):
                record.values.update(self.documents.read(column, row[at], fields))
        return records

    def _read(
        self,
        fields: Sequence[str],
        conditions: Sequence[Condition],
        *,
        extra: Columns = (),
        lock: bool = False,
        window: tuple[int, int] | None = None,
    ) -> list[Record]:
        reader = self._reader(fields)
        query = self.scoped.select(*reader.selected, *extra)
        if lock:
            query = self.backend.locking(query, self.identity)
        if window:
            query = query.order_by(*self.shape.primary_key).slice(*window)
        records = self._as_records(fields, reader.values(self.scoped.read(query, conditions)))
        for name in [name for name in fields if name in self.links] if records else ():
            linked = self.links[name].of([record.identity[0] for record in records])
            for record in records:
                record.values[name] = sorted(linked.get(record.identity[0], ())) or None
        return records


def _bound(column: Column[Any], value: Any) -> ColumnElement[Any]:
    return literal(value, Lenient(column.type) if type(value) is Stored else column.type)
