"""Which encoding, separator and sheet: each candidate is sampled, and the best header wins."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Protocol

from importer.reading.cells import Row
from importer.reading.decoding import SAMPLE_BYTES, Decoder, codec_named, detect_encoding
from importer.reading.header import Sample, take_sample
from importer.reading.layout import DELIMITERS, ENCODINGS, Options, Score
from importer.reading.limits import Limits, Unreadable
from importer.reading.text import SEP_LINE, TextSource

_HEAD_BYTES = 64 * 1024


class Source(Protocol):
    """One pass over a text file or a sheet."""

    # Whether the row limit applies to a row's position, and not just to the number of filled rows.
    counts_blank_rows: bool

    def rows(self) -> Iterator[Row]: ...
    def fraction(self) -> float | None: ...
    def check_row_count(self, header_row: int) -> None: ...


class Book(Protocol):
    # Each sheet's name, and whether it is visible.
    sheets: dict[str, bool]

    def source(self, sheet: str) -> Source: ...
    def close(self) -> None: ...


@dataclass
class Choice:
    source: Source
    sample: Sample
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    delimiter: str | None = None
    encoding: str | None = None
    notices: list[str] = field(default_factory=list)
    doubt: str | None = None


def choose_text(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Choice:
    notices = []
    if options.encoding:
        encoding = codec_named(options.encoding)
    else:
        file.seek(0)
        encoding = detect_encoding(file.read(SAMPLE_BYTES)) or "utf-8"
        if not encoding.startswith("utf-"):
            notices.append(
                f"The file is not Unicode, and was read as {ENCODINGS.get(encoding, encoding)}. "
                "If accented letters look wrong, choose another encoding."
            )
    head = Decoder(file, encoding).read(_HEAD_BYTES)
    samples: dict[str, Sample] = {}
    # Fields named, whether the header splits at all, rows as wide as the header, and that width.
    evidence: dict[str, tuple[int, bool, int, int]] = {}
    for delimiter in _candidate_delimiters(options, head):
        widths: dict[int, int] = {}
        rows = _noting_widths(TextSource(file, encoding, delimiter, limits), widths)
        sample = samples[delimiter] = take_sample(rows, options.header_row, score)
        below = [widths[number] for number, _ in sample.rows[sample.index :]] or [1]
        evidence[delimiter] = (sample.score, below[0] > 1, below.count(below[0]), below[0])

    best = max(evidence, key=evidence.__getitem__)
    named, splits, _, _ = evidence[best]
    doubt = None
    if not splits:
        # A single column of unknown name may only mean that the true separator ran into an error.
        failed = [each for each, sample in samples.items() if sample.error and not named]
        tied = [each for each in samples if evidence[each][0] == named]
        best = max(failed, key=head.count) if failed else tied[0]
    elif rivals := [each for each in evidence if each != best and evidence[each] == evidence[best]]:
        doubt = (
            f"Either a {DELIMITERS[best]} or a {DELIMITERS[rivals[0]]} could be the separator. "
            "Which one divides the columns?"
        )
    source = TextSource(file, encoding, best, limits)
    return Choice(source, samples[best], delimiter=best, encoding=encoding, notices=notices, doubt=doubt)


def _candidate_delimiters(options: Options, head: str) -> list[str]:
    if options.delimiter:
        if len(options.delimiter) != 1 or options.delimiter in '"\r\n':
            raise Unreadable(
                f"{options.delimiter!r} cannot be a separator. Choose one character, such as a comma.",
                "delimiter",
            )
        return [options.delimiter]
    if declared := SEP_LINE.match(head):
        return [declared[1]]
    return [each for each in DELIMITERS if each == "," or each in head]


def _noting_widths(source: TextSource, widths: dict[int, int]) -> Iterator[Row]:
    for row in source.rows():
        widths[row[0]] = source.untrimmed
        yield row


def choose_sheet(book: Book, options: Options, score: Score) -> Choice:
    visible = [name for name, shown in book.sheets.items() if shown]
    names = visible if options.sheet is None else [_sheet_named(options.sheet, list(book.sheets))]
    samples: dict[str, Sample] = {}
    for name in names:
        sample = take_sample(book.source(name).rows(), options.header_row, score)
        if sample.rows or sample.error or options.sheet is not None or options.header_row is not None:
            del sample.rows[sample.index + 2 :]  # a workbook may have very many sheets
            samples[name] = sample
    if not samples:
        hidden = [name for name in book.sheets if name not in visible]
        if hidden:
            message = f"The visible sheets are empty. To read a hidden one, choose it: {_listed(hidden)}."
            raise Unreadable(message, "sheet", list(book.sheets))
        raise Unreadable("The workbook is empty: none of its sheets has any data.", sheets=visible)

    top = max(sample.score for sample in samples.values())
    # A sheet that failed before its header could be judged may well be the one that was meant.
    alike = [
        name for name, each in samples.items() if 3 * each.score >= 2 * top or (each.error and not each.rows)
    ]
    rivals = [name for name in alike if samples[name].has_data or samples[name].error]
    best = max(rivals or alike, key=lambda name: (samples[name].score, bool(samples[name].rows)))
    offered = [name for name in book.sheets if name in visible or name == best]
    choice = Choice(book.source(best), samples[best], sheet=best, sheets=offered)
    if len(rivals) > 1:
        choice.doubt = (
            f"More than one sheet could hold the data: {_listed(rivals)}. Which sheet should be read?"
        )
    unread = [name for name in visible if name != best and (name in samples or name not in names)]
    if unread:
        choice.notices.append(f"Only the sheet '{best}' was read, and not {_listed(unread)}.")
    return choice


def _sheet_named(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise Unreadable(f"The workbook has no sheet named {wanted!r}. It has {_listed(names)}.", "sheet", names)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ", ".join(f"'{name}'" for name in names[:10]) + more
