import io
import struct
from datetime import date

import pytest
import xlwt

from importer.formats import DATE, ERROR, NUMBER, UNSAVED_FORMULA, Limits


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


def saved(*column):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("One")
    for row, value in enumerate(["sku", *column]):
        sheet.write(row, 0, value)
    book.save(out)
    return bytearray(out.getvalue())


def root_entry(data):
    return data.index("Root Entry".encode("utf-16-le"))


@pytest.mark.parametrize("size", [64, 4096])
def test_sectors_that_php_libraries_share_between_streams(cells, size):
    data = saved("A")
    struct.pack_into("<ii", data, root_entry(data) + 116, 0, size)  # the workbook starts at sector 0 too
    assert cells(data) == {2: ["A"]}


def test_a_chain_of_sectors_that_loops_is_damage(refusal):
    data = saved("A")
    table = 512 + 512 * struct.unpack_from("<i", data, 76)[0]
    struct.pack_into("<i", data, table + 4, 0)
    assert "damaged" in str(refusal(data))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_bare_records_that_php_scripts_write(read, bare_xls, encoding):
    data = bare_xls([[b"sku", b"name", b"price"], [b"007", "José Muñoz".encode(encoding), 2.5]])
    layout, rows = read(data, Limits(encodings=("cp1252",)))
    assert (layout.format, layout.encoding) == ("xls", encoding)
    assert rows == [(2, ["007", "José Muñoz", [NUMBER, "2.5"]])]


def test_without_a_code_page_the_encoding_is_shown_and_can_be_chosen(read, refusal, bare_xls):
    data = bare_xls([[b"sku"], ["Łódź".encode("cp1250")]])
    layout, rows = read(data, encoding="cp1250")
    assert (layout.accented, rows) == (["Łódź"], [(2, ["Łódź"])])
    assert refusal(data, encoding="utf-8").option == "encoding"


def test_bare_records_that_are_cut_off_give_no_rows(refusal, bare_xls):
    assert "damaged" in str(refusal(bare_xls([[b"sku"], [b"A"], [b"B"]])[:-4]))


def with_results(*results, flags):
    data = saved(*(xlwt.Formula("1+1") for _ in results))
    for result in results:
        struct.pack_into("<dH", data, data.index(b"\x03\0\0\0\0\0\xff\xff"), result, flags)
    return data


@pytest.mark.parametrize(
    ("data", "first"),
    [
        (saved(xlwt.Formula("1+1")), [ERROR, UNSAVED_FORMULA]),
        (with_results(0, 0, flags=3), [ERROR, UNSAVED_FORMULA]),
        (with_results(0, 2, flags=3), [NUMBER, "0"]),
        (with_results(0, flags=2), [NUMBER, "0"]),
        (with_results(0, flags=0), [NUMBER, "0"]),
    ],
    ids=["xlwt", "never calculated", "calculated in PHP", "LibreOffice", "Excel"],
)
def test_a_placeholder_is_not_a_formulas_result(cells, data, first):
    assert cells(data)[2] == [first]
