"""Ask an OpenID Connect provider who a person is, by the authorization code flow with PKCE.

Authlib keeps the state, the nonce and the code verifier in the session, and checks the ID token's signature,
times and nonce. The comments below cite OpenID Connect Core 1.0 for the checks that are made here.

Authlib is slow to load, so only the views that sign in through a provider import this module.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from authlib.integrations.flask_client import OAuth
from flask import current_app, request

from importer.standalone.admins.identities import Person
from importer.standalone.admins.provider_settings import ProviderSettings, is_secure_url

_TIMEOUT_SECONDS = 10
_CLIENT_KEY = "importer.provider"
_CLIENT_SECONDS = 600  # how long the provider's addresses and keys are kept
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class ProviderError(Exception):
    """The provider could not be reached, or its answer cannot be trusted. The message is for the log."""


class ProviderUnreachable(ProviderError):
    """The provider did not answer, so trying again later may work."""


def authorization_url(settings: ProviderSettings, callback_url: str) -> str:
    """Begin a sign-in, and return the provider's page to send the browser to."""
    with _as_provider_errors():
        return str(_client(settings).authorize_redirect(callback_url).location)


def person_from_callback(settings: ProviderSettings) -> Person:
    """Exchange the code that this request carries, and return the person whom the provider vouches for."""
    with _as_provider_errors():
        client = _client(settings)
        issuer = client.server_metadata["issuer"]
        if request.args.get("iss", issuer) != issuer:  # RFC 9207
            raise ProviderError("The callback names another issuer.")
        token = client.authorize_access_token()
        if "id_token" not in token:
            raise ProviderError("The provider sent no ID token.")
        claims = token["userinfo"]  # Authlib's name for the ID token's claims
        _check_id_token(claims, issuer, settings.client_id)
        sources = [claims]
        # 5.4: in the code flow, a provider may give the scopes' claims only at its UserInfo endpoint.
        lacks_roles = settings.roles_claim and _find_claim(claims, settings.roles_claim) is None
        if (lacks_roles or not _verified_email(claims)) and "userinfo_endpoint" in client.server_metadata:
            sources.append(client.userinfo(token=token))
            if sources[1].get("sub") != claims["sub"]:  # 5.3.2
                raise ProviderError("The UserInfo response is about another subject.")
    names = (
        source.get(name) for name in ("email", "preferred_username", "name", "sub") for source in sources
    )
    return Person(
        issuer,
        claims["sub"],
        verified_email=next(filter(None, map(_verified_email, sources)), None),
        claimed_name=next(name for name in names if name and isinstance(name, str)),
        roles=_roles(sources, settings.roles_claim) if settings.roles_claim else (),
    )


def _check_id_token(claims: Mapping[str, Any], issuer: str, client_id: str) -> None:
    """Check the issuer and the audience (3.1.3.7), and that there is a subject (2)."""
    if claims["iss"] != issuer:
        raise ProviderError("The ID token is from another issuer.")
    if claims["aud"] not in (client_id, [client_id]):
        raise ProviderError("The ID token is not for this client alone.")
    if not (isinstance(claims["sub"], str) and claims["sub"]):
        raise ProviderError("The ID token has no subject.")


def _verified_email(claims: Mapping[str, Any]) -> str | None:
    """Return the email if these same claims say that it is verified. Some providers write true as text."""
    email, verified = claims.get("email"), claims.get("email_verified")
    return email if isinstance(email, str) and (verified is True or verified == "true") else None


def _roles(sources: list[Mapping[str, Any]], claim: str) -> tuple[str, ...]:
    """Read roles from a list of names, from one name, or from the keys of an object."""
    value: Any = next((found for source in sources if (found := _find_claim(source, claim)) is not None), [])
    names = value if isinstance(value, list | dict) else [value]
    return tuple(name for name in names if isinstance(name, str))


def _find_claim(claims: Mapping[str, Any], name: str) -> Any:
    """Find a claim by its whole name, which may be a URL, or else by a path such as realm_access.roles."""
    if name in claims:
        return claims[name]
    outer, _, rest = name.partition(".")
    return _find_claim(claims[outer], rest) if isinstance(claims.get(outer), dict) else None


def _client(settings: ProviderSettings) -> Any:
    """Return Authlib's client for the provider. It is made at first use, so the app starts without it."""
    client, made_at = current_app.extensions.get(_CLIENT_KEY, (None, 0))
    if client is None or time.monotonic() > made_at + _CLIENT_SECONDS:
        metadata = _discover(settings)
        methods = metadata.get("token_endpoint_auth_methods_supported", ())
        only_posts = "client_secret_post" in methods and "client_secret_basic" not in methods
        client = OAuth(current_app).register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            client_kwargs={
                "scope": " ".join(settings.scopes),
                "code_challenge_method": "S256",
                "token_endpoint_auth_method": "client_secret_post" if only_posts else "client_secret_basic",
                "default_timeout": _TIMEOUT_SECONDS,
            },
        )
        # An unsigned ID token is never accepted, nor one that is signed with a shared secret.
        offered = metadata.get("id_token_signing_alg_values_supported", ())
        algorithms = [name for name in offered if name != "none" and not name.startswith("HS")] or ["RS256"]
        client.server_metadata.update(
            {
                name: metadata[name]
                for name in ("issuer", "userinfo_endpoint", *_ENDPOINTS)
                if name in metadata
            },
            id_token_signing_alg_values_supported=algorithms,
        )
        current_app.extensions[_CLIENT_KEY] = client, time.monotonic()
    return client


def _discover(settings: ProviderSettings) -> dict[str, Any]:
    """Fetch the provider's configuration, and check that it is that of the issuer that was asked."""
    issuer = settings.issuer.rstrip("/")
    response = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=_TIMEOUT_SECONDS)
    response.raise_for_status()
    metadata: dict[str, Any] = response.json()
    if metadata["issuer"].rstrip("/") != issuer:
        raise ProviderError(
            f"The provider calls itself {metadata['issuer']!r}. Set IMPORTER_OIDC_ISSUER to that."
        )
    for name in (*_ENDPOINTS, *metadata.keys() & {"userinfo_endpoint"}):
        if not is_secure_url(metadata.get(name)):  # 16.17
            raise ProviderError(f"The provider's {name} is not an https address.")
    return metadata


@contextmanager
def _as_provider_errors() -> Iterator[None]:
    """Turn every failure into a ProviderError.

    A malformed answer can make the libraries raise nearly anything, and each such error ends the sign-in.
    """
    try:
        yield
    except ProviderError:
        raise
    except requests.RequestException as error:
        raise ProviderUnreachable(f"{type(error).__name__}: {error}") from error
    except Exception as error:
        raise ProviderError(f"{type(error).__name__}: {error}") from error
