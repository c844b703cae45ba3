"""What every format hands on: rows, and the way of reading that was chosen for them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, Protocol, TypeAlias

from importer.reading.cells import Row
from importer.reading.header import Sample
from importer.reading.layout import Options, Score
from importer.reading.limits import Limits


class Source(Protocol):
    """One pass over a text file or a sheet.

    A cell merged down is repeated in each of its rows. One merged across stands in its first column alone.
    """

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
    filled_sheets: list[str] = field(default_factory=list)
    delimiter: str | None = None
    encoding: str | None = None
    notices: list[str] = field(default_factory=list)
    doubt: str | None = None
    # The field of `Options` that settles the doubt.
    doubt_option: str = "delimiter"
    encoding_doubt: str | None = None
    container: str | None = None
    member: str | None = None
    # Whether each row names its own cells. Row 0 is then the keys, and no other is a header or a footer.
    keyed: bool = False

    def ask(self, doubt: str | None, option: str) -> None:
        if doubt:
            self.doubt, self.doubt_option = doubt, option


Opener: TypeAlias = Callable[[IO[bytes], Options, Limits, Score], AbstractContextManager[Choice]]
