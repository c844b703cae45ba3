"""A sensitive field and a record's history, as an admin sees them."""

from tests.support.commands import run_sql

RESOURCES = """
[staff]
key = ["badge"]
fields = ["badge", "grade", "tax_code"]
field.tax_code = { sensitive = true }
modes = ["upsert"]
can = { undo = ["manager"] }
"""
STAFF = "CREATE TABLE staff (id INTEGER PRIMARY KEY, badge TEXT UNIQUE, grade INTEGER, tax_code TEXT)"


def test_stored_values_are_masked_from_review_to_history(start, tmp_path, sqlite_url, page):
    run_sql(sqlite_url, STAFF, "INSERT INTO staff VALUES (1, 'B1', 1, 'OLD-CODE')")
    (tmp_path / "r.toml").write_text(RESOURCES)
    admin = start(DATABASE_URL=sqlite_url, IMPORTER_RESOURCES="r.toml")

    def look_without(name, *secrets):
        assert not [secret for secret in secrets if secret in page.content()]
        admin.look(name)

    admin.upload("staff", "badge,grade,tax_code\nB1,2,NEW-CODE\n")
    admin.expect_text("NEW-CODE")
    look_without("review-sensitive", "OLD-CODE")
    page.click("#accept")
    admin.expect_heading("Import finished")
    look_without("result-sensitive", "OLD-CODE")
    undo = f"{page.url}/undo"

    page.goto(f"{admin.url}/resources/staff/records")
    look_without("records-sensitive", "NEW-CODE")
    page.get_by_role("link", name="History").click()
    admin.expect_text("people.csv")
    look_without("record-history", "OLD-CODE", "NEW-CODE")
    assert page.goto(undo).status == 403
    admin.look("forbidden")
