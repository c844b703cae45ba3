"""What changes between one step and the next, or between a chunk's claim and its commit."""

import io
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from importer import Email, Lookup, Resource, Text
from importer.errors import Conflict
from importer.uploads import actions, deletion, files, lifecycle, receive
from importer.worker.loop import work
from importer.worker.session import Caller
from importer.worker.sweep import workers_needed
from tests.support.host import ANA, counts

FILE = "email,boss\na@x.com,b@x.com\nb@x.com,\n"
STORED = "SELECT email, boss_id IS NOT NULL FROM staff ORDER BY 1"
WHOLE = [("a@x.com", True), ("b@x.com", False)]


@pytest.fixture
def staff(host):
    """Each of `host.meanwhile` runs once, in turn, just after a chunk is claimed."""
    host.meanwhile = []
    table = host.db.Table(
        "staff",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("boss_id", sa.ForeignKey("staff.id")),
    )

    @contextmanager
    def around_step(context):
        if host.meanwhile and (action := host.meanwhile.pop(0)):
            action(host.services.load_upload(context.upload_id))
        yield

    def mount(**options):
        fields = [Email("email"), Lookup("boss", by="email")]
        resource = Resource("staff", table=table.name, key=["email"], fields=fields, **options)
        return host.mount(resource, around_step=around_step)

    return mount


def failing(host, step):
    """As another worker's chunk would fail the upload."""

    def fail(upload):
        with host.services.write_transaction() as connection:
            assert lifecycle.transition(connection, upload.id, "fail", message="Elsewhere.", failed_step=step)

    return fail


def test_a_discard_during_staging_stores_no_row(staff):
    host = staff()
    host.meanwhile.append(lambda upload: actions.cancel(host.services, upload, ANA))
    assert host.stage(FILE).status == "cancelled"
    assert host.sql("SELECT * FROM importer_blocks") == []


def test_an_upload_deleted_during_staging_leaves_nothing(staff):
    host = staff()

    def delete(upload):
        actions.abandon(host.services, upload.id, ANA)
        deletion.remove(host.services, upload, ANA)

    host.meanwhile.append(delete)
    upload = host.receive(FILE)
    for _ in ("the job in hand", "one that was queued"):
        assert work(host.services, upload.id, Caller("test")) is False
    assert host.sql("SELECT * FROM importer_blocks") == host.sql("SELECT * FROM importer_chunks") == []
    with pytest.raises(Conflict, match="has been discarded"):
        actions.cancel(host.services, upload, ANA)


def test_a_discard_while_the_file_arrives_stops_it(staff, monkeypatch):
    host, add_part = staff(), files.add_part

    def add_and_discard(connection, upload_id, *part):
        add_part(connection, upload_id, *part)
        lifecycle.transition(connection, upload_id, "discard")

    monkeypatch.setattr(files, "add_part", add_and_discard)
    submission = receive.Submission("staff", ANA, "a.csv", "api")
    assert receive.receive(host.services, submission, io.BytesIO(FILE.encode())).status == "cancelled"
    monkeypatch.setattr(files, "PART_BYTES", 10)
    with pytest.raises(Conflict, match="before it had arrived"):
        host.receive(FILE)
    assert host.sql("SELECT * FROM importer_chunks") == []


@pytest.mark.parametrize(
    ("chunks_before", "stored"), [(0, []), (1, [("a@x.com", False), ("b@x.com", False)])]
)
def test_a_chunk_commits_nothing_once_the_upload_has_failed(staff, chunks_before, stored):
    told = []
    host = staff(after_commit=lambda rows, context: told.extend(row["boss"] is not None for row in rows))
    upload = host.stage(FILE)
    host.meanwhile += [None] * chunks_before + [failing(host, "import")]
    upload = host.accept(upload)
    assert (upload.status, host.sql(STORED), told) == ("failed", stored, [])
    assert (host.retry(upload).created, host.sql(STORED), told) == (2, WHOLE, [True, False])


def test_an_atomic_import_commits_nothing_after_a_cancel(staff):
    host = staff(atomic=True)
    upload = host.stage(FILE)
    host.meanwhile.append(lambda upload: actions.abandon(host.services, upload.id, ANA))
    assert (host.accept(upload).status, host.sql(STORED)) == ("cancelled", [])


def test_an_atomic_import_gives_way_to_a_stop_and_starts_again(staff):
    host, stopped = staff(atomic=True), []
    actions.accept(host.services, upload := host.stage(FILE), ANA, allow_invalid=False)
    host.meanwhile.append(stopped.append)
    work(host.services, upload.id, Caller("test", stopping=lambda: bool(stopped)))
    assert host.sql(STORED) == []
    assert (host.work(upload).created, host.sql(STORED)) == (2, WHOLE)


def test_an_atomic_import_fails_whole_for_a_link_that_became_ambiguous(staff):
    host = staff(atomic=True)
    upload = host.stage(FILE)
    host.sql("INSERT INTO staff (email) VALUES ('b@X.com'), ('B@x.com')")
    upload = host.accept(upload)
    assert (upload.status, "row 2 failed" in upload.message) == ("failed", True)
    assert host.sql("SELECT count(*) FROM staff") == [(2,)]


def test_a_failed_undo_goes_on_when_asked_again(staff):
    host = staff()
    upload = host.run(FILE)
    host.meanwhile.append(failing(host, "undo"))
    assert (host.undo(upload).status, host.sql(STORED)) == ("failed", WHOLE)
    assert (host.undo(upload).deleted, host.sql(STORED)) == (2, [])


def test_a_rule_made_stricter_after_review_fails_the_row(staff):
    host = staff()
    upload = host.stage("email\na@x.com\nlonger@x.com\n")
    host.services.binding_for_actor("staff", ANA).fields["email"].max_length = 7
    assert counts(host.accept(upload)) == {"total": 2, "valid": 2, "created": 1, "failed": 1}
    assert "too long" in host.rows(upload)[3].problems[0].message


def test_an_update_whose_related_record_went_after_review_fails(people, bulk):
    host = people(bulk=bulk)
    host.run("email,name\na@x.com,Ana\n")
    upload = host.stage("email,team\na@x.com,Sales\n", mode="update")
    host.sql("DELETE FROM team")
    assert host.accept(upload).failed == 1
    assert "no team 'Sales'" in host.rows(upload)[2].problems[0].message


def test_a_handler_is_not_given_a_related_record_that_went_after_review(host):
    teams = host.db.Table("team", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
    seen, fields = [], [Lookup("team", by="name", table=teams)]
    host.mount(Resource("moves", handler=lambda values, context: seen.append(values), fields=fields))
    host.sql("INSERT INTO team VALUES (1, 'Sales'), (2, 'Legal')")
    upload = host.stage("team\nSales\nLegal\n")
    host.sql("DELETE FROM team WHERE id = 1")
    assert (host.accept(upload).failed, seen) == (1, [{"team": 2}])


def test_work_for_a_resource_that_this_process_lacks_is_left_for_another(staff):
    host = staff()
    upload = host.receive(FILE)
    host.sql("UPDATE importer_uploads SET resource = 'newer'")
    assert (workers_needed(host.services), work(host.services, upload.id, Caller("test"))) == ({}, False)
    assert host.services.load_upload(upload.id).status == "uploaded"


def test_a_resource_whose_table_is_gone_fails_its_upload(host, caplog):
    host.mount(
        Resource("notes", handler=lambda values, context: None, fields=[Text("name")]),
        Resource("gone", table="gone", fields=["name"]),
    )
    upload = host.receive("name\na\n")
    host.sql("UPDATE importer_uploads SET resource = 'gone'")
    assert (host.work(upload).status, "no table 'gone'" in caplog.text) == ("failed", True)
