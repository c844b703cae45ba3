from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from importer import Resource
from importer.db import retention, tables
from importer.errors import Conflict
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.uploads import actions, available_actions, deletion
from importer.worker.sweep import Sweeper
from tests.support.host import ANA

FILE = "name\nAna\nAna\nMuch too long\n"


@pytest.fixture
def people(host):
    table = host.db.Table("people", sa.Column("name", sa.String(5), primary_key=True))
    return host.mount(Resource("people", table=table, key=["name"], fields=["name"]))


def age(host, upload, days, **values):
    with host.services.write_transaction() as connection:
        then = datetime.now(UTC) - timedelta(days=days)
        connection.execute(tables.uploads.update().filter_by(id=upload.id).values(moved_at=then, **values))


def holders(host):
    names = (
        "importer_blocks",
        "importer_rows",
        "importer_problems",
        "importer_ledgers",
        tables.file_parts.name,
    )
    return {id for name in names for (id,) in host.sql(f"SELECT upload_id FROM {name}")}


def test_purge_deletes_old_files_and_rows_and_keeps_the_summary(people):
    old, forgotten, recent = people.run(FILE), people.stage(FILE), people.run(FILE)
    for upload, days in ((old, 31), (forgotten, 31), (recent, 29)):
        age(people, upload, days)
    assert deletion.purge(people.services) == 2
    assert holders(people) == {recent.id}
    assert people.services.load_upload(old.id).counts == old.counts
    assert people.services.load_upload(forgotten.id).status == "cancelled"
    with pytest.raises(Conflict, match="past retention"):
        actions.undo(people.services, old, ANA)
    assert people.sql("SELECT name FROM people") == [("Ana",)]
    assert deletion.purge(people.services) == 0


def test_a_purge_that_is_stopped_shows_no_row_and_is_finished_by_the_next(people):
    age(people, upload := people.run(FILE), 31)
    assert deletion.purge(people.services, stopping=lambda: True) == 0
    assert (
        shown_rows.page(people.services, people.services.load_upload(upload.id), Selection("all")).rows == []
    )
    assert people.rows(upload) == {}
    assert (deletion.purge(people.services), holders(people)) == (1, set())


def test_an_upload_that_moves_as_the_purge_begins_is_spared(people, monkeypatch):
    upload = people.stage(FILE)
    monkeypatch.setattr(retention, "expired", lambda *_: [upload.id])
    assert (deletion.purge(people.services), holders(people)) == (0, {upload.id})


def test_the_sweep_says_once_why_it_cannot_work(people, caplog):
    people.sql("DELETE FROM importer_alembic_version")
    sweeper = Sweeper(people.services)
    assert sweeper.sweep() == sweeper.sweep() == {}
    assert caplog.text.count("not up to date") == 1


def test_the_sweep_purges_too_but_never_what_is_working(people):
    done, waiting = people.run(FILE), people.receive(FILE)
    for upload in (done, waiting):
        age(people, upload, 31)
    assert Sweeper(people.services).sweep() == {waiting.id: 1}
    assert holders(people) == {waiting.id}


def test_a_file_that_never_arrived_whole_fails_and_says_so(people):
    upload = people.receive(FILE)
    age(people, upload, 1, status="uploading")
    assert Sweeper(people.services).sweep() == {}
    people.db.session.rollback()
    failed = people.services.load_upload(upload.id)
    assert (failed.status, "Upload it again" in failed.message) == ("failed", True)
    assert "retry" not in available_actions.available_now(people.services, failed)
