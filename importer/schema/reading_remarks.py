"""What is asked or said about how a file was read, apart from its columns."""

from importer.messages import Message, joined
from importer.reading import Layout
from importer.reading.layout import encoding_name
from importer.schema.binding import Binding
from importer.schema.fields.strings import listed, quoted
from importer.schema.mapping import Question, Reading, place_of, position_named
from importer.schema.matching import header_scorer
from importer.schema.recall import Recalled
from importer.schema.resource import MODE_NAMES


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
