"""The IMPORTER_* keys of an app's config, typed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from importer.reading import Limits
from importer.schema.problems import SetupError

_SWITCHES = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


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

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Settings":
        return cls(
            limits=Limits(**_read(config, "IMPORTER_MAX_", Limits)),
            redis_url=config.get("IMPORTER_REDIS_URL", config.get("REDIS_URL")) or None,
            **_read(config, "IMPORTER_", cls),
        )


def _read(config: Mapping[str, Any], prefix: str, settings_class: Any) -> dict[str, Any]:
    found = {}
    for option in fields(settings_class):
        key = prefix + option.name.upper()
        if config.get(key) not in (None, "") and isinstance(option.default, int | float | str):
            found[option.name] = _typed(key, config[key], type(option.default))
    return found


def _typed(key: str, given: Any, kind: type) -> Any:
    try:
        value = _SWITCHES[str(given).lower()] if kind is bool else kind(given)
        if kind is str or value >= 0:
            return value
    except (KeyError, ValueError):
        pass
    wanted = {bool: "true or false", int: "a whole number, 0 or more"}.get(kind, "a number, 0 or more")
    raise SetupError(f"{key} is {given!r}. Set it to {wanted}.")
