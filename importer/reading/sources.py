"""What every format hands on: rows, and the way of reading that was chosen for them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from importer.reading.cells import Row
from importer.reading.header import Sample


class Source(Protocol):
    """One pass over a text file or a sheet."""

    # Whether the row limit applies to a row's position, and not just to the number of filled rows.
    counts_blank_rows: bool

    def rows(self) -> Iterator[Row]: ...
    def fraction(self) -> float | None: ...
    def check_row_count(self, header_row: int) -> None: ...


class Book(Protocol):
    # Each sheet's name, and whether it is visible.
    sheets: dict[str, bool]

    def source(self, sheet: str) -> Source: ...
    def close(self) -> None: ...


@dataclass
class Choice:
    source: Source
    sample: Sample
    format: str = "text"
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    delimiter: str | None = None
    encoding: str | None = None
    notices: list[str] = field(default_factory=list)
    doubt: str | None = None
