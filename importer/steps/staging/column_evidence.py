"""Date orders, decimal marks and which columns hold anything, as a file's rows go by."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from importer.messages import Message, counted
from importer.reading.cells import text_of
from importer.schema.conventions import Evidence, Settled, settle
from importer.schema.fields.strings import listed, quoted
from importer.schema.mapping import UNUSED, Question, column_title
from importer.steps.converting.field_cells import Lines, cells_for
from importer.steps.runtime.upload_work import Run


class ColumnEvidence:
    """Rows are judged under the best reading so far. If a later row overturns it, they are judged again."""

    def __init__(self, run: Run, saved: dict[str, Any]) -> None:
        self._run = run
        self._fields = {
            name: field
            for name, field in run.binding.fields.items()
            if field.convention and name in {*run.upload.mapping.fed, *run.binding.key}
        }
        self._evidence = {name: Evidence(**saved.get("evidence", {}).get(name, {})) for name in self._fields}
        self._used: dict[str, list[str | None]] = saved.get("used", {})
        # An earlier release did not count the columns of the rows that it staged.
        self._width: int = saved.get("width", sys.maxsize if "evidence" in saved else 0)
        upload = run.upload
        self._watched = (
            upload.mapping.unknown if upload.channel == "page" and not upload.reading.confirmed else []
        )
        self._examples: dict[str, str] = saved.get("examples", {})  # a value of each of those that has any

    def save(self) -> dict[str, Any]:
        evidence = {name: asdict(each) for name, each in self._evidence.items()}
        return {"evidence": evidence, "used": self._used, "width": self._width, "examples": self._examples}

    def add(self, numbers: Sequence[int], lines: Lines) -> dict[str, str | None]:
        """Take in a batch, and give the reading to judge it by."""
        self._width = max(self._width, max(map(len, lines), default=0))
        for column in self._watched:
            texts = (text_of(line[column]).strip() for line in lines if column < len(line))
            if str(column) not in self._examples and (text := next(filter(None, texts), "")):
                self._examples[str(column)] = quoted(text)
        for name, evidence in self._evidence.items():
            evidence.add(self._fields[name], cells_for(self._run.upload.mapping, name, lines), numbers)
        conventions = self.conventions
        # Until a column shows anything, every reading gives its cells the same values.
        telling = {name for name, each in self._evidence.items() if each.ambiguous or each.only or each.years}
        self.note_use({name: option for name, option in conventions.items() if name in telling})
        return conventions

    def note_use(self, conventions: dict[str, str | None]) -> None:
        for name, option in conventions.items():
            self._used[name] = list({*self._used.get(name, ()), option})

    def _settle(self, name: str) -> Settled:
        mapping, layout = self._run.upload.mapping, self._run.upload.layout
        assert layout is not None
        # A web page's numbers are text too, written in the way of whoever made it.
        typed = layout.format not in ("text", "html")
        usual = typed or layout.delimiter == "," or layout.written_by_us == "export"
        return settle(
            self._fields[name],
            self._evidence[name],
            chosen=mapping.chosen.get(name),
            remembered=mapping.remembered.get(name),
            default="point" if usual else None,
            distrust=layout.written_by_us == "report",
        )

    @property
    def conventions(self) -> dict[str, str | None]:
        return {name: self._settle(name).option for name in self._fields}

    @property
    def overturned(self) -> bool:
        return any(set(self._used.get(name, ())) - {option} for name, option in self.conventions.items())

    @property
    def questions(self) -> list[Question]:
        doubts = {name: self._settle(name).doubt for name in self._fields}
        return (
            self._absent_columns()
            + self.dropped
            + [
                Question(doubt, self._fields[name].convention or "", name)
                for name, doubt in doubts.items()
                if doubt
            ]
        )

    @property
    def dropped(self) -> list[Question]:
        """About filled columns that would be left out, though nobody has said so."""
        headers = self._run.upload.headers
        named = [
            Message("{title} (such as {text})", title=quoted(column_title(headers, column)), text=text)
            for column in self._watched
            if (text := self._examples.get(str(column)))
        ]
        said = counted(
            len(named),
            "The column {titles} goes into no field. Choose one for it, or continue without it.",
            "The columns {titles} go into no field. Choose fields for them, or continue without them.",
            titles=listed(named, 8),
        )
        return [Question(said, UNUSED)] if named else []

    @property
    def proved(self) -> dict[str, str]:
        """The conventions that the cells themselves showed, and that the file was read by."""
        conventions = self.conventions
        return {
            name: way for name, way in conventions.items() if way and list(self._evidence[name].only) == [way]
        }

    def _absent_columns(self) -> list[Question]:
        """A column past the header is there if any row reaches it, so only the last row can rule it out."""
        upload = self._run.upload
        width = max(self._width, len(upload.headers))
        return [
            Question(
                counted(
                    width,
                    "There is no column #{number} for {label}: the file has {count:,} column.",
                    "There is no column #{number} for {label}: the file has {count:,} columns.",
                    number=column + 1,
                    label=self._run.binding.fields[name].label,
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
        return [note for name in self._fields if (note := self._settle(name).note)]
