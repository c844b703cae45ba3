"""Interpret MySQL's and MariaDB's error numbers. The drivers' exception classes do not tell them apart."""

import re
from typing import Any

from importer.db.backends.facts import ErrorKind, Refusal

DEADLOCK, LOCK_TIMEOUT, NO_SUCH_SAVEPOINT = 1213, 1205, 1305
NO_SUCH_TABLE = 1146
ACCESS_DENIED = (1044, 1142, 1143)  # to a database, a table, a column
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
    """Return the error number of a MySQL driver's exception, or None for any other exception."""
    if error and type(error).__module__.startswith(_DRIVERS) and error.args and type(error.args[0]) is int:
        return error.args[0]
    return None


def error_kind(error: BaseException | None) -> ErrorKind | None:
    if (number := number_of(error)) is None:
        return None
    # A missing function has the same number as a missing savepoint.
    if number == NO_SUCH_SAVEPOINT and "SAVEPOINT" not in str(error):
        return None
    if getattr(error, "importer_idled", False):
        return ErrorKind.IDLE
    # A trigger may signal a number of its own.
    is_refusal = number in _REFUSALS or str(getattr(error, "sqlstate", "")).startswith("45")
    return _ERROR_KINDS.get(number) or (ErrorKind.REFUSAL if is_refusal else None)


def refusal(error: Any) -> Refusal:
    if (number := number_of(error)) is None:
        return Refusal("other")
    message = str(error.args[-1])
    if message.startswith("Incorrect string value"):
        return Refusal("character")
    kind: Any = _REFUSALS.get(number) or ("trigger" if error_kind(error) is ErrorKind.REFUSAL else "other")
    named = _CONSTRAINT.search(message)
    return Refusal(kind, (named[1] or named[2]) if named else "", _COLUMN.findall(message), message)
