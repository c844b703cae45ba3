"""Read and check the IMPORTER_* keys of an app's config, and its Redis URL."""

import base64
import codecs
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from importer.errors import SetupError
from importer.formats import Limits
from importer.i18n.languages import ENGLISH, Language, codes, find_language

# REDIS_URL as other libraries have it written, made fit for RQ or refused with the reason.

_SCHEMES = {
    **dict.fromkeys(("redis", "valkey"), "redis"),
    **dict.fromkeys(("rediss", "valkeys"), "rediss"),
    "unix": "unix",
}
# RQ stores compressed bytes, which a client that decodes every reply cannot read.
_HOSTS_OWN_OPTIONS = ("decode_responses",)


def usable_url(key: str, given: object) -> str:
    """No message quotes the URL, since it may hold a password."""
    scheme, _, rest = str(given).strip().partition("://")
    if rest and ("sentinel" in scheme.lower() or "cluster" in scheme.lower()):
        raise SetupError(
            f"{key} names Redis Sentinel or Cluster, and Importer talks to one server. "
            "Set IMPORTER_REDIS_URL to a redis:// address, or empty for none. "
            "It needs no failover: losing it only delays imports."
        )
    if not rest or scheme.lower() not in _SCHEMES:
        raise SetupError(f"{key} must start with redis://, rediss://, valkey://, valkeys:// or unix://.")
    address, _, query = rest.partition("?")
    kept = [
        each for each in query.split("&") if unquote_plus(each.partition("=")[0]) not in _HOSTS_OWN_OPTIONS
    ]
    return f"{_SCHEMES[scheme.lower()]}://{address}?{'&'.join(kept)}".removesuffix("?")


# The IMPORTER_* keys of an app's config, typed.

_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)
_MAY_BE_ZERO = {
    f"IMPORTER_{name}"
    for name in (
        *("RETENTION_DAYS", "TURN_SECONDS", "BACKOFF_SECONDS"),
        *("IDLE_TRANSACTION_SECONDS", "STALLED_SECONDS", "MAX_STREAMS"),
    )
}
_LONGEST = 100_000  # days or seconds; much more overflows a date


@dataclass(frozen=True)
class Settings:
    limits: Limits = field(default_factory=Limits)
    redis_url: str | None = None
    queue: str = "imports"
    job_thread: bool = True
    retention_days: float = 30.0
    lease_seconds: float = 15.0
    sweep_seconds: float = 2.0
    turn_seconds: float = 3.0
    backoff_seconds: float = 1.0
    idle_transaction_seconds: float = 60.0
    stalled_seconds: float = 60.0
    max_streams: int = 200
    stream_heartbeat_seconds: float = 15.0
    webhook_url: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)
    smtp_url: str = field(default="", repr=False)
    mail_from: str = ""
    base_url: str = ""
    locale: str = "en"

    def __post_init__(self) -> None:
        _check_url("IMPORTER_WEBHOOK_URL", self.webhook_url, "https", "http")
        _check_url("IMPORTER_SMTP_URL", self.smtp_url, "smtp", "smtps")
        _check_url("IMPORTER_BASE_URL", self.base_url, "https", "http")
        if self.smtp_url and not ("@" in self.mail_from and self.mail_from.isprintable()):
            raise SetupError(
                "Mail needs a sender. Set IMPORTER_MAIL_FROM to an address like imports@example.com."
            )
        if self.webhook_secret and not self.webhook_key:
            raise SetupError("IMPORTER_WEBHOOK_SECRET must be whsec_ and then a key in Base64.")
        if not find_language(self.locale):
            raise SetupError(f"IMPORTER_LOCALE is {self.locale!r}. Set it to one of {', '.join(codes())}.")

    @property
    def language(self) -> Language:
        return find_language(self.locale) or ENGLISH

    @property
    def webhook_key(self) -> bytes:
        encoded = self.webhook_secret.strip().removeprefix("whsec_").rstrip("=")
        with suppress(ValueError):
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        return b""

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Settings":
        key = "IMPORTER_REDIS_URL" if "IMPORTER_REDIS_URL" in config else "REDIS_URL"
        return cls(
            redis_url=usable_url(key, config[key]) if config.get(key) else None,
            limits=Limits(**_read(config, "IMPORTER_MAX_", Limits), encodings=_encodings(config)),
            **_read(config, "IMPORTER_", cls),
        )


def _check_url(key: str, url: str, *schemes: str) -> None:
    """The URL is never quoted, as it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return
    raise SetupError(
        f"{key} must start with {schemes[0]}:// or {schemes[1]}://, and name a host and a proper port."
    )


def _encodings(config: Mapping[str, Any]) -> tuple[str, ...]:
    given = config.get("IMPORTER_ENCODINGS") or ()
    names = filter(None, map(str.strip, given.split(",") if isinstance(given, str) else map(str, given)))
    return tuple(map(_detectable, names))


def _detectable(name: str) -> str:
    import chardet

    try:
        codec = codecs.lookup(name).name
        chardet.detect(b"a", include_encodings=[codec], no_match_encoding=codec)
    except (LookupError, ValueError):
        raise SetupError(
            f"IMPORTER_ENCODINGS names {name!r}, which is no encoding that can be detected. "
            "Set it to a list such as cp1252,cp1250."
        ) from None
    return codec


def _read(config: Mapping[str, Any], prefix: str, settings_class: Any) -> dict[str, Any]:
    found = {}
    for option in fields(settings_class):
        key = prefix + option.name.upper()
        if config.get(key) not in (None, "") and isinstance(option.default, int | float | str):
            found[option.name] = _typed(key, config[key], type(option.default))
    return found


def _typed(key: str, given: Any, kind: type) -> Any:
    may_be_zero = key in _MAY_BE_ZERO
    try:
        if kind is bool:
            return _SWITCHES[str(given).strip().lower()]
        value = float(given) if kind is float else kind(str(given))
        if kind is str or (
            (value > 0 or (value == 0 and may_be_zero)) and (kind is int or value <= _LONGEST)
        ):
            return value
    except (KeyError, TypeError, ValueError):
        pass
    least = "0 or more" if may_be_zero else "above 0"
    wanted = {bool: "true or false", int: f"a whole number, {least}"}
    raise SetupError(
        f"{key} is {given!r}. Set it to {wanted.get(kind, f'a number, {least}, up to {_LONGEST:,}')}."
    )
