"""Custom fields: keys of a JSON column, whose other keys are never ours to change."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from sqlalchemy import Column, TypeDecorator

from importer.messages import Message
from importer.schema.binding import Binding
from importer.schema.fields.in_json import from_json, to_json
from importer.store.backends.stored import Stored, plain
from importer.targets.codecs import Codec
from importer.targets.faults import RowRefused

Values = Mapping[str, Any]


def null_mark(column: Column[Any]) -> str:
    """Stands among a record's values while it has no document, so that undo can leave it with none."""
    return f"${column.name}"


class Documents:
    """A key is read as a Stored, whose raw form is its JSON."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._custom = binding.custom

    def columns(self, names: Iterable[str]) -> list[Column[Any]]:
        return list(dict.fromkeys(self._custom[name].column for name in names if name in self._custom))

    @property
    def codecs(self) -> dict[str, Codec]:
        fields = {name: self._binding.field(name) for name in self._custom}
        own = {name: Codec(partial(to_json, each), partial(from_json, each)) for name, each in fields.items()}
        return own | {null_mark(column): Codec() for column in self.columns(self._custom)}

    def read(self, column: Column[Any], stored: Any, names: Iterable[str]) -> dict[str, Any]:
        """The values of those of the fields that are kept in this column."""
        values: dict[str, Any] = {null_mark(column): None} if stored is None else {}
        document = plain(stored) if isinstance(plain(stored), Mapping) else {}
        exact = _exact(column, stored) if document else {}
        for name in names:
            if name in self._custom and (place := self._custom[name]).column is column:
                held = document.get(place.key)
                values[name] = (
                    held
                    if held is None
                    else Stored(_text(exact[place.key]), from_json(self._binding.field(name), held))
                )
        return values

    def written(self, column: Column[Any], stored: Any, values: Values) -> Any:
        """The document with these values in it. None takes a key out."""
        document = _exact(column, stored)
        if not isinstance(document, dict):
            raise RowRefused(
                Message(
                    "This record's {column} is not a JSON object, so no field can go into it.",
                    column=column.name.replace("_", " "),
                )
            )
        for name, value in values.items():
            if name in self._custom and (place := self._custom[name]).column is column:
                if value is None:
                    document.pop(place.key, None)
                elif type(value) is Stored:
                    document[place.key] = _parsed(value.raw)
                else:
                    document[place.key] = to_json(self._binding.field(name), value)
        if not document and null_mark(column) in values:
            return None
        if not _has_long_number(document):
            return document
        text = _text(document)
        return json.loads(text) if isinstance(column.type, TypeDecorator) else Stored(text, json.loads(text))


def _exact(column: Column[Any], stored: Any) -> Any:
    """A copy in which a number that a float would round is a Decimal."""
    if type(stored) is Stored and isinstance(stored.raw, str) and not isinstance(column.type, TypeDecorator):
        try:
            document = _parsed(stored.raw)
        except ValueError:  # SQLite lets in any text
            return stored
        return {} if document is None else document
    document = plain(stored)
    return {} if document is None else dict(document) if isinstance(document, Mapping) else document


def _parsed(text: str) -> Any:
    return json.loads(text, parse_float=_number)


def _number(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def _has_long_number(held: Any) -> bool:
    if isinstance(held, dict | list):
        return any(map(_has_long_number, held.values() if isinstance(held, dict) else held))
    return isinstance(held, Decimal)


def _text(held: Any) -> str:
    if not _has_long_number(held):
        return json.dumps(held, default=str)
    if isinstance(held, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_text(each)}" for key, each in held.items()) + "}"
    return f"[{', '.join(map(_text, held))}]" if isinstance(held, list) else str(held)
