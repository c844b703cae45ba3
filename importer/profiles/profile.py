"""Define a profile: how the files of one layout are read, mapped and transformed."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from importer.formats import Layout, Options
from importer.mapping.options import IGNORED, Reading, SavedOptions
from importer.mapping.transforms import Pattern, pattern_of
from importer.text import fold

# The names under which a profile remembers columns, and finding those columns in a later file.


def signatures(headers: Sequence[str]) -> list[str]:
    """They survive a change of order or spelling."""
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[fold(header)] += 1
        names.append(f"{fold(header)}#{seen[fold(header)]}")
    return names


def signatures_among(known: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Each header's signature among the `known` headers, or one that none of those has.

    Folding drops symbols, though "Bonus %" is not "Bonus $".
    """
    names = signatures([*known, *headers])
    found = names[len(known) :]
    alike: dict[str, tuple[dict[int, str], dict[int, str]]] = defaultdict(lambda: ({}, {}))
    for side, texts in enumerate((known, headers)):
        for position, text in enumerate(texts):
            alike[fold(text)][side][position] = text
    for old, new in alike.values():
        # Of equal headers only the order is known. A profile from release 0.1 has only folded
        # headers, and their symbols cannot be recovered.
        tests = _LIKENESSES if len(set(old.values())) > 1 else _LIKENESSES[-1:]
        for is_like in tests:
            for position, text in list(new.items()):
                if (match := next((at for at in old if is_like(old[at], text)), None)) is not None:
                    found[position] = names[match]
                    del old[match], new[position]
    return found


def _symbols(header: str) -> list[str]:
    return [each for each in header if each in "%#" or unicodedata.category(each) in ("Sc", "Sm")]


_LIKENESSES: list[Callable[[str, str], bool]] = [
    lambda old, new: old == new,
    lambda old, new: _symbols(old) == _symbols(new),
    lambda old, new: _symbols(old) == _symbols(new) or not (_symbols(old) and _symbols(new)),
]


# A profile: how the files of one layout are read, mapped and shaped.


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

    confirmed: bool = True  # a person saw the columns, so commands, feeds and the API use it unasked too
    named: bool = False  # a person named it, so it is kept until somebody deletes it
    suggestion: bool = False  # it came from an upload that nobody accepted, so the pages only propose it
    upload_id: int | None = None  # in an upload's copy: that upload, if it saved the profile by name

    @property
    def shapes(self) -> bool:
        return bool(self.split or self.join or self.translate or self.fill_down or self.null)

    @property
    def needs(self) -> dict[str, list[str]]:
        """The columns that it cannot do without, and the fields that each feeds."""
        fed = {column: [name] for column, name in self.columns.items() if name}
        for column, pattern in self.split.items():
            fed.setdefault(column, []).extend(filter(None, pattern_of(pattern).names))
        for name, pattern in self.join.items():
            for column in pattern_of(pattern).names:
                fed.setdefault(column, []).append(name)
        return fed

    def header_of(self, column: str) -> str:
        position = signatures(self.headers).index(column)
        return self.headers[position] or f"#{position + 1}"

    def columns_in(self, headers: Sequence[str]) -> list[str]:
        return signatures_among(self.headers, headers)

    def positions_in(self, headers: Sequence[str]) -> dict[str, int]:
        """A column with no name may lie past the header's end."""
        unnamed = {column for column in self.needs if not _has_name(column)}
        padded = self.columns_in([*headers, *[""] * (len(self.headers) if unnamed else 0)])
        return {column: at for at, column in enumerate(padded) if at < len(headers) or column in unnamed}

    def is_served_by(self, headers: Sequence[str]) -> bool:
        return self.needs.keys() <= self.positions_in(headers).keys()

    def fits(self, headers: Sequence[str]) -> bool:
        """Whether these are its columns, in any order, with none added and none gone."""
        return set(filter(_has_name, self.columns_in(headers))) == set(filter(_has_name, self.columns))

    def choices_at(self, positions: Mapping[str, int]) -> Reading:
        """What it does, for a file with its columns at these positions. What lacks one is left out."""
        at = {column: f"#{position + 1}" for column, position in positions.items()}
        joins = {name: pattern_of(pattern) for name, pattern in self.join.items()}
        columns = {each: name for each, name in self.columns.items() if each in at and name is not None}
        # Columns that share a field are joined in file order. Where they have moved, a pattern keeps ours.
        parts: dict[str, list[str]] = {}
        for each in filter(columns.get, signatures(self.headers)):
            parts.setdefault(columns[each], []).append(each)
        for name, ordered in parts.items():
            if ordered != sorted(ordered, key=positions.__getitem__):
                joins[name] = Pattern(tuple(ordered), ("", *[" "] * (len(ordered) - 1), ""))
                columns |= dict.fromkeys(ordered, IGNORED)
        return Reading(
            columns={at[each]: name for each, name in columns.items()},
            split={at[each]: pattern for each, pattern in self.split.items() if each in at},
            join={
                name: str(pattern.renamed(at.__getitem__))
                for name, pattern in joins.items()
                if at.keys() >= set(pattern.names)
            },
            translate=dict(self.translate),
            fill_down=[at[each] for each in self.fill_down if each in at],
            **self.copy_value_options(),
        )

    def within(self, fields: Collection[str]) -> "Profile":
        """Without what it says of fields that the resource no longer has."""
        columns = {
            column: name if not name or name in fields else None for column, name in self.columns.items()
        }
        return replace(
            self,
            columns=columns,
            **self.options_with_fields_renamed(lambda name: name if name in fields else None),
        )

    def passed_over(self, sheet: str | None) -> bool:
        return self.sheet is not None and sheet != self.sheet and sheet in (self.sheets or ())

    def sheets_that_gained_rows(self, layout: Layout) -> list[str]:
        """Return the sheets that were empty when ours was chosen, and have rows in this file."""
        if self.filled_sheets is None:
            return []
        were_empty = set(self.sheets or ()) - {*self.filled_sheets, self.sheet}
        return [name for name in layout.filled_sheets or () if name in were_empty]

    def without_ignoring(self) -> "Profile":
        return replace(
            self, columns={each: None if name == IGNORED else name for each, name in self.columns.items()}
        )

    def settling(self, given: Options, found: Layout | None) -> Options:
        """The options for a file that reads as `found` by itself, or not at all. What is given stays."""
        encoding = self.encoding if found is None or found.accented else None
        no_new_sheet = found is None or self.sheets is None or set(found.sheets) <= set(self.sheets)
        is_open = found is None or len(self.sheets or found.sheets) > 1
        sheet = self.sheet if no_new_sheet and is_open else None
        header_row, delimiter = None, None
        if found is None or not self.is_served_by(found.headers):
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
