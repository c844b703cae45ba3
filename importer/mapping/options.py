"""Define the options that say how a file is read, and the column mapping that results from them.

Three classes describe how a file becomes field values. Each is stored, with its attribute names as keys.

- `UploadOptions` is the request: what a person, a flag or an API call chose for one upload. It may say
  nothing at all. It names a column by its header or its position, as in "#3".
- `Profile`, in `profiles/profile.py`, is the memory: the choices that were saved for one kind of file. It
  supplies the defaults for later uploads. It names a column by a signature, which survives reordering.
- `ColumnMapping` is the result: which columns fill each field of this one file. `Mapper` works it out from
  the upload's options, then the profile, then the headers. It names a column by its index, and it is what
  the conversion of rows reads.

An option that all three hold is declared in `ValueOptions`. An option that can be chosen for an upload and
saved in a profile is declared in `SavedOptions`.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from importer.fields.problems import format_keep_option, parse_keep_option
from importer.formats import Layout, Options
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.mapping.transforms import parse_pattern
from importer.text import fold

IGNORED = ""  # in place of a field's name, for a column that is left out
EVERY_COLUMN = ""  # in place of a column's name, for a date order or decimal mark that applies to all
NO_PROFILE = "-"  # in place of a profile's name, to use none
DATABASE_NULL = r"\N"  # how database dumps write a blank cell
UNUSED = "unused"  # in place of an option, in the question about a filled column that no field takes
# The options that decide how a file is parsed into rows. `formats.Options` has the same names.
LAYOUT_OPTIONS = ("sheet", "header_row", "delimiter", "encoding", "quotes", "hidden_rows")

_Value = TypeVar("_Value")


@dataclass(kw_only=True)
class ValueOptions:
    """The options that name no column, and so have one form in an upload, a profile and a mapping."""

    fixed: dict[str, str] = field(default_factory=dict)  # field -> the text that every row gets
    two_digit_years: str | None = None  # "past" or "future"
    null: list[str] = field(default_factory=list)  # words that mean a blank cell, in every column
    keep: list[str] = field(default_factory=list)  # the doubts to let through, each "[FIELD=]DOUBT"
    source: str | None = None  # names the system whose ids the file's source ids are

    def copy_value_options(self) -> dict[str, Any]:
        """Return a copy of these options, as keyword arguments for any class that holds them."""
        return {option.name: copy(getattr(self, option.name)) for option in fields(ValueOptions)}

    def merge_value_options(self, chosen: "ValueOptions", defaults: "ValueOptions") -> None:
        """Set these options from an upload's and its profile's. Lists add up, and otherwise the upload wins.

        `fixed` is left to `Mapper`, because a person may have to confirm a profile's fixed values.
        """
        self.two_digit_years = chosen.two_digit_years or defaults.two_digit_years
        self.source = chosen.source or defaults.source
        self.null = list(dict.fromkeys([*defaults.null, *chosen.null]))
        self.keep = list(dict.fromkeys([*defaults.keep, *chosen.keep]))


@dataclass(kw_only=True)
class SavedOptions(ValueOptions):
    """The options that can be chosen for an upload and saved in a profile."""

    # The LAYOUT_OPTIONS. None means detect.
    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    quotes: str | None = None
    hidden_rows: str | None = None  # "skip" or "keep"
    # The column transforms.
    split: dict[str, str] = field(default_factory=dict)  # column -> pattern of fields
    join: dict[str, str] = field(default_factory=dict)  # field -> pattern of columns
    translate: dict[str, dict[str, str]] = field(default_factory=dict)  # field -> old text -> new text
    fill_down: list[str] = field(default_factory=list)  # columns
    # Only for a bundle.
    part_sheets: dict[str, str] = field(default_factory=dict)  # part -> the sheet that it is read from
    skip_part: list[str] = field(default_factory=list)
    # The row rules. `mapping.row_rules` explains them.
    only: dict[str, list[str]] = field(default_factory=dict)  # column -> values
    remove_when: dict[str, list[str]] = field(default_factory=dict)  # column -> values
    unpivot: list[str] = field(default_factory=list)  # columns
    unpivot_fields: list[str] = field(default_factory=list)  # the header's field, and the cell's

    @property
    def rule_columns(self) -> list[str]:
        """List the columns that the row rules read."""
        return [*self.only, *self.remove_when, *self.unpivot]

    def rules_with_columns_renamed(self, names: Mapping[str, str]) -> dict[str, Any]:
        """Return the row rules with their columns renamed. A column that `names` lacks is dropped."""
        unpivot = [names[column] for column in self.unpivot if column in names]
        return {
            "only": {names[column]: values for column, values in self.only.items() if column in names},
            "remove_when": {names[column]: values for column, values in self.remove_when.items()}
            if names.keys() >= self.remove_when.keys()  # with fewer conditions, more rows would match
            else {},
            "unpivot": unpivot,
            "unpivot_fields": list(self.unpivot_fields) if unpivot else [],
        }

    @property
    def layout_options(self) -> Options:
        """Return the layout options, in the form that `formats.open_table` takes."""
        return Options(**{name: getattr(self, name) for name in LAYOUT_OPTIONS})

    def options_with_fields_renamed(self, rename: Callable[[str], str | None]) -> dict[str, Any]:
        """Return the options that name fields, with each field renamed, or dropped if `rename` gives None."""

        def by_new_name(by_field: dict[str, _Value]) -> dict[str, _Value]:
            return {new: value for name, value in by_field.items() if (new := rename(name)) is not None}

        splits = {
            column: parse_pattern(text).renamed(lambda name: rename(name) or "")
            for column, text in self.split.items()
        }
        keep = []
        for word in self.keep:
            name, doubt = parse_keep_option(word)
            if not name or rename(name) == name:
                keep.append(word)
            elif new_name := rename(name):
                keep.append(format_keep_option(new_name, doubt))
        unpivot_fields = list(map(rename, self.unpivot_fields))
        return {
            "unpivot": self.unpivot if all(unpivot_fields) else [],
            "unpivot_fields": unpivot_fields if all(unpivot_fields) else [],
            "fixed": by_new_name(self.fixed),
            "split": {column: str(pattern) for column, pattern in splits.items() if any(pattern.names)},
            "join": by_new_name(self.join),
            "translate": by_new_name(self.translate),
            "keep": keep,
        }


@dataclass(kw_only=True)
class UploadOptions(SavedOptions):
    """What a person, a flag or an API call chose for one upload."""

    columns: dict[str, str] = field(default_factory=dict)  # column -> field, or IGNORED
    date_order: dict[str, str] = field(default_factory=dict)  # by column, or for EVERY_COLUMN
    decimal: dict[str, str] = field(default_factory=dict)  # by column, or for EVERY_COLUMN
    from_dicts: bool = False  # the rows were a program's dicts, written to a file like an export
    # For a bundle: each part's own options, as they were given. They are dropped once the part has them.
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)

    # What a person has seen on the Columns page.
    confirmed: bool = False  # they have seen the columns, so a near match is no longer a question
    seen: list[Any] | None = None  # the `table_location` that they saw, which is then no longer in doubt
    seen_filled: list[int] = field(default_factory=list)  # unused columns in which they were shown a value

    # Which profile is used.
    profile: str | None = None  # the name that was asked for, or NO_PROFILE
    pinned: dict[str, Any] | None = None  # the upload's own copy of its profile; {} if it has no profile
    complete: bool = False  # these options cover every column and transform, so the profile adds none
    mode_from_profile: bool = False  # the upload page left the mode to whichever profile is used

    # Whether these options are saved in a profile.
    save_profile: str | None = None  # the name to save them under
    may_replace: bool = True  # whether `save_profile` may replace a profile of that name
    remember: bool | None = None  # whether accepting saves them; None until a person has chosen any

    @property
    def filled_fields(self) -> set[str]:
        """Return the fields that these options fill, by a column, a transform or a fixed value."""
        split = (name for pattern in self.split.values() for name in parse_pattern(pattern).names)
        return {*self.columns.values(), *self.fixed, *self.join, *split, *self.unpivot_fields} - {IGNORED}

    @property
    def named_columns(self) -> list[str]:
        """List the columns that these options map, ignore or transform."""
        joined = (name for pattern in self.join.values() for name in parse_pattern(pattern).names)
        return [*self.columns, *self.split, *joined, *self.fill_down, *self.rule_columns]

    def rename_fields(self, names: dict[str, str]) -> None:
        """Rename fields in place, in every option. `names` maps each old name to the new name."""
        self.columns = {column: names.get(name, name) for column, name in self.columns.items()}
        vars(self).update(self.options_with_fields_renamed(lambda name: names.get(name, name)))

    def with_table_location(self, layout: Layout) -> "UploadOptions":
        """Return these options with the sheet, header row and delimiter set to those of the layout."""
        return replace(self, sheet=layout.sheet, header_row=layout.header_row, delimiter=layout.delimiter)


def table_location(layout: Layout) -> list[Any]:
    """Return where a layout finds its table: the sheet, the header row and the delimiter."""
    return [layout.sheet, layout.header_row, layout.delimiter]


@dataclass(frozen=True)
class Question:
    """Something to ask before an upload can go on, with the name of the option that answers it."""

    message: str
    option: str
    field: str = ""
    columns: Sequence[int] = ()  # the columns that an UNUSED question names
    part: str = ""  # in a bundle, the part that asks


@dataclass(kw_only=True)
class ColumnMapping(ValueOptions):
    """Which columns of one file fill each field, and how their cells are read."""

    sources: dict[str, list[int]] = field(default_factory=dict)  # field -> its columns
    profile: str = ""  # the name of the profile in use; blank if one only lent its matches
    linked: list[str] = field(default_factory=list)  # the fields that read a cell's link, and not its caption

    # The columns that fill no field.
    ignored: list[int] = field(default_factory=list)  # a person or the profile chose to leave them out
    unknown: list[int] = field(default_factory=list)  # nobody has decided about them
    blank: list[int] = field(default_factory=list)  # they hold no value in the whole file
    were_blank: list[int] = field(default_factory=list)  # ignored by the profile, which saw them only blank

    # Proposals that are not used until a person confirms them.
    suggested: dict[str, int] = field(default_factory=dict)  # field -> a column with a similar header
    offered_fixed: dict[str, str] = field(default_factory=dict)  # the profile's fixed values

    # Each field's convention, which is its date order or its decimal mark.
    chosen: dict[str, str] = field(default_factory=dict)  # from the upload's options
    remembered: dict[str, str] = field(default_factory=dict)  # from the profile
    proved: dict[str, str] = field(default_factory=dict)  # shown by the file's own cells
    conventions: dict[str, str | None] = field(default_factory=dict)  # the final decision
    findings: dict[str, dict[str, Any]] = field(default_factory=dict)  # see `ColumnCounts.findings`

    # The column transforms.
    splits: dict[str, str] = field(default_factory=dict)  # field -> the pattern that it is a part of
    joins: dict[str, list[str]] = field(default_factory=dict)  # field -> the texts around its columns
    rigid: list[str] = field(default_factory=list)  # joined fields that keep those texts beside a blank part
    translations: dict[str, dict[str, str]] = field(default_factory=dict)  # field -> old text -> new text
    filled_down: list[int] = field(default_factory=list)

    # The row rules. `mapping.row_rules` explains them.
    only: dict[str, list[str]] = field(default_factory=dict)  # column index -> values
    remove_when: dict[str, list[str]] = field(default_factory=dict)
    unpivoted: list[int] = field(default_factory=list)
    unpivot_headers: list[str] = field(default_factory=list)  # of those columns
    unpivot_fields: list[str] = field(default_factory=list)  # the header's field, and the cell's

    @property
    def has_row_rules(self) -> bool:
        return bool(self.only or self.remove_when or self.unpivoted)

    def rules_as_options(self, names: Sequence[str]) -> dict[str, Any]:
        """Return the row rules as the attributes of `SavedOptions`. `names` has a name for each column."""
        by_index = SavedOptions(
            only=self.only,
            remove_when=self.remove_when,
            unpivot=list(map(str, self.unpivoted)),
            unpivot_fields=self.unpivot_fields,
        )
        return by_index.rules_with_columns_renamed({str(index): name for index, name in enumerate(names)})

    @property
    def numbers_per_row(self) -> int:
        """Return how many staged rows one row of the file can make. Each has a number reserved for it."""
        return len(self.unpivoted) or 1

    def file_row(self, number: int) -> int:
        """Return the number of the file's row from which a staged row comes."""
        return number // self.numbers_per_row

    def value_columns(self, name: str) -> list[int]:
        """Return the columns whose cells are read as this field's type: its first, or each unpivoted one."""
        if name in self.unpivot_fields:
            return self.unpivoted if name == self.unpivot_fields[1] else []
        return self.sources.get(name, [])[:1]

    def columns_in(self, name: str, line: Sequence[Cell]) -> list[int]:
        """Return the columns that fill a field in this row. Of the unpivoted columns, that is its own."""
        if name not in self.unpivot_fields:
            return self.sources.get(name, [])
        return filled_among(self.unpivoted, line)[:1] or self.unpivoted[:1]

    @property
    def filled_fields(self) -> list[str]:
        """List the fields that get a value, from columns or from a fixed value."""
        return [*self.sources, *self.fixed]

    @property
    def chosen_null(self) -> list[str]:
        """Return the null words that a person or a profile chose."""
        return [word for word in self.null if word != DATABASE_NULL]

    @property
    def used_columns(self) -> set[int]:
        """Return the columns that fill some field, or that a row rule reads."""
        filling = {column for columns in self.sources.values() for column in columns}
        return filling.union(map(int, self.only), map(int, self.remove_when))

    @property
    def plain_columns(self) -> dict[int, str]:
        """Return the columns that fill a field with no split or join pattern, each with that field."""
        plain = [name for name in self.sources if not self.has_pattern(name)]
        return {column: name for name in plain for column in self.sources[name]}

    def texts_around(self, name: str) -> list[str] | None:
        """Return the texts before, between and after a joined field's columns, or None if it is not joined.

        Columns that are joined with no pattern have a space between them.
        """
        count = 1 if name in self.unpivot_fields else len(self.sources[name])
        return self.joins.get(name) or (["", *[" "] * (count - 1), ""] if count > 1 else None)

    def has_pattern(self, name: str) -> bool:
        return name in self.splits or name in self.joins or name in self.unpivot_fields

    def fields_of(self, column: int) -> list[str]:
        return [name for name, columns in self.sources.items() if column in columns]

    def field_of(self, column: int) -> str | None:
        return next(iter(self.fields_of(column)), None)


def filled_among(columns: Sequence[int], line: Sequence[Cell]) -> list[int]:
    """List those of these columns in which a row has a value."""
    return [column for column in columns if column < len(line) and text_of(line[column]).strip()]


def column_title(headers: Sequence[str], column: int) -> str:
    """Return a column's name for people, which tells blank and repeated headers apart."""
    header = headers[column] if column < len(headers) else ""
    if not header:
        return Message("Column {number}", number=column + 1)
    if headers.count(header) > 1:
        return Message("{header} (column {number})", header=header, number=column + 1)
    return header


def position_named(name: str) -> int | None:
    """Return the index of the column that a name such as "#3" stands for, or None for any other name."""
    digits = name[1:]
    is_position = name[:1] == "#" and digits.isdecimal() and len(name) < 12 and int(digits) > 0
    return int(digits) - 1 if is_position else None


def columns_named(name: str, headers: Sequence[str]) -> list[int]:
    """Find the columns that a name stands for: by position, else by exact header, else by folded header."""
    if (position := position_named(name)) is not None:
        return [position]
    exact = [column for column, header in enumerate(headers) if header == name]
    return exact or [column for column, header in enumerate(headers) if fold(header) == fold(name)]


def column_used_twice_message(column: str, first: str, second: str) -> Message:
    """Return the message for a column that was given two destinations."""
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


def filled_twice_message(label: str) -> Message:
    """Return the message for a field that was given both a pattern and a column."""
    return Message(
        "{label} is filled in two ways, by a pattern and by another column. Keep one.", label=label
    )
