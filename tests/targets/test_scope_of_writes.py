"""A scope holds for what is written: Review flags a row that would leave it, and the import checks again."""

import pytest
import sqlalchemy as sa

from importer import Lookup, Missing, Resource
from tests.support.orders import problems
from tests.support.real_tables import EAST, mount, only_on, reasons, trigger

OUTSIDE = "This row would be outside the records that you may import."
ITEMS = (
    "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9) NOT NULL UNIQUE, stock INTEGER DEFAULT 1)",
    "INSERT INTO items (tenant, sku) VALUES ('east', 'A')",
)
FIELDS = ["sku", "tenant", "stock"]
TENANTS = "SELECT sku, tenant FROM items ORDER BY sku"
SCOPES = {
    "filter": lambda c: lambda context: c.tenant == context.tenant,
    "column by name": lambda c: lambda context: sa.column("tenant").in_([context.tenant]),
    "text": lambda c: lambda context: sa.text("tenant = :own").bindparams(own=context.tenant),
}


def flagged(host, upload):
    return [number for number, codes in problems(host, upload).items() if "outside_scope" in codes]


@pytest.mark.parametrize("scope", SCOPES)
def test_a_row_cannot_move_a_record_to_another_tenant_or_to_none(host, scope):
    mount(host, *ITEMS, fields=FIELDS, filter=SCOPES[scope])
    upload = host.stage("sku,tenant\nA,west\nB,west\nC,\nD,east\n", mode="upsert", actor=EAST)
    assert flagged(host, upload) == [2, 3, 4]
    assert host.rows(upload)[2].problems[0].message == f"{OUTSIDE} Check Tenant."
    host.accept(upload)
    assert host.sql(TENANTS) == [("A", "east"), ("D", "east")]


def test_a_row_that_names_another_tenant_is_not_stamped_over(host):
    mount(host, *ITEMS, fields=FIELDS, scope=lambda context: {"tenant": context.tenant})
    upload = host.stage("sku,tenant\nA,west\nB,west\nC,\nD,east\n", mode="upsert", actor=EAST)
    assert flagged(host, upload) == [2, 3]
    host.accept(upload)
    assert host.sql(TENANTS) == [("A", "east"), ("C", "east"), ("D", "east")]


def test_a_filter_sees_stored_values_and_defaults(host, bulk):
    mount(host, *ITEMS, bulk=bulk, fields=FIELDS, filter=lambda c: c.stock > 0)
    upload = host.stage("sku,tenant,stock\nA,north,\nB,,\nC,,0\n", mode="upsert")
    assert flagged(host, upload) == [4]
    done = host.accept(upload)
    assert (done.updated, done.created) == (1, 1)


@pytest.mark.parametrize("primary_key", [True, False])
def test_the_import_checks_again(host, primary_key):
    host_tables = [
        "CREATE TABLE members (tenant VARCHAR(9))",
        "INSERT INTO members VALUES ('east'), ('north')",
        ITEMS[0] if primary_key else ITEMS[0].replace("id $id, ", ""),
    ]
    members = sa.select(sa.table("members", sa.column("tenant")).c.tenant)
    keyless = {} if primary_key else {"key": [], "modes": ["create"]}
    mount(host, *host_tables, fields=FIELDS, filter=lambda c: c.tenant.in_(members), **keyless)
    upload = host.stage("sku,tenant\nA,east\nB,north\nC,west\nD,east\n")
    assert flagged(host, upload) == [4]
    host.sql("DELETE FROM members WHERE tenant = 'north'")
    assert reasons(host, host.accept(upload))[3] == OUTSIDE
    assert host.sql(TENANTS) == [("A", "east"), ("D", "east")]


@only_on("postgresql")
def test_what_a_trigger_writes_counts(host, bulk):
    move = trigger("INSERT OR UPDATE", "IF NEW.stock = 9 THEN NEW.tenant := 'west'; END IF;")
    mount(host, *ITEMS, move, bulk=bulk, fields=FIELDS, filter=SCOPES["filter"])
    upload = host.run("sku,tenant,stock\nA,east,9\nB,east,9\nC,east,1\n", mode="upsert", actor=EAST)
    assert list(reasons(host, upload)) == [2, 3]
    assert host.sql(TENANTS) == [("A", "east"), ("C", "east")]


def test_what_a_models_event_writes_counts(sqlite_host):
    class Item(sqlite_host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        sku = sa.Column(sa.String(9), unique=True)
        tenant = sa.Column(sa.String(9))

    @sa.event.listens_for(Item, "before_insert")
    def move(mapper, connection, item):
        item.tenant = "west" if item.sku == "B" else item.tenant

    scope = {"tenant": lambda context: context.tenant}
    host = sqlite_host.mount(Resource("items", model=Item, key=["sku"], fields=["sku"], scope=scope))
    assert reasons(host, host.run("sku\nA\nB\n", actor=EAST)) == {3: OUTSIDE}
    assert host.sql("SELECT sku, tenant FROM item") == [("A", "east")]


def test_a_lookup_creates_no_record_outside_its_own_scope(host):
    tables = (
        "CREATE TABLE shelves (id $id, name VARCHAR(9))",
        "CREATE TABLE items (id $id, sku VARCHAR(9), shelf_id INTEGER,"
        " FOREIGN KEY (shelf_id) REFERENCES shelves (id))",
    )
    shelf = Lookup("shelf", by="name", create=True, scope=sa.column("name").like("T%"))
    mount(host, *tables, fields=["sku", shelf])
    upload = host.stage("sku,shelf\nA,Top\nB,Low\n")
    assert flagged(host, upload) == [3]
    host.accept(upload)
    assert host.sql("SELECT name FROM shelves") == [("Top",)]


def test_a_sync_may_retire_a_record_out_of_a_filter(host):
    missing = Missing(set={"stock": 0}, max_share=1)
    mount(host, *ITEMS, fields=["sku"], filter=lambda c: c.stock > 0, missing=missing)
    upload = host.run("sku\nB\n", sync=True)
    stocks = "SELECT sku, stock FROM items ORDER BY sku"
    assert host.sql(stocks) == [("A", 0), ("B", 1)]
    host.undo(upload)
    assert host.sql(stocks) == [("A", 1)]


@pytest.mark.parametrize("way", ["has", "in", "inherited"])
def test_a_filter_in_the_orms_words(host, way):
    class Shelf(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        owner = sa.Column(sa.String(9))

    class Item(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        kind = sa.Column(sa.String(9))
        shelf_id = sa.Column(sa.ForeignKey("shelf.id"))
        shelf = host.db.relationship(Shelf)
        __mapper_args__ = {"polymorphic_on": kind, "polymorphic_identity": "item"}  # noqa: RUF012

    class Tool(Item):
        id = sa.Column(sa.ForeignKey("item.id"), primary_key=True)
        size = sa.Column(sa.Integer)
        __mapper_args__ = {"polymorphic_identity": "tool"}  # noqa: RUF012

    scope = {
        "has": Tool.shelf.has(owner="east"),
        "in": Tool.shelf_id.in_(sa.select(Shelf.id).where(Shelf.owner == "east")),
        "inherited": Tool.shelf_id < Tool.size,
    }[way]
    host.mount(Resource("tools", model=Tool, fields=["size", "shelf_id"], scope=scope))
    host.sql("INSERT INTO shelf VALUES (1, 'east'), (2, 'west')")
    upload = host.stage("size,shelf_id\n2,1\n2,2\n2,\n")
    assert [row.verdict for row in host.rows(upload).values()] == ["valid", "invalid", "invalid"]
    host.accept(upload)
    assert host.sql("SELECT shelf_id FROM item") == [(1,)]
