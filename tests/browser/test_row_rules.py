"""Row rules are chosen from the file's own values, and their effect shows before anything is written."""

from playwright.sync_api import expect

NAMES = ["Anvil", "Bolt", "Cog", "Drill", "Easel", "File", "Gauge", "Hinge", "Ink", "Jack"]
PRODUCTS = "SELECT * FROM sample_products ORDER BY id"
CATALOGUE = """sku,name,price,Status,Action
S0,Anvil,6,Active,
S1,,,Active,D
S2,,,Active,D
N1,Kettle,9,active,
N2,Ladder,tbc,Draft,
N3,,,Active,D
"""


def test_a_catalogue_is_filtered_and_deletes_what_it_flags_and_undo_puts_that_back(admin):
    page = admin.page
    stored = ", ".join(f"('S{number}', '{name}', 5, 1, true)" for number, name in enumerate(NAMES))
    admin.sql(f"INSERT INTO sample_products (sku, name, price, stock, active) VALUES {stored}")
    before = admin.sql(PRODUCTS)
    admin.upload("products", CATALOGUE, mode="upsert")
    admin.expect_heading("Match the columns")
    page.locator("#row-rules summary").click()
    page.get_by_label("Column to choose by 1").select_option(label="Status")
    page.get_by_label("Active (5)").check()
    admin.expect_text("1 left out", "#rule-preview")
    page.get_by_label("Column that flags it 1").select_option(label="Action")
    page.get_by_label("D (3)").check()
    admin.expect_text("3 to remove", "#rule-preview")
    admin.look("columns-rules")

    admin.press("Continue to review")
    admin.expect_text("1 row is left out. Status is not 'Active'.", "#left-out-by")
    expect(page.locator("#missing-list tbody th")).to_have_text(["S1", "S2"])
    admin.follow("All 6")
    admin.expect_text("There is no record to remove.", "#line-7")
    admin.look("review-deleting")
    admin.press("Create 1 and update 1 product, and delete 2")
    admin.expect_text("2 records deleted.")
    admin.look("result-deleting")

    admin.follow("Undo…")
    admin.expect_text("2 that it deleted will be put back")
    admin.look("undo-deleting")
    admin.press("Undo the import")
    admin.expect_heading("Import undone")
    assert admin.sql(PRODUCTS) == before


def test_columns_are_turned_into_rows_which_keep_their_place_in_the_file(admin):
    page = admin.page
    admin.upload("prices", "sku,EUR,USD\nA,10,12\nB,,7\nC,5,lots\n")
    page.locator("#row-rules summary").click()
    page.get_by_label("Field for the name").select_option("currency")
    page.get_by_label("Field for the cell").select_option("amount")
    for title in ("EUR", "USD"):
        page.locator("#unpivot-rule").get_by_label(title).check()
    admin.expect_text("5 to import", "#rule-preview")
    admin.look("columns-unpivot")
    admin.press("Continue to review")
    expect(page.locator("#rows tbody th")).to_have_text(["4"])
    admin.look("review-unpivot")
    page.locator("#rows td.bad .cell").click()
    page.fill("#cell-text", "6")
    admin.press("Save")
    admin.expect_text("Row 4 is now valid")
    admin.press("Import 5 prices")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT currency, amount FROM sample_prices WHERE sku = 'C'") == [("EUR", 5), ("USD", 6)]
