"""Password checks, limited by the recent failures. They are counted in SQL, so every process agrees."""

import hashlib
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from importer import Refused
from importer.messages import Message
from importer.standalone.admins.accounts import Admin, check_password, tidy_email
from importer.standalone.admins.tables import attempts, now
from importer.standalone.database import db

WINDOW_MINUTES = 15

# The low limit is on the pair, so that one stranger cannot lock an admin out from elsewhere.
FAILURES_PER_EMAIL_AND_ADDRESS = 5
FAILURES_PER_EMAIL_OR_ADDRESS = 50


class Throttled(Refused):
    def __init__(self) -> None:
        super().__init__(
            Message("Too many wrong passwords. Wait {count} minutes, then try again.", count=WINDOW_MINUTES)
        )


def authenticate(email: str, password: str, address: str) -> Admin | None:
    """Return the admin if the password is theirs. Past a limit, raise `Throttled` without looking at it."""
    email_digest, address_digest = _digest(tidy_email(email)), _digest(address)
    same_email = attempts.c.email_digest == email_digest
    same_address = attempts.c.address_digest == address_digest

    # An attempt is a failure until it succeeds, so that guesses sent all at once count too.
    db.session.execute(
        attempts.delete().where(attempts.c.created_at < now() - timedelta(minutes=WINDOW_MINUTES))
    )
    insert = attempts.insert().values(email_digest=email_digest, address_digest=address_digest)
    attempt: Any = db.session.connection().execute(insert).inserted_primary_key
    db.session.commit()

    counts = [
        sa.func.count(sa.case((same, 1))) for same in (same_email & same_address, same_email, same_address)
    ]
    of_pair, *of_either = db.session.execute(sa.select(*counts)).one()
    if of_pair > FAILURES_PER_EMAIL_AND_ADDRESS or max(of_either) > FAILURES_PER_EMAIL_OR_ADDRESS:
        _forget(attempts.c.id == attempt.id)  # Trying during the wait does not lengthen it.
        raise Throttled
    if admin := check_password(email, password):
        _forget(same_email & same_address)
    return admin


def forgive_failures(admin: Admin) -> None:
    _forget(attempts.c.email_digest == _digest(admin.email))


def _forget(condition: sa.ColumnElement[bool]) -> None:
    db.session.execute(attempts.delete().where(condition))
    db.session.commit()


def _digest(text: str) -> str:
    """What is typed as an email may be of any length, or a password in the wrong box."""
    return hashlib.sha256(text.encode()).hexdigest()
