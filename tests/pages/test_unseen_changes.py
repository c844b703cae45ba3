"""Without JavaScript: Accept passes no change that the person has not read, and no typed value is lost."""

import copy
import html
import re

import pytest

from importer import Actor
from importer.review import edits
from tests.support.real_tables import only_on

FILE = "email,name\nana@example.com,First\nana@example.com,Last\nbo@example.com,Bo\n"
AS_IN_THE_FILE = [("ana@example.com", "First", None, None), ("bo@example.com", "Bo", None, None)]
CHANGED = "This upload has changed"


@pytest.fixture
def ana(pages):
    return pages.upload(FILE)


@pytest.fixture
def bo(ana):
    bo = copy.copy(ana)
    bo.client = ana.host.client(Actor("2", "Bo", sees_all=True))
    return bo.get("/uploads/1")


def another_tab(pages):
    """Give the same person's browser, at the page that it has now."""
    return copy.copy(pages)


def is_on_the_list(pages):
    return pages.response.request.path == "/imports/uploads/1/changes"


def read_to(pages):
    return re.search(r'name="read_to" value="(\d+)"', pages.html)[1]


def option_boxes(pages):
    """Give the options as a browser would send them with Accept, if none were touched."""
    form = {}
    for tag in re.findall(r'<input [^>]*form="accept-form"[^>]*>', pages.html):
        if 'type="hidden"' in tag or " checked" in tag:
            name, value = re.search(r'name="(\w+)" value="([^"]*)"', tag).groups()
            form.setdefault(name, []).append(html.unescape(value))
    return form


def test_a_colleagues_edit_is_listed_with_its_value_and_then_imported(ana, bo):
    bo.post("/uploads/1/cell", number=4, column=1, text="Bob")
    assert is_on_the_list(ana.post("/uploads/1/accept"))
    assert "Edited a cell. Row 4, name It now holds “Bob”. The file has “Bo”." in ana.text
    assert ana.records() == []
    assert CHANGED not in ana.post("/uploads/1/changes", read_to=read_to(ana)).text
    assert ana.post("/uploads/1/accept").records()[1] == ("bo@example.com", "Bob", None, None)


@only_on("sqlite")
def test_no_reload_repeated_click_or_edit_of_ones_own_passes_the_list(ana, bo):
    bo.post("/uploads/1/options", wins="last")
    for _ in range(2):
        assert "The last of repeated rows wins." in ana.get("/uploads/1").text
        assert is_on_the_list(ana.post("/uploads/1/accept"))
    assert "Tick the box" in ana.post("/uploads/1/changes").text
    ana.get("/uploads/1").post("/uploads/1/cell", number=4, column=1, text="Bob")
    assert is_on_the_list(ana.post("/uploads/1/accept"))
    assert ana.records() == []


def test_reading_the_list_covers_no_later_change(ana, bo):
    bo.post("/uploads/1/options", wins="last")
    ana.post("/uploads/1/accept")
    bo.post("/uploads/1/rows", leave_out=4)
    ana.post("/uploads/1/changes", read_to=read_to(ana)).post("/uploads/1/accept")
    assert is_on_the_list(ana)
    assert "Left rows out. Row 4" in ana.text
    assert "repeated rows" not in ana.text


@pytest.mark.parametrize("inline_rows", [2000, 1], ids=["at once", "as a job"])
def test_ones_own_changes_need_no_reading(ana, monkeypatch, inline_rows):
    monkeypatch.setattr(edits, "INLINE_ROWS", inline_rows)
    ana.post("/uploads/1/options", wins="last").post("/uploads/1/cell", number=4, column=1, text="Bob")
    assert [name for _, name, *_ in ana.post("/uploads/1/accept").records()] == ["Last", "Bob"]


def test_changes_from_before_the_first_visit_need_no_reading(ana):
    ana.post("/uploads/1/rows", leave_out=4)
    ana.client = ana.host.client(Actor("2", "Bo", sees_all=True))
    assert ana.get("/uploads/1").post("/uploads/1/accept").records() == AS_IN_THE_FILE[:1]


@pytest.mark.parametrize("first", ["accept", "rows"])
def test_a_change_in_another_tab_is_listed(ana, first):
    another_tab(ana).post("/uploads/1/options", wins="last")
    ana.post(f"/uploads/1/{first}", leave_out=4)
    assert is_on_the_list(ana.get("/uploads/1").post("/uploads/1/accept"))
    assert "The last of repeated rows wins." in ana.text


def test_a_change_by_the_api_is_listed_although_the_same_person_sent_it(ana):
    ana.host.api("POST", "/1/reading", fixed={"pay": "5"})
    ana.host.work(ana.host.services.load_upload(1))
    assert is_on_the_list(ana.get("/uploads/1").post("/uploads/1/accept"))
    assert "Changed the columns" in ana.text


def test_a_second_click_cannot_pass_a_check_that_the_first_one_began(ana):
    second_click = another_tab(ana)
    ana.host.sql("CREATE UNIQUE INDEX one_a_day ON people (born)")
    assert "has changed since it was checked" in ana.post("/uploads/1/accept").text
    ana.host.work(ana.host.services.load_upload(1))
    assert is_on_the_list(second_click.post("/uploads/1/accept"))
    assert "Had the rows checked again" in second_click.text
    assert ana.records() == []


@only_on("sqlite")
def test_a_second_click_on_an_import_that_has_begun_shows_no_refusal(ana, bo):
    second_click = another_tab(ana)
    ana.post("/uploads/1/accept")
    assert 'id="refusal"' not in second_click.post("/uploads/1/accept").html
    assert "Ana accepted it." in bo.post("/uploads/1/accept").text
    assert ana.records() == AS_IN_THE_FILE


@only_on("sqlite")
def test_a_move_on_an_older_page_says_what_happened_meanwhile(ana, bo):
    ana.post("/uploads/1/accept")
    assert "Accepted the import" in bo.post("/uploads/1/undo").text
    assert ana.records() == AS_IN_THE_FILE


@only_on("sqlite")
def test_import_applies_a_ticked_option_and_shows_its_effect_first(ana):
    second_click, ticked = another_tab(ana), option_boxes(ana) | {"wins": "last"}
    assert "Your options are applied" in ana.post("/uploads/1/accept", **ticked).text
    assert ana.records() == []
    second_click.post("/uploads/1/accept", **ticked)
    assert ana.records() == []


@only_on("sqlite")
def test_options_that_are_left_as_shown_import_at_once(ana):
    ana.post("/uploads/1/accept", **option_boxes(ana) | {"wins": "last"})
    assert ana.post("/uploads/1/accept", **option_boxes(ana)).records()[0][1] == "Last"


@only_on("sqlite")
def test_a_box_that_is_left_as_shown_undoes_no_choice_of_a_colleague(ana, bo):
    bo.post("/uploads/1/options", wins="last")
    ana.post("/uploads/1/options", **option_boxes(ana) | {"mode": "upsert"})
    assert "Add new and update existing; of repeated rows the last wins" in ana.text


@only_on("sqlite")
def test_a_field_is_ticked_and_unticked_to_be_cleared(ana):
    ana.post("/uploads/1/options", mode="upsert")
    ana.post("/uploads/1/options", **option_boxes(ana) | {"blanks_clear": "name"})
    assert "blank cells clear some fields" in ana.text
    ana.post("/uploads/1/options", **option_boxes(ana) | {"blanks_clear": []})
    assert "blank cells keep what is stored" in ana.text


@only_on("sqlite")
def test_import_is_unavailable_while_a_cell_is_open(ana):
    button = re.compile(r'<button id="accept"[^>]*>')
    assert "disabled" not in button.search(ana.html)[0]
    assert "disabled" in button.search(ana.get("/uploads/1?edit=2-1").html)[0]


@only_on("sqlite")
def test_an_edit_is_handed_back_if_the_file_has_been_read_another_way(ana):
    ana.host.api("POST", "/1/reading", fixed={"pay": "5"})
    ana.host.work(ana.host.services.load_upload(1))
    ana.post("/uploads/1/cell", number=4, column=1, was="Bo", text="Typed")
    assert ana.response.status_code == 409
    assert 'value="Typed"' in ana.html


@only_on("sqlite")
def test_an_edit_is_handed_back_when_the_session_has_ended(ana):
    ana.host.app.extensions["importer"].login_url = "/login"
    ana.client = ana.host.client(None)
    ana.post("/uploads/1/cell", number=4, column=1, text="<Typed>")
    assert "Your change is not saved. Copy it, to enter it again. <Typed>" in ana.text
    assert 'href="/login?next=' in ana.html
