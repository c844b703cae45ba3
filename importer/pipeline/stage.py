"""Stage an upload: read its file into stored, validated rows that Review can show.

One `stage` chunk leads the work, and saves a checkpoint after every batch. `pipeline.checkpoint` describes
the checkpoint and the phases. `_Staging.run_phases` is the outline.

The chunk keeps a few batches waiting as `validate` chunks, for any other workers, and validates the rest
itself. So the work divides itself among the workers that there are, and a small file needs no second chunk.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, cast

import orjson
from sqlalchemy import Connection

from importer.db import retention
from importer.db import rows as row_store
from importer.db.row_types import PAST_LAST_ROW, StagedRow, current_lines
from importer.formats import Layout, Unreadable
from importer.formats.cells import Cell, Row
from importer.formats.refusals import too_many_rows
from importer.mapping.field_cells import Lines
from importer.mapping.mapper import Mapper
from importer.mapping.opening import NO_ROWS, TableOpener, effective_mode, stored_file
from importer.mapping.options import Question
from importer.mapping.row_rules import rows_to_learn_from, unpivot
from importer.parents.row_groups import TooManyLines
from importer.pipeline.checkpoint import Checkpoint
from importer.pipeline.column_evidence import ColumnEvidence
from importer.pipeline.fill_down import EditsDown, FillDown, has_edits
from importer.pipeline.row_rules import validate_under_rules
from importer.pipeline.stray_lines import has_doubtful_end, read_closing_rows
from importer.pipeline.validate_chunk import ValidateTask, save_progress
from importer.pipeline.validate_file import finalise_verdicts, loosen_rows, revalidate
from importer.profiles import saving
from importer.profiles.matching import ProfileMatch
from importer.review import group_fixes
from importer.similar import search as similar_search
from importer.uploads import lifecycle, revisions
from importer.uploads import queries as upload_queries
from importer.uploads.acceptance import accept_automatically
from importer.uploads.context import BATCH_ROWS
from importer.uploads.corrections import find_corrected_upload, with_corrected_rules
from importer.worker import chunks
from importer.worker.leases import ClaimLost
from importer.worker.planning import concurrency_limit
from importer.worker.session import WorkerSession, Yielded

BATCH_BYTES = 1_500_000  # a batch ends early once its cells take this much, as JSON
# With two, a helper that finishes a batch finds another while the `stage` chunk is busy with its own.
_WAITING_PER_HELPER = 2
_FEWEST_BLOCKS_TO_SHARE = 8  # with fewer, loosening is over before a helper has begun

Conventions = dict[str, str | None]  # by field


class _FileBatch(NamedTuple):
    """Consecutive rows, as they were read from the file."""

    numbers: list[int]
    lines: list[list[Cell]]
    dumped: bytearray  # a line of JSON for each row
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
    def transaction(self, validated: int = 0, **values: Any) -> Iterator[Connection]:
        """Open a transaction that also saves the checkpoint. Its arguments are those of `save_progress`."""
        with self.worker.transaction() as connection:
            yield connection
            chunks.checkpoint(connection, self.worker.claim, self.services.settings.lease_seconds)
            save_progress(connection, self.upload_id, self.checkpoint["revision"], validated, **values)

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
        """Free the batch, report progress, and raise `Yielded` if the worker's time slice is over."""
        self.worker.end_batch()
        self.services.report_progress(self.upload_id)
        if self.worker.should_yield():
            raise Yielded

    def run_phases(self) -> None:
        """Run the checkpoint's phase and those that follow it, and send the upload to Review."""
        if "cursor" in self.checkpoint and (changes := revisions.changes_if_deployment_differs(self.ctx)):
            self._update_upload(**changes)
        if self.checkpoint["phase"] == "read":
            self._read()
        if self.checkpoint["phase"] == "closing_rows":
            self._wait_for_helpers()
            self._validate_closing_rows()
        if self.checkpoint["phase"] == "validate":
            if not self.checkpoint.get("cursor"):
                # Wait first, or a helper from the "read" phase could overwrite the new verdicts.
                self._wait_for_helpers()
                self._update_upload(done=0)
            self._validate_stored(None)
        if self.checkpoint["phase"] == "fix":
            self._fix()
        self._wait_for_helpers()
        self._hand_edits_down()
        searched = similar_search.search(self.ctx, self.transaction)
        tally = finalise_verdicts(self.ctx, self.transaction, loosen=self._loosen_with_helper)
        tally.compared_records = searched.checksum
        total = sum(tally.verdicts.values())
        upload = self.services.load_upload(self.upload_id)
        if (upload.done, upload.goal) != (total, total):
            self._update_upload(done=total, goal=total)
        self.services.report_progress(self.upload_id, always=True)
        self.end(
            "finish_staging",
            message=self.checkpoint.get("because", ""),
            tally=tally,
            revision=self.checkpoint["revision"] + 1,
        )

    def _wait_for_helpers(self) -> None:
        """Give up the chunk if any `validate` chunk is unfinished. It is claimed again once none is."""
        if chunks.exist(self.ctx.connection, self.upload_id, ("waiting", "running", "failed"), ["validate"]):
            raise Yielded

    def _should_hand_over(self) -> bool:
        """Say whether to leave the next batch to a helper, because too few batches are waiting for one."""
        if not (most_helpers := concurrency_limit(self.services, self.ctx.upload) - 1):
            return False
        waiting, running = chunks.count_open(self.ctx.connection, self.upload_id)
        # Keep batches ready for the running helpers, and for one more that may start.
        return waiting["validate"] < _WAITING_PER_HELPER * min(running["validate"] + 1, most_helpers)

    @contextmanager
    def _handing_over(
        self, numbers: Sequence[int], conventions: Conventions | None, **values: Any
    ) -> Iterator[Connection]:
        """Open a `transaction` that also adds a `validate` chunk for these rows."""
        task = ValidateTask(revision=self.checkpoint["revision"])
        if conventions is not None:
            task.update({"conventions": conventions, "findings": self.ctx.upload.mapping.findings})
        with self.transaction(**values) as connection:
            yield connection
            chunks.add(connection, self.upload_id, "validate", [(numbers[0], numbers[-1], dict(task))])
            # A job ends when it finds no chunk. So if this is the only one, there may be no helper.
            needs_waking = chunks.count_open(connection, self.upload_id).waiting["validate"] == 1
        if needs_waking:
            self.services.listener.wake(self.upload_id, concurrency_limit(self.services, self.ctx.upload) - 1)

    def _loosen_with_helper(self, numbers: list[int]) -> None:
        """Loosen rows. If they are spread over many blocks, offer the later half to a helper meanwhile.

        No helper is woken for that, since it would come too late. One that has just validated is still there.
        """
        ctx, half = self.ctx, len(numbers) // 2
        if (
            numbers[-1] - numbers[0] > _FEWEST_BLOCKS_TO_SHARE * ctx.batch_rows
            and self.services.backend.allows_concurrent_writers
            and concurrency_limit(self.services, ctx.upload) > 1
        ):
            task = ValidateTask(revision=self.checkpoint["revision"], loosen=numbers[half:])
            with self.transaction() as connection:
                chunks.add(connection, self.upload_id, "validate", [(numbers[half], numbers[-1], dict(task))])
            loosen_rows(ctx, self.transaction, numbers[:half])
            with self.transaction() as connection:
                chunks.take_back(connection, self.upload_id, "validate")
        loosen_rows(ctx, self.transaction, numbers)  # whichever are not loose by now

    def ask(self, questions: Sequence[Question]) -> None:
        self.end("ask", questions=list(questions))

    def end(self, move: str, **values: Any) -> None:
        """Close the chunk, and make this lifecycle move.

        Raise `ClaimLost` if the upload has moved on. If a helper has failed it, a retry needs this chunk
        again.
        """
        with self.worker.transaction() as connection:
            chunks.close(connection, self.worker.claim)
            upload = upload_queries.find(connection, self.upload_id, lock=True)
            if not (upload and upload.status == "staging" and upload.revision == self.checkpoint["revision"]):
                raise ClaimLost
            chunks.change_state(connection, self.upload_id, ["validate"], "waiting", "dropped")
            lifecycle.transition(connection, self.upload_id, move, **values)
            if move == "finish_staging":
                saving.save_by_name(connection, self.services.load_upload(self.upload_id), self.ctx.binding)
            if move == "finish_staging" and upload.auto_accept:
                accept_automatically(self.services, connection, self.services.load_upload(self.upload_id))

    def _read(self) -> None:
        """Map the columns and validate every row: from the file, or from the database if it has them all."""
        if "cursor" not in self.checkpoint and self._unpivots_differently():
            self._update_upload(last_row=None, batch_limit=None, fixes=None)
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
        self.checkpoint["phase"] = "validate" if evidence.is_overturned else "closing_rows"
        self.checkpoint.update({"cursor": 0, "rows_done": 0})
        mapping = replace(
            ctx.upload.mapping,
            conventions=evidence.conventions,
            findings=evidence.findings,
            proved=evidence.proved,
            blank=evidence.blank_columns,
        )
        self._update_upload(mapping=mapping, notices=[*ctx.upload.notices, *evidence.notes])

    def _unpivots_differently(self) -> bool:
        """Say whether the stored rows were made by unpivoting other columns than the options now name."""
        upload = self.ctx.upload
        if upload.last_row is None or upload.layout is None:
            return False
        match = TableOpener.for_upload(self.services, upload, upload.reading).find_profile(upload.layout)
        mapper = Mapper(self.ctx.binding, upload.layout, upload.reading, match, upload.channel == "page")
        return mapper.map(upload.mode).unpivoted != upload.mapping.unpivoted

    def _map_columns(self, layout: Layout, profile_match: ProfileMatch) -> None:
        """Match the columns to fields, and save the mapping. Raise `_InDoubt` if that needs a person."""
        upload, reading = self.ctx.upload, with_corrected_rules(self.ctx, layout, profile_match)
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
            if cursor := ctx.upload.file_row(self.checkpoint["cursor"]):
                # Skip the rows that are stored already. Every time slice pays for that again, so the slice
                # grows with the cost, which keeps the total time linear.
                next((number for number, _ in table.rows if number >= cursor), None)
                self.worker.extend_time_slice(3 * (time.monotonic() - began))
            for batch in _batches(table.rows, ctx.batch_rows, ctx.upload.mapping.numbers_per_row):
                self._store_new(batch, evidence, table.fraction(), table.take_skipped())
                batch.lines.clear()  # or the garbage collector would walk its cells
                self._end_batch()
            assert ctx.upload.layout is not None
            layout = replace(ctx.upload.layout, **table.final_layout_facts())
        if not (
            self.checkpoint["rows_done"] or upload.part
        ):  # a bundle may have nothing for one of its parts
            raise Unreadable(NO_ROWS, option="header_row" if upload.reading.header_row else None)
        self._update_upload(
            layout=layout,
            last_row=self.checkpoint["cursor"],
            goal=self.checkpoint["rows_done"],
            batch_limit=self.checkpoint.get("batch_limit", upload.batch_limit),
        )
        return evidence

    def _store_new(
        self, batch: _FileBatch, evidence: ColumnEvidence, fraction_read: float | None, hidden: list[int]
    ) -> None:
        """Store a batch from the file, and validate it or hand it over.

        `fraction_read` is how much of the file has been read. The `hidden` rows are stored as left out.
        """
        numbers, lines, dumped, was_cut_short = batch
        if questions := evidence.unused_column_questions:
            raise _InDoubt(questions)  # whatever else the file holds, a person has to look
        mapping = self.ctx.upload.mapping
        if mapping.filled_down:
            self._fill_down().fill(lines)
        if mapping.unpivoted:
            numbers, lines = self._unpivot(numbers, lines)
        if mapping.filled_down or mapping.unpivoted:
            dumped = _dump(lines)
        conventions = self._add_evidence(evidence, numbers, lines)
        self._advance(numbers[-1], len(numbers))
        if was_cut_short:
            size = len(batch.numbers) * mapping.numbers_per_row
            self.checkpoint["batch_limit"] = min(size, self.checkpoint.get("batch_limit", BATCH_ROWS))
        goal = int(self.checkpoint["rows_done"] / fraction_read) if fraction_read else 0
        if (was_cut_short or self._is_full(numbers)) and self._should_hand_over():
            validated, transaction = None, self._handing_over(numbers, conventions, goal=goal)
        else:
            validated = validate_under_rules(self.ctx, numbers, lines, conventions)
            transaction = self.transaction(len(numbers), goal=goal)
        with transaction as connection:
            row_store.append(connection, self.upload_id, numbers, dumped, validated)
            # After a resume, `hidden` also lists rows that were stored earlier.
            if hidden_rows := set(hidden).intersection(batch.numbers):
                hidden = [number for number in numbers if mapping.file_row(number) in hidden_rows]
                row_store.set_left_out(connection, self.upload_id, hidden, True)

    def _unpivot(self, numbers: list[int], lines: list[list[Cell]]) -> tuple[list[int], list[list[Cell]]]:
        """Turn a batch of the file's rows into the rows to stage. The limit on rows applies to those."""
        rows = list(unpivot(self.ctx.upload.mapping, zip(numbers, lines, strict=True)))
        limits = self.services.settings.limits
        if self.checkpoint["rows_done"] + len(rows) > limits.rows or rows[-1][0] >= PAST_LAST_ROW:
            raise too_many_rows(limits)
        return [number for number, _ in rows], [line for _, line in rows]

    def _add_evidence(self, evidence: ColumnEvidence, numbers: Sequence[int], lines: Lines) -> Conventions:
        """Learn about the columns from a batch, and return the conventions to validate it under."""
        return evidence.add(
            *rows_to_learn_from(self.ctx.upload.mapping, self.ctx.binding.key_fields, numbers, lines)
        )

    def _is_full(self, numbers: Sequence[int]) -> bool:
        """Say whether a batch is full. One that is not is the last, and not worth another worker's while."""
        return len(numbers) >= min(self.ctx.batch_rows, BATCH_ROWS)

    def _validate_closing_rows(self) -> None:
        """Validate the last rows again, if they turn out to be a total or a footer, or to be cut off."""
        ctx = self.ctx
        closing_rows = read_closing_rows(ctx)
        self.checkpoint["phase"] = "finalise"
        if has_doubtful_end(ctx, closing_rows):
            save = revalidate(ctx, closing_rows, [row.edits for row in closing_rows])
            with self.transaction() as connection:
                save(connection)

    def _delete_rows(self) -> None:
        """Delete the rows and problems of an earlier reading, in several short transactions."""
        while retention.has_any(self.ctx.connection, self.upload_id, retention.STAGED):
            with self.transaction() as connection:
                retention.delete_batch(connection, self.upload_id, retention.STAGED)

    def _validate_stored(self, evidence: ColumnEvidence | None) -> None:
        """Validate the stored rows again, from the checkpoint on.

        With `evidence`, the columns' conventions are still being worked out from these rows. Only the file's
        own cells count towards that, and never the edits.
        """
        ctx = self.ctx
        while numbers := row_store.numbers_after(
            ctx.connection, self.upload_id, self.checkpoint.get("cursor", 0), ctx.batch_rows
        ):
            conventions = self._add_stored_evidence(evidence, numbers) if evidence else None
            self._advance(numbers[-1], len(numbers))
            if self._is_full(numbers) and self._should_hand_over():
                with self._handing_over(numbers, conventions):
                    pass
            else:
                _, lines = row_store.lines_between(
                    ctx.connection, self.upload_id, numbers[0], numbers[-1], len(numbers)
                )
                validated = validate_under_rules(ctx, numbers, lines, conventions)
                with self.transaction(len(numbers)) as connection:
                    row_store.save_validations(connection, self.upload_id, numbers, *validated)
            self._end_batch()

    def _add_stored_evidence(self, evidence: ColumnEvidence, numbers: Sequence[int]) -> Conventions:
        """Add a batch of stored rows to the evidence, and return the conventions to validate it under."""
        stored = self._refill(
            row_store.rows_after(self.ctx.connection, self.upload_id, numbers[0] - 1, len(numbers))
        )
        conventions = self._add_evidence(evidence, numbers, current_lines([row.cells for row in stored], []))
        if any(row.edits for row in stored):
            evidence.note_use(conventions)
        return conventions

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
            with self.transaction(len(numbers)) as connection:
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


def _batches(rows: Iterator[Row], max_rows: int, growth: int) -> Iterator[_FileBatch]:
    """Cut the file's rows into batches of at most `max_rows` rows, and of about BATCH_BYTES at most.

    Both limits hold after each row has become `growth` rows, as it may by unpivoting.
    """
    most_rows, most_bytes = max(1, min(max_rows, BATCH_ROWS) // growth), BATCH_BYTES // growth
    while True:
        numbers, lines, dumped = [], [], bytearray()
        for number, cells in islice(rows, most_rows):
            numbers.append(number)
            lines.append(cells)
            dumped += orjson.dumps(cells, None, orjson.OPT_APPEND_NEWLINE)
            if len(dumped) > most_bytes:
                break
        if not numbers:
            return
        yield _FileBatch(numbers, lines, dumped, len(dumped) > most_bytes)


def _dump(lines: Sequence[list[Cell]]) -> bytearray:
    """Write a line of JSON for each row. Use one buffer, because orjson over-allocates each result."""
    dumped = bytearray()
    for cells in lines:
        dumped += orjson.dumps(cells, None, orjson.OPT_APPEND_NEWLINE)
    return dumped
