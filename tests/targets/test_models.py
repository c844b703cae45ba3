"""What real models and tables have, and the database's last word."""

import enum
import uuid
from datetime import datetime

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column, relationship, validates

from importer import Doubtful, Email, Inferred, Lookup, Resource, SetupError, Text, current_import
from importer.resources.binder import bind
from tests.support.host import Host, counts
from tests.support.real_tables import reasons

EVERY_MODE = ["create", "update", "upsert"]


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


class Reversed(sa.TypeDecorator):
    impl = sa.String(20)
    cache_ok = True

    def process_bind_param(self, value, dialect):
        return value and value[::-1]

    def process_result_value(self, value, dialect):
        return value and value[::-1]


def test_awkward_columns_are_created_updated_and_restored(host, bulk):
    class Part(host.db.Model):
        id = sa.Column(sa.Uuid, primary_key=True, default=uuid.uuid4)
        code = sa.Column("part_code", Reversed, nullable=False, unique=True)
        size = sa.Column(sa.Enum(Size))
        stock = sa.Column(sa.Integer, nullable=False, server_default="7")
        made = sa.Column(sa.DateTime(timezone=True))
        weight = sa.Column(sa.Float)
        extra = sa.Column(sa.JSON)
        live = sa.Column(sa.Boolean, nullable=False, server_default=sa.true())

    fields = ["code", "size", "stock", "made", "weight", "extra", "live"]
    host.mount(Resource("parts", model=Part, key=["code"], fields=fields, bulk=bulk, modes=EVERY_MODE))
    header = ",".join(fields)
    first = f'{header}\nab,small,,2020-01-02 03:04+02:00,0.1,"{{""a"": 1}}",\ncd,,3,,,,no\n'
    assert host.run(first).created == 2
    table = "SELECT * FROM part ORDER BY part_code"
    before = host.sql(table)
    assert host.sql("SELECT part_code, size, stock, live FROM part ORDER BY 1") == [
        ("ba", "SMALL", 7, True),
        ("dc", None, 3, False),
    ]
    assert host.sql("SELECT count(*) FROM part WHERE extra IS NULL") == [(1,)]
    assert host.run(first, mode="upsert").unchanged == 2

    second = host.run(f"{header}\nab,LARGE,1,2021-01-01,2.5,[1],no\nef,,,,,,\n", mode="upsert")
    assert (second.updated, second.created) == (1, 1)
    assert host.db.session.scalar(sa.select(Part.size).filter_by(code="ab")) is Size.LARGE
    assert host.undo(second).kept == 0
    assert host.sql(table) == before

    filled = host.run("code,extra\ncd,[2]\n", mode="update")
    assert host.undo(filled).restored == 1
    assert host.sql("SELECT count(*) FROM part WHERE extra IS NULL") == [(1,)]


def test_a_composite_key_takes_blank_as_equal_to_blank(host, bulk):
    class Place(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        city = sa.Column(sa.Text)
        state = sa.Column(sa.Text, default="?")
        zone = sa.Column(sa.Integer)

    host.mount(
        Resource("places", model=Place, key=["city", "state"], fields=["city", "state", "zone"], bulk=bulk)
    )
    host.sql("INSERT INTO place (city, state) VALUES ('Oslo', '')")
    file = "city,state,zone\nRome,,1\nRome,,2\nRome,GA,3\n,,4\nOslo,,5\n,GA,6\n"
    assert counts(host.stage(file)) == {"total": 6, "valid": 3, "duplicate": 2, "invalid": 1}
    host.run(file)
    assert host.run(file).created == 0


def test_a_composite_primary_key_filled_by_the_file(host, bulk):
    class Seat(host.db.Model):
        line = sa.Column(sa.String(2), primary_key=True)
        day = sa.Column(sa.Date, primary_key=True)
        price = sa.Column(sa.Numeric(6, 2))

    host.mount(
        Resource(
            "seats",
            model=Seat,
            key=["line", "day"],
            fields=["line", "day", "price"],
            bulk=bulk,
            modes=EVERY_MODE,
        )
    )
    host.run("line,day,price\nA,2020-01-01,1\nA,2020-01-02,2\n")
    upload = host.run("line,day,price\nA,2020-01-02,2.50\nB,2020-01-02,3\n", mode="upsert")
    assert host.sql("SELECT price FROM seat ORDER BY line, day") == [(1,), (2.5,), (3,)]
    host.undo(upload)
    assert host.sql("SELECT price FROM seat ORDER BY line, day") == [(1,), (2,)]


def test_a_reflected_table_with_awkward_names(host):
    host.sql(
        """CREATE TABLE "odd table"
        ("a:b" text NOT NULL, "100%" integer DEFAULT 5, "select" char(4) DEFAULT 'x:y')"""
    )
    host.mount(
        Resource("odd", table="odd table", key=["a:b"], fields=["a:b", "100%", "select"], modes=EVERY_MODE)
    )
    first = host.run("a:b,100%,select\n'; --,,\n%s,1,?\n")
    assert [(a, b, c.strip()) for a, b, c in host.sql('SELECT * FROM "odd table" ORDER BY 2')] == [
        ("%s", 1, "?"),
        ("'; --", 5, "x:y"),
    ]
    second = host.run("a:b,100%,select\n%s,2,?\n", mode="update")
    assert list(host.rows(second)[2].changes) == ["100%"]
    assert (host.undo(second).restored, host.undo(first).deleted) == (1, 2)


def test_a_table_in_a_schema(postgres_url):
    with Host(postgres_url) as host:
        host.sql(
            "CREATE SCHEMA shop; "
            "CREATE TABLE shop.item (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, sku text UNIQUE)"
        )
        host.sql("CREATE TABLE sale (item_id int REFERENCES shop.item ON DELETE CASCADE)")
        upload = host.mount(Resource("items", table="shop.item", key=["sku"], fields=["sku"])).run(
            "sku\nA\nB\n"
        )
        host.sql("INSERT INTO sale VALUES (2)")
        host.undo(upload)
        assert host.sql("SELECT sku FROM shop.item") == [("B",)]


def test_the_hosts_validators_and_events_run_and_know_of_the_import(host):
    inserted = []

    class Member(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        code = sa.Column(sa.String(200), unique=True)

        @validates("code")
        def upper(self, _, code):
            if code == "root":
                raise ValueError("That code is reserved.")
            return code.upper()

    sa.event.listen(Member, "after_insert", lambda *_: inserted.append(current_import().resource))
    host.mount(Resource("members", model=Member, key=["code"], fields=["code"]))
    upload = host.stage("code\nab\nroot\nAB\n")
    assert (reasons(host, upload), upload.counts["duplicate"], inserted) == (
        {3: "That code is reserved."},
        1,
        [],
    )
    host.accept(upload)
    assert (host.sql("SELECT code FROM member"), inserted) == ([("AB",)], ["members"])
    assert host.stage("code\nab\n").counts["duplicate"] == 1


def test_constructors_of_their_own_and_inheritance(host):
    class Animal(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        kind = sa.Column(sa.Text, nullable=False)
        name = sa.Column(sa.Text, nullable=False)
        __mapper_args__ = {"polymorphic_on": kind}  # noqa: RUF012

        def __init__(self, name):
            self.name = name

    class Cat(Animal):
        __mapper_args__ = {"polymorphic_identity": "cat"}  # noqa: RUF012

    class Dog(Animal):
        __tablename__ = "dog"
        id = sa.Column(sa.ForeignKey("animal.id"), primary_key=True)
        breed = sa.Column(sa.Text)
        __mapper_args__ = {"polymorphic_identity": "dog"}  # noqa: RUF012

    cats = Resource("cats", model=Cat, key=["name"], fields=["name"])
    host.mount(Resource("dogs", model=Dog, key=["name"], fields=["name", "breed"], modes=EVERY_MODE), cats)
    dogs = host.run("name,breed\nRex,pug\n")
    assert host.run("name\nRex\n", resource="cats").created == 1
    changed = host.run("name,breed\nRex,lab\n", mode="update")
    assert host.sql("SELECT breed FROM dog") == [("lab",)]
    host.undo(changed)
    host.undo(dogs)
    assert (host.sql("SELECT kind FROM animal"), host.sql("SELECT * FROM dog")) == ([("cat",)], [])


SHORT_TEXT = {str: sa.String(40)}


def test_a_dataclass_model(host):
    class Base(MappedAsDataclass, DeclarativeBase):
        metadata = host.db.metadata
        type_annotation_map = SHORT_TEXT

    class Note(Base):
        __tablename__ = "note"
        id: Mapped[int] = mapped_column(primary_key=True, init=False)
        title: Mapped[str]
        due: Mapped[datetime | None]
        rank: Mapped[int] = mapped_column(default=3)

    host.mount(Resource("notes", model=Note, fields=["title", "due", "rank"])).run("title,due,rank\nA,,\n")
    assert host.sql('SELECT title, due, "rank" FROM note') == [("A", None, 3)]


def test_a_dataclass_fills_what_it_has_a_factory_for(host):
    class Base(MappedAsDataclass, DeclarativeBase):
        metadata = host.db.metadata
        type_annotation_map = SHORT_TEXT

    class Shelf(Base):
        __tablename__ = "shelf"
        id: Mapped[uuid.UUID] = mapped_column(primary_key=True, init=False, default_factory=uuid.uuid4)
        name: Mapped[str]

    class Note(Base):
        __tablename__ = "note"
        id: Mapped[uuid.UUID] = mapped_column(primary_key=True, init=False, default_factory=uuid.uuid4)
        title: Mapped[str] = mapped_column(default_factory=lambda: "Untitled")
        shelf_id: Mapped[uuid.UUID] = mapped_column(sa.ForeignKey("shelf.id"), init=False)

    declared = {"model": Note, "fields": ["title", Lookup("shelf", by="name", model=Shelf, create=True)]}
    with pytest.raises(SetupError, match="also needs id"):
        bind(Resource("notes", bulk=True, **declared), lambda table: table, "sqlite")
    host.mount(Resource("notes", **declared)).run("title,shelf\nA,Top\n,Top\n")
    stored = host.sql("SELECT title, name FROM note JOIN shelf ON shelf.id = shelf_id ORDER BY 1")
    assert stored == [("A", "Top"), ("Untitled", "Top")]


def test_a_constructor_cannot_lose_a_lookup_or_a_value(host):
    class Shelf(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(sa.String(20))

    class Note(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        title = sa.Column(sa.String(20))
        shelf_id = sa.Column(sa.ForeignKey("shelf.id"))
        shelf = relationship(Shelf, backref="notes")

        def __init__(self, shelf=None, **ignored):
            self.shelf = shelf

    host.mount(Resource("notes", model=Note, fields=["title", Lookup("shelf", by="name")]))
    host.sql("INSERT INTO shelf VALUES (7, 'Top')")
    host.run("title,shelf\nA,Top\nB,\n")
    assert host.sql("SELECT title, shelf_id FROM note ORDER BY 1") == [("A", 7), ("B", None)]


def test_rows_that_the_database_refuses_fail_alone_in_plain_words(host, bulk):
    late = {} if host.db.engine.name == "mysql" else {"deferrable": True, "initially": "DEFERRED"}

    class Owner(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)

    class Badge(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        __table_args__ = (sa.CheckConstraint("age > 0", name="age_is_positive"),)
        email = sa.Column(sa.String(99), unique=True)
        badge_number = sa.Column(sa.Integer, unique=True)
        age = sa.Column(sa.Integer)
        owner_id = sa.Column(sa.ForeignKey("owner.id", **late))

    fields = [Email("email"), "badge_number", "age", "owner_id"]
    host.mount(Resource("badges", model=Badge, key=["email"], fields=fields, bulk=bulk))
    lines = ["a@x.com,1,1,", "b@x.com,7,1,", "c@x.com,2,0,", "d@x.com,3,1,9", "e@x.com,4,1,"]
    upload = host.stage("\n".join(["email,badge_number,age,owner_id", *lines]))
    host.sql("INSERT INTO badge (badge_number) VALUES (7)")
    upload = host.accept(upload)
    assert reasons(host, upload) == {
        3: "Another record already has this Badge number, which must be unique.",
        4: "This row breaks the rule 'age is positive' of the database. Check Age.",
        5: "Owner id is '9', but owner has no such record. Check it, or create that record first.",
    }
    assert host.sql("SELECT email FROM badge WHERE age = 1 ORDER BY id") == [("a@x.com",), ("e@x.com",)]
    assert (upload.counts["created"], upload.counts["failed"]) == (2, 3)


@pytest.mark.parametrize(("mode", "outcome"), [("create", "skipped"), ("upsert", "failed")])
def test_a_key_taken_since_review_is_never_doubled(people, mode, outcome):
    host = people()
    upload = host.stage("email,name\na@example.com,Ana\nb@example.com,Bo\n", mode=mode)
    host.sql("INSERT INTO person (email, name, role) VALUES ('A@example.com', 'First', 'member')")
    assert [row.outcome for row in host.rows(host.accept(upload)).values()] == [outcome, "created"]
    assert host.sql("SELECT name FROM person ORDER BY id") == [("First",), ("Bo",)]


def test_a_check_rejects_and_warns_but_cannot_write(people):
    def check(rows, context):
        context.session.execute(sa.text("INSERT INTO team (name) VALUES ('Sneaked')"))
        for row in rows:
            if row["role"] == "manager" and row["team"] is None:
                row.reject("A manager needs a team.", "team")
            if row["name"] == "X":
                row.warn("That is a short name.")

    host = people(check=check)
    upload = host.run("email,name,role\na@example.com,Ana,manager\nb@example.com,X,\nbad,Cy,manager\n")
    assert reasons(host, upload)[2] == "A manager needs a team."
    assert [(each.message, each.warning) for each in host.rows(upload)[3].problems] == [
        ("That is a short name.", True)
    ]
    assert (host.sql("SELECT name FROM person"), host.sql("SELECT count(*) FROM team")) == ([("X",)], [(2,)])


def test_validators_and_a_field_of_ones_own(people):
    class Shouted(Text):
        def parse(self, text):
            return super().parse(text).upper()

    def modest(pay):
        if pay < 0:
            raise ValueError("Pay cannot be negative.")
        if pay > 100:
            raise Doubtful("That is a lot.")

    host = people(fields=[Email("email"), Shouted("name"), Inferred("pay", validators=[modest])])
    upload = host.run("email,name,pay\na@example.com,ana,-1\nb@example.com,bo,500\n")
    assert reasons(host, upload) == {2: "Pay cannot be negative."}
    assert host.sql("SELECT name, pay FROM person") == [("BO", 500)]
