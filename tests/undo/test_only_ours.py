"""Undo removes only what is still ours, and finds all that is."""

import itertools
from datetime import datetime

import pytest
import sqlalchemy as sa

from importer import Lookup, Resource
from importer.undo.preview import preview
from tests.support.real_tables import ITEMS, kept, mount, only_on, taken_back, trigger

FILE = "sku,name\nA,Anvil\nB,Bolt\n"
SKUS = "SELECT sku FROM items ORDER BY 1"
STAMPED = (
    "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, name TEXT, stock INTEGER, version INTEGER DEFAULT 1"
)


def test_a_record_that_a_later_import_filled_in_is_kept(host, bulk):
    first = mount(host, ITEMS, bulk=bulk).run(FILE)
    host.run("sku,stock\nA,7\n", mode="update")
    assert kept(host, host.undo(first)) == {2: "Edited since the import: Stock."}
    assert host.sql("SELECT sku, stock FROM items") == [("A", 7)]


def test_a_column_that_no_model_knows_counts_too(host, bulk):
    mount(host, ITEMS, bulk=bulk).sql("ALTER TABLE items ADD COLUMN old_note TEXT")
    upload = host.run(FILE + "C,Cog\n")
    host.sql("ALTER TABLE items ADD COLUMN new_note TEXT")
    host.sql("ALTER TABLE items ADD COLUMN size INTEGER DEFAULT 3")
    host.sql("UPDATE items SET old_note = 'x' WHERE sku = 'A'")
    host.sql("UPDATE items SET new_note = 'x' WHERE sku = 'B'")
    assert kept(host, host.undo(upload)) == {
        2: "Edited since the import: Old note.",
        3: "Edited since the import: New note.",
    }


def test_undoing_an_update_looks_only_at_what_it_changed(host, bulk):
    mount(host, ITEMS, "INSERT INTO items (sku, name, stock) VALUES ('A', 'Anvil', 1)", bulk=bulk)
    upload = host.run("sku,name,stock\nA,Anvil,2\n", mode="update")
    host.sql("UPDATE items SET name = 'Axe'")
    assert taken_back(host.undo(upload)) == (0, 1, 0)
    assert host.sql("SELECT name, stock FROM items") == [("Axe", 1)]


@only_on("sqlite", "postgresql")
def test_what_a_trigger_keeps_up_is_no_edit(host, bulk):
    counting = trigger("UPDATE", "NEW.version := OLD.version + 1; NEW.seen := clock_timestamp();")
    if host.db.engine.name == "sqlite":
        counting = """CREATE TRIGGER counting AFTER UPDATE OF stock, parent_id ON items BEGIN
            UPDATE items SET version = version + 1, seen = datetime('now', version || ' days')
            WHERE id = NEW.id;
            END"""
    table = f"{STAMPED}, seen TIMESTAMP, parent_id INTEGER REFERENCES items)"
    mount(host, table, counting, bulk=bulk, fields=["sku", "stock", Lookup("parent", by="sku")])
    first = host.run("sku,parent\nA,B\nB,\nC,\n")
    host.undo(host.run("sku,stock\nA,5\nB,5\n", mode="update"))
    host.sql("UPDATE items SET name = 'Cog' WHERE sku = 'C'")
    assert host.sql("SELECT version FROM items WHERE sku = 'A'") == [(4,)]
    assert kept(host, host.undo(first)) == {4: "Edited since the import: Name."}


def test_what_the_orm_keeps_up_is_no_edit(host):
    days = (datetime(2030, 1, day) for day in itertools.count(1))

    class Item(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        sku = sa.Column(sa.String(9), unique=True)
        stock = sa.Column(sa.Integer)
        changed_by = sa.Column(sa.Text, onupdate="somebody")
        touched = sa.Column(sa.DateTime)
        version = sa.Column(sa.Integer, nullable=False)
        __mapper_args__ = {"version_id_col": version}  # noqa: RUF012

    sa.event.listen(
        Item, "before_update", lambda mapper, connection, item: setattr(item, "touched", next(days))
    )
    host.mount(Resource("items", model=Item, key=["sku"], fields=["sku", "stock"], modes=["upsert"]))
    first = host.run("sku\nA\n")
    host.undo(host.run("sku,stock\nA,5\n"))
    assert taken_back(host.undo(first)) == (1, 0, 0)


@only_on("postgresql")
def test_real_data_that_a_trigger_once_changed_is_still_watched(host):
    resets = trigger(
        "UPDATE", "IF NEW.stock <> OLD.stock THEN NEW.approved := NULL; NEW.version := 0; END IF;"
    )
    mount(host, f"{STAMPED}, approved DATE)", resets, "INSERT INTO items VALUES (9, 'Z', '', 1, 5, now())")
    host.run("sku,stock\nZ,2\n", mode="update")
    upload = host.run(FILE)
    host.sql("UPDATE items SET approved = now() WHERE sku = 'A'")
    host.sql("UPDATE items SET version = 7 WHERE sku = 'B'")
    assert taken_back(host.undo(upload)) == (0, 0, 2)


@only_on("postgresql")
def test_a_sessions_time_zone_makes_no_edit(host):
    upload = mount(host, f"{STAMPED}, made TIMESTAMPTZ DEFAULT now())").run(FILE)
    host.sql(
        "ALTER ROLE postgres IN DATABASE " + host.db.engine.url.database + " SET timezone = 'Asia/Tokyo'"
    )
    host.db.engine.dispose()
    assert taken_back(host.undo(upload)) == (2, 0, 0)


@pytest.mark.parametrize("twin", ["'Anvil', 5", "'Anvil', NULL"])
def test_with_no_primary_key_a_twin_is_spared(host, twin):
    upload = mount(host, "CREATE TABLE items (sku VARCHAR(9) NOT NULL, name TEXT, stock INTEGER)").run(FILE)
    host.sql(f"INSERT INTO items VALUES ('A', {twin})")
    assert list(kept(host, host.undo(upload))) == [2]
    assert host.sql(SKUS) == [("A",), ("A",)]


def test_a_blank_part_of_the_key_is_found_with_no_primary_key(host):
    table = "CREATE TABLE items (sku VARCHAR(9), name VARCHAR(9), stock INTEGER)"
    first = mount(host, table, key=["sku", "name"]).run("sku,name,stock\nA,,1\nA,Anvil,1\n")
    second = host.run("sku,name,stock\nA,,2\n", mode="update")
    assert (second.updated, host.sql("SELECT stock FROM items WHERE name IS NULL")) == (1, [(2,)])
    assert (taken_back(host.undo(second)), taken_back(host.undo(first))) == ((0, 1, 0), (2, 0, 0))


def test_a_padded_primary_key_is_found(host, bulk):
    first = mount(
        host, "CREATE TABLE items (sku CHAR(5) PRIMARY KEY, name TEXT, stock INTEGER)", bulk=bulk
    ).run(FILE)
    second = host.run("sku,stock\nA,1\n", mode="update")
    assert (taken_back(host.undo(second)), taken_back(host.undo(first))) == ((0, 1, 0), (2, 0, 0))


@only_on("sqlite", "postgresql")
@pytest.mark.parametrize("constraint", ["PRIMARY KEY", "UNIQUE"])
def test_a_key_that_a_trigger_rewrites_is_found(host, constraint):
    rewriting = trigger("INSERT", "NEW.sku := 'x-' || NEW.sku;")
    if host.db.engine.name == "sqlite":
        rewriting = """CREATE TRIGGER rewriting AFTER INSERT ON items BEGIN
            UPDATE items SET sku = 'x-' || sku WHERE rowid = NEW.rowid; END"""
    upload = mount(
        host, f"CREATE TABLE items (sku TEXT {constraint}, name TEXT, stock INTEGER)", rewriting
    ).run(FILE)
    assert host.sql(SKUS) == [("x-A",), ("x-B",)]
    assert taken_back(host.undo(upload)) == (2, 0, 0)


def test_an_updated_part_of_the_primary_key_is_put_back(host, bulk):
    table = "CREATE TABLE items (sku VARCHAR(9), stock INTEGER, name TEXT, PRIMARY KEY (sku, stock))"
    mount(host, table, "INSERT INTO items VALUES ('A', 1, 'Anvil')", bulk=bulk)
    assert taken_back(host.undo(host.run("sku,stock,name\nA,2,Axe\n", mode="update"))) == (0, 1, 0)
    assert host.sql("SELECT * FROM items") == [("A", 1, "Anvil")]


def test_a_record_that_the_write_moved_out_of_a_filter_is_found(host, bulk, monkeypatch):
    """The last release let a write do that, and its uploads can still be undone."""
    monkeypatch.setattr("importer.constraints.table_rules.TableRules.has_conditions", lambda *_: False)
    monkeypatch.setattr("importer.pipeline.write.written_in_scope", lambda _, write: write())
    stored = (
        "INSERT INTO items (sku, name, stock) VALUES ('A', 'mine', 1), ('B', 'mine', 1), ('C', 'mine', 1)"
    )
    mount(host, ITEMS, stored, bulk=bulk, filter=lambda c: (c.stock > 0) & (c.name == "mine"))
    upload = host.run("sku,name,stock\nA,mine,0\nB,mine,0\nC,mine,2\nD,mine,0\n", mode="upsert")
    host.sql("UPDATE items SET name = 'theirs' WHERE sku IN ('B', 'C')")
    assert taken_back(host.undo(upload)) == (1, 1, 2)
    assert host.sql("SELECT sku, stock FROM items ORDER BY 1") == [("A", 1), ("B", 0), ("C", 2)]


@pytest.mark.parametrize("chunk_size", [1, 2, 50])
def test_a_chain_of_unique_values_is_walked_back(host, bulk, chunk_size):
    stored = "INSERT INTO items (sku, stock) VALUES ('A', 4), ('B', 3), ('C', 2), ('D', 1)"
    mount(
        host, ITEMS.replace("stock INTEGER", "stock INTEGER UNIQUE"), stored, bulk=bulk, chunk_size=chunk_size
    )
    upload = host.run("sku,stock\nA,5\nB,4\nC,3\nD,2\nE,1\n", mode="upsert")
    assert taken_back(host.undo(upload)) == (1, 4, 0)
    assert (host.sql("SELECT stock FROM items ORDER BY sku"), kept(host, upload)) == (
        [(4,), (3,), (2,), (1,)],
        {},
    )


CASCADING = "CREATE TABLE orders (item_id INTEGER REFERENCES items ON DELETE {})"
HIDING = "ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "RESTRICT"])
@pytest.mark.parametrize("hiding", [HIDING, "ALTER TABLE orders OWNER TO postgres"])
def test_children_that_cannot_be_seen_keep_their_record(ordinary_host, bulk, action, hiding):
    host = ordinary_host
    upload = mount(host, ITEMS, CASCADING.format(action), bulk=bulk).run(FILE)
    host.admin("INSERT INTO orders SELECT id FROM items WHERE sku = 'B'", hiding)
    assert preview(host.services, upload).may_keep_more == (action != "RESTRICT" or hiding != HIDING)
    assert list(kept(host, host.undo(upload))) == [3]
    assert (host.sql(SKUS), host.admin("SELECT count(item_id) FROM orders")) == ([("B",)], [(1,)])


def test_hidden_children_in_the_same_table_keep_their_record(ordinary_host):
    host = ordinary_host
    table = ITEMS.replace(
        "stock INTEGER", "stock INTEGER, parent_id INTEGER REFERENCES items ON DELETE CASCADE"
    )
    policy = "CREATE POLICY own ON items USING (sku <> 'hidden')"
    upload = mount(host, table, HIDING.replace("orders", "items"), policy).run(FILE)
    host.admin("INSERT INTO items (sku, parent_id) SELECT 'hidden', id FROM items WHERE sku = 'A'")
    assert kept(host, host.undo(upload)) == {2: "Records that are hidden from this import may refer to it."}
    assert host.admin(SKUS) == [("A",), ("hidden",)]


@only_on("postgresql")
def test_a_table_of_the_same_name_earlier_on_the_path_hides_no_child(host):
    upload = mount(host, ITEMS, CASCADING.format("CASCADE")).run(FILE)
    host.sql("INSERT INTO orders SELECT id FROM items WHERE sku = 'A'")
    host.sql("CREATE SCHEMA postgres; CREATE TABLE postgres.orders (item_id INTEGER)")  # "$user" comes first
    assert kept(host, host.undo(upload)) == {2: "A record in orders now refers to it."}


@only_on("postgresql")
@pytest.mark.parametrize(
    ("target", "referred"), [("items", "items_a"), ("items_a", "items"), ("shown", "items")]
)
def test_a_child_of_a_partition_or_of_what_a_view_shows_is_seen(host, target, referred):
    tables = (
        "CREATE TABLE items (sku TEXT PRIMARY KEY, name TEXT, stock INTEGER) PARTITION BY LIST (sku)",
        "CREATE TABLE items_a PARTITION OF items FOR VALUES IN ('A', 'B')",
        "CREATE VIEW shown AS SELECT * FROM items",
        f"CREATE TABLE orders (sku TEXT REFERENCES {referred} ON DELETE CASCADE)",
    )
    upload = mount(host, *tables, table=target).run(FILE)
    host.sql("INSERT INTO orders VALUES ('A')")
    assert list(kept(host, host.undo(upload))) == [2]
    assert host.sql("SELECT * FROM orders") == host.sql(SKUS) == [("A",)]


def test_a_record_that_may_not_be_deleted_is_counted_as_kept(ordinary_host, bulk):
    policies = [f"CREATE POLICY may_{each} ON items FOR {each} USING (true)" for each in ("SELECT", "UPDATE")]
    policies += [
        "CREATE POLICY may_add ON items FOR INSERT WITH CHECK (true)",
        HIDING.replace("orders", "items"),
    ]
    upload = mount(ordinary_host, ITEMS, *policies, bulk=bulk).run(FILE)
    assert taken_back(ordinary_host.undo(upload)) == (0, 0, 2)
    assert set(kept(ordinary_host, upload).values()) == {
        "The database passed over this record without deleting it."
    }
