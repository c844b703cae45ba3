"""Refuse, at start, a `missing` declaration that cannot work, or a delete that undo could not reverse."""

import sqlalchemy as sa
from sqlalchemy import Connection, Table
from sqlalchemy.exc import DBAPIError

from importer.db.backends import backend_of, is_transient
from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.resources.binding import Binding

_CURE = "Retire records with set instead."


def check_declaration(binding: Binding) -> None:
    """Raise SetupError for what can be seen without the database."""
    missing, shape = binding.missing, binding.shape
    if not (missing and shape):
        return
    for name in missing.within:
        if name not in binding.fields or name not in binding.columns:
            raise SetupError(
                f"missing has '{name}' in within, which is no field with a column of the record's own. "
                "Name one that is."
            )
    if not missing.delete:
        return
    for name, relation in binding.relations.items():
        if relation.through:
            raise SetupError(
                f"missing has delete, but undo could not put back a record's links to '{name}'. {_CURE}"
            )
    for mapper in shape.mapper.self_and_descendants if shape.mapper else ():
        if not set(mapper.tables) <= set(shape.tables):
            raise SetupError(
                f"missing has delete, but a {mapper.class_.__name__} also has a row in another table, which "
                f"undo could not put back. Import into that class, or retire records with set."
            )


def check_tables(binding: Binding, connection: Connection) -> None:
    """Raise SetupError if the resource deletes, and the database would not give a record back whole."""
    if not (binding.missing and binding.missing.delete and binding.shape):
        return
    for table in binding.shape.tables:
        if reason := _why_not_restorable(connection, table):
            raise SetupError(
                Message(
                    "Resource '{resource}' cannot delete records, because undo could not put them back "
                    "whole. {reason}",
                    resource=binding.resource.name,
                    reason=f"{reason} {_CURE}",
                )
            )


def _why_not_restorable(connection: Connection, table: Table) -> str | None:
    backend = backend_of(connection)
    copier = backend.row_copier(table)
    if not copier.columns:  # the table has not been made yet
        return None
    if reason := copier.why_incomplete():
        return reason
    if (stamped := next(filter(backend.is_set_by_trigger, table.columns), None)) is not None:
        return f"A trigger sets {stamped.name} whenever a row is inserted into {table.name}."
    try:
        connection.execute(sa.select(sa.literal_column("*")).select_from(table).where(sa.false()))
    except DBAPIError as error:
        if is_transient(error):
            raise
        return f"The database's user may not read every column of {table.name}."
    return None
