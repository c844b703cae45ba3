import io

import pytest
import sqlalchemy as sa
from flask import request

from importer import Actor, Email, Integer, Resource, Text
from importer.worker.runners.inline import work_until_idle

BASE = "/imports/api/bulk_uploads"


class Api:
    """A program with a token, against a host whose jobs run when the test says."""

    def __init__(self, host):
        self.host = host
        self.refuse = set()
        people = host.db.Table(
            "people",
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("email", sa.String(100), nullable=False, unique=True),
            sa.Column("name", sa.String(100), nullable=False),
            sa.Column("born", sa.Date),
        )
        host.mount(
            Resource(
                "people",
                table=people,
                key=["email"],
                fields=[Email("email"), "name", "born"],
                modes=["create", "upsert"],
            ),
            Resource(
                "greetings",
                handler=self.greet,
                fields=[Text("name", max_length=5)],
                params=[Integer("job_id")],
                allow_invalid=False,
            ),
            current_actor=self.token_holder,
        )
        self.client = host.app.test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = "Bearer ana"

    @staticmethod
    def token_holder():
        return Actor(request.authorization.token, "Ana") if request.authorization else None

    def greet(self, values, context):
        if values["name"] in self.refuse:
            raise ConnectionError("Not today.")

    def __call__(self, method, path="", **options):
        return self.client.open(BASE + path, method=method, **options)

    def get(self, path=""):
        return self("GET", path)

    def post(self, content, **form):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        return self("POST", data={"resource_type": "people", "file": (file, "people.csv")} | form)

    def work(self, path, **options):
        """Do the upload's jobs, and give its summary."""
        work_until_idle(self.host.services, int(path[1:]), **options)
        self.host.db.session.rollback()
        return self.get(path).json

    def stage(self, content, **form):
        """Gives the upload's path."""
        self.work(path := f"/{self.post(content, **form).json['id']}")
        return path

    def run(self, content, **form):
        path = self.stage(content, **form)
        assert self("PATCH", path, json={"allow_invalid_data": True}).status_code == 200
        self.work(path)
        return path


@pytest.fixture
def api(host):
    return Api(host)


@pytest.fixture
def sqlite_api(sqlite_host):
    return Api(sqlite_host)
