"""Time leases and retries, and report a lost claim, for the three kinds of work that a process claims in SQL.

Each kind is claimed by an UPDATE that sets a lease. If the claimant dies, the lease ends and the work is due
again. The claims differ in what they must prevent:

- A chunk (`worker.chunks`) is claimed with a token, under its upload's row lock, to limit concurrency.
- A feed (`feeds.queries`) is claimed with a token, and excludes the other feeds that write the same table.
- A delivery (`notifications.queries`) may be sent twice, and an attempt has a time limit. So its count of
  attempts serves as the token, and its lease is never renewed.
"""

from sqlalchemy import ColumnElement, Connection

from importer.db.backends import backend_of

_MOST_DOUBLINGS = 64  # far past any limit, and too few to overflow a float


class ClaimLost(Exception):
    """The chunk or feed is no longer this worker's, or the upload no longer wants the chunk's work."""


def seconds_from_now(connection: Connection, seconds: float) -> ColumnElement[float]:
    """Return SQL for a future time on the database's clock, the only clock that all workers share."""
    return backend_of(connection).clock() + seconds


def backoff_delay(first_delay: float, doublings: int, longest: float) -> float:
    """Return the seconds to wait before a retry: `first_delay`, doubled so many times, up to `longest`."""
    return min(first_delay * 2.0 ** min(doublings, _MOST_DOUBLINGS), longest)
