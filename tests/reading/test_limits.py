import pytest

from importer.reading import Limits, Unreadable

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
