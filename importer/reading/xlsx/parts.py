"""The XML parts of a workbook, and how text is spelled in them."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from importer.reading.cells import whole_characters
from importer.reading.spans import Span
from importer.reading.xml_stream import xml_document
from importer.reading.zip_files import opened_member

# Two parts are read in turn from one stream, where a seek is dear: read much, and parse little at a time.
READ_BYTES = 1024**2

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# An escape spells one character with seven.
ESCAPE_LENGTH = 7


@contextmanager
def opened_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[Span]:
    with opened_member(archive, part) as whole, xml_document(whole) as document:
        yield document


def unescape(text: str) -> str:
    """Turn _x000D_ and its kind back into characters."""
    if "_x" not in text:
        return text
    return whole_characters(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text))
