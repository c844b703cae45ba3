"""Store admins and their passwords, and make the one-time link that creates the first admin."""

import hmac
import re
import threading
import unicodedata
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa
from flask import current_app
from werkzeug.security import check_password_hash, generate_password_hash

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.database import db

SHORTEST_PASSWORD = 8
LONGEST_PASSWORD = 1000

# Limits how many passwords are hashed at once. One hash takes 32 MB, and the web process has hundreds of
# threads.
_hashing_slots = threading.BoundedSemaphore(4)

metadata = sa.MetaData()


def now() -> datetime:
    """Return the time in UTC with no zone attached, which every database stores alike."""
    return datetime.now(UTC).replace(tzinfo=None)


admins = sa.Table(
    "importer_admins",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("email", sa.String(254), nullable=False),
    sa.Column("password_hash", sa.Text, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
    sa.Column("roles", sa.Text),
    sa.Column("provider_roles", sa.Text),
    sa.Column("identity", sa.String(64)),
    sa.Column("admitted_at", sa.DateTime),
    sa.UniqueConstraint("email", name="uq_importer_admins_email"),
    sa.Index("importer_admins_identity", "identity", unique=True),
    # Uploads name their owner by id, so a removed admin's id must never be reused.
    sqlite_autoincrement=True,
)

tokens = sa.Table(
    "importer_admin_tokens",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("admin_id", sa.ForeignKey(admins.c.id, ondelete="CASCADE"), nullable=False),
    sa.Column("kind", sa.String(10), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False),
    sa.Column("name", sa.String(100), nullable=False),
    sa.Column("ending", sa.String(4), nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
    sa.UniqueConstraint("digest", name="uq_importer_admin_tokens_digest"),
    sqlite_autoincrement=True,
)

attempts = sa.Table(
    "importer_sign_in_attempts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("email_digest", sa.String(64), nullable=False),
    sa.Column("address_digest", sa.String(64), nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
)


class Admin(NamedTuple):
    id: int
    email: str
    created_at: datetime


SELECT_ADMINS = sa.select(admins.c.id, admins.c.email, admins.c.created_at)


def normalize_email(email: str) -> str:
    return email.strip().lower()


def all_admins() -> list[Admin]:
    return [Admin(*row) for row in db.session.execute(SELECT_ADMINS.order_by(admins.c.email))]


def any_admin() -> bool:
    return bool(db.session.scalar(sa.select(sa.exists(admins.select()))))


def find_admin(email: str) -> Admin | None:
    email = normalize_email(email)
    if not _is_email(email):
        return None
    row = db.session.execute(SELECT_ADMINS.where(admins.c.email == email)).first()
    return Admin(*row) if row else None


def add_admin(email: str, password: str, *, only_if_first: bool = False) -> Admin:
    """Create an admin, or refuse. With `only_if_first`, refuse if there is any admin already."""
    email = normalize_email(email)
    if not _is_email(email):
        raise Refused(Message("Enter an email address, like name@example.com."), "email")
    password_hash = _hash_new(password)
    _lock_admins()
    if only_if_first and any_admin():
        db.session.rollback()
        raise Refused(Message("The first admin has already been created."))
    if find_admin(email):
        db.session.rollback()
        raise Refused(Message("{email} is already an admin.", email=email), "email")
    db.session.execute(admins.insert().values(email=email, password_hash=password_hash))
    row = db.session.execute(SELECT_ADMINS.where(admins.c.email == email)).one()
    db.session.commit()
    return Admin(*row)


def remove_admin(admin: Admin) -> None:
    """Remove an admin with their sessions and tokens. Their uploads stay."""
    _lock_admins()
    if not db.session.scalar(sa.select(sa.exists().where(admins.c.id != admin.id))):
        db.session.rollback()
        raise Refused(Message("The last admin cannot be removed. Add another admin first."))
    db.session.execute(admins.delete().where(admins.c.id == admin.id))
    db.session.commit()


def set_password(admin: Admin, password: str) -> None:
    """Change a password, and sign the admin out of every browser."""
    password_hash = _hash_new(password)
    db.session.execute(admins.update().where(admins.c.id == admin.id).values(password_hash=password_hash))
    db.session.execute(tokens.delete().where(tokens.c.admin_id == admin.id, tokens.c.kind == "session"))
    db.session.commit()


def check_password(email: str, password: str) -> Admin | None:
    """Return the admin if the password is theirs.

    Callers want `sign_in.authenticate`, which limits attempts.
    """
    admin = find_admin(email)
    stored = admin and db.session.scalar(sa.select(admins.c.password_hash).where(admins.c.id == admin.id))
    db.session.rollback()  # Give the connection back before the slow part.
    if not stored:
        _hash(password)  # An unknown email takes as long as a wrong password.
        return None
    with _hashing_slots:
        return admin if check_password_hash(stored, _normalized(password)) else None


def setup_path() -> str | None:
    """Return the path of the one-time link that creates the first admin, or None if there is an admin.

    The link never works again, because the last admin cannot be removed.
    """
    return None if any_admin() else f"/setup/{_setup_code()}"


def is_setup_code(code: str) -> bool:
    return hmac.compare_digest(code.encode(), _setup_code().encode())


def _is_email(text: str) -> bool:
    # No mail is ever sent, so an address such as admin@localhost is as good as any.
    return len(text) <= 254 and text.isprintable() and bool(re.fullmatch(r"[^@\s]+@[^@\s]+", text))


def _hash_new(password: str) -> str:
    """Check the length of a new password, and hash it."""
    if len(password) < SHORTEST_PASSWORD:
        raise Refused(
            Message("Choose a password of at least {count} characters.", count=SHORTEST_PASSWORD), "password"
        )
    if len(password) > LONGEST_PASSWORD:
        raise Refused(
            Message("Choose a password of at most {count:,} characters.", count=LONGEST_PASSWORD), "password"
        )
    return _hash(password)


def _hash(password: str) -> str:
    with _hashing_slots:
        return generate_password_hash(_normalized(password))


def _normalized(password: str) -> str:
    """Normalise a password, because keyboards type an accented letter as one character or as two."""
    return unicodedata.normalize("NFC", password)


def _lock_admins() -> None:
    """Serialise changes that depend on the other admins, by locking a row that always exists."""
    db.session.execute(sa.text("UPDATE importer_alembic_version SET version_num = version_num"))


def _setup_code() -> str:
    """Derive the setup link's code from the secret key.

    The code is therefore the same in every process and after a restart, and is stored nowhere.
    """
    return hmac.new(current_app.config["SECRET_KEY"].encode(), b"first admin", "sha256").hexdigest()[:40]
