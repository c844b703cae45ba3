"""Working out a mapping from what people chose, what was remembered and what the headers say."""

from typing import Any

from importer.messages import Message, counted, joined
from importer.reading import Layout
from importer.reading.layout import encoding_name
from importer.schema.binding import Binding
from importer.schema.fields.strings import listed, quoted
from importer.schema.mapping import (
    EVERY_COLUMN,
    IGNORED,
    Mapping,
    Question,
    Reading,
    column_title,
    columns_named,
    one_field_only,
    position_named,
)
from importer.schema.matching import header_scorer, match_columns
from importer.schema.memory import encoding_in, signatures
from importer.schema.similarity import fold


class Mapper:
    """Works out one file's mapping, with its questions and notices."""

    def __init__(self, binding: Binding, layout: Layout, reading: Reading, memory: dict[str, Any]) -> None:
        self.binding = binding
        self.layout = layout
        self.headers = layout.headers
        self.reading = reading
        self.memory = memory
        self.mapping = Mapping(from_memory=bool(memory))
        self.questions: list[Question] = []
        self.notices: list[str] = []

    def map(self, mode: str, can_ask: bool) -> Mapping:
        self._mention_encoding()
        self._assign_columns()
        self._assign_fixed(can_ask)
        self._choose_conventions()
        self._require_columns(mode)
        self._mention_the_rest(can_ask)
        self._mention_unknown_header()
        return self.mapping

    def _ask(self, message: str, option: str = "map", field: str = "") -> None:
        self.questions.append(Question(message, option, field))

    def _title(self, column: int) -> str:
        return f"'{column_title(self.headers, column)}'"

    def _mention_encoding(self) -> None:
        layout = self.layout
        if self.reading.encoding or not (layout.encoding and layout.accented):
            return
        said = {"encoding": encoding_name(layout.encoding), "words": ", ".join(layout.accented)}
        if encoding_in(self.memory) == layout.encoding:
            read = Message(
                "The file was read as {encoding}, as confirmed for an earlier file: {words}.", **said
            )
        else:
            read = Message("The file is not Unicode, and was read as {encoding}: {words}.", **said)
        self.notices.append(
            joined([read, Message("If accented letters look wrong, choose another encoding.")])
        )

    def _mention_unknown_header(self) -> None:
        """Columns that were all chosen by position leave open whether their first row is a record."""
        by_position = self.reading.columns and None not in map(position_named, self.reading.columns)
        guessed = self.layout.header_row and self.reading.header_row is None and not self.memory
        if by_position and guessed and not header_scorer(self.binding.fields.values())(self.headers):
            self.notices.append(
                Message(
                    "Row {row} ({names}) was taken for the header, and not imported. "
                    "If the file has no header, its header row is 0.",
                    row=self.layout.header_row,
                    names=listed([quoted(header) for header in self.headers], 3),
                )
            )

    def _column_named(self, name: str, option: str) -> int | None:
        found = columns_named(name, self.headers)
        if len(found) == 1:
            return found[0]
        if found:
            cause = Message("Several columns are called '{name}'.", name=name)
        else:
            cause = Message("No column is called '{name}'.", name=name)
        self._ask(joined([cause, Message("Name the column by its position, such as #3.")]), option)
        return None

    def _chosen_columns(self) -> dict[int, str]:
        chosen: dict[int, str] = {}
        for name, target in self.reading.columns.items():
            column = self._column_named(name, "map")
            if column is not None and chosen.setdefault(column, target) != target:
                self._ask(
                    one_field_only(column_title(self.headers, column), chosen[column], target), field=target
                )
        return chosen

    def _assign_columns(self) -> None:
        fields, assigned = self.binding.fields, self._chosen_columns()
        taken = {*assigned.values(), *self.reading.fixed}
        open_to_memory = {IGNORED, *(fields.keys() - taken)}
        for column, name in enumerate(signatures(self.headers)):
            target = self.memory.get("columns", {}).get(name)
            if column not in assigned and target in open_to_memory:
                assigned[column] = target
        free = {column: header for column, header in enumerate(self.headers) if column not in assigned}
        matches = match_columns(free, [each for name, each in fields.items() if name not in taken])
        contested = dict(matches.contested)
        for column, target in matches.exact.items():
            if rivals := [other for other, name in assigned.items() if name == target]:
                contested[target] = sorted([*rivals, column])
        assigned |= matches.exact
        for target, columns in contested.items():
            assigned = {column: name for column, name in assigned.items() if column not in columns}
            *first, last = map(self._title, columns)
            titles = Message("{first} and {last}", first=", ".join(first), last=last)
            self._ask(
                Message(
                    "{titles} could each be {label}. Choose one.", titles=titles, label=fields[target].label
                ),
                field=target,
            )
        for name, each in fields.items():
            if columns := [column for column in sorted(assigned) if assigned[column] == name]:
                self.mapping.sources[name] = columns
                if len(columns) > 1 and not each.is_text:
                    self._ask(
                        Message("{label} takes one column: only text can be joined.", label=each.label),
                        field=name,
                    )
        self.mapping.ignored = sorted(column for column, name in assigned.items() if name == IGNORED)
        self.mapping.suggested = {
            name: column for column, name in matches.suggested.items() if name not in self.mapping.sources
        }

    def _assign_fixed(self, can_ask: bool) -> None:
        unfed = {name: each for name, each in self.binding.fields.items() if name not in self.mapping.sources}
        for name, text in self.reading.fixed.items():
            if name not in self.binding.fields:
                continue
            label = self.binding.fields[name].label
            if name not in unfed:
                self._ask(
                    Message("{label} has both a column and a fixed value. Keep one.", label=label),
                    "fixed",
                    name,
                )
                continue
            self.mapping.fixed[name] = text
            for problem in unfed[name].convert([text])[1].values():
                if not problem.warning:
                    said = Message(
                        "The fixed value for {label}: {problem}", label=label, problem=problem.message
                    )
                    self._ask(said, "fixed", name)
        for name, text in self.memory.get("fixed", {}).items():
            if name in unfed and name not in self.mapping.fixed and not self.reading.confirmed:
                self.mapping.offered_fixed[name] = text
                said = Message(
                    "Last time, every row's {label} was set to '{text}'.", label=unfed[name].label, text=text
                )
                if can_ask:
                    self._ask(joined([said, Message("Confirm that, or change it.")]), "fixed", name)
                else:
                    self.notices.append(joined([said, Message("That was not repeated.")]))

    def _choose_conventions(self) -> None:
        self.mapping.remembered = dict(self.memory.get("conventions", {}))
        for convention in ("date_order", "decimal"):
            choices: dict[str, str] = getattr(self.reading, convention)
            by_column = {self._column_named(name, convention): each for name, each in choices.items() if name}
            for name, columns in self.mapping.sources.items():
                option = by_column.get(columns[0], choices.get(EVERY_COLUMN))
                if option and self.binding.fields[name].convention == convention:
                    self.mapping.chosen[name] = option

    def _require_columns(self, mode: str) -> None:
        asked = {question.field for question in self.questions}
        key, fed = self.binding.key, self.mapping.fed
        for name, each in self.binding.fields.items():
            needed = each.required and (mode == "create" or name in key)
            if needed and name not in fed and name not in asked:
                named = each.label if fold(each.label) == fold(name) else f"{each.label} ({name})"
                said = Message(
                    "{label} is required, and no column of the file is matched to it.", label=named
                )
                self._ask(said, field=name)
        if not self.questions and not any(
            name in self.mapping.sources for name in key or self.binding.fields
        ):
            labels = ", ".join(self.binding.fields[name].label for name in key or self.binding.fields)
            self._ask(Message("No column of the file is matched to any of: {labels}.", labels=labels))

    def _mention_the_rest(self, can_ask: bool) -> None:
        for name, column in self.mapping.suggested.items():
            said = {"title": self._title(column), "label": self.binding.fields[name].label}
            if can_ask and not self.reading.confirmed:
                self._ask(
                    Message("Is {title} the {label} column? Confirm it, or change it.", **said), field=name
                )
            else:
                self.notices.append(Message("{title} looks like {label}, but was not used for it.", **said))
        used = {column for columns in self.mapping.sources.values() for column in columns}
        if unused := [self._title(column) for column in range(len(self.headers)) if column not in used]:
            self.notices.append(
                counted(
                    len(unused),
                    "Ignored column: {titles}.",
                    "Ignored columns: {titles}.",
                    titles=listed(unused, 20),
                )
            )
