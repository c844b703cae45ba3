"""Define `Number` and `Integer`. A number is stored exactly as written, or it is refused."""

import copy
import math
import re
import struct
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, ClassVar, Literal, Self, Unpack

from importer.errors import Doubtful, Invalid, SetupError
from importer.fields.base import FieldOptions, checks_option_types, lower_of
from importer.fields.column_types import Storage
from importer.fields.conventional import ConventionField
from importer.fields.damaged_codes import (
    Doubts,
    has_lost_digits,
    is_shortened_by_excel,
    lost_digits_doubt,
    rounded_workbook_numbers,
)
from importer.fields.number_spellings import (
    decimal_mark_evidence,
    is_currency,
    may_be_same_currency,
    number_readings,
    plain_number,
    signs_by_position,
)
from importer.fields.problems import Problem
from importer.formats.cells import NUMBER, Cell
from importer.i18n.messages import Message, counted
from importer.text import list_names, quoted

Limit = int | float | Decimal | str | None

# Zero, as Excel saves it from an accounting format with no currency. The format adds the spaces.
_PADDED_DASHES = tuple(" -" + " " * spaces for spaces in range(1, 5))


class Number(ConventionField):
    """A decimal number, which may be written with thousands marks, a currency sign or a percent sign.

    `percent` says whether 19% is stored as 0.19 ("fraction") or as 19 ("points"). `max_change` is the share
    of its stored value by which an update may move it, before a person has to look.
    """

    _fingerprint_name = "Number"
    _fingerprint_keys: ClassVar = {
        "minimum": "minimum",
        "maximum": "maximum",
        "precision": "precision",
        "scale": "scale",
        "percent": "percent",
        "currency": "currency",
        "max_change": "max_change",
        "_binds": "_bind_type",
        "_unsigned": "_unsigned",
        "_float_bits": "_float_bits",
        "_integer_bits": "_integer_bits",
    }

    convention = "decimal"
    _ambiguity_advice = Message("Choose the column's decimal mark, or write it without a thousands mark.")
    _column_kinds = ("integer", "number")

    _bind_type: type = Decimal
    _float_bits: int | None = None
    _integer_bits: int | None = None
    _unsigned = False
    _is_decimal_column = False  # NUMERIC, as opposed to a float
    _span: tuple[int, int] | None = None  # the range of a type such as YEAR, which also takes 0 for "none"
    # An instance has these two only if they are given, so that other fields keep their fingerprints.
    currency: str | None = None
    max_change: Decimal | None = None

    @checks_option_types
    def __init__(
        self,
        name: str,
        *,
        minimum: Limit = None,
        maximum: Limit = None,
        precision: int | None = None,
        scale: int | None = None,
        percent: Literal["fraction", "points"] | None = None,
        currency: str | None = None,
        max_change: float | None = None,
        **options: Unpack[FieldOptions],
    ) -> None:
        super().__init__(name, **options)
        if max_change is not None:
            if not 0 <= float(max_change) < float("inf"):
                raise SetupError(f"The max_change of {name!r} is a share: 0.3 allows 30%. Give 0 or more.")
            self.max_change = Decimal(str(max_change))
        try:
            self.minimum = None if minimum is None else Decimal(str(minimum))
            self.maximum = None if maximum is None else Decimal(str(maximum))
            if any(limit.is_nan() for limit in (self.minimum, self.maximum) if limit is not None):
                raise ArithmeticError
        except ArithmeticError:
            raise SetupError(f"The minimum and maximum of {name!r} must be numbers.") from None
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise SetupError(f"The minimum of {name!r} is above its maximum. Swap them.")
        if currency is not None:
            if not is_currency(currency):
                raise SetupError(f"The currency of {name!r} is not known. Give a code such as 'USD'.")
            self.currency = currency
        self.precision = precision
        self.scale = scale
        self.percent = percent

    def parse(self, text: str) -> Any:
        readings = self._readings(text)
        if not readings:
            if text in ("-", "–", "—"):
                message = Message(
                    "{text} could mean zero or nothing. Write 0, or clear it.", text=quoted(text)
                )
                raise Invalid(message, code="number", suggestion="0")
            raise Invalid(self._not_a_number(text), code="number")
        number = self._pick_reading(text, readings)
        if self.percent == "points" or not ("%" in text or "％" in text):
            return number
        fraction = Decimal(f"{number:f}e-2")
        if self.percent == "fraction":
            return fraction
        message = Message(
            "{text} could mean {points} or {fraction}. Write it without the percent sign.",
            text=quoted(text),
            points=plain_number(number),
            fraction=plain_number(fraction),
        )
        raise Invalid(message, code="percent")

    def convert(self, cells: Sequence[Cell]) -> tuple[list[Any], dict[int, Problem]]:
        values, problems = super().convert(cells)
        if self.percent is None and problems:
            self._offer_fractions(cells, values, problems)
        if self.currency or self._facts.currency or self._facts.odd_currencies:
            for position, sign in signs_by_position(self._apply_translations(cells)).items():
                if values[position] is not None and (problem := self._currency_problem(sign)):
                    problems[position] = problem
                    values[position] = values[position] if problem.warning else None
        return values, problems

    def _offer_fractions(
        self, cells: Sequence[Cell], values: list[Any], problems: dict[int, Problem]
    ) -> None:
        """Turn the problem with a workbook's 19% into a doubt, so that a person can keep its stored 0.19.

        The typed text "19%" has no stored value, and stays invalid.
        """
        reader = self.reading_as("point")
        reader.percent = "fraction"
        for position, problem in list(problems.items()):
            if problem.code == "percent" and cells[position][:1] == [NUMBER]:
                values[position], _ = reader._convert_text(problem.value)
                if values[position] is not None:
                    message = Message(
                        "This cell is shown as a percentage, so 19% could mean 19 or 0.19. "
                        "Write it without the percent sign, or keep it to store it like 0.19."
                    )
                    problems[position] = Problem("percent_format", message, self.name, warning=True)

    def _currency_problem(self, sign: str) -> Problem | None:
        """Check a cell's sign. The problem's value is the sign, so that Review groups rows by currency."""
        if self.currency and is_currency(sign):
            if may_be_same_currency(sign, self.currency):
                return None
            message = Message(
                "This amount is in {sign}, but {label} is in {currency}. Convert it.",
                sign=sign,
                label=self.label,
                currency=self.currency,
            )
            return Problem("currency", message, self.name, sign)
        usual = self._facts.currency
        if sign not in self._facts.odd_currencies and usual and may_be_same_currency(sign, usual):
            return None
        if usual:
            message = Message(
                "This amount is in {sign}, but most of the column is in {usual}. "
                "Only the number would be stored, so convert it.",
                sign=sign,
                usual=usual,
            )
        else:
            message = Message(
                "This amount is in {sign}, but the column mixes {signs}. "
                "Only the numbers would be stored, so convert them to one of these.",
                sign=sign,
                signs=list_names(self._facts.odd_currencies, 8),
            )
        return Problem("mixed_currency", message, self.name, sign, warning=True)

    @property
    def _is_exact(self) -> bool:
        """Tell whether every digit counts, as in a barcode or a price, and unlike in a measurement."""
        return self.scale is not None or self._is_decimal_column

    def _doubt(self, text: str) -> Doubtful | None:
        is_damaged = has_lost_digits(text) if self._is_exact else is_shortened_by_excel(text)
        return lost_digits_doubt(text) if is_damaged else None

    def _column_doubts(self, cells: Sequence[Cell], texts: list[str], kinds: dict[int, str]) -> Doubts:
        return rounded_workbook_numbers(texts, kinds if self._is_exact else {})

    def _not_a_number(self, text: str) -> Message:
        return Message("{text} is not a number. Write it like 1234.5.", text=quoted(text))

    def format(self, value: Any) -> str:
        if isinstance(value, float | Decimal):
            number = Decimal(str(value))
            places = len(f"{number:f}".partition(".")[2])
            return f"{number:.{max(places, self.scale or 0)}f}"
        return super().format(value)

    def describe(self) -> str:
        kind = Message("A whole number") if self.scale == 0 else Message("A number")
        low, high = (None if limit is None else f"{limit:f}" for limit in (self.minimum, self.maximum))
        if low and high:
            kind = Message("{kind} from {low} to {high}", kind=kind, low=low, high=high)
        elif low:
            kind = Message("{kind} of {low} or more", kind=kind, low=low)
        elif high:
            kind = Message("{kind} up to {high}", kind=kind, high=high)
        elif not self.scale:
            return Message("{kind}, such as {example}", kind=kind, example=42 if self.scale == 0 else 1234.5)
        if not self.scale:
            return kind
        return counted(
            self.scale, "{kind}, with up to {count} decimal", "{kind}, with up to {count} decimals", kind=kind
        )

    def key_text(self, value: Any) -> str:
        if type(value) is int:
            return str(value)
        try:
            return plain_number(_as_float(value, 32) if self._float_bits == 32 else value)
        except (ArithmeticError, TypeError, ValueError):  # a blank, or text that SQLite let in
            return super().key_text(value)

    def _clean_cells(self, cells: Sequence[Cell]) -> tuple[list[str], dict[int, str], dict[int, Problem]]:
        texts, kinds, problems = super()._clean_cells(cells)
        if "-" in texts:
            texts = ["0" if cell in _PADDED_DASHES else text for cell, text in zip(cells, texts, strict=True)]
        return texts, kinds, problems

    def _apply_column_limits(self, storage: Storage) -> None:
        self._bind_type, self._unsigned = storage.bind_type, storage.unsigned
        if storage.kind == "integer":
            self._integer_bits, self.scale = storage.bits, 0
            if storage.span:
                self._span = storage.span
            return
        if storage.scale is None and storage.bind_type is Decimal:
            self._is_decimal_column = True
        self._float_bits = storage.bits
        scale = lower_of(self.scale, storage.scale)
        if storage.precision is not None:
            whole = storage.precision - (storage.scale or 0)
            if self.precision is not None:
                whole = min(whole, self.precision - (scale if self.scale is None else self.scale))
            self.precision = whole + scale
        self.scale = scale

    def with_decimals(self, most: int) -> Self:
        """Return a copy that refuses a number with more decimals than this."""
        field = copy.copy(self)
        field.scale = lower_of(self.scale, most)
        return field

    def in_single_float(self) -> Self:
        """Return a copy that refuses a number which a 32-bit float would round."""
        field = copy.copy(self)
        field._float_bits = 32
        return field

    def with_span(self, span: tuple[int, int]) -> Self:
        """Return a copy that takes only 0 and the whole numbers from one end of the span to the other."""
        field = self.with_decimals(0)
        field._span = span
        return field

    def _fast_path(self, texts: list[str]) -> list[Any]:
        """Convert prices and the like quickly.

        They have too few decimals to be confused with a thousands group, and few enough digits for any 64-bit
        float.
        """
        decimals = lower_of(self.scale, 2)
        whole_digits_allowed = (
            None if self.precision is None else self.precision - (2 if self.scale is None else self.scale)
        )
        whole = lower_of(whole_digits_allowed, 13)
        if self._bind_type not in (Decimal, float) or self._float_bits == 32 or min(decimals, whole) < 1:
            return super()._fast_path(texts)
        mark = "," if self.reading == "comma" else r"\."
        fits = re.compile(rf"[0-9]{{1,{whole}}}(?:{mark}[0-9]{{1,{decimals}}})?").fullmatch
        low, high = self.minimum or 0, Decimal("Infinity") if self.maximum is None else self.maximum
        return [
            self._bind_type(number)
            if fits(text) and low <= (number := Decimal(text.replace(",", "."))) <= high
            else None
            for text in texts
        ]

    def _check_and_cast(self, value: Any, text: str) -> Any:
        if not isinstance(value, int | float | Decimal):
            return super()._check_and_cast(value, text)
        number = value if isinstance(value, Decimal) else Decimal(str(value))
        if not number.is_finite():
            raise Invalid(self._not_a_number(text), code="number")
        self._check_range(number, text)
        self._check_digits(number, text)
        if self._float_bits and not _float_holds(number, self._float_bits):
            message = Message(
                "{text} cannot be stored exactly. Round it to {digits} digits, and check its size.",
                text=quoted(text),
                digits=6 if self._float_bits == 32 else 15,
            )
            raise Invalid(message, code="too_precise")
        return self._bind_type(number or number.copy_abs())

    def _check_range(self, number: Decimal, text: str) -> None:
        """Refuse a number outside the declared minimum and maximum, or outside its integer column's range."""
        low: Decimal | int | None = self.minimum
        high: Decimal | int | None = self.maximum
        if self._unsigned:
            low = max(low or 0, 0)
        if self._integer_bits:
            edge = 1 << (self._integer_bits - (not self._unsigned))
            low, high = -edge if low is None else max(low, -edge), lower_of(high, edge - 1)
        if self._span and number:
            low, high = max(low or 0, self._span[0]), lower_of(high, self._span[1])
        if low is not None and number < low:
            message = Message("{text} is too small. The least allowed is {low}.", text=quoted(text), low=low)
            raise Invalid(message, code="out_of_range")
        if high is not None and number > high:
            message = Message(
                "{text} is too large. The most allowed is {high}.", text=quoted(text), high=high
            )
            raise Invalid(message, code="out_of_range")

    def _check_digits(self, number: Decimal, text: str) -> None:
        """Refuse a number with more decimals than `scale`, or more digits than `precision`."""
        whole, _, fraction = plain_number(number).lstrip("-0").partition(".")
        if self.scale is not None and len(fraction) > max(self.scale, 0):
            if self.scale <= 0:
                raise _not_whole_error(text)
            message = counted(
                self.scale,
                "{text} has too many decimals. Round it to {count} decimal.",
                "{text} has too many decimals. Round it to {count} decimals.",
                text=quoted(text),
            )
            raise Invalid(message, code="too_precise")
        if self.precision is not None:
            whole_digits_allowed = self.precision - (len(fraction) if self.scale is None else self.scale)
            if len(whole) > whole_digits_allowed:
                message = counted(
                    max(whole_digits_allowed, 0),
                    "{text} is too large. There is room for {count} digit before the decimal mark.",
                    "{text} is too large. There is room for {count} digits before the decimal mark.",
                    text=quoted(text),
                )
                raise Invalid(message, code="out_of_range")

    def _possible_evidence(self, texts: Iterable[str]) -> Iterable[str]:
        return decimal_mark_evidence(texts)

    def _readings(self, text: str) -> dict[str, Decimal]:
        readings = number_readings(text)
        if not readings and self.currency:  # a code that only this field knows
            return number_readings(text.removeprefix(self.currency).removesuffix(self.currency))
        return readings

    def _in_words(self, value: Any) -> str:
        return plain_number(value)


class Integer(Number):
    """A whole number. A fraction is refused, and never rounded."""

    _fingerprint_name = "Integer"

    input_type = "number"
    _bind_type = int

    @checks_option_types
    def __init__(
        self,
        name: str,
        *,
        minimum: Limit = None,
        maximum: Limit = None,
        percent: Literal["fraction", "points"] | None = None,
        currency: str | None = None,
        max_change: float | None = None,
        **options: Unpack[FieldOptions],
    ) -> None:
        super().__init__(
            name,
            minimum=minimum,
            maximum=maximum,
            scale=0,
            percent=percent,
            currency=currency,
            max_change=max_change,
            **options,
        )

    def parse(self, text: str) -> Any:
        number = super().parse(text)
        if number != int(number):
            raise _not_whole_error(text)
        return int(number)

    def _not_a_number(self, text: str) -> Message:
        return Message("{text} is not a whole number. Write it like 42.", text=quoted(text))

    def _fast_path(self, texts: list[str]) -> list[Any]:
        if self._bind_type is not int or self.precision is not None or self._span:
            return [None] * len(texts)
        low = 0 if self.minimum is None else math.ceil(max(self.minimum, Decimal(0)))
        high = math.floor(
            lower_of(self.maximum, (1 << ((self._integer_bits or 64) - (not self._unsigned))) - 1)
        )
        return [
            number
            if text.isdigit() and text.isascii() and len(text) < 20 and low <= (number := int(text)) <= high
            else None
            for text in texts
        ]


def _not_whole_error(text: str) -> Invalid:
    if grouped := re.fullmatch(r"(-?[1-9]\d{0,2})[.,](\d{3})", text):
        whole = "".join(grouped.groups())
        message = Message(
            "{text} was read as a fraction, not a whole number. Did you mean {whole}?",
            text=quoted(text),
            whole=whole,
        )
        return Invalid(message, code="not_whole", suggestion=whole)
    return Invalid(Message("{text} is not a whole number. Round it.", text=quoted(text)), code="not_whole")


def _as_float(value: Any, bits: int) -> float:
    return float(struct.unpack("<f", struct.pack("<f", float(value)))[0] if bits == 32 else value)


def _float_holds(number: Decimal, bits: int) -> bool:
    """Tell whether the nearest float agrees with every digit that was written."""
    try:
        nearest = _as_float(number, bits)
    except OverflowError:
        return False
    if Decimal(repr(nearest)) == number:
        return True
    digits = len(plain_number(number).replace(".", "").strip("-0"))
    return Decimal(f"{nearest:.{digits - 1}e}") == number
