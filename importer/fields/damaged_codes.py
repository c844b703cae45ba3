"""Detect codes that a spreadsheet program has damaged by taking them for numbers or dates."""

import re
from collections.abc import Iterator, Mapping, Sequence

from importer.errors import Doubtful
from importer.fields.date_spellings import month_named
from importer.formats.cells import DATE, NUMBER, Cell, is_short_date
from importer.i18n.messages import Message
from importer.text import quoted

_SPREADSHEET_DIGITS = 15
# A spreadsheet program saves a number of twelve digits or more like 4.00638E+12, and so do some scripts.
_SCIENTIFIC = re.compile(r"[-+]?[1-9](?:[.,]([0-9]+)[Ee]\+?|[Ee]\+)0?([0-9]{2})")
# A column with any such number has one of these. A pattern that starts with one character is searched for
# fastest.
_HINTS_OF_SCIENTIFIC = [
    re.compile(hint) for hint in (r"E\+", r"e\+", r"\.[0-9]+[Ee][0-9]", r",[0-9]+[Ee][0-9]")
]
_SHORTENED_FROM = 11
# Exactly how Excel shortens a number of 12 to 20 digits. A measurement is seldom written this way.
_SHORTENED_BY_EXCEL = re.compile(r"-?[1-9][.,][0-9]{4,5}E\+1[1-9]")
# What Excel saves in a CSV file for codes such as 3-4 or SEPT2: 4-Mar, Mar-04, 04. Mrz or 04-mars.
# In lower case it needs the leading zero, because 2-set and 3-gen are ordinary text too.
_SHORT_DATE = re.compile(
    r"(?:[0-3]?[0-9]-(?=[A-Z])|[0-3][0-9]\. (?=[A-Z])|0[1-9]-)([^\W\d_][a-zäéû]{2,3})"
    r"|([A-Z][a-z]{2,3})-[0-9]{2}"
)
# The end of `_SHORT_DATE`, from the separator on. It is quick to search for in a whole column at once, with
# one cell on each line.
_SHORT_DATE_END = re.compile(r"[-.](?:(?<=[0-9].) ?[^\W\d_]{3,4}|(?<=[a-z]-)[0-9]{2}) *$", re.MULTILINE)

Doubts = Iterator[tuple[int, Doubtful]]


def has_lost_digits(text: str) -> bool:
    """Tell whether a long number is written with fewer digits than it had."""
    match = _SCIENTIFIC.fullmatch(text)
    return match is not None and int(match[2]) >= _SHORTENED_FROM and len(match[1] or "") < int(match[2])


def is_shortened_by_excel(text: str) -> bool:
    return _SHORTENED_BY_EXCEL.fullmatch(text) is not None


def is_short_date_text(text: str) -> bool:
    match = _SHORT_DATE.fullmatch(text)
    return match is not None and month_named(match[1] or match[2]) is not None


def short_date_texts(texts: Sequence[str]) -> set[int]:
    """Return the positions of the texts that are dates with no year or no day, such as 4-Mar."""
    if not _SHORT_DATE_END.search("\n".join(texts)):
        return set()
    return {position for position, text in enumerate(texts) if is_short_date_text(text.strip())}


def lost_digits_doubt(text: str) -> Doubtful:
    message = Message(
        "{text} looks like a long number whose last digits a spreadsheet program dropped. "
        "Format the column as text and enter it in full.",
        text=quoted(text),
    )
    return Doubtful(message, code="lost_digits")


def rounded_workbook_numbers(texts: Sequence[str], kinds: Mapping[int, str]) -> Doubts:
    """Find the whole numbers that end in zeros where a workbook's fifteen digits ran out."""
    for position, kind in kinds.items():
        text = texts[position]
        is_long = kind == NUMBER and len(text) > _SPREADSHEET_DIGITS and text.isdigit()
        if is_long and len(text.strip("0")) <= _SPREADSHEET_DIGITS < len(text.lstrip("0")):
            yield position, lost_digits_doubt(text)


def damaged_codes(
    cells: Sequence[Cell], texts: Sequence[str], kinds: Mapping[int, str], holds_codes: bool
) -> Doubts:
    """Find the cells of a text column that no longer hold what was typed.

    `holds_codes` says that the column is mostly codes, so that any date in it is suspect.
    """
    yield from rounded_workbook_numbers(texts, kinds)
    all_text = "\n".join(texts)
    if any(hint.search(all_text) for hint in _HINTS_OF_SCIENTIFIC):
        for position, text in enumerate(texts):
            if has_lost_digits(text):
                yield position, lost_digits_doubt(text)
            elif (match := _SCIENTIFIC.fullmatch(text)) and match[1] and int(match[2]) >= 5:
                message = Message(
                    "{text} looks like a code that a spreadsheet program turned into a number. "
                    "Format the column as text and enter it again.",
                    text=quoted(text),
                )
                yield position, Doubtful(message, code="lost_digits")
    dates = {
        index
        for index, kind in kinds.items()
        if kind == DATE and (holds_codes or is_short_date(cells[index]))
    }
    for position in dates | short_date_texts(texts) if holds_codes else dates:
        message = Message(
            "{text} is a date, but this column holds text. A spreadsheet program may have made it from "
            "a code such as 3-4. Format the column as text and enter it again.",
            text=quoted(texts[position]),
        )
        yield position, Doubtful(message, code="date_in_text")
