"""Edits to cells, and the one action that mends a whole group of problems, or takes that back."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.db import problems
from importer.db import rows as row_store
from importer.db.rows import current_cells
from importer.errors import Refused
from importer.fields import List
from importer.fields.problems import DISAGREES, DOUBTS, HELD_BACK, OF_MATCHING, SPLIT_IN_DOUBT
from importer.formats.cells import text_of
from importer.i18n.messages import Message
from importer.lookups.declaration import Lookup
from importer.mapping.field_cells import MISFIT, cells_for, text_to_edit, texts_giving
from importer.mapping.options import NO_PROFILE
from importer.mapping.transforms import translation_key
from importer.parents.row_groups import rows_at_fault
from importer.pipeline.convert import KEEP
from importer.pipeline.stray_lines import claimed_columns, named_width
from importer.pipeline.validate_file import rejudge
from importer.profiles import saving
from importer.uploads.context import UploadContext
from importer.uploads.upload import Group, MadeFix

ACTIONS = ("replace", "clear", "leave_out")
_OF_THE_WHOLE_CELL = (MISFIT, SPLIT_IN_DOUBT)  # and not of one part that is split from it
# Rows in one of these groups may each have meant another value, so no single text can replace them.
_OF_MANY_VALUES = ("currency", "mixed_currency", "percent_format", "lost_digits")
# The value is wrong only beside its row's other values, or other records. In a later file it may be right.
_OF_CIRCUMSTANCE = ("not_unique", "breaks_rule", "outside_scope")
Save = Callable[[Connection], None]


def with_edits(ctx: UploadContext, row: Any, texts: Mapping[int, str | None]) -> str | None:
    """A stored row's edits once these are made. None, or the cell's own text, restores a cell."""
    cells, edits = orjson.loads(row.cells), orjson.loads(row.edits or "{}")
    for column, text in texts.items():
        own = text_of(cells[column]) if column < len(cells) else ""
        if text in (None, own, text_to_edit(ctx.upload.mapping, column, cells)):
            edits.pop(str(column), None)
        else:
            edits[str(column)] = text
    return _dumped(edits)


def _dumped(document: dict[str, Any]) -> str | None:
    return orjson.dumps(document).decode() if document else None


def _mark(revision: int) -> str:
    """A fix's key in a row's `fixes`. Under it, by column, are the edit before the fix and after it."""
    return f"r{revision}"


def _saving(
    ctx: UploadContext,
    stored: Sequence[Any],
    edits: Sequence[str | None],
    fixes: Sequence[Any],
    left_out: bool | None,
) -> Save:
    save_edits = rejudge(ctx, stored, edits) if left_out is None else None
    noted = [(row.number, _dumped(each)) for row, each in zip(stored, fixes, strict=True)]

    def save(connection: Connection) -> None:
        if save_edits:
            save_edits(connection)
        else:
            row_store.set_left_out(connection, ctx.upload.id, [row.number for row in stored], bool(left_out))
        row_store.update(connection, ctx.upload.id, ["fixes"], noted)

    return save


def from_task(saved: dict[str, Any]) -> "Fix | TakingBack":
    if "made" in saved:
        return TakingBack(saved["made"])
    return Fix(saved["group"], saved["action"], saved["text"], saved["revision"])


@dataclass(frozen=True)
class TakingBack:
    """Puts a fix's rows back as they were. A cell that has been edited since is left as it is."""

    made: MadeFix

    def next_rows(self, ctx: UploadContext, after: int) -> Sequence[int]:
        made, first, last = self.made, self.made.first, self.made.last
        if made.code == HELD_BACK:  # the rows that were left out may lie outside the group's own
            first, last = 0, ctx.upload.last_row or last
        return row_store.next_fixed(
            ctx.connection, ctx.upload.id, _mark(made.revision), max(after + 1, first), last, ctx.batch_rows
        )

    def prepare(self, ctx: UploadContext, numbers: Sequence[int]) -> Save:
        stored = row_store.numbered(ctx.connection, ctx.upload.id, numbers)
        fixes, edits = [orjson.loads(row.fixes or "{}") for row in stored], []
        for row, noted in zip(stored, fixes, strict=True):
            now, done = orjson.loads(row.edits or "{}"), noted.pop(_mark(self.made.revision))
            texts = {int(column): was for column, (was, became) in done.items() if now.get(column) == became}
            edits.append(with_edits(ctx, row, texts))
        return _saving(ctx, stored, edits, fixes, False if self.made.action == "leave_out" else None)


@dataclass(frozen=True)
class Fix:
    group: Group
    action: str
    text: str = ""
    revision: int = 0

    @property
    def made(self) -> MadeFix:
        group = self.group
        return MadeFix(
            *(self.revision, self.action, group.field, group.value, self.text[:200]),
            *(group.count, group.first, group.last),
            code=group.code,
            besides=group.besides if self.action == KEEP else [],
        )

    def next_rows(self, ctx: UploadContext, after: int) -> Sequence[int]:
        if self.group.code == HELD_BACK:  # these rows are good, so the fix is to those that hold them back
            numbers = rows_at_fault(ctx, self.group)
            start = bisect_right(numbers, after)
            return list(numbers[start : start + ctx.batch_rows])
        return problems.next_members(ctx.connection, ctx.upload.id, self.group, after, ctx.batch_rows)

    def prepare(self, ctx: UploadContext, numbers: Sequence[int]) -> Save:
        """Work out the fix for these rows, and return the function that saves it."""
        stored, leaving = (
            row_store.numbered(ctx.connection, ctx.upload.id, numbers),
            self.action == "leave_out",
        )
        edits, fixes = [], []
        for row in stored:
            texts = {} if leaving or self.action == KEEP else self._texts(ctx, row)
            edits.append(with_edits(ctx, row, texts))
            was, now = orjson.loads(row.edits or "{}"), orjson.loads(edits[-1] or "{}")
            done = {column: (was.get(column), now.get(column)) for column in map(str, texts)}
            fixes.append(orjson.loads(row.fixes or "{}") | {_mark(self.revision): done})
        return _saving(ctx, stored, edits, fixes, True if leaving else None)

    def _texts(self, ctx: UploadContext, row: Any) -> dict[int, str | None]:
        mapping, cells = ctx.upload.mapping, current_cells(row.cells, row.edits)
        if self.group.code == "stray_cell":
            stray = range(named_width(ctx.upload.headers), len(cells))
            return dict.fromkeys(set(stray) - claimed_columns(ctx.upload), "")
        field, text = self.group.field, self.text if self.action == "replace" else ""
        if self.group.code in _OF_THE_WHOLE_CELL:
            return {mapping.sources[field][0]: text}
        typed = ctx.binding.fields[field]
        if isinstance(typed, List | Lookup) and self.group.value:  # in a list, only the item at fault changes
            mended = typed.replacing(
                text_of(cells_for(mapping, field, [cells])[0]), self.group.value, text.strip()
            )
            text = text if mended is None else mended
        return {**(texts_giving(mapping, field, text, cells) or {})}


def check_replacement(ctx: UploadContext, group: Group, text: str) -> None:
    mapping = ctx.upload.mapping
    if not text.strip():
        raise Refused(Message("Type the value that these rows should have."), "text")
    if group.code not in _OF_THE_WHOLE_CELL and texts_giving(mapping, group.field, text, []) is None:
        said = Message("The pattern of these columns cannot give that value. Edit their cells.")
        raise Refused(said, "text")


def can_stand(ctx: UploadContext, group: Group) -> bool:
    """Whether a translation can mend this group in later files. That takes a whole cell's value."""
    if group.code in (*_OF_MANY_VALUES, *_OF_CIRCUMSTANCE):
        return False
    upload = ctx.upload
    if not (group.value and group.field in upload.mapping.sources and saving.can_teach(upload)):
        return False
    if group.code == DISAGREES or upload.reading.profile == NO_PROFILE or upload.reading.remember is False:
        return False
    (row,) = row_store.numbered(ctx.connection, upload.id, [group.first])
    (cell,) = cells_for(upload.mapping, group.field, [orjson.loads(row.cells)])
    return translation_key(text_of(cell)) == translation_key(group.value)


def actions_for(ctx: UploadContext, group: Group) -> list[str]:
    """Return the actions that Review offers for a group of rows."""
    actions = _mending_actions(ctx, group)
    if group.code in _OF_MANY_VALUES and group.count > 1:
        actions = [action for action in actions if action != "replace"]
    return [*actions, KEEP] if group.code in DOUBTS and not group.warning else actions


def _mending_actions(ctx: UploadContext, group: Group) -> list[str]:
    if group.field in ctx.upload.mapping.sources and group.code not in OF_MATCHING:
        blank_will_do = group.code != "required" and not (
            ctx.upload.mode == "create" and ctx.binding.fields[group.field].required
        )
        return [
            action
            for action in ACTIONS
            if action != "clear" or (blank_will_do and [group.field] != ctx.binding.key)
        ]
    return ["clear", "leave_out"] if group.code == "stray_cell" else ["leave_out"]
