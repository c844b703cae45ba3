import csv
import io

from tests.support.orders import HEADER, mount_orders
from tests.support.real_tables import ITEMS, WEST, mount


def ids(host, upload):
    return [row["record_id"] for row in host.api("GET", f"/{upload.id}/rows").json["items"]]


def download(host, upload):
    response = host.api("GET", f"/{upload.id}/rows.csv")
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


def test_each_row_gives_the_id_of_the_record_that_it_made_changed_or_matched(host, bulk):
    mount(host, ITEMS, "INSERT INTO items (sku, stock) VALUES ('A', 1), ('B', 1)", bulk=bulk, chunk_size=2)
    upload = host.stage("sku,stock\nC,1\nB,1\nA,2\nD,many\nC,2\n=E,1\n", mode="upsert")
    assert ids(host, upload) == [None, 2, 1, None, None, None]
    assert [row["import_status"] for row in download(host, upload)][2:5] == ["valid", "invalid", "duplicate"]
    upload = host.accept(upload)
    stored = dict(host.sql("SELECT sku, id FROM items"))
    assert ids(host, upload) == [stored["C"], 2, 1, None, None, stored["=E"]]
    assert [
        (row["import_status"], row["import_record_id"], row["sku"]) for row in download(host, upload)
    ] == [
        *[("created", str(stored["C"]), "C"), ("unchanged", "2", "B"), ("updated", "1", "A")],
        *[("failed", "", "D"), ("skipped", "", "C"), ("created", str(stored["=E"]), "'=E")],
    ]
    again = host.stage(host.client().get(f"/imports/uploads/{upload.id}/rows.csv").data, mode="upsert")
    assert (again.headers, again.tally.count("unchanged")) == (["sku", "stock"], 4)
    assert ids(host, host.run("sku\nB\n")) == [2]
    upload = host.undo(upload)
    assert ids(host, upload) == [None, 2, 1, None, None, None]
    assert [row["import_status"] for row in download(host, upload)][:3] == [
        "deleted",
        "unchanged",
        "restored",
    ]
    assert host.api("GET", f"/{upload.id}/rows.csv", actor=WEST).status_code == 404


def test_a_key_of_several_columns_is_a_list(host):
    table = "CREATE TABLE items (sku VARCHAR(9), day DATE, PRIMARY KEY (sku, day))"
    upload = mount(host, table, key=["sku", "day"], fields=["sku", "day"]).run("sku,day\nA,2024-01-31\n")
    assert ids(host, upload) == [["A", "2024-01-31"]]
    assert download(host, upload)[0]["import_record_id"] == '["A","2024-01-31"]'


def test_a_table_with_no_key_has_no_ids(host):
    upload = mount(host, "CREATE TABLE items (sku VARCHAR(9))", key=[], fields=["sku"], modes=["create"]).run(
        "sku\nA\n"
    )
    assert (ids(host, upload), download(host, upload)[0]["import_record_id"]) == ([None], "")


def test_scattered_lines_give_their_own_ids_on_any_page(host):
    upload = mount_orders(host).run(HEADER + "N1,North,A,1\nN2,South,B,2\nN3,East,C,3\nN2,,D,4\nN1,,E,5\n")
    stored = [id for (id,) in host.sql("SELECT id FROM order_lines ORDER BY quantity")]
    assert ids(host, upload) == stored
    assert [
        row["record_id"] for row in host.api("GET", f"/{upload.id}/rows?after=4").json["items"]
    ] == stored[3:]
