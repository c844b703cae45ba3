"""The error report: every invalid or failed row, in a file that can be mended and uploaded again.

Only its sentences are translated. Its headers, statuses and cells are the same in every language.
"""

from collections.abc import Iterator
from typing import BinaryIO

from importer.languages import ENGLISH, Language
from importer.reading.cells import NUMBER, as_date, text_of
from importer.schema.shaping import filled_in
from importer.steps.reports.problem_sentences import sentence
from importer.steps.reports.shown_rows import ShownRow, every
from importer.steps.runtime.services import Site
from importer.store.row_pages import Selection
from importer.store.upload_state import Upload
from importer.writing import csv_chunks, write_xlsx

OWN_COLUMNS = ("import_row", "import_status", "import_problems")


def as_csv(site: Site, upload: Upload, language: Language = ENGLISH) -> Iterator[bytes]:
    delimiter = (upload.layout and upload.layout.delimiter) or ","
    return csv_chunks(
        [*OWN_COLUMNS, *upload.headers], (cells for cells, _ in _lines(site, upload, language)), delimiter
    )


def as_xlsx(site: Site, upload: Upload, out: BinaryIO, language: Language = ENGLISH) -> None:
    write_xlsx(out, [*OWN_COLUMNS, *upload.headers], _lines(site, upload, language))


def _lines(site: Site, upload: Upload, language: Language) -> Iterator[tuple[list[str], set[int]]]:
    mapping, width = upload.mapping, len(upload.headers)
    with_comma = {
        mapping.sources[name][0]
        for name, way in mapping.conventions.items()
        if way == "comma" and name in mapping.sources
    }
    fields = site.binding_of(upload).fields
    dated = {
        columns[0]
        for name, columns in mapping.sources.items()
        if name in fields and fields[name].convention == "date_order"
    }
    for row in every(site, upload, Selection("report")):
        blocking = [problem for problem in row.problems if not problem.warning]
        status = "left out" if row.left_out else "invalid" if row.verdict == "invalid" else "failed"
        cells = _texts(row, with_comma, dated) + [""] * (width - len(row.typed_cells))
        bad = {column for problem in blocking for column in mapping.sources.get(problem.field, ())}
        if any(problem.code == "stray_cell" for problem in blocking):
            bad.update(range(width, len(cells)))
        said = " | ".join(language.text(sentence(site, upload, problem)) for problem in blocking)
        yield [str(row.number), status, said, *cells], {len(OWN_COLUMNS) + column for column in bad}


def _texts(row: ShownRow, with_comma: set[int], dated: set[int]) -> list[str]:
    """A workbook's numbers become text here, so they take the decimal mark of the text around them.

    One that counts days in the 1904 calendar would be four years out, and is written as its date.
    """
    typed = list(map(filled_in, row.typed_cells))  # in a report, the row above may be any
    cells = list(map(text_of, typed))
    for column in with_comma:
        if column < len(cells) and typed[column][:1] == [NUMBER]:
            cells[column] = cells[column].replace(".", ",")
    for column in dated:
        if column < len(cells) and (date := as_date(typed[column])) != typed[column]:
            cells[column] = text_of(date)
    return cells
