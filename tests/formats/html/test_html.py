import pytest

from importer.formats import DATE, ERROR, NUMBER, Limits, read_as

TABLE = "<table><tr><th>sku<th>name<tr><td>A<td>Bolt</table>"


def page(rows):
    return f"<html><body><table><tr><th>sku</th></tr>{rows}</table></body></html>"


@pytest.mark.parametrize(
    ("html", "cell"),
    [
        ("<td>007", "007"),
        ("<TD>\n  Nut &amp; <b>bo</b>lt&nbsp;\n</TD>", "Nut & bolt"),
        ("<td>a <br> b<br/><br>c", "a\nb\n\nc"),
        ("<td><p>a</p>\n<p>b</p><div>c</div>", "a\nb\nc"),
        ("<td>a<!-- <td>b --><script>c = '<td></table>'</script><![if x]>d<![endif]>", "ad"),
        ("<td>a<table><tr><td>b<td>c<tr><td>d</table>e", "a\nb c\nd\ne"),
        ("<td>1 < 2 & 3", "1 < 2 & 3"),
        ('<td sdval="2.345" sdnum="1033;0;0.00">2.35', [NUMBER, "2.345"]),
        ('<td sdval="1204.5" sdnum="1031;0;#.##0,00">1.204,50', [NUMBER, "1204.5"]),
        ('<td sdval="45355" sdnum="1033;0;DD/MM/YY">04/03/24', [DATE, "2024-03-04"]),
        ('<td sdval="43893" sdnum="1033;0;DD/MM/YY">04/03/24', "04/03/24"),
        ('<td sdval="45355" sdnum="1035;0;PP.KK.VVVV">04.03.2024', "04.03.2024"),
        ('<td sdval="0" sdnum="1033;">#DIV/0!', [ERROR, "#DIV/0!"]),
        ('<td x:num="1234.567">$1,234.57', [NUMBER, "1234.567", "", "$"]),
        ('<td x:num="501">00501', "00501"),
        ('<td x:num="45355">3/4/2024', "3/4/2024"),
        ('<td x:num="45322">31.01', "31.01"),
    ],
)
def test_a_cell_is_read_as_it_is_shown_or_stated(cells, html, cell):
    assert cells(page(f"<tr>{html}"), sheet="Table 1") == {2: [cell]}


def test_spans_move_the_cells_beside_them(cells):
    rows = "<tr><td colspan=2 rowspan=2>a<td>b<tr><td>c<tr><td>d<td colspan='2px'>e<td>f"
    assert cells(page(rows), header_row=1) == {2: ["a", "", "b"], 3: ["a", "", "c"], 4: ["d", "e", "", "f"]}


def test_a_span_ends_with_its_group_of_rows(cells):
    rows = "<tbody><tr><td rowspan=0>a<td>b<tr><td>c<tbody><tr><td>d<td>e"
    assert cells(page(rows), header_row=1) == {2: ["a", "b"], 3: ["a", "c"], 4: ["d", "e"]}


def test_a_foot_that_is_written_first_comes_last(cells):
    assert cells(page("<tfoot><tr><td>Z</tfoot><tbody><tr><td>A</tbody>")) == {2: ["A"], 3: ["Z"]}


@pytest.mark.parametrize(
    "start",
    ["", "<!-- shop -->\n<!DOCTYPE html>", '<?xml version="1.0"?><html>', "Orders<br>", "<b>Orders</b> <p>"],
)
def test_a_page_may_start_in_many_ways(cells, start):
    assert cells(start + TABLE) == {2: ["A", "Bolt"]}


@pytest.mark.parametrize("start", ["sku,name\nA,", "sku\n", "<b>sku</b>,name\nA,"])
def test_text_with_a_table_in_a_cell_is_text(read, start):
    assert read(start + TABLE)[0].format == "text"


def test_the_table_that_names_the_fields_is_found_in_a_pages_layout(read):
    menu = "<table><tr><td>Home<td>Help<tr><td>Shop<td>Cart</table>"
    layout, rows = read(f"<table><tr><td>{menu}<td>{TABLE}</table>")
    assert (rows, layout.doubt) == ([(2, ["A", "Bolt"])], None)
    assert read_as(layout) == "'Table 3' of a web page in Unicode (UTF-8)"
    long = TABLE.replace("</table>", "<tr><td>B<td>Nut" * 20 + "</table>")
    layout, rows = read(f"<table><tr><td>{long}</table>", Limits(cell_characters=100))
    assert (len(rows), layout.doubt, layout.notices) == (21, None, [])
    layout, _ = read(f"<table><tr><td>Shop<tr><td>{long}</table>", Limits(cell_characters=100))
    assert layout.notices == ["Only 'Table 2' was read, and not 'Table 1'."]


def test_two_likely_tables_are_a_question(read):
    assert read(TABLE * 2)[0].doubt_option == "sheet"


@pytest.mark.parametrize(
    ("meta", "encoding"),
    [
        ('<meta charset="iso-8859-1">', "cp1252"),
        ('<meta http-equiv=Content-Type content="text/html; charset=windows-1250">', "cp1250"),
        ('<meta charset="windows-1252">', "utf-8-sig"),
        ('<meta charset="unicode">', "utf-16"),
        ("", "utf-8"),
    ],
)
def test_the_encoding(cells, meta, encoding):
    assert cells((meta + page("<tr><td>Größe €")).encode(encoding)) == {2: ["Größe €"]}


def test_the_words_are_shown_though_the_page_names_its_encoding(read):
    data = ('<meta charset="iso-8859-1">' + page("<tr><td>Muñoz")).encode("cp1252")
    assert read(data)[0].accented == ["Muñoz"]


def test_a_false_encoding_can_be_put_right(cells, refusal):
    data = ('<meta charset="utf-8">' + page("<tr><td>Größe")).encode("cp1252")
    assert refusal(data).option == "encoding"
    assert cells(data, encoding="cp1252") == {2: ["Größe"]}


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<html><body>Please sign in</body></html>", "no table"),
        (TABLE.removesuffix("lt</table>"), "ends in the middle"),
        (page('<tr><td><a href="x>A<tr><td>B'), "never closes"),
    ],
)
def test_a_page_with_rows_missing_is_refused(refusal, html, words):
    assert words in str(refusal(html))


def test_the_end_of_the_page_ends_its_table(cells):
    assert cells(page("<tr><td>A").replace("</table>", "")) == {2: ["A"]}
