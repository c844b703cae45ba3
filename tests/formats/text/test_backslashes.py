"""Files in which a quote inside a cell stands behind a backslash."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from importer.formats.text.encodings import SAMPLE_BYTES

ESCAPED = '"A","Nail, 5\\" long"\n"B","The \\"Ace\\""\n'
NAMES = ['Nail, 5" long', 'The "Ace"']


@pytest.mark.parametrize("rows_before", [0, 500])
def test_backslashes_are_recognised_where_nothing_else_reads_the_file(read, rows_before):
    layout, rows = read("sku,name\n" + "C,Pin\n" * rows_before + ESCAPED)
    assert [cells[1] for _, cells in rows[-2:]] == NAMES
    assert "backslash" in layout.notices[0]


def test_a_first_backslash_far_down_is_a_question(refusal, read):
    text = "sku,name\n" + f"C,{'x' * 997}\n" * (SAMPLE_BYTES // 900) + ESCAPED
    question = refusal(text)
    assert (question.option, "backslash" in str(question)) == ("quotes", True)
    assert [cells[1] for _, cells in read(text, quotes="backslash")[1][-2:]] == NAMES


@pytest.mark.parametrize(
    ("written", "text"), [('"C:\\temp\\"', "C:\\temp\\"), ('"{""a"": ""5\\""""}"', '{"a": "5\\""}')]
)
def test_a_backslash_before_a_quote_is_text_in_an_ordinary_file(cells, written, text):
    assert cells(f'sku,name\n"A",{written}\n"B","Nut"\n') == {2: ["A", text], 3: ["B", "Nut"]}


def test_a_backslash_that_escapes_nothing_stays(cells):
    assert cells('sku,name\n\\N,"C:\\temp"\n', quotes="backslash") == {2: ["\\N", "C:\\temp"]}


@given(
    st.lists(st.text('a ,"\\\n', max_size=6).map("x{}x".format), min_size=1, max_size=4),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONE]),
)
def test_whatever_is_written_with_backslashes_is_read_back(read, names, quoting):
    out = io.StringIO()
    writer = csv.writer(out, doublequote=False, escapechar="\\", quoting=quoting)
    writer.writerows([["sku", "name"], *(["A", name] for name in names)])
    _, rows = read(out.getvalue(), quotes="backslash", header_row=1)
    assert [cells for _, cells in rows] == [["A", name] for name in names]


def test_an_escaped_quote_in_an_unquoted_cell_loses_its_backslash(cells):
    assert cells('sku,name\nA,5\\" disk\nB,Nut\n') == {2: ["A", '5" disk'], 3: ["B", "Nut"]}


def test_unquoted_json_keeps_its_backslashes(cells):
    assert cells('sku\tname\nA\t{"size": "5\\""}\n') == {2: ["A", '{"size": "5\\""}']}
