"""Resources whose fingerprints a release recorded. They hold no function, as bytecode varies with Python.

To record them, run this file with the release on PYTHONPATH, and save its output beside this file.
"""

import enum
import json

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from importer import (
    Boolean,
    Choice,
    Date,
    DateTime,
    Email,
    Field,
    Inferred,
    Integer,
    Json,
    List,
    Lookup,
    Missing,
    Number,
    Param,
    Resource,
    Text,
    Time,
    Uuid,
)
from importer.resources.binder import bind
from importer.resources.fingerprint import declaration_of
from tests.support.host import Host


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


class Price(Number):
    """A host's subclass of a built-in field."""


def price():
    field = Price("value", minimum=0)
    field.market, field._rate, field.input_type = "EU", 2, "number"
    return field


TYPES = {
    "text": sa.String(40),
    "integer": sa.Integer(),
    "decimal": sa.Numeric(8, 2),
    "float": sa.Float(),
    "boolean": sa.Boolean(),
    "date": sa.Date(),
    "datetime": sa.DateTime(),
    "zoned": sa.DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=3), "mysql"),
    "time": sa.Time(),
    "enum": sa.Enum(Size),
    "uuid": sa.Uuid(),
    "json": sa.JSON(),
    "array": sa.ARRAY(sa.Numeric(8, 2)),
    "matrix": sa.ARRAY(sa.Integer, dimensions=2),
}
COMMON = {"label": "A", "aliases": ["b"], "help": "C", "required": True, "translate": {"n/a": ""}}

# Each class of field, with the types of column that it is tried on, and all its own options.
FIELDS = [
    (Field, "text", {}),
    (Text, "text", {"max_length": 9, "pattern": "[a-z]+", "empty_words": ["-", "?"], "strip_formula": True}),
    (Email, "text", {"max_length": 30}),
    (Integer, "integer decimal text", {"minimum": 1, "maximum": 9}),
    (
        Number,
        "decimal float integer text",
        {"minimum": 1, "maximum": "9.5", "precision": 5, "scale": 1, "percent": "points"},
    ),
    (Boolean, "boolean integer text", {}),
    (Choice, "enum", {"choices": {Size.SMALL: "Little"}}),
    (Date, "date text", {}),
    (DateTime, "datetime zoned text", {"timezone": "Europe/Paris", "stored_timezone": "Asia/Tokyo"}),
    (Time, "time text", {}),
    (Uuid, "uuid text", {}),
    (Json, "json array text", {}),
    (List, "array json text", {"of": Number, "separator": ";"}),
]


def with_column(type_name, field, **options):
    columns = [sa.Column("id", sa.Integer, primary_key=True), sa.Column("value", TYPES[type_name])]
    return Resource("things", table=sa.Table("things", sa.MetaData(), *columns), fields=[field], **options)


SHOP = sa.MetaData()
TEAMS = sa.Table(
    "teams",
    SHOP,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(20)),
    sa.Column("city", sa.String(20)),
    sa.Column("budget", sa.Numeric(8, 2)),
)
PEOPLE = sa.Table(
    "people",
    SHOP,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(20), nullable=False, unique=True),
    sa.Column("active", sa.Boolean, server_default=sa.true()),
    sa.Column("team_id", sa.ForeignKey("teams.id")),
)
MEMBERS = sa.Table(
    "members",
    SHOP,
    sa.Column("person_id", sa.ForeignKey("people.id")),
    sa.Column("team_id", sa.ForeignKey("teams.id")),
)


def people(*fields, **options):
    return Resource("people", table=PEOPLE, fields=["name", *fields], **options)


def resources():
    for type_name in TYPES:
        yield f"bare name on {type_name}", with_column(type_name, "value")
    for kind, type_names, options in FIELDS:
        for type_name in type_names.split():
            name = f"{kind.__name__} on {type_name}"
            yield name, with_column(type_name, kind("value"))
            yield f"{name}, with options", with_column(type_name, kind("value", **COMMON, **options))
    yield "Inferred", with_column("array", Inferred("value", of=Integer, label="A", required=True))
    yield "list of choices", with_column("json", List("value", of=Choice("value", ["a", "b"])))
    yield "into", with_column("json", Date("born", into="value"))
    yield "virtual", people(Integer("age", virtual=True))
    yield "host's subclass", with_column("decimal", price())
    yield "Lookup", people(Lookup("team", by="name"))
    options = {"table": TEAMS, "column": "team_id", "create": True, "scope": {"city": "Oslo"}}
    yield "Lookup, with options", people(Lookup("team", by="name", **COMMON, **options))
    yield "Lookup by two columns", people(Lookup("team", by=["city", "name"]))
    yield "many-to-many", people(Lookup("teams", by="name", through=MEMBERS, separator=";"))
    parent_fields = [Inferred("city", max_length=5), Number("budget", minimum=0)]
    yield "parent", people(Lookup("team", by="name", fields=parent_fields, plural="Squads", create=True))
    yield "scope and defaults", people(scope={"team_id": 1}, defaults={"active": True})
    yield "params", people(params=["note", Param(Boolean("on"), fills="active")])
    missing = Missing({"active": False}, restore={"active": True})
    yield "sync", people(key=["name"], modes=["upsert"], missing=missing)


def fingerprints():
    """Return each resource's digests, as one line of text for each database."""
    found = {}
    for name, resource in resources():
        for dialect in ("sqlite", "postgresql", "mysql"):
            declared = declaration_of(bind(resource, None, dialect))
            values = [digest for _, digest in sorted(declared.values.items())]
            found[f"{name} ({dialect})"] = " ".join([declared.verdicts, declared.key, *values])
    return found


def stored_with_an_upload(database_url="sqlite://"):
    """Return what a staged upload stores, which also covers the table as the database reports it."""
    with Host(database_url) as host:
        SHOP.create_all(host.db.engine)
        host.mount(people("active", Lookup("team", by="name")))
        return host.stage("name\nAna\n").declaration


if __name__ == "__main__":
    print(json.dumps({"resources": fingerprints(), "upload": stored_with_an_upload()}, indent=1))
