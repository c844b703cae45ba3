"""A small host that many tests import into."""

import pytest
import sqlalchemy as sa

from importer import Email, Lookup, Resource


@pytest.fixture(params=["orm", "bulk"])
def bulk(request):
    return request.param == "bulk"


@pytest.fixture
def people(host):
    """Mounts `people`, whose key has no unique index to hide a double write. Keywords change the resource."""
    db = host.db

    class Team(db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(sa.String(20), nullable=False)

    class Person(db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        email = sa.Column(sa.String(100), nullable=False)
        name = sa.Column(sa.String(20), nullable=False)
        role = sa.Column(sa.Enum("manager", "member", name="role"), nullable=False, default="member")
        born = sa.Column(sa.Date)
        pay = sa.Column(sa.Numeric(10, 3))
        note = sa.Column(sa.Text)
        team_id = sa.Column(sa.ForeignKey("team.id"))

    def mount(create_teams=False, **options):
        fields = [
            Email("email"),
            "name",
            "role",
            "born",
            "pay",
            Lookup("team", by="name", create=create_teams),
        ]
        usual = {"model": Person, "key": ["email"], "fields": fields, "modes": ["create", "update", "upsert"]}
        host.mount(Resource("people", **usual | options))
        host.sql("INSERT INTO team (name) VALUES ('Sales'), ('Études')")
        return host

    return mount
