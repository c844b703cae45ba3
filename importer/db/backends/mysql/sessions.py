"""Manage a MySQL session's settings, and say what the server's error numbers mean."""

import re
import time
import weakref
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.engine import ExceptionContext

from importer.db.backends.facts import ErrorKind, Refusal
from importer.errors import SetupError

# What MySQL's and MariaDB's error numbers mean. The drivers' own classes of error do not tell.

DEADLOCK, LOCK_TIMEOUT, NO_SUCH_SAVEPOINT = 1213, 1205, 1305
_DRIVERS = ("pymysql", "MySQLdb")

_ERROR_KINDS = {
    4031: ErrorKind.IDLE,
    # A deadlock ends the whole transaction, so going back to a savepoint fails too, and hides it.
    **dict.fromkeys((DEADLOCK, LOCK_TIMEOUT, NO_SUCH_SAVEPOINT, 1020), ErrorKind.CONTENTION),
    **dict.fromkeys((1040, 1053, 1152, 1158, 1159, 1160, 1161, 1927, 2002, 2003, 2006, 2013), ErrorKind.LOST),
    **dict.fromkeys((1317, 1969, 3024), ErrorKind.TOO_SLOW),
}
_NUMBERS = {
    "unique": (1022, 1062, 1586, 1859),
    "blank": (1048, 1263, 1364, 1423),
    "reference": (1216, 1217, 1451, 1452),
    "rule": (1369, 3819, 4025),  # a view's check, and a table's on each database
    "trigger": (1643, 1644),
    "character": (1267, 1270, 1271, 1300, 1977, 3854, 3988),
    # With a row too large for its page, one that no partition takes, and what a CHECK cannot work out.
    "value": (
        *(1118, 1264, 1265, 1292, 1365, 1366, 1367, 1406, 1411, 1416, 1441, 1526, 1690),
        *(3140, 3141, 3157, 3751, 3752),
    ),
}
_REFUSALS: dict[int, Any] = {number: kind for kind, numbers in _NUMBERS.items() for number in numbers}
_CONSTRAINT = re.compile(r"for key '(?:[^']*\.)?([^']*)'$|^(?:Check constraint|CONSTRAINT) ['`]([^'`]*)")
_COLUMN = re.compile(r"^(?:Column|Field) '([^']*)'")


def number_of(error: BaseException | None) -> int | None:
    """Of a driver's exception. None for any other."""
    if error and type(error).__module__.startswith(_DRIVERS) and error.args and type(error.args[0]) is int:
        return error.args[0]
    return None


def error_kind(error: BaseException | None) -> ErrorKind | None:
    if (number := number_of(error)) is None:
        return None
    if getattr(error, "importer_idled", False):
        return ErrorKind.IDLE
    # A trigger may signal a number of its own.
    is_refusal = number in _REFUSALS or str(getattr(error, "sqlstate", "")).startswith("45")
    return _ERROR_KINDS.get(number) or (ErrorKind.REFUSAL if is_refusal else None)


def refusal(error: Any) -> Refusal:
    if (number := number_of(error)) is None:
        return Refusal("other")
    said = str(error.args[-1])
    if said.startswith("Incorrect string value"):
        return Refusal("character")
    kind: Any = _REFUSALS.get(number) or ("trigger" if error_kind(error) is ErrorKind.REFUSAL else "other")
    named = _CONSTRAINT.search(said)
    return Refusal(kind, (named[1] or named[2]) if named else "", _COLUMN.findall(said), said)


# What PostgreSQL keeps for a transaction, MySQL keeps for the session.
#
# The connections are the host's, so whatever we set on one is put back as it returns to the pool.

_LOAN, _WROTE = "importer_loan", "importer_wrote"
_ONLY_READS = re.compile(r"[\s(]*(?:SELECT|SET|SHOW|DESCRIBE)\b", re.IGNORECASE)


@dataclass
class Loan:
    """What we have done to a connection since it left the pool."""

    settings: set[str] = field(default_factory=set)
    locks: set[str] = field(default_factory=set)
    idle_seconds: float | None = None
    active_at: float = field(default_factory=time.monotonic)
    was_rolled_back: bool = False


def watch(engine: Engine) -> None:
    event.listen(engine, "after_cursor_execute", _note_statement)
    event.listen(engine, "handle_error", _note_error)
    event.listen(engine, "checkin", _put_back)


def loan_of(connection: Connection) -> Loan:
    loan: Loan = connection.info.setdefault(_LOAN, Loan())
    return loan


def borrow(connection: Connection, **settings: str) -> None:
    """Set session variables to these SQL expressions."""
    loan = loan_of(connection)
    saved = [f"@importer_{name} = @@SESSION.{name}" for name in settings if name not in loan.settings]
    changed = [f"SESSION {name} = {value}" for name, value in settings.items()]
    connection.exec_driver_sql(f"SET {', '.join(saved + changed)}")
    loan.settings.update(settings)


def give_back(connection: Connection, name: str) -> None:
    """Put a borrowed variable back now. The driver is used directly, as the transaction may have failed."""
    if connection.closed or connection.invalidated:
        return
    with closing(connection.connection.cursor()) as cursor:
        cursor.execute(f"SET SESSION {name} = @importer_{name}")
    loan_of(connection).settings.discard(name)


def has_written(connection: Connection) -> bool:
    """The server tells that only to a user with the PROCESS privilege, so the statements are watched."""
    writer = connection.info.get(_WROTE)
    return bool(writer and connection.in_transaction() and writer() is connection.get_transaction())


def _note_statement(connection: Connection, cursor: Any, statement: str, *_: Any) -> None:
    if loan := connection.info.get(_LOAN):
        loan.active_at = time.monotonic()
    if not _ONLY_READS.match(statement) and (transaction := connection.get_transaction()):
        connection.info[_WROTE] = weakref.ref(transaction)


def _note_error(context: ExceptionContext) -> None:
    connection, error = context.connection, context.original_exception
    if connection is None or connection.invalidated or not (loan := connection.info.get(_LOAN)):
        return
    number = number_of(error)
    if context.is_disconnect and loan.idle_seconds and time.monotonic() - loan.active_at >= loan.idle_seconds:
        vars(error)["importer_idled"] = True  # MariaDB hangs up without saying why
    elif number == NO_SUCH_SAVEPOINT and not loan.was_rolled_back:
        raise SetupError(
            "A handler, hook or trigger called something that does not exist, or ran a statement that "
            f"commits, such as CREATE or TRUNCATE: {error}"
        )
    elif number != NO_SUCH_SAVEPOINT and error_kind(error) is ErrorKind.CONTENTION:
        loan.was_rolled_back = True


def _put_back(driver: Any, record: Any) -> None:
    if (loan := record.info.pop(_LOAN, None)) is None or driver is None:
        return
    try:
        with driver.cursor() as cursor:
            if loan.settings:
                cursor.execute(
                    "SET " + ", ".join(f"SESSION {name} = @importer_{name}" for name in loan.settings)
                )
            for name in loan.locks:
                cursor.execute(f"DO RELEASE_LOCK({name})")
    except Exception as error:  # the host must never get it as it is
        record.invalidate(error)
