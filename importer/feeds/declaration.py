"""Define `Feed`: where files keep coming from, the options of that source, and what to do with each file."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from importlib.util import find_spec
from os import PathLike
from ssl import SSLContext
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from importer.errors import SetupError
from importer.fields.problems import DOUBTS, split_keep_word
from importer.option_types import check_dataclass_types
from importer.resources.context import Actor

# The options that each kind of feed source takes, so that a mistake shows at start and not at 6 a.m.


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


# A place that files keep coming from, and what to do with each.

# What each choice of `accept` makes of a file, as an upload's `auto_accept`.
ACCEPTS = {"never": None, "clean": "clean", "valid": "partial"}
# Each scheme, and the module that its extra installs.
_SCHEMES = {"http": None, "https": None, "s3": "s3fs", "sftp": "paramiko"}
_ADDRESS = re.compile(r"[^\s@,<>]+@[^\s@,<>]+")


@dataclass(eq=False)
class Feed:
    name: str
    source: str | PathLike[str] = field(repr=False)
    _: KW_ONLY
    schedule: str | None = None
    timezone: str = "UTC"
    settle_seconds: float = 30
    timeout_seconds: float = 300
    overdue_hours: float = 0
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    profile: str | None = None
    mode: str | None = None
    sync: bool = False
    params: Mapping[str, Any] = field(default_factory=dict)
    tenant: Any = None
    notify: Sequence[str] = ()
    accept: str = "never"
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_dataclass_types(f"Feed {self.name!r}", Feed, self)
        if not re.fullmatch(r"[\w-]{1,100}", self.name):
            raise self.mistake("its name is part of a URL. Use letters, digits, '_' and '-'.")
        if self.accept not in ACCEPTS:
            raise self.mistake(f"accept is {self.accept!r}. Choose from {', '.join(ACCEPTS)}.")
        for option in ("settle_seconds", "timeout_seconds", "overdue_hours"):
            if type(value := getattr(self, option)) not in (int, float) or not 0 <= value < 10**7:
                raise self.mistake(f"{option} is {value!r}. Give a number, 0 or more.")
        if not self.timeout_seconds:
            raise self.mistake("timeout_seconds is 0, so no file could come. Give a number above 0.")
        self.notify = (
            re.split(r"\s*,\s*", self.notify.strip()) if isinstance(self.notify, str) else list(self.notify)
        )
        for address in self.notify:
            if not _ADDRESS.fullmatch(address):
                raise self.mistake(f"notify holds {address!r}. Give addresses like hr@example.com.")
        self.keep = [self.keep] if isinstance(self.keep, str) else list(self.keep)
        for _, doubt in map(split_keep_word, self.keep):
            if doubt not in DOUBTS:
                raise self.mistake(f"keep holds {doubt!r}. Choose from {', '.join(DOUBTS)}.")
        self._check_source()
        self._check_schedule()

    def mistake(self, message: str) -> SetupError:
        return SetupError(f"Feed '{self.name}': {message}")

    @property
    def scheme(self) -> str:
        """Blank for a path."""
        scheme, found, _ = str(self.source).partition("://")
        return scheme.lower() if found else ""

    @property
    def place(self) -> str:
        """The source as it may be shown. Any part of a URL but its host may be a secret."""
        return f"{self.scheme}://{urlsplit(str(self.source)).hostname}" if self.scheme else str(self.source)

    @property
    def actor(self) -> Actor:
        return Actor(
            f"feed:{self.name}", f"Feed {self.name}", self.tenant, email=", ".join(self.notify) or None
        )

    @property
    def tenant_text(self) -> str | None:
        return None if self.tenant is None else str(self.tenant)

    @property
    def timetable(self) -> str | None:
        return self.schedule and f"{self.schedule} ({self.timezone})"

    def run_after(self, moment: datetime) -> datetime | None:
        """As Debian's cron has it: a time that a change of clocks skips or repeats comes once."""
        # In an hour that is repeated, the library may give the first of two times, which has passed.
        return next((each for each in self._times(moment) if each > moment), None)

    def run_before(self, moment: datetime) -> datetime | None:
        return next((each for each in self._times(moment, reverse=True) if each < moment), None)

    def _times(self, moment: datetime, reverse: bool = False) -> Any:
        from cronsim import CronSim

        times = (
            CronSim(self.schedule, moment.astimezone(ZoneInfo(self.timezone)), reverse)
            if self.schedule
            else ()
        )
        return (each.astimezone(UTC) for each in times)

    def _check_source(self) -> None:
        if not str(self.source).strip():
            raise self.mistake('source is missing. Give a path like "inbox/*.csv", or a URL.')
        if not self.scheme:
            return
        if self.scheme not in _SCHEMES:
            raise self.mistake(f"source must be a path, or a URL of one of {', '.join(_SCHEMES)}.")
        try:
            url = urlsplit(str(self.source))
            is_whole = url.hostname and url.port != 0
        except ValueError:  # its text would quote a part of the password
            is_whole = False
        if not is_whole:
            raise self.mistake(
                "source has no proper host and port. In a password, write / as %2F and # as %23."
            )
        if (module := _SCHEMES[self.scheme]) and not find_spec(module):
            raise self.mistake(f"this source needs an extra. Run: pip install 'importer[{self.scheme}]'")
        if mistake := mistake_in_options(self.scheme, self.options):
            raise self.mistake(mistake)

    def _check_schedule(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (LookupError, ValueError, OSError):
            raise self.mistake(f"timezone is {self.timezone!r}. Give one like Europe/Oslo.") from None
        if self.schedule is None:
            return
        from cronsim import CronSimError

        # Some schedulers take a sixth field for seconds and others for years, so no reading of it is safe.
        if len(self.schedule.split()) != 5:
            raise self.mistake(
                f"schedule is {self.schedule!r}. Write it as cron does, in five fields: minute, hour, day, "
                'month and weekday, like "0 6 * * 1-5".'
            )
        try:
            cause = None if self.run_after(datetime.now(UTC)) else "It never comes"
        except CronSimError as error:
            cause = str(error)
        if cause:
            raise self.mistake(
                f'schedule is {self.schedule!r}. {cause}. Write it as cron does, like "0 6 * * 1-5".'
            )
