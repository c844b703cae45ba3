"""Map a file's columns to fields, from a person's choices, a profile and the headers."""

from collections.abc import Callable, Collection

from importer.formats import Layout
from importer.formats.layout import encoding_name
from importer.i18n.messages import Message, counted, joined
from importer.mapping.column_matching import header_scorer, match_columns
from importer.mapping.options import (
    DATABASE_NULL,
    EVERY_COLUMN,
    IGNORED,
    ColumnMapping,
    Question,
    Reading,
    column_title,
    columns_named,
    one_field_only,
    place_of,
    position_named,
)
from importer.mapping.transforms import pattern_of, with_translations
from importer.profiles.matching import Earlier, Fit, Recalled
from importer.resources.binding import Binding
from importer.resources.resource import MODE_NAMES
from importer.text import fold, listed, quoted

# What is asked or said about how a file was read, apart from its columns.


def layout_doubts(layout: Layout, reading: Reading, recalled: Recalled) -> list[Question]:
    """About the sheet, the header or the separator."""
    profile = recalled.profile
    if reading.seen == place_of(layout):
        return []
    if layout.doubt:
        return [Question(layout.doubt, layout.doubt_option or "map")]
    if recalled.holds and not reading.sheet and profile.passed_over(layout.sheet):
        said = Message(
            "The profile {name} reads the sheet {usual}, and not {sheet}, where this file has its rows. "
            "Choose a sheet.",
            name=quoted(profile.name),
            usual=quoted(profile.sheet or ""),
            sheet=quoted(layout.sheet or ""),
        )
        return [Question(said, "sheet")]
    return []


def reading_notices(
    binding: Binding, layout: Layout, reading: Reading, recalled: Recalled, mode: str
) -> list[str]:
    said = (
        _of_mode(recalled, mode),
        _of_encoding(layout, reading, recalled),
        _of_guessed_header(binding, layout, reading, recalled),
    )
    return [each for each in said if each]


def _of_mode(recalled: Recalled, mode: str) -> str | None:
    usual = recalled.profile.mode
    if not recalled.holds or usual is None or usual == mode:
        return None
    return Message(
        "The profile was saved with the mode {usual}, and this upload's is {mode}.",
        usual=MODE_NAMES.get(usual, usual),
        mode=MODE_NAMES.get(mode, mode),
    )


def _of_encoding(layout: Layout, reading: Reading, recalled: Recalled) -> str | None:
    if reading.encoding or not (layout.encoding and layout.accented):
        return None
    said = {"encoding": encoding_name(layout.encoding), "words": ", ".join(layout.accented)}
    if recalled.holds and recalled.profile.encoding == layout.encoding:
        read = Message("The file was read as {encoding}, as confirmed for an earlier file: {words}.", **said)
    else:
        read = Message("The file is not Unicode, and was read as {encoding}: {words}.", **said)
    return joined([read, Message("If accented letters look wrong, choose another encoding.")])


def _of_guessed_header(binding: Binding, layout: Layout, reading: Reading, recalled: Recalled) -> str | None:
    """Columns that were all chosen by position leave open whether their first row is a record."""
    by_position = reading.columns and None not in map(position_named, reading.columns)
    guessed = layout.header_row and reading.header_row is None and not recalled.holds
    if not (by_position and guessed) or header_scorer(binding.fields.values())(layout.headers):
        return None
    return Message(
        "Row {row} ({names}) was taken for the header, and not imported. "
        "If the file has no header, its header row is 0.",
        row=layout.header_row,
        names=listed([quoted(header) for header in layout.headers], 3),
    )


# Putting splits, joins, translations and filled-down columns into a mapping.

# Gives the column that a name stands for, or else asks, naming the option.
Finder = Callable[..., int | None]


class Shaper:
    def __init__(
        self, binding: Binding, mapping: ColumnMapping, find: Finder, questions: list[Question]
    ) -> None:
        self._fields, self._mapping, self._find, self._questions = binding.fields, mapping, find, questions

    def shape(self, own: Reading, chosen: dict[int, str], earlier: Reading) -> None:
        """`chosen` are the columns of `own`, by position."""
        for name, text in own.split.items():
            if (column := self._find(name, "split")) is not None:
                self._split(column, text, ())
        for name, text in own.join.items():
            if name in self._fields:
                self._join(name, text)
        for column, name in chosen.items():
            if name in self._mapping.sources and column not in self._mapping.sources[name]:
                self._ask_for_one(name, "map")
        decided = {*chosen, *(self._mapping.sources[name][0] for name in self._mapping.splits)}
        for name, text in earlier.split.items():
            if (column := self._find(name, "split")) is not None and column not in decided:
                self._split(column, text, own.fed)
        for name, text in earlier.join.items():
            if name not in own.fed:
                self._join(name, text)
        filled = {self._find(name, "fill_down") for name in (*own.fill_down, *earlier.fill_down)}
        self._mapping.filled_down = sorted(column for column in filled if column is not None)
        self._mapping.merge_value_options(own, earlier)
        for name in self._fields:
            if table := with_translations(earlier.translate.get(name, {}), own.translate.get(name, {})):
                self._mapping.translations[name] = table

    def _split(self, column: int, text: str, taken: Collection[str]) -> None:
        pattern = pattern_of(text).renamed(
            lambda name: name if name in self._fields and name not in taken else ""
        )
        for name in filter(None, pattern.names):
            if self._claim(name, [column], "split"):
                self._mapping.splits[name] = str(pattern)

    def _join(self, name: str, text: str) -> None:
        pattern = pattern_of(text)
        found = [column for each in pattern.names if (column := self._find(each, "join", name)) is not None]
        if len(found) == len(pattern.names) and self._claim(name, found, "join"):
            self._mapping.joins[name] = list(pattern.around)
            # In a number or a date, or between brackets, a gap that closed would change the meaning.
            if not (self._fields[name].is_text and not pattern.around[0] and not pattern.around[-1]):
                self._mapping.rigid.append(name)

    def _claim(self, name: str, columns: list[int], option: str) -> bool:
        if name in self._mapping.sources:
            self._ask_for_one(name, option)
            return False
        self._mapping.sources[name] = columns
        return True

    def _ask_for_one(self, name: str, option: str) -> None:
        said = Message(
            "{label} is filled in two ways, by a pattern and by another column. Keep one.",
            label=self._fields[name].label,
        )
        self._questions.append(Question(said, option, name))


# Working out a mapping from what people chose, what a profile holds and what the headers say.


class Mapper:
    """Works out one file's mapping, with its questions and notices."""

    def __init__(
        self, binding: Binding, layout: Layout, reading: Reading, recalled: Recalled, can_ask: bool
    ) -> None:
        self.binding = binding
        self.layout = layout
        self.headers = layout.headers
        self.reading = reading
        self.recalled = recalled
        self.can_ask = can_ask
        self.earlier = Earlier(binding, layout, reading, recalled, can_ask)
        self.mapping = ColumnMapping(profile=recalled.profile.name if recalled.holds else "")
        self.questions = list(self.earlier.questions)
        self.doubts = layout_doubts(layout, reading, recalled)
        self.notices: list[str] = []

    def map(self, mode: str) -> ColumnMapping:
        chosen = self._chosen_columns()
        shaper = Shaper(self.binding, self.mapping, self._column_named, self.questions)
        shaper.shape(self.reading, chosen, self.earlier.choices)
        if self.layout.written_by_us == "report":
            self.mapping.filled_down = []  # it holds the filled values, and the row above may be any
        if self.layout.written_by_us != "export":  # where it would be a stored text
            self.mapping.null = [*self.mapping.chosen_null, DATABASE_NULL]
        self._assign_columns(chosen)
        self._assign_fixed()
        self._choose_conventions()
        self._require_columns(mode)
        self._mention_the_rest()
        # A form names every column, so naming one there does not show that anybody knows of its values.
        named = set() if self.reading.complete else set(chosen)
        self.mapping.were_blank = sorted(set(self.earlier.blank) - self.mapping.used - named)
        if not self.doubts and self.reading.seen != place_of(self.layout):
            self.doubts = self._sheet_doubts() or self._header_doubts()
        self.notices = [
            *self.earlier.notices,
            *self.notices,
            *reading_notices(self.binding, self.layout, self.reading, self.recalled, mode),
        ]
        return self.mapping

    def _sheet_doubts(self) -> list[Question]:
        gained = self.recalled.profile.sheets_that_gained_rows(self.layout)
        if not gained or not self.recalled.holds or self.reading.sheet:
            return []
        said = counted(
            len(gained),
            "The sheet {names} was empty in earlier files, and now has rows. Which sheet should be read?",
            "The sheets {names} were empty in earlier files, and now have rows. Which sheet should be read?",
            names=listed([quoted(name) for name in gained], 10),
        )
        return [Question(said, "sheet")]

    def _header_doubts(self) -> list[Question]:
        """Ask about a header that nothing vouches for, since it may be a record that would be lost."""
        layout, fields, plain = self.layout, self.binding.fields, self.mapping.plain_columns
        if (
            not layout.header_guessed
            or layout.headerless
            or self.recalled.fit is not Fit.NONE
            or not (self.can_ask or self.mapping.sources)  # it stops for its columns anyway
            or any(position_named(name) is None for name in self.reading.named_columns)
            # A field's name above a column that goes elsewhere may be a value, as "Active" is.
            or any(header_scorer([fields[name]])(self.headers[at : at + 1]) for at, name in plain.items())
        ):
            return []
        for column, header in enumerate(self.headers):
            field = fields.get(plain.get(column, ""))
            problems = field.convert([header])[1].values() if field and header else ()
            if any(not problem.warning for problem in problems):
                return []  # it could not be imported as a record
        said = Message(
            "Row {row} ({names}) was taken for the header, which is a guess. "
            "Does it name the columns, or is it data?",
            row=layout.header_row,
            names=listed([quoted(header) for header in self.headers], 3),
        )
        return [Question(said, "header_row")]

    def _ask(self, message: str, option: str = "map", field: str = "") -> None:
        self.questions.append(Question(message, option, field))

    def _title(self, column: int) -> str:
        title = column_title(self.headers, column)
        return Message("'{text}'", text=title)

    def _column_named(self, name: str, option: str, field: str = "") -> int | None:
        found = columns_named(name, self.headers)
        if len(found) == 1:
            return found[0]
        if found:
            cause = Message("Several columns are called '{name}'.", name=name)
        else:
            cause = Message("No column is called '{name}'.", name=name)
        self._ask(joined([cause, Message("Name the column by its position, such as #3.")]), option, field)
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

    def _assign_columns(self, chosen: dict[int, str]) -> None:
        fields, shaped = self.binding.fields, set(self.mapping.sources)
        assigned = {column: IGNORED if name in shaped else name for column, name in chosen.items()}
        taken = self.reading.fed | shaped
        open_to_profile = {IGNORED, *(fields.keys() - taken)}
        for position, target in self.earlier.choices.columns.items():
            if target in open_to_profile:
                assigned.setdefault(int(position[1:]) - 1, target)
        free = {column: header for column, header in enumerate(self.headers) if column not in assigned}
        matches = match_columns(free, [each for name, each in fields.items() if name not in taken])
        contested = dict(matches.contested)
        for column, target in matches.exact.items():
            if rivals := [other for other, name in assigned.items() if name == target]:
                contested[target] = sorted([*rivals, column])
        assigned |= matches.exact
        for target, columns in contested.items():
            assigned = {column: name for column, name in assigned.items() if column not in columns}
            self._ask_between(columns, target)
        for name, each in fields.items():
            if columns := [column for column in sorted(assigned) if assigned[column] == name]:
                self.mapping.sources[name] = columns
                if len(columns) > 1 and not each.is_text:
                    self._ask(
                        Message("{label} takes one column: only text can be joined.", label=each.label),
                        field=name,
                    )
        self.mapping.ignored = sorted(column for column, name in assigned.items() if name == IGNORED)
        used, overruled = self.mapping.used, self.earlier.choices.columns
        self.mapping.suggested = {
            name: column
            for column, name in matches.suggested.items()
            if name not in self.mapping.sources and column not in used
        }
        self.mapping.unknown = [
            column
            for column in range(len(self.headers))
            if column not in used and column not in assigned and overruled.get(f"#{column + 1}") not in taken
        ]

    def _ask_between(self, columns: list[int], name: str) -> None:
        *first, last = map(self._title, columns)
        titles, label = joined([joined(first, ", "), last], " and "), self.binding.fields[name].label
        self._ask(
            Message("{titles} could each be {label}. Choose one.", titles=titles, label=label), field=name
        )

    def _assign_fixed(self) -> None:
        unfed = {name: each for name, each in self.binding.fields.items() if name not in self.mapping.sources}
        earlier = {name: text for name, text in self.earlier.choices.fixed.items() if name in unfed}
        standing = earlier if self.recalled.fit is Fit.ASKED_FOR else {}
        for name, text in (standing | self.reading.fixed).items():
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
        for name, text in earlier.items():
            if name not in self.mapping.fixed and not self.reading.confirmed:
                self.mapping.offered_fixed[name] = text
                said = Message(
                    "Last time, every row's {label} was set to '{text}'.", label=unfed[name].label, text=text
                )
                if self.can_ask:
                    self._ask(joined([said, Message("Confirm that, or change it.")]), "fixed", name)
                else:
                    self.notices.append(joined([said, Message("That was not repeated.")]))

    def _choose_conventions(self) -> None:
        self.mapping.remembered = dict(self.recalled.profile.conventions)
        for convention in ("date_order", "decimal"):
            choices: dict[str, str] = getattr(self.reading, convention)
            by_column = {self._column_named(name, convention): each for name, each in choices.items() if name}
            for name, columns in self.mapping.sources.items():
                option = by_column.get(columns[0], choices.get(EVERY_COLUMN))
                if option and self.binding.fields[name].convention == convention:
                    self.mapping.chosen[name] = option

    def _require_columns(self, mode: str) -> None:
        asked = {question.field for question in self.questions}
        binding, fed = self.binding, self.mapping.fed
        # A transform may fill any field that has a column in the table.
        key = [] if binding.resource.transform else binding.key
        lookups = [name for name in binding.relations if self._is_begun(name)]
        together = {part for name in lookups for part in binding.parts_of(name)}
        for name, each in binding.fields.items():
            may_be_derived = binding.resource.transform and name not in binding.beside
            required = each.required and (mode == "create" or name in key) and not may_be_derived
            if (required or name in together) and name not in fed and name not in asked:
                named = (
                    each.label
                    if fold(each.label) == fold(name)
                    else Message("{label} ({name})", label=each.label, name=name)
                )
                said = Message(
                    "{label} is required, and no column of the file is matched to it.", label=named
                )
                self._ask(said, field=name)
        wanted = key or list(binding.fields)
        if not self.questions and self.mapping.sources.keys().isdisjoint(wanted):
            labels = joined((binding.fields[name].label for name in wanted), ", ")
            self._ask(Message("No column of the file is matched to any of: {labels}.", labels=labels))

    def _is_begun(self, lookup: str) -> bool:
        """Whether the file has a column that means nothing without all of this lookup's."""
        parent, names = self.binding.parent, self.binding.parts_of(lookup)
        if parent and parent.lookup == lookup:
            names = list(parent.binding.fields)
        return not set(names).isdisjoint(self.mapping.fed)

    def _mention_the_rest(self) -> None:
        used = self.mapping.used
        unused = [column for column in range(len(self.headers)) if column not in used]
        self.earlier.mention_ignored(unused)
        for name, column in self.mapping.suggested.items():
            said = {"title": self._title(column), "label": self.binding.fields[name].label}
            if self.can_ask and not self.reading.confirmed:
                self._ask(
                    Message("Is {title} the {label} column? Confirm it, or change it.", **said), field=name
                )
            else:
                self.notices.append(Message("{title} looks like {label}, but was not used for it.", **said))
        if unused:
            self.notices.append(
                counted(
                    len(unused),
                    "Ignored column: {titles}.",
                    "Ignored columns: {titles}.",
                    titles=listed(list(map(self._title, unused)), 20),
                )
            )
