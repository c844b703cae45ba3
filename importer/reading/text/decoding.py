"""Bytes to text, strictly."""

import codecs
from collections.abc import Sequence
from typing import IO

from importer.messages import Message
from importer.reading.layout import ENCODINGS, encoding_name, is_unicode
from importer.reading.refusals import Unreadable

SAMPLE_BYTES = 2 * 1024**2
CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127])

# Python counts these as text encodings, but no file is saved in them.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}


class Undecodable(Exception):
    """The text so far was good, and the next bytes are not."""


def is_wide_or_binary(sample: bytes) -> bool:
    """A few stray control characters are a fault in a cell. Many are UTF-16, or not text at all."""
    controls = len(sample) - len(sample.translate(None, CONTROLS))
    return controls > max(3, len(sample) // 20) or sample.startswith((b"\xff\xfe", b"\xfe\xff"))


def offered_encodings(allowed: Sequence[str]) -> list[str]:
    """Unicode, and then those that the operator allows, or else all the usual ones."""
    return list(dict.fromkeys([*filter(is_unicode, ENCODINGS), *(allowed or ENCODINGS)]))


def codec_named(name: str) -> str:
    try:
        codec = codecs.lookup(name).name
        if codec not in _NOT_FOR_FILES:
            "".encode(codec)  # refuses codecs that are not for text, such as zlib
            return "utf-8" if codec == "utf-8-sig" else codec
    except (LookupError, ValueError):
        pass
    message = Message("{name} is not a known encoding. Choose one such as utf-8 or cp1252.", name=repr(name))
    raise Unreadable(message, "encoding")


def undecodable(encoding: str, row: int) -> Unreadable:
    message = Message(
        "Row {row} has characters that are not valid in the encoding {encoding}. "
        "Choose the encoding that the file was saved in, or save it again as CSV UTF-8.",
        row=row,
        encoding=encoding_name(encoding),
    )
    return Unreadable(message, "encoding")


class Decoder:
    """Reads a file as text. It keeps its own place, so that several can share one stream."""

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._failed = False
        self.position = 0
        self.ended = False

    def read(self, size: int) -> str:
        if self._failed:
            raise Undecodable
        self._file.seek(self.position)
        data = self._file.read(size)
        state = self._decoder.getstate()
        try:
            text = self._decoder.decode(data, final=not data)
            text.encode()  # a few codecs let half of a surrogate pair through
            self.ended = not data
        except UnicodeError:
            self._failed = True
            self._decoder.setstate(state)
            text = self._good_start(data)
        if not self.position:
            text = text.lstrip("\ufeff")
        self.position += len(data)
        return text

    def _good_start(self, data: bytes) -> str:
        """The rows before the fault are still handed on, so that the message can name the right one."""
        good = bytearray()
        try:
            for index in range(len(data)):
                good += self._decoder.decode(data[index : index + 1]).encode()
        except UnicodeError:
            pass
        return good.decode()
