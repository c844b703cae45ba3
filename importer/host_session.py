"""Keeping our commits away from what a host has pending in its session."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.orm import scoped_session

from importer.store.backends import backend_of


@contextmanager
def pending_work_set_aside(sessions: scoped_session[Any]) -> Iterator[None]:
    """If the host's session has uncommitted work, the block gets a new one, and the host's is then put back.

    Otherwise we use the host's, and so keep whatever it has set for the transaction.
    """
    hosts = sessions()
    backend = backend_of(hosts.connection())
    has_written = backend.has_written()
    if has_written and not backend.writes_side_by_side:
        hosts.rollback()  # it holds the lock that we need, and it is not ours to commit
    if not (hosts.in_transaction() and (has_written or hosts.new or hosts.dirty or hosts.deleted)):
        yield
        return
    sessions.registry.clear()
    try:
        yield
    finally:
        sessions.remove()
        sessions.registry.set(hosts)
