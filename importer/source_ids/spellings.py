"""Treat `17` and `17.0` as one source id.

pandas writes a column of whole numbers with `.0` as soon as it has a blank. A spreadsheet program writes
`.0` or `.00` if the column has a number format. Three zeros may be thousands, so `17.000` is another id.
"""

import re

_DECIMALS = (".0", ".00")
# Past 15 digits, a program that wrote decimals may have rounded the number. `007` was never a number.
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,14})(?:\.00?)?")
_PERHAPS_ROUNDED = re.compile(r"-?[1-9][0-9]{15,}\.00?")


def plain_spelling(source_id: str) -> str:
    """Return the spelling that a new link is stored with: a whole number has no decimals."""
    match = source_id.endswith(_DECIMALS) and _WHOLE_NUMBER.fullmatch(source_id)
    return match[1] if match else source_id


def other_spellings(source_id: str) -> list[str]:
    """List the other spellings that a source id's link may have. Release 0.3 stored an id as it came."""
    if not (match := _WHOLE_NUMBER.fullmatch(source_id)):
        return []
    return [spelling for ending in ("", *_DECIMALS) if (spelling := match[1] + ending) != source_id]


def may_be_rounded(source_id: str) -> bool:
    return source_id.endswith(_DECIMALS) and _PERHAPS_ROUNDED.fullmatch(source_id) is not None
