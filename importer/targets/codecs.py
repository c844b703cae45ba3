"""Convert a column's values to JSON and back, for Review's old values and for undo."""

import base64
import json
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import orjson
import sqlalchemy as sa

from importer.db.backends.stored_values import Stored

Convert = Callable[[Any], Any]

_STORED = "$stored"

# These types need no dumper, because they are written as text when the JSON is serialised.
_LOADERS: dict[type, Convert] = {
    Decimal: lambda text: Decimal(str(text)),
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
    UUID: UUID,
}


class Codec(NamedTuple):
    """Converts one column's values to JSON and back. Without a function, values pass through unchanged."""

    dumper: Convert | None = None
    loader: Convert | None = None

    def dump(self, value: Any) -> Any:
        if type(value) is Stored:
            raw = {"hex": value.raw.hex()} if isinstance(value.raw, bytes) else value.raw
            # As text, since orjson takes neither a long integer nor an infinity.
            return {_STORED: json.dumps([raw, self.dump(value.value)], default=str)}
        return self.dumper(value) if self.dumper and value is not None else value

    def dump_repeatably(self, value: Any) -> Any:
        """Dump a value for a checksum. A cipher may store one value differently each time, so avoid that."""
        dumped = self.dump(value)
        return dumped if self.dumper is None or dumped == self.dump(value) else str(value)

    def dump_all(self, values: Sequence[Any]) -> Sequence[Any]:
        return list(map(self.dump, values)) if self.dumper or Stored in set(map(type, values)) else values

    def load_all(self, dumped: Sequence[Any]) -> Sequence[Any]:
        return list(map(self.load, dumped)) if self.loader or dict in set(map(type, dumped)) else dumped

    def load(self, dumped: Any) -> Any:
        if type(dumped) is dict and _STORED in dumped:
            raw, value = json.loads(dumped[_STORED])
            return Stored(bytes.fromhex(raw["hex"]) if type(raw) is dict else raw, self.load(value))
        try:
            return self.loader(dumped) if self.loader and dumped is not None else dumped
        except (ValueError, LookupError):  # the database wrote this JSON, or an enum has lost a member since
            return Stored(dumped)


def dump_tuples(codecs: Sequence[Codec], tuples: Iterable[tuple[Any, ...]]) -> list[str]:
    """Write each tuple, such as a record's primary key, as JSON. There is a codec for each position."""
    dumped = zip(*map(Codec.dump_all, codecs, zip(*tuples, strict=True)), strict=True)
    return [orjson.dumps(values, str).decode() for values in dumped]


def load_tuples(codecs: Sequence[Codec], texts: Iterable[str]) -> list[tuple[Any, ...]]:
    """Read the results of `dump_tuples`."""
    columns = zip(*orjson.loads(f"[{','.join(texts)}]"), strict=True)
    return list(zip(*map(Codec.load_all, codecs, columns), strict=True))


def codec_for(kind: sa.types.TypeEngine[Any], dialect: sa.Dialect) -> Codec:
    """Choose the codec for a column type."""
    if isinstance(kind, sa.Interval):
        return Codec(timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds))
    if isinstance(kind, sa.TypeDecorator):
        return _decorated(kind, dialect)
    if isinstance(kind, sa.Enum) and (members := kind.enum_class):
        return Codec(lambda member: getattr(member, "name", member), lambda name: members[name])
    try:
        python_type = kind.python_type
    except NotImplementedError:
        return Codec()
    if python_type is bytes:
        return Codec(lambda raw: base64.b64encode(raw).decode(), base64.b64decode)
    return Codec(None, _LOADERS.get(python_type))


def _decorated(kind: sa.TypeDecorator[Any], dialect: sa.Dialect) -> Codec:
    """Make a codec that dumps what a TypeDecorator would store, so encrypted values stay encrypted."""
    inner = codec_for(kind.load_dialect_impl(dialect), dialect)

    def through(method: str, value: Any) -> Any:
        try:
            return getattr(kind, method)(value, dialect)
        except NotImplementedError:
            return value

    return Codec(
        lambda value: inner.dump(through("process_bind_param", value)),
        lambda dumped: through("process_result_value", inner.load(dumped)),
    )


def list_codec(item: Codec) -> Codec:
    return Codec(lambda ids: [item.dump(id) for id in ids], lambda ids: [item.load(id) for id in ids])
