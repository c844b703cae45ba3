"""Decide which admin a person from the provider is, and whether they may enter.

A person is known by issuer and subject, which never change. An email counts only once: at the first sign-in,
a verified email claims the admin whom an owner has added under it.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins import accounts, sign_ons
from importer.standalone.admins.accounts import Admin, admins, tokens
from importer.standalone.admins.provider_settings import ProviderSettings
from importer.standalone.database import db

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Person:
    """Someone who has signed in at the provider."""

    issuer: str
    subject: str
    verified_email: str | None
    claimed_name: str  # only for display, since the person may have chosen it
    roles: tuple[str, ...]

    @property
    def identity(self) -> str:
        """Return a digest of the issuer and subject, which is short enough to index and compares exactly."""
        return hashlib.sha256(json.dumps([self.issuer, self.subject]).encode()).hexdigest()

    @property
    def email(self) -> str | None:
        """Return the verified email as admins' emails are stored, if it can be one."""
        email = self.verified_email or ""
        # The Kelvin sign is a letter of its own in an address, but its lower case is a plain k.
        changes_alphabet = any(not letter.isascii() and letter.lower().isascii() for letter in email)
        return accounts.normalize_email(email) if accounts.is_email(email) and not changes_alphabet else None


def admit(person: Person, settings: ProviderSettings) -> Admin:
    """Return the admin that a person is, with the email and roles that the provider now gives, or refuse."""
    accounts.lock_admins()
    with_email = accounts.find_admin(person.email) if person.email else None
    admin = accounts.admin_where(admins.c.identity == person.identity)
    if admin is None and with_email and with_email.identity is None:
        admin = with_email
    values: dict[str, Any] = {"identity": person.identity, "provider_roles": json.dumps(person.roles)}
    if person.email and with_email is None:
        values["email"] = person.email
    if admin:
        db.session.execute(admins.update().where(admins.c.id == admin.id).values(values))
    elif not settings.admitted_roles.isdisjoint(person.roles):
        values = {"email": _name_without_email(person), **values}
        db.session.execute(admins.insert().values(**values, password_hash="", admitted_at=accounts.now()))
    admin = accounts.admin_where(admins.c.identity == person.identity)
    if admin and not admin.may_enter:  # the provider has taken away the role that let them in
        db.session.execute(tokens.delete().where(tokens.c.admin_id == admin.id))
    elif admin:
        sign_ons.record(admin)
    db.session.commit()
    if admin is None or not admin.may_enter:
        raise Refused(_why_refused(person, is_email_taken=admin is None and with_email is not None))
    return admin


def unlink(admin: Admin) -> None:
    """Forget who an admin is at the provider, and sign them out. A verified email links them again."""
    forgotten = {"identity": None, "provider_roles": None}
    db.session.execute(admins.update().where(admins.c.id == admin.id).values(forgotten))
    accounts.end_sessions(admin)
    db.session.commit()


def _name_without_email(person: Person) -> str:
    """Name a person who has no verified email of their own. The result can never be taken for an email."""
    return f"{_shown_name(person)} ({person.identity[:12]})"


def _shown_name(person: Person) -> str:
    return "".join(filter(str.isprintable, person.claimed_name))[:_LONGEST_NAME]


def _why_refused(person: Person, *, is_email_taken: bool) -> Message:
    if is_email_taken:
        return Message(
            "{email} is linked to another account at your provider. "
            "Ask an owner to remove it, and add it again.",
            email=person.email,
        )
    if person.email:
        return Message("{email} may not use Importer. Ask an owner to add you.", email=person.email)
    return Message(
        "{name} may not use Importer. An owner can add you once your provider has verified your email.",
        name=_shown_name(person),
    )
