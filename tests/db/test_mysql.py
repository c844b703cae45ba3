"""Schemas and servers as they are found on MySQL and MariaDB."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from importer import Actor, Resource, SetupError
from importer.uploads import lifecycle
from importer.uploads import queries as upload_queries
from tests.support.host import Host, counts
from tests.support.processes import wait_until
from tests.support.real_tables import ITEMS, mount, reasons, taken_back


def test_its_own_column_types(mysql_host, bulk):
    table = """CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, size ENUM('S', 'L'), stock TINYINT UNSIGNED,
        big BIGINT UNSIGNED, live TINYINT(1), price DECIMAL(6, 2), extra JSON,
        western VARCHAR(9) CHARACTER SET latin1, old VARCHAR(9) CHARACTER SET utf8mb3)"""
    good = {"size": "l", "stock": "255", "big": str(2**64 - 1), "live": "yes", "price": "9.5"}
    good |= {"extra": "[1]", "western": "é€", "old": "Я"}
    bad = {"size": "M", "stock": "-1", "big": str(2**64), "live": "2", "price": "0.001"}
    bad |= {"extra": "[", "western": "Я", "old": "😀"}
    host = mount(mysql_host, table, bulk=bulk, fields=["sku", *good])
    rows = [good, *(good | {name: text} for name, text in bad.items())]
    file = "\n".join(
        [",".join(["sku", *good]), *(",".join([str(n), *row.values()]) for n, row in enumerate(rows))]
    )
    upload = host.run(file)
    assert [row.problems[0].field for row in host.rows(upload, "invalid").values()] == list(bad)
    stored = host.sql("SELECT CONCAT_WS(' ', size, stock, big, live, price, extra, western, old) FROM items")
    assert stored == [(f"L 255 {2**64 - 1} 1 9.50 [1] é€ Я",)]
    assert (host.run(file, mode="upsert").unchanged, taken_back(host.undo(upload))) == (1, (1, 0, 0))


@pytest.mark.parametrize(
    ("collation", "created"), [("utf8mb4_bin", 4), ("utf8mb4_general_ci", 2), ("utf8mb4_unicode_ci", 1)]
)
def test_review_agrees_with_the_unique_index(mysql_host, collation, created):
    host = mount(mysql_host, ITEMS.replace("VARCHAR(20)", f"VARCHAR(20) COLLATE {collation}"))
    upload = host.run("sku\nStrasse\nSTRASSE\nSträsse\nStraße\n")
    assert (upload.counts["valid"], upload.created, upload.failed) == (created, created, 0)
    assert host.stage("sku\nstrasse\n").counts["duplicate"] == (collation != "utf8mb4_bin")


def test_a_zero_date_is_replaced_and_put_back(mysql_host, bulk):
    stored = (
        "SET sql_mode = ''",
        "INSERT INTO items (sku, due) VALUES ('A', '0000-00-00')",
        "SET sql_mode = DEFAULT",
    )
    host = mount(
        mysql_host, ITEMS.replace("stock INTEGER", "due DATE"), *stored, bulk=bulk, fields=["sku", "due"]
    )
    assert "0000-00-00" in host.client().get("/imports/resources/items/export.csv").text
    upload = host.run("sku,due\nA,2024-01-31\n", mode="update")
    assert (upload.updated, taken_back(host.undo(upload))) == (1, (0, 1, 0))
    assert host.sql("SELECT CONCAT(due) FROM items") == [("0000-00-00",)]


def test_a_lax_server_cuts_nothing_short_and_keeps_its_mode(mysql_url, mysql_host):
    lax = {"connect_args": {"init_command": "SET sql_mode = ''"}, "pool_size": 1}
    with Host(mysql_url, SQLALCHEMY_ENGINE_OPTIONS=lax) as host:
        mount(host, ITEMS, fields=["sku"], defaults={"name": lambda values, context: values["sku"] * 30})
        assert list(reasons(host, host.run("sku\nA\nBB\n"))) == [3]
        assert (host.sql("SELECT sku FROM items"), host.sql("SELECT @@sql_mode")) == ([("A",)], [("",)])


def test_myisam_is_refused_by_name(mysql_host):
    host = mount(mysql_host, f"{ITEMS} ENGINE=MyISAM")
    with pytest.raises(SetupError, match="stored by MyISAM"):
        host.app.extensions["importer"].check()
    assert ("MyISAM" in host.stage("sku\nA\n").message, host.sql("SELECT * FROM items")) == (True, [])


def test_our_tables_hold_long_text_and_tell_tenants_apart_by_case(mysql_host):
    host, long = mount(mysql_host, ITEMS.replace("VARCHAR(40)", "LONGTEXT"), scope={}), "😀" * 30_000
    upload = host.run(f"sku,name\nA,{long}\n", actor=Actor("ana", "Ana", "acme"))
    assert (counts(upload)["created"], host.rows(upload)[2].cells[1]) == (1, long)
    statuses = [
        host.api("GET", "/1", Actor("ana", "Ana", each)).status_code for each in ("acme", "ACME", "acme ")
    ]
    assert statuses == [200, 404, 404]


@pytest.mark.parametrize("sql_mode", ["", "NO_BACKSLASH_ESCAPES"])
def test_any_text_is_stored_found_and_undone(mysql_host, sql_mode):
    @sa.event.listens_for(mysql_host.db.engine, "checkout")
    def set_mode(driver, *_):
        driver.cursor().execute("SET sql_mode = %s", (sql_mode,))

    texts = ["it's", "a\\", "\\'", '"q"', "%s %(sku)s %", "a\nb", "😀", "NULL", "?"]
    file = io.StringIO()
    csv.writer(file).writerows([("sku", "name"), *zip(texts, texts, strict=True)])
    host = mount(mysql_host, ITEMS)
    upload = host.run(file.getvalue())
    assert host.sql("SELECT sku, name FROM items ORDER BY id") == list(zip(texts, texts, strict=True))
    assert host.run(file.getvalue(), mode="upsert").unchanged == len(texts)
    assert taken_back(host.undo(upload)) == (len(texts), 0, 0)


@pytest.mark.parametrize("most", [4, 30, 31, 32, 33, 100, 4000])
def test_rows_that_come_packed_and_cut_short_are_read_again(mysql_host, monkeypatch, most):
    monkeypatch.setattr("importer.db.backends.mysql.backend._PACKED_BYTES", most)
    mysql_host.sql(
        "CREATE TABLE items (id INT ZEROFILL AUTO_INCREMENT PRIMARY KEY, sku VARCHAR(9), extra JSON)"
    )
    columns = sa.Column("id", sa.Integer, primary_key=True), sa.Column("sku", sa.String(9))
    table = mysql_host.db.Table("items", *columns, sa.Column("extra", sa.Text))
    host = mysql_host.mount(Resource("items", table=table, key=["sku"], fields=["sku", "extra"]))
    upload = host.run("sku,extra\n" + "".join(f"s{number},[{number}]\n" for number in range(20)))
    assert upload.created == 20
    host.sql("UPDATE items SET extra = '[]' WHERE sku = 's19'")
    assert taken_back(host.undo(upload)) == (19, 0, 1)


def test_a_status_change_that_waits_for_the_uploads_lock_causes_no_deadlock(mysql_host):
    host = mount(mysql_host, ITEMS)
    *_, upload = (host.receive("sku\nA\n") for _ in range(3))
    host.sql("UPDATE importer_uploads SET status = 'staged' WHERE id < :id", id=upload.id)
    host.db.session.commit()
    engine = host.db.engine
    waiting = "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'UPDATE importer_uploads%'"

    def stage_too():
        with engine.begin() as other:
            return lifecycle.transition(other, upload.id, "stage")

    with ThreadPoolExecutor() as pool, engine.begin() as connection:
        upload_queries.find(connection, upload.id, lock=True)
        second = pool.submit(stage_too)
        wait_until(lambda: connection.scalar(sa.text(waiting)))
        assert lifecycle.transition(connection, upload.id, "stage")
    assert second.result() is False
