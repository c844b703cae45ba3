"""Write the error report, of every invalid or failed row, and the report of all rows.

Both can be uploaded again. So only their sentences are translated: their headers, statuses and cells are the
same in every language.
"""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from importer.fields import Number
from importer.fields.number_spellings import is_currency
from importer.fields.problems import Problem
from importer.formats.cells import NUMBER, as_date, link_or_cell, text_of, unit_of, without_link
from importer.formats.writers import Sheet, csv_chunks, write_xlsx
from importer.i18n.languages import ENGLISH, Language
from importer.i18n.messages import Message
from importer.mapping.field_cells import without_null_words
from importer.mapping.options import ColumnMapping
from importer.mapping.transforms import filled_down_value
from importer.privacy.queries import checkpoint_of
from importer.review.queries import Selection
from importer.review.rows import RecordIds, ShownRow, batches, describe_problem, id_as_text, iter_rows
from importer.services import Services
from importer.uploads.upload import Upload

OWN_COLUMNS = ("import_row", "import_status", "import_problems")
_STATUS_AFTER_UNDO = {"created": "deleted", "updated": "restored"}
_CELLS_REMOVED = Problem(
    "removed", Message("Its sensitive and ignored cells are no longer kept. Fill them in again.")
)


def as_csv(services: Services, upload: Upload, language: Language = ENGLISH) -> Iterator[bytes]:
    lines = (cells for cells, _ in _error_lines(services, upload, language))
    return csv_chunks([*OWN_COLUMNS, *upload.headers], lines, _delimiter(upload))


def as_xlsx(services: Services, upload: Upload, out: BinaryIO, language: Language = ENGLISH) -> None:
    write_xlsx(out, *as_sheet(services, upload, language))


def as_sheet(services: Services, upload: Upload, language: Language) -> Sheet:
    return Sheet([*OWN_COLUMNS, *upload.headers], _error_lines(services, upload, language))


def all_rows_as_csv(services: Services, upload: Upload, language: Language = ENGLISH) -> Iterator[bytes]:
    """Write each row with its outcome (before the import, its verdict) and its record's id."""

    def lines() -> Iterator[list[str]]:
        ids, cells_of = RecordIds(services, upload), _cells_reader(services, upload)
        for rows in batches(services, upload, Selection()):
            ids_by_row = ids.for_rows(rows)
            services.session().rollback()
            for row in rows:
                text = id_as_text(ids_by_row.get(row.number, ""))
                problems = _problems_text(services, upload, row.problems, language)
                yield [str(row.file_row), _status(upload, row), text, problems, *cells_of(row)]

    headers = ["import_row", "import_status", "import_record_id", "import_problems", *upload.headers]
    return csv_chunks(headers, lines(), _delimiter(upload))


def _status(upload: Upload, row: ShownRow) -> str:
    if upload.status == "undone" and row.outcome in _STATUS_AFTER_UNDO:
        return "kept" if row.kept_because else _STATUS_AFTER_UNDO[row.outcome]
    return row.outcome or ("left out" if row.left_out else row.verdict)


def _delimiter(upload: Upload) -> str:
    return (upload.layout and upload.layout.delimiter) or ","


def _problems_text(services: Services, upload: Upload, problems: list[Problem], language: Language) -> str:
    return " | ".join(language.text(describe_problem(services, upload, problem)) for problem in problems)


def _error_lines(
    services: Services, upload: Upload, language: Language
) -> Iterator[tuple[list[str], set[int]]]:
    """Yield each line of the error report, with the positions of the cells to highlight."""
    mapping, cells_of = upload.mapping, _cells_reader(services, upload)
    checkpoint = checkpoint_of(services.connection, upload.id)
    # Whoever uploads the report again must know that its blanks are not what the file had.
    removed = [_CELLS_REMOVED] if checkpoint and checkpoint.fields and checkpoint.is_final else []
    for row in iter_rows(services, upload, Selection("report")):
        blocking, cells = [problem for problem in row.problems if not problem.warning], cells_of(row)
        status = "left out" if row.left_out else "invalid" if row.verdict == "invalid" else "failed"
        bad = {column for problem in blocking for column in mapping.columns_in(problem.field, cells)}
        if any(problem.code == "stray_cell" for problem in blocking):
            bad.update(range(len(upload.headers), len(cells)))
        problems = _problems_text(services, upload, blocking + removed, language)
        yield [str(row.file_row), status, problems, *cells], {len(OWN_COLUMNS) + column for column in bad}


def _cells_reader(services: Services, upload: Upload) -> Callable[[ShownRow], list[str]]:
    """Return a function that gives a row's cells as text, padded to the width of the header."""
    mapping, width = upload.mapping, len(upload.headers)
    with_comma = {
        column
        for name, way in mapping.conventions.items()
        if way == "comma"
        for column in mapping.value_columns(name)
    }
    fields = services.binding_for_upload(upload).fields
    dated = {
        column
        for name, field in fields.items()
        if field.convention == "date_order"
        for column in mapping.value_columns(name)
    }
    amounts = {
        column
        for name, field in fields.items()
        if isinstance(field, Number)
        for column in mapping.value_columns(name)
    }
    return lambda row: (
        _texts(row, mapping, with_comma, dated, amounts) + [""] * (width - len(row.typed_cells))
    )


def _texts(
    row: ShownRow, mapping: ColumnMapping, with_comma: set[int], dated: set[int], amounts: set[int]
) -> list[str]:
    """Write a row's cells as text that will read back as the same values.

    - A workbook's number takes the decimal mark of the text cells in its column.
    - A number that counts days in the 1904 calendar would be four years out, so it is written as its date.
    - A currency that only the cell's format showed is written out.
    - A link is written as its address, in the column of a field that reads links.
    - A null word is written as a blank.
    """
    typed = list(map(filled_down_value, row.typed_cells))  # in a report, the row above is another
    if mapping.linked:
        linked = {column for name in mapping.linked for column in mapping.sources.get(name, ())}
        typed = [(link_or_cell if at in linked else without_link)(cell) for at, cell in enumerate(typed)]
    typed = without_null_words(typed, mapping.chosen_null)
    cells = list(map(text_of, typed))
    for column in with_comma:
        if column < len(cells) and typed[column][:1] == [NUMBER]:
            cells[column] = cells[column].replace(".", ",")
    for column in amounts:
        if column < len(cells) and is_currency(unit := unit_of(typed[column])):
            cells[column] += f" {unit}"
    for column in dated:
        if column < len(cells) and (date := as_date(typed[column])) != typed[column]:
            cells[column] = text_of(date)
    return cells
