"""The longest language and the densest, wide and narrow, with what the scripts say."""

import re

import pytest
from playwright.sync_api import expect

from importer.i18n.languages import Language
from importer.i18n.messages import Message

FILE = "email,name,rolle,joined_on\n" + "".join(
    f"p{n}@example.com,Person {n},{'Manger' if n % 7 == 0 else 'member'},01/02/2024\n" for n in range(1200)
)


@pytest.mark.parametrize(("code", "day"), [("de", r"\d\d\.\d\d\.\d{4}"), ("ja", r"\d{4}/\d\d/\d\d")])
def test_a_journey(admin, code, day):
    page = admin.page

    def say(english):
        return Language(code).text(Message(english))

    page.goto(f"{admin.url}/account")
    page.select_option("#language", code)
    admin.press("Change language")
    admin.expect_heading(say("Account"))
    admin.look(f"{code}-account")
    page.goto(f"{admin.url}/resources/users")
    admin.look(f"{code}-upload")
    admin.choose_file(FILE)
    admin.press(say("Upload and review"))
    admin.expect_heading(say("Match the columns"))
    page.click("#shaping summary")
    admin.look(f"{code}-columns")
    page.select_option("#column-3", "role")
    page.select_option("#way-4", "dmy")
    admin.press(say("Continue to review"))
    page.click("#options summary")
    page.click("#summaries summary")
    expect(page.locator("time").first).to_have_text(re.compile(day))
    page.click("#cell-2-2")
    expect(page.locator("#cell-text")).to_have_attribute(
        "aria-label", {"de": "Zeile 2, rolle", "ja": "2 行目、rolle"}[code]
    )
    page.keyboard.press("Escape")
    admin.look(f"{code}-review")
    page.check("[name=allow_invalid]")
    page.click("#accept")
    admin.expect_heading(say("Import finished"))
    admin.look(f"{code}-result")
    page.set_viewport_size({"width": 390, "height": 900})
    assert page.locator(".outcomes a").evaluate_all("all => all.every(a => a.scrollWidth <= a.clientWidth)")
    for path in (
        "uploads/1/undo",
        "uploads/1/details",
        "resources/users/profiles",
        "dashboard",
        "admins",
        "",
    ):
        page.goto(f"{admin.url}/{path}")
        admin.look(f"{code}-{path.rpartition('/')[2] or 'home'}")
