"""What each row of a batch says of its parent, judged as if the row were alone. `families` compares them."""

from collections.abc import Sequence
from typing import Any

from importer.db import rows as row_store
from importer.db.rows import ParentAction, ParentPlan
from importer.fields.problems import DOUBTS, Problem
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.problems import unfit_to_create
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines
from importer.mapping.transforms import is_carried
from importer.parents.queries import parent_key
from importer.pipeline import match
from importer.pipeline.convert import blocking_unless_kept
from importer.resources.resource import Row
from importer.uploads.context import UploadContext


class ParentChecks:
    def __init__(self, ctx: UploadContext, rows: list[Row], lines: Lines) -> None:
        assert ctx.binding.parent and ctx.parent and ctx.parent.target
        self._ctx, self._of_parent, self._target = ctx, ctx.parent, ctx.parent.target
        self._rows, self._lines = rows, lines
        self._lookup = ctx.binding.parent.lookup
        self._names = [name for name in ctx.binding.parent.fields if name in ctx.fed]
        # As the parent's model would keep them.
        self._said = {name: [row.values[name] for row in rows] for name in self._names}
        self._ids = {id for row in rows if type(id := row.values[self._lookup]) is not Unresolved} - {None}
        self.differences: dict[int, match.Difference] = {}  # by position
        self._unreadable: dict[Unresolved, Problem] = {}  # names that the parent's columns could not hold

    def check(self) -> None:
        self._check_names()
        self._doubt_filling_across()
        self._validate()
        column = self._ctx.related[self._lookup].relation.id
        records = self._target.records.by_value(column, self._ids, self._names) if self._names else {}
        for position, row in enumerate(self._rows) if records else ():
            if record := records.get(row.values[self._lookup]):
                self._compare(position, row, record.values)
        for key in self._of_parent.foreign_keys:
            for position in key.missing([row.values for row in self._rows]):
                self._rows[position].problems += (key.problem(self._rows[position].values),)

    def _label(self, name: str) -> str:
        return self._ctx.binding.fields[name].label

    def _check_names(self) -> None:
        ctx, lookup = self._ctx, self._lookup
        relation = ctx.related[lookup].relation
        new = {id for row in self._rows if type(id := row.values[lookup]) is Unresolved and not id.candidates}
        found = unfit_to_create(ctx, lookup, list(new)) if new else {}
        # A doubt was raised when the cell was converted, and the name still serves once it is kept.
        unfit = self._unreadable = {
            id: problem for id, problem in found.items() if problem.code not in DOUBTS
        }
        parts = ctx.binding.parts_of(lookup)
        nameless = Message(
            "{label} is required where the row says anything of it. Fill it in.", label=self._label(lookup)
        )
        for row in self._rows:
            if (id := row.values[lookup]) is None:
                is_explained = any(problem.field in (*parts, "") for problem in row.problems)
                if not is_explained and any(row.values[name] is not None for name in self._names):
                    row.problems += (Problem("required", nameless, lookup),)
            elif unfit and id in unfit and relation.lookup.create:
                row.problems += (unfit[id],)

    def _doubt_filling_across(self) -> None:
        """Flag a row that names a parent of its own, but has taken a cell that was written for another."""
        mapping = self._ctx.upload.mapping
        naming = [
            column
            for name in self._ctx.binding.parts_of(self._lookup)
            for column in mapping.sources.get(name, ())
        ]
        filled = {
            name: columns
            for name in self._names
            if (columns := set(mapping.sources.get(name, ())).intersection(mapping.filled_down))
        }
        above = self._lines_above() if filled else []
        for row, line, previous in zip(self._rows, self._lines, above, strict=False):
            carried = {column for column, cell in enumerate(line) if is_carried(cell)}
            if carried.issuperset(naming) or (previous and _texts(previous, naming) == _texts(line, naming)):
                continue
            for name in [name for name, columns in filled.items() if columns & carried]:
                said = Message(
                    "{label} is blank here, and was filled down from another record.", label=self._label(name)
                )
                doubt = Problem("filled_across", said, name, warning=True)
                row.problems += (blocking_unless_kept(self._ctx.upload, doubt) if previous else doubt,)

    def _lines_above(self) -> list[Sequence[Cell] | None]:
        """Give the cells of the row above each row. They are read from the store if the batch lacks them."""
        ctx = self._ctx
        lines = {row.number: line for row, line in zip(self._rows, self._lines, strict=True)}
        lacking = [number - 1 for number in lines if number - 1 not in lines]
        for stored in row_store.numbered(ctx.connection, ctx.upload.id, lacking):
            lines[stored.number] = row_store.current_cells(stored.cells, stored.edits)
        earlier = [None, *self._lines]
        return [lines.get(row.number - 1, line) for row, line in zip(self._rows, earlier, strict=False)]

    def _validate(self) -> None:
        for position, row in enumerate(self._rows) if self._target.has_validators else ():
            kept, complaints = self._target.validated({name: row.values[name] for name in self._names})
            for name, value in kept.items():
                self._said[name][position] = value
            if type(row.values[self._lookup]) is Unresolved:  # on a record, the import has the say
                row.problems += tuple(Problem("refused", text, name) for name, text in complaints.items())

    def _compare(self, position: int, row: Row, stored: dict[str, Any]) -> None:
        ctx = self._ctx
        match.keep_present_links(ctx, row, stored)
        said = {
            name: row.values[name] if name in ctx.related else values[position]
            for name, values in self._said.items()
        }
        if not (difference := match.of_cells(ctx, stored, said)):
            return
        if ctx.upload.mode != "create":
            self.differences[position] = difference
            return
        kept = Message(
            "This {label} exists, and is not changed when rows only add records. It keeps its {fields}.",
            label=lowered(ctx.related[self._lookup].relation.lookup.label),
            fields=joined([lowered(self._label(name)) for name in difference], ", "),
        )
        row.problems += (Problem("parent_kept", kept, next(iter(difference)), warning=True),)
        row.values.update(dict.fromkeys(difference))

    def conclude(self) -> tuple[list[str | None], list[str | None], list[int | None]]:
        """Each row's ties, its parent, and the first row of that parent in this batch."""
        ctx, first = self._ctx, dict[str, tuple[str, int]]()
        # By name and not by id, since somebody may make the record while its rows are being judged.
        names = ctx.related[self._lookup].folded_names(self._ids)
        ids = [row.values[self._lookup] for row in self._rows]
        plans: list[ParentAction] = ["create" if type(id) is Unresolved else "keep" for id in ids]
        for position in self.differences:
            plans[position] = "update"
        dependencies: list[str | None] = [None] * len(ids)
        parents: list[str | None] = [None] * len(ids)
        group_starts: list[int | None] = [row.number for row in self._rows]
        above = None
        for position, (id, said) in enumerate(
            zip(ids, zip(plans, *self._said.values(), strict=True), strict=True)
        ):
            if said != above:  # most rows repeat the one above
                above, tied = said, self._dependencies(*said)
            dependencies[position] = tied
            if id is None or (self._unreadable and id in self._unreadable):
                continue
            name = id.folded if type(id) is Unresolved else names.get(id, "")
            if name not in first:
                first[name] = (parent_key(name), self._rows[position].number)
            parents[position], group_starts[position] = first[name]
        return dependencies, parents, group_starts

    def _dependencies(self, plan: ParentAction, *values: Any) -> str:
        related, fields = self._ctx.related, self._ctx.binding.fields
        filled = {
            name: str(value) if name in related else fields[name].key_text(value)
            for name, value in zip(self._names, values, strict=True)
            if value is not None
        }
        return ParentPlan(plan, filled).dump()


def _texts(line: Sequence[Cell], columns: Sequence[int]) -> list[str]:
    return [text_of(line[column]).strip().lower() if column < len(line) else "" for column in columns]
