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
from importer.fields.problems import DOUBTS, parse_keep_option
from importer.option_types import check_dataclass_types
from importer.resources.context import Actor

# The upload's `auto_accept` for each value of a feed's `accept`.
ACCEPTS = {"never": None, "clean": "clean", "valid": "partial"}
# Each scheme, and the module that its extra installs.
_MODULE_BY_SCHEME = {"http": None, "https": None, "s3": "s3fs", "sftp": "paramiko"}
_ADDRESS = re.compile(r"[^\s@,<>]+@[^\s@,<>]+")


class _OptionType(NamedTuple):
    fits: Callable[[Any], bool]
    described: str


def _of_type(types: Any, described: str) -> _OptionType:
    return _OptionType(lambda value: isinstance(value, types), described)


def _is_dict_of_text(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(name, str) and isinstance(text, str) and not {"\r", "\n"} & set(name + text)
        for name, text in value.items()
    )


def _is_pair_of_text(value: Any) -> bool:
    """Accept a user and a password.

    aiohttp's BasicAuth, which has an encoding as its third item, passes too.
    """
    return (
        isinstance(value, tuple | list) and len(value) >= 2 and all(isinstance(item, str) for item in value)
    )


def _is_paths(value: Any) -> bool:
    paths = value if isinstance(value, tuple | list) else [value]
    return all(isinstance(path, str | PathLike) for path in paths)


_TEXT, _FLAG, _DICT = _of_type(str, "text"), _of_type(bool, "True or False"), _of_type(Mapping, "a dict")
_NUMBER = _OptionType(lambda value: type(value) in (int, float), "a number")
_OBJECT = _OptionType(
    lambda value: not isinstance(value, str | int | float), "an object of the client library"
)

# The options that each kind of source takes. They are checked at start, and not at the first poll.
_HTTP = {
    **dict.fromkeys(
        ("headers", "cookies"), _OptionType(_is_dict_of_text, "a dict of text, with no line breaks")
    ),
    "params": _DICT,
    "auth": _OptionType(_is_pair_of_text, "a user and a password"),
    "proxy": _of_type(str, "a URL"),
    "ssl": _of_type(SSLContext | bool, "an SSLContext"),
}
_SFTP = {
    "known_hosts": _of_type(str | PathLike, "a path"),
    "key_filename": _OptionType(_is_paths, "a path, or a list of paths"),
    **dict.fromkeys(("username", "password", "passphrase", "gss_host"), _TEXT),
    "port": _OptionType(lambda value: str(value).isdecimal(), "a number"),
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
_OPTIONS_BY_SCHEME = {"http": _HTTP, "https": _HTTP, "sftp": _SFTP, "s3": _S3}


def _mistake_in_options(scheme: str, options: Mapping[str, Any]) -> str | None:
    """Describe the first wrong option. The values are secrets, so none is quoted."""
    types = _OPTIONS_BY_SCHEME[scheme]
    for name, value in options.items():
        if name not in types:
            return f"options has {name!r}. For {scheme}, choose from {', '.join(types)}."
        if value is not None and not types[name].fits(value):
            return f"in options, give {name} as {types[name].described}."
    return None


@dataclass(eq=False)
class Feed:
    """A folder or URL that files keep arriving at, with when to poll it and how to import each file."""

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
        for _, doubt in map(parse_keep_option, self.keep):
            if doubt not in DOUBTS:
                raise self.mistake(f"keep holds {doubt!r}. Choose from {', '.join(DOUBTS)}.")
        self._check_source()
        self._check_schedule()

    def mistake(self, message: str) -> SetupError:
        return SetupError(f"Feed '{self.name}': {message}")

    @property
    def scheme(self) -> str:
        """Return the source's URL scheme, or "" for a path."""
        scheme, separator, _ = str(self.source).partition("://")
        return scheme.lower() if separator else ""

    @property
    def place(self) -> str:
        """Return the source in a form that is safe to show.

        Any part of a URL but its host may be a secret.
        """
        return f"{self.scheme}://{urlsplit(str(self.source)).hostname}" if self.scheme else str(self.source)

    @property
    def actor(self) -> Actor:
        """Return the actor who owns the feed's uploads."""
        return Actor(
            f"feed:{self.name}", f"Feed {self.name}", self.tenant, email=", ".join(self.notify) or None
        )

    @property
    def tenant_text(self) -> str | None:
        return None if self.tenant is None else str(self.tenant)

    @property
    def timetable(self) -> str | None:
        """Return the schedule with its time zone, as it is stored, so that a change to either is noticed."""
        return self.schedule and f"{self.schedule} ({self.timezone})"

    def run_after(self, moment: datetime) -> datetime | None:
        """Return the first scheduled time after `moment`.

        As in Debian's cron, a time that a clock change skips or repeats comes once.
        """
        # In an hour that is repeated, the library may give the first of two times, which has passed.
        return next((time for time in self._scheduled_times(moment) if time > moment), None)

    def run_before(self, moment: datetime) -> datetime | None:
        """Return the last scheduled time before `moment`."""
        return next((time for time in self._scheduled_times(moment, reverse=True) if time < moment), None)

    def _scheduled_times(self, moment: datetime, reverse: bool = False) -> Any:
        from cronsim import CronSim

        times = (
            CronSim(self.schedule, moment.astimezone(ZoneInfo(self.timezone)), reverse)
            if self.schedule
            else ()
        )
        return (time.astimezone(UTC) for time in times)

    def _check_source(self) -> None:
        if not str(self.source).strip():
            raise self.mistake('source is missing. Give a path like "inbox/*.csv", or a URL.')
        if not self.scheme:
            return
        if self.scheme not in _MODULE_BY_SCHEME:
            raise self.mistake(f"source must be a path, or a URL of one of {', '.join(_MODULE_BY_SCHEME)}.")
        try:
            url = urlsplit(str(self.source))
            has_host_and_port = url.hostname and url.port != 0
        except ValueError:  # its text would quote a part of the password
            has_host_and_port = False
        if not has_host_and_port:
            raise self.mistake(
                "source has no proper host and port. In a password, write / as %2F and # as %23."
            )
        if (module := _MODULE_BY_SCHEME[self.scheme]) and not find_spec(module):
            raise self.mistake(f"this source needs an extra. Run: pip install 'importer[{self.scheme}]'")
        if mistake := _mistake_in_options(self.scheme, self.options):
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
