"""Declare `Bundle`, a file with a part for each of several resources."""

import copy
import re
from collections.abc import Callable, Mapping, Sequence

from importer.feeds.declaration import Feed
from importer.option_types import check_option_types
from importer.resources import permissions
from importer.resources.context import Actor
from importer.resources.resource import Resource
from importer.text import fold

# A part's name is also the name of a sheet, and it stands in front of ":" or "=" in an option.
_PART_NAME = re.compile(r"(?![\s'])[^\x00-\x1f\[\]:*?/\\=]{1,31}(?<![\s'])")


class Bundle(Resource):
    """Several resources that are imported from one file. `parts` gives each sheet's name its resource.

    It stands in the list of resources. Whatever it does not declare, it takes from its parts.
    """

    def __init__(
        self,
        name: str,
        *,
        parts: Mapping[str, str | Resource],
        label: str = "",
        description: str = "",
        feeds: Sequence[Feed] = (),
        approval: bool = False,
    ) -> None:
        check_option_types(f"Bundle {name!r}", Bundle.__init__, {"parts": parts})
        self.parts = {part: one if isinstance(one, str) else one.name for part, one in parts.items()}
        self.has_shared_mode = True  # if not, each part is imported in its own first mode
        self._field_names: list[str] = []  # of all its parts
        super().__init__(
            name,
            fields=(),
            label=label,
            description=description,
            feeds=feeds,
            approval=approval,
            show_records=False,
        )

    def _check_target(self) -> None:
        self._check_name()
        if not self.parts:
            raise self.setup_error("parts must name at least one sheet and its resource.")
        for part in self.parts:
            if not _PART_NAME.fullmatch(part):
                raise self.setup_error(
                    f"the part {part!r} cannot be a sheet's name. "
                    "Use up to 31 characters, and none of []:*?/\\=."
                )
        if len(set(map(fold, self.parts))) < len(self.parts):
            raise self.setup_error(
                "two parts have names that differ only in case or punctuation. Rename one."
            )

    def _check_fields(self) -> None:
        """Leave the fields to the parts' resources."""

    def _check_feeds(self) -> None:
        """Leave the feeds' options to `with_parts`, which knows what the parts allow."""

    @property
    def field_names(self) -> list[str]:
        return self._field_names

    def part_named(self, name: str) -> str | None:
        """Return the part that a person means by this name, in whatever case."""
        return next((part for part in self.parts if fold(part) == fold(name)), None)

    def with_parts(self, resources: Mapping[str, Resource]) -> "Bundle":
        """Return a copy that has the options which follow from its parts, among an app's resources."""
        for part, name in self.parts.items():
            if name not in resources or isinstance(resources[name], Bundle):
                raise self.setup_error(f"the part '{part}' names '{name}', which is not among the resources.")
        parts, bundle = [resources[name] for name in self.parts.values()], copy.copy(self)
        shared_modes = [mode for mode in parts[0].modes if all(mode in part.modes for part in parts)]
        retention = [part.retention_days for part in parts if part.retention_days is not None]
        bundle.has_shared_mode = bool(shared_modes)
        bundle.modes = shared_modes or parts[0].modes[:1]
        bundle.params = [param for part in parts for param in part.params]
        bundle.missing = next((part.missing for part in parts if part.missing), None)
        bundle.approval = self.approval or any(part.approval for part in parts)
        bundle.atomic = all(part.atomic for part in parts)
        bundle.export = all(part.export and not part.handler for part in parts)
        bundle.concurrency = max(part.concurrency for part in parts)
        bundle.retention_days = min(retention, default=None)
        bundle.allow = lambda actor: all(part.allows(actor) for part in parts)
        bundle.can = _on_every_part(parts)
        bundle._field_names = [
            name for part in parts if not callable(part.fields) for name in part.field_names
        ]
        Resource._check_feeds(bundle)
        return bundle


def _on_every_part(parts: Sequence[Resource]) -> Callable[[Actor, str], bool]:
    actions: dict[str, permissions.Action] = {action: action for action in permissions.ACTIONS}
    return lambda actor, action: all(permissions.can(actor, actions[action], part) for part in parts)
