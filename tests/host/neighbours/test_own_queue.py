"""A host that hands jobs to a queue of its own."""

import signal
import sys

import pytest
import sqlalchemy as sa

from importer import Resource, SetupError
from tests.support.commands import run_sql
from tests.support.host import Host, counts
from tests.support.manual import blocks

HANG_ONCE = """
import pathlib, time
users.chunk_size = 10

@db.event.listens_for(User, "after_insert")
def hang_once(mapper, connection, user):
    if user.name == "25" and not (mark := pathlib.Path("hanging")).exists():
        mark.touch()
        time.sleep(600)
"""
ENQUEUE = """
from app import *
with app.app_context():
    rows = [{"email": f"u{n}@example.com", "name": str(n)} for n in range(60)]
    importer.enqueue("users", rows, actor=Actor(1, "Ana"), accept=True)
"""


def test_a_celery_worker_is_killed_in_the_middle_and_another_finishes(
    manuals_host, postgres_url, redis_url, tmp_path
):
    page = "docs/how-to/celery.md"
    config = {"BROKER_URL": redis_url, "IMPORTER_LEASE_SECONDS": 2}
    manuals_host.make(postgres_url, HANG_ONCE, *blocks(page, "python"), mounts=True, **config)
    command = [*blocks(page, "sh")[0].split(), "--concurrency", "2"]
    manuals_host.run(sys.executable, "-c", ENQUEUE)

    def names():
        return sorted(int(name) for (name,) in run_sql(postgres_url, 'SELECT name FROM "user" WHERE id > 1'))

    first = manuals_host.start(*command)
    first.wait_for(lambda: (tmp_path / "hanging").exists() and names(), "the middle of the import")
    first.signal_group(signal.SIGKILL)
    first.wait()
    assert 25 not in names()
    finished = "SELECT created, failed FROM importer_uploads WHERE status = 'processed'"
    assert manuals_host.start(*command).wait_for(lambda: run_sql(postgres_url, finished)) == [(60, 0)]
    assert names() == list(range(60))


@pytest.fixture
def queued(sqlite_url):
    """A host whose queue is the list `jobs`, and whose turns last one chunk."""
    with Host(sqlite_url, IMPORTER_TURN_SECONDS=0, IMPORTER_JOB_THREAD=True) as host:
        host.jobs = []
        table = host.db.Table(
            "codes", sa.Column("id", sa.Integer, primary_key=True), sa.Column("code", sa.Text)
        )
        codes = Resource("codes", table=table, fields=["code"], chunk_size=2)
        yield host.mount(codes, dispatch=lambda upload_id: host.jobs.append(upload_id))


def drain(host):
    turns = 0
    while host.jobs:
        host.importer.work(host.jobs.pop())
        turns += 1
    host.db.session.rollback()
    return turns


def test_each_job_is_one_turn_and_dispatches_the_next(queued):
    upload = queued.receive("code\na\nb\nc\nd\ne\nf\n", auto_accept="clean")
    assert (queued.jobs, queued.services.load_upload(upload.id).status) == ([upload.id], "uploaded")
    assert drain(queued) > 3
    assert counts(queued.services.load_upload(upload.id)) == {"total": 6, "valid": 6, "created": 6}
    queued.importer.sweep()
    assert queued.jobs == []


def test_a_queue_that_is_away_costs_only_a_sweep(queued, caplog):
    queued.jobs = None
    upload = queued.receive("code\na\n")
    assert "dispatch raised" in caplog.text
    queued.jobs = []
    queued.importer.sweep()
    drain(queued)
    assert queued.services.load_upload(upload.id).status == "staged"


def test_nothing_asks_for_a_worker_of_ours(queued):
    assert queued.client().get("/imports/health").json["status"] == "ok"
    assert "own queue" in queued.client().get("/imports/dashboard").text
    assert "queue of its own" in queued.app.test_cli_runner().invoke(args=["importer", "worker"]).output


def test_without_dispatch_the_job_names_it(sqlite_host):
    with pytest.raises(SetupError, match="dispatch"):
        sqlite_host.mount().importer.work(1)
