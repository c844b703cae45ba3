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
    if naming and all(any(other[at : at + 1] == [row[at]] for other in records) for at in naming):
        return True
    columns = set(range(len(row))) - set(naming) - (_numbered_series(row, naming[0]) if naming else set())
    if named > 1:
        columns = {at for at in columns if _kind(row[at]) in ("email", "address", "date") and records}
    return any(_is_like_those_below(row[at], at, records, bool(named)) for at in columns)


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
    under = [_kind(other[column]) for other in below if column < len(other) and other[column]]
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
