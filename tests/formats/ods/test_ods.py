import pytest

from importer.formats import DATE, ERROR, NUMBER, UNSAVED_FORMULA, Limits, Unreadable, read_as


def cell(text="", attributes="", tag="table-cell"):
    return f"<table:{tag} {attributes}>{text and f'<text:p>{text}</text:p>'}</table:{tag}>"


def row(*cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'


def number(value, style="", shown="x"):
    return cell(shown, f'office:value-type="float" office:value="{value}" table:style-name="{style}"')


def repeated(text, times):
    return cell(text, f'table:number-columns-repeated="{times}"')


@pytest.mark.parametrize(
    ("shown", "attributes", "expected"),
    [
        ("1.204,57 €", 'office:value-type="currency" office:value="1204.567"', [NUMBER, "1204.567"]),
        ("15%", 'office:value-type="percentage" office:value="0.15"', [NUMBER, "15%"]),
        ("00501", 'office:value-type="float" office:value="501"', [NUMBER, "00501"]),
        ("0.00", 'office:value-type="float" office:value="0" table:formula="of:=1-1"', [NUMBER, "0"]),
        ("04.03.24", 'office:value-type="date" office:date-value="2024-03-04"', [DATE, "2024-03-04"]),
        (
            "x",
            'office:value-type="date" office:date-value="2024-03-04T09:29:59.9999"',
            [DATE, "2024-03-04 09:30:00"],
        ),
        ("x", 'office:value-type="time" office:time-value="PT36H05M00S"', "36:05:00"),
        ("FALSCH", 'office:value-type="boolean" office:boolean-value="false"', "FALSE"),
        (
            "#N/A",
            'office:value-type="string" office:string-value="" table:formula="of:=NA()"',
            [ERROR, "#N/A"],
        ),
        ("Err:502", 'office:value-type="float" office:value="0" table:formula="of:=X"', [ERROR, "Err:502"]),
        ("#N/A", 'office:value-type="string"', "#N/A"),
        ("", 'table:formula="of:=1+1"', [ERROR, UNSAVED_FORMULA]),
        ('a<text:s text:c="2"/><text:span>b</text:span><text:tab/>c</text:p>\n <text:p>d', "", "a  b\tc\nd"),
        ("a<office:annotation><text:p>a note</text:p></office:annotation>b", "", "ab"),
        ("a</text:p><draw:rect><text:p>a shape</text:p></draw:rect><text:p>b", "", "a\nb"),
    ],
)
def test_kinds_of_cell(cells, ods, shown, attributes, expected):
    assert cells(ods(row(cell(shown, attributes)))) == {2: [expected]}


def test_a_number_is_padded_by_its_style_or_its_columns(cells, ods):
    styles = (
        '<number:number-style style:name="N1"><number:text>SKU-</number:text>'
        '<number:number number:decimal-places="0" number:min-integer-digits="5">'
        '<number:embedded-text number:position="2">/</number:embedded-text></number:number>'
        "</number:number-style>"
        '<style:style style:name="code" style:family="table-cell" style:data-style-name="N1"/>'
        '<style:style style:name="heir" style:family="table-cell" style:parent-style-name="code"/>'
    )
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    columns += '<table:table-column table:default-cell-style-name="code"/>'
    data = ods(columns + row(number(7, "heir"), number(7), number(12345)), styles)
    assert cells(data) == {2: ["SKU-000/07", [NUMBER, "7"], "SKU-123/45"]}


def test_repeats_are_written_out_and_blank_ones_cost_nothing(cells, ods):
    blank = repeated("", 10**12)
    data = ods(
        row(repeated("", 2), repeated("x", 2), blank, times=2)
        + row(blank, times=7)
        + row(cell("y"))
        + row(blank, times=10**12)
    )
    assert cells(data) == {2: ["", "", "x", "x"], 3: ["", "", "x", "x"], 11: ["y"]}


@pytest.mark.parametrize(
    ("rows", "setting"),
    [
        (row(cell("x"), times=10**12), "ROWS"),
        (row(times=10**12) + row(cell("x")), "ROWS"),
        (row(cell("x"), times=1_500_000) * 2, "ROWS"),
        (row(repeated("x", 10**12)), "COLUMNS"),
        (row(repeated("", 10**12), cell("x")), "COLUMNS"),
        (row(cell(f'x<text:s text:c="{10**12}"/>x')), "CELL_CHARACTERS"),
        (row(repeated("x" * 50_000, 1000)), "CELL_CHARACTERS"),
        (row(repeated("x" * 100, 1000), times=1_000_000), "UNPACKED_BYTES"),
    ],
    ids=range(8),
)
def test_repeats_past_a_limit_are_refused_before_they_are_written_out(opened, ods, rows, setting):
    seen = []
    with pytest.raises(Unreadable, match=f"IMPORTER_MAX_{setting}"), opened(ods(rows)) as table:
        seen.extend(table.rows)
    assert len(seen) <= 1000


def test_repeats_up_to_the_limits_are_read(cells, ods):
    assert (
        len(cells(ods(row(repeated("x", 4), times=1500) + row(times=9)), Limits(rows=1500, columns=4)))
        == 1500
    )


def test_sheets_are_found_past_what_only_looks_like_one(read, ods):
    hidden = '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
    table = row(cell("sku"), cell("name")) + row(cell("<![CDATA[</table:table>]]>"), cell("Bolt"))
    more = (
        '<!-- <table:table table:name="No"> --><table:table table:name="Empty"/>'
        f'<table:table table:name="Old" table:style-name="off">{table}</table:table>'
        f'<table:table\ntable:name="A/> &amp; b">{table}</table:table>'
    )
    layout, rows = read(ods("", hidden, more=more))
    assert (layout.sheets, rows) == (["One", "Empty", "A/> & b"], [(2, ["</table:table>", "Bolt"])])
    assert read_as(layout) == "the sheet 'A/> & b' of an OpenDocument spreadsheet"
    assert read(ods("", hidden, more=more), sheet="old")[0].sheet == "Old"


def test_a_flat_file_with_its_own_prefixes(cells, ods_content):
    content = ods_content(row(number(5), repeated("x", 2)))
    content = (
        content.replace("document-content", "document")
        .replace("table:", "t:")
        .replace("xmlns:t:", "xmlns:table:")
    )
    content = content.replace(
        "xmlns:table=", 'mimetype="application/vnd.oasis.opendocument.spreadsheet" xmlns:t='
    )
    assert cells(content) == {2: [[NUMBER, "5"], "x", "x"]}


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        ({"mimetype": "application/vnd.oasis.opendocument.text"}, "not a spreadsheet"),
        ({"META-INF/manifest.xml": "<manifest><manifest:encryption-data/></manifest>"}, "password"),
        ({"content.xml": '<document><table:table table:name="Cut"><table:table-row>'}, "damaged"),
    ],
)
def test_what_cannot_be_read_is_named(refusal, zipped, parts, word):
    whole = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": "x"}
    assert word in str(refusal(zipped(whole | parts)))


@pytest.mark.parametrize("zone", ["+01:00", "-05:00", "Z"])
def test_a_date_with_a_zone_is_that_day_and_gains_no_time(cells, ods, zone):
    dated = cell("31.01.24", f'office:value-type="date" office:date-value="2024-01-31{zone}"')
    assert cells(ods(row(dated))) == {2: [[DATE, "2024-01-31"]]}
