"""Read parts of a file without parsing it: a range of bytes, or the large elements of its markup.

Searching markup as bytes is a hundred times faster than parsing it. That is how a sheet is reached without
parsing the sheets before it, and how rows are counted before they are read.
"""

import io
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NamedTuple, Self

from importer.formats.limits import Limits
from importer.formats.refusals import Malformed, too_many_rows
from importer.formats.text.encodings import Decoder

BLOCK_BYTES = 256 * 1024

LONGEST_TAG = 1024**2
PREFIX = rb"(?:[\w.-]{1,50}:)?"
_ATTRIBUTES = rb"""(?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+>?"""
_MOST_TAGS = 1_000_000
# The start and end of text that may look like tags, such as a comment.
_XML_SKIPPED = {b"<!--": b"-->", b"<![CDATA[": b"]]>"}
_HTML_SKIPPED = {b"<!--": b"-->", b"<script": b"</script", b"<style": b"</style"}


@dataclass(frozen=True)
class Span:
    """A range of a file's bytes. It seeks before each read, so that several spans can share one stream."""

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
    """Yield the file in UTF-8, since markup is searched as bytes.

    A file in another encoding is copied, which may raise Undecodable.
    """
    if encoding == "utf-8":
        yield whole
        return
    decoder = Decoder(whole.file, encoding)
    with tempfile.SpooledTemporaryFile(16 * BLOCK_BYTES) as copy:
        while not decoder.ended:
            copy.write(decoder.read(BLOCK_BYTES).encode())
        yield Span.whole(copy)


class Tag(NamedTuple):
    """A start or end tag. `name` has no prefix, and `start` is its offset in the file."""

    name: str
    closing: bool
    start: int
    text: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Section(NamedTuple):
    """An XML element: its start tag, and the range of the whole element."""

    tag: Tag
    span: Span


def tags(span: Span, names: Sequence[str], html: bool = False) -> Iterator[Tag]:
    """Yield the start and end tags that have one of these names, under any prefix."""
    skipped = _HTML_SKIPPED if html else _XML_SKIPPED
    wanted = rb"<(/?)%b(%b)(?=[\s/>])%b" % (PREFIX, "|".join(names).encode(), _ATTRIBUTES)
    pattern = re.compile(b"|".join([wanted, *map(re.escape, skipped)]))
    # A plain substring search quickly skips the blocks that have no such tag, which is nearly all.
    hints = [(name.encode(), re.compile(name.encode() + rb"[\s/>]")) for name in names]
    hints += [(opener[1:] if html else b"!", re.compile(re.escape(opener))) for opener in skipped]
    offset, count, closer = span.start, 0, b""
    for block in _blocks_of_whole_tags(span):
        data = block.lower() if html else block
        position = 0
        while closer or position or any(word in data and hint.search(data) for word, hint in hints):
            if closer:
                if (position := data.find(closer, position)) < 0:
                    break
                closer = b""
            if not (match := pattern.search(data, position)):
                break
            position = match.end()
            if (count := count + 1) > _MOST_TAGS:
                raise Malformed
            if match[2]:
                text = block[match.start() : position]
                yield Tag(match[2].decode(), bool(match[1]), offset + match.start(), text)
            else:
                closer = skipped[match[0]]
        offset += len(block)


def sections(span: Span, *names: str) -> Iterator[Section]:
    """Yield each XML element of these names as it ends, unless it is inside another of the same name."""
    opened: dict[str, list[Tag]] = {name: [] for name in names}
    for tag in tags(span, names):
        stack = opened[tag.name]
        if not tag.closing:
            stack.append(tag)
        if tag.closing or tag.text.endswith(b"/>"):
            if not stack:
                raise Malformed
            first = stack.pop()
            if not stack:
                yield Section(first, Span(span.file, first.start, tag.end))
    if any(opened.values()):
        raise Malformed


def refuse_far_rows(
    span: Span,
    header_row: int,
    limits: Limits,
    last_value: Callable[[bytes], int],
    rows_after: Callable[[int, bytes], int],
) -> None:
    """Refuse a sheet that has a value past the last row allowed.

    `last_value(block)` returns the offset of the block's last value, or -1. `rows_after(ended, block)`
    returns how many rows have ended after the block, given how many had ended before it. It may count too
    few, since reading enforces the limit anyway.
    """
    ended, last_row = 0, header_row + limits.rows
    for data in _blocks_of_whole_tags(span):
        before, ended = ended, rows_after(ended, data)
        if (
            ended >= last_row
            and (offset := last_value(data)) >= 0
            and rows_after(before, data[:offset]) >= last_row
        ):
            raise too_many_rows(limits)


def count_ends(name: bytes, data: bytes) -> int:
    """Count the end tags of this name, with or without a prefix."""
    prefixed = b":%b>" % name in data and re.search(rb"</[\w.-]{1,50}:%b>" % name, data)
    return data.count(b"</%b>" % name) + (data.count(prefixed[0]) if prefixed else 0)


def _blocks_of_whole_tags(span: Span) -> Iterator[bytes]:
    """Yield the span in blocks that never end in the middle of a tag."""
    rest = b""
    for block in span.blocks():
        data = rest + block
        cut = data.rfind(b"<")
        if cut < 0 or len(data) - cut > LONGEST_TAG:
            cut = len(data)
        yield data[:cut]
        rest = data[cut:]
    yield rest
