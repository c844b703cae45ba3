"""`importer serve` with its RQ worker, and an admin signed in to it in Chromium."""

import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.browser.admin import PASSWORD, Admin
from tests.browser.gated import ALL_GATES
from tests.support.browser import watched_page
from tests.support.forks import ForkedCommand
from tests.support.processes import spawn


@pytest.fixture
def start(environ, tmp_path, page, redis_server, sqlite_template):
    """Serve, and make the first admin through the printed link.

    The server is forked, on a copy of an upgraded database. standalone/test_serving.py starts it afresh.
    """
    with ExitStack() as stack:

        def start(*flags, **settings):
            database = tmp_path / "test.sqlite3"
            if not database.exists():
                shutil.copyfile(sqlite_template, database)
            defaults = {
                "DATABASE_URL": f"sqlite:///{database}",
                "REDIS_URL": redis_server.url,
            }
            paths = filter(None, [str(Path(__file__).parent), environ.get("PYTHONPATH")])
            env = environ | defaults | {"PYTHONPATH": os.pathsep.join(paths)} | settings
            command = ["importer", "serve", "--port", "0", *flags]
            server = stack.enter_context(
                spawn(command, tmp_path / "serve.log", ForkedCommand, env=env, cwd=tmp_path)
            )
            stack.callback((tmp_path / ALL_GATES).touch)  # a worker finishes its chunk before it stops
            stack.callback(page.context.close)  # gunicorn would wait for the browser's open connections
            link = server.wait_for(lambda: re.search(r"(\S+)/setup/\w+", server.output()), "its link")
            admin = Admin(page, link[1], env["DATABASE_URL"])
            admin.server = server
            page.goto(link[0])
            page.fill("[name=email]", "ana@example.com")
            for name in ("password", "confirm"):
                page.fill(f"[name={name}]", PASSWORD)
            admin.press("Create admin and sign in")
            admin.expect_heading("What would you like to import?")
            return admin

        yield start


@pytest.fixture
def invite(browser):
    """`invite(admin)` gives a second admin, signed in with a browser of their own, on the first's page."""
    with ExitStack() as stack:

        def invite(admin, email="bo@example.com", **browser_options):
            form = admin.page.context.new_page()
            form.goto(f"{admin.url}/admins")
            form.fill("[name=email]", email)
            for password in form.locator("[type=password]").all():
                password.fill(PASSWORD)
            form.get_by_role("button", name="Add admin").click()
            form.get_by_text(f"{email} is now an admin").wait_for()
            form.close()
            page = stack.enter_context(watched_page(browser, **browser_options))
            other = Admin(page, admin.url, admin.database_url)
            page.goto(admin.page.url)
            other.sign_in(email)
            page.wait_for_url(admin.page.url)
            return other

        yield invite


@pytest.fixture
def admin(start):
    admin = start()
    yield admin
    assert "Traceback" not in admin.server.output()
