"""Build a search for keys ahead of time, so that it is quick once the write lock is held."""

from collections.abc import Sequence

from sqlalchemy import literal

from importer.targets.keys import Key
from importer.targets.records import Records


class KeySearch:
    """A search that can show that none of some keys has a record."""

    def __init__(self, records: Records, keys: Sequence[Key]) -> None:
        self._records = records
        is_of_use = not records.keys.has_irregular_spellings()
        self._conditions = list(records.keys.conditions(keys)) if is_of_use else None

    def proves_absence(self) -> bool:
        """Say whether `Records.by_key` is sure to find nothing, as the table is now."""
        scoped = self._records.scoped
        # The conditions ask for no irregular spelling, and somebody may have stored one since.
        if self._conditions is None or self._records.keys.has_irregular_spellings():
            return False
        return not scoped.read(scoped.select(literal(1)), self._conditions)
