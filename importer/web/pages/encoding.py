"""An encoding, shown as what it makes of the file's own accented words."""

from itertools import filterfalse
from typing import NamedTuple

from importer.formats import Layout
from importer.formats.layout import encoding_name, is_unicode
from importer.formats.text.encodings import offered_encodings, other_readings, read_in
from importer.mount import mount
from importer.uploads.upload import Upload
from importer.web.language import reader

_WORDS_IN_A_LIST = 3


class Spelling(NamedTuple):
    encoding: str
    name: str
    words: list[str]


def spellings_of(upload: Upload) -> list[Spelling]:
    """The words as they were read, and then in each other way. None once a person has chosen."""
    layout = upload.layout
    if upload.reading.encoding or not (layout and layout.encoding and layout.accented):
        return []
    readings = {layout.encoding: layout.accented} | other_readings(
        layout.accented, layout.encoding, _offered()
    )
    return [Spelling(encoding, encoding_name(encoding), words) for encoding, words in readings.items()]


def encoding_choices(layout: Layout | None) -> dict[str, str]:
    choices = {encoding: encoding_name(encoding) for encoding in _offered()}
    if layout and layout.encoding:
        for encoding in filterfalse(is_unicode, choices):
            if words := read_in(layout.accented[:_WORDS_IN_A_LIST], layout.encoding, encoding):
                choices[encoding] = f"{', '.join(words)} — {reader().text(choices[encoding])}"
    return choices


def _offered() -> list[str]:
    return offered_encodings(mount().services.settings.limits.encodings)
