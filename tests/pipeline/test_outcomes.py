"""An outcome is what the database did."""

import pytest
import sqlalchemy as sa

from importer import Lookup
from importer.pipeline import apply
from importer.targets.target import Target
from importer.uploads import actions
from importer.worker import chunks
from tests.support.host import ANA, Host, counts
from tests.support.real_tables import ITEMS, mount, only_on, reasons, refuse_at_import, trigger

FILE = "sku,stock\nA,1\nB,0\nC,2\n"
STOCKS = "SELECT sku, stock FROM items ORDER BY 1"
STORED = "INSERT INTO items (sku, stock) VALUES ('A', 9), ('B', 9), ('C', 9)"


def dropping(host, event):
    if host.db.engine.name == "postgresql":
        return trigger(event, "IF NEW.stock = 0 THEN RETURN NULL; END IF;")
    return (
        f"CREATE TRIGGER dropping BEFORE {event} ON items WHEN NEW.stock = 0 BEGIN SELECT RAISE(IGNORE); END"
    )


@only_on("sqlite", "postgresql")
@pytest.mark.parametrize(
    "table", [ITEMS, "CREATE TABLE items (sku TEXT PRIMARY KEY, name TEXT, stock INTEGER)"]
)
def test_a_row_that_a_trigger_drops_is_not_created(host, bulk, table):
    upload = mount(host, table, dropping(host, "INSERT"), bulk=bulk).run(FILE)
    assert reasons(host, upload) == {3: "The database passed over this row without storing it."}
    assert (upload.created, host.sql(STOCKS), host.undo(upload).deleted) == (2, [("A", 1), ("C", 2)], 2)


@only_on("sqlite", "postgresql")
def test_a_change_that_a_trigger_drops_is_not_made(host, bulk):
    upload = mount(host, ITEMS, STORED, dropping(host, "UPDATE"), bulk=bulk).run(FILE, mode="update")
    assert reasons(host, upload) == {3: "The database passed over this change without making it."}
    assert (upload.updated, host.sql(STOCKS)) == (2, [("A", 1), ("B", 9), ("C", 2)])


@only_on("postgresql")
def test_a_change_that_a_trigger_takes_back_leaves_the_row_unchanged(host, bulk):
    holding = trigger("UPDATE", "IF NEW.stock = 0 THEN NEW.stock := OLD.stock; END IF;")
    upload = mount(host, ITEMS, STORED, holding, bulk=bulk).run(FILE, mode="update")
    assert [row.outcome for row in host.rows(upload).values()] == ["updated", "unchanged", "updated"]
    assert (upload.updated, upload.unchanged) == (2, 1)


@only_on("postgresql")
@pytest.mark.parametrize("code", ["45000", "42501", "U0001", "P0001", "23514"])
def test_a_triggers_refusal_fails_its_row_whatever_its_code(host, bulk, code):
    body = f"IF NEW.stock = 0 THEN RAISE EXCEPTION 'Out of stock' USING ERRCODE = '{code}'; END IF;"
    upload = mount(host, ITEMS, trigger("INSERT", body), bulk=bulk).run(FILE)
    assert (upload.created, reasons(host, upload)) == (2, {3: "The database refused this row: Out of stock"})


def test_a_policys_refusal_fails_its_row(ordinary_host, bulk):
    policy = "ALTER TABLE items ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
    policy += "CREATE POLICY stocked ON items USING (true) WITH CHECK (stock > 0)"
    upload = mount(ordinary_host, ITEMS, policy, bulk=bulk).run(FILE)
    assert reasons(ordinary_host, upload) == {3: "The database's access rules do not allow this row."}
    assert upload.created == 2


def test_a_missing_grant_is_blamed_on_no_row(ordinary_host):
    upload = mount(ordinary_host, ITEMS, "REVOKE INSERT ON items FROM ordinary").run(FILE)
    assert (upload.status, upload.failed) == ("failed", 0)


@pytest.mark.parametrize("error", [KeyError, ValueError])
def test_a_fault_of_our_own_is_blamed_on_no_row(sqlite_host, bulk, monkeypatch, error):
    def broken(*_):
        raise error("ours")

    with monkeypatch.context() as patch:
        patch.setattr(Target, "_advance_sequences", broken)
        upload = mount(sqlite_host, ITEMS, bulk=bulk).run(FILE)
    assert (upload.status, upload.failed, sqlite_host.retry(upload).created) == ("failed", 0, 3)


def test_a_character_that_the_database_lacks_fails_its_row_alone(postgres, postgres_url, bulk):
    name = postgres_url.rpartition("@/")[2].partition("?")[0] + "_latin"
    with postgres._connect() as server:
        server.execute(f"CREATE DATABASE {name} ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with Host(postgres.url_of(name)) as host:
        upload = mount(host, ITEMS, bulk=bulk).run("sku,name,注\nA,Thé,茶\n茶,Tea,\nC,Tea €,\n", comment="茶")
        assert host.sql("SELECT sku, name FROM items") == [("A", "Thé")]
        assert list(reasons(host, upload)) == [3, 4]
        assert "which the database cannot store" in reasons(host, upload)[4]
        assert host.rows(upload)[3].cells[0] == "茶"
        assert "茶" in host.client().get(f"/imports/uploads/{upload.id}?tab=all&search=茶").text
    postgres.drop_database(postgres.url_of(name))


def cancelled_if(condition):
    """As a timeout cancels a statement, without a test that depends on the clock."""
    return f"IF {condition} THEN PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(5); END IF;"


@only_on("postgresql")
def test_a_statement_that_runs_out_of_time_goes_again_smaller(host):
    slow = (
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"{cancelled_if('(SELECT count(*) FROM added) > 6 OR 13 IN (SELECT stock FROM added)')} "
        "RETURN NULL; END $$;"
        "CREATE TRIGGER slow AFTER INSERT ON items REFERENCING NEW TABLE AS added EXECUTE FUNCTION slow()"
    )
    upload = mount(host, ITEMS, slow).run("sku,stock\n" + "".join(f"S{n},{n}\n" for n in range(40)))
    assert (upload.status, upload.created) == ("processed", 39)
    assert reasons(host, upload) == {15: "The database took too long over this row, and gave up."}


@only_on("postgresql")
@pytest.mark.parametrize("atomic", [False, True])
def test_a_chunk_that_runs_out_of_time_outside_its_writes_goes_again_smaller(host, atomic):
    slow = trigger("INSERT", cancelled_if("NEW.created > 5"), table="importer_ledgers")
    upload = mount(host, ITEMS, slow, atomic=atomic).run("sku\n" + "".join(f"S{n}\n" for n in range(40)))
    assert (upload.status, upload.created, upload.chunk_size) == ("processed", 40, 5)
    assert {row.outcome for row in host.rows(upload).values()} == {"created"}


def test_retry_takes_a_new_chunk_size(sqlite_host, monkeypatch):
    host = mount(sqlite_host, ITEMS)
    with monkeypatch.context() as patch:
        patch.setattr(Target, "create", None)
        upload = host.run(FILE)
    assert host.api("POST", f"/{upload.id}/retry", chunk_size=1).status_code == 200
    assert (host.work(upload).created, host.sql("SELECT count(*) FROM importer_ledgers")) == (3, [(3,)])


NO_STOCK = "NEW.stock = 0"
ALL_BAD = "sku,stock\n" + "".join(f"S{n},0\n" for n in range(64))


def test_rows_that_all_fail_take_about_one_insert_each(host, monkeypatch):
    monkeypatch.setattr("importer.pipeline.apply.ISOLATING_SECONDS", 3600)  # however slow the machine is
    inserts = []
    refuse_at_import(mount(host, ITEMS), NO_STOCK)
    sa.event.listen(host.db.engine, "before_cursor_execute", lambda *given: inserts.append(given[2]))
    assert host.run(ALL_BAD).failed == 64
    assert sum(each.startswith("INSERT INTO items") for each in inserts) <= 64 + 7


def test_a_chunk_of_failing_rows_hears_a_cancel(host, monkeypatch):
    def cancel_once_some_have_failed(upload):
        if upload.failed >= 3 and upload.status == "processing":
            actions.cancel(host.services, upload, ANA)

    monkeypatch.setattr(apply, "ISOLATING_SECONDS", 0)
    monkeypatch.setattr("importer.services.PROGRESS_SECONDS", 0)
    refuse_at_import(mount(host, ITEMS), NO_STOCK)
    monkeypatch.setattr(host.services.listener, "progressed", cancel_once_some_have_failed)
    upload = host.run(ALL_BAD)
    assert (upload.status, counts(upload)) == (
        "cancelled",
        {"total": 64, "valid": 64, "failed": 3, "skipped": 61},
    )
    assert [row.outcome for row in host.rows(upload).values()] == ["failed"] * 3 + ["skipped"] * 61


def test_a_chunk_that_stops_short_accounts_for_every_row_once(host, monkeypatch):
    monkeypatch.setattr(apply, "ISOLATING_SECONDS", 0)
    mount(host, ITEMS, "INSERT INTO items (sku, stock) VALUES ('A', 1), ('D', 1), ('F', 1)")
    refuse_at_import(host, NO_STOCK)
    upload = host.stage("sku,stock\nA,1\nB,0\nC,2\nD,1\nE,3\nF,2\nG,0\n", mode="upsert")
    host.sql("UPDATE items SET stock = 5 WHERE sku = 'D'")
    upload = host.accept(upload)
    outcomes = ["unchanged", "failed", "created", "failed", "created", "updated", "failed"]
    assert [row.outcome for row in host.rows(upload).values()] == outcomes
    assert (upload.unchanged, upload.created, upload.updated, upload.failed) == (1, 2, 1, 3)
    assert len(chunks.list_page(host.services.connection, upload.id, 0, 50)) > 2


@only_on("postgresql")
@pytest.mark.parametrize(
    "ids",
    [
        ["ALTER SEQUENCE items_id_seq INCREMENT -1 RESTART 1000"],
        ["ALTER SEQUENCE items_id_seq MAXVALUE 50 RESTART 49 CYCLE"],
        ["ALTER TABLE items ALTER id SET DEFAULT (nextval('items_id_seq') * 7) % 11"],
        [trigger("INSERT", "NEW.id := 100 - NEW.id;")],
    ],
    ids=["falling", "cycling", "mixed", "trigger"],
)
def test_ids_that_do_not_rise_go_to_the_right_rows(host, bulk, ids):
    told = {}
    mount(
        *(host, "CREATE TABLE items (id $id, sku TEXT UNIQUE, parent_id INTEGER REFERENCES items)", *ids),
        bulk=bulk,
        fields=["sku", Lookup("parent", by="sku")],
        after_commit=lambda rows, context: told.update({row.number: row.record_id for row in rows}),
    )
    host.run("sku,parent\nA,D\nB,\nC,A\nD,\n")
    assert list(told.values()) == [id for (id,) in host.sql("SELECT id FROM items ORDER BY sku")]
    pairs = "SELECT child.sku, items.sku FROM items child JOIN items ON items.id = child.parent_id ORDER BY 1"
    assert host.sql(pairs) == [("A", "D"), ("C", "A")]


@pytest.mark.parametrize(
    ("database_url", "id"),
    [
        ("sqlite", "$id"),
        ("postgresql", "$id"),
        ("postgresql", "INT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"),
    ],
    indirect=["database_url"],
)
def test_the_host_can_insert_after_imported_ids(host, bulk, id):
    mount(host, ITEMS.replace("$id", id), bulk=bulk, fields=["id", "sku", "stock"], chunk_size=2)
    refuse_at_import(host, NO_STOCK)
    assert host.run("id,sku,stock\n1,A,1\n,B,1\n40,C,1\n2000000000,D,0\n7,E,1\n").created == 4
    host.sql("INSERT INTO items (sku) VALUES ('new')")
    assert host.sql("SELECT id FROM items WHERE sku = 'new'") == [(41,)]


@only_on("postgresql")
def test_an_id_that_the_database_always_makes_is_refused_in_review(host, bulk):
    table = ITEMS.replace("$id", "INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
    mount(
        host, table, "INSERT INTO items (sku) VALUES ('A'), ('B')", bulk=bulk, fields=["id", "sku", "stock"]
    )
    upload = host.stage("id,sku,stock\n1,A,5\n9,B,5\n9,C,5\n,D,5\n", mode="upsert")
    said = "The database makes Id itself, and takes no value for it. Leave it blank."
    assert reasons(host, upload) == {3: said, 4: said}
    assert (host.accept(upload).failed, host.sql(STOCKS)) == (0, [("A", 5), ("B", None), ("D", 5)])
