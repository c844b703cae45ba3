from decimal import Decimal
from itertools import count

import pytest

from importer import Integer, Lookup, Missing, Number, Rejected, Resource
from tests.support.orders import (
    HEADER,
    JOINED,
    comes_back_unchanged,
    exported,
    mount_orders,
    mount_related,
    problems,
)
from tests.support.real_tables import BY_TENANT, EAST, kept, reasons

ITEMS = (
    "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9) NOT NULL UNIQUE, "
    "net NUMERIC(6, 2) NOT NULL, note VARCHAR(9), state VARCHAR(9))"
)
GROSS = [Number("gross", virtual=True, required=True), Number("vat_rate", label="VAT rate", virtual=True)]
FILE = "sku,Gross,VAT rate\nA,119,19\nB,10,19\nC,10,90\nD,,19\nE,99999,0\n"


def to_net(values, context):
    if values["vat_rate"] > 50:
        raise Rejected("No rate is that high.")
    return values | {"net": values["gross"] / (1 + values["vat_rate"] / 100)}


def mount(host, **options):
    usual = {"key": ["sku"], "fields": ["sku", *GROSS], "transform": to_net}
    return mount_related(host, ITEMS, table="items", **usual | options)


def nets(host):
    return {sku: Decimal(str(net)) for sku, net in host.sql("SELECT sku, net FROM items")}


@pytest.mark.parametrize("listed", [["net"], []])
def test_review_shows_the_value_that_is_then_stored(host, bulk, listed):
    upload = mount(host, bulk=bulk, fields=["sku", *GROSS, *listed]).stage(FILE)
    assert reasons(host, upload) == {
        4: "No rate is that high.",
        5: "Gross is required. Fill it in.",
        6: "Net: '99999.00' is too large. There is room for 4 digits before the decimal mark.",
    }
    assert "Net: Stored as “8.40”" in host.client().get(f"/imports/uploads/{upload.id}?tab=all").text
    created = host.accept(upload)
    assert nets(host) == {"A": 100, "B": Decimal("8.40")}
    assert comes_back_unchanged(host) == 2
    updated = host.run("sku,Gross,VAT rate\nA,238,19\nB,10,19\n", mode="upsert")
    assert [row.changes for row in host.rows(updated).values()] == [{"net": ("100.00", "200.00")}, {}]
    assert (host.undo(updated).restored, nets(host)["A"]) == (1, 100)
    assert (host.undo(created).deleted, nets(host)) == (2, {})


def test_an_export_is_not_transformed_twice_but_its_edited_rows_and_a_programs_dicts_are(host):
    mount(
        host, fields=["sku", "net"], scope={}, transform=lambda values, _: values | {"net": values["net"] * 2}
    )
    host.run("sku,net\nA,1\nB,2\n")
    assert comes_back_unchanged(host) == 2
    host.run("import_row,sku,net\n2,A,2\n3,B,5\n", mode="upsert")
    assert nets(host) == {"A": 2, "B": 10}
    sent = host.importer.enqueue("items", [{"sku": "A", "net": 2}], actor=EAST, mode="upsert", accept=True)
    host.work(host.services.load_upload(sent["id"]))
    assert nets(host)["A"] == 4


def test_a_value_that_comes_out_otherwise_at_import_fails_its_row(host):
    numbers = count(1)
    upload = mount(host, transform=lambda values, _: values | {"net": next(numbers)}).run("sku,gross\nA,1\n")
    assert (nets(host), "another value than it did in the review" in reasons(host, upload)[2]) == ({}, True)


def test_undo_notices_an_edit_to_a_column_that_only_other_chunks_filled(host):
    def transform(values, _):
        return values | {"net": 1} | ({"note": "big"} if values["gross"] > 5 else {})

    upload = mount(host, transform=transform, chunk_size=1).run("sku,gross\nA,1\nB,9\nC,1\nD,9\n")
    host.sql("UPDATE items SET note = 'theirs' WHERE sku IN ('A', 'B')")
    assert list(kept(host, host.undo(upload))) == [2, 3]


def test_a_sync_cannot_go_by_a_key_that_was_never_transformed(host):
    def transform(values, _):
        return {"sku": f"X-{values['sku']}", "net": values["gross"]}

    mount(host, transform=transform, missing=Missing({"state": "gone"}, max_share=1)).run(
        "sku,gross\nA,1\nB,2\n"
    )
    upload = host.stage("sku,gross\nA,1\nB,bad\n", mode="upsert", sync=True)
    assert (problems(host, upload), upload.tally.missing.keyless) == ({3: ["number"]}, 1)


@pytest.mark.parametrize("name", ["tenant", "nett"])
def test_it_may_fill_neither_the_scope_nor_what_is_not_there(sqlite_host, caplog, name):
    host = mount(sqlite_host, scope=BY_TENANT, transform=lambda values, _: values | {"net": 1, name: "west"})
    upload = host.stage("sku,gross\nA,1\n", actor=EAST)
    assert upload.status == "failed"
    assert f"transform returned '{name}'" in caplog.text


def test_it_sees_and_may_fill_a_parents_fields(host):
    def transform(values, _):
        return values | {"order.note": values["order.customer"] and values["order.customer"].upper()}

    mount_orders(host, transform=transform).run(HEADER + "N1,North,A,1\nN1,,B,2\n")
    assert (len(host.sql(JOINED)), host.sql("SELECT note FROM orders")) == (2, [("NORTH",)])
    assert comes_back_unchanged(host) == 2
    assert host.run(HEADER + "N1,Other,C,1\n").created == 1
    edited = host.run(exported(host).replace(b"North", b"South").replace(b"NORTH", b""), mode="upsert")
    assert (edited.updated, host.sql("SELECT note FROM orders")) == (3, [("SOUTH",)])
    assert host.undo(host.run(HEADER + "N2,East,A,1\n")).parents_deleted == 1


def test_a_handler_is_given_what_it_returns_and_a_check_the_virtual_fields(sqlite_host):
    handled, checked = [], []
    resource = Resource(
        "items",
        fields=["sku", *GROSS, Number("net")],
        transform=to_net,
        handler=lambda values, _: handled.append(values["net"]),
        check=lambda rows, _: checked.extend((row["gross"], row["net"]) for row in rows),
    )
    sqlite_host.mount(resource).run("sku,Gross,VAT rate\nA,119,19\n")
    assert (handled, checked[0]) == ([100], (119, 100))


def test_a_new_related_record_is_still_made(host):
    mount_related(
        host,
        "CREATE TABLE kinds (id $id, name VARCHAR(9))",
        "CREATE TABLE items (id $id, sku VARCHAR(9), kind_id INTEGER, "
        "FOREIGN KEY (kind_id) REFERENCES kinds (id))",
        table="items",
        key=["sku"],
        fields=["sku", Lookup("kind", by="name", create=True)],
        transform=lambda values, _: values | {"sku": values["sku"].upper()},
        chunk_size=1,
    ).run("sku,kind\na,Tool\nb,Tool\n")
    assert host.sql("SELECT sku, name FROM items JOIN kinds ON kinds.id = kind_id ORDER BY 1") == [
        ("A", "Tool"),
        ("B", "Tool"),
    ]


def test_an_id_that_it_gives_a_lookup_must_be_one_in_scope(host):
    mount_related(
        host,
        "CREATE TABLE kinds (id $id, tenant VARCHAR(9), name VARCHAR(9))",
        "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9), kind_id INTEGER, "
        "FOREIGN KEY (kind_id) REFERENCES kinds (id))",
        "INSERT INTO kinds (tenant, name) VALUES ('east', 'Ours'), ('west', 'Theirs')",
        table="items",
        key=["sku"],
        scope=BY_TENANT,
        fields=["sku", Integer("ref", virtual=True), Lookup("kind", by="name")],
        transform=lambda values, _: values | {"kind": values["ref"] or "Ours"},
    )
    upload = host.run("sku,ref\nA,1\nB,2\nC,3\nD,\n", actor=EAST)
    assert (list(reasons(host, upload)), host.sql("SELECT sku, kind_id FROM items")) == (
        [3, 4, 5],
        [("A", 1)],
    )


def test_an_edited_export_lacks_the_virtual_fields_and_is_told_so(sqlite_host):
    host = mount(sqlite_host, fields=["sku", "net", *GROSS])
    host.run(FILE)
    upload = host.stage(exported(host).replace(b"8.40", b"9"), mode="upsert")
    assert reasons(host, upload) == {3: "Gross is required, and no column of the file is matched to it."}
