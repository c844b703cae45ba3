"""A feed takes each file once and in order, and calls a person only when something has changed."""

import json
import os
import time
from datetime import UTC, datetime
from functools import partial
from zoneinfo import ZoneInfo

import pytest

from importer import Actor, Feed, Resource, SetupError, Text
from importer.feeds import queries as feed_queries
from importer.feeds import schedule
from importer.feeds.poll import poll_feed
from importer.feeds.schedule import feed_status
from importer.feeds.sources import folders
from importer.uploads import actions, deletion, receive
from tests.support.commands import run_sql
from tests.support.feeds import STAFF, command, drop, run_feed, skus, sweep, with_feed
from tests.support.host import ANA, Host
from tests.support.real_tables import BY_TENANT

EVERY_MORNING = "0 6 * * *"


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "in[box]").mkdir()
    (link := tmp_path / "inbox").symlink_to(folder)
    return link


def stored(host):
    return "".join(sku for (sku,) in host.sql("SELECT sku FROM items WHERE live ORDER BY 1"))


def miss(host, days):
    schedule.due(host.services)
    host.sql("UPDATE importer_feeds SET due_at = due_at - :seconds", seconds=days * 86400)


def test_each_file_goes_in_once_and_in_order(host, inbox):
    with_feed(host, inbox / "week-*.csv", sync=True)
    for name, letters in (("week-10.csv", "BCD"), ("week-9.csv", "ABC"), ("notes.csv", "XYZ")):
        drop(inbox / name, skus(letters))
    assert (run_feed(host), stored(host)) == (
        [("week-9.csv", "processed"), ("week-10.csv", "processed")],
        "BCD",
    )
    drop(inbox / "week-9.csv", skus("ABC"), age=100)
    deletion.remove(host.services, host.services.load_upload(2), ANA)
    assert run_feed(host) == []
    times = (inbox / "week-10.csv").stat()
    drop(inbox / "week-10.csv", skus("BCE"))
    os.utime(inbox / "week-10.csv", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (run_feed(host), stored(host)) == ([("week-10.csv", "processed")], "BCE")


def test_unfinished_files_are_passed_over_and_a_young_one_holds_up_the_rest(sqlite_host, inbox):
    host = with_feed(sqlite_host, inbox)
    for name in (".a.csv", "~$a.xlsx", "a.csv.part", "c.csv"):
        drop(inbox / name, skus("X"))
    drop(inbox / "b.csv", skus("B"), age=0)
    assert run_feed(host) == []
    assert "'b.csv' has only just changed" in host.last_command.stderr
    drop(inbox / "b.csv", skus("B"))
    assert [name for name, _ in run_feed(host)] == ["b.csv", "c.csv"]


def test_a_file_that_grows_while_it_is_read_is_left(sqlite_host, inbox, monkeypatch):
    host, opened = with_feed(sqlite_host, inbox, settle_seconds=0), folders.Folder._open
    drop(inbox / "a.csv", skus("A"))

    def open_and_grow(source, entry):
        drop(inbox / "a.csv", skus("AB"))
        return opened(source, entry)

    with monkeypatch.context() as patch:
        patch.setattr(folders.Folder, "_open", open_and_grow)
        assert run_feed(host) == []
    assert (len(run_feed(host)), stored(host)) == (1, "AB")


def test_a_file_cut_in_its_last_column_waits_unless_the_feeds_files_all_end_so(sqlite_host, inbox):
    host = with_feed(sqlite_host, inbox, accept="clean")
    for name, end in {"1.csv": "10", "2.csv": "11", "3.csv": "12\n", "4.csv": "1"}.items():
        drop(inbox / name, f"sku,stock\nA,{end}")
    assert [status for _, status in run_feed(host, exit_code=1)] == ["processed"] * 3 + ["staged"]
    assert "does not end its last line" in feed_status(host.services, "hr").why
    assert host.sql("SELECT stock FROM items") == [(12,)]


@pytest.mark.parametrize(
    ("accept", "content", "status", "why"),
    [
        ("never", skus("AB"), "staged", "A person accepts each"),
        ("clean", "sku,stock\nA,1\nB,many\n", "staged", "1 row is invalid"),
        ("valid", "sku,stock\nA,1\nB,many\n", "processed", "1 failed"),
        ("valid", "sku,stock\nA,1\nB,1\n,1\n", "staged", "The key of row 4 cannot be read"),
        ("valid", "sku,Shelf\nA,1\nB,2\n", "staged", "neither the profile nor a field knows: 'Shelf'"),
        ("valid", skus("AB") + "C", "staged", "stops in the middle of its last row"),
        ("valid", skus("X"), "staged", "lacks 2 of 2 records"),
        ("valid", "Code,stock\nA,1\nB,1\n", "mapping", "Sku is required"),
        ("clean", "sku,name\nA,José Muñoz\nB,María Peña\n".encode("cp1252"), "staged", "encoding is a guess"),
    ],
)
def test_what_waits_for_a_person_says_why_and_holds_up_later_files(
    sqlite_host, inbox, accept, content, status, why
):
    host = with_feed(sqlite_host, inbox, accept=accept, sync=True)
    host.sql("INSERT INTO items (sku, stock) VALUES ('A', 5), ('B', 5)")
    drop(inbox / "1.csv", content)
    drop(inbox / "2.csv", skus("ABC"))
    taken = run_feed(host, exit_code=int(status != "processed" and accept != "never"))
    assert (taken[0], len(taken)) == (("1.csv", status), 1 + (status == "processed"))
    assert why in json.loads(host.last_command.stdout)[0]["message"]
    if status != "processed":
        assert (run_feed(host), stored(host)) == ([], "AB")
        assert why in feed_status(host.services, "hr").why
        actions.cancel(host.services, host.services.load_upload(1), ANA)
        assert [name for name, _ in run_feed(host)] == ["2.csv"]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"%PDF-1.7", "PDF"), (b"sku\n" * 300, "limit")]
)
def test_a_file_that_cannot_be_read_fails_once_in_plain_sight(sqlite_url, inbox, content, cause):
    with Host(sqlite_url, IMPORTER_MAX_FILE_BYTES=1000) as host:
        with_feed(host, inbox)
        drop(inbox / "1.csv", content)
        drop(inbox / "2.csv", skus("A"))
        assert run_feed(host, exit_code=1) == [("1.csv", "failed"), ("2.csv", "processed")]
        assert cause in host.client(Actor("bo", "Bo", sees_all=True)).get("/imports/uploads/1").text
        assert run_feed(host) == []


def test_a_file_is_not_spent_on_a_profile_that_is_not_there_yet(sqlite_host, inbox):
    host = with_feed(sqlite_host, inbox, profile="hr", sync=True, mode=None)
    drop(inbox / "1.csv", "Code\nA\nB\n")
    assert run_feed(host, exit_code=1) == []
    assert "There is no profile 'hr'" in host.last_command.stderr
    host.run("Code\nA\n", reading={"map": "Code=sku", "save_profile": "hr"})
    assert (run_feed(host), stored(host)) == ([("1.csv", "processed")], "AB")


def test_a_feed_stays_in_its_tenant(host, inbox):
    table = STAFF.replace("sku", "tenant VARCHAR(9), sku")
    with_feed(host, inbox, {"scope": BY_TENANT}, table, tenant="east", sync=True)
    host.sql("INSERT INTO items (tenant, sku) VALUES ('west', 'A'), ('west', 'W')")
    drop(inbox / "1.csv", skus("A"))
    run_feed(host)
    assert host.sql("SELECT tenant, stock FROM items WHERE live ORDER BY id") == [
        ("west", None),
        ("west", None),
        ("east", 1),
    ]
    for tenant in ("east", "west"):
        page = host.client(Actor("bo", "Bo", tenant, sees_all=True)).get("/imports/feeds").text
        assert ("1.csv" in page, str(inbox) in page) == (tenant == "east", False)


def test_after_downtime_it_runs_once_and_takes_all_that_came(host, inbox):
    with_feed(host, inbox, schedule=EVERY_MORNING)
    drop(inbox / "1.csv", skus("A"))
    drop(inbox / "2.csv", skus("B"))
    assert sweep(host) == []
    miss(host, days=9)
    assert [upload.status for upload in sweep(host)] == ["processed"] * 2
    now = feed_status(host.services, "hr")
    assert (now.state.error_kind, now.next_run.hour, now.next_run > datetime.now(UTC)) == (None, 6, True)


def test_a_run_that_a_person_held_up_goes_on_once_they_have_decided(sqlite_host, inbox):
    host = with_feed(sqlite_host, inbox)
    drop(inbox / "1.csv", "sku,stock\nA,1\nB,many\n")
    drop(inbox / "2.csv", skus("B"))
    schedule.ask_for_a_run(host.services, host.services.feeds["hr"][1])
    (held,) = sweep(host)
    host.accept(held)
    assert ([upload.filename for upload in sweep(host)], stored(host)) == (["2.csv"], "AB")


def test_trouble_is_shown_and_told_once(sqlite_url, tmp_path):
    with Host(sqlite_url, IMPORTER_WEBHOOK_URL="http://127.0.0.1:9/never-sent") as host:
        with_feed(host, tmp_path / "inbox/*.csv", schedule=EVERY_MORNING)

        def next_morning():
            miss(host, days=1)
            sweep(host)
            return feed_status(host.services, "hr").state.message

        assert {next_morning(), next_morning()} == {
            "The source cannot be read. It has no such file or folder."
        }
        assert feed_status(host.services, "hr").state.again_at < time.time() + 301
        (tmp_path / "inbox").mkdir()
        assert next_morning() == "No new file has come."
        drop(tmp_path / "inbox/1.csv", skus("A"))
        assert next_morning() == ""
        events = [event for (event,) in host.sql("SELECT event FROM importer_deliveries ORDER BY id")]
        assert events == ["feed.unreadable", "feed.overdue", "upload.processed"]


def test_a_holder_that_was_replaced_stores_nothing(host, inbox, monkeypatch):
    with_feed(host, inbox)
    drop(inbox / "1.csv", skus("A"))
    store = receive._store

    def be_replaced_first(*arguments, **options):
        monkeypatch.undo()
        assert poll_feed(host.services, "hr", by_hand=True) is None
        host.sql("UPDATE importer_feeds SET lease_until = 0")
        host.work(poll_feed(host.services, "hr", by_hand=True).upload)
        store(*arguments, **options)

    monkeypatch.setattr(receive, "_store", be_replaced_first)
    assert poll_feed(host.services, "hr", by_hand=True) is None
    assert (host.sql("SELECT status FROM importer_uploads"), run_feed(host)) == ([("processed",)], [])


def test_a_new_schedule_takes_effect(sqlite_host, inbox):
    host = with_feed(sqlite_host, inbox, schedule=EVERY_MORNING)
    schedule.due(host.services)
    host.services.feeds["hr"][1].schedule = "30 7 * * *"
    schedule.due(host.services)
    assert feed_queries.states(host.services.connection, ["hr"])["hr"].due_at % 86400 == 7.5 * 3600
    assert "T07:30:00+00:00" in command(host, "feed", "list").stdout


@pytest.mark.parametrize(
    ("cron", "start", "times"),
    [
        ("0 6 * * *", "2026-03-27 12:00", ["28 06:00+0100", "29 06:00+0200"]),
        ("30 2 * * *", "2026-03-28 12:00", ["29 03:00+0200", "30 02:30+0200"]),
        ("30 2 * * *", "2026-10-24 12:00", ["25 02:30+0200", "26 02:30+0100"]),
        ("30 2 * * *", "2026-10-25 01:10", ["26 02:30+0100"]),
        ("30 * * * *", "2026-10-25 00:00", ["25 02:30+0200", "25 02:30+0100", "25 03:30+0100"]),
    ],
)
def test_a_change_of_clocks_neither_skips_nor_doubles_a_run(cron, start, times):
    feed, moment = (
        Feed("hr", "inbox", schedule=cron, timezone="Europe/Oslo"),
        datetime.fromisoformat(f"{start}Z"),
    )
    for expected in times:
        moment = feed.run_after(moment)
        assert f"{moment.astimezone(ZoneInfo('Europe/Oslo')):%d %H:%M%z}" == expected


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"schedule": "6 am"}, "as cron does"),
        ({"schedule": "0 6 * * 1-5 2027"}, "five fields"),
        ({"schedule": "0 0 6 * * 1"}, "five fields"),
        ({"sync": "no"}, "Give True or False"),
        ({"source": "https://example.com", "options": {"verify": False}}, "choose from headers"),
        ({"source": "https://example.com", "options": {"headers": "hunter2"}}, "give headers as a dict"),
        ({"source": "https://example.com", "options": {"headers": {"Key": "hunter2\n"}}}, "no line breaks"),
        ({"source": "https://example.com", "options": {"auth": ["hunter2"]}}, "a user and a password"),
        ({"source": "sftp://example.com/a", "options": {"allow_agent": "false"}}, "True or False"),
        ({"source": "sftp://example.com/a", "options": {"pasword": "hunter2"}}, "choose from known_hosts"),
        ({"source": "s3://exports/a", "options": {"anon": "false"}}, "give anon as True or False"),
        ({"source": "s3://exports/a", "options": {"secret": ["hunter2"]}}, "give secret as text"),
        ({"timezone": "Oslo"}, "Europe/Oslo"),
        ({"accept": "always"}, "never, clean, valid"),
        ({"source": "ftp://example.com/a.csv"}, "http, https, s3, sftp"),
        ({"source": "sftp://me:hunter2/x@example.com/a.csv"}, "%2F"),
        ({"notify": "hr"}, "addresses like"),
        ({"mode": "upsert"}, "Add it to modes"),
        ({"sync": True}, "needs missing"),
        ({"params": {"job": 1}}, "Declare it"),
    ],
)
def test_a_mistake_is_named_at_start(options, said):
    with pytest.raises(SetupError, match=said) as raised:
        Resource(
            "notes", handler=print, fields=[Text("name")], feeds=[Feed("hr", **{"source": "inbox"} | options)]
        )
    assert "hunter2" not in str(raised.value)


def test_a_name_is_unique_in_the_app(sqlite_host):
    twins = [
        Resource(name, handler=print, fields=[Text("name")], feeds=[Feed("hr", "inbox")]) for name in "ab"
    ]
    with pytest.raises(SetupError, match="another feed has this name"):
        sqlite_host.mount(*twins)


def test_toml_takes_a_secret_from_the_environment(cli, tmp_path):
    toml = '[people]\nfields = ["name"]\n[people.feed.hr]\nsource = "$env.HR_URL"\n'
    (tmp_path / "r.toml").write_text(toml)
    run_sql(url := f"sqlite:///{tmp_path}/a.db", "CREATE TABLE people (name TEXT)")
    cli = partial(cli, DATABASE_URL=url)
    assert "HR_URL is not set" in cli("feed", "list", IMPORTER_RESOURCES="r.toml").stderr
    listed = cli(
        "feed", "list", IMPORTER_RESOURCES="r.toml", HR_URL="https://me:hunter2@example.com/hunter2?k=hunter2"
    )
    assert listed.stdout == "hr (people), from https://example.com: last run never, next when asked\n"


@pytest.mark.parametrize("ending", ["C,1", "C,", "C\n", "C\r\n \x1a"])
def test_a_last_row_with_all_its_cells_or_its_line_end_is_whole(sqlite_host, inbox, ending):
    host = with_feed(sqlite_host, inbox)
    drop(inbox / "1.csv", skus("AB") + ending)
    assert (run_feed(host), stored(host)) == ([("1.csv", "processed")], "ABC")


def test_dates_written_against_the_profile_wait_for_a_person(sqlite_host, inbox):
    table = STAFF.replace("stock INTEGER", "due DATE")
    host = with_feed(sqlite_host, inbox, {"fields": ["sku", "due"]}, table, profile="hr")
    host.run("sku,due\nA,03/04/2024\n", reading={"date_order": "dmy", "save_profile": "hr"})
    drop(inbox / "1.csv", "sku,due\nA,03/04/2024\nB,26/05/2024\n")
    drop(inbox / "2.csv", "sku,due\nA,03/04/2024\nB,05/26/2024\n")
    assert run_feed(host, exit_code=1) == [("1.csv", "processed"), ("2.csv", "staged")]
    assert "Due is written with the month first, and in earlier files it was" in host.last_command.stdout
