"""Declare what a sync writes to the records that a file lacks, and to those that come back."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from importer.errors import SetupError
from importer.fields import Field
from importer.option_types import check_option_types


@dataclass(frozen=True)
class Missing:
    """How a resource retires the records that a complete file no longer lists.

    `set` has the column values that retire a record, and `restore` those for a record that returns. A value
    may be a function, as in `defaults`. `max_share` is the largest share of the records that a sync may
    retire without being confirmed.
    """

    set: Mapping[str, Any]
    _: KW_ONLY
    restore: Mapping[str, Any] = field(default_factory=dict)
    max_share: float = 0.2

    def __post_init__(self) -> None:
        if not (isinstance(self.set, Mapping) and self.set):
            raise SetupError("missing needs set: what marks a record as retired, like active = false.")
        check_option_types("missing", Missing, {"restore": self.restore})
        if type(self.max_share) not in (int, float) or not 0 <= self.max_share <= 1:
            raise SetupError(f"max_share is {self.max_share!r}. Give a share from 0 to 1, like 0.2.")


def convert_declared_value(typed: Field, value: Any) -> Any:
    """Convert a declared value as if it were a cell, so that TOML can give a date or an enum's member."""
    if value is None or callable(value) or value == "":
        return value
    (converted,), problems = typed.convert([value if type(value) is str else typed.format(value)])
    if problem := problems.get(0):
        raise SetupError(f"missing cannot write {value!r} to '{typed.name}'. {problem.message}")
    return converted
