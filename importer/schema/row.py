"""A row once its cells have become values."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from importer.reading.cells import Cell
from importer.schema.problems import Problem


@dataclass(slots=True, eq=False)
class Row:
    """What `check` and `after_commit` are given. `row["email"]` is that field's value."""

    number: int
    values: dict[str, Any]
    problems: tuple[Problem, ...] = ()
    record_id: Any = None
    outcome: str | None = None
    cells: Sequence[Cell] = dataclasses.field(default=(), repr=False)  # as the file has them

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
        return any(not problem.warning for problem in self.problems)
