"""Hold the standalone app's database, and bring its tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from flask import current_app
from flask_sqlalchemy import SQLAlchemy

from importer import SetupError
from importer.standalone.settings import SAMPLES

db = SQLAlchemy()


def upgrade() -> None:
    current_app.extensions["importer"].upgrade()
    create_sample_tables()


def create_sample_tables() -> None:
    """Create the sample tables, but only if the samples are in use, so that no other database gains them."""
    if current_app.config["IMPORTER_RESOURCES"] == SAMPLES:
        from importer.standalone.samples.models import create_tables

        create_tables(db.engine, current_app.extensions["importer"].lock_schema)


@contextmanager
def explained_database_errors() -> Iterator[None]:
    """Turn a database that cannot be opened, read or written into a set-up message."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        where = db.engine.url.set(query={}).render_as_string(hide_password=True)
        raise SetupError(f"Cannot use the database {where}: {cause}. Check DATABASE_URL.") from error
