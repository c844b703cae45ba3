"""A stretch of a file, read a block at a time."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Self

from importer.reading.text.decoding import Decoder

BLOCK_BYTES = 256 * 1024


@dataclass(frozen=True)
class Span:
    """It seeks before each read, so that several can share one stream."""

    file: IO[bytes]
    start: int
    end: int

    @classmethod
    def whole(cls, file: IO[bytes]) -> Self:
        return cls(file, 0, file.seek(0, io.SEEK_END))

    @property
    def size(self) -> int:
        return self.end - self.start

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        for position in range(self.start, self.end, size):
            self.file.seek(position)
            yield self.file.read(min(size, self.end - position))

    def head(self, size: int) -> bytes:
        return next(self.blocks(size), b"")


@contextmanager
def as_utf8(whole: Span, encoding: str) -> Iterator[Span]:
    """Markup is searched as bytes, so a file in another encoding is copied. That may raise Undecodable."""
    if encoding == "utf-8":
        yield whole
        return
    decoder = Decoder(whole.file, encoding)
    with tempfile.SpooledTemporaryFile(16 * BLOCK_BYTES) as copy:
        while not decoder.ended:
            copy.write(decoder.read(BLOCK_BYTES).encode())
        yield Span.whole(copy)
