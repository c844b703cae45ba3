"""Define who is importing, and the context that a host's functions receive."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from importer.errors import SetupError


@dataclass(frozen=True)
class Actor:
    """Someone who may import. They see their own uploads, or with `sees_all` their tenant's.

    `roles` are the names that a resource's `can` refers to. They are kept as a tuple.
    """

    id: Any
    name: str
    tenant: Any = None
    sees_all: bool = False
    email: str | None = field(default=None, kw_only=True)  # so that a subclass's own fields keep their places
    roles: Collection[str] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        # A method passed without its call, or the text "false", would let this actor see everybody's uploads.
        if callable(self.sees_all) or isinstance(self.sees_all, str):
            raise SetupError(f"Actor: sees_all is {self.sees_all!r}. Give True or False.")
        object.__setattr__(self, "roles", _role_names(self.roles or ()))


def _role_names(roles: object) -> tuple[str, ...]:
    """Return roles as a tuple of names. One name alone is one role, and not a role for each letter."""
    names = list(roles) if isinstance(roles, Iterable) and not isinstance(roles, str) else [roles]
    if not all(isinstance(name, str) for name in names):
        raise SetupError(f"Actor: roles is {roles!r}. Give a list of names, such as ['manager'].")
    return tuple(dict.fromkeys(map(str.__str__, names)))  # a member of a str Enum becomes its value


@dataclass(frozen=True)
class Context:
    """What a host's function is told about the import that calls it."""

    actor: Actor
    params: Mapping[str, Any]
    session: Session
    resource: str
    upload_id: int | None = None

    @property
    def tenant(self) -> Any:
        return self.actor.tenant


_running: ContextVar[Context | None] = ContextVar("importer_context", default=None)


def current_import() -> Context | None:
    """Return the context of the import step that is calling this code, or None outside an import."""
    return _running.get()


@contextmanager
def current_import_as(context: Context) -> Iterator[None]:
    """Make `current_import` return this context inside the block."""
    token = _running.set(context)
    try:
        yield
    finally:
        _running.reset(token)
