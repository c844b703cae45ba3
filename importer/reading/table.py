"""Opens any supported file as a header and the rows below it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import IO

from importer.reading.cells import Row
from importer.reading.formats import open_format
from importer.reading.header import names_in
from importer.reading.layout import Layout, Options, Score
from importer.reading.limits import Limits
from importer.reading.own_files import Restorer, written_by_us
from importer.reading.refusals import Unreadable, empty, too_many_rows
from importer.reading.sources import Choice, Source
from importer.reading.text.rows import TextSource

# A preview stops before this row, and so never pays for counting the whole file.
_ROWS_BEFORE_COUNTING = 1000
_CODE_FENCE = "```"


@dataclass(frozen=True)
class Table:
    layout: Layout
    rows: Iterator[Row]
    fraction: Callable[[], float | None]


@contextmanager
def open_table(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Table]:
    with open_format(file, options, limits, score) as choice:
        _require_header(choice, options)
        yield _table(choice, limits)


def _require_header(choice: Choice, options: Options) -> None:
    if error := choice.sample.error:
        error.sheets = choice.sheets
        raise error
    if choice.sample.rows:
        return
    if options.header_row is not None:
        message = f"Row {options.header_row} is empty, so it cannot be the header. Choose another row."
        raise Unreadable(message, "header_row", choice.sheets)
    if choice.sheet is not None:
        raise Unreadable(f"The sheet '{choice.sheet}' is empty. Choose another.", "sheet", choice.sheets)
    raise empty()


def _table(choice: Choice, limits: Limits) -> Table:
    kind, sample, source = choice.format, choice.sample, choice.source
    header_row, header_cells = sample.header
    headers = names_in(header_cells)
    rows = _data_rows(source, header_row, limits)
    if sample.index and names_in(sample.rows[sample.index - 1][1])[0].startswith(_CODE_FENCE):
        # Text pasted from Markdown: the closing fence would pass for a row with only a key.
        rows = (row for row in rows if names_in(row[1]) != [_CODE_FENCE])
    if ours := written_by_us(headers):
        restorer = Restorer(headers, escaped=kind == "text")
        headers = names_in(restorer.cells(header_cells))
        rows = restorer.rows(rows)
    elif isinstance(source, TextSource):
        source.width = len(headers)

    notices = list(choice.notices)
    if sample.index:
        skipped = (
            "the row above it was" if sample.index == 1 else f"the {sample.index} filled rows above it were"
        )
        notices.append(f"The header is row {header_row}; {skipped} not imported.")
    doubt_option = None
    if choice.doubt:
        doubt_option = choice.doubt_option
    elif sample.doubt:
        doubt_option = "header_row"
    layout = Layout(
        format=kind,
        sheet=choice.sheet,
        sheets=choice.sheets,
        header_row=header_row,
        delimiter=choice.delimiter,
        encoding=choice.encoding,
        headers=headers,
        notices=notices,
        doubt=choice.doubt or sample.doubt,
        doubt_option=doubt_option,
        written_by_us=ours,
        container=choice.container,
        member=choice.member,
    )
    return Table(layout, rows, source.fraction)


def _data_rows(source: Source, header_row: int, limits: Limits) -> Iterator[Row]:
    rows: Iterator[Row] = dropwhile(lambda row: row[0] <= header_row, source.rows())
    if source.counts_blank_rows:
        rows = _up_to(header_row + limits.rows, rows, limits)
    first = min(_ROWS_BEFORE_COUNTING, limits.rows)
    yield from islice(rows, first)
    source.check_row_count(header_row)
    yield from islice(rows, limits.rows - first)
    if next(rows, None):
        raise too_many_rows(limits)


def _up_to(last: int, rows: Iterator[Row], limits: Limits) -> Iterator[Row]:
    for row in rows:
        if row[0] > last:
            raise too_many_rows(limits)
        yield row
