"""Describe in sentences what a profile does."""

from collections.abc import Iterator

from importer.fields.problems import DOUBTS, parse_keep_option
from importer.formats.layout import delimiter_name, encoding_name
from importer.i18n.messages import Message, counted, joined
from importer.mapping.conventions import CONVENTION_PHRASES
from importer.mapping.options import IGNORED
from importer.mapping.row_rules import describe_conditions
from importer.mapping.transforms import parse_pattern
from importer.profiles.profile import Profile
from importer.resources.binding import Binding
from importer.resources.resource import MODE_NAMES
from importer.text import list_names, quoted

_MOST_LISTED = 20
_QUOTES = {
    "double": Message("double quotes"),
    "single": Message("single quotes"),
    "backslash": Message("double quotes, escaped by a backslash"),
    "none": Message("quotes as part of the text"),
}
_HIDDEN_ROWS = {"skip": Message("Skips hidden rows."), "keep": Message("Imports hidden rows too.")}
_YEARS = {
    "past": Message("Reads two-digit years as past years."),
    "future": Message("Reads two-digit years as future years."),
}


def describe_profile(binding: Binding, profile: Profile) -> list[str]:
    """Return a sentence for each thing that the profile does to a file."""
    if binding.parts:
        return [
            *(
                Message("Reads {part} from '{sheet}'.", part=part, sheet=sheet)
                for part, sheet in profile.part_sheets.items()
            ),
            *(Message("{part} is skipped.", part=part) for part in profile.skip_part),
            Message("Each part's columns are in that part's own profile of this name."),
        ]
    profile = profile.limited_to_fields(binding.fields)
    labels = {name: field.label for name, field in binding.fields.items()}
    sentences = [
        describe_layout_options(profile),
        *_describe_columns(profile, labels),
        *_describe_transforms(profile, labels),
        *_describe_row_rules(profile, labels),
    ]
    sentences.append(_YEARS.get(profile.two_digit_years or "", ""))
    if profile.source:
        sentences.append(Message("Takes its ids to be those of {source}.", source=quoted(profile.source)))
    for name, doubt in map(parse_keep_option, profile.keep):
        if name:
            sentences.append(Message("Keeps in {label}: {doubt}.", label=labels[name], doubt=DOUBTS[doubt]))
        else:
            sentences.append(Message("Keeps in every field: {doubt}.", doubt=DOUBTS[doubt]))
    for name, option in profile.conventions.items():
        if option and name in labels:
            sentences.append(
                Message(
                    "Reads {label} {way}, unless the file shows otherwise.",
                    label=labels[name],
                    way=CONVENTION_PHRASES[option],
                )
            )
    if remembered := len(profile.near_duplicates):
        sentences.append(
            counted(
                remembered,
                "Remembers {count:,} choice about a near-duplicate.",
                "Remembers {count:,} choices about near-duplicates.",
            )
        )
    if profile.mode:
        sentences.append(
            Message(
                "Imports in the mode {mode}, where none is chosen.",
                mode=MODE_NAMES.get(profile.mode, profile.mode),
            )
        )
    return list(filter(None, sentences))


def describe_layout_options(profile: Profile) -> str:
    """Describe the profile's layout options, or return a blank if it has none."""
    row = profile.header_row
    parts = [
        profile.sheet and Message("the sheet {name}", name=quoted(profile.sheet)),
        Message("no header") if profile.headerless else None,
        Message("the header in row {row}", row=row) if row and not profile.headerless else None,
        profile.delimiter and Message("the separator {name}", name=delimiter_name(profile.delimiter)),
        _QUOTES.get(profile.quotes or ""),
        profile.encoding and encoding_name(profile.encoding),
    ]
    sentence = Message("Reads the file with {way}.", way=joined(parts, ", ")) if any(parts) else None
    return joined([sentence, _HIDDEN_ROWS.get(profile.hidden_rows or "")])


def _describe_columns(profile: Profile, labels: dict[str, str]) -> Iterator[str]:
    needed = profile.needed_columns
    matches = [
        joined([quoted(profile.header_of(column)), labels[name]], " → ")
        for column, name in profile.columns.items()
        if name
    ]
    if matches:
        yield Message("Matches {pairs}.", pairs=list_names(matches, _MOST_LISTED))
    ignored = [
        quoted(profile.header_of(column))
        for column, name in profile.columns.items()
        if name == IGNORED and column not in needed
    ]
    if ignored:
        titles = list_names(ignored, _MOST_LISTED)
        yield counted(
            len(ignored), "Ignores the column {titles}.", "Ignores the columns {titles}.", titles=titles
        )
    for name, text in profile.fixed.items():
        yield Message("Sets {label} to {text} in every row.", label=labels[name], text=quoted(text))


def _describe_transforms(profile: Profile, labels: dict[str, str]) -> Iterator[str]:
    if profile.null:
        words = list_names([quoted(word) for word in profile.null], _MOST_LISTED)
        yield Message("Reads {words} as blank.", words=words)
    for column in profile.fill_down:
        yield Message("Fills {title} down.", title=quoted(profile.header_of(column)))
    for column, text in profile.split.items():
        pattern = parse_pattern(text).renamed(lambda name: labels.get(name, ""))
        yield Message(
            "Splits {title} as {pattern}.", title=quoted(profile.header_of(column)), pattern=str(pattern)
        )
    for name, text in profile.join.items():
        pattern = parse_pattern(text).renamed(profile.header_of)
        yield Message("Joins {pattern} into {label}.", pattern=str(pattern), label=labels[name])
    for name, table in profile.translate.items():
        pairs = [f"{quoted(old)} → {quoted(new)}" for old, new in table.items()]
        yield Message(
            "Translates {label}: {pairs}.", label=labels[name], pairs=list_names(pairs, _MOST_LISTED)
        )


def _describe_row_rules(profile: Profile, labels: dict[str, str]) -> Iterator[str]:
    only, remove_when = (
        describe_conditions({profile.header_of(column): values for column, values in conditions.items()})
        for conditions in (profile.only, profile.remove_when)
    )
    if profile.only:
        yield Message("Imports only the rows in which {conditions}.", conditions=only)
    if profile.remove_when:
        yield Message("Removes the record of each row in which {conditions}.", conditions=remove_when)
    if profile.unpivot:
        yield Message(
            "Turns {titles} into rows: the header goes into {header}, and the cell into {cell}.",
            titles=list_names(
                [quoted(profile.header_of(column)) for column in profile.unpivot], _MOST_LISTED
            ),
            header=labels[profile.unpivot_fields[0]],
            cell=labels[profile.unpivot_fields[1]],
        )
