"""What a profile does, in sentences."""

from collections.abc import Iterator

from importer.fields.problems import DOUBTS, split_keep_word
from importer.formats.layout import delimiter_name, encoding_name
from importer.i18n.messages import Message, counted, joined
from importer.mapping.conventions import WAYS
from importer.mapping.options import IGNORED
from importer.mapping.transforms import pattern_of
from importer.profiles.profile import Profile
from importer.resources.binding import Binding
from importer.resources.resource import MODE_NAMES
from importer.text import listed, quoted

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


def what_it_does(binding: Binding, profile: Profile) -> list[str]:
    profile = profile.within(binding.fields)
    labels = {name: each.label for name, each in binding.fields.items()}
    said = [way_of_reading(profile), *_matches(profile, labels), *_shaping(profile, labels)]
    said.append(_YEARS.get(profile.two_digit_years or "", ""))
    for name, doubt in map(split_keep_word, profile.keep):
        if name:
            said.append(Message("Keeps in {label}: {doubt}.", label=labels[name], doubt=DOUBTS[doubt]))
        else:
            said.append(Message("Keeps in every field: {doubt}.", doubt=DOUBTS[doubt]))
    for name, way in profile.conventions.items():
        if way and name in labels:
            said.append(
                Message(
                    "Reads {label} {way}, unless the file shows otherwise.",
                    label=labels[name],
                    way=WAYS[way],
                )
            )
    if profile.mode:
        said.append(
            Message(
                "Imports in the mode {mode}, where none is chosen.",
                mode=MODE_NAMES.get(profile.mode, profile.mode),
            )
        )
    return list(filter(None, said))


def way_of_reading(profile: Profile) -> str:
    row = profile.header_row
    parts = [
        profile.sheet and Message("the sheet {name}", name=quoted(profile.sheet)),
        Message("no header") if profile.headerless else None,
        Message("the header in row {row}", row=row) if row and not profile.headerless else None,
        profile.delimiter and Message("the separator {name}", name=delimiter_name(profile.delimiter)),
        _QUOTES.get(profile.quotes or ""),
        profile.encoding and encoding_name(profile.encoding),
    ]
    way = Message("Reads the file with {way}.", way=joined(parts, ", ")) if any(parts) else None
    return joined([way, _HIDDEN_ROWS.get(profile.hidden_rows or "")])


def _matches(profile: Profile, labels: dict[str, str]) -> Iterator[str]:
    needed = profile.needs
    matches = [
        joined([quoted(profile.header_of(column)), labels[name]], " → ")
        for column, name in profile.columns.items()
        if name
    ]
    if matches:
        yield Message("Matches {pairs}.", pairs=listed(matches, _MOST_LISTED))
    ignored = [
        quoted(profile.header_of(column))
        for column, name in profile.columns.items()
        if name == IGNORED and column not in needed
    ]
    if ignored:
        titles = listed(ignored, _MOST_LISTED)
        yield counted(
            len(ignored), "Ignores the column {titles}.", "Ignores the columns {titles}.", titles=titles
        )
    for name, text in profile.fixed.items():
        yield Message("Sets {label} to {text} in every row.", label=labels[name], text=quoted(text))


def _shaping(profile: Profile, labels: dict[str, str]) -> Iterator[str]:
    if profile.null:
        words = listed([quoted(word) for word in profile.null], _MOST_LISTED)
        yield Message("Reads {words} as blank.", words=words)
    for column in profile.fill_down:
        yield Message("Fills {title} down.", title=quoted(profile.header_of(column)))
    for column, text in profile.split.items():
        pattern = pattern_of(text).renamed(lambda name: labels.get(name, ""))
        yield Message(
            "Splits {title} as {pattern}.", title=quoted(profile.header_of(column)), pattern=str(pattern)
        )
    for name, text in profile.join.items():
        pattern = pattern_of(text).renamed(profile.header_of)
        yield Message("Joins {pattern} into {label}.", pattern=str(pattern), label=labels[name])
    for name, table in profile.translate.items():
        pairs = [f"{quoted(old)} → {quoted(new)}" for old, new in table.items()]
        yield Message("Translates {label}: {pairs}.", label=labels[name], pairs=listed(pairs, _MOST_LISTED))
