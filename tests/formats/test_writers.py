import csv
import io
from itertools import count

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from importer.formats import DELIMITERS, ERROR, UNSAVED_FORMULA, Limits, Options, open_table, writers
from importer.formats.writers import (
    TemplateColumn,
    TooBigForXlsx,
    csv_chunks,
    template_csv,
    template_xlsx,
    write_xlsx,
)

REPORT = ["import_row", "import_status", "import_problems"]
PIECES = [*"=+-@'\t\r\n\",;| a1é😀<&\0\x01\x1a\uffff", "_x000D_", "_x005F", "_"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


def read(data):
    with open_table(io.BytesIO(data), Options(), Limits(), lambda cells: cells.count("sku")) as table:
        return table.layout, [cells for _, cells in table.rows]


def as_csv(header, rows, delimiter=","):
    return b"".join(csv_chunks(header, rows, delimiter))


def as_xlsx(header, rows, highlighted=()):
    out = io.BytesIO()
    write_xlsx(out, header, ((row, highlighted) for row in rows))
    return out.getvalue()


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from([*DELIMITERS, None]))
def test_a_report_reads_back_as_the_cells_that_went_in(pairs, delimiter):
    header = ["=a", "'b", "c"]
    rows = [[*pair, "end"] for pair in pairs]
    report = [*REPORT, *header], [["2", "invalid", "-x, y; z", *row] for row in rows]
    layout, back = read(as_csv(*report, delimiter) if delimiter else as_xlsx(*report))
    assert (layout.headers, layout.written_by_us, layout.doubt) == (header, "report", None)
    assert (back, layout.delimiter) == (rows, delimiter)


def test_no_csv_cell_can_run_in_a_spreadsheet():
    data = as_csv(["=h"], [["=1+1", "+1", "-1", "@a", "\tb", "\rc", "'d", "e=f"]])
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))) == [
        ["'=h"],
        ["'=1+1", "'+1", "'-1", "'@a", "'\tb", "'\rc", "''d", "e=f"],
    ]


def test_csv_is_streamed():
    assert next(csv_chunks(["n"], ([str(n)] for n in count()))).startswith(b"\xef\xbb\xbfn\r\n0\r\n")


def test_only_a_report_turns_error_words_back_into_errors():
    cells = ["#N/A", UNSAVED_FORMULA]
    assert read(as_csv([*REPORT, "a", "b"], [["2", "", "", *cells]]))[1] == [
        [[ERROR, each] for each in cells]
    ]
    layout, rows = read(as_csv(["a", "b", "import_row"], [[*cells, "2"]]))
    assert (layout.written_by_us, layout.headers, rows) == ("export", ["a", "b"], [cells])


def test_other_files_keep_their_apostrophes_and_columns():
    layout, rows = read(b"sku,import_status\n'=A,new\n")
    assert (layout.written_by_us, rows) == (None, [["'=A", "new"]])


def test_xlsx_cells_are_text_with_the_bad_ones_marked():
    sheet = openpyxl.load_workbook(io.BytesIO(as_xlsx(["a", "b", "c"], [["=1+1", "007"]], {1, 2}))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("=1+1", "s"), ("007", "s")]
    assert [cell.fill.patternType for cell in sheet[2]] == [None, "solid", "solid"]
    assert (sheet.freeze_panes, sheet["A1"].font.b, sheet["B2"].number_format) == ("A2", True, "@")


def test_what_cannot_fit_a_sheet_is_refused_and_never_cut(monkeypatch):
    monkeypatch.setattr(writers, "XLSX_MAX_ROWS", 2)
    fits = [["x" * 32_767], ["\r" * 32_766 + "x"]]
    assert read(as_xlsx(["sku"], fits))[1] == fits
    for rows in ([["x" * 32_768]], [["😀" * 16_384]], [["x"]] * 3, [["x"] * 16_385]):
        with pytest.raises(TooBigForXlsx, match="CSV"):
            as_xlsx(["sku"], rows)


CHOICES = ["=a", "b, c", *(f"choice {n}" for n in range(300))]
COLUMNS = [TemplateColumn("sku", "Required.", as_text=True), TemplateColumn("Größe", "Pick one.", CHOICES)]


def test_the_xlsx_template_guides_and_reads_back_without_doubt():
    book = openpyxl.load_workbook(io.BytesIO(template_xlsx({"Data": COLUMNS})))
    sheet = book.active
    assert [cell.comment.text for cell in sheet[1]] == ["Required.", "Pick one."]
    assert sheet.column_dimensions["A"].number_format == "@"
    (rule,) = sheet.data_validations.dataValidation
    title, place = rule.formula1.split("!")
    assert "B500" in rule.sqref
    assert [(cell.value, cell.data_type) for (cell,) in book[title][place]] == [
        (each, "s") for each in CHOICES
    ]

    sheet.append(["007", "b, c"])
    out = io.BytesIO()
    book.save(out)
    layout, rows = read(out.getvalue())
    assert (layout.headers, layout.doubt, layout.notices) == (["sku", "Größe"], None, [])
    assert rows == [["007", "b, c"]]


def test_the_csv_template_reads_back_without_doubt():
    layout, rows = read(template_csv(COLUMNS) + b"007,a\r\n")
    assert (layout.headers, layout.doubt, rows) == (["sku", "Größe"], None, [["007", "a"]])
