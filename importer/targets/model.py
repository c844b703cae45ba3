"""Write through the ORM, so that the host's validators, events and column types run."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, cast

from sqlalchemy import Column, Select, event, func, null
from sqlalchemy.exc import DataError, SAWarning
from sqlalchemy.orm import MANYTOONE, Mapper, load_only
from sqlalchemy.orm.attributes import instance_state, set_committed_value
from sqlalchemy.orm.exc import FlushError, StaleDataError

from importer.db.backends.lists import Columns, Tuples
from importer.db.backends.stored_values import Stored, plain
from importer.i18n.messages import Message
from importer.resources.table_shape import has_default, is_autoincrement
from importer.targets.errors import NOT_CHANGED, NOT_DELETED, NOT_STORED, RowRefused, host_code
from importer.targets.scoped import Change, Identity, Scoped, comparable
from importer.targets.soft_deletes import HIDDEN, load_hidden
from importer.targets.writer import Writer

_CASCADES = Message("Deleting it would delete other records with it.")
# A flush goes over its instances many times, which is quicker while they fit in the processor's cache.
_INSTANCES_PER_FLUSH = 1000


class ModelWriter(Writer):
    """Writes by creating and loading instances of the host's model, and flushing the session."""

    def __init__(self, scoped: Scoped, mapper: Mapper[Any], finders: Columns) -> None:
        self._scoped = scoped
        self._shape = scoped.shape
        self._session = scoped.session
        self._mapper = mapper
        self._finders = finders
        self._build = builder_for(mapper)
        self._times = SessionTimes(scoped)

    @cached_property
    def _ids_rise(self) -> bool:
        """Say whether generated ids rise. The ORM assumes so when it assigns a batch's ids to instances."""
        counted = filter(is_autoincrement, self._shape.primary_key)
        return all(map(self._scoped.backend.ids_rise, counted))

    def create(
        self, columns: Sequence[Column[Any]], tuples: Tuples, kept_blank: Collection[Column[Any]]
    ) -> list[Identity]:
        with self._times.rows(columns, tuples) as local:
            return self._times.as_instants(self._shape.primary_key, self._create(columns, local, kept_blank))

    def _create(
        self, columns: Sequence[Column[Any]], tuples: Tuples, kept_blank: Collection[Column[Any]]
    ) -> list[Identity]:
        names = [self._shape.attribute(column) for column in columns]
        nulled = [self._shape.attribute(column) for column in kept_blank if has_default(column)]
        step = _INSTANCES_PER_FLUSH if self._ids_rise else 1
        identities: list[Identity] = []
        with self._counting_inserts() as counts:
            for start in range(0, len(tuples), step):
                identities += self._add_and_flush(names, tuples[start : start + step], nulled)
        stored = self._count(identities) if None in counts else sum(filter(None, counts))
        if stored < len(tuples):
            raise RowRefused(NOT_STORED)
        return identities

    def _add_and_flush(self, names: Sequence[str], tuples: Tuples, nulled: Sequence[str]) -> list[Identity]:
        """Insert an instance for each tuple. A blank in a `nulled` attribute does not take its default."""
        instances = []
        with host_code():
            for values in tuples:
                filled = {name: value for name, value in zip(names, values, strict=True) if value is not None}
                instances.append(instance := self._build(filled))
                if nulled:
                    instance.__dict__.update({name: null() for name in nulled if name not in filled})
            self._session.add_all(instances)
        self._assign_ids(instances)
        self._flush(NOT_STORED)
        return [instance_state(instance).identity or self._identity_of(instance) for instance in instances]

    def _assign_ids(self, instances: Sequence[Any]) -> None:
        """Give new instances the ids that the database is about to generate, if it can foretell them.

        The ORM then inserts them together. On SQLite it would otherwise send an INSERT for each, to learn its
        id. Nothing is done if any of the host's code could see an id too early, or insert a record in
        between.
        """
        column, *others = self._mapper.primary_key
        name, session = self._mapper.get_property_by_column(column).key, self._session
        is_observed = session.dispatch.before_flush or any(
            mapper.dispatch.before_insert or mapper.dispatch.after_insert
            for mapper in self._mapper.self_and_descendants
        )
        if others or is_observed or len(session.new) != len(instances):
            return
        if all(instance.__dict__.get(name) is None for instance in instances):
            for instance, id in zip(
                instances, self._scoped.backend.next_ids(column, len(instances)), strict=False
            ):
                instance.__dict__[name] = id

    @contextmanager
    def _counting_inserts(self) -> Iterator[list[int | None]]:
        """Collect each INSERT's row count, because the ORM does not check whether a trigger dropped a row.

        A count is None where the driver does not report it.
        """
        counts: list[int | None] = []

        def count(_: Any, cursor: Any, statement: Any, parameters: Any, context: Any, many: Any) -> None:
            if context.isinsert and context.compiled.statement.table is self._shape.table:
                counts.append(cursor.rowcount if cursor.rowcount > 0 or not cursor.description else None)

        connection = self._session.connection()
        event.listen(connection, "after_cursor_execute", count)
        try:
            yield counts
        finally:
            event.remove(connection, "after_cursor_execute", count)

    def _count(self, identities: Sequence[Identity]) -> int:
        scoped = self._scoped.without_filters()
        return sum(
            count for (count,) in scoped.read_among(scoped.select(func.count()), self._finders, identities)
        )

    def _flush(self, refusal: str) -> None:
        """Flush the session. Raise RowRefused with `refusal` if the database skipped a row."""
        with host_code(), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "DELETE statement on|Identity map already|New instance", SAWarning
            )
            try:
                self._session.flush()
            except (StaleDataError, FlushError) as error:
                raise RowRefused(refusal) from error

    def update(self, changes: Sequence[Change]) -> None:
        with self._times.changes(changes) as local:
            self._update(local)

    def _update(self, changes: Sequence[Change]) -> None:
        instances, hidden = self._load([identity for identity, _ in changes])
        names = {column: name for name, column in self._shape.columns.items()}
        exact: list[tuple[Any, dict[Column[Any], Any]]] = []
        for instance, (_, values) in zip(instances, changes, strict=True):
            for column, value in values.items():
                if type(value := plain(value)) is not Stored:
                    is_cleared_json = value is None and column.type.should_evaluate_none
                    with host_code():
                        setattr(instance, names[column], null() if is_cleared_json else value)
            if stored := {column: value for column, value in values.items() if type(value) is Stored}:
                exact.append((instance, stored))
        self._flush(NOT_CHANGED)
        # A record that the host hides, as a soft delete does, takes only a change that brings it back.
        if hidden and len(self._find([self._identity_of(instance) for instance in hidden])) < len(hidden):
            raise RowRefused(HIDDEN)
        # The model was given the nearest Python value of each Stored. Now write the exact value.
        put_back = [(self._identity_of(instance), stored) for instance, stored in exact]
        self._scoped.without_filters().update(self._finders, put_back)

    def delete(self, identities: Sequence[Identity]) -> None:
        with self._times.rows(self._shape.primary_key, identities) as local:
            self._delete(list(map(tuple, local)))

    def _delete(self, identities: Sequence[Identity]) -> None:
        instances, _ = self._load(identities)
        with host_code(), self._session.no_autoflush:
            for instance in instances:
                self._session.delete(instance)
        if len(self._session.deleted) > len(instances):
            raise RowRefused(_CASCADES)
        self._flush(NOT_DELETED)
        if self._find(identities):  # the ORM only warns when a DELETE touches no row
            raise RowRefused(NOT_DELETED)

    def _identity_of(self, instance: Any) -> Identity:
        return tuple(self._mapper.primary_key_from_instance(instance))

    def _load(self, identities: Sequence[Identity]) -> tuple[list[Any], list[Any]]:
        """Return each record's instance, and separately the instances that the host's queries hide."""
        exact = {self._identity_of(instance): instance for instance in self._find(identities)}
        shown = set(map(comparable, exact))
        unseen = [identity for identity in identities if comparable(identity) not in shown]
        hidden = load_hidden(self._scoped, self._finders, unseen)
        exact |= {self._identity_of(instance): instance for instance in hidden}
        by_comparable = {comparable(identity): instance for identity, instance in exact.items()}
        try:
            return [
                exact[identity] if identity in exact else by_comparable[comparable(identity)]
                for identity in identities
            ], hidden
        except KeyError:
            raise RowRefused(HIDDEN) from None

    def _find(self, identities: Sequence[Identity]) -> list[Any]:
        def run(query: Select[Any]) -> list[Any]:
            return [
                instance
                for condition in conditions
                for instance in self._session.scalars(query.where(condition)).unique()
            ]

        conditions = list(self._scoped.backend.matching(self._finders, identities))
        query = self._scoped.instances().execution_options(populate_existing=True)
        with host_code():
            try:
                return run(query)
            except (ValueError, LookupError, TypeError, DataError):
                # A record holds a value that its column's type cannot read. Load only the ids, so that
                # other columns are read only if the model's code touches them.
                ids = [
                    getattr(self._mapper.class_, self._shape.attribute(column))
                    for column in self._shape.primary_key
                ]
                return run(query.options(load_only(*ids)))


def builder_for(mapper: Mapper[Any]) -> Callable[[dict[str, Any]], Any]:
    """Return a function that makes an instance from values by attribute.

    The constructor is given the values that it accepts, and the rest are set afterwards.
    """
    model = mapper.class_
    parameters = list(
        inspect.signature(mapper.class_manager.original_init or model.__init__).parameters.values()
    )[1:]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    named = {
        parameter.name: parameter
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    required = {name: None for name, parameter in named.items() if parameter.default is parameter.empty}
    foreign_keys = {
        relationship.key: {
            name for name, column in mapper.columns.items() if column in relationship.local_columns
        }
        for relationship in mapper.relationships
        if relationship.direction is MANYTOONE
    }

    def build(values: dict[str, Any]) -> Any:
        passed = values if takes_any else {name: value for name, value in values.items() if name in named}
        instance = model(**(required | passed if required else passed))
        state = instance.__dict__
        if not (takes_any and state.keys() >= values.keys()):
            for name in values:
                if name not in passed or name not in state:
                    setattr(instance, name, values[name])
        # A relationship that the constructor set, even to None, would overwrite our foreign key at the flush.
        for name, columns in foreign_keys.items():
            if name in state and not columns.isdisjoint(values):
                setattr(instance, name, None)
                set_committed_value(instance, name, None)
        return instance

    return build


def has_set_listener(mapper: Mapper[Any], name: str) -> bool:
    """Say whether the attribute has a listener for its `set` event, besides a @validates method."""
    mapper.registry.configure(cascade=True)  # until then, its attributes cannot be set
    return len(mapper.class_manager[name].dispatch.set) > (name in mapper.validators)


def run_validators(
    mapper: Mapper[Any], values: dict[str, Any], listened: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """Run the model's @validates methods. Return the resulting values and the complaints, by attribute.

    The methods are called directly on a throwaway instance, so nothing joins the session. No event fires,
    except the `set` event of the `listened` attributes, which may rewrite a value just as a validator does.
    """
    instance = mapper.class_manager.new_instance()
    complaints, state, validators = {}, instance.__dict__, mapper.validators
    for name, value in values.items():
        if (name in validators or name in listened) and value is not None:
            try:
                if name in listened:
                    setattr(instance, name, value)
                    value = state[name]
                else:
                    validator, options = cast("tuple[Any, Any]", validators[name])
                    value = validator(
                        instance, name, value, *([False] if options.get("include_removes") else [])
                    )
            except ValueError as error:
                complaints[name] = str(error) or Message("This value is not accepted.")
            except Exception:  # the validator needs a real instance, which the import will give it
                pass
        state[name] = value
    return state, complaints


class SessionTimes:
    """Converts between instants and the local times that a model holds for a MySQL TIMESTAMP column."""

    def __init__(self, scoped: Scoped) -> None:
        self._scoped = scoped
        # The instant behind each local time of the last batch. A local time alone may be ambiguous.
        self._instants: dict[datetime, datetime] = {}

    @contextmanager
    def rows(self, columns: Columns, tuples: Tuples) -> Iterator[Tuples]:
        """Yield the tuples in local time, to be written inside the block."""
        backend = self._scoped.backend
        with backend.in_session_zone(columns, tuples) as local:
            self._instants = {
                converted[position]: original[position]
                for position in backend.session_zone_positions(columns)
                for original, converted in zip(tuples, local, strict=True)
                if original[position] is not converted[position]
            }
            yield local

    @contextmanager
    def changes(self, changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
        """Yield the changes in local time, to be made inside the block."""
        shape = self._scoped.shape
        columns = [column for table in shape.tables for column in table.c]
        zoned = [columns[position] for position in self._scoped.backend.session_zone_positions(columns)]
        if not zoned:
            yield changes
            return
        width = len(shape.primary_key)
        tuples = [(*identity, *map(values.get, zoned)) for identity, values in changes]
        with self.rows([*shape.primary_key, *zoned], tuples) as local:
            converted = []
            for row, (_, values) in zip(local, changes, strict=True):
                times = dict(zip(zoned, row[width:], strict=True))
                converted.append(
                    (tuple(row[:width]), {column: times.get(column, values[column]) for column in values})
                )
            yield converted

    def as_instants(self, columns: Columns, tuples: list[Identity]) -> list[Identity]:
        """Turn the local times in tuples that came from a model's instances back into instants."""
        backend = self._scoped.backend
        if not (positions := backend.session_zone_positions(columns)):
            return tuples

        def instant(value: Any) -> Any:
            return self._instants.get(value) or backend.as_instant(value)

        return [
            tuple(
                instant(value) if position in positions else value for position, value in enumerate(identity)
            )
            for identity in tuples
        ]
