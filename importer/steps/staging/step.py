"""Staging: a file becomes stored, judged rows. One chunk, which checkpoints after every batch.

Its task names a phase. `read` maps the columns, then takes the rows from the file, or from the store if they
are there already. `judge` judges every stored row again. `fix` mends a group. All end in `settle`.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.reading import Layout, Unreadable
from importer.reading.cells import Cell, Row
from importer.schema.mapper import Mapper
from importer.schema.mapping import Question
from importer.schema.memory import memory_of
from importer.steps.intake.opening import NO_ROWS, memory_for, open_file, stored_file
from importer.steps.runtime import declarations
from importer.steps.runtime.acceptance import accept_unseen
from importer.steps.runtime.lease import Shift, Yielded
from importer.steps.runtime.upload_work import BATCH_ROWS
from importer.steps.staging import group_fixes
from importer.steps.staging.column_evidence import ColumnEvidence
from importer.steps.staging.file_checks import rejudge, settle
from importer.steps.staging.row_checks import judge
from importer.steps.staging.table_checks import CLOSING_ROWS
from importer.store import chunks, lifecycle, memories, problems, retention, uploads
from importer.store import rows as row_store
from importer.store.chunks import ClaimLost

BATCH_BYTES = 1_500_000


class _InDoubt(Exception):
    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions


def stage(shift: Shift) -> None:
    staging = _Staging(shift)
    try:
        staging.run_phases()
    except _InDoubt as doubt:
        staging.ask(doubt.questions)
    except Unreadable as error:
        if error.option:
            staging.ask([Question(str(error), error.option)])
        else:
            staging.end("fail", message=str(error), failed_step="reading")


class _Staging:
    def __init__(self, shift: Shift) -> None:
        self.shift = shift
        self.run = shift.run
        self.site = shift.site
        self.task = shift.claim.task
        self.upload_id = shift.run.upload.id

    @contextmanager
    def transaction(self, **values: Any) -> Iterator[Connection]:
        """Commits with a checkpoint, and only while the upload still wants this staging."""
        with self.shift.transaction() as connection:
            yield connection
            chunks.checkpoint(connection, self.shift.claim, self.site.settings.lease_seconds)
            wanted = (uploads.in_status("staging"), uploads.at_revision(self.task["revision"]))
            if not uploads.change(connection, self.upload_id, *wanted, **values):
                raise ClaimLost
        self.shift.end_batch()

    def _save(self, **values: Any) -> None:
        with self.transaction(**values):
            pass
        self.run.upload = self.site.reload(self.upload_id)

    def _end_batch(self) -> None:
        self.site.report_progress(self.upload_id)
        if self.shift.should_yield():
            raise Yielded

    def run_phases(self) -> None:
        if self.task["phase"] == "read":
            self._read()
        if self.task["phase"] == "judge":
            self._judge_stored(None)
        if self.task["phase"] == "fix":
            self._fix()
        tally = settle(self.run, self.transaction)
        total = sum(tally.verdicts.values())
        self._save(done=total, goal=total)
        self.site.report_progress(self.upload_id, always=True)
        self.end(
            "finish_staging",
            message=self.task.get("because", ""),
            tally=asdict(tally),
            revision=self.task["revision"] + 1,
        )

    def ask(self, questions: Sequence[Question]) -> None:
        self.end("ask", questions=[asdict(question) for question in questions])

    def end(self, move: str, **values: Any) -> None:
        with self.shift.transaction() as connection:
            chunks.close(connection, self.shift.claim)
            upload = uploads.find(connection, self.upload_id, lock=True)
            if upload and upload.status == "staging" and upload.revision == self.task["revision"]:
                lifecycle.move(connection, self.upload_id, move, **values)
                if move == "finish_staging" and upload.auto_accept:
                    accept_unseen(self.site, connection, self.site.reload(self.upload_id))

    def _read(self) -> None:
        run, upload = self.run, self.run.upload
        if upload.last_row is None or upload.layout is None:
            evidence = self._parse()
        else:
            if "cursor" not in self.task:
                known = memories.of(run.connection, upload.resource, upload.tenant)
                self._map(replace(upload.layout, doubt=None), memory_for(known, upload.layout, run.binding))
            self._judge_stored(evidence := ColumnEvidence(run, self.task))
        if evidence.questions:
            raise _InDoubt(evidence.questions)
        self.task.update(phase="judge" if evidence.overturned else "settle", cursor=0, count=0)
        mapping = replace(run.upload.mapping, conventions=evidence.conventions)
        with self.transaction(
            mapping=asdict(mapping), notices=[*run.upload.notices, *evidence.notes]
        ) as connection:
            if self.task.get("remember") and run.upload.layout and not run.upload.layout.written_by_us:
                known = memories.of(connection, upload.resource, upload.tenant)
                memory = memory_of(
                    run.upload.layout, mapping, memory_for(known, run.upload.layout, run.binding)
                )
                memories.keep(connection, upload.resource, upload.tenant, memory)
        run.upload = self.site.reload(self.upload_id)

    def _map(self, layout: Layout, memory: dict[str, Any]) -> None:
        upload = self.run.upload
        mapper = Mapper(self.run.binding, layout, upload.reading, memory)
        mapping = mapper.map(upload.mode, can_ask=upload.channel == "page")
        doubts = [Question(layout.doubt, layout.doubt_option or "map")] if layout.doubt else []
        if not (questions := doubts + mapper.questions):
            self.task.update(cursor=0, count=0)
        self._save(
            layout=asdict(layout),
            mapping=asdict(mapping),
            notices=[*layout.notices, *mapper.notices],
            declaration=declarations.present(self.run),
        )
        if questions:
            raise _InDoubt(questions)

    def _parse(self) -> ColumnEvidence:
        run, upload, began = self.run, self.run.upload, time.monotonic()
        reading, resumed = upload.reading, "cursor" in self.task
        if resumed and (was := upload.layout):
            reading = replace(reading.laid_out_as(was), encoding=was.encoding)
        with open_file(self.site, run.binding, upload.tenant, reading, stored_file(self.site, upload)) as (
            table,
            memory,
        ):
            if not resumed:
                self._forget_rows()
                self._map(table.layout, memory)
            evidence = ColumnEvidence(run, self.task)
            if cursor := self.task["cursor"]:
                next((number for number, _ in table.rows if number >= cursor), None)
                # Finding the place again is a cost of each turn, so turns grow with it and time stays linear.
                self.shift.extend_turn(3 * (time.monotonic() - began))
            for numbers, lines, dumped, full in _batches(table.rows, run.batch_rows):
                judgements, found = judge(run, numbers, lines, evidence.add(numbers, lines))
                self.task.update(
                    evidence.save(), cursor=numbers[-1], count=(count := self.task["count"] + len(numbers))
                )
                if full:
                    self.task["limit"] = min(len(numbers), self.task.get("limit", BATCH_ROWS))
                with self.transaction(
                    done=count, goal=int(count / part) if (part := table.fraction()) else 0
                ) as connection:
                    row_store.append(connection, upload.id, numbers, dumped, judgements)
                    problems.append(connection, upload.id, found)
                self._end_batch()
        if not self.task["count"]:
            raise Unreadable(NO_ROWS, option="header_row" if upload.reading.header_row else None)
        # Only now is it known which rows are the last, and so may be a total or a footer.
        run.upload.last_row = last = self.task["cursor"]
        closing = row_store.after(run.connection, upload.id, last - CLOSING_ROWS, CLOSING_ROWS)
        save = rejudge(run, closing, [None] * len(closing), evidence.conventions)
        with self.transaction(
            last_row=last, batch_limit=self.task.get("limit", upload.batch_limit)
        ) as connection:
            save(connection)
        return evidence

    def _forget_rows(self) -> None:
        more = True
        while more:
            with self.transaction() as connection:
                more = retention.delete_some(connection, self.upload_id, retention.STAGED)

    def _judge_stored(self, evidence: ColumnEvidence | None) -> None:
        """With `evidence`, the columns' reading is still being settled. Edits never count towards that."""
        run = self.run
        while stored := row_store.after(
            run.connection, self.upload_id, self.task.get("cursor", 0), run.batch_rows
        ):
            conventions = None
            if evidence:
                conventions = evidence.add(
                    [row.number for row in stored], [orjson.loads(row.cells) for row in stored]
                )
                self.task.update(evidence.save())
                if any(row.edits for row in stored):
                    evidence.note_use(conventions)
            save = rejudge(run, stored, [row.edits for row in stored], conventions)
            self.task.update(cursor=stored[-1].number, count=self.task.get("count", 0) + len(stored))
            with self.transaction(done=self.task["count"]) as connection:
                save(connection)
            self._end_batch()

    def _fix(self) -> None:
        fix = group_fixes.from_task(self.task["fix"])
        while numbers := fix.next_rows(self.run, self.task.get("cursor", 0)):
            save = fix.prepare(self.run, numbers)
            self.task.update(cursor=numbers[-1], count=self.task.get("count", 0) + len(numbers))
            with self.transaction(done=self.task["count"]) as connection:
                save(connection)
            self._end_batch()


def _batches(rows: Iterator[Row], most: int) -> Iterator[tuple[list[int], list[list[Cell]], list[str], bool]]:
    """Numbers, cells, the cells as JSON, and whether the batch was cut short because its rows are large."""
    while True:
        numbers, lines, dumped, size = [], [], [], 0
        for number, cells in rows:
            numbers.append(number)
            lines.append(cells)
            dumped.append(text := orjson.dumps(cells).decode())
            size += len(text)
            if size > BATCH_BYTES or len(numbers) == min(most, BATCH_ROWS):
                break
        if not numbers:
            return
        yield numbers, lines, dumped, size > BATCH_BYTES
