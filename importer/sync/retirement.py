"""Work out what one upload writes to records that its file lacks, and to those that return."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.db.backends.stored_values import Stored, plain
from importer.resources.scope import as_type_of, default_maker
from importer.sync.declaration import Missing
from importer.targets.errors import host_code
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Target, Values
from importer.targets.unmapped_columns import checksum_of
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload


class Retirement:
    """A resource's `missing` declaration, applied to the target of one upload."""

    def __init__(self, target: Target, missing: Missing) -> None:
        self._target = target
        self._missing = missing
        self.deletes, self.within = missing.delete, missing.within
        self.fields = list({**missing.set, **missing.restore})

    def is_retired(self, stored: Values) -> bool:
        return not self.deletes and all(
            self._has_value(name, stored[name], value) for name, value in self._missing.set.items()
        )

    def _has_value(self, name: str, stored: Any, value: Any) -> bool:
        if callable(value):  # a function, such as today's date: any value that it may once have given counts
            return stored is not None
        return type(plain(stored)) is not Stored and self._target.binding.field(name).same(
            plain(stored), value
        )

    def retiring_values(self, stored: Values) -> Values:
        """Return the values that retire this record."""
        return self._evaluate(self._missing.set, stored)

    def restoring_values(self, stored: Values) -> Values:
        """Return the values that restore a record which the file lists, or none if it is not retired."""
        if not self.is_retired(stored):
            return {}
        changes = {
            name: value
            for name, value in self._missing.restore.items()
            if callable(value) or not self._has_value(name, stored[name], value)
        }
        return self._evaluate(changes, stored)

    def _evaluate(self, declared: Mapping[str, Any], stored: Values) -> Values:
        """Turn declared constants and functions into values of their columns' types."""
        columns, context = self._target.binding.columns, self._target.context
        values = {name: plain(value) for name, value in stored.items()}
        with host_code():
            return {
                name: as_type_of(columns[name], default_maker(value, context)(values))
                for name, value in declared.items()
            }

    def read_whole(self, identities: Sequence[Identity], *, lock: bool = False) -> list[list[Record]]:
        """Read records as `digest` needs them: with every field, and the text of every other column."""
        fields = self._target.binding.stored_fields
        texts = [other.text for other in self._target.unmapped_columns.not_filled_by(fields).values()]
        return self._target.records.by_identity(identities, fields, texts, lock)

    def digest(self, record: Record) -> int:
        """Return a checksum of a whole record, by which a change since Review is noticed."""
        snapshot = self._target.snapshots.dump(record, self._target.binding.stored_fields, repeatably=True)
        return (checksum_of(orjson.dumps(snapshot, default=str).decode()) or 0) >> 1


def corrects_a_sync(connection: Connection, upload: Upload) -> bool:
    """Follow corrections of corrections back to the first file, and say whether that was a sync.

    If so, the corrected rows restore their retired records, as they would have done in the sync.
    """
    current: Upload | None = upload
    while current and current.parent_id is not None and not current.choices.sync:
        current = upload_queries.find(connection, current.parent_id)
    return bool(current and current.choices.sync)
