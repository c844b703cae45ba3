"""Present each encoding by the way that it spells the file's own accented words."""

from itertools import filterfalse
from typing import NamedTuple

from importer.formats import Layout
from importer.formats.layout import encoding_name, is_unicode
from importer.formats.text.encodings import offered_encodings, other_readings, redecode
from importer.mount import mount
from importer.uploads.upload import Upload
from importer.web.language import request_language

_WORDS_PER_OPTION = 3


class Spelling(NamedTuple):
    """The file's accented words as one encoding reads them."""

    encoding: str
    name: str
    words: list[str]


def spellings_of(upload: Upload) -> list[Spelling]:
    """List the accented words as they were read, then as each other encoding reads them.

    The list is empty once a person has chosen an encoding.
    """
    layout = upload.layout
    if upload.reading.encoding or not (layout and layout.encoding and layout.accented):
        return []
    readings = {layout.encoding: layout.accented} | other_readings(
        layout.accented, layout.encoding, _offered()
    )
    return [Spelling(encoding, encoding_name(encoding), words) for encoding, words in readings.items()]


def encoding_choices(layout: Layout | None) -> dict[str, str]:
    """Return a label for each encoding on the Columns page, with sample words where there are any."""
    choices = {encoding: encoding_name(encoding) for encoding in _offered()}
    if layout and layout.encoding:
        for encoding in filterfalse(is_unicode, choices):
            if words := redecode(layout.accented[:_WORDS_PER_OPTION], layout.encoding, encoding):
                choices[encoding] = f"{', '.join(words)} — {request_language().text(choices[encoding])}"
    return choices


def _offered() -> list[str]:
    return offered_encodings(mount().services.settings.limits.encodings)
