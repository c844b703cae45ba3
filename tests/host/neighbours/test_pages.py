"""The pages in Chromium, under a content policy and inside Flask-Admin. Anything blocked fails the test."""

import pytest
from playwright.sync_api import expect

from tests.support.manual import blocks

TALISMAN = """
from flask_talisman import Talisman
policy = {"default-src": "'none'", "script-src": "'strict-dynamic'", "style-src": "", "connect-src": "'self'"}
Talisman(app, force_https=False, session_cookie_secure=False, content_security_policy=policy,
         content_security_policy_nonce_in=["script-src", "style-src"])
"""


def review(admin):
    admin.upload("users", "email,name\nbo@example.com,Bo\ncy@example.com,\n")
    admin.expect_heading("Review 2 rows")
    expect(admin.page.locator("#accept")).to_have_css("background-color", "rgb(31, 86, 201)")


def mend_and_import(admin):
    page = admin.page
    page.evaluate("window.neverReloaded = true")
    page.get_by_role("textbox", name="Replacement").fill("Cy")
    admin.press("Replace")
    expect(page.locator("#accept")).to_contain_text("Import 2 users")
    assert page.evaluate("window.neverReloaded")  # the scripts ran; Import is a plain form, and loads a page
    admin.press("Import 2 users")
    admin.expect_heading("Import finished")
    assert admin.sql("SELECT name FROM user WHERE id > 1") == [("Bo",), ("Cy",)]


@pytest.mark.parametrize(
    "policy", [*blocks("docs/how-to/csp.md", "python"), TALISMAN], ids=["own", "talisman"]
)
def test_under_a_policy_that_trusts_only_nonces(manuals_host, sqlite_url, page, policy):
    manuals_host.make(sqlite_url, policy)
    admin = manuals_host.visit(page)
    assert "'nonce-" in page.reload().headers["content-security-policy"]
    review(admin)
    mend_and_import(admin)


def test_inside_flask_admin(manuals_host, sqlite_url, page, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/imports.html").write_text(*blocks("docs/how-to/flask-admin.md", "jinja"))
    # Flask-Admin counts on Flask-Babel wherever that is installed.
    babel = "from flask_babel import Babel; Babel(app)"
    manuals_host.make(sqlite_url, babel, *blocks("docs/how-to/flask-admin.md", "python"), mounts=True)
    admin = manuals_host.visit(page)
    page.goto(admin.url.replace("/imports", "/admin/"))
    admin.follow("Imports")
    admin.expect_heading("What would you like to import?")
    review(admin)
    expect(page).to_have_title("Review 2 rows: people.csv · Importer")
    expect(page.locator(".navbar .active")).to_contain_text("Imports")
    expect(page.locator(".card.accept")).to_have_css("flex-direction", "row")
    admin.photograph("flask-admin")
    mend_and_import(admin)
    assert page.goto(f"{admin.url}/uploads/99").status == 404
    admin.expect_heading("Not found")
    expect(page.locator(".navbar .active")).to_contain_text("Imports")
