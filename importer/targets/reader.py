"""Reading columns whatever they hold. A value that Python cannot hold exactly comes as a Stored."""

from collections.abc import Iterable, Sequence
from typing import Any

from importer.schema.fields import Field
from importer.store.backends.base import Backend
from importer.store.backends.stored import Stored, plain


class Reader:
    def __init__(self, backend: Backend, columns: Sequence[Any]) -> None:
        self._parts = [backend.exactly(column) for column in columns]
        self.selected = [each for part in self._parts for each in part]

    def values(self, rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """A value for each column, from rows that begin with `selected`. What follows in a row is kept."""
        if len(self.selected) == len(self._parts):
            return [tuple(row) for row in rows]
        if not (found := list(zip(*rows, strict=True))):
            return []
        merged, rest = [], iter(found)
        for part in self._parts:
            merged.append(next(rest) if len(part) == 1 else tuple(map(_with_raw, next(rest), next(rest))))
        return list(zip(*merged, *rest, strict=True))


def _with_raw(value: Any, raw: Any) -> Any:
    return value if raw is None else Stored(raw, None if type(value) is Stored else value)


def comparable(identity: Sequence[Any]) -> tuple[Any, ...]:
    """An identity that is equal whether it was read from the table or from a model's instance."""
    return tuple([part.rstrip(" ") if type(part) is str else plain(part) for part in identity])


def format_stored(field: Field, value: Any) -> str:
    """What Python cannot read is shown as the database has it."""
    value = plain(value)
    return str(value) if type(value) is Stored else field.format(value)
