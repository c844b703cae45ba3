"""Load a group's commands one at a time, so that running one does not import the others."""

from collections import UserDict
from collections.abc import Callable, Iterable

import click


class LazyCommands(UserDict[str, click.Command]):
    """The `commands` of a `click.Group`. Each is loaded, by calling `load` with its name, on first use."""

    def __init__(self, names: Iterable[str], load: Callable[[str], click.Command]) -> None:
        super().__init__()
        self.data = dict.fromkeys(names, _NOT_LOADED)
        self._load = load

    def __getitem__(self, name: str) -> click.Command:
        if self.data[name] is _NOT_LOADED:
            self.data[name] = self._load(name)
        return self.data[name]


_NOT_LOADED = click.Command(None)
