import re

from playwright.sync_api import expect

PRODUCTS = """SELECT sku, p.name, price, c.name FROM sample_products p
    LEFT JOIN sample_categories c ON c.id = category_id ORDER BY 1"""


def test_300_bad_rows_are_mended_upserted_and_undone(admin):
    page = admin.page
    stored = ", ".join(f"('S{n:03}', 'Item {n}', 5, 1, true, 1)" for n in range(200))
    admin.sql(f"INSERT INTO sample_products (sku, name, price, stock, active, category_id) VALUES {stored}")
    before = admin.sql(PRODUCTS)
    rows = [[f"S{n:03}", f"Item {n}", "5", "Books"] for n in range(10, 410)]
    for row in rows[:180]:
        row[3] = "Ofice"
    for row in rows[181:300]:
        row[2] = "ask"
    rows[180][2] = "7,5,0"
    admin.upload(
        "products",
        "".join(";".join(row) + "\n" for row in [["sku", "name", "price", "category"], *rows]),
        mode="upsert",
    )
    admin.expect_text("300 invalid")
    expect(page.locator(".groups p a")).to_have_text(["180 rows", "119 rows", "1 row"])
    admin.follow("119 rows")
    expect(page.locator("#rows tbody th").first).to_have_text("183")
    admin.look("review-group")

    expect(page.get_by_label("Replacement").first).to_have_value("Office")
    admin.press("Replace", page.locator(".groups li", has_text="Ofice"))
    admin.expect_text("120 invalid")
    admin.press("Clear", page.locator(".groups li", has_text="'ask'"))
    admin.expect_text("119 rows changed")
    admin.follow("7,5,0")
    page.fill("#cell-text", "7.50")
    admin.press("Save")
    admin.expect_text("Row 182 is now valid")
    admin.expect_text("The file has “7,5,0”", "#line-182")
    admin.expect_text("Price changes on 1 product. Category changes on 180 products.", "#changes")
    admin.expect_text("10 existing products are not in this file")

    admin.follow("Valid 400")
    admin.follow("To update 181")
    expect(page.get_by_role("link", name="To update 181")).to_have_attribute("aria-current", re.compile("."))
    admin.follow("Last")
    expect(page.locator("#rows tbody th").last).to_have_text("182")
    expect(page.locator("#rows del").last).to_have_text("was 5.00")
    expect(page.locator("#rows ins").last).to_have_text("becomes 7.50")
    expect(page.locator("#rows del").first).to_have_text("was Books")
    expect(page.locator("#rows ins").first).to_have_text("becomes Office")
    page.locator("#options summary").click()
    admin.look("review-changes")
    assert admin.sql(PRODUCTS) == before

    admin.press("Create 210 and update 181 products")
    admin.expect_text("210 created, 181 updated, 9 unchanged")
    assert admin.sql(PRODUCTS) == [
        (
            f"S{n:03}",
            f"Item {n}",
            7.5 if n == 190 else None if 200 <= n < 310 else 5,
            "Office" if 10 <= n < 190 else "Books",
        )
        for n in range(410)
    ]

    admin.sql("UPDATE sample_products SET name = 'Renamed' WHERE sku = 'S409'")
    admin.follow("Undo…")
    expect(page.locator(".plan strong")).to_have_text(["209", "181", "1"])
    admin.look("undo")
    admin.press("Undo the import")
    admin.expect_heading("Import undone")
    admin.expect_text("Edited since the import: Name.", "#rows")
    admin.look("undone")
    assert admin.sql(PRODUCTS) == [*before, ("S409", "Renamed", 5, "Books")]


def test_accept_is_refused_when_another_admin_has_changed_the_upload(admin, invite):
    admin.upload("users", "email,name\nana@example.com,Ana\nbo@example.com,Bo\n")
    admin.expect_heading("Review 2 rows")
    other = invite(admin)
    other.slow_down()
    other.press("Leave out row 2")
    other.expect_text("Import 1 user", "#accept")
    admin.press("Import 2 users")
    admin.read_changes("Left rows out. Row 2")
    admin.press("Import 1 user")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT name FROM sample_users") == [("Bo",)]
