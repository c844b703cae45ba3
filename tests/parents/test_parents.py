from contextlib import nullcontext

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import validates

from importer import Email, Integer, Lookup, Resource, SetupError
from importer.parents import row_groups
from importer.uploads import actions
from importer.worker.loop import work
from importer.worker.session import Caller
from tests.support.host import ANA, counts
from tests.support.orders import (
    HEADER,
    JOINED,
    LINES,
    ORDERS,
    comes_back_unchanged,
    mount_orders,
    mount_related,
    outcomes,
    problems,
)
from tests.support.real_tables import (
    BY_TENANT,
    EAST,
    WEST,
    kept,
    only_on,
    reasons,
    refuse_at_import,
    taken_back,
    trigger,
)

SCATTERED = HEADER + "N1,North,A,1\nN2,South,A,2\nN3,East,A,3\nN2,South,B,4\nn1,,B,5\nN1,North,C,6\n"
WHOLE = [
    *[("N1", "North", "A", 1), ("N1", "North", "B", 5), ("N1", "North", "C", 6)],
    *[("N2", "South", "A", 2), ("N2", "South", "B", 4), ("N3", "East", "A", 3)],
]


def test_scattered_lines_make_each_order_once_and_undo_takes_both_back(host, bulk):
    upload = mount_orders(host, bulk=bulk).stage(SCATTERED)
    assert (upload.tally.parents, problems(host, upload)) == ({"total": 3, "create": 3, "update": 0}, {})
    assert host.sql(JOINED) == []
    upload = host.accept(upload)
    assert (host.sql(JOINED), upload.created, upload.parents_created) == (WHOLE, 6, 3)
    assert list(host.rows(upload, "outcome:created")) == [2, 3, 4, 5, 6, 7]
    assert comes_back_unchanged(host) == 6
    upload = host.undo(upload)
    assert (host.sql(JOINED), taken_back(upload), upload.parents_deleted) == ([], (6, 0, 0), 3)


def test_rows_in_different_batches_of_staging_are_one_family(host, monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 2)
    upload = mount_orders(host).run(SCATTERED + "N3,West,B,1\n")
    assert (host.sql(JOINED), upload.parents_created) == (WHOLE[:5], 2)


def test_a_disagreement_that_the_eye_cannot_see_is_spelt_out(host):
    upload = mount_orders(host).stage(HEADER + "N1,Far North,A,1\nN1,Far\xa0North,B,2\n")
    assert reasons(host, upload)[3].startswith("'Far\\u00a0North' differs from row 2 ")


def test_a_bad_row_holds_back_its_order_until_it_is_mended_or_left_out(host):
    rows = (
        "N1,North,A,1\nN2,South,A,1\nN3,East,A,1\nN1,North,B,many\nN2,Other,B,1\nN2,,C,1\nN4,,A,1\nN4,,B,1\n"
    )
    upload = mount_orders(host).stage(HEADER + rows)
    assert problems(host, upload) == {
        **{2: ["parent_invalid"], 3: ["parent_disagrees"], 5: ["number"], 6: ["parent_disagrees"]},
        **{7: ["parent_invalid"], 8: ["required"], 9: ["parent_invalid"]},
    }
    said = reasons(host, upload)
    assert said[2] == "The order 'N1' has a problem in row 5. Mend that row, or leave it out."
    assert said[6] == "'Other' differs from row 3 of the order 'N2'. Make both the same, or clear one."
    host.review(upload).leave_out([5])
    host.review(upload).edit_cell(6, 1, "")
    host.review(upload).edit_cell(9, 1, "West")
    assert problems(host, upload) == {5: ["number"]}
    host.review(upload).leave_out([5], False)
    assert problems(host, upload) == {2: ["parent_invalid"], 5: ["number"]}
    host.review(upload).edit_cell(5, 1, "")
    host.review(upload).edit_cell(5, 0, "N3")
    assert problems(host, upload) == {4: ["parent_invalid"], 5: ["number"]}
    assert counts(host.accept(host.services.load_upload(upload.id)))["created"] == 6
    assert host.sql("SELECT number, customer FROM orders ORDER BY 1") == [
        ("N1", "North"),
        ("N2", "South"),
        ("N4", "West"),
    ]


def test_a_refused_line_or_order_takes_its_family_along_and_a_retry_brings_all_of_it(host, bulk):
    rows = "N1,North,A,1\nN2,South,A,7\nN3,Banned,A,8\nN1,,B,2\nN1,,C,3\nN3,,B,1\n"
    mount_orders(host, ORDERS, LINES, "CREATE UNIQUE INDEX once ON order_lines (quantity, sku)", bulk=bulk)
    host.sql("INSERT INTO orders (number, customer) VALUES ('N0', 'Old')")
    upload = refuse_at_import(host, "NEW.customer = 'Banned'", "orders").stage(HEADER + rows)
    host.sql("INSERT INTO order_lines (order_id, sku, quantity) VALUES (1, 'B', 2)")
    upload = host.accept(upload)
    assert outcomes(host, upload) == ["failed", "created", "failed", "failed", "failed", "failed"]
    said = reasons(host, upload)
    assert said[5].startswith("Another record already has this")
    assert said[2] == said[6] == f"Row 5 of the same order failed: {said[5]}"
    assert said[7] == f"Row 4 of the same order failed: {said[4]}"
    assert host.sql(JOINED) == [("N0", "Old", "B", 2), ("N2", "South", "A", 7)]
    host.sql("UPDATE order_lines SET quantity = 9 WHERE sku = 'B'")
    upload = host.retry(upload)
    assert (upload.created, upload.failed, upload.parents_created) == (4, 2, 2)
    assert [row[2:] for row in host.sql(JOINED) if row[0] == "N1"] == [("A", 1), ("B", 2), ("C", 3)]


def test_an_atomic_import_names_the_guilty_line(host):
    refuse_at_import(mount_orders(host, atomic=True), "NEW.quantity = 13", "order_lines")
    upload = host.run(SCATTERED.replace("C,6", "C,13"))
    assert upload.message.startswith("Nothing was imported, because row 7 failed")
    assert host.sql(JOINED) == []
    host.run(SCATTERED)
    assert host.sql(JOINED) == WHOLE


def test_a_cancel_leaves_whole_orders_and_tells_of_each_row(host):
    upload = mount_orders(host).stage(SCATTERED)
    actions.accept(host.services, upload, ANA)
    work(host.services, upload.id, Caller("one chunk", stopping=iter([False, True, True]).__next__))
    actions.cancel(host.services, upload, ANA)
    upload = host.work(upload)
    assert host.sql(JOINED) == WHOLE[:3]
    assert outcomes(host, upload) == ["created", "skipped", "skipped", "skipped", "created", "created"]
    assert [list(host.rows(upload, f"outcome:{each}")) for each in ("created", "skipped")] == [
        [2, 6, 7],
        [3, 4, 5],
    ]


def test_upsert_shows_and_makes_a_parents_changes_and_undo_restores_them(host, bulk):
    mount_orders(host, bulk=bulk).run(SCATTERED)
    upload = host.stage(HEADER + "N1,Nord,A,1\nN1,,B,5\nN2,Sud,C,7\nN3,East,A,8\n", mode="upsert")
    assert {number: (row.bucket, row.changes) for number, row in host.rows(upload).items()} == {
        2: ("update", {"order.customer": ("North", "Nord")}),
        3: ("unchanged", {}),
        4: ("create", {"order.customer": ("South", "Sud")}),
        5: ("update", {"quantity": ("3", "8")}),
    }
    assert upload.tally.parents == {"total": 3, "create": 0, "update": 2}
    upload = host.accept(upload)
    assert (upload.created, upload.updated, upload.unchanged, upload.parents_updated) == (1, 2, 1, 2)
    assert host.sql("SELECT customer FROM orders ORDER BY number") == [("Nord",), ("Sud",), ("East",)]
    upload = host.undo(upload)
    assert (host.sql(JOINED), taken_back(upload), upload.parents_restored) == (WHOLE, (1, 2, 0), 2)


def test_adding_lines_leaves_an_order_that_exists_alone_and_says_so(host):
    mount_orders(host).run(SCATTERED)
    upload = host.run(HEADER + "N3,Other,B,1\nN2,,C,1\n")
    assert (problems(host, upload), upload.created, upload.parents_updated) == ({2: ["parent_kept"]}, 2, 0)
    host.undo(upload)
    assert host.sql(JOINED) == WHOLE


def test_what_somebody_did_to_an_order_since_review_is_never_overwritten(host, bulk):
    mount_orders(host, bulk=bulk).run(SCATTERED)
    rows = "N1,Nord,A,1\nN1,,D,1\nN2,Sud,A,2\nN3,,B,1\nN4,West,A,1\nN5,Mid,A,1\n"
    upload = host.stage(HEADER + rows, mode="upsert")
    host.sql(
        "UPDATE orders SET customer = CASE number WHEN 'N1' THEN 'Theirs' ELSE 'Sud' END WHERE number < 'N3'"
    )
    host.sql("UPDATE orders SET number = 'X3' WHERE number = 'N3'")
    host.sql("INSERT INTO orders (number, customer) VALUES ('N4', 'West'), ('N5', 'Theirs')")
    upload = host.accept(upload)
    assert outcomes(host, upload) == ["failed", "failed", "unchanged", "failed", "created", "failed"]
    said = reasons(host, upload)
    assert (
        "edited by someone else" in said[2] and "renamed or deleted" in said[5] and "created after" in said[7]
    )
    assert host.sql("SELECT count(*) FROM orders") == [(5,)]
    host.undo(upload)
    assert host.sql("SELECT count(*) FROM orders") == [(5,)]


def test_the_same_file_accepted_twice_doubles_nothing(host):
    first, second = mount_orders(host).stage(SCATTERED), host.stage(SCATTERED)
    host.accept(first)
    assert (counts(host.accept(second))["skipped"], host.sql(JOINED)) == (6, WHOLE)


def test_undo_keeps_an_order_that_was_edited_or_has_another_line(host, bulk):
    upload = mount_orders(host, bulk=bulk).run(SCATTERED)
    host.sql("UPDATE orders SET paid = 1 WHERE number = 'N1'")
    host.sql("INSERT INTO order_lines (order_id, sku) SELECT id, 'Z' FROM orders WHERE number = 'N2'")
    upload = host.undo(upload)
    assert host.sql(JOINED) == [*WHOLE[:5], ("N2", "South", "Z", None)]
    assert (upload.parents_deleted, upload.parents_kept) == (1, 2)
    assert upload.tally.kept_parents == [
        "The order of row 2 was kept. Edited since the import: Paid.",
        "The order of row 3 was kept. A record in order lines now refers to it.",
    ]


def test_a_row_that_changed_only_its_order_is_kept_with_it(host):
    mount_orders(host).run(SCATTERED)
    upload = host.run(HEADER + "N1,Nord,A,1\n", mode="update")
    host.sql("UPDATE orders SET customer = 'Theirs' WHERE number = 'N1'")
    upload = host.undo(upload)
    assert (taken_back(upload), list(kept(host, upload))) == ((0, 0, 1), [2])


def test_a_duplicate_line_still_says_what_it_says_of_its_order(host):
    upload = mount_orders(host).stage(HEADER + "N1,North,A,1\nN1,,A,2\n")
    host.review(upload).choose(last_wins=True)
    host.accept(host.services.load_upload(upload.id))
    assert host.sql(JOINED) == [("N1", "North", "A", 2)]


def test_fill_down_and_headers_without_the_parents_name(host):
    file = "Order number,Customer,Note,SKU\nN1,North,rush,A\n,,,B\nN2,South,,A\n,,,B\n"
    upload = mount_orders(host).run(file, reading={"fill_down": ["Order number", "Customer"]})
    assert (problems(host, upload), upload.created) == ({}, 4)
    assert host.sql("SELECT customer, note FROM orders ORDER BY number") == [
        ("North", "rush"),
        ("South", None),
    ]
    upload = host.stage(
        file.replace("N1", "N3").replace("N2", "N4"), reading={"fill_down": ["Order number", "Note"]}
    )
    assert problems(host, upload) == {4: ["filled_across"], 5: ["parent_invalid"]}
    host.review(upload).edit_cell(4, 3, "C")
    (doubt, _) = host.services.load_upload(upload.id).tally.groups
    host.review(upload).fix_group(doubt.id, "keep")
    assert host.accept(host.services.load_upload(upload.id)).created == 4


def test_a_parents_columns_need_the_one_that_names_it(sqlite_host):
    host = mount_orders(sqlite_host, key=["sku"])
    upload = host.stage("sku,order.customer\nA,North\n", mode="update")
    assert [each.field for each in upload.questions] == ["order"]


def test_each_tenant_has_its_own_orders_on_lines_with_no_primary_key(host):
    mount_orders(
        host,
        "CREATE TABLE orders (id $id, tenant VARCHAR(9), number VARCHAR(9), customer TEXT, note TEXT)",
        "CREATE TABLE order_lines (tenant VARCHAR(9), order_id INTEGER, sku VARCHAR(9), quantity INTEGER, "
        "FOREIGN KEY (order_id) REFERENCES orders (id))",
        scope=BY_TENANT,
    )
    host.run(HEADER + "N1,North,A,1\n", actor=EAST)
    upload = host.run(HEADER + "N1,South,A,2\n,Nobody,B,1\n", actor=WEST, mode="upsert")
    assert problems(host, upload) == {3: ["required"]}
    assert host.sql("SELECT tenant, customer FROM orders ORDER BY 1") == [
        ("east", "North"),
        ("west", "South"),
    ]
    assert comes_back_unchanged(host, actor=WEST) == 1
    host.undo(upload)
    assert host.sql(JOINED) == [("N1", "North", "A", 1)]


@only_on("postgresql")
def test_an_order_that_a_trigger_drops_takes_its_lines_along(host):
    mount_orders(
        host, ORDERS, LINES, trigger("INSERT", "IF NEW.number = 'N1' THEN RETURN NULL; END IF;", "orders")
    )
    assert (host.run(SCATTERED).failed, host.sql(JOINED)) == (3, WHOLE[3:])


def test_a_parent_may_have_lookups_and_custom_fields_and_be_found_by_two_columns(host, bulk):
    fields = [Lookup("buyer", by="email", create=True), Integer("points", into="extra")]
    mount_related(
        host,
        "CREATE TABLE buyers (id $id, email VARCHAR(40) NOT NULL UNIQUE)",
        "CREATE TABLE orders (id $id, shop VARCHAR(9) NOT NULL, number INTEGER NOT NULL, extra JSON, "
        "buyer_id INTEGER NOT NULL, FOREIGN KEY (buyer_id) REFERENCES buyers (id))",
        LINES,
        table="order_lines",
        bulk=bulk,
        key=["order", "sku"],
        fields=[Lookup("order", by=["shop", "number"], create=True, fields=fields), "sku"],
        chunk_size=1,
    )
    header = "order.shop,order.number,order.buyer,order.points,sku\n"
    first = host.run(header + "a,1,x@x.com,5,A\nb,1,X@x.com,,A\na,1,,,B\na,one,y@x.com,,A\n")
    assert (first.created, first.parents_created, list(reasons(host, first))) == (3, 2, [5])
    assert comes_back_unchanged(host) == 3
    second = host.run(header + "A,1,z@x.com,6,A\n", mode="upsert")
    assert host.rows(second)[2].changes == {"order.buyer": ("x@x.com", "z@x.com"), "order.points": ("5", "6")}
    host.undo(second)
    assert host.sql("SELECT email FROM buyers") == [("x@x.com",)]
    host.undo(first)
    assert host.sql("SELECT count(*) FROM orders") == host.sql("SELECT count(*) FROM buyers") == [(0,)]


def test_the_parents_model_validates_and_its_lines_may_refer_to_another_column_than_its_id(host):
    class Invoice(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        code = sa.Column(sa.String(9), unique=True, nullable=False)
        contact = sa.Column(sa.String(40))

        @validates("contact")
        def refuse_spam(self, _, value):
            if "spam" in value:
                raise ValueError("No spam.")
            return value.upper()

    class Item(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        invoice_code = sa.Column(sa.ForeignKey(Invoice.code), nullable=False)
        invoice = host.db.relationship(Invoice)
        name = sa.Column(sa.String(9))

    invoice = Lookup("invoice", by="code", create=True, fields=[Email("contact")])
    host.mount(
        Resource("items", model=Item, key=["invoice", "name"], fields=[invoice, "name"], modes=["upsert"])
    )
    file = "invoice,contact,name\nI1,a@x.com,A\nI2,spam@x.com,A\n"
    assert reasons(host, host.run(file)) == {3: "No spam."}
    assert host.sql("SELECT code, contact FROM item JOIN invoice ON code = invoice_code") == [
        ("I1", "A@X.COM")
    ]
    assert host.run(file).unchanged == 1


def test_a_parent_with_too_many_lines_is_refused_by_name(sqlite_host, monkeypatch):
    monkeypatch.setattr(row_groups, "MOST_LINES", 2)
    upload = mount_orders(sqlite_host).stage(SCATTERED)
    assert (upload.status, upload.message[:44]) == ("failed", "The order in row 2 has more than 2 rows, whi")


@pytest.mark.parametrize("mode", ["create", "upsert"])
def test_queries_grow_with_chunks_and_never_with_orders(host, mode):
    mount_orders(host, chunk_size=5000)
    statements = []
    sa.event.listen(host.db.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))

    def queries(orders, batch):
        def file(customer):
            lines = (f"{batch}{n},{customer},{sku},{n % 5 or 'x'}\n" for sku in "AB" for n in range(orders))
            return HEADER + "".join(lines)

        if mode == "upsert":
            host.run(file("Old"))
        statements.clear()
        upload = host.run(file("New"), mode=mode, tuning={"chunk_size": orders * 2 // 5})
        assert upload.parents_created + upload.parents_updated == orders * 4 // 5
        assert host.undo(upload).parents_kept == 0
        return len([each for each in statements if not each.startswith("SELECT importer_uploads.")])

    queries(20, "w")
    assert queries(400, "m") <= queries(20, "f") + 20


def test_a_family_holds_together_when_somebody_makes_its_order_during_review(host):
    upload = mount_orders(host).stage(HEADER + "N1,North,A,1\nN1,,B,many\n")
    host.sql("INSERT INTO orders (number, customer) VALUES ('n1', 'North')")
    host.review(upload).edit_cell(3, 3, "lots")
    assert problems(host, upload) == {2: ["parent_invalid"], 3: ["number"]}


def test_a_name_that_two_orders_share_is_in_doubt_even_for_a_line_of_one_of_them(host):
    mount_orders(host, ORDERS.replace(" UNIQUE", ""), LINES, key=["sku"]).run(HEADER + "N1,North,A,1\n")
    host.sql("INSERT INTO orders (number, customer) VALUES ('N1', 'Twin')")
    assert problems(host, host.stage(HEADER + "N1,North,A,2\n", mode="upsert")) == {2: ["ambiguous"]}


@only_on("sqlite", "mysql")
def test_a_total_that_a_trigger_keeps_up_is_no_edit(host):
    def keeping(event, row, sign):
        total = f"UPDATE orders SET paid = coalesce(paid, 0) {sign} {row}.quantity WHERE id = {row}.order_id"
        return f"CREATE TRIGGER on_{event} AFTER {event} ON order_lines FOR EACH ROW BEGIN {total}; END"

    upload = mount_orders(
        host, ORDERS, LINES, keeping("INSERT", "NEW", "+"), keeping("DELETE", "OLD", "-")
    ).run(SCATTERED)
    host.sql("UPDATE orders SET paid = 99 WHERE number = 'N3'")
    host.undo(upload)
    assert host.sql(JOINED) == [("N3", "East", "A", 3)]


@only_on("postgresql")
def test_a_changed_order_can_be_undone_though_a_trigger_held_its_line(host):
    mount_orders(host, ORDERS, LINES, trigger("UPDATE", "NEW.quantity := OLD.quantity;", "order_lines")).run(
        SCATTERED
    )
    upload = host.run(HEADER + "N1,Nord,A,2\n", mode="upsert")
    assert (upload.updated, host.undo(upload).parents_restored, host.sql(JOINED)) == (1, 1, WHOLE)


OWNED_LINES = LINES.replace("sku VARCHAR", "tenant VARCHAR(9), sku VARCHAR")


def test_a_parent_that_cannot_take_over_the_tenant_needs_a_scope_of_its_own(sqlite_host):
    with pytest.raises(SetupError, match="Give the lookup a scope of its own"):
        mount_orders(sqlite_host, ORDERS, OWNED_LINES, scope=BY_TENANT)


@pytest.mark.parametrize("lookup", [{}, {"scope": {}}])
def test_so_it_does_where_the_scope_is_a_function(sqlite_host, lookup):
    host = mount_orders(
        sqlite_host, ORDERS, OWNED_LINES, scope=lambda context: {"tenant": context.tenant}, lookup=lookup
    )
    with nullcontext() if lookup else pytest.raises(SetupError, match="Give the lookup a scope of its own"):
        assert host.stage(SCATTERED, actor=EAST).status == "staged"
