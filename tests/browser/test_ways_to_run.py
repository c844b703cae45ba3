"""An import from upload to result: on several workers, in one step, with retries, and with no Redis."""

import os
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.gated import PEOPLE, TABLE
from tests.support.commands import run_sql
from tests.support.processes import spawn, wait_until

IMPORTED = "SELECT count(*), count(DISTINCT email) FROM people"


@pytest.fixture
def settings(postgres_url, redis_url):
    run_sql(postgres_url, TABLE)
    return {"DATABASE_URL": postgres_url, "REDIS_URL": redis_url, "IMPORTER_RESOURCES": "gated:resources"}


@pytest.fixture
def add_worker(environ, settings, tmp_path):
    with ExitStack() as stack:

        def add(**more):
            env = environ | settings | {"PYTHONPATH": str(Path(__file__).parent)} | more
            return stack.enter_context(
                spawn(["importer", "worker"], tmp_path / "worker.log", env=env, cwd=tmp_path)
            )

        yield add


@pytest.fixture
def open_gates(tmp_path):
    def open_gates(*hundreds):
        for hundred in hundreds:
            (tmp_path / f"gate-{hundred}").touch()

    return open_gates


def begin(admin, resource, content=PEOPLE):
    admin.upload(resource, content)
    admin.page.click("#accept")


def test_three_workers_share_an_import_on_postgresql(start, settings, add_worker, open_gates, tmp_path):
    admin = start(**settings)
    add_worker(), add_worker()
    begin(admin, "side_by_side")
    wait_until(lambda: len(list(tmp_path.glob("waiting-*"))) == 3, "three workers to hold a chunk each")
    open_gates(2, 1)
    admin.expect_text("So far: 200 created.", "#written")
    assert admin.sql("SELECT min(number), max(number) FROM people") == [(100, 299)]
    open_gates(0, 3)
    admin.expect_text("Finished: 400 created.")
    assert admin.sql(IMPORTED) == [(400, 400)]
    admin.follow("Dashboard")
    admin.expect_text("3 workers alive")


def test_the_time_left_leaves_out_the_time_that_nobody_worked(
    start, settings, add_worker, open_gates, tmp_path
):
    admin = start("--no-worker", **settings)
    worker = add_worker(IMPORTER_LEASE_SECONDS="2")
    open_gates(0)
    begin(admin, "people")
    admin.expect_text("So far: 100 created.", "#written")
    wait_until(lambda: list(tmp_path.glob("waiting-*")))
    worker.end(signal.SIGKILL)
    for waiting in tmp_path.glob("waiting-*"):  # its work-horse has a process group of its own
        os.kill(int(waiting.name.removeprefix("waiting-")), signal.SIGKILL)
    earlier = "started_at = started_at - interval '1 day', moved_at = moved_at - interval '1 day'"
    admin.sql(f"UPDATE importer_uploads SET {earlier}")
    open_gates(1)
    add_worker()
    admin.expect_text(
        re.compile(r"200 of 400 rows.*rows a second.*about \d+ (second|minute)s? left", re.S), ".figures"
    )
    open_gates(2, 3)
    admin.expect_text("Finished: 400 created.")
    assert admin.sql(IMPORTED) == [(400, 400)]


def test_an_atomic_import_claims_no_row_until_it_has_them_all(start, settings, open_gates):
    admin = start(**settings)
    open_gates(0, 1)
    begin(admin, "atomic")
    admin.expect_text("200 of 400 rows prepared", ".figures")
    admin.expect_text("Nothing is written yet", "#written")
    expect(admin.page.locator("#move-pause")).to_have_count(0)
    assert admin.sql(IMPORTED) == [(0, 0)]
    admin.look("atomic")
    open_gates(2, 3)
    admin.expect_text("Finished: 400 created.")
    assert admin.sql(IMPORTED) == [(400, 400)]


def test_a_handlers_row_loses_its_error_once_a_retry_succeeds(start, settings, open_gates):
    admin = start(**settings, IMPORTER_BACKOFF_SECONDS="0")
    open_gates(0)
    begin(admin, "shaky", "email,number\nfine@example.com,0\nshaky@example.com,1\ndown@example.com,3\n")
    admin.expect_text("Finished: 2 created, 1 failed.")
    admin.expect_text("The directory timed out.", "#rows")
    admin.press("Retry the failed rows")
    admin.expect_text("Finished: 3 created.")
    expect(admin.page.locator("#rows .verdict")).to_have_text(
        ["Created", "Created 2 attempts", "Created 4 attempts"], use_inner_text=True
    )
    assert admin.sql(IMPORTED) == [(3, 3)]

    begin(admin, "shaky", "email,number\nana@example.com,-1\nbo@example.com,-1\n")
    admin.expect_heading("Nothing was imported")
    admin.expect_text("No row was imported: 2 failed.", ".notice.error")
    admin.look("all-failed")
    admin.follow("Dashboard")
    expect(admin.page.locator("#upload-list .badge")).to_have_text(["Nothing imported", "Finished"])
    admin.expect_text("Row 2: The directory has no room for it.", "#upload-list")


def test_with_no_redis_the_web_process_imports_and_the_page_is_still_live(start, open_gates):
    without_redis = {"REDIS_URL": "", "PATH": str(Path(sys.executable).parent)}
    admin = start(**without_redis, IMPORTER_RESOURCES="gated:resources")
    assert "There is no Redis" in admin.server.output()
    admin.sql(TABLE)
    open_gates(0)
    begin(admin, "people")
    admin.expect_text("So far: 100 created.", "#written")
    open_gates(1, 2, 3)
    admin.expect_text("Finished: 400 created.")
    assert admin.sql(IMPORTED) == [(400, 400)]
    admin.follow("Dashboard")
    admin.expect_text("Jobs run on a thread of the web process")
