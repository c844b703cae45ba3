import gzip
import json

import pytest

from importer.formats import Limits, Unreadable

SMALL = Limits(file_bytes=100_000, rows=3, columns=4, cell_characters=10, unpacked_bytes=50_000)


def test_a_file_exactly_at_every_limit_is_read(read):
    data = "Title\nsku,name,c,d,,,\n" + "0123456789,b,c,d,,,\n\n" * 3
    _, rows = read(data, Limits(file_bytes=len(data), rows=3, columns=4, cell_characters=10))
    assert [cells for _, cells in rows] == [["0123456789", "b", "c", "d"]] * 3


@pytest.mark.parametrize(
    ("data", "value", "setting"),
    [
        ("x" * 100_001, "100,000 bytes", "FILE_BYTES"),
        ("sku\n1\n2\n3\n4", "3 rows", "ROWS"),
        ("a;b;c;d;e\n1\n", "4 columns", "COLUMNS"),
        ("sku,name\nA,,,,x\n", "4 columns", "COLUMNS"),
        ("sku,name\n" + "," * 90_000, "4 columns", "COLUMNS"),
        ("sku,name\n" + '"\n",' * 20_000, "4 columns", "COLUMNS"),
        ("sku,name\nA,0123456789x\n", "10 characters", "CELL_CHARACTERS"),
        ('sku,name\nA,"01234\n6789x"\n', "10 characters", "CELL_CHARACTERS"),
    ],
    ids=range(8),
)
def test_text_past_a_limit_is_refused_by_name(refusal, data, value, setting):
    assert f"{value} (IMPORTER_MAX_{setting})" in str(refusal(data, SMALL))


@pytest.mark.parametrize(
    ("rows", "setting"),
    [
        ('<row r="5"><c><v>1</v></c></row>', "ROWS"),
        ('<row><c r="XFD2"><v>1</v></c></row>', "COLUMNS"),
        ('<row><c r="ZZZZZZ2"><v>1</v></c></row>', "COLUMNS"),
        ('<row><c t="inlineStr"><is><t>0123456789x</t></is></c></row>', "CELL_CHARACTERS"),
        ('<row><c t="s"><v>0</v></c></row>', "CELL_CHARACTERS"),
        (" " * 50_000, "UNPACKED_BYTES"),
    ],
    ids=range(6),
)
def test_a_workbook_past_a_limit_is_refused_by_name(refusal, workbook, rows, setting):
    data = workbook(rows, strings=f"<si><t>{'x' * 40_000}</t></si>")
    assert f"(IMPORTER_MAX_{setting})" in str(refusal(data, SMALL))


def test_formatting_past_the_limits_is_not_data(read, workbook):
    data = workbook('<row r="4"><c><v>1</v></c><c r="XFD4" s="1"/></row><row r="1048576"><c s="1"/></row>')
    assert read(data, SMALL)[1] == [(4, [["number", "1"]])]


@pytest.mark.parametrize("kind", ["text", "xlsx"])
def test_too_many_rows_are_refused_long_before_they_are_reached(opened, read, workbook, kind):
    data = "sku\n" + "A\n" * 5001 if kind == "text" else workbook("<row><c><v>1</v></c></row>" * 5001)
    seen = []
    with opened(data, Limits(rows=5000)) as table, pytest.raises(Unreadable, match="MAX_ROWS"):
        seen.extend(table.rows)
    assert len(seen) <= 1000
    assert len(read(data, Limits(rows=5001))[1]) == 5001


def test_line_breaks_inside_cells_do_not_count_as_rows(read):
    assert len(read("sku,name\n" + 'A,"a\nb\nc"\n\n' * 1500, Limits(rows=1500))[1]) == 1500


def test_a_raised_cell_limit_is_honoured(read):
    assert read("sku\n" + "x" * 200_000, Limits(cell_characters=200_000))[1] == [(2, ["x" * 200_000])]


@pytest.fixture(params=["xlsx", "ods", "xml", "html", "json", "json lines", "gzip", "zip"])
def saved(request, workbook, ods, xml_book, zipped):
    """Rows of texts, below a header, in each format."""

    def markup(table, row, cell):
        return "".join(row.format("".join(map(cell.format, texts))) for texts in table)

    def records(table):
        return [dict(zip(["sku", *"abcdefgh"], texts, strict=False)) for texts in table]

    def text(table):
        return "sku,name\n" + markup(table, "{}\n", "{},")

    ods_row = (
        "<table:table-row>{}</table:table-row>",
        "<table:table-cell><text:p>{}</text:p></table:table-cell>",
    )
    return {
        "xlsx": lambda table: workbook(
            markup(table, "<x:row>{}</x:row>", '<x:c t="str"><x:v>{}</x:v></x:c>')
        ),
        "ods": lambda table: ods(markup(table, *ods_row)),
        "xml": lambda table: xml_book(markup(table, "<Row>{}</Row>", "<Cell><Data>{}</Data></Cell>")),
        "html": lambda table: f"<table><tr><th>sku{markup(table, '<tr>{}', '<td>{}')}</table>",
        "json": lambda table: json.dumps(records(table)),
        "json lines": lambda table: "\n".join(map(json.dumps, records(table))),
        "gzip": lambda table: gzip.compress(text(table).encode()),
        "zip": lambda table: zipped({"a.csv": text(table)}),
    }[request.param]


def test_every_format_is_read_up_to_the_limits(read, saved):
    table = [["0123456789", "b", "c", "d"]] * 3
    assert [cells for _, cells in read(saved(table), SMALL)[1]] == table


@pytest.mark.parametrize(
    ("table", "setting"),
    [([["A"]] * 4, "ROWS"), ([["A"] * 5], "COLUMNS"), ([["x" * 11]], "CELL_CHARACTERS")],
    ids=range(3),
)
def test_every_format_is_refused_past_them(refusal, saved, table, setting):
    assert f"(IMPORTER_MAX_{setting})" in str(refusal(saved(table), SMALL))


def test_every_format_counts_its_rows_ahead(opened, read, saved):
    data, seen = saved([["A"]] * 3001), []
    with pytest.raises(Unreadable, match="MAX_ROWS"), opened(data, Limits(rows=3000)) as table:
        seen.extend(table.rows)
    assert len(seen) <= 1000
    assert len(read(data, Limits(rows=3001))[1]) == 3001


def test_a_cell_is_refused_before_its_end(refusal, saved):
    assert "CELL_CHARACTERS" in str(refusal(saved([["x" * 3_000_000]])))


def test_a_row_of_many_large_cells_is_read(read, saved):
    table = [["x" * 90_000] * 9]
    assert [cells for _, cells in read(saved(table), Limits(cell_characters=90_000))[1]] == table
