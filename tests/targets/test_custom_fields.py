import json
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.ext.mutable import MutableDict

from importer import Boolean, Choice, Date, Inferred, Integer, List, Number, Resource, Text
from importer.errors import Conflict
from tests.support.orders import comes_back_unchanged, exported, mount_related, outcomes, problems
from tests.support.real_tables import BY_TENANT, EAST, WEST, kept, only_on, reasons

ITEMS = "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9) NOT NULL, custom JSON)"
FIELDS = [
    "sku",
    Inferred("colour", into="custom"),
    Integer("weight", into="custom", minimum=0),
    Number("price", into="custom"),
    Date("since", into="custom"),
    Boolean("sale", into="custom"),
    Choice("size", {"s": "Small", "l": "Large"}, into="custom"),
    List("days", of=Date, into="custom"),
]


def mount(host, table=ITEMS, **options):
    return mount_related(host, table, table="items", **{"key": ["sku"], "fields": FIELDS} | options)


def documents(host):
    found = host.sql("SELECT CAST(custom AS TEXT) FROM items ORDER BY sku")
    return [text and json.loads(text, parse_float=Decimal) for (text,) in found]


def put(host, sku, document):
    host.sql("DELETE FROM items WHERE sku = :sku", sku=sku)
    host.sql("INSERT INTO items (sku, custom) VALUES (:sku, :custom)", sku=sku, custom=document)


def test_each_type_is_checked_stored_as_plain_json_and_exported(host, bulk):
    file = (
        "sku,colour,weight,price,since,sale,size,days\n"
        'A,red,7,19.90,31/01/2024,yes,Large,"2024-01-02, 13/02/2024"\nB,,,0.12345678901234567890,,no,,\n'
        "C,,,,,,,\nD,,-1,,,,huge,\n"
    )
    upload = mount(host, bulk=bulk).run(file)
    assert problems(host, upload) == {5: ["out_of_range", "choice"]}
    first = {"colour": "red", "weight": 7, "price": Decimal("19.9"), "since": "2024-01-31", "sale": True}
    assert documents(host) == [
        first | {"size": "l", "days": ["2024-01-02", "2024-02-13"]},
        {"price": "0.1234567890123456789", "sale": False},
        None,
    ]
    assert (comes_back_unchanged(host), host.run(file, mode="upsert").unchanged) == (3, 3)
    assert host.undo(upload).deleted == 3


def test_an_update_and_its_undo_touch_only_their_own_keys(host, bulk):
    mount(host, bulk=bulk)
    put(host, "A", '{"colour": "red", "weight": "heavy", "other": {"n": [1, 2.5]}}')
    put(host, "B", None)
    put(host, "C", '{"weight": 1}')
    put(host, "D", "[1]")
    upload = host.stage("sku,colour,weight\nA,,7\nB,blue,2\nC,,3\nD,,4\n", mode="update")
    assert host.rows(upload)[2].changes == {"weight": ('"heavy"', "7")}
    host.sql(
        """UPDATE items SET custom = '{"weight": "heavy", "new": 1, "colour": "green"}' WHERE sku = 'A'"""
    )
    host.sql("""UPDATE items SET custom = '{"weight": 9}' WHERE sku = 'C'""")
    upload = host.accept(upload)
    assert outcomes(host, upload) == ["updated", "updated", "failed", "failed"]
    assert (
        reasons(host, upload)[5] == "This record's custom is not a JSON object, so no field can go into it."
    )
    assert documents(host)[:2] == [
        {"weight": 7, "new": 1, "colour": "green"},
        {"colour": "blue", "weight": 2},
    ]
    host.sql("""UPDATE items SET custom = '{"weight": 7, "later": true}' WHERE sku = 'A'""")
    assert host.undo(upload).restored == 2
    assert documents(host) == [{"weight": "heavy", "later": True}, None, {"weight": 9}, [1]]


@only_on("sqlite", "postgresql")  # MySQL's own JSON rounds it on the way in
def test_another_keys_long_number_keeps_every_digit(host, bulk):
    mount(host, bulk=bulk)
    put(host, "A", '{"rate": 0.12345678901234567890123}')
    host.run("sku,weight\nA,1\n", mode="update")
    assert documents(host) == [{"rate": Decimal("0.12345678901234567890123"), "weight": 1}]


def test_undo_keeps_a_record_whose_key_or_document_was_edited(host):
    created = mount(host).run("sku,weight\nA,1\nB,1\n")
    updated = host.run("sku,weight\nB,2\n", mode="update")
    host.sql("""UPDATE items SET custom = '{"weight": 1, "theirs": 1}' WHERE sku = 'A'""")
    host.sql("""UPDATE items SET custom = '{"weight": 3}' WHERE sku = 'B'""")
    assert kept(host, host.undo(updated)) == {2: "Edited since the import: Weight."}
    assert host.undo(created).kept == 2


def test_a_blank_clears_its_key_where_the_admin_says_so(host):
    mount(host, "CREATE TABLE items (sku VARCHAR(9) NOT NULL, custom JSON NOT NULL)").run(
        "sku,weight,colour\nA,1,red\nB,,\n"
    )
    upload = host.stage("sku,weight\nA,\n", mode="update")
    host.review(upload).choose(blanks_clear=["weight"])
    upload = host.accept(host.services.load_upload(upload.id))
    assert documents(host) == [{"colour": "red"}, {}]
    host.undo(upload)
    assert documents(host)[0] == {"colour": "red", "weight": 1}


def test_a_models_mutable_document_starts_from_its_default(host):
    class Item(host.db.Model):
        __tablename__ = "items"
        sku = sa.Column(sa.String(9), primary_key=True)
        extra = sa.Column("custom", MutableDict.as_mutable(sa.JSON))

    fields, defaults = ["sku", Integer("weight", into="extra")], {"extra": {"v": 1}}
    host.mount(Resource("items", model=Item, key="sku", fields=fields, modes="upsert", defaults=defaults))
    host.run("sku,weight\nA,1\nB,\n")
    host.run("sku,weight\nA,2\n")
    assert documents(host) == [{"v": 1, "weight": 2}, {"v": 1}]


@pytest.fixture
def tenants(host):
    def fields(context):
        extra = context.session.scalars(
            sa.text("SELECT name FROM extras WHERE tenant = :t ORDER BY 1"), {"t": context.tenant}
        )
        return ["sku", *(Text(name, into="custom") for name in extra)]

    host.sql("CREATE TABLE extras (tenant VARCHAR(9), name VARCHAR(9))")
    host.sql("INSERT INTO extras VALUES ('east', 'colour'), ('west', 'grade')")
    return mount(host, fields=fields, scope=BY_TENANT)


def test_each_tenant_has_its_own_fields_in_mapping_template_and_export(tenants):
    host = tenants
    for actor, sku in ((EAST, "A"), (WEST, "B")):
        upload = host.run(f"sku,colour,grade\n{sku},red,top\n", actor=actor)
        assert host.client(actor).get(f"/imports/uploads/{upload.id}").status_code == 200
    assert documents(host) == [{"colour": "red"}, {"grade": "top"}]
    assert exported(host, WEST).decode("utf-8-sig").split() == ["import_row,Sku,Grade", "2,B,top"]
    template = host.client(EAST).get("/imports/resources/items/template.csv")
    assert template.data.decode("utf-8-sig").strip() == "Sku,Colour"
    assert comes_back_unchanged(host, actor=EAST) == 1


def test_a_field_that_a_tenant_drops_after_review_sends_the_upload_back(tenants):
    host = tenants
    upload = host.stage("sku,colour\nA,red\n", actor=EAST)
    host.sql("UPDATE extras SET name = 'shade' WHERE tenant = 'east'")
    assert host.client(EAST).get(f"/imports/uploads/{upload.id}").status_code == 200
    with pytest.raises(Conflict):
        host.accept(upload)
    host.accept(host.work(upload))
    assert documents(host) == [None]


def test_a_fields_function_that_raises_fails_the_upload(tenants):
    upload = tenants.receive("sku\nA\n", actor=EAST)
    tenants.sql("DROP TABLE extras")
    assert tenants.work(upload).status == "failed"


def test_a_new_document_starts_from_the_columns_default(host, bulk):
    mount(host, ITEMS.replace("custom JSON", """custom JSON DEFAULT ('{"v": "a"}')"""), bulk=bulk)
    host.run("sku,weight\nA,1\nB,\n")
    assert documents(host) == [{"v": "a", "weight": 1}, {"v": "a"}]


def test_a_new_document_starts_from_a_default_that_calls_a_function(host):
    build = "json_build_object" if host.db.engine.dialect.name == "postgresql" else "json_object"
    mount(host, ITEMS.replace("custom JSON", f"custom JSON DEFAULT ({build}('v', '5%'))"))
    host.run("sku,weight\nA,1\n")
    assert documents(host) == [{"v": "5%", "weight": 1}]


def test_a_key_that_was_cleared_and_put_back_is_no_edit(host):
    created = mount(host).run("sku,weight,colour,sale\nA,1,red,no\n")
    upload = host.stage("sku,colour\nA,\n", mode="update")
    host.review(upload).choose(blanks_clear=["colour"])
    host.undo(host.accept(host.services.load_upload(upload.id)))
    assert host.undo(created).deleted == 1


def test_a_hosts_own_json_type_is_given_the_whole_document(host, bulk):
    class Wrapped(sa.TypeDecorator):
        impl, cache_ok = sa.JSON, True

        def process_bind_param(self, value, dialect):
            return value and {"data": value}

        def process_result_value(self, value, dialect):
            return value and value["data"]

    class Item(host.db.Model):
        __tablename__ = "items"
        sku, custom = sa.Column(sa.String(9), primary_key=True), sa.Column(Wrapped)

    host.mount(Resource("items", model=Item, bulk=bulk, key="sku", fields=FIELDS, modes="upsert"))
    host.run("sku,weight,colour\nA,1,red\nB,,\n")
    host.run("sku,weight\nA,2\nB,3\n")
    assert documents(host) == [{"data": {"colour": "red", "weight": 2}}, {"data": {"weight": 3}}]
