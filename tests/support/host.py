"""A small Flask app for a test to declare its own models and resources in. Jobs run when the test says."""

import contextvars
import io
from contextlib import ExitStack
from unittest.mock import patch

import sqlalchemy as sa
from flask import Flask, session
from flask.testing import FlaskClient
from flask_sqlalchemy import SQLAlchemy
from jinja2 import StrictUndefined

from importer import Actor, Importer, sqlite_engine_setup
from importer.bundles.options import parse_options_for
from importer.review import rows as shown_rows
from importer.review.edits import Review
from importer.review.queries import Selection
from importer.uploads import actions
from importer.uploads.receive import receive
from importer.uploads.submission import Submission
from importer.worker.runners.inline import work_until_idle
from tests.support.spelling import spelt_for

ANA = Actor("ana", "Ana")


class SeparateClient(FlaskClient):
    def open(self, *args, **options):
        """Outside the test's app context, so that a request has its own session, as it does when served."""
        return contextvars.Context().run(super().open, *args, **{"buffered": True} | options)


def current_actor():
    return Actor(**session["actor"]) if "actor" in session else None


class Host(ExitStack):
    def __init__(self, database_url, **config):
        super().__init__()
        self.app = Flask("host")
        self.app.jinja_options = Flask.jinja_options | {"undefined": StrictUndefined}  # as some hosts have it
        self.app.test_client_class = SeparateClient
        self.app.config.update(
            TESTING=True,
            SECRET_KEY="test",
            SQLALCHEMY_DATABASE_URI=database_url,
            IMPORTER_JOB_THREAD=False,
            IMPORTER_BACKOFF_SECONDS=0,
        )
        self.app.config.update(config)
        self.db = SQLAlchemy(self.app)
        with self.app.app_context():
            sqlite_engine_setup(self.db.engine)
            self.callback(self.db.engine.dispose)
        self.enter_context(self.app.app_context())

    def mount(self, *resources, **options):
        self.db.create_all()
        options = {"current_actor": current_actor} | options
        self.importer = Importer(self.app, self.db, resources=resources, **options)
        self.app.extensions["importer"].upgrade()
        self.services = self.app.extensions["importer"].services
        return self

    def client(self, actor=ANA):
        client = self.app.test_client()
        if actor:
            with client.session_transaction() as cookie:
                cookie["actor"] = vars(actor)
        return client

    def api(self, method, path, actor=ANA, **body):
        """As a program that has signed in with a token."""
        with patch.dict(self.app.config, WTF_CSRF_ENABLED=False):
            return self.client(actor).open(f"/imports/api/bulk_uploads{path}", method=method, json=body)

    def sql(self, statement, **values):
        """Run and commit a statement on a connection of its own, as another user would. Gives any rows."""
        self.db.session.rollback()
        with self.db.engine.begin() as connection:
            result = connection.execute(sa.text(spelt_for(connection.dialect.name, statement)), values)
            return [tuple(row) for row in result] if result.returns_rows else None

    def receive(self, content, *, resource=None, actor=ANA, channel="api", reading=None, **submission):
        resource = resource or next(iter(self.services.resources))
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        submission["reading"] = parse_options_for(self.services.resources[resource], reading or {})
        return receive(self.services, Submission(resource, actor, "file.csv", channel, **submission), file)

    def work(self, upload):
        self.db.session.rollback()  # on MySQL, an open read would not see what a request has done since
        return work_until_idle(self.services, upload.id)

    def stage(self, content, **options):
        return self.work(self.receive(content, **options))

    def accept(self, upload, **options):
        actions.accept(self.services, upload, upload.actor, **{"allow_invalid": True} | options)
        return self.work(upload)

    def run(self, content, **options):
        return self.accept(self.stage(content, **options))

    def confirm(self, upload, **options):
        """As on the Columns page, so that the reading is remembered."""
        reading = parse_options_for(self.services.resources[upload.resource], options, upload.reading)
        reading.confirmed = True
        actions.choose_reading(self.services, upload, upload.actor, reading)
        return self.work(upload)

    def retry(self, upload):
        actions.retry(self.services, upload, upload.actor)
        return self.work(upload)

    def undo(self, upload):
        actions.undo(self.services, upload, upload.actor)
        return self.work(upload)

    def review(self, upload):
        return Review(self.services, self.services.load_upload(upload.id), upload.actor)

    def rows(self, upload, view="all"):
        """By row number."""
        shown = shown_rows.iter_rows(self.services, self.services.load_upload(upload.id), Selection(view))
        return {row.number: row for row in shown}


def counts(upload):
    """Without the zeros."""
    return {name: count for name, count in upload.counts.items() if count}
