"""Find what would hurt in production, for `importer check` and `importer upgrade`. Nothing here writes."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Literal, NamedTuple

from sqlalchemy import Table
from sqlalchemy.exc import DBAPIError

from importer.db import migrate
from importer.db.backends import backend_of
from importer.db.backends.missing_tables import missing_table_message
from importer.errors import SetupError
from importer.feeds.sources import Unreachable, source_at
from importer.lookups.inherited_scope import loses_fixed_filter
from importer.monitoring import queries
from importer.mount import Mount
from importer.notifications.queries import FAILED
from importer.resources.binding import Binding
from importer.resources.context import Actor
from importer.resources.scope import scope_parts
from importer.services import Services
from importer.undo.missing_indexes import missing_for_resources

_LONGEST_HEALTHY_WAIT = 600  # seconds
_NOBODY = Actor(None, "")


class Finding(NamedTuple):
    """Something that an operator should mend. An error stops imports; a warning slows or endangers them."""

    level: Literal["error", "warning"]
    code: str
    message: str


def check_installation(mounted: Mount) -> list[Finding]:
    """Run every check, and list the errors first."""
    findings = [*_check_database(mounted), *_check_runner(mounted), *_check_feeds(mounted.services)]
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.level != "error")


def _check_database(mounted: Mount) -> Iterator[Finding]:
    services = mounted.services
    try:
        if migrate.is_upgraded(services.connection):
            yield from _check_backlog(services)
        else:
            message = f"The importer's tables are missing or out of date. Run '{mounted.command} upgrade'."
            yield Finding("error", "pending_migration", message)
        yield from _check_resources(services)
        yield from _check_secret_key(mounted)
        yield from resource_warnings(services)
    except SetupError as error:  # the server is too old
        yield Finding("error", "database", str(error))
    except DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        yield Finding("error", "database", f"Cannot use the database: {cause}")
    finally:
        services.session().rollback()  # a feed's source may keep us waiting


def _check_backlog(services: Services) -> Iterator[Finding]:
    if (seconds := queries.longest_wait(services.connection)) > _LONGEST_HEALTHY_WAIT:
        message = (
            f"An upload has waited {seconds // 60:,.0f} minutes for a worker. Look at the workers' logs."
        )
        yield Finding("error", "stalled", message)
    for (kind, state), count in sorted(queries.undelivered_notifications(services.connection).items()):
        if state == FAILED:
            message = f"{count:,} {kind}{'s' * (count != 1)} could not be delivered. The log says why."
            yield Finding("warning", "undelivered", message)


def _check_resources(services: Services) -> Iterator[Finding]:
    """Compare each resource with the database."""
    for name, resource in services.resources.items():
        try:
            if not callable(resource.fields):  # such a function may well need a real user
                services.refresh_binding(name, _NOBODY)
        except SetupError as error:
            yield Finding("error", "resource", str(error))
    for name, binding in _bindings(services):
        shapes = [binding.shape, *(relation.shape for relation in binding.relations.values())]
        tables = [table for shape in shapes if shape for table in shape.tables]
        tables += [relation.through.near.table for relation in binding.relations.values() if relation.through]
        for table in tables:
            if lack := _describe_lack(services, binding, table):
                yield Finding("error", "resource", f"Resource '{name}': {lack}")


def _describe_lack(services: Services, binding: Binding, table: Table) -> str | None:
    """Say so if the database lacks a table that the host declares, or a column that a field fills."""
    stored = {column.name.lower() for column in backend_of(services.connection).columns(table)}
    if not stored:
        return missing_table_message(table.name)
    filled = [column.name for column in binding.columns.values() if column.table is table]
    if lacking := [name for name in filled if name.lower() not in stored]:
        return f"The table {table.name} has no column {', '.join(lacking)}. Run your own migrations."
    return None


def _check_secret_key(mounted: Mount) -> Iterator[Finding]:
    # The standalone app makes a key of its own when it needs one.
    if mounted.is_standalone or any(mounted.services.secret_keys()):
        return
    for name, binding in _bindings(mounted.services):
        if any(field.sensitive for field in binding.fields.values()):
            message = f"Resource '{name}' has a sensitive field, which needs the app's SECRET_KEY. Set it."
            yield Finding("error", "secret_key", message)


def _bindings(services: Services) -> Iterator[tuple[str, Binding]]:
    """Yield the resources that can be bound without a user, and their parents, each with a name to show."""
    for name in services.resources:
        try:
            binding = services.binding_for_actor(name, _NOBODY)
        except (SetupError, DBAPIError):  # `_check_resources` reports it
            services.session().rollback()
            continue
        yield name, binding
        if binding.parent:
            yield name, binding.parent.binding


def resource_warnings(services: Services) -> Iterator[Finding]:
    """Find the missing indexes and scopes that the resources would work better with."""
    for name, binding in _bindings(services):
        if (table := _table_without_unique_key(services, binding)) is not None:
            message = (
                f"Resource '{name}': no unique index on {table.name} backs its key "
                f"({', '.join(binding.key)}). Imports will not repeat a key, but other writers can, and "
                "large imports are slower. Add one."
            )
            yield Finding("warning", "no_unique_index", message)
        for lookup, relation in binding.relations.items():
            if loses_fixed_filter(binding.resource.scope, binding.shape, relation):
                message = (
                    f"Resource '{name}': lookup '{lookup}' cannot take over a fixed filter of the resource's "
                    f"scope, which is not on columns that {relation.shape.table.name} has too. "
                    "Give the lookup a scope of its own, or scope={} if that is meant."
                )
                yield Finding("warning", "lookup_scope", message)
    for index, deleted_from in missing_for_resources(services).items():
        message = (
            f"{index.reference.table} ({', '.join(index.reference.columns)}) refers to {deleted_from} "
            f"and has no index, so undoing a large import is slow. To add the index:\n  {index.statement}"
        )
        yield Finding("warning", "no_index", message)


def _table_without_unique_key(services: Services, binding: Binding) -> Table | None:
    """Return the key's table, if it exists and has no unique index that keeps a key from repeating."""
    if not (binding.key and binding.shape):
        return None
    backend, columns = backend_of(services.connection), [binding.columns[name] for name in binding.key]
    table, key = columns[0].table, {column.name for column in columns}
    if not backend.columns(table):
        return None
    parts = scope_parts(binding.resource.scope)
    stamps = [name for part in parts if isinstance(part, Mapping) for name in part]
    covered = key | {binding.shape.column(name, "scope").name for name in stamps}
    stamps_unknown = any(map(callable, parts))
    is_backed = any(
        index.unique and (index.columns <= covered or (stamps_unknown and key <= index.columns))
        for index in backend.indexes(table)
    )
    return None if is_backed else table


def _check_runner(mounted: Mount) -> Iterator[Finding]:
    """Check that something runs the jobs. The workers of a host's own queue cannot be seen."""
    try:
        state, command = mounted.jobs.state(), mounted.command
    except SetupError as error:
        yield Finding("error", "redis", str(error))
        return
    cure = f"Set REDIS_URL, and run '{command} worker'."
    if state.runner == "thread":
        message = f"There is no worker, so imports run on a thread of the web process. {cure}"
        yield Finding("warning", "no_worker", message)
    elif state.runner == "elsewhere":
        yield Finding("error", "no_worker", f"There is no worker, and the job thread is off. {cure}")
    elif not state.reachable:
        yield Finding("error", "redis", "Redis is not answering, so no worker gets a job. Check REDIS_URL.")
    elif state.runner == "rq" and not state.workers:
        yield Finding("error", "no_worker", f"No worker is alive, so uploads wait. Run '{command} worker'.")


def _check_feeds(services: Services) -> Iterator[Finding]:
    """List each feed's source, without taking a file."""
    for name, (_, feed) in services.feeds.items():
        try:
            with closing(
                source_at(feed.scheme, str(feed.source), feed.options, feed.timeout_seconds)
            ) as source:
                source.entries()
        except Unreachable as error:
            yield Finding("error", "feed", f"Feed '{name}': its source {feed.place} cannot be read. {error}")
