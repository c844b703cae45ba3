"""What only a whole column shows: which currency it is in, and whether its dates stand among codes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from importer.reading.cells import DATE, Cell, text_of
from importer.schema.fields import Field, List, Number, Text
from importer.schema.fields.currencies import signs_by_position, usual_and_odd_signs
from importer.schema.fields.damaged_codes import short_date_texts
from importer.schema.fields.date_spellings import date_readings
from importer.schema.lookup import Lookup

_MOST_SIGNS = 50  # a workbook may show any text as a unit, and these counts are saved with every batch


@dataclass
class ColumnCounts:
    """Counts that grow with each batch of rows. They are saved in staging's checkpoint."""

    signs: dict[str, int] = field(default_factory=dict)
    dates: int = 0  # cells that a workbook holds as dates, or that are written like 4-Mar
    words: int = 0  # filled cells with no digit, such as "XL" or "unknown"
    has_codes: bool = False  # some cell has a digit and is not a date

    @staticmethod
    def applies_to(typed: Field) -> bool:
        return isinstance(typed, Number | Text | Lookup | List)

    def add(self, typed: Field, cells: Sequence[Cell], has_typed_dates: bool) -> bool:
        """Count a batch's cells. Return whether the findings bear on any of them."""
        if isinstance(typed, List) and isinstance(typed.item, Number):
            return self._add_signs([item or "" for items in typed.items_in(cells) for item in items])
        if isinstance(typed, Number):
            return self._add_signs(cells)
        return isinstance(typed, Text | Lookup | List) and self._add_dates(cells, has_typed_dates)

    def _add_signs(self, cells: Sequence[Cell]) -> bool:
        signs = signs_by_position(cells)
        for sign in signs.values():
            if sign in self.signs or len(self.signs) < _MOST_SIGNS:
                self.signs[sign] = self.signs.get(sign, 0) + 1
        return bool(signs)

    def _add_dates(self, cells: Sequence[Cell], has_typed_dates: bool) -> bool:
        try:
            written = short_date_texts(cast(Sequence[str], cells))
        except TypeError:  # some cells are not plain text
            written = short_date_texts(list(map(text_of, cells)))
        if not (written or has_typed_dates):  # the usual batch of a text file, which must stay quick
            self.words += len(cells) - cells.count("")
            return False
        others = [
            cell
            for position, cell in enumerate(cells)
            if position not in written and (isinstance(cell, str) or cell[0] != DATE)
        ]
        self.dates += len(cells) - len(others)
        if not self.has_codes:
            texts = list(filter(None, map(str.strip, map(text_of, others))))
            self.words += sum(not _has_digit(text) for text in texts)
            self.has_codes = any(_has_digit(text) and not _is_date(text) for text in texts)
        return len(others) < len(cells)

    @property
    def findings(self) -> dict[str, Any]:
        """Return the `ColumnFacts` that differ from their defaults.

        A column of dates with an occasional "unknown" is still a column of dates.
        """
        currency, odd = usual_and_odd_signs(self.signs)
        holds_codes = self.dates > 0 and (self.has_codes or self.words >= self.dates)
        found = {"currency": currency, "odd_currencies": odd, "holds_codes": holds_codes}
        return {name: value for name, value in found.items() if value}


_has_digit = re.compile(r"\d").search


def _is_date(text: str) -> bool:
    try:
        return not text.isdigit() and bool(date_readings(text))  # 45322 is more likely a code than a day
    except ValueError:
        return False
