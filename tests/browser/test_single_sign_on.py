"""`importer serve` behind a provider, in Chromium."""

import re

from playwright.sync_api import expect

from tests.browser.admin import Admin
from tests.support.browser import watched_page
from tests.support.commands import run_sql
from tests.support.processes import spawn
from tests.support.provider import running_provider

RESOURCES = '[staff]\nfields = ["badge"]\n[staff.can]\nupload = ["clerk"]\naccept = ["manager"]\n'


def arrive(page, url, path, subject):
    person = Admin(page, url, None)
    page.goto(url + path)
    person.follow("Sign in with single sign-on")
    page.fill("input[name=sub]", subject)
    person.press("Authorize")
    return person


def test_an_owner_adds_a_clerk_who_uploads_and_is_removed(
    environ, shell, tmp_path, sqlite_url, browser, page
):
    run_sql(sqlite_url, "CREATE TABLE staff (id INTEGER PRIMARY KEY, badge TEXT)")
    (tmp_path / "r.toml").write_text(RESOURCES)
    with running_provider() as provider, watched_page(browser, java_script_enabled=False) as clerks_page:
        provider.knows("ana", "ana@example.com")
        provider.knows("cy", "cy@example.com")
        settings = provider.settings() | {"DATABASE_URL": sqlite_url, "IMPORTER_RESOURCES": "r.toml"}
        assert shell("importer", "admin", "add", "ana@example.com", **settings).returncode == 0
        command = ["importer", "serve", "--port", "0"]
        with spawn(command, tmp_path / "serve.log", env=environ | settings, cwd=tmp_path) as server:
            url = server.wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", server.output()))[0]
            stranger = arrive(page, url, "/", "cy")
            stranger.expect_text("cy@example.com may not use Importer.")
            stranger.look("single-sign-on-refused")

            ana = arrive(page, url, "/admins", "ana")
            ana.expect_heading("Admins")
            page.fill("[name=email]", "cy@example.com")
            page.get_by_label("clerk").check()
            ana.press("Add admin")
            ana.expect_text("Has not used single sign-on yet.")
            ana.look("admins-with-roles")

            cy = arrive(clerks_page, url, "/resources/staff", "cy")
            expect(clerks_page.get_by_role("link", name="Admins")).to_have_count(0)
            cy.upload("staff", "badge\nB1\n")
            cy.expect_text("Your account may not accept this upload.")

            page.goto(clerks_page.url)
            expect(page.locator("#accept, a.cell, .careful")).to_have_count(0)
            ana.look("review-read-only")
            ana.follow("Admins")
            ana.follow("Change roles of ana@example.com")
            page.get_by_label("manager").check()
            ana.look("admin-roles")
            ana.press("Save")
            page.goto(clerks_page.url)
            page.click("#accept")
            ana.expect_heading("Import finished")

            ana.follow("Admins")
            ana.follow("Remove cy@example.com")
            ana.look("remove-admin")
            ana.press("Remove admin")
            ana.expect_text("cy@example.com is no longer an admin.")
            clerks_page.reload()
            cy.expect_heading("Sign in to Importer")
            ana.press("Sign out")
            ana.expect_heading("Sign in to Importer")
            assert "Traceback" not in server.output()
    assert run_sql(sqlite_url, "SELECT badge FROM staff") == [("B1",)]
