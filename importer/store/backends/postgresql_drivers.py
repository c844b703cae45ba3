"""What psycopg 3 and psycopg2 do differently, and what a pooler or macOS needs of either."""

import os
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from types import NoneType
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

DRIVERS = ("psycopg", "psycopg2")
_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
_LINES_AT_ONCE = 500  # so that the server starts while we go on
_ASKED = "importer_asked_about_a_pooler"


def load(connection: Connection, target: str, columns: Sequence[Sequence[Any]]) -> None:
    """SQLAlchemy has no COPY, so the driver's errors are wrapped here as it would wrap them."""
    driver: Any = connection.connection.driver_connection
    base_error = connection.dialect.loaded_dbapi.Error
    try:
        with driver.cursor() as cursor:
            if connection.dialect.driver == "psycopg2":
                from psycopg2.extras import execute_values

                # Its COPY takes only ready-made text, and is refused under gevent's wait callback.
                tuples = zip(*columns, strict=True)
                execute_values(cursor, f"INSERT INTO {target} VALUES %s", tuples, page_size=1000)
            else:
                lines = map("\t".join, zip(*map(_as_copied, columns), strict=True))
                with cursor.copy(f"COPY {target} FROM STDIN") as rows:
                    while some := list(islice(lines, _LINES_AT_ONCE)):
                        rows.write("\n".join(some) + "\n")
    except base_error as error:
        if lost := bool(driver.closed):
            connection.invalidate()
        raise DBAPIError.instance(None, None, error, base_error, connection_invalidated=lost) from error


def _as_copied(values: Sequence[Any]) -> Iterable[str]:
    """Texts, whole numbers or flags in COPY's format. The driver takes far longer, a row at a time."""
    kinds = set(map(type, values))
    if kinds <= {int, bool}:
        return map(str, values)
    texts = values if kinds == {str} else ["" if value is None else str(value) for value in values]
    whole = "".join(texts)
    for character, escape in _ESCAPES.items():
        if character in whole:
            texts = [text.replace(character, escape) for text in texts]
    if NoneType in kinds:
        return [r"\N" if value is None else text for value, text in zip(values, texts, strict=True)]
    return texts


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
