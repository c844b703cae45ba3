"""Find the missing indexes that make undo slow.

For each record that is deleted, the database looks for rows that refer to it. With no index on the referring
columns it reads their whole table each time, so the time grows with the records times the rows.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from sqlalchemy import MetaData, Table
from sqlalchemy.exc import DBAPIError, NoSuchTableError

from importer.db.backends import backend_of
from importer.db.backends.catalog import MissingIndex
from importer.errors import SetupError
from importer.resources.context import Actor
from importer.resources.registry import reflect
from importer.resources.resource import Resource
from importer.resources.table_shape import TableShape
from importer.services import Services
from importer.undo import log as undo_logs
from importer.uploads.context import UploadContext

# PostgreSQL and SQLite read this many rows in a few seconds.
ROWS_WORTH_A_WARNING = 100_000_000


def missing_for_resources(services: Services) -> dict[MissingIndex, str]:
    """Find the indexes that any undo could miss, each with the name of the table that undo deletes from."""
    tables: list[Table] = []
    for resource in services.resources.values():
        # The host's own tables may not have been made yet. Other faults show when the resource is used.
        with suppress(SetupError, NoSuchTableError, DBAPIError):
            tables += _tables_deleted_from(services, resource)
    backend = backend_of(services.connection)
    return {index: table.name for table in dict.fromkeys(tables) for index in backend.missing_indexes(table)}


def _tables_deleted_from(services: Services, resource: Resource) -> Iterator[Table]:
    if resource.handler:
        return
    creates = set(resource.modes) != {"update"} or bool(resource.missing and resource.missing.delete)
    if callable(resource.fields):  # its lookups depend on who imports, so only the Undo page can check them
        yield from _own_tables(services, resource) if creates else ()
        return
    binding = services.binding_for_actor(resource.name, Actor(None, ""))
    if creates and binding.shape:
        yield from binding.shape.tables
    for relation in binding.relations.values():
        if relation.lookup.create:
            yield from relation.shape.tables
        if relation.through:
            yield relation.through.near.table


def _own_tables(services: Services, resource: Resource) -> list[Table]:
    if resource.model is not None:
        return TableShape.of_model(resource.model, constructed=False).tables
    table = resource.table
    return [table if isinstance(table, Table) else reflect(str(table), MetaData(), services.engine)]


def slowing_undo(ctx: UploadContext, deleted: int, restored: int) -> list[str]:
    """Return the statements that create the indexes without which this undo would be noticeably slow."""
    statements = _slowing(ctx, ctx.binding.shape.tables if ctx.binding.shape else [], [deleted])
    for name, relation in ctx.binding.relations.items():
        if ctx.binding.parent and name == ctx.binding.parent.lookup:
            parents = ctx.upload.parents_created - ctx.upload.parents_deleted
            statements += _slowing(ctx, relation.shape.tables, [parents])
        elif relation.lookup.create:
            statements += _slowing(ctx, relation.shape.tables, _created_by_lookup(ctx, name))
        if relation.through and name in ctx.supplied_fields:
            statements += _slowing(ctx, [relation.through.near.table], [deleted + restored])
    return list(dict.fromkeys(statements))


def _slowing(ctx: UploadContext, tables: list[Table], deletions: Iterable[int]) -> list[str]:
    """Return the statements that matter to deleting the sum of `deletions` records from these tables.

    `deletions` is read only if an index is missing, because counting may be slow.
    """
    missing = [index for table in tables for index in ctx.backend.missing_indexes(table)]
    if not (missing and (records := sum(deletions))):
        return []
    return [
        index.statement
        for index in missing
        if records * ctx.backend.estimate_referring_rows(index.reference) >= ROWS_WORTH_A_WARNING
    ]


def _created_by_lookup(ctx: UploadContext, name: str) -> Iterator[int]:
    """Yield how many of the records that this lookup created are in each undo log."""
    for summary in undo_logs.list_summaries(ctx.connection, ctx.upload.id):
        undo_log = undo_logs.read(ctx.connection, summary.id)
        entries = undo_log.related + (undo_log.parents.related if undo_log.parents else [])
        yield sum(field == name for field, _, _ in entries)
