"""Attach to a cell the link that lies behind its caption, for a `Url` field to read.

Links are read only if `open_table` is asked for them. Nothing here follows one.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from importer.formats.cells import LINK, Cell, Row, text_of

LONGEST_ADDRESS = 8000
# Only an address that is written out counts. One that the formula computes is not stored in the file.
_FORMULA = re.compile(r'(?:\w+:)?=?\s*HYPERLINK\(\s*"((?:[^"]|"")*+)"\s*[,;)]', re.IGNORECASE)


class LinkedArea(NamedTuple):
    """A range of cells that share a link. Rows and columns count from 1, and the last of each is included."""

    top: int
    left: int
    bottom: int
    right: int
    address: str


def linked(cell: Cell, address: str | None) -> Cell:
    """Return the cell with this link. A link to another place in the same file is no link."""
    if not (address := address and address.strip()) or address.startswith("#"):
        return cell
    # Spaces are encoded as a browser would. What is cut stays too long, so that it is refused.
    address = address.replace(" ", "%20")[: LONGEST_ADDRESS + 1]
    return [LINK, text_of(cell), address, *([] if isinstance(cell, str) else cell)]


def address_in_formula(formula: str) -> str | None:
    """Return the address of a formula such as =HYPERLINK("https://example.org", "Open")."""
    return match[1].replace('""', '"') if (match := _FORMULA.match(formula)) else None


def with_fragment(address: str, fragment: str | None) -> str:
    """Join the two parts in which Excel stores an address that has a "#"."""
    return f"{address}#{fragment}" if fragment else address


def scratch_database() -> closing[sqlite3.Connection]:
    """Open a temporary database on this machine's disk, for links that may be too many to hold."""
    # A reader that is abandoned is closed by the garbage collector, on any thread.
    return closing(sqlite3.connect("", check_same_thread=False))


def with_links(rows: Iterator[Row], areas: Iterable[LinkedArea], columns: int) -> Iterator[Row]:
    """Yield the rows with links that a format lists apart from them. `areas` are in order of their top row.

    A blank cell gets none: a link stays behind when the text of its cell is deleted.
    """
    remaining = iter(areas)
    upcoming = next(remaining, None)
    by_column: dict[int, LinkedArea] = {}
    for number, cells in rows:
        while upcoming and upcoming.top <= number:
            by_column |= dict.fromkeys(range(upcoming.left, min(upcoming.right, columns) + 1), upcoming)
            upcoming = next(remaining, None)
        by_column = {column: area for column, area in by_column.items() if area.bottom >= number}
        for column, area in by_column.items():
            if 0 < column <= len(cells) and (cell := cells[column - 1]) and cell[:1] != [LINK]:
                cells[column - 1] = linked(cell, area.address)
        yield number, cells
