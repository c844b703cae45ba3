import re

import pytest

from importer.standalone.admins.accounts import add_admin
from importer.standalone.app import build_app
from importer.standalone.database import db, upgrade
from importer.standalone.settings import Settings


class Visitor:
    """A browser's cookies, sending forms with the token that their page gave."""

    def __init__(self, app, address="192.0.2.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address
        self.get = self.client.get

    def submit(self, action, *, page=None, **fields):
        token = re.search(r'name="csrf_token"[^>]* value="([^"]+)"', self.get(page or action).text)[1]
        return self.client.post(action, data={"csrf_token": token, **fields})

    def sign_in(self, email="ana@example.com", password="ana's password"):
        return self.submit("/login", email=email, password=password)

    def is_signed_in(self):
        return self.get("/account").status_code == 200


@pytest.fixture
def make_app(tmp_path, upgraded):
    apps = []

    def make(**environ):
        settings = Settings(
            {"IMPORTER_HOME": str(tmp_path / "home"), "IMPORTER_JOB_THREAD": "false"} | environ
        )
        apps.append(build_app(settings))
        with apps[-1].app_context():
            upgrade()
        return apps[-1]

    yield make
    for app in apps:
        with app.app_context():
            db.engine.dispose()


@pytest.fixture
def app(make_app):
    """An app with one admin, ana@example.com."""
    app = make_app()
    with app.app_context():
        add_admin("ana@example.com", "ana's password")
    return app


@pytest.fixture
def visitor():
    return Visitor


@pytest.fixture
def ana(app):
    ana = Visitor(app)
    ana.sign_in()
    return ana
