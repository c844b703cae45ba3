"""Fix a whole group of problems with one action, or take such a fix back.

A small fix is made during the request, by `review.edits`. A large one is made by a worker, as a phase of
staging. Both call `next_rows` and `prepare`, a batch at a time.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.db import problems
from importer.db import rows as row_store
from importer.db.row_types import StagedRow, current_cells
from importer.errors import Refused
from importer.fields import List
from importer.fields.problems import (
    DOUBTS,
    MATCHING_CODES,
    MAX_CHANGE,
    PARENT_DISAGREES,
    PARENT_INVALID,
    SIMILAR,
    SPLIT_IN_DOUBT,
)
from importer.formats.cells import link_or_cell, text_of
from importer.i18n.messages import Message
from importer.lookups.declaration import Lookup
from importer.mapping.field_cells import PATTERN_MISMATCH, cell_texts_for_value, cells_for, text_to_edit
from importer.mapping.options import NO_PROFILE
from importer.mapping.transforms import translation_key
from importer.parents.row_groups import rows_at_fault
from importer.pipeline.convert import KEEP
from importer.pipeline.stray_lines import claimed_columns, named_width
from importer.pipeline.validate_file import revalidate
from importer.privacy.viewing import hidden_cells
from importer.profiles import saving
from importer.uploads.context import UploadContext
from importer.uploads.upload import AppliedFix, ProblemGroup

ACTIONS = ("replace", "clear", "leave_out")
# These problems concern a whole cell, and not one of the parts that it is split into.
_WHOLE_CELL_CODES = (PATTERN_MISMATCH, SPLIT_IN_DOUBT)
# Rows in one of these groups may each have meant another value, so no single text can replace them.
_MANY_VALUES_CODES = ("currency", "mixed_currency", "percent_format", "lost_digits", MAX_CHANGE)
# The value is wrong only beside its row's other values, or other records. In a later file it may be right.
_CIRCUMSTANTIAL_CODES = ("not_unique", "breaks_rule", "outside_scope")
Save = Callable[[Connection], None]


@dataclass(frozen=True)
class Fix:
    """One action on every row of a group of problems."""

    group: ProblemGroup
    action: str  # one of ACTIONS, or KEEP
    text: str = ""  # the replacement
    revision: int = 0  # of the upload; it identifies the fix

    @property
    def made(self) -> AppliedFix:
        """Return the summary that the upload keeps, so that the fix can be taken back."""
        group = self.group
        return AppliedFix(
            *(self.revision, self.action, group.field, group.value, self.text[:200]),
            *(group.count, group.first, group.last),
            code=group.code,
            besides=group.besides if self.action == KEEP else [],
        )

    def next_rows(self, ctx: UploadContext, after: int) -> Sequence[int]:
        """Return the numbers of the next batch of rows to fix."""
        if self.group.code == PARENT_INVALID:  # these rows are valid, so fix the rows that hold them back
            numbers = rows_at_fault(ctx, self.group)
            start = bisect_right(numbers, after)
            return list(numbers[start : start + ctx.batch_rows])
        return problems.next_group_rows(ctx.connection, ctx.upload.id, self.group, after, ctx.batch_rows)

    def prepare(self, ctx: UploadContext, numbers: Sequence[int]) -> Save:
        """Work out the fix for these rows, and return the function that saves it."""
        stored = row_store.rows_by_number(ctx.connection, ctx.upload.id, numbers)
        leaves_out = self.action == "leave_out"
        edits, fixes = [], []
        for row in stored:
            texts = {} if leaves_out or self.action == KEEP else self._new_texts(ctx, row)
            edits.append(with_edits(ctx, row, texts))
            before, after = orjson.loads(row.edits or "{}"), orjson.loads(edits[-1] or "{}")
            changes = {column: (before.get(column), after.get(column)) for column in map(str, texts)}
            fixes.append(orjson.loads(row.fixes or "{}") | {_fix_key(self.revision): changes})
        return _prepare_save(ctx, stored, edits, fixes, True if leaves_out else None)

    def _new_texts(self, ctx: UploadContext, row: StagedRow) -> dict[int, str | None]:
        """Return the new text of each cell that the fix changes in this row, by column."""
        mapping, cells = ctx.upload.mapping, current_cells(row.cells, row.edits)
        if self.group.code == "stray_cell":
            stray = range(named_width(ctx.upload.headers), len(cells))
            return dict.fromkeys(set(stray) - claimed_columns(ctx.upload), "")
        field, text = self.group.field, self.text if self.action == "replace" else ""
        if self.group.code in _WHOLE_CELL_CODES:
            return {mapping.sources[field][0]: text}
        declared = ctx.binding.fields[field]
        if (
            isinstance(declared, List | Lookup) and self.group.value
        ):  # in a list, only the item at fault changes
            mended = declared.replacing(
                text_of(cells_for(mapping, field, [cells])[0]), self.group.value, text.strip()
            )
            text = text if mended is None else mended
        return {**(cell_texts_for_value(mapping, field, text, cells) or {})}


@dataclass(frozen=True)
class FixReversal:
    """The reversal of a fix. It puts the rows back as they were, except for cells edited since."""

    made: AppliedFix

    def next_rows(self, ctx: UploadContext, after: int) -> Sequence[int]:
        """Return the numbers of the next batch of rows that the fix changed."""
        made, first, last = self.made, self.made.first, self.made.last
        if made.code == PARENT_INVALID:  # the rows that were left out may lie outside the group's own
            first, last = 0, ctx.upload.last_row or last
        return row_store.next_with_fix(
            ctx.connection,
            ctx.upload.id,
            _fix_key(made.revision),
            max(after + 1, first),
            last,
            ctx.batch_rows,
        )

    def prepare(self, ctx: UploadContext, numbers: Sequence[int]) -> Save:
        """Work out the reversal for these rows, and return the function that saves it."""
        stored = row_store.rows_by_number(ctx.connection, ctx.upload.id, numbers)
        fixes, edits = [orjson.loads(row.fixes or "{}") for row in stored], []
        for row, row_fixes in zip(stored, fixes, strict=True):
            current, changes = orjson.loads(row.edits or "{}"), row_fixes.pop(_fix_key(self.made.revision))
            texts = {
                int(column): before
                for column, (before, after) in changes.items()
                if current.get(column) == after
            }
            edits.append(with_edits(ctx, row, texts))
        return _prepare_save(ctx, stored, edits, fixes, False if self.made.action == "leave_out" else None)


def from_task(saved: dict[str, Any]) -> Fix | FixReversal:
    """Rebuild the fix that a staging checkpoint holds."""
    if "made" in saved:
        return FixReversal(saved["made"])
    return Fix(saved["group"], saved["action"], saved["text"], saved["revision"])


def actions_for(ctx: UploadContext, group: ProblemGroup) -> list[str]:
    """Return the actions that Review offers for a group of rows."""
    if group.code == SIMILAR:  # `Review.choose_similar` settles these
        return ["leave_out"]
    hidden = hidden_cells(ctx.services, ctx.upload)
    if hidden and any(map(hidden.covers, ctx.upload.mapping.sources.get(group.field, ()))):
        return ["leave_out"]  # nobody may change or vouch for a cell that they cannot see
    actions = _mending_actions(ctx, group)
    if group.code in _MANY_VALUES_CODES and group.count > 1:
        actions = [action for action in actions if action != "replace"]
    return [*actions, KEEP] if group.code in DOUBTS and not group.warning else actions


def _mending_actions(ctx: UploadContext, group: ProblemGroup) -> list[str]:
    if group.field in ctx.upload.mapping.sources and group.code not in MATCHING_CODES:
        may_be_blank = group.code != "required" and not (
            ctx.upload.mode == "create" and ctx.binding.fields[group.field].required
        )
        return [
            action
            for action in ACTIONS
            if action != "clear" or (may_be_blank and [group.field] != ctx.binding.key)
        ]
    return ["clear", "leave_out"] if group.code == "stray_cell" else ["leave_out"]


def check_replacement(ctx: UploadContext, group: ProblemGroup, text: str) -> None:
    """Raise `Refused` unless this text can replace the group's values."""
    mapping = ctx.upload.mapping
    if not text.strip():
        raise Refused(Message("Type the value that these rows should have."), "text")
    if group.code not in _WHOLE_CELL_CODES and cell_texts_for_value(mapping, group.field, text, []) is None:
        message = Message("The pattern of these columns cannot give that value. Edit their cells.")
        raise Refused(message, "text")


def can_always_apply(ctx: UploadContext, group: ProblemGroup) -> bool:
    """Return whether the profile can make this fix to later files too.

    It does so with a translation, which needs the group's value to be a whole cell.
    """
    if group.code in (*_MANY_VALUES_CODES, *_CIRCUMSTANTIAL_CODES):
        return False
    upload = ctx.upload
    if not (group.value and group.field in upload.mapping.sources and saving.can_save_profile(upload)):
        return False
    if (
        group.code == PARENT_DISAGREES
        or ctx.binding.fields[group.field].sensitive
        or upload.reading.profile == NO_PROFILE
        or upload.reading.remember is False
    ):
        return False
    (row,) = row_store.rows_by_number(ctx.connection, upload.id, [group.first])
    (cell,) = cells_for(upload.mapping, group.field, [orjson.loads(row.cells)])
    return translation_key(text_of(cell)) == translation_key(group.value)


def with_edits(ctx: UploadContext, row: StagedRow, texts: Mapping[int, str | None]) -> str | None:
    """Return a row's `edits` with these texts added, by column.

    None, or the cell's original text, removes the edit of a cell.
    """
    mapping, cells, edits = ctx.upload.mapping, orjson.loads(row.cells), orjson.loads(row.edits or "{}")
    for column, text in texts.items():
        cell = cells[column] if column < len(cells) else ""
        originals = [text_of(cell), text_to_edit(mapping, column, cells)]
        if mapping.field_of(column) in mapping.linked:  # typing a link's caption replaces the link
            originals = [text_of(link_or_cell(cell))]
        if text is None or text in originals:
            edits.pop(str(column), None)
        else:
            edits[str(column)] = text
    return _dump_unless_empty(edits)


def _prepare_save(
    ctx: UploadContext,
    stored: Sequence[StagedRow],
    edits: Sequence[str | None],
    fixes: Sequence[dict[str, Any]],
    left_out: bool | None,
) -> Save:
    """Return the function that saves the rows' `fixes`, and either their edits or `left_out`."""
    save_edits = revalidate(ctx, stored, edits) if left_out is None else None
    new_fixes = [
        (row.number, _dump_unless_empty(row_fixes)) for row, row_fixes in zip(stored, fixes, strict=True)
    ]

    def save(connection: Connection) -> None:
        if save_edits:
            save_edits(connection)
        else:
            row_store.set_left_out(connection, ctx.upload.id, [row.number for row in stored], bool(left_out))
        row_store.update(connection, ctx.upload.id, ["fixes"], new_fixes)

    return save


def _fix_key(revision: int) -> str:
    """Return a fix's key in a row's `fixes`. Under it, by column, are the edits before and after the fix."""
    return f"r{revision}"


def _dump_unless_empty(document: dict[str, Any]) -> str | None:
    return orjson.dumps(document).decode() if document else None
