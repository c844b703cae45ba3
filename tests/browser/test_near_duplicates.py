"""An admin settles a supplier's near-duplicates and a price that jumps."""

from tests.support.commands import run_sql

TABLE = (
    "CREATE TABLE products (id INTEGER PRIMARY KEY, sku VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(60), "
    "price NUMERIC(8, 2), page VARCHAR(200))"
)
STORED = "INSERT INTO products (sku, name, price) VALUES ('A1', 'Acme Anvil', 90), ('B1', 'Brass bolt', 14.5)"
RESOURCES = """
[products]
key = ["sku"]
fields = ["sku", "name", "price", "page"]
modes = ["upsert"]
similar = ["name"]
field.price = { max_change = 0.3 }
field.page = { type = "url" }
"""
FILE = """sku,name,price,page
X7,"Anvil, ACME",95,https://example.org/anvil
B1,Brass bolt,1450,
C1,Copper kettle,30,
C2,Copper <b>ketle,31,
C3,Copper kettles,32,
"""


def test_pairs_are_settled_side_by_side_and_remembered(start, tmp_path):
    run_sql(f"sqlite:///{tmp_path / 'test.sqlite3'}", TABLE, STORED)
    (tmp_path / "resources.toml").write_text(RESOURCES)
    admin = start(IMPORTER_RESOURCES=str(tmp_path / "resources.toml"))
    admin.upload("products", FILE)
    admin.expect_text("Acme Anvil", "#pair-2")
    admin.expect_text("The change from 14.50 to 1450.00 is more than 30%")
    admin.look("near-duplicates")

    admin.page.check("#remember-2")
    admin.press("Same record", admin.page.locator("#pair-2"))
    admin.expect_text("Decided 1", "#near-duplicates")
    admin.press("Same record", admin.page.locator("#pair-6"))
    admin.expect_text("None is left to decide")
    admin.follow("Decided 2")
    admin.expect_text("For later files too", "#pair-2")
    admin.look("near-duplicates-decided")
    admin.press("Take it back", admin.page.locator("#pair-6"))
    admin.follow("To decide 1")
    admin.press("New record")
    admin.expect_text("None is left to decide")
    admin.press("Keep as it is")
    admin.press("Create 3 and update 2 products")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT name, price FROM products WHERE id < 3") == [
        ("Anvil, ACME", 95),
        ("Brass bolt", 1450),
    ]

    admin.upload("products", FILE.replace(",95,", ",99,"))
    admin.press("Update 1 product")
    admin.expect_heading("Import finished")
