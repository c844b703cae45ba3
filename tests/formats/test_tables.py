"""Tables as people make them, in any format."""

import io

import openpyxl
import pytest


def as_text(rows):
    return "".join(";".join(row) + "\n" for row in rows)


def as_workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            if text:
                book.active.cell(number, column, text).data_type = "s"
    book.save(file)
    return file.getvalue()


@pytest.fixture(params=[as_text, as_workbook])
def table(request, read):
    """Reads lines that are written with a | between them, and commas between their cells."""
    return lambda lines, **options: read(
        request.param([line.split(",") for line in lines.split("|")]), **options
    )


def test_with_no_header_every_row_is_data_and_the_columns_are_numbered(table):
    layout, rows = table("|A,Bolt,|sku,name,x", header_row=0)
    assert (layout.headers, layout.header_row, layout.doubt) == (["#1", "#2", "#3"], 0, None)
    assert rows == [(2, ["A", "Bolt"]), (3, ["sku", "name", "x"])]


@pytest.mark.parametrize(
    "lines",
    [
        "A,2.50|B,1.25",
        "Ana,31/01/2024|Bo,2024-02-01",
        "ana@example.com|bo@example.com",
        "SKU-9,Bolt|SKU-10,Nut",
        "7,Bolt|8,Nut",
        "A,email,2.50|B,post,1.25",
        "A,2.50",
        "A-1,Bolt,5,Email|A-2,Nut,7,Post",
        "Bolt,5,Email|Nut,7,Post",
        "Ana,Berg,Email|Bo,Lee,Post|Cy,Moe,Email",
        "Bolt,5,Post|Nut,7,Email",
        "Ana,Name,Email|Bo,Name,Post|Cy,Number,Email",
        "ana@example.com,Name,Email|bo@example.com,Number,Post",
    ],
)
def test_a_first_row_that_is_plainly_data_is_not_swallowed(table, lines):
    layout, rows = table(lines)
    assert (layout.headerless, layout.doubt_option, len(rows)) == (True, "header_row", lines.count("|") + 1)
    assert not table(lines, header_row=1)[0].headerless


@pytest.mark.parametrize(
    "lines",
    [
        "Land,2023,2024|Peru,5,7",
        "sku,1,2|A,5,7",
        "sku,36,38,40,Sum|A,5,7,1,13",
        "sku,2024|A,5|B,2010|C,7",
        "sku,2024-01-31|A,5",
        "Q1,Zeile 2|5,Weg 7",
        "Nr,Teil|1,Bolt",
    ],
)
def test_a_header_may_hold_digits(table, lines):
    layout, _ = table(lines)
    assert (layout.header_row, layout.doubt) == (1, None)


@pytest.mark.parametrize(
    ("lines", "headers"),
    [
        ("sku,Facts,|,name,price", ["sku", "name", "price"]),
        ("sku,Facts,|sku,name,price", ["sku", "name", "price"]),
        ("sku,Facts,Facts|sku,name,price", ["sku", "name", "price"]),
        ("sku,Size,,name|,wide,high,", ["sku", "Size wide", "Size high", "name"]),
        ("Stock list||sku,Facts,|,price,Shelf", ["sku", "price", "Facts Shelf"]),
    ],
)
def test_a_header_on_two_rows_is_one(table, lines, headers):
    layout, rows = table(f"{lines}|A,b,c")
    assert (layout.headers, layout.doubt, [cells for _, cells in rows]) == (headers, None, [["A", "b", "c"]])
    assert "together name the columns" in layout.notices[0]
    again, _ = table(f"{lines}|A,b,c", header_row=layout.header_row)
    assert (again.headers, again.notices) == (headers, layout.notices)


@pytest.mark.parametrize(
    ("lines", "header_row"),
    [
        ("sku,name,Kind|A,Bolt,price", 1),
        ("sku,name,Kind|,Bolt,Steel", 1),
        ("sku,name,price,|A,,,New", 1),
        ("sku,name|sku,name", 1),
        ("Exported by,Ann|sku,Shelf", 2),
        (",Facts,|sku,name,Shelf", 2),
    ],
)
def test_neither_a_record_nor_a_title_is_half_of_a_header(table, lines, header_row):
    layout, rows = table(f"{lines}|B,Nut")
    assert (layout.header_row, rows[0][0]) == (header_row, header_row + 1)
    assert not any("together" in notice for notice in layout.notices)


@pytest.mark.parametrize(
    ("lines", "guessed"),
    [
        ("Ana,Berg|Bo,Lee", True),
        ("Ana,Email|Bo,Post", True),
        ("sku,name,Shelf|A,Bolt,2", False),
        ("sku|A", False),
    ],
)
def test_a_header_that_names_too_few_fields_is_known_to_be_a_guess(table, lines, guessed):
    assert table(lines)[0].header_guessed is guessed
    assert not table(lines, header_row=1)[0].header_guessed


def test_a_header_that_is_printed_again_is_still_the_header(table):
    layout, _ = table("sku,Shelf|A,top|sku,Shelf|B,low")
    assert (layout.header_row, layout.doubt) == (1, None)


def test_a_column_with_no_name_is_a_column(table):
    layout, rows = table("sku,name,,|A,Bolt,,|B,Nut,,ask Ana")
    assert (layout.headers, rows[1][1]) == (["sku", "name", "", ""], ["B", "Nut", "", "ask Ana"])


def test_guards_are_taken_off_codes_and_real_apostrophes_stay(table):
    kept = ["'t Hooft", "'90s", "'99", "'=1+1", '="a"&"b"', "=5", "O'123", "'123'"]
    guarded = {"'00123": "00123", "'7": "7", "'AB12": "AB12", "'+44 20 7946": "+44 20 7946", '="007"': "007"}
    guarded |= {'="a""b"': 'a"b', '=""': "", "'s-Gravenhage": "'s-Gravenhage"}
    layout, rows = table("|".join(["sku,name", *map(",".join, zip(guarded, kept, strict=True))]))
    assert [cells for _, cells in rows] == [list(pair) for pair in zip(guarded.values(), kept, strict=True)]
    assert "were read like 00123" in layout.notices[0]


def test_a_guarded_code_that_starts_with_a_zero_may_have_letters(table):
    assert [cells for _, cells in table("sku,name|'00A12,'00s|'B13,'07")[1]] == [
        ["00A12", "'00s"],
        ["B13", "'07"],
    ]


def test_a_guard_far_down_is_taken_off_too(table):
    assert table("sku,name|" + "A,Bolt|" * 70 + '\'00123,="01"')[1][-1][1] == ["00123", "01"]


@pytest.mark.parametrize("second", ["name;sku", "sku;price"])
def test_a_second_header_with_other_columns_stops_the_file(refusal, second):
    assert "Row 3 is a second header" in str(refusal(f"sku;name\nA;Bolt\n{second}\nNut;B\n"))


@pytest.mark.parametrize(
    ("rows", "separator"),
    [
        ([["sku,name"], ["A,Bolt"]], "comma"),
        ([["sku;name;price"], ["A;Bolt;2", "50"], ["B;Nut;1", "25"]], "semicolon"),
        ([["Nr|Teil"], ["1|Bolt"], ["2|Nut"]], "pipe"),
    ],
)
def test_separated_text_in_a_sheets_first_column_is_named_as_the_cause(read, rows, separator):
    layout, _ = read(as_workbook(rows))
    assert f"first column holds whole lines of {separator}-separated text" in layout.doubt
    assert read(as_workbook(rows), header_row=1)[0].doubt is None


@pytest.mark.parametrize("header", ["name", "Last, first"])
def test_a_single_column_may_hold_commas(read, header):
    assert read(as_workbook([[header], ["Berg, Ana"], ["Lee,Bo"]]))[0].doubt is None
