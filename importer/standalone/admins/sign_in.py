"""Identify who makes a request: check passwords, and issue sessions and API tokens."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Literal

import sqlalchemy as sa
from flask import request, session, url_for

from importer import Actor, Refused
from importer.i18n.messages import Message
from importer.logs import log
from importer.standalone.admins import sign_ons
from importer.standalone.admins.accounts import (
    SELECT_ADMINS,
    Admin,
    admins,
    attempts,
    check_password,
    is_email,
    normalize_email,
    now,
    tokens,
)
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.database import db

# A token is a random secret that stands for an admin: a browser's session, or a script's API token. A session
# that began at a provider is a kind of its own, so that turning single sign-on on or off ends the others.
TokenKind = Literal["session", "sso", "api"]

SESSION_LIFETIME = timedelta(days=14)
# Short, because only a new sign-in reveals that the provider has dismissed someone or changed their roles.
SSO_SESSION_LIFETIME = timedelta(hours=12)
LANGUAGE_COOKIE = "importer_language"

WINDOW_MINUTES = 15

# The low limit is for an email and an IP address together, so that a stranger cannot lock an admin out from
# elsewhere.
FAILURES_PER_EMAIL_AND_ADDRESS = 5
FAILURES_PER_EMAIL_OR_ADDRESS = 50


class Throttled(Refused):
    """The refusal of a sign-in after too many wrong passwords."""

    def __init__(self) -> None:
        super().__init__(
            Message("Too many wrong passwords. Wait {count} minutes, then try again.", count=WINDOW_MINUTES)
        )


def current_actor() -> Actor | None:
    """Return the actor for this request's API token, or else for its session cookie."""
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    # A Bearer request skips the CSRF check, so it must never fall back on the cookie.
    admin = token_holder(token.strip(), "api") if scheme.lower() == "bearer" else signed_in_admin()
    if admin is None:
        return None
    email = admin.email if is_email(admin.email) else None
    return Actor(str(admin.id), admin.email, sees_all=True, email=email, roles=admin.roles)


def signed_in_admin() -> Admin | None:
    token = session.get("admin")
    return token_holder(token, _session_kind()) if token else None


def _session_kind() -> TokenKind:
    return "sso" if provider_settings() else "session"


def chosen_language() -> str | None:
    return request.cookies.get(LANGUAGE_COOKIE)


def start_session(admin: Admin) -> None:
    end_session()
    session["admin"] = issue_token(admin, _session_kind())
    session.permanent = True


def end_session() -> None:
    if token := session.get("admin"):
        delete_token(token)
    session.clear()


def sign_in_url() -> str:
    return url_for("sign_in.form")


def authenticate(email: str, password: str, address: str) -> Admin | None:
    """Return the admin if the password is theirs.

    After too many recent failures, raise `Throttled` without checking the password. Failures are counted in
    SQL, so that every process agrees.
    """
    email_digest, address_digest = _digest(normalize_email(email)), _digest(address)
    same_email = attempts.c.email_digest == email_digest
    same_address = attempts.c.address_digest == address_digest

    # An attempt counts as a failure until it succeeds, so that guesses sent at the same moment count too.
    db.session.execute(
        attempts.delete().where(attempts.c.created_at < now() - timedelta(minutes=WINDOW_MINUTES))
    )
    insert = attempts.insert().values(email_digest=email_digest, address_digest=address_digest)
    attempt: Any = db.session.connection().execute(insert).inserted_primary_key
    db.session.commit()

    counts = [
        sa.func.count(sa.case((same, 1))) for same in (same_email & same_address, same_email, same_address)
    ]
    pair_failures, *other_failures = db.session.execute(sa.select(*counts)).one()
    if pair_failures > FAILURES_PER_EMAIL_AND_ADDRESS or max(other_failures) > FAILURES_PER_EMAIL_OR_ADDRESS:
        _delete_attempts(attempts.c.id == attempt.id)  # Trying during the wait does not lengthen the wait.
        raise Throttled
    if admin := check_password(email, password):
        _delete_attempts(same_email & same_address)
    return admin


def clear_failed_attempts(admin: Admin) -> None:
    _delete_attempts(attempts.c.email_digest == _digest(admin.email))


def issue_token(admin: Admin, kind: TokenKind, name: str = "") -> str:
    """Return a new token. Only its digest is kept, so it can never be shown again."""
    token = f"imp_{secrets.token_hex(24)}"
    db.session.execute(tokens.delete().where(_expired()))
    db.session.execute(
        tokens.insert().values(
            admin_id=admin.id,
            kind=kind,
            digest=_digest(token),
            name="".join(filter(str.isprintable, name)).strip()[:100],
            ending=token[-4:],
        )
    )
    db.session.commit()
    return token


def token_holder(token: str, kind: TokenKind) -> Admin | None:
    """Return the admin whom a token stands for, unless it is unknown or expired, or they may not enter."""
    query = (
        SELECT_ADMINS.add_columns(tokens.c.created_at.label("issued_at"))
        .join_from(admins, tokens)
        .where(tokens.c.digest == _digest(token), tokens.c.kind == kind, ~_expired())
    )
    row = db.session.execute(query).first()
    if row is None or not (admin := Admin.from_row(row)).may_enter:
        return None
    if kind == "api" and sign_ons.is_suspended(admin, row.issued_at):
        log.warning("An API token was refused, because admin %d has not signed on for too long.", admin.id)
        return None
    return admin


def api_tokens(admin: Admin) -> Sequence[Any]:
    query = sa.select(tokens.c.id, tokens.c.name, tokens.c.ending, tokens.c.created_at)
    return db.session.execute(query.where(_api_tokens_of(admin)).order_by(tokens.c.id)).all()


def revoke_api_token(admin: Admin, token_id: int) -> bool:
    delete = tokens.delete().where(_api_tokens_of(admin), tokens.c.id == token_id)
    revoked = db.session.connection().execute(delete).rowcount
    db.session.commit()
    return revoked > 0


def delete_token(token: str) -> None:
    db.session.execute(tokens.delete().where(tokens.c.digest == _digest(token)))
    db.session.commit()


def _api_tokens_of(admin: Admin) -> sa.ColumnElement[bool]:
    return sa.and_(tokens.c.admin_id == admin.id, tokens.c.kind == "api")


def _expired() -> sa.ColumnElement[bool]:
    return sa.or_(
        sa.and_(tokens.c.kind == "session", tokens.c.created_at < now() - SESSION_LIFETIME),
        sa.and_(tokens.c.kind == "sso", tokens.c.created_at < now() - SSO_SESSION_LIFETIME),
    )


def _digest(text: str) -> str:
    """Hash a token, or the email or IP address of an attempt, for storing.

    A token is too random to guess, so it needs no salt and no slow hash. An email is hashed because the typed
    text may be of any length, or a password in the wrong box.
    """
    return hashlib.sha256(text.encode()).hexdigest()


def _delete_attempts(condition: sa.ColumnElement[bool]) -> None:
    db.session.execute(attempts.delete().where(condition))
    db.session.commit()
