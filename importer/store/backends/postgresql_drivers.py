"""What psycopg 3 and psycopg2 do differently, and what a pooler or macOS needs of either."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

DRIVERS = ("psycopg", "psycopg2")
_COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def copy(connection: Connection, target: str, tuples: Iterator[Sequence[Any]]) -> None:
    """SQLAlchemy has no COPY, so the driver's errors are wrapped here as it would wrap them."""
    driver: Any = connection.connection.driver_connection
    statement, base_error = f"COPY {target} FROM STDIN", connection.dialect.loaded_dbapi.Error
    try:
        with driver.cursor() as cursor:
            if connection.dialect.driver == "psycopg2":
                lines = "".join("\t".join(map(_copy_text, values)) + "\n" for values in tuples)
                cursor.copy_expert(statement, io.StringIO(lines))
            else:
                with cursor.copy(statement) as rows:
                    for values in tuples:
                        rows.write_row(values)
    except base_error as error:
        if lost := bool(driver.closed):
            connection.invalidate()
        raise DBAPIError.instance(None, None, error, base_error, connection_invalidated=lost) from error


def _copy_text(value: Any) -> str:
    if isinstance(value, bytes):
        return rf"\\x{value.hex()}"
    return r"\N" if value is None else str(value).translate(_COPY_ESCAPES)


def prepare_nothing_behind_a_pooler(driver: Any, _: Any) -> None:
    """There prepared statements would collide with other clients'. A pooler makes up its process id."""
    if driver.execute("SELECT pg_backend_pid()", prepare=False).fetchone()[0] != driver.info.backend_pid:
        driver.prepare_threshold = None
    driver.rollback()


def spare_children_the_gss_probe() -> None:
    """On macOS, libpq's look for Kerberos tickets crashes a forked child. A URL's gssencmode still wins."""
    if sys.platform == "darwin":
        os.environ.setdefault("PGGSSENCMODE", "disable")
