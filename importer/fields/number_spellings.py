"""Parse numbers as people write them, with either decimal mark, and compare their currency signs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise, starmap
from typing import NamedTuple

from importer.errors import Invalid
from importer.formats.cells import Cell, text_of, unit_of
from importer.i18n.messages import Message
from importer.text import ascii_digits, quoted

_ISO_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JPY KES KRW "
    "KWD LKR MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TRY TWD UAH "
    "USD VND ZAR"
)
CURRENCY = (
    r"(?:(?:US|CA|AU|NZ|HK|MX|NT|[ACRS])?\$ ?(?:USD|CAD|AUD)?|[£¥₠-⃀฿￥￡＄円元]|"
    rf"(?i:{_ISO_CODES.replace(' ', '|')}|euros?|(?:kr|s?fr|rs|rp|руб|грн|лв)\.?|zł|kč|lei)|Ft|TL|RM)"
)
# Signs, in upper case and without spaces or dots, and the ISO codes that they may stand for.
_CODES_BY_SIGNS = {
    "$ ＄": "USD CAD AUD NZD HKD SGD TWD MXN ARS CLP COP BRL",
    "US$ $USD US$USD": "USD",
    "C$ CA$ $CAD C$CAD CA$CAD": "CAD",
    "A$ AU$ $AUD A$AUD AU$AUD": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "MX$": "MXN",
    "NT$": "TWD",
    "R$": "BRL",
    "S$": "SGD",
    "€ EURO EUROS": "EUR",
    "£ ￡": "GBP EGP",
    "¥ ￥": "JPY CNY",
    "円": "JPY",
    "元": "CNY TWD",
    "RMB": "CNY",
    "KR": "DKK ISK NOK SEK",
    "FR SFR": "CHF",
    "RS ₨": "INR LKR PKR",
    "₹": "INR",
    "RP": "IDR",
    "РУБ ₽": "RUB",
    "ГРН ₴": "UAH",
    "ЛВ": "BGN",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "LEI": "RON",
    "FT": "HUF",
    "TL ₺": "TRY",
    "RM": "MYR",
    "R": "ZAR",
    "฿": "THB",
    "₩": "KRW",
    "₪": "ILS",
    "₫": "VND",
    "₦": "NGN",
    "₱": "PHP",
    "₵": "GHS",
}
_CODES_BY_SIGN = {
    sign: frozenset(codes.split()) for signs, codes in _CODES_BY_SIGNS.items() for sign in signs.split()
}
_BEYOND_A_PLAIN_NUMBER = re.compile(r"[^-0-9., ]")

# These two limits keep every number small enough to be written out without an exponent.
_MAX_TEXT_LENGTH = 1100
_EXPONENT_DIGITS = 3

_VARIANTS = str.maketrans(
    dict.fromkeys("−–—‐‑‒﹣－", "-")
    | dict.fromkeys("\xa0\u2007\u2008\u2009\u200a\u202f\u3000", " ")
    | dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("\u200e\u200f\u061c", "")
    | {"，": ",", "．": ".", "＋": "+", "％": "%"}
)
_PLUS_OR_MINUS = {("", ""): "", ("+", ""): "", ("-", ""): "-", ("", "-"): "-", ("(", ")"): "-"}
_UNGROUPED = str.maketrans("", "", "., '")
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,20}([.,])(?:[0-9]{1,2}|[0-9]{4,20})")


class CurrencyPatterns(NamedTuple):
    """The patterns that list every currency sign."""

    sign: re.Pattern[str]
    number_with_affixes: re.Pattern[str]
    accounting_zero: re.Pattern[str]


@cache
def currency_patterns() -> CurrencyPatterns:
    """Compile the patterns on first use. That is slow, and many commands read no number."""
    # An accounting format shows zero as a dash. With no currency beside it, a dash may well mean "unknown".
    dash = r"-(?:[.,]--?)?"
    return CurrencyPatterns(
        sign=re.compile(rf"(?<![^\W\d_]){CURRENCY}(?![^\W\d_])"),
        number_with_affixes=re.compile(
            rf"(?P<before>(?:[-+( ]|{CURRENCY}){{0,6}})"
            r"(?P<digits>[.,]?[0-9](?:[0-9., ']*[0-9])?(?:[.,](?:--?)?)?)(?:[eE](?P<exponent>[-+]?[0-9]+))?"
            rf"(?P<after>(?:[-)% ]|{CURRENCY}){{0,6}})"
        ),
        accounting_zero=re.compile(rf"{CURRENCY} *{dash}|{dash} *{CURRENCY}"),
    )


def number_readings(text: str) -> dict[str, Decimal]:
    """Return the text's value under each decimal mark that can read it. A percent sign is ignored."""
    if plain := _PLAIN_DECIMAL.fullmatch(text):
        return {"point" if plain[1] == "." else "comma": Decimal(text.replace(",", "."))}
    if len(text) > _MAX_TEXT_LENGTH:
        return {}
    if not text.isascii():
        text = ascii_digits(text.translate(_VARIANTS))
    patterns = currency_patterns()
    if patterns.accounting_zero.fullmatch(text):
        return dict.fromkeys(_DIGITS, Decimal(0))
    if not (match := patterns.number_with_affixes.fullmatch(text)) or text.count("%") > 1:
        return {}
    before, digits, exponent, after = match.groups("")
    sign = _PLUS_OR_MINUS.get((re.sub(r"[^-+(]", "", before), re.sub(r"[^-)]", "", after)))
    if sign is None or (
        before and after and not all(starmap(may_be_same_currency, pairwise(signs_in(text))))
    ):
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


def decimal_mark_evidence(texts: Iterable[str]) -> Iterator[str]:
    """Yield the texts that may show the decimal mark. One plain decimal for each mark is enough."""
    marks = set()
    for text in texts:
        if plain := _PLAIN_DECIMAL.fullmatch(text):
            if plain[1] not in marks:
                marks.add(plain[1])
                yield text
        elif "." in text or "," in text or not text.isascii():
            yield text


def plain_number(value: object) -> str:
    """Spell a number in one fixed way, with no exponent and no trailing zeros."""
    number = value if isinstance(value, Decimal) else Decimal(str(value))
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


@lru_cache(maxsize=512)
def currency_codes_of(sign: str) -> frozenset[str]:
    """Return the currencies that a sign may mean. An ISO code, or a unit such as kg, means only itself."""
    key = re.sub(r"[\s.]", "", sign).upper()
    return _CODES_BY_SIGN.get(key, frozenset([key]))


def is_currency(sign: str) -> bool:
    return bool(re.fullmatch(rf"{CURRENCY}|[A-Z]{{3}}", sign))


def may_be_same_currency(first: str, second: str) -> bool:
    return not currency_codes_of(first).isdisjoint(currency_codes_of(second))


def signs_in(text: str) -> list[str]:
    """Return the currency signs in a text, the most specific first: "CAD" before "$"."""
    signs = currency_patterns().sign.findall(text)
    return sorted(map(str.strip, signs), key=lambda sign: len(currency_codes_of(sign)))


def signs_by_position(cells: Sequence[Cell]) -> dict[int, str]:
    """Return the sign of each cell that has one, typed or shown by a workbook's number format."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    signs = {}
    if _BEYOND_A_PLAIN_NUMBER.search("".join(texts)):
        signs = {
            position: in_cell[0]
            for position, cell in enumerate(cells)
            if (in_cell := signs_in(text_of(cell)))
        }
    if len(texts) < len(cells):
        signs |= {
            position: unit for position, cell in enumerate(cells) if len(cell) > 3 and (unit := unit_of(cell))
        }
    return signs


def usual_and_odd_signs(counts: Mapping[str, int]) -> tuple[str, list[str]]:
    """Return the sign of the currency that most cells are in, and the signs that conflict with it.

    If no currency has more than half of the cells, there is no usual sign and every sign is odd.
    """
    support: dict[str, int] = {}
    for sign, count in counts.items():
        for code in currency_codes_of(sign):
            support[code] = support.get(code, 0) + count
    most = max(support.values(), default=0)
    leading = {code for code, count in support.items() if count == most}
    fitting = [sign for sign in counts if leading <= currency_codes_of(sign)]
    if 2 * most <= sum(counts.values()) or not fitting:
        return "", sorted(counts)
    return min(fitting, key=lambda sign: (len(currency_codes_of(sign)), sign)), sorted(
        counts.keys() - fitting
    )


def _digits_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    """Compile the pattern for digits with this decimal mark, and optional thousands marks."""
    western = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return re.compile(rf"(?P<whole>[0-9]*|{western}{indian})(?:[{mark}](?P<fraction>[0-9]*))?")


_DIGITS = {"point": _digits_pattern(".", ","), "comma": _digits_pattern(",", ".")}
