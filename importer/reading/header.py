"""Which row is the header: the one that names known fields, or else the first of the table's shape."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from importer.reading.cells import ERROR, Cell, Row, text_of
from importer.reading.layout import Score
from importer.reading.own_files import written_by_us
from importer.reading.refusals import Unreadable

_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2_000_000
_OUR_OWN_SCORE = 1_000_000


@dataclass
class Sample:
    """The top of one way of reading a file, and the header found there."""

    rows: list[Row] = field(default_factory=list)
    error: Unreadable | None = None
    index: int = 0
    score: int = 0
    doubt: str | None = None

    @property
    def header(self) -> Row:
        return self.rows[self.index]

    @property
    def has_data(self) -> bool:
        return len(self.rows) > self.index + 1


def take_sample(rows: Iterator[Row], header_row: int | None, score: Score) -> Sample:
    """An error is kept, not raised: it counts only if this way of reading is the one chosen."""
    sample = Sample()
    characters = 0
    try:
        for row in rows:
            if header_row is not None and not sample.rows and row[0] != header_row:
                if row[0] > header_row:
                    break
                continue
            sample.rows.append(row)
            characters += sum(map(len, row[1]))
            if len(sample.rows) >= _SAMPLE_ROWS or (characters > _SAMPLE_CHARACTERS and sample.has_data):
                break
    except Unreadable as error:
        sample.error = error
    if sample.rows:
        candidates = [_claims(cells) for _, cells in sample.rows[: 1 if header_row else None]]
        scores = [score(names) + _OUR_OWN_SCORE * bool(written_by_us(names)) for names in candidates]
        sample.index, rival = _choose(candidates, scores)
        sample.score = scores[sample.index]
        if rival is not None:
            first, second = sorted((sample.header[0], sample.rows[rival][0]))
            sample.doubt = (
                f"Either row {first} or row {second} could be the header. Which row names the columns?"
            )
    return sample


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
    if best == 1 and table_below and _wordy(rows[by_shape]):
        return chosen, by_shape
    return chosen, None


def _wordy(row: list[str]) -> bool:
    return all(name[:1].isalpha() and "@" not in name for name in row if name)
