"""REDIS_URL as other libraries have it written, made fit for RQ or refused with the reason."""

from urllib.parse import unquote_plus

from importer.errors import SetupError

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
