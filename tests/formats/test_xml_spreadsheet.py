import pytest

from importer.formats import DATE, ERROR, NUMBER, UNSAVED_FORMULA

STYLES = (
    '<Style ss:ID="zip"><NumberFormat ss:Format="00000"/></Style><Style ss:ID="heir" ss:Parent="zip"/>'
    '<Style ss:ID="hours"><NumberFormat ss:Format="[h]:mm"/></Style>'
    '<Style ss:ID="day"><NumberFormat ss:Format="Short Date"/></Style>'
    '<Style ss:ID="amount"><NumberFormat ss:Format="Standard"/></Style>'
)


def cell(text, kind="String", attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{kind}">{text}</Data></Cell>'


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (cell("2.50", "Number"), [NUMBER, "2.5"]),
        (cell("501", "Number", 'ss:StyleID="heir"'), [NUMBER, "00501"]),
        (cell("15000", "Number", 'ss:StyleID="amount"'), [NUMBER, "15000"]),
        (cell("45322", "Number", 'ss:StyleID="day"'), [DATE, "2024-01-31"]),
        (cell("007", "Number"), "007"),
        (cell("n/a", "Number"), "n/a"),
        (cell("2024-01-31T00:00:00.000", "DateTime"), [DATE, "2024-01-31"]),
        (cell("1899-12-31T09:30:00.000", "DateTime"), "09:30:00"),
        (cell("1900-01-01T12:00:00.000", "DateTime", 'ss:StyleID="hours"'), "36:00:00"),
        (cell("1900-02-28T23:00:00.000", "DateTime", 'ss:StyleID="hours"'), "1439:00:00"),
        (cell("1900-02-29T06:30:00.000", "DateTime", 'ss:StyleID="hours"'), "1446:30:00"),
        (cell("1900-03-01T00:00:00.000", "DateTime", 'ss:StyleID="hours"'), "1464:00:00"),
        (cell("0", "Boolean"), "FALSE"),
        (cell("#N/A", "Error"), [ERROR, "#N/A"]),
        ('<Cell ss:Formula="=1+1"/>', [ERROR, UNSAVED_FORMULA]),
        (cell("a<B>b</B>&#10;c"), "ab\nc"),
        ('<Cell><Data ss:Type="String">a</Data><Comment><ss:Data>note</ss:Data></Comment></Cell>', "a"),
    ],
)
def test_kinds_of_cell(cells, xml_book, xml, expected):
    assert cells(xml_book(f"<Row>{xml}</Row>", STYLES)) == {2: [expected]}


def test_rows_and_cells_keep_their_stated_places(cells, xml_book):
    wide, placed = cell("a", attributes='ss:MergeAcross="1"'), cell("c", attributes='ss:Index="5"')
    data = xml_book(
        f'<Row ss:Index="4">{wide}{cell("b")}{placed}</Row><Row ss:Span="2"/><Row>{cell("d")}</Row>'
    )
    assert cells(data) == {4: ["a", "", "b", "", "c"], 8: ["d"]}


def test_a_hidden_sheet_is_not_read(read, xml_book):
    table = f"<Table><Row>{cell('sku')}{cell('name')}</Row><Row>{cell('B')}</Row></Table>"
    options = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>"
    more = f'<Worksheet ss:Name="Old">{table}{options}</Worksheet><Worksheet ss:Name="Last"/>'
    layout, rows = read(xml_book(f"<Row>{cell('A')}</Row>", more=more))
    assert (layout.format, layout.sheets, rows) == ("xml", ["One", "Last"], [(2, ["A"])])


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1251", "shift_jis"])
def test_the_declared_encoding_is_used(cells, xml_book, encoding):
    text = xml_book(f"<Row>{cell('Болт')}</Row>").replace('"1.0"', f'"1.0" encoding="{encoding}"')
    assert cells(f"\n{text}".encode(encoding)) == {2: ["Болт"]}


def test_one_that_is_cut_off_gives_no_rows(refusal, xml_book):
    text = xml_book(f"<Row>{cell('A')}</Row>" * 100)
    for end in ("</Table>", "</Workbook>"):
        assert "incomplete" in str(refusal(text[: text.index(end)]))


def test_entities_are_never_expanded(refusal, xml_book):
    text = xml_book(f"<Row>{cell('&word;')}</Row>").replace(
        "<Workbook", '<!DOCTYPE a [<!ENTITY word "x">]><Workbook'
    )
    assert "XML" in str(refusal(text))
