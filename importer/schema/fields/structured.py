"""UUIDs and JSON."""

import json
import math
import re
import uuid
from typing import Any

from importer.errors import Invalid
from importer.schema.fields.base import Field
from importer.schema.fields.storage import Storage
from importer.schema.fields.strings import UNSTORABLE, quoted

_UUID = re.compile(r"(?:urn:uuid:)?\{?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?")
_DEEPEST = 100


class Uuid(Field):
    _kinds = ("uuid",)

    def parse(self, text: str) -> Any:
        if not _UUID.fullmatch(text.lower()):
            raise Invalid(
                f"{quoted(text)} is not a UUID. It needs 32 digits and letters a to f.", code="uuid"
            )
        return uuid.UUID(text.lower())

    def describe(self) -> str:
        return "A UUID, such as 123e4567-e89b-12d3-a456-426614174000"

    def _fit(self, storage: Storage) -> None:
        self._as_text = storage.binds is str


class Json(Field):
    _kinds = ("json",)

    def parse(self, text: str) -> Any:
        try:
            value = json.loads(text)
            _check(value, _DEEPEST)
        except (ValueError, RecursionError):
            raise Invalid(
                f'{quoted(text)} is not JSON that can be stored. Write it like {{"size": 4}}.', code="json"
            ) from None
        return json.dumps(value, ensure_ascii=False) if self._as_text else value

    def format(self, value: Any) -> str:
        if value is None or (self._as_text and isinstance(value, str)):
            return super().format(value)
        return json.dumps(value, ensure_ascii=False)

    def describe(self) -> str:
        return 'JSON, such as {"size": 4}'

    def key_text(self, value: Any) -> str:
        return "" if value is None else json.dumps(value, sort_keys=True)

    def same(self, stored: Any, value: Any) -> bool:
        # To Python, true equals 1.
        return self.key_text(stored) == self.key_text(value)


def _check(value: Any, depth: int) -> None:
    """Refuse what Python reads as JSON and PostgreSQL does not."""
    if (
        depth < 0
        or (isinstance(value, float) and not math.isfinite(value))
        or (isinstance(value, str) and UNSTORABLE.search(value))
    ):
        raise ValueError
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(item, depth - 1)
