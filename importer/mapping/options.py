"""Which column feeds which field: what people chose, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from importer.fields.problems import keep_word, split_keep_word
from importer.formats import Layout, Options
from importer.i18n.messages import Message
from importer.mapping.transforms import pattern_of
from importer.text import fold

IGNORED = ""
EVERY_COLUMN = ""
NO_PROFILE = "-"
DATABASE_NULL = r"\N"  # how database dumps write a blank cell
UNUSED = "unused"  # in place of an option, in the question about a filled column that no field takes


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
    split: dict[str, str] = field(default_factory=dict)  # column -> pattern of fields
    join: dict[str, str] = field(default_factory=dict)  # field -> pattern of columns
    translate: dict[str, dict[str, str]] = field(default_factory=dict)  # by field
    fill_down: list[str] = field(default_factory=list)
    profile: str | None = None  # the name that was asked for, or NO_PROFILE
    pinned: dict[str, Any] | None = None  # the upload's own copy of its profile; {} once it has none
    save_profile: str | None = None
    remember: bool | None = None  # whether these choices teach the profile, once a person has made any
    complete: bool = False  # they cover every column and all shaping, so the profile adds none
    from_dicts: bool = False  # a program's, which were written as a file like an export
    seen: list[Any] | None = None  # the `place_of` a layout that a person saw, which is then in no doubt
    hidden_rows: str | None = None  # "skip" or "keep"
    two_digit_years: str | None = None  # "past" or "future"
    null: list[str] = field(default_factory=list)  # words that mean a blank cell, in every column
    keep: list[str] = field(default_factory=list)  # the doubts to let through, each "[FIELD=]DOUBT"
    may_replace: bool = True  # whether `save_profile` may replace a profile of that name
    mode_from_profile: bool = False  # the upload page left the mode to whichever profile is used
    seen_filled: list[int] = field(default_factory=list)  # unused columns in which a person was shown a value

    @property
    def fed(self) -> set[str]:
        split = (name for pattern in self.split.values() for name in pattern_of(pattern).names)
        return {*self.columns.values(), *self.fixed, *self.join, *split} - {IGNORED}

    @property
    def named_columns(self) -> list[str]:
        joined = (name for pattern in self.join.values() for name in pattern_of(pattern).names)
        return [*self.columns, *self.split, *joined, *self.fill_down]

    @property
    def options(self) -> Options:
        return Options(
            self.sheet, self.header_row, self.delimiter, self.encoding, self.quotes, self.hidden_rows
        )

    def rename_fields(self, names: dict[str, str]) -> None:
        def renamed(name: str) -> str:
            return names.get(name, name)

        self.columns = {column: renamed(name) for column, name in self.columns.items()}
        self.split = {column: str(pattern_of(each).renamed(renamed)) for column, each in self.split.items()}
        self.keep = [keep_word(renamed(name), doubt) for name, doubt in map(split_keep_word, self.keep)]
        for option in ("fixed", "join", "translate"):
            setattr(self, option, {renamed(name): each for name, each in getattr(self, option).items()})

    def laid_out_as(self, layout: Layout) -> "Reading":
        """With the sheet, header and separator settled as they were found."""
        return replace(self, sheet=layout.sheet, header_row=layout.header_row, delimiter=layout.delimiter)


def place_of(layout: Layout) -> list[Any]:
    return [layout.sheet, layout.header_row, layout.delimiter]


@dataclass(frozen=True)
class Question:
    """A doubt, and the option of `Reading` that settles it."""

    message: str
    option: str
    field: str = ""
    columns: Sequence[int] = ()  # those that an UNUSED question names


@dataclass
class ColumnMapping:
    sources: dict[str, list[int]] = field(default_factory=dict)  # field -> its columns
    fixed: dict[str, str] = field(default_factory=dict)
    ignored: list[int] = field(default_factory=list)
    suggested: dict[str, int] = field(default_factory=dict)
    offered_fixed: dict[str, str] = field(default_factory=dict)  # last time's, to confirm
    chosen: dict[str, str] = field(default_factory=dict)  # field -> date order or decimal mark
    remembered: dict[str, str] = field(default_factory=dict)
    conventions: dict[str, str | None] = field(default_factory=dict)  # as settled
    profile: str = ""  # the name of this layout's own
    proved: dict[str, str] = field(default_factory=dict)  # the conventions that the file's cells showed
    unknown: list[int] = field(default_factory=list)  # unused, and neither a person nor the profile said so
    splits: dict[str, str] = field(default_factory=dict)  # field -> the pattern that it is a part of
    joins: dict[str, list[str]] = field(default_factory=dict)  # field -> the texts around its columns
    rigid: list[str] = field(default_factory=list)  # joins that keep all those texts beside a blank part
    translations: dict[str, dict[str, str]] = field(default_factory=dict)
    filled_down: list[int] = field(default_factory=list)
    # These three are the upload's own choice, or else its profile's.
    two_digit_years: str | None = None
    null: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    blank: list[int] = field(default_factory=list)  # unused columns that hold no value in the whole file
    were_blank: list[int] = field(default_factory=list)  # ignored by the profile, which saw them only blank
    findings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by field: what its column showed

    @property
    def fed(self) -> list[str]:
        return [*self.sources, *self.fixed]

    @property
    def chosen_null(self) -> list[str]:
        """Return the null words that a person or a profile chose."""
        return [word for word in self.null if word != DATABASE_NULL]

    @property
    def used(self) -> set[int]:
        return {column for columns in self.sources.values() for column in columns}

    @property
    def plain_columns(self) -> dict[int, str]:
        """Those that go into a field with no pattern."""
        plain = [name for name in self.sources if not self.has_pattern(name)]
        return {column: name for name in plain for column in self.sources[name]}

    def texts_around(self, name: str) -> list[str] | None:
        """Of a field whose columns are joined. With no pattern, a space stands between them."""
        count = len(self.sources[name])
        return self.joins.get(name) or (["", *[" "] * (count - 1), ""] if count > 1 else None)

    def has_pattern(self, name: str) -> bool:
        return name in self.splits or name in self.joins

    def fields_of(self, column: int) -> list[str]:
        return [name for name, columns in self.sources.items() if column in columns]

    def field_of(self, column: int) -> str | None:
        return next(iter(self.fields_of(column)), None)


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
