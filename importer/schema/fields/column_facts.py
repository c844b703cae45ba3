"""What a field needs to know about its upload and its whole column to judge one cell."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnFacts:
    two_digit_years: str | None = None  # "past" or "future", as a person chose
    upload_year: int | None = None  # fixed, so that Review and the import agree across New Year
    # The rest is found by `schema.findings` while the file is staged.
    currency: str = ""  # the sign that most cells have
    odd_currencies: Sequence[str] = ()  # the signs that conflict with it, or all of them if none leads
    holds_codes: bool = False  # a text column in which a workbook's date is out of place

    @property
    def year(self) -> int:
        return self.upload_year or dt.date.today().year
