"""An app's resources, each joined to its table once."""

import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Column, Engine, MetaData, Table, inspect
from sqlalchemy.exc import DBAPIError, NoSuchTableError, SAWarning

from importer.db.backends import backend_of, has_one_connection, is_transient
from importer.db.backends.facts import declared_indexes, names_domain
from importer.errors import SetupError
from importer.fields import DateTime
from importer.logs import log
from importer.resources.binder import bind
from importer.resources.binding import Binding
from importer.resources.context import Actor, Context
from importer.resources.fingerprint import Declaration, declaration_of
from importer.resources.resource import Resource
from importer.resources.scope import parts_of
from importer.targets.errors import HostFault, host_code
from importer.text import nearest


class Bindings:
    def __init__(self, resources: Mapping[str, Resource], engine: Engine, declared: MetaData) -> None:
        self._resources = resources
        self._engine = engine
        self._declared = declared
        self._reflected = MetaData()
        self._bound: dict[str, Binding] = {}
        self._declarations = WeakKeyDictionary[Binding, Declaration]()
        self._warned: set[str] = set()
        self._as_reflected: dict[Table, Any] = {}
        self._completed: set[Table] = set()
        self._has_connected = False
        self._lock = threading.Lock()

    def __call__(self, name: str, context: Context) -> Binding:
        resource = self._resources[name]
        try:
            if callable(resource.fields):
                return self._for_actor(resource, context)
            while (binding := self._bound.get(name)) is None:
                self._bind(name)
        except NoSuchTableError as missing:
            raise resource.mistake(f"the database has {no_such_table(missing, self._engine)}") from None
        return binding

    def _for_actor(self, resource: Resource, context: Context) -> Binding:
        """The fields may change at any time, so they hold only for this Actor object, in this session."""
        assert callable(resource.fields)
        held: dict[str, tuple[Actor, Binding]] = context.session.info.setdefault(self, {})
        if resource.name not in held or held[resource.name][0] is not context.actor:
            try:
                with host_code():
                    fields = resource.fields(context)
                    listed = fields if isinstance(fields, str) else list(fields)
            except (HostFault, DBAPIError) as error:
                if is_transient(error):
                    raise
                raise resource.mistake("its fields function raised an error. The log has it.") from error
            given = replace(resource, fields=listed)
            with self._lock:
                held[resource.name] = context.actor, self._made(given)
        return held[resource.name][1]

    def declaration(self, binding: Binding) -> Declaration:
        return self._declarations[binding]

    def refresh(self, name: str, context: Context) -> None:
        connection = context.session.connection()
        context.session.info.pop(self, None)
        binding = self(name, context)
        shapes = (binding.shape, *(relation.shape for relation in binding.relations.values()))
        tables = [each.table for each in shapes if each]
        for table in _written(binding):
            backend_of(connection).check_transactions(table)
        backend_of(connection).check_utc_columns(_given_utc(binding))
        seen = self._as_reflected
        if any(table in seen and seen[table] != backend_of(connection).columns(table) for table in tables):
            with self._lock:
                self._reflected, self._bound = MetaData(), {}
            context.session.info.pop(self, None)

    def check_at_start(self) -> None:
        """Raise for each mistake that can be seen now. An app must start even without its tables."""
        try:
            for name in [name for name, each in self._resources.items() if not callable(each.fields)]:
                with suppress(NoSuchTableError, DBAPIError):
                    self._bind(name)
        finally:
            if self._has_connected and not has_one_connection(self._engine):
                self._engine.dispose()  # the app may be about to fork

    def _bind(self, name: str) -> None:
        with self._lock:
            if name not in self._bound:
                self._bound[name] = self._made(self._resources[name])

    def _made(self, resource: Resource) -> Binding:
        binding = bind(resource, self._table, self._engine.dialect.name)
        if self._complete_domains(binding):
            binding = bind(resource, self._table, self._engine.dialect.name)
        self._declarations[binding] = declaration_of(binding)
        self._inspect(binding)
        return binding

    def _complete_domains(self, binding: Binding) -> bool:
        """Ask the database about domains in the host's own tables. Says whether there were any."""
        shapes = filter(None, (binding.shape, *(relation.shape for relation in binding.relations.values())))
        tables = {table for shape in shapes for table in shape.tables if any(map(names_domain, table.c))}
        if not (tables := tables - self._completed):
            return False
        self._has_connected = True
        with self._engine.connect() as connection:
            for table in tables:
                backend_of(connection).complete_domains(table)
        self._completed |= tables
        return True

    def _inspect(self, binding: Binding) -> None:
        if unseen := set(self._reflected.tables.values()) - self._as_reflected.keys():
            with self._engine.connect() as connection:
                self._as_reflected |= {table: backend_of(connection).columns(table) for table in unseen}
        if binding.resource.name not in self._warned:
            self._warn_of_loose_key(binding)
            self._warned.add(binding.resource.name)

    def _table(self, name: str) -> Table:
        if name in self._declared.tables:
            return self._declared.tables[name]
        self._has_connected = True
        return reflect(name, self._reflected, self._engine)

    def _warn_of_loose_key(self, binding: Binding) -> None:
        if not (binding.key and binding.shape):
            return
        columns = [binding.columns[name] for name in binding.key]
        table, key = columns[0].table, {column.name for column in columns}
        parts = parts_of(binding.resource.scope)
        stamps = [name for part in parts if isinstance(part, Mapping) for name in part]
        covered = key | {binding.shape.column(name, "scope").name for name in stamps}
        # A declared table is not looked up, since the app must start without its database.
        indexes, cure = declared_indexes(table), "Add one, or declare the one that the database has."
        if table.metadata is self._reflected:
            with self._engine.connect() as connection:
                indexes, cure = backend_of(connection).indexes(table), "Add one."
        stamps_unknown = any(map(callable, parts))
        if not any(
            each.unique and (each.columns <= covered or (stamps_unknown and key <= each.columns))
            for each in indexes
        ):
            log.warning(
                "Resource '%s': no unique index on %s backs its key (%s). Imports will not repeat a key, "
                "but other writers can, and large imports are slower. %s",
                binding.resource.name,
                table.name,
                ", ".join(binding.key),
                cure,
            )


def _written(binding: Binding) -> list[Table]:
    relations = binding.relations.values()
    return [
        *(binding.shape.tables if binding.shape else ()),
        *(each.shape.table for each in relations if each.lookup.create or each.lookup.fields),
        *(each.through.near.table for each in relations if each.through),
    ]


def _given_utc(binding: Binding) -> list[Column[Any]]:
    """List the columns of date-time fields that name no other zone to store their times in."""
    bindings = (binding, binding.parent.binding) if binding.parent else (binding,)
    return [
        column
        for each in bindings
        for name, column in each.columns.items()
        if isinstance(field := each.fields.get(name), DateTime) and field.stored_timezone == "UTC"
    ]


def reflect(name: str, metadata: MetaData, engine: Engine) -> Table:
    """A dot parts a schema from its table, if there is such a schema."""
    schema, _, table = name.rpartition(".")
    if schema and schema not in inspect(engine).get_schema_names():
        schema, table = "", name
    known = set(metadata.tables.values())
    with engine.connect() as connection, warnings.catch_warnings(action="ignore", category=SAWarning):
        found = Table(table, metadata, schema=schema or None, autoload_with=connection)
        for each in set(metadata.tables.values()) - known:  # with those that it refers to
            backend_of(connection).correct_types(each)
    return found


def no_such_table(missing: NoSuchTableError, engine: Engine) -> str:
    close = nearest(str(missing), inspect(engine).get_table_names(), 1)
    return f"no table '{missing}'. " + (f"Did you mean '{close[0]}'?" if close else "Create it first.")


def by_name(resources: list[Resource]) -> dict[str, Resource]:
    named: dict[str, Resource] = {}
    for resource in resources:
        if not isinstance(resource, Resource):
            raise SetupError(f"resources holds {resource!r}. Give a list of Resource objects.")
        if named.setdefault(resource.name, resource) is not resource:
            raise resource.mistake("another resource has this name. Rename one.")
    feeds: set[str] = set()
    for feed in (feed for resource in named.values() for feed in resource.feeds):
        if feed.name in feeds:
            raise feed.mistake("another feed has this name. Rename one.")
        feeds.add(feed.name)
    return named
