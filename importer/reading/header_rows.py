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


def is_plainly_data(row: list[str], below: Sequence[list[str]], names_a_field: bool) -> bool:
    """Whether a cell is a number, date, address or code, like most of those under it."""
    for column, text in enumerate(row):
        kind = _kind(text)
        if kind is None or (names_a_field and (kind not in _KINDS or text.isdigit())):
            continue  # beside a field's name, 2024 or Q1 is a name too
        under = [_kind(other[column]) for other in below if column < len(other) and other[column]]
        if kind == "year" and "year" not in under:
            continue
        alike = [each for each in under if each == kind or {each, kind} == {"year", "number"}]
        if (alike and 2 * len(alike) >= len(under)) or (not below and kind in _KINDS):
            return True
    return False


def _kind(text: str) -> str | None:
    """One of `_KINDS`, or for a code such as SKU-17 its pattern."""
    if len(text) > _LONGEST:
        return None
    known = next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(text)), None)
    return known or (_DIGITS.sub("0", text) if _DIGITS.search(text) else None)
