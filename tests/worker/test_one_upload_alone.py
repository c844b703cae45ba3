"""One upload cannot hurt the rest, or the host."""

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
from flask import g

from importer import Actor, Lookup, Resource
from importer.db import tables
from importer.lookups import related
from importer.uploads import available_actions, deletion
from importer.uploads.context import UploadContext
from importer.uploads.upload import DAMAGED
from importer.worker import sweep
from importer.worker.sweep import Sweeper
from tests.support.host import ANA, Host
from tests.support.real_tables import ITEMS, mount, only_on, refuse_at_import

FILE = "sku,stock\nA,1\n"
SHELVES = (
    "CREATE TABLE shelves (id $id, name VARCHAR(20))",
    "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, shelf_id INTEGER REFERENCES shelves (id))",
    "INSERT INTO shelves (name) VALUES ('Top')",
)


@pytest.mark.parametrize(
    ("database_url", "column", "stored"),
    [
        ("postgresql", "reading", '{"from_a_later_release": 1}'),
        ("sqlite", "reading", '{"from_a_later_release": 1}'),
        ("sqlite", "actor", "[1]"),
        ("sqlite", "params", "{cut off"),
        ("sqlite", "tally", '{"groups": [7]}'),
    ],
    indirect=["database_url"],
)
def test_an_upload_that_cannot_be_decoded_fails_alone(host, column, stored):
    broken, sound = mount(host, ITEMS).receive(FILE), host.receive(FILE)
    host.sql(f"UPDATE importer_uploads SET {column} = :stored WHERE id = {broken.id}", stored=stored)
    assert Sweeper(host.services).sweep() == {broken.id: 1, sound.id: 1}
    assert (host.work(broken).status, host.work(broken).message) == ("failed", DAMAGED)
    for path in ("", "dashboard", f"uploads/{broken.id}", "api/bulk_uploads"):
        assert host.client().get(f"/imports/{path}").status_code == 200
    assert host.accept(host.work(sound)).created == 1


def test_a_subclass_of_actor_is_stored_as_an_actor(sqlite_host):
    @dataclass(frozen=True)
    class Employee(Actor):
        desk: str = "by the window"

    upload = mount(sqlite_host, ITEMS).stage(FILE, actor=Employee("ana", "Ana"))
    assert upload.actor == ANA
    # The first release stored the subclass's own attributes too.
    stored = {"dict": {"id": "ana", "name": "Ana", "tenant": None, "sees_all": False, "desk": 1}}
    sqlite_host.sql("UPDATE importer_uploads SET actor = :it", it=json.dumps(stored))
    assert sqlite_host.accept(upload).created == 1


def test_no_cell_outlives_retention(host):
    def check(rows, context):
        for row in rows:
            if row["stock"] == 2:
                row.reject(f"Not {row['sku']}.")

    refuse_at_import(mount(host, ITEMS, check=check, atomic=True), "NEW.name = 'secret'")
    edited = host.stage("sku,name,stock\nsecret1,,secret\nsecret2,,2\n")
    host.review(edited).edit_cell(2, 2, "secret again")
    host.work(edited)
    group = host.services.load_upload(edited.id).tally.groups[0]
    host.review(edited).fix_group(group.id, "replace", "secret too")
    host.work(edited)
    assert host.run("sku,name\nsecret,secret\n").status == "failed"
    host.stage("The secret list\n\nsku,name\nA,B\nTotal: 1 secret,\n")
    assert "secret" in host.stage("sku,name\nA,secret\n", reading={"map": "secret=name"}).questions[0].message
    assert "secret" in everything_kept(host)
    with host.services.write_transaction() as connection:
        connection.execute(tables.uploads.update().values(moved_at=datetime.now(UTC) - timedelta(days=31)))
    assert deletion.purge(host.services) == 4
    assert "secret" not in everything_kept(host)


def everything_kept(host):
    return str([host.sql(f"SELECT * FROM {name}") for name in tables.metadata.tables])


def test_suggestions_for_unknown_names_are_bounded(sqlite_host):
    host = mount(sqlite_host, *SHELVES, fields=["sku", Lookup("shelf", by="name")])
    shelves = UploadContext(host.services, host.receive(FILE)).related["shelf"]
    suggested = [
        shelves.nearest(f"Top{chr(0x4E00 + n)}") for n in range(related.MAX_SUGGESTIONS_PER_JOB + 50)
    ]
    assert suggested == ["Top"] * related.MAX_SUGGESTIONS_PER_JOB + [""] * 50
    assert len(shelves._suggested) == related.MAX_SUGGESTIONS_PER_JOB


@pytest.mark.parametrize("flushed", [False, True])
def test_a_request_of_ours_commits_nothing_that_the_host_has_pending(host, flushed):
    class Visit(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)

    @host.app.before_request
    def note_visit():
        host.db.session.add(g.setdefault("visit", Visit()))
        if flushed:
            host.db.session.flush()

    upload = mount(host, ITEMS).stage(FILE)
    assert host.api("PATCH", f"/{upload.id}").status_code == 200
    assert (host.work(upload).created, host.sql("SELECT * FROM visit")) == (1, [])


def test_no_binds_connection_crosses_a_fork(sqlite_url, postgres_url):
    with Host(sqlite_url, SQLALCHEMY_BINDS={"other": postgres_url}) as host:
        other = mount(host, ITEMS).db.engines["other"]
        host.callback(other.dispose)

        def backend():
            with other.connect() as connection:
                return connection.scalar(sa.text("SELECT pg_backend_pid()"))

        parents = backend()
        if not (child := os.fork()):
            host.services.drop_connections(close=False)
            os._exit(backend() == parents)
        assert (os.waitpid(child, 0)[1], backend()) == (0, parents)


@only_on("postgresql")
@pytest.mark.parametrize("ahead", [timedelta(days=90), timedelta(days=-90)])
def test_the_sweep_goes_by_the_databases_clock(host, ahead):
    """The database's clock is what is moved, so this machine's is the one that is wrong."""
    host.sql(
        "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql"
        f" AS $$ SELECT pg_catalog.clock_timestamp() + interval '{ahead.days} days' $$"
    )
    host.sql(f"ALTER DATABASE {host.db.engine.url.database} SET search_path = public, pg_catalog")
    host.db.engine.dispose()
    done, arriving = mount(host, ITEMS).run(FILE), host.receive(FILE)
    assert abs(done.moved_at - datetime.now(UTC) - ahead) < timedelta(days=1)
    host.sql(f"UPDATE importer_uploads SET status = 'uploading' WHERE id = {arriving.id}")
    Sweeper(host.services).sweep()
    assert (host.services.load_upload(arriving.id).status, host.services.load_upload(done.id).purged_at) == (
        "uploading",
        None,
    )
    waited = 2 * sweep.ARRIVAL_PATIENCE.seconds
    host.sql(f"UPDATE importer_uploads SET moved_at = moved_at - interval '{waited} seconds'")
    Sweeper(host.services).sweep()
    host.db.session.rollback()
    assert host.services.load_upload(arriving.id).status == "failed"


@only_on("postgresql")
@pytest.mark.parametrize("atomic", [False, True])
def test_a_chunk_cut_off_for_idling_is_not_blamed_on_memory(database_url, atomic):
    def wait_until_cut_off(values, context):
        own = context.session.scalar(sa.text("SELECT pg_backend_pid()"))
        with host.db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as other:
            while other.scalar(sa.text(f"SELECT count(*) FROM pg_stat_activity WHERE pid = {own}")):
                other.execute(sa.text("SELECT pg_sleep(0.02)"))

    with Host(database_url, IMPORTER_IDLE_TRANSACTION_SECONDS=1) as host:
        host.mount(Resource("slow", handler=wait_until_cut_off, fields=["sku"], atomic=atomic))
        upload = host.run("sku\nA\n")
        said = upload.message if atomic else host.rows(upload)[2].problems[0].message
        assert "longer than" in said
        assert "retry" in available_actions.available_now(host.services, upload)
