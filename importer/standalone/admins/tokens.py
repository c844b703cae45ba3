"""The random secrets that stand for an admin: a browser's session, or a script's API token."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Literal

import sqlalchemy as sa

from importer.standalone.admins.accounts import SELECT_ADMINS, Admin
from importer.standalone.admins.tables import admins, now, tokens
from importer.standalone.database import db

Kind = Literal["session", "api"]

SESSION_LIFETIME = timedelta(days=14)


def issue_token(admin: Admin, kind: Kind, name: str = "") -> str:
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


def token_holder(token: str, kind: Kind) -> Admin | None:
    query = SELECT_ADMINS.join_from(admins, tokens).where(
        tokens.c.digest == _digest(token), tokens.c.kind == kind, ~_expired()
    )
    row = db.session.execute(query).first()
    return Admin(*row) if row else None


def api_tokens(admin: Admin) -> Sequence[Any]:
    query = sa.select(tokens.c.id, tokens.c.name, tokens.c.ending, tokens.c.created_at)
    return db.session.execute(query.where(_api_tokens_of(admin)).order_by(tokens.c.id)).all()


def revoke_api_token(admin: Admin, token_id: int) -> bool:
    delete = tokens.delete().where(_api_tokens_of(admin), tokens.c.id == token_id)
    revoked = db.session.connection().execute(delete).rowcount
    db.session.commit()
    return revoked > 0


def forget_token(token: str) -> None:
    db.session.execute(tokens.delete().where(tokens.c.digest == _digest(token)))
    db.session.commit()


def _api_tokens_of(admin: Admin) -> sa.ColumnElement[bool]:
    return sa.and_(tokens.c.admin_id == admin.id, tokens.c.kind == "api")


def _expired() -> sa.ColumnElement[bool]:
    return sa.and_(tokens.c.kind == "session", tokens.c.created_at < now() - SESSION_LIFETIME)


def _digest(token: str) -> str:
    # A token is too random to guess, so it needs no salt and no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()
