"""Scopes, parameters and defaults."""

import pytest
import sqlalchemy as sa

from importer import Actor, Integer, Lookup, Param, Refused, Rejected, Resource
from importer.review.export import Listing, needs_params

ONE, TWO = Actor("ana", "Ana", tenant=1), Actor("bo", "Bo", tenant="2")


@pytest.fixture
def items(host):
    class Shelf(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        tenant_id = sa.Column(sa.Integer, nullable=False)
        name = sa.Column(sa.Text)

    class Item(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        tenant_id = sa.Column(sa.Integer, nullable=False)
        sku = sa.Column(sa.String(200), nullable=False)
        name = sa.Column(sa.Text)
        slug = sa.Column(sa.Text)
        added_by = sa.Column(sa.Text)
        season = sa.Column(sa.Integer)
        deleted = sa.Column(sa.Boolean, nullable=False, server_default=sa.false())
        shelf_id = sa.Column(sa.ForeignKey("shelf.id"))
        __table_args__ = (sa.UniqueConstraint("tenant_id", "sku"),)

    def mount(**options):
        usual = {
            "fields": ["sku", "name", Lookup("shelf", by="name", create=True)],
            "scope": [{"tenant_id": lambda context: context.tenant}, Item.deleted.is_(False)],
            "modes": ["create", "upsert"],
        }
        return host.mount(Resource("items", model=Item, key=["sku"], **usual | options))

    return mount


def by_filter(context):
    return (sa.Column("tenant_id", sa.Integer) == int(context.tenant)) & (sa.column("sku") != "")


@pytest.mark.parametrize(
    "scope",
    [
        {},
        {"scope": lambda context: {"tenant_id": context.tenant}},
        {"scope": by_filter, "defaults": {"tenant_id": lambda context: context.tenant}},
    ],
)
def test_tenants_never_meet(items, scope):
    host = items(**scope)
    host.run("sku,name,shelf\nA,Mine,Top\n", actor=ONE)
    assert host.run("sku,name,shelf\nA,Theirs,Top\n", actor=TWO, mode="upsert").created == 1
    stored = """SELECT item.tenant_id, item.name, shelf.tenant_id
        FROM item JOIN shelf ON shelf.id = shelf_id ORDER BY 1"""
    assert host.sql(stored) == [(1, "Mine", 1), (2, "Theirs", 2)]
    assert [list(texts) for _, texts in Listing(host.services, "items", TWO, {}).page(0, 10)] == [
        ["A", "Theirs", "Top"]
    ]


@pytest.mark.parametrize("actor", [Actor("cy", "Cy"), Actor("cy", "Cy", "north")])
def test_a_scope_that_cannot_be_stamped_refuses_the_upload(items, actor):
    with pytest.raises(Refused, match="tenant"):
        items().receive("sku\nA\n", actor=actor)


def test_a_key_held_by_a_hidden_record_is_named(items):
    host = items()
    host.sql("INSERT INTO item (tenant_id, sku, deleted) VALUES (1, 'A', true), (2, 'B', true)")
    rows = host.rows(host.run("sku\nA\nB\n", actor=ONE, mode="upsert"))
    assert (rows[2].problems[0].code, rows[3].outcome) == ("hidden_record", "created")


def test_defaults_fill_new_records_only(items, bulk):
    defaults = {
        "slug": lambda values, context: values["sku"].lower(),
        "added_by": lambda context: context.actor.id,
        "name": "Unnamed",
        "season": int,
    }
    host = items(defaults=defaults, bulk=bulk)
    host.sql("INSERT INTO item (tenant_id, sku) VALUES (1, 'A')")
    host.run("sku,name\nA,Old\nB,\nC,Cup\n", actor=ONE, mode="upsert")
    assert host.sql("SELECT name, slug, added_by, season FROM item ORDER BY sku") == [
        ("Old", None, None, None),
        ("Unnamed", "b", "ana", 0),
        ("Cup", "c", "ana", 0),
    ]


def test_a_parameter_is_resolved_and_fills_its_column(items, bulk):
    def recent(year, context):
        if year < 20:
            raise Rejected("That season is over.")
        return 2000 + year

    host = items(params=[Param(Integer("season"), resolve=recent, fills="season")], bulk=bulk)
    for params, said in [({}, "required"), ({"season": "x"}, "number"), ({"season": "19"}, "is over")]:
        with pytest.raises(Refused, match=said):
            host.receive("sku\nA\n", actor=ONE, params=params)
    host.run("sku\nA\n", actor=ONE, params={"season": "24"})
    assert host.sql("SELECT season FROM item") == [(2024,)]
    assert not needs_params(host.services, "items", ONE)


def test_records_scoped_by_a_parameter_need_it_to_be_listed(items):
    host = items(params=[Integer("shop")], scope={"tenant_id": lambda context: context.params["shop"]})
    host.run("sku\nA\n", params={"shop": "5"})
    assert needs_params(host.services, "items", ONE)
    assert [Listing(host.services, "items", ONE, {"shop": shop}).count() for shop in ("5", "6")] == [1, 0]
