"""On a slow network, no keystroke or click is lost or lands elsewhere, and what is shown is stored."""

import io
import unicodedata

import openpyxl
import pytest
from playwright.sync_api import expect

NAMES = "SELECT name FROM sample_users ORDER BY email"


def users(count, role="member"):
    return "email,name,role\n" + "".join(f"p{n:02}@example.com,P{n},{role}\n" for n in range(2, count + 2))


@pytest.fixture
def review(admin):
    def review(content, resource="users", **options):
        admin.upload(resource, content, **options)
        admin.expect_heading("Review")
        admin.slow_down()
        return admin.page

    return review


def test_typing_begins_at_once_and_leaving_a_cell_saves_it(admin, review):
    page = review(users(3))
    page.focus("#cell-2-1")
    page.keyboard.type("\nMargaret\n")
    admin.type_in("3-1", "Clicked away")
    admin.type_in("4-1", "Still open")
    expect(page.locator("#accept")).to_be_disabled()
    page.click("#accept", force=True)  # which saves the open cell, and imports nothing
    admin.press("Import 3 users")
    admin.expect_heading("Import finished")
    assert admin.sql(NAMES) == [("Margaret",), ("Clicked away",), ("Still open",)]


def test_a_double_click_takes_one_row_and_quick_clicks_take_each(admin, review):
    page = review(users(6))
    page.dblclick("#row-2", delay=150)
    admin.expect_text("1 left out")
    with admin.stalled():
        for number in (4, 5, 7):
            page.click(f"#row-{number}")
    admin.expect_text("4 left out")
    admin.press("Import 2 users")
    admin.expect_heading("Import finished")
    assert admin.sql(NAMES) == [("P3",), ("P6",)]


def test_a_group_is_left_out_once_and_its_replacement_can_be_taken_back(admin, review):
    page = review(users(30, "boss") + "a@example.com,A,chief\nb@example.com,B,chief\n")
    page.set_viewport_size({"width": 1280, "height": 500})
    page.locator(".groups li").first.get_by_role("link", name="30 rows").click()
    admin.expect_text("Only the 30 rows")
    expect(page.locator("#rows")).to_be_in_viewport()
    page.locator(".groups li").first.get_by_role("button", name="Leave out").dblclick(delay=150)
    admin.expect_text("30 rows left out")
    page.get_by_label("Replacement").select_option("admin")
    admin.press("Replace")
    admin.expect_text("2 will be created")
    admin.look("review-fixes")
    page.get_by_role("button", name="Take it back").first.click()
    admin.expect_text("2 invalid, not imported")


def test_a_workbooks_number_is_edited_in_its_columns_own_way(admin, review):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["sku", "name", "price"], ["A", "A", 1.12], ["B", "B", "1.234,50"], ["C", "C", 2.25]):
        book.active.append(row)
    book.save(file)
    page = review(file.getvalue(), "products", name="prices.xlsx")
    page.click("#cell-2-2")
    expect(page.locator("#cell-text")).to_have_value("1,12")
    page.keyboard.press("Enter")
    page.click("#cell-4-2")
    page.keyboard.press("Home")
    page.keyboard.type("1\n")
    admin.press("Import 3 products")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT price FROM sample_products ORDER BY sku") == [(1.12,), (1234.5,), (12.25,)]


def test_search_ignores_case_and_how_an_accent_is_stored(admin, review):
    page = review(f"email,name\na@example.com,ИВАН\nb@example.com,{unicodedata.normalize('NFD', 'Zoë')}\n")
    for wanted, number in (("иван", "2"), ("ZOË", "3")):
        page.fill("#search", wanted)
        admin.press("Search")
        expect(page.locator("#rows tbody th")).to_have_text([number])


def test_review_shows_what_will_be_stored(admin, review):
    page = review("email,name,role\na@example.com,@eve,admin\n")
    admin.expect_text("Stored as “eve”", "#rows")
    page.click("#cell-2-2")
    page.keyboard.press("Delete")
    page.keyboard.press("Enter")
    admin.expect_text("Gets the default, “member”", "#rows")
    admin.press("Import 1 user")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT name, role FROM sample_users") == [("eve", "member")]


def test_a_parameter_shows_its_label_and_its_loss_is_named(admin):
    admin.page.goto(f"{admin.url}/resources/invitations")
    admin.choose_file("email\na@example.com\n")
    admin.page.get_by_label("Job").select_option("2")
    admin.press("Upload and review")
    admin.expect_heading("Review 1 row")
    admin.expect_text("Job: Product designer")
    admin.sql("DELETE FROM sample_jobs WHERE id = 2")
    admin.press("Import 1 invitation")
    admin.expect_text("Product designer", "#refusal")


def test_the_report_explains_left_out_rows_and_its_corrections_still_clear(admin, review):
    admin.sql(
        "INSERT INTO sample_users (email, name, role, phone) VALUES ('a@example.com', 'A', 'member', '1')"
    )
    page = review("email,role,phone\na@example.com,boss,\nnobody,member,\n", mode="update")
    page.click("#row-3")
    page.locator("#options summary").click()
    page.get_by_label("Phone", exact=True).check()
    admin.expect_text("blank cells clear some fields")
    page.get_by_label("Go on without the 1 invalid row").check()
    page.click("#accept")
    admin.expect_text("It also lists the invalid rows that were left out")
    report = admin.download("Error report (CSV)")
    assert b"\n3,left out," in report
    admin.follow("Upload corrected rows")
    admin.choose_file(report.replace(b",boss,", b",admin,"))
    admin.press("Upload and review")
    admin.expect_text("Phone is cleared on 1 user")


def test_an_export_without_its_first_column_keeps_no_apostrophe(admin, review):
    admin.sql(
        "INSERT INTO sample_users (email, name, role, phone) "
        "VALUES ('a@example.com', 'A', 'member', '+44 20 7946')"
    )
    export = admin.page.request.get(f"{admin.url}/resources/users/export.csv").text()
    assert "'+44" in export
    review("\n".join(line.partition(",")[2] for line in export.splitlines()), mode="upsert")
    admin.expect_text("1 unchanged")
