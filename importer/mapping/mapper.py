"""Map a file's columns to fields, from the upload's options, then a profile, then the headers."""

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
    UploadOptions,
    column_title,
    column_used_twice_message,
    columns_named,
    filled_twice_message,
    position_named,
    table_location,
)
from importer.mapping.rule_mapper import RuleMapper
from importer.mapping.transforms import merge_translations, parse_pattern
from importer.profiles.matching import Fit, ProfileDefaults, ProfileMatch
from importer.resources.binding import Binding
from importer.resources.resource import MODE_NAMES
from importer.source_ids.declaration import SOURCE_ID
from importer.text import fold, list_names, quoted

# `Mapper._column_named`: returns the column that a name stands for, or adds a question and returns None.
_ColumnFinder = Callable[..., int | None]


class Mapper:
    """Works out one file's mapping, with its questions and notices.

    `can_ask` says whether a person will see the Columns page. After `map`, `layout_questions` has the
    questions about where the table is, and `questions` has those about its columns.
    """

    def __init__(
        self,
        binding: Binding,
        layout: Layout,
        reading: UploadOptions,
        profile_match: ProfileMatch,
        can_ask: bool,
    ) -> None:
        self.binding = binding
        self.layout = layout
        self.headers = layout.headers
        self.reading = reading
        self.profile_match = profile_match
        self.can_ask = can_ask
        self.profile_defaults = ProfileDefaults(binding, layout, reading, profile_match, can_ask)
        self.mapping = ColumnMapping(profile=profile_match.profile.name if profile_match.applies else "")
        self.mapping.linked = [name for name, field in binding.fields.items() if field.reads_links]
        self.questions = list(self.profile_defaults.questions)
        self.layout_questions = _layout_questions(layout, reading, profile_match)
        self.notices: list[str] = []

    def map(self, mode: str) -> ColumnMapping:
        """Build the mapping for an import in this mode. Call it once."""
        chosen = self._chosen_columns()
        transform_mapper = _TransformMapper(self.binding, self.mapping, self._column_named, self.questions)
        transform_mapper.add_transforms(self.reading, chosen, self.profile_defaults.choices)
        rule_mapper = RuleMapper(self.binding, self.headers, self.mapping, self._column_named, self.questions)
        rule_mapper.add_rules(self.reading, self.profile_defaults.choices)
        chosen |= dict.fromkeys(self.mapping.unpivoted, IGNORED)
        if self.layout.written_by_us == "report":
            self.mapping.filled_down = []  # a report has the filled values, and other rows above them
        if self.layout.written_by_us != "export":  # in an export, \N is a text that a record holds
            self.mapping.null = [*self.mapping.chosen_null, DATABASE_NULL]
        if self.layout.source:
            self.mapping.source = self.reading.source or self.layout.source
        self._assign_columns(chosen)
        rule_mapper.refuse_sensitive_columns()
        self._assign_fixed()
        self.questions += self.profile_defaults.masked_value_questions(self.mapping)
        self._choose_conventions()
        self._require_columns(mode)
        self._report_unused_columns()
        # The form names every column, so a choice there does not show that anybody has seen its values.
        named = set() if self.reading.complete else set(chosen)
        self.mapping.were_blank = sorted(set(self.profile_defaults.blank) - self.mapping.used_columns - named)
        if not self.layout_questions and self.reading.seen != table_location(self.layout):
            self.layout_questions = self._sheet_questions() or self._header_questions()
        self.notices = [
            *self.profile_defaults.notices,
            *self.notices,
            *_file_notices(self.binding, self.layout, self.reading, self.profile_match, mode),
        ]
        return self.mapping

    def _sheet_questions(self) -> list[Question]:
        gained = self.profile_match.profile.sheets_that_gained_rows(self.layout)
        if not gained or not self.profile_match.applies or self.reading.sheet:
            return []
        message = counted(
            len(gained),
            "The sheet {names} was empty in earlier files, and now has rows. Which sheet should be read?",
            "The sheets {names} were empty in earlier files, and now have rows. Which sheet should be read?",
            names=list_names([quoted(name) for name in gained], 10),
        )
        return [Question(message, "sheet")]

    def _header_questions(self) -> list[Question]:
        """Ask about a guessed header that nothing confirms, since it may be a record that would be lost."""
        layout, fields, plain = self.layout, self.binding.fields, self.mapping.plain_columns
        if (
            not layout.header_guessed
            or layout.headerless
            or self.profile_match.fit is not Fit.NONE
            or not (self.can_ask or self.mapping.sources)  # the upload stops for its columns anyway
            or any(position_named(name) is None for name in self.reading.named_columns)
            # A field's name above a column that goes elsewhere may be a value, as "Active" is.
            or any(
                header_scorer([fields[name]])(self.headers[index : index + 1])
                for index, name in plain.items()
            )
        ):
            return []
        for column, header in enumerate(self.headers):
            field = fields.get(plain.get(column, ""))
            problems = field.convert([header])[1].values() if field and header else ()
            if any(not problem.warning for problem in problems):
                return []  # the row is not a valid record, so it is the header
        message = Message(
            "Row {row} ({names}) was taken for the header, which is a guess. "
            "Does it name the columns, or is it data?",
            row=layout.header_row,
            names=list_names([quoted(header) for header in self.headers], 3),
        )
        return [Question(message, "header_row")]

    def _ask(self, message: str, option: str = "map", field: str = "") -> None:
        self.questions.append(Question(message, option, field))

    def _title(self, column: int) -> str:
        title = column_title(self.headers, column)
        return Message("'{text}'", text=title)

    def _column_named(self, name: str, option: str, field: str = "") -> int | None:
        """Return the column that a name stands for. If there is not exactly one, ask and return None."""
        columns = columns_named(name, self.headers)
        if len(columns) == 1:
            return columns[0]
        if columns:
            cause = Message("Several columns are called '{name}'.", name=name)
        else:
            cause = Message("No column is called '{name}'.", name=name)
        self._ask(joined([cause, Message("Name the column by its position, such as #3.")]), option, field)
        return None

    def _chosen_columns(self) -> dict[int, str]:
        """Return the fields that the upload's options choose, by column index."""
        chosen: dict[int, str] = {}
        for name, target in self.reading.columns.items():
            column = self._column_named(name, "map")
            if column is not None and chosen.setdefault(column, target) != target:
                self._ask(
                    column_used_twice_message(column_title(self.headers, column), chosen[column], target),
                    field=target,
                )
        return chosen

    def _assign_columns(self, chosen: dict[int, str]) -> None:
        """Assign the columns that need no pattern: the upload's choices, the profile's, then by header."""
        fields, transformed = self.binding.fields, set(self.mapping.sources)
        for name in chosen.values():
            if name in self.mapping.unpivot_fields:
                self._ask(filled_twice_message(fields[name].label), field=name)
        assigned = {column: IGNORED if name in transformed else name for column, name in chosen.items()}
        taken = self.reading.filled_fields | transformed
        open_to_profile = {IGNORED, *(fields.keys() - taken)}
        for position, target in self.profile_defaults.choices.columns.items():
            if target in open_to_profile:
                assigned.setdefault(int(position[1:]) - 1, target)
        unassigned = {column: header for column, header in enumerate(self.headers) if column not in assigned}
        matches = match_columns(unassigned, [field for name, field in fields.items() if name not in taken])
        contested = dict(matches.contested)
        for column, target in matches.exact.items():
            if rivals := [other for other, name in assigned.items() if name == target]:
                contested[target] = sorted([*rivals, column])
        assigned |= matches.exact
        for target, columns in contested.items():
            assigned = {column: name for column, name in assigned.items() if column not in columns}
            self._ask_between(columns, target)
        for name, field in fields.items():
            if columns := [column for column in sorted(assigned) if assigned[column] == name]:
                self.mapping.sources[name] = columns
                if len(columns) > 1 and not field.is_text:
                    self._ask(
                        Message("{label} takes one column: only text can be joined.", label=field.label),
                        field=name,
                    )
        self.mapping.ignored = sorted(column for column, name in assigned.items() if name == IGNORED)
        used, profile_columns = self.mapping.used_columns, self.profile_defaults.choices.columns
        self.mapping.suggested = {
            name: column
            for column, name in matches.suggested.items()
            if name not in self.mapping.sources and column not in used
        }
        self.mapping.unknown = [
            column
            for column in range(len(self.headers))
            if column not in used
            and column not in assigned
            and profile_columns.get(f"#{column + 1}") not in taken
        ]

    def _ask_between(self, columns: list[int], name: str) -> None:
        *first, last = map(self._title, columns)
        titles, label = joined([joined(first, ", "), last], " and "), self.binding.fields[name].label
        self._ask(
            Message("{titles} could each be {label}. Choose one.", titles=titles, label=label), field=name
        )

    def _assign_fixed(self) -> None:
        """Assign the fixed values. A profile's are reused unasked only if it was asked for by name."""
        without_column = {
            name: field for name, field in self.binding.fields.items() if name not in self.mapping.sources
        }
        saved = {
            name: text for name, text in self.profile_defaults.choices.fixed.items() if name in without_column
        }
        reused = saved if self.profile_match.fit is Fit.ASKED_FOR else {}
        for name, text in (reused | self.reading.fixed).items():
            if name not in self.binding.fields:
                continue
            label = self.binding.fields[name].label
            if name not in without_column:
                self._ask(
                    Message("{label} has both a column and a fixed value. Keep one.", label=label),
                    "fixed",
                    name,
                )
                continue
            self.mapping.fixed[name] = text
            for problem in without_column[name].convert([text])[1].values():
                if not problem.warning:
                    message = Message(
                        "The fixed value for {label}: {problem}", label=label, problem=problem.message
                    )
                    self._ask(message, "fixed", name)
        for name, text in saved.items():
            if name not in self.mapping.fixed and not self.reading.confirmed:
                self.mapping.offered_fixed[name] = text
                message = Message(
                    "Last time, every row's {label} was set to '{text}'.",
                    label=without_column[name].label,
                    text=text,
                )
                if self.can_ask:
                    self._ask(joined([message, Message("Confirm that, or change it.")]), "fixed", name)
                else:
                    self.notices.append(joined([message, Message("That was not repeated.")]))

    def _choose_conventions(self) -> None:
        """Record the date orders and decimal marks that were chosen or that the profile remembers."""
        self.mapping.remembered = dict(self.profile_match.profile.conventions)
        for convention in ("date_order", "decimal"):
            choices: dict[str, str] = getattr(self.reading, convention)
            by_column = {
                self._column_named(name, convention): option for name, option in choices.items() if name
            }
            for name, columns in self.mapping.sources.items():
                own = columns if name in self.mapping.unpivot_fields else columns[:1]
                option = next(filter(None, map(by_column.get, own)), choices.get(EVERY_COLUMN))
                if option and self.binding.fields[name].convention == convention:
                    self.mapping.chosen[name] = option

    def _require_columns(self, mode: str) -> None:
        """Ask about each required field that nothing fills, and about a file that matches nothing."""
        asked = {question.field for question in self.questions}
        binding, filled = self.binding, self.mapping.filled_fields
        # A transform may fill any field that has a column in the table.
        key = [] if binding.resource.transform else binding.key
        if binding.resource.source_id and (SOURCE_ID in filled or not binding.key):
            key = [SOURCE_ID]
        lookups = [name for name in binding.relations if self._is_partly_mapped(name)]
        lookup_parts = {part for name in lookups for part in binding.file_fields_of(name)}
        for name, field in binding.fields.items():
            may_be_derived = binding.resource.transform and name not in binding.not_stored
            required = field.required and (mode == "create" or name in key) and not may_be_derived
            if (required or name in lookup_parts) and name not in filled and name not in asked:
                title = (
                    field.label
                    if fold(field.label) == fold(name)
                    else Message("{label} ({name})", label=field.label, name=name)
                )
                message = Message(
                    "{label} is required, and no column of the file is matched to it.", label=title
                )
                self._ask(message, field=name)
        wanted = key or list(binding.fields)
        if not self.questions and self.mapping.sources.keys().isdisjoint(wanted):
            labels = joined((binding.fields[name].label for name in wanted), ", ")
            self._ask(Message("No column of the file is matched to any of: {labels}.", labels=labels))

    def _is_partly_mapped(self, lookup: str) -> bool:
        """Say whether the file fills a field that is meaningless without all of this lookup's columns."""
        parent, names = self.binding.parent, self.binding.file_fields_of(lookup)
        if parent and parent.lookup == lookup:
            names = list(parent.binding.fields)
        return not set(names).isdisjoint(self.mapping.filled_fields)

    def _report_unused_columns(self) -> None:
        """Ask about near matches, or mention them, and list the ignored columns in a notice."""
        used = self.mapping.used_columns
        unused = [column for column in range(len(self.headers)) if column not in used]
        self.profile_defaults.mention_ignored(unused)
        for name, column in self.mapping.suggested.items():
            details = {"title": self._title(column), "label": self.binding.fields[name].label}
            if self.can_ask and not self.reading.confirmed:
                self._ask(
                    Message("Is {title} the {label} column? Confirm it, or change it.", **details), field=name
                )
            else:
                self.notices.append(
                    Message("{title} looks like {label}, but was not used for it.", **details)
                )
        if unused:
            self.notices.append(
                counted(
                    len(unused),
                    "Ignored column: {titles}.",
                    "Ignored columns: {titles}.",
                    titles=list_names(list(map(self._title, unused)), 20),
                )
            )


class _TransformMapper:
    """Adds splits, joins, translations, filled-down columns and the value options to a mapping."""

    def __init__(
        self, binding: Binding, mapping: ColumnMapping, find: _ColumnFinder, questions: list[Question]
    ) -> None:
        self._fields, self._mapping, self._find_column, self._questions = (
            binding.fields,
            mapping,
            find,
            questions,
        )

    def add_transforms(self, own: UploadOptions, chosen: dict[int, str], defaults: UploadOptions) -> None:
        """Add the upload's `own` transforms, then those of the profile's `defaults` that do not conflict.

        `chosen` is `own.columns`, keyed by column index.
        """
        for name, text in own.split.items():
            if (column := self._find_column(name, "split")) is not None:
                self._split(column, text, ())
        for name, text in own.join.items():
            if name in self._fields:
                self._join(name, text)
        for column, name in chosen.items():
            if name in self._mapping.sources and column not in self._mapping.sources[name]:
                self._ask_for_one(name, "map")
        decided = {*chosen, *(self._mapping.sources[name][0] for name in self._mapping.splits)}
        for name, text in defaults.split.items():
            if (column := self._find_column(name, "split")) is not None and column not in decided:
                self._split(column, text, own.filled_fields)
        for name, text in defaults.join.items():
            if name not in own.filled_fields:
                self._join(name, text)
        filled = {self._find_column(name, "fill_down") for name in (*own.fill_down, *defaults.fill_down)}
        self._mapping.filled_down = sorted(column for column in filled if column is not None)
        self._mapping.merge_value_options(own, defaults)
        for name in self._fields:
            if table := merge_translations(defaults.translate.get(name, {}), own.translate.get(name, {})):
                self._mapping.translations[name] = table

    def _split(self, column: int, text: str, taken: Collection[str]) -> None:
        """Map a column to the fields of a split pattern, except unknown fields and those that are `taken`."""
        pattern = parse_pattern(text).renamed(
            lambda name: name if name in self._fields and name not in taken else ""
        )
        for name in filter(None, pattern.names):
            if self._claim(name, [column], "split"):
                self._mapping.splits[name] = str(pattern)

    def _join(self, name: str, text: str) -> None:
        pattern = parse_pattern(text)
        columns = [
            column for part in pattern.names if (column := self._find_column(part, "join", name)) is not None
        ]
        if len(columns) == len(pattern.names) and self._claim(name, columns, "join"):
            self._mapping.joins[name] = list(pattern.around)
            # In a number or a date, or between brackets, dropping a separator would change the meaning.
            if not (self._fields[name].is_text and not pattern.around[0] and not pattern.around[-1]):
                self._mapping.rigid.append(name)

    def _claim(self, name: str, columns: list[int], option: str) -> bool:
        """Give a field these columns and return True, or ask a question if it has columns already."""
        if name in self._mapping.sources:
            self._ask_for_one(name, option)
            return False
        self._mapping.sources[name] = columns
        return True

    def _ask_for_one(self, name: str, option: str) -> None:
        self._questions.append(Question(filled_twice_message(self._fields[name].label), option, name))


def _layout_questions(layout: Layout, reading: UploadOptions, profile_match: ProfileMatch) -> list[Question]:
    """Return the question about the sheet, the header row or the delimiter, if there is any."""
    profile = profile_match.profile
    if reading.seen == table_location(layout):
        return []
    if layout.doubt:
        return [Question(layout.doubt, layout.doubt_option or "map")]
    if profile_match.applies and not reading.sheet and profile.rejected_sheet(layout.sheet):
        message = Message(
            "The profile {name} reads the sheet {usual}, and not {sheet}, where this file has its rows. "
            "Choose a sheet.",
            name=quoted(profile.name),
            usual=quoted(profile.sheet or ""),
            sheet=quoted(layout.sheet or ""),
        )
        return [Question(message, "sheet")]
    return []


def _file_notices(
    binding: Binding, layout: Layout, reading: UploadOptions, profile_match: ProfileMatch, mode: str
) -> list[str]:
    """Return the notices about the mode, the encoding and the header row."""
    notices = (
        _mode_notice(profile_match, mode),
        _encoding_notice(layout, reading, profile_match),
        _guessed_header_notice(binding, layout, reading, profile_match),
    )
    return [notice for notice in notices if notice]


def _mode_notice(profile_match: ProfileMatch, mode: str) -> str | None:
    usual = profile_match.profile.mode
    if not profile_match.applies or usual is None or usual == mode:
        return None
    return Message(
        "The profile was saved with the mode {usual}, and this upload's is {mode}.",
        usual=MODE_NAMES.get(usual, usual),
        mode=MODE_NAMES.get(mode, mode),
    )


def _encoding_notice(layout: Layout, reading: UploadOptions, profile_match: ProfileMatch) -> str | None:
    if reading.encoding or not (layout.encoding and layout.accented):
        return None
    details = {"encoding": encoding_name(layout.encoding), "words": ", ".join(layout.accented)}
    if profile_match.applies and profile_match.profile.encoding == layout.encoding:
        message = Message(
            "The file was read as {encoding}, as confirmed for an earlier file: {words}.", **details
        )
    else:
        message = Message("The file is not Unicode, and was read as {encoding}: {words}.", **details)
    return joined([message, Message("If accented letters look wrong, choose another encoding.")])


def _guessed_header_notice(
    binding: Binding, layout: Layout, reading: UploadOptions, profile_match: ProfileMatch
) -> str | None:
    """Say which row was taken for the header, if all columns were chosen by position.

    Positions alone do not show whether the first row is a header or a record.
    """
    by_position = reading.columns and None not in map(position_named, reading.columns)
    guessed = layout.header_row and reading.header_row is None and not profile_match.applies
    was_confirmed = reading.seen == table_location(layout)  # on the Columns page
    if (
        was_confirmed
        or not (by_position and guessed)
        or header_scorer(binding.fields.values())(layout.headers)
    ):
        return None
    return Message(
        "Row {row} ({names}) was taken for the header, and not imported. "
        "If the file has no header, its header row is 0.",
        row=layout.header_row,
        names=list_names([quoted(header) for header in layout.headers], 3),
    )
