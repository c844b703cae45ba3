"""Turn a workbook's stored numbers into cells: plain, as a percentage, or with a currency."""

import math
import re
from decimal import Decimal

from importer.reading.cells import ERROR, NUMBER, Cell

# A spreadsheet program keeps 15 digits. Noise fills them all, though the last may happen to be a 0.
_NOISY_DIGITS = 14
_NOISY_RUN = re.compile(r"0{6}|9{6}")
_LARGEST_NOISE = 1e-9
_MOST_TYPED_DECIMALS = 8


def plain_number(text: str, keep_noise: bool = False) -> Cell:
    """Spell a stored number in plain digits. Whole numbers are exact, and fractions keep 15 digits."""
    if text.isdecimal() and text.isascii() and text[0] != "0" and len(text) < 400:
        return [NUMBER, text]
    value = float(text)
    if not math.isfinite(value):
        return [ERROR, "#NUM!"]
    if not value:
        return [NUMBER, "0"]
    if value.is_integer():
        exact = text if re.fullmatch(r"-[1-9][0-9]*", text) else repr(value)
        return [NUMBER, str(int(Decimal(exact)))]
    digits = f"{value:.15g}"
    if "e" in digits:
        digits = f"{Decimal(digits):f}"
    if len(digits) > _NOISY_DIGITS and not keep_noise:
        digits = _without_noise(value, digits)
    return [NUMBER, digits]


def _without_noise(value: float, digits: str) -> str:
    """Remove the error that binary arithmetic leaves: 100.1 - 100 is stored as 0.0999999999999943.

    Such a number uses every digit, yet lies within a billionth of a far shorter one. A number that was typed
    has fewer digits or few decimals, and a quotient such as 1/3 is near no short number, so both stay.
    """
    significant, fraction = digits.lstrip("-0."), digits.partition(".")[2]
    is_short = len(significant.replace(".", "")) < _NOISY_DIGITS or len(fraction) <= _MOST_TYPED_DECIMALS
    if is_short and float(digits) == value:
        return digits
    # What is left of 0.1 + 0.2 - 0.3 is the last few bits of the operands.
    bits = math.frexp(value)[0] * 1024
    if 1e-20 < abs(value) < _LARGEST_NOISE and abs(bits - round(bits)) < 1e-10:
        return "0"
    for run in _NOISY_RUN.finditer(fraction, max(0, len(fraction) - len(significant))):
        rounded = round(value, run.start())
        if abs(rounded - value) <= _LARGEST_NOISE * abs(value):
            return f"{Decimal(repr(rounded)).normalize():f}"
    return digits


def as_percentage(cell: Cell, scaled: bool = True) -> Cell:
    """Spell a number as the percentage that it shows. Unless `scaled`, 19 and not 0.19 is stored for 19%."""
    if isinstance(cell, str) or cell[0] != NUMBER or cell[1].endswith("%"):
        return cell
    points = Decimal(f"{cell[1]}e2") if scaled else Decimal(cell[1])
    return [NUMBER, f"{points:f}%"]


def with_unit(cell: Cell, unit: str) -> Cell:
    """Note the currency or other unit that is shown beside a number."""
    if isinstance(cell, str) or cell[0] != NUMBER or not unit:
        return cell
    return [NUMBER, cell[1], "", unit]
