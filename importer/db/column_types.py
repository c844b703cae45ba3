"""Define the column types of Importer's own tables, and how a translatable message is stored in them."""

import codecs
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy import JSON, CursorResult, DateTime, Dialect, TypeDecorator

from importer.db.backends.stored_values import Processor
from importer.i18n.messages import Message, restore_message, wording_of

UNREADABLE = object()  # what a document that is not JSON reads as
Text = TypeVar("Text", bound=str | None)

_compact_json = json.JSONEncoder(separators=(",", ":")).encode
_encodings: WeakKeyDictionary[sa.Dialect, str] = WeakKeyDictionary()


class Moment(TypeDecorator[datetime]):
    """An instant, stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Document(TypeDecorator[Any]):
    """JSON in which a Message keeps its id and parameters."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if isinstance(value, Message):
            return {"text": value[:], "$wording": wording_of(value)}
        if isinstance(value, dict):
            return {name: self.process_bind_param(item, dialect) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.process_bind_param(item, dialect) for item in value]
        return value

    def result_processor(self, dialect: Dialect, coltype: Any) -> Any:
        parse = self.impl_instance.result_processor(dialect, coltype) or (lambda parsed: parsed)

        def read(stored: Any) -> Any:
            try:
                return _with_messages(parse(stored))
            except (ValueError, LookupError, TypeError):
                return UNREADABLE

        return read


def _with_messages(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_messages(item) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("$wording"), dict):
        return restore_message(value["text"], value["$wording"])
    return {name: _with_messages(item) for name, item in value.items()}


def new_id(inserted: CursorResult[Any]) -> int:
    """Return the id that an INSERT generated."""
    assert inserted.inserted_primary_key is not None
    return int(inserted.inserted_primary_key[0])


def storable(text: str) -> str:
    """Replace characters that cannot be stored: NUL on PostgreSQL, and half a surrogate pair anywhere."""
    return text.replace("\0", "␀").encode(errors="replace").decode()


def dump_message(text: str | None) -> tuple[str | None, str | None]:
    """Split a message into the values for a text column and for the wording column beside it."""
    return text and storable(text), dump_wording(text)


def dump_wording(text: str | None) -> str | None:
    return _compact_json(wording) if (wording := wording_of(text)) else None


def load_message(text: str, wording: str | None) -> str:
    """Rebuild a message that `dump_message` split."""
    return restore_message(text, json.loads(wording)) if wording else text


def note_encoding(dialect: sa.Dialect, encoding: str) -> None:
    """Remember that the database uses an encoding which lacks some characters."""
    _encodings[dialect] = encoding


def encoding_of(dialect: sa.Dialect) -> str | None:
    """Return Python's name for the database's encoding, or None if the database holds all of Unicode."""
    return _encodings.get(dialect)


def _as_json_escape(error: Any) -> tuple[str, int]:
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("importer.json", _as_json_escape)


class OwnText(sa.TypeDecorator[str]):
    """Text in our own tables. It quotes cells, so it must fit a database that lacks some of Unicode.

    A character that the database lacks is stored as a JSON escape, so a JSON document comes back whole.
    """

    impl = sa.Text
    cache_ok = True
    travels_as_json = True

    def bind_processor(self, dialect: sa.Dialect) -> Processor | None:
        if encoding := encoding_of(dialect):
            return lambda text: text and text.encode(encoding, "importer.json").decode(encoding)
        return None


def as_own_texts(dialect: sa.Dialect, texts: Sequence[Text]) -> Sequence[Text]:
    """Return texts as an `OwnText` column would give them back, for a copy that is kept in a block."""
    process = OwnText().bind_processor(dialect)
    return list(map(process, texts)) if process else texts
