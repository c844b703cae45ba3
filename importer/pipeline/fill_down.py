"""Fill blank cells with the value above them, and pass an edit on to the cells filled from it.

A blank cell is stored with a copy of the value above it, so that each row can be validated alone. The copies
must therefore follow each edit.
"""

from collections.abc import Callable, Collection, Iterable, Sequence

import orjson
from sqlalchemy import Connection, select

from importer.db import rows as row_store
from importer.db.row_types import StagedRow
from importer.db.tables import rows as rows_table
from importer.formats import Layout
from importer.formats.cells import ABOVE, Cell, text_of, trim_trailing_blanks
from importer.mapping.transforms import filled_down_cell, filled_down_value, is_filled_down
from importer.pipeline.stray_lines import non_record_lines
from importer.pipeline.validate_file import revalidate
from importer.uploads.context import UploadContext

_CARRIED = f'["{ABOVE}",'  # how a copied cell starts in a stored row's JSON


class FillDown:
    """A filler of blank cells, for rows that arrive in file order.

    `above` holds each column's latest value. Staging keeps it in its checkpoint, to resume from there.
    """

    def __init__(self, layout: Layout, columns: Sequence[int], above: dict[str, Cell]) -> None:
        self._layout, self._columns = layout, columns
        self._above = above

    def fill(self, lines: Sequence[list[Cell]]) -> None:
        """Fill these lines in place. No value is taken from a repeated header or a subtotal."""
        non_records = dict(non_record_lines(self._layout, lines)) if self._columns else {}
        for column in self._columns:
            for position, line in enumerate(lines):
                cell = line[column] if column < len(line) else ""
                if text_of(cell).strip():
                    if position not in non_records:
                        self._above[str(column)] = cell
                elif above := self._above.get(str(column)):
                    line += [""] * (column + 1 - len(line))
                    line[column] = filled_down_cell(above)

    def refill(self, stored: Iterable[StagedRow]) -> list[tuple[int, str]]:
        """Fill stored rows afresh, and return the number and new cells of each row that changes."""
        rows = [row for row in stored if self._columns or _CARRIED in row.cells]
        lines = [_without_copies(orjson.loads(row.cells)) for row in rows]
        self.fill(lines)
        dumped = (orjson.dumps(line).decode() for line in lines)
        return [(row.number, text) for row, text in zip(rows, dumped, strict=True) if text != row.cells]


class EditsDown:
    """A walk down the stored rows that renews the copies in some filled-down columns.

    `above` holds each column's latest value. Staging keeps it in its checkpoint, to resume from there. A
    run is a cell with a value of its own, and the blank cells below it.
    """

    def __init__(self, ctx: UploadContext, columns: Collection[int], above: dict[str, Cell]) -> None:
        self._ctx, self._columns, self._above = ctx, columns, above
        self._run_starts = dict.fromkeys(columns, 0)  # by column, the latest row with a value of its own

    def has_passed(self, number: int) -> bool:
        """Return whether a new run has begun below this row in every column, so no later row copies it."""
        return all(start > number for start in self._run_starts.values())

    def prepare(self, stored: Sequence[StagedRow]) -> Callable[[Connection], None]:
        """Renew the copies in the next rows, and return the function that saves them."""
        layout = self._ctx.upload.layout
        assert layout is not None
        non_records = dict(
            non_record_lines(layout, [_without_copies(orjson.loads(row.cells)) for row in stored])
        )
        changed, new_edits = [], []
        for position, row in enumerate(stored):
            cells, edits = self._refill(row, hands_down=position not in non_records)
            if (cells, edits) != (row.cells, row.edits):
                changed.append(row._replace(cells=cells))
                new_edits.append(edits)
        save_verdicts = revalidate(self._ctx, changed, new_edits) if changed else None

        def save(connection: Connection) -> None:
            if save_verdicts:
                new_cells = [(row.number, row.cells) for row in changed]
                row_store.update(connection, self._ctx.upload.id, ["cells"], new_cells)
                save_verdicts(connection)

        return save

    def _refill(self, row: StagedRow, hands_down: bool) -> tuple[str, str | None]:
        """Return a row's cells and edits, as they should be stored."""
        line, edits = orjson.loads(row.cells), orjson.loads(row.edits or "{}")
        for column in self._columns:
            key, value = str(column), line[column] if column < len(line) else ""
            is_blank = not text_of(value).strip()
            if is_blank:
                # Where the walk begins inside a run, the first copy shows the value above.
                above = self._above.setdefault(key, filled_down_value(value) if is_filled_down(value) else "")
                if above or is_filled_down(value):
                    line += [""] * (column + 1 - len(line))
                    line[column] = filled_down_cell(above) if above else ""
                if edits.get(key) == above and _was_filled_by_group_fix(row, key, above):
                    del edits[key]  # the copy says the same, and will follow a later edit above
            if hands_down and (key in edits or not is_blank):
                value = edits.get(key, value)
                self._above[key] = value if text_of(value).strip() else ""
                self._run_starts[column] = row.number
        return orjson.dumps(line).decode(), orjson.dumps(edits).decode() if edits else None


def has_edits(ctx: UploadContext) -> bool:
    """Return whether any row of the upload has an edited cell."""
    edited = (rows_table.c.upload_id == ctx.upload.id, rows_table.c.edits.is_not(None))
    return ctx.connection.scalar(select(rows_table.c.number).where(*edited).limit(1)) is not None


def _without_copies(line: list[Cell]) -> list[Cell]:
    """Return a stored row's cells as the file had them."""
    bare = ["" if is_filled_down(cell) else cell for cell in line]
    return trim_trailing_blanks(bare) if line and is_filled_down(line[-1]) else bare


def _was_filled_by_group_fix(row: StagedRow, column: str, text: Cell) -> bool:
    """Return whether a group fix, and not a person's own edit, put this text in the column."""
    return any(fix.get(column) == [None, text] for fix in orjson.loads(row.fixes or "{}").values())
