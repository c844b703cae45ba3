"""Streams the XML parts of a workbook through expat, hardened by defusedxml."""

import re
import zipfile
from collections.abc import Callable, Generator
from typing import Any, TypeAlias

from defusedxml.ElementTree import DefusedXMLParser

from importer.reading.refusals import Malformed

Attributes: TypeAlias = dict[str, str]

# Two parts are read in turn from one stream, where a seek is dear: read much, and parse little at a time.
READ_BYTES = 1024**2
_FEED_BYTES = 32 * 1024
_LONGEST_TAG = 1024**2
_MOST_NAMES = 10_000
# Sheet lists and styles are read whole on every opening.
_LARGEST_SMALL_PART = 64 * 1024**2

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# An escape spells one character with seven.
ESCAPE_LENGTH = 7


class LocalNames(dict[str, str]):
    """Names without their namespace, which is all that differs in Strict Open XML."""

    def __missing__(self, name: str) -> str:
        self[name] = local = name.rpartition("}")[2]
        return local


def feed(
    archive: zipfile.ZipFile,
    part: zipfile.ZipInfo,
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> Generator[int, None, None]:
    """Call the handlers for a part, pausing every few kilobytes to yield how many bytes are done."""
    # Building no elements is what makes this several times faster than openpyxl's reader.
    parser: Any = DefusedXMLParser(forbid_dtd=True).parser
    parser.DefaultHandlerExpand = parser.CommentHandler = parser.ProcessingInstructionHandler = None
    parser.StartNamespaceDeclHandler = parser.EndNamespaceDeclHandler = None
    parser.ordered_attributes = False
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = text
    done = 0
    with archive.open(part) as stream:
        while data := stream.read(READ_BYTES):
            for offset in range(0, len(data), _FEED_BYTES):
                piece = data[offset : offset + _FEED_BYTES]
                parser.Parse(piece, False)
                done += len(piece)
                if done - parser.CurrentByteIndex > _LONGEST_TAG or len(parser.intern) > _MOST_NAMES:
                    raise Malformed
                yield done
    parser.Parse(b"", True)
    yield done


def visit(archive: zipfile.ZipFile, part: zipfile.ZipInfo, each: Callable[[str, Attributes], None]) -> None:
    """Call `each` with every element of a part that describes the workbook."""
    if part.file_size > _LARGEST_SMALL_PART:
        raise Malformed
    names = LocalNames()

    def start(name: str, attributes: Attributes) -> None:
        each(names[name], {names[key]: value for key, value in attributes.items()})

    for _ in feed(archive, part, start):
        pass


def unescape(text: str) -> str:
    """Turn _x000D_ and its kind back into characters."""
    if "_x" not in text:
        return text
    return whole_characters(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text))


def whole_characters(text: str) -> str:
    """Join surrogate pairs, and mark a half that stands alone."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
