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
    other.expect_heading("This upload has changed")
    other.look("changes")
    other.page.go_back()
    other.page.reload()
    other.look("review-unseen")
    other.press("Import 2 users")
    other.read_changes("Edited a cell. Row 2, role It now holds “admin”.")
    other.expect_heading("Review")

    admin.page.locator("#options summary").click()
    admin.page.check("#mode-upsert")
    admin.expect_text("0 will be updated")
    other.press("Import 2 users")
    other.read_changes("Rows add and update records.")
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
    other.expect_text("Someone changed this cell to 'Anna'", "#importer-unsent")
    other.expect_text("Row 2, name: Annie", "#importer-unsent")
    other.look("edit-refused")
    other.press("Save them now")
    expect(other.page.locator("#cell-2-1:not(.unsaved)")).to_have_text("Annie")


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
