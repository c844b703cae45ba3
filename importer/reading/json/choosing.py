"""Where the rows are: in a list, in a list inside an object, or one on each line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from importer.messages import Message
from importer.reading.cells import whole_characters
from importer.reading.header import Sample, names_in
from importer.reading.json.lists import JsonList, Walk, by_line, by_position
from importer.reading.json.scanner import Scanner
from importer.reading.layout import Options, Score
from importer.reading.limits import Limits
from importer.reading.recognising import unicode_encoding
from importer.reading.refusals import NotATable, Unreadable
from importer.reading.sheets import PARTS, best_of, distinct_name, sheet_named
from importer.reading.sources import Choice
from importer.reading.spans import Span
from importer.reading.text.decoding import codec_named

# How far into the object around the rows their list is looked for.
_DEEPEST = 4
_MOST_KEYS = 10_000
_HEAD_BYTES = 8192


@contextmanager
def open_json(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    head = Span.whole(file).head(_HEAD_BYTES)
    # JSON is Unicode by its standard, so nothing is guessed.
    encoding = codec_named(options.encoding) if options.encoding else unicode_encoding(head) or "utf-8"
    choice = _Finder(
        partial(Scanner, file, encoding, limits), partial(JsonList, file, encoding, limits)
    ).choose(options, score)
    choice.keyed, choice.encoding = True, encoding
    yield choice


class _Finder:
    def __init__(self, new_scanner: Callable[[], Scanner], new_list: Callable[[Walk], JsonList]) -> None:
        self._new_scanner = new_scanner
        self._new_list = new_list
        self._scanner = new_scanner()
        self._lists: dict[str, JsonList] = {}
        self._keys_met = 0
        self._met_a_list = False
        self._own_keys: list[str] = []

    def choose(self, options: Options, score: Score) -> Choice:
        scanner = self._scanner
        if scanner.peek() == "[":
            (only := self._new_list(by_position)).survey(scanner)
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
        samples = {name: _sample(each, score) for name, each in self._lists.items()}
        best = max((sample.score for sample in samples.values()), default=0 if self._met_a_list else -1)
        if on_one_line and options.sheet not in samples and score(self._own_keys) > best:
            return self._lines(score)  # JSON Lines with one row
        if not samples:
            raise _no_rows()
        if options.sheet is not None:
            name = sheet_named(options.sheet, list(samples), PARTS)
            samples = {name: samples[name]}
        name, doubt = best_of(samples, PARTS)
        notices = PARTS.notices(name, [other for other in self._lists if other != name])
        choice = Choice(
            self._lists[name], samples[name], sheet=name, sheets=list(self._lists), notices=notices
        )
        choice.ask(doubt, "sheet")
        return choice

    def _lines(self, score: Score) -> Choice:
        lines = self._new_list(by_line)
        lines.survey(self._new_scanner())
        return Choice(lines, _sample(lines, score))

    def _look_in_object(self, path: list[str]) -> None:
        scanner = self._scanner
        for key in scanner.keys():  # noqa: SIM118
            self._keys_met += 1
            if self._keys_met > _MOST_KEYS:
                raise _no_rows()
            inner = [*path, whole_characters(key[:100]).replace("\0", "")]
            if not path:
                self._own_keys.append(inner[0])
            if scanner.peek() == "[":
                (found := self._new_list(by_position)).survey(scanner)
                self._met_a_list = True
                if found.filled:
                    self._lists[distinct_name(".".join(inner), self._lists)] = found
            elif scanner.peek() == "{" and len(inner) < _DEEPEST:
                self._look_in_object(inner)
            else:
                scanner.value()


def _sample(found: JsonList, score: Score) -> Sample:
    if not (keys := found.keys) and not found.error:
        return Sample(error=_no_rows())
    return Sample([(0, keys), (1, [])], found.error, score=score(names_in(keys)))


def _no_rows() -> Unreadable:
    return NotATable(
        Message(
            "This JSON file has no rows. They must be a list of objects, such as {example}, "
            "or one object a line.",
            example='[{"name": "Ana"}, {"name": "Bo"}]',
        )
    )
