"""What a workbook shows beside a number reaches the fields, and the noise of its arithmetic does not."""

import io

import pytest
import xlwt

from importer.formats import NUMBER
from importer.formats.cells import text_of, unit_of


@pytest.fixture
def formatted(cells, workbook):
    def formatted(stored, code):
        return cells(workbook(f'<row><c s="1"><v>{stored}</v></c></row>', code=code))[2][0]

    return formatted


@pytest.mark.parametrize(
    ("stored", "code", "text"),
    [
        ("0.19", "0%", "19%"),
        ("7.0000000000000007E-2", "0.00%", "7%"),
        ("0.12345", "0%", "12.345%"),
        ("-0.025", "0.0%;[Red]-0.0%", "-2.5%"),
        ("0", '0%;-0%;"-"', "0%"),
        ("2", "0\\ %", "200%"),
        ("19", '0"%"', "19%"),
        ("5", "00\\%", "5%"),
        ("0.19", "[<1]0%;0", "19%"),
        ("19", "[<1]0%;0", "19"),
    ],
)
def test_a_percentage_is_read_as_it_would_be_typed(formatted, stored, code, text):
    assert formatted(stored, code) == [NUMBER, text]


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ('"$"#,##0.00', "$"),
        ("[$¥-411]#,##0", "¥"),
        ("#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "€"),
        ("[$CHF]\\ #,##0.00", "CHF"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$"),
        ('#,##0.00\\ "zł"', "zł"),
        ('"R$"\\ #,##0.00', "R$"),
        ("[$-409]#,##0.00", ""),
        ("_(* #,##0.00_);_(* \\(#,##0.00\\)", ""),
        ("0.00E+00", ""),
        ("# ?/?", ""),
        ("@", ""),
    ],
)
def test_a_currency_is_known_beside_the_plain_number(formatted, code, unit):
    cell = formatted("7.5", code)
    assert (text_of(cell), unit_of(cell)) == ("7.5", unit)


RATE_AND_YEN = [[NUMBER, "19%"], [NUMBER, "900", "", "¥"]]


def test_an_xls_file_gives_its_percentages_and_currencies(cells):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("One")
    sheet.write(0, 0, "sku")
    sheet.write(1, 0, 0.19, xlwt.easyxf(num_format_str="0%"))
    sheet.write(1, 1, 900, xlwt.easyxf(num_format_str="[$¥-411]#,##0"))
    book.save(out)
    assert cells(out.getvalue(), header_row=1) == {2: RATE_AND_YEN}


def test_an_ods_file_gives_its_percentages_and_currencies(cells, ods):
    styles = (
        '<number:currency-style style:name="N1"><number:currency-symbol>¥</number:currency-symbol>'
        '<number:number number:decimal-places="0" number:grouping="true"/></number:currency-style>'
        '<style:style style:name="yen" style:family="table-cell" style:data-style-name="N1"/>'
    )
    row = (
        '<table:table-row><table:table-cell office:value-type="percentage" office:value="0.19"/>'
        '<table:table-cell table:style-name="yen" office:value-type="float" office:value="900"/>'
        '<table:table-cell office:value-type="currency" office:currency="USD" office:value="7"/>'
        "</table:table-row>"
    )
    assert cells(ods(row, styles=styles), header_row=1) == {2: [*RATE_AND_YEN, [NUMBER, "7", "", "USD"]]}


def test_an_xml_spreadsheet_gives_its_percentages_and_currencies(cells, xml_book):
    styles = (
        '<Style ss:ID="rate"><NumberFormat ss:Format="Percent"/></Style>'
        '<Style ss:ID="yen"><NumberFormat ss:Format="[$¥-411]#,##0"/></Style>'
    )
    row = (
        '<Row><Cell ss:StyleID="rate"><Data ss:Type="Number">0.19</Data></Cell>'
        '<Cell ss:StyleID="yen"><Data ss:Type="Number">900</Data></Cell></Row>'
    )
    assert cells(xml_book(row, styles), header_row=1) == {2: RATE_AND_YEN}


@pytest.mark.parametrize(
    "row",
    [
        '<td x:num="0.19">19%<td x:num="900">¥900',
        '<td x:num="19">19.0%<td x:num="900">900 ¥',
        '<td sdval="0.19" sdnum="1033;0;0%">19%<td sdval="900" sdnum="1033;0;[$¥-411]#,##0">¥900',
    ],
)
def test_a_web_page_gives_its_percentages_and_currencies(cells, row):
    assert cells(f"<table><tr><th>sku<th>price<tr>{row}</table>") == {2: RATE_AND_YEN}


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (100.1 - 100, "0.1"),
        (1234.56 - 1234.5, "0.06"),
        (100 - 100.1, "-0.1"),
        (1234567.89 - 1234000, "567.89"),
        (sum([0.1] * 100), "10"),
        (0.1 + 0.2 - 0.3, "0"),
        ("0.0999999999999943", "0.1"),
        # These digits are meant.
        (1 / 3, "0.333333333333333"),
        (0.123456789012345, "0.123456789012345"),
        (1.0000000001, "1.0000000001"),
        (0.999999999999, "0.999999999999"),
        (1000000000000.01, "1000000000000.01"),
        (1.602176634e-19, "0.0000000000000000001602176634"),
        (99999999.999999, "99999999.999999"),
        (1000000.00000001, "1000000.00000001"),
        (1e-12 / 3, "0.000000000000333333333333333"),
    ],
)
def test_the_noise_of_arithmetic_is_dropped(formatted, stored, text):
    assert formatted(stored, "General") == [NUMBER, text]


def test_decimals_that_the_format_shows_are_never_noise(formatted):
    assert formatted("1.00000000000001", "0.00000000000000") == [NUMBER, "1.00000000000001"]


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ('[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', ""),
        ('#,##0.0,," M €"', "€"),
        ('"▲"0;"▼"0', ""),
        ('[=1]0" day";0" days"', "day"),
    ],
)
def test_one_format_gives_all_its_numbers_one_unit(formatted, code, unit):
    assert {unit_of(formatted(stored, code)) for stored in (1, 1900, 2_500_000)} == {unit}
