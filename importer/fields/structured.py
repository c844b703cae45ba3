"""Define `Uuid` and `Json`, and store other fields' values inside a JSON document."""

import datetime as dt
import enum
import json
import math
import re
import unicodedata
import uuid
from decimal import Decimal
from typing import Any, ClassVar

from importer.errors import Invalid
from importer.fields.base import Field
from importer.fields.column_types import Storage
from importer.fields.number_spellings import plain_number
from importer.formats.cells import NUMBER, Cell
from importer.i18n.messages import Message
from importer.text import UNSTORABLE, json_text, quoted

_UUID = re.compile(r"(?:urn:uuid:)?\{?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?")
_MAX_DEPTH = 100
_DIGITS_OF_A_FLOAT = 17
# For each kind of array column: the Python types of its items when parsed from JSON, and an example. Other
# kinds, such as dates, come as text.
_ARRAY_ITEMS: dict[str, tuple[tuple[type, ...], str]] = {
    "integer": ((int,), "[1, 2]"),
    "number": ((Decimal,), "[1.5, 2]"),
    "boolean": ((bool,), "[true, false]"),
}
_TEXT_ITEMS = ((str,), '["red", "green"]')


class Uuid(Field):
    """A UUID, with or without hyphens or braces."""

    _fingerprint_name = "Uuid"

    _column_kinds = ("uuid",)

    def parse(self, text: str) -> Any:
        if not _UUID.fullmatch(text.lower()):
            raise Invalid(
                Message("{text} is not a UUID. It needs 32 digits and letters a to f.", text=quoted(text)),
                code="uuid",
            )
        return uuid.UUID(text.lower())

    def describe(self) -> str:
        return Message("A UUID, such as 123e4567-e89b-12d3-a456-426614174000")

    def _apply_column_limits(self, storage: Storage) -> None:
        self._stores_as_text = storage.bind_type is str


class Json(Field):
    """Any JSON value. For an array column, it must be a list of the column's item type."""

    _fingerprint_name = "Json"
    _fingerprint_keys: ClassVar = {"_item": "_item"}

    _column_kinds = ("json", "array")
    _item: Storage | None = None

    def parse(self, text: str) -> Any:
        exact = Decimal if self._item and self._item.kind == "number" else None
        try:
            value = json.loads(
                text,
                parse_float=exact or _exact_float,
                parse_int=exact,
                object_pairs_hook=_object_without_repeats,
            )
            _check_storable(value, _MAX_DEPTH)
        except Invalid:
            raise
        except RecursionError:
            message = Message("This has lists or objects nested more than {most} deep.", most=_MAX_DEPTH)
            raise Invalid(message, code="json") from None
        except ValueError:
            raise Invalid(
                Message(
                    '{text} is not JSON that can be stored. Write it like {{"size": 4}}.', text=quoted(text)
                ),
                code="json",
            ) from None
        if (
            self._item
            and value is not None
            and not (isinstance(value, list) and _fits_array(value, self._item))
        ):
            message = Message(
                "{text} is not a list that this field can hold. Write it like {example}.",
                text=quoted(text),
                example=_ARRAY_ITEMS.get(self._item.kind, _TEXT_ITEMS)[1],
            )
            raise Invalid(message, code="json")
        return json.dumps(value, ensure_ascii=False) if self._stores_as_text else value

    def format(self, value: Any) -> str:
        if value is None or (self._stores_as_text and isinstance(value, str)):
            return super().format(value)
        return _array_text(value) if self._item else json_text(value)

    def describe(self) -> str:
        if self._item:
            return Message(
                "A list, such as {example}", example=_ARRAY_ITEMS.get(self._item.kind, _TEXT_ITEMS)[1]
            )
        return Message('JSON, such as {{"size": 4}}')

    def key_text(self, value: Any) -> str:
        if self._item:
            return self.format(value)
        return "" if value is None else json.dumps(value, sort_keys=True)

    def same(self, stored: Any, value: Any) -> bool:
        """Compare as text, because to Python true equals 1. Layout and Unicode form do not count."""
        if self.key_text(stored) == self.key_text(value):
            return True
        if self._stores_as_text:
            try:
                stored, value = (json.loads(text, parse_float=Decimal) for text in (stored, value))
            except (TypeError, ValueError, RecursionError):
                return False
        return bool(_comparable(stored) == _comparable(value))

    def _apply_column_limits(self, storage: Storage) -> None:
        # An array of JSON, or one behind a host's own type, takes whatever it is given.
        if (
            storage.item
            and storage.item.kind != "json"
            and not (storage.host_converts or storage.item.host_converts)
        ):
            self._item = None if self._has_host_parse else storage.item


def to_json(field: Field, value: Any) -> Any:
    """Convert a field's value for a JSON document, which has no dates, decimals or UUIDs."""
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, list) and (item := getattr(field, "item", None)):
        return [to_json(item, element) for element in value]
    if value is None or isinstance(value, str | int | float | list | dict):
        return value
    if isinstance(value, Decimal):
        if value == value.to_integral_value() and abs(value) < 2**53:
            return int(value)
        # Most readers of JSON would round a longer number, so that one is kept as text.
        return float(value) if Decimal(repr(float(value))) == value else plain_number(value)
    return value.isoformat() if isinstance(value, dt.date | dt.time) else field.format(value)


def from_json(field: Field, stored: Any) -> Any:
    """Convert a value in a JSON document back to the field's value. None if the field would refuse it."""
    if stored is None or isinstance(field, Json):
        return stored
    cell: Cell
    if type(stored) in (int, float, Decimal):
        cell = [NUMBER, plain_number(stored)]
    else:
        cell = stored if isinstance(stored, str) else json.dumps(stored, ensure_ascii=False)
    reader = field.reading_as("point" if field.convention == "decimal" else None).untranslated()
    reader.validators = ()
    return reader.convert([cell])[0][0]


def _comparable(value: Any) -> Any:
    """Normalise a JSON value for `==`: text is put in one Unicode form, and true no longer equals 1."""
    if isinstance(value, dict):
        return {_comparable(key): _comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_comparable, value))
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    return (value,) if isinstance(value, bool) else value


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object, refusing a key with two values, of which Python would keep only the last."""
    document: dict[str, Any] = {}
    for key, value in pairs:
        if document.setdefault(key, value) is not value and document[key] != value:
            message = Message("The key {text} has two values in this JSON. Keep one.", text=quoted(key))
            raise Invalid(message, code="json")
    return document


def _exact_float(text: str) -> float:
    """Read a number, refusing one that a float would round."""
    number, digits = float(text), len(text.lower().partition("e")[0].replace(".", "").strip("-0"))
    agrees = digits <= _DIGITS_OF_A_FLOAT and (
        not digits or Decimal(text) in (Decimal(repr(number)), Decimal(f"{number:.{digits - 1}e}"))
    )
    if math.isfinite(number) and not agrees:
        message = Message(
            "The number {text} has more digits than can be stored here. Shorten it, or put it in quotes.",
            text=quoted(text),
        )
        raise Invalid(message, code="json")
    return number


def _fits_array(value: Any, item: Storage) -> bool:
    """Tell whether an array column can hold this value unchanged.

    PostgreSQL would split a text into its letters, and round or cut an item to fit.
    """
    if isinstance(value, list):
        nested = {isinstance(element, list) for element in value}
        return len(nested) < 2 and all(element is None or _fits_array(element, item) for element in value)
    if type(value) not in _ARRAY_ITEMS.get(item.kind, _TEXT_ITEMS)[0]:
        return False
    if isinstance(value, Decimal):
        return abs(value.adjusted()) < 1000 and (
            item.scale is None or len(plain_number(value).partition(".")[2]) <= item.scale
        )
    return item.length is None or len(value) <= item.length


def _array_text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_array_text, value))}]"
    if isinstance(value, Decimal | float):
        return plain_number(value)
    return json_text(value)


def _check_storable(value: Any, depth: int) -> None:
    """Refuse what Python reads as JSON and PostgreSQL does not."""
    if depth < 0:
        raise RecursionError
    if (isinstance(value, float) and not math.isfinite(value)) or (
        isinstance(value, str) and UNSTORABLE.search(value)
    ):
        raise ValueError
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_storable(item, depth - 1)
