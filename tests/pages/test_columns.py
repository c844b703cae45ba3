from importer import Resource, Text
from tests.pages.conftest import Pages
from tests.support.real_tables import only_on


def confirm(pages, upload_id=1, **form):
    return pages.post(
        f"/uploads/{upload_id}/columns",
        confirm="1",
        **{
            name.replace("_", "-", 1) if name not in ("header_row", "other_delimiter") else name: value
            for name, value in form.items()
        },
    )


@only_on("sqlite")
def test_with_two_candidates_neither_is_preselected(pages):
    assert (
        "'Name (column 2)' and 'Name (column 3)' could each be Name"
        in pages.upload("email,Name,Name,\na@example.com,A,B,C\n").text
    )
    assert 'value="name" selected' not in pages.html
    confirm(pages, column_1="email", column_2="", column_3="name", column_4="name")
    assert pages.post("/uploads/1/accept").records() == [("a@example.com", "B C", None, None)]


@only_on("sqlite")
def test_choices_made_for_one_header_are_not_applied_to_another(pages):
    pages.upload("who,what\nname,email\nAna,ana@example.com\n").get("/uploads/1/columns")
    confirm(pages, header_row="1", header="of another", column_1="email", column_2="name")
    assert (pages.response.status_code, "other columns" in pages.text) == (422, True)


@only_on("sqlite")
def test_a_way_of_reading_that_fails_says_why_and_can_be_changed(pages):
    pages.upload("Post\nzoë@example.com\n")
    assert "Row 9 is empty" in pages.post("/uploads/1/columns", header_row="9").text
    assert "One thing first" in confirm(pages, encoding="ascii").text
    assert "Goes into" in pages.post("/uploads/1/columns").text


@only_on("sqlite")
def test_doubt_past_the_sample_is_asked_and_evidence_past_it_is_believed(pages):
    rows = "".join(f"p{number}@example.com,\n" for number in range(300))
    assert "in row 302 could be" in pages.upload(f"email,born\n{rows}a@example.com,01/02/2003\n").text
    assert "One thing first" in confirm(pages, column_1="email", column_2="born").text
    assert "Review 301 rows" in confirm(pages, column_1="email", column_2="born", way_2="mdy").text

    pages.upload(f"email,born\na@example.com,01/02/2003\n{rows}b@example.com,31/01/2003\n").get(
        "/uploads/2/columns"
    )
    assert "could be" not in pages.text
    assert "2003-02-01" in pages.text


def test_a_fixed_value_is_offered_again_and_never_repeated_unseen(pages):
    confirm(pages.upload("Post\na@example.com\n"), column_1="email", fixed_name="Guest").post(
        "/uploads/1/accept"
    )
    assert "Match the columns" in pages.upload("Post\nb@example.com\n").text
    assert ('value="Guest"' in pages.html, "suggested" in pages.text) == (True, True)
    confirm(pages, 2, column_1="email", fixed_name="")
    assert pages.post("/uploads/2/accept").records()[1] == ("b@example.com", None, None, None)


@only_on("sqlite")
def test_a_header_in_doubt_is_settled_as_it_was_shown(pages):
    assert "Match the columns" in pages.upload("a;b,c\nana@example.com;Ana,x\n").text
    assert "Review 1 row" in confirm(pages, column_1="email", column_2="name").text


@only_on("sqlite")
def test_once_accepted_the_columns_are_closed(pages):
    pages.upload("email\na@example.com\n").post("/uploads/1/accept")
    assert pages.get("/uploads/1/columns").response.location == "/imports/uploads/1"
    assert confirm(pages).response.status_code == 409


@only_on("sqlite")
def test_a_file_with_no_header_is_shown_with_all_its_rows(pages):
    assert "seems to have no header" in pages.upload("ana@example.com,Ana\nbo@example.com,Bo\n").text
    assert "with no header" in confirm(pages, column_1="email", column_2="name").text
    assert len(pages.post("/uploads/1/accept").records()) == 2


@only_on("sqlite")
def test_any_separator_can_be_typed(pages):
    pages.upload("Post_Wer\nana@example.com_Ana\n").post("/uploads/1/columns", other_delimiter="_")
    assert "'_'-separated" in confirm(pages, other_delimiter="_", column_1="email", column_2="name").text


@only_on("sqlite")
def test_quotes_in_doubt_far_down_are_asked_about_and_can_be_called_right(pages):
    rows = "".join(f"p{number}@example.com,P\n" for number in range(300))
    assert "Row 302 opens a quote" in pages.upload(f'email,name\n{rows}a@example.com,"x\ny,z\nv,w"\n').text
    assert "One thing first" in confirm(pages, column_1="email", column_2="name").text
    assert "Review 301 rows" in confirm(pages, quotes="double", column_1="email", column_2="name").text


def test_the_page_grows_with_columns_plus_fields_and_not_their_product(sqlite_host):
    names = [f"field_{number}" for number in range(300)]
    pages = Pages(sqlite_host, Resource("people", handler=print, fields=[Text(name) for name in names]))
    pages.upload(",".join([*names[:-1], "Other"]) + "\n" + ",".join(names) + "x\n").get("/uploads/1/columns")
    assert pages.html.count("<option") < 10 * len(names)
    assert "There is no field 'nothing'" in confirm(pages, typed_300="nothing").text
    assert 'value="nothing"' in pages.html
    confirm(pages, typed_1="", typed_300="Field 299")
    assert "No column for: Field 0." in pages.text
