"""Which column feeds which field: what people chose, what was remembered, and what follows from both."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from importer.reading import Layout, Options
from importer.schema.binding import Binding
from importer.schema.matching import fold, match_columns

IGNORED = ""
EVERY_COLUMN = ""


@dataclass
class Reading:
    """What a person or a flag chose. A column is named by its header or its position, as in "#3"."""

    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    date_order: dict[str, str] = field(default_factory=dict)
    decimal: dict[str, str] = field(default_factory=dict)
    confirmed: bool = False  # a person has seen the columns, so a near match is no longer a question

    @property
    def options(self) -> Options:
        return Options(self.sheet, self.header_row, self.delimiter, self.encoding)


@dataclass(frozen=True)
class Question:
    """A doubt, and the option of `Reading` that settles it."""

    message: str
    option: str
    field: str = ""


@dataclass
class Mapping:
    sources: dict[str, list[int]] = field(default_factory=dict)  # field -> its columns
    fixed: dict[str, str] = field(default_factory=dict)
    ignored: list[int] = field(default_factory=list)
    suggested: dict[str, int] = field(default_factory=dict)
    offered_fixed: dict[str, str] = field(default_factory=dict)  # last time's, to confirm
    chosen: dict[str, str] = field(default_factory=dict)  # field -> date order or decimal mark
    remembered: dict[str, str] = field(default_factory=dict)
    conventions: dict[str, str | None] = field(default_factory=dict)  # as settled
    from_memory: bool = False

    @property
    def fed(self) -> list[str]:
        return [*self.sources, *self.fixed]

    def field_of(self, column: int) -> str | None:
        return next((name for name, columns in self.sources.items() if column in columns), None)


def column_title(headers: Sequence[str], column: int) -> str:
    """A name that tells blank and repeated headers apart."""
    header = headers[column] if column < len(headers) else ""
    if not header:
        return f"Column {column + 1}"
    return f"{header} (column {column + 1})" if headers.count(header) > 1 else header


def signatures(headers: Sequence[str]) -> list[str]:
    """Names under which columns are remembered, which survive a change of order or spelling."""
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[fold(header)] += 1
        names.append(f"{fold(header)}#{seen[fold(header)]}")
    return names


def memory_of(layout: Layout, reading: Reading, mapping: Mapping) -> dict[str, Any]:
    columns = {
        name: mapping.field_of(column) or IGNORED for column, name in enumerate(signatures(layout.headers))
    }
    return {
        "columns": columns,
        "fixed": mapping.fixed,
        "conventions": mapping.remembered | mapping.chosen,
        "sheet": layout.sheet,
        "encoding": reading.encoding,
    }


def recall(memories: Sequence[dict[str, Any]], headers: Sequence[str], binding: Binding) -> dict[str, Any]:
    """The memory whose mapped columns are all here: the fullest, and of those the newest."""
    present = set(signatures(headers))

    def mapped(memory: dict[str, Any]) -> set[str]:
        return {name for name, target in memory["columns"].items() if target in binding.fields}

    fitting = [memory for memory in memories if mapped(memory) and mapped(memory) <= present]
    return max(fitting, key=lambda memory: len(mapped(memory)), default={})


class Mapper:
    """Works out one file's mapping, with its questions and notices."""

    def __init__(self, binding: Binding, layout: Layout, reading: Reading, memory: dict[str, Any]) -> None:
        self.binding = binding
        self.headers = layout.headers
        self.reading = reading
        self.memory = memory
        self.mapping = Mapping(from_memory=bool(memory))
        self.questions: list[Question] = []
        self.notices: list[str] = []

    def map(self, mode: str, can_ask: bool) -> Mapping:
        self._assign_columns()
        self._assign_fixed(can_ask)
        self._choose_conventions()
        self._require_columns(mode)
        self._mention_the_rest(can_ask)
        return self.mapping

    def _ask(self, message: str, option: str = "map", field: str = "") -> None:
        self.questions.append(Question(message, option, field))

    def _title(self, column: int) -> str:
        return f"'{column_title(self.headers, column)}'"

    def _column_named(self, name: str, option: str) -> int | None:
        if name[:1] == "#" and name[1:].isdecimal() and 0 < int(name[1:6]) <= 20_000:
            return int(name[1:]) - 1
        found = [i for i, header in enumerate(self.headers) if header == name]
        found = found or [i for i, header in enumerate(self.headers) if fold(header) == fold(name)]
        if len(found) == 1:
            return found[0]
        cause = "Several columns are" if found else "No column is"
        self._ask(f"{cause} called '{name}'. Name the column by its position, such as #3.", option)
        return None

    def _assign_columns(self) -> None:
        fields = self.binding.fields
        assigned = {
            column: target
            for name, target in self.reading.columns.items()
            if (column := self._column_named(name, "map")) is not None
        }
        taken = {*assigned.values(), *self.reading.fixed}
        for column, name in enumerate(signatures(self.headers)):
            target = self.memory.get("columns", {}).get(name)
            if column not in assigned and (target == IGNORED or target in fields.keys() - taken):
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
            titles = " and ".join(map(self._title, columns))
            self._ask(f"{titles} could each be {fields[target].label}. Choose one.", field=target)
        for name, each in fields.items():
            if columns := [column for column in sorted(assigned) if assigned[column] == name]:
                self.mapping.sources[name] = columns
                if len(columns) > 1 and not each.is_text:
                    self._ask(f"{each.label} takes one column: only text can be joined.", field=name)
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
                self._ask(f"{label} has both a column and a fixed value. Keep one.", "fixed", name)
                continue
            self.mapping.fixed[name] = text
            for problem in unfed[name].convert([text])[1].values():
                if not problem.warning:
                    self._ask(f"The fixed value for {label}: {problem.message}", "fixed", name)
        for name, text in self.memory.get("fixed", {}).items():
            if name in unfed and name not in self.mapping.fixed and not self.reading.confirmed:
                self.mapping.offered_fixed[name] = text
                said = f"Last time, every row's {unfed[name].label} was set to '{text}'."
                if can_ask:
                    self._ask(f"{said} Confirm that, or change it.", "fixed", name)
                else:
                    self.notices.append(f"{said} That was not repeated.")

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
                self._ask(f"{named} is required, and no column of the file is matched to it.", field=name)
        if not self.questions and not any(
            name in self.mapping.sources for name in key or self.binding.fields
        ):
            labels = ", ".join(self.binding.fields[name].label for name in key or self.binding.fields)
            self._ask(f"No column of the file is matched to any of: {labels}.")

    def _mention_the_rest(self, can_ask: bool) -> None:
        for name, column in self.mapping.suggested.items():
            label = self.binding.fields[name].label
            if can_ask and not self.reading.confirmed:
                self._ask(
                    f"Is {self._title(column)} the {label} column? Confirm it, or change it.", field=name
                )
            else:
                self.notices.append(f"{self._title(column)} looks like {label}, but was not used for it.")
        used = {column for columns in self.mapping.sources.values() for column in columns}
        unused = [self._title(column) for column in range(len(self.headers)) if column not in used]
        if unused:
            more = f" and {len(unused) - 20} more" if len(unused) > 20 else ""
            self.notices.append(f"Ignored column{'s' * (len(unused) > 1)}: {', '.join(unused[:20])}{more}.")
