import io
from datetime import date

import openpyxl
import pytest
import xlwt

from importer.reading import DATE, ERROR, NUMBER, UNSAVED_FORMULA
from importer.reading.xlsx import shared_strings


@pytest.mark.parametrize(
    ("stored", "code", "cell"),
    [
        ("42.0", "General", [NUMBER, "42"]),
        ("274.65999999999997", "0.00", [NUMBER, "274.66"]),
        ("4.006381333931E+12", "0.00E+00", [NUMBER, "4006381333931"]),
        ("12345678901234567891", "0", [NUMBER, "12345678901234567891"]),
        ("-9007199254740993", "0", [NUMBER, "-9007199254740993"]),
        ("1.5E-7", "General", [NUMBER, "0.00000015"]),
        ("1234.5", '#,##0.00 "days";[Red]-0', [NUMBER, "1234.5"]),
        ("0.15", "0%", [NUMBER, "0.15"]),
        ("501", "00000", [NUMBER, "00501"]),
        ("1234567", "00000", [NUMBER, "1234567"]),
        ("1.5", "00000", [NUMBER, "1.5"]),
        ("5011234", "00000\\-0000", "00501-1234"),
        ("5011234", "[<=99999]00000;00000-0000", "00501-1234"),
        ("612345678", '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        ("7", '"SKU-"000', "SKU-007"),
        ("45322", "[$-409]d-mmm-yy;@", [DATE, "2024-01-31"]),
        ("45322.395833333333", "dd/mm/yyyy", [DATE, "2024-01-31 09:30:00"]),
        ("60", "yyyy-mm-dd", [NUMBER, "60"]),
        ("99999999", "yyyy-mm-dd", [NUMBER, "99999999"]),
        ("0.395833333333", "h:mm AM/PM", "09:30:00"),
        ("1.5", "[h]:mm", "36:00:00"),
        ("NaN", "General", [ERROR, "#NUM!"]),
    ],
)
def test_a_number_is_read_through_its_format(read, workbook, stored, code, cell):
    assert read(workbook(f'<row><c s="1"><v>{stored}</v></c></row>', code=code))[1] == [(2, [cell])]


def test_the_1904_calendar(read, workbook):
    data = workbook('<row><c s="1"><v>43830</v></c></row>', code="d/m/yy", properties='date1904="true"')
    assert read(data)[1] == [(2, [[DATE, "2024-01-01"]])]


@pytest.mark.parametrize(
    ("xml", "cell"),
    [
        ('<c t="b"><v>0</v></c>', "FALSE"),
        ('<c t="e"><f>X</f><v>#N/A</v></c>', [ERROR, "#N/A"]),
        ("<c><f>1+1</f><v/></c>", [ERROR, UNSAVED_FORMULA]),
        ('<c t="str"><f>A1</f></c>', [ERROR, UNSAVED_FORMULA]),
        ('<c t="str"><f>""</f><v></v></c>', ""),
        ("<c>\n <f>1+1</f>\n <v>2</v>\n</c>", [NUMBER, "2"]),
        ('<c t="d"><v>2024-01-31T00:00:00</v></c>', [DATE, "2024-01-31"]),
        ('<c t="s"><v>0</v></c>', "東京 a\rb"),
        ('<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>c</t></rPh></is></c>', "ab"),
        ('<c t="str"><v>_x005F_x000D_ _xD83D__xDE00_ _xD83D_</v></c>', "_x000D_ 😀 \ufffd"),
    ],
)
def test_kinds_of_cell(read, workbook, xml, cell):
    strings = "<si><r><t>東京</t></r><r><t> a_x000D_b</t></r><rPh><t>トウキョウ</t></rPh></si>"
    data = workbook(f'<row r="7">{xml}<c r="C7" t="b"><v>1</v></c></row>', strings=strings)
    assert read(data)[1] == [(7, [cell, "", "TRUE"])]


def test_strict_open_xml_is_read(read, workbook_parts, zipped):
    parts = workbook_parts("<row><c><v>1</v></c></row>")
    strict = {
        name: xml.replace("schemas.openxmlformats.org", "purl.oclc.org/ooxml").replace("/2006", "")
        for name, xml in parts.items()
    }
    assert read(zipped(strict))[1] == [(2, [[NUMBER, "1"]])]


def test_shared_strings_moved_to_disk_are_still_found(read, workbook, monkeypatch):
    monkeypatch.setattr(shared_strings, "_MEMORY_BYTES", 5000)
    order = [0, 2500, 1, 5999, 2501, 0]
    data = workbook(
        "".join(f'<row><c t="s"><v>{index}</v></c></row>' for index in order),
        strings="".join(f"<si><t>é{index}</t></si>" for index in range(6000)),
    )
    assert [cells for _, cells in read(data)[1]] == [[f"é{index}"] for index in order]


@pytest.mark.parametrize(
    "cell", ['<c t="s"><v>5</v></c>', '<c t="s"><v>-1</v></c>', "<c><v>x</v></c>", "<c>"]
)
def test_damage_names_its_row(refusal, workbook, cell):
    message = str(refusal(workbook(f'<row r="9">{cell}</row>', strings="<si><t>a</t></si>")))
    assert "damaged" in message
    assert "row 9" in message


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


def test_xls_gives_the_same_cells_as_xlsx(read):
    book, out = xlwt.Workbook(), io.BytesIO()
    book.dates_1904 = True
    hidden = book.add_sheet("Old")
    hidden.visibility = 1
    sheet = book.add_sheet("Stock")
    for each in (hidden, sheet):
        each.write(1, 0, "sku")
        each.write(2, 0, 501, xlwt.easyxf(num_format_str="00000"))
    sheet.write(2, 1, date(2024, 1, 31), xlwt.easyxf(num_format_str="DD/MM/YYYY"))
    sheet.write(2, 2, 0.1 + 0.2)
    sheet.write(2, 3, True)
    sheet.row(2).set_cell_error(4, 0x2A)
    book.save(out)
    layout, rows = read(out.getvalue())
    assert (layout.format, layout.sheet, layout.header_row, layout.doubt) == ("xls", "Stock", 2, None)
    assert rows == [(3, [[NUMBER, "00501"], [DATE, "2024-01-31"], [NUMBER, "0.3"], "TRUE", [ERROR, "#N/A"]])]
