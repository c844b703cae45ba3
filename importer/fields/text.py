"""Define the text fields: `Text` and `Email`."""

import re
import sys
from collections.abc import Iterable, Sequence
from operator import itemgetter
from types import NoneType
from typing import Any, ClassVar, Self, Unpack

import sqlalchemy as sa

from importer.errors import Invalid, SetupError
from importer.fields.base import Field, FieldOptions, checks_option_types, lower_of
from importer.fields.column_types import Storage, storage_of
from importer.fields.damaged_codes import Doubts, damaged_codes
from importer.fields.problems import Problem
from importer.formats.cells import EMPTY, Cell
from importer.i18n.messages import Message, counted
from importer.text import quoted, tidy

_FORMULA_START = re.compile(r"[=+\-@\s\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]*")
_FORMULA_SIGNS = frozenset("=+-@")

_ATOM = r"[a-z0-9!#$%&'*+/=?^_`{|}~-]++"
_LABEL = r"[a-z0-9][a-z0-9-]*+(?<!-)"
# `|(?!)` changes no match. Without it, Python before 3.11.5 loses its place after a possessive group.
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM}|(?!))*+@(?:{_LABEL}\.|(?!))++(?:[a-z]{{2,}}|xn--{_LABEL})")
_LONGEST_ADDRESS, _LONGEST_NAME, _LONGEST_LABEL = 254, 64, 63


class Text(Field):
    """Text, stored as it was typed apart from the spaces around it."""

    _fingerprint_name = "Text"
    _fingerprint_keys: ClassVar = {
        "pattern": "pattern",
        "empty_words": "empty_words",
        "strip_formula": "strip_formula",
        "takes_empty": "takes_empty",
    }

    is_text = True
    _column_kinds = ("text",)
    takes_empty = False  # a quoted "" is stored as empty text, since the column cannot hold NULL

    @checks_option_types
    def __init__(
        self,
        name: str,
        *,
        max_length: int | None = None,
        pattern: str | re.Pattern[str] | None = None,
        empty_words: Iterable[str] = (),
        strip_formula: bool = False,
        **options: Unpack[FieldOptions],
    ) -> None:
        super().__init__(name, **options)
        self.max_length = max_length
        try:
            self.pattern = None if pattern is None else re.compile(pattern)
        except re.error as error:
            raise SetupError(f"The pattern of {name!r} is not a regular expression: {error}.") from None
        words = [empty_words] if isinstance(empty_words, str) else empty_words
        self.empty_words = frozenset(tidy(word).casefold() for word in words)
        self.strip_formula = strip_formula

    def parse(self, text: str) -> Any:
        if text.casefold() in self.empty_words:
            return None
        if self.strip_formula:
            return _FORMULA_START.sub("", text, count=1) or None
        return text

    def describe(self) -> str:
        description = Message("Text")
        if self.max_length is not None:
            description = counted(
                self.max_length, "Text of up to {count:,} character", "Text of up to {count:,} characters"
            )
        return (
            Message("{kind}, matching {pattern}", kind=description, pattern=self.pattern.pattern)
            if self.pattern
            else description
        )

    def fit(self, column: sa.Column[Any], dialect: str) -> Self:
        field = super().fit(column, dialect)
        unconditional = not (self.required or self.pattern or self.validators or self._has_host_parse)
        free_text = not (column.primary_key or column.foreign_keys or storage_of(column, dialect).choices)
        field.takes_empty = unconditional and free_text and not column.nullable
        return field

    def convert(self, cells: Sequence[Cell]) -> tuple[list[Any], dict[int, Problem]]:
        values, problems = super().convert(cells)
        if self.takes_empty and None in values:
            values = ["" if cell == [EMPTY, ""] else value for cell, value in zip(cells, values, strict=True)]
        return values, problems

    def _apply_column_limits(self, storage: Storage) -> None:
        self.max_length = lower_of(self.max_length, storage.length)

    def _fast_path(self, texts: list[str]) -> list[Any]:
        if self.pattern or self.empty_words:
            return super()._fast_path(texts)
        limit = sys.maxsize if self.max_length is None else self.max_length
        if (
            all(texts)
            and max(map(len, texts), default=0) <= limit
            and not (self.strip_formula and _FORMULA_SIGNS.intersection(map(itemgetter(0), texts)))
        ):
            return texts.copy()
        if self.strip_formula:
            return [
                text if text and len(text) <= limit and text[0] not in _FORMULA_SIGNS else None
                for text in texts
            ]
        return [text if text and len(text) <= limit else None for text in texts]

    def _check_and_cast(self, value: Any, text: str) -> Any:
        value = super()._check_and_cast(value, text)
        if self.pattern and isinstance(value, str) and not self.pattern.fullmatch(value):
            advice = self.help or Message("It must match {pattern}", pattern=self.pattern.pattern)
            message = Message("{text} is not in the expected form. {cure}", text=quoted(text), cure=advice)
            raise Invalid(message, code="pattern")
        return value

    def _column_doubts(self, cells: Sequence[Cell], texts: list[str], kinds: dict[int, str]) -> Doubts:
        return damaged_codes(cells, texts, kinds, self._facts.holds_codes)


class Email(Field):
    """An email address. Only its form is checked, and it is stored in lower case."""

    _fingerprint_name = "Email"

    is_text = True
    ignores_case = True
    input_type = "email"
    _column_kinds = ("text",)

    @checks_option_types
    def __init__(self, name: str, *, max_length: int | None = None, **options: Unpack[FieldOptions]) -> None:
        super().__init__(name, **options)
        self.max_length = max_length

    def parse(self, text: str) -> Any:
        address = text.lower().removeprefix("mailto:")
        if address.startswith("<") and address.endswith(">"):
            address = address[1:-1]
        if len(address) > _LONGEST_ADDRESS:
            raise Invalid(
                Message("{text} is too long for an email address.", text=quoted(text)), code="too_long"
            )
        if valid := _normalised_address(address):
            return valid
        suggestion = _suggested_address(address)
        advice = Message("Did you mean {near}?", near=suggestion) if suggestion else _address_advice(address)
        message = Message("{text} is not an email address. {cure}", text=quoted(text), cure=advice)
        raise Invalid(message, code="email", suggestion=suggestion)

    def describe(self) -> str:
        return Message("An email address, such as ann@example.com")

    def key_text(self, value: Any) -> str:
        return "" if value is None else str(value).lower()

    def _key_texts(self, values: list[Any]) -> list[str]:
        if type(self).key_text is Email.key_text and set(map(type, values)) <= {str, NoneType}:
            return [value.lower() if value else "" for value in values]
        return super()._key_texts(values)

    def _apply_column_limits(self, storage: Storage) -> None:
        self.max_length = lower_of(self.max_length, storage.length)

    def _fast_path(self, texts: list[str]) -> list[Any]:
        limit, matches = lower_of(self.max_length, _LONGEST_NAME), _ADDRESS.fullmatch
        return [text if len(text) <= limit and matches(text) else None for text in map(str.lower, texts)]


def _normalised_address(address: str) -> str:
    """Return the address as it is stored, or "" if it is not valid."""
    name, _, domain = address.partition("@")
    if address.isascii():
        fits = len(name) <= _LONGEST_NAME and max(map(len, domain.split("."))) <= _LONGEST_LABEL
        return address if fits and _ADDRESS.fullmatch(address) else ""
    from email_validator import EmailNotValidError, validate_email

    try:
        checked = validate_email(address, check_deliverability=False, test_environment=True)
    except EmailNotValidError:
        return ""
    return tidy(checked.normalized.lower()) if "." in checked.domain else ""


def _suggested_address(address: str) -> str:
    """Suggest an address for a typing mistake that has one obvious fix. Otherwise return ""."""
    if named := re.fullmatch(r"[^<>@]*<([^<>]+)>", address):
        return _normalised_address(named[1])
    name, _, domain = address.strip(".,;'\"").partition("@")
    suggestion = f"{name.strip()}@{domain.strip('@ ').replace(',', '.')}".replace("..", ".")
    return _normalised_address(suggestion) if suggestion != address else ""


def _address_advice(address: str) -> str:
    if "@" not in address:
        return Message("It needs an @, as in ann@example.com.")
    if address.count("@") > 1:
        return Message("Give one address, with one @.")
    if any(map(str.isspace, address)):
        return Message("Take out the space.")
    if "." not in address.partition("@")[2]:
        return Message("It needs an ending such as .com.")
    return Message("Write it like ann@example.com.")
