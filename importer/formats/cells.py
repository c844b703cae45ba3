"""Define the rows and cells that every reader yields. They are plain lists, so they can be stored as JSON."""

import re
from typing import Final, TypeAlias

# A text cell is a str, and a blank is "". A cell whose type the file states is a list:
# - [kind, text], with one of the kinds below
# - [NUMBER, text, date]: a number that could count days in the 1904 calendar, with that date
# - [NUMBER, text, "", unit]: a number that is shown with a currency or another unit
# - [DATE, text, SHORT_DATE]: a date that is shown without its day or its year
# - [LINK, text, address, *typed]: a cell with a link, followed by the cell itself unless that is text
Cell: TypeAlias = str | list[str]
Row: TypeAlias = tuple[int, list[Cell]]

NUMBER: Final = "number"  # plain decimal text with a point: "274.66", "00501"; a percentage as shown: "19%"
DATE: Final = "date"  # ISO 8601: "2024-01-31", "2024-01-31 09:30:00"
ERROR: Final = "error"  # "#N/A", UNSAVED_FORMULA or UNCLEAR_DIGITS
EMPTY: Final = "empty"  # a quoted "", in a text file where that differs from a blank
ABOVE: Final = "above"  # a blank in a filled-down column, followed by the cell above. No reader yields it
LINK: Final = "link"  # read only for a resource that has a `Url` field

SHORT_DATE: Final = "short"
UNSAVED_FORMULA: Final = "#UNSAVED!"
# In a web page, two runs of digits that touch but may be separate numbers.
UNCLEAR_DIGITS: Final = "#UNCLEAR!"
# How a failed formula is shown, for the formats that do not always mark it as an error.
SHOWN_ERROR: Final = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:[0-9]{3}")


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[1]


def link_or_cell(cell: Cell) -> Cell:
    """Return the address that a cell links to, or the cell if it has no link."""
    return cell[2] if not isinstance(cell, str) and cell[0] == LINK else cell


def without_link(cell: Cell) -> Cell:
    """Return a cell as it would have been read if it had no link."""
    return (cell[3:] or cell[1]) if not isinstance(cell, str) and cell[0] == LINK else cell


def as_date(cell: Cell) -> Cell:
    """Return the cell as a date field should read it: a number in the 1904 calendar becomes its date."""
    return [DATE, cell[2]] if not isinstance(cell, str) and cell[0] == NUMBER and len(cell) == 3 else cell


def unit_of(cell: Cell) -> str:
    """Return what a workbook's number format shows beside the number, such as "$", "EUR" or "kg", or ""."""
    return cell[3] if not isinstance(cell, str) and cell[0] == NUMBER and len(cell) > 3 else ""


def is_short_date(cell: Cell) -> bool:
    """Tell whether a date is shown as 3-Apr or Sep-02, which is what Excel makes of codes such as 3-4."""
    return not isinstance(cell, str) and cell[0] == DATE and cell[2:] == [SHORT_DATE]


def trim_trailing_blanks(cells: list[Cell]) -> list[Cell]:
    """Take the blanks off the end of a row, in place."""
    while cells and isinstance(cells[-1], str) and not cells[-1].strip():
        cells.pop()
    return cells


def whole_characters(text: str) -> str:
    """Join surrogate pairs, and replace a lone surrogate with the replacement character."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
