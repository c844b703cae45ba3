"""List the imports that wrote one record, with what each changed.

The entries come from the undo logs, and from the lists of records that syncs retired. So they last exactly as
long as their uploads' rows, and erasing or scrubbing those leaves nothing behind here.

An id is no proof of identity: a database may give a deleted record's id to a new one. So the walk back in
time ends at the import that created the record, at one that deleted it, or at an entry with another key.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Integer, select
from sqlalchemy.exc import DataError

from importer.db.backends.stored_values import Stored, same_stored_value, underlying_type
from importer.db.documents import UnreadableDocument
from importer.db.tables import uploads
from importer.errors import Refused
from importer.i18n.messages import Message
from importer.privacy.checksums import Checksums, canonical, checksum_in
from importer.privacy.masks import MASK
from importer.record_history.writes import DELETED, Write, writes_to
from importer.resources import permissions
from importer.resources.context import Actor, current_import_as
from importer.review.export import records_context
from importer.services import Services
from importer.source_ids.lookups import related_records
from importer.targets.codecs import codec_for
from importer.targets.json_columns import stored_text
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Target
from importer.text import UNSTORABLE
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload


@dataclass
class Entry:
    """One import's write to a record."""

    upload: Upload
    row: int | None  # in the file; None for a record that a sync found missing
    outcome: str
    at: datetime
    undone: bool
    changes: dict[str, tuple[str, str]]  # by field: the old and the new text

    def as_json(self) -> dict[str, Any]:
        return {
            "upload_id": self.upload.id,
            "row": self.row,
            "outcome": self.outcome,
            "at": self.at.isoformat(),
            "actor": self.upload.owner_name,
            "changes": {name: {"old": old, "new": new} for name, (old, new) in self.changes.items()},
            "undone": self.undone,
        }


@dataclass
class History:
    """A record's entries, newest first."""

    title: str  # the record's key, as the actor may see it
    entries: list[Entry]


def history_of(
    services: Services,
    resource: str,
    record_id: Any,
    actor: Actor,
    param_texts: Mapping[str, str],
    visible: ColumnElement[bool],
) -> History | None:
    """Return a record's history as an actor may see it, or None if their scope has no such record.

    `visible` selects the uploads to list. Raise Refused if a parameter that the scope needs is wrong.
    """
    binding = services.binding_for_actor(resource, actor)
    if binding.shape is None or not (binding.shape.primary_key or binding.key):
        label = binding.resource.label
        raise Refused(Message("{label} has no history, because its records have no ids.", label=label))
    context = records_context(services, binding, actor, param_texts)
    with current_import_as(context), services.around_step(context):
        target = Target(binding, binding.shape, context)
        if (record := _find(target, record_id)) is None:
            return None
        walk = _Walk(services, target, record)
        title = ", ".join(walk.text(name, record.values[name]) for name in binding.key)
        entries = list(walk.entries())
    listed = select(uploads.c.id).where(
        upload_queries.with_id({entry.upload.id for entry in entries}), visible
    )
    visible_ids = set(services.connection.scalars(listed))
    return History(title, [entry for entry in entries if entry.upload.id in visible_ids])


def _find(target: Target, record_id: Any) -> Record | None:
    """Read the record with this id. An id that the table's key cannot hold names no record."""
    try:
        identity = _parse_id(target, record_id)
    except (ValueError, TypeError, ArithmeticError):
        return None
    try:
        (matches,) = target.records.by_identity([identity], target.binding.stored_fields)
    except DataError:
        target.context.session.rollback()
        return None
    return matches[0] if len(matches) == 1 else None


def _parse_id(target: Target, record_id: Any) -> Identity:
    """Read an id as Python, JSON or a URL gives it. As text, an id of several columns is a JSON list."""
    columns, dialect, identity = target.records.identity, target.backend.dialect, []
    several = orjson.loads(record_id) if len(columns) > 1 and isinstance(record_id, str) else record_id
    for column, part in zip(columns, several if len(columns) > 1 else [record_id], strict=True):
        kind, text = underlying_type(column.type, dialect), str(part)
        value: Any = int(text) if isinstance(kind, Integer) else codec_for(kind, dialect).load(text)
        if type(value) is Stored or UNSTORABLE.search(text) or (type(value) is int and abs(value) >= 2**63):
            raise ValueError(text)
        identity.append(None if part is None else value)
    return tuple(identity)


class _Walk:
    """Walks back through the writes to one id, for as long as they are writes to the same record."""

    def __init__(self, services: Services, target: Target, record: Record) -> None:
        self._services, self._target, self._binding = services, target, target.binding
        self._identity = record.identity
        self._values = dict(record.values)  # as they were just after the write in hand, as far as is known
        self._reveals = permissions.can(target.context.actor, "reveal", self._binding.resource)
        self._related = {
            name: related_records(relation, target.context, services.secret_keys)
            for name, relation in self._binding.relations.items()
        }

    def entries(self) -> Iterator[Entry]:
        for write in writes_to(self._services, self._target, self._identity):
            values = {name: self._unsealed(name, value) for name, value in write.written.values.items()}
            is_gone = write.outcome == ("created" if write.undone else DELETED) or write.has_vanished
            if is_gone or not self._is_same_record(write, values):
                return
            yield Entry(
                write.upload, write.row, write.outcome, write.at, write.undone, self._changes(write, values)
            )
            if write.outcome == "created":
                return
            self._values |= write.written.before

    def _unsealed(self, name: str, value: Any) -> Any:
        """Return the record's own value in place of a checksum that it still has."""
        if checksum := checksum_in(value):
            text = canonical(self._values[name], self._target.snapshots.codecs[name])
            with suppress(UnreadableDocument):  # it was made with a key that the app no longer has
                return self._values[name] if Checksums(self._services).matches(checksum, text) else value
        return value

    def _is_same_record(self, write: Write, values: dict[str, Any]) -> bool:
        """Compare the key. Without one, compare all that was written, if the table may reuse an id."""
        names = write.written.key or (
            list(values) if self._target.backend.reuses_ids(self._target.shape.table) else []
        )
        return all(same_stored_value(self._values[name], values[name]) for name in names)

    def _changes(self, write: Write, values: dict[str, Any]) -> dict[str, tuple[str, str]]:
        def text(name: str, value: Any) -> str:
            return self.text(name, value, name in write.written.sensitive)

        if write.outcome == "created":
            return {name: ("", text(name, new)) for name, new in values.items() if new is not None}
        before = write.written.before
        return {name: (text(name, old), text(name, values.get(name))) for name, old in before.items()}

    def text(self, name: str, value: Any, is_sensitive: bool = False) -> str:
        """Write a field's value as a cell would hold it, or as a mask."""
        field = self._binding.field(name)
        if checksum_in(value) or ((is_sensitive or field.sensitive) and not self._reveals):
            return MASK
        return self._related[name].display([value])[0] if name in self._related else stored_text(field, value)
