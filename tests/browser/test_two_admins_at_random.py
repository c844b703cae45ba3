"""Two admins edit, tick, reload, go Back and click Import again and again, in a seeded random order.

Whatever they do, the import is what the acceptor's page showed, the acceptor has read each of the other's
changes, and every typed value is in its own cell or is named as not saved.
"""

import os
import random
import re

import pytest
from playwright.sync_api import Error, expect

ROWS = range(2, 7)
ROUNDS, STEPS = int(os.environ.get("RANDOM_ROUNDS", "1")), 7
COLUMNS = {"ana@example.com": 1, "bo@example.com": 2}  # each edits their own: name, and phone

# Notes the rows that the page showed as new when its Accept form was sent, and any unsaved edit.
WATCH_ACCEPT = """
addEventListener("submit", ({ target }) => {
  if (target.id !== "accept-form") return;
  if (document.querySelector("#rows .unsaved")) console.log("unsaved");
  const rows = [...document.querySelectorAll("#rows tbody tr:has(.badge.create)")];
  const texts = (row) => [...row.querySelectorAll("a.cell")].map((cell) => cell.dataset.text);
  console.log("shown " + rows.map(texts).join(";"));
}, true);
"""


class Reviewer:
    def __init__(self, admin, name, chance):
        self.admin, self.page, self.name, self.chance = admin, admin.page, name, chance
        self.column, self.serial, self.was_warned, self.requests = COLUMNS[name], 0, False, set()
        self.accepted_unsaved = False
        self.page.add_init_script(WATCH_ACCEPT)
        self.page.on("console", self._note_shown)
        self.page.on("dialog", self._stay)
        self.page.on("request", lambda sent: sent.is_navigation_request() and self.requests.add(sent))
        for ending in ("requestfinished", "requestfailed"):
            self.page.on(ending, lambda sent: self.requests.discard(sent))

    def _note_shown(self, message):
        self.accepted_unsaved |= message.text == "unsaved"
        if message.text.startswith("shown "):
            self.shown = sorted(tuple(row.split(",")) for row in message.text[6:].split(";"))

    def _stay(self, dialog):
        """Heed the browser's warning that a change is not saved."""
        self.was_warned = True
        dialog.dismiss()

    def open(self, url):
        self.typed, self.changes_read, self.shown = {}, 0, None
        self.page.goto(f"{url}?tab=all")

    def show_all_rows(self):
        if self.page.locator("#rows").get_attribute("data-tab") != "all":
            self.page.click("#tab-all")
            expect(self.page.locator("#rows")).to_have_attribute("data-tab", "all")

    def edit(self):
        """Type down a column without waiting, and perhaps leave the last cell open."""
        self.show_all_rows()
        first = self.chance.choice(ROWS[:-1])
        if self.page.locator("#cell-text").count():
            self.page.click("h1")
        self.page.click(f"#cell-{first}-{self.column}")
        for number in (first, first + 1):
            self.serial += 1
            self.typed[number] = f"{self.column}00{self.serial}"
            is_left_open = number > first and self.chance.random() < 0.5
            self.page.keyboard.type(self.typed[number] + ("" if is_left_open else "\n"))

    def tick(self):
        if self.page.locator("#options").get_attribute("open") is None:
            self.page.click("#options summary")
        self.page.click("[name=wins]:not(:checked)")

    def finish_editing(self):
        self._read_changes()  # on a slow machine, the last click's page may have arrived only now
        self.page.click("h1")
        expect(self.page.locator("#accept")).to_be_enabled()

    def reload(self):
        self._navigate("location.reload()")

    def go_back(self):
        self.show_all_rows()
        self.page.click("#tab-valid")
        self.page.wait_for_url(re.compile("tab=valid"))
        self._navigate("history.back()")

    def _navigate(self, script):
        self.was_warned = False
        self.page.evaluate(f"window.isOld = true; setTimeout(() => {script})")
        while not (self.was_warned or self._is_true("!window.isOld && document.readyState === 'complete'")):
            self.page.wait_for_timeout(30)

    def _is_true(self, script):
        try:
            return self.page.evaluate(script)
        except Error:  # the page was replaced meanwhile
            return False

    def click_import(self):
        """Click one spot up to three times. If that leads to the list of changes, read it or back out."""
        self.page.locator("#accept").scroll_into_view_if_needed()
        box = self.page.locator("#accept").bounding_box()
        for _ in range(self.chance.randint(1, 3)):
            self.page.mouse.click(box["x"] + 10, box["y"] + 10)
            self.page.wait_for_timeout(self.chance.choice([50, 300]))
        while self.requests or not self._is_true("document.readyState === 'complete'"):
            self.page.wait_for_timeout(30)
        if self.page.url.endswith("/changes") and self.chance.random() < 0.3:
            self._navigate("history.back()")
        else:
            self._read_changes()

    def _read_changes(self):
        if not self.page.url.endswith("/changes"):
            return
        listed = self.page.locator("#unseen bdi").all_text_contents()
        self.changes_read += sum(name != self.name for name in listed)
        self.page.check("#read-to")
        with self.page.expect_navigation():
            self.page.click("#acknowledge")


@pytest.mark.parametrize("latency", [0, 500])
def test_the_import_is_what_the_acceptor_was_shown(admin, invite, latency):
    chance = random.Random(int(os.environ.get("RANDOM_SEED", "1")) + latency)
    both = [Reviewer(each, name, chance) for each, name in zip((admin, invite(admin)), COLUMNS, strict=True)]
    for upload_id in range(1, ROUNDS + 1):
        emails = {
            number: f"u{upload_id}r{min(number, ROWS[-2])}@example.com" for number in ROWS
        }  # one repeats
        admin.slow_down(0)
        admin.upload("users", "email,name,phone\n" + "".join(f"{emails[n]},N{n},{n}\n" for n in ROWS))
        admin.expect_heading("Review 5 rows")
        for reviewer in both:
            reviewer.open(f"{admin.url}/uploads/{upload_id}")
            reviewer.admin.slow_down(latency)

        acceptor = act_until_accepted(admin, upload_id, both, chance)
        (other,) = set(both) - {acceptor}
        acceptor.page.goto(f"{admin.url}/uploads/{upload_id}")
        acceptor.admin.expect_heading("Import finished")

        stored = (
            f"SELECT email, name, phone FROM sample_users WHERE email LIKE 'u{upload_id}r%' ORDER BY email"
        )
        assert admin.sql(stored) == acceptor.shown
        made = f"SELECT count(*) FROM importer_history WHERE upload_id = {upload_id} AND revision IS NOT NULL"
        assert admin.sql(f"{made} AND actor_name = '{other.name}'") == [(acceptor.changes_read,)]
        rows = admin.page.request.get(f"{admin.url}/api/bulk_uploads/{upload_id}/rows").json()["items"]
        for reviewer in both:
            check_typed_values(reviewer, {row["number"]: row["cells"][reviewer.column] for row in rows})


def act_until_accepted(admin, upload_id, both, chance):
    for reviewer in both:
        reviewer.edit()
    actions = ["edit", "edit", "tick", "tick", "reload", "go_back", "click_import"]
    steps = [(chance.choice(both), chance.choice(actions)) for _ in range(STEPS)]
    last = chance.choice(both)
    ending = [chance.choice(["reload", "go_back"]), "edit", *["click_import", "finish_editing"] * 10]
    steps += [(last, action) for action in ending]
    for reviewer, action in steps:
        print(reviewer.name, action)  # shown if the test fails
        getattr(reviewer, action)()
        assert not reviewer.accepted_unsaved
        if admin.sql(f"SELECT id FROM importer_uploads WHERE id = {upload_id} AND accepted_at IS NOT NULL"):
            return reviewer
    raise AssertionError("Nobody could import.")


def check_typed_values(reviewer, cells):
    """Each cell holds what was typed there last. A value that came too late is named on its typist's page."""
    reviewer.page.click("h1")  # which closes a cell that was left open
    for number, text in cells.items():
        if number not in reviewer.typed:
            assert text == (f"N{number}" if reviewer.column == 1 else str(number))
        elif text != reviewer.typed[number]:
            named = re.compile(rf"Row {number}, \w+: {reviewer.typed[number]}(?!\d)")
            expect(reviewer.page.locator("#importer-unsent")).to_contain_text(named)
    while reviewer.page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))"):
        if (forget := reviewer.page.get_by_role("button", name="Forget them")).count():
            forget.click()
