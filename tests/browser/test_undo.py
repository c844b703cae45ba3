"""Undo, from its preview to the Back button."""

from playwright.sync_api import expect

HEADER = "sku,name,price,category\n"


def import_products(admin, rows, mode):
    admin.upload("products", HEADER + rows, mode=mode)
    admin.page.click("#accept")
    admin.expect_heading("Import finished")


def test_undo_names_its_records_and_afterwards_nothing_passes_for_created(admin, invite):
    page = admin.page
    import_products(admin, "A1,Atlas,5,Books\n", "create")
    import_products(admin, "A1,Atlas,6,Books\nB2,Biro,1,Office\nC3,<b>Clip</b>,2,Office\n", "upsert")
    created_colour = page.locator("#tab-created strong").evaluate("count => getComputedStyle(count).color")
    admin.sql("UPDATE sample_products SET price = 9 WHERE sku = 'C3'")
    admin.sql("UPDATE sample_products SET name = 'World atlas' WHERE sku = 'A1'")
    admin.follow("Undo…")
    admin.expect_text("Edited since the import: Name.", "#to-be-edited")
    admin.expect_text("C3<b>Clip</b>", "#to-be-kept")
    admin.expect_text("Edited since the import: Price.", "#to-be-kept")
    admin.expect_text("B2Biro", "#to-be-deleted")
    admin.expect_text("A1Atlas", "#to-be-restored")
    admin.look("undo-named")
    page.set_viewport_size({"width": 390, "height": 900})
    reason = page.locator("#to-be-kept td", has_text="Edited since").bounding_box()
    assert reason["x"] + reason["width"] <= 390
    page.set_viewport_size({"width": 1280, "height": 900})

    admin.slow_down()
    admin.press("Undo the import")
    admin.expect_heading("Import undone")

    admin.follow("3 in all")
    expect(page.locator("#rows .badge")).to_have_text(["Restored by undo", "Deleted by undo", "Kept"])
    expect(page.locator("#tab-created")).to_have_text("2 had been created")
    expect(page.locator("#tab-created strong")).not_to_have_css("color", created_colour)
    admin.look("undone-named")

    admin.sql("UPDATE sample_products SET price = 2 WHERE sku = 'C3'")
    admin.follow("Undo what was kept…")
    admin.expect_text("C3<b>Clip</b>", "#to-be-deleted")
    admin.look("undo-again")
    other = invite(admin)
    admin.press("Undo again")
    admin.expect_text("2 deleted, 1 restored, 0 kept")
    other.press("Undo again")
    other.expect_text("The import has been undone. ana@example.com asked for the undo.", "#refusal")
    with page.expect_response(lambda response: response.url.endswith("/2/undo")) as back:
        page.go_back()
    assert back.value.status == 302
    admin.expect_heading("Import undone")

    admin.sql("UPDATE sample_products SET name = 'Old atlas' WHERE sku = 'A1'")
    page.goto(f"{admin.url}/uploads/1/undo")
    admin.expect_text("Undo would delete and restore nothing.")
    expect(page.locator(".plan li")).to_have_text(["1 will be kept"])


def test_a_slow_undo_says_which_index_would_speed_it_up(admin):
    import_products(admin, "".join(f"S{number},Atlas {number},5,Books\n" for number in range(400)), "create")
    admin.sql(
        "CREATE TABLE reviews (product_id INTEGER REFERENCES sample_products (id))",
        "INSERT INTO reviews SELECT NULL FROM sample_products a, sample_products b, (VALUES (1), (2))",
    )
    admin.follow("Undo…")
    admin.expect_text("This undo may be slow.", "#slow-undo")
    admin.look("undo-slow")
    admin.sql(admin.page.locator("#slow-undo code").inner_text())
    admin.page.reload()
    admin.expect_heading("Undo this import?")
    expect(admin.page.locator("#slow-undo")).to_have_count(0)
