"""Guess how a column holds a code that some program has taken for a number.

A spreadsheet drops the leading zeros of `00417`. pandas writes `417` as `417.0` as soon as its column has a
blank, and a number format writes `417.00`.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, func

from importer.targets.scoped import Scoped
from importer.targets.spellings import holds_text
from importer.text import WHOLE_NUMBER, ZERO_DECIMALS

_LONGEST_CODE = 40
NUMBER_STARTS = frozenset("-0123456789")  # testing for these is a quick way to pass over most texts


class NumericCodes:
    """Finds how a column may hold a code that has lost its leading zeros, or has gained or lost a `.0`."""

    def __init__(self, scoped: Scoped, column: Column[Any]) -> None:
        self._scoped = scoped
        self._column = column
        self._holds_text = holds_text(column, scoped.backend.dialect)

    @cached_property
    def _widths(self) -> Sequence[int]:
        """List the lengths of the stored values that start with a zero, after any minus sign."""
        text = func.trim(sa.type_coerce(self._column, sa.Text))
        is_padded = (func.substr(text, 1, 1) == "0") | (func.substr(text, 1, 2) == "-0")
        query = self._scoped.select(func.char_length(text)).where(is_padded).distinct()
        return sorted(width for width in self._scoped.connection.scalars(query) if width <= _LONGEST_CODE)

    @cached_property
    def _decimals(self) -> Sequence[str]:
        """Return the endings to try, which are none unless some stored value has one."""
        text = sa.type_coerce(self._column, sa.Text)
        query = self._scoped.select(sa.literal(1)).where(sa.or_(*map(text.endswith, ZERO_DECIMALS))).limit(1)
        return ZERO_DECIMALS if self._scoped.connection.scalar(query) else ()

    def other_spellings(self, value: Any) -> list[str]:
        """Return the other ways in which the column may hold this value, if it is a whole number."""
        match = WHOLE_NUMBER.fullmatch(value) if isinstance(value, str) else None
        if not (match and self._holds_text):
            return []
        number = match[1]
        padded = [number.zfill(width) for width in self._widths if width > len(number)]
        spellings = [*(number + ending for ending in self._decimals), *padded, number]
        return [spelling for spelling in spellings if spelling != value]


def with_other_zeros(
    parts: Sequence[Any], columns: Sequence[NumericCodes | None]
) -> Iterator[tuple[Any, ...]]:
    """Return what a key or a name may have been before a program changed the zeros in any of its parts."""
    spellings = [
        [part, *(codes.other_spellings(part) if codes else ())]
        for part, codes in zip(parts, columns, strict=True)
    ]
    return islice(product(*spellings), 1, None)
