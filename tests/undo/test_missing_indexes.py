"""A foreign key with no index makes undo slow, so `upgrade` and the Undo page give the statement to run."""

import html

import sqlalchemy as sa

from importer import Lookup, Resource
from importer.undo import missing_indexes
from importer.undo.preview import preview
from tests.support.real_tables import ITEMS, create, mount, only_on

NOTES = (
    "CREATE TABLE notes (id $id, item_id INTEGER, kind INTEGER, FOREIGN KEY (item_id) REFERENCES items (id))"
)
PAIRED = (
    "CREATE TABLE items (id $id, sku VARCHAR(20) UNIQUE, name VARCHAR(40), stock INTEGER, "
    "UNIQUE (name, stock), UNIQUE (stock, id))"
)
ORDERS = (
    "CREATE TABLE shops (id $id, name VARCHAR(9) UNIQUE)",
    "CREATE TABLE tags (id $id, name VARCHAR(9) UNIQUE)",
    "CREATE TABLE units (id $id, name VARCHAR(9) UNIQUE)",
    "CREATE TABLE orders (id $id, number VARCHAR(9) UNIQUE, shop_id INTEGER REFERENCES shops (id))",
    "CREATE TABLE lines (id $id, sku VARCHAR(9) UNIQUE, order_id INTEGER REFERENCES orders (id), "
    "unit_id INTEGER REFERENCES units (id))",
    "CREATE TABLE line_tags (line_id INTEGER REFERENCES lines (id), tag_id INTEGER REFERENCES tags (id), "
    "PRIMARY KEY (line_id, tag_id))",
)
unindexed_by_default = only_on("sqlite", "postgresql")


def advice(host):
    """Run `flask importer upgrade`, and give the statements that it prints."""
    host.db.session.rollback()
    result = host.app.test_cli_runner().invoke(args=["importer", "upgrade"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [line.strip() for line in result.output.splitlines() if "CREATE INDEX" in line]


def indexed(statements):
    return sorted(statement.partition(" ON ")[2].removeprefix("public.") for statement in statements)


def mount_orders(host):
    create(host, *ORDERS)
    fields = [
        "sku",
        Lookup("order", by="number", create=True, fields=[Lookup("shop", by="name", create=True)]),
        Lookup("unit", by="name"),
        Lookup("tags", by="name", through="line_tags", separator=";", create=True),
    ]
    return host.mount(Resource("lines", table="lines", key=["sku"], fields=fields))


@unindexed_by_default
def test_upgrade_prints_a_statement_that_cures_the_fault_whatever_the_names(host):
    odd = 'CREATE TABLE "Odd ""50%"" notes" ("order" INTEGER REFERENCES items (id))'
    [statement] = advice(mount(host, ITEMS, odd))
    assert statement.endswith('"Odd ""50%"" notes" ("order");')
    create(host, statement)
    assert advice(host) == []


@only_on("mysql")
def test_mysql_needs_no_advice(host):
    assert advice(mount(host, ITEMS, NOTES)) == []


@only_on("sqlite")
def test_sqlite_needs_no_advice_when_it_checks_no_foreign_keys(host):
    sa.event.listen(host.db.engine, "connect", lambda driver, _: driver.execute("PRAGMA foreign_keys=OFF"))
    assert advice(mount(host, ITEMS, NOTES)) == []


@only_on("sqlite")
def test_upgrade_survives_a_foreign_key_into_a_table_with_no_primary_key(host):
    keyless = ITEMS.replace("id $id, ", "")
    assert advice(mount(host, keyless, "CREATE TABLE notes (item INTEGER REFERENCES items)")) == []


@unindexed_by_default
def test_an_index_counts_only_if_the_check_can_use_it(host):
    mount(host, ITEMS, NOTES)
    for useless in (
        "(kind, item_id)",
        "((item_id + 1))",
        "(item_id) WHERE kind IS NOT NULL",
        "(item_id) WHERE item_id IS NOT NULL AND kind = 1",
    ):
        create(host, f"CREATE INDEX ix_notes_item_id ON notes {useless}")
        [statement] = advice(host)
        create(host, statement)
        assert advice(host) == []
        create(host, "DROP TABLE notes", NOTES)
    for useful in ("(item_id, kind)", "(item_id DESC)", "(item_id) WHERE item_id IS NOT NULL"):
        create(host, f"CREATE INDEX useful ON notes {useful}")
        assert advice(host) == [], useful
        create(host, "DROP INDEX useful")


@unindexed_by_default
def test_a_foreign_key_that_is_the_primary_key_has_its_index(host):
    assert advice(mount(host, ITEMS, "CREATE TABLE extras (id INTEGER PRIMARY KEY REFERENCES items)")) == []


@unindexed_by_default
def test_a_composite_key_needs_all_its_columns_in_any_order(host):
    pairs = "CREATE TABLE pairs (a VARCHAR(40), b INTEGER, FOREIGN KEY (a, b) REFERENCES items (name, stock))"
    mount(host, PAIRED, pairs, "CREATE INDEX half ON pairs (a)")
    assert indexed(advice(host)) == ["pairs (a, b);"]
    create(host, "CREATE INDEX whole ON pairs (b, a) WHERE a IS NOT NULL AND b IS NOT NULL")
    assert advice(host) == []


@unindexed_by_default
def test_part_of_a_composite_key_is_enough_if_it_identifies_the_record(host):
    pairs = "CREATE TABLE pairs (a INTEGER, b INTEGER, FOREIGN KEY (a, b) REFERENCES items (stock, id))"
    assert advice(mount(host, PAIRED, pairs, "CREATE INDEX by_id ON pairs (b)")) == []


@only_on("sqlite")
def test_on_sqlite_the_index_needs_the_referred_collation(host):
    items = ITEMS.replace("NOT NULL", "COLLATE NOCASE")
    mount(
        host, items, "CREATE TABLE notes (sku TEXT REFERENCES items (sku))", "CREATE INDEX i ON notes (sku)"
    )
    [statement] = advice(host)
    create(host, statement)
    plan = host.sql("EXPLAIN QUERY PLAN DELETE FROM items WHERE id = 1")
    assert any("INDEX ix_notes_sku" in step[-1] for step in plan)
    assert advice(host) == []


@only_on("postgresql")
def test_an_invalid_index_or_one_in_another_collation_does_not_count(host):
    mount(host, ITEMS, "CREATE TABLE notes (sku VARCHAR(20) REFERENCES items (sku))")
    create(
        host,
        'CREATE INDEX ON notes (sku COLLATE "POSIX")',
        "CREATE INDEX failed ON notes (sku)",
        "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'failed'::regclass",
    )
    assert advice(host) == ["CREATE INDEX ON public.notes (sku);"]


@only_on("postgresql")
def test_a_partitioned_table_in_another_schema_needs_the_index_on_every_partition(host):
    create(
        host,
        'CREATE SCHEMA "Stock"; CREATE SCHEMA audit',
        ITEMS.replace("items", '"Stock".items'),
        'CREATE TABLE audit.log (item_id INTEGER REFERENCES "Stock".items, kind INT) '
        "PARTITION BY LIST (kind)",
        "CREATE TABLE audit.first PARTITION OF audit.log FOR VALUES IN (1)",
        "CREATE TABLE audit.second PARTITION OF audit.log FOR VALUES IN (2)",
        "CREATE INDEX ON audit.first (item_id)",
    )
    host.mount(Resource("items", table="Stock.items", key=["sku"], fields=["sku"]))
    assert advice(host) == ["CREATE INDEX ON audit.log (item_id);"]
    create(host, "CREATE INDEX ON audit.second (item_id)")
    assert advice(host) == []


@unindexed_by_default
def test_upgrade_covers_parents_and_lookups_that_create_but_not_those_that_only_read(host):
    assert indexed(advice(mount_orders(host))) == [
        "line_tags (tag_id);",
        "lines (order_id);",
        "orders (shop_id);",
    ]


@unindexed_by_default
def test_upgrade_passes_over_missing_tables_and_resources_that_create_nothing(host):
    create(host, ITEMS, NOTES)
    updating = Resource("items", table="items", key=["sku"], fields=["sku", "name"], modes=["update"])
    assert advice(host.mount(updating, Resource("later", table="later", fields=["sku"]))) == []


@unindexed_by_default
def test_upgrade_checks_the_table_of_a_resource_whose_fields_depend_on_the_actor(host):
    create(host, ITEMS, NOTES)
    host.mount(Resource("items", table="items", key=["sku"], fields=lambda context: ["sku"]))
    assert indexed(advice(host)) == ["notes (item_id);"]


@unindexed_by_default
def test_the_undo_page_warns_only_of_an_undo_that_is_large_enough(host, monkeypatch):
    monkeypatch.setattr(missing_indexes, "ROWS_WORTH_A_WARNING", 10_000)
    mount(host, ITEMS.replace("stock INTEGER", "stock INTEGER, part_of INTEGER REFERENCES items (id)"))
    small = host.run("sku\nA\nB\n")
    large = host.run("sku\n" + "".join(f"S{number}\n" for number in range(200)))

    def page(upload):
        return html.unescape(host.client().get(f"/imports/uploads/{upload.id}/undo").text)

    assert "Undo this import?" in page(small)
    assert "may be slow" not in page(small)
    [statement] = advice(host)
    assert statement in page(large)
    create(host, statement)
    assert "may be slow" not in page(large)


@unindexed_by_default
def test_the_preview_counts_the_records_that_parents_and_lookups_created(host, monkeypatch):
    monkeypatch.setattr(missing_indexes, "ROWS_WORTH_A_WARNING", 1)
    first = mount_orders(host).run("sku,order,order.shop,tags\nA,1,East,red\n")
    assert indexed(preview(host.services, first).index_statements) == indexed(advice(host))
    second = host.run("sku,order,order.shop,tags\nB,2,East,red\n")
    assert indexed(preview(host.services, second).index_statements) == ["lines (order_id);"]
