"""Read the XML parts of a workbook, and its table of shared strings."""

import re
import tempfile
import zipfile
from array import array
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import IO

from importer.formats.byte_ranges import Span
from importer.formats.cells import whole_characters
from importer.formats.limits import Limits
from importer.formats.refusals import Malformed, parsing
from importer.formats.xlsx import fast_path
from importer.formats.xml_stream import FastPath, XmlParser, xml_document
from importer.formats.zip_files import opened_member

# A sheet and its strings are read alternately from one stream, where seeking is slow. So reads are large, and
# are then parsed in small pieces.
READ_BYTES = 1024**2

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# An escape spells one character with seven.
ESCAPE_LENGTH = 7

_MEMORY_BYTES = 4 * 1024**2
# Strings are listed in order of first use, so most of the recurring ones are early. Those are kept decoded.
_EARLY_BYTES, _EARLY_STRINGS = 512 * 1024, 20_000
_MOST_STRINGS = 50_000_000


@contextmanager
def opened_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[Span]:
    with opened_member(archive, part) as whole, xml_document(whole) as document:
        yield document


def unescape(text: str) -> str:
    """Turn _x000D_ and its kind back into characters."""
    if "_x" not in text:
        return text
    return whole_characters(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text))


class SharedStrings:
    """A workbook's table of strings, which its cells refer to by index.

    It is loaded only as far as needed, held as UTF-8, and moved to a temporary file as it grows.
    """

    def __init__(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo | None, limits: Limits) -> None:
        self._longest = limits.cell_characters
        # String n lies between offsets n and n + 1. Those before `_spilled` have moved to disk.
        self._offsets = array("I" if part and part.file_size < 1024**3 else "q", [0])
        self._first_strings: list[str] = []
        self._memory = bytearray()
        self._disk: IO[bytes] | None = None
        self._spilled = 0
        self._pieces: list[str] = []
        self._text = ""
        self._loading = self._parse(archive, part) if part else None

    def get(self, number: str) -> str:
        if 0 <= (index := int(number)) < len(self._first_strings):
            return self._first_strings[index]
        offsets = self._offsets
        if not 0 <= index < len(offsets) - 1 and (too_long := self._load_to(index)):
            return too_long
        start = offsets[index] - self._spilled
        end = offsets[index + 1] - self._spilled
        if start >= 0 or not self._disk:
            return self._memory[start:end].decode()
        self._disk.seek(offsets[index])
        return self._disk.read(end - start).decode()

    def close(self) -> None:
        if self._loading:
            self._loading.close()
        if self._disk:
            self._disk.close()

    def _load_to(self, index: int) -> str | None:
        """Load the strings up to this index, and return None.

        If that string proves too long, return its start without waiting for its end.
        """
        if not 0 <= index < _MOST_STRINGS or not self._loading:
            raise Malformed
        while index >= len(self._offsets) - 1:
            with parsing():
                if next(self._loading, None) is None:
                    raise Malformed
            # Text past the limit is cut short here, and refused by the row that uses it.
            room = ESCAPE_LENGTH * (self._longest + 1)
            self._text = self._text[:room]
            self._pieces[:] = ["".join(self._pieces)[:room]]
            if len(self._memory) > _MEMORY_BYTES:
                self._spill()
            if index == len(self._offsets) - 1 and len(self._text) + len(self._pieces[0]) >= room:
                return self._text + self._pieces[0]
        return None

    def _spill(self) -> None:
        self._disk = self._disk or tempfile.TemporaryFile()  # noqa: SIM115
        self._disk.seek(self._spilled)
        self._spilled += self._disk.write(self._memory)
        self._memory.clear()

    def _parse(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Generator[int, None, None]:
        parser: XmlParser = XmlParser(
            # rPh is a guide to pronunciation, which is no part of the text.
            {"t": lambda _: self._pieces.clear(), "rPh": lambda _: parser.skip()},
            {"t": self._end_run, "si": self._end_string},
            self._pieces,
        )
        with opened_part(archive, part) as strings:
            yield from parser.parse(strings.blocks(READ_BYTES), FastPath("si", self._take_fast_path))

    def _end_run(self) -> None:
        self._text += "".join(self._pieces)
        self._pieces.clear()

    def _end_string(self) -> None:
        self._store([unescape(self._text)])
        self._text = ""

    def _take_fast_path(self, piece: bytes) -> bool:
        if texts := fast_path.texts(piece):
            self._store(list(map(unescape, texts)) if b"_x" in piece else texts)
        return bool(texts)

    def _store(self, texts: list[str]) -> None:
        end = self._offsets.pop()
        if end < _EARLY_BYTES and len(self._offsets) < _EARLY_STRINGS:
            self._first_strings += texts
        encoded = list(map(str.encode, texts))
        self._offsets.extend(accumulate(map(len, encoded), initial=end))
        self._memory += b"".join(encoded)
