"""Hold an app's resources, and bind each to its table once."""

import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Column, Engine, MetaData, Table, inspect
from sqlalchemy.exc import DBAPIError, NoSuchTableError, SAWarning

from importer.bundles.declaration import Bundle
from importer.bundles.order import bind_bundle
from importer.db.backends import backend_of, has_one_connection, is_transient
from importer.db.backends.facts import names_domain
from importer.errors import SetupError
from importer.fields import DateTime, Field
from importer.resources.binder import bind
from importer.resources.binding import Binding
from importer.resources.context import Actor, Context
from importer.resources.fingerprint import Declaration, declaration_of
from importer.resources.resource import Inferred, Resource
from importer.sync.checks import check_tables
from importer.targets.errors import HostFault, host_code
from importer.text import closest_spellings


def _is_declared_sensitive(field: Field | Inferred | str) -> bool:
    if isinstance(field, Inferred):
        return bool(field.options.get("sensitive"))
    return not isinstance(field, str) and field.sensitive


class Bindings:
    """A cache of an app's bindings and their fingerprints. Call it to get a resource's binding."""

    def __init__(self, resources: Mapping[str, Resource], engine: Engine, declared: MetaData) -> None:
        self._resources = resources
        self._engine = engine
        self._declared_metadata = declared
        self._reflected_metadata = MetaData()
        self._bound: dict[str, Binding] = {}
        self._with_sensitive_fields = [
            name
            for name, resource in resources.items()
            if not callable(resource.fields) and any(map(_is_declared_sensitive, resource.fields))
        ]
        self._declarations = WeakKeyDictionary[Binding, Declaration]()
        self._columns_when_reflected: dict[Table, Any] = {}
        self._tables_with_domains_read: set[Table] = set()
        self._has_connected = False
        self._lock = threading.Lock()

    def __call__(self, name: str, context: Context) -> Binding:
        resource = self._resources[name]
        if isinstance(resource, Bundle):
            return bind_bundle(resource, {part: self(own, context) for part, own in resource.parts.items()})
        for other in self._with_sensitive_fields:  # binding marks their columns, which this one may refer to
            if other not in self._bound and other != name:
                with suppress(NoSuchTableError):
                    self._bind(other)
        try:
            if callable(resource.fields):
                return self._for_actor(resource, context)
            while (binding := self._bound.get(name)) is None:
                self._bind(name)
        except NoSuchTableError as missing:
            raise resource.setup_error(f"the database has {no_such_table(missing, self._engine)}") from None
        return binding

    def _for_actor(self, resource: Resource, context: Context) -> Binding:
        """Bind a resource whose `fields` is a function.

        The function's result may change at any time, so it is cached only for this Actor object, in this
        session.
        """
        cached: dict[str, tuple[Actor, Binding]] = context.session.info.setdefault(self, {})
        if resource.name not in cached or cached[resource.name][0] is not context.actor:
            with_fields = with_fields_for(resource, context)
            with self._lock:
                cached[resource.name] = context.actor, self._make_binding(with_fields)
        return cached[resource.name][1]

    def declaration(self, binding: Binding) -> Declaration:
        """Return the fingerprint of a binding that this cache made."""
        return self._declarations[binding]

    def refresh(self, name: str, context: Context) -> None:
        """Check that the resource's tables are safe to write. Drop the cache if their columns changed."""
        connection = context.session.connection()
        context.session.info.pop(self, None)
        binding = self(name, context)
        for part in binding.parts.values():
            self.refresh(part.resource.name, context)
        shapes = (binding.shape, *(relation.shape for relation in binding.relations.values()))
        tables = [shape.table for shape in shapes if shape]
        for table in _written_tables(binding):
            backend_of(connection).check_transactions(table)
        backend_of(connection).check_utc_columns(_utc_columns(binding))
        check_tables(binding, connection)
        known = self._columns_when_reflected
        if any(table in known and known[table] != backend_of(connection).columns(table) for table in tables):
            with self._lock:
                self._reflected_metadata, self._bound = MetaData(), {}
            context.session.info.pop(self, None)

    def check_at_start(self) -> None:
        """Raise SetupError for a mistake that can be seen now. An app must start even without its tables."""
        try:
            for name in [name for name, resource in self._resources.items() if not callable(resource.fields)]:
                with suppress(NoSuchTableError, DBAPIError):
                    if not isinstance(self._resources[name], Bundle):
                        self._bind(name)
            for bundle in self._resources.values():
                if isinstance(bundle, Bundle) and self._bound.keys() >= set(bundle.parts.values()):
                    bind_bundle(bundle, {part: self._bound[name] for part, name in bundle.parts.items()})
        finally:
            if self._has_connected and not has_one_connection(self._engine):
                self._engine.dispose()  # the app may be about to fork

    def _bind(self, name: str) -> None:
        with self._lock:
            if name not in self._bound:
                self._bound[name] = self._make_binding(self._resources[name])

    def _make_binding(self, resource: Resource) -> Binding:
        binding = bind(resource, self._table, self._engine.dialect.name)
        if self._complete_domains(binding):
            binding = bind(resource, self._table, self._engine.dialect.name)
        self._declarations[binding] = declaration_of(binding)
        self._inspect_tables(binding)
        return binding

    def _complete_domains(self, binding: Binding) -> bool:
        """Ask the database about the SQL domains in the host's tables. Return whether any were new."""
        shapes = filter(None, (binding.shape, *(relation.shape for relation in binding.relations.values())))
        tables = {table for shape in shapes for table in shape.tables if any(map(names_domain, table.c))}
        if not (tables := tables - self._tables_with_domains_read):
            return False
        self._has_connected = True
        with self._engine.connect() as connection:
            for table in tables:
                backend_of(connection).complete_domains(table)
        self._tables_with_domains_read |= tables
        return True

    def _inspect_tables(self, binding: Binding) -> None:
        """Check the table that a sync deletes from, and record newly reflected columns for `refresh`."""
        is_reflected = binding.shape and binding.shape.table.metadata is self._reflected_metadata
        if binding.missing and binding.missing.delete and is_reflected:
            with self._engine.connect() as connection:
                check_tables(binding, connection)
        if unseen := set(self._reflected_metadata.tables.values()) - self._columns_when_reflected.keys():
            with self._engine.connect() as connection:
                self._columns_when_reflected |= {
                    table: backend_of(connection).columns(table) for table in unseen
                }

    def _table(self, name: str) -> Table:
        if name in self._declared_metadata.tables:
            return self._declared_metadata.tables[name]
        self._has_connected = True
        return reflect(name, self._reflected_metadata, self._engine)


def with_fields_for(resource: Resource, context: Context) -> Resource:
    """Call a resource's `fields` function, and return the resource with the list that it gives."""
    assert callable(resource.fields)
    try:
        with host_code():
            fields = resource.fields(context)
            listed = fields if isinstance(fields, str) else list(fields)
    except (HostFault, DBAPIError) as error:
        if is_transient(error):
            raise
        raise resource.setup_error("its fields function raised an error. The log has it.") from error
    return replace(resource, fields=listed)


def _written_tables(binding: Binding) -> list[Table]:
    relations = binding.relations.values()
    return [
        *(binding.shape.tables if binding.shape else ()),
        *(relation.shape.table for relation in relations if relation.lookup.create or relation.lookup.fields),
        *(relation.through.near.table for relation in relations if relation.through),
    ]


def _utc_columns(binding: Binding) -> list[Column[Any]]:
    """List the columns of date-time fields that name no other zone to store their times in."""
    bindings = (binding, binding.parent.binding) if binding.parent else (binding,)
    return [
        column
        for bound in bindings
        for name, column in bound.columns.items()
        if isinstance(field := bound.fields.get(name), DateTime) and field.stored_timezone == "UTC"
    ]


def reflect(name: str, metadata: MetaData, engine: Engine) -> Table:
    """Load a table's definition from the database. In "a.b", "a" is a schema if such a schema exists."""
    schema, _, table = name.rpartition(".")
    if schema and schema not in inspect(engine).get_schema_names():
        schema, table = "", name
    known = set(metadata.tables.values())
    with engine.connect() as connection, warnings.catch_warnings(action="ignore", category=SAWarning):
        reflected = Table(table, metadata, schema=schema or None, autoload_with=connection)
        for new_table in set(metadata.tables.values()) - known:  # including the tables that it refers to
            backend_of(connection).correct_types(new_table)
    return reflected


def no_such_table(missing: NoSuchTableError, engine: Engine) -> str:
    """Return the end of a message about a missing table, with the nearest name as a suggestion."""
    close = closest_spellings(str(missing), inspect(engine).get_table_names(), 1)
    return f"no table '{missing}'. " + (f"Did you mean '{close[0]}'?" if close else "Create it first.")


def index_resources(resources: list[Resource]) -> dict[str, Resource]:
    """Index resources by name. Raise SetupError if two resources, or two feeds, share a name."""
    named: dict[str, Resource] = {}
    for resource in resources:
        if not isinstance(resource, Resource):
            raise SetupError(f"resources holds {resource!r}. Give a list of Resource objects.")
        if named.setdefault(resource.name, resource) is not resource:
            raise resource.setup_error("another resource has this name. Rename one.")
    named |= {name: one.with_parts(named) for name, one in named.items() if isinstance(one, Bundle)}
    feeds: set[str] = set()
    for feed in (feed for resource in named.values() for feed in resource.feeds):
        if feed.name in feeds:
            raise feed.mistake("another feed has this name. Rename one.")
        feeds.add(feed.name)
    return named
