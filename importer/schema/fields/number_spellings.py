"""The ways in which people write a number, read with a decimal point and with a decimal comma."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise, starmap

from importer.errors import Invalid
from importer.messages import Message
from importer.schema.fields.currencies import CURRENCY, may_be_same, signs_in
from importer.schema.fields.strings import ascii_digits, quoted

# These two keep every number small enough to be written out in full.
_LONGEST = 1100
_EXPONENT_DIGITS = 3

_VARIANTS = str.maketrans(
    dict.fromkeys("−–—‐‑‒﹣－", "-")
    | dict.fromkeys("\xa0\u2007\u2008\u2009\u200a\u202f\u3000", " ")
    | dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("\u200e\u200f\u061c", "")
    | {"，": ",", "．": ".", "＋": "+", "％": "%"}
)
_DRESSED = re.compile(
    rf"(?P<before>(?:[-+( ]|{CURRENCY}){{0,6}})"
    r"(?P<digits>[.,]?[0-9](?:[0-9., ']*[0-9])?(?:[.,](?:--?)?)?)(?:[eE](?P<exponent>[-+]?[0-9]+))?"
    rf"(?P<after>(?:[-)% ]|{CURRENCY}){{0,6}})"
)
# An accounting format shows zero as a dash. With no currency beside it, a dash may as well mean "unknown".
_DASH = r"-(?:[.,]--?)?"
_ACCOUNTING_ZERO = re.compile(rf"{CURRENCY} *{_DASH}|{_DASH} *{CURRENCY}")
_SIGNS = {("", ""): "", ("+", ""): "", ("-", ""): "-", ("", "-"): "-", ("(", ")"): "-"}


def _digits_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    western = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return re.compile(rf"(?P<whole>[0-9]*|{western}{indian})(?:[{mark}](?P<fraction>[0-9]*))?")


_DIGITS = {"point": _digits_pattern(".", ","), "comma": _digits_pattern(",", ".")}
_UNGROUPED = str.maketrans("", "", "., '")
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,20}([.,])(?:[0-9]{1,2}|[0-9]{4,20})")


def number_readings(text: str) -> dict[str, Decimal]:
    """The value under each decimal mark that can read the text. A percent sign is passed over."""
    if plain := _PLAIN_DECIMAL.fullmatch(text):
        return {"point" if plain[1] == "." else "comma": Decimal(text.replace(",", "."))}
    if len(text) > _LONGEST:
        return {}
    if not text.isascii():
        text = ascii_digits(text.translate(_VARIANTS))
    if _ACCOUNTING_ZERO.fullmatch(text):
        return dict.fromkeys(_DIGITS, Decimal(0))
    if not (found := _DRESSED.fullmatch(text)) or text.count("%") > 1:
        return {}
    before, digits, exponent, after = found.groups("")
    sign = _SIGNS.get((re.sub(r"[^-+(]", "", before), re.sub(r"[^-)]", "", after)))
    if sign is None or (before and after and not all(starmap(may_be_same, pairwise(signs_in(text))))):
        return {}
    if len(exponent.lstrip("+-0")) > _EXPONENT_DIGITS:
        raise Invalid(
            Message("{text} is too large or too small to store. Check it.", text=quoted(text)),
            code="out_of_range",
        )
    readings = {}
    for option, pattern in _DIGITS.items():
        # The dash of "12,-" stands for no cents.
        parts = pattern.fullmatch(digits.rstrip("-"))
        if parts and not (exponent and parts["gap"]):
            whole = parts["whole"].translate(_UNGROUPED)
            readings[option] = Decimal(f"{sign}{whole}.{parts['fraction'] or ''}e{exponent or 0}")
    return readings


def telling_numbers(texts: Iterable[str]) -> Iterator[str]:
    """Those that may show a decimal mark. Plain decimals with the same mark all say the same."""
    marks = set()
    for text in texts:
        if plain := _PLAIN_DECIMAL.fullmatch(text):
            if plain[1] not in marks:
                marks.add(plain[1])
                yield text
        elif "." in text or "," in text or not text.isascii():
            yield text


def plain_number(value: object) -> str:
    """One spelling for each number: no exponent and no spare zeros."""
    number = value if isinstance(value, Decimal) else Decimal(str(value))
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text
