"""Preview the top of a file under some options, for the Columns page. A preview stores nothing."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from importer.errors import Refused
from importer.fields.conventional import CONVENTION_OPTIONS
from importer.formats import Layout, Table, Unreadable
from importer.formats.cells import Row, text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import cells_for, field_for, split_problems
from importer.mapping.mapper import Mapper
from importer.mapping.opening import TableOpener, effective_mode, pin_named_profile, stored_file
from importer.mapping.option_parsing import check_upload_options
from importer.mapping.options import UNUSED, ColumnMapping, Question, UploadOptions, table_location
from importer.mapping.rule_preview import RulePreview
from importer.pipeline.column_evidence import ColumnEvidence
from importer.pipeline.convert import blocking_unless_kept
from importer.pipeline.fill_down import FillDown
from importer.privacy.viewing import check_may_read_again
from importer.profiles.matching import ProfileMatch
from importer.resources.binding import Binding
from importer.services import Services
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload

SAMPLE_ROWS = 200
SHOWN_VALUES = 3
# A row rule is shown on more rows, because the value that flags a row may be rare.
_RULE_SAMPLE_ROWS, _RULE_SAMPLE_CELLS = 5000, 100_000
# The grid of first rows has at least this many, with some below the header and a limited number above it.
_GRID_ROWS, _ROWS_BELOW_HEADER, _ROWS_ABOVE_HEADER = 6, 3, 20
_GRID_COLUMNS = 50
# The attributes of a mapping that decide the values which a file gives.
_VALUE_DECIDING_ATTRIBUTES = (
    "sources",
    "fixed",
    "splits",
    "joins",
    "translations",
    "filled_down",
    "only",
    "remove_when",
    "unpivot_fields",
    "chosen_null",
    "keep",
    "chosen",
    "two_digit_years",
    "source",
    "profile",
)


@dataclass
class ColumnsPreview:
    """Everything that the Columns page shows about a file under some options."""

    reading: UploadOptions
    layout: Layout | None  # None if the file cannot be read this way; `questions` says why
    sheets: list[str]
    questions: list[Question]
    # The questions that do not block confirming: confirming answers them, or the rest of the file may.
    non_blocking_questions: list[Question] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    mapping: ColumnMapping = field(default_factory=ColumnMapping)
    profile_match: ProfileMatch = field(default_factory=ProfileMatch)
    notices: list[str] = field(default_factory=list)  # about the profile
    # By field: (formatted value, True) or (problem's message, False) for each sample cell.
    values: dict[str, list[tuple[str, bool]]] = field(default_factory=dict)
    proposed: list[str] = field(default_factory=list)  # fields filled in for the person to confirm
    first_rows: list[tuple[int, list[str]]] = field(default_factory=list)  # with the header and titles
    seen_filled: list[int] = field(default_factory=list)  # once-blank columns with a value among `rows`
    rules: RulePreview | None = None

    @property
    def imported_rows(self) -> list[Row]:
        """Return the first rows that the row rules let through, unpivoted."""
        return self.rules.imported[:SAMPLE_ROWS] if self.rules and self.mapping.has_row_rules else self.rows

    @property
    def width(self) -> int:
        """Count the columns, including any past the header's end, so that those can be mapped or ignored."""
        return max([len(self.layout.headers) if self.layout else 0, *(len(cells) for _, cells in self.rows)])


def preview_with_suggestions(services: Services, upload: Upload, reading: UploadOptions) -> ColumnsPreview:
    """Build a preview with the near matches and the profile's fixed values filled in, for confirming."""
    result = preview(services, upload, reading)
    suggested, offered = result.mapping.suggested, result.mapping.offered_fixed
    if reading.confirmed or not (suggested or offered):
        return result
    columns = {f"#{column + 1}": name for name, column in suggested.items()}
    fixed = {name: text for name, text in offered.items() if name not in suggested}
    result = preview(
        services, upload, replace(reading, columns=reading.columns | columns, fixed=reading.fixed | fixed)
    )
    result.proposed = [*suggested, *fixed]
    return result


def confirmed_options(shown: ColumnsPreview) -> UploadOptions:
    """Return the options that a person has agreed to, tied to the layout and the profile that they saw.

    Raise Refused if a question must be answered first.
    """
    if unanswered := [
        question for question in shown.questions if question not in shown.non_blocking_questions
    ]:
        raise Refused(Message("One thing first. {question}", question=unanswered[0].message))
    seen = table_location(shown.layout) if shown.layout else None
    return replace(
        shown.reading,
        confirmed=True,
        pinned=shown.profile_match.pinned_copy,
        seen=seen,
        seen_filled=shown.seen_filled,
    )


def changes_nothing(upload: Upload, shown: ColumnsPreview) -> bool:
    """Say whether the upload is in Review, and these choices would give it the very same values."""
    new, staged = shown.mapping, upload.mapping
    ignored_differently = set(new.ignored) ^ set(staged.ignored)
    return (
        upload.status == "staged"
        and shown.reading.layout_options == upload.reading.layout_options
        and shown.reading.profile == upload.reading.profile
        and all(getattr(new, name) == getattr(staged, name) for name in _VALUE_DECIDING_ATTRIBUTES)
        # Past the header, ignoring a column makes rows valid.
        and all(column < len(upload.headers) for column in ignored_differently)
    )


def _with_staged_profile_and_layout(
    services: Services, upload: Upload, reading: UploadOptions
) -> UploadOptions:
    """Keep the staged upload's profile and table location, unless the new options change them.

    So what nobody has changed stays as it was staged, even if the profiles have changed since.
    """
    staged, layout = upload.reading, upload.layout
    same_profile = reading.profile == staged.profile
    same_parsing = same_profile and reading.layout_options == staged.layout_options
    seen = table_location(layout) if layout and upload.last_row else staged.seen
    pinned = staged.pinned if same_parsing or (same_profile and staged.profile) else None
    reading = replace(reading, pinned=pinned, seen=seen if same_parsing else None)
    return pin_named_profile(services, upload.resource, upload.actor, reading)


def preview(
    services: Services, upload: Upload, reading: UploadOptions, *, for_rules: bool = False
) -> ColumnsPreview:
    """Read the first rows of the upload's file under these options, map them, and convert a few values.

    `for_rules` says that a person is writing a row rule, and needs the values to choose from.
    """
    check_may_read_again(services, upload)
    binding = services.binding_for_upload(upload)
    check_upload_options(binding, reading)
    reading = _with_staged_profile_and_layout(services, upload, reading)
    try:
        with TableOpener.for_upload(services, upload, reading).open(stored_file(services, upload)) as (
            table,
            profile_match,
        ):
            layout, (rows, faults) = table.layout, _sample(table)
            first_rows = _first_rows(table, rows)
            has_rules = for_rules or reading.rule_columns or profile_match.profile.rule_columns
            further, is_whole_file = _rule_sample(table, rows) if has_rules and not faults else (rows, False)
    except Unreadable as error:
        return ColumnsPreview(reading, None, error.sheets, [Question(str(error), error.option or "file")])
    mapper = Mapper(binding, layout, reading, profile_match, can_ask=True)
    mapping, doubts = mapper.map(effective_mode(upload, binding, profile_match)), mapper.layout_questions
    FillDown(layout, mapping.filled_down, {}).fill([cells for _, cells in further])
    shown = ColumnsPreview(
        reading,
        layout,
        layout.sheets,
        faults + doubts + mapper.questions,
        doubts,
        rows,
        mapping,
        profile_match,
    )
    shown.rules = RulePreview(mapping, further, is_whole_file)
    shown.notices, shown.first_rows = mapper.profile_defaults.notices, first_rows
    if (
        not faults and reading.layout_options == upload.reading.layout_options
    ):  # a fault further down than a preview reads
        shown.questions += [
            question
            for question in upload.questions
            if question.option in ("encoding", "quotes", "hidden_rows")
        ]
    _decide_conventions(services, upload, shown)
    _add_sample_values(binding, upload, shown)
    return shown


def _add_sample_values(binding: Binding, upload: Upload, shown: ColumnsPreview) -> None:
    """Convert the first few filled cells of each field, and add the values or problems to the preview."""
    mapping, lines = shown.mapping, [cells for _, cells in shown.imported_rows]
    previewed = replace(upload, mapping=mapping)
    for name in mapping.filled_fields:
        reader = field_for(previewed, binding.fields[name], mapping.conventions.get(name))
        filled = [cell for cell in cells_for(mapping, name, lines) if text_of(cell).strip()]
        values, problems = reader.convert(filled[:SHOWN_VALUES])
        blocking = {
            index: problem.message
            for index, problem in problems.items()
            if not (problem.warning and blocking_unless_kept(previewed, problem._replace(field=name)).warning)
        }
        shown.values[name] = [
            (blocking[index], False) if index in blocking else (reader.format(value), True)
            for index, value in enumerate(values)
        ]
    for _, problem in split_problems(mapping, lines, binding.key):
        if not problem.warning and all(is_good for _, is_good in shown.values[problem.field]):
            shown.values[problem.field].append((problem.message, False))


def _sample(table: Table) -> tuple[list[Row], list[Question]]:
    """Read the first data rows. A fault among them becomes a question, so that the file is still shown."""
    rows: list[Row] = []
    try:
        rows.extend(islice(table.rows, SAMPLE_ROWS))
    except Unreadable as error:
        return rows, [Question(str(error), error.option or "file")]
    return rows, []


def _rule_sample(table: Table, first: list[Row]) -> tuple[list[Row], bool]:
    """Read on from the first rows. Return all the rows read, and whether they are the whole file."""
    rows, most = list(first), min(_RULE_SAMPLE_ROWS, _RULE_SAMPLE_CELLS // max(1, len(table.layout.headers)))
    with suppress(Unreadable):  # staging will ask about it
        rows.extend(islice(table.rows, max(0, most - len(rows))))
        return rows, next(table.rows, None) is None
    return rows, False


def _first_rows(table: Table, data: list[Row]) -> list[tuple[int, list[str]]]:
    """Return the numbers and texts of the rows at the top of the file, down to a few below its header."""
    layout = table.layout
    rows = [row for row in table.top if row[0] or not layout.headerless]
    if layout.format == "json":  # its `top` has the keys, and no values
        rows = [rows[0], *data]
    data_start = sum(number <= layout.header_row for number, _ in rows)
    shown = rows[
        max(0, data_start - 1 - _ROWS_ABOVE_HEADER) : max(_GRID_ROWS, data_start + _ROWS_BELOW_HEADER)
    ]
    return [(number, list(map(text_of, cells[:_GRID_COLUMNS]))) for number, cells in shown]


def _decide_conventions(services: Services, upload: Upload, shown: ColumnsPreview) -> None:
    """Decide each field's date order or decimal mark, and add the questions about whole columns.

    What staging learnt from a whole column outranks what the sample rows show.
    """
    mapping, staged = shown.mapping, upload.mapping
    evidence = ColumnEvidence(
        UploadContext(services, replace(upload, layout=shown.layout, mapping=mapping, reading=shown.reading)),
        {},
    )
    mapping.conventions = evidence.add(
        [mapping.file_row(number) for number, _ in shown.imported_rows],
        [cells for _, cells in shown.imported_rows],
    )
    same_file = upload.last_row and shown.layout and upload.layout and _same_rows(shown.layout, upload.layout)
    same_file = same_file and (mapping.only, mapping.remove_when) == (staged.only, staged.remove_when)
    already_decided = {
        name
        for name, columns in mapping.sources.items()
        if same_file and staged.sources.get(name) == columns and name not in staged.chosen | mapping.chosen
    }
    mapping.conventions |= {
        name: convention for name, convention in staged.conventions.items() if name in already_decided
    }
    asked = [
        question
        for question in upload.questions
        if question.field in already_decided and question.option in CONVENTION_OPTIONS
    ]
    if not mapping.two_digit_years:
        asked += [
            question
            for question in upload.questions
            if question.field in already_decided and question.option == "two_digit_years"
        ]
    guessed = [question for question in evidence.questions if question.field not in already_decided]
    unused = _unused_column_questions(upload, shown, evidence)
    if unused or shown.reading.confirmed:
        guessed = [question for question in guessed if question.option != UNUSED]
    shown.seen_filled = sorted(set(mapping.were_blank) - set(evidence.blank_columns))
    shown.questions = shown.questions + asked + unused + guessed
    shown.non_blocking_questions = shown.non_blocking_questions + unused
    if len(shown.rows) == SAMPLE_ROWS:
        shown.non_blocking_questions = shown.non_blocking_questions + guessed


def _unused_column_questions(
    upload: Upload, shown: ColumnsPreview, evidence: ColumnEvidence
) -> list[Question]:
    """Return staging's question about unused columns, if it is still open and says more than the sample."""
    asked = [question for question in upload.questions if question.option == UNUSED]
    blank_in_sample = set(shown.mapping.were_blank).intersection(evidence.blank_columns)
    if any(blank_in_sample.intersection(question.columns) for question in asked):
        return asked
    is_open = not shown.reading.confirmed and shown.mapping.unknown == upload.mapping.unknown
    return asked if is_open and not evidence.unused_column_questions else []


def _same_rows(first: Layout, second: Layout) -> bool:
    return all(getattr(first, name) == getattr(second, name) for name in ("sheet", "header_row", "headers"))
