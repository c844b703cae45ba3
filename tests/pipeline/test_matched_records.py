"""The import finds a matched record by its id. Whatever happened to it since Review must still be noticed."""

import pytest

from importer import Text
from tests.support.host import counts
from tests.support.real_tables import BY_TENANT, EAST, mount, only_on, reasons, taken_back

ITEMS = (
    "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9), "
    "stock INTEGER, due DATE, price NUMERIC(6, 2))"
)
FIELDS = ["sku", "name", "stock", "due", "price"]
FILE = "sku,name,stock,due,price\nA,Anvil,{stock},2020-01-02,1.50\nB,Bolt,1,,\n"
REPLACED = [
    "DELETE FROM items WHERE sku = 'A'",
    "INSERT INTO items (id, tenant, sku, stock) VALUES (1, 'east', 'Z', 1)",
]


@pytest.mark.parametrize("stock", [1, 2], ids=["unchanged", "changed"])
@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (["UPDATE items SET stock = 7 WHERE sku = 'A'"], "edited by someone else"),
        (["UPDATE items SET sku = 'Z' WHERE sku = 'A'"], "given another key"),
        (["UPDATE items SET tenant = 'west' WHERE sku = 'A'"], "was deleted"),
        (REPLACED, "was deleted"),
    ],
    ids=["edited", "renamed", "moved", "replaced"],
)
def test_a_record_that_changed_since_review_fails_its_row(host, stock, meanwhile, reason):
    mount(host, ITEMS, fields=FIELDS, scope=BY_TENANT).run(FILE.format(stock=1), actor=EAST)
    upload = host.stage(FILE.format(stock=stock), mode="upsert", actor=EAST)
    for statement in meanwhile:
        host.sql(statement)
    before = host.sql("SELECT * FROM items ORDER BY id")
    upload = host.accept(upload)
    assert (upload.failed, upload.unchanged) == (1, 1)
    assert reason in reasons(host, upload)[2]
    assert host.sql("SELECT * FROM items ORDER BY id") == before


def test_the_cells_of_an_unchanged_row_are_not_converted_again(host):
    parsed = []

    class Noting(Text):
        def parse(self, text):
            parsed.append(text)
            return text

    mount(host, ITEMS, fields=["sku", Noting("name"), *FIELDS[2:]]).run(FILE.format(stock=1))
    upload = host.stage(FILE.format(stock=1).replace("Bolt", "Brad"), mode="upsert")
    parsed.clear()
    assert counts(host.accept(upload)) == {"total": 2, "valid": 2, "unchanged": 1, "updated": 1}
    assert parsed == ["Brad"]


def test_a_record_that_arrives_after_the_review_of_an_empty_table_is_not_doubled(host):
    upload = mount(host, ITEMS, fields=FIELDS).stage(FILE.format(stock=1))
    host.sql("INSERT INTO items (sku) VALUES (' A')")
    upload = host.accept(upload)
    assert (upload.created, upload.skipped) == (1, 1)


@only_on("sqlite")
@pytest.mark.parametrize("odd", ["0.1234567890123456789", "x'00ff'", "'n/a'"])
def test_an_update_beside_a_value_of_the_wrong_type_can_be_undone(host, odd):
    mount(host, ITEMS).sql(f"INSERT INTO items (sku, name, stock) VALUES ('A', 'Anvil', {odd})")
    before = host.sql("SELECT * FROM items")
    upload = host.run("sku,name,stock\nA,Axe,\n", mode="upsert")
    assert (upload.updated, taken_back(host.undo(upload))) == (1, (0, 1, 0))
    assert host.sql("SELECT * FROM items") == before
