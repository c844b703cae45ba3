"""A place that files keep coming from, and what to do with each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from importlib.util import find_spec
from os import PathLike
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from importer.errors import SetupError
from importer.schema.context import Actor
from importer.schema.option_types import check_dataclass_types
from importer.schema.problems import DOUBTS, split_keep_word
from importer.schema.source_options import mistake_in_options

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
