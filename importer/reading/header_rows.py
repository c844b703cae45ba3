"""What the rows at the top of a table are: one header, a header on two rows, or data with no header."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from importer.reading.layout import Score

_LONGEST = 100
_KINDS = {
    "year": re.compile(r"(?:19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T]\d.*)?"),
    "number": re.compile(r"[-+($€£' ]*\d[\d.,' ]*[)%€ ]*"),
    "email": re.compile(r"[^@\s]+@[^@\s]+\.\w+"),
    "address": re.compile(r"https?://\S+"),
}
_DIGITS = re.compile(r"\d+")
_NEGATIONS = ("in", "un", "non", "non-", "not ", "de", "dis")
_FEWEST_WORDY_RECORDS = 3


def is_wordy(row: Sequence[str]) -> bool:
    return all(name[:1].isalpha() and "@" not in name for name in row if name)


def two_row_names(top: list[str], bottom: list[str], score: Score) -> list[str] | None:
    """The columns' names, if these two rows are one header: groups above, and their members below."""
    if (
        sum(map(bool, top)) < 2
        or top == bottom
        or any(_kind(name) in ("email", "address") for name in bottom)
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
    # With no more fields named, the lower row is no header if it reads as one by itself, or as a record.
    by_shape = (
        has_group and is_wordy(bottom) and any(upper and lower in ("", upper) for upper, lower in pairs)
    )
    return names if gain > 0 or (gain == 0 and by_shape and score(top) > 0) else None


def is_record(row: list[str], below: Sequence[list[str]], named: int, score: Score) -> bool:
    """Tell whether the best candidate for the header, which names `named` fields, is a row of data.

    A value may equal a field's name, as "Active" does, so one or two such cells do not settle it.
    """
    naming = [column for column, text in enumerate(row) if text and score([text])] if named else []
    if named > max(1, len(naming)):
        return False  # known as a whole, from a profile or as a file of our own
    records = [other for other in below if not _repeats(row, other)]
    if naming and all(_is_among_values(row[at], _column(records, at)) for at in naming):
        return True
    columns = set(range(len(row))) - set(naming) - (_numbered_series(row, naming[0]) if naming else set())
    if named > 1:
        # A number may name a column, such as a size. So may a code, unless few other cells are names.
        few_names = 2 * named <= sum(map(bool, row))
        telling = {"email", "address", "date"}
        telling |= {kind for kind in map(_kind, row) if kind and kind not in _KINDS and few_names}
        columns = {at for at in columns if _kind(row[at]) in telling and records}
    return any(_is_like_those_below(row[at], at, records, bool(named)) for at in columns)


def first_record_above(
    above: Sequence[list[str]], header: list[str], below: Sequence[list[str]]
) -> int | None:
    """Return the index of the first row above the header that is shaped like the table's records.

    Sorting a list together with its header leaves records there, which must not be skipped as a title is.
    """
    records = [row for row in below if 2 * len(row) > len(header) and not _repeats(header, row)]
    if not below:  # the header was sorted to the very end
        records = [row for row in above if len(row) == len(header) and above.count(row) == 1]
    if len(records) < (1 if below else 2):
        return None
    # Of each column that is always filled with one kind of value, that kind. None stands for words.
    kinds: dict[int, str | None] = {}
    for at in range(len(header)):
        values = _column(records, at)
        if len(values) == len(records) and len(found := set(map(_broad_kind, values))) == 1:
            kinds[at] = found.pop()
    # Two columns may be a title's label and its value, such as the day of a report.
    if len(kinds) < 2 or (len(header) < 3 and not kinds[0]):
        return None
    alike = [
        index
        for index, row in enumerate(above)
        if len(row) <= len(header)
        and all(at < len(row) and row[at] and _broad_kind(row[at]) == kind for at, kind in kinds.items())
        and any(_kind(text) != "year" for text in row if _kind(text)) == any(kinds.values())
    ]
    # A line or two of words may describe the columns.
    return alike[0] if len(alike) >= (1 if any(kinds.values()) else _FEWEST_WORDY_RECORDS) else None


def _column(rows: Sequence[list[str]], at: int) -> list[str]:
    """Return the filled cells of one column."""
    return [row[at] for row in rows if at < len(row) and row[at]]


def _is_among_values(text: str, values: Sequence[str]) -> bool:
    """Tell whether a column holds this text, or its opposite, as "Inactive" is of "Active"."""
    opposites = {prefix + text.lower() for prefix in _NEGATIONS}
    return any(value == text or value.lower() in opposites for value in values)


def _broad_kind(text: str) -> str | None:
    """Return a value's kind, counting years as numbers and all codes as one kind."""
    kind = _kind(text)
    return "number" if kind == "year" else kind if kind is None or kind in _KINDS else "code"


def _repeats(row: list[str], other: list[str]) -> bool:
    """Tell whether another row is mostly the same, as a header that is printed on every page is."""
    same = sum(bool(text) and text == again for text, again in zip(row, other, strict=False))
    return 2 * same > sum(map(bool, row))


def _numbered_series(row: list[str], label: int) -> set[int]:
    """Return the columns of names such as the sizes 36, 38, 40: in order, side by side, after the label."""
    columns = [at for at, text in enumerate(row) if text.isdecimal() and len(text) < _LONGEST]
    numbers = [int(row[at]) for at in columns]
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    side_by_side = len(columns) > 1 and columns[-1] - columns[0] == len(columns) - 1
    return set(columns) if in_order and side_by_side and label < columns[0] else set()


def _is_like_those_below(text: str, column: int, below: Sequence[list[str]], beside_a_name: bool) -> bool:
    """Tell whether a cell is a number, date, address or code, like most of those under it."""
    if (kind := _kind(text)) is None:
        return False
    if not below:
        return kind in _KINDS and kind != "year" and not (beside_a_name and text.isdigit())
    under = [_kind(value) for value in _column(below, column)]
    if kind == "year" and 2 * under.count("year") < (len(under) if beside_a_name else 1):
        return False  # a year may name a column of amounts
    alike = [each for each in under if each == kind or {each, kind} == {"year", "number"}]
    return bool(alike) and 2 * len(alike) >= len(under)


def _kind(text: str) -> str | None:
    """One of `_KINDS`, or for a code such as SKU-17 its pattern."""
    if len(text) > _LONGEST:
        return None
    known = next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(text)), None)
    return known or (_DIGITS.sub("0", text) if _DIGITS.search(text) else None)
