"""Define `Resource`, which declares what may be imported, and the `Row` that its functions receive."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from inspect import isawaitable, signature
from typing import Any

from sqlalchemy import Table

from importer.errors import SetupError
from importer.feeds.declaration import Feed
from importer.fields import Field
from importer.fields.problems import Problem, parse_keep_option
from importer.formats.cells import Cell
from importer.i18n.messages import Message, wrap_host_text
from importer.option_types import check_dataclass_types
from importer.resources import permissions
from importer.resources.context import Actor, Context
from importer.sync.declaration import Missing

MODES = ("create", "update", "upsert")
MODE_NAMES = {"create": Message("create"), "update": Message("update"), "upsert": Message("upsert")}
TUNING_LIMITS = {"chunk_size": 50_000, "concurrency": 64, "max_attempts": 20}
_MAX_RETENTION_DAYS = 36_500


@dataclass(slots=True, eq=False)
class Row:
    """A converted row, as `check` and `after_commit` receive it. `row["email"]` is that field's value."""

    number: int
    values: dict[str, Any]
    problems: tuple[Problem, ...] = ()
    record_id: Any = None
    outcome: str | None = None
    cells: Sequence[Cell] = dataclasses.field(default=(), repr=False)  # as the file has them
    same_as: tuple[Any, ...] | None = dataclasses.field(default=None, repr=False)  # see `similar.rows`
    # Gives `stored`. Records are read only once a function asks for one, since few functions do.
    read_stored: Callable[[], dict[str, Any] | None] | None = dataclasses.field(default=None, repr=False)

    @property
    def stored(self) -> dict[str, Any] | None:
        """Return the fields of the record that this row matches, or None if there is none."""
        return self.read_stored() if self.read_stored else None

    def __getitem__(self, field: str) -> Any:
        return self.values[field]

    def reject(self, message: str, field: str = "") -> None:
        """Make the row invalid."""
        self.problems += (Problem("check", message, field),)

    def warn(self, message: str, field: str = "") -> None:
        """Show a warning in Review, without blocking the row."""
        self.problems += (Problem("check_warning", message, field, warning=True),)

    @property
    def blocked(self) -> bool:
        """Say whether the row is invalid: it has a problem that is more than a warning."""
        return bool(self.problems) and any(not problem.warning for problem in self.problems)


class Inferred:
    """A field's name with options, but no class. The column's type decides the class."""

    def __init__(self, name: str, **options: Any) -> None:
        self.name = name
        self.options = options


Declared = Sequence[Field | Inferred | str]


@dataclass(frozen=True)
class Param:
    """A typed input on the upload form, required unless its field says otherwise."""

    field: Field | str
    _: KW_ONLY
    resolve: Callable[[Any, Context], Any] | None = None
    choices: Callable[[Context], Mapping[Any, str]] | None = None
    fills: str | None = None

    def __post_init__(self) -> None:
        check_dataclass_types("Param", Param, self)

    @property
    def name(self) -> str:
        return self.field if isinstance(self.field, str) else self.field.name


@dataclass(eq=False)
class Resource:
    """The declaration of what may be imported, and where it goes.

    A resource is only data. `binder.bind` joins it to a database.
    """

    name: str
    _: KW_ONLY
    fields: Declared | Callable[[Context], Declared]
    model: type[Any] | None = None
    table: Table | str | None = None
    handler: Callable[[dict[str, Any], Context], object] | None = None
    key: Sequence[str] = ()
    label: str = ""
    description: str = ""
    modes: Sequence[str] = ("create",)
    params: Sequence[Param | Field | str] = ()
    scope: Any = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    check: Callable[[list[Row], Context], object] | None = None
    after_commit: Callable[[list[Row], Context], object] | None = None
    bulk: bool = False
    allow_invalid: bool = True
    atomic: bool = False
    chunk_size: int | None = None
    concurrency: int = 4
    max_attempts: int = 3
    allow: Callable[[Actor], bool] | None = None
    export: bool = True
    show_records: bool = True
    record_url: Callable[[Any], str] | None = None
    delete: Callable[[list[Any], Context], object] | None = None
    example: str | None = None
    singular: str = ""
    missing: Missing | None = None
    feeds: Sequence[Feed] = ()
    approval: bool = False
    transform: Callable[..., Mapping[str, Any]] | None = None  # takes values, context and perhaps stored
    after_undo: Callable[[list[Row], Context], object] | None = None
    can: Mapping[str, Sequence[str]] | Callable[[Actor, str], bool] | None = None
    retention_days: float | None = None
    source_id: bool = False
    similar: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_dataclass_types(f"Resource {self.name!r}", Resource, self)
        self.label = wrap_host_text(self.label, self.name.replace("_", " ").replace("-", " ").capitalize())
        self.description, self.singular = wrap_host_text(self.description), wrap_host_text(self.singular)
        self.key = [self.key] if isinstance(self.key, str) else list(self.key)
        self.modes = [self.modes] if isinstance(self.modes, str) else list(self.modes)
        self.similar = [self.similar] if isinstance(self.similar, str) else list(self.similar)
        self.params, self.feeds = list(self.params), list(self.feeds)
        self._check_target()
        if not callable(self.fields):  # a function's fields are checked each time that it runs
            self._check_fields()
        self._check_modes()
        self._check_feeds()
        permissions.check_declaration(self)
        for option, most in TUNING_LIMITS.items():
            value = getattr(self, option)
            if value is not None and not 1 <= value <= most:
                raise self.setup_error(f"{option} is {value!r}. Give a whole number from 1 to {most:,}.")
        if self.retention_days is not None and not 0 <= self.retention_days <= _MAX_RETENTION_DAYS:
            raise self.setup_error(
                f"retention_days is {self.retention_days!r}. Give a number from 0 to {_MAX_RETENTION_DAYS:,}."
            )

    @property
    def declared(self) -> Declared:
        """Return the list of fields. Where `fields` is a function, only a binding's resource has it."""
        assert not callable(self.fields), "bind the resource for an actor"
        return self.fields

    @property
    def field_names(self) -> list[str]:
        return [declared if isinstance(declared, str) else declared.name for declared in self.declared]

    @property
    def transform_takes_stored(self) -> bool:
        """Say whether the transform has a third parameter for the stored record.

        A third parameter that has a default and another name is the host's own, as in `lambda v, c, n=n`.
        """
        try:
            third = list(signature(self.transform).parameters.values())[2] if self.transform else None
        except (ValueError, IndexError):
            return False
        if third is None or third.kind not in (third.POSITIONAL_ONLY, third.POSITIONAL_OR_KEYWORD):
            return False
        return third.name == "stored" or third.default is third.empty

    def setup_error(self, message: str) -> SetupError:
        """Return a SetupError that names this resource."""
        return SetupError(f"Resource '{self.name}': {message}")

    def allows(self, actor: Actor) -> bool:
        if self.allow is None:
            return True
        allowed = self.allow(actor)
        if isawaitable(allowed) or callable(allowed):  # either would count as true
            raise self.setup_error("allow must return True or False, not a coroutine or a function.")
        return bool(allowed)

    def _check_name(self) -> None:
        if not re.fullmatch(r"[\w-]{1,100}", self.name):
            raise self.setup_error("its name is part of a URL. Use letters, digits, '_' and '-'.")

    def _check_target(self) -> None:
        self._check_name()
        if sum(target is not None for target in (self.model, self.table, self.handler)) != 1:
            raise self.setup_error("give exactly one of model, table and handler.")

    def _check_fields(self) -> None:
        if not self.fields:
            raise self.setup_error("fields must list at least one name or field.")
        names = self.field_names
        for name in names:
            if names.count(name) > 1:
                raise self.setup_error(f"fields lists '{name}' twice. Remove one.")
        for option, listed in (("key", self.key), ("similar", self.similar)):
            for name in listed:
                if name not in names:
                    raise self.setup_error(
                        f"{option} names '{name}', which is not among its fields. Add it to fields."
                    )

    def _check_modes(self) -> None:
        if not self.modes or not set(self.modes) <= set(MODES):
            raise self.setup_error(f"modes is {self.modes!r}. Choose from {', '.join(MODES)}.")
        if set(self.modes) != {"create"} and (self.handler or not (self.key or self.source_id)):
            raise self.setup_error(
                "modes update and upsert need a key or source_id, and a model or table to find it in."
            )
        if self.missing and self.modes == ["create"]:
            raise self.setup_error("missing is for a sync, which updates. Add update or upsert to modes.")

    def _check_feeds(self) -> None:
        params = [param if isinstance(param, str) else param.name for param in self.params]
        for feed in self.feeds:
            if feed.mode not in (None, *self.modes):
                raise self.setup_error(f"the feed '{feed.name}' has the mode {feed.mode!r}. Add it to modes.")
            if feed.sync and (feed.mode == "create" or not self.missing):
                raise self.setup_error(
                    f"the feed '{feed.name}' syncs, which needs missing, and a mode that updates."
                )
            for name, _ in map(parse_keep_option, feed.keep):
                if name and not {name, name.partition(".")[0]} & set(self.field_names):
                    raise self.setup_error(
                        f"the feed '{feed.name}' keeps a doubt about '{name}', which is not among the fields."
                    )
            for name in feed.params.keys() - params:
                raise self.setup_error(
                    f"the feed '{feed.name}' gives the parameter '{name}'. Declare it, or drop it."
                )
