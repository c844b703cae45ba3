"""Four weeks of one feed, and an import that needs a second person."""

import pytest
from playwright.sync_api import expect

from tests.support.commands import run_sql
from tests.support.feeds import drop
from tests.support.processes import wait_until

TABLE = """CREATE TABLE staff (id INTEGER PRIMARY KEY, badge VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(40),
    office VARCHAR(20), grade INTEGER, active BOOLEAN NOT NULL DEFAULT TRUE)"""
RESOURCES = """
[staff]
key = ["badge"]
fields = ["badge", "name", "office", "grade"]
modes = ["upsert"]
missing = { set = { active = false }, restore = { active = true } }
field.office = { type = "choice", choices = ["Lima", "Oslo"] }
feed.hr = { source = "inbox/*.csv", profile = "hr", sync = true, accept = "clean", notify = "hr@example.com" }

[grades]
table = "staff"
key = ["badge"]
fields = ["badge", "grade"]
approval = true
"""


@pytest.fixture
def admin(start, tmp_path, mailbox):
    run_sql(f"sqlite:///{tmp_path / 'test.sqlite3'}", TABLE)
    (tmp_path / "resources.toml").write_text(RESOURCES)
    admin = start(
        IMPORTER_RESOURCES="resources.toml", IMPORTER_BASE_URL="https://example.com", **mailbox.settings
    )
    yield admin
    assert "Traceback" not in admin.server.output()


def week(numbers, office="Oslo", title="Site"):
    lines = [f"{office * (at == 0)},B{n} / 2,Last{n},First{n}" for at, n in enumerate(numbers)]
    return "\n".join([f"{title},Card,Surname,Given", *lines])


def test_four_weeks_of_one_feed(admin, tmp_path, mailbox):
    page = admin.page

    def arrives(name, content):
        drop(tmp_path / "inbox" / name, content)
        admin.follow("Feeds")
        page.click("#run-hr")

    def active():
        return [int(badge[1:]) for (badge,) in admin.sql("SELECT badge FROM staff WHERE active ORDER BY id")]

    admin.upload("staff", week(range(12)), "week-1.csv")
    admin.expect_heading("Match the columns")
    page.get_by_label("Site", exact=True).select_option("office")
    page.get_by_text("Shape the values").click()
    page.get_by_label("Column to split 1").select_option("#2")
    page.get_by_label("Pattern of fields 1").fill("{Badge")
    admin.expect_text("a brace with no partner", "#shaping")
    expect(page.locator("#split-problem-1")).to_be_in_viewport()
    admin.look("columns-pattern-error")
    page.get_by_label("Pattern of fields 1").press_sequentially("} / {Grade}", delay=120)
    page.get_by_label("Field to fill 1").select_option("name")
    page.get_by_label("Pattern of columns 1").fill("{Given} {Surname}")
    page.get_by_label("Column to fill down 1").select_option("#1")
    page.get_by_label("The profile's name").fill("hr")
    admin.expect_text("First1 Last1", "#column-list")
    page.reload()
    admin.expect_text("First1 Last1", "#column-list")
    admin.look("columns-shaping")
    admin.press("Continue to review")
    admin.expect_heading("Review 12 rows")
    admin.look("review-shaped")
    admin.press("Import 12 staff")
    admin.expect_heading("Import finished")

    arrives("week-2.csv", week(range(1, 13)))
    admin.expect_text("Finished", "#feed-hr")
    assert active() == list(range(1, 13))

    arrives("week-3.csv", week(range(1, 13), "Olso", "Location"))
    admin.expect_text("needs the column 'Site'", "#feed-hr")
    admin.look("feeds-waiting")
    admin.follow("Look at week-3.csv")
    admin.expect_text("'Location' has taken its place", "#questions")
    admin.press("Continue to review")
    page.get_by_label("Replacement").select_option("Lima")
    page.get_by_label("Always do this").check()
    admin.look("review-always")
    admin.press("Replace")
    admin.press("Update 12 staff")
    admin.expect_heading("Import finished")
    arrives("week-3b.csv", week(range(1, 14), "OLSO", "Location"))
    expect(page.locator("#feed-hr li", has_text="week-3b.csv")).to_contain_text("Finished")
    assert admin.sql("SELECT DISTINCT office FROM staff WHERE active") == [("Lima",)]

    arrives("week-4.csv", week(range(1, 5), "Lima", "Location"))
    mail = wait_until(
        lambda: [each for each in mailbox.mails if "week-4.csv" in each["Subject"]], "the mail"
    )[0]
    assert (mail.recipients, len(active())) == (["hr@example.com"], 13)
    assert "lacks 9 of 13 records" in mail.get_content()
    page.goto(mail.get_content().split()[-1].replace("https://example.com", admin.url))
    admin.expect_text("Active becomes 'No'", "#missing")
    admin.look("review-missing")
    page.get_by_label("The file is whole").check()
    admin.press("Retire 9 staff")
    admin.expect_text("9 records retired")
    assert active() == [1, 2, 3, 4]
    admin.look("result-sync")
    admin.follow("Undo…")
    admin.expect_text("9 that it retired will be brought back")
    admin.press("Undo the import")
    admin.expect_heading("Import undone")
    assert active() == list(range(1, 14))
    page.click("#tab-retired")
    admin.expect_text("Brought back by undo", "#missing-list")
    admin.look("missing")
    admin.follow("History")
    admin.expect_text("hr@example.com", "#notifications")
    admin.look("deliveries")

    page.goto(f"{admin.url}/resources/staff")
    admin.look("upload-with-profiles")
    admin.follow("See what each profile does")
    for does in ("Matches 'Location' → Office.", "Joins {Given} {Surname} into Name.", "'Olso' → 'Lima'"):
        admin.expect_text(does)
    admin.look("profiles")
    admin.follow("Edit or rename")
    page.get_by_label("Name", exact=True).fill("people")
    admin.press("Save")
    admin.expect_text("The feed hr knows it by its name", "#refusal")
    admin.look("profile")


def test_an_upload_is_sent_back_mended_and_approved(admin, invite):
    other = invite(admin)
    admin.upload("grades", "badge,grade\nB1,90\n", "grades.csv")
    admin.expect_text("you uploaded it", "#blocked")
    expect(admin.page.locator("#accept")).to_be_disabled()
    admin.look("review-barred")
    other.follow("Approvals")
    other.look("approvals")
    other.follow("grades.csv")
    other.page.locator("summary", has_text="Send back").click()
    other.page.get_by_label("Why").fill("Nobody is grade 90.")
    other.look("send-back")
    other.press("Send it back")
    other.expect_text("bo@example.com sent it back", "#returned")

    admin.page.reload()
    admin.expect_text("Nobody is grade 90.", "#returned")
    admin.page.click("#cell-2-1")
    admin.page.keyboard.type("9\n")
    admin.press("Ask for approval again")
    expect(admin.page.locator("#returned")).to_have_count(0)
    other.follow("Approvals")
    other.follow("grades.csv")
    other.page.click("#accept")
    other.read_changes("It now holds “9”.")
    other.page.click("#accept")
    other.expect_heading("Import finished")
    other.follow("History")
    expect(other.page.locator("#history tr", has_text="Approved Revision 2")).to_contain_text(
        "bo@example.com"
    )
    assert admin.sql("SELECT grade FROM staff") == [(9,)]


def test_the_samples_show_a_feed(start):
    admin = start()
    admin.follow("Feeds")
    admin.page.click("#run-staff")
    expect(admin.page.locator("#feed-staff li")).to_contain_text("Finished")
    admin.look("feeds")
