"""No statement, link, suggestion or export leaves the scope."""

import re

import pytest
import sqlalchemy as sa

from importer import Lookup, Resource
from importer.review.export import Listing
from tests.support.feeds import command
from tests.support.real_tables import BY_TENANT, EAST, create, kept, mount, reasons, reflected, taken_back

NO_PRIMARY_KEY = (
    "CREATE TABLE items (tenant VARCHAR(9) NOT NULL, sku VARCHAR(20) NOT NULL, name VARCHAR(40),"
    " stock INTEGER, UNIQUE (tenant, sku))",
    "INSERT INTO items VALUES ('east', 'A', 'Anvil', 1), ('west', 'A', 'Anvil', 1), ('west', 'B', 'Bolt', 2)",
)
STOCKS = "SELECT tenant, sku, stock FROM items ORDER BY 1, 2"
SHELVED = (
    "CREATE TABLE shelves (id $id, tenant VARCHAR(9), name VARCHAR(20))",
    "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(20) UNIQUE, shelf_id INTEGER,"
    " FOREIGN KEY (shelf_id) REFERENCES shelves (id))",
    "INSERT INTO shelves VALUES (1, 'east', 'Top'), (2, 'west', 'Top'),"
    " (3, 'west', 'Secret'), (4, NULL, 'All')",
)
FILTERS = {
    "in": lambda c: c.tenant.in_(["east", "north"]),
    "function": lambda c: lambda context: c.tenant.in_([context.tenant]),
    "or": lambda c: lambda context: (c.tenant == context.tenant) | (c.tenant == "north"),
    "and": lambda c: sa.and_(c.tenant.like("ea%"), c.id > 0),
    "by name": lambda c: sa.column("tenant").in_(["east"]),
}


@pytest.mark.parametrize(
    "scope",
    [{"scope": BY_TENANT}, {"filter": FILTERS["in"], "defaults": {"tenant": "east"}}],
    ids=["values", "filter"],
)
def test_tenants_share_a_table_with_no_primary_key(host, scope):
    mount(host, *NO_PRIMARY_KEY, **scope)
    before = host.sql(STOCKS)
    upload = host.run("sku,name,stock\nA,Anvil,9\nB,Bolt,2\n", mode="upsert", actor=EAST)
    assert host.sql(STOCKS) == [("east", "A", 9), ("east", "B", 2), *before[1:]]
    assert taken_back(host.undo(upload)) == (1, 1, 0)
    assert host.sql(STOCKS) == before


def test_every_statement_on_the_table_names_the_scope(host):
    mount(host, *NO_PRIMARY_KEY, scope=BY_TENANT)
    statements = []
    sa.event.listen(host.db.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    host.undo(host.run("sku,stock\nA,9\nB,2\n", mode="upsert", actor=EAST))
    list(Listing(host.services, "items", EAST, {}).as_csv())
    # One that can give no row only asks how the column compares.
    on_items = [
        each for each in statements if re.search(r"(FROM|UPDATE) items\b(?!\s+WHERE (0 = 1|false))", each)
    ]
    assert {each.split()[0] for each in on_items} == {"SELECT", "UPDATE", "DELETE"}
    assert [each for each in on_items if "items.tenant = " not in each] == []


@pytest.mark.parametrize("name", FILTERS)
def test_a_lookup_inherits_a_filter(host, bulk, name):
    fields = ["sku", Lookup("shelf", by="name")]
    mount(host, *SHELVED, bulk=bulk, fields=fields, filter=FILTERS[name], defaults={"tenant": "east"})
    upload = host.run("sku,shelf\nA,Top\nB,Secret\nC,Secrt\n", actor=EAST)
    assert host.sql("SELECT sku, shelf_id FROM items") == [("A", 1)]
    assert reasons(host, upload) == {
        3: "There is no shelf 'Secret'. Check the spelling, or create it first.",
        4: "There is no shelf 'Secrt'. Check the spelling, or create it first.",
    }


def test_a_filter_on_the_foreign_key_holds_for_its_lookup(host):
    mount(host, *SHELVED, fields=["sku", Lookup("shelf", by="name")], filter=lambda c: c.shelf_id.in_([1]))
    assert list(reasons(host, host.run("sku,shelf\nA,Top\nB,Secret\n"))) == [3]


@pytest.mark.parametrize(
    ("scope", "own", "warns"),
    [
        (lambda c: c.region.in_(["east"]), None, True),
        (lambda c: sa.text("region = 'east'"), None, True),
        (lambda c: c.id > 5, None, True),
        (lambda c: c.region.in_(["east"]), {}, False),
        (lambda c: {"region": "east"}, None, False),
    ],
)
def test_a_fixed_filter_that_cannot_be_inherited_is_warned_of_by_check(sqlite_host, scope, own, warns):
    tables = [SHELVED[0], SHELVED[1].replace("tenant", "region"), SHELVED[2]]
    mount(sqlite_host, *tables, fields=["sku", Lookup("shelf", by="name", scope=own)], filter=scope)
    assert ("Give the lookup a scope of its own" in command(sqlite_host, "check").output) == warns
    sqlite_host.sql("INSERT INTO items (id, region, sku) VALUES (6, 'east', 'A')")
    assert sqlite_host.run("sku,shelf\nA,Secret\n", mode="update", actor=EAST).updated == 1


def test_a_plain_foreign_key_cannot_name_another_tenants_record(host):
    mount(host, *SHELVED, fields=["sku", "shelf_id"], scope=BY_TENANT)
    assert list(reasons(host, host.run("sku,shelf_id\nA,1\nB,3\nC,4\n", actor=EAST))) == [3]


def test_neither_an_export_nor_a_difference_names_a_hidden_record(host):
    mount(host, *SHELVED, fields=["sku", Lookup("shelf", by="name")], scope=BY_TENANT)
    host.sql("INSERT INTO items (tenant, sku, shelf_id) VALUES ('east', 'A', 3), ('west', 'B', 3)")
    assert [texts for _, texts in Listing(host.services, "items", EAST, {}).page(0, 9)] == [("A", "")]
    upload = host.stage("sku,shelf\nA,Top\n", mode="update", actor=EAST)
    assert host.rows(upload)[2].changes == {"shelf": ("", "Top")}


def test_links_to_hidden_records_are_neither_shown_nor_dropped(host):
    through = (
        "CREATE TABLE shelved (item_id INTEGER, shelf_id INTEGER,"
        " FOREIGN KEY (shelf_id) REFERENCES shelves (id),"
        " FOREIGN KEY (item_id) REFERENCES items (id) ON DELETE CASCADE)"
    )
    create(host, *SHELVED, through)
    shelves = Lookup("shelves", by="name", through=reflected(host, "shelved"), separator=",")
    resource = Resource(
        "items",
        table=reflected(host, "items"),
        key=["sku"],
        fields=["sku", shelves],
        modes=["upsert"],
        scope=BY_TENANT,
    )
    first = host.mount(resource).run("sku,shelves\nA,\n", actor=EAST)
    host.sql("INSERT INTO shelved SELECT id, 3 FROM items")
    second = host.run("sku,shelves\nA,Top\n", actor=EAST)
    assert [texts for _, texts in Listing(host.services, "items", EAST, {}).page(0, 9)] == [("A", "Top")]
    assert host.sql("SELECT shelf_id FROM shelved ORDER BY 1") == [(1,), (3,)]
    host.undo(second)
    assert kept(host, host.undo(first)) == {2: "A record in shelved now refers to it."}
    assert host.sql("SELECT shelf_id FROM shelved") == [(3,)]
