"""Mending by keyboard: the same keys reach the same cells at any latency, and no edit is lost."""

from contextlib import nullcontext

import pytest
from playwright.sync_api import expect

USERS = "SELECT email, name, role FROM sample_users ORDER BY email"
FILE = """email,name,role
a@example.com,Ann,boss
b@example.com,Bo,member
c,Cy,chief
d@example.com,Di,head
"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_until_saved(page):
    expect(page.locator("#rows .unsaved")).to_have_count(0)


@pytest.mark.parametrize("answers", ["after each cell", "after the last key"])
def test_the_same_keys_reach_the_same_cells(admin, answers):
    page, is_stalled = admin.page, answers == "after the last key"
    admin.upload("users", FILE)
    page.focus("#cell-2-2")
    with admin.stalled() if is_stalled else nullcontext():
        for keys in (
            [*"admin", "Enter"],  # on to the next marked cell
            ["F2", *"@example.com", "Enter"],
            ["Delete", "ArrowDown"],
            [*"admin", "Enter"],
            [
                "ArrowUp",
                "ArrowUp",
                "ArrowLeft",
                "F2",
                "a",
                "Enter",
            ],  # row 2 is mended, and still in its place
        ):
            press(page, *keys)
            if not is_stalled:
                wait_until_saved(page)
    admin.press("Import 4 users")
    admin.expect_heading("Import finished")
    assert admin.sql(USERS) == [
        ("a@example.com", "Anna", "admin"),
        ("b@example.com", "Bo", "member"),
        ("c@example.com", "Cy", "member"),
        ("d@example.com", "Di", "admin"),
    ]


def test_an_answer_leaves_the_open_cell_alone_and_import_waits_for_it(admin):
    page = admin.page
    admin.upload("users", FILE)
    admin.expect_heading("Review")
    with admin.stalled():
        admin.type_in("2-2", "admin\nc@exam")
    admin.expect_text("Row 2 is now valid")
    expect(page.locator("#accept")).to_be_disabled()
    admin.look("review-editing")
    page.keyboard.type("ple.com\n")
    expect(page.locator("#accept")).to_be_enabled()
    expect(page.locator("#cell-4-0")).to_have_text("c@example.com")


def test_an_edit_after_the_session_has_ended_is_kept_until_the_next_sign_in(admin):
    page = admin.page
    admin.upload("users", FILE)
    admin.expect_heading("Review")
    page.context.clear_cookies()
    admin.type_in("2-2", "admin\n")
    admin.expect_text("Row 2, role: admin", "#importer-unsent")
    admin.expect_text("Your sign-in has ended.", "#importer-unsent")
    expect(page.locator("#accept")).to_be_disabled()
    admin.look("review-signed-out")
    with page.context.expect_page() as opened:
        admin.follow("Sign in, in a new tab")
    new_tab = type(admin)(opened.value, admin.url, admin.database_url)
    new_tab.sign_in()
    new_tab.expect_heading("Review")
    admin.press("Save them now")
    admin.expect_text("Row 2 is now valid")
    expect(page.locator("#importer-unsent")).to_be_hidden()


def test_typing_goes_on_while_a_job_checks_a_ticked_option(admin):
    page = admin.page
    admin.upload("users", "email,name\n" + "".join(f"p{n % 2500}@example.com,P{n}\n" for n in range(2501)))
    page.click("#options summary")
    with admin.stalled():
        page.check("#wins-last")
        admin.type_in("3-1", "One\nTwo\n")
    expect(page.locator("#accept")).to_be_enabled()
    admin.expect_text("the last wins", "#options summary")
    expect(page.locator("#cell-5-1")).to_be_focused()
    page.click("#accept")
    admin.expect_heading("Import finished")
    first = "SELECT name FROM sample_users WHERE email LIKE 'p_@example.com' ORDER BY email LIMIT 4"
    assert admin.sql(first) == [("P2500",), ("One",), ("Two",), ("P3",)]


def test_on_a_phone_go_to_row_shows_the_row_and_its_reason(admin):
    page = admin.page
    good = "".join(f"p{n}@example.com,A rather long name {n},+44 20 7946 0000,member\n" for n in range(60))
    admin.upload("users", f"email,name,phone,role\n{good}last@example.com,Last,+44 20 7946 0000,boss\n")
    for name in ("review", "result"):
        page.set_viewport_size({"width": 390, "height": 700})
        page.fill("#row", "62")
        admin.press("Go to row")
        expect(page.locator("tr.wanted .problem")).to_be_in_viewport(ratio=1)
        admin.look(f"{name}-go-to-row")
        if name == "review":
            page.get_by_label("Go on without").check()
            page.click("#accept")
            admin.expect_heading("Import finished")


def test_a_cell_with_choices_is_edited_while_earlier_edits_are_answered(admin):
    page = admin.page
    admin.upload("users", "email,name,role\n" + "".join(f"a{n}@example.com,A,boss{n}\n" for n in range(12)))
    admin.expect_heading("Review 12 rows")
    page.goto(f"{admin.url}/uploads/1?tab=all")
    for number in range(2, 14):
        page.locator(f"#cell-{number}-2").focus()
        page.keyboard.press("Enter")
        page.keyboard.type("viewer")
        page.wait_for_timeout(number % 6 * 25)  # so that some answers arrive while the editor is open
        expect(page.locator("#cell-text")).to_have_attribute("list", "options-2")
        page.keyboard.press("Enter")
    admin.press("Import 12 users")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT DISTINCT role FROM sample_users") == [("viewer",)]
