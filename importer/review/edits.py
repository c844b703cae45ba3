"""What an admin may change in Review. Each change makes a new revision, which Accept has to name."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from importer.constraints import unique_values
from importer.db import rows as row_store
from importer.db.rows import StagedRow
from importer.errors import Conflict, Refused
from importer.i18n.messages import Message, counted, joined
from importer.mapping.field_cells import text_to_edit
from importer.mapping.options import column_title
from importer.pipeline.checkpoint import Checkpoint, Phase
from importer.pipeline.convert import KEEP
from importer.pipeline.fill_down import EditsDown
from importer.pipeline.validate_file import rejudge, settle
from importer.resources.context import Actor
from importer.review.group_fixes import Fix, TakingBack, actions_for, can_stand, check_replacement, with_edits
from importer.services import Services
from importer.sync import missing_records
from importer.text import visible
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.receive import check_mode
from importer.uploads.revisions import ANYTHING, Seen, check_same_reading, locked, record_change, restage
from importer.uploads.upload import MadeFix, Upload

INLINE_ROWS = 2000  # a change to more rows than this is a job
FIXES_KEPT = 20
_MODES = {
    "create": Message("Rows only add records."),
    "update": Message("Rows only update records."),
    "upsert": Message("Rows add and update records."),
}


class Review:
    """The changes that one admin can make to an upload. Each method makes one, in its own transaction."""

    def __init__(self, services: Services, upload: Upload, actor: Actor, seen: Seen = ANYTHING) -> None:
        self._services = services
        self._upload = upload
        self._actor = actor
        self._seen = seen

    def edit_cell(self, number: int, column: int, text: str | None, was: str | None = None) -> None:
        """Give a cell new text, or with None its original. `was` is the text that the person saw in it."""
        self._check_text(text or "")
        if not 0 <= column < self._services.settings.limits.columns:
            raise Refused(Message("The file has no such column."))
        title = visible(column_title(self._upload.headers, column), 60)
        with self._changing(
            "edit_cell" if text is not None else "restore_cell",
            Message("Row {number}, {column}", number=number, column=title),
        ) as ctx:
            (row,) = self._rows(ctx, [number])
            now = text_to_edit(ctx.upload.mapping, column, row_store.current_cells(row.cells, row.edits))
            if was is not None and _as_sent(now) not in (_as_sent(was), text and _as_sent(text)):
                said = Message(
                    "Someone changed this cell to '{text}' while you had it open. "
                    "Save again to put yours in its place.",
                    text=now[:160],
                )
                raise Conflict(said, "text")
            if text is not None and _as_sent(text) == _as_sent(now):
                text = now
            keys = rejudge(ctx, [row], [with_edits(ctx, row, {column: text})])(ctx.connection)
            if column in ctx.upload.mapping.filled_down:
                self._hand_edits_down(ctx, [column], number, number)
            else:
                self._settle(ctx, keys, same_keys=_keys(ctx, [number]) == [row.key])

    def leave_out(self, numbers: Sequence[int], left_out: bool = True) -> None:
        """Leave rows out, or bring them back."""
        detail = Message("Row {number}", number=numbers[0]) if len(numbers) == 1 else _how_many(len(numbers))
        with self._changing("leave_out" if left_out else "bring_back", detail) as ctx:
            keys = {
                each for row in self._rows(ctx, numbers) for each in (row.key, row.parent) if each is not None
            }
            row_store.set_left_out(ctx.connection, ctx.upload.id, numbers, left_out)
            self._settle(ctx, keys, same_keys=True)

    def bring_all_back(self) -> None:
        with self._changing("bring_all_back", "") as ctx:
            row_store.bring_all_back(ctx.connection, ctx.upload.id)
            _keep_fixes(ctx, [each for each in ctx.upload.fixes if each.action != "leave_out"])
            self._judge_all(ctx, "finalise")

    def fix_group(self, group_id: str, action: str, text: str = "", *, always: bool = False) -> None:
        """Replace the value, clear it, keep a doubtful one, or leave the rows out, for a whole group.

        With `always`, accepting the upload teaches its profile to replace or clear that value.
        """
        self._check_text(text)
        group = next((each for each in self._upload.tally.groups if each.id == group_id), None)
        with self._changing(
            f"fix_{action}"[:30], self._named(group.field, group.count) if group else ""
        ) as ctx:
            group = next((each for each in ctx.upload.tally.groups if each.id == group_id), None)
            if group is None:
                raise Conflict(Message("No row has that problem any more."))
            if action not in actions_for(ctx, group):
                raise Refused(Message("That cannot be done to these rows."))
            if action == "replace":
                check_replacement(ctx, group, text)
            if always and (action in ("leave_out", KEEP) or not can_stand(ctx, group)):
                raise Refused(Message("Only replacing or clearing one whole value can be done every time."))
            fix = Fix(group, action, text if action == "replace" else "", ctx.upload.revision + 1)
            made = replace(fix.made, text=fix.text.strip(), always=True) if always else fix.made
            _keep_fixes(ctx, [*ctx.upload.fixes, made])
            self._apply(ctx, fix, group.count)

    def take_back(self, revision: int) -> None:
        """Undo the fix to a group that made this revision."""
        made = next((each for each in self._upload.fixes if each.revision == revision), None)
        with self._changing("take_back", self._named(made.field, made.count) if made else "") as ctx:
            if made is None or made not in ctx.upload.fixes:
                raise Conflict(Message("That change can no longer be taken back."))
            _keep_fixes(ctx, [each for each in ctx.upload.fixes if each != made])
            if made.action == KEEP:  # it also covered any row that was given the same value later
                self._judge_all(ctx, "validate")
            else:
                self._apply(ctx, TakingBack(made), made.count)

    def _apply(self, ctx: UploadContext, fix: Fix | TakingBack, count: int) -> None:
        if count > min(INLINE_ROWS, ctx.batch_rows):
            task: Checkpoint = {"phase": "fix", "fix": fix, "edited": True}
            restage(ctx.connection, ctx.upload, None, task, goal=count)
            return
        keys = _keys(ctx, numbers := fix.next_rows(ctx, 0))
        if numbers:
            fix.prepare(ctx, numbers)(ctx.connection)
        mapping = ctx.upload.mapping
        filled = [at for at in mapping.sources.get(fix.made.field, ()) if at in mapping.filled_down]
        if numbers and filled:
            self._hand_edits_down(ctx, filled, numbers[0], numbers[-1])
        else:
            self._settle(ctx, same_keys=_keys(ctx, numbers) == keys)

    def _hand_edits_down(self, ctx: UploadContext, columns: Sequence[int], first: int, last: int) -> None:
        """Pass edits in rows `first` to `last` on to the blank cells below. A long block takes a job."""
        limit = min(INLINE_ROWS, ctx.batch_rows)
        stored = row_store.after(ctx.connection, ctx.upload.id, first - 1, limit)
        walk = EditsDown(ctx, columns, {})
        walk.prepare(stored)(ctx.connection)
        if walk.has_passed(last) or stored[-1].number == ctx.upload.last_row:
            self._settle(ctx)
        else:
            restage(ctx.connection, ctx.upload, None, {"phase": "finalise", "edited": True})

    def _named(self, name: str, count: int) -> str:
        field = self._services.binding_of(self._upload).fields.get(name)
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
        """Change what holds for the whole file. None leaves a choice as it is."""
        given: dict[str, Any] = {
            "last_wins": last_wins,
            "keep_total": keep_total,
            "blanks_clear": blanks_clear,
            "sync": sync,
        }
        given = {name: value for name, value in given.items() if value is not None}
        with self._changing("choose", self._described(mode, given)) as ctx:
            upload, was = ctx.upload, ctx.upload.choices
            for name in blanks_clear or ():
                if name not in ctx.binding.fields or not ctx.binding.can_clear(name):
                    raise Refused(Message("The field {name!r} cannot be cleared.", name=name), "blanks_clear")
            mode = check_mode(ctx.binding, mode or upload.mode, given.get("sync", was.sync))
            now = replace(was, **given)
            same_rows = mode == upload.mode and replace(now, last_wins=was.last_wins) == was
            upload.mode, upload.choices = mode, now
            upload_queries.change(ctx.connection, upload.id, mode=mode, choices=upload.choices)
            self._judge_all(ctx, "finalise" if same_rows else "validate")

    def _described(self, mode: str | None, given: dict[str, Any]) -> str:
        """Those of the choices that differ from the upload's."""
        upload, fields = self._upload, self._services.binding_of(self._upload).fields
        now = replace(upload.choices, **given)
        cleared = joined([fields[name].label for name in now.blanks_clear if name in fields], ", ")
        said = {
            "last_wins": Message("The last of repeated rows wins.")
            if now.last_wins
            else Message("The first of repeated rows wins."),
            "keep_total": Message("Totals are kept as data.")
            if now.keep_total
            else Message("Totals are held back."),
            "blanks_clear": Message("A blank clears {fields}.", fields=cleared or Message("nothing")),
            "sync": Message("Missing records are retired.")
            if now.sync
            else Message("Missing records are left alone."),
        }
        changed = [said[name] for name, value in given.items() if value != getattr(upload.choices, name)]
        return joined([_MODES.get(mode or "") if mode != upload.mode else None, *changed])

    def _judge_all(self, ctx: UploadContext, phase: Phase) -> None:
        if ctx.upload.total > min(INLINE_ROWS, ctx.batch_rows):
            restage(ctx.connection, ctx.upload, None, {"phase": phase})
            return
        if phase == "validate":
            stored = row_store.after(ctx.connection, ctx.upload.id, 0, INLINE_ROWS)
            rejudge(ctx, stored, [row.edits for row in stored])(ctx.connection)
        self._settle(ctx)

    @contextmanager
    def _changing(self, action: str, detail: str) -> Iterator[UploadContext]:
        services = self._services
        with UploadContext(services, self._upload).as_step(), services.writing() as connection:
            upload = locked(connection, self._upload)
            check_same_reading(connection, upload, self._seen)
            if upload.status != "staged":
                raise Conflict(Message("This upload is no longer in review, so its rows cannot be changed."))
            record_change(connection, upload, self._actor, action, detail)
            yield UploadContext(services, upload)
        if services.reload(upload.id).working:
            services.listener.wake(upload.id)

    def _settle(self, ctx: UploadContext, keys: set[str] | None = None, *, same_keys: bool = False) -> None:
        if (not same_keys and missing_records.take_long(ctx)) or unique_values.take_long(ctx):
            restage(ctx.connection, ctx.upload, None, {"phase": "finalise"})
            return
        tally = settle(ctx, lambda: nullcontext(ctx.connection), keys, same_keys=same_keys)
        upload_queries.change(ctx.connection, ctx.upload.id, tally=tally, revision=ctx.upload.revision + 1)

    def _check_text(self, text: str) -> None:
        if len(text) > (most := self._services.settings.limits.cell_characters):
            raise Refused(Message("A cell holds at most {most:,} characters.", most=most), "text")

    @staticmethod
    def _rows(ctx: UploadContext, numbers: Sequence[int]) -> list[StagedRow]:
        if not 0 < len(numbers) <= INLINE_ROWS:
            raise Refused(Message("Choose from 1 to {most:,} rows.", most=INLINE_ROWS))
        possible = [number for number in numbers if 0 < number <= (ctx.upload.last_row or 0)]
        stored = row_store.numbered(ctx.connection, ctx.upload.id, possible)
        if len(stored) < len(set(numbers)):
            raise Refused(Message("The file has no such row."))
        return stored


def _keys(ctx: UploadContext, numbers: Sequence[int]) -> list[str | None]:
    return [row.key for row in row_store.numbered(ctx.connection, ctx.upload.id, numbers)] if numbers else []


def _keep_fixes(ctx: UploadContext, fixes: list[MadeFix]) -> None:
    kept = [each for each in fixes[:-FIXES_KEPT] if each.always or each.action == KEEP] + fixes[-FIXES_KEPT:]
    ctx.upload.fixes = kept
    upload_queries.change(ctx.connection, ctx.upload.id, fixes=list(kept))


def _as_sent(text: str) -> str:
    """A browser changes line breaks and NULs in what it is given."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")


def _how_many(count: int) -> str:
    return counted(count, "{count:,} row", "{count:,} rows")
