"""What may be blamed on a row: the database's refusal, and the host's code. A fault of ours never is."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from importer.db.backends import is_transient
from importer.errors import SetupError
from importer.i18n.messages import Message

PASSED_OVER = Message("The database passed over this row without storing it.")
NOT_CHANGED = Message("The database passed over this change without making it.")
NOT_DELETED = Message("The database passed over this record without deleting it.")


class RowRefused(Exception):
    """What was written for these rows must not stand. The message is for an admin."""


class HostFault(Exception):
    """The host's code raised `error` over these rows."""

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error


@contextmanager
def host_code() -> Iterator[None]:
    """Around a call that runs the host's validators, events, types or hooks, and nothing of ours."""
    try:
        yield
    except (DBAPIError, SetupError, RowRefused, HostFault):
        raise
    except Exception as error:
        if is_transient(error):
            raise
        raise HostFault(error) from error
