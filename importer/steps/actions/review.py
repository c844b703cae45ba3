"""What an admin may change in Review. Each change makes a new revision, which Accept has to name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from typing import Any

from importer.errors import Conflict, Refused
from importer.messages import Message, counted
from importer.schema.context import Actor
from importer.steps.intake.options import check_mode
from importer.steps.runtime.revisions import locked, restage
from importer.steps.runtime.services import Site
from importer.steps.runtime.upload_work import Run
from importer.steps.staging.file_checks import rejudge, settle
from importer.steps.staging.group_fixes import Fix, actions_for, with_edits
from importer.store import history, uploads
from importer.store import rows as row_store
from importer.store.upload_state import Upload

INLINE_ROWS = 2000  # a change to more rows than this is a job


class Review:
    """One admin's hold on an upload, at the revision that they saw. Each method makes one change."""

    def __init__(self, site: Site, upload: Upload, actor: Actor, revision: int | None = None) -> None:
        self._site = site
        self._upload = upload
        self._actor = actor
        self._revision = revision

    def edit_cell(self, number: int, column: int, text: str | None) -> None:
        """Give a cell new text, or with None its original."""
        limits = self._site.settings.limits
        self._check_text(text or "")
        if not 0 <= column < limits.columns:
            raise Refused(Message("The file has no such column."))
        with self._changing(
            "edit_cell" if text is not None else "restore_cell",
            Message("Row {number}, column {column}", number=number, column=column + 1),
        ) as run:
            (row,) = self._rows(run, [number])
            self._settle(run, rejudge(run, [row], [with_edits(row, {column: text})])(run.connection))

    def leave_out(self, numbers: Sequence[int], left_out: bool = True) -> None:
        """Leave rows out, or bring them back."""
        detail = Message("Row {number}", number=numbers[0]) if len(numbers) == 1 else _rows(len(numbers))
        with self._changing("leave_out" if left_out else "bring_back", detail) as run:
            keys = {row.key for row in self._rows(run, numbers) if row.key is not None}
            row_store.set_left_out(run.connection, run.upload.id, numbers, left_out)
            self._settle(run, keys)

    def bring_all_back(self) -> None:
        with self._changing("bring_back", Message("Every row")) as run:
            row_store.bring_all_back(run.connection, run.upload.id)
            self._judge_all(run, "settle")

    def fix_group(self, group_id: str, action: str, text: str = "") -> None:
        """Replace the value, clear it, or leave the rows out, for every row of a group."""
        self._check_text(text)
        group = next((each for each in self._upload.tally.groups if each.id == group_id), None)
        with self._changing(f"fix_{action}", _rows(group.count) if group else "") as run:
            group = next((each for each in run.upload.tally.groups if each.id == group_id), None)
            if group is None:
                raise Conflict(Message("No row has that problem any more."))
            if action not in actions_for(run, group):
                raise Refused(Message("That cannot be done to these rows."))
            if action == "replace" and not text.strip():
                raise Refused(Message("Type the value that these rows should have."), "text")
            fix = Fix(group, action, text)
            if group.count > min(INLINE_ROWS, run.batch_rows):
                restage(
                    run.connection,
                    run.upload,
                    self._actor.name,
                    {"phase": "fix", "fix": asdict(fix)},
                    goal=group.count,
                )
            else:
                fix.prepare(run, fix.next_rows(run, 0))(run.connection)
                self._settle(run)

    def choose(
        self,
        *,
        mode: str | None = None,
        last_wins: bool | None = None,
        keep_total: bool | None = None,
        blanks_clear: Sequence[str] | None = None,
    ) -> None:
        """Change what holds for the whole file. None leaves a choice as it is."""
        given: dict[str, Any] = {
            "last_wins": last_wins,
            "keep_total": keep_total,
            "blanks_clear": blanks_clear,
        }
        given = {name: value for name, value in given.items() if value is not None}
        with self._changing(
            "choose", ", ".join([f"mode {mode}"] * bool(mode) + list(given)).replace("_", " ")
        ) as run:
            upload, was = run.upload, run.upload.choices
            for name in blanks_clear or ():
                if name not in run.binding.fields or not run.binding.can_clear(name):
                    raise Refused(Message("The field {name!r} cannot be cleared.", name=name), "blanks_clear")
            mode = check_mode(run.binding, mode or upload.mode)
            same_rows = mode == upload.mode and replace(was, **given) == replace(
                was, last_wins=given.get("last_wins", was.last_wins)
            )
            upload.mode, upload.choices = mode, replace(was, **given)
            uploads.change(run.connection, upload.id, mode=mode, choices=asdict(upload.choices))
            self._judge_all(run, "settle" if same_rows else "judge")

    def _judge_all(self, run: Run, phase: str) -> None:
        if run.upload.total > min(INLINE_ROWS, run.batch_rows):
            restage(run.connection, run.upload, self._actor.name, {"phase": phase})
            return
        if phase == "judge":
            stored = row_store.after(run.connection, run.upload.id, 0, INLINE_ROWS)
            rejudge(run, stored, [row.edits for row in stored])(run.connection)
        self._settle(run)

    @contextmanager
    def _changing(self, action: str, detail: str) -> Iterator[Run]:
        site = self._site
        with Run(site, self._upload).as_step(), site.writing() as connection:
            upload = locked(connection, self._upload, self._revision)
            if upload.status != "staged":
                raise Conflict(Message("This upload is no longer in review, so its rows cannot be changed."))
            history.add(connection, upload.id, action, by=self._actor.name, detail=detail)
            yield Run(site, upload)
        if site.reload(upload.id).working:
            site.listener.wake(upload.id)

    def _settle(self, run: Run, keys: set[str] | None = None) -> None:
        tally = settle(run, lambda: nullcontext(run.connection), keys)
        uploads.change(run.connection, run.upload.id, tally=asdict(tally), revision=run.upload.revision + 1)

    def _check_text(self, text: str) -> None:
        if len(text) > (most := self._site.settings.limits.cell_characters):
            raise Refused(Message("A cell holds at most {most:,} characters.", most=most), "text")

    @staticmethod
    def _rows(run: Run, numbers: Sequence[int]) -> Sequence[Any]:
        if not 0 < len(numbers) <= INLINE_ROWS:
            raise Refused(Message("Choose from 1 to {most:,} rows.", most=INLINE_ROWS))
        possible = [number for number in numbers if 0 < number <= (run.upload.last_row or 0)]
        stored = row_store.numbered(run.connection, run.upload.id, possible)
        if len(stored) < len(set(numbers)):
            raise Refused(Message("The file has no such row."))
        return stored


def _rows(count: int) -> str:
    return counted(count, "{count:,} row", "{count:,} rows")
