"""Treat `17` and `17.0` as one source id.

pandas writes a column of whole numbers with `.0` as soon as it has a blank. A spreadsheet program writes
`.0` or `.00` if the column has a number format. Three zeros may be thousands, so `17.000` is another id.
"""

from importer.text import WHOLE_NUMBER, ZERO_DECIMALS

_MOST_EXACT_DIGITS = 15  # past these, a program that wrote decimals may have rounded the number


def _whole_number(source_id: str) -> str | None:
    """Return the whole number that an id spells, without decimals, unless it is too long to be exact."""
    match = WHOLE_NUMBER.fullmatch(source_id)
    return match[1] if match and len(match[1].lstrip("-")) <= _MOST_EXACT_DIGITS else None


def plain_spelling(source_id: str) -> str:
    """Return the spelling that a new link is stored with: a whole number has no decimals."""
    return (_whole_number(source_id) or source_id) if source_id.endswith(ZERO_DECIMALS) else source_id


def other_spellings(source_id: str) -> list[str]:
    """List the other spellings that a source id's link may have. Release 0.3 stored an id as it came."""
    if (number := _whole_number(source_id)) is None:
        return []
    return [spelling for ending in ("", *ZERO_DECIMALS) if (spelling := number + ending) != source_id]


def may_be_rounded(source_id: str) -> bool:
    has_decimals = source_id.endswith(ZERO_DECIMALS) and WHOLE_NUMBER.fullmatch(source_id) is not None
    return has_decimals and _whole_number(source_id) is None
