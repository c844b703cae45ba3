"""Find what a tenant's uploads wrote under one id of a table, in their undo logs and their syncs' lists.

Several resources may write one table, and an order is written by the resource of its lines. So each write is
restated in the fields of the resource that was asked about, column by column.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, select

from importer.db import rows as row_store
from importer.db.tables import missing, uploads
from importer.errors import SetupError
from importer.privacy.checksums import Checksums, sealed_identity
from importer.privacy.sensitive import sensitive_fields, sensitive_id_positions
from importer.record_history import index
from importer.resources.binding import Binding
from importer.services import Services
from importer.sync import queries as sync_queries
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Target
from importer.undo import log as undo_logs
from importer.undo.log import LoggedUpdate, UndoLog
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload

DELETED = "deleted"


class Written(NamedTuple):
    """What a write stored, named by the fields of the resource that was asked about."""

    values: dict[str, Any]  # as the write left them
    before: dict[str, Any]  # of the fields that an update changed
    key: list[str]  # those of `values` by which the record can be recognised
    sensitive: set[str]  # to the resource that wrote them


class Write(NamedTuple):
    """One write to a record."""

    upload: Upload
    row: int | None
    outcome: str
    at: datetime
    undone: bool
    has_vanished: bool  # undo found that the record no longer existed
    written: Written


def writes_to(services: Services, target: Target, identity: Identity) -> list[Write]:
    """List the writes to any record that had this identity, newest first."""
    search = _Search(services, target, identity)
    writes = [*search.in_undo_logs(), *search.in_lists_of_missing()]
    return sorted(writes, key=lambda write: (write.at, write.upload.id), reverse=True)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Collect no garbage during the block. If another thread has paused that already, it also resumes it."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _place(column: Column[Any]) -> tuple[str, str]:
    """Name a column so that a model's and a reflected table's compare as equal."""
    return column.table.fullname, column.name


class _Search:
    """One search for an identity, among the uploads of the target's tenant."""

    def __init__(self, services: Services, target: Target, identity: Identity) -> None:
        self._services, self._target = services, target
        self._load_upload = cache(services.load_upload)
        self._forms = self._ways_to_write(identity)
        self._of_uploads: Sequence[ColumnElement[bool]] = (
            uploads.c.tenant == upload_queries.tenant_text(target.context.actor),
            uploads.c.resource.in_(list(filter(self._may_write_table, services.resources))),
            uploads.c.purged_at.is_(None),
        )

    def _ways_to_write(self, identity: Identity) -> list[list[Any]]:
        """List the forms that an identity has in a log: as Python or the database wrote it, or sealed."""
        snapshots = self._target.snapshots
        by_database, _ = snapshots.take([identity], (), whole=False, are_plain=True)
        forms: list[list[Any]] = undo_logs.as_stored(
            [snapshots.dump(Record(identity, {}), ()), *filter(None, by_database)]
        )
        if positions := sensitive_id_positions(self._target.binding):
            checksums = Checksums(self._services)
            forms += [
                sealed_identity(checksums, forms[0], identity, positions, name)
                for name in checksums.key_names
            ]
        return forms

    def _may_write_table(self, resource: str) -> bool:
        services = self._services
        try:
            binding = services.bindings(
                resource, services.host_context(resource, self._target.context.actor, {})
            )
        except SetupError:  # whoever uses that resource is told what is wrong with it
            return False
        return self._has_same_ids(binding) or bool(
            binding.parent and self._has_same_ids(binding.parent.binding)
        )

    def _binding_of(self, upload: Upload) -> Binding:
        """Bind an upload's resource for its sender or, if the host no longer knows them, for the reader."""
        try:
            return self._services.binding_for_upload(upload)
        except SetupError:
            return self._services.binding_for_upload(replace(upload, actor=self._target.context.actor))

    def _has_same_ids(self, binding: Binding) -> bool:
        """Say whether a binding knows its records by the same columns of the same table as the target."""
        columns = binding.shape and (
            binding.shape.primary_key or [binding.columns[name] for name in binding.key]
        )
        return list(map(_place, columns or ())) == list(map(_place, self._target.records.identity))

    def in_undo_logs(self) -> Iterator[Write]:
        connection = self._services.connection
        for undo_log_id, upload_id, at in list(index.candidates(connection, self._forms, *self._of_uploads)):
            upload = self._load_upload(upload_id)
            binding, at = self._binding_of(upload), at or upload.accepted_at or upload.created_at
            undo_log = self._read_own_entries(undo_log_id)
            if self._has_same_ids(binding):
                yield from self._in_log(upload, at, binding, undo_log)
            if binding.parent and undo_log.parents and self._has_same_ids(binding.parent.binding):
                yield from self._in_log(upload, at, binding.parent.binding, undo_log.parents)

    def _read_own_entries(self, undo_log_id: int) -> UndoLog:
        """Read a log, and keep only the entries that have the identity.

        A log has thousands of lists, which set off garbage collections that take several times as long as the
        reading. They form no cycles, and are freed before the collector runs again.
        """
        width = len(self._target.records.identity)
        with _collector_paused():
            undo_log = undo_logs.read(self._services.connection, undo_log_id)
            for log in filter(None, (undo_log, undo_log.parents)):
                log.created = [entry for entry in log.created if entry[1][:width] in self._forms]
                log.updated = [entry for entry in log.updated if entry[1][:width] in self._forms]
        return undo_log

    def _in_log(self, upload: Upload, at: datetime, binding: Binding, undo_log: UndoLog) -> Iterator[Write]:
        for outcome, entries in (("created", undo_log.created), ("updated", undo_log.updated)):
            for number, snapshot, *before in entries:
                update = LoggedUpdate(undo_log.fields, snapshot, dict(*before), False)
                undone = upload.status == "undone" and not self._was_kept(upload, undo_log, number)
                has_vanished = number in undo_log.vanished
                written = self._restated(binding, update)
                yield Write(upload, upload.file_row(number), outcome, at, undone, has_vanished, written)

    def _was_kept(self, upload: Upload, undo_log: UndoLog, number: int) -> bool:
        if undo_log.kept is not None:  # a log of parents
            return number in undo_log.kept
        return bool(row_store.kept_between(self._services.connection, upload.id, number, number))

    def in_lists_of_missing(self) -> Iterator[Write]:
        connection = self._services.connection
        syncs = connection.scalars(select(uploads.c.id).where(*self._of_uploads, uploads.c.retired > 0)).all()
        query = select(missing.c.upload_id, missing.c.number).where(
            missing.c.upload_id.in_(syncs),
            missing.c.identity.in_({sync_queries.identity_text(form) for form in self._forms}),
        )
        for upload_id, number in connection.execute(query).all() if syncs else ():
            upload = self._load_upload(upload_id)
            (record,) = sync_queries.numbered(connection, upload_id, [number])
            binding, at = self._binding_of(upload), upload.accepted_at or upload.created_at
            if record.written and self._has_same_ids(binding):
                undone = record.outcome == sync_queries.REINSTATED
                restated = self._restated(binding, record.written)
                row = record.removed_by and upload.file_row(record.removed_by)
                outcome = DELETED if upload.deletes else sync_queries.RETIRED
                yield Write(upload, row, outcome, at, undone, False, restated)

    def _restated(self, binding: Binding, update: LoggedUpdate) -> Written:
        """Restate what another binding logged in the fields of the target's own binding."""
        own, snapshots = self._target.binding, self._target.snapshots
        by_place = {_place(own.columns[name]): name for name in own.stored_fields if name in own.columns}
        names = {
            name: by_place[place]
            for name, column in binding.columns.items()
            if (place := _place(column)) in by_place
        }
        if binding.resource.name == own.resource.name:  # custom fields and many-to-many links have no column
            names |= {name: name for name in own.stored_fields if name not in own.columns}
        values = snapshots.load(update.snapshot, [names.get(name, "") for name in update.fields]).values
        before = {
            names[name]: snapshots.codecs[names[name]].load(old)
            for name, old in update.before.items()
            if name in names
        }
        keys = ([name for name in key if name in values] for key in (own.key, map(names.get, binding.key)))
        return Written(
            values,
            before,
            next(filter(None, keys), []),
            {names[name] for name in sensitive_fields(binding) if name in names},
        )
