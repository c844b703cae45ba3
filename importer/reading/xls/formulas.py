"""Formulas that were never calculated. xlrd gives what stands in for their result as if it were one."""

import struct
from collections.abc import Iterator

_FORMULA, _END_OF_SHEET, _NOT_CALCULATED = 0x0006, 0x000A, 0x005E
_ZERO = bytes(8)
_EMPTY_TEXT = b"\x03\0\0\0\0\0\xff\xff"
# "Always calculate" and "calculate on opening". LibreOffice sets the second on every formula.
_PLEASE_CALCULATE = 0b11
# xlwt leaves empty text, and is known only by the author that it gives every workbook.
_AUTHOR_OF_XLWT = b"\x5c\x00\x70\x00None  "


def uncalculated(stream: bytes, start: int) -> set[tuple[int, int]]:
    """The row and column, from 0, of each such formula in the sheet that begins at `start`."""
    places: set[tuple[int, int]] = set()
    marked, by_xlwt = False, _AUTHOR_OF_XLWT in stream[:200]
    for kind, at in _records(stream, start):
        marked |= kind == _NOT_CALCULATED
        if kind == _FORMULA:
            row, column, _, result, flags = struct.unpack_from("<HHH8sH", stream, at)
            asks = marked or flags & _PLEASE_CALCULATE == _PLEASE_CALCULATE
            if (result == _ZERO and asks) or (result == _EMPTY_TEXT and by_xlwt):
                places.add((row, column))
            elif result != _EMPTY_TEXT and not marked:
                return set()  # the program that wrote this does calculate
    return places


def _records(stream: bytes, at: int) -> Iterator[tuple[int, int]]:
    while True:
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == _END_OF_SHEET:
            return
        yield kind, at + 4
        at += 4 + size
