"""A command and its helper share an import, on SQLite in turns, with the same result as the command alone."""

import os
import signal

import pytest

from importer import Lookup
from importer.uploads import actions
from importer.worker import chunks
from importer.worker.runners import fork, forked_import
from importer.worker.runners.inline import MOST_THREADS, work_until_idle
from tests.support import real_tables
from tests.support.host import counts
from tests.support.processes import wait_until
from tests.support.real_tables import BY_TENANT, EAST, ITEMS, only_on, reasons, refuse_at_import

# pytest's workers have threads of their own, which hold none of our locks.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

SKUS = [f"K{number}" for number in range(80)]
WORKERS = "SELECT worker FROM importer_chunks WHERE kind = 'import' AND upload_id = :id ORDER BY first_row"


@pytest.fixture(autouse=True)
def _help_with_any_file(monkeypatch):
    monkeypatch.setattr(fork, "SMALLEST_FILE_BYTES", 0)
    monkeypatch.setattr(fork, "can_fork", lambda services: True)


def mount(host, *statements, **options):
    return real_tables.mount(host, *statements, chunk_size=10, **options)


def file(stock=1):
    return "sku,stock\n" + "".join(f"{sku},{stock}\n" for sku in SKUS)


def import_as_command(host, upload):
    actions.accept(host.services, upload, upload.actor)
    return work_until_idle(host.services, upload.id, threads=MOST_THREADS)


def turns(host, upload):
    """Spell out who imported each chunk: the command or the helper."""
    own = f":{os.getpid()}"
    return "".join("c" if worker.endswith(own) else "h" for (worker,) in host.sql(WORKERS, id=upload.id))


def at_row(monkeypatch, first_row, action):
    """Call `action` before the chunk that starts at this row is imported, in whichever process that is."""
    real = forked_import.import_chunk

    def hooked(worker, prepared):
        if worker.claim.first_row == first_row:
            action()
        real(worker, prepared)

    monkeypatch.setattr(forked_import, "import_chunk", hooked)


@only_on("sqlite")
def test_records_are_created_in_row_order_and_updated_and_undone(host):
    created = import_as_command(host, mount(host, ITEMS).stage(file()))
    assert (turns(host, created), created.status, created.created) == ("chchchch", "processed", 80)
    assert host.sql("SELECT sku FROM items ORDER BY id") == list(zip(SKUS))

    updated = import_as_command(host, host.stage(file(2), mode="upsert"))
    assert (turns(host, updated), updated.updated) == ("chchchch", 80)
    assert host.sql("SELECT DISTINCT stock FROM items") == [(2,)]
    host.undo(updated)
    assert host.sql("SELECT stock, count(*) FROM items GROUP BY stock") == [(1, 80)]
    host.undo(created)
    assert host.sql("SELECT * FROM items") == []


@only_on("sqlite")
def test_a_table_without_a_primary_key_keeps_to_its_tenant(host):
    table = "CREATE TABLE items (tenant TEXT, sku TEXT, name TEXT, stock INTEGER)"
    mount(host, table, "INSERT INTO items VALUES ('west', 'K25', 'Theirs', 7)", scope=BY_TENANT)
    upload = import_as_command(host, host.stage(file(), actor=EAST, mode="upsert"))
    assert turns(host, upload) == "chchchch"
    by_tenant = host.sql("SELECT tenant, count(*), max(stock) FROM items GROUP BY tenant ORDER BY tenant")
    assert by_tenant == [("east", 80, 1), ("west", 1, 7)]


@only_on("sqlite")
def test_an_edit_or_a_refusal_after_a_chunk_was_converted_fails_only_its_row(host, monkeypatch):
    mount(host, ITEMS).run(file())
    refuse_at_import(host, "NEW.sku = 'K41'")

    def edit():
        host.sql("UPDATE items SET stock = 9 WHERE sku = 'K25'")
        host.db.session.commit()

    at_row(monkeypatch, 22, edit)
    upload = import_as_command(host, host.stage(file(2), mode="upsert"))
    assert turns(host, upload) == "chchchch"
    assert host.sql("SELECT sku, stock FROM items WHERE stock != 2") == [("K25", 9), ("K41", 1)]
    assert reasons(host, upload).keys() == {27, 43}


@pytest.mark.parametrize("spelling", ["K25", " K25"])
@only_on("sqlite")
def test_a_key_that_is_taken_after_its_chunk_was_converted_gets_no_second_record(host, monkeypatch, spelling):
    def take():
        host.sql("INSERT INTO items (sku) VALUES (:sku)", sku=spelling)
        host.db.session.commit()

    at_row(monkeypatch, 22, take)
    upload = import_as_command(host, mount(host, ITEMS.replace("UNIQUE", "")).stage(file()))
    assert (turns(host, upload), upload.created, upload.skipped) == ("chchchch", 79, 1)


@pytest.mark.parametrize(
    "mishap", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)], ids=["error", "kill"]
)
@only_on("sqlite")
def test_the_command_goes_on_alone_if_the_helper_fails(host, monkeypatch, mishap):
    monkeypatch.setattr(chunks, "QUIET_SECONDS", 0.05)
    at_row(monkeypatch, 32, mishap)
    upload = import_as_command(host, mount(host, ITEMS).stage(file()))
    assert turns(host, upload) == "chcccccc"
    assert counts(upload) == {"total": 80, "valid": 80, "created": 80}
    assert host.sql("SELECT sku FROM items ORDER BY id") == list(zip(SKUS))


@only_on("sqlite")
def test_a_lower_chunk_size_is_heeded(host, monkeypatch):
    def lower():
        host.sql("UPDATE importer_uploads SET chunk_size = 4")
        host.db.session.commit()

    at_row(monkeypatch, 12, lower)
    upload = import_as_command(host, mount(host, ITEMS).stage(file()))
    assert len(turns(host, upload)) == 2 + 6 * 3
    assert host.sql("SELECT sku FROM items ORDER BY id") == list(zip(SKUS))


@only_on("sqlite")
def test_a_pause_stops_both_after_the_chunk_in_hand(host, monkeypatch):
    upload = mount(host, ITEMS).stage(file())
    at_row(monkeypatch, 32, lambda: actions.pause(host.services, upload, upload.actor))
    paused = import_as_command(host, upload)
    assert (paused.status, paused.created) == ("paused", 40)


@pytest.mark.parametrize(
    "options",
    [
        {"bulk": False},
        {"concurrency": 1},
        {"defaults": {"name": lambda: "New"}},
        {"check": lambda rows, context: None},
        {"fields": ["sku", "stock", Lookup("parent", by="sku")]},
    ],
    ids=["model", "concurrency", "default", "check", "lookup"],
)
@only_on("sqlite")
def test_nothing_is_forked_for_a_resource_that_does_not_allow_it(host, monkeypatch, options):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("It forked."))
    mount(host, ITEMS.replace("stock", "parent_id INTEGER REFERENCES items (id), stock"), **options)
    assert import_as_command(host, host.stage(file())).created == 80


@only_on("postgresql", "mysql")
@pytest.mark.parametrize(
    "mishap",
    [None, lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)],
    ids=["none", "error", "kill"],
)
def test_on_a_server_both_claim_chunks_and_the_command_makes_up_for_its_helper(
    host, monkeypatch, tmp_path, mishap
):
    monkeypatch.setattr(chunks, "QUIET_SECONDS", 0.05)
    helped, announced = tmp_path / "helped", []
    real = forked_import.import_chunk

    def in_helper(worker):
        if mishap and helped.exists():
            mishap()
        real(worker)
        helped.touch()

    def after_commit(rows, context):
        wait_until(helped.exists)  # or the command might take every chunk
        announced.extend(row.values["sku"] for row in rows)

    monkeypatch.setattr(forked_import, "import_chunk", in_helper)
    upload = import_as_command(host, mount(host, ITEMS, after_commit=after_commit).stage(file()))
    assert "h" in turns(host, upload) and (not mishap or turns(host, upload).count("h") == 1)
    assert counts(upload) == {"total": 80, "valid": 80, "created": 80}
    assert sorted(announced) == sorted(sku for (sku,) in host.sql("SELECT sku FROM items")) == sorted(SKUS)
    host.undo(upload)
    assert host.sql("SELECT * FROM items") == []
