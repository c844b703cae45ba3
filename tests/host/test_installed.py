"""Importer as others get it: installed, outside its checkout."""

import json
import re
import shutil
import sys
from email import message_from_bytes, policy
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from tests.browser.admin import PASSWORD, Admin
from tests.support.commands import run_sql
from tests.support.processes import free_port, spawn

EXAMPLE = Path(__file__).parents[2] / "examples" / "crew"


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_it_imports_a_file_and_serves_its_pages(request, source, shell, environ, tmp_path):
    installed = request.getfixturevalue(source)
    found = shell(
        sys.executable, "-c", "import importer.assets as a; print(a.migrations_directory())", **installed
    )
    assert found.stdout.startswith(installed["PYTHONPATH"])
    (tmp_path / "users.csv").write_text("email,name\nana@example.com,Ana\n")
    ran = shell("importer", "run", "users", "users.csv", "--json", **installed)
    assert json.loads(ran.stdout)["counts"]["created"] == 1
    command = ["importer", "serve", "--port", "0", "--no-worker"]
    with spawn(command, tmp_path / "log", env=environ | installed, cwd=tmp_path) as server:
        link = server.wait_for(lambda: re.search(r"(\S+)/setup/\w+", server.output()))
        with urlopen(link[0], timeout=60) as page:
            assets = re.findall(r'(?:src|href)="(/importer-static/[^"]+)"', page.read().decode())
        assert len(assets) > 3
        with urlopen(Request(link[0], headers={"Accept-Language": "de"}), timeout=60) as page:
            assert "Ersten Admin anlegen" in page.read().decode()
        for asset in assets:
            with urlopen(link[1] + asset, timeout=60) as response:
                assert response.read()


@pytest.fixture
def mail():
    """A local SMTP server's port, and the messages that it has been sent."""
    received = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    controller = Controller(Inbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    controller.start()
    yield controller.port, received
    controller.stop()


def switch_to(admin, email, path):
    admin.press("Sign out")
    admin.sign_in(email)
    admin.expect_heading("What would you like to import?")
    admin.page.goto(admin.url + path)


def test_the_example_host(from_wheel, shell, environ, tmp_path, postgres_url, redis_url, mail, page):
    folder, port = shutil.copytree(EXAMPLE, tmp_path / "crew"), free_port()
    settings = from_wheel | {"SECRET_KEY": "test", "DATABASE_URL": postgres_url, "REDIS_URL": redis_url}
    settings |= {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": str(mail[0])}

    def flask(*words):
        result = shell("flask", *words, cwd=folder, **settings)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    def start(*words):
        return spawn(["flask", *words], tmp_path / f"{words[0]}.log", env=environ | settings, cwd=folder)

    flask("db", "upgrade")
    flask("importer", "upgrade")
    assert "No new upgrade operations" in flask("db", "check")
    flask("add-staff", "Acme", "ana@example.com", "--password", PASSWORD)
    flask("add-staff", "Acme", "cy@example.com", "--role", "clerk", "--password", PASSWORD)
    run_sql(
        postgres_url, "INSERT INTO company VALUES (9, 'Other')", "INSERT INTO team VALUES (9, 9, 'Design')"
    )
    with start("run", "--port", port) as web, start("importer", "worker"):
        web.wait_for(lambda: "Running on" in web.output())
        admin = Admin(page, f"http://127.0.0.1:{port}/imports", postgres_url)
        page.goto(admin.url)
        admin.sign_in("cy@example.com")
        admin.expect_heading("What would you like to import?")
        admin.upload("people", (folder / "people.csv").read_bytes())
        admin.expect_text("The team 'Design' is new, and will be created.")
        admin.expect_text("Your account may not accept this upload.")
        expect(page.locator("#accept")).to_have_count(0)
        admin.look("example-host-clerk")
        page.click("#tab-valid")
        admin.type_in("2-0", "Bo Chen-Li\n")
        admin.expect_text("Edited. The file has “Bo Chen”.")
        switch_to(admin, "ana@example.com", "/uploads/1")
        admin.look("example-host")
        expect(page.locator("header button")).to_have_css("border-radius", "0px")
        assert mail[1] == []
        page.check("[name=allow_invalid]")
        admin.press("Import 3 people")
        admin.expect_heading("Import finished")
        admin.follow("See the records")
        admin.expect_text("QQ100001A")
        assert b"QQ100001A" in admin.download("Export as CSV")
        switch_to(admin, "cy@example.com", "/uploads/1")
        expect(page.get_by_role("link", name="Undo")).to_have_count(0)
        admin.follow("See the records")
        admin.expect_text("Bo Chen-Li")
        assert "QQ100001A" not in page.content()
        expect(page.get_by_role("link", name="Export")).to_have_count(0)
        admin.look("example-host-clerk-records")
    people = "SELECT p.company_id, t.company_id, t.name, added_by FROM person p JOIN team t ON t.id = team_id"
    assert sorted(admin.sql(people)) == [
        (1, 1, team, "cy@example.com") for team in ("Design", "Design", "Support")
    ]
    assert [message["To"] for message in mail[1]] == [
        f"{name}@example.com" for name in ("bo.chen", "lea.meyer", "omar.khan")
    ]
    assert "Hello Léa Meyer" in mail[1][1].get_content()
