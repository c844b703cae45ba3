"""Make the links that `lookups.resolve` postponed, because they named a later row of the file.

A batch that postpones links adds a link chunk in its own transaction. The chunk runs once the rows are in.
"""

from collections.abc import Sequence
from typing import TypedDict, cast

from sqlalchemy import null

from importer.db import rows as row_store
from importer.db.backends.stored_values import plain, same_stored_value
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.trees import PARENT_NOT_IMPORTED
from importer.pipeline.convert import unresolved_in
from importer.pipeline.savepoints import write_isolating_failures
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.targets.target import Target, Values
from importer.targets.write_checks import written_in_scope
from importer.undo import log as undo_logs
from importer.undo.log import LinkEntry, UndoLog
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import IMPORTING
from importer.uploads.upload import MOST_NOTICES
from importer.worker import chunks
from importer.worker.leases import ClaimLost
from importer.worker.session import WorkerSession

_GONE = Message("Its record was deleted before the row that it names was imported.")
_EDITED = Message(
    "Somebody else set that before the row that it names was imported, and it was not overwritten."
)


class LinkTask(TypedDict):
    """The stored `task` of a link chunk."""

    undo_log: int  # the id of the log whose `links` are to be made


def run_link_chunk(worker: WorkerSession) -> None:
    """Run a link chunk. A row whose link cannot be made stays imported, and gets a notice."""
    ctx, claim = worker.ctx, worker.claim
    task = cast(LinkTask, claim.task)
    with worker.transaction() as connection:
        failures = link_rows(ctx, task["undo_log"])
        row_store.set_errors(connection, claim.upload_id, failures)
        if ctx.resource.after_commit:
            chunks.add(
                connection, claim.upload_id, "announce", [(claim.first_row, claim.last_row, claim.task)]
            )
        chunks.close(connection, claim)
        upload = upload_queries.find(
            connection, claim.upload_id, upload_queries.in_status(*IMPORTING), lock=True
        )
        if upload is None:
            raise ClaimLost
        notices = [
            Message("Row {number}: {reason}", number=upload.file_row(number), reason=reason)
            for number, reason in sorted(failures.items())
        ]
        upload_queries.change(connection, upload.id, notices=[*upload.notices, *notices][:MOST_NOTICES])


def link_rows(ctx: UploadContext, undo_log_id: int) -> dict[int, str]:
    """Make the postponed links of one undo log, and return the reasons for those that failed, by row."""
    undo_log = undo_logs.read(ctx.connection, undo_log_id)
    if not undo_log.links or ctx.target is None:
        return {}
    failures: dict[int, str] = {}
    outside = set(undo_log.outside)
    with ctx.calling_host():
        for target, is_outside in ((ctx.target, False), (ctx.target.without_filters, True)):
            links = [
                (number, name, later)
                for number, name, later in undo_log.links
                if (number in outside) == is_outside
            ]
            failures |= _Linker(ctx, target, undo_log).make_links(links) if links else {}
    undo_logs.rewrite(ctx.connection, undo_log_id, undo_log)
    return failures


class _Linker:
    """Makes postponed links, and brings the snapshots in the undo log up to date."""

    def __init__(self, ctx: UploadContext, target: Target, undo_log: UndoLog) -> None:
        self._ctx = ctx
        self._target = target
        self._undo_log = undo_log
        self._snapshots = dict(undo_log.created) | {number: taken for number, taken, _ in undo_log.updated}
        self._wanted: dict[int, Values] = {}  # by row number: the link values that are still to be written
        self._failures: dict[int, str] = {}

    def make_links(self, links: Sequence[LinkEntry]) -> dict[int, str]:
        """Write the links, and return the reasons for those that failed, by row number."""
        self._find_named_rows(links)
        written = {number: self._record_as_written(number) for number in self._wanted}
        identities = {number: record.identity for number, record in written.items()}
        before = self._read_records(identities, lock=True)
        for number, record in written.items():
            if number not in before:
                self._give_up(number, _GONE)
            elif not all(
                same_stored_value(before[number].values[name], record.values[name])
                for name in self._wanted[number]
            ):
                self._give_up(number, _EDITED)

        def write(numbers: Sequence[int]) -> list[Identity]:
            changes = [(identities[number], self._wanted[number]) for number in numbers]
            return written_in_scope(self._target.records, lambda: self._target.update(changes))

        for numbers, moved, refusal in write_isolating_failures(self._ctx, list(self._wanted), write):
            if refusal:
                self._give_up(numbers[0], refusal)
            identities.update(zip(numbers, moved or (), strict=False))
        self._update_undo_log(before, {number: identities[number] for number in self._wanted})
        return self._failures

    def _find_named_rows(self, links: Sequence[LinkEntry]) -> None:
        """Fill `_wanted` with the ids that the links name, and give up where no such record exists."""
        ctx, codecs = self._ctx, self._target.snapshots.codecs
        ids = {
            name: ctx.related[name].find_newest({text for _, field, text in links if field == name})
            for name in ctx.related.keys() & {field for _, field, _ in links}
        }
        for number, name, named in links:
            value = ids[name][named] if name in ids else codecs[name].load(named)
            self._wanted.setdefault(number, {})[name] = value
        without_target = {
            number for number, values in self._wanted.items() if any(map(unresolved_in, values.values()))
        }
        for key in ctx.foreign_keys:
            numbers = [
                number for number, values in self._wanted.items() if values.keys() & key.referring_fields
            ]
            rows = [
                {name: plain(value) for name, value in self._record_as_written(number).values.items()}
                | self._wanted[number]
                for number in numbers
            ]
            without_target.update(numbers[index] for index in key.missing_positions(rows))
        for number in without_target:
            self._give_up(number, PARENT_NOT_IMPORTED)

    def _record_as_written(self, number: int) -> Record:
        return self._target.snapshots.load(self._snapshots[number], self._undo_log.fields)

    def _give_up(self, number: int, reason: str) -> None:
        labels = [lowered(self._ctx.binding.field(name).label) for name in self._wanted.pop(number)]
        self._failures[number] = Message(
            "Imported without its {label}. {reason}", label=joined(labels, " and "), reason=reason
        )

    def _read_records(self, identities: dict[int, Identity], *, lock: bool) -> dict[int, Record]:
        """Read records by row number, with the columns that their snapshots have.

        The read without `lock` follows the write, so it ignores filters: a link may move a record out of one.
        """
        undo_log, records = self._undo_log, self._target.records
        other_columns = self._target.unmapped_columns.not_filled_by(undo_log.fields)
        texts = [other_columns[name].text if name in other_columns else null() for name in undo_log.others]
        known = {number: identity for number, identity in identities.items() if identity}
        matches = (records if lock else records.without_filters).by_identity(
            list(known.values()), undo_log.fields, texts, lock
        )
        return {number: match[0] for number, match in zip(known, matches, strict=True) if len(match) == 1}

    def _update_undo_log(self, before: dict[int, Record], identities: dict[int, Identity]) -> None:
        """Put what the link changed into each snapshot, so that undo takes it for this import's own write.

        A value that somebody else had changed before the link stays as logged, so undo still sees that edit.
        """
        undo_log, snapshots, records = self._undo_log, self._target.snapshots, self._target.records
        for number, after in self._read_records(identities, lock=False).items():
            old_snapshot, new_snapshot = (
                undo_logs.as_stored(snapshots.dump(record, undo_log.fields))
                for record in (before[number], after)
            )
            self._snapshots[number] = [
                new if logged == old else logged
                for logged, old, new in zip(self._snapshots[number], old_snapshot, new_snapshot, strict=False)
            ]
        undo_log.created = [(number, self._snapshots[number]) for number, _ in undo_log.created]
        undo_log.updated = [
            (number, self._snapshots[number], earlier) for number, _, earlier in undo_log.updated
        ]
        if records.scoped.scope.filters:
            visible = records.by_identity(list(identities.values()), ())
            undo_log.outside += [
                number for number, match in zip(identities, visible, strict=True) if not match
            ]
