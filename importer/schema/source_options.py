"""The options that each kind of feed source takes, so that a mistake shows at start and not at 6 a.m."""

from collections.abc import Callable, Mapping
from os import PathLike
from ssl import SSLContext
from typing import Any, NamedTuple


class _Kind(NamedTuple):
    fits: Callable[[Any], bool]
    described: str


def _of_type(types: Any, described: str) -> _Kind:
    return _Kind(lambda value: isinstance(value, types), described)


def _is_dict_of_text(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(name, str) and isinstance(text, str) and not {"\r", "\n"} & set(name + text)
        for name, text in value.items()
    )


def _is_pair_of_text(value: Any) -> bool:
    """aiohttp's BasicAuth, which has an encoding as its third part, passes too."""
    return (
        isinstance(value, tuple | list) and len(value) >= 2 and all(isinstance(each, str) for each in value)
    )


def _is_paths(value: Any) -> bool:
    paths = value if isinstance(value, tuple | list) else [value]
    return all(isinstance(each, str | PathLike) for each in paths)


_TEXT, _FLAG, _DICT = _of_type(str, "text"), _of_type(bool, "True or False"), _of_type(Mapping, "a dict")
_NUMBER = _Kind(lambda value: type(value) in (int, float), "a number")
_OBJECT = _Kind(lambda value: not isinstance(value, str | int | float), "an object of the client library")

_HTTP = {
    **dict.fromkeys(("headers", "cookies"), _Kind(_is_dict_of_text, "a dict of text, with no line breaks")),
    "params": _DICT,
    "auth": _Kind(_is_pair_of_text, "a user and a password"),
    "proxy": _of_type(str, "a URL"),
    "ssl": _of_type(SSLContext | bool, "an SSLContext"),
}
_SFTP = {
    "known_hosts": _of_type(str | PathLike, "a path"),
    "key_filename": _Kind(_is_paths, "a path, or a list of paths"),
    **dict.fromkeys(("username", "password", "passphrase", "gss_host"), _TEXT),
    "port": _Kind(lambda value: str(value).isdecimal(), "a number"),
    **dict.fromkeys(("timeout", "banner_timeout", "auth_timeout", "channel_timeout"), _NUMBER),
    **dict.fromkeys(("allow_agent", "look_for_keys", "compress"), _FLAG),
    **dict.fromkeys(("gss_auth", "gss_kex", "gss_deleg_creds", "gss_trust_dns"), _FLAG),
    "disabled_algorithms": _DICT,
    **dict.fromkeys(("pkey", "sock", "transport_factory", "auth_strategy"), _OBJECT),
}
_S3 = {
    **dict.fromkeys(("key", "secret", "token", "username", "password", "endpoint_url", "profile"), _TEXT),
    **dict.fromkeys(("anon", "use_ssl", "requester_pays", "version_aware", "cache_regions"), _FLAG),
    **dict.fromkeys(("default_fill_cache", "use_listings_cache", "skip_instance_cache"), _FLAG),
    **dict.fromkeys(("client_kwargs", "config_kwargs", "s3_additional_kwargs"), _DICT),
    **dict.fromkeys(("default_block_size", "max_concurrency", "listings_expiry_time"), _NUMBER),
    "default_cache_type": _TEXT,
    "session": _OBJECT,
}
_BY_SCHEME = {"http": _HTTP, "https": _HTTP, "sftp": _SFTP, "s3": _S3}


def mistake_in_options(scheme: str, options: Mapping[str, Any]) -> str | None:
    """Describe the first wrong option. The values are secrets, so none is quoted."""
    kinds = _BY_SCHEME[scheme]
    for name, value in options.items():
        if name not in kinds:
            return f"options has {name!r}. For {scheme}, choose from {', '.join(kinds)}."
        if value is not None and not kinds[name].fits(value):
            return f"in options, give {name} as {kinds[name].described}."
    return None
