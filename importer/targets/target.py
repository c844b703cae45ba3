"""Create and update a resource's records, given values by field name. Nothing here commits."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, compress
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, String, func, select
from sqlalchemy.exc import DBAPIError

from importer.db.backends.base import Backend
from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message
from importer.lookups.foreign_keys import ForeignKey, declared_foreign_keys, plain_foreign_keys
from importer.resources.binding import Binding
from importer.resources.context import Context
from importer.resources.scope import as_type_of, default_maker
from importer.resources.table_shape import TableShape
from importer.targets.bulk import BulkWriter
from importer.targets.errors import NOT_CHANGED, RowRefused, host_code
from importer.targets.model import ModelWriter, has_set_listener, run_validators
from importer.targets.records import Records
from importer.targets.scoped import AMBIGUOUS_KEY, Change, Identity, Reader, comparable
from importer.targets.snapshots import Snapshots
from importer.targets.unmapped_columns import UnmappedColumns
from importer.targets.write_checks import RewrittenKeys
from importer.targets.writer import Writer

Values = dict[str, Any]

DANGLING = Message("This row refers to a record that does not exist.")
_UNKNOWN_CLASS = Message("The application has no such kind of record.")
_OTHER_TABLES = Message(
    "Records of this kind are stored in other tables, so this import cannot make or convert one."
)


class Target:
    """The model or table that a resource imports into, as one upload sees it.

    It turns fields into columns, adds defaults and the scope's values, and passes the result to a `Writer`.
    """

    def __init__(self, binding: Binding, shape: TableShape, context: Context) -> None:
        self.binding = binding
        self.shape = shape
        self.context = context
        self.records = Records(binding, shape, context)
        self.scope = self.records.scope
        self.unmapped_columns = UnmappedColumns(self.records)
        self.snapshots = Snapshots(self.records, self.unmapped_columns)
        self.rewritten_keys = RewrittenKeys(self.records)
        self._mapper = shape.mapper if binding.uses_orm else None
        self._foreign_keys: dict[tuple[str, ...], list[ForeignKey]] = {}

    @property
    def backend(self) -> Backend:
        return self.records.backend

    @cached_property
    def writer(self) -> Writer:
        scoped, finders = self.records.scoped, self.records.identity_probes
        if self._mapper:
            return ModelWriter(scoped, self._mapper, finders)
        return BulkWriter(scoped, self.records.identity, finders)

    @cached_property
    def without_filters(self) -> "Target":
        """Return a copy that also reaches records which this import moved outside the scope's filters."""
        unfiltered = copy.copy(self)
        unfiltered.records = self.records.without_filters
        vars(unfiltered).pop("writer", None)
        return unfiltered

    def foreign_keys(self, fields: Sequence[str]) -> list[ForeignKey]:
        """List the foreign keys that these fields fill directly, without a lookup."""
        if (cache_key := tuple(fields)) not in self._foreign_keys:
            self._foreign_keys[cache_key] = plain_foreign_keys(
                self.binding, self.shape, cache_key, self.stamps, self.context
            )
        return self._foreign_keys[cache_key]

    @cached_property
    def stamps(self) -> dict[Column[Any], Any]:
        """Return the values that the scope and the parameters put in every new record."""
        param_names = {
            self.shape.column(param.fills, "a parameter"): param.name
            for param, _ in self.binding.params
            if param.fills
        }
        from_params = {
            column: as_type_of(column, self.context.params.get(name)) for column, name in param_names.items()
        }
        return from_params | self.scope.stamps

    @cached_property
    def unstorable_text_tests(self) -> dict[str, Callable[[str], bool]]:
        """Return, by field, a test for text that the field's column cannot store.

        A column with a custom type has no test, because that type may encode the text.
        """
        backend, relations = self.backend, self.binding.relations
        columns = (self.binding.parent.binding.columns if self.binding.parent else {}) | self.binding.columns
        columns |= {part.name: part.column for relation in relations.values() for part in relation.parts}
        texts = {name: column for name, column in columns.items() if isinstance(column.type, String)}
        return {
            name: test for name, column in texts.items() if (test := backend.unstorable_text_test(column))
        }

    @property
    def has_validators(self) -> bool:
        return bool(self._mapper and (self._mapper.validators or self._listened_keys))

    @cached_property
    def _listened_keys(self) -> set[str]:
        """Return the key's attributes that have a `set` listener, which may rewrite their values."""
        names = {self._attributes[name] for name in self.binding.key if name in self._attributes}
        return {name for name in names if self._mapper and has_set_listener(self._mapper, name)}

    @property
    def validates_key(self) -> bool:
        """Say whether a field of the key has a validator or a listener of its own."""
        names = {self._attributes[name] for name in self.binding.key if name in self._attributes}
        return bool(self._mapper and (self._listened_keys or not names.isdisjoint(self._mapper.validators)))

    def apply_validators(self, values: Values) -> tuple[Values, dict[str, str]]:
        """Run the model's validators. Return the values that it would keep, and its complaints, by field."""
        assert self._mapper is not None
        attributes, given = self._attributes, self._stamped_attributes.copy()
        for name, value in values.items():
            if name in attributes:
                given[attributes[name]] = value
        kept, complaints = run_validators(self._mapper, given, self._listened_keys)
        validated = {name: kept[attributes[name]] if name in attributes else values[name] for name in values}
        if not complaints:
            return validated, complaints
        names = {attributes[name]: name for name in values if name in attributes}
        return validated, {names.get(attribute, ""): complaint for attribute, complaint in complaints.items()}

    @cached_property
    def _stamped_attributes(self) -> dict[str, Any]:
        return {self.shape.attribute(column): value for column, value in self.stamps.items()}

    @cached_property
    def _attributes(self) -> dict[str, str]:
        """Map each field that is not a lookup to its attribute on the model."""
        names = self.binding.columns.keys() - self.binding.relations.keys()
        return {name: self.shape.attribute(self.binding.columns[name]) for name in names}

    def create(self, rows: Sequence[Values]) -> list[Identity]:
        """Insert a record for each row, and return the identities. Every row must have the same fields."""
        names = [name for name in rows[0] if name in self.binding.columns]
        by_column: dict[Column[Any], Sequence[Any]] = {
            self.binding.columns[name]: list(map(itemgetter(name), rows)) for name in names
        }
        for name, default in self.binding.resource.defaults.items():
            if default is not None:
                column, make = self.shape.column(name, "defaults"), default_maker(default, self.context)
                file_values = by_column.get(column, [None] * len(rows))
                filled = (
                    make(row) if value is None else value
                    for row, value in zip(rows, file_values, strict=True)
                )
                with host_code():
                    by_column[column] = [as_type_of(column, value) for value in filled]
        for column in (documents := self.records.json_columns).columns(self.binding.custom):
            by_column[column] = documents.created(column, by_column.get(column, [None] * len(rows)), rows)
        by_column |= {column: [value] * len(rows) for column, value in self.stamps.items()}
        identities = self._insert(by_column)
        if len(names) < len(rows[0]):
            self._link(list(zip(identities, rows, strict=True)))
        self._check_late_foreign_keys(identities)
        self._advance_sequences(rows)
        return identities

    def _insert(self, by_column: dict[Column[Any], Sequence[Any]]) -> list[Identity]:
        key_columns, tuples = self.records.key_columns, list(zip(*by_column.values(), strict=True))
        keys = [by_column.get(column, [None] * len(tuples)) for column in key_columns]
        if (discriminator := self.shape.discriminator) is not None and discriminator in by_column:
            self._check_classes(by_column[discriminator])
        try:
            # A blank in a key must stay blank, or the same file would not find its records again.
            identities = self.writer.create(list(by_column), tuples, [*key_columns, *self.scope.stamps])
        except DBAPIError as error:
            if len(tuples) == 1:
                self.rewritten_keys.note_refusal(error, tuple([parts[0] for parts in keys]))
            raise
        self.rewritten_keys.refuse_changed_ids(identities)
        self.rewritten_keys.refuse_duplicate_keys(identities, keys)
        return identities

    def _check_classes(self, written: Iterable[Any], replaced: Iterable[Any] = ()) -> None:
        """Refuse a discriminator that the ORM could not load, or whose class has other tables."""
        assert self.shape.mapper is not None
        classes, kinds = self.shape.mapper.polymorphic_map, set(map(plain, written)) - {None}
        if classes and not kinds <= classes.keys():
            raise RowRefused(_UNKNOWN_CLASS)
        for kind in kinds.union(map(plain, replaced)) & classes.keys():
            if set(classes[kind].tables) != set(self.shape.tables):
                raise RowRefused(_OTHER_TABLES)

    def _check_change_of_class(self, changes: Sequence[Change]) -> None:
        """Check the old and the new class of each record whose discriminator changes."""
        column = self.shape.discriminator
        if column is not None and (
            moved := {id: values[column] for id, values in changes if column in values}
        ):
            stored = self.records.without_filters.by_identity(list(moved), (), [column])
            self._check_classes(moved.values(), [record.extra[0] for matches in stored for record in matches])

    def update(self, changes: Sequence[tuple[Identity, Values]]) -> list[Identity]:
        """Write the changes, and return the records' identities, which a change to a key may have altered."""
        columns, identity = self.binding.columns, self.records.identity
        by_column = [
            (id, {columns[name]: value for name, value in values.items() if name in columns})
            for id, values in changes
        ]
        self._merge_documents(changes, by_column)
        self._check_change_of_class(by_column)
        names = set(chain.from_iterable(map(itemgetter(1), changes)))
        identities = list(map(itemgetter(0), changes))
        if not set(identity).isdisjoint(map(columns.get, names)):
            identities = [tuple(map(values.get, identity, id)) for id, values in by_column]
        has_columns = list(map(itemgetter(1), by_column))
        if with_columns := list(compress(by_column, has_columns)):
            learn = self.unmapped_columns.watch(list(map(itemgetter(0), with_columns)), names)
            self.writer.update(with_columns)
            learn(written := list(compress(identities, has_columns)))
            self._check_late_foreign_keys(written)
        if self.records.links:
            self._link([(id, values) for id, (_, values) in zip(identities, changes, strict=True)])
        self._advance_sequences([values for _, values in changes])
        return identities

    def _merge_documents(self, changes: Sequence[tuple[Identity, Values]], by_column: list[Change]) -> None:
        """Add to `by_column` each JSON column's stored document, with the changed custom fields in it.

        The document is read under the row's lock, so that a key which somebody has just written is not lost.
        """
        documents, scoped = self.records.json_columns, self.records.scoped
        for column in documents.columns(self.binding.custom):
            positions = {
                comparable(id): position
                for position, (id, values) in enumerate(changes)
                if column in set(documents.columns(values))
            }
            reader = Reader(scoped.backend, [*self.records.identity, column])
            query = scoped.select(*reader.selected).with_for_update()
            stored_rows = scoped.read_among(
                query, self.records.identity_probes, [changes[position][0] for position in positions.values()]
            )
            if len(stored_rows) != len(positions):
                raise RowRefused(NOT_CHANGED if len(stored_rows) < len(positions) else AMBIGUOUS_KEY)
            for *id, stored in reader.values(stored_rows):
                position = positions[comparable(id)]
                by_column[position][1][column] = documents.written(column, stored, changes[position][1])

    def _link(self, changes: Sequence[tuple[Identity, Values]]) -> None:
        """Set the records' many-to-many links."""
        for name, links in self.records.links.items():
            if wanted := {identity[0]: values[name] or () for identity, values in changes if name in values}:
                links.set(wanted)

    @cached_property
    def sequences(self) -> dict[str, Any]:
        """Return, by field, the sequences that must be advanced past imported values.

        Otherwise the host's next insert would repeat an imported value.
        """
        backend, facts = self.backend, self.records.facts
        by_field = {
            name: backend.sequence_of(column)
            for name, column in self.binding.columns.items()
            if (column_facts := facts.get((column.table, column.name)))
            and column_facts.kind == "integer"
            and (column_facts.has_default or column.default is not None)
        }
        return {name: sequence for name, sequence in by_field.items() if sequence}

    def _advance_sequences(self, rows: Sequence[Values]) -> None:
        for name, sequence in self.sequences.items():
            if values := [value for row in rows if type(value := row.get(name)) is int]:
                self.backend.advance_sequence(sequence, values)

    @cached_property
    def _has_late_foreign_keys(self) -> bool:
        return bool(self.records.identity) and self.backend.checks_foreign_keys_late(self.shape.table)

    def _check_late_foreign_keys(self, identities: Sequence[Identity]) -> None:
        """Raise RowRefused for a deferred foreign key that the database would check only at the commit."""
        if self._has_late_foreign_keys:
            self.check_foreign_keys(identities)

    def check_foreign_keys(self, identities: Sequence[Identity]) -> None:
        """Raise RowRefused if one of these records refers to a record that does not exist."""
        scoped = self.records.without_filters.scoped
        for key in declared_foreign_keys(self.shape):
            parent = key.referred_table.alias()
            exists = (
                select(1)
                .where(*(parent.c[element.column.key] == element.parent for element in key.elements))
                .exists()
            )
            dangling = scoped.select(func.count()).where(
                *(column.is_not(None) for column in key.columns), ~exists
            )
            if any(
                count for (count,) in scoped.read_among(dangling, self.records.identity_probes, identities)
            ):
                raise RowRefused(DANGLING)
