"""Learn about each column as the rows are read: its date order, decimal mark and currency.

A convention is a column's date order or decimal mark. A finding is another fact about a whole column, such as
its currency. `mapping.conventions` has the rules for both.
"""

from collections.abc import Sequence
from typing import Any

from importer.formats.cells import text_of
from importer.i18n.messages import Message, counted
from importer.mapping.conventions import (
    ColumnCounts,
    ConventionDecision,
    Evidence,
    century_question,
    decide_convention,
)
from importer.mapping.field_cells import Lines, cells_for, field_for, without_null_words
from importer.mapping.options import UNUSED, Question, column_title
from importer.pipeline.checkpoint import ColumnState
from importer.text import list_names, quoted
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext


class ColumnEvidence:
    """What the rows so far show about the columns.

    Each batch is validated under the best conventions so far. If a later row overturns them, staging
    validates every row again. `state` is part of staging's checkpoint, and is updated in place.
    """

    def __init__(self, ctx: UploadContext, state: ColumnState) -> None:
        self._ctx = ctx
        self._state = state
        self._fields = {
            name: field_for(ctx.upload, field, None)
            for name, field in ctx.binding.fields.items()
            if field.convention and name in {*ctx.upload.mapping.filled_fields, *ctx.binding.key}
        }
        self._evidence = {name: state.get("evidence", {}).get(name) or Evidence() for name in self._fields}
        self._used = state.setdefault("conventions_used", {})
        self._counts = {
            name: state.get("column_counts", {}).get(name) or ColumnCounts()
            for name in ctx.upload.mapping.filled_fields
        }
        state["evidence"], state["column_counts"] = self._evidence, self._counts
        self._findings_used = state.setdefault("findings_used", {})
        self._inherited = _currencies_of_first_upload(ctx)
        self._publish_findings()
        state.setdefault("width", 0)
        upload = ctx.upload
        self._unused = sorted(set(range(len(upload.headers))) - upload.mapping.used_columns)
        # A value in one of these unused columns is a question.
        unknown = upload.mapping.unknown if upload.channel == "page" and not upload.reading.confirmed else ()
        self._watched = sorted({*upload.mapping.were_blank, *unknown} - set(upload.reading.seen_filled))
        self._examples = state.setdefault("examples", {})

    def _findings(self, name: str) -> dict[str, Any]:
        return self._inherited.get(name) or self._counts[name].findings

    @property
    def findings(self) -> dict[str, dict[str, Any]]:
        """Return the findings so far, for the fields that have any."""
        return {name: findings for name in self._counts if (findings := self._findings(name))}

    def _publish_findings(self) -> None:
        """Put the findings in the upload's mapping, where conversion reads them."""
        self._ctx.upload.mapping.findings = self.findings

    def _note_findings_used(self, name: str) -> None:
        findings, used = self._findings(name), self._findings_used.setdefault(name, [])
        if findings not in used and len(used) < 2:  # two that differ already force a second validation
            used.append(findings)

    def add(self, numbers: Sequence[int], lines: Lines) -> dict[str, str | None]:
        """Take in a batch, and return the conventions to validate it under."""
        self._state["width"] = max(self._state["width"], max(map(len, lines), default=0))
        mapping, layout = self._ctx.upload.mapping, self._ctx.upload.layout
        for column in [column for column in self._unused if str(column) not in self._examples]:
            cells = without_null_words([line[column] for line in lines if column < len(line)], mapping.null)
            if text := next(filter(None, (text_of(cell).strip() for cell in cells)), ""):
                self._examples[str(column)] = quoted(text)
        has_dates = layout is not None and layout.format not in ("text", "json")
        for name, field in self._ctx.binding.fields.items():
            if not (name in self._evidence or (name in self._counts and ColumnCounts.applies_to(field))):
                continue
            cells = cells_for(mapping, name, lines)
            if name in self._evidence:
                self._evidence[name].add(self._fields[name], cells, numbers)
            if name in self._counts and self._counts[name].add(field, cells, has_dates):
                self._note_findings_used(name)
        self._publish_findings()
        conventions = self.conventions
        # Until a column shows anything, every convention gives its cells the same values.
        with_evidence = {
            name
            for name, evidence in self._evidence.items()
            if evidence.ambiguous or evidence.only or evidence.years
        }
        self._note_conventions_used(
            {name: option for name, option in conventions.items() if name in with_evidence}
        )
        return conventions

    def note_use(self, conventions: dict[str, str | None]) -> None:
        """Record that edited rows were validated. Any convention or finding may affect an edited cell."""
        self._note_conventions_used(conventions)
        for name in self._counts:
            self._note_findings_used(name)

    def _note_conventions_used(self, conventions: dict[str, str | None]) -> None:
        for name, option in conventions.items():
            self._used[name] = list({*self._used.get(name, ()), option})

    def _decide(self, name: str) -> ConventionDecision:
        """Decide a field's convention from the evidence, the admin's choice and the profile."""
        mapping, layout = self._ctx.upload.mapping, self._ctx.upload.layout
        assert layout is not None
        # A web page's numbers are text too, written in the way of whoever made it.
        has_typed_cells = layout.format not in ("text", "html")
        assumes_point = has_typed_cells or layout.delimiter == "," or layout.written_by_us == "export"
        return decide_convention(
            self._fields[name],
            self._evidence[name],
            chosen=mapping.chosen.get(name),
            remembered=mapping.remembered.get(name),
            default="point" if assumes_point else None,
            distrust=layout.written_by_us == "report",
        )

    @property
    def conventions(self) -> dict[str, str | None]:
        """Return each field's best convention so far."""
        return {name: self._decide(name).option for name in self._fields}

    @property
    def is_overturned(self) -> bool:
        """Return whether any row was validated under a convention or finding that no longer holds."""
        if any(
            findings != self._findings(name)
            for name, used in self._findings_used.items()
            for findings in used
        ):
            return True
        return any(set(self._used.get(name, ())) - {option} for name, option in self.conventions.items())

    @property
    def questions(self) -> list[Question]:
        """Return what a person must decide before the rows can be reviewed."""
        doubts = {name: self._decide(name).question for name in self._fields}
        return (
            self._absent_columns()
            + self.unused_column_questions
            + [
                Question(doubt, self._fields[name].convention or "", name)
                for name, doubt in doubts.items()
                if doubt
            ]
            + [
                Question(doubt, "two_digit_years", name)
                for name, option in self.conventions.items()
                if (doubt := century_question(self._fields[name], self._evidence[name], option))
            ]
        )

    @property
    def unused_column_questions(self) -> list[Question]:
        """Return a question if columns with values would be ignored, though nobody has chosen that."""
        headers = self._ctx.upload.headers
        filled = {column: text for column in self._watched if (text := self._examples.get(str(column)))}
        titles = [
            Message("{title} (such as {text})", title=quoted(column_title(headers, column)), text=text)
            for column, text in filled.items()
        ]
        message = counted(
            len(titles),
            "The column {titles} goes into no field. Choose one for it, or continue without it.",
            "The columns {titles} go into no field. Choose fields for them, or continue without them.",
            titles=list_names(titles, 8),
        )
        return [Question(message, UNUSED, columns=list(filled))] if titles else []

    @property
    def blank_columns(self) -> list[int]:
        """Return the unused columns in which no row so far has a value."""
        return [column for column in self._unused if str(column) not in self._examples]

    @property
    def proved(self) -> dict[str, str]:
        """Return the conventions that the cells themselves proved, and that the file was read by."""
        conventions = self.conventions
        return {
            name: option
            for name, option in conventions.items()
            if option and list(self._evidence[name].only) == [option]
        }

    def _absent_columns(self) -> list[Question]:
        """Return a question for each mapped column that the file does not have.

        A column past the header exists if any row reaches it, so this is known only after the last row.
        """
        upload = self._ctx.upload
        width = max(self._state["width"], len(upload.headers))
        return [
            Question(
                counted(
                    width,
                    "There is no column #{number} for {label}: the file has {count:,} column.",
                    "There is no column #{number} for {label}: the file has {count:,} columns.",
                    number=column + 1,
                    label=self._ctx.binding.fields[name].label,
                ),
                "map",
                name,
            )
            for name, columns in upload.mapping.sources.items()
            for column in columns
            if column >= width
        ]

    @property
    def notes(self) -> list[str]:
        """Return the notices that tell the admin how columns were read."""
        return [note for name in self._fields if (note := self._decide(name).note)]


def _currencies_of_first_upload(ctx: UploadContext) -> dict[str, dict[str, Any]]:
    """Return the currency findings of the upload that this one corrects.

    A file of corrections has only the few odd rows, which would look consistent alone.
    """
    first = ctx.upload.parent_id and upload_queries.find(ctx.connection, ctx.upload.parent_id)
    by_field = first.mapping.findings if first else {}
    return {
        name: findings
        for name, findings in by_field.items()
        if findings.keys() & {"currency", "odd_currencies"}
    }
