import json
from dataclasses import asdict

import pytest

from importer.formats import Layout
from importer.formats.text.encodings import SAMPLE_BYTES

BOLT_AND_NUT = [["A", "Bolt"], ["B", "Nut"]]


@pytest.mark.parametrize(
    "data",
    [
        "sku,name\nA,Bolt\nB,Nut",
        "sku;name\r\nA;Bolt\r\nB;Nut\r\n",
        "sku\tname\rA\tBolt\rB\tNut\r",
        "sku|name\nA|Bolt\r\nB|Nut\r",
        '\ufeff"sku";"name"\n"A";"Bolt"\n"B";"Nut"\n',
        "```csv\nsku,name\nA,Bolt\nB,Nut\n```\n",
        "sep=:\nsku:name\nA:Bolt\nB:Nut\n",
        "Stock, by name, for May\n\nsku;name\nA;Bolt\nB;Nut\n",
        "Exported by,Ann\nsku,name\nA,Bolt\nB,Nut\n",
        " sku , name ,,\nA,Bolt,,\n , ,\n\nB,Nut, ,\n,,,\n",
        'sku, "name"\n"A" , "Bolt"\nB, "Nut" \n',
        "sku,name\r\nA,Bolt\r\nB,Nut\r\n\x1a",
        "'sku','name'\n'A','Bolt'\n'B','Nut'\n",
        "'sku'; 'name'\nA; 'Bolt'\nB; 'Nut'\n",
        "sku,name\n'A','Bolt'\n'B','Nut'\n",
        '"sku,name"\n"A,Bolt"\n"B,Nut"\n',
        '"sku;""name"""\r\n"A;""Bolt"""\r\n"B;Nut"\r\n',
        '"sku,""name"""\nA,Bolt\n"B,""Nut"""\n',
        'sku,name\nA,\t"Bolt"\nB,\t"Nut"\n',
        "sku#name\nA#Bolt\nB#Nut\n",
        "Stock list\nsku~name\nA~Bolt\nB~Nut\n",
        "sku name\nA Bolt\nB Nut\n",
        "sku\x1fname\nA\x1fBolt\nB\x1fNut\n",
        "sku,name\nA,Bolt\nB,Nut\n".encode("utf-16"),
        "sku,name\nA,Bolt\nB,Nut\n".encode("utf-16-le"),
        "sku,name\nA,Bolt\nB,Nut\n".encode("utf-32"),
    ],
)
def test_ordinary_ways_of_saving_give_the_same_table(read, data):
    layout, rows = read(data)
    assert (layout.headers, layout.doubt) == (["sku", "name"], None)
    assert [cells for _, cells in rows] == BOLT_AND_NUT
    assert layout.accented == []


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    layout, rows = read('sep=,\nTitle\n\nsku,name\nA,"two\nlines"\n\n B ,Nut,,stray\nC\n')
    assert layout.header_row == 3
    assert layout.notices == ["The header is row 3; the row above it was not imported."]
    assert rows == [(4, ["A", "two\nlines"]), (6, [" B ", "Nut", "", "stray"]), (7, ["C"])]
    assert Layout(**json.loads(json.dumps(asdict(layout)))) == layout


@pytest.mark.parametrize(
    ("data", "delimiter", "header_row"),
    [
        ("Liste\nStand: Mai\nNr;Teil;Preis\n1;a, b, c, d;4,25\n", ";", 3),
        ("Nr;Teil, kurz\n1;a\n2;b\n", ";", 1),
        (",Teil,,Teil\n1,a,2,b\n", ",", 1),
        ("Adresse\na@example.com\nb@example.com\n", ",", 1),
        ("email;\na@example.com;\n", ";", 1),
        ("email\na@example.com;b@example.com\nc@example.com;d@example.com\n", ",", 1),
        ("Name\nsku,Teil\nA,Bolt\n", ",", 2),
    ],
)
def test_shape_decides_where_names_do_not(read, data, delimiter, header_row):
    layout, _ = read(data)
    assert (layout.delimiter, layout.header_row, layout.doubt) == (delimiter, header_row, None)


@pytest.mark.parametrize(
    ("data", "option", "settled"),
    [
        ("a,b;c\n1,2;3\n", "delimiter", ";"),
        ("Wer,Weg,Ort\nAnn,Post,Ulm\nBo,Email,Bonn\n", "header_row", 1),
        ("Nr,Teil\n1,Bolt,x\n2,Nut,y\n", "header_row", 1),
    ],
)
def test_a_true_tie_is_a_question_until_it_is_settled(read, data, option, settled):
    assert read(data)[0].doubt_option == option
    layout, _ = read(data, **{option: settled})
    assert (getattr(layout, option), layout.doubt) == (settled, None)


@pytest.mark.parametrize(
    "options",
    [{"header_row": 2}, {"header_row": 9}, {"delimiter": ";;"}, {"delimiter": '"'}]
    + [{"encoding": name} for name in ("klingon", "zlib", "unicode_escape", "utf-16", "a\0")],
)
def test_an_impossible_choice_names_its_option(refusal, options):
    assert refusal("sku,name\n\nA,Bolt\n", **options).option == next(iter(options))


@pytest.mark.parametrize(
    ("typed", "cell"),
    [
        ('Screen 24"', 'Screen 24"'),
        ('"Ace" bolt', '"Ace" bolt'),
        ('"Ace" or "Best"', '"Ace" or "Best"'),
        (' "red, green"', "red, green"),
        ('the "Ace" bolt', 'the "Ace" bolt'),
        ('"12 High St\nLeeds, UK"', "12 High St\nLeeds, UK"),
        ('"say ""a"",\nb,c\nd,e"', 'say "a",\nb,c\nd,e'),
        ("a\0b", "a\0b"),
        ("Kö\0x", "Kö\0x"),
    ],
)
def test_quotes_as_people_type_them_lose_nothing(read, typed, cell):
    assert read(f"sku,name\nA,{typed}\nB,Nut\n")[1] == [(2, ["A", cell]), (3, ["B", "Nut"])]


@pytest.mark.parametrize(
    "rest",
    [
        '"Bolt\nC,Nut\n',
        '"Bolt\nC,"Nut"\n',
        '"Bolt\nC,Screen 27"\nD,Pin\n',
        '"Bolt\nC,Nut\nD,Pin"\n',
        '"the "Ace", large"\n',
        '"Bolt\n' + "C,Nut\n" * 40_000,
    ],
    ids=range(6),
)
def test_a_stray_quote_stops_the_file_at_its_row(refusal, rest):
    message = str(refusal("sku,name\nA,Pin\nB," + rest))
    assert message.startswith("Row 3 ")
    assert "quote" in message


@pytest.mark.parametrize(
    ("data", "cells"),
    [
        ('sku,\tname\nA,\t"Bolt, hex"\n', ["A", "Bolt, hex"]),
        ("'sku','name'\n'A','O''Brien, 24\"'\n", ["A", "O'Brien, 24\""]),
        ("sku,name\n'A','Bolt, hex'\n", ["A", "Bolt, hex"]),
        ('"sku,name"\n"A,""Bolt, hex"""\n', ["A", "Bolt, hex"]),
        ("sku,name\nA,'Ace'\n", ["A", "'Ace'"]),
        ("sku,name\n't Hooft,the twins'\n", ["'t Hooft", "the twins'"]),
        ("name\n'Gala'\n", ["'Gala'"]),
        ('"Last, first"\n"Berg, Ana"\n', ["Berg, Ana"]),
        ("part_no\nA_1\nB_2\n", ["A_1"]),
        ("Full name\nAna Berg\nBo Lund\n", ["Ana Berg"]),
    ],
)
def test_rarer_dialects_and_what_only_looks_like_them(read, data, cells):
    layout, rows = read(data)
    assert (rows[0][1], layout.doubt) == (cells, None)


def test_an_unusual_separator_that_names_no_field_is_a_question(read):
    layout, _ = read("Nr^Teil\n1^Bolt\n2^Nut\n")
    assert (layout.delimiter, layout.doubt_option) == ("^", "delimiter")
    assert read("Nr^Teil\n1^Bolt\n2^Nut\n", delimiter=",")[0].headers == ["Nr^Teil"]


@pytest.mark.parametrize("delimiter", "^]\\-' þ.")
def test_any_one_character_can_be_chosen(read, delimiter):
    data = 'sku,name\nA,"a,b"\nB,"Ace" \n'.replace(",", delimiter)
    assert read(data, delimiter=delimiter)[1] == [(2, ["A", f"a{delimiter}b"]), (3, ["B", "Ace"])]


def test_a_person_can_say_what_the_quotes_are(read, refusal):
    data = 'sku,name\nA,"Bolt\nC,Nut\nD,Pin"\n'
    assert refusal(data).option == "quotes"
    assert read(data, quotes="double")[1] == [(2, ["A", "Bolt\nC,Nut\nD,Pin"])]
    assert [cells[1] for _, cells in read(data, quotes="none")[1]] == ['"Bolt', "Nut", 'Pin"']
    assert read("'sku','name'\n'A','Bolt'\n", quotes="double")[1] == [(2, ["'A'", "'Bolt'"])]


@pytest.mark.parametrize(
    ("data", "cells"),
    [
        ('sku,name,price\nA,"",\n', ["A", ["empty", ""]]),
        ('sku,name,price\n"a"",b",,""\n', ['a",b', "", ["empty", ""]]),
        ('"sku","name","price"\n"A",,""\n', ["A", "", ["empty", ""]]),
        ('"sku","name","price"\n"A","",""\n', ["A"]),
        ('sku,name,price\n"A","",1\n', ["A", "", "1"]),
    ],
)
def test_a_quoted_empty_text_is_marked_unless_all_text_is_quoted(read, data, cells):
    assert read(data + '"",""\n')[1] == [(2, cells)]


def test_a_guessed_encoding_is_shown_and_can_be_overruled(read):
    layout, rows = read("sku,name\nA,Köln\nB,O’Brien\n".encode("cp1252"))
    assert [cells[1] for _, cells in rows] == ["Köln", "O’Brien"]
    assert layout.accented == ["Köln", "O’Brien"]
    layout, rows = read("sku,name\nA,Łódź\n".encode("iso8859-2"), encoding="latin2")
    assert (rows, layout.notices) == ([(2, ["A", "Łódź"])], [])


def test_bad_bytes_past_the_sample_name_their_row(refusal):
    count = SAMPLE_BYTES // 1000 + 10
    error = refusal(b"sku,name\n" + (b"A," + b"x" * 997 + b"\n") * count + b"B,K\xf6ln\nC,Nut\n")
    assert error.option == "encoding"
    assert str(error).startswith(f"Row {count + 2} ")


@pytest.mark.parametrize("first", ["A", "é"])
def test_a_sample_cut_inside_a_character_is_still_utf8(read, first):
    start = f"sku,name\n{first},b\n".encode() + (b"A," + b"x" * 997 + b"\n") * (SAMPLE_BYTES // 1000)
    layout, rows = read(start.ljust(SAMPLE_BYTES - 1, b"y") + "山,田\n".encode())
    assert (layout.encoding, rows[-1][1][1]) == ("utf-8", "田")


def test_half_a_surrogate_pair_is_refused(refusal):
    assert refusal(b"sku,name\nA,+2AA-\n", encoding="utf-7").option == "encoding"


def test_progress_runs_to_one(opened):
    with opened("sku,name\n" + "A,Bolt\n" * 50_000) as table:
        next(table.rows)
        assert 0 < table.fraction() < 0.5
        assert sum(1 for _ in table.rows) == 49_999
        assert table.fraction() == 1


def test_a_stray_pair_of_quotes_in_one_column_does_not_swallow_the_rows_between(refusal, cells):
    assert refusal('name\n"Bolt\nNut\nScreen 27"\nPin\n').option == "quotes"
    assert cells('name\n"1 Main St\nSpringfield 01101"\n') == {2: ["1 Main St\nSpringfield 01101"]}
