"""The Feeds page, when files fail, wait and queue."""

from tests.support.commands import run_sql
from tests.support.feeds import drop

TABLE = "CREATE TABLE staff (id INTEGER PRIMARY KEY, badge VARCHAR(9) NOT NULL UNIQUE, grade INTEGER)"
RESOURCES = """
[staff]
key = ["badge"]
fields = ["badge", "grade"]
modes = ["upsert"]
feed.hr = { source = "inbox/*.csv", accept = "clean" }
"""


def test_it_explains_a_failed_file_a_late_one_and_the_queue(start, tmp_path):
    run_sql(f"sqlite:///{tmp_path / 'test.sqlite3'}", TABLE)
    (tmp_path / "resources.toml").write_text(RESOURCES)
    admin = start(IMPORTER_RESOURCES="resources.toml")

    def arrives(name, content):
        drop(tmp_path / "inbox" / name, content)
        admin.page.click("#run-hr")

    admin.follow("Feeds")
    arrives("week-1.csv", b"%PDF-1.7")
    admin.expect_text("PDF", "#feed-hr")
    arrives("week-3.csv", "Badge,Grade\nB1,3\n")
    admin.expect_text("Finished", "#feed-hr")
    arrives("week-2.csv", "Badge,Grade\nB1,2\n")
    admin.expect_text("looks older than 'week-3.csv'", "#feed-hr")
    arrives("week-4.csv", "Badge,Grade\nB1,4\n")
    admin.expect_text("Run now can take no file while one waits", "#feed-hr")
    admin.expect_text("1 file is queued behind it.", "#feed-hr")
    admin.look("feeds-queue")
    assert admin.sql("SELECT grade FROM staff") == [(3,)]
