"""Open any supported file as a header and the rows below it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from typing import IO, Any

from importer.formats.cells import Row
from importer.formats.escaping import OwnFileRestorer, guarded_columns, remove_guards, written_by_us
from importer.formats.grid import StreamedSheet
from importer.formats.header import Sample, stripped_texts
from importer.formats.layout import DELIMITERS, Layout, Options, Score
from importer.formats.limits import SHEET_COLUMNS, Limits
from importer.formats.refusals import Unreadable, empty, too_many_rows
from importer.formats.registry import open_format
from importer.formats.sheets import Choice, Source
from importer.formats.text.rows import TextSource
from importer.i18n.messages import Message, counted, joined

_TITLE_LINES = 5

# A preview stops before this row, and so never pays for counting the whole file.
_ROWS_BEFORE_COUNTING = 1000
_CODE_FENCE = "```"
_GUARDS_REMOVED = Message("""Codes written like '00123 or ="00123" were read like 00123.""")


@dataclass(frozen=True)
class Table:
    """An open file: its layout, and the rows below its header, which can be read once."""

    layout: Layout
    rows: Iterator[Row]
    fraction: Callable[[], float | None]  # how much of the file has been read, from 0 to 1
    # The filled rows around the header, to show to a person. A made-up header is among them, as row 0.
    top: list[Row]
    # Returns the attributes of `layout` that are known only after the last row has been read.
    final_layout_facts: Callable[[], dict[str, Any]] = dict
    # The numbers of the hidden rows that are to be skipped. It grows as `rows` is read.
    _to_skip: list[int] = field(default_factory=list)

    def take_skipped(self) -> list[int]:
        """Return the numbers of the rows read since the last call that are hidden, and to be left out."""
        numbers = self._to_skip.copy()
        self._to_skip.clear()
        return numbers


@contextmanager
def open_table(
    file: IO[bytes], options: Options, limits: Limits, score: Score, *, links: bool = False
) -> Iterator[Table]:
    """Open a file of any supported format. Opening it and reading its rows may both raise Unreadable.

    With `links`, the cells of a workbook or a web page come with their links.
    """
    with open_format(file, options, limits, score) as choice:
        _require_header(choice, options)
        if isinstance(choice.source, StreamedSheet):
            choice.source.reads_links = links
        yield _build_table(choice, options, limits, score)


def _require_header(choice: Choice, options: Options) -> None:
    """Raise the error that sampling met, or explain why no header was found."""
    if error := choice.sample.error:
        error.sheets = choice.sheets
        raise error
    if choice.sample.rows:
        return
    if options.header_row:
        message = Message(
            "Row {row} is empty, so it cannot be the header. Choose another row.", row=options.header_row
        )
        raise Unreadable(message, "header_row", choice.sheets)
    if choice.sheet is not None:
        message = Message("The sheet '{name}' is empty. Choose another.", name=choice.sheet)
        raise Unreadable(message, "sheet", choice.sheets)
    raise empty()


def _build_table(choice: Choice, options: Options, limits: Limits, score: Score) -> Table:
    """Build the layout, and wrap the source's rows in the checks and clean-ups that this file needs."""
    sample, source = choice.sample, choice.source
    header_row, header_cells = sample.header
    headers, heading, below = stripped_texts(header_cells), sample.heading, sample.rows[sample.index + 1 :]
    rows = _data_rows(source, header_row, limits)
    to_skip: list[int] = []
    if isinstance(source, StreamedSheet) and options.hidden_rows != "keep":
        rows = _noting_hidden(rows, source, to_skip if options.hidden_rows == "skip" else None, choice.sheets)
    notices = [*choice.notices, *_header_notices(sample)]
    if isinstance(source, StreamedSheet) and options.hidden_rows == "skip":
        notices.append(Message("Rows that are hidden or filtered out in the file are left out."))
    own_file_kind, source_name = written_by_us(headers), None
    # In a sheet, no stray separator can shift cells. But an error report may hold a row that was shifted.
    room = sample.room or (len(headers) if own_file_kind or choice.keyed else SHEET_COLUMNS)
    if isinstance(source, TextSource):
        source.width, source.room, source.quoted_by_us = len(headers), room, bool(own_file_kind)
    if len(heading) > 1 and heading[-2][0].startswith(_CODE_FENCE):
        # Text pasted from Markdown: the closing fence would pass for a row with only a key.
        rows = (row for row in rows if stripped_texts(row[1]) != [_CODE_FENCE])
    if own_file_kind:
        restorer = OwnFileRestorer(headers, escaped=choice.format == "text")
        source_name = restorer.source_named_in(below)
        restored = stripped_texts(restorer.cells(header_cells))
        room -= len(headers) - len(restored)
        headers, heading, rows = restored, [restored], restorer.rows(rows)
    elif not choice.keyed:
        if guarded := guarded_columns(below):
            notices.append(_GUARDS_REMOVED)
        rows = _refusing_second_header(remove_guards(rows, guarded), headers, score)
        width = max((len(cells) for _, cells in below if len(cells) <= room), default=0)
        headers += [""] * (width - len(headers))
    doubt, doubt_option = _layout_doubt(choice, options, score)
    layout = Layout(
        format=choice.format,
        sheet=choice.sheet,
        sheets=choice.sheets,
        filled_sheets=choice.filled_sheets,
        header_row=header_row,
        delimiter=choice.delimiter,
        encoding=choice.encoding,
        headers=headers,
        notices=notices,
        doubt=doubt,
        doubt_option=doubt_option,
        written_by_us=own_file_kind,
        source=source_name,
        container=choice.container,
        member=choice.member,
        headerless=sample.headerless,
        header_guessed=sample.guessed,
        heading=heading,
        room=room,
        full_rows=sample.full_rows,
        accented=sample.accented,
    )
    if isinstance(source, TextSource):
        return Table(layout, rows, source.fraction, sample.rows, source.ending)
    return Table(layout, rows, source.fraction, sample.rows, _to_skip=to_skip)


def _layout_doubt(choice: Choice, options: Options, score: Score) -> tuple[str | None, str | None]:
    """Return what to ask about the layout, and the option that answers the first question.

    Going on from the Columns page confirms the whole layout, so every open question is asked at once.
    """
    header_doubt = choice.sample.doubt
    if isinstance(choice.source, StreamedSheet) and options.header_row is None:
        header_doubt = _unsplit_lines_doubt(choice.sample, score) or header_doubt
    doubts = [
        (choice.doubt or header_doubt, choice.doubt_option if choice.doubt else "header_row"),
        (choice.encoding_doubt, "encoding"),
    ]
    match [(doubt, option) for doubt, option in doubts if doubt]:
        case [(first, option), (second, _)]:
            return joined([first, second]), option
        case [only]:
            return only
    return None, None


def _unsplit_lines_doubt(sample: Sample, score: Score) -> Message | None:
    """Return the question to ask if a sheet's first column holds whole lines of separated text.

    That happens when a CSV file is opened with the wrong separator, and saved as a workbook.
    """
    rows = [(number, stripped_texts(cells)) for number, cells in sample.rows[sample.headerless :]]
    for index, (number, names) in enumerate(rows[:_TITLE_LINES]):
        if len(names) != 1:
            continue
        below = [line[0] for _, line in rows[index + 1 :]]
        for delimiter, name in DELIMITERS.items():
            parts = [part.strip(' "') for part in names[0].split(delimiter)]
            names_fields = len(parts) > 1 and score(parts) > max(1, sample.score)
            # In a single column such as "Last, first", a space follows the comma.
            looks_divided = not sample.score and len(parts) > 1 and ", " not in names[0]
            alike = sum(delimiter in line for line in below)
            if (names_fields or (looks_divided and below)) and 4 * alike >= 3 * len(below):
                return Message(
                    "The sheet's first column holds whole lines of {separator}-separated text, as when a CSV "
                    "file is opened with the wrong separator. Upload that CSV file, or split the column "
                    "with Text to Columns. If it really is one column, choose row {row} as the header.",
                    separator=name,
                    row=number,
                )
    return None


def _noting_hidden(
    rows: Iterator[Row], source: StreamedSheet, to_skip: list[int] | None, sheets: list[str]
) -> Iterator[Row]:
    """Add the hidden rows' numbers to `to_skip`. With no such list, the first hidden row is a question."""
    for row in rows:
        if source.row_is_hidden:
            if to_skip is None:
                message = Message(
                    "The file has rows that are hidden or filtered out, starting with row {row}. "
                    "Should they be skipped, or kept and imported like the others?",
                    row=row[0],
                )
                raise Unreadable(message, "hidden_rows", sheets)
            to_skip.append(row[0])
        yield row


def _header_notices(sample: Sample) -> Iterator[str]:
    row = sample.header[0]
    if sample.two_rows:
        yield Message("Rows {first} and {second} together name the columns.", first=row - 1, second=row)
    if sample.skipped:
        yield counted(
            sample.skipped,
            "The header is row {row}; the row above it was not imported.",
            "The header is row {row}; the {count:,} filled rows above it were not imported.",
            row=row - sample.two_rows,
        )


def _refusing_second_header(rows: Iterator[Row], headers: list[str], score: Score) -> Iterator[Row]:
    """Stop at a second header with other columns, under which every row would be misread."""
    known = set(filter(None, headers))
    for row in rows:
        first = row[1][0]
        if (
            type(first) is str
            and first in known
            and _is_another_header(stripped_texts(row[1]), headers, score)
        ):
            message = Message(
                "Row {row} is a second header, with other columns or another order. "
                "Upload each table as a file of its own.",
                row=row[0],
            )
            raise Unreadable(message)
        yield row


def _is_another_header(names: list[str], headers: list[str], score: Score) -> bool:
    filled = list(filter(None, names))
    return (
        len(set(filled)) == len(filled) > 1
        and (set(filled) <= set(headers) or score(names) == len(filled))
        # Another spelling of the same field is no other column.
        and any(
            name and name != header and (name in headers or score([name, header]) > score([header]) > 0)
            for name, header in zip(names, headers, strict=False)
        )
    )


def _data_rows(source: Source, header_row: int, limits: Limits) -> Iterator[Row]:
    """Yield the rows below the header, up to the row limit."""
    rows: Iterator[Row] = dropwhile(lambda row: row[0] <= header_row, source.rows())
    if source.counts_blank_rows:
        rows = _refusing_rows_after(header_row + limits.rows, rows, limits)
    first = min(_ROWS_BEFORE_COUNTING, limits.rows)
    yield from islice(rows, first)
    source.check_row_count(header_row)
    yield from islice(rows, limits.rows - first)
    if next(rows, None):
        raise too_many_rows(limits)


def _refusing_rows_after(last: int, rows: Iterator[Row], limits: Limits) -> Iterator[Row]:
    for row in rows:
        if row[0] > last:
            raise too_many_rows(limits)
        yield row
