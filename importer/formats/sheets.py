"""Define what a format's reader must provide, and choose which sheet of a file to read.

A reader provides a `Book`, whose sheets are `Source`s of rows. `choose_sheet` samples the top of each sheet,
picks the sheet whose header names the most fields, and returns a `Choice`. A web page's tables, a JSON file's
lists and a zip's members are chosen in the same way, so "sheet" covers those too.

A reader raises `Unreadable` (see `refusals.py`) for a file that is damaged or over one of its `Limits`. Run a
parser inside `refusals.parsing`, which turns the parser's exceptions into such a refusal. If
the parser is a new library, add it to `_PARSERS` there.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO, Protocol, TypeAlias

from importer.formats.cells import Row
from importer.formats.header import Sample, take_sample
from importer.formats.layout import Options, Score
from importer.formats.limits import Limits
from importer.formats.refusals import NotATable, Unreadable, too_many_sheets
from importer.i18n.messages import Message, joined

MOST_SHEETS = 5000
_MOST_NAMES_LISTED = 10


class Source(Protocol):
    """One pass over the rows of a sheet or of a text file.

    The easiest way to write one is to subclass `grid.StreamedSheet`, which applies the limits on cells and
    columns, resolves merged cells and notes hidden rows. A cell merged down is repeated in each of its rows.
    A cell merged across stands in its first column only.
    """

    # Whether the row limit applies to a row's position, and not just to the number of filled rows.
    counts_blank_rows: bool

    def rows(self) -> Iterator[Row]:
        """Yield (row number, cells) for each row that is not blank, from the top and including the header.

        Numbers start at 1, and are those that a person sees in the file. A cell is a str, or [kind, text]
        such as [DATE, "2024-01-31"] (see `cells.py`). Blank cells at the end of a row are left off.
        """

    def fraction(self) -> float | None:
        """Return how much has been read, from 0 to 1, for the progress bar. None if that is unknown."""

    def check_row_count(self, header_row: int) -> None:
        """Raise `too_many_rows` if a quick count shows that the file is over the row limit.

        This only refuses a huge file sooner, so it may do nothing. Reading enforces the limit anyway.
        """


class Book(Protocol):
    """A file that has sheets. `registry.py` constructs it from (file, limits)."""

    # Each sheet's name, and whether it is visible.
    sheets: dict[str, bool]

    def source(self, sheet: str) -> Source:
        """Return a new `Source` for this sheet.

        A sheet is read more than once: for a sample, then in full.
        """

    def close(self) -> None:
        """Release what the book has opened. The caller closes the file itself."""


@dataclass
class Choice:
    """The rows that were chosen from a file, and how they are read. `open_table` makes a `Layout` of it."""

    source: Source  # not yet read
    sample: Sample  # the top rows, and the header that was found in them
    format: str = "text"  # `open_format` sets it
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)  # those that a person may choose from
    filled_sheets: list[str] = field(default_factory=list)  # the visible ones that have data
    hidden_sheets: list[str] = field(default_factory=list)
    delimiter: str | None = None
    encoding: str | None = None
    notices: list[str] = field(default_factory=list)  # shown to the admin; they need no answer
    doubt: str | None = None  # a question that must be answered before the file is imported
    # The attribute of `Options` that answers `doubt`.
    doubt_option: str = "delimiter"
    encoding_doubt: str | None = None
    container: str | None = None  # "zip" or "gzip", if the file came in one
    member: str | None = None  # the file's name in the zip
    # Whether each row names its own cells, as in JSON. Row 0 then holds the keys, and no other row can be a
    # header or a footer.
    keyed: bool = False

    def ask(self, doubt: str | None, option: str) -> None:
        """Record a question, if there is one, and the attribute of `Options` that answers it."""
        if doubt:
            self.doubt, self.doubt_option = doubt, option


# Opens a file of one format. `Options` holds a person's choices, and `Score` counts the fields that a
# candidate header names. The file stays open until the context ends.
Opener: TypeAlias = Callable[[IO[bytes], Options, Limits, Score], AbstractContextManager[Choice]]


@dataclass(frozen=True)
class SheetWording:
    """The messages about choosing a sheet, in the words that suit one kind of file."""

    ask_which: Callable[[str], str]  # takes the candidates' names
    only_read: Callable[[str, str], str]  # takes the chosen name, and the other names
    not_found: Callable[[str, str], str]  # takes the name that was asked for, and the names that exist
    all_empty: str
    label: Callable[[str], str] = str  # how a name is shown

    def listed(self, names: Sequence[str]) -> str:
        return _listed([self.label(name) for name in names])

    def notices(self, chosen: str, unread: Sequence[str], options: Options) -> list[str]:
        """Return the notice that other sheets were not read, or nothing if there are no others."""
        if options.others_are_read or not unread:
            return []
        return [self.only_read(self.label(chosen), self.listed(unread))]


SHEET_WORDING = SheetWording(
    lambda names: Message(
        "More than one sheet could hold the data: {names}. Which sheet should be read?", names=names
    ),
    lambda name, others: Message(
        "Only the sheet '{name}' was read, and not {others}.", name=name, others=others
    ),
    lambda name, names: Message(
        "The workbook has no sheet named {name!r}. It has {names}.", name=name, names=names
    ),
    Message("The workbook is empty: none of its sheets has any data."),
)
PART_WORDING = SheetWording(
    lambda names: Message(
        "More than one part of the file could hold the data: {names}. Which should be read?", names=names
    ),
    lambda name, others: Message("Only '{name}' was read, and not {others}.", name=name, others=others),
    lambda name, names: Message(
        "The file has no part named {name!r}. It has {names}.", name=name, names=names
    ),
    Message("The file is empty: none of its tables has any data."),
)


def table_label(name: str) -> str:
    """Return the made-up name of a web page's table, such as "Table 1", as a text that is translated."""
    match = re.fullmatch(r"(.*/)?Table ([0-9]+)", name)
    return joined([match[1], Message("Table {number}", number=match[2])], "") if match else name


TABLE_WORDING = replace(PART_WORDING, label=table_label)


def choose_sheet(book: Book, options: Options, score: Score, wording: SheetWording = SHEET_WORDING) -> Choice:
    """Choose the sheet that `options` names, or else the visible sheet with the best header."""
    if len(book.sheets) > MOST_SHEETS:
        raise too_many_sheets()
    visible = [name for name, is_visible in book.sheets.items() if is_visible]
    names = visible if options.sheet is None else [sheet_named(options.sheet, list(book.sheets), wording)]
    samples: dict[str, Sample] = {}
    for name in names:
        sample = take_sample(book.source(name).rows(), options.header_row, score)
        if sample.rows or sample.error or options.sheet is not None or options.header_row is not None:
            samples[name] = sample if len(names) == 1 else drop_cells(sample)
    if not samples:
        if hidden := [name for name in book.sheets if not book.sheets[name]]:
            message = Message(
                "The visible sheets are empty. To read a hidden one, choose it: {names}.",
                names=_listed(hidden),
            )
            raise Unreadable(message, "sheet", list(book.sheets))
        raise NotATable(wording.all_empty, sheets=visible)

    best, doubt = best_sample(samples, wording)
    sample = (
        samples[best] if len(names) == 1 else take_sample(book.source(best).rows(), options.header_row, score)
    )
    offered = [name for name, is_visible in book.sheets.items() if is_visible or name == best]
    unread = [name for name in visible if name != best and (name in samples or options.sheet is not None)]
    notices = wording.notices(best, unread, options)
    choice = Choice(book.source(best), sample, sheet=best, sheets=offered, notices=notices)
    choice.filled_sheets = [
        name
        for name in visible
        if (name in samples and samples[name].has_data) or (name not in names and _has_data(book, name))
    ]
    choice.hidden_sheets = [name for name, is_visible in book.sheets.items() if not is_visible]
    choice.ask(doubt, "sheet")
    return choice


def _has_data(book: Book, sheet: str) -> bool:
    """Tell whether a sheet has more than one filled row. An unreadable sheet is assumed to have."""
    try:
        return len(list(islice(book.source(sheet).rows(), 2))) == 2
    except Unreadable:
        return True


def drop_cells(sample: Sample) -> Sample:
    """Drop a sample's cells to save memory, and keep enough to compare it with others.

    A workbook may have very many sheets, each with large cells.
    """
    sample.rows = [(number, []) for number, _ in sample.rows]
    return sample


def best_sample(samples: dict[str, Sample], wording: SheetWording) -> tuple[str, str | None]:
    """Return the name of the likeliest sheet, and the question to ask if another is nearly as likely."""
    top_score = max(sample.score for sample in samples.values())
    # A sheet that failed before its header could be scored may be the sheet that was meant.
    likely = [
        name
        for name, sample in samples.items()
        if 3 * sample.score >= 2 * top_score or (sample.error and not sample.rows)
    ]
    rivals = [name for name in likely if samples[name].has_data or samples[name].error]
    best = max(rivals or likely, key=lambda name: (samples[name].score, bool(samples[name].rows)))
    return best, wording.ask_which(wording.listed(rivals)) if len(rivals) > 1 else None


def sheet_named(wanted: str, names: list[str], wording: SheetWording) -> str:
    """Find a sheet by its exact name, or else ignoring case and outer spaces. Raise Unreadable if absent."""
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise Unreadable(wording.not_found(wanted, wording.listed(names)), "sheet", names)


def distinct_name(name: str, taken: Collection[str]) -> str:
    """Number a name that is already taken, so that two sheets with one name do not hide each other."""
    if len(taken) >= MOST_SHEETS:
        raise too_many_sheets()
    while name in taken:
        name = f"{name} ({len(taken) + 1})"
    return name


def _listed(names: Sequence[str]) -> str:
    listed = joined([joined(["'", name, "'"], "") for name in names[:_MOST_NAMES_LISTED]], ", ")
    more = len(names) - _MOST_NAMES_LISTED
    return Message("{names} and {more:,} more", names=listed, more=more) if more > 0 else listed
