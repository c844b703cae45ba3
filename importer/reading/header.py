"""Which row is the header: the one that names known fields, or else the first of the table's shape."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from importer.messages import Message
from importer.reading.cells import ERROR, Cell, Row, text_of
from importer.reading.header_rows import first_record_above, is_record, is_wordy, two_row_names
from importer.reading.layout import NO_HEADER, Score
from importer.reading.own_files import written_by_us
from importer.reading.refusals import Unreadable

_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2_000_000
_OUR_OWN_SCORE = 1_000_000
_HEADING_ROWS = 6
_LONGEST_NAME = 300


@dataclass
class Sample:
    """The top of one way of reading a file, and the header found there."""

    rows: list[Row] = field(default_factory=list)
    error: Unreadable | None = None
    index: int = 0
    score: int = 0
    doubt: str | None = None
    headerless: bool = False  # the header is then made up, as row 0
    guessed: bool = False  # too few fields are named to be sure of the header
    two_rows: bool = False  # the header is then the lower one, with the names that the two make
    skipped: int = 0  # filled rows above the header
    heading: list[list[str]] = field(default_factory=list)
    # Of a text file:
    room: int | None = None
    full_rows: bool = False
    accented: list[str] = field(default_factory=list)

    @property
    def header(self) -> Row:
        return self.rows[self.index]

    @property
    def has_data(self) -> bool:
        return len(self.rows) > self.index + 1


def take_sample(rows: Iterator[Row], header_row: int | None, score: Score) -> Sample:
    """An error is kept, not raised: it counts only if this way of reading is the one chosen."""
    sample, above = Sample(), deque[Row](maxlen=_HEADING_ROWS)
    characters = 0
    try:
        for row in rows:
            if header_row and not sample.rows and row[0] != header_row:
                if row[0] > header_row:
                    break
                above.append((row[0], [text_of(cell)[:_LONGEST_NAME] for cell in row[1]]))
                sample.skipped += 1
                continue
            sample.rows.append(row)
            characters += sum(map(len, row[1]))
            if len(sample.rows) >= _SAMPLE_ROWS or (characters > _SAMPLE_CHARACTERS and sample.has_data):
                break
    except Unreadable as error:
        sample.error = error
    if not sample.rows:
        return sample
    sample.rows[:0] = above
    if header_row is None:
        _find_header(sample, score)
    elif header_row == NO_HEADER and not written_by_us(names_in(sample.rows[0][1])):
        _number_columns(sample)
    else:
        sample.index, sample.score = len(above), _score(_claims(sample.rows[len(above)][1]), score)
        _join_rows(sample, [sample.index], score)
    return sample


def _find_header(sample: Sample, score: Score) -> None:
    lines = [_claims(cells) for _, cells in sample.rows]
    scores = [_score(names, score) for names in lines]
    index, rival = _choose(lines, scores)
    sample.index, sample.score, sample.skipped = index, scores[index], index
    joined = _join_rows(sample, [index + 1, index], score)
    sample.guessed = sample.score < min(2, sum(map(bool, lines[index])))
    if joined:
        return
    is_data = is_record(lines[index], lines[index + 1 :], sample.score, score)
    if rival is not None and not (is_data and index == 0):
        first, second = sorted((sample.header[0], sample.rows[rival][0]))
        sample.doubt = Message(
            "Either row {first} or row {second} could be the header. Which row names the columns?",
            first=first,
            second=second,
        )
    elif is_data:
        sample.doubt = Message(
            "Row {row} looks like data, so the file seems to have no header. "
            "If so, its header row is 0. If row {row} does name the columns, choose that row.",
            row=sample.header[0],
        )
        _number_columns(sample)
    elif index and (stray := first_record_above(lines[:index], lines[index], lines[index + 1 :])) is not None:
        sample.doubt = Message(
            "Row {row} looks like data, but stands above the header in row {header}, as when a list is "
            "sorted with its header. Move the header to the top of the file. "
            "To leave out the rows above it, choose row {header} as the header.",
            row=sample.rows[stray][0],
            header=sample.header[0],
        )
    sample.guessed |= bool(sample.doubt)


def _join_rows(sample: Sample, lower_rows: list[int], score: Score) -> bool:
    """Make one header of the first of these rows that forms one with the row above it. Note the heading."""
    rows, names = sample.rows, None
    for lower in lower_rows:
        adjacent = 0 < lower < len(rows) and rows[lower - 1][0] + 1 == rows[lower][0]
        if adjacent and sample.score < _OUR_OWN_SCORE:
            names = two_row_names(_claims(rows[lower - 1][1]), _claims(rows[lower][1]), score)
        if names:
            sample.skipped += lower - sample.index - 1
            sample.index, sample.score, sample.two_rows = lower, score(names), True
            break
    sample.heading = [
        [name[:_LONGEST_NAME] for name in names_in(cells)]
        for _, cells in rows[: sample.index + 1][-_HEADING_ROWS:]
    ]
    if names:
        rows[sample.index] = rows[sample.index][0], list(names)
    return sample.two_rows


def _number_columns(sample: Sample) -> None:
    sample.rows.insert(0, (NO_HEADER, numbered_columns(max(len(cells) for _, cells in sample.rows))))
    sample.headerless, sample.index, sample.skipped, sample.heading = True, 0, 0, []


def numbered_columns(count: int) -> list[Cell]:
    return [f"#{number}" for number in range(1, count + 1)]


def _score(names: list[str], score: Score) -> int:
    return score(names) + _OUR_OWN_SCORE * bool(written_by_us(names))


def names_in(cells: Sequence[Cell]) -> list[str]:
    return [text_of(cell).strip() for cell in cells]


def _claims(cells: Sequence[Cell]) -> list[str]:
    """The error #NAME? does not name a field."""
    return names_in(["#" if isinstance(cell, list) and cell[0] == ERROR else cell for cell in cells])


def _choose(rows: list[list[str]], scores: list[int]) -> tuple[int, int | None]:
    """Return the header's index, and that of another row with a fair claim."""
    filled = [sum(map(bool, row)) for row in rows]
    # Weighted by width, so that a few lines of title do not outvote a short table.
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda each: (widths[each] * each, each))
    fullest = max(count for row, count in zip(rows, filled, strict=True) if len(row) == width)
    shaped = [len(row) >= width and count >= min(2, fullest) for row, count in zip(rows, filled, strict=True)]
    by_shape = shaped.index(True)

    best = max(scores)
    if not best:
        # The row just above may be a header that leaves its last columns unnamed.
        above = by_shape - 1
        return by_shape, above if by_shape and filled[above] > max(1, fullest // 2) else None

    named = [index for index, each in enumerate(scores) if each == best]
    chosen = named[0]
    if filled[chosen] == 1:  # a title may be a field's name
        chosen = next((index for index in named if shaped[index]), chosen)
    # One known name is weak evidence: it may be a value in the table, or a label in the title.
    if best == 1 and by_shape < chosen and filled[by_shape] >= filled[chosen] > 1:
        return (chosen, by_shape) if filled[by_shape] == 2 else (by_shape, chosen)
    table_below = by_shape > chosen and 2 * len(rows[chosen]) < width and 2 * widths[width] > len(rows)
    if best == 1 and table_below and is_wordy(rows[by_shape]):
        return chosen, by_shape
    return chosen, None
