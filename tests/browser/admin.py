"""A person at the pages."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import axe_violations
from tests.support.commands import run_sql

PASSWORD = "ana's password"


class Admin:
    def __init__(self, page, url, database_url):
        self.page, self.url, self.database_url = page, url, database_url
        self._network = None

    def sql(self, *statements):
        return run_sql(self.database_url, *statements)

    def sign_in(self, email="ana@example.com"):
        self.page.fill("[name=email]", email)
        self.page.fill("[name=password]", PASSWORD)
        self.press("Sign in")

    def slow_down(self, milliseconds=400):
        """From now on, every answer takes this much longer."""
        if self._network is None:
            self._network = self.page.context.new_cdp_session(self.page)
            self._network.send("Network.enable")
        conditions = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        self._network.send("Network.emulateNetworkConditions", conditions | {"latency": milliseconds})

    @contextmanager
    def stalled(self, pattern="**/*"):
        """The slowest network: what the page sends during the block reaches the server only after it."""
        held, is_stalled = [], True
        self.page.route(pattern, lambda route: held.append(route) if is_stalled else route.fallback())
        yield
        is_stalled = False
        for route in held:
            route.fallback()

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def type_in(self, cell, keys):
        self.page.click(f"#cell-{cell}")
        self.page.keyboard.type(keys)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def expect_heading(self, text):
        expect(self.page.get_by_role("heading", level=1)).to_contain_text(text)

    def expect_text(self, text, selector="#importer-view"):
        expect(self.page.locator(selector)).to_contain_text(text)

    def read_changes(self, text):
        """Pass the page that lists somebody else's changes, which must include this text."""
        self.expect_heading("This upload has changed")
        self.expect_text(text, "#unseen")
        self.page.get_by_label("I have read these changes").check()
        self.press("Continue to review")

    def choose_file(self, content, name="people.csv"):
        content = content.encode() if isinstance(content, str) else content
        self.page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})

    def upload(self, resource, content, name="people.csv", mode=None):
        self.page.goto(f"{self.url}/resources/{resource}")
        self.choose_file(content, name)
        if mode:
            self.page.check(f"[name=mode][value={mode}]")
        self.press("Upload and review")

    def download(self, link):
        with self.page.expect_download() as download:
            self.follow(link)
        return Path(download.value.path()).read_bytes()

    def photograph(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{name}.png", full_page=True, caret="initial")

    def look(self, name):
        """Hold the page to axe-core and to the window's width, wide and light, then narrow and dark.

        With SCREENSHOTS set to a folder, each view is also saved there.
        """
        for scheme, width in (("dark", 390), ("light", 1280)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": 900})
            self.photograph(f"{name}-{width}")
            if violations := axe_violations(self.page):  # links may take the scheme's colours a moment late
                self.page.wait_for_timeout(500)
                violations = axe_violations(self.page)
            assert not violations, "\n".join(violations)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, "Too wide."
