"""Turn a workbook's numbers into cells as their formats say: dates, codes, percentages and amounts.

A workbook stores dates, times and zero-padded codes as numbers. Only a cell's number format, such as
"yyyy-mm-dd" or "00000", tells them apart. A format has *sections*, divided by semicolons, and its *places*
are the 0 and # that stand for digits. `converter_for` turns a format into a function that makes cells.
"""

import math
import operator
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import TypeAlias
from unicodedata import category

from importer.formats.cells import DATE, ERROR, NUMBER, SHORT_DATE, Cell
from importer.formats.limits import Limits

# A spreadsheet program keeps 15 digits. Floating-point noise fills them all, but the last may be a 0.
_NOISY_DIGITS = 14
_NOISY_RUN = re.compile(r"0{6}|9{6}")
_LARGEST_NOISE = 1e-9
_MOST_TYPED_DECIMALS = 8

# Makes a cell from a number as the file spells it.
Converter: TypeAlias = Callable[[str], Cell]

# The built-in formats, which a workbook refers to by id. Those of plain numbers are left out. openpyxl has
# some of them, but importing it takes as long as reading 20,000 rows.
_BUILTIN_FORMATS = {
    **dict.fromkeys([14, 15, 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81], "y-m-d"),
    **dict.fromkeys([*range(18, 22), *range(32, 36), 45, 47, 75, 76, 78, 80], "h:mm:ss"),
    16: "d-mmm",
    17: "mmm-yy",
    **dict.fromkeys([46, 79], "[h]:mm:ss"),
    **dict.fromkeys([9, 10, 67, 68], "0%"),
    # Excel spells these out in the file when their currency is another.
    **dict.fromkeys([*range(5, 9), 42, 44], "$0"),
}
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|.', re.IGNORECASE | re.DOTALL)
_AT_MOST = re.compile(r"\[<(=?)(\d{1,20})\]")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[0-9]{1,20}(?:\.[0-9]{1,20})?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_CURRENCY = re.compile(r"\[\$([^-\]]+)")  # [$€-407]. With no sign, as in [$-407], it only names a language.
_NOT_UNIT = re.compile(r"[-+(]*[0#?][-0-9#?.,/' \xa0]*(?:[eE][-+][0#]+)?|[-+()]")
_LONGEST_UNIT = 12
# In 0.0,,"M" the commas divide what is shown, and the word after them only says by how much.
_MAGNITUDE = re.compile(r"(?i)(?<=[0#]),+\s*(?:k|m|b|t|mm|mn|bn|mio|mrd|tsd)\b")
# If a format shows this many decimals, they are meant, and are not noise.
_MANY_DECIMALS = re.compile(r"\.[0#?]{10}")
_LONGEST_FORMAT = 255
# Excel's calendar has a 29 February 1900, which did not exist.
_PHANTOM_LEAP_DAY = 60
_ON_PHANTOM_DAY = re.compile(r"1900-02-29T([0-9]{2}):([0-9]{2}):([0-9.]+)")
# The date that stands for "no date", where a file writes a time of day as a date and time.
DAY_ZERO = datetime(1899, 12, 30)
EXCEL_DAY_ZERO = datetime(1899, 12, 31)
MAC_EPOCH = datetime(1904, 1, 1)
# A date field reads a bare number as a day from 1950 to 2099, in the 1900 calendar. This range covers those
# years in both calendars.
_DATE_SERIALS = range(16_802, 73_051)
_PLACES = ("0", "#")
_DURATION = re.compile(r"(-?)P(?:([0-9]+)D)?(?:T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?)?")
# Python would take the zone of 2024-01-31+01:00 for a time of day.
_DAY_IN_ZONE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)")
_TIME_ALONE = re.compile(r"T?(?=[0-9]{2}:)")

_MOST_ANCESTORS = 20


def builtin_format(format_id: int) -> str:
    return _BUILTIN_FORMATS.get(format_id, "General")


@lru_cache(maxsize=512)
def converter_for(code: str, from_1904: bool) -> Converter:
    """Return the converter for a number format. `from_1904` says that the workbook counts days from 1904."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_FORMAT]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append("#" if token.lower() == "general" else token)
    tokens = {token.lower() for token in sections[0]}
    if any(re.fullmatch(r"\[(h+|m+|s+)\]", token) for token in tokens):
        return _duration_cell
    if tokens & set("dmyhs") and not _has_places(sections[0]):
        has_day = bool(tokens & set("dy") or not tokens & set("hs"))
        if len(tokens & set("dy")) == 1 and "m" in tokens and not tokens & set("hs"):
            return _SHORT_DATES[from_1904]
        return partial(_date_cell, from_1904, has_day)
    if _pads_with_digits(sections[0]):
        return partial(_padded_cell, sections)
    if _CONDITION.search("".join(sections[0])):
        return _conditional_converter(sections, from_1904)
    return _amount_converter(sections, from_1904)


def number_cell(text: str, keep_noise: bool = False) -> Cell:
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


def _has_places(tokens: list[str]) -> bool:
    """Tell whether a section has places for digits, so that its letters are a unit, as in 0.00 USD."""
    return bool(re.search(r"#|0[.,]0|^0+ ", "".join(token for token in tokens if len(token) == 1)))


def _unit_shown(tokens: list[str]) -> str:
    """Return the text that a section shows beside its digits, if that could be a currency."""
    if not any(token in _PLACES for token in tokens):
        return ""  # a word in place of the number, such as "free"
    for token in tokens:
        if named := _CURRENCY.match(token):
            return named[1].strip()
    shown = _MAGNITUDE.sub("", "".join(map(_literal_text, tokens)))
    texts = (text.strip(" .:\xa0\u200e\u200f") for text in _NOT_UNIT.split(shown))
    return next((text for text in texts if len(text) <= _LONGEST_UNIT and any(map(_can_name_unit, text))), "")


def _can_name_unit(character: str) -> bool:
    """Tell a letter or a currency sign from an ornament, such as the arrow beside a number that has risen."""
    return character.isalpha() or category(character) == "Sc" or character in "‰°"


def _amount_converter(sections: list[list[str]], from_1904: bool, unit: str = "") -> Converter:
    """Return the converter for a format that shows a quantity, going by its first section with digits."""
    tokens = next((section for section in sections if any(token in _PLACES for token in section)), [])
    plain: Converter = _number_of_1904 if from_1904 else number_cell
    if _MANY_DECIMALS.search("".join(tokens)):
        plain = partial(number_cell, keep_noise=True)
    if any("%" in _literal_text(token) for token in tokens):
        return lambda text: as_percentage(plain(text), scaled="%" in tokens)
    if unit := unit or _unit_shown(tokens):
        return lambda text: with_unit(plain(text), unit)
    return plain


def _conditional_converter(sections: list[list[str]], from_1904: bool) -> Converter:
    """Return the converter for a format such as [<1]0%;0, in which the number chooses the section."""
    unit = next(filter(None, map(_unit_shown, sections)), "")  # "1 day" and "2 days" are in the same unit
    choices = [
        (_CONDITION.search("".join(section)), _amount_converter([section, *sections], from_1904, unit))
        for section in sections[:3]
    ]

    def convert(text: str) -> Cell:
        for condition, converter in choices:
            if not condition or _COMPARISONS[condition[1]](float(text), float(condition[2])):
                return converter(text)
        return number_cell(text)

    return convert


def _number_of_1904(text: str) -> Cell:
    """Make a number cell that also carries the date it would mean in the 1904 calendar."""
    cell = number_cell(text)
    if cell[0] == NUMBER and float(text) // 1 in _DATE_SERIALS:
        return [*cell, _iso_text(MAC_EPOCH + timedelta(seconds=round(float(text) * 86_400)))]
    return cell


def iso_date_cell(text: str, converter: Converter, day_zero: datetime = DAY_ZERO) -> Cell:
    """Make a cell from a date, time or duration in ISO 8601, rounding off floating-point noise."""
    if converter is _duration_cell and (leap := _ON_PHANTOM_DAY.fullmatch(text)):
        text = f"P{_PHANTOM_LEAP_DAY}DT{leap[1]}H{leap[2]}M{leap[3]}S"
    text = match[1] if (match := _DAY_IN_ZONE.fullmatch(text)) else text
    try:
        if duration := _DURATION.fullmatch(text):
            days, hours, minutes, seconds = (float(part or 0) for part in duration.groups()[1:])
            days += (hours * 3600 + minutes * 60 + seconds) / 86_400
            return _clock_text(-days if duration[1] else days)
        alone = _TIME_ALONE.match(text)
        moment = datetime.fromisoformat(f"{day_zero.date()}T{text[alone.end() :]}" if alone else text)
        moment += timedelta(microseconds=round(moment.microsecond, -3) - moment.microsecond)
    except (ValueError, OverflowError):
        return text
    if alone and moment.utcoffset():
        return text
    days = (moment.replace(tzinfo=None) - day_zero) / timedelta(days=1)
    if alone or converter is _duration_cell:
        # Excel spells a duration as a day of its own calendar, which has a 29 February 1900.
        return _clock_text(days + (day_zero == EXCEL_DAY_ZERO and days >= _PHANTOM_LEAP_DAY))
    if DAY_ZERO.date() <= moment.date() < date(1900, 1, 1):
        return _clock_text(days % 1)
    return [DATE, _iso_text(moment), SHORT_DATE] if converter in _SHORT_DATES else [DATE, _iso_text(moment)]


def _iso_text(moment: datetime) -> str:
    if moment.time() == time() and not moment.utcoffset():
        return moment.date().isoformat()
    return moment.isoformat(" ")


def _date_cell(from_1904: bool, has_day: bool, text: str) -> Cell:
    spelled = _serial_to_text(from_1904, has_day, text)
    if spelled is None:
        return number_cell(text)
    return [DATE, spelled] if spelled[4] == "-" else spelled


def _short_date_cell(from_1904: bool, text: str) -> Cell:
    cell = _date_cell(from_1904, True, text)
    return [*cell, SHORT_DATE] if cell[0] == DATE else cell


_SHORT_DATES: tuple[Converter, ...] = (partial(_short_date_cell, False), partial(_short_date_cell, True))


@lru_cache(maxsize=16_384)
def _serial_to_text(from_1904: bool, has_day: bool, text: str) -> str | None:
    """Spell a count of days as an ISO date, or as a time of day. None if the calendar has no such day."""
    value = float(text)
    if not 0 <= value < 2_958_466:
        return None
    if not has_day and value < _PHANTOM_LEAP_DAY:
        return _clock_text(value)
    if from_1904 and value < 1:
        return _iso_text(MAC_EPOCH + timedelta(seconds=round(value * 86_400)))
    if not from_1904 and int(value) in (0, _PHANTOM_LEAP_DAY):
        return _clock_text(value) if 0 < value < 1 else None
    days, fraction = divmod(value, 1)
    epoch = MAC_EPOCH if from_1904 else DAY_ZERO + timedelta(days=value < _PHANTOM_LEAP_DAY)
    try:
        return _iso_text(epoch + timedelta(days, milliseconds=round(fraction * 86_400 * 1000)))
    except OverflowError:
        return None


def _duration_cell(text: str) -> Cell:
    value = float(text)
    return _clock_text(value) if abs(value) < 1e9 else number_cell(text)


def _clock_text(days: float) -> str:
    """Spell a number of days as hours, minutes and seconds. The hours may exceed 24."""
    seconds, thousandths = divmod(round(abs(days) * 86_400_000), 1000)
    clock = f"{'-' * (days < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{thousandths:03}" if thousandths else clock


def _pads_with_digits(tokens: list[str]) -> bool:
    """Tell whether a section adds digits to the number: leading zeros, or literal ones as in "0"####."""
    places = [index for index, token in enumerate(tokens) if token in _PLACES]
    if not places or any(token in ".,%Ee?/" or _literal_text(token).strip() == "%" for token in tokens):
        return False
    literal = "".join(_literal_text(token) for token in tokens[: places[-1]] if token not in _PLACES)
    adds_digits = any(map(str.isdecimal, literal)) and not any(map(str.isalpha, literal))
    return adds_digits or any(tokens[index] == "0" for index in places[:-1])


def _padded_cell(sections: list[list[str]], text: str) -> Cell:
    """Show a whole number as its format does: 00501, or 00501-1234."""
    cell = number_cell(text)
    digits = cell[1]
    if not digits.isdecimal():
        return cell
    tokens = sections[0]
    bound = _AT_MOST.search("".join(tokens))
    if bound and int(digits) >= int(bound[2]) + len(bound[1]):
        if len(sections) < 2 or not _pads_with_digits(sections[1]):
            return cell
        tokens = sections[1]
    places = [index for index, token in enumerate(tokens) if token in _PLACES]
    shown = [_literal_text(token) for token in tokens]
    for index in reversed(places):
        take = len(digits) if index == places[0] else 1
        shown[index] = digits[-take:] or tokens[index].strip("#")
        digits = digits[:-take]
    code = "".join(shown).strip()
    return [NUMBER, code] if code.isdecimal() and code.isascii() else code


def _literal_text(token: str) -> str:
    """Return the text that a token shows, without its quotes or backslash."""
    if not token or token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


class NamedStyles:
    """The number formats of a workbook whose styles have names, and inherit from a parent style."""

    def __init__(self, codes: dict[str, str], parents: dict[str, str], from_1904: bool) -> None:
        self.plain = converter_for("General", from_1904)
        self._converters = {}
        for name in {*codes, *parents}:
            ancestor = name
            for _ in range(_MOST_ANCESTORS):
                ancestor = ancestor if ancestor in codes else parents.get(ancestor, "")
            if ancestor in codes:
                self._converters[name] = converter_for(codes[ancestor], from_1904)

    def converter(self, style: str | None) -> Converter:
        return self._converters.get(style or "", self.plain)


class SheetStyles:
    """The styles of a sheet's columns and current row, which a cell without its own style inherits."""

    def __init__(self, styles: NamedStyles, limits: Limits) -> None:
        self._styles = styles
        self._most_columns = limits.columns
        self._columns: dict[int, str] = {}
        self.last_column = 0
        self.row: str | None = None

    def add_columns(self, first: int, count: int, style: str | None) -> None:
        self.last_column = first + count - 1
        if style:
            columns = range(first, min(self.last_column, self._most_columns) + 1)
            self._columns.update(dict.fromkeys(columns, style))

    def converter(self, own: str | None, column: int) -> Converter:
        return self._styles.converter(own or self.row or self._columns.get(column))
