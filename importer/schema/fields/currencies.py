"""Currency signs: finding them in cells, and telling whether two can mean the same currency."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from importer.reading.cells import Cell, text_of, unit_of

_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JPY KES KRW "
    "KWD LKR MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TRY TWD UAH "
    "USD VND ZAR"
)
CURRENCY = (
    r"(?:(?:US|CA|AU|NZ|HK|MX|NT|[ACRS])?\$ ?(?:USD|CAD|AUD)?|[£¥₠-⃀฿￥￡＄円元]|"
    rf"(?i:{_CODES.replace(' ', '|')}|euros?|(?:kr|s?fr|rs|rp|руб|грн|лв)\.?|zł|kč|lei)|Ft|TL|RM)"
)
# Signs, in upper case and without spaces or dots, and the ISO codes that they may stand for.
_MEANINGS = {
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
    sign: frozenset(codes.split()) for signs, codes in _MEANINGS.items() for sign in signs.split()
}
_SIGN = re.compile(rf"(?<![^\W\d_]){CURRENCY}(?![^\W\d_])")
_BEYOND_A_PLAIN_NUMBER = re.compile(r"[^-0-9., ]")


@lru_cache(maxsize=512)
def codes_of(sign: str) -> frozenset[str]:
    """Return the currencies that a sign may mean. An ISO code, or a unit such as kg, means only itself."""
    key = re.sub(r"[\s.]", "", sign).upper()
    return _CODES_BY_SIGN.get(key, frozenset([key]))


def is_currency(sign: str) -> bool:
    return bool(re.fullmatch(rf"{CURRENCY}|[A-Z]{{3}}", sign))


def may_be_same(first: str, second: str) -> bool:
    return not codes_of(first).isdisjoint(codes_of(second))


def signs_in(text: str) -> list[str]:
    """Return the currency signs in a text, the most specific first: "CAD" before "$"."""
    return sorted(map(str.strip, _SIGN.findall(text)), key=lambda sign: len(codes_of(sign)))


def signs_by_position(cells: Sequence[Cell]) -> dict[int, str]:
    """Return the sign of each cell that has one, typed or shown by a workbook's number format."""
    typed = [cell for cell in cells if isinstance(cell, str)]
    signs = {}
    if _BEYOND_A_PLAIN_NUMBER.search("".join(typed)):
        signs = {at: found[0] for at, cell in enumerate(cells) if (found := signs_in(text_of(cell)))}
    if len(typed) < len(cells):
        signs |= {at: unit for at, cell in enumerate(cells) if len(cell) > 3 and (unit := unit_of(cell))}
    return signs


def usual_and_odd_signs(counts: Mapping[str, int]) -> tuple[str, list[str]]:
    """Return the sign of the currency that most cells are in, and the signs that conflict with it.

    If no currency has more than half of the cells, there is no usual sign and every sign is odd.
    """
    support: dict[str, int] = {}
    for sign, count in counts.items():
        for code in codes_of(sign):
            support[code] = support.get(code, 0) + count
    most = max(support.values(), default=0)
    leading = {code for code, count in support.items() if count == most}
    fitting = [sign for sign in counts if leading <= codes_of(sign)]
    if 2 * most <= sum(counts.values()) or not fitting:
        return "", sorted(counts)
    return min(fitting, key=lambda sign: (len(codes_of(sign)), sign)), sorted(counts.keys() - fitting)
