"""Define the errors that may be blamed on a row: a refusal, or an exception in the host's code.

A fault in Importer's own code is never blamed on a row.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from importer.db.backends import is_transient
from importer.errors import SetupError
from importer.i18n.messages import Message

NOT_STORED = Message("The database passed over this row without storing it.")
NOT_CHANGED = Message("The database passed over this change without making it.")
NOT_DELETED = Message("The database passed over this record without deleting it.")


class RowRefused(Exception):
    """The write for these rows must be rolled back. The message is for an admin."""


class HostFault(Exception):
    """The host's code raised `error` while handling these rows."""

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error


@contextmanager
def host_code() -> Iterator[None]:
    """Turn exceptions in the block into `HostFault`, except database, set-up and transient errors.

    Use it around the host's validators, events, types or hooks, and keep our own code outside it.
    """
    try:
        yield
    except (DBAPIError, SetupError, RowRefused, HostFault):
        raise
    except Exception as error:
        if is_transient(error):
            raise
        raise HostFault(error) from error
