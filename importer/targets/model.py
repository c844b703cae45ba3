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
from sqlalchemy.orm.attributes import set_committed_value
from sqlalchemy.orm.exc import FlushError, StaleDataError

from importer.db.backends.lists import Columns, Tuples
from importer.db.backends.stored_values import Stored, plain
from importer.i18n.messages import Message
from importer.resources.table_shape import counts_up, has_default
from importer.targets.errors import NOT_CHANGED, NOT_DELETED, PASSED_OVER, RowRefused, host_code
from importer.targets.scoped import Change, Identity, Scoped, comparable
from importer.targets.soft_deletes import HIDDEN, load_hidden
from importer.targets.writer import Writer

_CASCADES = Message("Deleting it would delete other records with it.")


class ModelWriter(Writer):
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
        """The ORM gives a batch's instances their ids in rising order, whichever row has which."""
        counted = filter(counts_up, self._shape.primary_key)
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
        instances = []
        with host_code():
            for values in tuples:
                given = {name: value for name, value in zip(names, values, strict=True) if value is not None}
                instances.append(instance := self._build(given))
                instance.__dict__.update({name: null() for name in nulled if name not in given})
        batches = [instances] if self._ids_rise else [[instance] for instance in instances]
        with self._counting_inserts() as counts:
            for batch in batches:
                with host_code():
                    self._session.add_all(batch)
                self._flush(PASSED_OVER)
        identities = [self._identity_of(instance) for instance in instances]
        stored = self._count(identities) if None in counts else sum(filter(None, counts))
        if stored < len(instances):
            raise RowRefused(PASSED_OVER)
        return identities

    @contextmanager
    def _counting_inserts(self) -> Iterator[list[int | None]]:
        """The ORM does not look whether a trigger dropped a row. None is a count that the driver lacks."""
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
        ours = self._scoped.without_filters()
        return sum(
            count for (count,) in ours.read_among(ours.select(func.count()), self._finders, identities)
        )

    def _flush(self, passed_over: str) -> None:
        with host_code(), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "DELETE statement on|Identity map already|New instance", SAWarning
            )
            try:
                self._session.flush()
            except (StaleDataError, FlushError) as error:
                raise RowRefused(passed_over) from error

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
        if hidden and len(self._find([self._identity_of(each) for each in hidden])) < len(hidden):
            raise RowRefused(HIDDEN)
        # The model has seen the nearest value that Python has. The column gets the very one.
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
        if self._find(identities):  # of a DELETE that touched no row, the ORM only warns
            raise RowRefused(NOT_DELETED)

    def _identity_of(self, instance: Any) -> Identity:
        return tuple(self._mapper.primary_key_from_instance(instance))

    def _load(self, identities: Sequence[Identity]) -> tuple[list[Any], list[Any]]:
        """Give each record's instance, and those of them that the host hides from its own queries."""
        exact = {self._identity_of(each): each for each in self._find(identities)}
        shown = set(map(comparable, exact))
        unseen = [identity for identity in identities if comparable(identity) not in shown]
        hidden = load_hidden(self._scoped, self._finders, unseen)
        exact |= {self._identity_of(each): each for each in hidden}
        found = {comparable(identity): each for identity, each in exact.items()}
        try:
            return [exact[each] if each in exact else found[comparable(each)] for each in identities], hidden
        except KeyError:
            raise RowRefused(HIDDEN) from None

    def _find(self, identities: Sequence[Identity]) -> list[Any]:
        def run(query: Select[Any]) -> list[Any]:
            return [
                each
                for condition in conditions
                for each in self._session.scalars(query.where(condition)).unique()
            ]

        conditions = list(self._scoped.backend.matching(self._finders, identities))
        query = self._scoped.instances().execution_options(populate_existing=True)
        with host_code():
            try:
                return run(query)
            except (ValueError, LookupError, TypeError, DataError):
                # One holds what its column's type cannot read. Load only what the model's code touches.
                ids = [
                    getattr(self._mapper.class_, self._shape.attribute(each))
                    for each in self._shape.primary_key
                ]
                return run(query.options(load_only(*ids)))


def builder_for(mapper: Mapper[Any]) -> Callable[[dict[str, Any]], Any]:
    """Makes instances: the constructor is given what it accepts, and the rest is set afterwards."""
    model = mapper.class_
    parameters = list(
        inspect.signature(mapper.class_manager.original_init or model.__init__).parameters.values()
    )[1:]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    named = {
        each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
    needed = {name: None for name, each in named.items() if each.default is each.empty}
    pointers = {
        relationship.key: {
            name for name, column in mapper.columns.items() if column in relationship.local_columns
        }
        for relationship in mapper.relationships
        if relationship.direction is MANYTOONE
    }

    def build(values: dict[str, Any]) -> Any:
        passed = values if takes_any else {name: value for name, value in values.items() if name in named}
        instance = model(**needed | passed)
        held = instance.__dict__
        for name in values:
            if name not in passed or name not in held:
                setattr(instance, name, values[name])
        # What the constructor put in a relationship, even None, would overwrite our foreign key at the flush.
        for name in pointers.keys() & held.keys():
            if not pointers[name].isdisjoint(values):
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
    """What the model's @validates methods make of the values, and their complaints, by attribute.

    They are called directly on a throwaway instance, so nothing joins the session. No event fires, except the
    `set` event of the `listened` attributes, which may rewrite a value just as a validator does.
    """
    instance = mapper.class_manager.new_instance()
    complaints = {}
    for name, value in values.items():
        if value is not None and (name in listened or name in mapper.validators):
            try:
                if name in listened:
                    setattr(instance, name, value)
                    value = instance.__dict__[name]
                else:
                    validator, options = cast("tuple[Any, Any]", mapper.validators[name])
                    value = validator(
                        instance, name, value, *([False] if options.get("include_removes") else [])
                    )
            except ValueError as error:
                complaints[name] = str(error) or Message("This value is not accepted.")
            except Exception:  # it needs more than a throwaway has: the import will run it for real
                pass
        instance.__dict__[name] = value
    return {name: instance.__dict__[name] for name in values}, complaints


class SessionTimes:
    """Hands a model the local times that it would read itself, and turns them back into instants."""

    def __init__(self, scoped: Scoped) -> None:
        self._scoped = scoped
        self._instants: dict[datetime, datetime] = {}  # of the latest local times, which may be ambiguous

    @contextmanager
    def rows(self, columns: Columns, tuples: Tuples) -> Iterator[Tuples]:
        """Give the tuples in local time, to be written inside the block."""
        backend = self._scoped.backend
        with backend.in_session_zone(columns, tuples) as local:
            self._instants = {
                converted[at]: given[at]
                for at in backend.session_zone_positions(columns)
                for given, converted in zip(tuples, local, strict=True)
                if given[at] is not converted[at]
            }
            yield local

    @contextmanager
    def changes(self, changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
        """Give the changes in local time, to be made inside the block."""
        shape = self._scoped.shape
        columns = [column for table in shape.tables for column in table.c]
        zoned = [columns[at] for at in self._scoped.backend.session_zone_positions(columns)]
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
                    (tuple(row[:width]), {each: times.get(each, values[each]) for each in values})
                )
            yield converted

    def as_instants(self, columns: Columns, tuples: list[Identity]) -> list[Identity]:
        """Give the tuples, which a model's instances held, with their local times as instants."""
        backend = self._scoped.backend
        if not (positions := backend.session_zone_positions(columns)):
            return tuples

        def instant(value: Any) -> Any:
            return self._instants.get(value) or backend.as_instant(value)

        return [
            tuple(instant(value) if at in positions else value for at, value in enumerate(each))
            for each in tuples
        ]
