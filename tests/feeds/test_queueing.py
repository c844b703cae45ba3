"""A late file waits, feeds of one table take turns, and the Feeds page says what is held up."""

import json

import pytest

from importer import Actor, Feed
from importer.feeds import schedule
from importer.feeds.poll import claiming_feed, poll_feed
from importer.feeds.schedule import feed_status
from importer.uploads import actions
from tests.support.feeds import STAFF, command, drop, run_feed, skus, sweep, with_feed
from tests.support.host import ANA, Host
from tests.support.real_tables import BY_TENANT, mount

BO = Actor("bo", "Bo", sees_all=True)
INVALID = "sku,stock\nA,many\n"


def stock(count):
    return f"sku,stock\nA,{count}\n"


def two_feeds(host, folder, tenants=(None, None), table=STAFF, **resource):
    declared = [
        Feed(name, folder / name, accept="clean", mode="upsert", tenant=tenant)
        for name, tenant in zip(("hr", "shop"), tenants, strict=True)
    ]
    mount(host, table, feeds=declared, **resource)
    for feed in declared:
        schedule.ensure_registered(host.services, feed)
    return host


def test_a_late_file_waits_until_the_newer_one_is_undone(host, tmp_path):
    with_feed(host, inbox := tmp_path / "inbox")
    drop(inbox / "week-3.csv", stock(3))
    run_feed(host)
    drop(inbox / "week-2.csv", stock(2))
    assert run_feed(host, exit_code=1) == [("week-2.csv", "staged")]
    assert "looks older than 'week-3.csv'" in feed_status(host.services, "hr").why
    assert host.sql("SELECT stock FROM items") == [(3,)]
    actions.cancel(host.services, host.services.load_upload(2), ANA)
    host.undo(host.services.load_upload(1))
    drop(inbox / "week-1.csv", stock(1))
    assert run_feed(host) == [("week-1.csv", "processed")]


def test_a_file_put_back_from_a_backup_waits(sqlite_host, tmp_path):
    host = with_feed(sqlite_host, file := tmp_path / "staff.csv")
    drop(file, stock(2))
    run_feed(host)
    drop(file, stock(1), age=86400)
    assert run_feed(host, exit_code=1) == [("staff.csv", "staged")]


def test_a_backlog_goes_in_by_the_dates_in_its_names(sqlite_host, tmp_path):
    host = with_feed(sqlite_host, inbox := tmp_path / "inbox")
    drop(inbox / "01-01-2027.csv", stock(2))
    drop(inbox / "31-12-2026.csv", stock(1))
    assert run_feed(host) == [("31-12-2026.csv", "processed"), ("01-01-2027.csv", "processed")]


def test_two_feeds_of_one_table_take_turns(host, tmp_path):
    two_feeds(host, tmp_path)
    drop(tmp_path / "hr/1.csv", stock(1))
    drop(tmp_path / "shop/1.csv", stock(2))
    with claiming_feed(host.services, "hr"):
        assert poll_feed(host.services, "shop", by_hand=True) is None
    first = poll_feed(host.services, "hr", by_hand=True).upload
    assert poll_feed(host.services, "shop", by_hand=True).waits_for.id == first.id
    host.work(first)
    second = host.work(poll_feed(host.services, "shop", by_hand=True).upload)
    assert second.updated == 1
    assert host.sql("SELECT stock FROM items") == [(2,)]


def test_the_feed_that_has_been_due_longest_goes_first(sqlite_host, tmp_path):
    host = two_feeds(sqlite_host, tmp_path)
    host.sql("UPDATE importer_feeds SET again_at = CASE name WHEN 'shop' THEN 1 ELSE 2 END")
    assert schedule.due(host.services) == ["shop"]


@pytest.mark.parametrize(("scope", "is_held_up"), [(BY_TENANT, False), ({}, True)])
def test_tenants_take_turns_only_on_shared_records_and_see_no_file_of_anothers(
    sqlite_host, tmp_path, scope, is_held_up
):
    table = STAFF.replace("sku", "tenant VARCHAR(9), sku")
    host = two_feeds(sqlite_host, tmp_path, ("east", "west"), table, scope=scope)
    drop(tmp_path / "hr/secret.csv", INVALID)
    run_feed(host, exit_code=1)
    page = host.client(Actor("bo", "Bo", "west", sees_all=True)).get("/imports/feeds").text
    assert ("the two take turns" in page) == is_held_up
    assert "secret.csv" not in page


def test_run_now_counts_the_queue_and_runs_once_nothing_waits(sqlite_host, tmp_path):
    host = with_feed(sqlite_host, inbox := tmp_path / "inbox")
    drop(inbox / "1.csv", INVALID)
    drop(inbox / "2.csv", skus("B"))
    run_feed(host, exit_code=1)
    host.app.config["WTF_CSRF_ENABLED"] = False
    client = host.client(BO)
    assert "1 file is queued behind it." in client.get("/imports/feeds").text
    drop(inbox / "3.csv", skus("C"))
    answer = client.post("/imports/feeds/hr/run", follow_redirects=True).text
    assert "Run now can take no file while one waits" in answer
    assert sweep(host) == []
    assert "2 files are queued behind it." in client.get("/imports/feeds").text
    assert json.loads(command(host, "feed", "list", "--json").stdout)[0]["queued"] == 2
    actions.cancel(host.services, host.services.load_upload(1), ANA)
    assert [upload.filename for upload in sweep(host)] == ["2.csv", "3.csv"]


def test_a_forgotten_upload_is_notified_again_once_a_day(sqlite_url, tmp_path, webhook):
    with Host(sqlite_url, IMPORTER_WEBHOOK_URL=webhook.url) as host:
        with_feed(host, tmp_path / "inbox")
        drop(tmp_path / "inbox/1.csv", INVALID)
        run_feed(host, exit_code=1)
        run_feed(host)
        host.sql("UPDATE importer_uploads SET moved_at = '2020-01-01 00:00:00.000000'")
        run_feed(host)
        run_feed(host)
    assert webhook.events == ["upload.staged", "feed.waiting"]


def test_the_page_and_the_list_say_why_a_file_failed(sqlite_host, tmp_path):
    host = with_feed(sqlite_host, tmp_path / "inbox")
    drop(tmp_path / "inbox/1.csv", b"%PDF-1.7")
    run_feed(host, exit_code=1)
    assert "PDF" in host.client(BO).get("/imports/feeds").text
    assert "PDF" in command(host, "feed", "list").stdout


@pytest.mark.parametrize(("accept", "exit_code"), [("clean", 1), ("valid", 0)])
def test_a_failed_row_fails_the_command_unless_the_feed_allows_it(sqlite_host, tmp_path, accept, exit_code):
    host = with_feed(sqlite_host, tmp_path / "inbox", accept=accept)
    host.sql(
        "CREATE TRIGGER no_b BEFORE INSERT ON items WHEN NEW.sku = 'B' BEGIN SELECT RAISE(ABORT, 'No'); END"
    )
    drop(tmp_path / "inbox/1.csv", skus("AB"))
    assert run_feed(host, exit_code) == [("1.csv", "processed")]


def test_the_command_prints_warnings(sqlite_host, tmp_path):
    def check(rows, context):
        for row in rows:
            row.warn("That is unusually many.", "stock")

    host = with_feed(sqlite_host, tmp_path / "inbox", {"check": check})
    drop(tmp_path / "inbox/1.csv", skus("AB"))
    printed = command(host, "feed", "run", "hr").output
    assert "Warning: 2 rows, from row 2: Stock: That is unusually many." in printed
