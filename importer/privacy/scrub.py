"""Scrub an upload that has ended: delete its file, and remove its sensitive and ignored cells.

A *pass* runs its steps in order, a batch to a transaction, and each transaction saves the checkpoint under
the upload's row lock. So any process may take a pass up at any time, and a kill loses one batch at most.

The first pass follows the end at once. It keeps the cells that the error report and Retry need. If it kept
any, the final pass removes them 24 hours later.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

import orjson

from importer.db import retention
from importer.db import rows as row_store
from importer.db.backends import backend_of, is_transient
from importer.db.documents import FROM_NEWER_RELEASE
from importer.db.row_types import PAST_LAST_ROW, REJECTED, WAITING, StagedRow, current_cells
from importer.errors import SetupError
from importer.logs import log_failure
from importer.pipeline.stray_lines import MISALIGNED_CODES
from importer.privacy import documents, queries, staged_rows, undo_data
from importer.privacy.host_messages import withheld
from importer.privacy.options import without_sensitive_options
from importer.privacy.queries import Checkpoint
from importer.privacy.sensitive import SensitiveParts, sensitive_fields, sensitive_id_positions
from importer.privacy.staged_rows import StoredRow
from importer.privacy.summaries import remove_values_from_tally, secrets_of_row
from importer.resources.context import Actor
from importer.services import Services
from importer.undo import log as undo_logs
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.revisions import lock_upload
from importer.uploads.upload import Upload
from importer.worker import chunks

KEPT_FOR = timedelta(hours=24)
_FIRST_STEP = "file"
_SECONDS_IN_REQUEST = 2.0
_GAP_SECONDS = 0.02  # for other writers, where they take turns

Stopping = Callable[[], bool]


def may_need_scrubbing(upload: Upload) -> bool:
    """Say whether an upload has ended, or is a part, whose bundle may have."""
    return upload.ended or upload.bundle_id is not None


def scrub(services: Services, upload_id: int, stopping: Stopping = lambda: False) -> bool:
    """Do whatever scrubbing an upload is due, with its parts. Return False if `stopping` cut that short.

    An error is logged and not raised: the upload's own work is done, and the sweep tries again.
    """
    try:
        upload = upload_queries.find(services.connection, upload_id)
        if upload is None or not may_need_scrubbing(upload):
            return True
        parts = (
            upload_queries.parts_of(services.connection, upload_id, skipped_too=True)
            if upload.is_bundle
            else []
        )
        return all(_run_pass(services, one, stopping) for one in (upload, *parts))
    except Exception as error:
        services.session().rollback()
        if not is_transient(error):
            log_failure(upload_id, "removing its sensitive values failed", error)
        return True


def scrub_briefly(services: Services, upload_id: int) -> None:
    """Scrub an upload that a request has just ended, and leave to the sweep what takes too long."""
    until = time.monotonic() + _SECONDS_IN_REQUEST
    scrub(services, upload_id, lambda: time.monotonic() > until)


def scrub_due(services: Services, stopping: Stopping) -> None:
    """Scrub the uploads that are due. That includes those with a field that has become sensitive since."""
    names_by_sender: dict[tuple[str, str], str] = {}

    def names_of(resource: str, actor: Actor) -> str:
        if (sender := (resource, repr(actor))) not in names_by_sender:
            try:
                names_by_sender[sender] = _sensitive_names(services, resource, actor)
            except SetupError:  # whoever uses the resource is told what is wrong with it
                names_by_sender[sender] = ""
        return names_by_sender[sender]

    varying = any(callable(resource.fields) for resource in services.resources.values())
    if not (resources := [name for name in services.resources if varying or names_of(name, Actor(None, ""))]):
        return
    late_before, after = backend_of(services.connection).now() - KEPT_FOR, 0
    while batch := queries.ended_uploads(services.connection, resources, after):
        for upload_id, resource, actor, moved_at, checkpoint in batch:
            fields = names_of(resource, actor)
            if fields and (checkpoint is None or checkpoint.is_due(fields, moved_at < late_before)):
                scrub(services, upload_id, stopping)
                if stopping():
                    return
        after = batch[-1].id


def _sensitive_names(services: Services, resource: str, actor: Actor) -> str:
    """Return a resource's sensitive fields as a checkpoint names them, or "" if it has none."""
    if resource not in services.resources:
        return ""
    binding = services.bindings(resource, services.host_context(resource, actor, {}))
    return ",".join(sorted(sensitive_fields(binding)))


def _run_pass(services: Services, upload: Upload, stopping: Stopping) -> bool:
    if not (fields := _sensitive_names(services, upload.resource, upload.actor)):
        return True
    ctx, current = UploadContext(services, upload), None
    # The first look takes no lock, since an upload that is looked at may have nothing due.
    while _next_checkpoint(ctx, fields):
        with ctx.as_step(), services.write_transaction() as connection:
            ctx.upload = lock_upload(connection, upload)
            if (checkpoint := _next_checkpoint(ctx, fields)) is None:
                return True
            if current is None or not current.holds_for(ctx.upload, checkpoint):
                current = _Pass(ctx, checkpoint.is_final)
            queries.save(connection, upload.id, checkpoint := current.advance(checkpoint))
        if checkpoint.step and stopping():
            return False
        if checkpoint.position and not services.backend.allows_concurrent_writers:
            time.sleep(_GAP_SECONDS)
    return True


def _whole(ctx: UploadContext) -> Upload:
    """Return the upload whose end counts: for a part, that is its bundle."""
    return ctx.services.load_upload(ctx.upload.bundle_id) if ctx.upload.bundle_id else ctx.upload


def _next_checkpoint(ctx: UploadContext, fields: str) -> Checkpoint | None:
    """Return where to go on from, which may be the start of a new pass, or None if nothing is due."""
    whole, stored = _whole(ctx), queries.checkpoint_of(ctx.connection, ctx.upload.id)
    if not whole.ended or whole.purged_at or ctx.upload.why_unreadable == FROM_NEWER_RELEASE:
        return None
    is_late = whole.moved_at < ctx.backend.now() - KEPT_FOR
    if stored and not stored.is_due(fields, is_late):
        return None
    if stored and stored.fields == fields and stored.step:
        return stored
    is_final = (
        is_late or bool(stored and stored.is_final) or whole.status == "undone" or whole.failed_step == "undo"
    )
    return Checkpoint(fields, is_final or not _Needs(ctx).anything, _FIRST_STEP)


class _Needs:
    """What the error report and Retry need of an ended upload."""

    def __init__(self, ctx: UploadContext) -> None:
        connection, upload = ctx.connection, ctx.upload
        self.everything = _whole(ctx).failed_step == "staging"  # Retry goes on reading the file
        self._resumes = upload.failed_step == "import"
        # A hook or a link that is still to run reads its rows and its undo log.
        self.pending = queries.unfinished_spans(connection, upload.id, ("announce", "link"))
        self._unreached = (
            chunks.reached_spans(connection, upload.id, PAST_LAST_ROW)[1] if self._resumes else []
        )
        has_failed_rows = row_store.any_with_outcome(connection, upload.id, "failed")
        self.can_retry = bool(self.everything or self._resumes or self.pending or has_failed_rows)
        # A sync that goes on, calls `after_commit` or retries a parent reads its list of missing records.
        self.missing_list = bool(self._resumes or self.pending or (has_failed_rows and upload.has_parents))
        # A final checkpoint would end Retry for all of a bundle's parts.
        self.anything = bool(upload.is_bundle or self.can_retry or upload.counts["invalid"] or upload.failed)

    def includes(self, row: StagedRow) -> bool:
        """Say whether a row's cells are needed."""
        if row.plan == "invalid" or row.blocked or row.outcome in ("failed", REJECTED):
            return True
        is_to_import = row.bucket not in ("duplicate", "left_out")
        return is_to_import and (
            (self._resumes and row.outcome == WAITING)
            or _overlaps(self._unreached, row.group_start or row.number)
            or _overlaps(self.pending, row.number)
        )


def _overlaps(spans: Sequence[Sequence[int]], first: int, last: int | None = None) -> bool:
    return any(start <= (last or first) and first <= end for start, end in spans)


class _Pass:
    """One pass over an upload. A step does one batch, and returns its last position, or None if done."""

    def __init__(self, ctx: UploadContext, is_final: bool) -> None:
        self._ctx, self._is_final, self._moved_at = ctx, is_final, ctx.upload.moved_at
        self._parts = SensitiveParts(ctx.upload, ctx.binding)
        self._needs = None if is_final else _Needs(ctx)
        self._hides_key = not self._parts.fields.isdisjoint(ctx.binding.key_fields)
        self._hides_id = bool(sensitive_id_positions(ctx.binding))

    def holds_for(self, upload: Upload, checkpoint: Checkpoint) -> bool:
        """Say whether this object can go on: between two batches, the upload may have been retried."""
        return (self._moved_at, self._is_final) == (upload.moved_at, checkpoint.is_final)

    def advance(self, checkpoint: Checkpoint) -> Checkpoint:
        """Run steps until one has done a batch that may have a sequel, and return the new checkpoint."""
        if checkpoint.step is None or (self._needs and self._needs.everything):
            return checkpoint._replace(step=None)
        after = checkpoint.position
        names = list(self._steps)
        for name in names[names.index(checkpoint.step) :]:
            if (position := self._steps[name](after)) is not None:
                return checkpoint._replace(step=name, position=position)
            after = 0
        return checkpoint._replace(step=None, position=0)

    @property
    def _steps(self) -> dict[str, Callable[[int], int | None]]:
        """Return the steps in their order, by the names that a checkpoint stores."""
        return {
            _FIRST_STEP: self._file,
            "documents": self._documents,
            "blocks": self._blocks,
            "loose_rows": self._loose_rows,
            "near_duplicates": self._near_duplicates,
            "undo_logs": self._undo_logs,
            "missing": self._missing,
        }

    def _file(self, after: int) -> int | None:
        return self._delete_batch(retention.FILE, after)

    def _near_duplicates(self, after: int) -> int | None:
        is_needed = self._needs and self._needs.can_retry
        return None if is_needed else self._delete_batch(retention.NEAR_DUPLICATES, after)

    def _delete_batch(self, parts: retention.Parts, batches_done: int) -> int | None:
        was_any = retention.delete_batch(self._ctx.connection, self._ctx.upload.id, parts)
        return batches_done + 1 if was_any else None

    def _documents(self, _: int) -> None:
        ctx, parts = self._ctx, self._parts
        remove_values_from_tally(ctx, ctx.upload.tally)  # a field may have become sensitive since Review
        upload = documents.without_samples(SensitiveParts(ctx.upload, ctx.binding).upload_without_values())
        if not (self._needs and self._needs.can_retry):
            upload.fixes = [fix for fix in upload.fixes if fix.field and fix.field not in parts.fields]
        if self._is_final:  # until then, a file of corrected rows is read with these options
            upload = without_sensitive_options(upload, parts)
        reading = replace(upload.reading, parts={})  # a bundle's options for parts that it never added
        documents.store(ctx.connection, replace(upload, returned=None, reading=reading))
        documents.clear_checkpoints(ctx.connection, upload.id)
        documents.change_history(ctx.connection, upload.id, parts.sentence, ("fail", "send_back"))

    def _blocks(self, after: int) -> int | None:
        if block := staged_rows.block_after(self._ctx.connection, self._ctx.upload.id, after):
            staged_rows.rewrite_block(self._ctx.connection, block, self._scrubbed)
        return block.last_row if block else None

    def _loose_rows(self, after: int) -> int | None:
        batch = staged_rows.loose_rows_after(self._ctx.connection, self._ctx.upload.id, after)
        staged_rows.rewrite_loose(self._ctx.connection, self._ctx.upload.id, batch, self._scrubbed)
        return batch[-1].row.number if batch else None

    def _undo_logs(self, after: int) -> int | None:
        pending = self._needs.pending if self._needs else ()
        for log in self._logs:
            if log.id > after and not _overlaps(pending, log.first_row, log.last_row):
                undo_data.seal_log(self._ctx, log.id)
                return log.id
        return None

    @cached_property
    def _logs(self) -> list[undo_logs.LogSummary]:
        return undo_logs.list_summaries(self._ctx.connection, self._ctx.upload.id)

    def _missing(self, after: int) -> int | None:
        return undo_data.seal_missing(
            self._ctx, after, only_texts=bool(self._needs and self._needs.missing_list)
        )

    def _scrubbed(self, stored: StoredRow) -> StoredRow:
        """Return a row without its sensitive values, unless it is still needed."""
        row, problems, parts = *stored, self._parts
        if self._needs and self._needs.includes(row):
            return stored
        if problems or row.error or row.kept_because:
            secrets = secrets_of_row(parts, row)
            row = staged_rows.with_reasons_changed(row, lambda reason: secrets.hide(withheld(reason)))
            problems = [
                staged_rows.changed_problem(stored_problem, lambda problem: parts.problem(problem, secrets))
                for stored_problem in problems
            ]
        if any(problem.code in MISALIGNED_CODES for problem in problems):
            row = row._replace(cells=staged_rows.NO_CELLS, edits=None)
            problems = [staged_rows.changed_problem(each, staged_rows.without_any_value) for each in problems]
        return StoredRow(self._blanked(row), problems)

    def _blanked(self, row: StagedRow) -> StagedRow:
        """Blank a row's sensitive and ignored cells, and drop what was worked out from them."""
        parts, edits, changes = self._parts, row.edits, row.changes
        if edits:
            edits = _json(
                {at: "" if parts.covers(int(at)) else text for at, text in orjson.loads(edits).items()}
            )
        if changes:
            changed = orjson.loads(changes)
            changes = _json(changed | dict.fromkeys(parts.fields & changed.keys(), (None, "", "")))
        return row._replace(
            cells=_json(parts.replaced(current_cells(row.cells, None), "")),
            edits=edits,
            changes=changes,
            key=None if self._hides_key else row.key,
            record=None if self._hides_id else row.record,
            **staged_rows.NO_WORKING_DATA,
        )


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
