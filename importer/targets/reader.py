"""Reading columns whatever they hold. A value that Python cannot hold exactly comes as a Stored."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import type_coerce
from sqlalchemy.types import NullType

from importer.schema.fields import Field
from importer.store.backends.base import Backend
from importer.store.backends.stored import Stored, plain


class Reader:
    def __init__(self, backend: Backend, columns: Sequence[Any], *, by_column: bool = False) -> None:
        """`by_column` is quicker for many rows, but only `values` can then read what is `selected`."""
        self._readers = [backend.column_reader(column) if by_column else None for column in columns]
        self._parts = [
            [type_coerce(column, NullType())] if reader else backend.exactly(column)
            for column, reader in zip(columns, self._readers, strict=True)
        ]
        self.selected = [each for part in self._parts for each in part]

    def values(self, rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
        """A value for each column, from rows that begin with `selected`. What follows in a row is kept."""
        if len(self.selected) == len(self._parts) and not any(self._readers):
            return list(map(tuple, rows))
        if not (found := list(zip(*rows, strict=True))):
            return []
        merged, rest = [], iter(found)
        for part, reader in zip(self._parts, self._readers, strict=True):
            values: Sequence[Any] = reader(next(rest)) if reader else next(rest)
            if len(part) > 1 and (raws := next(rest)).count(None) < len(raws):
                values = list(map(_with_raw, values, raws))
            merged.append(values)
        return list(zip(*merged, *rest, strict=True))


def _with_raw(value: Any, raw: Any) -> Any:
    return value if raw is None else Stored(raw, None if type(value) is Stored else value)


def comparable(identity: Sequence[Any]) -> tuple[Any, ...]:
    """An identity that is equal whether it was read from the table or from a model's instance."""
    if len(identity) == 1 and type(identity[0]) is int:
        return tuple(identity)
    return tuple([part.rstrip(" ") if type(part) is str else plain(part) for part in identity])


def all_comparable(identities: Sequence[tuple[Any, ...]]) -> Sequence[tuple[Any, ...]]:
    """Whole numbers, as most ids are, need no call each."""
    is_plain = set(map(type, chain.from_iterable(identities))) <= {int}
    return list(map(tuple if is_plain else comparable, identities))


def format_stored(field: Field, value: Any) -> str:
    """What Python cannot read is shown as the database has it."""
    value = plain(value)
    return str(value) if type(value) is Stored else field.format(value)
