"""Which column feeds which field: what people chose, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from importer.messages import Message
from importer.reading import Layout, Options
from importer.schema.similarity import fold

IGNORED = ""
EVERY_COLUMN = ""


@dataclass
class Reading:
    """What a person or a flag chose. A column is named by its header or its position, as in "#3"."""

    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    date_order: dict[str, str] = field(default_factory=dict)
    decimal: dict[str, str] = field(default_factory=dict)
    confirmed: bool = False  # a person has seen the columns, so a near match is no longer a question
    quotes: str | None = None

    @property
    def options(self) -> Options:
        return Options(self.sheet, self.header_row, self.delimiter, self.encoding, self.quotes)

    def laid_out_as(self, layout: Layout) -> "Reading":
        """With the sheet, header and separator settled as they were found."""
        return replace(self, sheet=layout.sheet, header_row=layout.header_row, delimiter=layout.delimiter)


@dataclass(frozen=True)
class Question:
    """A doubt, and the option of `Reading` that settles it."""

    message: str
    option: str
    field: str = ""


@dataclass
class Mapping:
    sources: dict[str, list[int]] = field(default_factory=dict)  # field -> its columns
    fixed: dict[str, str] = field(default_factory=dict)
    ignored: list[int] = field(default_factory=list)
    suggested: dict[str, int] = field(default_factory=dict)
    offered_fixed: dict[str, str] = field(default_factory=dict)  # last time's, to confirm
    chosen: dict[str, str] = field(default_factory=dict)  # field -> date order or decimal mark
    remembered: dict[str, str] = field(default_factory=dict)
    conventions: dict[str, str | None] = field(default_factory=dict)  # as settled
    from_memory: bool = False

    @property
    def fed(self) -> list[str]:
        return [*self.sources, *self.fixed]

    def field_of(self, column: int) -> str | None:
        return next((name for name, columns in self.sources.items() if column in columns), None)


def column_title(headers: Sequence[str], column: int) -> str:
    """A name that tells blank and repeated headers apart."""
    header = headers[column] if column < len(headers) else ""
    if not header:
        return Message("Column {number}", number=column + 1)
    if headers.count(header) > 1:
        return Message("{header} (column {number})", header=header, number=column + 1)
    return header


def position_named(name: str) -> int | None:
    """The column that a name such as "#3" stands for."""
    digits = name[1:]
    return (
        int(digits) - 1 if name[:1] == "#" and digits.isdecimal() and len(name) < 12 and int(digits) else None
    )


def columns_named(name: str, headers: Sequence[str]) -> list[int]:
    if (position := position_named(name)) is not None:
        return [position]
    found = [column for column, header in enumerate(headers) if header == name]
    return found or [column for column, header in enumerate(headers) if fold(header) == fold(name)]


def one_field_only(column: str, first: str, second: str) -> Message:
    if IGNORED in (first, second):
        return Message(
            "The column '{column}' cannot both be ignored and go into {field}. Choose one.",
            column=column,
            field=first or second,
        )
    return Message(
        "The column '{column}' cannot go into both {first} and {second}. "
        "Choose one, or copy the column in the file.",
        column=column,
        first=first,
        second=second,
    )
