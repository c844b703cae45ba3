"""Take the manual's pictures from the running app: `python -m tools.screenshots`.

The standalone app runs with its sample resources in a temporary folder, and Chromium takes one file from
upload to undo. The pictures go to docs/images. The README shows review.png.
"""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.support.browser import launch_chromium, watched_page
from tests.support.commands import run_sql
from tests.support.processes import spawn

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs/images"
WIDTH = 1200
PASSWORD = "only for the pictures"


def staff_file() -> bytes:
    """Build a CSV file that needs the Columns page, and has a few invalid and repeated rows."""
    lines = ["Work email,Full name,Role,Joined on"]
    for number in range(1, 241):
        email = "person.9.example.com" if number == 9 else f"person.{number}@example.com"
        role = "memeber" if number % 20 == 3 else "member"
        joined_on = "next week" if number % 80 == 6 else f"{number % 12 + 1:02}/04/2024"
        lines.append(f"{email},Person {number},{role},{joined_on}")
    return "\n".join(lines + lines[1:3]).encode()


@contextmanager
def serve_samples(folder: Path, database_url: str) -> Iterator[str]:
    """Run the standalone app, and yield the link that creates its first admin."""
    # The developer's own settings could name a real database, Redis or mail server.
    own_settings = ("IMPORTER_", "FLASK_", "REDIS_URL", "SECRET_KEY")
    env = {name: value for name, value in os.environ.items() if not name.startswith(own_settings)}
    env |= {"DATABASE_URL": database_url, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "importer.standalone", "serve", "--port", "0"]
    with spawn(command, folder / "serve.log", env=env, cwd=folder) as server:
        yield server.wait_for(lambda: re.search(r"\S+/setup/\w+", server.output()), "the set-up link")[0]


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).click()


def save_picture(page: Page, name: str, *, heading: str, height: int) -> None:
    """Wait for the page with this heading, and save its top `height` pixels."""
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    page.mouse.move(0, 0)
    path = IMAGES / f"{name}.png"
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": height}
    # Hiding the caret would add an inline style, which the pages' content policy blocks.
    page.screenshot(path=path, full_page=True, clip=clip, caret="initial")
    print(path.relative_to(ROOT))


def create_admin(page: Page, setup_link: str) -> None:
    page.goto(setup_link)
    page.fill("[name=email]", "admin@example.com")
    page.fill("[name=password]", PASSWORD)
    page.fill("[name=confirm]", PASSWORD)
    press(page, "Create admin and sign in")


def photograph_an_import(page: Page, database_url: str) -> None:
    page.get_by_role("link", name="Users", exact=True).click()
    page.set_input_files("#file", {"name": "staff.csv", "mimeType": "text/csv", "buffer": staff_file()})
    save_picture(page, "upload", heading="Upload to Users", height=750)

    press(page, "Upload and review")
    save_picture(page, "columns", heading="Match the columns", height=1030)

    page.get_by_label("Date order of Joined on").select_option("dmy")
    expect(page.locator("#importer-view")).to_contain_text("2024-04-02")
    press(page, "Continue to review")
    save_picture(page, "review", heading="Review 242 rows", height=1059)

    page.get_by_label("Go on without").check()
    page.click("#accept")
    save_picture(page, "result", heading="Import finished", height=649)

    # Edit one imported record, so that undo has a record to keep.
    run_sql(database_url, "UPDATE sample_users SET role = 'viewer' WHERE email = 'person.2@example.com'")
    page.get_by_role("link", name="Undo…").click()
    save_picture(page, "undo", heading="Undo this import?", height=618)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        database_url = f"sqlite:///{folder}/samples.sqlite3"
        with (
            serve_samples(Path(folder), database_url) as setup_link,
            launch_chromium() as browser,
            watched_page(browser, viewport={"width": WIDTH, "height": 600}, locale="en-US") as page,
        ):
            create_admin(page, setup_link)
            photograph_an_import(page, database_url)


if __name__ == "__main__":
    main()
