"""A row that is hidden or filtered out is a question, in every format that can hide one."""

import io

import pytest
import xlwt

LINES = {2: "A", 3: "B", 4: "C"}


def rows_of(template, hiding):
    """Rows 2 to 4, of which row 3 has the attributes `hiding`."""
    return "".join(
        template.format(number=number, text=text, hiding=hiding * (number == 3))
        for number, text in LINES.items()
    )


def xls():
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("One")
    for number, text in {1: "sku", **LINES}.items():
        sheet.write(number - 1, 0, text)
    sheet.row(2).hidden = True
    book.save(out)
    return out.getvalue()


XLSX_ROW = '<row r="{number}"{hiding}><c r="A{number}" t="inlineStr"><is><t>{text}</t></is></c></row>'
ODS_ROW = (
    "<table:table-row{hiding}><table:table-cell><text:p>{text}</text:p></table:table-cell></table:table-row>"
)
XML_ROW = '<Row{hiding}><Cell><Data ss:Type="String">{text}</Data></Cell></Row>'
HTML_ROW = "<tr{hiding}><td>{text}"


@pytest.fixture
def files(workbook, ods, xml_book, zipped):
    def page(rows):
        return f"<html><style>tr.off {{ display: none }}</style><table><tr><th>sku{rows}</table>"

    first, second, third = (ODS_ROW.format(hiding="", text=text) for text in LINES.values())
    folded = f'<table:table-row-group table:display="false">{second}</table:table-row-group>'
    return {
        "xlsx": workbook(rows_of(XLSX_ROW, ' hidden="1"')),
        "xlsx with no height": workbook(rows_of(XLSX_ROW, ' ht="0" customHeight="1"')),
        "xls": xls(),
        "ods": ods(rows_of(ODS_ROW, ' table:visibility="collapse"')),
        "ods filter": ods(rows_of(ODS_ROW, ' table:visibility="filter"')),
        "ods group": ods(first + folded + third),
        "xml": xml_book(rows_of(XML_ROW, ' ss:Hidden="1"')),
        "html": page(rows_of(HTML_ROW, " style='display:none'")),
        "html class": page(rows_of(HTML_ROW, " class=off")),
        "html body": page("<tr><td>A<tbody hidden><tr><td>B</tbody><tr><td>C"),
        "zip": zipped({"book.xlsx": workbook(rows_of(XLSX_ROW, ' hidden="true"'))}),
    }


def test_a_hidden_row_is_a_question_until_it_is_skipped_or_kept(files, refusal, opened):
    for kind, data in files.items():
        question = refusal(data)
        assert (question.option, "starting with row 3." in str(question)) == ("hidden_rows", True), kind
        for choice, skipped in {"skip": [3], "keep": []}.items():
            with opened(data, hidden_rows=choice) as table:
                assert list(table.rows) == [(number, [text]) for number, text in LINES.items()], kind
                assert table.take_skipped() == skipped, kind


def test_a_hidden_row_far_down_is_found(refusal, workbook):
    rows = [
        XLSX_ROW.format(number=number, text="A", hiding=' hidden="1"' * (number == 4000))
        for number in range(2, 5000)
    ]
    assert "starting with row 4000." in str(refusal(workbook("".join(rows))))


def test_hidden_rows_that_are_blank_or_above_the_header_ask_nothing(cells):
    page = "<table><tr hidden><td>Report<tr><th>sku<th>name<tr><td>A<td>Bolt<tr hidden><td><td></table>"
    assert cells(page) == {3: ["A", "Bolt"]}
