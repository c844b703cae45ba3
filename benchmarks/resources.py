"""Resources beyond the samples, for IMPORTER_RESOURCES=benchmarks.resources:resources.

The baseline loads this module too, so it may use only what that release has.
"""

import time
from dataclasses import replace
from datetime import date
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, validates

from importer import Context, Email, Feed, Lookup, Missing, Resource, Text
from importer.standalone.samples.models import Product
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
employees = sa.Table(
    "employees",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("email", sa.String(254), unique=True),
    sa.Column("name", sa.String(200)),
    sa.Column("manager_id", sa.ForeignKey("employees.id"), index=True),
)
articles = sa.Table(
    "articles",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("code", sa.String(20), unique=True),
)
tags = sa.Table(
    "tags",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(20), unique=True),
)
article_tags = sa.Table(
    "article_tags",
    metadata,
    sa.Column("article_id", sa.ForeignKey("articles.id"), primary_key=True),
    sa.Column("tag_id", sa.ForeignKey("tags.id"), primary_key=True),
)


class Model(DeclarativeBase):
    metadata = metadata


class ValidatedUser(Model):
    """The sample user's columns, with a validator whose work shows in the table."""

    __tablename__ = "validated_users"
    __table_args__ = ({"mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"},)  # as the samples have

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(sa.String(254), unique=True)
    name: Mapped[str] = mapped_column(sa.String(200))
    role: Mapped[str] = mapped_column(
        sa.Enum("admin", "member", "viewer", native_enum=False), default="member"
    )
    joined_on: Mapped[date | None]
    phone: Mapped[str | None] = mapped_column(sa.String(40))

    @validates("phone")
    def remove_spaces(self, key: str, phone: str | None) -> str | None:
        return phone and phone.replace(" ", "")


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
    replace(_users, name="validated_users", model=ValidatedUser, bulk=False),
    Resource(
        "employees",
        table=employees,
        key=["email"],
        fields=[Email("email"), "name", Lookup("manager", by="email")],
    ),
    Resource(
        "articles",
        table=articles,
        key=["code"],
        fields=[
            "code",
            Lookup("tags", by="name", table=tags, through=article_tags, separator=",", create=True),
        ],
    ),
    # The sample itself also has a transform, and looks for near-duplicates.
    Resource(
        "plain_products", model=Product, key=["sku"], fields=["sku", "name", Lookup("category", by="name")]
    ),
    Resource("wide", table=wide, key=WIDE_COLUMNS[:1], fields=WIDE_COLUMNS),
    Resource("loose", table=loose, fields=["code"], chunk_size=1000, max_attempts=20),
    Resource(
        "members",
        table=members,
        key=["code"],
        fields=["code", "name"],
        modes=["create", "upsert"],
        missing=Missing({"active": False}),
        chunk_size=1000,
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
