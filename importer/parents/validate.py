"""Validate each row's values for its parent, as if the row were alone in the file.

`parents.row_groups` then compares the rows of one parent with each other.
"""

from collections.abc import Sequence
from typing import Any

from importer.db import rows as row_store
from importer.db.row_types import ParentAction, ParentPlan, current_cells
from importer.fields.problems import DOUBTS, Problem
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.problems import creation_problems
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines
from importer.mapping.transforms import is_filled_down
from importer.parents.queries import parent_key
from importer.pipeline import match
from importer.pipeline.convert import blocking_unless_kept
from importer.resources.resource import Row
from importer.uploads.context import UploadContext


class ParentChecks:
    """The checks on the parent's fields, for one batch of rows. Call `check`, and then `conclude`."""

    def __init__(self, ctx: UploadContext, rows: list[Row], lines: Lines) -> None:
        assert ctx.binding.parent and ctx.parent and ctx.parent.target
        self._ctx, self._parent_ctx, self._target = ctx, ctx.parent, ctx.parent.target
        self._rows, self._lines = rows, lines
        self._lookup = ctx.binding.parent.lookup
        self._fields = [name for name in ctx.binding.parent.fields if name in ctx.supplied_fields]
        # By field, each row's value, as the parent's model would keep it.
        self._values = {name: [row.values[name] for row in rows] for name in self._fields}
        self._ids = {id for row in rows if type(id := row.values[self._lookup]) is not Unresolved} - {None}
        self.differences: dict[int, match.Difference] = {}  # from the stored parent, by position
        self._unfit_names: dict[Unresolved, Problem] = {}  # names that the parent's columns could not hold

    def check(self) -> None:
        """Add problems to the rows, and find what each row would change in its stored parent."""
        self._check_names()
        self._doubt_filling_across()
        self._run_validators()
        column = self._ctx.related[self._lookup].relation.id
        records = self._target.records.by_value(column, self._ids, self._fields) if self._fields else {}
        for position, row in enumerate(self._rows) if records else ():
            if record := records.get(row.values[self._lookup]):
                self._compare(position, row, record.values)
        for key in self._parent_ctx.foreign_keys:
            for position in key.missing_positions([row.values for row in self._rows]):
                self._rows[position].problems += (key.problem(self._rows[position].values),)

    def _label(self, name: str) -> str:
        return self._ctx.binding.fields[name].label

    def _check_names(self) -> None:
        """Flag the rows whose parent's name is missing, or is new and cannot be stored."""
        ctx, lookup = self._ctx, self._lookup
        relation = ctx.related[lookup].relation
        new_names = {
            id for row in self._rows if type(id := row.values[lookup]) is Unresolved and not id.candidates
        }
        name_problems = creation_problems(ctx, lookup, list(new_names)) if new_names else {}
        # Skip doubts: converting the cell has raised them already, and a name that is kept can be used.
        unfit = self._unfit_names = {
            id: problem for id, problem in name_problems.items() if problem.code not in DOUBTS
        }
        parts = ctx.binding.file_fields_of(lookup)
        message = Message(
            "{label} is required where the row says anything of it. Fill it in.", label=self._label(lookup)
        )
        for row in self._rows:
            if (id := row.values[lookup]) is None:
                is_explained = any(problem.field in (*parts, "") for problem in row.problems)
                if not is_explained and any(row.values[name] is not None for name in self._fields):
                    row.problems += (Problem("required", message, lookup),)
            elif unfit and id in unfit and relation.lookup.create:
                row.problems += (unfit[id],)

    def _doubt_filling_across(self) -> None:
        """Flag a row that names its own parent, but has a cell that was filled down from another parent."""
        mapping = self._ctx.upload.mapping
        name_columns = [
            column
            for name in self._ctx.binding.file_fields_of(self._lookup)
            for column in mapping.sources.get(name, ())
        ]
        filled_columns = {
            name: columns
            for name in self._fields
            if (columns := set(mapping.sources.get(name, ())).intersection(mapping.filled_down))
        }
        above = self._lines_above() if filled_columns else []
        for row, line, previous in zip(self._rows, self._lines, above, strict=False):
            carried = {column for column, cell in enumerate(line) if is_filled_down(cell)}
            if carried.issuperset(name_columns) or (
                previous and _folded_texts(previous, name_columns) == _folded_texts(line, name_columns)
            ):
                continue
            for name in [name for name, columns in filled_columns.items() if columns & carried]:
                message = Message(
                    "{label} is blank here, and was filled down from another record.", label=self._label(name)
                )
                doubt = Problem("filled_across", message, name, warning=True)
                row.problems += (blocking_unless_kept(self._ctx.upload, doubt) if previous else doubt,)

    def _lines_above(self) -> list[Sequence[Cell] | None]:
        """Return the cells of the row above each row. Read them from the database if the batch lacks them."""
        ctx = self._ctx
        lines = {row.number: line for row, line in zip(self._rows, self._lines, strict=True)}
        lacking = [number - 1 for number in lines if number - 1 not in lines]
        for stored in row_store.rows_by_number(ctx.connection, ctx.upload.id, lacking):
            lines[stored.number] = current_cells(stored.cells, stored.edits)
        earlier = [None, *self._lines]
        return [lines.get(row.number - 1, line) for row, line in zip(self._rows, earlier, strict=False)]

    def _run_validators(self) -> None:
        """Run the validators of the parent's model."""
        for position, row in enumerate(self._rows) if self._target.has_validators else ():
            validated, complaints = self._target.apply_validators(
                {name: row.values[name] for name in self._fields}
            )
            for name, value in validated.items():
                self._values[name][position] = value
            # On an existing record a validator may depend on stored state, so there the import decides.
            if type(row.values[self._lookup]) is Unresolved:
                row.problems += tuple(Problem("refused", text, name) for name, text in complaints.items())

    def _compare(self, position: int, row: Row, stored: dict[str, Any]) -> None:
        """Record how a row would change its stored parent. In create mode, warn and drop those values."""
        ctx = self._ctx
        match.prefer_present_links(ctx, row, stored)
        row_values = {
            name: row.values[name] if name in ctx.related else values[position]
            for name, values in self._values.items()
        }
        if not (difference := match.cell_difference(ctx, stored, row_values)):
            return
        if ctx.upload.mode != "create":
            self.differences[position] = difference
            return
        message = Message(
            "This {label} exists, and is not changed when rows only add records. It keeps its {fields}.",
            label=lowered(ctx.related[self._lookup].relation.lookup.label),
            fields=joined([lowered(self._label(name)) for name in difference], ", "),
        )
        row.problems += (Problem("parent_kept", message, next(iter(difference)), warning=True),)
        row.values.update(dict.fromkeys(difference))

    def conclude(self) -> tuple[list[str | None], list[str | None], list[int | None]]:
        """Return three columns: each row's `ParentPlan`, its parent's key, and its group start.

        The group start is the parent's first row in this batch. `row_groups.finalise` corrects it for the
        whole file.
        """
        ctx, groups_by_name = self._ctx, dict[str, tuple[str, int]]()
        # Group by name and not by id, since somebody may create the parent while its rows are validated.
        names = ctx.related[self._lookup].folded_names(self._ids)
        ids = [row.values[self._lookup] for row in self._rows]
        actions: list[ParentAction] = ["create" if type(id) is Unresolved else "keep" for id in ids]
        for position in self.differences:
            actions[position] = "update"
        dependencies: list[str | None] = [None] * len(ids)
        parents: list[str | None] = [None] * len(ids)
        group_starts: list[int | None] = [row.number for row in self._rows]
        above = None
        for position, (id, plan) in enumerate(
            zip(ids, zip(actions, *self._values.values(), strict=True), strict=True)
        ):
            if plan != above:  # most rows repeat the one above
                above, dumped = plan, self._dump_plan(*plan)
            dependencies[position] = dumped
            if id is None or (self._unfit_names and id in self._unfit_names):
                continue
            name = id.folded if type(id) is Unresolved else names.get(id, "")
            if name not in groups_by_name:
                groups_by_name[name] = (parent_key(name), self._rows[position].number)
            parents[position], group_starts[position] = groups_by_name[name]
        return dependencies, parents, group_starts

    def _dump_plan(self, action: ParentAction, *values: Any) -> str:
        related, fields = self._ctx.related, self._ctx.binding.fields
        filled = {
            name: str(value) if name in related else fields[name].key_text(value)
            for name, value in zip(self._fields, values, strict=True)
            if value is not None
        }
        return ParentPlan(action, filled).dump()


def _folded_texts(line: Sequence[Cell], columns: Sequence[int]) -> list[str]:
    """Return the texts in these columns, in a form that ignores case and outer spaces."""
    return [text_of(line[column]).strip().lower() if column < len(line) else "" for column in columns]
