"""`importer serve` and the Procfile, as real processes."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from werkzeug.test import EnvironBuilder

from importer.standalone.samples import resources
from tests.support.processes import free_port, spawn, wait_until

PROCFILE = Path(__file__).parents[2] / "Procfile"
WITHOUT_REDIS = {"PATH": str(Path(sys.executable).parent)}


class Api:
    def __init__(self, url, token):
        self.url, self.token = url, token.strip()

    def open(self, path, method="GET", **body):
        built = EnvironBuilder(method=method, **body)
        environ = built.get_environ()
        with environ["wsgi.input"] as stream:
            data = stream.read()
        built.close()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": environ.get("CONTENT_TYPE", "")}
        return urlopen(Request(self.url + path, data or None, headers, method=method), timeout=60)

    def call(self, path="", method="GET", **body):
        with self.open(f"/api/bulk_uploads{path}", method, **body) as response:
            return json.load(response)

    def upload(self, folder):
        (folder / "users.csv").write_text(resources.USERS, encoding="utf-8")
        data = {"resource_type": "users", "file": (folder / "users.csv").open("rb")}
        return self.call(method="POST", data=data)["id"]

    def wait_for(self, upload, status):
        wait_until(lambda: self.call(f"/{upload}")["status"] == status, status)

    def import_example(self, folder):
        upload = self.upload(folder)
        self.wait_for(upload, "staged")
        self.call(f"/{upload}", "PATCH", json={"allow_invalid_data": True})
        self.wait_for(upload, "processed")
        return self.call(f"/{upload}")["counts"]["created"]


def new_token(cli, **environ):
    cli("admin", "add", "ana@example.com", "--password-stdin", input="ana's password", **environ)
    return cli("admin", "token", "ana@example.com", **environ).stdout


def children_of(process):
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
    rows = [line.split(None, 2) for line in listing.splitlines()]
    return {int(pid): command for pid, parent, command in rows if int(parent) == process.pid}


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.fixture
def serve(environ, tmp_path):
    @contextmanager
    def serve(*flags, **extra):
        command = ["importer", "serve", "--port", "0", *flags]
        with spawn(command, tmp_path / "serve.log", env=environ | extra, cwd=tmp_path) as server:
            server.url = server.wait_for(lambda: re.search(r"is at (\S+)/", server.output()), "its address")[
                1
            ]
            yield server

    return serve


@pytest.mark.usefixtures("redis_server")  # Only so that the program is there.
def test_serve_runs_a_worker_on_a_private_redis_and_replaces_it(serve, cli, tmp_path):
    with serve() as server:
        assert "RQ worker, on a private" in server.output()
        api = Api(server.url, new_token(cli))
        [worker] = [pid for pid, command in children_of(server).items() if command.endswith(" worker")]
        os.kill(worker, signal.SIGKILL)
        assert api.import_example(tmp_path) == 8
        children = children_of(server)
        assert len(children) == 3
        server.signal_group(signal.SIGINT)
        assert server.wait(60) == 0
        assert not any(map(is_running, children))
        assert "Traceback" not in server.output()


def test_serve_without_redis_says_so_and_uses_a_thread(serve, cli, tmp_path):
    with serve(**WITHOUT_REDIS) as server:
        assert "jobs run on a thread" in server.output()
        assert Api(server.url, new_token(cli)).import_example(tmp_path) == 8
        server.terminate()
        assert server.wait(60) == 0


def test_stopping_ends_open_streams_in_good_order(serve, cli, tmp_path):
    with serve("--no-worker") as server:
        api = Api(server.url, new_token(cli))
        with api.open(f"/uploads/{api.upload(tmp_path)}") as page:
            stream_path = re.search(r'(?:sse-connect|data-stream)="([^"]+)"', page.read().decode())[1]
        with api.open(stream_path) as stream:
            stream.readline()
            server.terminate()
            stream.read()  # A stream that was cut off raises IncompleteRead.
        assert server.wait(60) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells a child that its parent has died.")
def test_children_do_not_outlive_a_killed_serve(serve):
    with serve() as server:
        urlopen(f"{server.url}/login", timeout=60).close()
        children = children_of(server)
        assert children
        server.kill()
        wait_until(lambda: not any(map(is_running, children)), "the children to end")


def test_a_busy_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = cli("serve", PORT=port)
    assert result.exit_code == 1
    assert f"Port {port} is in use" in result.stderr


def test_an_admin_sets_up_and_manages_accounts_in_a_browser(serve, page):
    from playwright.sync_api import expect

    from tests.support.browser import axe_violations

    def submit(button, **inputs):
        for name, value in inputs.items():
            page.fill(f"input[name={name}]", value)
        assert axe_violations(page) == []
        page.get_by_role("button", name=button).click()

    with serve("--no-worker") as server:
        page.goto(re.search(r"\S+/setup/\w+", server.output())[0])
        submit("Create admin", email="ana@example.com", password="ana's password", confirm="ana's password")
        page.get_by_role("link", name="Admins").click()
        page.get_by_label("owner").check()  # or the first admin could not be removed
        submit("Add admin", email="bo@example.com", password="bo's password", confirm="bo's password")
        expect(page.locator(".notice:visible")).to_contain_text("bo@example.com is now an admin")
        page.get_by_role("link", name="Remove ana@example.com").click()
        submit("Remove admin")
        submit("Sign in", email="bo@example.com", password="bo's password")
        page.get_by_role("link", name="Account").click()
        submit("Create token", name="Nightly")
        expect(page.locator("#new-token")).to_contain_text("imp_")
        submit("Sign out")
        expect(page.get_by_role("heading", level=1)).to_contain_text("Sign in")


@pytest.fixture
def honcho(tmp_path):
    """The Procfile's command for a process. Its web process listens on loopback only."""
    (tmp_path / "Procfile").write_text(PROCFILE.read_text().replace("0.0.0.0", "127.0.0.1"))
    return lambda name: ["honcho", "--app-root", tmp_path, "start", name]


def test_the_procfiles_web_process_refuses_to_start_on_defaults(shell, honcho, tmp_path):
    result = shell(*honcho("web"), PORT=str(free_port()))
    assert result.returncode == 1
    assert "Set DATABASE_URL, REDIS_URL, SECRET_KEY, IMPORTER_RESOURCES" in result.stdout
    assert "Traceback" not in result.stdout
    assert not (tmp_path / "home").exists()


def test_the_procfiles_processes_share_no_disk(
    cli, shell, honcho, environ, tmp_path, postgres_url, redis_url
):
    port = free_port()
    settings = {
        "DATABASE_URL": postgres_url.replace("postgresql+psycopg", "postgres"),
        "REDIS_URL": redis_url,
        "SECRET_KEY": "for this test only",
        "IMPORTER_RESOURCES": "samples",
        "PORT": str(port),
    }

    def start(name):
        home = {"IMPORTER_HOME": str(tmp_path / f"{name}-home")}
        return spawn(honcho(name), tmp_path / f"{name}.log", env=environ | settings | home)

    assert shell(*honcho("release"), **settings).returncode == 0
    with start("web") as web, start("worker"):
        web.wait_for(lambda: "Booting worker" in web.output(), "gunicorn to boot")
        link = re.search(r"/setup/\w+", web.output())[0]
        with urlopen(f"http://127.0.0.1:{port}{link}", timeout=60) as response:
            assert b"Create the first admin" in response.read()
        assert Api(f"http://127.0.0.1:{port}", new_token(cli, **settings)).import_example(tmp_path) == 8
    assert not list(tmp_path.glob("*home"))
