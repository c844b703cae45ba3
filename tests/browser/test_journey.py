"""From upload to error report, as an admin does it."""

import csv
import io

from playwright.sync_api import expect

from tests.browser.admin import Admin
from tests.support.browser import watched_page


def test_the_example_file_goes_from_upload_to_report_and_back(admin):
    page = admin.page
    admin.look("home-empty")
    admin.follow("Users")
    admin.look("upload")
    assert admin.download("CSV template").decode("utf-8-sig").startswith("Email,Name,Role,Joined on,Phone")
    example = admin.download("Example file to try")

    admin.choose_file(b"\x89PNG\r\n\x1a\n\0\0", "users.csv")
    admin.press("Upload and review")
    admin.expect_text("image", "#importer-flash")
    admin.look("upload-refused")
    admin.choose_file(example, "users.csv")
    page.fill("#comment", "<b>From</b> the office")
    admin.press("Upload and review")

    admin.expect_heading("Review 14 rows")
    admin.expect_text("“<b>From</b> the office”")
    expect(page.locator(".tabs a")).to_have_text(["Valid 8", "Invalid 4", "Duplicate 2", "All 14"])
    expect(page.locator("#rows tbody th")).to_have_text(["6", "8", "10", "12"])
    expect(page.locator("td.bad").nth(1)).to_contain_text("Did you mean member?")
    admin.look("review")
    admin.follow("Duplicate 2")
    admin.expect_text("Repeats row 3.", "#rows")
    page.reload()
    admin.expect_text("Repeats row 2.", "#rows")

    admin.press("Import 8 users")
    expect(page.locator("[name=allow_invalid]")).to_be_focused()
    assert admin.sql("SELECT count(*) FROM sample_users") == [(0,)]
    page.get_by_label("Go on without the 4 invalid rows").check()
    admin.press("Import 8 users")
    admin.expect_heading("Import finished")
    outcomes = ["8 created", "0 updated", "0 unchanged", "2 skipped", "4 failed", "14 in all"]
    expect(page.locator(".outcomes a")).to_have_text(outcomes)
    admin.look("result")
    assert ("Zoë Müller", "viewer") in admin.sql("SELECT name, role FROM sample_users")

    report = admin.download("Error report (CSV)").decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(report)))
    assert [(row["import_row"], row["import_status"]) for row in rows] == [
        (number, "invalid") for number in ("6", "8", "10", "12")
    ]
    admin.follow("Upload corrected rows")
    mended = report.replace("rossi.example", "rossi@example").replace(",membr,", ",member,")
    admin.choose_file(mended.replace(",2023-02-30,", ",,").replace("example.com,,", "example.com,Sue,"))
    admin.press("Upload and review")
    admin.expect_text("corrects upload 1")
    admin.press("Import 4 users")
    admin.expect_heading("Import finished")

    admin.follow("See the records")
    expect(page.locator("tbody tr")).to_have_count(12)
    admin.look("records")
    admin.follow("Import")
    expect(page.locator("#upload-list .badge")).to_have_text(["Finished", "Finished"])
    admin.look("home")
    admin.follow("Dashboard")
    admin.expect_text("1 worker alive")
    admin.look("dashboard")
    admin.follow("users.csv")
    admin.follow("History")
    admin.expect_text("Accepted the import")
    admin.look("details")


def test_a_dropped_file_is_taken_and_one_too_large_is_refused_unsent(start):
    admin = start(IMPORTER_MAX_FILE_BYTES="2048")

    def drop(content):
        files = admin.page.evaluate_handle(
            """text => {
              const held = new DataTransfer();
              held.items.add(new File([text], "a.csv"));
              return held;
            }""",
            content,
        )
        admin.page.dispatch_event("h1", "drop", {"dataTransfer": files})

    admin.follow("Invitations")
    drop("x" * 2049)
    admin.expect_text("over the limit of 2 KB", "#importer-flash")
    drop("email\nana@example.com\nnobody\n")
    admin.page.get_by_label("Job").select_option(label="Support lead")
    admin.press("Upload and review")
    admin.expect_text("only when every row is valid")
    expect(admin.page.locator("#accept")).to_be_disabled()
    admin.look("review-blocked")
    admin.press("Leave out row 3")
    admin.press("Import 1 invitation")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT job_id, email FROM sample_invitations") == [(3, "ana@example.com")]


def test_the_whole_journey_works_without_javascript(admin, browser):
    with watched_page(browser, java_script_enabled=False) as page:
        plain = Admin(page, admin.url, admin.database_url)
        page.goto(admin.url)
        plain.sign_in()
        plain.upload("users", "")
        plain.expect_text("empty", "#refusal")
        plain.upload("users", "Who;E-Mail;role\nAna;ana@example.com;admn\nBo;bo.example.com;viewer\n")
        plain.expect_heading("Match the columns")
        page.get_by_label("Who").select_option("name")
        plain.press("Update the preview", page.get_by_role("group", name="Your file"))
        plain.press("Continue to review")
        plain.expect_heading("Review 2 rows")
        plain.press("Replace", page.locator(".groups li", has_text="admn"))
        plain.follow("bo.example.com")
        page.fill("#cell-text", "bo@example.com")
        plain.press("Save")
        plain.press("Import 2 users")
        plain.expect_heading("Import finished")
        assert admin.sql("SELECT name, role FROM sample_users ORDER BY 1") == [
            ("Ana", "admin"),
            ("Bo", "viewer"),
        ]
        plain.follow("Undo…")
        plain.press("Undo the import")
        plain.expect_heading("Import undone")
    assert admin.sql("SELECT count(*) FROM sample_users") == [(0,)]


def test_the_whole_journey_works_by_keyboard(admin):
    page = admin.page

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"Tab never reaches {selector}")

    tab_to("[href$='/resources/users']")
    page.keyboard.press("Enter")
    admin.expect_heading("Upload to Users")
    tab_to("#file")
    admin.choose_file("email,name,role\nana,Ana,admin\nbo@example.com,Bo,boss\n")
    tab_to("#upload-form button")
    page.keyboard.press("Enter")
    admin.expect_heading("Review 2 rows")

    tab_to("#cell-2-0")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#cell-text")).to_be_focused()
    admin.look("review-editing")
    page.keyboard.press("Escape")
    expect(page.locator("#cell-2-1")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    for cell, text in (("#cell-2-0", "ana@example.com"), ("#cell-3-2", "viewer")):
        expect(page.locator(cell)).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#cell-text")).to_be_focused()
        page.keyboard.type(text)
        page.keyboard.press("Enter")
    admin.expect_text("Row 3 is now valid.", "#importer-announcer")
    tab_to("#accept")
    page.keyboard.press("Enter")
    admin.expect_heading("Import finished")
    expect(page.locator("h1")).to_be_focused()
    admin.expect_text("2 created", "#importer-announcer")

    def choose(selector, heading):
        tab_to(selector)
        page.keyboard.press("Enter")
        admin.expect_heading(heading)

    page.goto(f"{admin.url}/resources/crm")
    admin.choose_file(admin.download("Example file to try"), "crm.xlsx")
    choose("#upload-form button", "Review 16 rows")
    choose("#part-1", "Review 3 rows")
    tab_to("#cell-3-3")
    page.keyboard.type("40\n")
    admin.expect_text("Row 3 is now valid.", "#importer-announcer")
    choose("#part-overview", "Review 16 rows")
    choose("#accept", "Import finished")
    choose("a[href$='/undo']", "Undo this import?")
    choose("form[action$='/undo'] button", "Import undone")


def test_faults_get_helpful_words_through_htmx_too(admin):
    page = admin.page
    page.goto(f"{admin.url}/uploads/9")
    admin.expect_heading("Not found")
    admin.look("not-found")
    admin.upload("users", "email,name\nana@example.com,Ana\n")
    admin.expect_heading("Review 1 row")

    page.route(
        "**/uploads/1?*", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), times=1
    )
    admin.follow("All 1")
    admin.expect_text("did not answer", "#importer-flash")
    admin.expect_heading("Review 1 row")

    admin.sql("ALTER TABLE importer_blocks RENAME TO elsewhere")
    admin.follow("All 1")
    admin.expect_text("Not available just now", "#importer-flash")
    admin.sql("ALTER TABLE elsewhere RENAME TO importer_blocks")

    page.context.clear_cookies()
    admin.press("Import 1 user")
    admin.expect_heading("Sign in")
    admin.look("sign-in")
    admin.sign_in()
    admin.expect_heading("Review 1 row")
    assert admin.sql("SELECT count(*) FROM sample_users") == [(0,)]
