"""Recognise the error that each database gives for a table that does not exist."""

import re

from sqlalchemy.exc import DBAPIError

from importer.i18n.messages import Message

_MYSQL_NO_SUCH_TABLE = 1146


def describe_missing_table(error: BaseException) -> Message | None:
    """Return the sentence to show in place of a traceback, if the error is that a table does not exist."""
    if not (isinstance(error, DBAPIError) and error.orig and (name := _missing_table(error.orig))):
        return None
    return missing_table_message(name)


def missing_table_message(name: str) -> Message:
    return Message("The database has no table '{table}', so create that first.", table=name)


def _missing_table(error: BaseException) -> str | None:
    # A server may word its errors in another language, so PostgreSQL's and MySQL's are known by their codes.
    if details := getattr(error, "diag", None):
        is_missing = details.sqlstate == "42P01" and details.source_function == "parserOpenTable"
        found = re.search(r'["«»]\s*(.+?)\s*["«»]', details.message_primary) if is_missing else None
    elif error.args[:1] == (_MYSQL_NO_SUCH_TABLE,):
        found = re.search(r"'[^.']*\.(.+?)'", str(error.args[1]))
    else:
        found = re.fullmatch(r"no such table: (?:main\.)?(.+)", str(error))
    return found[1] if found else None
