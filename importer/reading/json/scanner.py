"""Walks a JSON file a value at a time. Python's own parser reads each value, so one is held at once."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from importer.messages import Message
from importer.reading.json.values import Number, Record
from importer.reading.limits import Limits
from importer.reading.refusals import Unreadable, not_in_encoding, row_too_long
from importer.reading.text.decoding import Decoder, Undecodable

_BLOCK_BYTES = 256 * 1024
_NEXT = re.compile(r"[^ \t\r\n]")
# The parser may stop this far before the end of a text that was only cut short, as in "-Infinit".
_MARGIN = 16
_PARSER = json.JSONDecoder(
    object_pairs_hook=Record, parse_float=Number, parse_int=Number, parse_constant=Number, strict=False
)


class Scanner:
    def __init__(self, file: IO[bytes], encoding: str, limits: Limits) -> None:
        self._encoding = encoding
        self._limits = limits
        self._decoder = Decoder(file, encoding)
        self._text = ""
        self._at = 0
        # Characters before the text in hand, and line breaks before `_counted` in it.
        self._passed = self._breaks = self._counted = 0
        # The row being read, for a refusal to name.
        self.row = 1

    @property
    def place(self) -> int:
        return self._passed + self._at

    @property
    def bytes_read(self) -> int:
        return self._decoder.position

    @property
    def line(self) -> int:
        self._breaks += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._breaks + 1

    def go_to(self, place: int) -> None:
        while self._passed + len(self._text) <= place and not self._decoder.ended:
            self._at = len(self._text)
            self._read_more()
        self._at = place - self._passed

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (found := _NEXT.search(self._text, self._at)):
            self._at = len(self._text)
            if self._decoder.ended:
                return ""
            self._read_more()
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        """The value that starts here, as `peek` has shown."""
        while True:
            sure = len(self._text) if self._decoder.ended else len(self._text) - _MARGIN
            try:
                value, end = _PARSER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated")
                if self._decoder.ended or (error.pos < sure and not unfinished):
                    self._at = len(self._text) if unfinished else error.pos
                    raise self.invalid() from None
            except RecursionError:
                raise self.invalid() from None
            else:
                if end <= sure:
                    self._at = end
                    return value
            if len(self._text) - self._at > 2 * self._limits.row_characters:
                raise row_too_long(self._limits, self.row)
            self._read_more()

    def items(self, closer: str = "]") -> Iterator[None]:
        """Pause at each item of the list that starts here. The caller reads it."""
        self._at += 1
        if self.peek() != closer:
            yield
            while self.peek() == ",":
                self._at += 1
                self.peek()
                yield
        self._take(closer)

    def keys(self) -> Iterator[str]:
        """Pause at each value of the object that starts here. The caller reads it."""
        for _ in self.items("}"):
            if self.peek() != '"':
                raise self.invalid()
            key = self.value()
            self._take(":")
            self.peek()
            yield key

    def invalid(self) -> Unreadable:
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
                text=self._text[self._at : self._at + 30].splitlines()[0],
            )
        )

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self.invalid()
        self._at += 1

    def _read_more(self) -> None:
        self._breaks, self._counted = self.line - 1, 0
        self._passed += self._at
        rest, self._at = self._text[self._at :], 0
        try:
            # A value that outgrows its block is parsed again, so the reads double to keep time linear.
            self._text = rest + self._decoder.read(max(_BLOCK_BYTES, len(rest)))
        except Undecodable:
            raise not_in_encoding(self._encoding) from None
