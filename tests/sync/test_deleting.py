"""A delete takes only what Review listed, takes nothing else with it, and can always be undone."""

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import relationship

from importer import Lookup, Missing, Refused, Resource, SetupError
from importer.errors import Conflict
from importer.resources.binder import bind
from importer.sync import missing_records
from importer.undo.preview import preview
from importer.uploads.summary import summary
from tests.support.host import counts
from tests.support.real_tables import BY_TENANT, EAST, ITEMS, WEST, create, mount, only_on, reasons, trigger

DELETING = Missing(delete=True, max_share=1)
STORED = "INSERT INTO items (sku, stock) VALUES ('A', 1), ('B', 1), ('C', 1), ('D', 1), ('E', 1)"
SALES = "CREATE TABLE sales (item_id INTEGER, FOREIGN KEY (item_id) REFERENCES items (id) ON DELETE CASCADE)"
FLAGS = {"reading": {"remove_when": "action=D"}, "mode": "upsert"}

# For each database: a table with awkward columns, its rows, and a query that shows every value exactly.
AWKWARD = {
    "sqlite": (
        """id INTEGER PRIMARY KEY, "odd: 100%" TEXT, raw BLOB, ratio REAL, day DATE, anything,
        twice INTEGER GENERATED ALWAYS AS (stock * 2)""",
        """(sku, stock, "odd: 100%", raw, ratio, day, anything) VALUES
        ('A', 1, 'é ', x'00ff', 0.1 + 0.2, 'never', 9007199254740993),
        ('B', NULL, '', x'', 9e999, NULL, '7')""",
        """id, sku, twice, quote("odd: 100%"), quote(raw), quote(ratio), quote(day), quote(anything)""",
    ),
    "postgresql": (
        """id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "odd: 100%" CHAR(4), raw BYTEA, ratio FLOAT8,
        at TIMESTAMPTZ DEFAULT now(), doc JSON, tags INT[], span INTERVAL, bits BIT(3),
        twice INT GENERATED ALWAYS AS (stock * 2) STORED""",
        """(sku, stock, "odd: 100%", raw, ratio, at, doc, tags, span, bits) VALUES
        ('A', 1, 'é', '\\x00ff', 0.1::float8 + 0.2, 'infinity', '{"b": 1.10,  "a": 2}', '[2:3]={1,NULL}',
        '1 month 1 us', '101'), ('B', NULL, '', '', 'NaN', now(), 'null', '{}', NULL, NULL)""",
        "CAST(items AS text)",
    ),
    "mysql": (
        """id INT PRIMARY KEY AUTO_INCREMENT, `odd: 100%` VARCHAR(4) CHARSET latin1, raw BLOB, ratio FLOAT,
        at TIMESTAMP(6) NULL DEFAULT NOW(6) ON UPDATE NOW(6), doc JSON, size ENUM('2', '1'), span TIME,
        bits BIT(9), place POINT, wide DOUBLE, twice INT AS (stock * 2)""",
        """(sku, stock, `odd: 100%`, raw, ratio, at, doc, size, span, bits, place, wide) VALUES
        ('A', 1, 'é ', x'00ff', 1.2345678, '2024-10-27 01:30:00.000001', '{"a": 1.5}', '1', '-800:00:01',
        b'100000001', POINT(1, 2), 0.1e0 + 0.2e0),
        ('B', NULL, '', '', NULL, NULL, 'null', '2', NULL, 0, NULL, 0)""",
        """id, sku, twice, HEX(`odd: 100%`), HEX(raw), ratio + 0e0, UNIX_TIMESTAMP(at), doc, size,
        CONCAT(span), bits + 0, HEX(place), wide""",
    ),
}


def skus(host):
    return "".join(sku for (sku,) in host.sql("SELECT sku FROM items ORDER BY sku"))


def listed(host, upload):
    found = missing_records.page(host.services, host.services.load_upload(upload.id), 0, 100)
    return {record.values["sku"]: record.reason or record.outcome for record in found}


def test_undo_puts_back_the_id_and_every_column_even_those_that_no_model_maps(host):
    columns, rows, exactly = AWKWARD[host.db.engine.name]
    create(
        host, f"CREATE TABLE items (sku VARCHAR(9) UNIQUE, stock INT, {columns})", f"INSERT INTO items {rows}"
    )
    known = (sa.Column("id", sa.Integer, primary_key=True), sa.Column("sku", sa.String(9), unique=True))
    table = host.db.Table("items", *known)
    host.mount(
        Resource("items", table=table, key=["sku"], fields=["sku"], modes=["upsert"], missing=DELETING)
    )
    before = host.sql(f"SELECT {exactly} FROM items ORDER BY id")
    upload = host.run("sku\nZ\n", sync=True)
    assert (listed(host, upload), skus(host)) == ({"A": "deleted", "B": "deleted"}, "Z")
    assert host.undo(upload).restored == 2
    assert host.sql(f"SELECT {exactly} FROM items ORDER BY id") == before


def test_only_a_listed_unchanged_record_that_nothing_refers_to_is_deleted(host, bulk):
    mount(host, ITEMS, STORED, SALES, "INSERT INTO sales VALUES (2)", bulk=bulk, missing=DELETING)
    upload = host.stage("sku\nA\n", sync=True)
    in_use = "A record in sales refers to it, so it is not deleted."
    assert listed(host, upload) == {"B": in_use, "C": None, "D": None, "E": None}
    assert "3 records will be deleted. 1 record is not" in summary(host.services, upload, "api")["message"]
    host.sql("UPDATE sales SET item_id = 3")  # B is free now, but Review said that it stays
    host.sql("UPDATE items SET name = 'Edited' WHERE sku = 'D'")
    host.sql("INSERT INTO items (sku) VALUES ('F')")
    upload = host.accept(upload)
    changed = "It was changed after the review."
    assert listed(host, upload) == {"B": in_use, "C": in_use, "D": changed, "E": "deleted"}
    assert (skus(host), host.sql("SELECT item_id FROM sales")) == ("ABCDF", [(3,)])


def test_each_flagged_row_says_what_became_of_its_record(host):
    mount(host, ITEMS, STORED, SALES, "INSERT INTO sales VALUES (2)", missing=DELETING)
    file = "sku,stock,action\nA,lots, d\nA,,D\nB,,D\nC,,D\nC,5,\nZ,,D\n,,D\nD,,D\n"
    upload = host.stage(file, **FLAGS)
    buckets = [row.bucket for row in host.rows(upload).values()]
    assert buckets == ["remove", "duplicate", "invalid", "invalid", "update", "left_out", "invalid", "remove"]
    assert (
        reasons(host, upload)[5] == "This row removes a record that row 6 imports. Leave one of the two out."
    )
    host.review(upload).leave_out([2, 6])
    assert listed(host, upload) == {"A": None, "C": None, "D": None}
    host.sql("UPDATE items SET stock = 9 WHERE sku = 'D'")
    upload = host.accept(host.services.load_upload(upload.id))
    outcomes = [row.outcome for row in host.rows(upload).values()]
    assert outcomes == ["skipped", "removed", "failed", "removed", "skipped", "skipped", "failed", "failed"]
    assert counts(upload) == {"total": 8, "valid": 6, "invalid": 2, "removed": 2, "skipped": 3, "failed": 3}
    assert skus(host) == "BDE"


def test_flags_retire_and_a_row_without_one_restores(sqlite_host):
    missing = Missing({"name": "gone"}, restore={"name": "back"}, max_share=0.3)
    host = mount(sqlite_host, ITEMS, STORED, missing=missing)
    upload = host.stage("sku,action\nA,D\nB,D\n", **FLAGS)
    with pytest.raises(Refused, match="would remove 2 of 5 records"):
        host.accept(upload)
    host.accept(upload, allow_missing=True)
    assert counts(host.run("sku,action\nA,D\nB,\n", **FLAGS)) == {
        "total": 2,
        "valid": 2,
        "updated": 1,
        "skipped": 1,
    }
    assert host.sql("SELECT name FROM items WHERE sku < 'D' ORDER BY sku") == [("gone",), ("back",), (None,)]
    only_adding = host.stage("sku,action\nZ,D\n", **FLAGS | {"mode": "create"})
    assert "asks to remove its record" in reasons(host, only_adding)[2]


def test_undo_says_where_an_id_or_a_key_has_been_taken(host):
    table = "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9), name VARCHAR(9), stock INT)"
    rows = "('east', 'A'), ('east', 'B'), ('east', 'C'), ('east', 'C'), ('west', 'A'), ('east', 'E')"
    mount(
        host,
        table,
        f"INSERT INTO items (tenant, sku) VALUES {rows}",
        scope=BY_TENANT,
        missing=DELETING,
        chunk_size=1,
    )
    upload = host.run("sku\nE\n", sync=True, actor=EAST)
    assert host.sql("SELECT tenant, sku FROM items ORDER BY id") == [(WEST.tenant, "A"), (EAST.tenant, "E")]
    host.sql("INSERT INTO items (id, tenant, sku) VALUES (1, 'west', 'X'), (9, 'east', 'B')")
    taken = [f"Another record has taken its {what} since it was deleted." for what in ("id", "key")]
    assert preview(host.services, upload).not_reinstated == dict(enumerate(taken, 1))
    upload = host.undo(upload)
    assert listed(host, upload) == {"A": taken[0], "B": taken[1], "C": "reinstated"}
    host.sql("DELETE FROM items WHERE id IN (1, 9)")
    assert host.undo(upload).kept == 0
    assert [id for (id,) in host.sql("SELECT id FROM items ORDER BY id")] == [1, 2, 3, 4, 5, 6]


def test_a_model_runs_its_own_delete_and_loses_no_row_of_any_table(host):
    db, deleted, told = host.db, [], []

    class Thing(db.Model):
        id = db.Column(db.Integer, primary_key=True)
        kind = db.Column(db.String(9))
        sku = db.Column(db.String(9), unique=True)
        __mapper_args__ = {"polymorphic_on": kind, "polymorphic_identity": "thing"}  # noqa: RUF012

    class Note(db.Model):
        id = db.Column(db.Integer, primary_key=True)
        about = db.Column(db.Integer)

    class Tool(Thing):
        id = db.Column(db.ForeignKey("thing.id"), primary_key=True)
        weight = db.Column(db.Integer, default=1)
        notes = relationship(Note, primaryjoin=lambda: Tool.id == sa.orm.foreign(Note.about))
        __mapper_args__ = {"polymorphic_identity": "tool"}  # noqa: RUF012

    sa.event.listen(Tool, "before_delete", lambda mapper, connection, tool: deleted.append(tool.sku))

    def tell(rows, context):
        told.extend((row.number, row["sku"], row.outcome) for row in rows)

    options = {"key": ["sku"], "fields": ["sku"], "modes": ["upsert"], "missing": DELETING}
    host.mount(Resource("tools", model=Tool, after_commit=tell, after_undo=tell, **options))
    db.session.add_all([Tool(id=1, sku="A", weight=7), Tool(id=2, sku="B"), Note(about=2)])
    db.session.commit()
    upload = host.run("sku,action\nA,D\nB,D\n", **FLAGS)
    assert (deleted, host.sql("SELECT about FROM note")) == (["A"], [(2,)])
    assert reasons(host, upload) == {3: "A record in note refers to it, so it is not deleted."}
    host.undo(upload)
    assert host.sql("SELECT sku, weight FROM thing JOIN tool USING (id) ORDER BY 1") == [("A", 7), ("B", 1)]
    assert told == [(2, "A", "deleted"), (2, "A", "restored")]
    with pytest.raises(SetupError, match="a Tool also has a row in another table"):
        bind(Resource("things", model=Thing, **options), None, db.engine.name)


def test_the_resources_delete_may_only_mark_a_record_or_decline(host):
    def mark(ids, context):
        for id in set(ids) - {3}:
            context.session.execute(sa.text("UPDATE items SET name = 'bin' WHERE id = :id"), {"id": id})

    mount(host, ITEMS, STORED, missing=DELETING, delete=mark)
    upload = host.run("sku\nD\nE\n", sync=True)
    assert (upload.retired, upload.spared) == (2, 1)
    host.sql("UPDATE items SET stock = 5 WHERE sku = 'B'")
    assert "changed since the application marked it" in listed(host, host.undo(upload))["B"]
    assert host.sql("SELECT sku FROM items WHERE name = 'bin'") == [("B",)]


@only_on("postgresql")
def test_a_record_that_could_not_be_put_back_is_not_deleted(host):
    rule = "ALTER TABLE items ADD CHECK (sku <> 'B') NOT VALID"
    upload = mount(host, ITEMS, STORED, rule, missing=DELETING).run("sku\nA\n", sync=True)
    assert (skus(host), "undo could not restore it" in listed(host, upload)["B"]) == ("AB", True)


@only_on("postgresql")
@pytest.mark.parametrize(
    ("statement", "table", "reason"),
    [
        (trigger("INSERT", "NEW.name := now();"), "items", "A trigger sets name"),
        ("CREATE TABLE tools (weight INT) INHERITS (items)", "items", "tools inherits from items"),
        ("CREATE VIEW some_items AS SELECT sku FROM items", "some_items", "is a view"),
    ],
)
def test_a_table_that_undo_could_not_restore_is_refused_at_start(host, statement, table, reason):
    create(host, ITEMS, statement)
    with pytest.raises(SetupError, match=reason):
        host.mount(
            Resource("items", table=table, key=["sku"], fields=["sku"], modes=["upsert"], missing=DELETING)
        )


def test_a_trigger_that_deletes_other_rows_is_refused_at_start(host):
    cascade = "DELETE FROM notes WHERE item = OLD.id;"
    statement = f"CREATE TRIGGER tidy AFTER DELETE ON items FOR EACH ROW BEGIN {cascade} END"
    if host.db.engine.name == "postgresql":
        statement = trigger("DELETE", cascade, when="AFTER")
    create(host, ITEMS, "CREATE TABLE notes (item INT)", statement)
    options = {"key": ["sku"], "fields": ["sku"], "modes": ["upsert"], "missing": DELETING}
    with pytest.raises(SetupError, match="A trigger deletes from notes"):
        host.mount(Resource("items", table="items", **options))


def test_a_record_that_is_known_by_its_source_id_alone_is_deleted_and_found_again(sqlite_host):
    table = "CREATE TABLE items (id $id AUTOINCREMENT, sku TEXT, name TEXT, stock INT)"
    host = mount(sqlite_host, table, key=[], source_id=True, missing=DELETING)
    host.run("id,sku\nx1,A\nx2,B\nx3,C\nx4,D\n")
    upload = host.run("id,action\nx1,D\nx2,D\nx4,\n", sync=True, **FLAGS)
    assert skus(host) == "D"
    host.run("id,sku\nx2,E\n")
    assert "taken its key" in listed(host, host.undo(upload))["B"]
    assert (host.run("id,sku\nx1,A\nx3,C\n", mode="upsert").unchanged, skus(host)) == (2, "ACDE")


def test_a_deploy_that_turns_retiring_into_deleting_needs_a_new_review(sqlite_host):
    host = mount(sqlite_host, ITEMS, STORED, missing=Missing({"name": "gone"}, max_share=1))
    upload = host.stage("sku\nA\n", sync=True)
    host.services.resources["items"].missing = DELETING
    host.services.bindings._bound.clear()
    with pytest.raises(Conflict, match="has changed since it was checked"):
        host.accept(upload)
    assert (host.work(upload).deletes, skus(host)) == (True, "ABCDE")


def test_within_replaces_the_lines_of_the_files_orders_and_undo_takes_each_order_whole(host):
    create(
        host,
        "CREATE TABLE orders (id $id, number VARCHAR(9) NOT NULL UNIQUE, note VARCHAR(9))",
        """CREATE TABLE items (id $id, order_id INT NOT NULL, sku VARCHAR(9) NOT NULL, stock INT,
        FOREIGN KEY (order_id) REFERENCES orders (id))""",
    )
    fields = [Lookup("order", by="number", create=True, fields=["note"]), "sku", "stock"]
    missing = Missing(delete=True, within=["order"], max_share=1)
    host.mount(
        Resource(
            "items", table="items", key=["order", "sku"], fields=fields, modes=["upsert"], missing=missing
        )
    )
    host.run("order,sku\nN1,A\nN1,B\nN2,C\nN2,D\nN3,E\nN4,F\nN5,G\nN5,H\n")
    file = "order,sku,stock,state\nN1,A,,open\nN1,X,,open\nN2,C,bad,open\nN4,F,,void\nN5,Y,,open\n"
    upload = host.run(file, sync=True, reading={"only": "state=open"})
    assert (upload.tally.missing.among, skus(host)) == (7, "ACDEXY")
    host.sql("UPDATE items SET stock = 1 WHERE sku = 'Y'")
    host.undo(upload)
    assert skus(host) == "ABCDEFY"


def test_within_follows_the_rows_that_count(sqlite_host):
    stored = "INSERT INTO items (sku, name) VALUES ('A', 'Acme'), ('B', 'Acme'), ('C', 'Bell'), ('D', NULL)"
    host = mount(sqlite_host, ITEMS, stored, missing=Missing(delete=True, within="name", max_share=1))
    file = "sku,name\nA,Acme\nX,Bell\nY,\n"
    upload = host.stage(file, sync=True)
    assert list(listed(host, upload)) == ["B", "C"]
    host.review(upload).leave_out([3])
    assert list(listed(host, upload)) == ["B"]
    assert list(listed(host, host.stage(file, sync=True, reading={"only": "name=acme"}))) == ["B"]
    with pytest.raises(Refused, match="share the file's Name"):
        host.run("sku\nA\n", sync=True)


def test_a_line_is_not_put_back_under_another_order_that_has_reused_the_id(sqlite_host):
    orders = "CREATE TABLE orders (id $id, name TEXT)", "INSERT INTO orders (name) VALUES ('One'), ('Two')"
    table = "CREATE TABLE items (id $id, sku TEXT, name TEXT, stock INT REFERENCES orders (id))"
    host = mount(
        sqlite_host,
        *orders,
        table,
        "INSERT INTO items (sku, stock) VALUES ('A', 1), ('B', 2)",
        missing=DELETING,
    )
    upload = host.run("sku,action\nA,D\nB,D\n", **FLAGS)
    create(host, "DELETE FROM orders WHERE id = 2", "INSERT INTO orders (name) VALUES ('Other')")
    assert "replaced by another record" in listed(host, host.undo(upload))["B"]
    assert skus(host) == "A"
