"""Reading a resource's records, within its scope."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import orjson
from sqlalchemy import CHAR, Column, ColumnElement, Connection, Date, Select, String, func, select, tuple_

from importer.schema.binding import Binding
from importer.schema.context import Context
from importer.schema.scope import scope_for
from importer.schema.shapes import Shape
from importer.store import dialect
from importer.targets.spellings import Spellings

Identity = tuple[Any, ...]
Key = tuple[Any, ...]


class Record(NamedTuple):
    identity: Identity
    values: dict[str, Any]


def key_texts(binding: Binding, keys: Sequence[Key]) -> list[str | None]:
    """One text for each key, equal exactly when the keys are. A wholly blank key has none."""
    writers = [binding.fields[name].key_text for name in binding.key]
    if len(writers) == 1:
        write = writers[0]
        return [None if value is None else write(value) for (value,) in keys]
    parts = [
        ["" if value is None else write(value) for write, value in zip(writers, key, strict=True)]
        for key in keys
    ]
    return [orjson.dumps(each).decode() if any(each) else None for each in parts]


class Records:
    def __init__(self, binding: Binding, shape: Shape, context: Context) -> None:
        self.binding = binding
        self.shape = shape
        self._context = context
        self.scope = scope_for(binding.resource.scope, shape, context)
        if shape.mapper and shape.mapper.single and shape.mapper.polymorphic_on is not None:
            kinds = [each.polymorphic_identity for each in shape.mapper.self_and_descendants]
            self.scope.filters.append(shape.mapper.polymorphic_on.in_(kinds))
        self.key_columns = [binding.columns[name] for name in binding.key]
        self.identity = shape.primary_key or self.key_columns

    @property
    def _connection(self) -> Connection:
        return self._context.session.connection()

    @cached_property
    def indexes(self) -> list[dialect.IndexFacts]:
        table = self.key_columns[0].table if self.key_columns else self.shape.table
        return dialect.stored_indexes(self._connection, table)

    @cached_property
    def _key_indexes(self) -> list[dialect.IndexFacts]:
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
    def _spellings(self) -> dict[Column[Any], Spellings]:
        return {
            column: Spellings(column, any(column.name in index.lowered for index in self.indexes))
            for name, column in zip(self.binding.key, self.key_columns, strict=True)
            if self.binding.fields[name].ignores_case
        }

    def by_key(
        self, keys: Sequence[Key], fields: Sequence[str] = (), lock: bool = False
    ) -> dict[str, list[Record]]:
        """The records that hold these keys, by `key_texts`."""
        return self._by_key(keys, fields, self.scope.conditions, lock)

    def hidden_keys(self, keys: Sequence[Key]) -> set[str]:
        """Of keys that no record in scope holds, those that a unique index gives to one outside it."""
        names = {column.name for column in self.key_columns}
        hidden: set[str] = set()
        for index in self._key_indexes:
            shared = [
                column == value for column, value in self.scope.stamps.items() if column.name in index.columns
            ]
            if names <= index.columns and len(shared) < len(self.scope.conditions):
                hidden.update(self._by_key(keys, (), shared, lock=False))
        return hidden

    def _by_key(
        self, keys: Sequence[Key], fields: Sequence[str], within: list[ColumnElement[bool]], lock: bool
    ) -> dict[str, list[Record]]:
        if not keys:
            return {}
        key = self.binding.key
        fields = [*key, *(name for name in fields if name not in key)]
        records = [
            record
            for conditions in self._key_conditions(keys)
            for record in self._read(self._query(fields, lock).where(*within, *conditions), fields)
        ]
        padded = [isinstance(column.type, CHAR) for column in self.key_columns]
        stored = [
            tuple(
                value.rstrip() if pad and value else value
                for pad, value in zip(padded, each.values.values(), strict=False)
            )
            for each in records
        ]
        found: dict[str, list[Record]] = {}
        for text, record in zip(key_texts(self.binding, stored), records, strict=True):
            found.setdefault(text or "", []).append(record)
        return found

    def _key_conditions(self, keys: Sequence[Key]) -> Iterator[list[ColumnElement[bool]]]:
        """Blank equals blank, which SQL denies, so there is one query for each pattern of blanks."""
        connection, columns, spellings = self._connection, self.key_columns, self._spellings
        for each in spellings.values():
            each.refresh(connection)
        if any(each.any_unusual for each in spellings.values()):
            keys = [spelt for key in keys for spelt in product(*map(self._spelt, columns, key))]
        patterns: Mapping[tuple[bool, ...], Sequence[Key]] = {(True,): keys}
        if len(columns) > 1:
            patterns = grouped = dict[tuple[bool, ...], list[Key]]()
            for key in dict.fromkeys(keys):
                filled = tuple(value for value in key if value is not None)
                grouped.setdefault(tuple(value is not None for value in key), []).append(filled)
        for pattern, tuples in patterns.items():
            probes = [column for column, is_filled in zip(columns, pattern, strict=True) if is_filled]
            blanks = [
                _is_blank(column) for column, is_filled in zip(columns, pattern, strict=True) if not is_filled
            ]
            expressions = [spellings[column].probe if column in spellings else column for column in probes]
            yield [dialect.among(connection, expressions, tuples), *blanks]

    def _spelt(self, column: Column[Any], value: Any) -> Any:
        return self._spellings[column].of(value) if value and column in self._spellings else (value,)

    def by_identity(
        self, identities: Sequence[Identity], fields: Sequence[str], lock: bool = False
    ) -> dict[Identity, Record]:
        if not identities:
            return {}
        query = self._query(fields, lock).where(*self.scope.conditions, self.among(identities))
        return {record.identity: record for record in self._read(query, fields)}

    def for_snapshots(self, identities: Sequence[Identity], fields: Sequence[str]) -> Sequence[Sequence[Any]]:
        """Identity and fields, of records that this import has just written and so need no scope."""
        query = self._query(fields, lock=False).where(self.among(identities))
        if any(name not in self.binding.columns for name in fields):
            return [(*identity, *values.values()) for identity, values in self._read(query, fields)]
        if any(isinstance(column.type, Date) for column in self.identity):  # the caller looks these up
            return self._connection.execute(query).all()
        return dialect.fetch_for_json(self._connection, query)

    def among(self, identities: Sequence[Identity]) -> ColumnElement[bool]:
        return dialect.among(self._connection, self.identity, identities)

    def count(self) -> int:
        query = select(func.count()).select_from(self.shape.source).where(*self.scope.conditions)
        return self._connection.execute(query).scalar_one()

    def page(
        self, fields: Sequence[str], limit: int, *, after: Identity | None = None, offset: int = 0
    ) -> list[Record]:
        query = (
            self._query(fields, lock=False).where(*self.scope.conditions).order_by(*self.shape.primary_key)
        )
        if after is not None:
            query = query.where(tuple_(*self.identity) > after)
        return self._read(query.limit(limit).offset(offset), fields)

    def _query(self, fields: Sequence[str], lock: bool) -> Select[Any]:
        columns = [
            *self.identity,
            *(self.binding.columns[name] for name in fields if name in self.binding.columns),
        ]
        query = select(*(column.label(None) for column in columns)).select_from(self.shape.source)
        return query.order_by(*self.identity).with_for_update() if lock else query

    def _read(self, query: Select[Any], fields: Sequence[str]) -> list[Record]:
        width = len(self.identity)
        names = [name for name in fields if name in self.binding.columns]
        found = self._connection.execute(query)
        records = [Record(row[:width], dict(zip(names, row[width:], strict=True))) for row in found]
        if records and len(names) < len(fields):
            linked = {name: self._linked(name, records) for name in fields if name not in names}
            for position, (identity, values) in enumerate(records):
                values |= {name: sorted(ids.get(identity[0], ())) or None for name, ids in linked.items()}
                records[position] = Record(identity, {name: values[name] for name in fields})
        return records

    def _linked(self, name: str, records: list[Record]) -> dict[Any, list[Any]]:
        through = self.binding.relations[name].through
        assert through is not None
        owners = dialect.among(self._connection, [through.near], [record.identity for record in records])
        linked: dict[Any, list[Any]] = {}
        for near, far in self._connection.execute(select(through.near, through.far).where(owners)):
            linked.setdefault(near, []).append(far)
        return linked


def _is_blank(column: Column[Any]) -> ColumnElement[bool]:
    takes_text = isinstance(column.type, String) and not hasattr(column.type, "enums")
    return column.is_(None) | (column == "") if takes_text else column.is_(None)
