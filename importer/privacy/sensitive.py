"""Find where an upload holds sensitive values, and take them out of its rows, messages and options."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from importer.fields import Field
from importer.fields.problems import Problem
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import cells_for, field_for
from importer.pipeline.stray_lines import MISALIGNED_CODES
from importer.privacy import host_messages
from importer.privacy.host_messages import withheld, withheld_problem
from importer.privacy.masks import MASK, Secrets, without_values
from importer.resources.binding import Binding
from importer.resources.quoting import quotes_records
from importer.uploads.upload import ProblemGroup, Upload


def sensitive_fields(binding: Binding) -> list[str]:
    """List the names of the binding's sensitive fields. A bundle's are its parts', as in "Staff:tax_code"."""
    of_parts = [f"{part}:{name}" for part, own in binding.parts.items() for name in sensitive_fields(own)]
    return [name for name, field in binding.fields.items() if field.sensitive] + of_parts


def sensitive_id_positions(binding: Binding) -> list[int]:
    """List the positions, in a record's identity, of the columns that sensitive fields fill."""
    if binding.shape is None:
        return []
    filled = {binding.columns[name] for name in sensitive_fields(binding) if name in binding.columns}
    identity = binding.shape.primary_key or [binding.columns[name] for name in binding.key]
    return [position for position, column in enumerate(identity) if column in filled]


def refuse_masks(
    field: Field, cells: Sequence[Cell], values: list[Any], problems: dict[int, Problem]
) -> None:
    """Make a mask a problem, so that a masked report that is uploaded again overwrites no value with it."""
    for position in [position for position, cell in enumerate(cells) if cell == MASK]:
        message = Message("This is the mask of a hidden value. Put the value itself here, or leave it blank.")
        values[position], problems[position] = None, Problem("masked", message, field.name, MASK)


def names_in_file(upload: Upload) -> list[str]:
    """List the names of an upload's profile, columns and sheets, which a message may quote."""
    layout = upload.layout
    in_layout = [*layout.headers, *layout.sheets, layout.member or ""] if layout else []
    return [upload.mapping.profile, upload.reading.save_profile or "", *in_layout]


class SensitiveParts:
    """The sensitive fields of one upload, and the columns of its file that are treated as sensitive.

    Those are the columns that fill a sensitive field, and those that fill none: nobody has said what an
    ignored column holds. The object is false if the resource has no sensitive field.
    """

    def __init__(self, upload: Upload, binding: Binding) -> None:
        self._upload, self._binding = upload, binding
        self.fields = set(sensitive_fields(binding))
        sources = upload.mapping.sources
        self.columns = {column for name in self.fields for column in sources.get(name, ())}
        self._open_columns = {column for columns in sources.values() for column in columns} - self.columns

    def __bool__(self) -> bool:
        return bool(self.fields)

    def covers(self, column: int) -> bool:
        """Say whether a column's cells are to be masked and removed."""
        return bool(self.fields) and column not in self._open_columns

    def replaced(self, cells: Sequence[Cell], text: str) -> list[Cell]:
        """Return a row's cells with this text in place of each filled cell that is covered."""
        return [
            cell if column in self._open_columns or not cell else text for column, cell in enumerate(cells)
        ]

    def secrets(self, lines: Sequence[Sequence[Cell]], changes: Mapping[str, Sequence[Any]]) -> Secrets:
        """Collect what a sentence about one row might quote.

        `lines` are the row's cells before and after any edits, and `changes` are its stored changes.
        """
        covered = [text_of(cell) for line in lines for at, cell in enumerate(line) if self.covers(at)]
        changed = [text for name in self.fields & changes.keys() for text in changes[name][1:] if text]
        return Secrets([*covered, *changed, *self._converted(lines)])

    def _converted(self, lines: Sequence[Sequence[Cell]]) -> Iterator[str]:
        """Yield the sensitive fields' values as the host's functions received them, and as they are shown."""
        mapping = self._upload.mapping
        for name in self.fields.intersection(mapping.filled_fields):
            field = field_for(self._upload, self._binding.fields[name], mapping.conventions.get(name))
            for value in field.convert(cells_for(mapping, name, lines))[0]:
                for item in value if isinstance(value, list) else [value] * (value is not None):
                    yield str(item)

    def problem(self, problem: Problem, secrets: Secrets) -> Problem:
        """Return a row's problem without any sensitive value."""
        if not self._host_saw_no_value(problem):
            problem = withheld_problem(problem)
        # A transform's result is in no cell, so `secrets` lacks it.
        if problem.field in self.fields or problem.code in (*MISALIGNED_CODES, host_messages.TRANSFORM_CODE):
            message = secrets.hide(without_values(problem.message, self._harmless))
            return problem._replace(message=message, value="", suggestion="")
        # The problem of a whole row, or of another part of a split cell, may have a sensitive value too.
        return problem._replace(message=secrets.hide(problem.message), value=secrets.hide(problem.value))

    def _host_saw_no_value(self, problem: Problem) -> bool:
        """Say whether a problem comes from code that was given no sensitive value."""
        resource = self._binding.resource
        if quotes_records(problem.message):
            return False
        if problem.code not in host_messages.CHECK_CODES:
            return problem.field not in {"", *self.fields}  # a field's validator gets only its own value
        return not resource.transform and self.fields.isdisjoint(self._upload.mapping.filled_fields)

    def group(self, group: ProblemGroup, secrets: Secrets) -> ProblemGroup:
        """Return a group of problems whose message and suggestion have no sensitive value."""
        masked = self.problem(Problem(group.code, group.message, group.field, "", group.suggestion), secrets)
        return replace(group, message=masked.message, suggestion=masked.suggestion)

    def sentence(self, text: str) -> str:
        """Return a notice, a question or a reason for a failure, without the cells that it may quote."""
        return text if self._is_about_open_field(text) else without_values(text, self._harmless)

    def _is_about_open_field(self, text: Any) -> bool:
        """Say whether a message is about the values of one field, and that field is not sensitive."""
        if not isinstance(text, Message):
            return False
        if "label" not in text.params:
            return self._is_about_open_field(text.params.get("p0"))  # the first of joined sentences
        labels = {self._binding.fields[name].label for name in self._binding.fields.keys() - self.fields}
        return text.params["label"] in labels

    @cached_property
    def _harmless(self) -> set[str]:
        """Return the texts that name parts of the file or the resource."""
        fields = self._binding.fields
        return {*names_in_file(self._upload), *fields, *(field.label for field in fields.values())}

    def upload_without_values(self) -> Upload:
        """Return the upload with no cell quoted in its totals, notices, questions or reason for failing."""
        upload, tally = self._upload, self._upload.tally
        # A tally is stored without them, unless its field has become sensitive since it was counted.
        summarised = self.fields & tally.columns.keys()
        columns: dict[str, dict[str, Any]] = {
            name: tally.columns[name] | {"common": []} for name in summarised
        }
        groups = [self.group(group, Secrets(())) for group in tally.groups]
        kept_parents = list(map(withheld, tally.kept_parents))
        return replace(
            upload,
            tally=replace(tally, columns=tally.columns | columns, groups=groups, kept_parents=kept_parents),
            message=self.sentence(upload.message) if upload.status == "failed" else upload.message,
            notices=list(map(self.sentence, upload.notices)),
            questions=[replace(asked, message=self.sentence(asked.message)) for asked in upload.questions],
        )
