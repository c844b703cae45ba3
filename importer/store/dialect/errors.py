"""Telling a database's errors apart: a passing one, a refusal of one row, or a fault of the set-up."""

import re
from collections.abc import Callable, Sequence

from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, OperationalError, TimeoutError

from importer.store.dialect.catalog import IndexFacts

_IDLE_TIMEOUT = "25P03"
# Connection trouble, shutdown, too many connections.
_LOST_STATES = ("08", "57P", "53300", _IDLE_TIMEOUT)
# Bad data, a constraint, a value too large for an index, a trigger's own exception.
_REFUSING_STATES = ("22", "23", "54000", "P0")


def _state(error: BaseException) -> str:
    return getattr(getattr(error, "orig", None), "sqlstate", None) or ""


def _sqlite_name(error: BaseException) -> str:
    return getattr(getattr(error, "orig", None), "sqlite_errorname", "")


def is_contention(error: BaseException) -> bool:
    """A deadlock, a serialisation failure, or a wait for a lock that ran out."""
    return _state(error).startswith(("40", "55P03")) or _sqlite_name(error).startswith(
        ("SQLITE_BUSY", "SQLITE_LOCKED")
    )


def is_passing(error: BaseException) -> bool:
    if not isinstance(error, DBAPIError):
        return isinstance(error, TimeoutError)
    unreachable = isinstance(error, OperationalError) and not _state(error) and not _sqlite_name(error)
    lost = error.connection_invalidated or unreachable or _state(error).startswith(_LOST_STATES)
    return lost or is_contention(error)


def timed_out_idle(error: BaseException) -> bool:
    return _state(error) == _IDLE_TIMEOUT


def is_refusal(error: DBAPIError) -> bool:
    return isinstance(error, IntegrityError | DataError) or _state(error).startswith(_REFUSING_STATES)


def explain_refusal(
    error: DBAPIError, indexes: Sequence[IndexFacts], label: Callable[[str], str | None]
) -> str:
    """Plain words for an admin. `label` gives a column's field label, if it has a field."""
    details = getattr(error.orig, "diag", None)
    said = (details and details.message_primary) or str(error.orig)
    constraint = (details and details.constraint_name) or said.partition("failed: ")[2]
    columns = re.findall(r"\w+\.([^,]+)", constraint) or [getattr(details, "column_name", None) or ""]
    for index in indexes:
        if index.name and constraint in (index.name, f"index '{index.name}'"):
            columns = sorted(index.columns)
    named = " and ".join(filter(None, map(label, columns))) or " and ".join(columns).replace("_", " ")
    kind = _state(error) or said.partition(" constraint failed")[0]
    if kind in ("23505", "UNIQUE"):
        return f"Another record already has this {named or 'value'}, which must be unique."
    if kind in ("23502", "NOT NULL"):
        return f"The database needs a value for {named}."
    if kind in ("23503", "FOREIGN KEY"):
        return "This row refers to a record that does not exist."
    if kind in ("23514", "CHECK"):
        rule = f"the rule '{constraint.replace('_', ' ')}'" if constraint.isidentifier() else "a rule"
        return f"This row breaks {rule} of the database."
    if kind.startswith("P0") or _sqlite_name(error) == "SQLITE_CONSTRAINT_TRIGGER":
        return f"The database refused this row: {said}"  # a trigger's own words
    if kind.startswith(("22", "54")):
        return "A value in this row is too long, too large or of the wrong kind for the database."
    return "The database refused this row."
