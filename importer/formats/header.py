"""Find a table's header, which may be one row, two rows, or missing.

The header is the row that names the most known fields, as counted by a `Score`. If no row names any, it is
the first row that is as wide as the table. When that is unclear, the `Sample` carries a question.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from importer.formats.cells import ERROR, Cell, Row, text_of
from importer.formats.escaping import written_by_us
from importer.formats.layout import NO_HEADER, Score
from importer.formats.refusals import Unreadable
from importer.i18n.messages import Message

_LONGEST_VALUE = 100
_VALUE_KINDS = {
    "year": re.compile(r"(?:19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T]\d.*)?"),
    "number": re.compile(r"[-+($€£' ]*\d[\d.,' ]*[)%€ ]*"),
    "email": re.compile(r"[^@\s]+@[^@\s]+\.\w+"),
    "address": re.compile(r"https?://\S+"),
}
_DIGITS = re.compile(r"\d+")
_NEGATIONS = ("in", "un", "non", "non-", "not ", "de", "dis")
_FEWEST_WORDY_RECORDS = 3

_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2_000_000
_OWN_FILE_SCORE = 1_000_000
_HEADING_ROWS = 6
_LONGEST_NAME = 300


@dataclass
class Sample:
    """The top rows of a file under one way of reading it, and the header that was found in them."""

    rows: list[Row] = field(default_factory=list)
    error: Unreadable | None = None
    index: int = 0  # of the header in `rows`
    score: int = 0  # how many fields the header names
    doubt: str | None = None  # a question about which row is the header
    headerless: bool = False  # the header is then made up, as row 0
    guessed: bool = False  # too few fields are named to be sure of the header
    two_rows: bool = False  # the header is then the lower row, holding the combined names
    skipped: int = 0  # filled rows above the header
    heading: list[list[str]] = field(default_factory=list)
    # For a text file. `Layout` explains these three, and `heading`.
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
    """Read the top rows and find the header, unless `header_row` gives it.

    An error is kept in the sample and not raised, since it counts only if this way of reading is chosen.
    """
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
    elif header_row == NO_HEADER and not written_by_us(stripped_texts(sample.rows[0][1])):
        _number_columns(sample)
    else:
        sample.index, sample.score = len(above), _score(_candidate_names(sample.rows[len(above)][1]), score)
        _join_two_row_header(sample, [sample.index], score)
    return sample


def _find_header(sample: Sample, score: Score) -> None:
    """Find the header among the sample's rows, and set the question to ask if it is in doubt."""
    lines = [_candidate_names(cells) for _, cells in sample.rows]
    scores = [_score(names, score) for names in lines]
    index, rival = _choose_header_row(lines, scores)
    sample.index, sample.score, sample.skipped = index, scores[index], index
    joined = _join_two_row_header(sample, [index + 1, index], score)
    sample.guessed = sample.score < min(2, sum(map(bool, lines[index])))
    if joined:
        return
    is_data = is_data_row(lines[index], lines[index + 1 :], sample.score, score)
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


def _choose_header_row(rows: list[list[str]], scores: list[int]) -> tuple[int, int | None]:
    """Return the header's index, and the index of another row that could well be the header."""
    filled = [sum(map(bool, row)) for row in rows]
    # Weighted by width, so that a few lines of title do not outvote a short table.
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda value: (widths[value] * value, value))
    fullest = max(count for row, count in zip(rows, filled, strict=True) if len(row) == width)
    fits_table = [
        len(row) >= width and count >= min(2, fullest) for row, count in zip(rows, filled, strict=True)
    ]
    by_shape = fits_table.index(True)

    best = max(scores)
    if not best:
        # The row just above may be a header that leaves its last columns unnamed.
        above = by_shape - 1
        return by_shape, above if by_shape and filled[above] > max(1, fullest // 2) else None

    named = [index for index, value in enumerate(scores) if value == best]
    chosen = named[0]
    if filled[chosen] == 1:  # a title may be a field's name
        chosen = next((index for index in named if fits_table[index]), chosen)
    # One known name is weak evidence: it may be a value in the table, or a label in the title.
    if best == 1 and by_shape < chosen and filled[by_shape] >= filled[chosen] > 1:
        return (chosen, by_shape) if filled[by_shape] == 2 else (by_shape, chosen)
    table_below = by_shape > chosen and 2 * len(rows[chosen]) < width and 2 * widths[width] > len(rows)
    if best == 1 and table_below and is_wordy(rows[by_shape]):
        return chosen, by_shape
    return chosen, None


def _join_two_row_header(sample: Sample, lower_rows: list[int], score: Score) -> bool:
    """Join the first of `lower_rows` that forms a two-row header with the row above it.

    Return whether one did. Either way, set the sample's `heading`.
    """
    rows, names = sample.rows, None
    for lower in lower_rows:
        adjacent = 0 < lower < len(rows) and rows[lower - 1][0] + 1 == rows[lower][0]
        if adjacent and sample.score < _OWN_FILE_SCORE:
            names = two_row_names(
                _candidate_names(rows[lower - 1][1]), _candidate_names(rows[lower][1]), score
            )
        if names:
            sample.skipped += lower - sample.index - 1
            sample.index, sample.score, sample.two_rows = lower, score(names), True
            break
    sample.heading = [
        [name[:_LONGEST_NAME] for name in stripped_texts(cells)]
        for _, cells in rows[: sample.index + 1][-_HEADING_ROWS:]
    ]
    if names:
        rows[sample.index] = rows[sample.index][0], list(names)
    return sample.two_rows


def _number_columns(sample: Sample) -> None:
    """Give a sample that has no header a made-up one: #1, #2 and so on."""
    sample.rows.insert(0, (NO_HEADER, numbered_columns(max(len(cells) for _, cells in sample.rows))))
    sample.headerless, sample.index, sample.skipped, sample.heading = True, 0, 0, []


def numbered_columns(count: int) -> list[Cell]:
    return [f"#{number}" for number in range(1, count + 1)]


def _score(names: list[str], score: Score) -> int:
    """Score a candidate header. The header of a file that Importer wrote beats any other row."""
    return score(names) + _OWN_FILE_SCORE * bool(written_by_us(names))


def stripped_texts(cells: Sequence[Cell]) -> list[str]:
    return [text_of(cell).strip() for cell in cells]


def _candidate_names(cells: Sequence[Cell]) -> list[str]:
    """Return a row's texts as candidate names. Errors are masked, so that #NAME? does not name a field."""
    return stripped_texts(["#" if isinstance(cell, list) and cell[0] == ERROR else cell for cell in cells])


def is_wordy(row: Sequence[str]) -> bool:
    """Tell whether every filled cell looks like a name: it starts with a letter, and is no email address."""
    return all(name[:1].isalpha() and "@" not in name for name in row if name)


def two_row_names(top: list[str], bottom: list[str], score: Score) -> list[str] | None:
    """Return the columns' names if these rows form one header, with groups above and members below."""
    if (
        sum(map(bool, top)) < 2
        or top == bottom
        or any(_value_kind(name) in ("email", "address") for name in bottom)
    ):
        return None
    pairs = list(zip_longest(top, bottom, fillvalue=""))
    names, group, has_group = [], "", False
    for column, (upper, lower) in enumerate(pairs):
        next_upper, next_lower = pairs[column + 1] if column + 1 < len(pairs) else ("", "")
        group = upper or group
        if lower in ("", upper):
            names.append(upper)
            group = ""
            continue
        in_group = next_upper in ("", upper) and next_lower not in ("", next_upper)
        in_group |= not upper or (column > 0 and pairs[column - 1][0] == upper)
        if not in_group and score([upper]):
            return None  # a value under a field's name
        has_group |= in_group and bool(upper)
        forms = [f"{group} {lower}".strip(), f"{lower} {group}".strip(), lower]
        names.append(next((form for form in forms if score([form])), forms[0]))
    gain = score(names) - max(score(top), score(bottom))
    # If joining names no more fields, only the shape can show a two-row header. Otherwise the lower row may
    # be a header by itself, or a record.
    by_shape = (
        has_group and is_wordy(bottom) and any(upper and lower in ("", upper) for upper, lower in pairs)
    )
    return names if gain > 0 or (gain == 0 and by_shape and score(top) > 0) else None


def is_data_row(row: list[str], below: Sequence[list[str]], named: int, score: Score) -> bool:
    """Tell whether the best candidate for the header, which names `named` fields, is a row of data.

    A value may equal a field's name, as "Active" does, so one or two such cells do not decide it.
    """
    name_columns = [column for column, text in enumerate(row) if text and score([text])] if named else []
    if named > max(1, len(name_columns)):
        return False  # the whole header is known, from a profile or as a file that Importer wrote
    records = [other for other in below if not _is_repeat_of(row, other)]
    if name_columns and all(
        _is_among_values(row[index], _filled_values(records, index)) for index in name_columns
    ):
        return True
    columns = (
        set(range(len(row)))
        - set(name_columns)
        - (_numbered_series(row, name_columns[0]) if name_columns else set())
    )
    if named > 1:
        # A number may name a column, such as a size. So may a code, unless few other cells are names.
        few_names = 2 * named <= sum(map(bool, row))
        data_kinds = {"email", "address", "date"}
        data_kinds |= {
            kind for kind in map(_value_kind, row) if kind and kind not in _VALUE_KINDS and few_names
        }
        columns = {index for index in columns if _value_kind(row[index]) in data_kinds and records}
    return any(_is_like_those_below(row[index], index, records, bool(named)) for index in columns)


def first_record_above(
    above: Sequence[list[str]], header: list[str], below: Sequence[list[str]]
) -> int | None:
    """Return the index of the first row above the header that is shaped like the table's records.

    Sorting a list together with its header leaves records there, which must not be skipped as a title is.
    """
    records = [row for row in below if 2 * len(row) > len(header) and not _is_repeat_of(header, row)]
    if not below:  # the header was sorted to the very end
        records = [row for row in above if len(row) == len(header) and above.count(row) == 1]
    if len(records) < (1 if below else 2):
        return None
    # The kind of each column that is always filled with one kind of value. None stands for words.
    kinds: dict[int, str | None] = {}
    for column in range(len(header)):
        values = _filled_values(records, column)
        if len(values) == len(records) and len(column_kinds := set(map(_broad_value_kind, values))) == 1:
            kinds[column] = column_kinds.pop()
    # Two columns may be a title's label and its value, such as the day of a report.
    if len(kinds) < 2 or (len(header) < 3 and not kinds[0]):
        return None
    alike = [
        index
        for index, row in enumerate(above)
        if len(row) <= len(header)
        and all(
            column < len(row) and row[column] and _broad_value_kind(row[column]) == kind
            for column, kind in kinds.items()
        )
        and any(_value_kind(text) != "year" for text in row if _value_kind(text)) == any(kinds.values())
    ]
    # A line or two of words may describe the columns.
    return alike[0] if len(alike) >= (1 if any(kinds.values()) else _FEWEST_WORDY_RECORDS) else None


def _filled_values(rows: Sequence[list[str]], column: int) -> list[str]:
    """Return the filled cells of one column."""
    return [row[column] for row in rows if column < len(row) and row[column]]


def _is_among_values(text: str, values: Sequence[str]) -> bool:
    """Tell whether a column holds this text, or its opposite, as "Inactive" is of "Active"."""
    opposites = {prefix + text.lower() for prefix in _NEGATIONS}
    return any(value == text or value.lower() in opposites for value in values)


def _broad_value_kind(text: str) -> str | None:
    """Return a value's kind, counting years as numbers and all codes as one kind."""
    kind = _value_kind(text)
    return "number" if kind == "year" else kind if kind is None or kind in _VALUE_KINDS else "code"


def _is_repeat_of(row: list[str], other: list[str]) -> bool:
    """Tell whether another row is mostly the same, as a header that is printed on every page is."""
    same = sum(bool(text) and text == again for text, again in zip(row, other, strict=False))
    return 2 * same > sum(map(bool, row))


def _numbered_series(row: list[str], label: int) -> set[int]:
    """Return the columns of names such as the sizes 36, 38, 40: in order, side by side, after the label."""
    columns = [column for column, text in enumerate(row) if text.isdecimal() and len(text) < _LONGEST_VALUE]
    numbers = [int(row[column]) for column in columns]
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    side_by_side = len(columns) > 1 and columns[-1] - columns[0] == len(columns) - 1
    return set(columns) if in_order and side_by_side and label < columns[0] else set()


def _is_like_those_below(text: str, column: int, below: Sequence[list[str]], beside_a_name: bool) -> bool:
    """Tell whether a cell is a number, date, address or code, like most of those under it."""
    if (kind := _value_kind(text)) is None:
        return False
    if not below:
        return kind in _VALUE_KINDS and kind != "year" and not (beside_a_name and text.isdigit())
    kinds_below = [_value_kind(value) for value in _filled_values(below, column)]
    if kind == "year" and 2 * kinds_below.count("year") < (len(kinds_below) if beside_a_name else 1):
        return False  # a year may name a column of amounts
    alike = [other for other in kinds_below if other == kind or {other, kind} == {"year", "number"}]
    return bool(alike) and 2 * len(alike) >= len(kinds_below)


def _value_kind(text: str) -> str | None:
    """Return the key of `_VALUE_KINDS` that fits the text, or None for words.

    For a code such as SKU-17, return its pattern: "SKU-0".
    """
    if len(text) > _LONGEST_VALUE:
        return None
    known = next((kind for kind, pattern in _VALUE_KINDS.items() if pattern.fullmatch(text)), None)
    return known or (_DIGITS.sub("0", text) if _DIGITS.search(text) else None)
