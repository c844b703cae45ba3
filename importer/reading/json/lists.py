"""A list of objects as a table. It is read once for its keys, since the last row may bring a new one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, TypeAlias

from importer.messages import Message
from importer.reading.cells import Cell, Row, text_of, trimmed, whole_characters
from importer.reading.json.counting import has_more_objects_than
from importer.reading.json.scanner import Scanner
from importer.reading.json.values import Record, cell_of
from importer.reading.limits import SHEET_ROWS, Limits
from importer.reading.refusals import (
    Unreadable,
    cell_too_long,
    row_too_long,
    too_many_columns,
    too_many_rows,
)
from importer.reading.spans import Span

_ROWS_BEFORE_COUNTING = 20_000

# Reads the values that start where the scanner is, each with its row's number.
Walk: TypeAlias = Callable[[Scanner], Iterator[tuple[int, Any]]]


def by_position(scanner: Scanner) -> Iterator[tuple[int, Any]]:
    first = 1
    for _ in scanner.items():
        scanner.row = first
        values = scanner.objects_in_hand() or [scanner.value()]
        yield from enumerate(values, first)
        first += len(values)


def by_line(scanner: Scanner) -> Iterator[tuple[int, Any]]:
    last = 0
    while scanner.peek():
        scanner.row = scanner.line
        if scanner.row == last:  # two rows would have one number
            raise scanner.invalid()
        last = scanner.row
        yield last, scanner.value()


class JsonList:
    """A `Source`, whose row 0 is the keys."""

    counts_blank_rows = False

    def __init__(self, file: IO[bytes], encoding: str, limits: Limits, walk: Walk) -> None:
        self._whole = Span.whole(file)
        self._new_scanner = partial(Scanner, file, encoding, limits)
        self._scanner = self._new_scanner()
        self._limits = limits
        self._walk = walk
        self._place = 0
        self._columns: dict[str, int] = {}
        self.filled = 0
        # It counts only if this list is the one chosen.
        self.error: Unreadable | None = None

    @property
    def keys(self) -> list[Cell]:
        return [whole_characters(key) for key in self._columns]

    def survey(self, scanner: Scanner) -> None:
        """Take the keys, and leave the scanner after the list."""
        self._place = scanner.place
        limits, columns = self._limits, self._columns
        for count, (number, record) in enumerate(self._walk(scanner)):
            if count - self.filled > max(limits.rows, SHEET_ROWS):
                raise too_many_rows(limits)
            if count == _ROWS_BEFORE_COUNTING:
                self._count_ahead()
            if self.error or record is None:
                continue
            if type(record) is not tuple:
                self.error = _not_an_object(number)
                continue
            self.filled += 1
            if self.filled > limits.rows:
                raise too_many_rows(limits)
            keys = dict(record).keys()
            if len(keys) < len(record):
                self.error = _repeated_key(number, record)
            elif not keys <= columns.keys():
                self._add_columns(number, record)

    def _count_ahead(self) -> None:
        scanner = self._new_scanner()
        scanner.go_to(self._place + (self._walk is by_position))  # past a list's own bracket
        if has_more_objects_than(self._limits.rows, scanner.rest()):
            raise too_many_rows(self._limits)

    def _add_columns(self, number: int, record: Record) -> None:
        for key, _ in record:
            self._columns.setdefault(key, len(self._columns))
            if len(key) > self._limits.cell_characters:
                self.error = cell_too_long(self._limits, number)
            elif len(self._columns) > self._limits.columns:
                self.error = too_many_columns(self._limits, number)
            if self.error:
                return

    def fraction(self) -> float | None:
        return min(1.0, self._scanner.bytes_read / self._whole.size)

    def check_row_count(self, header_row: int) -> None:
        """The survey has counted them."""

    def rows(self) -> Iterator[Row]:
        scanner, columns, longest = self._scanner, self._columns, self._limits.cell_characters
        yield 0, self.keys
        scanner.go_to(self._place)
        for number, record in self._walk(scanner):
            cells: list[Cell] = [""] * len(columns)
            try:
                for key, value in record or ():
                    cells[columns[key]] = cell_of(value)
            except RecursionError:
                raise _too_deep(number) from None
            if sum(map(len, cells)) > longest:
                self._check_lengths(number, cells)
            if trimmed(cells):
                yield number, cells

    def _check_lengths(self, number: int, cells: list[Cell]) -> None:
        lengths = [len(text_of(cell)) for cell in cells]
        if max(lengths) > self._limits.cell_characters:
            raise cell_too_long(self._limits, number)
        if sum(lengths) > self._limits.row_characters:
            raise row_too_long(self._limits, number)


def _not_an_object(number: int) -> Unreadable:
    return Unreadable(
        Message(
            "Row {row} of this JSON file is not an object. Each row must be one, such as {example}.",
            row=number,
            example='{"name": "Ana"}',
        )
    )


def _repeated_key(number: int, record: Record) -> Unreadable:
    last = {key: position for position, (key, _) in enumerate(record)}
    key = next(key for position, (key, _) in enumerate(record) if last[key] != position)
    return Unreadable(
        Message(
            "Row {row} has the key {key!r} twice, so it is unclear which value is meant. Remove one.",
            row=number,
            key=key[:80],
        )
    )


def _too_deep(number: int) -> Unreadable:
    return Unreadable(Message("Row {row} has lists or objects nested too deeply to be read.", row=number))
