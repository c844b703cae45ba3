"""Handing an edit in a filled-down column on to the blank cells below it.

A blank cell is stored with a copy of the value above it (see `fill_down`), so copies must follow each edit.
"""

from collections.abc import Callable, Collection, Sequence
from types import SimpleNamespace
from typing import Any

import orjson
from sqlalchemy import Connection, select

from importer.reading.cells import Cell, text_of
from importer.schema.shaping import carrying, filled_in, is_carried
from importer.steps.runtime.upload_work import Run
from importer.steps.staging.file_checks import rejudge
from importer.steps.staging.fill_down import without_copies
from importer.steps.staging.table_checks import lines_apart
from importer.store import rows as row_store
from importer.store.tables import rows as rows_table


def has_edits(run: Run) -> bool:
    edited = (rows_table.c.upload_id == run.upload.id, rows_table.c.edits.is_not(None))
    return run.connection.scalar(select(rows_table.c.number).where(*edited).limit(1)) is not None


class EditsDown:
    """Walks down stored rows, and renews the copies in some filled-down columns.

    `above` holds each column's latest value. A job keeps it in its task, to go on from a checkpoint.
    """

    def __init__(self, run: Run, columns: Collection[int], above: dict[str, Cell]) -> None:
        self._run, self._columns, self._above = run, columns, above
        self._block_starts = dict.fromkeys(columns, 0)  # by column, the latest row with a value of its own

    def has_passed(self, number: int) -> bool:
        """Tell whether a new block has begun below this row in every column, so no later row copies it."""
        return all(start > number for start in self._block_starts.values())

    def prepare(self, stored: Sequence[Any]) -> Callable[[Connection], None]:
        """Work out the next rows. Return a function that saves them."""
        layout = self._run.upload.layout
        assert layout is not None
        apart = dict(lines_apart(layout, [without_copies(orjson.loads(row.cells)) for row in stored]))
        changed, new_edits = [], []
        for position, row in enumerate(stored):
            cells, edits = self._refill(row, hands_down=position not in apart)
            if (cells, edits) != (row.cells, row.edits):
                changed.append(SimpleNamespace(**row._asdict() | {"cells": cells}))
                new_edits.append(edits)
        save_verdicts = rejudge(self._run, changed, new_edits) if changed else None

        def save(connection: Connection) -> None:
            if save_verdicts:
                new_cells = [(row.number, row.cells) for row in changed]
                row_store.update(connection, self._run.upload.id, ["cells"], new_cells)
                save_verdicts(connection)

        return save

    def _refill(self, row: Any, hands_down: bool) -> tuple[str, str | None]:
        """Give a row's cells and edits, as they should be stored."""
        line, edits = orjson.loads(row.cells), orjson.loads(row.edits or "{}")
        for column in self._columns:
            key, value = str(column), line[column] if column < len(line) else ""
            is_blank = not text_of(value).strip()
            if is_blank:
                # Where the walk begins inside a block, the first copy tells what stands above.
                above = self._above.setdefault(key, filled_in(value) if is_carried(value) else "")
                if above or is_carried(value):
                    line += [""] * (column + 1 - len(line))
                    line[column] = carrying(above) if above else ""
                if edits.get(key) == above and _was_filled_by_group_fix(row, key, above):
                    del edits[key]  # the copy says the same, and will follow a later edit above
            if hands_down and (key in edits or not is_blank):
                value = edits.get(key, value)
                self._above[key] = value if text_of(value).strip() else ""
                self._block_starts[column] = row.number
        return orjson.dumps(line).decode(), orjson.dumps(edits).decode() if edits else None


def _was_filled_by_group_fix(row: Any, column: str, text: Cell) -> bool:
    return any(fix.get(column) == [None, text] for fix in orjson.loads(row.fixes or "{}").values())
