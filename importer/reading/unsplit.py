"""Recognise a sheet that holds lines of separated text, like a CSV file opened with the wrong separator."""

from importer.messages import Message
from importer.reading.header import Sample, names_in
from importer.reading.layout import DELIMITERS, Score

_TITLE_LINES = 5


def unsplit_doubt(sample: Sample, score: Score) -> Message | None:
    """Return the question to ask if the sheet's first column holds whole lines of a text file."""
    rows = [(number, names_in(cells)) for number, cells in sample.rows[sample.headerless :]]
    for index, (number, names) in enumerate(rows[:_TITLE_LINES]):
        if len(names) != 1:
            continue
        below = [line[0] for _, line in rows[index + 1 :]]
        for delimiter, name in DELIMITERS.items():
            parts = [part.strip(' "') for part in names[0].split(delimiter)]
            names_fields = len(parts) > 1 and score(parts) > max(1, sample.score)
            # In a single column such as "Last, first", a space follows the comma.
            looks_divided = not sample.score and len(parts) > 1 and ", " not in names[0]
            alike = sum(delimiter in line for line in below)
            if (names_fields or (looks_divided and below)) and 4 * alike >= 3 * len(below):
                return Message(
                    "The sheet's first column holds whole lines of {separator}-separated text, as when a CSV "
                    "file is opened with the wrong separator. Upload that CSV file, or split the column "
                    "with Text to Columns. If it really is one column, choose row {row} as the header.",
                    separator=name,
                    row=number,
                )
    return None
