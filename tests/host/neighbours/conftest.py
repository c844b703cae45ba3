"""Hosts made of the manual's own code: the quickstart's app, and then a how-to page."""

from contextlib import ExitStack

import pytest

from tests.browser.admin import Admin
from tests.support.manual import blocks
from tests.support.processes import free_port, spawn

SET_UP = """
import flask, flask_login

@app.cli.command()
def set_up():
    db.create_all()
    db.session.add(User(email="ana@example.com", name="Ana", is_admin=True))
    db.session.commit()
    app.extensions["importer"].upgrade()

@app.get("/sign-in")
def sign_in():
    flask_login.login_user(db.session.get(User, 1))
    return flask.redirect("/imports/")
"""


class ManualsHost(ExitStack):
    def __init__(self, shell, environ, folder):
        super().__init__()
        self._shell, self._environ, self.folder = shell, environ, folder

    def make(self, url, *code, mounts=False, **config):
        """`mounts` says that the code calls Importer itself."""
        app, ours = blocks("docs/quickstart.md", "python")
        declared, call, options = ours.rpartition("Importer(")
        (self.folder / "app.py").write_text(
            "\n".join([app, declared, *code, "" if mounts else call + options, SET_UP])
        )
        config |= {"SECRET_KEY": "test", "SQLALCHEMY_DATABASE_URI": url}
        self.url, self._config = url, {f"FLASK_{name}": str(value) for name, value in config.items()}
        self.run("flask", "set-up")

    def run(self, *command):
        result = self._shell(*command, **self._config)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start(self, *command):
        options = {"env": self._environ | self._config, "cwd": self.folder}
        return self.enter_context(spawn(command, self.folder / f"{command[0]}.log", **options))

    def visit(self, page):
        web = self.start("flask", "run", "--port", port := free_port())
        web.wait_for(lambda: "Running on" in web.output())
        page.goto(f"http://127.0.0.1:{port}/sign-in")
        return Admin(page, f"http://127.0.0.1:{port}/imports", self.url)


@pytest.fixture
def manuals_host(shell, environ, tmp_path):
    with ManualsHost(shell, environ, tmp_path) as host:
        yield host
