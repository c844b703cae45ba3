import io

import openpyxl
from playwright.sync_api import expect

from tests.support.workbooks import workbook


def staff_list(month, *people):
    lines = [f"{first};{last};{first.lower()}@example.com;{day};x" for first, last, day in people]
    return "\r\n".join(
        [f"Personalliste {month}", "", "Vorname;Nachname;Adresse;Eintritt;Büro", *lines]
    ).encode("cp1252")


def test_a_foreign_file_goes_through_columns_once(admin):
    page = admin.page
    admin.upload("users", staff_list("März", ("Ana", "Müller", "03/04/2021"), ("Bo", "Weiß", "05/06/2022")))
    admin.expect_heading("Match the columns")
    expect(page.locator("#delimiter option:checked")).to_have_text("Automatic: semicolon")
    expect(page.locator("#header_row")).to_have_attribute("placeholder", "Automatic: row 3")
    admin.press("Continue to review")
    admin.expect_text("Email is required", "#refusal")
    for column, field in (
        ("Vorname", "name"),
        ("Nachname", "name"),
        ("Adresse", "email"),
        ("Eintritt", "joined_on"),
    ):
        page.get_by_label(column, exact=True).select_option(field)
    admin.expect_text("Ana Müller")
    admin.expect_text("'03/04/2021' in row 4 could be", "#questions")
    admin.look("columns")
    page.get_by_label("Date order of Eintritt").select_option("dmy")
    admin.expect_text("2021-04-03")
    admin.press("Continue to review")
    admin.expect_text("No column for: Role, Phone.")
    admin.press("Import 2 users")
    admin.expect_heading("Import finished")

    admin.upload("users", staff_list("April", ("Cy", "Groß", "07/08/2023")))
    admin.expect_heading("Review 1 row")
    admin.expect_text("as confirmed for an earlier file")
    admin.follow("Change the columns")
    page.get_by_label("Role", exact=True).select_option("viewer")
    admin.press("Continue to review")
    admin.expect_text("Every row's Role is “viewer”")
    admin.press("Import 1 user")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT name, email, joined_on, role FROM sample_users ORDER BY 1") == [
        ("Ana Müller", "ana@example.com", "2021-04-03", "member"),
        ("Bo Weiß", "bo@example.com", "2022-06-05", "member"),
        ("Cy Groß", "cy@example.com", "2023-08-07", "viewer"),
    ]


def test_fifty_columns_and_long_cells_from_a_workbooks_other_sheet(admin):
    book, file, page = openpyxl.Workbook(), io.BytesIO(), admin.page
    book.active.append(["email", "name"])
    book.active.append(["old@example.com", "Old"])
    sheet = book.create_sheet("This year")
    sheet.append(["email", "name", "Phone no", *(f"Extra column {n}" for n in range(46)), "role"])
    for n in range(30):
        sheet.append(
            [f"p{n}@example.com", "W" * 40 * (n % 7), "007", *["Long words " * 30 * (n % 2)] * 46, "boss"]
        )
    book.save(file)
    admin.upload("users", file.getvalue(), "A very long name " * 9 + ".xlsx")
    admin.expect_heading("Match the columns")
    page.get_by_label("Sheet").select_option("This year")
    expect(page.get_by_label("Phone no")).to_have_value("phone")
    admin.expect_text("suggested", "#questions")
    admin.look("columns-wide")
    admin.press("Continue to review")
    admin.expect_heading("Review 30 rows")
    admin.expect_text("100% invalid", "#summaries")
    admin.expect_text("Role", "#rows .verdict >> nth=0")
    admin.look("review-wide")


def test_a_guessed_encoding_is_mended_by_its_words(admin):
    people = "email,name\r\nann@example.com,José Muñoz\r\nbo@example.com,María Peña\r\n"
    people += "cy@example.com,Ana Núñez\r\n"
    admin.upload("users", people.encode("cp1252"))
    admin.expect_text("José Muñoz", "#rows")
    admin.look("review-encoding")
    admin.follow("Change the columns")
    admin.expect_text("Muñoz", "#accented")
    admin.look("columns-encoding")
    admin.follow("Back, with no change")
    admin.press("Read it like this", admin.page.locator(".spellings li", has_text="Muńoz").first)
    admin.expect_text("José Muńoz", "#rows")
    expect(admin.page.locator("#spellings")).to_have_count(0)


def test_rows_are_pasted_without_their_header(admin):
    page = admin.page
    page.goto(f"{admin.url}/resources/users")
    admin.press("Upload and review")
    admin.expect_text("Choose a file first, or paste", "#importer-flash")
    page.get_by_text("Or paste rows from a spreadsheet").click()
    page.fill("#pasted", "ana@example.com\tMuñoz, Ana\nbo@example.com\tBo\n\nPage 1 of 1\n")
    admin.look("paste")
    admin.press("Upload and review")
    admin.expect_text("seems to have no header", "#questions")
    page.get_by_label("#1", exact=True).select_option("email")
    page.get_by_label("#2", exact=True).select_option("name")
    admin.expect_text("Muñoz, Ana", "#column-list td:last-child >> nth=1")
    admin.look("columns-no-header")
    admin.press("Continue to review")
    admin.expect_text("looks like a footer")
    admin.look("review-footer")
    expect(page.locator("#tab-valid")).to_contain_text("2")


def test_a_new_sheet_is_asked_about_and_continue_keeps_what_was_previewed(admin):
    page, header = admin.page, ["email", "name"]
    sheets = {
        "May": [header, ["may@example.com", "May"]],
        "June": [["A title"], [], header, ["june@example.com", "June"]],
    }
    admin.upload("users", workbook(**sheets), "months.xlsx")
    admin.slow_down()
    page.get_by_label("Sheet").select_option("June")
    admin.press("Continue to review")
    admin.expect_text("june@example.com", "#rows")
    admin.press("Import 1 user")
    admin.expect_heading("Import finished")

    admin.upload("users", workbook(**sheets, July=[header, ["july@example.com", "July"]]), "months.xlsx")
    admin.expect_heading("Match the columns")
    previewed = page.locator("#column-list .sample").first.text_content()
    admin.press("Continue to review")
    admin.expect_text(previewed, "#rows")
    for sheet in ("June", "July"):
        admin.follow("Change the columns")
        expect(page.locator("#header_row")).to_have_value("")
        page.get_by_label("Sheet").select_option(sheet)
        admin.press("Continue to review")
        admin.expect_text(f"{sheet.lower()}@example.com", "#rows")


def test_the_header_is_chosen_in_the_first_rows_by_mouse_and_by_keyboard(admin):
    page = admin.page
    admin.upload("users", "Staff list,March\nMade by,HR\nPost,Wer\nana@example.com,Ana\nbo@example.com,Bo\n")
    admin.expect_text("which is a guess", "#questions")
    expect(page.locator("#delimiter")).to_be_hidden()
    admin.look("columns-guessed-header")
    page.locator("#first-rows td", has_text="Made by").click()
    expect(page.get_by_label("Made by", exact=True)).to_be_visible()
    page.get_by_label("Row 2 is the header").focus()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Post", exact=True)).to_be_visible()
    expect(page.get_by_label("Row 3 is the header")).to_be_focused()
    page.get_by_label("Post", exact=True).select_option("email")
    page.get_by_label("Wer", exact=True).select_option("name")
    admin.press("Continue to review")
    admin.expect_heading("Review 2 rows")
    review = page.url
    admin.follow("Change the columns")
    page.get_by_label("Role", exact=True).select_option("viewer")
    admin.press("Continue to review")
    admin.expect_text("Every row's Role is “viewer”")
    expect(page).to_have_url(review)


def test_a_patterns_error_is_in_view_on_a_phone_and_a_named_profile_keeps_doubts(admin):
    page = admin.page
    admin.upload("users", "Post,Wer\nana@example.com,4.00638E+12\n")
    page.set_viewport_size({"width": 390, "height": 700})
    page.get_by_label("Post", exact=True).select_option("email")
    page.get_by_label("Wer", exact=True).select_option("name")
    expect(page.locator("#column-list .problem")).to_have_count(1)
    page.get_by_text("Shape the values").click()
    pattern = page.get_by_label("Pattern of fields 1")
    pattern.evaluate("box => box.scrollIntoView(false)")
    pattern.fill("{Name")
    expect(page.locator("#split-problem-1")).to_be_in_viewport(ratio=0.9)
    expect(pattern).to_be_in_viewport()
    pattern.fill("")
    page.get_by_label("Values to keep 1").select_option("lost_digits")
    expect(page.locator("#columns .problem")).to_have_count(0)
    page.get_by_label("The profile's name").fill("hr")
    admin.look("columns-keep")
    admin.press("Continue to review")
    admin.expect_heading("Review 1 row")
    page.goto(f"{admin.url}/resources/users/profiles")
    admin.expect_text("Numbers that may have lost digits.")
    admin.look("profiles-keep")


def test_what_is_remembered_is_shown_and_goes_with_a_discarded_upload(admin):
    page, file = admin.page, "Vorname;Name;email;role\nAnn;Berg;ann@example.com;admin\n"

    def ignore_role():
        admin.upload("users", file)
        admin.expect_text("'Vorname' (such as 'Ann') goes into no field", "#questions")
        expect(page.get_by_label("role", exact=True)).to_have_value("role")
        page.get_by_label("Vorname", exact=True).select_option("name")
        page.get_by_label("role", exact=True).select_option("")
        admin.press("Continue to review")
        admin.expect_heading("Review 1 row")

    ignore_role()
    page.locator("summary", has_text="Discard").click()
    admin.press("Discard this upload")
    admin.expect_heading("Upload discarded")
    ignore_role()
    admin.press("Import 1 user")
    admin.expect_heading("Import finished")
    admin.upload("users", file)
    admin.expect_text("That profile leaves out the column 'role'.")
    admin.upload("users", "Email,Name,Role,Joined on,Phone\nbo@example.com,Bo,admin,,\n")
    admin.expect_text("Every field has a column.")
