"""Declare what a sync writes to the records that a file lacks, and to those that come back."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from importer.errors import SetupError
from importer.fields import Field
from importer.option_types import check_option_types


@dataclass(frozen=True)
class Missing:
    """How a resource removes the records that a complete file no longer lists, or that a row flags.

    `set` has the column values that retire a record, and `restore` those for a record that returns. A value
    may be a function, as in `defaults`. With `delete`, in place of `set`, the record is deleted. `within`
    limits a sync to the records whose values in these fields occur in the file. `max_share` is the largest
    share of the records that an upload may remove without being confirmed.
    """

    set: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    restore: Mapping[str, Any] = field(default_factory=dict)
    max_share: float = 0.2
    delete: bool = False
    within: Sequence[str] = ()

    def __post_init__(self) -> None:
        within = [self.within] if isinstance(self.within, str) else self.within
        check_option_types(
            "missing", Missing, {"restore": self.restore, "delete": self.delete, "within": within}
        )
        object.__setattr__(self, "within", tuple(dict.fromkeys(within)))
        if self.delete and (self.set or self.restore):
            raise SetupError("missing has delete, which takes the place of set and restore. Keep one way.")
        if not (self.delete or (isinstance(self.set, Mapping) and self.set)):
            raise SetupError(
                "missing needs set: what marks a record as retired, like active = false. "
                "To delete such records, give delete = true."
            )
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
