"""Apply an admin's changes in Review. Each change makes a new revision, which Accept has to name.

A small change is validated within the request. A large one restages the upload, and a worker validates it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from importer.bundles.planning import revisions_before
from importer.constraints import unique_values
from importer.db import rows as row_store
from importer.db.row_types import StagedRow, current_cells
from importer.errors import Conflict, Refused
from importer.i18n.messages import Message, counted, joined
from importer.mapping.field_cells import text_to_edit
from importer.mapping.options import column_title
from importer.parents.row_groups import aim_at_faulty_rows
from importer.pipeline.checkpoint import Checkpoint, Phase
from importer.pipeline.convert import KEEP
from importer.pipeline.fill_down import EditsDown
from importer.pipeline.validate_file import finalise_verdicts, revalidate
from importer.privacy.viewing import check_may_edit
from importer.resources.context import Actor
from importer.review.group_fixes import (
    Fix,
    FixReversal,
    actions_for,
    can_always_apply,
    check_replacement,
    with_edits,
)
from importer.services import Services
from importer.similar import choices as similar_choices
from importer.similar import queries as similar_queries
from importer.similar import search as similar_search
from importer.sync import missing_records
from importer.text import shorten_for_message
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.revisions import (
    NOTHING_TO_CHECK,
    Seen,
    check_same_reading,
    lock_upload,
    record_change,
    restage,
)
from importer.uploads.submission import check_mode
from importer.uploads.upload import AppliedFix, Upload

INLINE_ROWS = 2000  # a change to more rows than this is a job
FIXES_KEPT = 20
_MODES = {
    "create": Message("Rows only add records."),
    "update": Message("Rows only update records."),
    "upsert": Message("Rows add and update records."),
}


class Review:
    """The changes that one admin can make to an upload. Each method makes one, in its own transaction."""

    def __init__(
        self, services: Services, upload: Upload, actor: Actor, seen: Seen = NOTHING_TO_CHECK
    ) -> None:
        self._services = services
        self._upload = upload
        self._actor = actor
        self._seen = seen

    def edit_cell(self, number: int, column: int, text: str | None, was: str | None = None) -> None:
        """Give a cell new text, or with None its original text.

        `was` is the text that the person saw in the cell. If somebody else has changed it since, raise
        Conflict.
        """
        self._check_text(text or "")
        if not 0 <= column < self._services.settings.limits.columns:
            raise Refused(Message("The file has no such column."))
        check_may_edit(self._services, self._upload, column)
        title = shorten_for_message(column_title(self._upload.headers, column), 60)
        with self._changing(
            "edit_cell" if text is not None else "restore_cell",
            Message("Row {number}, {column}", number=self._upload.file_row(number), column=title),
        ) as ctx:
            (row,) = self._read_rows(ctx, [number])
            current = text_to_edit(ctx.upload.mapping, column, current_cells(row.cells, row.edits))
            if was is not None and _as_browser_sends(current) not in (
                _as_browser_sends(was),
                text and _as_browser_sends(text),
            ):
                message = Message(
                    "Someone changed this cell to '{text}' while you had it open. "
                    "Save again to put yours in its place.",
                    text=current[:160],
                )
                raise Conflict(message, "text")
            if text is not None and _as_browser_sends(text) == _as_browser_sends(current):
                text = current
            row_store.loosen(ctx.connection, ctx.upload.id, [number])  # even if the text stays the same
            keys = revalidate(ctx, [row], [with_edits(ctx, row, {column: text})])(ctx.connection)
            if column in ctx.upload.mapping.filled_down:
                self._fill_edits_down(ctx, [column], number, number)
            else:
                same_names = not similar_search.depends_on(ctx, ctx.upload.mapping.fields_of(column))
                self._finalise(ctx, keys, same_keys=_keys(ctx, [number]) == [row.key], same_names=same_names)

    def leave_out(self, numbers: Sequence[int], left_out: bool = True) -> None:
        """Leave rows out, or bring them back."""
        with self._changing("leave_out" if left_out else "bring_back", self._describe_rows(numbers)) as ctx:
            keys = {
                key
                for row in self._read_rows(ctx, numbers)
                for key in (row.key, row.parent)
                if key is not None
            }
            row_store.set_left_out(ctx.connection, ctx.upload.id, numbers, left_out)
            same_names = left_out and not similar_search.depends_on_rows(ctx, numbers)
            self._finalise(ctx, keys, same_keys=True, same_names=same_names)

    def choose_similar(self, numbers: Sequence[int], choice: str, *, remember: bool = False) -> None:
        """Say that near-duplicates are the same as their lookalikes, or new records, or take that back.

        With `remember`, accepting the upload teaches its profile the choice.
        """
        if choice not in similar_choices.CHOICES:
            known = ", ".join(similar_choices.CHOICES)
            raise Refused(Message("{name} must be one of: {known}.", name="choice", known=known), "choice")
        with self._changing(f"similar_{choice}", self._describe_rows(numbers)) as ctx:
            stored = self._read_rows(ctx, numbers)
            similar_choices.save_choice(ctx, numbers, choice, remember=remember)
            keys = revalidate(ctx, stored, [row.edits for row in stored])(ctx.connection)
            same_keys = _keys(ctx, numbers) == [row.key for row in stored]
            self._finalise(ctx, keys, same_keys=same_keys, same_names=True)

    def take_all_similar_as_new(self) -> None:
        """Say that every undecided near-duplicate is a new record."""
        with self._changing("similar_all_new", "") as ctx:
            similar_queries.choose_for_undecided(ctx.connection, ctx.upload.id, similar_queries.NEW)
            self._revalidate_all(ctx, "validate")

    def bring_all_back(self) -> None:
        """Bring back every row that was left out."""
        with self._changing("bring_all_back", "") as ctx:
            row_store.bring_all_back(ctx.connection, ctx.upload.id)
            _store_fixes(ctx, [fix for fix in ctx.upload.fixes if fix.action != "leave_out"])
            self._revalidate_all(ctx, "finalise")

    def fix_group(self, group_id: str, action: str, text: str = "", *, always: bool = False) -> None:
        """Replace the value, clear it, keep a doubtful one, or leave the rows out, for a whole group.

        With `always`, accepting the upload teaches its profile to replace or clear that value.
        """
        self._check_text(text)
        group = next((candidate for candidate in self._upload.tally.groups if candidate.id == group_id), None)
        with self._changing(
            f"fix_{action}"[:30], self._describe_group(group.field, group.count) if group else ""
        ) as ctx:
            group = next(
                (candidate for candidate in ctx.upload.tally.groups if candidate.id == group_id), None
            )
            if group is None:
                raise Conflict(Message("No row has that problem any more."))
            if action not in actions_for(ctx, group):
                raise Refused(Message("That cannot be done to these rows."))
            if action == "replace":
                check_replacement(ctx, group, text)
            if always and (action in ("leave_out", KEEP) or not can_always_apply(ctx, group)):
                raise Refused(Message("Only replacing or clearing one whole value can be done every time."))
            group = aim_at_faulty_rows(ctx, group)
            fix = Fix(group, action, text if action == "replace" else "", ctx.upload.revision + 1)
            made = replace(fix.made, text=fix.text.strip(), always=True) if always else fix.made
            _store_fixes(ctx, [*ctx.upload.fixes, made])
            self._apply_fix(ctx, fix, group.count)

    def take_back(self, revision: int) -> None:
        """Undo the group fix that made this revision."""
        made = next((fix for fix in self._upload.fixes if fix.revision == revision), None)
        with self._changing("take_back", self._describe_group(made.field, made.count) if made else "") as ctx:
            if made is None or made not in ctx.upload.fixes:
                raise Conflict(Message("That change can no longer be taken back."))
            _store_fixes(ctx, [fix for fix in ctx.upload.fixes if fix != made])
            if made.action == KEEP:  # it also covered any row that was given the same value later
                self._revalidate_all(ctx, "validate")
            else:
                self._apply_fix(ctx, FixReversal(made), made.count)

    def _apply_fix(self, ctx: UploadContext, fix: Fix | FixReversal, count: int) -> None:
        if count > min(INLINE_ROWS, ctx.batch_rows):
            task: Checkpoint = {"phase": "fix", "fix": fix, "edited": True}
            restage(ctx.connection, ctx.upload, None, task, goal=count)
            return
        keys = _keys(ctx, numbers := fix.next_rows(ctx, 0))
        if numbers:
            fix.prepare(ctx, numbers)(ctx.connection)
        mapping = ctx.upload.mapping
        filled = [
            column for column in mapping.sources.get(fix.made.field, ()) if column in mapping.filled_down
        ]
        if numbers and filled:
            self._fill_edits_down(ctx, filled, numbers[0], numbers[-1])
        else:
            made = fix.made
            same_names = made.action != "leave_out" and not similar_search.depends_on(ctx, [made.field])
            self._finalise(ctx, same_keys=_keys(ctx, numbers) == keys, same_names=same_names)

    def _fill_edits_down(self, ctx: UploadContext, columns: Sequence[int], first: int, last: int) -> None:
        """Pass edits in rows `first` to `last` on to the blank cells below.

        A long run of rows is left to a worker.
        """
        limit = min(INLINE_ROWS, ctx.batch_rows)
        stored = row_store.rows_after(ctx.connection, ctx.upload.id, first - 1, limit)
        walk = EditsDown(ctx, columns, {})
        walk.prepare(stored)(ctx.connection)
        if walk.has_passed(last) or stored[-1].number == ctx.upload.last_row:
            self._finalise(ctx)
        else:
            restage(ctx.connection, ctx.upload, None, {"phase": "finalise", "edited": True})

    def _describe_rows(self, numbers: Sequence[int]) -> str:
        if len(numbers) == 1:
            return Message("Row {number}", number=self._upload.file_row(numbers[0]))
        return _how_many(len(numbers))

    def _describe_group(self, name: str, count: int) -> str:
        field = self._services.binding_for_upload(self._upload).fields.get(name)
        return joined([field.label if field else None, _how_many(count)], ", ")

    def choose(
        self,
        *,
        mode: str | None = None,
        last_wins: bool | None = None,
        keep_total: bool | None = None,
        blanks_clear: Sequence[str] | None = None,
        sync: bool | None = None,
    ) -> None:
        """Change the choices that apply to the whole file. None leaves a choice as it is."""
        requested: dict[str, Any] = {
            "last_wins": last_wins,
            "keep_total": keep_total,
            "blanks_clear": blanks_clear,
            "sync": sync,
        }
        requested = {name: value for name, value in requested.items() if value is not None}
        with self._changing("choose", self._describe_choices(mode, requested)) as ctx:
            upload, before = ctx.upload, ctx.upload.choices
            for name in blanks_clear or ():
                if name not in ctx.binding.fields or not ctx.binding.can_clear(name):
                    raise Refused(Message("The field {name!r} cannot be cleared.", name=name), "blanks_clear")
            mode = check_mode(ctx.binding, mode or upload.mode, requested.get("sync", before.sync))
            after = replace(before, **requested)
            same_rows = mode == upload.mode and replace(after, last_wins=before.last_wins) == before
            upload.mode, upload.choices = mode, after
            upload_queries.change(ctx.connection, upload.id, mode=mode, choices=upload.choices)
            self._revalidate_all(ctx, "finalise" if same_rows else "validate")

    def _describe_choices(self, mode: str | None, requested: dict[str, Any]) -> str:
        """Describe, for the history, the requested choices that differ from the upload's."""
        upload, fields = self._upload, self._services.binding_for_upload(self._upload).fields
        after = replace(upload.choices, **requested)
        cleared = joined([fields[name].label for name in after.blanks_clear if name in fields], ", ")
        sentences = {
            "last_wins": Message("The last of repeated rows wins.")
            if after.last_wins
            else Message("The first of repeated rows wins."),
            "keep_total": Message("Totals are kept as data.")
            if after.keep_total
            else Message("Totals are held back."),
            "blanks_clear": Message("A blank clears {fields}.", fields=cleared or Message("nothing")),
            "sync": Message("Missing records are removed.")
            if after.sync
            else Message("Missing records are left alone."),
        }
        changed = [
            sentences[name] for name, value in requested.items() if value != getattr(upload.choices, name)
        ]
        return joined([_MODES.get(mode or "") if mode != upload.mode else None, *changed])

    def _revalidate_all(self, ctx: UploadContext, phase: Phase) -> None:
        """Redo staging from this phase for every row: here if the file is small, or else in a worker."""
        if ctx.upload.total > min(INLINE_ROWS, ctx.batch_rows):
            restage(ctx.connection, ctx.upload, None, {"phase": phase})
            return
        if phase == "validate":
            stored = row_store.rows_after(ctx.connection, ctx.upload.id, 0, INLINE_ROWS)
            revalidate(ctx, stored, [row.edits for row in stored])(ctx.connection)
        self._finalise(ctx)

    @contextmanager
    def _changing(self, action: str, detail: str) -> Iterator[UploadContext]:
        """Lock the upload for one change, and record the change in its history.

        Afterwards, wake a worker if the change left work for one.
        """
        services = self._services
        with UploadContext(services, self._upload).as_step(), services.write_transaction() as connection:
            upload = lock_upload(connection, self._upload)
            check_same_reading(connection, upload, self._seen)
            if upload.is_bundle or {upload.status, services.load_upload(upload.whole_id).status} != {
                "staged"
            }:
                raise Conflict(Message("This upload is no longer in review, so its rows cannot be changed."))
            record_change(connection, upload, self._actor, action, detail)
            yield UploadContext(services, upload)
            if upload.bundle_id:
                self._revalidate_later_parts(upload.bundle_id)
        if services.load_upload(upload.whole_id).working:
            services.listener.wake(upload.whole_id)

    def _revalidate_later_parts(self, bundle_id: int) -> None:
        """Validate again the parts that refer to a changed part. A large one is left to a worker."""
        services, connection = self._services, self._services.connection
        for part in upload_queries.parts_of(connection, bundle_id):
            if services.load_upload(bundle_id).working:
                break
            if (earlier := revisions_before(services, part)) != part.earlier_revisions:
                upload_queries.change(connection, part.id, earlier_revisions=earlier)
                with (ctx := UploadContext(services, part)).as_step():
                    self._revalidate_all(ctx, "validate")
        upload_queries.add_up_parts(connection, bundle_id)

    def _finalise(
        self,
        ctx: UploadContext,
        keys: set[str] | None = None,
        *,
        same_keys: bool = False,
        same_names: bool = False,
    ) -> None:
        """Compare the rows with each other and count them again, in a worker if that would be slow.

        `keys` limits the comparison to the rows with those keys. `same_keys` says that no row's key has
        changed, and `same_names` that nothing has changed on which near-duplicates depend.
        """
        if (
            missing_records.listing_needs_worker(ctx, same_keys=same_keys)
            or (not same_names and similar_search.needs_worker(ctx))
            or unique_values.has_many_conflicts(ctx)
        ):
            restage(ctx.connection, ctx.upload, None, {"phase": "finalise"})
            return

        def transaction() -> nullcontext[Connection]:
            return nullcontext(ctx.connection)

        compared = ctx.upload.tally.compared_records
        if not same_names:
            has_changed_rows, compared = similar_search.search(ctx, transaction)
            if has_changed_rows:
                keys, same_keys = None, False
        tally = finalise_verdicts(ctx, transaction, keys, same_keys=same_keys)
        tally.compared_records = compared
        upload_queries.change(ctx.connection, ctx.upload.id, tally=tally, revision=ctx.upload.revision + 1)

    def _check_text(self, text: str) -> None:
        if len(text) > (most := self._services.settings.limits.cell_characters):
            raise Refused(Message("A cell holds at most {most:,} characters.", most=most), "text")

    @staticmethod
    def _read_rows(ctx: UploadContext, numbers: Sequence[int]) -> list[StagedRow]:
        """Read the rows with these numbers, or raise Refused if there are too many or any does not exist."""
        if not 0 < len(numbers) <= INLINE_ROWS:
            raise Refused(Message("Choose from 1 to {most:,} rows.", most=INLINE_ROWS))
        possible = [number for number in numbers if 0 < number <= (ctx.upload.last_row or 0)]
        stored = row_store.rows_by_number(ctx.connection, ctx.upload.id, possible)
        if len(stored) < len(set(numbers)):
            raise Refused(Message("The file has no such row."))
        return stored


def _keys(ctx: UploadContext, numbers: Sequence[int]) -> list[str | None]:
    return (
        [row.key for row in row_store.rows_by_number(ctx.connection, ctx.upload.id, numbers)]
        if numbers
        else []
    )


def _store_fixes(ctx: UploadContext, fixes: list[AppliedFix]) -> None:
    """Store the latest fixes, and older fixes that the profile will learn or that keep a doubtful value."""
    kept = [fix for fix in fixes[:-FIXES_KEPT] if fix.always or fix.action == KEEP] + fixes[-FIXES_KEPT:]
    ctx.upload.fixes = kept
    upload_queries.change(ctx.connection, ctx.upload.id, fixes=list(kept))


def _as_browser_sends(text: str) -> str:
    """Normalise line breaks and NULs as a browser does in a form, so that texts can be compared."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")


def _how_many(count: int) -> str:
    return counted(count, "{count:,} row", "{count:,} rows")
