"""Change a MySQL session's settings, and restore them when the connection returns to the pool.

PostgreSQL can keep a setting or a lock for one transaction, but MySQL keeps it for the session. The
connections are the host's, so nothing that we set may stay on them.
"""

import re
import time
import weakref
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.engine import ExceptionContext

from importer.db.backends.facts import ErrorKind
from importer.db.backends.mysql.errors import NO_SUCH_SAVEPOINT, error_kind, number_of
from importer.errors import SetupError

_STATE, _WROTE = "importer_loan", "importer_wrote"
_ONLY_READS = re.compile(r"[\s(]*(?:SELECT|SET|SHOW|DESCRIBE)\b", re.IGNORECASE)


@dataclass
class SessionState:
    """Our changes to a connection since it left the pool, and the facts needed to interpret its errors."""

    settings: set[str] = field(default_factory=set)
    locks: set[str] = field(default_factory=set)
    idle_seconds: float | None = None
    active_at: float = field(default_factory=time.monotonic)
    was_rolled_back: bool = False


def watch(engine: Engine) -> None:
    """Listen to the engine's statements, errors and returned connections."""
    event.listen(engine, "after_cursor_execute", _note_statement)
    event.listen(engine, "handle_error", _note_error)
    event.listen(engine, "checkin", _restore_session)


def state_of(connection: Connection) -> SessionState:
    state: SessionState = connection.info.setdefault(_STATE, SessionState())
    return state


def set_variables(connection: Connection, **settings: str) -> None:
    """Set session variables to these SQL expressions, saving their old values."""
    state = state_of(connection)
    saved = [f"@importer_{name} = @@SESSION.{name}" for name in settings if name not in state.settings]
    changed = [f"SESSION {name} = {value}" for name, value in settings.items()]
    connection.exec_driver_sql(f"SET {', '.join(saved + changed)}")
    state.settings.update(settings)


def restore_variable(connection: Connection, name: str) -> None:
    """Restore a session variable now. The driver is used directly, as the transaction may have failed."""
    if connection.closed or connection.invalidated:
        return
    with closing(connection.connection.cursor()) as cursor:
        cursor.execute(f"SET SESSION {name} = @importer_{name}")
    state_of(connection).settings.discard(name)


def has_written(connection: Connection) -> bool:
    """Say whether the open transaction has written, judging by the statements that it has run.

    The server tells that only to a user with the PROCESS privilege.
    """
    writer = connection.info.get(_WROTE)
    return bool(writer and connection.in_transaction() and writer() is connection.get_transaction())


def _note_statement(connection: Connection, cursor: Any, statement: str, *_: Any) -> None:
    if state := connection.info.get(_STATE):
        state.active_at = time.monotonic()
    if not _ONLY_READS.match(statement) and (transaction := connection.get_transaction()):
        connection.info[_WROTE] = weakref.ref(transaction)


def _note_error(context: ExceptionContext) -> None:
    """Recognise the errors that MySQL reports misleadingly: an idle timeout, and a lost savepoint."""
    connection, error = context.connection, context.original_exception
    if connection is None or connection.invalidated or not (state := connection.info.get(_STATE)):
        return
    number = number_of(error)
    if (
        context.is_disconnect
        and state.idle_seconds
        and time.monotonic() - state.active_at >= state.idle_seconds
    ):
        vars(error)["importer_idled"] = True  # MariaDB hangs up without saying why
    elif number == NO_SUCH_SAVEPOINT and not state.was_rolled_back:
        raise SetupError(
            "A handler, hook or trigger called something that does not exist, or ran a statement that "
            f"commits, such as CREATE or TRUNCATE: {error}"
        )
    elif number != NO_SUCH_SAVEPOINT and error_kind(error) is ErrorKind.CONTENTION:
        state.was_rolled_back = True


def _restore_session(driver: Any, record: Any) -> None:
    if (state := record.info.pop(_STATE, None)) is None or driver is None:
        return
    try:
        with driver.cursor() as cursor:
            if state.settings:
                cursor.execute(
                    "SET " + ", ".join(f"SESSION {name} = @importer_{name}" for name in state.settings)
                )
            for name in state.locks:
                cursor.execute(f"DO RELEASE_LOCK({name})")
    except Exception as error:  # the host must never get a connection with our settings
        record.invalidate(error)
