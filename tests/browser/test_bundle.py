"""The sample bundle, moved in twice and taken back."""

import io

import openpyxl

CHAINS = """SELECT item, title, c.name FROM sample_deal_lines JOIN sample_deals d ON d.id = deal_id
    JOIN sample_companies c ON c.id = company_id ORDER BY 1"""


def undo(admin):
    admin.follow("Undo…")
    admin.expect_heading("Undo this import?")
    admin.look("bundle-undo")
    admin.press("Undo the import")
    admin.expect_heading("Import undone")


def test_a_workbook_is_mended_moved_in_refreshed_and_undone(admin):
    page = admin.page
    admin.follow("Customer data")
    admin.look("bundle-upload")
    example = admin.download("Example file to try")
    admin.upload("crm", example, "crm.xlsx")
    admin.expect_heading("Review 16 rows")
    admin.expect_text("4 invalid, not imported")
    admin.look("bundle-overview")

    page.click("#part-4")
    admin.expect_text("Its company is row 3 of Companies, which is invalid.")
    admin.expect_text("Refers to “Bolt & Nut”")
    admin.look("bundle-part")
    page.locator("#rows").get_by_role("link", name="Show row 3 of Companies").click()
    admin.type_in("3-3", "40\n")
    admin.expect_text("Row 3 is now valid.")
    admin.follow("To the overview, to accept all parts")
    admin.press("Import 16 rows")
    admin.expect_heading("Import finished")
    admin.look("bundle-result")
    first_week = page.url
    assert admin.sql(CHAINS)[3] == ("Shelving", "New warehouse", "Bolt & Nut")

    book = openpyxl.load_workbook(io.BytesIO(example))
    book["Companies"]["B3"], book["Companies"]["D3"] = "Bolts Ltd", "40"
    book["Deal lines"].append(["902", "Racks", "90"])
    book["Contacts"].title, book["Tags"]["A1"] = "People", "Number"
    book.save(second_week := io.BytesIO())
    admin.upload("crm", second_week.getvalue(), "week-2.xlsx")
    admin.expect_heading("Choose the sheets")
    admin.look("bundle-sheets")
    page.get_by_label("Contacts").select_option(label="People")
    admin.press("Continue")
    admin.expect_heading("Some parts need an answer")
    admin.look("bundle-questions")
    admin.press("Skip Tags")
    admin.press("Import 2 rows")
    admin.expect_text("1 created, 1 updated, 13 unchanged")
    assert admin.sql(CHAINS)[3] == ("Racks", "New warehouse", "Bolts Ltd")

    undo(admin)
    assert admin.sql(CHAINS)[3] == ("Shelving", "New warehouse", "Bolt & Nut")
    page.goto(first_week)
    undo(admin)
    admin.expect_text("Undone: 16 deleted")
    assert admin.sql("SELECT count(*) FROM sample_companies") == [(0,)]
