"""What a reader hands on: numbered rows of cells, as plain data that survives JSON."""

from typing import Final, TypeAlias

# Text is a str, and a blank is "". What a workbook knows to be more than text is [kind, text].
Cell: TypeAlias = str | list[str]
Row: TypeAlias = tuple[int, list[Cell]]

NUMBER: Final = "number"  # plain decimal text with a point: "274.66", "00501"
DATE: Final = "date"  # ISO 8601: "2024-01-31", "2024-01-31 09:30:00"
ERROR: Final = "error"  # "#N/A", or UNSAVED_FORMULA

UNSAVED_FORMULA: Final = "#UNSAVED!"


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[1]
