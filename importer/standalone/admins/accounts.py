"""Store admins with their roles and passwords, and make the one-time link that creates the first admin."""

import hmac
import json
import re
import threading
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from flask import current_app
from werkzeug.security import check_password_hash, generate_password_hash

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.database import db

OWNER = "owner"  # the role that manages people
LONGEST_ROLE = 100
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
    sa.Column("password_hash", sa.Text, nullable=False),  # blank for someone who has no password
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
    sa.Column("roles", sa.Text),  # a JSON list, as is the next
    sa.Column("provider_roles", sa.Text),
    sa.Column("identity", sa.String(64)),  # a digest of their issuer and subject at the provider
    sa.Column("admitted_at", sa.DateTime),  # set if nobody added them, and a role let them in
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
    """Someone who may sign in."""

    id: int
    email: str  # or a name, for someone whom a role admitted and who has no verified email
    created_at: datetime
    given_roles: tuple[str, ...]  # by an owner, or on the command line
    provider_roles: tuple[str, ...]  # as of their last single sign-on
    identity: str | None
    admitted_at: datetime | None

    @classmethod
    def from_row(cls, row: sa.Row[Any]) -> "Admin":
        given, provided = (tuple(json.loads(text or "[]")) for text in (row.roles, row.provider_roles))
        return cls(row.id, row.email, row.created_at, given, provided, row.identity, row.admitted_at)

    @property
    def roles(self) -> tuple[str, ...]:
        """Return the roles in force.

        Where a provider gives the roles, an owner who was made here stays one, so that nobody is locked out.
        """
        if not roles_come_from_provider():
            return self.given_roles
        return tuple(dict.fromkeys([*({OWNER} & {*self.given_roles}), *self.provider_roles]))

    @property
    def is_owner(self) -> bool:
        return OWNER in self.roles and self.may_enter

    @property
    def may_enter(self) -> bool:
        """Say whether the admin was added, or else still has a role that admits people."""
        if self.admitted_at is None:
            return True
        settings = provider_settings()
        return settings is not None and not settings.admitted_roles.isdisjoint(self.provider_roles)


SELECT_ADMINS = sa.select(*(column for column in admins.c if column.name != "password_hash"))


def roles_come_from_provider() -> bool:
    settings = provider_settings()
    return settings is not None and settings.roles_claim is not None


def normalize_email(email: str) -> str:
    return email.strip().lower()


def all_admins() -> list[Admin]:
    return list(map(Admin.from_row, db.session.execute(SELECT_ADMINS.order_by(admins.c.email))))


def any_admin() -> bool:
    return bool(db.session.scalar(sa.select(sa.exists(admins.select()))))


def admin_where(condition: sa.ColumnElement[bool]) -> Admin | None:
    row = db.session.execute(SELECT_ADMINS.where(condition)).first()
    return Admin.from_row(row) if row else None


def find_admin(email: str) -> Admin | None:
    email = normalize_email(email)
    return admin_where(admins.c.email == email) if is_email(email) else None


def add_admin(
    email: str, password: str | None, roles: Iterable[str] = (OWNER,), *, only_if_first: bool = False
) -> Admin:
    """Create an admin, or refuse. With `only_if_first`, refuse if there is any admin already.

    Under single sign-on there is no password. Someone whom only a role has admitted so far can be added too.
    """
    email = normalize_email(email)
    if not is_email(email):
        raise Refused(Message("Enter an email address, like name@example.com."), "email")
    values = {
        "roles": _stored_roles(roles),
        "password_hash": "" if password is None else _hash_new(password),
        "admitted_at": None,
    }
    lock_admins()
    if only_if_first and any_admin():
        db.session.rollback()
        raise Refused(Message("The first admin has already been created."))
    if (existing := find_admin(email)) and existing.admitted_at is None:
        db.session.rollback()
        raise Refused(Message("{email} is already an admin.", email=email), "email")
    statement = admins.update().where(admins.c.id == existing.id) if existing else admins.insert()
    db.session.execute(statement.values(email=email, **values))
    row = db.session.execute(SELECT_ADMINS.where(admins.c.email == email)).one()
    db.session.commit()
    return Admin.from_row(row)


def set_roles(admin: Admin, roles: Iterable[str]) -> None:
    """Replace the roles that an admin was given here. They apply at once, to sessions and tokens alike."""
    _change_keeping_an_owner(
        admins.update().where(admins.c.id == admin.id).values(roles=_stored_roles(roles))
    )


def remove_admin(admin: Admin) -> None:
    """Remove an admin with their sessions and tokens. Their uploads stay."""
    _change_keeping_an_owner(admins.delete().where(admins.c.id == admin.id))


def _change_keeping_an_owner(statement: sa.Executable) -> None:
    """Make a change and commit it, unless it takes away the last owner or the last admin."""
    lock_admins()
    had_owner = any(admin.is_owner for admin in all_admins())
    db.session.execute(statement)
    remaining = all_admins()
    if not remaining:
        db.session.rollback()
        raise Refused(Message("The last admin cannot be removed. Add another admin first."))
    if had_owner and not any(admin.is_owner for admin in remaining):
        db.session.rollback()
        raise Refused(Message("Importer needs an owner. Make someone else an owner first."))
    db.session.commit()


def _stored_roles(roles: Iterable[str]) -> str:
    """Check roles, and return them as JSON. A text may name several, with commas between them."""
    names = sorted({name.strip() for text in roles for name in text.split(",")} - {""})
    if not all(name.isprintable() and len(name) <= LONGEST_ROLE for name in names):
        raise Refused(Message("A role's name is one line of up to {count} characters.", count=LONGEST_ROLE))
    return json.dumps(names)


def set_password(admin: Admin, password: str) -> None:
    """Change a password, and sign the admin out of every browser."""
    password_hash = _hash_new(password)
    db.session.execute(admins.update().where(admins.c.id == admin.id).values(password_hash=password_hash))
    end_sessions(admin)
    db.session.commit()


def end_sessions(admin: Admin) -> None:
    """Sign an admin out of every browser. The caller commits."""
    is_session = tokens.c.kind.in_(("session", "sso"))
    db.session.execute(tokens.delete().where(tokens.c.admin_id == admin.id, is_session))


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

    The link never works again, because the last admin cannot be removed. It sets a password, so single
    sign-on has no such link.
    """
    return None if any_admin() or provider_settings() else f"/setup/{_setup_code()}"


def is_setup_code(code: str) -> bool:
    return hmac.compare_digest(code.encode(), _setup_code().encode())


def is_email(text: str) -> bool:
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


def lock_admins() -> None:
    """Serialise changes that depend on the other admins, by locking a row that always exists."""
    db.session.execute(sa.text("UPDATE importer_alembic_version SET version_num = version_num"))


def _setup_code() -> str:
    """Derive the setup link's code from the secret key.

    The code is therefore the same in every process and after a restart, and is stored nowhere.
    """
    return hmac.new(current_app.config["SECRET_KEY"].encode(), b"first admin", "sha256").hexdigest()[:40]
