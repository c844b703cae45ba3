import io

import openpyxl


def book_of(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


TABLE = [["sku", "name"], ["A", "Bolt"]]


def test_the_visible_sheet_that_names_the_fields_is_read(read):
    layout, rows = read(book_of(Notes=[["Read me"], ["name"], ["x"]], Hidden=TABLE, Blank=[], Stock=TABLE))
    assert (layout.sheet, layout.sheets, layout.doubt) == ("Stock", ["Notes", "Blank", "Stock"], None)
    assert layout.notices == ["Only the sheet 'Stock' was read, and not 'Notes'."]
    assert rows == [(2, ["A", "Bolt"])]


def test_two_likely_sheets_are_a_question(read, refusal):
    data = book_of(Form=TABLE[:1], May=TABLE, June=TABLE)
    layout, _ = read(data)
    assert (layout.sheet, layout.doubt_option) == ("May", "sheet")
    layout, _ = read(data, sheet="june")
    assert (layout.sheet, layout.doubt) == ("June", None)
    error = refusal(data, sheet="July")
    assert (error.option, error.sheets) == ("sheet", ["Form", "May", "June"])


def test_a_hidden_sheet_is_read_only_when_chosen(read, refusal):
    data = book_of(Blank=[], Hidden=TABLE)
    assert refusal(data).option == "sheet"
    assert read(data, sheet="Hidden")[1] == [(2, ["A", "Bolt"])]
