"""The live bar. The import is held at gates, so each state can be seen."""

import pytest
from playwright.sync_api import expect

from tests.support.commands import run_sql

PEOPLE = "email,number\n" + "".join(f"p{number}@example.com,{number}\n" for number in range(400))


@pytest.fixture
def importing(start, postgres_url):
    def begin(**settings):
        run_sql(postgres_url, "CREATE TABLE people (email text, number int)")
        admin = start(DATABASE_URL=postgres_url, IMPORTER_RESOURCES="gated:resources", **settings)
        admin.upload("people", PEOPLE + "nobody,1\n")
        admin.page.check("[name=allow_invalid]")
        admin.press("Import 400 people")
        expect(admin.page.locator("#move-pause")).to_be_visible()
        return admin

    return begin


def let_in(admin, tmp_path, hundred):
    (tmp_path / f"gate-{hundred}").touch()
    expect(admin.page.locator("progress")).to_have_attribute("value", str(hundred * 100 + 101))


def test_the_bar_advances_through_the_stream_and_leaves_the_focus_alone(importing, tmp_path):
    admin = importing()
    page = admin.page
    page.route("**/live", lambda route: route.abort())
    page.focus("#move-pause")
    let_in(admin, tmp_path, 0)
    admin.expect_text("rows a second")
    admin.expect_text("20% done", "#importer-announcer")
    expect(page.locator("#move-pause")).to_be_focused()
    admin.look("progress")
    page.reload()
    let_in(admin, tmp_path, 1)

    admin.press("Pause")
    admin.expect_text("Pausing")
    (tmp_path / "gate-2").touch()
    admin.expect_heading("Paused")
    admin.look("paused")
    expect(page.locator("div[sse-connect]")).to_have_count(0)
    admin.press("Resume the import")
    (tmp_path / "gate-3").touch()
    admin.expect_heading("Import finished")
    admin.expect_text("cannot be undone")
    assert admin.sql("SELECT count(*), count(DISTINCT email) FROM people") == [(400, 400)]
    assert admin.download("Error report (CSV)").decode().splitlines()[1].startswith("402,invalid,")


def test_past_the_cap_on_streams_the_page_polls_and_can_cancel(importing, tmp_path):
    admin = importing(IMPORTER_MAX_STREAMS="0", IMPORTER_STALLED_SECONDS="1")
    let_in(admin, tmp_path, 0)
    admin.expect_text("Nothing has moved")
    admin.page.locator("summary", has_text="Cancel").click()
    admin.look("stalled")
    admin.press("Cancel the import")
    admin.expect_text("Cancelling")
    (tmp_path / "gate-1").touch()
    admin.expect_heading("Import cancelled")
    admin.follow("200 skipped")
    admin.expect_text("did not reach it", "#rows")
    assert admin.sql("SELECT count(*) FROM people") == [(200,)]


def test_the_list_is_live_and_a_hidden_tab_keeps_no_stream(importing, tmp_path):
    admin = importing()
    page = admin.page
    admin.follow("Import")
    page.route("**/live", lambda route: route.abort())
    page.focus("#upload-1")
    let_in(admin, tmp_path, 0)
    expect(page.locator("#upload-1")).to_be_focused()
    for hidden in (True, False):
        page.evaluate(
            """hidden => {
              Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
              document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )
        expect(page.locator("div[sse-connect]")).to_have_count(0 if hidden else 1)
    for hundred in (1, 2, 3):
        (tmp_path / f"gate-{hundred}").touch()
    admin.expect_text("400 created, 1 failed")


def test_the_page_says_while_the_server_does_not_answer(start):
    admin = start("--no-worker", IMPORTER_MAX_STREAMS="0")
    admin.upload("users", "email,name\nana@example.com,Ana\n")
    admin.expect_heading("Checking the file")
    admin.page.route("**/live", lambda route: route.abort())
    admin.expect_text("may be out of date", "#importer-flash")
    admin.look("no-answer")
    admin.page.unroute("**/live")
    expect(admin.page.locator("#importer-flash")).to_be_empty()


def test_the_page_says_when_there_is_no_worker_or_no_redis(start, redis_server):
    admin = start("--no-worker")
    admin.upload("users", "email,name\nana@example.com,Ana\n")
    admin.expect_text("No worker is running")
    admin.look("no-worker")
    redis_server.stop()
    admin.expect_text("The queue is out of reach")
    admin.page.locator("summary", has_text="Discard").click()
    admin.press("Discard this upload")
    admin.expect_heading("Upload discarded")
    admin.look("discarded")
