"""Decide whether an actor may take an action on a resource, from the resource's `can`.

This module only answers. The pages and the API ask in `web.permissions`, before any view runs.
"""

from collections.abc import Mapping
from inspect import isawaitable
from typing import TYPE_CHECKING, Literal, get_args

from importer.errors import Forbidden
from importer.i18n.messages import Message
from importer.resources.context import Actor

if TYPE_CHECKING:
    from importer.resources.resource import Resource

Action = Literal["upload", "accept", "undo", "delete", "records", "export", "reveal", "profiles"]
ACTIONS: tuple[Action, ...] = get_args(Action)
_SHOW_STORED_VALUES = ("export", "reveal")  # so they need `records` as well


def can(actor: Actor, action: Action, resource: "Resource") -> bool:
    """Say whether the actor may take the action on the resource.

    An action that `can` does not list is open to all, except `reveal`. The resource's `allow` is a separate
    question, which `Services.resources_for` asks first.
    """
    if action in _SHOW_STORED_VALUES and not can(actor, "records", resource):
        return False
    rule = resource.can or {}
    if isinstance(rule, Mapping):
        return any(role in actor.roles for role in rule[action]) if action in rule else action != "reveal"
    allowed = rule(actor, action)
    if isawaitable(allowed) or callable(allowed):  # either would count as true
        raise resource.setup_error("can must return True or False, not a coroutine or a function.")
    return bool(allowed)


def require(actor: Actor, action: Action, resource: "Resource") -> None:
    """Raise Forbidden unless the actor may take the action on the resource."""
    if not can(actor, action, resource):
        raise Forbidden(refusal(action, resource.label))


def refusal(action: Action, label: str) -> Message:
    """Return the sentence for someone who may not take the action on the resource with this label."""
    return {
        "upload": Message("You do not have permission to upload or change files for {label}.", label=label),
        "accept": Message("You do not have permission to start or stop imports of {label}.", label=label),
        "undo": Message("You do not have permission to undo imports of {label}.", label=label),
        "delete": Message("You do not have permission to delete uploads of {label}.", label=label),
        "records": Message("You do not have permission to see the records of {label}.", label=label),
        "export": Message("You do not have permission to export {label}.", label=label),
        "reveal": Message("You do not have permission to see the sensitive values of {label}.", label=label),
        "profiles": Message("You do not have permission to manage the profiles of {label}.", label=label),
    }[action]


def check_declaration(resource: "Resource") -> None:
    """Raise SetupError for a mistake in `can`. A misspelt action would leave the real one open to all."""
    if not isinstance(resource.can, Mapping):
        return
    for action, roles in resource.can.items():
        if action not in ACTIONS:
            raise resource.setup_error(f"can names the action {action!r}. Choose from {', '.join(ACTIONS)}.")
        listed = isinstance(roles, list | tuple | set | frozenset)
        if not (listed and all(isinstance(role, str) for role in roles)):
            raise resource.setup_error(
                f"can gives {action} to {roles!r}. Give a list of roles, or [] for nobody."
            )
