from collections import Counter
from dataclasses import replace

import pytest
import sqlalchemy as sa

from importer import Rejected, Resource, Text
from tests.support.host import counts


def mount(host, handler, **options):
    host.db.Table("sent", sa.Column("name", sa.String(20)))
    host.mount(Resource("notes", handler=handler, fields=[Text("name")], **options))


def write(context, name):
    context.session.execute(sa.text("INSERT INTO sent VALUES (:name)"), {"name": name})


def test_passing_failures_go_round_again_and_rejections_do_not(host):
    calls = Counter()

    def handler(values, context):
        calls[name := values["name"]] += 1
        write(context, name)
        if name == "never":
            raise Rejected("Not this one.")
        if calls[name] <= {"shaky": 1, "down": 3}.get(name, 0):
            raise TimeoutError(f"Try {calls[name]} timed out.")

    mount(host, handler)
    upload = host.run("name\nfine\nshaky\nnever\ndown\n")
    assert calls == {"fine": 1, "shaky": 2, "never": 1, "down": 3}
    assert host.sql("SELECT name FROM sent ORDER BY 1") == [("fine",), ("shaky",)]
    assert [
        (row.outcome, row.attempts, [p.message for p in row.problems]) for row in host.rows(upload).values()
    ] == [
        ("created", 1, []),
        ("created", 2, []),
        ("failed", 1, ["Not this one."]),
        ("failed", 3, ["Try 3 timed out."]),
    ]
    assert counts(host.retry(upload)) == {"total": 4, "valid": 4, "created": 3, "failed": 1}
    assert calls == {"fine": 1, "shaky": 2, "never": 1, "down": 4}


def test_each_pass_waits_twice_as_long_as_the_last(sqlite_host):
    mount(sqlite_host, lambda values, context: 1 / 0, max_attempts=4)
    sqlite_host.services.settings = replace(sqlite_host.services.settings, backoff_seconds=0.1)
    sqlite_host.run("name\na\n")
    ends = [end for (end,) in sqlite_host.sql("SELECT not_before FROM importer_chunks WHERE kind = 'import'")]
    assert [
        later - earlier >= least
        for earlier, later, least in zip(ends[:-1], ends[1:], (0.1, 0.2, 0.4), strict=True)
    ] == [True] * 3


@pytest.mark.parametrize("ending", ["commit", "rollback"])
def test_a_handler_that_ends_the_transaction_fails_the_upload_and_writes_nothing(host, ending):
    def handler(values, context):
        write(context, values["name"])
        getattr(context.session, ending)()

    mount(host, handler)
    upload = host.run("name\na\nb\n")
    assert (upload.status, upload.created) == ("failed", 0)
    assert "committed or rolled back" in upload.message
    assert host.sql("SELECT * FROM sent") == []


def test_a_failing_after_commit_costs_no_row_and_can_be_retried(host):
    told, broken = [], [True]

    def after_commit(rows, context):
        if broken:
            raise OSError("The mail server is away.")
        told.extend((row["name"], row.outcome) for row in rows)

    mount(host, lambda values, context: write(context, values["name"]), after_commit=after_commit)
    upload = host.run("name\na\nb\n")
    assert (upload.status, upload.created, told) == ("processed", 2, [])
    assert "follow-up failed" in upload.message
    broken.clear()
    assert host.retry(upload).message == ""
    assert told == [("a", "created"), ("b", "created")]
    assert host.sql("SELECT count(*) FROM sent") == [(2,)]


def test_logs_carry_the_uploads_id_and_no_cell(sqlite_host, caplog):
    def after_commit(rows, context):
        raise KeyError(rows[0]["name"])

    caplog.set_level("DEBUG", "importer")
    mount(sqlite_host, lambda values, context: None, after_commit=after_commit)
    sqlite_host.run("name\nconfidential\n")
    lines = [record.getMessage() for record in caplog.records if record.name == "importer"]
    assert any("KeyError" in line for line in lines)
    assert all(line.startswith("upload=1 ") and "confidential" not in line for line in lines)
