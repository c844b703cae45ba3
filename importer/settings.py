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
from importer.i18n.languages import ENGLISH, Language, find_language, language_codes

_REDIS_SCHEMES = {
    **dict.fromkeys(("redis", "valkey"), "redis"),
    **dict.fromkeys(("rediss", "valkeys"), "rediss"),
    "unix": "unix",
}
# RQ stores compressed bytes, which a client that decodes every reply cannot read.
_DROPPED_REDIS_OPTIONS = ("decode_responses",)

_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)
_MAY_BE_ZERO = {
    f"IMPORTER_{name}"
    for name in (
        *("RETENTION_DAYS", "TURN_SECONDS", "BACKOFF_SECONDS"),
        *("IDLE_TRANSACTION_SECONDS", "STALLED_SECONDS", "MAX_STREAMS"),
    )
}
_LONGEST_DURATION = 100_000  # days or seconds; much more overflows a date


def _redis_url(key: str, url: object) -> str:
    """Adapt a Redis URL that was written for another library so that RQ can use it, or raise SetupError.

    No message quotes the URL, since it may hold a password.
    """
    scheme, _, rest = str(url).strip().partition("://")
    if rest and ("sentinel" in scheme.lower() or "cluster" in scheme.lower()):
        raise SetupError(
            f"{key} names Redis Sentinel or Cluster, and Importer talks to one server. "
            "Set IMPORTER_REDIS_URL to a redis:// address, or empty for none. "
            "It needs no failover: losing it only delays imports."
        )
    if not rest or scheme.lower() not in _REDIS_SCHEMES:
        raise SetupError(f"{key} must start with redis://, rediss://, valkey://, valkeys:// or unix://.")
    address, _, query = rest.partition("?")
    kept = [
        option
        for option in query.split("&")
        if unquote_plus(option.partition("=")[0]) not in _DROPPED_REDIS_OPTIONS
    ]
    return f"{_REDIS_SCHEMES[scheme.lower()]}://{address}?{'&'.join(kept)}".removesuffix("?")


@dataclass(frozen=True)
class Settings:
    """The app's settings. Each attribute is read from the config key IMPORTER_ plus its name in capitals."""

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
            raise SetupError(
                f"IMPORTER_LOCALE is {self.locale!r}. Set it to one of {', '.join(language_codes())}."
            )

    @property
    def language(self) -> Language:
        return find_language(self.locale) or ENGLISH

    @property
    def webhook_key(self) -> bytes:
        """Decode the key that signs webhooks. It is empty if the secret is missing or malformed."""
        encoded = self.webhook_secret.strip().removeprefix("whsec_").rstrip("=")
        with suppress(ValueError):
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        return b""

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Settings":
        key = "IMPORTER_REDIS_URL" if "IMPORTER_REDIS_URL" in config else "REDIS_URL"
        return cls(
            redis_url=_redis_url(key, config[key]) if config.get(key) else None,
            limits=Limits(**_read_options(config, "IMPORTER_MAX_", Limits), encodings=_encodings(config)),
            **_read_options(config, "IMPORTER_", cls),
        )


def _check_url(key: str, url: str, *schemes: str) -> None:
    """Raise SetupError for a malformed URL, without quoting it, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return
    raise SetupError(
        f"{key} must start with {schemes[0]}:// or {schemes[1]}://, and name a host and a proper port."
    )


def _encodings(config: Mapping[str, Any]) -> tuple[str, ...]:
    configured = config.get("IMPORTER_ENCODINGS") or ()
    names = filter(
        None, map(str.strip, configured.split(",") if isinstance(configured, str) else map(str, configured))
    )
    return tuple(map(_detectable_codec, names))


def _detectable_codec(name: str) -> str:
    """Return an encoding's standard name, or raise SetupError if chardet cannot detect that encoding."""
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


def _read_options(config: Mapping[str, Any], prefix: str, settings_class: Any) -> dict[str, Any]:
    """Read each number, text or boolean attribute of a dataclass from its config key, if that is set."""
    values = {}
    for option in fields(settings_class):
        key = prefix + option.name.upper()
        if config.get(key) not in (None, "") and isinstance(option.default, int | float | str):
            values[option.name] = _parse_value(key, config[key], type(option.default))
    return values


def _parse_value(key: str, configured: Any, kind: type) -> Any:
    """Convert a config value to `kind`, and check the range of a number."""
    may_be_zero = key in _MAY_BE_ZERO
    try:
        if kind is bool:
            return _BOOLEANS[str(configured).strip().lower()]
        value = float(configured) if kind is float else kind(str(configured))
        if kind is str or (
            (value > 0 or (value == 0 and may_be_zero)) and (kind is int or value <= _LONGEST_DURATION)
        ):
            return value
    except (KeyError, TypeError, ValueError):
        pass
    least = "0 or more" if may_be_zero else "above 0"
    wanted = {bool: "true or false", int: f"a whole number, {least}"}
    a_number = f"a number, {least}, up to {_LONGEST_DURATION:,}"
    raise SetupError(f"{key} is {configured!r}. Set it to {wanted.get(kind, a_number)}.")
