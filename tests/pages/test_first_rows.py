"""The top of the Columns page: the file's first rows, and the choice of a header among them."""

import re

from tests.support.real_tables import only_on
from tests.support.workbooks import workbook

TITLED = "Staff list,March\nPost,Wer\nana@example.com,Ana\nbo@example.com,Bo\n"


def submit(pages, **changes):
    """Post the Columns form as a browser without scripts would, with these changes."""
    form = {}
    for tag in re.findall(r"<input[^>]*>", pages.html):
        name, value = (re.search(rf' {each}="([^"]*)"', tag) for each in ("name", "value"))
        if name and value and ('type="radio"' not in tag or " checked" in tag):
            form.setdefault(name[1], []).append(value[1])
    for name, options in re.findall(r'<select[^>]* name="([^"]+)"(.*?)</select>', pages.html, re.DOTALL):
        form.setdefault(name, []).extend(re.findall(r'value="([^"]*)" selected', options) or [""])
    return pages.post("/uploads/1/columns", **form | changes)


def checked_row(pages):
    return int(re.search(r'name="clicked_row" value="(\d+)"[^>]* checked', pages.html)[1])


def is_unfolded(pages):
    return '<details id="reading" class="fold" open>' in pages.html


@only_on("sqlite")
def test_a_guessed_header_is_asked_about_and_a_click_chooses_another(pages):
    assert "Row 1 ('Staff list', 'March') was taken for the header" in pages.upload(TITLED).text
    assert "1 header Staff list March 2 Post Wer 3 ana@example.com Ana" in pages.text
    assert checked_row(submit(pages, clicked_row="2")) == 2
    assert "which is a guess" not in pages.text
    assert "Review 2 rows" in submit(pages, confirm="1", **{"column-1": "email", "column-2": "name"}).text


@only_on("sqlite")
def test_review_does_not_question_a_header_that_was_confirmed(pages):
    pages.upload("Post,Wer\nana@example.com,Ana\n")
    assert "Review 1 row" in submit(pages, confirm="1", **{"column-1": "email", "column-2": "name"}).text
    assert "was taken for the header" not in pages.text


@only_on("sqlite")
def test_a_click_can_say_that_there_is_no_header(pages):
    assert checked_row(submit(pages.upload("Ana,Berg\nBo,Chen\n"), clicked_row="0")) == 0
    assert "#1 Ana Bo" in pages.text


@only_on("sqlite")
def test_a_header_far_down_is_typed_and_then_shown(pages):
    pages.upload("".join(f"line {number},x\n" for number in range(1, 100)))
    assert checked_row(submit(pages, header_row="60")) == 60
    assert checked_row(submit(pages, clicked_row="58")) == 58
    assert checked_row(submit(pages, header_row="")) < 58


@only_on("sqlite")
def test_a_header_row_does_not_stick_to_the_next_sheet(pages):
    header = ["email", "name"]
    may, june = [["Title"], header, ["a@example.com", "A"]], [header, ["b@example.com"], ["c@example.com"]]
    pages.upload(workbook(May=may, June=june), "months.xlsx")
    submit(submit(pages, sheet="May"), header_row="2")
    assert checked_row(submit(pages, sheet="June")) == 1
    assert "Review 2 rows" in submit(pages, confirm="1").text


@only_on("sqlite")
def test_separator_quotes_and_encoding_are_folded_away_unless_in_doubt(pages):
    assert not is_unfolded(pages.upload(TITLED))
    assert is_unfolded(pages.upload("a;b,c\nana@example.com;Ana,x\n"))
    assert is_unfolded(pages.upload("Post,Wer\nana@example.com,Müller\n".encode("cp1252")))


@only_on("sqlite")
def test_json_shows_its_rows_and_has_no_header_to_choose(pages):
    pages.upload('[{"Post": "ana@example.com", "Wer": "Ana"}]', "people.json")
    assert "Post Wer 1 ana@example.com Ana" in pages.text
    assert "clicked_row" not in pages.html


@only_on("sqlite")
def test_a_patterns_error_stands_beside_the_pattern(pages):
    submit(pages.upload(TITLED), **{"split-column": "#1", "split-pattern": "{Email"})
    assert re.search(r'id="split-problem-1">[^<]*a brace with no partner', pages.html)


@only_on("sqlite")
def test_doubtful_values_can_be_kept_and_the_choice_is_shown_again(pages):
    pages.upload("email,name\nana@example.com,4.00638E+12\n").get("/uploads/1/columns")
    assert 'class="problem"' in pages.html
    submit(pages, **{"keep-doubt": "lost_digits", "keep-field": "name"})
    assert 'class="problem"' not in pages.html
    submit(pages, confirm="1").get("/uploads/1/columns")
    submit(pages, confirm="1")
    upload = pages.host.services.load_upload(1)
    assert (upload.mapping.keep, upload.tally.count("create")) == (["name=lost_digits"], 1)


@only_on("sqlite")
def test_a_column_is_called_blank_only_as_far_as_it_was_read(pages):
    pages.upload("email,Notes\n" + "".join(f"p{number}@example.com,\n" for number in range(300)))
    assert "Notes Blank in the first 200 rows" in pages.get("/uploads/1/columns").text
