"""A model or table as the steps use it: records written and snapshotted by field. It never commits."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, Connection, func, select

from importer.schema.binding import Binding
from importer.schema.context import Context
from importer.schema.scope import as_type_of, default_maker
from importer.schema.shapes import Shape
from importer.store import dialect
from importer.targets.bulk import BulkWriter
from importer.targets.model import ModelWriter, run_validators
from importer.targets.records import Identity, Record, Records
from importer.targets.snapshots import Codec, codec_for

Values = dict[str, Any]


class Target:
    def __init__(self, binding: Binding, shape: Shape, context: Context) -> None:
        self.binding = binding
        self.shape = shape
        self.context = context
        self.records = Records(binding, shape, context)
        self._mapper = shape.mapper if binding.uses_orm else None
        self.writer = (
            ModelWriter(shape, self._mapper, context.session)
            if self._mapper
            else BulkWriter(shape.table, self.records.identity, context.session)
        )

    @property
    def _connection(self) -> Connection:
        return self.context.session.connection()

    @cached_property
    def stamps(self) -> dict[Column[Any], Any]:
        """What the scope and the parameters put in every new record."""
        filled = {
            self.shape.column(param.fills, "a parameter"): param.name
            for param, _ in self.binding.params
            if param.fills
        }
        given = {column: as_type_of(column, self.context.params.get(name)) for column, name in filled.items()}
        return given | self.records.scope.stamps

    @property
    def has_validators(self) -> bool:
        return bool(self._mapper and self._mapper.validators)

    def validated(self, values: Values) -> tuple[Values, dict[str, str]]:
        """The values as the model would keep them, and its complaints, by field."""
        assert self._mapper is not None
        names = {self._attributes[name]: name for name in values if name in self._attributes}
        given = {self.shape.attribute(column): value for column, value in self.stamps.items()}
        kept, complaints = run_validators(
            self._mapper, given | {each: values[name] for each, name in names.items()}
        )
        by_field = {name: kept[each] for each, name in names.items()}
        return values | by_field, {names.get(each, ""): said for each, said in complaints.items()}

    @cached_property
    def _attributes(self) -> dict[str, str]:
        plain = self.binding.columns.keys() - self.binding.relations.keys()
        return {name: self.shape.attribute(self.binding.columns[name]) for name in plain}

    def create(self, rows: Sequence[Values]) -> list[Identity]:
        """Every row has the same fields."""
        names = [name for name in rows[0] if name in self.binding.columns]
        by_column: dict[Column[Any], Sequence[Any]] = {
            self.binding.columns[name]: list(map(itemgetter(name), rows)) for name in names
        }
        for name, default in self.binding.resource.defaults.items():
            if default is not None:
                column, make = self.shape.column(name, "defaults"), default_maker(default, self.context)
                given = by_column.get(column, [None] * len(rows))
                made = (make(row) if value is None else value for row, value in zip(rows, given, strict=True))
                by_column[column] = [as_type_of(column, value) for value in made]
        by_column |= {column: [value] * len(rows) for column, value in self.stamps.items()}
        # A blank in a key must stay blank, or the same file would not find its records again.
        kept_blank = [*self.records.key_columns, *self.records.scope.stamps]
        identities = self.writer.create(
            list(by_column), list(zip(*by_column.values(), strict=True)), kept_blank
        )
        if len(names) < len(rows[0]):
            self._link(list(zip(identities, rows, strict=True)))
        self._check_deferred_foreign_keys(identities)
        return identities

    def update(self, changes: Sequence[tuple[Identity, Values]]) -> None:
        columns = self.binding.columns
        own = [
            (id, {columns[name]: each for name, each in values.items() if name in columns})
            for id, values in changes
        ]
        if own := [(identity, values) for identity, values in own if values]:
            self.writer.update(own)
        self._link(changes)
        self._check_deferred_foreign_keys([identity for identity, _ in own])

    def _link(self, changes: Sequence[tuple[Identity, Values]]) -> None:
        """Make each many-to-many hold exactly the given ids, leaving alone the links that stay."""
        for name, relation in self.binding.relations.items():
            wanted = {identity[0]: values[name] or () for identity, values in changes if name in values}
            if not (through := relation.through) or not wanted:
                continue
            connection, near, far = self._connection, through.near, through.far
            owners = dialect.among(connection, [near], [(owner,) for owner in wanted])
            stored = {(owner, id) for owner, id in connection.execute(select(near, far).where(owners))}
            pairs = dict.fromkeys((owner, id) for owner, ids in wanted.items() for id in ids)
            if dropped := list(stored - pairs.keys()):
                connection.execute(near.table.delete().where(dialect.among(connection, [near, far], dropped)))
            if added := [{near.key: owner, far.key: id} for owner, id in pairs if (owner, id) not in stored]:
                connection.execute(near.table.insert(), added)

    @cached_property
    def _defers_foreign_keys(self) -> bool:
        return dialect.defers_foreign_keys(self._connection, self.shape.table)

    def _check_deferred_foreign_keys(self, identities: Sequence[Identity]) -> None:
        for key in (
            self.shape.table.foreign_key_constraints if identities and self._defers_foreign_keys else ()
        ):
            parent = key.referred_table.alias()
            exists = (
                select(1).where(*(parent.c[each.column.key] == each.parent for each in key.elements)).exists()
            )
            dangling = (
                self.records.among(identities),
                *(column.is_not(None) for column in key.columns),
                ~exists,
            )
            if self._connection.scalar(select(func.count()).select_from(self.shape.source).where(*dangling)):
                raise ValueError("This row refers to a record that does not exist.")

    @cached_property
    def codecs(self) -> dict[str, Codec]:
        found = {name: self._codec(column) for name, column in self.binding.columns.items()}
        for name, relation in self.binding.relations.items():
            if relation.through:
                found[name] = _list_codec(self._codec(relation.through.far))
        return found

    @cached_property
    def _identity_codecs(self) -> list[Codec]:
        return [self._codec(column) for column in self.records.identity]

    def _codec(self, column: Column[Any]) -> Codec:
        return codec_for(column.type, self._connection.dialect)

    def snapshots(self, identities: Sequence[Identity], fields: Sequence[str]) -> list[Sequence[Any]]:
        """Each record as the database now holds it, ready for JSON. Empty where records have no identity."""
        width = len(self.records.identity)
        rows = self.records.for_snapshots(identities, fields) if width else ()
        stored = {tuple(row[:width]): row[:] for row in rows}
        found = [stored.get(identity, ()) for identity in identities]
        codecs = [*self._identity_codecs, *(self.codecs[name] for name in fields)]
        if any(codec.dumper for codec in codecs):
            return [[codec.dump(value) for codec, value in zip(codecs, each, strict=False)] for each in found]
        return found

    def from_snapshot(self, snapshot: Sequence[Any], fields: Sequence[str]) -> Record:
        identity = tuple(
            codec.load(value) for codec, value in zip(self._identity_codecs, snapshot, strict=False)
        )
        dumped = zip(fields, snapshot[len(identity) :], strict=False)
        return Record(
            identity, {name: self.codecs[name].load(value) for name, value in dumped if name in self.codecs}
        )


def _list_codec(item: Codec) -> Codec:
    return Codec(lambda ids: [item.dump(id) for id in ids], lambda ids: [item.load(id) for id in ids])


def record_id(identity: Identity) -> Any:
    """An identity as a host thinks of it: the id itself, or a tuple for a composite one."""
    return identity[0] if len(identity) == 1 else identity or None
