"""What a reader hands on: numbered rows of cells, as plain data that survives JSON."""

import re
from typing import Final, TypeAlias

# Text is a str, and a blank is "". What a workbook knows to be more than text is [kind, text].
# A number that could count days in the 1904 calendar is [NUMBER, text, that date].
# A number that is shown with a currency or another unit is [NUMBER, text, "", that unit].
# A date that is shown without its day or its year is [DATE, text, SHORT_DATE].
Cell: TypeAlias = str | list[str]
Row: TypeAlias = tuple[int, list[Cell]]

NUMBER: Final = "number"  # plain decimal text with a point: "274.66", "00501"; a percentage as shown: "19%"
DATE: Final = "date"  # ISO 8601: "2024-01-31", "2024-01-31 09:30:00"
ERROR: Final = "error"  # "#N/A", UNSAVED_FORMULA or UNCLEAR_DIGITS
EMPTY: Final = "empty"  # "" in a text file that tells it from a blank
ABOVE: Final = "above"  # no reader's: "" in a column that is filled down, followed by the cell above

SHORT_DATE: Final = "short"
UNSAVED_FORMULA: Final = "#UNSAVED!"
# In a web page, two runs of digits that touch but may be separate numbers.
UNCLEAR_DIGITS: Final = "#UNCLEAR!"
# How a formula that failed is shown, in formats that do not always mark it.
SHOWN_ERROR: Final = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:[0-9]{3}")


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[1]


def as_date(cell: Cell) -> Cell:
    """The cell as a column of dates should read it."""
    return [DATE, cell[2]] if not isinstance(cell, str) and cell[0] == NUMBER and len(cell) == 3 else cell


def unit_of(cell: Cell) -> str:
    """Return what a workbook's number format shows beside the number, such as "$", "EUR" or "kg", or ""."""
    return cell[3] if not isinstance(cell, str) and cell[0] == NUMBER and len(cell) > 3 else ""


def is_short_date(cell: Cell) -> bool:
    """Tell whether a date is shown as 3-Apr or Sep-02, which is what Excel makes of codes such as 3-4."""
    return not isinstance(cell, str) and cell[0] == DATE and cell[2:] == [SHORT_DATE]


def trimmed(cells: list[Cell]) -> list[Cell]:
    """Take the blanks off the end of a row, in place."""
    while cells and isinstance(cells[-1], str) and not cells[-1].strip():
        cells.pop()
    return cells


def whole_characters(text: str) -> str:
    """Join surrogate pairs, and mark a half that stands alone."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
