"""Which encoding and separator: each candidate is sampled, and the best header wins."""

from collections.abc import Iterator
from typing import IO

from importer.reading.cells import Row
from importer.reading.header import Sample, take_sample
from importer.reading.layout import DELIMITERS, ENCODINGS, Options, Score
from importer.reading.limits import Limits
from importer.reading.refusals import Unreadable
from importer.reading.sources import Choice
from importer.reading.text.decoding import SAMPLE_BYTES, Decoder, codec_named, detect_encoding
from importer.reading.text.rows import SEP_LINE, TextSource

_HEAD_BYTES = 64 * 1024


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
