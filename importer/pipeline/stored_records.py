"""Read the stored record that a row matches, as the host's `transform` and `check` receive it."""

import copy
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import orjson

from importer.db.backends.stored_values import Stored
from importer.pipeline.match import match_rows, validated_values
from importer.resources.resource import Row
from importer.targets.records import Record
from importer.targets.target import Values
from importer.uploads.context import UploadContext


def stored_for(ctx: UploadContext, rows: Sequence[Row]) -> dict[Row, Values]:
    """Find each row's record by its key, and return its fields. A row with none, or several, is left out."""
    if not (rows and ctx.target and ctx.binding.key_fields):
        return {}
    copies = list(map(copy.copy, rows))  # matching may add problems, and the transform may yet mend a key
    matches = match_rows(ctx, copies, validated_values(ctx, rows), _fields(ctx)).records
    return {
        rows[position]: _values_of(ctx, records[0])
        for position, records in matches.items()
        if len(records) == 1
    }


class StoredRecords:
    """The fields of the records that a batch has matched. All are read when the first is asked for."""

    def __init__(
        self, ctx: UploadContext, matches: Mapping[int, Sequence[Record]], *, lock: bool = False
    ) -> None:
        self._ctx, self._matches, self._lock = ctx, matches, lock
        self.given: dict[int, Values] = {}  # by position: the records that have been asked for

    @cached_property
    def _by_position(self) -> dict[int, Values]:
        assert self._ctx.target is not None
        identities = [records[0].identity for records in self._matches.values()]
        found = self._ctx.target.records.by_identity(identities, _fields(self._ctx), lock=self._lock)
        return {
            position: _values_of(self._ctx, records[0])
            for position, records in zip(self._matches, found, strict=True)
            if records
        }

    def get(self, position: int) -> Values | None:
        """Return a copy of the fields of one row's record, or None if it has no record."""
        if position not in self._matches or (values := self._by_position.get(position)) is None:
            return None
        self.given[position] = values
        return copy.deepcopy(values)


def checksum_of(ctx: UploadContext, stored: Values | None) -> int:
    """Return a checksum of a record's fields that is the same in every process."""
    assert ctx.target is not None
    codecs = ctx.target.snapshots.codecs
    dumped = [codecs[name].dump_repeatably(value) for name, value in (stored or {}).items()]
    return zlib.crc32(orjson.dumps(dumped, str))


def _fields(ctx: UploadContext) -> list[str]:
    return [name for name in ctx.binding.fields if name not in ctx.binding.not_stored]


def _values_of(ctx: UploadContext, record: Record) -> dict[str, Any]:
    values = ((name, record.values[name]) for name in _fields(ctx))
    return {name: value.value if type(value) is Stored else value for name, value in values}
