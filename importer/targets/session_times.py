"""Times as a host's model has them, where the database gives an instant in the session's zone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from importer.store.backends.lists import Columns, Tuples
from importer.targets.scoped import Change, Identity, Scoped


class SessionTimes:
    """Hands a model the local times that it would read itself, and turns them back into instants."""

    def __init__(self, scoped: Scoped) -> None:
        self._scoped = scoped
        self._instants: dict[datetime, datetime] = {}  # of the latest local times, which may be ambiguous

    @contextmanager
    def rows(self, columns: Columns, tuples: Tuples) -> Iterator[Tuples]:
        """Give the tuples in local time, to be written inside the block."""
        backend = self._scoped.backend
        with backend.in_session_zone(columns, tuples) as local:
            self._instants = {
                converted[at]: given[at]
                for at in backend.session_zone_positions(columns)
                for given, converted in zip(tuples, local, strict=True)
                if given[at] is not converted[at]
            }
            yield local

    @contextmanager
    def changes(self, changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
        """Give the changes in local time, to be made inside the block."""
        shape = self._scoped.shape
        columns = [column for table in shape.tables for column in table.c]
        zoned = [columns[at] for at in self._scoped.backend.session_zone_positions(columns)]
        if not zoned:
            yield changes
            return
        width = len(shape.primary_key)
        tuples = [(*identity, *map(values.get, zoned)) for identity, values in changes]
        with self.rows([*shape.primary_key, *zoned], tuples) as local:
            converted = []
            for row, (_, values) in zip(local, changes, strict=True):
                times = dict(zip(zoned, row[width:], strict=True))
                converted.append(
                    (tuple(row[:width]), {each: times.get(each, values[each]) for each in values})
                )
            yield converted

    def as_instants(self, columns: Columns, tuples: list[Identity]) -> list[Identity]:
        """Give the tuples, which a model's instances held, with their local times as instants."""
        backend = self._scoped.backend
        if not (positions := backend.session_zone_positions(columns)):
            return tuples

        def instant(value: Any) -> Any:
            return self._instants.get(value) or backend.as_instant(value)

        return [
            tuple(instant(value) if at in positions else value for at, value in enumerate(each))
            for each in tuples
        ]
