"""The live bar. The import is held at gates, so each state can be seen."""

import pytest
from playwright.sync_api import expect

from tests.browser.gated import PEOPLE, TABLE
from tests.support.commands import run_sql
from tests.support.processes import wait_until


@pytest.fixture
def importing(start, postgres_url):
    def begin(more_rows="nobody,1\n", **settings):
        run_sql(postgres_url, TABLE)
        admin = start(DATABASE_URL=postgres_url, IMPORTER_RESOURCES="gated:resources", **settings)
        admin.upload("people", PEOPLE + more_rows)
        admin.page.check("[name=allow_invalid]")
        admin.press("Import 400 people")
        expect(admin.page.locator("#move-pause")).to_be_visible()
        return admin

    return begin


def let_in(admin, tmp_path, hundred):
    (tmp_path / f"gate-{hundred}").touch()
    expect(admin.page.locator("progress")).to_have_attribute("value", str(hundred * 100 + 100))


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


def test_a_paused_import_says_what_the_table_holds_and_stale_moves_get_plain_words(
    importing, invite, tmp_path
):
    admin = importing("nobody,1\n" * 300 + "p0@example.com,0\n" * 100)
    admin.expect_text("0 of 400 rows", ".figures")
    admin.expect_text("Nothing is written yet. 400 more rows are invalid, duplicates or left out", "#written")
    wait_until(lambda: list(tmp_path.glob("waiting-*")))
    admin.press("Pause")
    admin.expect_text("Pausing")
    (tmp_path / "gate-0").touch()
    admin.expect_heading("Paused")
    admin.expect_text("100 of 400 rows", ".figures")
    admin.expect_text("So far: 100 created.", "#written")
    assert admin.sql("SELECT count(*) FROM people") == [(100,)]
    figures = admin.page.request.get(f"{admin.url}/api/bulk_uploads/1/status").json()
    assert (figures["processed"], figures["total"]) == (500, 800)
    admin.look("paused-with-invalid")

    other = invite(admin)
    admin.slow_down()
    with admin.stalled():
        admin.press("Resume the import")
        other.page.locator("summary", has_text="Cancel").click()
        other.press("Cancel the import")
        other.expect_heading("Import cancelled")
    expect(admin.page.locator("#refusal")).to_have_text(
        "There is nothing to resume. The import has been cancelled. bo@example.com asked to cancel it."
    )
    admin.look("stale-move")


def test_a_declined_stream_is_not_asked_for_again(importing, tmp_path):
    admin = importing(IMPORTER_MAX_STREAMS="0")
    page, asked = admin.page, []
    page.goto("about:blank")
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    page.goto(f"{admin.url}/uploads/1")
    let_in(admin, tmp_path, 0)
    while asked.count("live") < 4:  # by which time htmx would have asked twice more
        page.wait_for_event("request")
    assert asked.count("stream") == 1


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
