"""Suspend the API tokens of someone who has stopped signing on through the provider.

The provider does not tell Importer when it closes an account. So a person's tokens work only for some days
after the provider last vouched for them. That moment is the `created_at` of one row among their tokens, which
stands for no secret.
"""

from datetime import datetime, timedelta

import sqlalchemy as sa

from importer.standalone.admins.accounts import Admin, admins, lock_admins, now, tokens
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.database import db

_KIND = "sign_on"


def record(admin: Admin) -> None:
    """Note that the provider has just vouched for an admin. The caller locks the admins, and commits."""
    db.session.execute(tokens.delete().where(tokens.c.admin_id == admin.id, tokens.c.kind == _KIND))
    _insert(admin.id)
    _start_missing_clocks()


def is_suspended(admin: Admin, issued_at: datetime) -> bool:
    """Say whether an admin's API token is out of use until they sign on again.

    An admin who has never signed on, such as one that was added for a script, has no account to be closed.
    """
    if (settings := provider_settings()) is None:
        return False
    signed_on_at = _last_sign_on(admin)
    if signed_on_at is None and admin.identity:
        db.session.rollback()  # so that MySQL sees what another request may have noted since
        lock_admins()
        _start_missing_clocks()
        db.session.commit()
    oldest_allowed = now() - timedelta(days=settings.token_days)
    return signed_on_at is not None and max(signed_on_at, issued_at) < oldest_allowed


def _last_sign_on(admin: Admin) -> datetime | None:
    query = sa.select(tokens.c.created_at).where(tokens.c.admin_id == admin.id, tokens.c.kind == _KIND)
    moment: datetime | None = db.session.scalar(query)
    return moment


def _start_missing_clocks() -> None:
    """Count from now for everybody who last signed on under release 0.3, which did not note when."""
    noted = sa.select(tokens.c.admin_id).where(tokens.c.kind == _KIND)
    query = sa.select(admins.c.id).where(admins.c.identity.is_not(None), admins.c.id.not_in(noted))
    for admin_id in db.session.scalars(query).all():
        _insert(admin_id)


def _insert(admin_id: int) -> None:
    digest = f"{_KIND}:{admin_id}"  # unique, and no token's digest looks like it
    values = {"admin_id": admin_id, "kind": _KIND, "digest": digest, "name": "", "ending": ""}
    db.session.execute(tokens.insert().values(**values, created_at=now()))
