"""Checking the resource, mode and tuning that were chosen for an upload."""

from collections.abc import Mapping
from typing import Any

from importer.errors import Refused
from importer.messages import Message, joined
from importer.schema.binding import Binding
from importer.schema.context import Actor
from importer.schema.resource import TUNING_LIMITS
from importer.steps.intake.given import whole_number
from importer.steps.runtime.services import Site


def check_resource(site: Site, name: str, actor: Actor | None = None) -> None:
    """With an actor, it must also be one that they may use."""
    known = site.resources_for(actor) if actor else site.resources
    if name not in known:
        raise Refused(
            Message(
                "There is no resource {name}. Choose from: {known}.", name=repr(name), known=", ".join(known)
            ),
            "resource_type",
        )


def check_mode(binding: Binding, mode: str | None, sync: bool = False) -> str:
    modes = binding.resource.modes
    if sync and not binding.missing:
        message = Message(
            "{label} cannot be synced: it does not say what becomes of missing records.",
            label=binding.resource.label,
        )
        raise Refused(message, "sync")
    if sync and mode == "create":
        raise Refused(Message("A sync updates records, so it cannot be in create mode."), "sync")
    if mode and mode not in modes:
        raise Refused(
            Message(
                "{label} has no mode {mode}. Choose {modes}.",
                label=binding.resource.label,
                mode=repr(mode),
                modes=joined(modes, " or "),
            ),
            "mode",
        )
    if sync:
        return mode or ("upsert" if "upsert" in modes else "update")
    return mode or modes[0]


def check_tuning(binding: Binding, tuning: Mapping[str, Any]) -> dict[str, int]:
    """Concurrency may be lowered for an upload, never raised."""
    checked = {}
    for name, most in TUNING_LIMITS.items():
        if tuning.get(name) not in (None, ""):
            checked[name] = whole_number(tuning[name], name, most)
    if "concurrency" in checked:
        checked["concurrency"] = min(checked["concurrency"], binding.resource.concurrency)
    return checked
