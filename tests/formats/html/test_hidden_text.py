"""A cell holds the text that a browser shows in it."""

import pytest

from importer.formats.cells import ERROR, UNCLEAR_DIGITS

STYLES = """<style><!--
.key, td > i.rank { display: none } /* .note { display: none } */
.key.shown { display: inline }
#prices .old { visibility: hidden }
.folded .note, .note:empty { display: none }
@media print { .note { display: none } }
--></style><style media="print">.note { display: none }</style>"""


def page(row):
    return f"<html>{STYLES}<table id=prices><tr><th>sku<th>price<tr>{row}</table>"


@pytest.mark.parametrize(
    "cell",
    [
        '<span style="display:none">0012</span>12',
        '<span style="color: red; DISPLAY : None !important">0012</span>12',
        "<span hidden>12</span>12",
        '<span style="visibility:hidden">00</span>12',
        '<span style="font-size:0">00</span>12',
        "1<span hidden><span>3</span>4<br><img src=x></span>2",
        "1<div hidden><table><tr><td>3<tr><td>4</table></div>2",
        "<p hidden>0012<p>12",
        "<input type=hidden hidden>12",
        "<select><option>12<option>13</select>",
        "<select> <option>11</option> <option selected>12</option> <option>13</option> </select>",
        "12<span hidden>never closed",
        "<span class=sortkey>0012</span>12",
        "<span class='wide key'>0012</span>12",
        "<i class=rank>3</i><s class=old>15</s>12",
        "<b class=rank>1</b><span class=note>2</span>",
        "<span class='key shown'>1</span><span class=key style='display:inline'>2</span>",
        "<span class='d-none d-md-inline'>1</span><span aria-hidden=true style='opacity:0.5'>2</span>",
    ],
)
def test_hidden_text_is_no_part_of_its_cell(cells, cell):
    assert cells(page(f"<td>{cell}<td>5"), sheet="Table 1") == {2: ["12", "5"]}


def test_a_footnote_is_no_digit_of_its_number(cells):
    assert cells(page("<td>12<sup>1</sup><td>1<sup>st</sup>")) == {2: ["12¹", "1st"]}


def test_a_cell_that_takes_no_room_does_not_push_the_others_along(cells):
    assert cells(page("<td>A<td hidden>0005<td>5")) == {2: ["A", "5"]}


def test_a_cell_that_is_only_invisible_keeps_its_place(cells):
    assert cells(page("<td style='visibility:hidden' x:num=7>7<td>5")) == {2: ["", "5"]}


def styled(rules, cell, head=""):
    return (
        f"<html><head>{head}<style>{rules}</style></head><body class=shop><div id=menu><p>Home</div>"
        f"<div id=main><p>Prices</p><table><tr><th>sku<th>price<tr><td>A<td>{cell}</table></div>"
        "</body></html>"
    )


@pytest.mark.parametrize(
    "rules",
    [
        "#main .k { display: none }",
        "body.shop div td > span { display: none }",
        "@media screen { .k { display: none } }",
        "@media print { b { color: red } } @media only screen and (min-width: 48em) { .k { display: none } }",
        "@layer base { .k { display: none } }",
        ".k { position: absolute; left: -9999px }",
        ".k { position: absolute; clip: rect(1px, 1px, 1px, 1px) }",
        ".k { clip-path: inset(50%) }",
        ".k { color: transparent }",
    ],
)
def test_a_sort_key_is_hidden_by_the_pages_rules(cells, rules):
    assert cells(styled(rules, "<span class=k>0012</span>12")) == {2: ["A", "12"]}


@pytest.mark.parametrize(
    "rules",
    [
        "#menu .k { display: none }",
        "@media (max-width: 600px) { .k { display: none } }",
        ".k { display: none } @media (min-width: 600px) { .k { display: inline } }",
        ".k { position: absolute; left: -10px }",
    ],
)
def test_a_rule_for_another_place_or_screen_hides_nothing(cells, rules):
    assert cells(styled(rules, "<span class=k>1</span>2")) == {2: ["A", "12"]}


@pytest.mark.parametrize(
    ("head", "rules", "cell"),
    [
        ('<link rel="stylesheet" href="site.css">', "", "<span class=k>12</span>12"),
        ("", "@import url(site.css);", "12<span class=cents>99</span>"),
        ("", "td span:first-child { display: none }", "<span>12</span>12"),
        ("", "", "<del>12</del><b>10</b>"),
    ],
)
def test_digits_that_may_be_two_numbers_are_not_joined(cells, head, rules, cell):
    assert cells(styled(rules, cell, head)) == {2: ["A", [ERROR, UNCLEAR_DIGITS]]}


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<span class=amount><span class=sign>$</span>12</span>", "$12"),
        ("<a href=x>12</a> <span class=unit> 5 kg</span>", "12 5 kg"),
        ("<b>1</b>2", "12"),
        ("<span class=k></span>", None),
    ],
)
def test_a_linked_style_sheet_leaves_ordinary_cells_alone(cells, cell, text):
    page = styled("", cell, '<link rel="stylesheet" href="site.css">')
    assert cells(page) == {2: ["A", text] if text else ["A"]}


@pytest.mark.parametrize(
    "cell", ["<span style='display:block'>12</span>34", "<dl><dt>12<dd>34</dl>", "12<section>34</section>"]
)
def test_numbers_on_separate_lines_stay_apart(cells, cell):
    assert cells(styled("", cell)) == {2: ["A", "12\n34"]}


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<input type=hidden value=7><input value=12><input type=submit value=Save>", "12"),
        ("<span><input type=checkbox checked disabled></span>", "TRUE"),
        ("<input type=checkbox>", "FALSE"),
        ("<input type=checkbox> Bolt", "Bolt"),
    ],
)
def test_a_cell_with_only_a_form_field_holds_its_value(cells, cell, text):
    assert cells(styled("", cell)) == {2: ["A", text]}
