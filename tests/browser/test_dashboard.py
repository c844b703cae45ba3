"""Finding an upload among others, and the pages around the import."""

import re

from playwright.sync_api import expect

LONG_NAME = "Quarterly_staff_export_" * 9 + "2025-03.csv"
ONE_USER = "email,name\nana@example.com,Ana\n"


def test_the_dashboard_finds_uploads_and_its_counts_follow(admin, invite):
    admin.upload("users", ONE_USER, "Сотрудники.csv")
    admin.expect_heading("Review 1 row")
    admin.page.locator("summary", has_text="Discard").click()
    admin.press("Discard this upload")
    admin.expect_heading("Upload discarded")
    admin.upload("users", ONE_USER + "a@example.com,A\n" * 200 + '"bo\n', "broken.csv")
    admin.expect_heading("The file could not be read")
    other = invite(admin, timezone_id="Pacific/Auckland")
    other.upload("users", ONE_USER, LONG_NAME)
    other.expect_heading("Review 1 row")
    admin.sql("UPDATE importer_uploads SET created_at = '2025-03-03 20:00:00.000000' WHERE id = 2")

    page = other.page
    names, counts = page.locator("#upload-list tbody th"), page.locator("[aria-labelledby=by-status] li")
    other.follow("Dashboard")
    expect(counts).to_have_text(
        [re.compile(rf"{each}\s+1") for each in ("Discarded", "Failed", "Ready to review")]
    )
    other.expect_text("quote", "#upload-list .problem")
    other.expect_text("2025-03.csv", "#upload-3")
    other.look("dashboard-full")
    widths = "cells => cells.map(cell => Math.round(cell.getBoundingClientRect().width))"
    with_long_name = page.locator("#upload-list thead th").evaluate_all(widths)

    other.slow_down(200)
    page.fill("#search", "ANA@")
    other.press("Search")
    expect(names).to_have_text(["broken.csv", "Сотрудники.csv"])
    expect(counts).to_have_count(2)
    page.wait_for_load_state()
    assert page.locator("#upload-list thead th").evaluate_all(widths) == with_long_name
    other.follow("Discarded 1")
    other.expect_text("1 upload", "#matching")
    expect(page.locator("[aria-labelledby=by-resource] .count")).to_have_text(["1"])
    page.fill("#search", "сотруд")
    other.press("Search")
    expect(counts).to_have_count(1)
    expect(names).to_have_text(["Сотрудники.csv"])

    other.follow("Show all")
    expect(names).to_have_count(3)
    page.wait_for_load_state()
    for name in ("#from", "#to"):
        page.fill(name, "2025-03-04")  # as the list has it in Auckland
    other.press("Search")
    expect(names).to_have_text(["broken.csv"])
    other.look("dashboard-searched")


def test_reloading_the_page_that_made_a_token_makes_no_other(admin, invite):
    plain = invite(admin, java_script_enabled=False)
    admin.slow_down()
    for each, press in ((admin, "dblclick"), (plain, "click")):
        each.page.goto(f"{admin.url}/account")
        getattr(each.page.get_by_role("button", name="Create token"), press)()
        each.expect_text("imp_", "#new-token")
        if each is admin:
            admin.look("token")
        each.page.reload()
        expect(each.page.locator("#new-token")).to_have_count(0)
        expect(each.page.locator("tbody tr")).to_have_count(1)
    plain.expect_text("No other was made.")
    plain.press("Create token")
    expect(plain.page.locator("tbody tr")).to_have_count(2)


def fits_a_phone_with_large_text(admin, name):
    page = admin.page
    page.set_viewport_size({"width": 320, "height": 700})
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    admin.photograph(f"large-{name}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320, name


def test_the_steps_and_their_pages_fit_a_phone_with_large_text(admin):
    admin.upload("users", ONE_USER)
    admin.page.click("#accept")
    admin.expect_heading("Import finished")
    expect(admin.page.locator(".steps li")).to_have_count(4)
    fits_a_phone_with_large_text(admin, "result")
    for path in ("uploads/1/undo", "dashboard", "account"):
        admin.page.goto(f"{admin.url}/{path}")
        fits_a_phone_with_large_text(admin, path.rpartition("/")[2])


def test_a_refresh_leaves_the_dashboards_lists_where_they_were_scrolled(admin):
    for _ in range(12):
        admin.upload("users", ONE_USER)
        admin.expect_heading("Review 1 row")
    admin.sql("UPDATE importer_uploads SET owner_name = 'Person ' || id")
    admin.follow("Dashboard")
    owners = admin.page.locator("#facet-owner_name")
    owners.evaluate("list => list.scrollTop = 60")
    admin.sql("UPDATE importer_uploads SET owner_name = 'Renamed' WHERE id = 1")
    admin.page.evaluate("htmx.trigger('#importer-live', 'poll')")
    expect(owners).to_contain_text("Renamed")
    expect(owners).to_have_js_property("scrollTop", 60)
