"""Keys and lookup names match whatever their spacing and Unicode form, and lost zeros are noticed."""

import pytest
import sqlalchemy as sa

from importer import Lookup, Missing, Resource, Text
from tests.support.host import counts
from tests.support.real_tables import create, mount, only_on, reasons

ITEMS = "CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL, name VARCHAR(40), stock INTEGER)"
RETIRE = Missing({"name": "gone"}, max_share=1)
COMPOSED, DECOMPOSED = "Caf\u00e9", "Cafe\u0301"
SHELVES = "CREATE TABLE shelves (id $id, name VARCHAR(20) NOT NULL)"
SHELVED = """CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL, shelf_id INTEGER,
    FOREIGN KEY (shelf_id) REFERENCES shelves (id))"""


class Code(Text):
    ignores_case = True

    def key_text(self, value):
        return super().key_text(value).lower()


def store(host, table, column, *values):
    for value in values:
        host.sql(f"INSERT INTO {table} ({column}) VALUES (:value)", value=value)


def stocks(host):
    return [stock for (stock,) in host.sql("SELECT stock FROM items ORDER BY id")]


def shelved(host, *names, shelves=SHELVES, **options):
    fields = ["sku", Lookup("shelf", by="name", create=True)]
    mount(host, shelves, SHELVED, fields=fields, **options)
    store(host, "shelves", "name", *names)
    return host


def test_a_key_finds_its_record_whatever_the_spaces_and_unicode_form(host, bulk):
    mount(host, ITEMS, bulk=bulk, missing=RETIRE)
    stored = [" A1", "B2 ", "C  3", "D\u00a04", DECOMPOSED, "F 6", "G 7", "H\t8\n"]
    store(host, "items", "sku", *stored)
    given = ["A1", "B2", "C 3", "D 4", COMPOSED, "F\u00a06", "G  7", "H 8"]
    upload = host.run("sku,stock\n" + "".join(f"{sku},1\n" for sku in given), mode="upsert", sync=True)
    assert (upload.updated, upload.created, upload.retired) == (8, 0, 0)
    assert host.sql("SELECT sku FROM items ORDER BY id") == list(zip(stored))
    assert host.undo(upload).restored == 8


@pytest.mark.parametrize("stored", [" a b", "a b ", "a  b", "a\tb", "a\u00a0b", "A b"])
@pytest.mark.parametrize("others", [(), ("",), ("c", "d")])
def test_one_irregular_key_among_regular_ones_is_found(sqlite_host, stored, others):
    host = mount(sqlite_host, ITEMS, fields=[Code("sku"), "stock"])
    store(host, "items", "sku", *others[:1], stored, *others[1:])
    assert counts(host.stage("sku,stock\na b,1\n")) == {"total": 1, "duplicate": 1}


def test_rows_of_one_file_that_differ_only_in_spacing_are_duplicates(host):
    upload = mount(host, ITEMS).run("sku,stock\nA 1,1\nA  1,2\nA\u00a01,3\n")
    assert (upload.created, upload.counts["duplicate"]) == (1, 2)


def test_a_handlers_rows_are_duplicates_in_the_same_way(sqlite_host):
    sqlite_host.mount(Resource("calls", handler=lambda values, context: None, key=["sku"], fields=["sku"]))
    assert sqlite_host.stage("sku\nA 1\nA  1\n").counts["duplicate"] == 1


def test_of_several_records_a_row_takes_the_one_spelled_exactly_so(host):
    mount(host, ITEMS)
    store(host, "items", "sku", "A 1", "A  1", "A 1 ", COMPOSED, DECOMPOSED)
    upload = host.run(f"sku,stock\nA  1,2\nA 1 ,3\nA 1,1\n{DECOMPOSED},5\nA\u00a01,9\n", mode="upsert")
    assert stocks(host) == [1, 2, 3, None, 5]
    assert reasons(host, upload) == {
        6: "Several records have this row's key, so it cannot say which to update."
    }


@only_on("sqlite", "postgresql")
def test_primary_keys_that_differ_by_a_trailing_space_stay_two_records(host, bulk):
    mount(host, "CREATE TABLE items (sku VARCHAR(20) PRIMARY KEY, name TEXT, stock INTEGER)", bulk=bulk)
    store(host, "items", "sku", "A", "A ")
    upload = host.run("sku,stock\nA,1\nA ,2\n", mode="update")
    assert set(host.sql("SELECT sku, stock FROM items")) == {("A", 1), ("A ", 2)}
    assert host.undo(upload).restored == 2


def test_a_sync_retires_only_the_spelling_that_the_file_lacks(host):
    mount(host, ITEMS, missing=RETIRE)
    store(host, "items", "sku", "A 1", "A  1", "B 2", "B  2", "C 3", "C  3")
    host.run("sku,stock\nA 1,1\nB  2,1\nC\u00a03,1\n", mode="upsert", sync=True)
    assert host.sql("SELECT sku FROM items WHERE name = 'gone' ORDER BY id") == [("A  1",), ("B 2",)]


def test_each_part_of_a_composite_key_matches_in_the_same_way(host):
    mount(host, ITEMS, key=["sku", "name"])
    host.sql("INSERT INTO items (sku, name) VALUES ('A  1', ' Red'), ('B', ' ')")
    assert host.run("sku,name,stock\nA 1,Red,1\nB,,2\n", mode="upsert").updated == 2


def test_a_key_taken_in_another_spelling_after_review_is_not_doubled(host):
    upload = mount(host, ITEMS).stage("sku\nA 1\n")
    store(host, "items", "sku", "A  1")
    assert host.accept(upload).counts["skipped"] == 1


@only_on("sqlite")
def test_a_table_of_padded_keys_is_read_at_the_start_and_then_through_its_index(host, monkeypatch):
    monkeypatch.setattr("importer.pipeline.stage.BATCH_ROWS", 5)
    mount(host, ITEMS, "CREATE INDEX by_sku ON items (sku)")
    store(host, "items", "sku", *(f"K{n}  " for n in range(40)))
    scans = []

    @sa.event.listens_for(host.db.engine, "before_cursor_execute")
    def note_scans(connection, cursor, statement, parameters, *_):
        reads_few_rows = any(words in statement for words in ("count(", "WHERE 0 = 1", "LIMIT"))
        if "FROM items" in statement and not reads_few_rows:
            plan = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall()
            scans.extend(step for *_, step in plan if step.startswith("SCAN items"))

    upload = host.stage("sku,stock\n" + "".join(f"K{n},1\n" for n in range(40)), mode="update")
    assert upload.counts["valid"] == 40
    assert len(scans) == 2  # for eight batches: to test the joined keys, and to fetch the irregular ones


def test_a_name_finds_its_record_whatever_the_case_spaces_and_unicode_form(host):
    shelved(host, "Kitchen ", "Garden  Tools", DECOMPOSED, "Top shelf", "\u00c9TAG\u00c8RE\u00a02")
    host.run(f"sku,shelf\nA,kitchen\nB,garden tools\nC,{COMPOSED}\nD,Top\u00a0shelf\nE,\u00e9tag\u00e8re 2\n")
    assert host.sql("SELECT shelf_id FROM items ORDER BY sku") == [(1,), (2,), (3,), (4,), (5,)]


def test_of_several_records_a_name_takes_the_one_spelled_exactly_so(host):
    shelved(host, "Top shelf", "Top  shelf", "Top shelf ")
    upload = host.run("sku,shelf\nA,Top shelf\nB,Top  shelf\nC,Top shelf \nD,Top\u00a0shelf\n")
    assert host.sql("SELECT shelf_id FROM items ORDER BY sku") == [(1,), (2,), (3,)]
    assert "matches 3 records" in reasons(host, upload)[5]


def test_new_names_that_differ_only_in_spacing_make_one_record(host):
    shelved(host, chunk_size=1).run("sku,shelf\nA,Top  shelf\nB,top\u00a0shelf\nC,Top shelf\n")
    assert host.sql("SELECT name FROM shelves") == [("Top  shelf",)]


def test_parents_that_differ_only_in_spacing_keep_their_own_lines(host):
    create(host, "CREATE TABLE shelves (id $id, name VARCHAR(20) NOT NULL, floor INTEGER)")
    mount(host, SHELVED, fields=["sku", Lookup("shelf", by="name", create=True, fields=["floor"])])
    store(host, "shelves", "name", "A 1", "A  1")
    host.run("sku,shelf,shelf.floor\nX,A 1,1\nY,A  1,2\n", mode="upsert")
    assert host.sql("SELECT floor FROM shelves ORDER BY id") == [(1,), (2,)]
    assert host.sql("SELECT shelf_id FROM items ORDER BY sku") == [(1,), (2,)]


@pytest.mark.parametrize("mode", ["create", "update", "upsert"])
def test_a_key_that_lost_its_zeros_is_invalid_and_names_the_stored_key(host, mode):
    mount(host, ITEMS)
    store(host, "items", "sku", "00417", "018 ", "5", "005")
    rows = host.rows(host.stage("sku,stock\n417,1\n18,1\n5,1\n", mode=mode))
    found = {
        n: [(each.code, each.suggestion) for each in row.problems if each.code == "lost_zeros"]
        for n, row in rows.items()
    }
    assert found == {2: [("lost_zeros", "00417")], 3: [("lost_zeros", "018")], 4: []}


def test_a_key_that_gained_or_lost_decimals_makes_no_second_record_unless_it_is_kept(host):
    mount(host, ITEMS)
    store(host, "items", "sku", "17", "18.0", "0019", "20", "21", "21.0", "-23", "-024")
    file = "sku,stock\n17.0,1\n18,1\n19.00,1\n20.5,1\n21.0,1\n22.0,1\n-23.0,1\n-24.0,1\n"
    rows = host.rows(upload := host.stage(file, mode="upsert"))
    found = {number: [(each.code, each.suggestion) for each in row.problems] for number, row in rows.items()}
    doubted = {2: "17", 3: "18.0", 4: "0019", 8: "-23", 9: "-024"}
    assert found == {5: [], 6: [], 7: []} | {
        number: [("added_decimals", sku)] for number, sku in doubted.items()
    }
    assert (upload := host.accept(upload)).created == 2 and upload.updated == 1
    assert host.run(file, mode="upsert", reading={"keep": ["added_decimals"]}).created == 5


def test_a_name_that_gained_decimals_creates_no_second_lookup_record(host):
    shelved(host).run("sku,shelf\nA,7\n")
    (problem,) = host.rows(host.stage("sku,shelf\nB,7.0\n"))[2].problems
    assert (problem.code, problem.suggestion, problem.warning) == ("added_decimals", "7", False)


def test_a_sync_spares_the_record_of_a_row_that_lost_its_zeros_and_was_left_out(host):
    mount(host, ITEMS, missing=RETIRE)
    store(host, "items", "sku", "00417", "10419")
    upload = host.stage("sku,stock\n417,1\n10419,2\n", mode="upsert", sync=True)
    host.review(upload).leave_out([2])
    assert host.accept(host.services.load_upload(upload.id)).retired == 0
    assert stocks(host) == [None, 2]


def test_a_key_without_zeros_can_be_kept_as_another_record(host):
    mount(host, ITEMS)
    store(host, "items", "sku", "00417")
    upload = host.stage("sku\n417\n")
    host.review(upload).fix_group(upload.tally.groups[0].id, "keep", "")
    assert host.accept(host.work(upload)).created == 1


def test_codes_of_one_file_may_differ_only_in_zeros(host):
    upload = shelved(host, chunk_size=1).run("sku,shelf\n001,001\n01,01\n1,1\n")
    assert counts(upload) == {"total": 3, "valid": 3, "created": 3}


def test_a_name_that_lost_its_zeros_creates_no_second_record(host):
    upload = shelved(host, "007").run("sku,shelf\nA,7\nB,8\n")
    assert "one has '007'" in reasons(host, upload)[2]
    assert host.sql("SELECT name FROM shelves ORDER BY id") == [("007",), ("8",)]


def test_hidden_records_are_not_quoted(sqlite_host):
    table = "CREATE TABLE items (id $id, sku TEXT, parent_id INTEGER REFERENCES items (id))"
    host = mount(sqlite_host, table, fields=["sku", Lookup("parent", by="sku")], show_records=False)
    store(host, "items", "sku", "00417", "Secret")
    rows = host.rows(host.stage("sku,parent\n417,\nA,417\nB,Secrte\n"))
    said = [each.message + each.suggestion for row in rows.values() for each in row.problems]
    assert len(said) == 3
    assert not [text for text in said if "00417" in text or "Secret" in text]


def test_hidden_records_of_a_lookup_are_not_quoted(sqlite_host):
    host = shelved(sqlite_host, "007", "Secret", show_records=False)
    rows = host.rows(host.stage("sku,shelf\nA,7\nB,Secrte\n"))
    said = [each.message + each.suggestion for row in rows.values() for each in row.problems]
    assert len(said) == 2
    assert not [text for text in said if "007" in text or "Secret" in text]


@pytest.mark.parametrize("fields", [[], ["floor"]], ids=["lookup", "parent"])
def test_a_sync_spares_the_records_under_a_name_that_lost_its_zeros(host, fields):
    create(host, "CREATE TABLE shelves (id $id, name VARCHAR(20) NOT NULL, floor INTEGER)")
    mount(
        host,
        SHELVED.replace("shelf_id INTEGER", "name VARCHAR(9), shelf_id INTEGER"),
        key=["shelf", "sku"],
        fields=["sku", Lookup("shelf", by="name", create=True, fields=fields)],
        missing=RETIRE,
    )
    host.run("sku,shelf\nA,007\nB,8\n")
    upload = host.stage("sku,shelf\nA,7\nB,8\n", mode="upsert", sync=True)
    # A line whose parent's name is damaged also holds back the parent beside it.
    assert (upload.counts["invalid"], upload.missing) == (2 if fields else 1, 0)
    host.review(upload).leave_out([2])
    assert host.services.load_upload(upload.id).missing == 0
