"""Choose a text file's encoding, separator and quotes.

Each candidate is sampled, and the best header wins.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

from importer.formats.byte_ranges import Span
from importer.formats.cells import Row, text_of
from importer.formats.header import Sample, numbered_columns, stripped_texts, take_sample
from importer.formats.layout import DELIMITERS, QUOTES, Options, Score, can_separate, delimiter_name
from importer.formats.limits import Limits
from importer.formats.refusals import Unreadable
from importer.formats.sheets import Choice
from importer.formats.text.dialects import (
    COMMON_IN_VALUES,
    Dialect,
    is_single_quoted,
    quotes_mean_empty,
    unusual_delimiters,
    usual_delimiters,
)
from importer.formats.text.encodings import SAMPLE_BYTES, Decoder, accented_words, choose_encoding
from importer.formats.text.rows import SEP_LINE, TextSource
from importer.i18n.messages import Message

_HEAD_BYTES = 64 * 1024
_FULL_LINES = 6  # with fewer lines, equal widths may be chance in a list typed by hand
_TITLE_LINES = 5  # how far below a single-column "header", which may be a title, to look for the real one


@dataclass
class _Trial:
    """The top of the file as read in one dialect."""

    dialect: Dialect
    sample: Sample
    widths: list[int]  # of the header and each row below it, including trailing blanks
    doubt: str | None = None

    @property
    def evidence(self) -> tuple[int, bool, int, int]:
        """Return what trials are ranked by, most important first.

        That is: the fields named, whether the header splits, the rows as wide as the header, and that width.
        """
        width = self.widths[0]
        return self.sample.score, width > 1, self.widths.count(width), width

    @property
    def lines(self) -> list[list[str]]:
        rows = self.sample.rows[self.sample.index + self.sample.headerless :]
        return [stripped_texts(cells) for _, cells in rows]


def choose_text(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Choice:
    """Detect whatever `options` leaves open about a text file, and return its rows."""
    file.seek(0)
    start = file.read(SAMPLE_BYTES)
    encoding, encoding_doubt = choose_encoding(
        start, options, limits, blocks=lambda: Span.whole(file).blocks()
    )
    chooser = _DialectChooser(file, encoding, options, limits, score)
    best = chooser.choose(has_backslashes=b"\\" in start and '\\"' in start.decode(encoding, "ignore"))
    dialect, sample = best.dialect, best.sample
    sample.accented, sample.room = accented_words(start, encoding), best.widths[0]
    # The last row is not counted, as it may be the one that is cut off.
    sample.full_rows = len(best.widths) > _FULL_LINES and len(set(best.widths[:-1])) == 1
    if sample.headerless:
        sample.room = max(Counter(best.widths).most_common(), key=lambda entry: entry[::-1])[0]
        sample.rows[0] = sample.rows[0][0], numbered_columns(min(sample.room, len(sample.header[1])))
    source = TextSource(file, encoding, dialect, limits)
    source.marks_empty = quotes_mean_empty(chooser.head, dialect)
    notices: list[str] = []
    if dialect.wrapped:
        notices.append(Message("Whole lines are in quotes. Each was read as a row of several cells."))
    if dialect.quote == "'" and not options.quotes:
        notices.append(Message("The cells are in single quotes, which were taken off."))
    if dialect.backslash and not options.quotes:
        notices.append(
            Message('Quotes inside cells are written with a backslash (\\"), which was taken off.')
        )
    return Choice(
        source,
        sample,
        delimiter=dialect.delimiter,
        encoding=encoding,
        notices=notices,
        doubt=best.doubt,
        encoding_doubt=encoding_doubt,
    )


class _DialectChooser:
    """Reads the top of a file in each likely dialect, and picks the best."""

    def __init__(
        self, file: IO[bytes], encoding: str, options: Options, limits: Limits, score: Score
    ) -> None:
        self._file = file
        self._encoding = encoding
        self._options = options
        self._limits = limits
        self._score = score
        self.head = Decoder(file, encoding).read(_HEAD_BYTES)
        declared = SEP_LINE.match(self.head)
        self._known_delimiter = options.delimiter or (declared[1] if declared else None)

    def choose(self, has_backslashes: bool) -> _Trial:
        """Try the usual separators, then other quoting, and then the causes of a file that did not split."""
        if self._known_delimiter and not can_separate(self._known_delimiter):
            message = Message(
                "{text} cannot be a separator. Choose one character, such as a comma.",
                text=repr(self._known_delimiter),
            )
            raise Unreadable(message, "delimiter")
        best = self._best_delimiter(
            QUOTES[self._options.quotes or "double"], self._options.quotes == "backslash"
        )
        if has_backslashes and not self._options.quotes and (misfits := self._count_misfits(best)):
            escaped = self._best_delimiter('"', backslash=True)
            best = escaped if self._count_misfits(escaped) < misfits else best
        lines = best.lines
        if (
            lines
            and not self._options.quotes
            and self._known_delimiter != "'"
            and is_single_quoted(lines[0], lines[1:])
        ):
            best = self._best_delimiter("'")
        if not best.lines or (len(best.lines[0]) > 1 and best.sample.score):
            return best
        top = [stripped_texts(cells) for _, cells in best.sample.rows[: best.sample.index + _TITLE_LINES]]
        undivided = "".join(line[0] for line in top if len(line) == 1)
        header = best.lines[0][0] if len(best.lines[0]) == 1 else ""
        return (
            self._try_wrapped_lines(best, undivided, header)
            or self._try_unusual_delimiters(best, undivided, header)
            or best
        )

    def _try(self, dialect: Dialect) -> _Trial:
        """Sample the top of the file in one dialect."""
        source = TextSource(self._file, self._encoding, dialect, self._limits)
        widths: dict[int, int] = {}

        def noting_widths() -> Iterator[Row]:
            for row in source.rows():
                widths[row[0]] = source.last_row_width
                yield row

        sample = take_sample(noting_widths(), self._options.header_row, self._score)
        below = [widths[number] for number, _ in sample.rows[sample.index + sample.headerless :]]
        if sample.two_rows:
            below[0] = max(below[0], len(sample.header[1]))
        return _Trial(dialect, sample, below or [1])

    def _count_misfits(self, trial: _Trial) -> float:
        """Count the rows in the first megabytes that differ from the header in width, or keep an escape.

        The count is infinite if the dialect cannot read them.
        """
        source = TextSource(self._file, self._encoding, trial.dialect, self._limits)
        source.width, count = trial.widths[0], 0
        try:
            for _, cells in source.rows():
                keeps_escape = not trial.dialect.backslash and any(map(_is_escaped, map(text_of, cells)))
                count += keeps_escape or source.last_row_width != source.width
                if source.bytes_read > SAMPLE_BYTES:
                    break
        except Unreadable:
            return math.inf
        return count

    def _best_delimiter(self, quote: str, backslash: bool = False) -> _Trial:
        """Try each usual separator with this quoting, and return the best trial."""
        trusted = bool(self._options.quotes)
        trials = [
            self._try(Dialect(delimiter, "" if delimiter == quote else quote, trusted, backslash=backslash))
            for delimiter in (
                [self._known_delimiter] if self._known_delimiter else usual_delimiters(self.head)
            )
        ]
        best = max(trials, key=lambda trial: trial.evidence)
        named, splits, _, _ = best.evidence
        if not splits:
            # A single column of unknown name may only mean that the true separator ran into an error.
            if failed := [trial for trial in trials if trial.sample.error and not named]:
                return max(failed, key=lambda trial: self.head.count(trial.dialect.delimiter))
            return next(trial for trial in trials if trial.sample.score == named)
        if rivals := [trial for trial in trials if trial is not best and trial.evidence == best.evidence]:
            best.doubt = Message(
                "Either a {first} or a {second} could be the separator. Which one divides the columns?",
                first=DELIMITERS[best.dialect.delimiter],
                second=DELIMITERS[rivals[0].dialect.delimiter],
            )
        return best

    def _try_wrapped_lines(self, unsplit: _Trial, undivided: str, header: str) -> _Trial | None:
        """Try reading each line as a quoted row, as saved by a program that took the line for one cell."""
        delimiters = (
            [] if self._options.quotes else [self._known_delimiter] if self._known_delimiter else DELIMITERS
        )
        for delimiter in filter(undivided.__contains__, delimiters):
            trial = self._try(replace(unsplit.dialect, delimiter=delimiter, wrapped=True))
            if trial.sample.score > max(1, unsplit.sample.score):
                return trial
            # In a single column such as "Last, first", a space follows the comma.
            divides_header = delimiter in header and f"{delimiter} " not in header
            unnamed = not (unsplit.sample.score or unsplit.sample.headerless)
            if divides_header and unnamed and set(unsplit.widths) == {1} and _splits_evenly(trial):
                return trial
        return None

    def _try_unusual_delimiters(self, unsplit: _Trial, undivided: str, header: str) -> _Trial | None:
        """Try the header's other punctuation as the separator."""
        if self._known_delimiter or unsplit.sample.score:
            return None
        delimiters = [mark for mark in unusual_delimiters(undivided) if mark != unsplit.dialect.quote]
        trials = [self._try(replace(unsplit.dialect, delimiter=mark)) for mark in delimiters]
        for trial in sorted(trials, key=lambda trial: trial.evidence, reverse=True):
            delimiter = trial.dialect.delimiter
            if trial.sample.score > 1 and (_splits_evenly(trial) or delimiter not in COMMON_IN_VALUES):
                return trial
            if _splits_evenly(trial) and delimiter in header and delimiter not in COMMON_IN_VALUES:
                trial.doubt = Message(
                    "The file has none of the usual separators, but its rows have {separator}. "
                    "Is that the separator? If the file is a single column, choose a comma.",
                    separator=delimiter_name(delimiter),
                )
                return trial
        return None


def _is_escaped(text: str) -> bool:
    """Tell whether a cell has quotes, and each stands behind a backslash. In JSON, some stand alone."""
    return '"' in text and text.count('"') == text.count('\\"')


def _splits_evenly(trial: _Trial) -> bool:
    """Tell whether the header splits, and most rows under it split the same way."""
    _, splits, alike, _ = trial.evidence
    return splits and alike > 1 and 4 * alike >= 3 * len(trial.widths) and not trial.sample.error
