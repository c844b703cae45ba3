"""Find the objects in a JSON file, and read them as a table.

They may be in a list, in a list inside an object, or one on each line. A list is read twice: first for its
keys, since the last row may bring a new key, and then for its rows.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import IO, Any, TypeAlias

from importer.formats.byte_ranges import Span
from importer.formats.cells import Cell, Row, text_of, trim_trailing_blanks, whole_characters
from importer.formats.detection import unicode_encoding
from importer.formats.header import Sample, stripped_texts
from importer.formats.json.scanner import Record, Scanner, cell_of
from importer.formats.layout import Options, Score
from importer.formats.limits import SHEET_ROWS, Limits
from importer.formats.refusals import (
    NotATable,
    Unreadable,
    cell_too_long,
    row_too_long,
    too_many_columns,
    too_many_rows,
)
from importer.formats.sheets import PART_WORDING, Choice, best_sample, distinct_name, sheet_named
from importer.formats.text.encodings import codec_named
from importer.i18n.messages import Message

_OTHER_BYTES = bytes(set(range(256)) - set(b'"{}[]'))
_STEPS = {**dict.fromkeys(b"{[", 1), **dict.fromkeys(b"}]", -1)}

_ROWS_BEFORE_COUNTING = 20_000

# Reads the values that start where the scanner is, each with its row's number.
Walk: TypeAlias = Callable[[Scanner], Iterator[tuple[int, Any]]]

# How many objects deep a list of rows is looked for.
_DEEPEST = 4
_MOST_KEYS = 10_000
_HEAD_BYTES = 8192


@contextmanager
def open_json(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    head = Span.whole(file).head(_HEAD_BYTES)
    # JSON is Unicode by its standard, so nothing is guessed.
    encoding = codec_named(options.encoding) if options.encoding else unicode_encoding(head) or "utf-8"
    choice = _ListFinder(
        partial(Scanner, file, encoding, limits), partial(JsonList, file, encoding, limits)
    ).choose(options, score)
    choice.keyed, choice.encoding = True, encoding
    yield choice


def _walk_list(scanner: Scanner) -> Iterator[tuple[int, Any]]:
    """Yield a list's items, numbered by position from 1."""
    first = 1
    for _ in scanner.items():
        scanner.row = first
        values = scanner.buffered_objects() or [scanner.value()]
        yield from enumerate(values, first)
        first += len(values)


def _walk_lines(scanner: Scanner) -> Iterator[tuple[int, Any]]:
    """Yield the values of JSON Lines, numbered by line."""
    last = 0
    while scanner.peek():
        scanner.row = scanner.line
        if scanner.row == last:  # two rows would have one number
            raise scanner.invalid()
        last = scanner.row
        yield last, scanner.value()


class JsonList:
    """The `Source` for one list of objects. Its row 0 holds the keys."""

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
        # An error is kept and not raised, since it counts only if this list is chosen.
        self.error: Unreadable | None = None

    @property
    def keys(self) -> list[Cell]:
        return [whole_characters(key) for key in self._columns]

    def scan_keys(self, scanner: Scanner) -> None:
        """Collect the keys of all the objects, and leave the scanner after the list."""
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
        scanner.go_to(self._place + (self._walk is _walk_list))  # past a list's own bracket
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
        """Do nothing: `scan_keys` has counted the rows."""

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
            if trim_trailing_blanks(cells):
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


class _ListFinder:
    """Finds the file's lists of objects, and chooses among them as among sheets."""

    def __init__(self, new_scanner: Callable[[], Scanner], new_list: Callable[[Walk], JsonList]) -> None:
        self._new_scanner = new_scanner
        self._new_list = new_list
        self._scanner = new_scanner()
        self._lists: dict[str, JsonList] = {}
        self._keys_met = 0
        self._met_a_list = False
        self._top_level_keys: list[str] = []

    def choose(self, options: Options, score: Score) -> Choice:
        """Tell a top-level list, JSON Lines and lists inside an object apart, and choose the rows to read."""
        scanner = self._scanner
        if scanner.peek() == "[":
            (only := self._new_list(_walk_list)).scan_keys(scanner)
            if scanner.peek():
                raise scanner.invalid()
            return Choice(only, _sample(only, score))
        first_line = scanner.line
        self._look_in_object([])
        on_one_line = scanner.line == first_line
        if scanner.peek():
            if not on_one_line:
                raise scanner.invalid()
            return self._lines(score)
        samples = {name: _sample(json_list, score) for name, json_list in self._lists.items()}
        best = max((sample.score for sample in samples.values()), default=0 if self._met_a_list else -1)
        if on_one_line and options.sheet not in samples and score(self._top_level_keys) > best:
            return self._lines(score)  # JSON Lines with one row
        if not samples:
            raise _no_rows()
        if options.sheet is not None:
            name = sheet_named(options.sheet, list(samples), PART_WORDING)
            samples = {name: samples[name]}
        name, doubt = best_sample(samples, PART_WORDING)
        notices = PART_WORDING.notices(name, [other for other in self._lists if other != name], options)
        choice = Choice(
            self._lists[name], samples[name], sheet=name, sheets=list(self._lists), notices=notices
        )
        choice.ask(doubt, "sheet")
        return choice

    def _lines(self, score: Score) -> Choice:
        lines = self._new_list(_walk_lines)
        lines.scan_keys(self._new_scanner())
        return Choice(lines, _sample(lines, score))

    def _look_in_object(self, path: list[str]) -> None:
        """Collect the lists of objects inside the object that starts here, named like "data.items"."""
        scanner = self._scanner
        for key in scanner.keys():  # noqa: SIM118
            self._keys_met += 1
            if self._keys_met > _MOST_KEYS:
                raise _no_rows()
            inner = [*path, whole_characters(key[:100]).replace("\0", "")]
            if not path:
                self._top_level_keys.append(inner[0])
            if scanner.peek() == "[":
                (json_list := self._new_list(_walk_list)).scan_keys(scanner)
                self._met_a_list = True
                if json_list.filled:
                    self._lists[distinct_name(".".join(inner), self._lists)] = json_list
            elif scanner.peek() == "{" and len(inner) < _DEEPEST:
                self._look_in_object(inner)
            else:
                scanner.value()


def _sample(json_list: JsonList, score: Score) -> Sample:
    if not (keys := json_list.keys) and not json_list.error:
        return Sample(error=_no_rows())
    return Sample([(0, keys), (1, [])], json_list.error, score=score(stripped_texts(keys)))


def _no_rows() -> Unreadable:
    return NotATable(
        Message(
            "This JSON file has no rows. They must be a list of objects, such as {example}, "
            "or one object a line.",
            example='[{"name": "Ana"}, {"name": "Bo"}]',
        )
    )


def has_more_objects_than(most: int, blocks: Iterable[str]) -> bool:
    """Count objects by their brackets alone, so that too many are refused without being parsed.

    `blocks` start between the items of a list, or between lines, and may run on past the list's end.
    """
    count = depth = 0
    carried = b""
    for text in blocks:
        data = carried + text.encode()
        if b"\\" in data:
            data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
        # Between the quotes that are left, the pieces are in turn outside a string and inside one.
        pieces = data.translate(None, _OTHER_BYTES).replace(b'""', b"").split(b'"')
        carried = b'"' * (len(pieces) % 2 == 0) + b"\\" * data.endswith(b"\\")
        depths = list(accumulate(map(_STEPS.__getitem__, b"".join(pieces[::2])), initial=depth))
        depth = depths[-1]
        end = depths.index(-1) if -1 in depths else None
        count += depths[1:end].count(0)
        if count > most or end:
            break
    return count > most
