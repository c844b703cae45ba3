"""Read and check the IMPORTER_OIDC_* settings, which turn single sign-on on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from flask import current_app

from importer import SetupError

_PREFIX = "IMPORTER_OIDC_"
_REQUIRED = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
_OPTIONAL = ("ROLES_CLAIM", "ADMIT", "SCOPES", "TOKEN_DAYS")
_DEFAULT_TOKEN_DAYS, _MOST_TOKEN_DAYS = 30, 36_500
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class ProviderSettings:
    """The OpenID Connect provider that people sign in through, and what it decides about them."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    roles_claim: str | None
    admitted_roles: frozenset[str]
    scopes: tuple[str, ...]
    token_days: int  # for how long after a sign-on the person's API tokens work


def provider_settings() -> ProviderSettings | None:
    """Return the current app's provider, or None if people sign in with passwords."""
    return read_provider_settings(current_app.config)


def read_provider_settings(config: Mapping[str, Any]) -> ProviderSettings | None:
    """Parse the settings. Half of them is a mistake, because it would leave passwords on unnoticed."""
    given = {key.removeprefix(_PREFIX): config[key].strip() for key in config if key.startswith(_PREFIX)}
    if not given:
        return None
    for name in given.keys() - {*_REQUIRED, *_OPTIONAL}:
        known = ", ".join(_PREFIX + known for known in (*_REQUIRED, *_OPTIONAL))
        raise SetupError(f"There is no setting {_PREFIX}{name}. Single sign-on takes {known}.")
    if missing := [_PREFIX + name for name in _REQUIRED if name not in given]:
        raise SetupError(f"Single sign-on also needs {' and '.join(missing)}.")
    if not is_secure_url(given["ISSUER"]) or {"?", "#"} & set(given["ISSUER"]):
        raise SetupError(
            f"{_PREFIX}ISSUER must be the provider's https address, such as https://accounts.example.com. "
            "Only a provider on localhost may use http."
        )
    if "ADMIT" in given and "ROLES_CLAIM" not in given:
        raise SetupError(
            f"{_PREFIX}ADMIT names roles, so set {_PREFIX}ROLES_CLAIM to the claim that has them."
        )
    days = given.get("TOKEN_DAYS", str(_DEFAULT_TOKEN_DAYS))
    if not (days.isdecimal() and 1 <= int(days) <= _MOST_TOKEN_DAYS):
        raise SetupError(f"{_PREFIX}TOKEN_DAYS must be a whole number from 1 to {_MOST_TOKEN_DAYS}.")
    more_scopes = given.get("SCOPES", "").replace(",", " ").split()
    return ProviderSettings(
        given["ISSUER"],
        given["CLIENT_ID"],
        given["CLIENT_SECRET"],
        given.get("ROLES_CLAIM"),
        frozenset(filter(None, map(str.strip, given.get("ADMIT", "").split(",")))),
        tuple(dict.fromkeys(["openid", "email", "profile", *more_scopes])),
        int(days),
    )


def is_secure_url(url: object) -> bool:
    """Say whether secrets may be sent to a URL: it uses TLS, or does not leave this machine."""
    try:
        parts = urlsplit(str(url))
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in _LOOPBACK_HOSTS
    return parts.scheme == "https" and bool(parts.hostname)
