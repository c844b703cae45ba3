"""On SQLite a model's new records get their ids in advance, so that the ORM inserts them together."""

import pytest
import sqlalchemy as sa

from importer import Resource
from tests.support.real_tables import mount, reasons, taken_back

FILE = "sku\nA\nB\nC\n"


@pytest.fixture
def host(sqlite_host):
    return sqlite_host


def declare(host, **table_options):
    class Item(host.db.Model):
        __table_args__ = table_options
        id = sa.Column(sa.Integer, primary_key=True)
        sku = sa.Column(sa.String(9), unique=True, nullable=False)

    host.mount(Resource("items", model=Item, key=["sku"], fields=["sku"]))
    return Item


def test_the_records_are_inserted_by_one_statement_with_the_next_ids(host):
    declare(host)
    host.sql("INSERT INTO item VALUES (7, 'old')")
    inserts = []
    sa.event.listen(
        host.db.engine,
        "before_cursor_execute",
        lambda _, __, sql, *___: inserts.append(sql.startswith("INSERT INTO item ")),
    )
    upload = host.run(FILE)
    assert sum(inserts) == 1
    assert host.sql("SELECT id, sku FROM item ORDER BY id") == [(7, "old"), (8, "A"), (9, "B"), (10, "C")]
    assert taken_back(host.undo(upload)) == (3, 0, 0)


def test_a_table_with_autoincrement_gets_no_id_that_it_had_before(host):
    declare(host, sqlite_autoincrement=True)
    host.sql("INSERT INTO item VALUES (7, 'old')")
    host.sql("DELETE FROM item")
    host.run(FILE)
    assert host.sql("SELECT id FROM item ORDER BY id") == [(8,), (9,), (10,)]


def test_a_listener_sees_no_id_before_the_insert_and_may_insert_a_record_itself(host):
    seen = []

    @sa.event.listens_for(declare(host), "before_insert")
    def add_spare(mapper, connection, item):
        seen.append(item.id)
        connection.execute(mapper.local_table.insert(), {"sku": f"spare {item.sku}"})

    assert host.run(FILE).created == 3
    assert (seen, host.sql("SELECT count(*) FROM item")) == ([None] * 3, [(6,)])


def test_a_table_that_has_reached_the_highest_id_still_takes_records(host):
    declare(host)
    host.sql("INSERT INTO item VALUES (:id, 'old')", id=2**63 - 1)
    assert host.run(FILE).created == 3


@pytest.mark.parametrize("clause", ["", "ON CONFLICT IGNORE", "REFERENCES items (name)"])
def test_a_refusal_late_in_a_large_batch_fails_one_row_and_misplaces_no_id(host, bulk, clause):
    mount(
        host, f"CREATE TABLE items (id $id, sku TEXT UNIQUE, name TEXT UNIQUE {clause}, stock INT)", bulk=bulk
    )
    upload = host.stage("sku,name\n" + "".join(f"K{number},N{number}\n" for number in range(1120)))
    host.sql("INSERT INTO items (sku, name) VALUES ('other', 'N1070')")
    upload = host.accept(upload)
    assert (upload.created, list(reasons(host, upload))) == (1119, [1072])
    assert taken_back(host.undo(upload)) == (1119, 0, 0)
    assert host.sql("SELECT sku FROM items") == [("other",)]
