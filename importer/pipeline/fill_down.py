"""Fill blank cells with the value above them, and hand an edit on to the cells that were filled from it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import orjson
from sqlalchemy import Connection, select

from importer.db import rows as row_store
from importer.db.tables import rows as rows_table
from importer.formats import Layout
from importer.formats.cells import ABOVE, Cell, text_of, trimmed
from importer.mapping.transforms import carrying, filled_in, is_carried
from importer.pipeline.stray_lines import lines_apart
from importer.pipeline.validate_file import rejudge
from importer.uploads.context import UploadContext

# Filling down. A blank cell is stored with the value above it, so that each row can be judged alone.

_CARRIED = f'["{ABOVE}",'  # as it stands in a stored row


class FillDown:
    """It keeps the last value of each column in `above`, to go on from a checkpoint."""

    def __init__(self, layout: Layout, columns: Sequence[int], above: dict[str, Cell]) -> None:
        self._layout, self._columns = layout, columns
        self._above = above

    def fill(self, lines: Sequence[list[Cell]]) -> None:
        """In place. A repeated header or a subtotal hands nothing down."""
        apart = dict(lines_apart(self._layout, lines)) if self._columns else {}
        for column in self._columns:
            for position, line in enumerate(lines):
                cell = line[column] if column < len(line) else ""
                if text_of(cell).strip():
                    if position not in apart:
                        self._above[str(column)] = cell
                elif above := self._above.get(str(column)):
                    line += [""] * (column + 1 - len(line))
                    line[column] = carrying(above)

    def refill(self, stored: Iterable[Any]) -> list[tuple[int, str]]:
        """The number and new cells of each stored row that was filled otherwise, or not at all."""
        rows = [row for row in stored if self._columns or _CARRIED in row.cells]
        lines = [without_copies(orjson.loads(row.cells)) for row in rows]
        self.fill(lines)
        dumped = (orjson.dumps(line).decode() for line in lines)
        return [(row.number, text) for row, text in zip(rows, dumped, strict=True) if text != row.cells]


def without_copies(line: list[Cell]) -> list[Cell]:
    """Give a stored row's cells as the file had them."""
    bare = ["" if is_carried(cell) else cell for cell in line]
    return trimmed(bare) if line and is_carried(line[-1]) else bare


# Handing an edit in a filled-down column on to the blank cells below it.
#
# A blank cell is stored with a copy of the value above it (see `fill_down`), so copies must follow each edit.


def has_edits(ctx: UploadContext) -> bool:
    edited = (rows_table.c.upload_id == ctx.upload.id, rows_table.c.edits.is_not(None))
    return ctx.connection.scalar(select(rows_table.c.number).where(*edited).limit(1)) is not None


class EditsDown:
    """Walks down stored rows, and renews the copies in some filled-down columns.

    `above` holds each column's latest value. A job keeps it in its task, to go on from a checkpoint.
    """

    def __init__(self, ctx: UploadContext, columns: Collection[int], above: dict[str, Cell]) -> None:
        self._ctx, self._columns, self._above = ctx, columns, above
        self._block_starts = dict.fromkeys(columns, 0)  # by column, the latest row with a value of its own

    def has_passed(self, number: int) -> bool:
        """Tell whether a new block has begun below this row in every column, so no later row copies it."""
        return all(start > number for start in self._block_starts.values())

    def prepare(self, stored: Sequence[Any]) -> Callable[[Connection], None]:
        """Work out the next rows. Return a function that saves them."""
        layout = self._ctx.upload.layout
        assert layout is not None
        apart = dict(lines_apart(layout, [without_copies(orjson.loads(row.cells)) for row in stored]))
        changed, new_edits = [], []
        for position, row in enumerate(stored):
            cells, edits = self._refill(row, hands_down=position not in apart)
            if (cells, edits) != (row.cells, row.edits):
                changed.append(SimpleNamespace(**row._asdict() | {"cells": cells}))
                new_edits.append(edits)
        save_verdicts = rejudge(self._ctx, changed, new_edits) if changed else None

        def save(connection: Connection) -> None:
            if save_verdicts:
                new_cells = [(row.number, row.cells) for row in changed]
                row_store.update(connection, self._ctx.upload.id, ["cells"], new_cells)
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
