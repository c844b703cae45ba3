"""What is written is what Review showed, under the declaration that judged it."""

import itertools
from contextlib import contextmanager, nullcontext

import pytest
import sqlalchemy as sa

from importer import Field, Inferred, Lookup, Resource
from importer.errors import Conflict
from importer.uploads import actions
from importer.uploads.revisions import CHANGED, CHANGED_MIDWAY
from importer.uploads.summary import summary
from importer.worker.loop import work
from importer.worker.session import Caller, process_name
from tests.support.host import ANA, Host, counts
from tests.support.real_tables import ITEMS, create, kept, mount, reasons, taken_back

FILE = "sku,name,stock\nA,Anvil,5\nB,Anvil,500\n"
STOCKS = "SELECT sku, stock FROM items ORDER BY 1"
PARTS = (
    "CREATE TABLE items (id INTEGER PRIMARY KEY, parent_id INTEGER {},"
    " FOREIGN KEY (parent_id) REFERENCES items (id))"
)
TREE = "SELECT id, parent_id FROM items ORDER BY 1"
SHELVES = (
    "CREATE TABLE shelves (id $id, name VARCHAR(20))",
    "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, shelf_id INTEGER,"
    " FOREIGN KEY (shelf_id) REFERENCES shelves (id))",
    "INSERT INTO shelves (name) VALUES ('Top'), ('Low')",
)


def test_a_plain_foreign_key_is_checked_in_review_and_again_at_the_import(host, bulk):
    upload = mount(host, *SHELVES, bulk=bulk, fields=["sku", "shelf_id"]).stage(
        "sku,shelf_id\nA,1\nB,44\nC,\nD,2\n"
    )
    said = "Shelf id is '{}', but shelves has no such record. Check it, or create that record first."
    assert reasons(host, upload) == {3: said.format(44)}
    host.sql("DELETE FROM shelves WHERE id = 2")
    assert reasons(host, host.accept(upload)) == {3: said.format(44), 5: said.format(2)}


def test_a_composite_foreign_key_is_checked_whole(host):
    tables = (
        "CREATE TABLE bins (aisle CHAR(3), place INTEGER, PRIMARY KEY (aisle, place))",
        "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, aisle CHAR(3), place INTEGER,"
        " FOREIGN KEY (aisle, place) REFERENCES bins (aisle, place))",
        "INSERT INTO bins VALUES ('N', 1), ('S', 2)",
    )
    upload = mount(host, *tables, fields=["sku", "aisle", "place"]).run(
        "sku,aisle,place\nA,N,1\nB,N,2\nC,N,\n"
    )
    assert (upload.created, reasons(host, upload)[3][:22]) == (2, "Aisle, Place is 'N, 2'")


@pytest.mark.parametrize("chunk_size", [1, 2, 50])
@pytest.mark.parametrize("required", ["", "NOT NULL"])
def test_rows_of_the_file_may_refer_to_each_other_in_any_order(host, bulk, chunk_size, required):
    mount(
        host, PARTS.format(required), bulk=bulk, key=["id"], fields=["id", "parent_id"], chunk_size=chunk_size
    )
    upload = host.stage("id,parent_id\n3,2\n2,1\n1,1\n4,3\n5,6\n6,5\n8,7\n7,99\n")
    assert list(reasons(host, upload)) == [8, 9]
    upload = host.accept(upload)
    assert (upload.notices, host.sql(TREE)) == ([], [(1, 1), (2, 1), (3, 2), (4, 3), (5, 6), (6, 5)])
    if not required:
        assert taken_back(host.undo(upload)) == (6, 0, 0)


def test_leaving_a_row_out_strands_those_that_refer_to_it(host):
    mount(
        host, PARTS.format(""), "INSERT INTO items VALUES (1, NULL)", key=["id"], fields=["id", "parent_id"]
    )
    upload = host.stage("id,parent_id\n1,2\n2,\n", mode="upsert")
    host.review(upload).leave_out([3])
    assert list(reasons(host, upload)) == [2]
    host.review(upload).leave_out([3], False)
    upload = host.accept(host.services.load_upload(upload.id))
    assert (host.sql(TREE), taken_back(host.undo(upload))) == ([(1, 2), (2, None)], (1, 1, 0))


@contextmanager
def deployed(database_url, **options):
    """Another process of the same app, with the resource as it then is."""
    usual = {"key": ["sku"], "fields": ["sku", "name", "stock"], "modes": ["create", "upsert"]}
    with Host(database_url) as host:
        yield host.mount(Resource("items", table="items", **usual | options))


def refusing_above(most):
    def check(rows, context):
        for row in rows:
            if row.values.get("stock", 0) > most:
                row.reject("Too many.")

    return check


DEPLOYS = {
    "a limit": ({"fields": ["sku", "name", Inferred("stock", maximum=100)]}, [("A", 5)]),
    "a field dropped": ({"fields": ["sku", "name"]}, [("A", None), ("B", None)]),
    "a key": ({"key": ["name"]}, [("A", 5)]),
    "a check": ({"check": refusing_above(100)}, [("A", 5)]),
    "a mode": ({"modes": ["update"]}, []),
}


@pytest.mark.parametrize("change", DEPLOYS)
def test_a_changed_resource_goes_back_to_review(host, database_url, change):
    create(host, ITEMS)
    with deployed(database_url, check=refusing_above(1000)) as before:
        staged = before.stage(FILE)
    options, stocks = DEPLOYS[change]
    with deployed(database_url, **{"check": refusing_above(1000)} | options) as after:
        assert after.client().get(f"/imports/uploads/{staged.id}").status_code == 200
        answer = after.api("PATCH", f"/{staged.id}")
        assert (answer.status_code, answer.json["message"]) == (409, CHANGED)
        again = after.work(staged)
        assert (again.status, again.revision > staged.revision, after.sql(STOCKS)) == ("staged", True, [])
        assert summary(after.services, again, "api")["message"].startswith(CHANGED)
        assert (after.accept(again).status, after.sql(STOCKS)) == ("processed", stocks)


def test_what_changes_no_verdict_sends_nothing_back(host, database_url):
    create(host, ITEMS)
    with deployed(database_url, check=refusing_above(1000)) as before:
        staged = before.stage(FILE)
    host.sql("ALTER TABLE items ADD COLUMN note TEXT")
    fields = ["sku", Inferred("name", label="Title", help="As printed"), "stock"]
    with deployed(
        database_url, check=refusing_above(1000), fields=fields, label="Goods", chunk_size=1
    ) as after:
        assert after.accept(staged).created == 2


def test_a_table_that_changed_under_a_running_app_sends_the_upload_back(host, database_url):
    create(host, ITEMS)
    with deployed(database_url) as app:
        staged = app.stage(FILE)
        app.review(staged).edit_cell(2, 0, "Edited")
        app.sql("ALTER TABLE items DROP COLUMN name")
        app.sql("ALTER TABLE items ADD COLUMN name VARCHAR(3)")
        with pytest.raises(Conflict):
            app.accept(staged)
        assert (app.work(staged).counts["invalid"], app.rows(staged)[2].cells[0]) == (2, "Edited")


def test_a_worker_with_another_declaration_sends_an_accepted_upload_back(host, database_url):
    create(host, ITEMS)
    with deployed(database_url) as web:
        actions.accept(web.services, staged := web.stage(FILE), ANA)
        with deployed(database_url, check=refusing_above(100)) as worker:
            again = worker.work(staged)
        assert (again.status, again.accepted_at, counts(again)) == (
            "staged",
            None,
            {"total": 2, "valid": 1, "invalid": 1},
        )
        web.db.session.rollback()  # as between two requests
        with pytest.raises(Conflict, match="has changed since it was checked"):
            actions.accept(web.services, again, ANA, allow_invalid=True)
        # The two still differ, and that must not go on for ever.
        for _ in range(2):
            with deployed(database_url, check=refusing_above(100)) as worker:
                upload = worker.work(staged)
            web.db.session.rollback()
            if upload.status == "staged":
                actions.accept(web.services, upload, ANA, allow_invalid=True)
        assert upload.created == 1


@pytest.mark.parametrize(
    ("change", "status", "stocks"),
    [
        ("a limit", "processed", [("A", 5)]),
        ("a check", "processed", [("A", 5)]),
        ("a field dropped", "failed", [("A", 5)]),
        ("a key", "failed", [("A", 5)]),
    ],
)
def test_a_deploy_in_the_middle_of_an_import_writes_nothing_unseen(
    host, database_url, change, status, stocks
):
    create(host, ITEMS)
    with deployed(database_url, chunk_size=1) as before:
        actions.accept(before.services, staged := before.stage(FILE), ANA)
        work(
            before.services,
            staged.id,
            Caller(process_name(), stopping=lambda: before.services.load_upload(1).created > 0),
        )
    with deployed(database_url, **DEPLOYS[change][0]) as after:
        upload = after.work(staged)
        assert (upload.status, after.sql(STOCKS)) == (status, stocks)
        assert upload.message == CHANGED_MIDWAY if status == "failed" else upload.failed == 1
        # Without its field, nobody can tell whether the stock has been edited.
        assert taken_back(after.undo(upload)) == ((0, 0, 1) if change == "a field dropped" else (1, 0, 0))
        assert set(kept(after, upload).values()) <= {
            "What was written to it is no longer among this resource's fields."
        }


def test_failed_rows_can_be_retried_once_the_table_allows_them(host, database_url):
    create(host, ITEMS, "CREATE UNIQUE INDEX by_stock ON items (stock)")
    with deployed(database_url) as app:
        upload = app.stage(FILE)
        app.sql("INSERT INTO items (sku, stock) VALUES ('Z', 500)")
        upload = app.accept(upload)
        sa.Index("by_stock", sa.Table("items", sa.MetaData(), sa.Column("stock")).c.stock).drop(app.db.engine)
        assert (upload.failed, app.retry(upload).created) == (1, 2)


def test_unchanged_is_still_true_at_the_import(host, bulk):
    mount(host, ITEMS, "INSERT INTO items (sku, stock) VALUES ('A', 1), ('B', 1), ('C', 1)", bulk=bulk)
    upload = host.stage("sku,name,stock\nA,,1\nB,,1\nC,,1\n", mode="upsert")
    host.sql("UPDATE items SET stock = 8 WHERE sku = 'A'")
    host.sql("DELETE FROM items WHERE sku = 'B'")
    host.sql("UPDATE items SET name = 'A blank cell says nothing' WHERE sku = 'C'")
    assert reasons(host, upload := host.accept(upload)) == {
        2: "Stock was edited by someone else after the review, and was not overwritten.",
        3: "This row's record was deleted, or given another key, after the review.",
    }
    assert (upload.unchanged, host.sql(STOCKS)) == (1, [("A", 8), ("C", 1)])


def test_a_link_to_a_later_row_leaves_the_hosts_edit_alone(host, bulk):
    def edit_once_all_are_in(context):
        if len(host.sql(TREE)) == 3:
            host.sql("UPDATE items SET parent_id = 1 WHERE id = 1")
        return nullcontext()

    mount(host, PARTS.format(""), bulk=bulk, key=["id"], fields=["id", "parent_id"])
    host.services.around_step = edit_once_all_are_in
    upload = host.run("id,parent_id\n1,3\n2,3\n3,\n")
    assert host.sql(TREE) == [(1, 1), (2, 3), (3, None)]
    assert upload.notices[-1].startswith("Row 2: Imported without its parent id. Somebody else set that")
    assert taken_back(host.undo(upload)) == (2, 0, 1)


def test_a_lookup_creates_only_what_review_said_it_would(host, bulk):
    mount(host, *SHELVES, bulk=bulk, fields=["sku", Lookup("shelf", by="name", create=True)])
    upload = host.stage("sku,shelf\nA,Top\nB,New\n")
    host.sql("UPDATE shelves SET name = 'Upper' WHERE name = 'Top'")
    said = "The shelf 'Top' was renamed or deleted after the review, and was not created again."
    assert reasons(host, host.accept(upload)) == {2: said}
    assert host.sql("SELECT name FROM shelves ORDER BY 1") == [("Low",), ("New",), ("Upper",)]


def test_a_parser_that_gives_another_value_the_second_time_fails_its_row(host):
    turns = itertools.count()

    class Numbered(Field):
        def parse(self, text):
            return f"{text} {next(turns)}" if text == "#" else text

    upload = mount(host, ITEMS, fields=["sku", Numbered("name")]).run("sku,name\nA,#\nB,Bolt\n")
    assert reasons(host, upload) == {
        2: "A cell of this row now reads as another value than it did in the review."
    }
    assert host.sql("SELECT name FROM items") == [("Bolt",)]
