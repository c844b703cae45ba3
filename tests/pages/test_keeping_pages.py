"""Choosing which doubtful values to keep, on the Columns page and in a profile."""

import re

import pytest

from importer.profiles.queries import Profiles
from tests.support.real_tables import only_on

PEOPLE = "Post,Wer\nana@example.com,4.00638E+12\n"
COLUMNS = {"column-1": "email", "column-2": "name", "keep-field": "name", "keep-doubt": "lost_digits"}


def stored_keeps(pages):
    pages.host.db.session.rollback()
    return [profile.keep for profile in Profiles(pages.host.services.connection, "people", None).all()]


@pytest.mark.parametrize(("name", "remembered"), [("", []), ("shop", ["name=lost_digits"])])
def test_the_columns_page_keeps_a_doubt_and_only_a_named_profile_remembers(pages, name, remembered):
    pages.upload(PEOPLE).get("/uploads/1/columns")
    pages.post("/uploads/1/columns", confirm="1", save_profile=name, **COLUMNS)
    assert pages.host.accept(pages.host.services.load_upload(1)).created == 1
    assert stored_keeps(pages) == [remembered]


def test_a_profiles_keep_is_shown_and_can_be_changed(pages):
    pages.upload(PEOPLE).get("/uploads/1/columns")
    pages.post("/uploads/1/columns", confirm="1", save_profile="shop", **COLUMNS)
    assert "Keeps in Name: Numbers that may have lost digits." in pages.get("/resources/people/profiles").text
    editor = "/resources/people/profiles/1"
    version = re.search(r'name="version" value="(\w+)"', pages.get(editor).html)[1]
    changed = COLUMNS | {"keep-field": "", "keep-doubt": "lost_zeros"}
    pages.post(editor, name="shop", version=version, **changed)
    assert stored_keeps(pages) == [["lost_zeros"]]


@only_on("sqlite")
def test_always_is_not_offered_beside_keep(pages):
    pages.upload("email,name\nana@example.com,4.00638E+12\n")
    assert "Keep as it is" in pages.get("/uploads/1").text
    assert "Always do this" not in pages.text
    pages.upload("email,name\nana at example,Ana\n")
    assert "Always do this" in pages.get("/uploads/2").text


@only_on("sqlite")
def test_the_hidden_rows_control_asks_for_a_choice(pages):
    pages.upload("<html><table><tr><th>email<tr><td>ana@example.com<tr hidden><td>bo@example.com</table>")
    assert re.search(r'name="hidden_rows"[^>]*>\s*<option value="">Choose…<', pages.get("/uploads/1").html)
