"""The ways in which a text file may divide and quote its cells, and the signs of the rarer ones."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from importer.reading.layout import DELIMITERS

_MOST_UNUSUAL = 6
# These stand inside names and values too often to be taken for a separator on shape alone.
IN_VALUES = " _-./@()'&+:"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'  # blank where quotes are ordinary characters
    trusted: bool = False  # a person said that the quotes are right
    wrapped: bool = False  # a whole line may be quoted as if it were one cell
    backslash: bool = False  # a backslash escapes a quote, a separator, a line break or itself


def usual_delimiters(head: str) -> list[str]:
    """A tab that always stands beside another separator is padding."""
    found = [each for each in DELIMITERS if each == "," or each in head]
    if any("\t" not in head.replace(f"{each}\t", "").replace(f"\t{each}", "") for each in ",;|"):
        return [each for each in found if each != "\t"]
    return found


def unusual_delimiters(text: str) -> list[str]:
    counts = Counter(each for each in text if not each.isalnum() and each not in (*DELIMITERS, *'"\r\n'))
    return [each for each, _ in counts.most_common(_MOST_UNUSUAL)]


def is_single_quoted(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """The whole header is in single quotes, or else all the text of a table of several columns."""

    def enclosed(text: str) -> bool:
        return len(text) > 1 and text[0] == text[-1] == "'"

    if header and enclosed(header[0] + header[-1]) and (len(header) == 1 or any(map(enclosed, header))):
        return True
    quoted = [[cell for cell in row if re.search(r"[^\W\d]|'", cell) and cell != "NULL"] for row in rows]
    # A separator inside the quotes has cut such a cell in two.
    return (
        len(header) > 1
        and any(len(row) > 1 and enclosed(row[0]) for row in quoted)
        and all(cell[0] == "'" or cell[-1] == "'" for row in quoted for cell in row)
    )


def quotes_mean_empty(head: str, dialect: Dialect) -> bool:
    """Whether "" says more than a blank. It does not from a program that quotes every cell, or all text."""
    if not dialect.quote or dialect.wrapped:
        return False
    mark, gap = dialect.quote, re.escape(dialect.delimiter)
    needless = re.search(rf"(?:^|{gap}){mark}[^{mark}{gap}\r\n]++{mark}(?:{gap}|\r|$)", head, re.MULTILINE)
    beside_blank = re.search(rf"\w{mark}{gap}(?:{gap}|\r|$)|{gap}{gap}{mark}\w", head, re.MULTILINE)
    return not needless or bool(beside_blank)
