"""Nobody accepts, cancels or overwrites what they have not seen."""

import pytest
from playwright.sync_api import expect

from tests.browser.gated import PEOPLE, TABLE
from tests.support.commands import run_sql
from tests.support.processes import wait_until

USERS = "email,name,role\nann@example.com,Ann,member\ncy@example.com,Cy,member\n"
ROLES = "SELECT role FROM sample_users ORDER BY email"


@pytest.fixture
def both(admin, invite):
    admin.upload("users", USERS)
    admin.expect_heading("Review 2 rows")
    other = invite(admin)
    other.slow_down()
    return admin, other


def test_looking_around_adopts_nobodys_change(both):
    admin, other = both
    admin.type_in("2-2", "admin\n")
    admin.expect_text("Row 2 is now valid")
    other.page.click("#tab-all")
    other.expect_text("ana@example.com", "#unseen")
    other.page.click("#cell-3-1")
    other.page.keyboard.press("Escape")
    other.press("Import 2 users")
    other.expect_text("has changed since you last saw it", "#refusal")
    other.expect_text("Edited a cell. Row 2, role", "#unseen")
    other.look("review-unseen")
    other.follow("Show the edited rows")
    expect(other.page.locator("#rows tbody th")).to_have_text(["2"])

    admin.page.locator("#options summary").click()
    admin.page.check("#mode-upsert")
    admin.press("Apply the options")
    admin.expect_text("0 will be updated")
    other.press("Import 2 users")
    other.expect_text("Rows add and update records.", "#unseen")
    assert admin.sql(ROLES) == []
    other.press("Import 2 users")
    other.expect_heading("Import finished")
    assert admin.sql(ROLES) == [("admin",), ("member",)]


def test_a_second_edit_of_one_cell_is_refused_and_keeps_its_text(both):
    admin, other = both
    other.type_in("2-1", "Annie")
    admin.type_in("2-1", "Anna\n")
    admin.expect_text("Row 2 is now valid")
    other.page.keyboard.press("Enter")
    other.expect_text("Someone changed this cell to 'Anna'", "#rows .editor")
    expect(other.page.locator("#cell-text")).to_have_value("Annie")
    other.look("edit-refused")
    other.press("Save")
    other.expect_text("Annie", "#cell-2-1")


def test_discard_on_an_older_page_does_not_cancel_the_import(start, invite, tmp_path):
    run_sql(f"sqlite:///{tmp_path / 'test.sqlite3'}", TABLE)
    admin = start(IMPORTER_RESOURCES="gated:resources")
    admin.upload("people", PEOPLE)
    admin.expect_heading("Review 400 rows")
    other = invite(admin)
    admin.page.click("#accept")
    wait_until(lambda: list(tmp_path.glob("waiting-*")))
    other.page.locator("summary", has_text="Discard").click()
    other.press("Discard this upload")
    other.expect_text("Accepted the import", "#unseen")
    for hundred in range(4):
        (tmp_path / f"gate-{hundred}").touch()
    admin.expect_text("Finished: 400 created.")
