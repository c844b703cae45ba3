"""Formulas that were never calculated. A program that cannot calculate stores 0 for their result."""

import re

from importer.reading.outline import PREFIX
from importer.reading.spans import Span
from importer.reading.xml_stream import Attributes

# Libraries give the version of Excel 2007's calculator.
_OF_LIBRARIES = "124519"
_RESULT = re.compile(
    rb"""<%bc r=["']([A-Z]{1,3})[0-9][^<>]*+>\s*+<%bf\b[^<]*+(?:</%bf>\s*+)?<%bv>[-0.]*+[^<]"""
    % ((PREFIX,) * 4)
)


def asks_to_be_calculated(calculation: Attributes) -> bool:
    """`calculation` is the workbook's `calcPr`."""
    left_undone = (
        calculation.get("calcOnSave") in ("0", "false") and calculation.get("calcId") == _OF_LIBRARIES
    )
    return left_undone or calculation.get("fullCalcOnLoad") in ("1", "true")


def calculated_columns(sheet: Span) -> set[str]:
    """The letters of those where a formula has a result other than 0. There, a 0 is a result too.

    A cell that lies across two blocks is missed, which errs towards doubting the 0.
    """
    return {letters.decode() for data in sheet.blocks() for letters in _RESULT.findall(data)}
