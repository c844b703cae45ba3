"""Text in our own tables. It quotes cells, so it must fit a database that does not hold all of Unicode."""

import codecs
import json
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from importer.store.backends.stored import Processor

_encodings: WeakKeyDictionary[sa.Dialect, str] = WeakKeyDictionary()


def note_encoding(dialect: sa.Dialect, encoding: str) -> None:
    _encodings[dialect] = encoding


def encoding_of(dialect: sa.Dialect) -> str | None:
    """Python's name for the database's encoding, if that lacks some characters."""
    return _encodings.get(dialect)


def _as_json_escape(error: Any) -> tuple[str, int]:
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("importer.json", _as_json_escape)


class OwnText(sa.TypeDecorator[str]):
    """A character that the database lacks is stored as JSON escapes it, so a document comes back whole."""

    impl = sa.Text
    cache_ok = True
    travels_as_json = True

    def bind_processor(self, dialect: sa.Dialect) -> Processor | None:
        if encoding := encoding_of(dialect):
            return lambda text: text and text.encode(encoding, "importer.json").decode(encoding)
        return None
