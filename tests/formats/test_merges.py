"""One table with merged cells, in each format that has them."""

import io

import openpyxl
import pytest
import xlwt

# What is stored. The question marks are hidden under a merge.
TABLE = [
    ["sku", "name", "price"],
    ["A", "Bolt", "2"],
    ["B", "?", "3"],
    ["C", "", ""],
    ["D", "Set", "?"],
    ["E", "?", "?"],
    ["F", "Nut", "4"],
    ["", "", ""],
    ["G", "", "5"],
    ["H", "?", "6"],
]
# Rows and columns, by the row and column of the first cell.
SPANS = {(6, 0): (2, 1), (1, 1): (3, 1), (4, 1): (2, 2), (6, 1): (2, 1), (8, 1): (2, 1)}
COVERED = {
    (top + down, left + across)
    for (top, left), (rows, columns) in SPANS.items()
    for down in range(rows)
    for across in range(columns)
} - SPANS.keys()


def as_xlsx():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for texts in TABLE:
        book.active.append(texts)
    for (top, left), (rows, columns) in SPANS.items():
        book.active.merged_cells.add(f"{'ABC'[left]}{top + 1}:{'ABC'[left + columns - 1]}{top + rows}")
    book.save(out)
    return out.getvalue()


def as_xls():
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("One", cell_overwrite_ok=True)
    for (top, left), (rows, columns) in SPANS.items():
        sheet.merge(top, top + rows - 1, left, left + columns - 1)
    for top, texts in enumerate(TABLE):
        for left, text in enumerate(texts):
            sheet.write(top, left, text)
    book.save(out)
    return out.getvalue()


def markup(row, cell, covered):
    def spelled(top, left, text):
        rows, columns = SPANS.get((top, left), (1, 1))
        pattern = covered if (top, left) in COVERED else cell
        return pattern.format(
            text=text, rows=rows, columns=columns, index=left + 1, down=rows - 1, across=columns - 1
        )

    return "".join(
        row.format("".join(spelled(top, left, text) for left, text in enumerate(texts)))
        for top, texts in enumerate(TABLE)
    )


def as_ods():
    rows = markup(
        "<table:table-row>{}</table:table-row>",
        '<table:table-cell table:number-rows-spanned="{rows}" table:number-columns-spanned="{columns}">'
        "<text:p>{text}</text:p></table:table-cell>",
        "<table:covered-table-cell><text:p>{text}</text:p></table:covered-table-cell>",
    )
    return (
        f'<office:document a="opendocument.spreadsheet"><table:table>{rows}</table:table></office:document>'
    )


def as_xml():
    cell = '<Cell Index="{index}" MergeDown="{down}" MergeAcross="{across}"><Data>{text}</Data></Cell>'
    rows = markup("<Row>{}</Row>", cell, cell)
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return f'<Workbook xmlns="{space}"><Worksheet>{rows}</Worksheet></Workbook>'


def as_html():
    return f"<table>{markup('<tr>{}', '<td rowspan={rows} colspan={columns}>{text}', '')}</table>"


@pytest.mark.parametrize("save", [as_xlsx, as_xls, as_ods, as_xml, as_html])
def test_merged_cells_are_read_as_they_look(cells, save):
    assert cells(save()) == {
        2: ["A", "Bolt", "2"],
        3: ["B", "Bolt", "3"],
        4: ["C", "Bolt"],
        5: ["D", "Set"],
        6: ["E", "Set"],
        7: ["F", "Nut", "4"],
        9: ["G", "", "5"],
        10: ["H", "", "6"],
    }


def test_a_merge_to_the_end_of_the_sheet_makes_no_rows(cells, workbook):
    rows = '<row><c t="str"><v>A</v></c></row><row r="900"><c r="B900" t="str"><v>B</v></c></row>'
    after = '<mergeCells><mergeCell ref="C1:XFD1048576"/><mergeCell ref="A2:A1048576"/></mergeCells>'
    assert cells(workbook(rows, after=after)) == {2: ["A"], 900: ["A", "B"]}
