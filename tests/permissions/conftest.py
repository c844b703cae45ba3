import pytest
import sqlalchemy as sa

from importer import Feed, Integer, Lookup, Missing, Resource


@pytest.fixture
def staff_on():
    """`staff_on(host, **options)` mounts `people`, whose stored texts all have "Zq" in them."""

    def mount(host, **options):
        columns = (
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("name", sa.String(40), unique=True),
        )
        host.db.Table("teams", *columns)
        host.db.Table(
            "sites", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.String(40))
        )
        table = host.db.Table(
            "people",
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("badge", sa.String(20), unique=True),
            sa.Column("name", sa.String(40)),
            sa.Column("salary", sa.Integer),
            sa.Column("active", sa.Boolean, default=True),
            sa.Column("team_id", sa.ForeignKey("teams.id")),
            sa.Column("site_id", sa.ForeignKey("sites.id")),
        )
        usual = {
            "table": table,
            "key": ["badge"],
            "fields": [
                "badge",
                "name",
                "site_id",
                Integer("salary", max_change=0.5),
                Lookup("team", by="name"),
            ],
            "modes": ["upsert"],
            "missing": Missing(set={"active": False}, max_share=1),
            "feeds": [] if callable(options.get("fields")) else [Feed("people", "inbox")],
            "example": "badge\nB1\n",
        }
        host.app.config["WTF_CSRF_ENABLED"] = False
        host.mount(Resource("people", **usual | options))
        host.sql("INSERT INTO teams (name) VALUES ('Marketing Zq')")
        host.sql("INSERT INTO sites (name) VALUES ('Zq site')")
        host.sql(
            "INSERT INTO people (badge, name, active) VALUES ('B1', 'Zq old name', TRUE), "
            "('Zq-gone', 'Zq missing', TRUE), ('0077123', 'Zq padded', TRUE)"
        )
        return host

    return mount
