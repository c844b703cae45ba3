"""Saving and using profiles on the pages."""

import pytest

from importer import Actor
from importer.profiles.queries import Profiles
from importer.uploads import actions
from tests.pages.test_columns import confirm
from tests.support.real_tables import only_on

FILE = "Post,Wer\nana@example.com,Ana\n"


def columns_of(pages, name):
    pages.host.db.session.rollback()
    return Profiles(pages.host.services.connection, "people", None).named(name).columns


def continue_with(pages, upload_id, **form):
    chosen = {"column-1": "email", "column-2": "name"} | form
    return pages.get(f"/uploads/{upload_id}/columns").post(
        f"/uploads/{upload_id}/columns", confirm="1", **chosen
    )


def test_replacing_a_named_profile_asks_first(pages):
    continue_with(pages.upload(FILE), 1, save_profile="hr")
    pages.upload("Mail to,Called\nbo@example.com,Bo\n")
    assert "There is a profile 'hr' already" in continue_with(pages, 2, save_profile="HR").text
    assert "Replace the profile “hr”" in pages.text
    assert "post#1" in columns_of(pages, "hr")
    continue_with(pages, 2, save_profile="HR", replace_profile="1")
    assert "called#1" in columns_of(pages, "hr")


def test_a_name_taken_while_the_rows_are_checked_is_not_replaced(pages_with):
    pages = pages_with()
    host = pages.host
    waiting = host.stage(FILE, channel="page")
    waiting.reading.columns, waiting.reading.confirmed = {"Post": "email"}, True
    waiting.reading.save_profile, waiting.reading.may_replace = "hr", False
    actions.choose_reading(host.services, waiting, waiting.actor, waiting.reading)
    host.stage("email\nbo@example.com\n", reading={"save_profile": "hr"})
    assert "so the profile is called 'hr (2)'" in host.work(waiting).notices[-1]
    assert columns_of(pages, "hr") == {"email#1": "email"}


def test_a_profiles_mode_is_used_unless_another_is_chosen(pages):
    continue_with(pages.upload(FILE, mode="upsert"), 1, save_profile="hr")
    assert 'name="mode" value="" checked' in pages.get("/resources/people").html
    pages.upload(FILE, mode="").upload(FILE, mode="", profile="hr").upload(FILE, mode="create")
    pages.upload("email\nbo@example.com\n", mode="")
    pages.host.db.session.rollback()
    modes = [pages.host.services.load_upload(number).mode for number in (2, 3, 4, 5)]
    assert modes == ["upsert", "upsert", "create", "create"]


def test_a_mode_chosen_in_review_reaches_the_profile_that_the_upload_saved(pages_with):
    host = pages_with().host
    upload = host.stage("email\nana@example.com\n", reading={"save_profile": "hr"})
    host.review(upload).choose(mode="upsert")
    host.accept(upload)
    host.run("email\nbo@example.com\n", reading={"profile": "hr"}, mode="create")
    assert host.stage("email\ncy@example.com\n", reading={"profile": "hr"}).mode == "upsert"


def test_opening_columns_and_changing_nothing_bars_no_approver(pages_with):
    pages = pages_with(approval=True)
    staged = pages.host.stage(
        "email,name,Notes\nana@example.com,Ana,\n", actor=Actor("bo", "Bo"), channel="page"
    )
    pages.client = pages.host.client(Actor("ana", "Ana", sees_all=True))
    continue_with(pages, 1, **{"column-3": "", "save_profile": "hr"})
    assert "you changed it" not in pages.text
    assert columns_of(pages, "hr")["name#1"] == "name"
    assert pages.host.services.load_upload(1).revision == staged.revision
    confirm(pages.get("/uploads/1/columns"), profile="hr", column_1="email", column_2="")
    assert "you changed it" in pages.text


@pytest.mark.parametrize(("field", "name"), [("name", "Zed"), ("", None)])
@only_on("sqlite")
def test_continue_does_not_ignore_a_once_blank_column_that_is_filled_below_the_sample(pages, field, name):
    continue_with(pages.upload("Post,Wer\nana@example.com,\n"), 1, save_profile="hr", **{"column-2": ""})
    rows = "".join(f"p{number}@example.com,,x\n" for number in range(250))
    pages.upload(f"Mail to,Wer,Shelf\n{rows}zed@example.com,Zed,x\n", profile="hr")
    assert "Blank in the first 200 rows" in pages.get("/uploads/2/columns").text
    assert "'Zed'" not in pages.text
    continue_with(pages, 2, profile="hr", **{"column-2": "", "column-3": ""})
    assert "'Wer' (such as 'Zed') goes into no field" in pages.get("/uploads/2").text
    continue_with(pages, 2, profile="hr", **{"column-2": field, "column-3": ""})
    pages.host.db.session.rollback()
    assert pages.host.accept(pages.host.services.load_upload(2)).created == 251
    assert pages.host.sql("SELECT name FROM people WHERE email = 'zed@example.com'") == [(name,)]
