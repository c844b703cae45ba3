"""Define a profile: how the files of one layout are read, mapped and transformed."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from importer.formats import Layout, Options
from importer.mapping.options import IGNORED, SavedOptions, UploadOptions
from importer.mapping.transforms import Pattern, parse_pattern
from importer.text import fold


def signatures(headers: Sequence[str]) -> list[str]:
    """Return the name by which a profile knows each column, such as "email#1".

    A signature is the folded header and a count of its repeats, so it survives a change of order or spelling.
    """
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[fold(header)] += 1
        names.append(f"{fold(header)}#{seen[fold(header)]}")
    return names


def signatures_among(known: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Return each header's signature among the `known` headers, or a new signature if it is not among them.

    Headers that fold to the same text are paired by their symbols, because folding drops symbols and "Bonus
    %" is not "Bonus $".
    """
    names = signatures([*known, *headers])
    result = names[len(known) :]
    alike: dict[str, tuple[dict[int, str], dict[int, str]]] = defaultdict(lambda: ({}, {}))
    for side, texts in enumerate((known, headers)):
        for position, text in enumerate(texts):
            alike[fold(text)][side][position] = text
    for old, new in alike.values():
        # Equal headers can only be paired by order. A profile from release 0.1 has only folded
        # headers, and their symbols cannot be recovered.
        tests = _HEADER_COMPARISONS if len(set(old.values())) > 1 else _HEADER_COMPARISONS[-1:]
        for is_like in tests:
            for position, text in list(new.items()):
                if (match := next((index for index in old if is_like(old[index], text)), None)) is not None:
                    result[position] = names[match]
                    del old[match], new[position]
    return result


def _symbols(header: str) -> list[str]:
    return [
        character
        for character in header
        if character in "%#" or unicodedata.category(character) in ("Sc", "Sm")
    ]


# The ways to pair an old header with a new header that folds to the same text, strictest first.
_HEADER_COMPARISONS: list[Callable[[str, str], bool]] = [
    lambda old, new: old == new,
    lambda old, new: _symbols(old) == _symbols(new),
    lambda old, new: _symbols(old) == _symbols(new) or not (_symbols(old) and _symbols(new)),
]


def _has_name(signature: str) -> bool:
    return not signature.startswith("#")


@dataclass(kw_only=True)
class Profile(SavedOptions):
    """The saved options for one kind of file. Columns are named by their `signatures`.

    Change a profile only with `replace`, since merging compares it with its earlier state. Only a named
    profile has any `keep` words.
    """

    name: str = ""
    id: int | None = None
    mode: str | None = None

    headers: list[str] = field(default_factory=list)  # of the file that it was saved from
    headerless: bool = False
    columns: dict[str, str | None] = field(default_factory=dict)  # to a field, IGNORED, or None for undecided
    blank: list[str] = field(default_factory=list)  # ignored columns that nobody has seen a value in
    conventions: dict[str, str] = field(default_factory=dict)  # by field; blank once files have disagreed
    sheets: list[str] | None = None  # the sheets that `sheet` was chosen from
    filled_sheets: list[str] | None = None  # the sheets that had rows, if that is known
    near_duplicates: dict[str, str] = field(default_factory=dict)  # "same" or "new", by `NearDuplicate.pair`

    confirmed: bool = True  # a person saw the columns, so commands, feeds and the API use it unasked too
    named: bool = False  # a person named it, so it is kept until somebody deletes it
    suggestion: bool = False  # it came from an upload that nobody accepted, so the pages only propose it
    upload_id: int | None = None  # in an upload's copy: that upload, if it saved the profile by name

    @property
    def changes_cells(self) -> bool:
        """Say whether the profile changes cells, by a column transform or a null word, or has a row rule."""
        return bool(
            self.split or self.join or self.translate or self.fill_down or self.null or self.rule_columns
        )

    @property
    def needed_columns(self) -> dict[str, list[str]]:
        """Return the columns that the profile cannot do without, each with the fields that it fills."""
        fields_by_column = {column: [name] for column, name in self.columns.items() if name}
        for column, pattern in self.split.items():
            fields_by_column.setdefault(column, []).extend(filter(None, parse_pattern(pattern).names))
        for name, pattern in self.join.items():
            for column in parse_pattern(pattern).names:
                fields_by_column.setdefault(column, []).append(name)
        for column in self.rule_columns:
            fields_by_column.setdefault(column, []).extend(
                self.unpivot_fields if column in self.unpivot else ()
            )
        return fields_by_column

    def header_of(self, column: str) -> str:
        """Return the header for a column's signature, or its position, as in "#3", if the header is blank."""
        position = signatures(self.headers).index(column)
        return self.headers[position] or f"#{position + 1}"

    def signatures_in(self, headers: Sequence[str]) -> list[str]:
        """Return the signature that each of a file's headers has in this profile."""
        return signatures_among(self.headers, headers)

    def positions_in(self, headers: Sequence[str]) -> dict[str, int]:
        """Return the index of each column of a file, by signature.

        A needed column with no name may lie past the header's end.
        """
        unnamed = {column for column in self.needed_columns if not _has_name(column)}
        padded = self.signatures_in([*headers, *[""] * (len(self.headers) if unnamed else 0)])
        return {
            column: index for index, column in enumerate(padded) if index < len(headers) or column in unnamed
        }

    def finds_needed_columns(self, headers: Sequence[str]) -> bool:
        """Say whether these headers include every column that the profile needs."""
        return self.needed_columns.keys() <= self.positions_in(headers).keys()

    def fits(self, headers: Sequence[str]) -> bool:
        """Say whether these are the profile's columns, in any order, with none added and none missing."""
        return set(filter(_has_name, self.signatures_in(headers))) == set(filter(_has_name, self.columns))

    def as_upload_options(self, positions: Mapping[str, int]) -> UploadOptions:
        """Return the profile as an upload's options, for a file with its columns at these positions.

        A choice is left out if the file lacks its column.
        """
        position_names = {column: f"#{position + 1}" for column, position in positions.items()}
        joins = {name: parse_pattern(pattern) for name, pattern in self.join.items()}
        columns = {
            column: name
            for column, name in self.columns.items()
            if column in position_names and name is not None
        }
        # Columns that share a field are joined in file order. If they moved, a pattern keeps the old order.
        parts: dict[str, list[str]] = {}
        for column in filter(columns.get, signatures(self.headers)):
            parts.setdefault(columns[column], []).append(column)
        for name, ordered in parts.items():
            if ordered != sorted(ordered, key=positions.__getitem__):
                joins[name] = Pattern(tuple(ordered), ("", *[" "] * (len(ordered) - 1), ""))
                columns |= dict.fromkeys(ordered, IGNORED)
        return UploadOptions(
            columns={position_names[column]: name for column, name in columns.items()},
            split={
                position_names[column]: pattern
                for column, pattern in self.split.items()
                if column in position_names
            },
            join={
                name: str(pattern.renamed(position_names.__getitem__))
                for name, pattern in joins.items()
                if position_names.keys() >= set(pattern.names)
            },
            translate=dict(self.translate),
            fill_down=[position_names[column] for column in self.fill_down if column in position_names],
            **self.rules_with_columns_renamed(position_names),
            **self.copy_value_options(),
        )

    def limited_to_fields(self, fields: Collection[str]) -> "Profile":
        """Return the profile without its choices for fields that the resource no longer has."""
        columns = {
            column: name if not name or name in fields else None for column, name in self.columns.items()
        }
        return replace(
            self,
            columns=columns,
            **self.options_with_fields_renamed(lambda name: name if name in fields else None),
        )

    def rejected_sheet(self, sheet: str | None) -> bool:
        """Say whether this sheet was there when the profile was saved, and another sheet was chosen."""
        return self.sheet is not None and sheet != self.sheet and sheet in (self.sheets or ())

    def sheets_that_gained_rows(self, layout: Layout) -> list[str]:
        """Return the sheets that were empty when the profile was saved, and have rows in this file."""
        if self.filled_sheets is None:
            return []
        were_empty = set(self.sheets or ()) - {*self.filled_sheets, self.sheet}
        return [name for name in layout.filled_sheets or () if name in were_empty]

    def with_ignored_undecided(self) -> "Profile":
        """Return the profile with its ignored columns changed to undecided."""
        return replace(
            self, columns={column: None if name == IGNORED else name for column, name in self.columns.items()}
        )

    def complete_layout_options(self, given: Options, found: Layout | None) -> Options:
        """Return the options to open a file with: those `given`, completed from the profile.

        `found` is the layout that was detected without the profile, or None if the file could not be read.
        """
        encoding = self.encoding if found is None or found.accented else None
        no_new_sheet = found is None or self.sheets is None or set(found.sheets) <= set(self.sheets)
        has_choice_of_sheet = found is None or len(self.sheets or found.sheets) > 1
        sheet = self.sheet if no_new_sheet and has_choice_of_sheet else None
        header_row, delimiter = None, None
        if found is None or not self.finds_needed_columns(found.headers):
            header_row, delimiter = self.header_row, self.delimiter
        elif found.doubt_option in ("header_row", "delimiter"):
            header_row, delimiter = found.header_row, found.delimiter
        return Options(
            given.sheet or sheet,
            header_row if given.header_row is None else given.header_row,
            given.delimiter or delimiter,
            given.encoding,
            given.quotes or self.quotes,
            given.hidden_rows or self.hidden_rows,
            usual_encoding=encoding,
        )
