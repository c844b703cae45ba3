"""Erase one value, such as a person's name or number, from everything that Importer has stored.

A row that holds the value is blanked whole, with its undo data, and its upload's file is deleted. All that is
done to one upload commits together, so an interrupted erasure is finished by running it again. The host's
tables are never touched.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from sqlalchemy import Connection, select, true

from importer.db import blocks, retention
from importer.db import rows as row_store
from importer.db.problems import FIRST_CROSS_ROW_POSITION
from importer.db.tables import missing, near_duplicates, sources, uploads
from importer.errors import Refused
from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.privacy import documents, mentions, queries, staged_rows, undo_data
from importer.privacy.masks import MASK, without_values
from importer.privacy.queries import Checkpoint
from importer.privacy.search import Found, Wanted, is_in_file, search_upload
from importer.privacy.sensitive import names_in_file
from importer.privacy.staged_rows import ERASED, NO_CELLS, StoredRow, without_any_value
from importer.resources.context import Actor
from importer.services import Services
from importer.similar import queries as similar_queries
from importer.source_ids import queries as source_id_queries
from importer.sync import queries as sync_queries
from importer.text import UNSTORABLE, fold
from importer.undo import log as undo_logs
from importer.undo.log import LoggedUpdate, UndoLog
from importer.uploads import files, history, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.revisions import record_change, restage
from importer.uploads.upload import Upload
from importer.worker.runners.inline import work_until_idle

_ENDED_BY_ERASURE = Message("It could not go on, because data was erased from it.")
# Review lists a change for everybody only if somebody made it.
_ERASER = Actor("importer", "Importer")
_UPLOADS_AT_ONCE, _ROWS_LISTED = 200, 100


def erase(services: Services, value: str, tenant: str | None, *, erasing: bool) -> dict[str, Any]:
    """Find a value in one tenant's data, or with no tenant in all, and report where it is.

    With `erasing`, also erase it, except from the uploads that are at work, which the report lists as `busy`.
    """
    if not fold(value) or UNSTORABLE.search(value):
        raise Refused(Message("Give a value with at least one letter or digit in it."))
    wanted = Wanted(value)
    with services.write_transaction() as connection:  # first, or an upload could take a new copy of a profile
        profiles = mentions.in_profiles(connection, wanted, tenant, erasing=erasing)
        feeds = mentions.in_feeds(services, wanted, tenant, erasing=erasing)
        of_tenant = true() if tenant is None else sources.c.tenant == tenant
        source_ids = source_id_queries.erase(connection, wanted.value, of_tenant, dry_run=not erasing)
    reports = [
        report
        for upload_id in _upload_ids(services, tenant)
        for report in _erase_from_upload(services, upload_id, wanted, erasing)
    ]
    return {
        "erased": erasing,
        "rows": sum(report["rows"] for report in reports),
        "uploads": reports,
        "profiles": profiles,
        "source_ids": source_ids,
        "feeds": feeds,
        "busy": [report["id"] for report in reports if report["busy"]],
    }


def _upload_ids(services: Services, tenant: str | None) -> Iterator[int]:
    query = select(uploads.c.id).filter_by(bundle_id=None).order_by(uploads.c.id).limit(_UPLOADS_AT_ONCE)
    query, last = query if tenant is None else query.filter_by(tenant=tenant), 0
    while ids := services.connection.scalars(query.where(uploads.c.id > last)).all():
        yield from ids
        last = ids[-1]


def _erase_from_upload(
    services: Services, upload_id: int, wanted: Wanted, erasing: bool
) -> list[dict[str, Any]]:
    """Search one upload, with its parts if it is a bundle, and erase what is found. Return their reports."""
    while True:
        services.session().rollback()
        if not (searched := _with_parts(services.connection, upload_id)):
            return []
        whole, found = searched[0], _search(services, searched, wanted)
        reports = [
            _report(upload, found[upload.id], whole.working)
            for upload in searched
            if found[upload.id] or mentions.around_upload(services.connection, upload, wanted, erasing=False)
        ]
        if not (reports and erasing) or whole.working:
            return reports
        # The search held no lock, so that a large upload holds up no other writer.
        with services.write_transaction() as connection:
            if _with_parts(connection, upload_id, lock=True) != searched:
                continue
            _erase_found(services, searched, wanted, found)
        # This validates the rows of an upload in Review again, and scrubs one that has ended.
        work_until_idle(services, upload_id)
        return reports


def _with_parts(connection: Connection, upload_id: int, lock: bool = False) -> list[Upload]:
    upload = upload_queries.find(connection, upload_id, lock=lock)
    return [upload, *upload_queries.parts_of(connection, upload_id, skipped_too=True)] if upload else []


def _search(services: Services, searched: list[Upload], wanted: Wanted) -> dict[int, Found]:
    """Return what each upload holds, by its id. The first of them has the file."""
    found = {upload.id: search_upload(services, upload, wanted) for upload in searched}
    for upload in searched:
        found[upload.id].elsewhere |= mentions.in_documents(upload, wanted)
    if files.is_stored(services.connection, (whole := searched[0]).id):
        has_rows = any(own.rows for own in found.values())
        found[whole.id].in_file = has_rows or is_in_file(services, whole, wanted)
    return found


def _report(upload: Upload, found: Found, is_busy: bool) -> dict[str, Any]:
    numbers = sorted(set(map(upload.file_row, found.rows)))
    return {
        "id": upload.id,
        "resource": upload.resource,
        "tenant": upload.tenant,
        "status": upload.status,
        "rows": len(numbers),
        "first_rows": numbers[:_ROWS_LISTED],
        "missing_records": len(found.records),
        "file": found.in_file,
        "busy": is_busy,
    }


def _erase_found(services: Services, searched: list[Upload], wanted: Wanted, found: dict[int, Found]) -> None:
    """Erase from an upload and its parts. None is at work, and the caller holds the first one's row lock."""
    connection, whole = services.connection, searched[0]
    affected = [upload for upload in searched if found[upload.id]]
    goes_on = not whole.ended and all(_can_go_on(services, upload, found[upload.id]) for upload in affected)
    if affected and not (whole.ended or goes_on):
        for upload, name in product(searched, ("discard", "cancel", "finish_cancelling")):
            lifecycle.transition(connection, upload.id, name, message=_ENDED_BY_ERASURE)
    for upload_id in (upload.id for upload in affected):
        erasure = _Erasure(services, services.load_upload(upload_id), wanted, found[upload_id])
        erasure.run(goes_on)
        if not goes_on and (whole.status == "failed" or erasure.has_failed_row):  # Retry would import blanks
            queries.save(connection, whole.id, Checkpoint("", is_final=True))
    for upload in searched:
        mentions.around_upload(connection, services.load_upload(upload.id), wanted, erasing=True)


def _can_go_on(services: Services, upload: Upload, found: Found) -> bool:
    """Say whether an upload that waits for a person can do without what is to be erased."""
    if upload.status == "mapping":
        return not (found.in_file or found.rows)
    # Without a row, a sync would retire that row's record, and an order would lack a line.
    needs_all_rows = upload.tally.missing is not None or upload.has_parents
    is_usable = upload.resource in services.resources and not upload.damaged
    has_gap = needs_all_rows and (found.rows or found.records)
    return upload.ended or (upload.status == "staged" and is_usable and not has_gap)


class _Erasure:
    """Erases what was found in one upload."""

    def __init__(self, services: Services, upload: Upload, wanted: Wanted, found: Found) -> None:
        self._connection = services.connection
        self._upload, self._wanted, self._found = upload, wanted, found
        self.has_failed_row = False  # among those that it changed

    def run(self, goes_on: bool) -> None:
        """Erase. If the upload is in Review and `goes_on`, leave the rows out and have it validated again."""
        connection, upload = self._connection, self._upload
        stays_in_review = goes_on and upload.status == "staged"
        for batch in _in_batches(self._found.rows) if stays_in_review else ():
            row_store.set_left_out(connection, upload.id, batch, True)
        self._forget_near_duplicates()
        self._blank_rows()
        self._blank_undo_logs()
        self._blank_missing()
        while self._found.in_file and retention.delete_batch(connection, upload.id, retention.FILE):
            pass
        self._clean_documents(has_ended=not goes_on)
        if stays_in_review:
            record_change(connection, upload, _ERASER, "erase")
            restage(connection, upload, None, {"phase": "validate"})
        else:
            history.add(connection, upload.id, "erase")

    def _forget_near_duplicates(self) -> None:
        """Forget what the erased rows look like, and any choice about them that a profile remembers."""
        connection, upload, own = self._connection, self._upload, near_duplicates.c
        for numbers in _in_batches(self._found.rows):
            keys = filter(None, (row.key for row in row_store.rows_by_number(connection, upload.id, numbers)))
            digests = set(map(similar_queries.digest_of, keys))
            digests.update(
                found.digests[0] for found in similar_queries.of_rows(connection, upload.id, numbers).values()
            )
            mentions.forget_choices(connection, upload, digests)
            about_rows = own.number.in_(numbers) | own.earlier_row.in_(numbers)
            connection.execute(near_duplicates.delete().where(own.upload_id == upload.id, about_rows))
        for numbers in _in_batches(self._found.lookalikes):
            similar_queries.replace(connection, upload.id, numbers, [])

    def _blank_rows(self) -> None:
        connection, upload_id, after = self._connection, self._upload.id, 0
        for block in blocks.scan(connection, upload_id, *blocks.PARTS):
            has_row = not self._found.rows.isdisjoint(block.numbers)
            if has_row or self._wanted.may_be_in(staged_rows.text_of_block(block)):
                staged_rows.rewrite_block(connection, block, self._blanked)
        while batch := staged_rows.loose_rows_after(connection, upload_id, after):
            staged_rows.rewrite_loose(connection, upload_id, batch, self._blanked)
            after = batch[-1].row.number

    def _blanked(self, stored: StoredRow) -> StoredRow:
        row, problems = stored
        if row.number not in self._found.rows:
            return self._without_mentions(stored)
        self.has_failed_row |= row.outcome == "failed"
        row = staged_rows.with_reasons_changed(row, lambda _: ERASED)
        nothing: dict[str, Any] = (
            dict.fromkeys(("edits", "changes", "key", "record")) | staged_rows.NO_WORKING_DATA
        )

        def erased(problem: Problem) -> Problem:
            return problem._replace(message=ERASED, value="", suggestion="")

        return StoredRow(
            row._replace(cells=NO_CELLS, **nothing),
            [staged_rows.changed_problem(problem, erased) for problem in problems],
        )

    def _without_mentions(self, stored: StoredRow) -> StoredRow:
        """Take the value out of another row's sentences. One that compares rows may quote any erased cell."""
        row, hide = staged_rows.with_reasons_changed(stored.row, self._wanted.hide), self._wanted.hide
        if self._wanted.is_quoted_in(row.dependencies):
            row = row._replace(dependencies=None)
            self.has_failed_row |= row.outcome == "failed"

        def hidden(problem: Problem) -> Problem:
            return problem._replace(
                message=hide(problem.message), value=hide(problem.value), suggestion=hide(problem.suggestion)
            )

        problems = []
        for problem in stored.problems:
            may_quote_erased = self._found.rows and problem.position >= FIRST_CROSS_ROW_POSITION
            problems.append(
                staged_rows.changed_problem(problem, without_any_value if may_quote_erased else hidden)
            )
        return StoredRow(row, problems)

    def _blank_undo_logs(self) -> None:
        for summary in undo_logs.list_summaries(self._connection, self._upload.id):
            has_row = any(summary.first_row <= number <= summary.last_row for number in self._found.rows)
            if has_row or self._wanted.may_be_in(undo_logs.read_as_text(self._connection, summary.id)):
                undo_log = undo_logs.read(self._connection, summary.id)
                for part in filter(None, (undo_log, undo_log.parents)):
                    self._blank_entries(part)
                undo_logs.rewrite(self._connection, summary.id, undo_log)

    def _blank_entries(self, undo_log: UndoLog) -> None:
        """Empty the erased rows' entries. They stay in the log, so that undo can say why it keeps them."""
        rows, is_wanted = self._found.rows, self._wanted.is_among
        logged = {entry[0] for entry in (*undo_log.created, *undo_log.updated)}
        undo_log.erased = sorted({*undo_log.erased, *rows & logged})
        undo_log.created = [(entry[0], ()) if entry[0] in rows else entry for entry in undo_log.created]
        undo_log.updated = [(entry[0], (), {}) if entry[0] in rows else entry for entry in undo_log.updated]
        undo_log.links = [link for link in undo_log.links if link[0] not in rows and not is_wanted(link[2])]
        undo_log.related = [entry for entry in undo_log.related if not is_wanted(entry[2])]
        for names in undo_log.unlinked.values():
            names[:] = [(id, MASK if is_wanted(name) else name) for id, name in names]

    def _blank_missing(self) -> None:
        connection, upload_id = self._connection, self._upload.id
        for numbers in _in_batches(self._found.records):
            blanked = [
                record._replace(
                    identity=[],
                    digest=0,
                    shown=dict.fromkeys(record.shown, MASK),
                    reason=record.reason and ERASED,
                    written=record.written and LoggedUpdate([], (), {}, False),
                )
                for record in sync_queries.numbered(connection, upload_id, numbers)
            ]
            undo_data.rewrite_missing(connection, upload_id, blanked)
            these = (missing.c.upload_id == upload_id, missing.c.number.in_(numbers))
            connection.execute(missing.update().where(*these).values(copy=None))

    def _clean_documents(self, has_ended: bool) -> None:
        """Drop or mask whatever the upload's own documents may quote of the erased rows."""
        upload, rows = mentions.without_value(self._upload, self._wanted), self._found.rows
        harmless = {name for name in names_in_file(upload) if not self._wanted.equals(name)}

        def masked(text: str) -> str:
            return without_values(text, harmless)

        if rows or self._found.in_file:
            for group in upload.tally.groups:
                if group.first in rows or group.value is None:
                    group.message = without_any_value(Problem(group.code, group.message)).message
            upload = replace(
                upload,
                message=masked(upload.message) if upload.status == "failed" else upload.message,
                notices=list(map(masked, upload.notices)),
                fixes=[fix for fix in upload.fixes if not {fix.first, fix.last} <= rows],
                layout=upload.layout and replace(upload.layout, accented=[], notices=[], doubt=None),
            )
            documents.change_history(self._connection, upload.id, masked, ["fail"])
        documents.store(self._connection, documents.without_samples(upload) if has_ended else upload)
        documents.clear_checkpoints(self._connection, upload.id)


def _in_batches(numbers: set[int]) -> Iterator[list[int]]:
    ordered, size = sorted(numbers), staged_rows.LOOSE_BATCH
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
