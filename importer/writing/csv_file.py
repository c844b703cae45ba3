"""CSV that no spreadsheet will run."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from importer.reading.own_files import ESCAPED_STARTS

_CHUNK_CHARACTERS = 64 * 1024


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[str]], delimiter: str = ",") -> Iterator[bytes]:
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.writer(buffer, delimiter=delimiter)
    for row in chain([header], rows):
        writer.writerow(["'" + cell if cell.startswith(ESCAPED_STARTS) else cell for cell in row])
        if buffer.tell() >= _CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    if buffer.tell():
        yield buffer.getvalue().encode()
