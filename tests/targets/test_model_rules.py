"""A model's own rules hold: inheritance, versions, keys that it rewrites, and soft deletes."""

import os

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

from importer import Lookup, Missing, Resource, SetupError
from importer.resources.binder import bind
from importer.review.export import Listing
from tests.support.host import ANA
from tests.support.real_tables import mount, only_on, reasons, taken_back, trigger

MODES = ["upsert", "create"]


def primary_key(*args):
    return sa.Column(sa.Integer, *args, primary_key=True)


def word(**options):
    return sa.Column(sa.String(20), **options)


class Upper(sa.TypeDecorator):
    impl, cache_ok = sa.String(20), True

    def process_bind_param(self, value, dialect):
        return value and value.upper()


@pytest.fixture
def crew(host):
    """A boss shares the table of people, and a pilot has a table of their own too."""

    class Person(host.db.Model):
        id, kind, code = primary_key(), word(), word()
        __mapper_args__ = {"polymorphic_on": "kind", "polymorphic_identity": "person"}  # noqa: RUF012

    class Boss(Person):
        __mapper_args__ = {"polymorphic_identity": "boss"}  # noqa: RUF012

    class Pilot(Person):
        __tablename__ = "pilot"
        id = primary_key(sa.ForeignKey("person.id"))
        __mapper_args__ = {"polymorphic_identity": "pilot"}  # noqa: RUF012

    class Task(host.db.Model):
        id, title = primary_key(), word()
        boss_id, pilot_id = sa.Column(sa.ForeignKey("person.id")), sa.Column(sa.ForeignKey("pilot.id"))
        boss = orm.relationship(Boss, foreign_keys=boss_id)
        pilot = orm.relationship(Pilot, foreign_keys=pilot_id)

    return {each.__name__: each for each in (Person, Boss, Pilot, Task)}


def test_lookups_find_create_and_undo_records_of_their_own_subclass(host, crew, bulk):
    fields = ["title", Lookup("boss", by="code", create=True), Lookup("pilot", by="code", create=True)]
    host.mount(Resource("tasks", model=crew["Task"], fields=fields, bulk=bulk))
    host.sql("INSERT INTO person (kind, code) VALUES ('person', 'A')")
    upload = host.run("title,boss,pilot\nFly,A,A\nLand,a,a\n")
    assert host.sql("SELECT kind FROM person ORDER BY kind") == [("boss",), ("person",), ("pilot",)]
    assert host.sql("SELECT count(*) FROM pilot") == [(1,)]
    host.undo(upload)
    assert (host.sql("SELECT kind FROM person"), host.sql("SELECT * FROM pilot")) == ([("person",)], [])


def test_a_row_of_another_class_cannot_be_named(host, crew):
    fields = ["code", Lookup("boss", by="code", model=crew["Boss"], column="boss_id")]
    crew["Person"].boss_id = sa.Column(sa.Integer)
    upload = host.mount(Resource("people", model=crew["Person"], fields=fields)).stage("code,boss\nA,\nB,A\n")
    assert list(host.rows(upload, "invalid")) == [3]


def test_bulk_writes_the_discriminator(host, crew):
    host.mount(Resource("bosses", model=crew["Boss"], bulk=True, key=["code"], fields=["code"], modes=MODES))
    assert (host.run("code\nB\n").created, host.run("code\nB\n").unchanged) == (1, 1)
    assert host.sql("SELECT kind FROM person") == [("boss",)]


def test_a_file_cannot_give_a_record_a_class_whose_table_would_lack_it(host, crew, bulk):
    fields = ["code", "kind"]
    host.mount(Resource("people", model=crew["Person"], key=["code"], fields=fields, modes=MODES, bulk=bulk))
    host.db.session.add(crew["Pilot"](code="P"))
    host.db.session.commit()
    upload = host.run("code,kind\nA,\nB,pilot\nP,person\nC,alien\n")
    assert list(reasons(host, upload)) == [3, 4, 5]
    assert host.sql("SELECT code, kind FROM person ORDER BY code") == [("A", "person"), ("P", "pilot")]


def test_every_write_moves_the_version_on(host, bulk):
    class Item(host.db.Model):
        id, code, name, version = primary_key(), word(), word(), sa.Column(sa.Integer, nullable=False)
        __mapper_args__ = {"version_id_col": version}  # noqa: RUF012

    host.mount(Resource("items", model=Item, key=["code"], fields=["code", "name"], modes=MODES, bulk=bulk))
    created = host.run("code,name\nA,Old\nB,Same\n")
    updated = host.run("code,name\nA,New\nB,Same\n")
    assert host.sql("SELECT version FROM item ORDER BY code") == [(2,), (1,)]
    host.undo(updated)
    assert host.sql("SELECT name, version FROM item ORDER BY code") == [("Old", 3), ("Same", 1)]
    assert host.undo(created).deleted == 2


def items(host, code, **options):
    model = type(
        "Item", (host.db.Model,), {"id": primary_key(), "code": code, "name": word(), "gone": word()}
    )
    missing = Missing({"gone": "yes"}, restore={"gone": None}, max_share=1)
    options = {"key": ["code"], "fields": ["code", "name"], "modes": MODES, "missing": missing} | options
    host.mount(Resource("items", model=model, **options))
    return model


@pytest.mark.parametrize("rewriter", ["type", "type in bulk", "set event"])
def test_a_key_that_is_rewritten_as_it_is_set_or_bound_is_found_again(host, rewriter):
    if rewriter == "set event":
        sa.event.listen(items(host, word()).code, "set", lambda item, value, *_: value.upper(), retval=True)
    else:
        items(host, sa.Column(Upper), bulk=rewriter == "type in bulk")
    assert host.run("code,name\nab,Old\nAb,Repeat\n").counts["duplicate"] == 1
    upload = host.run("code,name\nab,New\n", sync=True)
    assert (upload.updated, upload.retired) == (1, 0)
    assert host.sql("SELECT code, name FROM item") == [("AB", "New")]


@pytest.mark.parametrize("unique", [False, True])
def test_a_key_that_an_insert_event_rewrites_neither_doubles_nor_retires_its_record(host, unique):
    @sa.event.listens_for(items(host, word(unique=unique)), "before_insert")
    def prefix(mapper, connection, item):
        item.code = "X-" + item.code.removeprefix("X-")

    assert host.run("code\n1\n2\n").created == 2
    upload = host.run("code\n1\n3\n", sync=True)
    assert list(reasons(host, upload)) == [2]
    assert (upload.retired, upload.spared) == (0, 2)
    assert host.sql("SELECT code, gone FROM item ORDER BY code") == [
        ("X-1", None),
        ("X-2", None),
        ("X-3", None),
    ]


def shouting(host):
    """Give a trigger that stores a new item's sku in capitals."""
    after = "BEGIN UPDATE items SET sku = upper(sku) WHERE rowid = NEW.rowid; END"
    return {
        "sqlite": f"CREATE TRIGGER shout AFTER INSERT ON items {after}",
        "postgresql": trigger("INSERT", "NEW.sku := upper(NEW.sku);"),
    }[host.db.engine.name]


@only_on("sqlite", "postgresql")
@pytest.mark.parametrize("unique", ["", "UNIQUE"])
def test_a_key_that_a_trigger_rewrites_neither_doubles_nor_retires_its_record(host, bulk, unique):
    table = f"CREATE TABLE items (id $id, sku TEXT {unique}, name TEXT, stock INTEGER)"
    mount(host, table, shouting(host), bulk=bulk, missing=Missing({"name": "gone"}, max_share=1))
    assert host.run("sku\nab\n").created == 1
    assert host.run("sku\nab\n", mode="upsert", sync=True).counts["failed"] == 1
    assert host.sql("SELECT sku, name FROM items") == [("AB", None)]


def test_a_key_that_somebody_takes_meanwhile_does_not_stop_a_sync(host):
    items(host, word(unique=True))
    host.run("code\nA\n")
    upload = host.stage("code\nB\n", sync=True)
    host.sql("INSERT INTO item (code) VALUES ('B')")
    assert host.accept(upload).retired == 1


@pytest.mark.parametrize("show_records", [True, False])
def test_a_rewritten_key_is_quoted_only_if_records_are_shown(sqlite_host, show_records):
    host, table = sqlite_host, "CREATE TABLE items (id $id, sku TEXT, name TEXT, stock INTEGER)"
    mount(host, table, shouting(host), show_records=show_records).run("sku\nab\n")
    assert ("'AB'" in reasons(host, host.run("sku\nab\n"))[2]) == show_records


@only_on("sqlite", "postgresql")
def test_a_row_fails_if_a_trigger_changes_its_primary_key_behind_the_orm(host):
    table = "CREATE TABLE items (sku TEXT PRIMARY KEY, name TEXT, stock INTEGER)"
    upload = mount(host, table, shouting(host), bulk=False).run("sku\nab\nCD\n")
    assert list(reasons(host, upload)) == [2]
    assert host.undo(upload).deleted == 1
    assert host.sql("SELECT sku FROM items") == []


@pytest.mark.parametrize("fields", [[], ["floor"]], ids=["lookup", "parent"])
def test_a_name_that_a_validator_rewrites_does_not_double_its_record(host, fields):
    class Shelf(host.db.Model):
        id, name, floor = primary_key(), word(), word()

        @orm.validates("name")
        def slugify(self, key, value):
            return value.replace(" ", "-")

    class Item(host.db.Model):
        id, shelf_id = primary_key(), sa.Column(sa.ForeignKey("shelf.id"))

    host.mount(Resource("items", model=Item, fields=[Lookup("shelf", by="name", create=True, fields=fields)]))
    host.sql("INSERT INTO shelf (name) VALUES ('top-one')")
    assert list(reasons(host, host.run("shelf\ntop one\ntop-one\n"))) == [2]
    assert host.sql("SELECT name FROM shelf") == [("top-one",)]


def test_a_lookup_follows_a_type_that_rewrites_its_names(host, bulk):
    class Shelf(host.db.Model):
        id, name = primary_key(), sa.Column(Upper)

    class Item(host.db.Model):
        id, shelf_id = primary_key(), sa.Column(sa.ForeignKey("shelf.id"))

    host.mount(Resource("items", model=Item, fields=[Lookup("shelf", by="name", create=True)], bulk=bulk))
    assert (host.run("shelf\ntop one\n").created, host.run("shelf\nTop  one\n").created) == (1, 1)
    assert host.sql("SELECT name FROM shelf") == [("TOP ONE",)]


def test_a_key_whose_type_salts_it_is_refused_at_start():
    class Salted(Upper):
        def process_bind_param(self, value, dialect):
            return os.urandom(4).hex() + value

    table = sa.Table("items", sa.MetaData(), sa.Column("code", Salted))
    with pytest.raises(SetupError, match="differently each time"):
        bind(Resource("items", table=table, key=["code"], fields=["code"]), lambda name: table, "sqlite")


def hide_deleted(host, model):
    def hide(state):
        if state.is_select:
            state.statement = state.statement.options(orm.with_loader_criteria(model, model.gone.is_(None)))

    sa.event.listen(orm.Session, "do_orm_execute", hide)
    host.callback(sa.event.remove, orm.Session, "do_orm_execute", hide)


def test_a_sync_and_its_undo_bring_back_a_softly_deleted_record(host, bulk):
    hide_deleted(host, items(host, word(unique=True), bulk=bulk))
    host.run("code\nA\nB\n")
    assert taken_back(host.undo(host.run("code\nA\n", sync=True))) == (0, 1, 0)
    assert host.run("code\nA\n", sync=True).retired == 1
    assert host.run("code,name\nA,\nB,Back\n", sync=True).updated == 1
    assert host.sql("SELECT name, gone FROM item WHERE code = 'B'") == [("Back", None)]


def test_a_record_that_would_stay_hidden_is_not_changed(host, bulk):
    hide_deleted(host, items(host, word(), bulk=bulk))
    host.sql("INSERT INTO item (code, gone) VALUES ('A', 'yes')")
    assert host.run("code,name\nA,New\n").counts["invalid"] == 1
    assert host.sql("SELECT name FROM item") == [(None,)]


def test_a_record_that_is_hidden_after_review_is_not_changed(host, bulk):
    hide_deleted(host, items(host, word(), bulk=bulk))
    host.run("code\nA\nB\n")
    upload = host.stage("code,name\nA,New\nB,New\n")
    host.sql("UPDATE item SET gone = 'yes' WHERE code = 'A'")
    assert reasons(host, host.accept(upload)) == {2: "The application no longer shows this record."}
    assert host.sql("SELECT name FROM item ORDER BY code") == [(None,), ("New",)]


def test_hidden_records_are_neither_listed_nor_exported_nor_missing(host):
    hide_deleted(host, items(host, word(), missing=Missing({"name": "left"}, max_share=1)))
    host.sql("INSERT INTO item (code, gone) VALUES ('A', 'yes'), ('B', NULL), ('C', NULL)")
    listing = Listing(host.services, "items", ANA, {})
    assert listing.count() == 2
    assert [texts[0] for _, texts in listing.page(1, 5)] == ["C"]
    upload = host.run(b"".join(listing.as_csv()), sync=True)
    assert (upload.counts["total"], upload.unchanged, upload.missing) == (2, 2, 0)


def test_a_key_prefers_the_live_record_and_review_flags_a_deleted_one(host):
    hide_deleted(host, items(host, word(), missing=None))
    host.sql("INSERT INTO item (code, gone) VALUES ('A', 'yes'), ('A', NULL), ('B', 'yes')")
    upload = host.stage("code,name\nA,New\nB,New\n")
    assert host.rows(upload)[3].problems[0].code == "hidden_record"
    host.accept(upload)
    assert host.sql("SELECT name FROM item ORDER BY id") == [(None,), ("New",), (None,)]


def test_a_lookup_passes_over_softly_deleted_records(host, bulk):
    class Shelf(host.db.Model):
        id, name, gone = primary_key(), word(), word()

    class Item(host.db.Model):
        id, shelf_id = primary_key(), sa.Column(sa.ForeignKey("shelf.id"))

    hide_deleted(host, Shelf)
    host.mount(Resource("items", model=Item, fields=[Lookup("shelf", by="name")], bulk=bulk))
    host.sql("INSERT INTO shelf (name, gone) VALUES ('Top', 'yes'), ('Top', NULL), ('Old', 'yes')")
    assert reasons(host, host.run("shelf\nTop\nOld\n")) == {
        3: "There is no shelf 'Old'. Check the spelling, or create it first."
    }
    assert host.sql("SELECT shelf_id FROM item") == [(2,)]
