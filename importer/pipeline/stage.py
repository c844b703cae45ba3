"""Stage an upload: read its file into stored, validated rows that Review can show.

Staging is one chunk, which saves a checkpoint after every batch. `pipeline.checkpoint` describes the
checkpoint and the phases. `_Staging.run_phases` is the outline.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, cast

import orjson
from sqlalchemy import Connection

from importer.db import problems, retention
from importer.db import rows as row_store
from importer.db.rows import StagedRow
from importer.formats import Layout, Unreadable
from importer.formats.cells import Cell, Row
from importer.mapping.mapper import Mapper
from importer.mapping.opening import NO_ROWS, TableOpener, effective_mode, stored_file
from importer.mapping.options import Question
from importer.parents.row_groups import TooManyLines
from importer.pipeline.background_writer import background_writer
from importer.pipeline.checkpoint import Checkpoint
from importer.pipeline.column_evidence import ColumnEvidence
from importer.pipeline.fill_down import EditsDown, FillDown, has_edits
from importer.pipeline.stray_lines import CLOSING_ROWS
from importer.pipeline.validate import validate_rows
from importer.pipeline.validate_file import finalise_verdicts, revalidate
from importer.profiles import saving
from importer.profiles.matching import ProfileMatch
from importer.review import group_fixes
from importer.uploads import lifecycle, revisions
from importer.uploads import queries as upload_queries
from importer.uploads.acceptance import accept_automatically
from importer.uploads.context import BATCH_ROWS
from importer.uploads.corrections import find_corrected_upload
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.leases import ClaimLost
from importer.worker.session import WorkerSession, Yielded

BATCH_BYTES = 1_500_000  # a batch ends early once its cells take this much, as JSON


class _FileBatch(NamedTuple):
    """Consecutive rows, as they were read from the file."""

    numbers: list[int]
    lines: list[list[Cell]]
    dumped: list[str]  # each line as JSON
    was_cut_short: bool  # by BATCH_BYTES


class _InDoubt(Exception):
    """Staging cannot go on until a person answers these questions."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions


def stage(worker: WorkerSession) -> None:
    """Run the claimed `stage` chunk. The upload ends in Review, with questions, or failed."""
    staging = _Staging(worker)
    try:
        staging.run_phases()
    except _InDoubt as doubt:
        staging.ask(doubt.questions)
    except TooManyLines as error:
        staging.end("fail", message=str(error), failed_step="reading")
    except Unreadable as error:
        if error.option:
            staging.ask([Question(str(error), error.option)])
        else:
            staging.end("fail", message=str(error), failed_step="reading")


class _Staging:
    """One worker's attempt at a `stage` chunk. It starts from the chunk's checkpoint."""

    def __init__(self, worker: WorkerSession) -> None:
        self.worker = worker
        self.ctx = worker.ctx
        self.services = worker.services
        self.checkpoint = cast(Checkpoint, worker.claim.task)
        self.upload_id = worker.ctx.upload.id

    @contextmanager
    def transaction(self, **values: Any) -> Iterator[Connection]:
        """Open a transaction that also saves the checkpoint, and sets these columns of the upload."""
        with self._checkpointed(self.worker.claim, **values) as connection:
            yield connection
        self.worker.end_batch()

    @contextmanager
    def _checkpointed(self, claim: Claim, **values: Any) -> Iterator[Connection]:
        """Open a transaction that saves this claim's task.

        Raise `ClaimLost`, and so roll back, if the upload has moved to another status or revision.
        """
        with self.worker.transaction() as connection:
            yield connection
            chunks.checkpoint(connection, claim, self.services.settings.lease_seconds)
            is_current = (
                upload_queries.in_status("staging"),
                upload_queries.at_revision(self.checkpoint["revision"]),
            )
            if not upload_queries.change(connection, self.upload_id, *is_current, **values):
                raise ClaimLost

    def _update_upload(self, **values: Any) -> None:
        """Set these columns of the upload, save the checkpoint, and reload the upload."""
        with self.transaction(**values):
            pass
        self.ctx.upload = self.services.load_upload(self.upload_id)

    def _advance(self, last_row: int, count: int) -> None:
        """Move the checkpoint past a batch. The next transaction saves it."""
        self.checkpoint["cursor"] = last_row
        self.checkpoint["rows_done"] = self.checkpoint.get("rows_done", 0) + count

    def _end_batch(self) -> None:
        """Report progress, and raise `Yielded` if the worker's time slice is over."""
        self.services.report_progress(self.upload_id)
        if self.worker.should_yield():
            raise Yielded

    def run_phases(self) -> None:
        """Run the checkpoint's phase and those that follow it, and send the upload to Review."""
        if self.checkpoint["phase"] == "read":
            self._read()
        if self.checkpoint["phase"] == "validate":
            self._validate_stored(None)
        if self.checkpoint["phase"] == "fix":
            self._fix()
        self._hand_edits_down()
        tally = finalise_verdicts(self.ctx, self.transaction)
        total = sum(tally.verdicts.values())
        self._update_upload(done=total, goal=total)
        self.services.report_progress(self.upload_id, always=True)
        self.end(
            "finish_staging",
            message=self.checkpoint.get("because", ""),
            tally=tally,
            revision=self.checkpoint["revision"] + 1,
        )

    def ask(self, questions: Sequence[Question]) -> None:
        self.end("ask", questions=list(questions))

    def end(self, move: str, **values: Any) -> None:
        """Close the chunk, and make this lifecycle move unless the upload has moved on."""
        with self.worker.transaction() as connection:
            chunks.close(connection, self.worker.claim)
            upload = upload_queries.find(connection, self.upload_id, lock=True)
            if upload and upload.status == "staging" and upload.revision == self.checkpoint["revision"]:
                lifecycle.transition(connection, self.upload_id, move, **values)
                if move == "finish_staging":
                    saving.save_by_name(connection, self.services.load_upload(self.upload_id))
                if move == "finish_staging" and upload.auto_accept:
                    accept_automatically(self.services, connection, self.services.load_upload(self.upload_id))

    def _read(self) -> None:
        """Map the columns and validate every row: from the file, or from the database if it has them all."""
        ctx, upload = self.ctx, self.ctx.upload
        if upload.last_row is None or upload.layout is None:
            evidence = self._read_file()
        else:
            if "cursor" not in self.checkpoint:
                layout = replace(upload.layout, doubt=None)
                self._map_columns(
                    layout, TableOpener.for_upload(self.services, upload, upload.reading).find_profile(layout)
                )
            self._validate_stored(evidence := ColumnEvidence(ctx, self.checkpoint))
        if evidence.questions:
            raise _InDoubt(evidence.questions)
        self.checkpoint["phase"] = "validate" if evidence.is_overturned else "finalise"
        self.checkpoint.update({"cursor": 0, "rows_done": 0})
        mapping = replace(
            ctx.upload.mapping,
            conventions=evidence.conventions,
            proved=evidence.proved,
            blank=evidence.blank_columns,
        )
        self._update_upload(mapping=mapping, notices=[*ctx.upload.notices, *evidence.notes])

    def _map_columns(self, layout: Layout, profile_match: ProfileMatch) -> None:
        """Match the columns to fields, and save the mapping. Raise `_InDoubt` if that needs a person."""
        upload, reading = self.ctx.upload, self.ctx.upload.reading
        mapper = Mapper(self.ctx.binding, layout, reading, profile_match, can_ask=upload.channel == "page")
        mapping = mapper.map(mode := effective_mode(upload, self.ctx.binding, profile_match))
        if self.checkpoint.get("remember") and reading.remember is None:
            reading = replace(reading, remember=True)
        if not (questions := mapper.layout_questions + mapper.questions):
            self.checkpoint.update({"cursor": 0, "rows_done": 0})
            reading = replace(reading, pinned=profile_match.pinned_copy)
        self._update_upload(
            mode=mode,
            reading=reading,
            layout=layout,
            mapping=mapping,
            notices=[*layout.notices, *mapper.notices],
            declaration=revisions.current_fingerprint(self.ctx),
        )
        if questions:
            raise _InDoubt(questions)

    def _fill_down(self) -> FillDown:
        upload = self.ctx.upload
        assert upload.layout is not None
        return FillDown(
            upload.layout, upload.mapping.filled_down, self.checkpoint.setdefault("values_above", {})
        )

    def _read_file(self) -> ColumnEvidence:
        """Read the file from the checkpoint on, and validate and store its rows a batch at a time."""
        ctx, upload, began = self.ctx, self.ctx.upload, time.monotonic()
        reading, resumed = upload.reading, "cursor" in self.checkpoint
        if resumed and (saved_layout := upload.layout):
            reading = replace(reading.with_table_location(saved_layout), encoding=saved_layout.encoding)
        opener = TableOpener.for_upload(self.services, upload, reading)
        with opener.open(stored_file(self.services, upload)) as (table, profile_match):
            if not resumed:
                self._delete_rows()
                if table.layout.written_by_us == "report" and upload.parent_id is None:
                    self._update_upload(parent_id=find_corrected_upload(ctx, table))
                self._map_columns(table.layout, profile_match)
            evidence = ColumnEvidence(ctx, self.checkpoint)
            if cursor := self.checkpoint["cursor"]:
                # Skip the rows that are stored already. Every time slice pays for that again, so the slice
                # grows with the cost, which keeps the total time linear.
                next((number for number, _ in table.rows if number >= cursor), None)
                self.worker.extend_time_slice(3 * (time.monotonic() - began))
            with background_writer(self.worker) as write:
                for batch in _batches(table.rows, ctx.batch_rows):
                    write(self._validate_new(batch, evidence, table.fraction(), table.take_skipped()))
                    batch.lines.clear()  # or the garbage collector would walk its cells
                    self.worker.end_batch()
                    self._end_batch()
            assert ctx.upload.layout is not None
            layout = replace(ctx.upload.layout, **table.final_layout_facts())
        if not self.checkpoint["rows_done"]:
            raise Unreadable(NO_ROWS, option="header_row" if upload.reading.header_row else None)
        # Only now is it known which rows are the last, and so may be a total or a footer.
        ctx.upload.layout = layout
        ctx.upload.last_row = last = self.checkpoint["cursor"]
        closing_rows = row_store.rows_after(ctx.connection, upload.id, last - CLOSING_ROWS, CLOSING_ROWS)
        save = revalidate(ctx, closing_rows, [None] * len(closing_rows), evidence.conventions)
        with self.transaction(
            layout=layout, last_row=last, batch_limit=self.checkpoint.get("batch_limit", upload.batch_limit)
        ) as connection:
            save(connection)
        return evidence

    def _validate_new(
        self, batch: _FileBatch, evidence: ColumnEvidence, fraction_read: float | None, hidden: list[int]
    ) -> Callable[[], None]:
        """Validate a batch from the file, and return the function that stores it.

        `fraction_read` is how much of the file has been read. The `hidden` rows are stored as left out.
        """
        numbers, lines, dumped, was_cut_short = batch
        if (
            questions := evidence.unused_column_questions
        ):  # whatever else the file holds, a person has to look
            raise _InDoubt(questions)
        if self.ctx.upload.mapping.filled_down:
            self._fill_down().fill(lines)
            dumped = [orjson.dumps(line).decode() for line in lines]
        validations, row_problems = validate_rows(self.ctx, numbers, lines, evidence.add(numbers, lines))
        self._advance(numbers[-1], len(numbers))
        count = self.checkpoint["rows_done"]
        if was_cut_short:
            self.checkpoint["batch_limit"] = min(len(numbers), self.checkpoint.get("batch_limit", BATCH_ROWS))
        hidden = [number for number in hidden if number >= numbers[0]]  # not those skipped on resuming
        # Copy the checkpoint, which may have moved on before the background writer stores these rows.
        claim = replace(self.worker.claim, task=deepcopy(self.worker.claim.task))

        def store() -> None:
            with self._checkpointed(
                claim, done=count, goal=int(count / fraction_read) if fraction_read else 0
            ) as connection:
                row_store.append(connection, self.upload_id, numbers, dumped, validations)
                problems.append(connection, self.upload_id, row_problems)
                if hidden:
                    row_store.set_left_out(connection, self.upload_id, hidden, True)

        return store

    def _delete_rows(self) -> None:
        """Delete the rows and problems of an earlier reading, in several short transactions."""
        more = True
        while more:
            with self.transaction() as connection:
                more = retention.delete_batch(connection, self.upload_id, retention.STAGED)

    def _validate_stored(self, evidence: ColumnEvidence | None) -> None:
        """Validate the stored rows again, from the checkpoint on.

        With `evidence`, the columns' conventions are still being worked out from these rows. Only the file's
        own cells count towards that, and never the edits.
        """
        ctx = self.ctx
        while stored := row_store.rows_after(
            ctx.connection, self.upload_id, self.checkpoint.get("cursor", 0), ctx.batch_rows
        ):
            conventions = None
            if evidence:
                stored = self._refill(stored)
                conventions = evidence.add(
                    [row.number for row in stored], [orjson.loads(row.cells) for row in stored]
                )
                if any(row.edits for row in stored):
                    evidence.note_use(conventions)
            save = revalidate(ctx, stored, [row.edits for row in stored], conventions)
            self._advance(stored[-1].number, len(stored))
            with self.transaction(done=self.checkpoint["rows_done"]) as connection:
                save(connection)
            self._end_batch()

    def _refill(self, stored: list[StagedRow]) -> list[StagedRow]:
        """Fill these rows down again, since the filled-down columns may have changed. Return them afresh."""
        # The checkpoint is still before these rows, so the values above them must not move past it yet.
        before = dict(self.checkpoint.get("values_above", {}))
        if not (changed := self._fill_down().refill(stored)):
            return stored
        after, self.checkpoint["values_above"] = self.checkpoint["values_above"], before
        with self.transaction() as connection:
            row_store.update(connection, self.upload_id, ["cells"], changed)
        self.checkpoint["values_above"] = after
        return row_store.rows_after(self.ctx.connection, self.upload_id, stored[0].number - 1, len(stored))

    def _fix(self) -> None:
        """Apply the checkpoint's group fix, or take it back, a batch at a time."""
        fix = group_fixes.from_task(self.checkpoint["fix"])
        while numbers := fix.next_rows(self.ctx, self.checkpoint.get("cursor", 0)):
            save = fix.prepare(self.ctx, numbers)
            self._advance(numbers[-1], len(numbers))
            with self.transaction(done=self.checkpoint["rows_done"]) as connection:
                save(connection)
            self._end_batch()

    def _hand_edits_down(self) -> None:
        """Make the blank cells of filled-down columns follow the edits above them."""
        ctx, columns = self.ctx, self.ctx.upload.mapping.filled_down
        if not (columns and (self.checkpoint.get("edited") or has_edits(ctx))):
            return
        progress = self.checkpoint.setdefault(
            "edits_down", {"cursor": 0, "above": {str(column): "" for column in columns}}
        )
        walk = EditsDown(ctx, columns, progress["above"])
        while stored := row_store.rows_after(
            ctx.connection, self.upload_id, progress["cursor"], ctx.batch_rows
        ):
            save = walk.prepare(stored)
            progress["cursor"] = stored[-1].number
            with self.transaction() as connection:
                save(connection)
            self._end_batch()


def _batches(rows: Iterator[Row], max_rows: int) -> Iterator[_FileBatch]:
    """Cut the file's rows into batches of at most `max_rows` rows, and of about BATCH_BYTES at most."""
    max_rows = min(max_rows, BATCH_ROWS)
    while True:
        numbers, lines, dumped, size = [], [], [], 0
        for number, cells in rows:
            numbers.append(number)
            lines.append(cells)
            dumped.append(text := orjson.dumps(cells).decode())
            size += len(text)
            if size > BATCH_BYTES or len(numbers) == max_rows:
                break
        if not numbers:
            return
        yield _FileBatch(numbers, lines, dumped, size > BATCH_BYTES)
