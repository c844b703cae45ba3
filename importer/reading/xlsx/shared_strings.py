"""A workbook's table of texts, loaded only as far as it is asked for and held as UTF-8."""

import tempfile
import zipfile
from array import array
from typing import IO

from importer.reading.limits import Limits
from importer.reading.refusals import Malformed, parsing_workbook
from importer.reading.xlsx.parts import ESCAPE_LENGTH, Attributes, LocalNames, feed, unescape

_MEMORY_BYTES = 48 * 1024**2
_MOST_STRINGS = 50_000_000


class SharedStrings:
    def __init__(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo | None, limits: Limits) -> None:
        self._longest = limits.cell_characters
        self._names = LocalNames()
        # String n lies between offsets n and n + 1. Those before `_spilled` have moved to disk.
        self._offsets = array("q", [0])
        self._memory = bytearray()
        self._disk: IO[bytes] | None = None
        self._spilled = 0
        self._pieces: list[str] = []
        self._text = ""
        self._phonetic = False
        self._loading = feed(archive, part, self._start, self._end, self._pieces.append) if part else None

    def get(self, index: int) -> str:
        offsets = self._offsets
        if not 0 <= index < len(offsets) - 1:
            self._load_to(index)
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

    def _load_to(self, index: int) -> None:
        if not 0 <= index < _MOST_STRINGS or not self._loading:
            raise Malformed
        while index >= len(self._offsets) - 1:
            with parsing_workbook():
                if next(self._loading, None) is None:
                    raise Malformed
            # Text past the limit is cut short here, and refused by the row that uses it.
            room = ESCAPE_LENGTH * (self._longest + 1)
            self._text = self._text[:room]
            self._pieces[:] = ["".join(self._pieces)[:room]]
            if len(self._memory) > _MEMORY_BYTES:
                self._spill()

    def _spill(self) -> None:
        self._disk = self._disk or tempfile.TemporaryFile()  # noqa: SIM115
        self._disk.seek(self._spilled)
        self._spilled += self._disk.write(self._memory)
        self._memory.clear()

    def _start(self, name: str, attributes: Attributes) -> None:
        name = self._names[name]
        if name == "t":
            self._pieces.clear()
        elif name == "rPh":  # a guide to pronunciation, which is no part of the text
            self._phonetic = True

    def _end(self, name: str) -> None:
        name = self._names[name]
        if name == "t":
            if not self._phonetic:
                self._text += "".join(self._pieces)
        elif name == "si":
            self._memory += unescape(self._text).encode()
            self._offsets.append(self._spilled + len(self._memory))
            self._text = ""
        elif name == "rPh":
            self._phonetic = False
