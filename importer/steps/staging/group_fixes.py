"""Edits to cells, and the one action that mends a whole group of problems."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from importer.reading.cells import text_of
from importer.steps.runtime.upload_work import Run
from importer.steps.staging.file_checks import rejudge
from importer.steps.staging.table_checks import claimed_columns, named_width
from importer.store import problems
from importer.store import rows as row_store
from importer.store.rows import current_cells
from importer.store.upload_state import Group

ACTIONS = ("replace", "clear", "leave_out")


def with_edits(row: Any, texts: Mapping[int, str | None]) -> str | None:
    """A stored row's edits once these are made. None, or the cell's own text, restores a cell."""
    cells, edits = orjson.loads(row.cells), orjson.loads(row.edits or "{}")
    for column, text in texts.items():
        if text is None or text == (cells[column] if column < len(cells) else ""):
            edits.pop(str(column), None)
        else:
            edits[str(column)] = text
    return orjson.dumps(edits).decode() if edits else None


@dataclass(frozen=True)
class Fix:
    group: Group
    action: str
    text: str = ""

    @classmethod
    def from_task(cls, saved: dict[str, Any]) -> "Fix":
        return cls(Group(**saved["group"]), saved["action"], saved["text"])

    def next_rows(self, run: Run, after: int) -> Sequence[int]:
        return problems.next_members(run.connection, run.upload.id, self.group, after, run.batch_rows)

    def prepare(self, run: Run, numbers: Sequence[int]) -> Callable[[Connection], object]:
        """Work out the fix for these rows, and return the function that saves it."""
        if self.action == "leave_out":
            return lambda connection: row_store.set_left_out(connection, run.upload.id, numbers, True)
        stored = row_store.numbered(run.connection, run.upload.id, numbers)
        return rejudge(run, stored, [with_edits(row, self._texts(run, row)) for row in stored])

    def _texts(self, run: Run, row: Any) -> dict[int, str | None]:
        mapping, cells = run.upload.mapping, current_cells(row.cells, row.edits)
        if self.group.code == "stray_cell":
            stray = range(named_width(run.upload.headers), len(cells))
            return dict.fromkeys(set(stray) - claimed_columns(run.upload), "")
        first, *others = mapping.sources[self.group.field]
        text = self.text if self.action == "replace" else ""
        separator = getattr(run.binding.fields[self.group.field], "separator", None)
        if separator and self.group.value and first < len(cells):
            # In a list, only the name at fault changes.
            names = [name.strip() for name in text_of(cells[first]).split(separator)]
            if self.group.value in names:
                text = f"{separator} ".join(
                    filter(None, (text if name == self.group.value else name for name in names))
                )
        return {first: text, **dict.fromkeys(others, "")}


def actions_for(run: Run, group: Group) -> list[str]:
    if group.field in run.upload.mapping.sources and group.code not in (
        "no_match",
        "several_matches",
        "hidden_record",
    ):
        blank_will_do = group.code != "required" and not (
            run.upload.mode == "create" and run.binding.fields[group.field].required
        )
        return [
            action
            for action in ACTIONS
            if action != "clear" or (blank_will_do and [group.field] != run.binding.key)
        ]
    return ["clear", "leave_out"] if group.code == "stray_cell" else ["leave_out"]
