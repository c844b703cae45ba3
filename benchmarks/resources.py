"""Resources beyond the samples, for IMPORTER_RESOURCES=benchmarks.resources:resources."""

import time
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from importer import Context, Feed, Missing, Resource, Text
from importer.standalone.samples.resources import sample_resources

NAP_SECONDS = 0.02
WIDE_COLUMNS = [f"column_{number}" for number in range(100)]

metadata = sa.MetaData()
wide = sa.Table(
    "wide",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    *(
        sa.Column(name, sa.Integer if at % 2 else sa.String(200), unique=at == 0)
        for at, name in enumerate(WIDE_COLUMNS)
    ),
)
# No index and no key, so that nothing but the checkpoints can stop a row from doubling.
loose = sa.Table("loose", metadata, sa.Column("id", sa.Integer, primary_key=True), sa.Column("code", sa.Text))
staff = sa.Table(
    "staff",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("code", sa.String(20), index=True),
    sa.Column("active", sa.Boolean, server_default=sa.true()),
)
members = sa.Table(
    "members",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("code", sa.String(20), index=True),
    sa.Column("name", sa.String(20)),
    sa.Column("active", sa.Boolean, server_default=sa.true()),
)
naps = sa.Table("naps", metadata, sa.Column("began", sa.Double), sa.Column("ended", sa.Double))


def nap(values: dict[str, Any], context: Context) -> None:
    began = time.time()
    time.sleep(NAP_SECONDS)
    context.session.execute(naps.insert(), {"began": began, "ended": time.time()})


def create_tables(url: str) -> None:
    metadata.create_all(sa.create_engine(url, poolclass=sa.NullPool))


_users, *_ = sample_resources()
_staff = Resource(
    "staff", table=staff, key=["code"], fields=["code"], modes=["upsert"], missing=Missing({"active": False})
)
resources = [
    replace(_users, name="orm_users", bulk=False),
    Resource("wide", table=wide, key=WIDE_COLUMNS[:1], fields=WIDE_COLUMNS),
    Resource("loose", table=loose, fields=["code"], chunk_size=250, max_attempts=20),
    Resource(
        "members",
        table=members,
        key=["code"],
        fields=["code", "name"],
        modes=["create", "upsert"],
        missing=Missing({"active": False}),
        chunk_size=250,
        max_attempts=20,
    ),
    _staff,
    Resource("naps", handler=nap, fields=[Text("code")], chunk_size=25),
]

# For the soak. Its first poll comes within a minute, and finds all the files. No file is ever late.
_feed = Feed(
    "hr", "inbox", schedule="* * * * *", settle_seconds=0, overdue_hours=10**6, sync=True, accept="clean"
)
with_a_feed = [replace(_staff, feeds=[_feed], chunk_size=100, max_attempts=20)]
