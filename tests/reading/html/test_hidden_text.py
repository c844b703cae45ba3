"""A cell holds the text that a browser shows in it."""

import pytest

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
