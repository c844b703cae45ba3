"""Runs the migrations, for `importer upgrade` and for the standalone app's `flask db`."""

from alembic import context
from flask import current_app
from sqlalchemy import Connection

from importer.db.backends import backend_of
from importer.db.migrate import VERSION_TABLE
from importer.db.tables import metadata


def run(connection: Connection) -> None:
    backend_of(connection).check_version()
    backend_of(connection).adapt_migrations()
    context.configure(
        connection=connection,
        target_metadata=metadata,
        version_table=VERSION_TABLE,
        include_name=lambda name, kind, _: kind != "table" or name in metadata.tables,
        render_as_batch=True,
    )
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with current_app.extensions["sqlalchemy"].engine.begin() as own:
        backend_of(own).lock_schema()
        run(own)
