"""A page saved by a spreadsheet program states each number beside the rounded text that it shows."""

import re
from collections.abc import Mapping
from unicodedata import category

from importer.reading.amounts import as_percentage, plain_number, with_unit
from importer.reading.cells import DATE, ERROR, SHOWN_ERROR, Cell
from importer.reading.number_formats import converter_for

_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,3})?")
# An amount, with any signs around it: neither a date nor a time, nor a code with leading zeros.
_AMOUNT = re.compile(r"#+|[^\w/:]*(0|[1-9][0-9]{0,2}([ ,.']?[0-9]{3})*)([.,][0-9]+)?(E[-+][0-9]+)?[^\w/:]*")
# LibreOffice: the user's language, the format's, and the format in the words of that language.
_FORMAT = re.compile(r"([0-9]{1,5});(?:([0-9]{1,5});(.*))?", re.DOTALL)
_ENGLISH = 9


def stated_value(attributes: Mapping[str, str | None], shown: str) -> Cell:
    stated = attributes.get("sdval") or attributes.get("x:num") or ""
    if (stated or "x:err" in attributes) and SHOWN_ERROR.fullmatch(shown):
        return [ERROR, shown]
    if not _NUMBER.fullmatch(stated):
        return shown
    found = _FORMAT.fullmatch(attributes.get("sdnum") or "")
    code = found and found[3]
    if code and code.upper() == "BOOLEAN":
        return "TRUE" if float(stated) else "FALSE"
    if (
        found
        and code
        and ((int(found[2]) or int(found[1])) % 1024 == _ENGLISH or "#" in code or code[0] == "0")
    ):
        cell = converter_for(code, False)(stated)
        # The page does not say which calendar it counts in, so a date is believed only if its year is shown.
        return shown if isinstance(cell, list) and cell[0] == DATE and cell[1][2:4] not in shown else cell
    if not _AMOUNT.fullmatch(shown) or _is_day_and_month(shown, stated):
        return shown
    if "%" in shown:
        return as_percentage(plain_number(stated), scaled=_is_scaled(shown, stated))
    return with_unit(plain_number(stated), "".join(sign for sign in shown if category(sign) == "Sc"))


def _is_scaled(shown: str, stated: str) -> bool:
    """Tell whether 19% stands for 0.19, as it usually does, or for a 19 whose format only adds the sign."""
    whole, _, decimals = re.sub(r"[^0-9.,]", "", shown).replace(",", ".").rpartition(".")
    points = float(f"{whole.replace('.', '')}.{decimals}" if whole else decimals)
    return abs(abs(float(stated)) * 100 - points) <= abs(abs(float(stated)) - points) or not points


def _is_day_and_month(shown: str, stated: str) -> bool:
    """31.01 looks like an amount, but stands for a number in the tens of thousands."""
    return bool(re.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}\.?", shown)) and float(stated) > 100
