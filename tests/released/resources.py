"""A user's declarations, written against each release. Add to them, and change nothing that is here."""

import os

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase

from importer import (
    Boolean,
    Bundle,
    Choice,
    Date,
    DateTime,
    Email,
    Feed,
    Inferred,
    Integer,
    Json,
    List,
    Lookup,
    Missing,
    Number,
    Resource,
    Text,
    Time,
    Uuid,
)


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

payments = sa.Table(
    "payments",
    Base.metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("reference", sa.String(20), nullable=False, unique=True),
    sa.Column("payee", sa.String(40)),
    sa.Column("method", sa.String(20)),
)
gadgets = sa.Table(
    "gadgets",
    Base.metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("shop", sa.String(20)),
    sa.Column("code", sa.String(20), nullable=False),
    sa.Column("size", sa.String(5)),
    sa.Column("rate", sa.Numeric(6, 3)),
    sa.Column("sold", sa.Boolean),
    sa.Column("made", sa.Date),
    sa.Column("seen", sa.DateTime),
    sa.Column("opens", sa.Time),
    sa.Column("serial", sa.String(36)),
    sa.Column("extra", sa.JSON),
    sa.Column("colours", sa.JSON),
    sa.Column("stock", sa.Integer),
)
gadget_teams = sa.Table(
    "gadget_teams",
    Base.metadata,
    sa.Column("gadget_id", sa.ForeignKey("gadgets.id"), primary_key=True),
    sa.Column("team_id", sa.ForeignKey("teams.id"), primary_key=True),
)

resources += [
    Resource(
        "payments", table=payments, key=["reference"], fields=["reference", "payee", "method"], approval=True
    ),
    Resource(
        "payees",
        table=payments,
        key=["reference"],
        fields=["reference", "payee", "method"],
        feeds=[Feed("bank", source="bank", accept="clean", settle_seconds=0)],
    ),
    # One of each field type, so that a change to any type's fingerprint shows.
    Resource(
        "gadgets",
        table=gadgets,
        key=["code"],
        scope={"shop": "north"},
        fields=[
            Text("code", pattern="G[0-9]+", empty_words=["n/a"]),
            Choice("size", choices={"s": "Small", "l": "Large"}, translate={"big": "l"}),
            Number("rate", percent="fraction"),
            Boolean("sold"),
            Date("made"),
            DateTime("seen", timezone="Europe/Berlin"),
            Time("opens"),
            Uuid("serial"),
            Json("extra"),
            List("colours", of=Text("colour")),
            Inferred("stock", minimum=0),
            Lookup("teams", by="name", table=Team.__table__, through=gadget_teams, separator=";", scope={}),
        ],
    ),
]

# Since 0.3.0


def _table(name, *columns):
    own = [sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.String(40), nullable=False)]
    return sa.Table(name, Base.metadata, *own, *columns, sqlite_autoincrement=True)


firms = _table("firms")
contacts = _table("contacts", sa.Column("firm_id", sa.ForeignKey("firms.id"), nullable=False))
prices = _table("prices", sa.Column("currency", sa.String(3)), sa.Column("amount", sa.Integer))
suppliers = _table("suppliers", sa.Column("code", sa.String(9)))
patients = _table("patients", sa.Column("tax_code", sa.String(20)))

resources += [
    Resource("firms", table=firms, source_id=True, fields=["name"], modes=["upsert"]),
    Resource(
        "contacts",
        table=contacts,
        source_id=True,
        fields=["name", Lookup("firm", by="source_id")],
        modes=["upsert"],
    ),
    Bundle("crm", parts={"Firms": "firms", "Contacts": "contacts"}),
    Resource(
        "prices",
        table=prices,
        key=["name", "currency"],
        fields=["name", "currency", Integer("amount", max_change=0.5)],
        modes=["upsert"],
        missing=Missing(delete=True, within=["name"], max_share=1),
    ),
    Resource(
        "suppliers",
        table=suppliers,
        key=["code"],
        fields=["code", "name"],
        similar=["name"],
        modes=["upsert"],
    ),
    Resource(
        "patients",
        table=patients,
        key=["name"],
        fields=["name", Text("tax_code", sensitive=True)],
        modes=["upsert"],
    ),
]
