"""Walk a JSON file one value at a time, and turn its values into cells.

Python's own parser reads each value, so only one is in memory at once. Numbers never pass through a float, so
they keep every digit.

ijson could do the walking, but its C parser (3.6) crashes the process on a number of 5,000 digits, and joins
half of a surrogate pair to whatever escape follows it.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any, TypeAlias

from importer.formats.cells import ERROR, NUMBER, Cell, whole_characters
from importer.formats.limits import Limits
from importer.formats.refusals import (
    Unreadable,
    cell_too_long,
    not_in_encoding,
    row_too_long,
    too_many_columns,
)
from importer.formats.text.encodings import Decoder, Undecodable
from importer.i18n.messages import Message

_LONGEST_NUMBER = 400
_LONGEST_EXPONENT = len("-999")

# This parser gives a number as the bytes that spell it. It gives an object as a tuple of pairs, since a dict
# would hide a repeated key.
PARSER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=str.encode,
    parse_int=str.encode,
    parse_constant=str.encode,
    strict=False,
)
Record: TypeAlias = tuple[tuple[str, Any], ...]

_BLOCK_BYTES = 256 * 1024
_NEXT = re.compile(r"[^ \t\r\n]")
# The parser may stop this far before the end of a text that was only cut short, as in "-Infinit".
_MARGIN = 16
# The longest spelling of one character: an escaped surrogate pair.
_SPELLED_LENGTH = 12


class _TooLong(Exception):
    """A value is too long to be one cell."""


class Scanner:
    """A cursor in a JSON file, which buffers one block of text at a time."""

    def __init__(self, file: IO[bytes], encoding: str, limits: Limits) -> None:
        self._encoding = encoding
        self._limits = limits
        self._decoder = Decoder(file, encoding)
        self._text = ""
        self._index = 0
        # `_dropped` counts the characters before the buffer. `_line_breaks` counts those of the file up to
        # the buffer's index `_counted`.
        self._dropped = self._line_breaks = self._counted = 0
        # How far `buffered_objects` has been tried.
        self._fast_path_end = 0
        # The row being read, for a refusal to name.
        self.row = 1

    @property
    def place(self) -> int:
        """Return the cursor's position in the file, in characters."""
        return self._dropped + self._index

    @property
    def bytes_read(self) -> int:
        return self._decoder.position

    @property
    def line(self) -> int:
        self._line_breaks += self._text.count("\n", self._counted, self._index)
        self._counted = self._index
        return self._line_breaks + 1

    def go_to(self, place: int) -> None:
        """Move forward to a position that `place` gave."""
        while self._dropped + len(self._text) <= place and not self._decoder.ended:
            self._index = len(self._text)
            self._read_more()
        self._index = place - self._dropped

    def rest(self) -> Iterator[str]:
        """Yield all the text from here on, unparsed."""
        yield self._text[self._index :]
        while not self._decoder.ended:
            self._index = len(self._text)
            self._read_more()
            yield self._text

    def peek(self) -> str:
        """Skip white space and return the next character, or "" at the end of the file."""
        while not (match := _NEXT.search(self._text, self._index)):
            self._index = len(self._text)
            if self._decoder.ended:
                return ""
            self._read_more()
        self._index = match.start()
        return match[0]

    def value(self) -> Any:
        """Parse the value that starts here. Call `peek` first, to skip white space."""
        try:
            return self._bounded_value()
        except _TooLong:
            if self.peek() != "{":
                raise cell_too_long(self._limits, self.row) from None
        # Parsed whole, an object far past the limits could fill the memory before it was refused.
        start, members = self.place, []
        for key in self.keys():
            members.append((key, self._cell_value()))
            if len(members) > self._limits.columns:
                raise too_many_columns(self._limits, self.row)
            if self.place - start > self._limits.row_characters:
                raise row_too_long(self._limits, self.row)
        return tuple(members)

    def buffered_objects(self) -> list[Any]:
        """Parse a list's items from here to the last "}," in the buffer, in one call. This is a fast path.

        That "}," may be in the middle of an item. The text then does not parse, and the result is [].
        """
        if self.place < self._fast_path_end:
            return []
        self._fast_path_end = self._dropped + len(self._text)
        if not (end := self._text.rfind("},", self._index) + 1):
            return []
        try:
            objects: list[Any] = PARSER.decode(f"[{self._text[self._index : end]}]")
        except (ValueError, RecursionError):
            return []
        self._index = end
        return objects

    def _cell_value(self) -> Any:
        try:
            return self._bounded_value()
        except _TooLong:
            raise cell_too_long(self._limits, self.row) from None

    def _bounded_value(self) -> Any:
        """Parse one value, reading more of the file as needed. Raise _TooLong if no cell could hold it."""
        while True:
            safe_end = len(self._text) if self._decoder.ended else len(self._text) - _MARGIN
            try:
                value, end = PARSER.raw_decode(self._text, self._index)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated")
                if self._decoder.ended or (error.pos < safe_end and not unfinished):
                    self._index = len(self._text) if unfinished else error.pos
                    raise self.invalid() from None
            except RecursionError:
                raise Unreadable(
                    Message("Line {line} has lists or objects nested too deeply to be read.", line=self.line)
                ) from None
            else:
                if end <= safe_end:
                    self._index = end
                    return value
            if len(self._text) - self._index > _SPELLED_LENGTH * self._limits.cell_characters + _BLOCK_BYTES:
                raise _TooLong
            self._read_more()

    def items(self, closer: str = "]") -> Iterator[None]:
        """Pause at each item of the list that starts here. The caller must read the item."""
        self._index += 1
        if self.peek() != closer:
            yield
            while self.peek() == ",":
                self._index += 1
                self.peek()
                yield
        self._take(closer)

    def keys(self) -> Iterator[str]:
        """Yield each key of the object that starts here. The caller must read its value."""
        for _ in self.items("}"):
            if self.peek() != '"':
                raise self.invalid()
            key = self._cell_value()
            self._take(":")
            self.peek()
            yield key

    def invalid(self) -> Unreadable:
        """Make the refusal for invalid JSON at the cursor."""
        if not self.peek():
            return Unreadable(
                Message(
                    "This JSON file is cut off: it ends before its last bracket. Export or download it again."
                )
            )
        return Unreadable(
            Message(
                "Line {line} is not valid JSON, from {text!r}. Mend it, or export the file again.",
                line=self.line,
                text=self._text[self._index : self._index + 30].splitlines()[0],
            )
        )

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self.invalid()
        self._index += 1

    def _read_more(self) -> None:
        self._line_breaks, self._counted = self.line - 1, 0
        self._dropped += self._index
        rest, self._index = self._text[self._index :], 0
        try:
            # A value that outgrows its block is parsed again, so the reads double to keep time linear.
            self._text = rest + self._decoder.read(max(_BLOCK_BYTES, len(rest)))
        except Undecodable:
            raise not_in_encoding(self._encoding) from None


def cell_of(value: Any) -> Cell:
    if type(value) is str:
        return value if value.isascii() else whole_characters(value)
    if value is None:
        return ""
    if isinstance(value, bytes):
        return _number(value.decode()) if len(value) < _LONGEST_NUMBER else value.decode()
    return whole_characters(_as_json_text(value))


def _number(text: str) -> Cell:
    if text.isdecimal():
        return [NUMBER, text]
    # NaN and Infinity are not JSON, but some programs write them.
    exponent = text.lower().partition("e")[2]
    if not text[-1].isdecimal() or len(exponent) > _LONGEST_EXPONENT:
        return [ERROR, "#NUM!"]
    return [NUMBER, f"{Decimal(text):f}" if exponent else text]


def _as_json_text(value: Any) -> str:
    """Write a parsed value as JSON again. A nested list or object stays JSON, for a field that takes it."""
    if isinstance(value, tuple):
        return "{" + ", ".join([f"{_as_json_text(key)}: {_as_json_text(item)}" for key, item in value]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_as_json_text(item) for item in value]) + "]"
    return value.decode() if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False)
