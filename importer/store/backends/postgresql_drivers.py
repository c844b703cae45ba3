"""What psycopg 3 and psycopg2 do differently, and what a pooler or macOS needs of either."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

DRIVERS = ("psycopg", "psycopg2")
_ASKED = "importer_asked_about_a_pooler"


def load(connection: Connection, target: str, tuples: Iterator[Sequence[Any]]) -> None:
    """SQLAlchemy has no COPY, so the driver's errors are wrapped here as it would wrap them."""
    driver: Any = connection.connection.driver_connection
    base_error = connection.dialect.loaded_dbapi.Error
    try:
        with driver.cursor() as cursor:
            if connection.dialect.driver == "psycopg2":
                from psycopg2.extras import execute_values

                # Its COPY takes only ready-made text, and is refused under gevent's wait callback.
                execute_values(cursor, f"INSERT INTO {target} VALUES %s", tuples, page_size=1000)
            else:
                with cursor.copy(f"COPY {target} FROM STDIN") as rows:
                    for values in tuples:
                        rows.write_row(values)
    except base_error as error:
        if lost := bool(driver.closed):
            connection.invalidate()
        raise DBAPIError.instance(None, None, error, base_error, connection_invalidated=lost) from error


def prepare_nothing_behind_a_pooler(driver: Any, record: ConnectionPoolEntry, _: Any) -> None:
    """There prepared statements would collide with other clients'. A pooler makes up its process id.

    This runs at checkout, since the host may have filled the pool before it mounted Importer.
    """
    if record.info.get(_ASKED):
        return
    try:
        process = driver.execute("SELECT pg_backend_pid()", prepare=False).fetchone()[0]
        driver.rollback()
    except driver.OperationalError as error:
        raise DisconnectionError from error  # the pool then opens another
    if process != driver.info.backend_pid:
        driver.prepare_threshold = None
    record.info[_ASKED] = True


def spare_children_the_gss_probe() -> None:
    """On macOS, libpq's look for Kerberos tickets crashes a forked child. A URL's gssencmode still wins."""
    if sys.platform == "darwin":
        os.environ.setdefault("PGGSSENCMODE", "disable")
