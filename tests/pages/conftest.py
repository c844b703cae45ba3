import html
import io
import re

import pytest
import sqlalchemy as sa

from importer import Email, Resource
from importer.worker.runners.inline import work_until_idle


class Pages:
    """Ana's browser, without scripts. Any job that a form starts is done before its page is shown."""

    def __init__(self, host, resource=None, **options):
        self.host = host
        table = host.db.Table(
            "people",
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("email", sa.String(100), nullable=False, unique=True),
            sa.Column("name", sa.String(100)),
            sa.Column("born", sa.Date),
            sa.Column("pay", sa.Numeric(8, 2)),
        )
        declared = {
            "key": ["email"],
            "fields": [Email("email"), "name", "born", "pay"],
            "modes": ["create", "upsert"],
        }
        host.app.config["WTF_CSRF_ENABLED"] = False
        self.client = host.mount(resource or Resource("people", table=table, **declared | options)).client()
        self.response = None

    def get(self, path):
        self.response = self.client.get(path if path.startswith("/imports") else f"/imports{path}")
        return self

    def post(self, path, **form):
        """The hidden inputs that the last page had for every form go along."""
        hidden = re.findall(
            r'type="hidden" name="(revision|seen|header)" value="(\w+)"',
            self.response.data.decode(errors="ignore") if self.response else "",
        )
        self.response = self.client.post(f"/imports{path}", data=dict(hidden) | form)
        if self.response.status_code == 303:
            if found := re.search(r"uploads/(\d+)", self.response.location):
                self.host.db.session.rollback()  # on MySQL, an open read would not see the request's writes
                work_until_idle(self.host.services, int(found[1]))
                self.host.db.session.rollback()
            self.get(self.response.location)
        return self

    def upload(self, content, name="people.csv", query="", **form):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        return self.post(f"/resources/people{query}", file=(file, name), **form)

    @property
    def html(self):
        return self.response.text

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())

    @property
    def row_numbers(self):
        return [int(number) for number in re.findall(r'<th scope="row" class="number">(\d+)<', self.html)]

    def follow(self, label):
        return self.get(html.unescape(re.search(rf'href="([^"]+)"[^>]*>\s*{label}', self.html)[1]))

    def records(self):
        return self.host.sql("SELECT email, name, CAST(born AS TEXT), pay FROM people ORDER BY id")


@pytest.fixture
def pages(host):
    return Pages(host)


@pytest.fixture
def pages_with(sqlite_host):
    return lambda **options: Pages(sqlite_host, **options)
