"""Read and write custom fields, which are keys of a JSON column. The column's other keys never change."""

import copy
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

from sqlalchemy import ClauseElement, Column, Text, TextClause, TypeDecorator, cast, literal_column, select

from importer.db.backends.stored_values import Stored, plain
from importer.fields import Field, Json, List
from importer.fields.structured import from_json, to_json
from importer.i18n.messages import Message
from importer.resources.binding import Binding
from importer.resources.context import current_import
from importer.resources.table_shape import has_default
from importer.targets.codecs import Codec
from importer.targets.errors import RowRefused, host_code
from importer.targets.scoped import format_stored

Values = Mapping[str, Any]

_MANY_DIGITS = re.compile(r"[0-9.]{17}")


def null_document_key(column: Column[Any]) -> str:
    """Name the entry in a record's values that says this column is NULL, so undo can restore the NULL."""
    return f"${column.name}"


def stored_text(field: Field, value: Any) -> str:
    """Write a stored value as a cell, with every digit of a JSON number that a float would round."""
    if type(value) is Stored and isinstance(value.raw, str) and isinstance(field, Json | List):
        if value.raw == "null" and isinstance(field, List):  # as a cell, it would be a list of that word
            return ""
        if _MANY_DIGITS.search(value.raw):
            with suppress(ValueError):  # SQLite lets in any text
                if _has_long_number(exact := _parse_json(value.raw)):
                    return _json_text(exact)
    return format_stored(field, value)


class JsonColumns:
    """The JSON columns that hold a resource's custom fields.

    A key is read as a `Stored`, whose raw form is the key's JSON.
    """

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._custom = binding.custom

    def columns(self, names: Iterable[str]) -> list[Column[Any]]:
        """List the JSON columns that hold any of these fields."""
        return list(dict.fromkeys(self._custom[name].column for name in names if name in self._custom))

    @property
    def codecs(self) -> dict[str, Codec]:
        fields = {name: self._binding.field(name) for name in self._custom}
        by_field = {
            name: Codec(partial(to_json, field), partial(from_json, field)) for name, field in fields.items()
        }
        return by_field | {null_document_key(column): Codec() for column in self.columns(self._custom)}

    def read(self, column: Column[Any], stored: Any, names: Iterable[str]) -> dict[str, Any]:
        """Return the values of the named fields that this column holds, given its stored document."""
        values: dict[str, Any] = {null_document_key(column): None} if stored is None else {}
        document = plain(stored) if isinstance(plain(stored), Mapping) else {}
        exact = _exact_document(column, stored) if document else {}
        for name in names:
            if name in self._custom and (place := self._custom[name]).column is column:
                values[name] = self._read_key(name, document.get(place.key), exact.get(place.key))
        return values

    def _read_key(self, name: str, value: Any, exact: Any) -> Stored | None:
        if value is None:
            return None
        field = self._binding.field(name)
        if isinstance(value, str) and not value.strip() and not isinstance(field, Json):
            return Stored(_json_text(exact), "")  # which equals a blank cell
        is_long = isinstance(exact, Decimal) and not isinstance(field, Json)
        return Stored(_json_text(exact), from_json(field, exact if is_long else value))

    def created(self, column: Column[Any], starts: Sequence[Any], rows: Sequence[Values]) -> list[Any]:
        """Build new records' documents.

        Each starts from the resource's default in `starts`, or the column's.
        """
        blank: Any = None if column.nullable or has_default(column) else {}
        names = [name for name, place in self._custom.items() if place.column is column]
        documents = []
        for start, row in zip(starts, rows, strict=True):
            if filled := {name: row[name] for name in names if row.get(name) is not None}:
                start = plain(self.written(column, _default_of(column) if start is None else start, filled))
            documents.append(copy.copy(blank) if start is None else start)
        return documents

    def written(self, column: Column[Any], stored: Any, values: Values) -> Any:
        """Return the stored document with these values written into it. None removes a key."""
        document = _exact_document(column, stored)
        if not isinstance(document, dict):
            raise RowRefused(
                Message(
                    "This record's {column} is not a JSON object, so no field can go into it.",
                    column=column.name.replace("_", " "),
                )
            )
        was_sorted = list(document) == sorted(document)
        for name, value in values.items():
            if name in self._custom and (place := self._custom[name]).column is column:
                if value is None:
                    document.pop(place.key, None)
                elif type(value) is Stored:
                    document[place.key] = _parse_json(value.raw)
                else:
                    document[place.key] = to_json(self._binding.field(name), value)
        if not document and null_document_key(column) in values:
            return None
        if was_sorted:  # so that a key which is taken out and put back leaves the same text
            document = dict(sorted(document.items()))
        if not _has_long_number(document):
            return document
        text = _json_text(document)
        return json.loads(text) if isinstance(column.type, TypeDecorator) else Stored(text, json.loads(text))


def _default_of(column: Column[Any]) -> Any:
    """Work out the document that the column's default would give a new record."""
    default: Any = column.default
    if default is not None and (default.is_scalar or default.is_callable):
        with host_code():
            return default.arg(None) if default.is_callable else default.arg
    sql: Any = getattr(column.server_default, "arg", "")
    if isinstance(sql, str) and sql.startswith("{"):
        return json.loads(sql)
    if isinstance(sql, ClauseElement) and re.search(r"\w\(", re.sub(r"'[^']*'", "", str(sql))):
        return _evaluate_default(sql)
    match = re.search(r"'(\{.*\})\\?'", getattr(sql, "text", ""), re.DOTALL)
    for text in (match[1].replace("''", "'"), re.sub(r"\\+(.)", r"\1", match[1])) if match else ():
        with suppress(ValueError):  # the second text undoes MySQL's escaping
            return json.loads(text)
    return None


def _evaluate_default(default: Any) -> Any:
    """Ask the database for a default that calls a function, anew for each record as an INSERT would."""
    context = current_import()
    assert context is not None
    expression = literal_column(str(default)) if isinstance(default, TextClause) else default
    text = context.session.scalar(select(cast(expression, Text)))
    return None if text is None else json.loads(text)


def _exact_document(column: Column[Any], stored: Any) -> Any:
    """Return a copy of a stored document, with a Decimal for each number that a float would round."""
    if type(stored) is Stored and isinstance(stored.raw, str) and not isinstance(column.type, TypeDecorator):
        try:
            document = _parse_json(stored.raw)
        except ValueError:  # SQLite lets in any text
            return stored
        return {} if document is None else document
    document = stored.value if type(stored) is Stored and stored.raw == "null" else plain(stored)
    return {} if document is None else dict(document) if isinstance(document, Mapping) else document


def _parse_json(text: str) -> Any:
    return json.loads(text, parse_float=_parse_number)


def _parse_number(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def _has_long_number(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_long_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Decimal)


def _json_text(value: Any) -> str:
    """Serialise JSON, keeping every digit of a Decimal."""
    if not _has_long_number(value):
        return json.dumps(value, default=str)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_json_text(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_json_text, value))}]" if isinstance(value, list) else str(value)
