"""Notice when the host's code reads a sensitive column by a query of its own.

Its messages may then quote a stored value, so they are marked with `resources.quoting`, and shown only to
people with `reveal`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sqlalchemy import event

from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.privacy.host_messages import WITHHELD
from importer.resources.binding import Binding
from importer.resources.quoting import quoting
from importer.services import Services

_SELECT_LIST = re.compile(r"\bSELECT\b(.*?)(?:\bFROM\b|\Z)", re.IGNORECASE | re.DOTALL)
_WRITES = re.compile(r"\s*(?:INSERT|UPDATE|DELETE)\b", re.IGNORECASE)


class HostQueries:
    """What the queries in one block of the host's code have read."""

    def __init__(self, column_names: set[str]) -> None:
        self._column_names = column_names
        self.read_sensitive = False

    def note(self, statement: str, result_names: list[str]) -> None:
        """Look for a sensitive column in a query's result, and in what it selects, which may be renamed."""
        selected = [] if _WRITES.match(statement) else _SELECT_LIST.findall(statement)
        text = " ".join([*result_names, *selected]).lower()
        self.read_sensitive |= any(name in text for name in self._column_names)

    def marked(self, message: str) -> str:
        """Return a message, marked if the host wrote it and may have quoted a sensitive value."""
        return (
            quoting(message, WITHHELD)
            if self.read_sensitive and not isinstance(message, Message)
            else message
        )

    def marked_problem(self, problem: Problem) -> Problem:
        return problem._replace(message=self.marked(problem.message))


_watched: ContextVar[HostQueries | None] = ContextVar("importer_host_queries", default=None)


@contextmanager
def watching_queries(services: Services, binding: Binding) -> Iterator[HostQueries]:
    """Watch this thread's queries during the block, on any of the app's engines."""
    queries = HostQueries(names := binding.sensitive_column_names)
    for engine in (services.engine, *services.other_engines) if names else ():
        if not event.contains(engine, "after_cursor_execute", _note_statement):
            event.listen(engine, "after_cursor_execute", _note_statement)
    token = _watched.set(queries)
    try:
        yield queries
    finally:
        _watched.reset(token)


def _note_statement(_: Any, cursor: Any, statement: str, *rest: Any) -> None:
    if (queries := _watched.get()) and cursor.description:
        queries.note(statement, [column[0] for column in cursor.description])
