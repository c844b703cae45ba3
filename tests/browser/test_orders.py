"""A shop's order export, from its problems to its undo."""

from playwright.sync_api import expect

from importer.standalone.samples.resources import ORDERS

STORED = (
    "SELECT number, customer, sku, quantity FROM sample_orders "
    "LEFT JOIN sample_order_lines ON order_id = sample_orders.id ORDER BY number, sku"
)


def test_a_bad_line_and_a_disagreement_are_mended_and_the_orders_imported_and_undone(admin):
    admin.upload("orders", ORDERS, "orders.csv")
    expect(admin.page.locator("#accept")).to_have_text("Import 2 orders with 4 lines")
    admin.expect_text("The order '1002' has a problem in row 5.", "#rows")
    admin.expect_text("differs from row 6 of the order '1003'.", "#rows")
    admin.look("orders-review")

    admin.type_in("5-4", "2\n")
    expect(admin.page.locator("#accept")).to_have_text("Import 3 orders with 6 lines")
    admin.type_in("7-1", "Lakeside School\n")
    expect(admin.page.locator("#accept")).to_have_text("Import 4 orders with 8 lines")
    assert admin.sql(STORED) == []
    admin.page.click("#accept")
    admin.expect_heading("Import finished")
    admin.expect_text("4 created, 0 updated", "#parents")
    admin.look("orders-result")
    kitchens, garden, school = "North Kitchens", "Harbor Garden Club", "Lakeside School"
    assert admin.sql(STORED) == [
        *[
            ("1001", kitchens, "KIT-001", 2),
            ("1001", kitchens, "KIT-002", 1),
            ("1001", kitchens, "OFF-001", 1),
        ],
        *[("1002", garden, "GAR-001", 6), ("1002", garden, "GAR-002", 2)],
        *[
            ("1003", school, "BOO-001", 3),
            ("1003", school, "OFF-002", 120),
            ("1004", "Corner Toys", "TOY-001", 10),
        ],
    ]
    assert admin.download("All rows with their ids (CSV)").count(b",created,") == 8

    first = admin.page.url
    admin.upload("orders", "order,customer,sku,quantity\n1004,Corner Shop,TOY-002,1\n", mode="upsert")
    admin.expect_text("Corner Toys", "#rows del")
    admin.look("orders-upsert")

    admin.page.goto(first)
    admin.follow("Undo…")
    admin.expect_text("4 will be deleted", "#parents")
    admin.look("orders-undo")
    admin.press("Undo the import")
    admin.expect_heading("Import undone")
    admin.expect_text("4 deleted, 0 restored, 0 kept", "#parents")
    assert admin.sql(STORED) == []
