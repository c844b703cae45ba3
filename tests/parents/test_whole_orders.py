"""An order stays whole: in Review, in a sync and in undo."""

import pytest

from importer import Missing
from importer.undo.preview import preview
from importer.uploads import actions
from importer.worker.loop import work
from importer.worker.session import Caller
from tests.support.host import ANA
from tests.support.orders import HEADER, JOINED, LINES, ORDERS, mount_orders, problems
from tests.support.real_tables import kept, reasons

FILE = HEADER + "N1,North,A,1\nN2,South,A,2\nN1,,B,3\nN2,,B,4\n"
N1 = [("N1", "North", "A", 1), ("N1", "North", "B", 3)]
N2 = [("N2", "South", "A", 2), ("N2", "South", "B", 4)]
RETIRED = (
    "SELECT number, sku FROM orders JOIN order_lines ON order_id = orders.id WHERE gone = 1 ORDER BY 1, 2"
)


def with_sync(host, **options):
    lines = LINES.replace("quantity INTEGER", "quantity INTEGER, gone INTEGER")
    missing = Missing({"gone": 1}, restore={"gone": None}, max_share=1)
    mount_orders(host, ORDERS, lines, missing=missing, **options).run(FILE)
    return host


def sync(host, rows):
    return host.stage(HEADER + rows, mode="upsert", sync=True)


def test_undo_keeps_the_order_of_an_edited_line_until_the_edit_is_reverted(host, bulk):
    upload = mount_orders(host, bulk=bulk).run(FILE)
    host.sql("UPDATE order_lines SET quantity = 9 WHERE quantity = 3")
    foreseen = preview(host.services, upload)
    upload = host.undo(upload)
    assert host.sql(JOINED) == [N1[0], ("N1", "North", "B", 9)]
    assert kept(host, upload) == foreseen.kept
    assert foreseen.kept == {
        2: "The whole order is kept. Row 4: Edited since the import: Quantity.",
        4: "Edited since the import: Quantity.",
    }
    assert (foreseen.parents_deleted, foreseen.parents_kept) == (1, 1)
    host.sql("UPDATE order_lines SET quantity = 3 WHERE quantity = 9")
    upload = host.undo(upload)
    assert host.sql(JOINED) == []
    assert (upload.deleted, upload.kept, upload.parents_deleted, upload.parents_kept) == (4, 0, 2, 0)
    assert upload.tally.kept_parents == []


def test_a_line_that_somebody_deleted_does_not_keep_its_order(host):
    upload = mount_orders(host).run(FILE)
    host.sql("DELETE FROM order_lines WHERE quantity = 3")
    assert (host.undo(upload).parents_deleted, host.sql(JOINED)) == (2, [])


def test_an_order_keeps_all_its_changes_when_the_database_refuses_to_restore_one(host, bulk):
    mount_orders(host, ORDERS, LINES, "CREATE UNIQUE INDEX once ON order_lines (quantity)", bulk=bulk).run(
        FILE
    )
    upload = host.run(
        HEADER + "N1,Nord,A,11\nN1,,C,12\nN2,Sud,A,22\n", mode="upsert", tuning={"chunk_size": 9}
    )
    host.sql("UPDATE order_lines SET quantity = 1 WHERE quantity = 4")
    upload = host.undo(upload)
    assert host.sql(JOINED) == [
        *[("N1", "Nord", "A", 11), ("N1", "Nord", "B", 3), ("N1", "Nord", "C", 12)],
        *[N2[0], ("N2", "South", "B", 1)],
    ]
    assert (upload.kept, upload.restored, upload.parents_kept, upload.parents_restored) == (2, 1, 1, 1)


def test_each_order_is_whole_after_every_chunk_of_an_undo(host):
    upload = mount_orders(host).run(FILE)
    actions.undo(host.services, upload, ANA)
    work(host.services, upload.id, Caller("one chunk", stopping=iter([False, True, True]).__next__))
    assert host.sql(JOINED) == N1
    assert (host.work(upload).status, host.sql(JOINED)) == ("undone", [])


def test_a_preview_sees_that_somebody_has_added_a_line(host):
    upload = mount_orders(host).run(FILE)
    host.sql("INSERT INTO order_lines (order_id, sku) SELECT id, 'Z' FROM orders WHERE number = 'N2'")
    whole = "The whole order is kept. A record in order lines now refers to it."
    assert preview(host.services, upload).kept == {3: whole, 5: whole}


def test_a_sync_spares_the_lines_of_an_order_that_review_refuses_until_it_is_mended(host):
    upload = sync(with_sync(host), "N1,,A,many\nN2,,A,2\n")
    assert upload.missing == 1
    host.review(upload).edit_cell(2, 3, "1")
    assert host.services.load_upload(upload.id).missing == 2
    host.review(upload).leave_out([2])
    upload = host.accept(host.services.load_upload(upload.id))
    assert (upload.retired, host.sql(RETIRED)) == (1, [("N2", "B")])


def test_a_sync_spares_the_lines_of_an_order_that_fails_until_a_retry_imports_it(host):
    upload = sync(with_sync(host), "N1,,A,5\nN2,,A,2\n")
    host.sql("UPDATE order_lines SET quantity = 7 WHERE quantity = 1")
    upload = host.accept(upload)
    assert (upload.failed, upload.spared, host.sql(RETIRED)) == (1, 1, [("N2", "B")])
    host.sql("UPDATE order_lines SET quantity = 1 WHERE quantity = 7")
    upload = host.retry(upload)
    assert (upload.retired, upload.spared, host.sql(RETIRED)) == (2, 0, [("N1", "B"), ("N2", "B")])


def test_undo_leaves_the_retired_lines_of_an_order_that_it_keeps(host):
    upload = host.accept(sync(with_sync(host, chunk_size=1), "N1,,A,1\nN1,,W,8\n"))
    host.sql("UPDATE order_lines SET quantity = 9 WHERE sku = 'W'")
    assert preview(host.services, upload).reinstated == 2
    upload = host.undo(upload)
    assert (upload.kept, host.sql(RETIRED)) == (2, [("N1", "B")])
    host.sql("UPDATE order_lines SET quantity = 8 WHERE sku = 'W'")
    upload = host.undo(upload)
    assert (upload.kept, host.sql(RETIRED), host.sql(JOINED)) == (0, [], N1 + N2)


def test_a_line_that_somebody_brought_back_does_not_leave_the_others_retired(host):
    upload = host.accept(sync(with_sync(host), "N1,,A,1\nN1,,B,3\n"))
    host.sql("UPDATE order_lines SET gone = NULL WHERE quantity = 2")
    assert (host.undo(upload).restored, host.sql(RETIRED)) == (1, [])


def held_back_group(upload):
    return next(group for group in upload.tally.groups if group.code == "parent_invalid")


@pytest.mark.parametrize("bad_line", ["N1,,C,many", ",,C,1"])
def test_leave_out_on_a_held_back_order_removes_its_bad_line(host, bad_line):
    upload = mount_orders(host).stage(f"{HEADER}N2,South,A,x\nN2,,B,1\nN1,North,A,1\nN1,,B,3\n{bad_line}\n")
    group = held_back_group(upload)
    host.review(upload).fix_group(group.id, "leave_out")
    assert [number for number, row in host.rows(upload).items() if row.left_out] == [6]
    (fix,) = host.services.load_upload(upload.id).fixes
    host.review(upload).take_back(fix.revision)
    assert problems(host, upload)[4] == ["parent_invalid"]
    host.review(upload).fix_group(group.id, "leave_out")
    host.accept(host.services.load_upload(upload.id))
    assert host.sql(JOINED) == N1


def test_leave_out_on_a_held_back_order_removes_more_bad_lines_than_a_batch_holds(sqlite_host, monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 2)
    host = mount_orders(sqlite_host)
    upload = host.stage(f"{HEADER}N1,North,A,1\nN1,,B,x\nN1,,C,x\nN1,,D,x\n")
    host.review(upload).fix_group(held_back_group(upload).id, "leave_out")
    upload = host.work(upload)
    assert [number for number, row in host.rows(upload).items() if row.left_out] == [3, 4, 5]
    (fix,) = upload.fixes
    assert fix.count == 3
    host.review(upload).take_back(fix.revision)
    assert not any(row.left_out for row in host.rows(host.work(upload)).values())


@pytest.mark.parametrize("number", ["", "far too long for its column"])
def test_a_line_with_no_readable_order_holds_back_the_orders_beside_it(host, number):
    upload = mount_orders(host).stage(f"{HEADER}N0,Old,A,1\nN1,North,A,1\n{number},,B,3\nN2,South,A,2\n")
    said = reasons(host, upload)
    assert list(said) == [3, 4, 5]
    assert said[3].startswith("Row 4 names no order that can be read, and may belong to 'N1'.")
    host.review(upload).edit_cell(4, 0, "N1")
    assert problems(host, upload) == {}


def test_a_nameless_line_does_not_hold_back_an_order_of_another_customer(host):
    upload = mount_orders(host).stage(HEADER + "N1,North,A,1\nN1,,B,1\n,South,B,3\nN2,South,A,2\n")
    assert problems(host, upload) == {4: ["required"], 5: ["parent_invalid"]}


def test_a_line_whose_order_number_was_pushed_along_holds_back_that_order(host):
    rows = "A,N1,North,1\nBolt, long,N1,North,2\nA,N2,South,1\n"
    upload = mount_orders(host).stage("sku,order,order.customer,quantity\n" + rows)
    assert list(reasons(host, upload)) == [2, 3]
    host.review(upload).fix_group(held_back_group(upload).id, "leave_out")
    assert [number for number, row in host.rows(upload).items() if row.left_out] == [3]


def test_a_cell_pushed_along_after_the_order_number_holds_back_no_other_order(sqlite_host):
    upload = mount_orders(sqlite_host).stage(HEADER + "N1,North,A,1\nN2,South, Inc,A,2\nN3,West,A,1\n")
    assert list(problems(sqlite_host, upload)) == [3]


def test_a_line_whose_order_number_was_rounded_holds_back_the_order_beside_it(sqlite_host):
    host = mount_orders(sqlite_host, ORDERS.replace("VARCHAR(9)", "VARCHAR(20)"), LINES)
    upload = host.stage(HEADER + "4006381333931,North,A,1\n4.00638E+12,North,B,1\nN2,South,A,1\n")
    assert problems(host, upload) == {2: ["parent_invalid"], 3: ["lost_digits"]}


def test_an_order_number_that_is_kept_despite_a_doubt_gathers_its_lines(sqlite_host):
    host = mount_orders(sqlite_host, ORDERS.replace("VARCHAR(9)", "VARCHAR(20)"), LINES)
    upload = host.stage(HEADER + "4.00638E+12,North,A,1\n4.00638E+12,,B,1\n")
    host.review(upload).fix_group(upload.tally.groups[0].id, "keep")
    assert host.accept(host.services.load_upload(upload.id)).parents_created == 1
    assert host.sql(JOINED) == [("4.00638E+12", "North", sku, 1) for sku in "AB"]


def test_a_file_that_stops_inside_an_order_number_holds_back_the_last_order(sqlite_host):
    rows = "".join(f"N0,Old,{sku},1\n" for sku in "ABCDEFGH") + "N12,North,A,1\nN1"
    upload = mount_orders(sqlite_host).stage(HEADER + rows)
    assert list(problems(sqlite_host, upload)) == [10, 11]


def test_after_undo_gets_the_fields_of_an_order_that_it_deleted(host):
    told = {}

    def after_undo(rows, context):
        told.update((row.number, row["order.customer"]) for row in rows)

    host.undo(mount_orders(host, after_undo=after_undo).run(FILE))
    assert told == {2: "North", 3: "South", 4: "North", 5: "South"}


def test_review_counts_a_change_to_an_order_once(host):
    mount_orders(host).run(FILE)
    upload = host.stage(HEADER + "N1,Nord,A,1\nN1,Nord,B,8\nN2,South,A,2\n", mode="upsert")
    page = host.client().get(f"/imports/uploads/{upload.id}").text
    assert "ustomer changes on 1 order." in page


def test_an_order_whose_field_is_only_in_a_skipped_hidden_row_is_held_back(sqlite_host):
    host = mount_orders(sqlite_host)
    header = f"{HEADER.strip()},order.note"
    lines = [header, "N1,North,A,1,Rush", "N1,North,B,3,", "N2,South,A,2,Gift", "N2,South,B,4,Gift"]
    starts = ["<tr><td>", "<tr hidden><td>", "<tr><td>", "<tr><td>", "<tr hidden><td>"]
    rows = "".join(start + line.replace(",", "<td>") for start, line in zip(starts, lines, strict=True))
    page = f"<html><table>{rows}</table>"
    upload = host.run(page, reading={"hidden_rows": "skip"})
    assert host.sql(JOINED) == N2[:1]
    assert "Row 2 is left out, and no other row of the order 'N1' has" in reasons(host, upload)[3]
    upload = host.stage(page, mode="upsert", reading={"hidden_rows": "skip"})
    host.review(upload).leave_out([2], False)
    host.accept(host.work(upload))
    assert host.sql(JOINED) == [*N1, N2[0]]
    assert host.sql("SELECT note FROM orders ORDER BY number") == [("Rush",), ("Gift",)]
