"""A user's declarations, written against each release. Add to them, and change nothing that is here."""

import os

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase

from importer import Email, Feed, Integer, Lookup, Missing, Resource, Text


class Base(DeclarativeBase):
    pass


class Team(Base):
    __tablename__ = "teams"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(20), nullable=False, unique=True)


class Person(Base):
    __tablename__ = "people"
    id = sa.Column(sa.Integer, primary_key=True)
    email = sa.Column(sa.String(100), nullable=False)  # no unique index, which would hide a double write
    name = sa.Column(sa.String(20), nullable=False)
    born = sa.Column(sa.Date)
    pay = sa.Column(sa.Numeric(10, 2))
    team_id = sa.Column(sa.ForeignKey("teams.id"))


parts = sa.Table(
    "parts",
    Base.metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("sku", sa.String(20), nullable=False, unique=True),
    sa.Column("stock", sa.Integer),
)
greetings = sa.Table("greetings", Base.metadata, sa.Column("name", sa.String(20), nullable=False))


def greet(values, context):
    if values["name"] in os.environ.get("UNREACHABLE", "").split():
        raise ConnectionError("Not today.")
    context.session.execute(greetings.insert().values(name=values["name"]))


resources = [
    Resource(
        "people",
        model=Person,
        key=["email"],
        fields=[Email("email"), "name", "born", "pay", Lookup("team", by="name", create=True)],
        modes=["create", "upsert"],
        chunk_size=2,
        concurrency=1,
    ),
    Resource("parts", table=parts, key=["sku"], fields=["sku", "stock"], modes=["create", "upsert"]),
    Resource("greetings", handler=greet, fields=[Text("name")], max_attempts=1),
    Resource("all_greetings", handler=greet, fields=[Text("name")], max_attempts=1, atomic=True),
]

# Since 0.2.0

orders = sa.Table(
    "orders",
    Base.metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("number", sa.String(20), nullable=False),
    sa.Column("customer", sa.String(20)),
)
lines = sa.Table(
    "lines",
    Base.metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("order_id", sa.ForeignKey("orders.id"), nullable=False),
    sa.Column("sku", sa.String(20), nullable=False),
    sa.Column("custom", sa.JSON),
)
staff = sa.Table(
    "staff",
    Base.metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("code", sa.String(20), nullable=False),
    sa.Column("active", sa.Boolean, nullable=False, default=True),
)

resources += [
    Resource(
        "lines",
        table=lines,
        key=["order", "sku"],
        fields=[
            Lookup("order", by="number", create=True, fields=["customer"]),
            "sku",
            Integer("weight", into="custom"),
        ],
        modes=["create", "upsert"],
    ),
    Resource(
        "staff",
        table=staff,
        key=["code"],
        fields=["code"],
        modes=["upsert"],
        missing=Missing(set={"active": False}, restore={"active": True}, max_share=0.5),
        feeds=[Feed("hr", source="inbox", accept="clean", sync=True, settle_seconds=0)],
    ),
]
